//! The parts of a body that make it cloth, hair or a solid.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{FRACTION, FREQUENCY, POSITIVE, Range, SIGNED, STIFFNESS};
use super::{NodeRef, Triple};
use crate::error::{Checked, Fault};

/// A fabric, which gives a sheet its typical weight, stretch, shear and bending.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is what its name says")]
pub enum Material {
    Silk,
    Cotton,
    Jersey,
    Wool,
    Denim,
    Canvas,
    Rubber,
    Leather,
    Paper,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Units {
    M,
    Cm,
    Mm,
    In,
    Ft,
}

impl Units {
    pub fn metres(self) -> f64 {
        match self {
            Self::M => 1.0,
            Self::Cm => 0.01,
            Self::Mm => 0.001,
            Self::In => 0.0254,
            Self::Ft => 0.3048,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Up {
    Y,
    Z,
}

/// Resists bending away from the shape that its nodes are placed in.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a bend, such as {\"nodes\": [0, 1, 2], \"stiffness\": 1}")]
pub struct Bend {
    /// Three along a line that bends at the second; or the two of an edge, and then one on each side of it.
    pub nodes: Vec<NodeRef>,
    /// In N·m per radian.
    pub stiffness: f64,
}

impl Bend {
    pub fn validate(&self) -> Checked {
        if !(3..=4).contains(&self.nodes.len()) {
            return Err(Fault::new("nodes", format!("needs three or four nodes, but has {}", self.nodes.len())));
        }
        STIFFNESS.check("stiffness", self.stiffness)
    }
}

/// A part of a solid, which is at rest in the shape that its nodes are placed in.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an element, such as {\"nodes\": [0, 1, 2, 3]}")]
pub struct Element {
    /// The four corners of a tetrahedron; or the eight of a box, with its first axis changing fastest.
    pub nodes: Vec<NodeRef>,
    /// The share of it that the material fills; 1 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fill: Option<f64>,
}

impl Element {
    pub fn validate(&self) -> Checked {
        if ![4, 8].contains(&self.nodes.len()) {
            return Err(Fault::new("nodes", format!("needs four or eight nodes, but has {}", self.nodes.len())));
        }
        Range(1e-6, 1.0).check("fill", self.fill)
    }
}

/// A helix.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a curl, such as {\"radius\": 0.01, \"pitch\": 0.05}")]
pub struct Curl {
    /// In m.
    pub radius: f64,
    /// How far it advances in a turn, in m.
    pub pitch: f64,
}

/// A box along a body's own axes, in m before it is scaled or placed.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a region, such as {\"min\": [-1, 0, -1], \"max\": [1, 0.1, 1]}")]
pub struct Region {
    pub min: Triple,
    pub max: Triple,
}

impl Region {
    pub fn validate(&self) -> Checked {
        SIGNED.check_all("min", &self.min).and_then(|()| SIGNED.check_all("max", &self.max))?;
        if (0..3).any(|axis| self.min[axis] > self.max[axis]) {
            return Err(Fault::new("min", "is above `max` along one axis; swap those numbers"));
        }
        Ok(())
    }

    /// Its faces count as inside, to within rounding.
    pub fn holds(&self, point: Triple) -> bool {
        (0..3).all(|axis| (self.min[axis] - 1e-7..=self.max[axis] + 1e-7).contains(&point[axis]))
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(
    expecting = "expected a node's name or index, a region {\"min\": [...], \"max\": [...]}, {\"color\": [1, 0, 0]}, {\"paint\": \"red\"} or {\"soft\": \"top\", \"frequency\": 5}"
)]
pub enum Pin {
    /// A node; a side of a cloth or box; or an object or group of a mesh.
    Named(NodeRef),
    Region(Region),
    /// The vertices of a mesh that are painted about this red, green and blue, each from 0 to 1.
    Painted {
        color: Triple,
    },
    /// Each vertex of a mesh as firmly as it is painted: wholly at 1, and softly below.
    Weighted {
        /// The vertex colours' "red", "green" or "blue", or the name of an attribute of the vertices.
        paint: String,
        /// That of a soft pin as the paint nears 1, in Hz; 10 by default. It falls as the square of the paint.
        #[serde(skip_serializing_if = "Option::is_none")]
        frequency: Option<f64>,
    },
    /// Holds the nodes of another pin by critically damped springs.
    Soft {
        soft: Box<Pin>,
        /// In Hz.
        frequency: f64,
    },
}

impl Pin {
    pub fn validate(&self) -> Checked {
        match self {
            Self::Named(_) => Ok(()),
            Self::Region(region) => region.validate(),
            Self::Painted { color } => FRACTION.check_all("color", color),
            Self::Weighted { frequency, .. } => FREQUENCY.check("frequency", *frequency),
            Self::Soft { soft, frequency } => {
                FREQUENCY.check("frequency", *frequency)?;
                soft.validate().map_err(|fault| fault.under("soft"))
            }
        }
    }
}

impl Curl {
    pub fn validate(&self) -> Checked {
        POSITIVE.check("radius", self.radius).and_then(|()| SIGNED.check("pitch", self.pitch))
    }
}
