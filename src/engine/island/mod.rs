//! Nodes that are joined to each other, and so are stepped together.

mod energy;
mod frame;
mod memory;
mod pace;
mod rest;
mod system;

pub use energy::Budget;
use energy::Energy;
use frame::{Attempt, Outcome};
pub use memory::Memory;
use pace::{Attempts, Needs, Trial};
pub use pace::{Pace, Shortfall};
pub use rest::Rest;
pub use system::Blueprint;
use system::System;

use super::forces::Grab;
use super::{Collider, Crew, Shape, Strain, Surroundings, Vector};

/// How an island's last frame went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Report {
    /// In the attempt that stood; zero while asleep.
    pub substeps: u32,
    /// In all attempts.
    pub substeps_tried: u32,
    pub shortfall: Option<Shortfall>,
}

/// Outside this module, a node is known by its place in the [`Blueprint`].
#[derive(Clone)]
pub struct Island {
    system: System,
    /// The place in `system` of each node.
    number: Vec<u32>,
    pace: Pace,
    /// `None` before the first frame.
    budget: Option<Budget>,
    rest: Rest,
    pub report: Report,
    /// The frame in `system.next`, from [`Island::prepare`] until it is committed or abandoned.
    prepared: Option<Outcome>,
}

impl Island {
    pub fn new(blueprint: Blueprint, crew: Crew) -> Self {
        let pace = Pace::new(blueprint.group_count);
        let (mut system, number) = System::new(blueprint, crew.vectors.width());
        system.links.survey(crew, &system.now.positions);
        Self { system, number, pace, budget: None, rest: Rest::default(), report: Report::default(), prepared: None }
    }

    /// Works out the coming frame, without yet making it the present. Returns whether it is finite.
    pub fn prepare(&mut self, around: &Surroundings) -> bool {
        if self.asleep() && around.colliders.iter().any(|collider| self.is_disturbed_by(collider, around)) {
            self.wake();
        }
        if self.asleep() {
            self.report = Report::default();
            return true;
        }
        let Self { system, pace, budget, .. } = self;
        let budget = *budget.get_or_insert_with(|| {
            system.relax(around);
            Budget::new(Energy::of(&system.now, &system.masses, around.gravity, system.links.elastic_energy))
        });
        let seconds = around.settings.seconds;
        let needs = Needs {
            settings: around.settings,
            accurate: system
                .links
                .rates
                .substeps_to_show(seconds)
                .max(system.drag.substeps_to_show(seconds))
                .max(system.grab.map_or(0.0, |_| Grab::SUBSTEPS)),
            stable: system.links.rates.substeps_to_follow(seconds),
            peak_strain: system.links.peak_strain,
            size: system.links.count(),
            order_matters: system.links.order_matters() || system.joints.len() > 1,
        };
        let mut tries = Tries {
            system,
            around,
            budget,
            substeps: 0,
            outcome: Outcome::default(),
            softened: f64::from(around.settings.most_substeps()) < needs.stable,
        };
        let (substeps, shortfall) = pace.run(&mut tries, needs);
        let outcome = tries.within_budget();
        self.report = Report { substeps, substeps_tried: tries.substeps, shortfall };
        self.prepared.insert(outcome).is_finite()
    }

    /// Makes the prepared frame the present.
    pub fn commit(&mut self, around: &Surroundings) {
        let Some(outcome) = self.prepared.take() else { return };
        let (system, settings) = (&mut self.system, around.settings);
        std::mem::swap(&mut system.now, &mut system.next);
        if let Some(budget) = &mut self.budget {
            if outcome.driven {
                budget.ceiling = budget.ceiling.max(outcome.energy.total());
            }
            budget.settle(outcome.energy, outcome.work, settings.seconds);
        }
        if !settings.sleep || outcome.driven || !system.forces.is_empty() || system.grab.is_some() {
            self.rest.calm_time = 0.0;
        } else {
            let speed = system.now.velocities.iter().map(Vector::norm_squared).fold(0.0, f64::max).sqrt();
            self.rest.note(speed, outcome.touched || !system.pins.is_empty(), settings.seconds);
        }
        if self.rest.asleep() {
            system.now.velocities.fill(Vector::zeros());
        }
        system.forces.clear();
    }

    /// Forgets the prepared frame.
    pub fn abandon(&mut self, crew: Crew) {
        if self.prepared.take().is_some() {
            self.system.links.survey(crew, &self.system.now.positions);
            self.system.links.restore_impulses(|_| 0.0);
        }
    }

    /// If the prepared frame is not finite, one of the nodes that was lost.
    pub fn lost_node(&self) -> Option<usize> {
        let next = &self.system.next;
        let lost = |&node: &u32| !(next.positions[node as usize] + next.velocities[node as usize]).norm().is_finite();
        self.prepared.filter(|outcome| !outcome.is_finite()).map(|_| self.number.iter().position(lost).unwrap_or(0))
    }

    /// A rough measure of the coming frame: substeps of a link or node.
    pub fn expected_work(&self) -> usize {
        let substeps = self.report.substeps as usize;
        if substeps == 0 {
            0
        } else {
            (substeps + 2) * (self.system.count + self.system.links.count() + 30 * self.system.joints.len() + 50)
        }
    }

    /// Whether it is large enough to use several threads by itself.
    pub fn shares_work(&self) -> bool {
        self.system.links.shares_work()
    }

