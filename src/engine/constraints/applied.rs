//! Forces that are applied from outside, for one frame.

use super::{Constraint, Kick, Outcome, Site};
use crate::engine::Vector;
use crate::engine::nodes::Nodes;

#[derive(Clone, Default)]
pub struct Forces {
    /// On each node, in N; or empty.
    pub(super) forces: Vec<Vector>,
}

impl Forces {
    /// In N, on one of `count` nodes.
    pub fn add(&mut self, node: usize, force: Vector, count: usize) {
        self.forces.resize(count, Vector::zeros());
        self.forces[node] += force;
    }
}

impl Constraint for Forces {
    type Description = ();

    fn build((): (), _: &Site) -> Self {
        Self::default()
    }

    fn is_empty(&self) -> bool {
        self.forces.is_empty()
    }

    fn cost(&self) -> usize {
        self.forces.len()
    }

    fn is_powered(&self) -> bool {
        true
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        for (node, force) in self.forces.iter().enumerate() {
            kick.nodes.state.push(node, force * f64::from(kick.substep.kick_time()));
        }
    }

    fn conclude(&self, nodes: &Nodes, outcome: &mut Outcome, _: &mut [f64]) {
        let moves = nodes.next.positions.iter().zip(&nodes.now.positions).map(|(next, now)| next - now);
        outcome.work += moves.zip(&self.forces).map(|(moved, force)| moved.dot(force)).sum::<f64>();
    }

    fn commit(&mut self, _: &Nodes) {
        self.forces.clear();
    }

    fn abandon(&mut self, _: &Nodes) {
        self.forces.clear();
    }
}
