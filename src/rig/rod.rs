//! Lines of nodes that resist twisting as well as bending.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{Range, STIFFNESS};
use super::{NodeRef, is_default};
use crate::error::{Checked, Fault};

/// In degrees.
pub const TWIST: Range = Range(-1e6, 1e6);

/// A line of linked nodes that springs back to the shape that they are placed in. A pin at either end holds its twist.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a rod, such as {\"nodes\": [0, 1, 2], \"bending\": 1, \"twisting\": 1}")]
#[schemars(rename = "Rod")]
pub struct Rod<N = NodeRef> {
    /// In order along it.
    pub nodes: Vec<N>,
    /// Its flexural and torsional rigidities, in N·m².
    pub bending: f64,
    pub twisting: f64,
    /// Whether its last node goes on to its first. It would then be straight if it were cut.
    #[serde(rename = "loop", default, skip_serializing_if = "is_default")]
    pub is_loop: bool,
    /// What is wound into it at the start, right-handedly, in degrees.
    #[serde(default, skip_serializing_if = "is_default")]
    pub twist: f64,
}

impl<N> Rod<N> {
    pub fn validate(&self) -> Checked {
        let fewest = if self.is_loop { 3 } else { 2 };
        if self.nodes.len() < fewest {
            return Err(Fault::new("nodes", format!("needs at least {fewest}, but has {}", self.nodes.len())));
        }
        STIFFNESS.check("bending", self.bending)?;
        STIFFNESS.check("twisting", self.twisting)?;
        TWIST.check("twist", self.twist)
    }

    /// The same on other nodes.
    pub fn on<M>(&self, nodes: Vec<M>) -> Rod<M> {
        let Self { bending, twisting, is_loop, twist, .. } = *self;
        Rod { nodes, bending, twisting, is_loop, twist }
    }

    /// Each node with the next.
    pub fn edges(&self) -> impl Iterator<Item = [&N; 2]> {
        let next = self.nodes.iter().skip(1).chain(self.nodes.first().filter(|_| self.is_loop));
        self.nodes.iter().zip(next).map(<[&N; 2]>::from)
    }
}
