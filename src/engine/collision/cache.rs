//! What a body remembers of its contacts from frame to frame.

use serde::{Deserialize, Serialize};

use crate::engine::{Party, Vector};
use crate::geometry::Turn;

/// The `kinds` of a cached contact that only says that some between its two bodies were forced, and may have crossed.
pub const SUSPECT: u8 = 3;

/// The `kinds` of one of a node, by its place in its body, that has been crushed into a solid collider.
pub const SUNK: u8 = 4;

/// An overlap that no motion made shrinks at this rate, in 1/s, and at least this speed, in m/s.
pub const EASING_RATE: f64 = 4.0;
pub const LEAST_EASING_SPEED: f64 = 0.01;

/// Names a contact among those of one body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    pub other: Party,
    /// As in a [`FeaturePair`](super::FeaturePair), or else one of the two above.
    pub kinds: u8,
    pub indices: [u32; 2],
}

/// What a contact carries from one substep to the next. Lengths are in m.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ContactCache {
    /// The latest direction from the second feature to the first.
    pub normal: Vector,
    /// How far they have slid while friction should have held them.
    pub slip: Vector,
    /// Overlap that no motion made, and that is being eased out.
    pub allowed_penetration: f64,
    /// The overlap beyond that, at the start of the latest substep.
    pub depth: f64,
    /// The speed at which they are to part in the next substep, in m/s.
    pub rebound: f64,
}

impl ContactCache {
    pub fn facing(normal: Vector) -> Self {
        Self { normal, ..Self::default() }
    }

    /// How much of the allowed penetration stops being allowed in this many seconds, in m.
    #[inline]
    pub fn easing(&self, seconds: f64) -> f64 {
        let speed = (EASING_RATE * self.allowed_penetration).max(LEAST_EASING_SPEED);
        self.allowed_penetration.min(speed * seconds)
    }

    pub fn turn(&mut self, turn: Turn) {
        (self.normal, self.slip) = (turn * self.normal, turn * self.slip);
    }
}

/// One that lasts from frame to frame.
pub type CachedContact = (Key, ContactCache);
