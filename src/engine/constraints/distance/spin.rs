//! Keeps the links of a free body from slowing its spin.
//!
//! A correction that [leads](crate::engine::Method::lead) is not along its link, and so exerts a torque. That damps shaking, as it
//! is meant to, but its sum over a body is taken back.

use crate::engine::nodes::Nodes;
use crate::engine::simd::Quad;

/// A body loses at most spin² × substep / 2 of its spin in a second. Under this, in 1/s, that is not worth taking back.
const NEGLIGIBLE_LOSS: f64 = 2e-3;

#[derive(Clone, Default)]
pub struct SpinKeeper {
    /// Whether it is needed in this attempt, once that has been asked.
    is_needed: Option<bool>,
    /// The velocities before the links were projected.
    earlier: Vec<Quad>,
}

impl SpinKeeper {
    pub fn prepare(&mut self, nodes: &Nodes) {
        let is_free = nodes.state.pin_loads.is_empty();
        self.is_needed = (!is_free).then_some(false);
        self.earlier.resize(if is_free { nodes.count } else { 0 }, Quad::default());
    }

    /// Whether a lead would slow the body enough to matter, in substeps of `duration` seconds.
    pub fn is_needed(&mut self, nodes: &Nodes, duration: f32) -> bool {
        let loss = || 0.5 * nodes.spin_of(0..nodes.count).norm_squared() * f64::from(duration);
        *self.is_needed.get_or_insert_with(|| loss() > NEGLIGIBLE_LOSS)
    }

    /// Does a `projection` that leads, in such a substep.
    pub fn around<T>(&mut self, nodes: &mut Nodes, duration: f32, projection: impl FnOnce(&mut Nodes) -> T) -> T {
        if self.is_needed(nodes, duration) {
            nodes.conserving_momentum(&mut self.earlier, projection)
        } else {
            projection(nodes)
        }
    }
}
