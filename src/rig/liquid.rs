//! What pours a liquid.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use super::range::{NOT_NEGATIVE, POSITIVE, Range};
use crate::error::Checked;

/// Between particles, in m.
pub const SPACING: Range = Range(1e-5, 1e3);

/// A round mouth at the body's `position`, from which its liquid leaves at its `velocity`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a liquid's emitter, such as {\"radius\": 0.04, \"volume\": 0.01}")]
pub struct Jet {
    /// In m.
    pub radius: f64,
    /// All that it pours, in m³.
    pub volume: f64,
    /// When it starts, in s.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: f64,
    /// Whether it then goes on for ever, by taking back the oldest particles.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeats: bool,
}

impl Jet {
    pub fn validate(&self) -> Checked {
        POSITIVE.check("radius", self.radius)?;
        Range(1e-15, 1e12).check("volume", self.volume)?;
        NOT_NEGATIVE.check("start", self.start)
    }
}
