//! The public face: builds the engine from a rig, steps it, and answers questions.

mod animation;
mod arguments;
mod bones;
#[cfg(feature = "viewer")]
mod bookmark;
mod build;
mod cast;
mod clock;
mod clothing;
mod colliders;
mod commands;
mod contacts;
mod damage;
mod defs;
mod device;
#[cfg(feature = "viewer")]
mod dials;
mod drawing;
mod drive;
mod edit;
mod event_buffer;
mod ids;
mod include;
mod inspect;
mod links;
mod liquids;
mod machinery;
mod muscles;
mod particles;
mod plan;
mod preroll;
mod queries;
#[cfg(feature = "viewer")]
mod ranges;
mod reactions;
mod rearrange;
mod rods;
mod script;
mod settings;
mod snapshot;
mod solids;
mod source;
mod state;
mod step;
#[cfg(feature = "viewer")]
mod tangible;
mod teleport;
mod warnings;
mod wetted;

use std::collections::BTreeMap;
use std::sync::Arc;

use animation::Animator;
pub(crate) use animation::Posture;
use arguments::{argument, check};
pub use bones::{Bone, Skin};
#[cfg(feature = "viewer")]
pub(crate) use bookmark::{Bookmark, Make};
use clock::Clock;
use clothing::Fitter;
pub use colliders::{Collider, Shape};
use commands::CommandBuffer;
pub use contacts::{Contact, Thing};
pub use damage::Event;
pub use defs::{BodyDef, ColliderDef, LinkDef, NodeDef};
use device::Gpu;
#[cfg(feature = "viewer")]
pub(crate) use dials::Dial;
pub use drawing::{Drawing, Mesh};
use event_buffer::EventBuffer;
pub use ids::{BodyId, ColliderId, LinkId, NodeId, Target};
pub use inspect::{Body, Node, Stats};
pub use links::{Beam, Link, WholeStrain};
pub use liquids::LiquidSurface;
pub use machinery::Gauges;
use machinery::{Lever, Mechanism};
use muscles::Actor;
pub use muscles::Muscles;
pub use particles::Particle;
use particles::Spray;
use plan::Plan;
pub use queries::Hit;
pub use reactions::Reaction;
use settings::Pool;
use snapshot::Mould;
pub use source::Rig;
use teleport::Origin;
use warnings::Warnings;

use crate::engine::{Executor, MAX_WIDTH, Medium, Simulation, Vectors};
use crate::error::Result;
use crate::geometry::Vector;
use crate::import::Location;
use crate::rig::Solver;
use crate::shapes::Scene;

/// A running simulation.
///
/// | To | Call |
/// |---|---|
/// | Run it | [`advance`](Self::advance) in a game's loop, or [`step`](Self::step) |
/// | Change what is in it | [`add_body`](Self::add_body), [`add_collider`](Self::add_collider), [`add_link`](Self::add_link), and each one's `remove_` |
/// | Get a handle | [`find`](Self::find), [`find_body`](Self::find_body), [`find_collider`](Self::find_collider), [`find_link`](Self::find_link) |
/// | Drive it | [`move_pin`](Self::move_pin), [`move_collider`](Self::move_collider), [`add_force`](Self::add_force), [`add_impulse`](Self::add_impulse), [`set_length`](Self::set_length), [`set_control`](Self::set_control), [`muscles`](Self::muscles), [`set_kinematic`](Self::set_kinematic) |
/// | Interfere | [`set_pinned`](Self::set_pinned), [`cut`](Self::cut), [`grab`](Self::grab), [`teleport_by`](Self::teleport_by), [`reset`](Self::reset) |
/// | Read it | [`body`](Self::body), [`node`](Self::node), [`link`](Self::link), [`contacts`](Self::contacts), [`new_contacts`](Self::new_contacts), [`ended_contacts`](Self::ended_contacts), [`events`](Self::events), [`energy`](Self::energy), [`stats`](Self::stats), [`cast_ray`](Self::cast_ray) |
/// | Push your own bodies back | [`collider_reaction`](Self::collider_reaction), [`pin_reaction`](Self::pin_reaction) |
/// | Go back, or look ahead | `clone`, [`snapshot`](Self::snapshot), [`restore`](Self::restore) |
///
/// A call that is given a stale handle, a NaN or a number past ±1e9 returns an error and changes nothing. A world is `Send`
/// and `Sync`, shares no state that changes with any other, and runs on its caller's thread unless it is
/// [given more](Self::set_threads). A clone costs less than a step, takes the same handles, and goes on to the same bits.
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
    // What it is made of, which its clones share until one changes.
    scene: Arc<Scene>,
    plan: Arc<Plan>,
    mould: Arc<Mould>,
    /// A checksum of the rig as it was written, by which a snapshot is matched to it.
    fingerprint: u32,
    /// What the files of added bodies and colliders are relative to.
    folder: Location,

    // Its state. Whatever is added here must be added to `state.rs`.
    simulation: Simulation,
    clock: Clock,
    solver: Solver,
    /// In m/s².
    gravity: Vector,
    medium: Medium,
    commands: CommandBuffer,
    /// All four by serial number.
    actors: BTreeMap<u32, Actor>,
    animators: BTreeMap<u32, Animator>,
    origins: BTreeMap<u32, Origin>,
    mechanisms: BTreeMap<u32, Mechanism>,
    /// Of each emitter.
    sprays: Vec<Spray>,
    /// Of each control.
    levers: Vec<Lever>,
    cues_started: usize,

    // What it has to tell.
    event_buffer: EventBuffer,
    drawing: Drawing,
    warnings: Warnings,

    fitter: Fitter,
    vectors: Vectors,
    pool: Option<Arc<Pool>>,
    gpu: Gpu,
}

