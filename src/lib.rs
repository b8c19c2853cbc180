//! A mass-spring simulator for cloth, rope, ragdolls and soft solids.
//!
//! Describe a scene as a [`Rig`], make a [`World`] of it, and step that. You state how exact it
//! must be, as [`Solver::tolerance`], and the solver finds the work that takes. Units are SI, and
//! Y is up.
//!
//! ```
//! use sinew::{Rig, World};
//!
//! let rig = Rig::from_json(r#"{
//!     "colliders": [{ "type": "plane" }],
//!     "bodies": [{ "name": "sheet", "type": "cloth", "position": [0, 1, 0] }]
//! }"#)?;
//! let mut world = World::new(&rig)?;
//! while world.time() < 1.0 {
//!     world.step()?;
//! }
//! assert!(world.nodes().all(|node| node.position().y < 0.01));
//! # Ok::<(), sinew::Error>(())
//! ```
//!
//! The default features are `viewer`, for a window and for pictures, and `cli`, for the `sinew`
//! command. Without them, the library brings in no graphics or command-line crates.

mod engine;
mod error;
mod export;
mod geometry;
mod import;
mod rig;
mod shapes;
#[cfg(feature = "viewer")]
pub mod viewer;
mod world;

pub use error::{Error, Result};
pub use export::{Recorder, write_whole};
/// The version of nalgebra whose points and vectors this crate takes and gives.
pub use nalgebra;
pub use rig::{LinkKind, Solver};
pub use world::{
    Beam, Body, Bone, Collider, ColliderId, Contact, Event, Hit, Link, Muscles, Node, NodeId, Particle, Rig, Shape,
    Skin, Stats, Thing, World,
};
