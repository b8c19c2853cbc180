//! The description of a scene, as it is written in JSON.
//!
//! The doc comments on these types are also the descriptions in the JSON Schema.

mod axes;
mod beam;
mod body;
mod bone;
mod clothing;
mod collider;
mod complaint;
mod control;
mod coupler;
mod drivetrain;
mod emitter;
pub mod encoding;
mod flight;
mod include;
mod input;
mod keys;
mod limit;
mod link;
mod liquid;
mod locate;
mod medium;
mod motion;
mod muscles;
mod name_list;
mod node;
mod numeral;
mod parse;
pub mod range;
mod rod;
mod script;
mod setting;
mod soft;
mod solver;
mod text;
mod tidy;
mod token;
mod torsion;
mod trigger;
mod weave;
mod write;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use axes::OneOrMany;
pub use beam::{ATMOSPHERE, Actuator, Chamber, Shock, Slide, TOP_SPEED, Tyre, Wheel};
pub use body::{Body, BodyKind};
pub use bone::{Bone, Cone, Joint};
pub use clothing::{Amount, Anchor, Painted, Sew, Stitch, Worn};
pub use collider::{Collider, ColliderKind};
pub use control::Schedule;
pub use coupler::{Coupler, NO_HITCH};
pub use drivetrain::{Differential, Drivetrain, RPM, ShiftPoints, Torque};
pub use emitter::{Emitter, Origin, Smoke};
pub use flight::{Flap, Rudder, Thruster, ThrusterKind, Wing};
pub use include::Include;
pub use input::{BRAKE, COUPLE, Gauge, Input, LOCK, PARKING_BRAKE, STEER, THROTTLE};
pub use limit::{Law, Limit};
pub use link::{Link, LinkKind, NodeRef};
pub use liquid::{Jet, SPACING};
pub use medium::{Air, Water};
pub use motion::Motion;
pub use muscles::{Muscles, Pose, PoseKeyframe, Spring, Tone};
pub use name_list::NameList;
pub use node::Node;
pub use rod::{Rod, TWIST};
pub use script::{Cue, CueKind, LinkRef};
pub use soft::{Bend, Curl, Element, Material, Pin, Region, Units, Up};
pub use solver::{Device, Solver};
pub use text::Text;
pub use torsion::{Servo, TorsionSpring};
pub use trigger::{Condition, Trigger};
pub use weave::Weave;

use crate::error::{Checked, Fault, try_each};

/// The newest version of the rig format.
pub const VERSION: u32 = 1;

/// The friction of a body or collider that states none.
pub const DEFAULT_FRICTION: f64 = 0.5;

/// The Earth's, in m/s². Defaults that depend on a body's weight are worked out for it.
pub const GRAVITY: f64 = 9.81;

/// In s. It is taken in loading, which cannot be interrupted.
const LONGEST_PREROLL: f64 = 60.0;

/// They are taken while the world is made, which nothing can interrupt.
const MOST_PREROLL_STEPS: f64 = 1e5;

pub type Triple = [f64; 3];

/// A scene for Sinew. Units are SI, angles are in degrees, and Y is up.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a rig: an object with keys such as \"bodies\"")]
#[schemars(title = "Sinew rig", extend("allowComments" = true, "allowTrailingCommas" = true))]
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
    /// Seconds that are simulated before frame 0, while the clock, the script and keyframes wait.
    #[serde(skip_serializing_if = "is_default")]
    pub preroll: f64,
    /// Obstacles. There is no ground unless one is listed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub colliders: Vec<Collider>,
    pub bodies: Vec<Body>,
    /// Links between bodies, whose nodes are written "body.node" or "body.3".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    /// What wheels and actuators heed, each as "body.control", or as "control" for every body's. The rest are 0.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub controls: BTreeMap<String, Schedule>,
    /// Sources of particles.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub emitters: Vec<Emitter>,
    /// Other rigs, placed and repeated. What they bring follows its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<Include>,
    /// What happens at given times.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub script: Vec<Cue>,
}

impl Default for Document {
    fn default() -> Self {
        Self {
            schema: None,
            version: VERSION,
            description: None,
            gravity: [0.0, -GRAVITY, 0.0],
            solver: Solver::default(),
            preroll: 0.0,
            colliders: Vec::new(),
            bodies: Vec::new(),
            links: Vec::new(),
            controls: BTreeMap::new(),
            air: None,
            water: None,
            emitters: Vec::new(),
            include: Vec::new(),
            script: Vec::new(),
        }
    }
}

impl Document {
    /// With only its notes, its surroundings, its solver, its preroll and its controls.
    pub fn emptied(&self) -> Self {
        let (schema, description, controls) = (self.schema.clone(), self.description.clone(), self.controls.clone());
        let Self { version, gravity, air, water, solver, preroll, .. } = *self;
        Self { schema, version, description, gravity, air, water, solver, preroll, controls, ..Self::default() }
    }

    /// Its own, and those that its script adds.
    pub fn all_bodies(&self) -> impl Iterator<Item = &Body> + Clone {
        self.bodies.iter().chain(self.script.iter().flat_map(|cue| &cue.bodies))
    }

    pub fn all_colliders(&self) -> impl Iterator<Item = &Collider> + Clone {
        self.colliders.iter().chain(self.script.iter().flat_map(|cue| &cue.colliders))
    }

    /// Each mesh, character and vehicle that it names.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let cued = self.script.iter_mut().map(|cue| (&mut cue.bodies, &mut cue.colliders));
        let files =
            [(&mut self.bodies, &mut self.colliders)].into_iter().chain(cued).flat_map(|(bodies, colliders)| {
                bodies.iter_mut().flat_map(Body::files_mut).chain(colliders.iter_mut().flat_map(Collider::files_mut))
            });
        files.chain(self.emitters.iter_mut().filter_map(|emitter| emitter.shape.as_mut()?.file.as_mut()))
    }

    /// Checks each value on its own. References to nodes are checked when bodies are expanded.
    pub fn validate(&self) -> Checked {
        range::SIGNED.check_all("gravity", &self.gravity)?;
        range::Range(0.0, LONGEST_PREROLL.min(MOST_PREROLL_STEPS / self.solver.rate.max(1.0)))
            .check("preroll", self.preroll)?;
        self.solver.validate().map_err(|fault| fault.under("solver"))?;
        self.air.iter().try_for_each(|air| air.validate().map_err(|fault| fault.under("air")))?;
        self.water.iter().try_for_each(|water| water.validate().map_err(|fault| fault.under("water")))?;
        self.controls.iter().try_for_each(|(name, schedule)| {
            schedule.validate().map_err(|fault| fault.under(&format!("controls.{name}")))
        })?;
        try_each("emitters", &self.emitters, Emitter::validate)?;
        emitter::check_total(&self.emitters)?;
        try_each("include", &self.include, Include::validate)?;
        try_each("script", &self.script, Cue::validate)?;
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