impl World {
    /// Checks the rig, expands its bodies, reading any files, and takes them through any `preroll` to frame 0.
    pub fn new(rig: &Rig) -> Result<Self> {
        Self::with_threads(rig, 1)
    }

    /// The same with [more threads](Self::set_threads) from the start, so that the `preroll` has them too.
    pub fn with_threads(rig: &Rig, threads: usize) -> Result<Self> {
        let mut world = Self::of(rig.expand()?, snapshot::fingerprint(rig), Vectors::detect(MAX_WIDTH));
        world.folder = rig.folder.at("");
        // One that is made in code is often filled later.
        if rig.was_read() && world.scene.bodies.len() + world.scene.emitters.len() + world.scene.script.len() == 0 {
            world.warnings = Warnings::new([&[warnings::NO_BODIES.to_owned()], world.warnings()].concat());
        }
        world.couple_at_start(|_| true);
        world.rehearse().map_err(|fault| rig.refuse(fault))?;
        world.set_threads(threads)?;
        world.preroll()?;
        Ok(world)
    }

    fn of(scene: Scene, fingerprint: u32, vectors: Vectors) -> Self {
        let (plan, setting) = (Plan::new(&scene), &scene.setting);
        let mut world = Self {
            mould: Arc::default(),
            fingerprint,
            folder: Location::default(),
            simulation: build::simulation(&scene, &plan, Executor::alone(vectors)),
            clock: Clock::new(setting.solver.rate),
            solver: setting.solver,
            gravity: setting.gravity.into(),
            medium: build::medium(setting, setting.air.unwrap_or_default().wind.into()),
            commands: CommandBuffer::default(),
            actors: BTreeMap::new(),
            animators: BTreeMap::new(),
            origins: BTreeMap::new(),
            mechanisms: BTreeMap::new(),
            sprays: vec![Spray::default(); scene.emitters.len()],
            levers: vec![Lever::default(); scene.controls.len()],
            cues_started: 0,
            event_buffer: EventBuffer::default(),
            drawing: Drawing::default(),
            warnings: Warnings::new(scene.warnings()),
            fitter: Fitter::default(),
            vectors,
            pool: None,
            gpu: Gpu::default(),
            scene: Arc::new(scene),
            plan: Arc::new(plan),
        };
        (0..world.scene.bodies.len()).for_each(|body| world.start_body(body));
        world
    }

    /// What was assumed in loading, and then one for each body that a step could not make exact enough and each cue that
    /// was skipped. The list only grows, and once it has 200 a running world adds no more.
    pub fn warnings(&self) -> &[String] {
        self.warnings.all()
    }

    fn executor(&self) -> Executor<'static> {
        Executor::alone(self.vectors)
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("World")
            .field("frame", &self.frame())
            .field("bodies", &self.scene.bodies.len())
            .finish_non_exhaustive()
    }
}
