use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{FRACTION, NOT_NEGATIVE, Range, SIGNED, check_direction};
use super::{OneOrMany, Triple, is_default};
use crate::error::{Checked, Fault, try_each};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a pose: a name such as \"sit\", or angles such as {\"left_shin\": 90}")]
pub enum Pose {
    /// For a human: "stand", "t_pose", "reach_up", "sit", "crouch", "kneel" or "run".
    Named(String),
    /// How each bone is turned from rest, relative to its parent: degrees about its joint's axis,
    /// degrees about X, Y and Z in that order, or a quaternion [x, y, z, w].
    Turns(BTreeMap<String, OneOrMany<f64>>),
}

/// Motors in a skeleton's joints. With no keys, they hold the pose that it starts in.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "an object with keys such as \"tone\" and \"pose\"")]
pub struct Muscles {
    /// From 0 (limp) to 1 (full strength, the default).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tone: Option<Tone>,
    /// What they pull toward.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pose: Option<Pose>,
    /// In place of `pose`: one of a character's animations to follow, by name or by index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clip: Option<String>,
    /// In place of `pose`: poses to move through, in order of time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keyframes: Vec<PoseKeyframe>,
    /// Whether the clip or the keyframes start again after the last; true by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<bool>,
    /// How far through them to start, in s. By default 0, or where the body starts in the same clip.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<f64>,
    /// For each bone that is named, the point in the world that its end reaches for, in m.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reach: BTreeMap<String, Triple>,
    /// Whether a human that topples puts its arms out, and relaxes once it is down. By default,
    /// only if it has no pins and its muscles are given nothing else to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reflexes: Option<bool>,
    /// A force from outside that holds the body up, and on the path of its clip or keyframes, from 0 (none) to 1.
    #[serde(skip_serializing_if = "is_default")]
    pub assist: f64,
    /// Whether the body goes through its poses exactly, and nothing can push it.
    #[serde(skip_serializing_if = "is_default")]
    pub kinematic: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number from 0 to 1, or one for each limb, such as {\"left_arm\": 0}")]
pub enum Tone {
    All(f64),
    /// By limb: "all", "left_arm", "right_leg" and so on, or any bone with all that is beyond it.
    Limbs(BTreeMap<String, f64>),
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a keyframe, such as {\"time\": 1, \"pose\": \"sit\"}")]
pub struct PoseKeyframe {
    /// In s.
    pub time: f64,
    pub pose: Pose,
    /// For a kinematic body, where its first bone has moved to, in m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: Triple,
}

/// Has a bone, and all beyond it, swing about the pose that the rest of the body gives it.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a spring, such as {\"bone\": \"tail\", \"frequency\": 3}")]
pub struct Spring {
    pub bone: String,
    /// Of each joint's own swing, in Hz; 3 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frequency: Option<f64>,
    /// 1 just stops it from overshooting; 0.5 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub damping_ratio: Option<f64>,
}

impl Spring {
    /// In Hz.
    pub const HIGHEST_FREQUENCY: f64 = 40.0;

    pub fn validate(&self) -> Checked {
        Range(1e-3, Self::HIGHEST_FREQUENCY).check("frequency", self.frequency)?;
        Range(0.0, 1e3).check("damping_ratio", self.damping_ratio)
    }
}

impl Tone {
    pub fn validate(&self) -> Checked {
        match self {
            Self::All(tone) => FRACTION.check("tone", *tone),
            Self::Limbs(limbs) => {
                limbs.iter().try_for_each(|(limb, &tone)| FRACTION.check(&format!("tone.{limb}"), tone))
            }
        }
    }
}

impl Pose {
    pub fn validate(&self) -> Checked {
        let Self::Turns(turns) = self else { return Ok(()) };
        turns.iter().try_for_each(|(bone, turn)| {
            let key = format!("pose.{bone}");
            match turn {
                OneOrMany::Many(numbers) if numbers.len() == 4 => check_direction(&key, numbers),
                OneOrMany::Many(numbers) if numbers.len() != 3 => {
                    Err(Fault::new(key, "needs one angle, three angles, or the four numbers of a quaternion"))
                }
                _ => SIGNED.check_all(&key, turn.as_slice()),
            }
        })
    }
}

impl Muscles {
    pub fn validate(&self) -> Checked {
        let moving = usize::from(self.clip.is_some()) + usize::from(!self.keyframes.is_empty());
        if moving + usize::from(self.pose.is_some()) > 1 {
            return Err(Fault::new("", "can follow only one of `pose`, `clip` and `keyframes`"));
        }
        if moving == 0 && (self.repeat.is_some() || self.start.is_some()) {
            return Err(Fault::new("", "has `repeat` or `start`, which need a `clip` or `keyframes`"));
        }
        self.tone.iter().try_for_each(Tone::validate)?;
        self.pose.iter().try_for_each(Pose::validate)?;
        let mut last_time = None;
        try_each("keyframes", &self.keyframes, |keyframe| {
            super::motion::check_time(keyframe.time, &mut last_time)?;
            SIGNED.check_all("offset", &keyframe.offset).and_then(|()| keyframe.pose.validate())
        })?;
        self.reach.iter().try_for_each(|(bone, point)| SIGNED.check_all(&format!("reach.{bone}"), point))?;
        NOT_NEGATIVE.check("start", self.start)?;
        FRACTION.check("assist", self.assist)
    }
}
