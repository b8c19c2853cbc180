//! What a rig has happen at given times.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{FRACTION, NOT_NEGATIVE, POSITIVE, SETTING, SIGNED};
use super::{Body, Collider, Link, Pose, Tone, Triple, check_keys_fit_kind};
use crate::error::{Checked, Fault, try_each};

/// Something that is done to the world at a time.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a cue, such as {\"time\": 1, \"type\": \"release\", \"node\": \"rope.start\"}"
)]
pub struct Cue {
    /// When it starts, in s.
    #[serde(default)]
    pub time: f64,
    #[serde(rename = "type")]
    pub kind: CueKind,
    /// How long a force, a move, a winch or a change of muscles takes, in s; one frame by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<f64>,

    /// The name of the body that it acts on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// The node that it acts on, as "body.node" or "body.3".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// The name of the collider that it acts on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collider: Option<String>,
    /// The link that it acts on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<LinkRef>,
    /// The control that it sets, as "body.control", or as "control" for every body's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control: Option<String>,

    /// In N.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub force: Option<Triple>,
    /// In N·s.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub impulse: Option<Triple>,
    /// The point that a move or a grab leads to, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Triple>,
    /// How far a teleport moves it, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<Triple>,
    /// How far a teleport turns it about its centre, in degrees about the fixed X, Y and Z axes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<Triple>,
    /// The rest length that a winch leads to, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<f64>,
    /// Of a control, from −1 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// In m/s².
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gravity: Option<Triple>,
    /// The mean, in m/s.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wind: Option<Triple>,

    /// These are as in a body's `muscles`. What a cue does not state stays as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tone: Option<Tone>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pose: Option<Pose>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clip: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reflexes: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assist: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kinematic: Option<bool>,

    /// What it adds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bodies: Vec<Body>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub colliders: Vec<Collider>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CueKind {
    /// Pushes a `node` or a `body` with a `force`.
    Force,
    /// Strikes a `node` or a `body` with an `impulse`.
    Impulse,
    /// Takes a pinned `node` or a `collider` steadily `to` a point.
    Move,
    /// Takes a `link` steadily to a rest `length`.
    Winch,
    /// Pulls a `node` `to` a point, as a hand would, until a `drop` or another grab of it.
    Grab,
    /// Ends the grab of a `node`.
    Drop,
    /// Holds a `node` where it is.
    Pin,
    /// Frees a pinned `node`.
    Release,
    /// Cuts a `link`.
    Cut,
    /// Sets a `control` to a `value`.
    Control,
    /// Changes the `tone`, `pose`, `clip`, `reflexes`, `assist` or `kinematic` of a `body`.
    Muscles,
    /// Changes `gravity` or `wind`.
    Set,
    /// Moves a `body` or a `collider` at once, by an `offset` and a `rotation`.
    Teleport,
    /// Puts a `body` back as it started.
    Reset,
    /// Adds `bodies`, `colliders` and `links`.
    Add,
    /// Removes a `body`, a `collider` or a `link` between bodies.
    Remove,
}

/// A link, by its name or by its two nodes.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a link: its name, or its nodes, such as [\"rope.3\", \"rope.4\"]")]
pub enum LinkRef {
    Name(String),
    Nodes([String; 2]),
}

impl Cue {
    pub fn validate(&self) -> Checked {
        self.check_keys()?;
        NOT_NEGATIVE.check("time", self.time)?;
        POSITIVE.check("duration", self.duration)?;
        POSITIVE.check("length", self.length)?;
        SETTING.check("value", self.value)?;
        FRACTION.check("assist", self.assist)?;
        self.tone.iter().try_for_each(Tone::validate)?;
        self.pose.iter().try_for_each(Pose::validate)?;
        if self.pose.is_some() && self.clip.is_some() {
            return Err(Fault::new("clip", "stands in place of `pose`; give one or the other"));
        } else if self.repeat.is_some() && self.clip.is_none() {
            return Err(Fault::new("repeat", "needs a `clip`"));
        }
        for (key, vector) in [
            ("force", self.force),
            ("impulse", self.impulse),
            ("to", self.to),
            ("offset", self.offset),
            ("rotation", self.rotation),
            ("gravity", self.gravity),
            ("wind", self.wind),
        ] {
            SIGNED.check_all(key, &vector.unwrap_or_default())?;
        }
        try_each("bodies", &self.bodies, Body::validate)?;
        try_each("colliders", &self.colliders, Collider::validate)?;
        try_each("links", &self.links, Link::validate_between_bodies).map(drop)
    }

    fn check_keys(&self) -> Checked {
        use CueKind::*;
        let subjects: [(&str, bool, &[CueKind]); 5] = [
            ("body", self.body.is_some(), &[Force, Impulse, Muscles, Teleport, Reset, Remove]),
            ("node", self.node.is_some(), &[Force, Impulse, Move, Grab, Drop, Pin, Release]),
            ("collider", self.collider.is_some(), &[Move, Teleport, Remove]),
            ("link", self.link.is_some(), &[Winch, Cut, Remove]),
            ("control", self.control.is_some(), &[Control]),
        ];
        let values: [(&str, bool, &[CueKind]); 19] = [
            ("force", self.force.is_some(), &[Force]),
            ("impulse", self.impulse.is_some(), &[Impulse]),
            ("to", self.to.is_some(), &[Move, Grab]),
            ("offset", self.offset.is_some(), &[Teleport]),
            ("rotation", self.rotation.is_some(), &[Teleport]),
            ("length", self.length.is_some(), &[Winch]),
            ("value", self.value.is_some(), &[Control]),
            ("tone", self.tone.is_some(), &[Muscles]),
            ("pose", self.pose.is_some(), &[Muscles]),
            ("clip", self.clip.is_some(), &[Muscles]),
            ("repeat", self.repeat.is_some(), &[Muscles]),
            ("reflexes", self.reflexes.is_some(), &[Muscles]),
            ("assist", self.assist.is_some(), &[Muscles]),
            ("kinematic", self.kinematic.is_some(), &[Muscles]),
            ("gravity", self.gravity.is_some(), &[Set]),
            ("wind", self.wind.is_some(), &[Set]),
            ("bodies", !self.bodies.is_empty(), &[Add]),
            ("colliders", !self.colliders.is_empty(), &[Add]),
            ("links", !self.links.is_empty(), &[Add]),
        ];
        check_keys_fit_kind(
            "cue",
            self.kind,
            &[("duration", self.duration.is_some(), &[Force, Move, Winch, Muscles])],
        )?;
        for (keys, most) in [(&subjects[..], 1), (&values[..], values.len())] {
            check_keys_fit_kind("cue", self.kind, keys)?;
            let taken = keys.iter().filter(|key| key.2.contains(&self.kind));
            let choices = Vec::from_iter(taken.clone().map(|key| format!("`{}`", key.0))).join(" or ");
            match taken.filter(|key| key.1).count() {
                0 if !choices.is_empty() => return Err(Fault::new("", format!("missing key {choices}"))),
                given if given > most => return Err(Fault::new("", format!("takes only one of {choices}"))),
                _ => {}
            }
        }
        Ok(())
    }
}
