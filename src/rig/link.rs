use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{NOT_NEGATIVE, Range, STIFFNESS};
use super::{Actuator, Gauge, Shock, is_default};
use crate::error::{Checked, Fault};

/// A node, by name or by index from 0.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a node: its name in quotes, or its index as a whole number from 0")]
pub enum NodeRef {
    Index(u32),
    Name(String),
}

/// Holds two nodes a set distance apart.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a link, such as {\"nodes\": [0, 1]}")]
pub struct Link {
    /// What reports call it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Box<str>>,
    pub nodes: [NodeRef; 2],
    /// Unloaded length, in m. By default, the distance between the nodes as placed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<f64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: LinkKind,
    /// In N/m. Without it, the link is rigid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stiffness: Option<f64>,
    /// Along the link, in N·s/m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub damping: f64,
    /// Past this force its rest length flows, and stays changed. In N.
    #[serde(rename = "yield", skip_serializing_if = "Option::is_none")]
    pub yield_force: Option<f32>,
    /// The least that it flows to, in m; a tenth of its length by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub yield_min_length: Option<f32>,
    /// The most that it flows to, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub yield_max_length: Option<f32>,
    /// Whether its `yield` rises as it flows, by the ratio of its rest lengths.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hardens: bool,
    /// The force that breaks it, in N. In a body that `tears`, an edge of faces parts them instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<f32>,
    /// It breaks if it is pulled longer than this, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub break_length: Option<f32>,
    /// When it breaks, so do the body's other links in any of these groups.
    #[serde(default, skip_serializing_if = "is_default")]
    pub break_groups: Box<[String]>,
    /// Whether it only follows its groups, and breaks no others when it breaks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub breaks_alone: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shock: Option<Box<Shock>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actuator: Option<Box<Actuator>>,
    /// Whether it skips along a strand of nodes that are numbered in order, and breaks with any link that it passes over.
    #[serde(default, skip_serializing_if = "is_default")]
    pub brace: bool,
    /// A broken link bears nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub broken: bool,
    /// How far it reaches on each side, in m. By default, the body's `node_radius`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<f32>,
    /// True by default. A link that is only bracing need not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collides: Option<bool>,
    /// The file and line that it was imported from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Box<str>>,
}

/// Which way a link can bear load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LinkKind {
    /// Pulls and pushes.
    #[default]
    Rod,
    /// Only pulls.
    Rope,
    /// Only pushes.
    Strut,
}

impl Link {
    /// A rigid rod, as long as it is placed.
    pub fn between(nodes: [NodeRef; 2]) -> Self {
        Self {
            name: None,
            nodes,
            length: None,
            kind: LinkKind::Rod,
            stiffness: None,
            damping: 0.0,
            yield_force: None,
            yield_min_length: None,
            yield_max_length: None,
            hardens: false,
            strength: None,
            break_length: None,
            break_groups: Box::default(),
            breaks_alone: false,
            shock: None,
            actuator: None,
            brace: false,
            broken: false,
            radius: None,
            collides: None,
            source: None,
        }
    }

    pub fn validate(&self) -> Checked {
        NOT_NEGATIVE.check("length", self.length)?;
        STIFFNESS.check("stiffness", self.stiffness)?;
        NOT_NEGATIVE.check("radius", self.radius.map(f64::from))?;
        STIFFNESS.check("strength", self.strength.map(f64::from))?;
        STIFFNESS.check("damping", self.damping)?;
        Range(1e-9, STIFFNESS.1).check("yield", self.yield_force.map(f64::from))?;
        NOT_NEGATIVE.check("break_length", self.break_length.map(f64::from))?;
        for (key, length) in [("yield_min_length", self.yield_min_length), ("yield_max_length", self.yield_max_length)]
        {
            NOT_NEGATIVE.check(key, length.map(f64::from))?;
            if length.is_some() && self.yield_force.is_none() {
                return Err(Fault::new(key, "needs a `yield`"));
            }
        }
        if self.hardens && self.yield_force.is_none() {
            return Err(Fault::new("hardens", "needs a `yield`"));
        }
        if self.stiffness.is_none() && self.actuator.as_ref().is_some_and(|actuator| actuator.force.is_some()) {
            return Err(Fault::new("actuator.force", "needs a link with a `stiffness`"));
        }
        if self.shock.is_some() && self.stiffness.is_none() {
            return Err(Fault::new("shock", "needs a `stiffness`, without which a link is rigid; it may be 0"));
        }
        self.shock.iter().try_for_each(|shock| shock.validate().map_err(|fault| fault.under("shock")))?;
        self.actuator.iter().try_for_each(|actuator| actuator.validate().map_err(|fault| fault.under("actuator")))
    }

    pub fn validate_between_bodies(&self) -> Checked {
        if self.radius.is_some() || self.collides == Some(true) {
            return Err(Fault::new(
                "",
                "a link between bodies does not collide; for one that does, tie in a `rope` body",
            ));
        }
        if !self.break_groups.is_empty() {
            return Err(Fault::new("break_groups", "are of one body's links, and this link is between bodies"));
        }
        let mut heeded = self.actuator.iter().flat_map(|actuator| actuator.control.terms());
        if heeded.any(|(name, _)| Gauge::named(name).is_some()) {
            return Err(Fault::new("actuator.control", "a gauge is of one body, and this link is between bodies"));
        }
        self.validate()
    }
}
