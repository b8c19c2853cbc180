//! Solids on a GPU, where their stress is always a plain force.

use bytemuck::{Pod, Zeroable};

use super::Solids;
use super::block::{ROTATION_STEPS, Totals};
use super::element::MODES;
use super::law::Moduli;
use super::stress::Response;
use crate::engine::Method;
use crate::engine::gpu::{Attempt, Placed, Pulls, Results, Shader, Submission, Table, Vec3, constants, narrow};

static SHADER: Shader = Shader {
    name: "solid",
    sources: &[include_str!("solid.wgsl")],
    constants: constants![ROTATION_STEPS],
    has_nodes: true,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Element {
    inverse_halves: Vec3,
    volume: f32,
    shear_rate: f32,
    bulk_rate: f32,
    material: u32,
    nodes: [u32; 8],
    weights: [[f32; MODES]; 7],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Material {
    shear: f32,
    lame: f32,
    youngs: f32,
    plate: f32,
    poissons_ratio: f32,
    fastest: f32,
    viscosity: f32,
    most_damping: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Stressed {
    energy: f32,
    strain: f32,
    excess_strain: f32,
}

pub struct SolidsOnGpu {
    elements: Table<Element>,
    /// Of each piece.
    materials: Table<Material>,
    axes: Table<[f32; 12]>,
    stressed: Table<Stressed>,
    pulls: Pulls,
}

impl Solids {
    /// The fewest substeps a second at which none is filtered.
    pub fn explicit_rate(&self) -> f64 {
        self.pieces.iter().filter(|piece| piece.filter.is_some()).map(|piece| piece.explicit_rate).fold(0.0, f64::max)
    }
}

impl SolidsOnGpu {
    pub fn new(components: &[Placed<&Solids>], submission: &mut Submission) -> Self {
        let (mut elements, mut axes) = (Vec::new(), Table::default());
        let pieces = components.iter().flat_map(|placed| placed.own.pieces.iter().map(|piece| (placed.first, piece)));
        for ((first, piece), material) in pieces.zip(0..) {
            elements.extend(piece.elements.lanes().map(|(index, block, lane)| {
                let own = &piece.elements.all[index];
                Element {
                    inverse_halves: narrow(own.inverse_halves),
                    volume: own.volume as f32,
                    shear_rate: block.shear_rate[lane],
                    bulk_rate: block.bulk_rate[lane],
                    material,
                    nodes: own.nodes.map(|node| first + node),
                    weights: std::array::from_fn(|arm| std::array::from_fn(|mode| own.weight(arm + 1, mode) as f32)),
                }
            }));
        }
        submission.reserve(&mut axes, elements.len());
        let pulls = Pulls::new(elements.iter().map(|element| element.nodes), submission);
        Self {
            elements: submission.table(&elements),
            materials: Table::default(),
            axes,
            stressed: Table::default(),
            pulls,
        }
    }

    pub fn load<'a>(
        &mut self,
        components: impl Iterator<Item = &'a mut Solids>,
        attempt: &Attempt,
        submission: &mut Submission,
    ) {
        let materials = components.flat_map(|own| &mut own.pieces).map(|piece| {
            piece.prepare(
                attempt.duration(),
                attempt.context.settings.seconds,
                Method { forgoes_filters: true, ..attempt.method },
            );
            let Response { moduli, fastest, shear_viscosity, most_damping, .. } = piece.response;
            let Moduli { shear, lame, youngs, plate, poissons_ratio } = moduli;
            Material { shear, lame, youngs, plate, poissons_ratio, fastest, viscosity: shear_viscosity, most_damping }
        });
        submission.write(&mut self.materials, &Vec::from_iter(materials));
        submission.reserve(&mut self.stressed, self.elements.count() as usize);
        submission.fetch(&mut self.stressed);
    }

    pub fn apply_forces(&self, submission: &mut Submission) {
        let program =
            submission.bind(&SHADER, &[&self.elements, &self.materials, &self.axes, &self.stressed, &self.pulls.table]);
        submission.run(program, "apply_forces", self.elements.all(), ());
        self.pulls.gather(true, submission);
    }

    pub fn unload<'a>(&self, components: impl Iterator<Item = &'a mut Solids>, results: &Results) {
        let mut rest = results.of(&self.stressed);
        for piece in components.flat_map(|own| &mut own.pieces) {
            let own = rest.split_off(..piece.count()).expect("each element was loaded");
            let sum = |part: fn(&Stressed) -> f32| own.iter().map(part).map(f64::from).sum();
            piece.elements.stressed = Totals {
                energy: sum(|own| own.energy),
                strain: sum(|own| own.strain),
                excess_strain: sum(|own| own.excess_strain),
                ..Totals::default()
            };
        }
    }
}
