//! Multiple time stepping by the impulse method (r-RESPA: Tuckerman, Berne and Martyna 1992).
//!
//! A sheet takes the substeps that its threads need, which may be several times those of its bends. So a soft force skips some kicks,
//! and acts for that much longer in the others. It is then followed as closely as if it had set the substeps itself.
//!
//! Its impulses pump any faster mode that swings half a cycle between two of them, which is what limits the stride.

use super::Kick;
use crate::engine::Substep;
use crate::engine::nodes::Nodes;

/// Up to this stride, projection damps the waves in a taut strand by more than that.
const LONGEST: f64 = 4.0;

/// Plain forces may have no damping. In this many of their longest stable substeps, their modes swing less than half a cycle.
const MOST_STABLE_SUBSTEPS: f64 = 1.4;

/// A body whose nodes' velocities are all within this of one's, in m/s, is coming to rest, and impulses would shake it loose from
/// friction's hold.
const SETTLING_SPEED: f64 = 0.1;

/// For an attempt in which a substep is this share of the longest that its plain forces are stable in.
pub fn longest(stable_share: f64, nodes: &Nodes) -> u32 {
    let velocities = &nodes.now.velocities[..nodes.count];
    let is_moving =
        velocities.iter().any(|own| (own - velocities[nodes.anchor]).norm_squared() > SETTLING_SPEED * SETTLING_SPEED);
    if is_moving { (MOST_STABLE_SUBSTEPS / stable_share).clamp(1.0, LONGEST) as u32 } else { 1 }
}

impl Kick<'_> {
    /// Its substep for a force that needs `rate` of them a second, or `None` if that skips it.
    pub fn strided(&self, rate: f64) -> Option<Substep> {
        let affordable = (rate * f64::from(self.substep.duration)).recip() as u32;
        self.substep.strided(affordable.min(self.longest_stride).max(1))
    }
}
