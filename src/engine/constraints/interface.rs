//! What the engine asks of a kind of constraint or force.

use super::failure::Failure;
use crate::engine::collision::{Hit, Nearby};
use crate::engine::energy::Energy;
use crate::engine::nodes::Nodes;
use crate::engine::step_control::Loading;
use crate::engine::{Body, Executor, Link, Method, Node, Round, SetReading, StepContext, Substep, Vector};

/// All of one kind in one component. The methods are in the order that a frame calls them.
///
/// A frame may be attempted several times, so nothing that lasts may change before [`commit`](Self::commit).
#[allow(unused_variables)]
pub trait Constraint {
    /// With nodes known by their places in the [`Site`].
    type Description: Default
    where
        Self: Sized;

    fn build(description: Self::Description, site: &Site) -> Self
    where
        Self: Sized;

    /// If so, nothing else is called.
    fn is_empty(&self) -> bool;

    /// Roughly what a substep of it takes, where a link takes 1.
    fn cost(&self) -> usize;

    /// How many nodes it needs the store to have, if its padding uses spares.
    fn reach(&self) -> usize {
        0
    }

    /// Whether it is to do work on the nodes in the coming frame, so that they may not sleep.
    fn is_powered(&self) -> bool {
        false
    }

    fn feels_wind(&self) -> bool {
        false
    }

    /// Starts what a substep of it uses on its way into the cache.
    fn prefetch(&self) {}

    /// Measures it at these positions, which the next substeps then start from. They are those of the start of the frame if
    /// `progress` is 0, and of its end if that is 1.
    fn measure(&mut self, positions: &[Vector], progress: f64, executor: Executor) {}

    /// The fewest substeps in a frame of `seconds` at which it is stable without being softened.
    fn stable_substeps(&self, seconds: f64) -> f64 {
        0.0
    }

    /// Adds what it asks of the step controller, for a frame of the usual length.
    fn demand(&self, nodes: &Nodes, usual: &StepContext, demands: &mut Demands) {}

    /// `None` if it takes no [set](crate::engine::Hysteresis).
    fn read_set(&self) -> Option<SetReading> {
        None
    }

    /// Starts an attempt, in substeps of `duration` seconds.
    fn prepare(&mut self, nodes: &mut Nodes, duration: f64, context: &StepContext, outcome: &mut Outcome) {}

    /// A kick's first stage, in which no force has yet changed the velocities.
    fn damp(&mut self, kick: &mut Kick) {}

    fn apply_forces(&mut self, kick: &mut Kick) {}

    /// For forces that are too stiff for the substep, after the others that they must bear.
    fn solve_implicitly(&mut self, kick: &mut Kick) {}

    /// Changes velocities so that the drift will end with it met. Raises each group's error to its own, unless that is left
    /// to [`conclude`](Self::conclude).
    fn project(&mut self, kick: &mut Kick, round: Round) {}

    /// Once every kind has been projected, and before anything else changes a velocity.
    fn end_projection(&mut self, kick: &mut Kick) {}

    fn end_kick(&mut self, kick: &mut Kick) {}

    /// After contact between bodies, which may have undone what it did in the kick.
    fn end_contact(&mut self, kick: &mut Kick) {}

    /// Sees the velocities that the nodes are about to drift at.
    fn begin_drift(&mut self, nodes: &Nodes, nearby: &Nearby, substep: Substep, context: &StepContext) {}

    /// May move the nodes, which have drifted until `time`, in s from the start of the frame.
    fn end_drift(
        &mut self,
        nodes: &mut Nodes,
        nearby: &mut Nearby,
        substep: Substep,
        time: f64,
        context: &StepContext,
    ) {
    }

    /// Ends an attempt, having been measured at `nodes.next`: adds its elastic energy and its work, and raises each group's error.
    fn conclude(&self, nodes: &Nodes, outcome: &mut Outcome, errors: &mut [f64]) {
        outcome.energy.elastic += self.elastic_energy(&nodes.next.positions);
    }

    /// Makes the last attempt the present.
    fn commit(&mut self, nodes: &Nodes) {}

    /// Tells of what gave way in the frame that was last committed. It is asked once.
    fn take_failures(&mut self, tell: &mut dyn FnMut(Failure)) {}

    /// Forgets what it was told to do in a frame that has failed.
    fn abandon(&mut self, nodes: &Nodes) {}

    /// At the positions that it was last measured at, in J.
    fn elastic_energy(&self, positions: &[Vector]) -> f64 {
        0.0
    }

    /// The same of a store that is too large to budget with, such as a gas. What is drawn from it counts as work from outside.
    fn reserve_energy(&self, positions: &[Vector]) -> f64 {
        0.0
    }

    /// Adds to each node what it gave that in the last frame, of `seconds`, in N·s. Only the pins' are read. What went through
    /// [`SolverState::push`](crate::engine::SolverState::push) is counted already, so this is for kernels that write velocities.
    fn add_reactions(&self, nodes: &Nodes, seconds: f64, impulses: &mut [Vector]) {}

    /// What it carries from frame to frame.
    fn warm_start(&self) -> Vec<f32> {
        Vec::new()
    }