    /// Whether the collider moves, and is within a frame's reach of a node.
    fn is_disturbed_by(&self, collider: &Collider, around: &Surroundings) -> bool {
        let reach = collider.velocity.norm() * around.settings.seconds;
        let nodes = self.system.now.positions[..self.system.count].iter().zip(&self.system.starts);
        let mut gaps = nodes.map(|(position, start)| {
            let arm = position - collider.position;
            let distance = match collider.shape {
                Shape::Plane { normal } => arm.dot(&normal),
                Shape::Sphere { radius } => arm.norm() - radius,
            };
            distance - f64::from(start[3])
        });
        reach > 0.0 && gaps.any(|gap| gap < reach + 1e-3)
    }

    pub fn asleep(&self) -> bool {
        self.rest.asleep()
    }

    pub fn wake(&mut self) {
        if self.asleep() {
            self.rest = Rest::default();
        }
    }

    fn place(&self, node: usize) -> usize {
        self.number[node] as usize
    }

    /// In m.
    pub fn position(&self, node: usize) -> Vector {
        self.system.now.positions[self.place(node)]
    }

    /// In m/s.
    pub fn velocity(&self, node: usize) -> Vector {
        self.system.now.velocities[self.place(node)]
    }

    /// Kinetic, gravitational and elastic, in J.
    pub fn energy(&self, gravity: Vector) -> f64 {
        Energy::of(&self.system.now, &self.system.masses, gravity, self.system.links.elastic_energy).total()
    }

    /// Of each group's rigid links.
    pub fn strains(&self) -> &[Strain] {
        &self.system.links.strains
    }

    pub fn peak_strain(&self) -> f64 {
        self.system.links.peak_strain
    }

    /// The group that is furthest from meeting its constraints, and its error.
    pub fn worst_group(&self) -> (usize, f64) {
        self.system.errors.iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, 0.0))
    }

    /// Each link's impulse over the last frame that was stepped, in N·s; zero between two pins.
    pub fn impulses(&self) -> Vec<f64> {
        self.system.links.impulses()
    }

    /// Adds a force, in N, for the coming frame.
    pub fn add_force(&mut self, node: usize, force: Vector) {
        let node = self.place(node);
        self.system.forces.resize(self.system.count, Vector::zeros());
        self.system.forces[node] += force;
        self.wake();
    }

    /// Has a pin travel to `target` during the coming frame.
    pub fn move_pin(&mut self, node: usize, target: Vector) {
        let node = self.number[node];
        if let Ok(pin) = self.system.pins.binary_search_by_key(&node, |pin| pin.node)
            && self.system.pins[pin].target != target
        {
            self.system.pins[pin].target = target;
            self.wake();
        }
    }

    /// Pulls a node toward a point from now on, or with `None` lets go.
    pub fn grab(&mut self, grab: Option<(usize, Vector)>) {
        self.system.grab = grab.map(|(node, target)| Grab { node: self.number[node], target });
        if grab.is_some() {
            self.wake();
        }
    }
}

/// The attempts at one frame.
struct Tries<'a> {
    system: &'a mut System,
    around: &'a Surroundings<'a>,
    budget: Budget,
    /// In all of them so far.
    substeps: u32,
    /// Of the last.
    outcome: Outcome,
    /// Whether the springs are too stiff for the substeps that are allowed.
    softened: bool,
}

impl Tries<'_> {
    /// In J. It is not known when a moving pin or collider has done work.
    fn overdraft(&self) -> Option<f64> {
        let Outcome { energy, work, driven, .. } = self.outcome;
        (!driven).then(|| self.budget.overdraft(energy, work, self.system.mass, self.around))
    }

    /// The last resort, when even the safest method gained energy: slows the nodes relative to
    /// their centre of mass, or to the ground if something holds them.
    fn within_budget(&mut self) -> Outcome {
        let Some(overdraft) = self.overdraft().filter(|&overdraft| overdraft > 0.0) else { return self.outcome };
        let System { next, masses, mass, pins, count, .. } = self.system;
        let momentum: Vector = next.velocities.iter().zip(&*masses).map(|(velocity, &mass)| velocity * mass).sum();
        let common = if pins.is_empty() && !self.outcome.touched { momentum / *mass } else { Vector::zeros() };
        let energy = &mut self.outcome.energy;
        let available = energy.kinetic - 0.5 * *mass * common.norm_squared();
        if available > 0.0 {
            let taken = overdraft.min(available);
            let factor = (1.0 - taken / available).sqrt();
            next.velocities[..*count]
                .iter_mut()
                .for_each(|velocity| *velocity = common + (*velocity - common) * factor);
            energy.kinetic -= taken;
        }
        self.outcome
    }
}

impl Attempts for Tries<'_> {
    fn attempt(&mut self, attempt: Attempt) -> Trial {
        if self.substeps > 0 {
            self.system.links.survey(self.around.crew, &self.system.now.positions);
        }
        self.substeps += attempt.substeps;
        self.outcome = self.system.try_frame(self.around, attempt);
        if self.softened {
            // Such springs do not hold the energy that their stretch suggests.
            self.outcome.energy.elastic = 0.0;
        }
        let load = self.outcome.load;
        let gain =
            if self.outcome.is_finite() { self.overdraft().unwrap_or(f64::from(load) - 1.0) } else { f64::INFINITY };
        Trial { gain, load, peak_strain: self.system.links.peak_strain }
    }

    fn errors(&self) -> &[f64] {
        &self.system.errors
    }
}
