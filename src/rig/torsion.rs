//! Springs that resist a change in an angle.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{NOT_NEGATIVE, Range, SIGNED, STIFFNESS};
use super::{Input, NodeRef, is_default};
use crate::error::{Checked, Fault};

/// A twist is measured the short way round.
const HALF_TURN: Range = Range(-180.0, 180.0);

/// Holds an angle as it is placed: a torsion bar, a sprung hinge, or with a `servo` a turntable.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a torsion spring, such as {\"nodes\": [0, 1, 2, 3], \"stiffness\": 5000}")]
#[schemars(rename = "TorsionSpring")]
pub struct TorsionSpring<N = NodeRef> {
    /// Four, for the right-handed turn of the last from the first, about the way from the second to the third. Or three, for the
    /// angle at the second.
    pub nodes: Vec<N>,
    /// In N·m per radian.
    pub stiffness: f64,
    /// In N·m·s per radian.
    #[serde(default, skip_serializing_if = "is_default")]
    pub damping: f64,
    /// How much more the angle is when it is unloaded than as it is placed, in degrees.
    #[serde(default, skip_serializing_if = "is_default")]
    pub preload: f64,
    /// Past this torque its unloaded angle flows, and stays changed. In N·m.
    #[serde(rename = "yield", skip_serializing_if = "Option::is_none")]
    pub yield_torque: Option<f64>,
    /// The torque that breaks it, in N·m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub servo: Option<Servo>,
}

/// Has a torsion spring's unloaded angle follow a control.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a servo, such as {\"control\": \"door\", \"angles\": [0, 70]}")]
pub struct Servo {
    pub control: Input,
    /// What it adds at −1 and at 1, in degrees. Without them, the control sets its speed, and it turns without end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub angles: Option<[f64; 2]>,
    /// What it adds at 0, in degrees.
    #[serde(default, skip_serializing_if = "is_default")]
    pub center: f64,
    /// In degrees a second.
    #[serde(default = "usual_speed")]
    pub speed: f64,
}

fn usual_speed() -> f64 {
    90.0
}

impl<N> TorsionSpring<N> {
    /// One that only springs back, with this stiffness in N·m per radian.
    pub fn plain(nodes: Vec<N>, stiffness: f64) -> Self {
        Self { nodes, stiffness, damping: 0.0, preload: 0.0, yield_torque: None, strength: None, servo: None }
    }

    pub fn validate(&self) -> Checked {
        if !(3..=4).contains(&self.nodes.len()) {
            return Err(Fault::new("nodes", format!("needs 3 or 4, but has {}", self.nodes.len())));
        }
        STIFFNESS.check("stiffness", self.stiffness)?;
        STIFFNESS.check("damping", self.damping)?;
        HALF_TURN.check("preload", self.preload)?;
        STIFFNESS.check("yield", self.yield_torque)?;
        STIFFNESS.check("strength", self.strength)?;
        self.servo.iter().try_for_each(|servo| servo.validate().map_err(|fault| fault.under("servo")))
    }

    pub fn map<M>(&self, convert: impl Fn(&N) -> M) -> TorsionSpring<M> {
        let Self { stiffness, damping, preload, yield_torque, strength, .. } = *self;
        let (nodes, servo) = (self.nodes.iter().map(convert).collect(), self.servo.clone());
        TorsionSpring { nodes, stiffness, damping, preload, yield_torque, strength, servo }
    }
}

impl Servo {
    fn validate(&self) -> Checked {
        self.control.validate()?;
        SIGNED.check_all("angles", &self.angles.unwrap_or_default())?;
        SIGNED.check("center", self.center)?;
        NOT_NEGATIVE.check("speed", self.speed)
    }
}
