//! The parts of a body that make it a structure or a vehicle.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::input::check_control_name;
use super::range::{MASS, NOT_NEGATIVE, POSITIVE, Range, SIGNED, STIFFNESS};
use super::{Input, NodeRef, OneOrMany, is_default};
use crate::error::{Checked, Fault};

/// Of a wheel that states none, in m/s.
pub const TOP_SPEED: f64 = 30.0;

/// In Pa.
pub const ATMOSPHERE: f64 = 101_325.0;

const PROGRESSION: Range = Range(0.0, 1e3);

/// Makes a spring a shock absorber. Pairs are [shortening, lengthening].
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a shock, such as {\"travel\": [0.2, 0.1]}")]
pub struct Shock {
    /// How far from its rest length it meets its stops, in m. By default, it has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub travel: Option<OneOrMany<f64>>,
    /// Its stiffness past them, in N/m; 20 times its own by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_stiffness: Option<OneOrMany<f64>>,
    /// Its damping past them, in N·s/m; its own by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_damping: Option<OneOrMany<f64>>,
    /// Its damping while it lengthens between them, in N·s/m; its own by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rebound_damping: Option<f64>,
    /// How far past a stop it takes to reach that stiffness, in m; 0 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_zone: Option<f64>,
    /// The speed past which `fast_damping` takes over, in m/s.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fast_speed: Option<OneOrMany<f64>>,
    /// Against speed beyond that, in N·s/m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fast_damping: Option<OneOrMany<f64>>,
    /// Its force at a stop is 1 + this times a plain spring's. The excess grows as the cube of the way there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progression: Option<OneOrMany<f64>>,
    /// Its damping at a stop is 1 + this times its own. The excess grows as the square of the way there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub damping_progression: Option<OneOrMany<f64>>,
}

/// Has a link's rest length follow a control.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an actuator, such as {\"control\": \"lift\", \"lengths\": [0.8, 1.5]}")]
pub struct Actuator {
    pub control: Input,
    /// Another control, which is subtracted from that one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverse: Option<String>,
    /// The rest lengths at −1 and at 1, in m.
    pub lengths: [f64; 2],
    /// That at 0, in m; the link's own by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub center: Option<f64>,
    /// In m/s: one number, or [shortening, lengthening]. By default, from one length to the other in a second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speed: Option<OneOrMany<f64>>,
    /// Whether the control sets its speed toward those lengths instead, so that at 0 it stays where it is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub holds: bool,
    /// The most that it strains a spring by to move, in N. Against more it stalls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub force: Option<f64>,
}

/// Gas in closed faces of its own, such as a tyre's. They are not drawn, and do not collide.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a chamber, such as {\"faces\": [...], \"pressure\": 200000}")]
#[schemars(rename = "Chamber")]
pub struct Chamber<N = NodeRef> {
    pub faces: Vec<[N; 3]>,
    /// Above that of the atmosphere, as they start, in Pa.
    pub pressure: f64,
}

/// Keeps a node on a rail, along which it is free.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a slide, such as {\"node\": 2, \"rail\": [0, 1]}")]
#[schemars(rename = "Slide")]
pub struct Slide<N = NodeRef> {
    pub node: N,
    /// Two or more nodes, in order. For a loop, end with the first.
    pub rail: Vec<N>,
    /// In N/m. Without it, the node is held rigidly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stiffness: Option<f64>,
    /// How far from the rail it is free, in m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub play: f64,
    /// The force that pulls it off, in N.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<f64>,
}

/// A ring of nodes about an axle, which the controls `throttle` and `brake` turn and hold.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a wheel, such as {\"axle\": [0, 1], \"arm\": 2, \"tyre\": {\"radius\": 0.4}}"
)]
#[schemars(rename = "Wheel")]
pub struct Wheel<N = NodeRef> {
    /// Its two sides. Drive turns it right-handedly about the way from the first to the second.
    pub axle: [N; 2],
    /// A node of the chassis, off the axle, that takes the reaction to its torque.
    pub arm: N,
    /// Makes its nodes and beams.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tyre: Option<Tyre>,
    /// In place of `tyre`: a ring that the body already has.
    #[serde(default = "Vec::<N>::new", skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<N>,
    /// At full throttle, in N·m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub drive: f64,
    /// At full brake, in N·m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub brake: f64,
    /// With the control `parking_brake` full on, in N·m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parking_brake: f64,
    /// What it takes to turn it at all, in N·m. This stands for rolling resistance too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub friction: f64,
    /// Of its ring, past which it is not driven, in m/s; 30 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_speed: Option<f64>,
}

/// Two rings of nodes, with spokes and a tread.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a tyre, such as {\"radius\": 0.4, \"mass\": 30}")]
pub struct Tyre {
    /// In m.
    pub radius: f64,
    /// The nodes in each ring.
    pub rays: u32,
    /// In kg.
    pub mass: f64,
    /// Of each beam, in N/m.
    pub stiffness: f64,
    /// Of each beam, in N·s/m.
    pub damping: f64,
}

impl Default for Tyre {
    fn default() -> Self {
        Self { radius: 0.4, rays: 12, mass: 36.0, stiffness: 150_000.0, damping: 150.0 }
    }
}

fn check_pair(range: Range, key: &str, pair: Option<&OneOrMany<f64>>) -> Checked {
    range.check_all(key, &OneOrMany::per_axis::<2>(pair, key, range.1)?)
}

