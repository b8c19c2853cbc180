//! Keeps links from slowing the spin of a free body, or turning one that hangs from a pin.
//!
//! A correction that [leads](crate::engine::Method::lead) is not along its link, and so exerts a torque. That damps shaking, as it
//! is meant to, but its sum over a body is taken back where nothing else would resist it.

use crate::engine::Vector;
use crate::engine::nodes::Nodes;
use crate::engine::simd::Quad;

/// A body loses at most spin² × substep / 2 of its spin in a second. Under this, in 1/s, that is not worth taking back.
const NEGLIGIBLE_LOSS: f64 = 2e-3;

#[derive(Clone, Default)]
pub struct SpinKeeper {
    /// Whether a free body needs it in this attempt, once that has been asked.
    is_needed: Option<bool>,
    swivel: Option<Swivel>,
    /// The velocities before the links were projected.
    earlier: Vec<Quad>,
}

/// The plumb line through a body's only pin.
#[derive(Clone, Copy)]
struct Swivel {
    pin: usize,
    axis: Vector,
}

impl SpinKeeper {
    /// `order_matters` unless the links are solved exactly, which leaves no steady torque. `gravity` is in m/s².
    pub fn prepare(&mut self, nodes: &Nodes, order_matters: bool, gravity: Vector) {
        let is_free = nodes.state.pin_loads.is_empty();
        self.is_needed = (!is_free).then_some(false);
        self.earlier.resize(if is_free { nodes.count } else { 0 }, Quad::default());
        self.swivel = match nodes.state.pin_loads[..] {
            [only] if order_matters => gravity.try_normalize(0.0).map(|axis| Swivel { pin: only.node, axis }),
            _ => None,
        };
    }

    /// Whether a lead would slow a free body enough to matter, in substeps of `duration` seconds.
    pub fn is_needed(&mut self, nodes: &Nodes, duration: f32) -> bool {
        let loss = || 0.5 * nodes.spin_of(0..nodes.count).norm_squared() * f64::from(duration);
        *self.is_needed.get_or_insert_with(|| loss() > NEGLIGIBLE_LOSS)
    }

    /// Does a `projection` that leads, in such a substep.
    pub fn around<T>(&mut self, nodes: &mut Nodes, duration: f32, projection: impl FnOnce(&mut Nodes) -> T) -> T {
        if let Some(swivel) = self.swivel {
            swivel.around(nodes, projection)
        } else if self.is_needed(nodes, duration) {
            nodes.conserving_momentum(&mut self.earlier, projection)
        } else {
            projection(nodes)
        }
    }
}

impl Swivel {
    /// Does a `projection`, and takes back the angular momentum that the nodes gain by it.
    fn around<T>(self, nodes: &mut Nodes, projection: impl FnOnce(&mut Nodes) -> T) -> T {
        let pivot = nodes.position(self.pin);
        // A node's velocity for each rad/s.
        let orbit = |nodes: &Nodes, node: usize| self.axis.cross(&(nodes.position(node) - pivot));
        let (mut gain, mut inertia) = (0.0, 0.0);
        for (node, mass) in nodes.inertias()[..nodes.count].iter().enumerate() {
            let orbit = orbit(nodes, node);
            gain -= mass * orbit.dot(&nodes.state.velocity_of(node));
            inertia += mass * orbit.norm_squared();
        }
        let result = projection(nodes);
        for (node, mass) in nodes.inertias()[..nodes.count].iter().enumerate() {
            gain += mass * orbit(nodes, node).dot(&nodes.state.velocity_of(node));
        }

        let spin = if inertia > 0.0 { gain / inertia } else { 0.0 };
        for node in 0..nodes.count {
            nodes.state.set_velocity(node, nodes.state.velocity_of(node) - orbit(nodes, node) * spin);
        }
        result
    }
}
