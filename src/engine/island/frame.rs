//! Takes an island through one try at a frame: [`System::open`], a kick and a drift for each
//! substep, and [`System::close`].

use super::energy::Energy;
use super::system::System;
use crate::engine::beams::Moment;
use crate::engine::lanes::Quad;
use crate::engine::links::{Method, Sweep};
use crate::engine::slides::Runner;
use crate::engine::substep::{FreeFall, narrow, widen};
use crate::engine::wheels::Hub;
use crate::engine::{Round, Substep, Surroundings, Vector};

/// Rounds of projection that are spent on a start that breaks its constraints.
const RELAXATION_ROUNDS: usize = 200;

/// Strain, overshoot in radians, or depth in m, that is not worth relaxing.
const RELAXED: f32 = 1e-5;

/// In a body that has bones, no one link may be strained by more than this times the tolerance;
/// or by more than the tolerance itself, if nothing holds the body.
const WORST_BONE: f64 = 2.8;

/// How a frame turned out. Its end is in [`System::next`] and [`System::errors`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub energy: Energy,
    /// Done from outside, by applied forces, a grab, muscles, machinery, gas and buoyancy, in J.
    pub work: f64,
    /// The peak of tension × substep² × inverse mass / length, which is unstable past 1.
    pub load: f32,
    /// Whether a pin or a collider acted.
    pub held: bool,
    /// Whether one that moves did, or the wind or a winch, doing work that is not counted.
    pub driven: bool,
}

impl Outcome {
    /// Every position and velocity is in the energy.
    pub fn is_finite(&self) -> bool {
        self.energy.total().is_finite()
    }

    /// Of both islands together.
    pub fn and(self, other: Self) -> Self {
        Self {
            energy: self.energy + other.energy,
            work: self.work + other.work,
            load: self.load.max(other.load),
            held: self.held || other.held,
            driven: self.driven || other.driven,
        }
    }
}

/// A frame under way.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    method: Method,
    observer: FreeFall,
    /// How far the observer has moved before the coming drift, in m, and how fast during it, in m/s.
    fallen: Vector,
    falling: Vector,
    pub outcome: Outcome,
}

impl System {
    /// Starts a try at the coming frame, in substeps of `duration` seconds. The links must have been surveyed at its start.
    pub fn open(&mut self, method: Method, duration: f64, around: &Surroundings) {
        let observer = FreeFall { start_velocity: self.now.velocities[self.anchor], gravity: around.gravity };
        self.start(method, observer, duration, around);
        for (relative, velocity) in self.movers.velocity.iter_mut().zip(&self.now.velocities) {
            *relative = narrow(velocity - observer.start_velocity, relative[3]);
        }
        self.carry_pins(observer.start_velocity, around);
    }

    /// The kick at `time`, in s from the start of the frame.
    pub fn kick(&mut self, substep: Substep, time: f64, around: &Surroundings) {
        let (crew, Frame { observer, method, .. }) = (around.crew, self.frame);
        let observer_before = observer.velocity(time - f64::from(substep.velocity_age()));
        let observer_after = observer.velocity(time + 0.5 * f64::from(substep.duration));
        (self.frame.fallen, self.frame.falling) = (observer.shift(time), observer_after);
        if substep.closes {
            self.store_positions(around.settings.seconds);
        }
        let (implicit, moment) = (self.bends.are_implicit(substep), Moment { time, seconds: around.settings.seconds });
        let wind = if self.feels_wind() { around.medium.wind_at(around.time + time) } else { Vector::zeros() };
        if self.keeps_earlier(substep) || substep.opens() && self.bends.count() + self.beams.count() > 0 {
            self.earlier.copy_from_slice(&self.movers.velocity);
        }
        self.links.wind(substep, time, around.settings.seconds);
        self.links.damp(crew, &mut self.movers, substep);
        self.drag.before_kick(&mut self.movers, observer_before - wind, substep);
        self.apply_fluids(substep, time, [observer_before, wind], around);
        if !implicit {
            self.bends.push(crew.vectors, &mut self.movers, &self.earlier, substep);
        }
        self.beams.push(crew.vectors, &mut self.movers, &self.earlier, substep, moment);
        self.carry_pins(observer_after, around);
        self.links.spring(crew, &mut self.movers, substep, method);
        self.apply_forces(substep, time, around);
        if implicit {
            self.bends.solve(&mut self.movers, substep);
        }
        for iteration in 0..around.settings.iterations {
            self.project((substep, moment), if iteration == 0 { Round::First } else { Round::Later }, around);
        }
        self.drag.after_kick(&mut self.movers, observer_after - wind, substep);
    }

