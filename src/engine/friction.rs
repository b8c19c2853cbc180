//! Coulomb's law of friction, for impulses in any unit.

use super::Vector;

/// The part of a vector that is across a normal.
#[inline(always)]
pub fn tangential(vector: Vector, normal: Vector) -> Vector {
    vector - normal * vector.dot(&normal)
}

/// Friction is what would stop the sliding, if the normal impulse gives it that much `grip`. Most contacts stick, and so take no root.
#[inline(always)]
pub fn within_grip(sticking: Vector, grip: f64) -> Vector {
    if sticking.norm_squared() > grip * grip { sticking * (grip / sticking.norm()) } else { sticking }
}

/// Whether this much friction is all that its `grip` allows.
#[inline(always)]
pub fn is_at_limit(friction: Vector, grip: f64) -> bool {
    friction.norm_squared() >= 0.999 * grip * grip
}
