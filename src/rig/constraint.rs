use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use super::range::{NOT_NEGATIVE, Range, STIFFNESS};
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
    /// How far it reaches on each side, in m. By default, the body's `node_radius`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<f32>,
    /// True by default. A link that is only bracing need not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collides: Option<bool>,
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
    pub fn validate(&self) -> Checked {
        NOT_NEGATIVE.check("length", self.length)?;
        STIFFNESS.check("stiffness", self.stiffness)?;
        NOT_NEGATIVE.check("radius", self.radius.map(f64::from))?;
        STIFFNESS.check("damping", self.damping)
    }

    pub fn validate_between_bodies(&self) -> Checked {
        if self.radius.is_some() || self.collides == Some(true) {
            return Err(Fault::new(
                "",
                "a link between bodies does not collide; for one that does, tie in a `rope` body",
            ));
        }
        self.validate()
    }
}

/// Keeps an angle within a range.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[serde(expecting = "a limit: an object with a \"type\"")]
#[schemars(rename = "Limit")]
pub enum Limit<N = NodeRef> {
    /// The angle at b between nodes [a, b, c], from 0 (folded) to 180 (straight).
    Angle {
        nodes: [N; 3],
        /// In degrees.
        #[serde(default)]
        min: f64,
        /// In degrees.
        #[serde(default = "half_turn")]
        max: f64,
        /// Torque against turning, in N·m·s per radian.
        #[serde(default, skip_serializing_if = "is_default")]
        damping: f64,
    },
    /// The signed bend at b along nodes [a, b, c]: 0 is straight, and positive is a right-handed
    /// turn about the axis.
    Hinge {
        nodes: [N; 3],
        /// The axis points from the first of these nodes to the second.
        axis: [N; 2],
        /// In degrees, from −180.
        #[serde(default = "half_turn_back")]
        min: f64,
        /// In degrees, up to 180.
        #[serde(default = "half_turn")]
        max: f64,
        /// Torque against turning, in N·m·s per radian.
        #[serde(default, skip_serializing_if = "is_default")]
        damping: f64,
    },
    /// Keeps the direction from the first node to the second within a cone around the axis.
    Cone {
        nodes: [N; 2],
        /// The axis points from the first of these nodes to the second.
        axis: [N; 2],
        /// Half the cone's opening, in degrees.
        max: f64,
        /// Torque against turning, in N·m·s per radian.
        #[serde(default, skip_serializing_if = "is_default")]
        damping: f64,
    },
}

fn half_turn() -> f64 {
    180.0
}

fn half_turn_back() -> f64 {
    -180.0
}

impl<N> Limit<N> {
    /// The least and greatest angle in degrees, and the damping.
    pub fn law(&self) -> (f64, f64, f64) {
        match *self {
            Self::Angle { min, max, damping, .. } | Self::Hinge { min, max, damping, .. } => (min, max, damping),
            Self::Cone { max, damping, .. } => (0.0, max, damping),
        }
    }

    pub fn validate(&self) -> Checked {
        let (min, max, damping) = self.law();
        let degrees = Range(if matches!(self, Self::Hinge { .. }) { -180.0 } else { 0.0 }, 180.0);
        degrees.check("min", min)?;
        degrees.check("max", max)?;
        if min > max {
            return Err(Fault::new("min", format!("is {min}, which is above `max`, {max}; swap them")));
        }
        STIFFNESS.check("damping", damping)
    }

    /// The same limit with its nodes referred to in another way.
    pub fn map<M>(&self, convert: impl Fn(&N) -> M) -> Limit<M> {
        let (min, max, damping) = self.law();
        match self {
            Self::Angle { nodes, .. } => Limit::Angle { nodes: nodes.each_ref().map(convert), min, max, damping },
            Self::Hinge { nodes, axis, .. } => Limit::Hinge {
                nodes: nodes.each_ref().map(&convert),
                axis: axis.each_ref().map(convert),
                min,
                max,
                damping,
            },
            Self::Cone { nodes, axis, .. } => {
                Limit::Cone { nodes: nodes.each_ref().map(&convert), axis: axis.each_ref().map(convert), max, damping }
            }
        }
    }

    /// Its `nodes` and its `axis`.
    pub fn references(&self) -> [&[N]; 2] {
        match self {
            Self::Angle { nodes, .. } => [nodes, &[]],
            Self::Hinge { nodes, axis, .. } => [nodes, axis],
            Self::Cone { nodes, axis, .. } => [nodes, axis],
        }
    }
}
