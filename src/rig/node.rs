use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{MASS, NOT_NEGATIVE, SIGNED};
use super::{Triple, is_default};
use crate::error::{Checked, Fault};

/// A point mass.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a node, such as {\"position\": [0, 1, 0]}")]
pub struct Node {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// From the body's origin, in m.
    #[serde(default)]
    pub position: Triple,
    /// In m/s.
    #[serde(default, skip_serializing_if = "is_default")]
    pub velocity: Triple,
    /// In kg.
    #[serde(default = "one")]
    pub mass: f64,
    /// In m. By default, the body's `node_radius`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<f64>,
    /// Against planes, spheres, boxes and capsules. By default, the body's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub friction: Option<f32>,
    /// Its place in a texture, from the top left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uv: Option<[f32; 2]>,
    /// True by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collides: Option<bool>,
    /// A pinned node stays where it is put.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pinned: bool,
}

fn one() -> f64 {
    1.0
}

impl Node {
    /// A free one at rest.
    pub fn at(name: String, position: Triple, mass: f64) -> Self {
        Self {
            name: Some(name),
            position,
            velocity: [0.0; 3],
            mass,
            radius: None,
            friction: None,
            uv: None,
            collides: None,
            pinned: false,
        }
    }

    pub fn validate(&self) -> Checked {
        NOT_NEGATIVE.check("friction", self.friction.map(f64::from))?;
        SIGNED.check_all("uv", &self.uv.unwrap_or_default().map(f64::from))?;
        check_name(self.name.as_deref())?;
        Self::check(&self.position, &self.velocity, self.mass, self.radius)
    }

    pub fn check(position: &Triple, velocity: &Triple, mass: f64, radius: Option<f64>) -> Checked {
        SIGNED.check_all("position", position)?;
        SIGNED.check_all("velocity", velocity)?;
        if mass == 0.0 {
            return Err(Fault::new("mass", "must be more than 0; to hold a node still, use \"pinned\": true"));
        }
        MASS.check("mass", mass)?;
        NOT_NEGATIVE.check("radius", radius)
    }
}

pub fn check_name(name: Option<&str>) -> Checked {
    if name == Some("") { Err(Fault::new("name", "is empty; give a name or leave the key out")) } else { Ok(()) }
}
