//! The nodes by which links hold a filtered solid. They have their [effective masses](super::effective_mass) while links are projected.
//! Their impulses are then taken back whole, and put through the filter.

use super::effective_mass::Scales;
use super::matrix::Matrix;
use crate::engine::Vector;
use crate::engine::constraints::Site;
use crate::engine::nodes::Nodes;

#[derive(Clone)]
pub struct Ties {
    all: Vec<Tie>,
    /// Of each of the filter's nodes.
    is_tied: Vec<bool>,
    /// Of each one's effective mass over its own, in the present attempt.
    mass_ratio: f64,
}

#[derive(Clone, Copy)]
struct Tie {
    /// Its node's place in the store, and among the filter's.
    node: usize,
    index: usize,
    /// As they were before the projection, in kg and m/s.
    inertia: f64,
    velocity: Vector,
}

/// Of each place in the store, whether a link that bears anything ends there.
pub fn are_tied(site: &Site) -> Vec<bool> {
    let mut is_tied = vec![false; site.nodes.len()];
    let bearing = site.links.iter().filter(|link| !link.gauge && link.stiffness > 0.0);
    bearing.flat_map(|link| link.ends).for_each(|end| is_tied[site.number[end as usize] as usize] = true);
    is_tied
}

impl Ties {
    /// Of those of a matrix's nodes that [are tied](are_tied).
    pub fn new(matrix: &Matrix, is_tied: &[bool]) -> Self {
        let tied = matrix.free_nodes().enumerate().filter(|&(_, node)| is_tied[node]);
        let all = tied.map(|(index, node)| Tie { node, index, inertia: 0.0, velocity: Vector::zeros() });
        Self { all: all.collect(), is_tied: matrix.free_nodes().map(|node| is_tied[node]).collect(), mass_ratio: 1.0 }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// As an attempt starts.
    pub fn weigh(&mut self, scales: Scales) {
        if !self.is_empty() {
            self.mass_ratio = scales.mass_ratio(&self.is_tied);
        }
    }

    /// Before links are projected.
    pub fn hold(&mut self, nodes: &mut Nodes) {
        for tie in &mut self.all {
            (tie.inertia, tie.velocity) = (nodes.inertias()[tie.node], nodes.state.velocity_of(tie.node));
            nodes.set_inertia(tie.node, nodes.masses[tie.node] * self.mass_ratio);
        }
    }

    /// Puts the nodes back as they were. Fills in what the impulses since would have added to each of the filter's by itself, in m/s.
    pub fn release(&self, nodes: &mut Nodes, changes: &mut [Vector]) {
        changes.fill(Vector::zeros());
        for tie in &self.all {
            changes[tie.index] = (nodes.state.velocity_of(tie.node) - tie.velocity) * self.mass_ratio;
            nodes.state.set_velocity(tie.node, tie.velocity);
            nodes.set_inertia(tie.node, tie.inertia);
        }
    }
}
