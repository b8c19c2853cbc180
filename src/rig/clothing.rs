//! The parts of a body that make it clothing: who wears it, what is painted on it, and how it is sewn.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{FRACTION, FREQUENCY, NOT_NEGATIVE, POSITIVE, Range};
use super::{NodeRef, is_default};
use crate::error::Checked;

/// Makes a body the clothing of one that has bones. Its pins follow the wearer exactly.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"by\": \"hero\", \"distance\": 0.3}")]
pub struct Worn {
    /// The wearer's name.
    pub by: String,
    /// How far a node may stray from its place on the wearer, in m. By default, any distance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distance: Option<Amount>,
    /// How far it may go from that place toward the wearer, in m. By default, until it meets the skin or the bones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backstop: Option<Amount>,
    /// The bones of a character that pass through it, each with all that is beyond it. By default, a humanoid's hands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignores: Option<Vec<String>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a number, or one that is painted: {\"paint\": \"red\", \"from\": 0, \"to\": 0.3}"
)]
pub enum Amount {
    Even(f64),
    Painted(Painted),
}

/// A number that varies over a mesh.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"paint\": \"red\", \"to\": 10}")]
pub struct Painted {
    /// The vertex colours' "red", "green" or "blue", or the name of an attribute or a group of the vertices.
    pub paint: String,
    /// Its value where the paint is 0; by default 0, or 1 for a factor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<f64>,
    /// Its value where the paint is 1.
    pub to: f64,
}

/// How one node is held to its place: where it starts, as its wearer or its body's `motion` carries that.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an anchor, such as {\"node\": 0, \"frequency\": 5}")]
#[schemars(rename = "Anchor")]
pub struct Anchor<N = NodeRef> {
    pub node: N,
    /// Of a critically damped spring that draws it there, in Hz; none by default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub frequency: f64,
    /// As in `worn`, in place of which they stand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distance: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backstop: Option<f64>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, or the widest gap to sew in m")]
pub enum Sew {
    /// Whether the file's loose edges and `stitch` lines are seams.
    AsMarked(bool),
    /// Rims that are within this many m of each other are seams.
    Within(f64),
}

/// Draws a node to a point of an edge, and keeps it there.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a stitch, such as {\"node\": 0, \"edge\": [7, 8], \"along\": 0.5}")]
#[schemars(rename = "Stitch")]
pub struct Stitch<N = NodeRef> {
    pub node: N,
    /// To sew it to one node, give that twice.
    pub edge: [N; 2],
    /// From 0 at the edge's first node to 1 at its second.
    #[serde(default, skip_serializing_if = "is_default")]
    pub along: f64,
}

impl Worn {
    pub fn validate(&self) -> Checked {
        [("distance", &self.distance), ("backstop", &self.backstop)].into_iter().try_for_each(|(key, own)| match own {
            Some(Amount::Even(length)) => NOT_NEGATIVE.check(key, *length),
            Some(Amount::Painted(painted)) => painted.validate(NOT_NEGATIVE).map_err(|fault| fault.under(key)),
            None => Ok(()),
        })
    }
}

impl Amount {
    /// `None` if it is painted.
    pub fn even(&self) -> Option<f64> {
        if let Self::Even(value) = *self { Some(value) } else { None }
    }
}

impl Painted {
    pub fn validate(&self, range: Range) -> Checked {
        range.check("from", self.from).and_then(|()| range.check("to", self.to))
    }
}

impl<N> Anchor<N> {
    /// The same hold, on another node.
    pub fn on<M>(&self, node: M) -> Anchor<M> {
        Anchor { node, frequency: self.frequency, distance: self.distance, backstop: self.backstop }
    }

    pub fn validate(&self) -> Checked {
        Range(0.0, FREQUENCY.1).check("frequency", self.frequency)?;
        NOT_NEGATIVE.check("distance", self.distance).and_then(|()| NOT_NEGATIVE.check("backstop", self.backstop))
    }
}

impl Sew {
    pub fn validate(self) -> Checked {
        if let Self::Within(gap) = self { POSITIVE.check("sew", gap) } else { Ok(()) }
    }
}

impl<N> Stitch<N> {
    pub fn map<M>(&self, convert: impl Fn(&N) -> M) -> Stitch<M> {
        Stitch { node: convert(&self.node), edge: self.edge.each_ref().map(convert), along: self.along }
    }

    /// `None` if any of its nodes has no new number.
    pub fn renumbered(&self, new: impl Fn(&N) -> Option<u32>) -> Option<Stitch<u32>> {
        Some(Stitch { node: new(&self.node)?, edge: [new(&self.edge[0])?, new(&self.edge[1])?], along: self.along })
    }

    pub fn validate(&self) -> Checked {
        FRACTION.check("along", self.along)
    }
}