impl Shock {
    pub fn validate(&self) -> Checked {
        check_pair(NOT_NEGATIVE, "travel", self.travel.as_ref())?;
        check_pair(STIFFNESS, "stop_stiffness", self.stop_stiffness.as_ref())?;
        check_pair(STIFFNESS, "stop_damping", self.stop_damping.as_ref())?;
        NOT_NEGATIVE.check("stop_zone", self.stop_zone)?;
        check_pair(NOT_NEGATIVE, "fast_speed", self.fast_speed.as_ref())?;
        check_pair(STIFFNESS, "fast_damping", self.fast_damping.as_ref())?;
        check_pair(PROGRESSION, "progression", self.progression.as_ref())?;
        check_pair(PROGRESSION, "damping_progression", self.damping_progression.as_ref())?;
        let of_stops = [&self.stop_stiffness, &self.stop_damping, &self.progression, &self.damping_progression];
        if self.travel.is_none() && (of_stops.iter().any(|key| key.is_some()) || self.stop_zone.is_some()) {
            return Err(Fault::new("", "has no stops; give it a `travel`"));
        }
        if self.fast_speed.is_some() != self.fast_damping.is_some() {
            return Err(Fault::new("", "needs both `fast_speed` and `fast_damping`, or neither"));
        }
        STIFFNESS.check("rebound_damping", self.rebound_damping)
    }
}

impl Actuator {
    /// One that follows this input between these lengths, in m.
    pub fn new(control: Input, lengths: [f64; 2]) -> Self {
        Self { control, reverse: None, lengths, center: None, speed: None, holds: false, force: None }
    }

    /// One that goes to this length unasked, in m, at this speed in m/s.
    pub fn toward(length: f64, speed: f64) -> Self {
        Self { center: Some(length), speed: Some(OneOrMany::One(speed)), ..Self::new(Input::NONE, [length; 2]) }
    }

    pub fn controls(&self) -> impl Iterator<Item = &str> {
        self.control.controls().chain(self.reverse.as_deref())
    }

    pub fn validate(&self) -> Checked {
        self.control.validate()?;
        self.reverse.as_deref().map_or(Ok(()), check_control_name)?;
        NOT_NEGATIVE.check("center", self.center)?;
        STIFFNESS.check("force", self.force)?;
        NOT_NEGATIVE.check_all("lengths", &self.lengths)?;
        check_pair(NOT_NEGATIVE, "speed", self.speed.as_ref())
    }
}

impl<N> Chamber<N> {
    pub fn validate(&self) -> Checked {
        NOT_NEGATIVE.check("pressure", self.pressure)
    }

    pub fn map<M>(&self, convert: impl Fn(&N) -> M) -> Chamber<M> {
        let faces = self.faces.iter().map(|face| face.each_ref().map(&convert)).collect();
        Chamber { faces, pressure: self.pressure }
    }
}

impl<N> Slide<N> {
    pub fn validate(&self) -> Checked {
        if self.rail.len() < 2 {
            return Err(Fault::new("rail", "needs at least 2 nodes"));
        }
        NOT_NEGATIVE.check("play", self.play)?;
        STIFFNESS.check("stiffness", self.stiffness)?;
        STIFFNESS.check("strength", self.strength)
    }

    pub fn map<M>(&self, convert: impl Fn(&N) -> M) -> Slide<M> {
        let Self { stiffness, play, strength, .. } = *self;
        Slide { node: convert(&self.node), rail: self.rail.iter().map(convert).collect(), stiffness, play, strength }
    }
}

impl<N> Wheel<N> {
    /// One that turns freely, of nodes that there are already.
    pub fn free(axle: [N; 2], arm: N, nodes: Vec<N>) -> Self {
        let [drive, brake, parking_brake, friction] = [0.0; 4];
        Self { axle, arm, tyre: None, nodes, drive, brake, parking_brake, friction, top_speed: None }
    }

    pub fn validate(&self) -> Checked {
        if self.tyre.is_some() != self.nodes.is_empty() {
            return Err(Fault::new("", "needs a `tyre`, such as {\"radius\": 0.4}, or else `nodes`, and not both"));
        }
        if let Some(Tyre { radius, rays, mass, stiffness, damping }) = self.tyre {
            POSITIVE.check("tyre.radius", radius)?;
            Range(3.0, 1000.0).check("tyre.rays", f64::from(rays))?;
            MASS.check("tyre.mass", mass)?;
            STIFFNESS.check("tyre.stiffness", stiffness)?;
            STIFFNESS.check("tyre.damping", damping)?;
        }
        SIGNED.check("drive", self.drive)?;
        NOT_NEGATIVE.check("brake", self.brake)?;
        NOT_NEGATIVE.check("parking_brake", self.parking_brake)?;
        NOT_NEGATIVE.check("friction", self.friction)?;
        POSITIVE.check("top_speed", self.top_speed)
    }

    pub fn map<M>(&self, convert: impl Fn(&N) -> M) -> Wheel<M> {
        let Self { tyre, drive, brake, parking_brake, friction, top_speed, .. } = *self;
        let (axle, arm) = (self.axle.each_ref().map(&convert), convert(&self.arm));
        let nodes = self.nodes.iter().map(convert).collect();
        Wheel { axle, arm, nodes, tyre, drive, brake, parking_brake, friction, top_speed }
    }
}
