//! Multiple time stepping by the impulse method (r-RESPA: Tuckerman, Berne and Martyna 1992).
//!
//! A sheet takes the substeps that its threads need, which may be several times those of its bends. So a soft force skips some kicks,
//! and acts for that much longer in the others. It is then followed as closely as if it had set the substeps itself.
//!
//! Its impulses pump any faster mode that swings half a cycle between two of them, which is what limits the stride.

use super::Kick;
use crate::engine::nodes::Nodes;
use crate::engine::{Substep, Vector};

/// Up to this stride, projection damps the waves in a taut strand by more than that.
const LONGEST: f64 = 4.0;

/// Plain forces may have no damping. In this many of their longest stable substeps, their modes swing less than half a cycle.
const MOST_STABLE_SUBSTEPS: f64 = 1.4;

/// A body whose nodes' velocities are all within this of one's, in m/s, is coming to rest, and impulses would shake it loose from
/// friction's hold.
const SETTLING_SPEED: f64 = 0.1;

/// Of one force.
#[derive(Clone, Copy, Default)]
pub struct Stride {
    /// Whether its body was, at the start of the attempt.
    is_moving: bool,
}

impl Stride {
    /// For an attempt that starts with these nodes.
    pub fn new(nodes: &Nodes) -> Self {
        let velocities = &nodes.now.velocities[..nodes.count];
        let squared_speed = |velocity: &Vector| (velocity - velocities[nodes.anchor]).norm_squared();
        Self { is_moving: velocities.iter().any(|own| squared_speed(own) > SETTLING_SPEED * SETTLING_SPEED) }
    }

    /// The substep of a kick, for a force that needs `rate` of them a second. `None` if the force skips it.
    pub fn substep(self, kick: &Kick, rate: f64) -> Option<Substep> {
        let longest = if self.is_moving { (MOST_STABLE_SUBSTEPS / kick.stable_share).min(LONGEST) } else { 1.0 };
        let affordable = (rate * f64::from(kick.substep.duration)).recip();
        kick.substep.strided(affordable.min(longest).max(1.0) as u32)
    }
}
