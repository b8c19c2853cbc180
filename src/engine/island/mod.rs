//! Nodes that are joined to each other, and so are stepped together.

mod access;
mod claim;
mod energy;
mod frame;
mod memory;
mod pace;
mod reactions;
mod rest;
mod system;

pub use energy::{Budget, Energy};
pub use frame::Outcome;
pub use memory::{Habits, Memory, Source};
pub use pace::{Needs, Pace, Repeatable, Shortfall, Trial};
use rest::Rest;
use serde::{Deserialize, Serialize};
pub use system::{Blueprint, System};

use super::collide::{Carrier, Collider, Pairing, Tally};
use super::forces::Grab;
use super::limits::Angle;
use super::wheels::Hub;
use super::{Body, Crew, Settings, Surroundings, Vector};

/// How an island's frame went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Report {
    /// In the attempt that stood; zero while asleep.
    pub substeps: u32,
    /// In all attempts.
    pub substeps_tried: u32,
    pub shortfall: Option<Shortfall>,
}

/// A frame that is in `system.next`, and has yet to be made the present.
#[derive(Clone, Copy)]
pub struct Prepared {
    pub report: Report,
    /// Of the crowd that it was made in; `None` if it missed a collider, and must be made again.
    pub crowd_size: Option<usize>,
    /// Whether it went beyond the island's claim, which has been widened to hold it.
    pub overran: bool,
}

/// What an island needs before its next frame.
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
pub struct Island {
    pub(super) system: System,
    /// Its place among all islands, and that of the first in the crowd that it is stepped with.
    pub(super) home: u32,
    pub(super) leader: u32,
    /// As they are, and as they will be after the prepared frame.
    pub(super) habits: Habits,
    pub(super) next_habits: Habits,
    pub(super) prepared: Option<Prepared>,
    /// Whether it is asleep, and its claim is that of a sleeper.
    pub(super) dormant: bool,
    pub(super) arrival: Arrival,
    pub report: Report,
    /// Of the last frame that it did not sleep through, which its impulses are of, in s.
    seconds: f64,
    /// Working space, for its own contacts and for those of a crowd that it leads.
    pub(super) tallies: Vec<Tally>,
    pub(super) pairing: Option<Box<Pairing>>,
    /// If it leads a crowd that colliders give way to: all the world's, as the prepared frame leaves them.
    pub(super) colliders: Vec<Collider>,
}

impl Island {
    pub fn new(blueprint: Blueprint, home: usize, crew: Crew) -> Self {
        let habits = Habits { excused: vec![0.0; blueprint.group_count], ..Habits::default() };
        let mut system = System::new(blueprint, crew.vectors.width());
        system.survey(crew);
        let (home, next_habits) = (home as u32, habits.clone());
        let (report, tallies) = Default::default();
        Self {
            system,
            home,
            leader: home,
            habits,
            next_habits,
            prepared: None,
            dormant: false,
            arrival: Arrival::New,
            report,
            seconds: 1.0,
            tallies,
            pairing: None,
            colliders: Vec::new(),
        }
    }

    pub(super) fn needs(&self, around: &Surroundings) -> Needs {
        let System { links, beams, slides, drag, grabs, limits, skeleton, bends, cells, gases, exposure, .. } =
            &self.system;
        let usual = Settings { seconds: around.settings.seconds / around.settings.share, ..*around.settings };
        let seconds = usual.seconds;
        let burden = |grab: &Grab| self.system.mass * self.system.movers.inverse_mass_of(grab.node as usize);
        let shown = [
            links.rates.substeps_to_show(seconds),
            beams.substeps_to_show(seconds),
            drag.substeps_to_show(seconds),
            skeleton.substeps_to_show(&usual),
            bends.substeps_to_show(seconds),
            exposure.substeps_to_show(seconds, around.medium, around.gravity),
            grabs.iter().map(|grab| Grab::substeps(burden(grab))).fold(0.0, f64::max),
        ];
        // Constraints that are projected one at a time.
        let loners = limits.len() + beams.rigid_count() + slides.len();
        Needs {
            accurate: gases.iter().map(|gas| gas.substeps_to_show(seconds)).chain(shown).fold(0.0, f64::max),
            stable: links.rates.substeps_to_follow(around.settings.seconds),
            peak_strain: cells.errors().fold(links.peak_strain, f64::max),
            size: Some(links.count()).filter(|_| (links.has_rigid() || loners > 0) && skeleton.is_empty()),
            order_matters: links.order_matters() || loners > 1,
            in_conflict: self.habits.excused.iter().any(|&error| error > 0.0),
        }
    }