    /// The inverse of that. There may be more numbers than it has, or fewer.
    fn set_warm_start(&mut self, numbers: &[f32]) {}
}

/// What a kind is built on.
pub struct Site<'a> {
    /// In the order that descriptions use.
    pub nodes: &'a [Node],
    /// Each one's place in the store.
    pub number: &'a [u32],
    pub links: &'a [Link],
    /// The group of each link, and how many there are. The tolerance holds for each group on its own.
    pub link_groups: &'a [u32],
    pub group_count: usize,
    pub strands: &'a super::distance::Strands,
    pub has_sheet: bool,
    pub has_bones: bool,
    /// Of the vectors.
    pub width: usize,
}

impl Site<'_> {
    pub fn has_pins(&self) -> bool {
        self.nodes.iter().any(|node| node.pinned)
    }
}

/// What the kinds ask of the step controller.
#[derive(Clone, Copy, Default)]
pub struct Demands {
    /// What they are told: whether anything but solid colliders may touch the component in the frame.
    pub has_company: bool,
    /// The fewest substeps at which all are accurate.
    substeps: f64,
    /// In any one rigid constraint, at the start.
    pub peak_strain: f64,
    /// How many are projected one at a time.
    pub sequential: usize,
    loading: Option<Loading>,
}

impl Demands {
    pub fn new(has_company: bool) -> Self {
        Self { has_company, ..Self::default() }
    }

    pub fn substeps(self) -> f64 {
        self.substeps
    }

    pub fn loading(self) -> Loading {
        self.loading.unwrap_or_default()
    }

    /// The most lasting that any kind expects counts.
    pub fn expect(&mut self, loading: Loading) {
        self.loading = self.loading.max(Some(loading));
    }

    pub fn at_least(&mut self, substeps: f64) {
        self.substeps = self.substeps.max(substeps);
    }
}

/// One kick of one component.
pub struct Kick<'a> {
    pub nodes: &'a mut Nodes,
    pub bodies: &'a [Body],
    /// As they will be at the end of the drift.
    pub nearby: &'a mut Nearby,
    pub substep: Substep,
    /// In s from the start of the frame.
    pub time: f64,
    /// In m/s.
    pub wind: Vector,
    pub method: Method,
    /// The substep over the longest in which all the component's plain forces are stable.
    pub stable_share: f64,
    pub context: &'a StepContext<'a>,
    pub outcome: &'a mut Outcome,
    /// Of each group, to compare with the tolerance.
    pub errors: &'a mut [f64],
}

impl Kick<'_> {
    /// Counts an impulse that the nodes have been given at a hit, in N·s, as its collider's.
    pub fn credit(&mut self, hit: &Hit, impulse: Vector) {
        self.nearby.credit(hit, impulse * f64::from(self.substep.counted) / self.nodes.inertias()[hit.node]);
        self.outcome.note_hold(hit.moves);
    }

    /// What the velocities are relative to before gravity acts in it, in m/s.
    pub fn earlier_observer_velocity(&self) -> Vector {
        self.nodes.observer.velocity(self.time - f64::from(self.substep.velocity_age()))
    }
}

/// How an attempt at a frame turned out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub energy: Energy,
    /// Done from outside, by applied forces, a grab, muscles, machinery, gas and buoyancy, in J.
    pub work: f64,
    /// The peak of tension × substep² × inverse mass / length, which is unstable past 1.
    pub load: f32,
    /// The worst of what is no error yet but would lead to one, as a multiple of what is allowed. It falls as 1/substeps².
    pub hazard: f64,
    /// The RMS error of the worst group of threads that can take a [set](crate::engine::Hysteresis).
    pub settable_error: f64,
    /// Whether a solid got too far from the shape that its filter is of, and blew up.
    pub is_filter_lost: bool,
    /// Whether something acted softer than stated, as a last resort.
    pub is_softened: bool,
    /// The speed that a node at rest may seem to have, in m/s.
    pub tremor: f64,
    /// Whether a pin or a collider acted.
    pub held: bool,
    /// Whether one that moves did, or the wind or a winch, doing work that is not counted.
    pub driven: bool,
    /// Whether a collider that moves pushed it.
    pub pushed: bool,
}

impl Outcome {
    /// Every position and velocity is in the energy.
    pub fn is_finite(&self) -> bool {
        self.energy.total().is_finite()
    }

    /// Takes note that a collider has acted, and of whether that one `moves`.
    pub fn note_hold(&mut self, moves: bool) {
        self.held = true;
        self.driven |= moves;
        self.pushed |= moves;
    }

    /// Of both components together.
    pub fn and(self, other: Self) -> Self {
        Self {
            energy: self.energy + other.energy,
            work: self.work + other.work,
            load: self.load.max(other.load),
            hazard: self.hazard.max(other.hazard),
            settable_error: self.settable_error.max(other.settable_error),
            is_filter_lost: self.is_filter_lost || other.is_filter_lost,
            is_softened: self.is_softened || other.is_softened,
            tremor: self.tremor.max(other.tremor),
            held: self.held || other.held,
            driven: self.driven || other.driven,
            pushed: self.pushed || other.pushed,
        }
    }
}
