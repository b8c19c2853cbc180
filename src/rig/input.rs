//! What a machine heeds: a control, or a mix of controls and gauges.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::SIGNED;
use crate::error::{Checked, Fault, suggestion};

/// The controls that wheels, drivetrains and couplers heed.
pub const THROTTLE: &str = "throttle";
pub const BRAKE: &str = "brake";
pub const PARKING_BRAKE: &str = "parking_brake";
pub const STEER: &str = "steer";
pub const LOCK: &str = "lock";
pub const COUPLE: &str = "couple";

/// A control's name; or several, each with its weight, whose sum is kept from −1 to 1.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a control's name, or a mix such as {\"aileron\": 0.5, \"elevator\": 0.5}")]
pub enum Input {
    Control(String),
    Mix(BTreeMap<String, f64>),
}

/// A reading of a body's own, which may stand in a mix.
#[derive(Clone, Copy, Debug)]
pub enum Gauge {
    /// Of its centre of mass, in m/s, m/s and m.
    Speed,
    Climb,
    Height,
    Rpm,
    Gear,
}

impl Gauge {
    /// A control's name has no dot, so none of these is one.
    const ALL: [(&str, Self); 5] = [
        ("gauge.speed", Self::Speed),
        ("gauge.climb", Self::Climb),
        ("gauge.height", Self::Height),
        ("gauge.rpm", Self::Rpm),
        ("gauge.gear", Self::Gear),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|&(own, _)| own == name).map(|(_, gauge)| gauge)
    }
}

impl Input {
    /// It is always 0.
    pub const NONE: Self = Self::Mix(BTreeMap::new());

    /// The sum of these, each times its weight.
    pub fn mix<Name: Into<String>>(terms: impl IntoIterator<Item = (Name, f64)>) -> Self {
        let mut weights = BTreeMap::new();
        for (name, weight) in terms {
            *weights.entry(name.into()).or_insert(0.0) += weight;
        }
        match weights.first_key_value() {
            Some((name, 1.0)) if weights.len() == 1 => Self::Control(name.clone()),
            _ => Self::Mix(weights),
        }
    }

    /// Each name with its weight.
    pub fn terms(&self) -> impl Iterator<Item = (&str, f64)> {
        let (one, several) = match self {
            Self::Control(name) => (Some((&**name, 1.0)), None),
            Self::Mix(weights) => (None, Some(weights)),
        };
        one.into_iter().chain(several.into_iter().flatten().map(|(name, &weight)| (&**name, weight)))
    }

    /// Its names that are not of gauges.
    pub fn controls(&self) -> impl Iterator<Item = &str> {
        self.terms().map(|(name, _)| name).filter(|name| Gauge::named(name).is_none())
    }

    pub fn renamed(&self, rename: impl Fn(&str) -> String) -> Self {
        Self::mix(self.terms().map(|(name, weight)| (rename(name), weight)))
    }

    /// Of one that is under the key `control`.
    pub fn validate(&self) -> Checked {
        self.terms().try_for_each(|(_, weight)| SIGNED.check("control", weight))?;
        if let Some(name) = self.controls().find(|name| name.starts_with("gauge.")) {
            let advice = suggestion(name, Gauge::ALL.map(|(name, _)| name));
            return Err(Fault::new("control", format!("there is no gauge `{name}`{advice}")));
        }
        self.controls().try_for_each(check_control_name)
    }
}

impl From<&str> for Input {
    fn from(name: &str) -> Self {
        Self::Control(name.into())
    }
}

pub fn check_control_name(name: &str) -> Checked {
    if name.is_empty() || name.contains('.') {
        return Err(Fault::new("control", format!("`{name}` will not do as a name; give one with no dot in it")));
    }
    Ok(())
}
