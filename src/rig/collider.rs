use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{FRACTION, NOT_NEGATIVE, POSITIVE, SIGNED};
use super::{DEFAULT_FRICTION, Triple};
use crate::error::{Checked, Fault};

/// An obstacle that bodies cannot push.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[serde(expecting = "a collider: an object with a \"type\"")]
pub enum Collider {
    /// The points p with normal · p = offset. It is solid behind the normal.
    Plane {
        #[serde(default = "up")]
        normal: Triple,
        /// In m, for a normal of length 1.
        #[serde(default)]
        offset: f64,
        /// Coulomb's coefficient. A contact uses the geometric mean of its two.
        #[serde(default = "friction")]
        friction: f64,
        /// Rebound speed over impact speed. A contact uses the larger of its two.
        #[serde(default)]
        restitution: f64,
    },
    /// A solid ball.
    Sphere {
        /// In m.
        #[serde(default)]
        center: Triple,
        /// In m.
        radius: f64,
        /// Coulomb's coefficient. A contact uses the geometric mean of its two.
        #[serde(default = "friction")]
        friction: f64,
        /// Rebound speed over impact speed. A contact uses the larger of its two.
        #[serde(default)]
        restitution: f64,
    },
}

fn up() -> Triple {
    [0.0, 1.0, 0.0]
}

fn friction() -> f64 {
    DEFAULT_FRICTION
}

impl Collider {
    pub fn ground() -> Self {
        Self::Plane { normal: up(), offset: 0.0, friction: friction(), restitution: 0.0 }
    }

    pub fn validate(&self) -> Checked {
        match *self {
            Self::Plane { normal, offset, .. } => {
                SIGNED.check_all("normal", &normal)?;
                SIGNED.check("offset", offset)?;
                if normal.iter().all(|part| part.abs() < POSITIVE.0) {
                    return Err(Fault::new("normal", "has no direction; for a floor, use [0, 1, 0]"));
                }
            }
            Self::Sphere { center, radius, .. } => {
                SIGNED.check_all("center", &center)?;
                POSITIVE.check("radius", radius)?;
            }
        }
        let (Self::Plane { friction, restitution, .. } | Self::Sphere { friction, restitution, .. }) = *self;
        NOT_NEGATIVE.check("friction", friction)?;
        FRACTION.check("restitution", restitution)
    }
}
