//! Gas in a closed surface, at a steady temperature: its pressure times its volume stays the same.

use super::stability::Resolution;
use super::{Constraint, Demands, Kick, Site};
use crate::engine::nodes::Nodes;
use crate::engine::{StepContext, Vector};
use crate::geometry::{area_normal, in_order};

/// A surface that is crushed below this share of its volume gains no more pressure.
const MOST_CRUSHED: f64 = 0.05;

pub struct Chamber {
    /// Wound anticlockwise from outside.
    pub faces: Vec<[u32; 3]>,
    /// Inside it as it starts, and around it, in Pa.
    pub pressure: f64,
    pub outside: f64,
}

#[derive(Clone)]
pub struct Gases(Vec<Gas>);

#[derive(Clone)]
struct Gas {
    /// The final place of each of its nodes, by whose places here its faces go.
    nodes: Vec<usize>,
    faces: Vec<[u32; 3]>,
    /// In Pa, Pa and m³.
    rest_pressure: f64,
    outside: f64,
    rest_volume: f64,
    /// Of its fastest mode, in rad/s.
    rate: f64,
    /// Working space, for each of its nodes: where it is from the first in m, and six times the gradient of the volume in m².
    offsets: Vec<Vector>,
    gradients: Vec<Vector>,
}

/// Of faces whose nodes are here, in m³.
fn volume(faces: &[[u32; 3]], position: impl Fn(usize) -> Vector) -> f64 {
    let apex = position(0);
    let corners = faces.iter().map(|face| face.map(|node| position(node as usize) - apex));
    corners.map(|[a, b, c]| a.dot(&b.cross(&c))).sum::<f64>() / 6.0
}

impl Gas {
    fn new(Chamber { faces, pressure, outside }: Chamber, site: &Site) -> Self {
        let own = in_order(faces.as_flattened().to_vec());
        let local = |node: u32| own.partition_point(|&other| other < node) as u32;
        let faces: Vec<[u32; 3]> = faces.iter().map(|face| face.map(local)).collect();
        let node = |index: usize| &site.nodes[own[index] as usize];
        let rest_volume = volume(&faces, |index| node(index).position);

        // Of each node: its share of the area, and the length of the edges that face it.
        let (mut areas, mut rims) = (vec![0.0; own.len()], vec![0.0; own.len()]);
        for face in &faces {
            let corners = face.map(|index| node(index as usize).position);
            for (corner, &index) in face.iter().enumerate() {
                areas[index as usize] += area_normal(corners).norm() / 6.0;
                rims[index as usize] += (corners[(corner + 1) % 3] - corners[(corner + 2) % 3]).norm();
            }
        }
        let mobilities = || (0..own.len()).map(|index| node(index).inverse_mass());
        let breathing: f64 = mobilities().zip(areas).map(|(mobility, area)| area * area * mobility / rest_volume).sum();
        let rippling = mobilities().zip(rims).map(|(mobility, rim)| rim * mobility / 3.0).fold(0.0, f64::max);
        Self {
            nodes: own.iter().map(|&node| site.number[node as usize] as usize).collect(),
            faces,
            rest_pressure: pressure,
            outside,
            rest_volume,
            rate: (pressure * breathing + (pressure - outside) * rippling).sqrt(),
            offsets: vec![Vector::zeros(); own.len()],
            gradients: vec![Vector::zeros(); own.len()],
        }
    }

    /// What it would give in going back to its volume at rest, in J.
    fn energy(&self, positions: &[Vector]) -> f64 {
        let swelling = volume(&self.faces, |index| positions[self.nodes[index]]) / self.rest_volume;
        let beyond = (1.0 - swelling / MOST_CRUSHED).max(0.0);
        let of_gas = self.rest_pressure * (beyond - libm::log(swelling.max(MOST_CRUSHED)));
        (of_gas + self.outside * (swelling - 1.0)) * self.rest_volume
    }

    /// `time` is in s.
    fn push(&mut self, nodes: &mut Nodes, time: f64) {
        let Self { offsets, gradients, .. } = self;
        let apex = nodes.position(self.nodes[0]);
        offsets.iter_mut().zip(&self.nodes).for_each(|(offset, &node)| *offset = nodes.position(node) - apex);
        gradients.fill(Vector::zeros());
        let mut six_volumes = 0.0;
        for face in &self.faces {
            let corners = face.map(|index| offsets[index as usize]);
            let normal = area_normal(corners);
            six_volumes += normal.dot(&corners[0]);
            face.iter().for_each(|&index| gradients[index as usize] += normal);
        }
        let swelling = (six_volumes / 6.0 / self.rest_volume).max(MOST_CRUSHED);
        let pressure = self.rest_pressure / swelling - self.outside;
        for (&node, gradient) in self.nodes.iter().zip(gradients) {
            nodes.state.push(node, *gradient * (pressure * time / 6.0));
        }
    }
}

impl Constraint for Gases {
    type Description = Vec<Chamber>;

    fn build(chambers: Vec<Chamber>, site: &Site) -> Self {
        Self(chambers.into_iter().map(|chamber| Gas::new(chamber, site)).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        self.0.iter().map(|gas| 4 * gas.faces.len()).sum()
    }

    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut Demands) {
        self.0.iter().for_each(|gas| demands.at_least(Resolution::ROUGH.substeps(gas.rate, usual.settings.seconds)));
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        self.0.iter_mut().for_each(|gas| gas.push(kick.nodes, kick.substep.kick_time().into()));
    }

    fn reserve_energy(&self, positions: &[Vector]) -> f64 {
        self.0.iter().map(|gas| gas.energy(positions)).sum()
    }
}
