//! Nodes that are joined to each other, and so are stepped together.

mod access;
mod frame;
mod landing;
mod payload;
mod prefetch;
mod reactions;
mod relaxation;
mod rods;
mod sleep;
mod state;
mod swept_bounds;
mod system;

pub use payload::Payload;
pub use prefetch::{Lookahead, Pass};
pub use relaxation::RELAXATION_ROUNDS;
use serde::{Deserialize, Serialize};
use sleep::SleepTimer;
pub use state::{ComponentState, FirstWarmStart, Source, WarmStart};
pub use system::{Blueprint, System};

use super::blow::Recoil;
use super::constraints::failure::BREAKABLE_TOLERANCE;
use super::constraints::{Constraint, Demands};
use super::step_control::{Shortfall, StepBounds};
use super::{Body, Executor, Hindrance, Settings, StepContext, Vector};
use crate::engine::collision::{Carrier, Collider, Nearby, Now, Tally};
use crate::engine::contact::ContactSolver;
use crate::engine::liquid::LiquidSolver;
use crate::engine::nodes::{Nodes, Pull};
use crate::geometry::Bounds;

/// A blow crosses a rigid body of no more nodes than this in a few passes of projection.
const FEW_NODES: usize = 27;

/// The sag of a structure hides the energy of its weight, and each change of substeps frees some or hides more. So it gets this share
/// of the tolerance, down to the next figure.
const LADEN_STRICTNESS: f64 = 0.1;
const LEAST_LADEN_TOLERANCE: f64 = 1e-3;

/// How a component's frame went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Report {
    /// In the attempt that stood; zero while asleep.
    pub substeps: u32,
    /// In all attempts.
    pub substeps_tried: u32,
    pub shortfall: Option<Shortfall>,
    /// Its share of the energy that the governor took from its island, in J.
    pub governed_energy: f64,
    /// Whether an accelerator took its substeps, and if there is one that did not, why.
    pub is_accelerated: bool,
    pub hindrance: Option<Hindrance>,
}

/// A frame that is in `system.nodes.next`, and has yet to be made the present.
#[derive(Clone, Copy)]
pub struct Prepared {
    pub report: Report,
    /// Of the island that it was made in; `None` if it missed a collider, and must be made again.
    pub island_size: Option<usize>,
    /// Whether it went beyond the component's swept box, which has been widened to hold it.
    pub overran: bool,
}

/// What a component needs before its next frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Arrival {
    Settled,
    /// It may have been put inside something.
    Moved,
    /// It may also break its own constraints.
    New,
}

/// Outside the engine, a node is known by its place in the [`Blueprint`].
#[derive(Clone)]
pub struct Component {
    pub(super) system: System,
    /// Its place among all components, and that of the first in the island that it is stepped with.
    pub(super) home: u32,
    pub(super) leader: u32,
    /// What keeps it from the accelerator in the coming frame.
    pub(super) hindrance: Option<Hindrance>,
    /// As they are, and as they will be after the prepared frame.
    pub(super) warm_start: WarmStart,
    pub(super) next_warm_start: WarmStart,
    pub(super) prepared: Option<Prepared>,
    /// Whether it is asleep, and its swept box is that of a sleeper.
    pub(super) dormant: bool,
    pub(super) arrival: Arrival,
    pub report: Report,
    /// Of the last frame that it did not sleep through, which its impulses are of, in s.
    seconds: f64,
    /// Working space, for its own contacts and for those of an island that it leads.
    pub(super) tallies: Vec<Tally>,
    pub(super) contact_solver: Option<Box<ContactSolver>>,
    pub(super) liquid_solver: Option<Box<LiquidSolver>>,
    /// If it leads an island that colliders give way to: all the world's, as the prepared frame leaves them.
    pub(super) colliders: Vec<Collider>,
}

impl Component {
    pub fn new(blueprint: Blueprint, home: usize, executor: Executor) -> Self {
        let warm_start = WarmStart { excused: vec![0.0; blueprint.group_count], ..WarmStart::default() };
        let mut system = System::new(blueprint, executor.vectors.width());
        system.measure(executor);
        let (home, next_warm_start) = (home as u32, warm_start.clone());
        let (report, tallies) = Default::default();
        Self {
            system,
            home,
            leader: home,
            hindrance: None,
            warm_start,
            next_warm_start,
            prepared: None,
            dormant: false,
            arrival: Arrival::New,
            report,
            seconds: 1.0,
            tallies,
            contact_solver: None,
            liquid_solver: None,
            colliders: Vec::new(),
        }
    }

