//! Gas in a closed surface, at a steady temperature: its pressure times its volume stays the same.

use super::stability::Resolution;
use super::{Constraint, Demands, Kick, Site};
use crate::engine::nodes::Nodes;
use crate::engine::{Node, SolverState, StepContext, Substep, Vector};
use crate::geometry::area_normal;

/// A surface that is crushed below this share of its volume gains no more pressure.
const MOST_CRUSHED: f64 = 0.05;

#[derive(Clone)]
pub struct Gases {
    gases: Vec<Gas>,
    /// Working space: where the nodes are before the coming drift, in m.
    positions: Vec<Vector>,
}

#[derive(Clone)]
struct Gas {
    /// Wound anticlockwise from outside.
    faces: Vec<[u32; 3]>,
    /// At rest, in Pa and m³.
    pressure: f64,
    rest_volume: f64,
    /// Of its fastest mode, in rad/s.
    rate: f64,
}

impl Gas {
    /// `nodes` is in the order that the faces use, and `number` gives each one's final place.
    fn new(faces: &[[u32; 3]], pressure: f64, nodes: &[Node], number: &[u32]) -> Self {
        let mut gas = Self { faces: faces.to_vec(), pressure, rest_volume: 0.0, rate: 0.0 };
        gas.rest_volume = gas.volume(|node| nodes[node].position);
        // Of each node: its share of the area, and the length of the edges that face it.
        let mut shares = vec![(0.0, 0.0); nodes.len()];
        for face in faces {
            let corners = face.map(|node| nodes[node as usize].position);
            for (corner, &node) in face.iter().enumerate() {
                let (area, rim) = &mut shares[node as usize];
                *area += area_normal(corners).norm() / 6.0;
                *rim += (corners[(corner + 1) % 3] - corners[(corner + 2) % 3]).norm();
            }
        }
        let each = || shares.iter().zip(nodes).map(|(&(area, rim), node)| (area, rim, node.inverse_mass()));
        let breathing: f64 = each().map(|(area, _, weight)| area * area * weight / gas.rest_volume).sum();
        let rippling = each().map(|(_, rim, weight)| rim * weight / 3.0).fold(0.0, f64::max);
        gas.rate = (pressure * (breathing + rippling)).sqrt();
        gas.faces.as_flattened_mut().iter_mut().for_each(|node| *node = number[*node as usize]);
        gas
    }

    fn volume(&self, position: impl Fn(usize) -> Vector) -> f64 {
        let apex = position(self.faces[0][0] as usize);
        let corners = self.faces.iter().map(|face| face.map(|node| position(node as usize) - apex));
        corners.map(|[a, b, c]| a.dot(&b.cross(&c))).sum::<f64>() / 6.0
    }

    /// What it would give in going back to its volume at rest, in J.
    fn energy(&self, positions: &[Vector]) -> f64 {
        let swelling = self.volume(|node| positions[node]) / self.rest_volume;
        let beyond = (1.0 - swelling / MOST_CRUSHED).max(0.0);
        self.pressure * self.rest_volume * (beyond - libm::log(swelling.max(MOST_CRUSHED)))
    }

    /// Pushes on the faces, whose nodes are at these positions.
    fn push(&self, positions: &[Vector], state: &mut SolverState, substep: Substep) {
        let pressure = self.pressure / (self.volume(|node| positions[node]) / self.rest_volume).max(MOST_CRUSHED);
        for face in &self.faces {
            let impulse = area_normal(face.map(|node| positions[node as usize]))
                * (pressure * f64::from(substep.kick_time()) / 6.0);
            face.iter().for_each(|&node| state.push(node as usize, impulse));
        }
    }
}

impl Constraint for Gases {
    /// Each closed surface, with its pressure in Pa.
    type Description = Vec<(Vec<[u32; 3]>, f64)>;

    fn build(surfaces: Self::Description, site: &Site) -> Self {
        Self {
            gases: surfaces
                .iter()
                .map(|(faces, pressure)| Gas::new(faces, *pressure, site.nodes, site.number))
                .collect(),
            positions: vec![Vector::zeros(); if surfaces.is_empty() { 0 } else { site.nodes.len() }],
        }
    }

    fn is_empty(&self) -> bool {
        self.gases.is_empty()
    }

    fn cost(&self) -> usize {
        self.gases.iter().map(|gas| 4 * gas.faces.len()).sum()
    }

    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut Demands) {
        self.gases
            .iter()
            .for_each(|gas| demands.at_least(Resolution::ROUGH.substeps(gas.rate, usual.settings.seconds)));
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        kick.nodes.read_positions(&mut self.positions, kick.context.executor);
        self.gases.iter().for_each(|gas| gas.push(&self.positions, &mut kick.nodes.state, kick.substep));
    }

    fn reserve_energy(&self, positions: &[Vector]) -> f64 {
        self.gases.iter().map(|gas| gas.energy(positions)).sum()
    }
}
