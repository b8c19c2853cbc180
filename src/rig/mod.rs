//! The description of a scene, as it is written in JSON.
//!
//! The doc comments on these types are also the descriptions in the JSON Schema.

mod axes;
mod beam;
mod body;
mod bone;
mod collider;
mod complaint;
mod control;
mod emitter;
pub mod encoding;
mod keys;
mod limit;
mod link;
mod locate;
mod medium;
mod motion;
mod muscles;
mod node;
mod numeral;
mod parse;
mod range;
mod setting;
mod soft;
mod solver;
mod text;
mod tidy;
mod token;
mod write;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use axes::OneOrMany;
pub use beam::{Actuator, Shock, Slide, TOP_SPEED, Tyre, Wheel};
pub use body::{Body, BodyKind};
pub use bone::{Bone, Cone, Joint};
pub use collider::{Collider, ColliderKind};
pub use control::Script;
pub use emitter::{Emitter, Origin};
pub use limit::{Law, Limit};
pub use link::{Link, LinkKind, NodeRef};
pub use medium::{Air, Water};
pub use motion::Motion;
pub use muscles::{Muscles, Pose, PoseKeyframe, Tone};
pub use node::Node;
pub use soft::{Bend, Curl, Material, Pin, Region, Units, Up, Worn};
pub use solver::Solver;
pub use text::Text;

use crate::error::{Checked, Fault, try_each};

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
    /// Without it, there is a vacuum.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub air: Option<Air>,
    /// None by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub water: Option<Water>,
    pub solver: Solver,
    /// Obstacles. There is no ground unless one is listed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub colliders: Vec<Collider>,
    pub bodies: Vec<Body>,
    /// Links between bodies, whose nodes are written "body.node" or "body.3".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    /// What wheels and actuators heed, each as "body.control", or as "control" for every body's. The rest are 0.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub controls: BTreeMap<String, Script>,
    /// Sources of particles.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub emitters: Vec<Emitter>,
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
            controls: BTreeMap::new(),
            air: None,
            water: None,
            emitters: Vec::new(),
        }
    }
}

impl Document {
    /// Without its bodies, colliders and emitters.
    pub fn emptied(&self) -> Self {
        let (schema, description, links) = (self.schema.clone(), self.description.clone(), self.links.clone());
        Self {
            schema,
            description,
            links,
            controls: self.controls.clone(),
            colliders: Vec::new(),
            bodies: Vec::new(),
            emitters: Vec::new(),
            ..*self
        }
    }

    /// Checks each value on its own. References to nodes are checked when bodies are expanded.
    pub fn validate(&self) -> Checked {
        range::SIGNED.check_all("gravity", &self.gravity)?;
        self.solver.validate().map_err(|fault| fault.under("solver"))?;
        self.air.iter().try_for_each(|air| air.validate().map_err(|fault| fault.under("air")))?;
        self.water.iter().try_for_each(|water| water.validate().map_err(|fault| fault.under("water")))?;
        self.controls.iter().try_for_each(|(name, script)| {
            script.validate().map_err(|fault| fault.under(&format!("controls.{name}")))
        })?;
        try_each("emitters", &self.emitters, Emitter::validate)?;
        try_each("colliders", &self.colliders, Collider::validate)?;
        try_each("bodies", &self.bodies, Body::validate)?;
        try_each("links", &self.links, Link::validate_between_bodies).map(drop)
    }
}

/// `keys` lists each key that only some types take: whether it is given, and those types.
fn check_keys_fit_kind<K: PartialEq + std::fmt::Debug>(noun: &str, kind: K, keys: &[(&str, bool, &[K])]) -> Checked {
    let Some((key, _, kinds)) = keys.iter().find(|(_, given, kinds)| *given && !kinds.contains(&kind)) else {
        return Ok(());
    };
    let word = |kind: &K| format!("`{kind:?}`").to_lowercase();
    let kinds = kinds.iter().map(word).collect::<Vec<_>>().join(", ");
    Err(Fault::new(
        *key,
        format!("means nothing for a {noun} of type {}; remove it, or set `type` to {kinds}", word(&kind)),
    ))
}

/// For leaving out of a written rig what would be assumed anyway.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
