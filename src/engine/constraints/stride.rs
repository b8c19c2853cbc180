//! Multiple time stepping by the impulse method (r-RESPA: Tuckerman, Berne and Martyna 1992).
//!
//! A sheet takes the substeps that its threads need, which may be several times those of its bends. So a soft force skips some kicks,
//! and acts for that much longer in the others. It is then followed as closely as if it had set the substeps itself.

use crate::engine::nodes::Nodes;

/// A faster mode that swings half a cycle between two impulses is pumped by them. Up to this stride, projection damps it by more.
const LONGEST: f64 = 4.0;

/// A body none of whose nodes is faster than this, in m/s, is coming to rest, and impulses would shake it loose from friction's hold.
const SETTLING_SPEED: f64 = 0.1;

/// The stride of a force that needs `rate` substeps a second, in a frame whose substeps are of `duration` seconds.
pub fn stride(rate: f64, duration: f64, nodes: &Nodes) -> u32 {
    let affordable = (rate * duration).recip().clamp(1.0, LONGEST) as u32;
    let is_moving =
        || nodes.now.velocities.iter().any(|velocity| velocity.norm_squared() > SETTLING_SPEED * SETTLING_SPEED);
    if affordable > 1 && is_moving() { affordable } else { 1 }
}
