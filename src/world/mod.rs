//! The public face: builds the engine from a rig, steps it, and answers questions.

mod bones;
#[cfg(feature = "viewer")]
mod bookmark;
mod build;
mod clothing;
mod contacts;
mod control;
mod damage;
mod drive;
mod edit;
mod inspect;
mod links;
mod machinery;
mod muscles;
mod particles;
mod plan;
mod queries;
#[cfg(feature = "viewer")]
mod ranges;
mod snapshot;
mod source;
mod step;
mod wetted;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use bones::{Bone, Skin};
#[cfg(feature = "viewer")]
pub(crate) use bookmark::Bookmark;
pub use contacts::{Collider, ColliderId, Contact, Shape, Thing};
pub use damage::Event;
use damage::Harm;
pub use inspect::{Body, Node, NodeId, Stats};
pub use links::{Beam, Link};
use machinery::Lever;
use muscles::Actor;
pub use muscles::Muscles;
pub use particles::Particle;
use particles::Spray;
use plan::Plan;
pub use queries::Hit;
pub use source::Rig;

use crate::engine::{Crew, MAX_WIDTH, Simulation, Vectors};
use crate::error::Result;
use crate::geometry::Pose;
use crate::rig::Solver;
use crate::shapes::Scene;

/// A running simulation.
///
/// ```
/// let mut world = sinew::World::new(&sinew::Rig::model("pendulum")?)?;
/// for _ in 0..30 {
///     world.step()?;
/// }
/// let bob = world.node(world.find("pendulum.bob")?)?;
/// assert!(bob.velocity().norm() > 1.0);
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Clone)]
pub struct World {
    scene: Arc<Scene>,
    plan: Arc<Plan>,
    /// A checksum of the rig as it was written, by which a snapshot is matched to it.
    fingerprint: u32,
    simulation: Simulation,
    /// By body.
    actors: BTreeMap<u32, Actor>,
    /// Of each emitter.
    sprays: Vec<Spray>,
    /// Of each control.
    levers: Vec<Lever>,
    /// Of the last step.
    harms: Vec<Harm>,
    /// Working space: the move of each of a wearer's bones, at the start of a frame and at the end.
    moves: Vec<[Pose; 2]>,
    solver: Solver,
    frame: u64,
    /// The frame and the time, in s, at which the rate last changed.
    epoch: (u64, f64),
    warnings: Vec<String>,
    /// For each island, whether it has had its warning of a shortfall.
    warned: Vec<bool>,
    vectors: Vectors,
    pool: Option<Arc<rayon::ThreadPool>>,
}

impl World {
    /// Expands the rig's bodies, reading any meshes, and sets them at frame 0.
    pub fn new(rig: &Rig) -> Result<Self> {
        Ok(Self::of(rig.expand()?, snapshot::fingerprint(rig)))
    }

    fn of(scene: Scene, fingerprint: u32) -> Self {
        let muscled = scene.bodies.iter().zip(0..).filter(|(body, _)| body.settings.muscles.is_some());
        let actors = muscled.filter_map(|(body, index)| Some((index, Actor::new(body.intent.clone()?)))).collect();
        let vectors = Vectors::detect(MAX_WIDTH);
        let (plan, simulation) = build::simulation(&scene, Crew { vectors, threads: 1 });
        Self {
            fingerprint,
            actors,
            sprays: vec![Spray::default(); scene.emitters.len()],
            levers: vec![Lever::default(); scene.controls.len()],
            harms: Vec::new(),
            moves: Vec::new(),
            solver: scene.setting.solver,
            frame: 0,
            epoch: (0, 0.0),
            warnings: scene.warnings(),
            warned: vec![false; simulation.islands.len()],
            vectors,
            pool: None,
            scene: Arc::new(scene),
            plan: Arc::new(plan),
            simulation,
        }
    }

    /// The steps taken so far.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// The simulated time, in s.
    pub fn time(&self) -> f64 {
        self.time_of(self.frame)
    }

    fn time_of(&self, frame: u64) -> f64 {
        self.epoch.1 + (frame - self.epoch.0) as f64 / self.solver.rate
    }

    /// The height of the water's surface, in m, if there is any.
    pub fn water_level(&self) -> Option<f64> {
        self.plan.medium.water.map(|water| water.level)
    }

    /// The solver's settings.
    pub fn solver(&self) -> Solver {
        self.solver
    }

    /// What was assumed in loading, and then one for each body that a step could not make exact enough.
    /// The list only grows.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn crew(&self, threads: usize) -> Crew {
        Crew { vectors: self.vectors, threads }
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("World")
            .field("frame", &self.frame)
            .field("bodies", &self.scene.bodies.len())
            .finish_non_exhaustive()
    }
}