    /// Makes the prepared frame of `seconds` the present or, if there is none, sleeps through the frame.
    pub(super) fn commit(&mut self, seconds: f64) {
        let system = &mut self.system;
        if let Some(Prepared { report, .. }) = self.prepared.take() {
            std::mem::swap(&mut system.now, &mut system.next);
            std::mem::swap(&mut self.habits, &mut self.next_habits);
            system.bodies.iter_mut().for_each(|body| std::mem::swap(&mut body.holds, &mut body.next_holds));
            system.limits.iter_mut().for_each(Angle::commit);
            system.skeleton.commit();
            system.beams.commit();
            system.cells.commit();
            system.links.stop_winding(true);
            system.wheels.iter_mut().for_each(Hub::commit);
            system.forces.clear();
            (self.report, self.seconds, self.dormant) = (report, seconds, false);
        } else if !self.dormant {
            // Its claim becomes a sleeper's only when it is staked with no velocity.
            self.dormant = system.now.velocities.iter().all(|velocity| *velocity == Vector::zeros());
            system.now.velocities.fill(Vector::zeros());
            self.habits.touches.iter_mut().for_each(|touch| touch.began = false);
            self.report = Report::default();
        }
    }

    /// Forgets the prepared frame, and what it was told to do in it.
    pub(super) fn abandon(&mut self, crew: Crew) {
        self.system.forces.clear();
        self.system.hold_pins();
        self.system.links.stop_winding(false);
        self.colliders.clear();
        if self.prepared.take().is_some() {
            self.system.survey(crew);
            self.system.links.restore_impulses(|_| 0.0);
        }
    }

    /// If the prepared frame is not finite, a body that was lost in it.
    pub(super) fn lost_body(&self) -> Option<u32> {
        let System { next, bodies, frame, .. } = &self.system;
        self.prepared.filter(|_| !frame.outcome.is_finite())?;
        let is_lost = |node| !(next.positions[self.place(node)] + next.velocities[self.place(node)]).norm().is_finite();
        bodies.iter().find(|body| body.nodes.clone().any(is_lost)).or(bodies.first()).map(|body| body.id)
    }

    /// A rough measure of the coming frame: substeps of a link or node.
    pub(super) fn expected_work(&self) -> usize {
        let substeps = self.report.substeps as usize;
        if substeps == 0 {
            0
        } else {
            (substeps + 2)
                * (self.system.count
                    + self.system.links.count()
                    + 2 * self.system.bends.count()
                    + 10 * self.system.cells.count()
                    + 30 * self.system.limits.len()
                    + 4 * self.system.skeleton.groups().len()
                    + 50)
        }
    }

    /// Wakes it if a collider that moves is within reach.
    pub(super) fn heed_colliders(&mut self, around: &Surroundings) {
        let mut moving = around.colliders.iter().filter(|collider| collider.moves()).peekable();
        if self.is_calm() && moving.peek().is_some() {
            let System { claim, bodies, now, .. } = &self.system;
            let bounds = if bodies[0].hull.is_some() { claim.bounds } else { self.system.bounds(now).padded(1e-3) };
            if moving.any(|collider| collider.may_enter(&bounds)) {
                self.wake();
            }
        }
    }

    pub(super) fn is_calm(&self) -> bool {
        self.habits.rest.is_calm()
    }

    pub fn wake(&mut self) {
        if self.is_calm() {
            (self.habits.rest, self.dormant) = (Rest::default(), false);
        }
    }

    /// Wakes it after a change from outside, whose effect on its energy is not known.
    pub fn disturb(&mut self) {
        self.habits.budget = None;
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
        self.system.number[node] as usize
    }
}

impl Carrier for Box<Island> {
    fn bodies(&self) -> &[Body] {
        &self.system.bodies
    }

    fn bodies_mut(&mut self) -> &mut [Body] {
        &mut self.system.bodies
    }

    #[inline(always)]
    fn node(&self, node: usize) -> (Vector, Vector, f64) {
        let (position, velocity) = self.system.in_flight(self.place(node));
        (position, velocity, self.system.movers.inverse_mass_of(self.place(node)))
    }

    #[inline]
    fn add_velocity(&mut self, node: usize, change: Vector) {
        let (node, movers) = (self.place(node), &mut self.system.movers);
        movers.set_velocity(node, movers.velocity_of(node) + change);
    }
}
