//! Limit switches, which work controls.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::input::check_control_name;
use super::range::{NOT_NEGATIVE, SETTING};
use super::{NodeRef, is_default};
use crate::error::{Checked, Fault, try_each};

/// Sets one of its body's controls while some distances are in their ranges, unless that is set further already.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a trigger, such as {\"control\": \"lift\", \"when\": [{\"nodes\": [0, 1], \"max\": 2}]}"
)]
#[schemars(rename = "Trigger")]
pub struct Trigger<N = NodeRef> {
    pub control: String,
    /// From −1 to 1.
    #[serde(default = "full")]
    pub value: f64,
    /// All must hold.
    pub when: Vec<Condition<N>>,
    /// Whether the first sets a share of `value` instead: none at its `min`, and all from its `max` on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gradual: bool,
}

/// Holds while the distance between two nodes is in a range.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a condition, such as {\"nodes\": [0, 1], \"max\": 2}")]
#[schemars(rename = "Condition")]
pub struct Condition<N = NodeRef> {
    pub nodes: [N; 2],
    /// In m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    /// In m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
    /// Whether it holds out of that range instead.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outside: bool,
}

fn full() -> f64 {
    1.0
}

impl<N> Trigger<N> {
    pub fn validate(&self) -> Checked {
        check_control_name(&self.control)?;
        SETTING.check("value", self.value)?;
        try_each("when", &self.when, |own| NOT_NEGATIVE.check("min", own.min).and(NOT_NEGATIVE.check("max", own.max)))?;
        if self.when.iter().any(|own| !own.outside && own.min.zip(own.max).is_some_and(|(min, max)| min > max)) {
            return Err(Fault::new("when", "has a condition that never holds, since its `min` is above its `max`"));
        }
        match self.when.first() {
            None => Err(Fault::new("when", "needs a condition")),
            Some(first) if self.gradual && first.min.zip(first.max).is_none_or(|(min, max)| min >= max) => {
                Err(Fault::new("gradual", "needs a first condition with a `min`, and a `max` above that"))
            }
            _ => Ok(()),
        }
    }

    pub fn map<M>(&self, convert: impl Fn(&N) -> M) -> Trigger<M> {
        let condition = |&Condition { ref nodes, min, max, outside }: &Condition<N>| Condition {
            nodes: nodes.each_ref().map(&convert),
            min,
            max,
            outside,
        };
        let when = self.when.iter().map(condition).collect();
        Trigger { control: self.control.clone(), value: self.value, when, gradual: self.gradual }
    }
}
