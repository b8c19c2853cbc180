//! What a control is set to as time goes by.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::motion::check_time;
use super::range::SETTING;
use crate::error::{Checked, try_each};

/// A value from −1 to 1; or keyframes in order of time, between which it moves steadily from 0 at the start.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number from -1 to 1, or keyframes such as [{\"time\": 1, \"value\": 0.5}]")]
pub enum Schedule {
    Steady(f64),
    Keyframes(Vec<ControlKeyframe>),
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ControlKeyframe {
    /// In s.
    pub time: f64,
    /// From −1 to 1.
    pub value: f64,
}

impl Schedule {
    pub fn validate(&self) -> Checked {
        let mut last_time = None;
        match self {
            Self::Steady(value) => SETTING.check("", *value),
            Self::Keyframes(keyframes) => try_each("", keyframes, |keyframe| {
                check_time(keyframe.time, &mut last_time).and(SETTING.check("value", keyframe.value))
            })
            .map(drop),
        }
    }

    /// At a time in s.
    pub fn at(&self, time: f64) -> f64 {
        let keyframes = match self {
            Self::Steady(value) => return *value,
            Self::Keyframes(keyframes) => keyframes,
        };
        let (past, coming) = keyframes.split_at(keyframes.partition_point(|keyframe| keyframe.time <= time));
        let from = past.last().copied().unwrap_or_default();
        coming
            .first()
            .map_or(from.value, |to| from.value + (to.value - from.value) * (time - from.time) / (to.time - from.time))
    }
}