    /// In place of the tolerance that is `asked` for, if that is looser.
    pub(super) fn loosest_tolerance(&self, asked: f64) -> f64 {
        let constraints = &self.system.constraints;
        if constraints.links.may_break_by_error(constraints.weaves.are_stiff()) {
            BREAKABLE_TOLERANCE
        } else if self.is_laden() {
            (LADEN_STRICTNESS * asked).max(LEAST_LADEN_TOLERANCE)
        } else {
            f64::INFINITY
        }
    }

    /// Whether it is a structure that holds up a heavy weight, on links that are not solved exactly.
    fn bears_weight(&self) -> bool {
        self.system.payload == Payload::OnStructure && self.system.read_set().is_some()
    }

    /// Whether that weight makes it sag. A light rope takes so many substeps for its load that it hardly does.
    fn is_laden(&self) -> bool {
        self.bears_weight() && !self.system.constraints.links.have_loaded_rope()
    }

    /// `has_company` is as in [`Demands`].
    pub(super) fn step_bounds(&self, has_company: bool, context: &StepContext) -> StepBounds {
        let System { nodes, constraints, .. } = &self.system;
        let settings = Settings { seconds: context.settings.seconds / context.settings.share, ..*context.settings };
        let (usual, mut demands) = (StepContext { settings: &settings, ..*context }, Demands::new(has_company));
        constraints.each(|kind| kind.demand(nodes, &usual, &mut demands));
        let links = &constraints.links;
        let is_rigid = links.are_projected() || demands.sequential > 0;
        StepBounds {
            accurate: demands.substeps(),
            for_landing: self.substeps_to_land(&settings, context),
            stable: links.stable_substeps(context.settings.seconds),
            peak_strain: demands.peak_strain,
            size: (is_rigid && constraints.joints.is_empty()).then(|| links.count()),
            order_matters: links.order_matters() || demands.sequential > 1,
            loading: Some(demands.loading()),
            set: self.system.read_set(),
            has_weight: self.bears_weight() && !links.are_winding(),
            is_laden: self.is_laden() && !links.are_winding(),
            restitution: self.system.bodies.iter().map(|body| body.surface.restitution).fold(0.0, f64::max),
            is_sunk: self.system.bodies.iter().any(Body::is_sunk),
            in_conflict: self.warm_start.excused.iter().any(|&error| error > 0.0),
            ..StepBounds::default()
        }
    }

    /// Makes the prepared frame of `seconds` the present or, if there is none, sleeps through the frame.
    pub(super) fn commit(&mut self, seconds: f64) {
        let system = &mut self.system;
        if let Some(Prepared { report, .. }) = self.prepared.take() {
            std::mem::swap(&mut system.nodes.now, &mut system.nodes.next);
            system.note_move();
            std::mem::swap(&mut self.warm_start, &mut self.next_warm_start);
            system
                .bodies
                .iter_mut()
                .for_each(|body| std::mem::swap(&mut body.cached_contacts, &mut body.next_cached_contacts));
            system.constraints.each_mut(|kind| kind.commit(&system.nodes));
            (self.report, self.seconds, self.dormant) = (report, seconds, false);
        } else if !self.dormant {
            // Its swept box becomes a sleeper's only when it is found with no velocity.
            self.dormant = system.nodes.now.velocities.iter().all(|velocity| *velocity == Vector::zeros());
            system.nodes.now.velocities.fill(Vector::zeros());
            self.warm_start.touches.iter_mut().for_each(|touch| touch.began = false);
            self.report = Report::default();
        }
    }

    /// Forgets the prepared frame, and what it was told to do in it.
    pub(super) fn abandon(&mut self, executor: Executor) {
        self.system.constraints.each_mut(|kind| kind.abandon(&self.system.nodes));
        self.colliders.clear();
        if self.prepared.take().is_some() {
            self.system.measure(executor);
            self.system.constraints.links.restore_impulses(|_| 0.0);
        }
    }

