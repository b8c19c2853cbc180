//! Keeps the tetrahedron at a cell's corner from collapsing.

use super::gradients;
use crate::engine::constraints::angle::BAUMGARTE;
use crate::engine::simd::{Quad, Triple};
use crate::engine::{SolverState, Substep};

/// A corner is watched below this share of its volume...
pub const WATCHED: f32 = 0.6;
/// ...and held above this one.
pub const CRUSHED: f32 = 0.15;

/// One that is already below that is eased back by this many of its volumes a second.
pub const UNCRUSHING: f32 = 20.0;

#[derive(Clone, Copy)]
pub struct Corner {
    /// Its own node, and then its three neighbours.
    pub nodes: [u32; 4],
    /// At the start of the frame, in m.
    pub edges: [Triple<f32>; 3],
    /// Of the box that they span at rest, in m³; negative if they are left-handed.
    pub volume: f32,
}

impl Corner {
    /// Returns the work done in uncrushing it, in J.
    pub fn project(&self, state: &mut SolverState, substep: Substep) -> f32 {
        let at = |quads: &[Quad], end: usize| Triple::split(quads[self.nodes[end] as usize]).0;
        let edges =
            [1, 2, 3].map(|end| self.edges[end - 1] + at(&state.displacement, end) - at(&state.displacement, 0));
        // In units of the volume, the products stay within the range of `f32` at any size.
        let [x, y, z] = gradients(edges, self.volume.recip());
        let (room, gradients) = (edges[0].dot(x) - CRUSHED, [(x + y + z) * -1.0, x, y, z]);
        let rate: f32 = (0..4).map(|end| gradients[end].dot(at(&state.velocity, end))).sum();
        let least = (-room.max(room * BAUMGARTE as f32 * substep.kick) / substep.duration).min(UNCRUSHING);
        if rate >= least {
            return 0.0;
        }
        let weights = self.nodes.map(|node| state.velocity[node as usize][3]);
        let mobility: f32 = (0..4).map(|end| gradients[end].dot(gradients[end]) * weights[end]).sum();
        let impulse = if mobility > 0.0 { (least - rate) / mobility } else { 0.0 };
        for (end, weight) in weights.into_iter().enumerate() {
            let velocity = at(&state.velocity, end) + gradients[end] * (impulse * weight);
            state.velocity[self.nodes[end] as usize] = velocity.join(weight);
        }
        (impulse * least).max(0.0)
    }
}
