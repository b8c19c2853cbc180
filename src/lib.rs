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
//! # In a game
//!
//! Add bodies in code with [`BodyDef`], keep their handles, and call [`World::advance`] once a frame. [`World`] has a table
//! of all that can be done. Points and vectors may be given as arrays.
//!
//! ```
//! use sinew::{BodyDef, ColliderDef, Material, Rig, World};
//!
//! let mut world = World::new(&Rig::new().with_wind([3.0, 0.0, 0.0]).with_collider(ColliderDef::ground()))?;
//! let sheet = BodyDef::cloth().material(Material::Silk).resolution([12, 12]).position([0.0, 2.0, 0.0]);
//! let banner = world.add_body(sheet.pin("back_left"))?;
//! let hand = world.body(banner)?.find("back_left")?;
//!
//! for frame in 1..=30 {
//!     world.move_pin(hand, [-0.5, 2.0 + 0.01 * f64::from(frame), -0.5])?;
//!     for mesh in world.advance(0.02)?.meshes() {
//!         // Upload these.
//!         let (_, _, _) = (mesh.positions(), mesh.normals(), mesh.indices());
//!     }
//! }
//! assert!(world.pin_reaction(hand)?.impulse.y < 0.0);
//! # Ok::<(), sinew::Error>(())
//! ```
//!
//! Unoptimised, the solver is far too slow for a game, so put `opt-level = 3` under `[profile.dev.package.sinew]` in your
//! `Cargo.toml`.
//!
//! # Features
//!
//! The default features are `viewer`, for a window and for pictures; `cli`, for the `sinew` command; `gpu`, for stepping on a GPU; and
//! `codecs`, for glTF that is compressed with Draco or meshopt and for textures that have to be converted. Without them, the
//! library brings in no graphics or command-line crates.

mod appearance;
mod engine;
mod error;
mod export;
mod geometry;
mod import;
mod memory;
mod paths;
mod rig;
mod shapes;
#[cfg(feature = "viewer")]
pub mod viewer;
mod world;

/// The manual's program is compiled and run.
#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct Manual;

pub use error::{Error, Result};
pub use export::{Recorder, write_whole};
pub use import::Files;
/// The version of nalgebra whose points and vectors this crate takes and gives.
pub use nalgebra;
/// The version of rayon whose thread pool a world can be lent.
pub use rayon;
pub use rig::{Device, LinkKind, Material, Solver};
/// The version of wgpu whose device a world can be lent.
#[cfg(feature = "gpu")]
pub use wgpu;
pub use world::{
    Beam, Body, BodyDef, BodyId, Bone, Collider, ColliderDef, ColliderId, Contact, Drawing, Event, Gauges, Hit, Link,
    LinkDef, LinkId, LiquidSurface, Mesh, Muscles, Node, NodeDef, NodeId, Particle, Reaction, Rig, Shape, Skin, Stats,
    Target, Thing, WholeStrain, World,
};
