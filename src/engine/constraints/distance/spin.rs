//! Keeps links from slowing the spin of a free body, or of what turns on a [swivel](super::swivel).
//!
//! A correction that [leads](crate::engine::Method::lead) is not along its link, and so exerts a torque. That damps shaking, as it
//! is meant to, but its sum over a body is taken back where nothing else would resist it.

use super::swivel::{Swivel, find_axles};
use crate::engine::Vector;
use crate::engine::constraints::Site;
use crate::engine::nodes::Nodes;
use crate::engine::simd::Quad;

/// A body loses at most spin² × substep / 2 of its spin in a second. Under this, in 1/s, that is not worth taking back.
const NEGLIGIBLE_LOSS: f64 = 2e-3;

#[derive(Clone)]
pub struct SpinKeeper {
    /// The axles, and then any lone pin.
    swivels: Vec<Swivel>,
    is_free: bool,
    /// Of the present attempt: whether the links leave a steady torque, and gravity in m/s².
    order_matters: bool,
    gravity: Vector,
    /// What spins fast enough in that, once this has been asked.
    spinning: Option<Spinning>,
    /// The velocities before the links were projected.
    earlier: Vec<Quad>,
}

#[derive(Clone)]
struct Spinning {
    /// A free body, as a whole.
    whole: bool,
    /// By their places in the list.
    swivels: Vec<usize>,
}

impl SpinKeeper {
    pub fn new(site: &Site) -> Self {
        let mut swivels = find_axles(site);
        swivels.extend(Swivel::of_lone_pin(site));
        let (order_matters, gravity, spinning, earlier) = Default::default();
        Self { swivels, is_free: !site.has_pins(), order_matters, gravity, spinning, earlier }
    }

    /// `order_matters` unless the links are solved exactly, which leaves no steady torque. `gravity` is in m/s².
    pub fn prepare(&mut self, order_matters: bool, gravity: Vector) {
        (self.order_matters, self.gravity, self.spinning) = (order_matters, gravity, None);
    }

    /// Whether a lead would slow anything enough to matter, in substeps of `duration` seconds.
    pub fn is_needed(&mut self, nodes: &Nodes, duration: f32) -> bool {
        let least_spin = (2.0 * NEGLIGIBLE_LOSS / f64::from(duration)).sqrt();
        let whirls = |&swivel: &usize| self.swivels[swivel].whirls(nodes, least_spin, self.gravity);
        let spinning = self.spinning.get_or_insert_with(|| {
            let swivels: Vec<usize> = (0..self.swivels.len()).filter(whirls).collect();
            // What is given to a wheel that is a little out of balance has some momentum.
            let whole = self.is_free && (!swivels.is_empty() || nodes.spin_of(0..nodes.count).norm() > least_spin);
            Spinning { whole, swivels }
        });
        spinning.whole || !spinning.swivels.is_empty()
    }

    /// Does a `projection` that leads, in such a substep.
    pub fn around<T>(&mut self, nodes: &mut Nodes, duration: f32, projection: impl FnOnce(&mut Nodes) -> T) -> T {
        // The order of the links would otherwise set a body turning that hangs at rest.
        let hangs = self.order_matters && self.swivels.last().is_some_and(Swivel::is_a_pin);
        if !self.is_needed(nodes, duration) && !hangs {
            return projection(nodes);
        }
        self.earlier.clear();
        self.earlier.extend_from_slice(&nodes.state.velocity[..nodes.count]);
        let result = projection(nodes);

        let Some(Spinning { whole, swivels: whirling }) = &self.spinning else { return result };
        for (place, swivel) in self.swivels.iter().enumerate() {
            if whirling.contains(&place) {
                swivel.take_back_spin(nodes, &self.earlier, swivel.axle(nodes));
            } else if let Some(down) = self.gravity.try_normalize(0.0).filter(|_| hangs && swivel.is_a_pin()) {
                swivel.take_back_spin(nodes, &self.earlier, Some(down));
            }
        }
        if *whole {
            nodes.take_back_momentum(&self.earlier);
        }
        result
    }
}
