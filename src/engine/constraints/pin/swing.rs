//! The arc that a pin takes through a frame in which its body turns.
//!
//! On the chord, its speed would be too low by a share of θ²/24, for an angle θ, and it would be jerked at each frame's end.

use crate::engine::Vector;

/// A steady turn about an axis, which may itself travel. The default is none.
#[derive(Clone, Copy, Default)]
pub struct Swing {
    /// From the axis to the pin at the start of the frame, and the same a quarter of a turn on, in m.
    pub arm: Vector,
    pub tangent: Vector,
    /// Of the whole frame, in radians.
    pub angle: f64,
}

/// How a swing's velocity has changed since the start of the frame: multiples of its arm and its tangent, in 1/s.
#[derive(Clone, Copy)]
pub struct Veer {
    pub along_arm: f64,
    pub along_tangent: f64,
}

/// A part of a frame, in s. One of no duration is an instant.
#[derive(Clone, Copy, Default)]
pub struct Drift {
    pub start: f64,
    pub duration: f64,
}

impl Swing {
    /// About a rotation vector, in radians, for a pin that starts this far from a point on the axis, in m.
    pub fn new(turn: Vector, offset: Vector) -> Self {
        let axis = turn.try_normalize(0.0).unwrap_or_default();
        let tangent = axis.cross(&offset);
        Self { arm: tangent.cross(&axis), tangent, angle: if tangent == Vector::zeros() { 0.0 } else { turn.norm() } }
    }

    /// Its velocity at the start of a frame of `seconds`, less that along the chord, in m/s.
    pub fn departure(&self, seconds: f64) -> Vector {
        let (sin, cos) = libm::sincos(self.angle);
        let chord = self.arm * (cos - 1.0) + self.tangent * sin;
        (self.tangent * self.angle - chord) / seconds
    }

    /// On average over a drift, in a frame of `seconds`.
    pub fn veer(&self, Drift { start, duration }: Drift, seconds: f64) -> Veer {
        let rate = self.angle / seconds;
        let rate_of_chord = if duration > 0.0 { 2.0 * libm::sin(0.5 * rate * duration) / duration } else { rate };
        let (sin, cos) = libm::sincos(rate * (start + 0.5 * duration));
        Veer { along_arm: -rate_of_chord * sin, along_tangent: rate_of_chord * cos - rate }
    }

    /// In m/s.
    #[inline]
    pub fn change(&self, veer: Veer) -> Vector {
        self.arm * veer.along_arm + self.tangent * veer.along_tangent
    }
}
