//! Bends and plates on a GPU, where they are always plain forces.

use bytemuck::{Pod, Zeroable};

use super::patch::{ARMS, CORNERS};
use super::plates::MOST_HARDENING;
use super::stencils::{Lane, Stencil};
use super::{Bends, MOST_DAMPING, Plates, STABLE, VISCOSITY};
use crate::engine::gpu::{ENDLESS, Placed, Pulls, Shader, Submission, Table, constants};

const STABLE_RADIANS: f64 = STABLE.radians;

static BENDS: Shader = Shader {
    name: "bends",
    sources: &[include_str!("resolution.wgsl"), include_str!("bends.wgsl")],
    constants: constants![STABLE_RADIANS, VISCOSITY, MOST_DAMPING],
    has_nodes: true,
};

static PLATES: Shader = Shader {
    name: "plates",
    sources: &[include_str!("resolution.wgsl"), include_str!("plates.wgsl")],
    constants: constants![STABLE_RADIANS, VISCOSITY, MOST_DAMPING, MOST_HARDENING],
    has_nodes: true,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Bend {
    nodes: [u32; 4],
    weights: [f32; 4],
    stiffness: f32,
    rest: f32,
    frequency: f32,
    padding: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Patch {
    nodes: [u32; CORNERS],
    weights: [[f32; ARMS + 1]; 3],
    hardening: f32,
    frequency: f32,
}

impl Bends {
    /// The fewest substeps a second at which they are not solved together.
    pub fn explicit_rate(&self) -> f64 {
        if self.matrix.is_some() { STABLE.substeps(self.rate, 1.0) } else { 0.0 }
    }
}

impl Plates {
    /// As [`Bends::explicit_rate`].
    pub fn explicit_rate(&self) -> f64 {
        if self.matrix.is_some() { STABLE.substeps(self.rate, 1.0) } else { 0.0 }
    }
}

impl Bend {
    fn of<const N: usize>(lane: &Lane<N>, &Placed { first, own }: &Placed<&Bends>) -> Self {
        let Stencil { nodes, weights, stiffness } = lane.stencil();
        Self {
            nodes: nodes.map(|node| first + node),
            weights: weights.map(|weight| weight as f32),
            stiffness: stiffness as f32,
            rest: lane.rest(),
            frequency: own.rate as f32,
            padding: 0.0,
        }
    }
}

pub struct BendsOnGpu {
    bends: Table<Bend>,
    memories: Table<[f32; 8]>,
    pulls: Pulls,
}

impl BendsOnGpu {
    pub fn new(components: &[Placed<&Bends>], submission: &mut Submission) -> Self {
        let (mut bends, mut memories) = (Vec::new(), Table::default());
        for placed in components {
            placed.own.lines.visit(|lane| bends.push(Bend::of(&lane, placed)));
            placed.own.folds.visit(|lane| bends.push(Bend::of(&lane, placed)));
        }
        submission.reserve(&mut memories, bends.len());
        Self {
            bends: submission.table(&bends),
            memories,
            pulls: Pulls::new(bends.iter().map(|bend| bend.nodes), submission),
        }
    }

    pub fn apply_forces(&self, submission: &mut Submission) {
        let program = submission.bind(&BENDS, &[&self.bends, &self.memories, &self.pulls.table]);
        submission.run(program, "apply_forces", self.bends.all(), ());
        self.pulls.gather(false, submission);
    }
}

pub struct PlatesOnGpu {
    patches: Table<Patch>,
    strains: Table<[f32; 12]>,
    pulls: Pulls,
}

impl PlatesOnGpu {
    pub fn new(components: &[Placed<&Plates>], submission: &mut Submission) -> Self {
        let (mut patches, mut strains) = (Vec::new(), Table::default());
        for &Placed { first, own } in components {
            patches.extend(own.patches.iter().map(|patch| Patch {
                nodes: patch.nodes.map(|node| first + node),
                weights: patch.weights,
                hardening: (patch.hardening() as f32).min(ENDLESS),
                frequency: own.rate as f32,
            }));
        }
        submission.reserve(&mut strains, patches.len());
        let pulls = Pulls::new(patches.iter().map(|patch| patch.nodes), submission);
        Self { patches: submission.table(&patches), strains, pulls }
    }

    pub fn apply_forces(&self, submission: &mut Submission) {
        let program = submission.bind(&PLATES, &[&self.patches, &self.strains, &self.pulls.table]);
        submission.run(program, "apply_forces", self.patches.all(), ());
        self.pulls.gather(false, submission);
    }
}
