//! What pushes on air and water: thrusters and wings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{FRACTION, NOT_NEGATIVE, POSITIVE, Range, SIGNED};
use super::{Input, NodeRef, STEER, THROTTLE, check_keys_fit_kind, is_default};
use crate::error::{Checked, Fault};

const QUARTER_TURN: Range = Range(-90.0, 90.0);

/// Pushes a node along a line of its body.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a thruster, such as {\"node\": 0, \"axis\": [0, 1], \"thrust\": 500}")]
#[schemars(rename = "Thruster")]
pub struct Thruster<N = NodeRef> {
    #[serde(rename = "type", default, skip_serializing_if = "is_default")]
    pub kind: ThrusterKind,
    pub node: N,
    /// It pushes the way from the first to the second.
    pub axis: [N; 2],
    /// For a jet or a screw, at full throttle, in N.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thrust: Option<f64>,
    /// For a jet: its thrust past 95% of full throttle, in N.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub afterburner: Option<f64>,
    /// For a propeller, at its shaft, in W.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub power: Option<f64>,
    /// For a propeller, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<f64>,
    /// Whether it pushes the other way when its control is negative. By default only a screw does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverses: Option<bool>,
    #[serde(default = "throttle")]
    pub control: Input,
    #[serde(default = "Option::<Rudder<N>>::default", skip_serializing_if = "Option::is_none")]
    pub rudder: Option<Rudder<N>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ThrusterKind {
    /// Pushes the same anywhere, at any speed.
    #[default]
    Jet,
    /// Pushes only while its node is under water.
    Screw,
    /// Needs air, and pushes less the faster it goes.
    Propeller,
}

/// Swings a thruster's push.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a rudder, such as {\"axis\": [0, 2], \"angle\": 30}")]
#[schemars(rename = "Rudder")]
pub struct Rudder<N = NodeRef> {
    /// With the second above the first, a thruster at the stern turns the bow right at 1.
    pub axis: [N; 2],
    /// Its right-handed turn about that at 1, in degrees.
    pub angle: f64,
    #[serde(default = "steer")]
    pub control: Input,
}

/// A panel of airfoil, which air and water lift.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a wing, such as {\"nodes\": [0, 1, 2, 3]}")]
#[schemars(rename = "Wing")]
pub struct Wing<N = NodeRef> {
    /// Its corners: front left, front right, back left and back right. Four more, in the same order, give it thickness.
    pub nodes: Vec<N>,
    /// Rows of [angle of attack in degrees, lift, drag, moment] coefficients, in order. By default, a thin airfoil's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub polar: Vec<[f64; 4]>,
    /// Span² over area of the whole wing that it is part of, which gives induced drag. Without it there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aspect_ratio: Option<f64>,
    /// Multiplies its forces; 1 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub factor: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flap: Option<Flap>,
}

/// A control surface along a wing's back edge.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a flap, such as {\"control\": \"elevator\", \"angles\": [20, -20]}")]
pub struct Flap {
    pub control: Input,
    /// How far its back edge is lowered at −1 and at 1, in degrees.
    pub angles: [f64; 2],
    /// Its hinge's place along the chord, from 0 to 1. With 0, the whole panel turns.
    #[serde(default = "usual_hinge")]
    pub hinge: f64,
}

fn throttle() -> Input {
    THROTTLE.into()
}

fn steer() -> Input {
    STEER.into()
}

fn usual_hinge() -> f64 {
    0.75
}

impl<N> Thruster<N> {
    /// One on `throttle`, whose size is yet to be given.
    pub fn new(kind: ThrusterKind, node: N, axis: [N; 2]) -> Self {
        let [thrust, afterburner, power, radius] = [None; 4];
        Self { kind, node, axis, thrust, afterburner, power, radius, reverses: None, control: throttle(), rudder: None }
    }

    pub fn validate(&self) -> Checked {
        use ThrusterKind::{Jet, Propeller, Screw};
        let keys: [(&str, bool, &[ThrusterKind]); 4] = [
            ("thrust", self.thrust.is_some(), &[Jet, Screw]),
            ("power", self.power.is_some(), &[Propeller]),
            ("radius", self.radius.is_some(), &[Propeller]),
            ("afterburner", self.afterburner.is_some(), &[Jet]),
        ];
        check_keys_fit_kind("thruster", self.kind, &keys)?;
        let [needed @ .., _] = keys;
        if let Some((key, ..)) = needed.iter().find(|(_, is_given, kinds)| !is_given && kinds.contains(&self.kind)) {
            return Err(Fault::new("", format!("needs a `{key}`")));
        }
        NOT_NEGATIVE.check("thrust", self.thrust)?;
        NOT_NEGATIVE.check("afterburner", self.afterburner)?;
        NOT_NEGATIVE.check("power", self.power)?;
        POSITIVE.check("radius", self.radius)?;
        let check = |rudder: &Rudder<N>| QUARTER_TURN.check("angle", rudder.angle).and(rudder.control.validate());
        self.rudder.iter().try_for_each(|rudder| check(rudder).map_err(|fault| fault.under("rudder")))?;
        self.control.validate()
    }

    pub fn map<M>(&self, convert: impl Fn(&N) -> M) -> Thruster<M> {
        let Self { kind, thrust, afterburner, power, radius, reverses, .. } = *self;
        let (node, axis, control) = (convert(&self.node), self.axis.each_ref().map(&convert), self.control.clone());
        let rudder = self.rudder.as_ref().map(|Rudder { axis, angle, control }| Rudder {
            axis: axis.each_ref().map(&convert),
            angle: *angle,
            control: control.clone(),
        });
        Thruster { kind, node, axis, thrust, afterburner, power, radius, reverses, control, rudder }
    }
}

impl<N> Wing<N> {
    pub fn validate(&self) -> Checked {
        if ![4, 8].contains(&self.nodes.len()) {
            return Err(Fault::new("nodes", format!("needs 4 or 8, but has {}", self.nodes.len())));
        }
        for &[angle, lift, drag, moment] in &self.polar {
            Range(-180.0, 180.0).check("polar", angle)?;
            Range(-100.0, 100.0).check_all("polar", &[lift, drag, moment])?;
        }
        if self.polar.len() == 1 || !self.polar.is_sorted_by(|a, b| a[0] < b[0]) {
            return Err(Fault::new("polar", "needs two rows or more, in order of rising angle"));
        }
        Range(0.1, 1e3).check("aspect_ratio", self.aspect_ratio)?;
        Range(0.0, SIGNED.1).check("factor", self.factor)?;
        self.flap.iter().try_for_each(|flap| flap.validate().map_err(|fault| fault.under("flap")))
    }

    pub fn map<M>(&self, convert: impl Fn(&N) -> M) -> Wing<M> {
        let Self { nodes, polar, aspect_ratio, factor, flap } = self;
        let nodes = nodes.iter().map(convert).collect();
        Wing { nodes, polar: polar.clone(), aspect_ratio: *aspect_ratio, factor: *factor, flap: flap.clone() }
    }
}

impl Flap {
    fn validate(&self) -> Checked {
        QUARTER_TURN.check_all("angles", &self.angles)?;
        FRACTION.check("hinge", self.hinge)?;
        self.control.validate()
    }
}
