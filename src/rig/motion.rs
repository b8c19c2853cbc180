use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{NOT_NEGATIVE, SIGNED};
use super::{Triple, is_default};
use crate::error::{Checked, Fault, try_each};

/// Moves a collider, or a body's pins, from where the rig puts them at time 0.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a motion, such as {\"keyframes\": [{\"time\": 1, \"offset\": [1, 0, 0]}]}")]
pub struct Motion {
    /// In order of time. It moves steadily from each to the next, and stays at the last.
    pub keyframes: Vec<Keyframe>,
    /// Whether to go through the keyframes again and again, each time from where it has got to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeat: bool,
    /// The point that it turns about, in m. By default, its own position or centre.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pivot: Option<Triple>,
    /// How the axes that its keyframes are along are turned from the world's, in degrees.
    #[serde(default, skip_serializing_if = "is_default")]
    pub axes: Triple,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a keyframe, such as {\"time\": 1, \"offset\": [1, 0, 0]}")]
pub struct Keyframe {
    /// In s.
    pub time: f64,
    /// From where it started, in m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: Triple,
    /// From how it started, in degrees about the fixed X, Y and Z axes. It may be many turns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rotation: Triple,
}

impl Motion {
    pub fn validate(&self) -> Checked {
        SIGNED.check_all("pivot", &self.pivot.unwrap_or_default())?;
        SIGNED.check_all("axes", &self.axes)?;
        let mut last_time = None;
        try_each("keyframes", &self.keyframes, |&Keyframe { time, offset, rotation }| {
            check_time(time, &mut last_time)?;
            SIGNED.check_all("offset", &offset)?;
            SIGNED.check_all("rotation", &rotation)?;
            if time == 0.0 && [offset, rotation] != [[0.0; 3]; 2] {
                return Err(Fault::new("", "a motion starts with no offset or rotation; place the thing itself there"));
            }
            Ok(())
        })?;
        if last_time.is_none_or(|time| time < 1e-6) {
            return Err(Fault::new("keyframes", "needs one with a time of more than 0"));
        }
        Ok(())
    }

    /// The offset and rotation at a time in s.
    pub fn at(&self, time: f64) -> (Triple, Triple) {
        let last = self.keyframes.last().copied().unwrap_or_default();
        let laps = if self.repeat { (time / last.time).floor() } else { 0.0 };
        let time = (time - laps * last.time).min(last.time);
        let next = self.keyframes.partition_point(|keyframe| keyframe.time <= time).min(self.keyframes.len() - 1);
        let (from, to) =
            (next.checked_sub(1).map(|index| self.keyframes[index]).unwrap_or_default(), self.keyframes[next]);
        let share = (time - from.time) / (to.time - from.time);
        let mix = |part: fn(Keyframe) -> Triple| {
            [0, 1, 2]
                .map(|axis| laps * part(last)[axis] + part(from)[axis] + share * (part(to)[axis] - part(from)[axis]))
        };
        (mix(|keyframe| keyframe.offset), mix(|keyframe| keyframe.rotation))
    }
}

/// Checks that a keyframe comes after the `last`, which it then is.
pub fn check_time(time: f64, last: &mut Option<f64>) -> Checked {
    NOT_NEGATIVE.check("time", time)?;
    match last.replace(time).filter(|&last| time <= last) {
        Some(last) => Err(Fault::new("time", format!("must be after the keyframe before, at {last} s, but is {time}"))),
        None => Ok(()),
    }
}
