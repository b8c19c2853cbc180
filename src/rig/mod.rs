//! The description of a scene, as it is written in JSON.
//!
//! The doc comments on these types are also the descriptions in the JSON Schema.

mod body;
mod collider;
mod constraint;
mod parse;
mod range;
mod solver;
mod write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use body::{Body, BodyKind, Node, OneOrMany};
pub use collider::Collider;
pub use constraint::{Limit, Link, LinkKind, NodeRef};
pub use solver::Solver;

use crate::error::{Checked, try_each};

/// The newest version of the rig format.
pub const VERSION: u32 = 1;

/// The friction of a body or collider that states none.
pub const DEFAULT_FRICTION: f64 = 0.5;

pub type Triple = [f64; 3];

/// A scene for Sinew. Units are SI, angles are in degrees, and Y is up.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a rig: an object with keys such as \"bodies\"")]
#[schemars(title = "Sinew rig")]
pub struct Document {
    /// Where an editor finds this schema. Ignored.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// The version of the rig format.
    pub version: u32,
    /// A note for readers. Ignored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// In m/s².
    pub gravity: Triple,
    pub solver: Solver,
    /// Obstacles. There is no ground unless one is listed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub colliders: Vec<Collider>,
    pub bodies: Vec<Body>,
    /// Links between bodies, whose nodes are written "body.node" or "body.3".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
}

impl Default for Document {
    fn default() -> Self {
        Self {
            schema: None,
            version: VERSION,
            description: None,
            gravity: [0.0, -9.81, 0.0],
            solver: Solver::default(),
            colliders: Vec::new(),
            bodies: Vec::new(),
            links: Vec::new(),
        }
    }
}

impl Document {
    pub fn without_bodies(&self) -> Self {
        let (schema, description) = (self.schema.clone(), self.description.clone());
        let (colliders, links) = (self.colliders.clone(), self.links.clone());
        Self { schema, description, colliders, links, bodies: Vec::new(), ..*self }
    }

    /// Checks each value on its own. References to nodes are checked when bodies are expanded.
    pub fn validate(&self) -> Checked {
        range::SIGNED.check_all("gravity", &self.gravity)?;
        self.solver.validate().map_err(|fault| fault.under("solver"))?;
        try_each("colliders", &self.colliders, Collider::validate)?;
        try_each("bodies", &self.bodies, Body::validate)?;
        try_each("links", &self.links, Link::validate).map(drop)
    }
}

/// For leaving out of a written rig what would be assumed anyway.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
