//! Keeps the nodes of clothing near their places on a body, and out of it.

use crate::engine::{SolverState, Substep, Vector};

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
}

impl SkinConstraint {
    /// Puts back a node that has drifted to this position, `progress` of the way through the frame.
    pub fn hold(&self, position: Vector, progress: f64, state: &mut SolverState, substep: Substep) {
        let strayed = position - self.places[0].lerp(&self.places[1], progress);
        let sunk = (-self.backstop - strayed.dot(&self.normal)).max(0.0);
        let change = (strayed + self.normal * sunk).cap_magnitude(self.distance) - strayed;
        if change != Vector::zeros() {
            let node = self.node as usize;
            state.displacement[node] = crate::engine::substep::narrow(state.displacement_of(node) + change, 0.0);
            state.set_velocity(node, state.velocity_of(node) + change / f64::from(substep.duration));
        }
    }
}