    /// Moves the nodes on from `time`, and out of the colliders. Returns the greatest depth, in m.
    pub fn drift(&mut self, substep: Substep, time: f64, around: &Surroundings) -> f32 {
        let earlier = self.keeps_earlier(substep).then_some(&self.earlier[..]);
        let until = (substep, time + f64::from(substep.duration));
        let [still, moving] = self.nearby.drift(&mut self.movers, earlier, until, &self.frame.observer, around);
        let fallen = self.frame.observer.shift(until.1);
        for leash in &self.leashes {
            let position = self.now.positions[leash.node as usize] + fallen + self.movers.shift_of(leash.node as usize);
            leash.hold(position, until.1 / around.settings.seconds, &mut self.movers, substep);
        }
        self.frame.outcome.driven |= moving > 0.0;
        self.frame.outcome.held |= still.max(moving) > 0.0;
        still.max(moving)
    }

    /// Ends the try, and leaves the links surveyed at its end.
    pub fn close(&mut self, around: &Surroundings) {
        self.store_velocities(around.settings.seconds);
        self.survey_next(around.crew);
        self.errors.iter_mut().zip(self.cells.errors()).for_each(|(error, own)| *error = error.max(own));
        for (error, strain) in self.errors.iter_mut().zip(&self.links.strains) {
            *error = error.max(strain.rms());
        }
        let worst_bone = if self.frame.outcome.held { WORST_BONE } else { 1.0 };
        for group in self.skeleton.groups().iter().map(|&group| group as usize) {
            self.errors[group] = self.errors[group].max(self.links.strains[group].peak / worst_bone);
        }
        let [beams_energy, beams_work] = self.beams.outcome();
        self.frame.outcome.work +=
            beams_work + self.skeleton.work() + self.gas_energy(&self.now) - self.gas_energy(&self.next);
        self.frame.outcome.energy =
            Energy::of(&self.next, &self.masses, around.gravity, self.surveyed_energy(&self.next) + beams_energy);
        self.skeleton.add_errors(&mut self.errors, (2.0 * self.frame.outcome.energy.kinetic / self.mass).sqrt());
    }

    /// A node's position before the coming drift, in m, and its velocity, in m/s.
    #[inline(always)]
    pub fn in_flight(&self, node: usize) -> (Vector, Vector) {
        let position = self.now.positions[node] + self.frame.fallen + self.movers.shift_of(node);
        (position, self.movers.velocity_of(node) + self.frame.falling)
    }

    /// Moves the nodes to meet their rigid links, limits and colliders, without giving them speed.
    pub fn relax(&mut self, around: &Surroundings) {
        let method = Method { sweep: Sweep::Symmetric, lead: 1.0, give: 0.01, ..Method::default() };
        // Any duration would do; in one this short, no collider moves.
        let substep = Substep { duration: 1e-6, kick: 1.0, counted: 1.0, forgiven: 0.0, closes: false };
        self.start(method, FreeFall::default(), substep.duration.into(), around);
        for round in 0..RELAXATION_ROUNDS {
            self.movers.velocity.iter_mut().for_each(|velocity| velocity[..3].fill(0.0));
            self.earlier.copy_from_slice(&self.movers.velocity);
            self.project((substep, Moment { time: 0.0, seconds: around.settings.seconds }), Round::Relaxing, around);
            let depth = self.drift(substep, 0.0, around);
            self.skeleton.add_errors(&mut self.errors, 0.0);
            let error = self.errors.iter().copied().fold(self.links.peak_strain, f64::max);
            if round == 0 && depth.max(error as f32) < RELAXED {
                return self.survey(around.crew);
            }
        }
        // Links that contradict each other can run away, and are then left to the step, which reports them.
        if (0..self.count).all(|node| self.movers.shift_of(node).sum().is_finite()) {
            (0..self.count).for_each(|node| self.now.positions[node] += self.movers.shift_of(node));
        }
        self.survey(around.crew);
    }

    fn start(&mut self, method: Method, observer: FreeFall, duration: f64, around: &Surroundings) {
        self.movers.shift.fill(Quad::default());
        self.nearby.open(&self.now.positions, self.now.positions[self.anchor], &self.bodies, around.colliders);
        self.skeleton.open(&self.now.positions);
        self.beams.open(&self.now.positions, duration);
        self.cells.open();
        self.wheels.iter_mut().for_each(Hub::open);
        self.slides.iter_mut().for_each(Runner::open);
        self.bodies.iter_mut().for_each(|body| body.next_holds.clear());
        let blown = around.medium.is_windy() && self.feels_wind();
        let led = self.leashes.iter().any(|leash| leash.places[0] != leash.places[1]);
        let driven = self.pins_move() || blown || led || self.links.are_winding();
        let outcome = Outcome { held: !self.pins.is_empty() || !self.leashes.is_empty(), driven, ..Outcome::default() };
        self.frame = Frame { method, observer, fallen: Vector::zeros(), falling: observer.start_velocity, outcome };
    }

