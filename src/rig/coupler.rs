//! What joins bodies while they run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{NOT_NEGATIVE, STIFFNESS};
use super::{COUPLE, Input, LinkKind, NodeRef, is_default};
use crate::error::Checked;

/// The tag of the hitches that a coupler with no tag leaves alone.
pub const NO_HITCH: &str = "none";

/// A hook, a tow hitch or a strap. It links its node to the nearest in reach while its control is positive, and lets go when that
/// is negative.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a coupler, such as {\"node\": 0, \"reach\": 0.4}")]
#[schemars(rename = "Coupler")]
pub struct Coupler<N = NodeRef> {
    pub node: N,
    /// It takes only the `hitches` of this tag. Without one, it takes any node but those tagged "none".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// In m.
    #[serde(default = "usual_reach")]
    pub reach: f64,
    /// It couples unasked to what starts this near, in m; its `reach` by default. With 0 it never does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_reach: Option<f64>,
    /// Whether it couples to whatever comes in reach, unless its control is negative.
    #[serde(default, skip_serializing_if = "is_default")]
    pub automatic: bool,
    /// Whether it may take a node of its own body.
    #[serde(default, skip_serializing_if = "is_default")]
    pub own_body: bool,
    #[serde(default = "couple")]
    pub control: Input,
    /// What it draws its link in to, in m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub length: f64,
    /// How fast, in m/s.
    #[serde(default = "usual_speed")]
    pub speed: f64,
    /// The most that it pulls with to do so, in N.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub force: Option<f64>,
    /// The rest are of its link. By default that is as stiff as the two nodes' masses bear cheaply, and well damped.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: LinkKind,
    /// In N/m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stiffness: Option<f64>,
    /// In N·s/m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub damping: Option<f64>,
    /// In N.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<f64>,
}

fn usual_reach() -> f64 {
    0.4
}

fn usual_speed() -> f64 {
    0.5
}

fn couple() -> Input {
    COUPLE.into()
}

impl<N> Coupler<N> {
    /// With every default.
    pub fn at(node: N) -> Self {
        Self {
            node,
            tag: None,
            reach: usual_reach(),
            start_reach: None,
            automatic: false,
            own_body: false,
            control: couple(),
            length: 0.0,
            speed: usual_speed(),
            force: None,
            kind: LinkKind::Rod,
            stiffness: None,
            damping: None,
            strength: None,
        }
    }

    pub fn validate(&self) -> Checked {
        for (range, key, value) in [
            (NOT_NEGATIVE, "reach", Some(self.reach)),
            (NOT_NEGATIVE, "start_reach", self.start_reach),
            (NOT_NEGATIVE, "length", Some(self.length)),
            (NOT_NEGATIVE, "speed", Some(self.speed)),
            (STIFFNESS, "force", self.force),
            (STIFFNESS, "stiffness", self.stiffness),
            (STIFFNESS, "damping", self.damping),
            (STIFFNESS, "strength", self.strength),
        ] {
            range.check(key, value)?;
        }
        self.control.validate()
    }

    pub fn map<M>(&self, convert: impl Fn(&N) -> M) -> Coupler<M> {
        let Self { reach, start_reach, automatic, own_body, length, speed, .. } = *self;
        let Self { force, kind, stiffness, damping, strength, .. } = *self;
        Coupler {
            node: convert(&self.node),
            tag: self.tag.clone(),
            reach,
            start_reach,
            automatic,
            own_body,
            control: self.control.clone(),
            length,
            speed,
            force,
            kind,
            stiffness,
            damping,
            strength,
        }
    }
}
