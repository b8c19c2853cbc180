//! How short a substep must be for springs to show their stated stiffness.

use nalgebra::Matrix3;

use crate::engine::{Link, Node};

/// Verlet's method is stable to 2 radians of an oscillation a substep, or √2 beside dampers.
const STABLE_RADIANS: f64 = 1.4;

/// At this many radians a substep, a period is right to 2%.
const ROUGH_RADIANS: f64 = 0.7;

/// At this many, the energy wobbles by a quarter of a percent.
const FINE_RADIANS: f64 = 0.1;

/// The most substeps that are spent on fineness. A spring that would need more swings within a
/// frame, where nobody can watch it.
const MOST_FINE_SUBSTEPS: f64 = 24.0;

/// The same for damping, which is only of first order.
const MOST_DAMPED_SUBSTEPS: f64 = 4.0;

/// A spring with a damping ratio above this has stopped before a wobble in its energy matters.
const LIGHT_DAMPING: f64 = 0.05;

/// The fastest motions of a set of springs, all in 1/s.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpringRates {
    /// A bound on the angular frequency of any mode.
    mode: f64,
    /// The angular frequency or the damping rate of any one link.
    link: f64,
    /// The angular frequency of any one lightly damped link.
    ringing: f64,
}

impl SpringRates {
    pub fn new<'a>(nodes: &[Node], springs: impl Iterator<Item = &'a Link>) -> Self {
        let mut rates = Self::default();
        let mut tensors = Vec::new();
        for link in springs {
            let [a, b] = link.ends.map(|end| &nodes[end as usize]);
            let inverse_mass = a.inverse_mass() + b.inverse_mass();
            let (frequency, decay) = ((link.stiffness * inverse_mass).sqrt(), link.damping * inverse_mass);
            rates.link = rates.link.max(frequency).max(decay);
            if decay < 2.0 * LIGHT_DAMPING * frequency {
                rates.ringing = rates.ringing.max(frequency);
            }
            // Since (p − q)² ≤ 2p² + 2q², no mode is faster than one node alone on doubled links.
            let stiffness = link.stiffness * if a.pinned || b.pinned { 1.0 } else { 2.0 };
            let tensor =
                (b.position - a.position).try_normalize(0.0).map_or(Matrix3::identity(), |n| n * n.transpose());
            tensors.resize(nodes.len(), Matrix3::zeros());
            for end in link.ends.map(|end| end as usize) {
                tensors[end] += tensor * (stiffness * nodes[end].inverse_mass());
            }
        }
        let largest_eigenvalue = |tensor: &Matrix3<f64>| tensor.abs().row_sum().max().min(tensor.trace());
        rates.mode = tensors.iter().map(largest_eigenvalue).fold(0.0, f64::max).sqrt();
        rates
    }

    /// The fewest substeps in a frame of `seconds` at which the springs can be plain forces.
    pub fn substeps_to_follow(&self, seconds: f64) -> f64 {
        seconds * self.mode / STABLE_RADIANS
    }

    /// The fewest that keep the energy of a spring that rings at this angular frequency, in 1/s.
    pub fn substeps_to_watch(frequency: f64, seconds: f64) -> f64 {
        (seconds * frequency / FINE_RADIANS).min(MOST_FINE_SUBSTEPS)
    }

    /// The fewest at which they are also accurate.
    pub fn substeps_to_show(&self, seconds: f64) -> f64 {
        let fine = Self::substeps_to_watch(self.ringing, seconds);
        let damped = (2.0 * seconds * self.link / FINE_RADIANS).min(MOST_DAMPED_SUBSTEPS);
        self.substeps_to_follow(seconds).max(seconds * self.link / ROUGH_RADIANS).max(fine).max(damped)
    }
}