    /// If the prepared frame is not finite, a body that was lost in it.
    pub(super) fn lost_body(&self) -> Option<u32> {
        let (next, bodies) = (&self.system.nodes.next, &self.system.bodies);
        self.prepared.filter(|_| !self.system.outcome.is_finite())?;
        let is_lost = |node| !(next.positions[self.place(node)] + next.velocities[self.place(node)]).norm().is_finite();
        bodies.iter().find(|body| body.nodes.clone().any(is_lost)).or(bodies.first()).map(|body| body.id)
    }

    /// A rough measure of the coming frame: substeps of a link or node.
    pub(super) fn expected_work(&self) -> usize {
        // Opening and closing a frame take about two substeps, and a substep of nothing about 50 links.
        match self.report.substeps as usize {
            0 => 0,
            substeps => (substeps + 2) * (self.system.cost + 50),
        }
    }

    /// Wakes it if a collider that moves is within reach.
    pub(super) fn heed_colliders(&mut self, context: &StepContext) {
        let mut moving = context.movers().filter(|collider| collider.moves()).peekable();
        if self.is_calm() && moving.peek().is_some() {
            let System { swept, bodies, nodes, .. } = &self.system;
            let bounds = if bodies[0].mesh.is_some() || bodies[0].liquid.is_some() {
                swept.bounds
            } else {
                self.system.bounds(&nodes.now, context.executor).padded(1e-3)
            };
            if moving.any(|collider| collider.may_enter(&bounds)) {
                self.wake();
            }
        }
    }

    pub(super) fn is_calm(&self) -> bool {
        self.warm_start.rest.is_calm()
    }

    pub fn wake(&mut self) {
        if self.is_calm() {
            (self.warm_start.rest, self.dormant) = (SleepTimer::default(), false);
        }
    }

    /// Wakes it after a change from outside, whose effect on its energy is not known.
    pub fn disturb(&mut self) {
        self.warm_start.budget = None;
        self.wake();
    }

    /// After the wind has changed.
    pub fn heed_wind(&mut self) {
        if self.system.feels_wind() {
            self.disturb();
        }
    }

    pub fn arrive(&mut self, arrival: Arrival) {
        self.arrival = self.arrival.max(arrival);
        self.disturb();
    }

    pub(super) fn place(&self, node: usize) -> usize {
        self.system.nodes.number[node] as usize
    }
}

impl Carrier for Box<Component> {
    fn bodies(&self) -> &[Body] {
        &self.system.bodies
    }

    fn bodies_mut(&mut self) -> &mut [Body] {
        &mut self.system.bodies
    }

    #[inline(always)]
    fn nodes(&self) -> &Nodes {
        &self.system.nodes
    }

    #[inline(always)]
    fn nodes_mut(&mut self) -> &mut Nodes {
        &mut self.system.nodes
    }

    #[inline(always)]
    fn nearby(&self) -> &Nearby {
        &self.system.nearby
    }

    fn nearby_mut(&mut self) -> &mut Nearby {
        &mut self.system.nearby
    }

    fn swept_bounds(&self) -> &Bounds {
        &self.system.swept.bounds
    }

    #[inline(always)]
    fn recoil(&self) -> Recoil {
        self.system.constraints.restitution.recoil()
    }

    fn stands_rigidly(&self, mass: f64) -> bool {
        self.system.constraints.solids.stands_rigidly(&self.system.nodes, mass)
    }

    fn is_small_and_rigid(&self) -> bool {
        let System { nodes, constraints, nearby, .. } = &self.system;
        nodes.count <= FEW_NODES && constraints.links.has_rigid() && constraints.joints.is_empty() && !nearby.bouncy
    }

    fn project_again(&mut self, now: Now) {
        self.system.project_again(now.substep, now.start, now.context);
    }

    fn note_pull(&mut self, pull: Pull, now: Now) {
        self.system.constraints.ballast.note(pull, &self.system.nodes, now.substep, now.context.settings);
    }

    fn is_disturbed(&self) -> bool {
        self.warm_start.budget.is_none()
    }

    #[cfg(feature = "gpu")]
    fn is_worn(&self) -> bool {
        !self.system.constraints.skin_contacts.is_empty()
    }
}
