//! Keeps the nodes of clothing near their places on a body, and soft pins near theirs.

#[cfg(feature = "gpu")]
pub mod gpu;

use std::f64::consts::TAU;

use super::{Constraint, Kick, Outcome, Site};
use crate::engine::collision::Nearby;
use crate::engine::nodes::{Nodes, narrow};
use crate::engine::{SolverState, StepContext, Substep, Vector};

/// Those of the coming frame.
#[derive(Clone, Default)]
pub struct SkinConstraints(pub Vec<SkinConstraint>);

#[derive(Clone, Copy, Debug)]
pub struct SkinConstraint {
    pub node: u32,
    /// Its place at the start of the frame and at the end, in m.
    pub places: [Vector; 2],
    /// Away from the body.
    pub normal: Vector,
    /// How far it may stray from its place, and how far it may go behind that, in m.
    pub distance: f64,
    pub backstop: f64,
    /// Of a critically damped spring that draws it to its place, in Hz; or zero.
    pub frequency: f64,
}

impl SkinConstraint {
    /// Applies its spring, by the backward Euler method.
    fn draw_in(&self, Kick { nodes, substep, time, context, outcome, .. }: &mut Kick) {
        let (node, seconds, rate) = (self.node as usize, context.settings.seconds, TAU * self.frequency);
        let (duration, kick_time) = (f64::from(substep.duration), f64::from(substep.kick_time()));
        let strayed = nodes.position(node) - self.places[0].lerp(&self.places[1], *time / seconds);
        let slip = nodes.velocity(node) - (self.places[1] - self.places[0]) / seconds;
        let damping = rate * (2.0 + rate * duration) * kick_time;
        let change = -(strayed * (rate * rate * kick_time) + slip * damping) / (1.0 + damping);
        outcome.work += (nodes.masses[node] * change.dot(&(nodes.velocity(node) + change * 0.5))).max(0.0);
        nodes.state.set_velocity(node, nodes.state.velocity_of(node) + change);
    }

    /// Puts back a node that has drifted to this position, `progress` of the way through the frame.
    fn hold(&self, position: Vector, progress: f64, state: &mut SolverState, substep: Substep) {
        let strayed = position - self.places[0].lerp(&self.places[1], progress);
        let sunk = (-self.backstop - strayed.dot(&self.normal)).max(0.0);
        let change = (strayed + self.normal * sunk).cap_magnitude(self.distance) - strayed;
        if change != Vector::zeros() {
            let node = self.node as usize;
            state.displacement[node] = narrow(state.displacement_of(node) + change, 0.0);
            state.set_velocity(node, state.velocity_of(node) + change / f64::from(substep.duration));
        }
    }
}

impl Constraint for SkinConstraints {
    type Description = ();

    fn build((): (), _: &Site) -> Self {
        Self::default()
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        3 * self.0.len()
    }

    fn prepare(&mut self, _: &mut Nodes, _: f64, _: &StepContext, outcome: &mut Outcome) {
        outcome.held = true;
        outcome.driven |= self.0.iter().any(|own| own.places[0] != own.places[1]);
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        self.0.iter().filter(|own| own.frequency > 0.0).for_each(|own| own.draw_in(kick));
    }

    fn end_drift(&mut self, nodes: &mut Nodes, _: &mut Nearby, substep: Substep, time: f64, context: &StepContext) {
        let fallen = nodes.observer.displacement(time);
        for own in &self.0 {
            let position =
                nodes.now.positions[own.node as usize] + fallen + nodes.state.displacement_of(own.node as usize);
            own.hold(position, time / context.settings.seconds, &mut nodes.state, substep);
        }
    }
}