    pub fn feels_wind(&self) -> bool {
        self.exposure.catches_wind() || !self.drag.rates.is_empty()
    }

    fn keeps_earlier(&self, substep: Substep) -> bool {
        self.nearby.bouncy || substep.closes
    }

    /// To a falling observer it is the pins that accelerate, so this is where gravity acts.
    fn carry_pins(&mut self, observer: Vector, around: &Surroundings) {
        for pin in &self.pins {
            let node = pin.node as usize;
            self.movers
                .set_velocity(node, (pin.target - self.now.positions[node]) / around.settings.seconds - observer);
        }
    }

    /// `observer` is the velocity that the movers' are relative to.
    fn apply_fluids(&mut self, substep: Substep, time: f64, [observer, wind]: [Vector; 2], around: &Surroundings) {
        let Self { places, now, movers, exposure, gases, frame, .. } = self;
        for (node, (place, start)) in places.iter_mut().zip(&now.positions).enumerate() {
            *place = start + frame.fallen + movers.shift_of(node);
        }
        if !exposure.is_empty() {
            exposure.drag(places, movers, [observer, wind, around.gravity], around.medium, (substep, time));
        }
        if let Some(work) = around
            .medium
            .water
            .and_then(|water| exposure.buoy(places, movers, [observer, around.gravity], water, substep))
        {
            (frame.outcome.work, frame.outcome.held) = (frame.outcome.work + work, true);
        }
        gases.iter().for_each(|gas| gas.push(places, movers, substep));
    }

    fn apply_forces(&mut self, substep: Substep, time: f64, around: &Surroundings) {
        for (node, force) in self.forces.iter().enumerate() {
            self.movers.push(node, force * f64::from(substep.kick_time()));
        }
        for grab in &self.grabs {
            let (position, velocity) = self.in_flight(grab.node as usize);
            let progress = (time + f64::from(substep.duration)) / around.settings.seconds;
            let hand = grab.hand(self.now.positions[grab.node as usize], progress);
            self.frame.outcome.work += grab.pull(&mut self.movers, hand - position, velocity, self.mass, substep);
        }
        for wheel in &mut self.wheels {
            self.frame.outcome.work += wheel.turn(&self.now.positions, &mut self.movers, substep);
        }
    }

    /// One pass over the limits, the joints, the cells, the slides and the links. Leaves in `errors` those
    /// that no survey measures.
    fn project(&mut self, (substep, moment): (Substep, Moment), round: Round, around: &Surroundings) {
        let Self { limits, skeleton, cells, slides, beams, links, movers, now, errors, frame, .. } = self;
        let resists = round == Round::First;
        errors.fill(0.0);
        skeleton.project(around.crew.vectors, movers, substep, resists);
        for limit in limits.iter_mut() {
            let error = &mut errors[limit.group as usize];
            *error = error.max(limit.project(&now.positions, movers, substep, resists));
        }
        if frame.method.sweep == Sweep::Symmetric {
            for limit in limits.iter_mut().rev().skip(1) {
                limit.project(&now.positions, movers, substep, false);
            }
        }
        frame.outcome.work += cells.project(around.crew.vectors, movers, substep);
        for slide in slides {
            let error = &mut errors[slide.group as usize];
            *error = error.max(slide.project(&now.positions, movers, substep, resists));
        }
        beams.project(&now.positions, movers, (substep, moment), (round, frame.method.sweep), errors);
        frame.outcome.load = frame.outcome.load.max(links.project(around.crew, movers, substep, frame.method));
    }

    fn store_positions(&mut self, seconds: f64) {
        let Self { now, next, movers, pins, forces, count, frame, .. } = self;
        let fall = frame.observer.shift(seconds);
        for ((next, now), &shift) in next.positions[..*count].iter_mut().zip(&now.positions).zip(&movers.shift) {
            *next = now + (fall + widen(shift));
        }
        for pin in pins {
            next.positions[pin.node as usize] = pin.target;
        }
        let moves = next.positions.iter().zip(&now.positions).map(|(next, now)| next - now);
        frame.outcome.work += moves.zip(forces).map(|(moved, force)| moved.dot(force)).sum::<f64>();
    }

    fn store_velocities(&mut self, seconds: f64) {
        let Self { now, next, movers, earlier, pins, count, frame, .. } = self;
        let fall = frame.observer.velocity(seconds);
        for ((next, &before), &after) in next.velocities[..*count].iter_mut().zip(&*earlier).zip(&movers.velocity) {
            *next = fall + (widen(before) + widen(after)) * 0.5;
        }
        for pin in pins {
            next.velocities[pin.node as usize] = (pin.target - now.positions[pin.node as usize]) / seconds;
        }
    }
}
