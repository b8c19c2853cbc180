//! Takes a component through one try at a frame: [`System::open`], a kick and a drift for each
//! substep, and [`System::close`].

use super::energy::Energy;
use super::system::System;
use crate::engine::constraints::beam::Moment;
use crate::engine::constraints::distance::{Method, Sweep};
use crate::engine::constraints::slider::Slider;
use crate::engine::constraints::wheel::WheelMotor;
use crate::engine::simd::Quad;
use crate::engine::substep::{FreeFall, narrow, widen};
use crate::engine::{Round, StepContext, Substep, Vector};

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

    /// Of both components together.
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
    /// Starts a try at the coming frame, in substeps of `duration` seconds. The links must have been measured at its start.
    pub fn open(&mut self, method: Method, duration: f64, context: &StepContext) {
        let observer = FreeFall { start_velocity: self.now.velocities[self.anchor], gravity: context.gravity };
        self.start(method, observer, duration, context);
        for (relative, velocity) in self.state.velocity.iter_mut().zip(&self.now.velocities) {
            *relative = narrow(velocity - observer.start_velocity, relative[3]);
        }
        self.carry_pins(observer.start_velocity, context);
    }

    /// The kick at `time`, in s from the start of the frame.
    pub fn kick(&mut self, substep: Substep, time: f64, context: &StepContext) {
        let (executor, Frame { observer, method, .. }) = (context.executor, self.frame);
        let observer_before = observer.velocity(time - f64::from(substep.velocity_age()));
        let observer_after = observer.velocity(time + 0.5 * f64::from(substep.duration));
        (self.frame.fallen, self.frame.falling) = (observer.displacement(time), observer_after);
        if substep.closes {
            self.store_positions(context.settings.seconds);
        }
        let (implicit, moment) = (self.bends.are_implicit(substep), Moment { time, seconds: context.settings.seconds });
        let wind = if self.feels_wind() { context.medium.wind_at(context.time + time) } else { Vector::zeros() };
        if self.keeps_earlier(substep) || substep.opens() && self.bends.count() + self.beams.count() > 0 {
            self.earlier.copy_from_slice(&self.state.velocity);
        }
        self.links.wind(substep, time, context.settings.seconds);
        self.links.damp(executor, &mut self.state, substep);
        self.drag.before_kick(&mut self.state, observer_before - wind, substep);
        self.apply_fluids(substep, time, [observer_before, wind], context);
        if !implicit {
            self.bends.push(executor.vectors, &mut self.state, &self.earlier, substep);
        }
        self.beams.push(executor.vectors, &mut self.state, &self.earlier, substep, moment);
        self.carry_pins(observer_after, context);
        self.links.spring(executor, &mut self.state, substep, method);
        self.apply_forces(substep, time, context);
        if implicit {
            self.bends.solve(&mut self.state, substep);
        }
        for iteration in 0..context.settings.iterations {
            self.project((substep, moment), if iteration == 0 { Round::First } else { Round::Later }, context);
        }
        self.drag.after_kick(&mut self.state, observer_after - wind, substep);
    }

    /// Moves the nodes on from `time`, and out of the colliders. Returns the greatest depth, in m.
    pub fn drift(&mut self, substep: Substep, time: f64, context: &StepContext) -> f32 {
        let earlier = self.keeps_earlier(substep).then_some(&self.earlier[..]);
        let until = (substep, time + f64::from(substep.duration));
        let [still, moving] = self.nearby.drift(&mut self.state, earlier, until, &self.frame.observer, context);
        let fallen = self.frame.observer.displacement(until.1);
        for constraint in &self.skin {
            let position = self.now.positions[constraint.node as usize]
                + fallen
                + self.state.displacement_of(constraint.node as usize);
            constraint.hold(position, until.1 / context.settings.seconds, &mut self.state, substep);
        }
        self.frame.outcome.driven |= moving > 0.0;
        self.frame.outcome.held |= still.max(moving) > 0.0;
        still.max(moving)
    }

    /// Ends the try, and leaves the links measured at its end.
    pub fn close(&mut self, context: &StepContext) {
        self.store_velocities(context.settings.seconds);
        self.measure_next(context.executor);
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
            Energy::of(&self.next, &self.masses, context.gravity, self.measured_energy(&self.next) + beams_energy);
        self.skeleton.add_errors(&mut self.errors, (2.0 * self.frame.outcome.energy.kinetic / self.mass).sqrt());
    }

    /// A node's position before the coming drift, in m, and its velocity, in m/s.
    #[inline(always)]
    pub fn mid_substep(&self, node: usize) -> (Vector, Vector) {
        let position = self.now.positions[node] + self.frame.fallen + self.state.displacement_of(node);
        (position, self.state.velocity_of(node) + self.frame.falling)
    }

    /// Moves the nodes to meet their rigid links, limits and colliders, without giving them speed.
    pub fn relax(&mut self, context: &StepContext) {
        let method = Method { sweep: Sweep::Symmetric, lead: 1.0, regularisation: 0.01, ..Method::default() };
        // Any duration would do; in one this short, no collider moves.
        let substep = Substep { duration: 1e-6, kick: 1.0, counted: 1.0, forgiven: 0.0, closes: false };
        self.start(method, FreeFall::default(), substep.duration.into(), context);
        for round in 0..RELAXATION_ROUNDS {
            self.state.velocity.iter_mut().for_each(|velocity| velocity[..3].fill(0.0));
            self.earlier.copy_from_slice(&self.state.velocity);
            self.project((substep, Moment { time: 0.0, seconds: context.settings.seconds }), Round::Relaxing, context);
            let depth = self.drift(substep, 0.0, context);
            self.skeleton.add_errors(&mut self.errors, 0.0);
            let error = self.errors.iter().copied().fold(self.links.peak_strain, f64::max);
            if round == 0 && depth.max(error as f32) < RELAXED {
                return self.measure(context.executor);
            }
        }
        // Links that contradict each other can run away, and are then left to the step, which reports them.
        if (0..self.count).all(|node| self.state.displacement_of(node).sum().is_finite()) {
            (0..self.count).for_each(|node| self.now.positions[node] += self.state.displacement_of(node));
        }
        self.measure(context.executor);
    }

    fn start(&mut self, method: Method, observer: FreeFall, duration: f64, context: &StepContext) {
        self.state.displacement.fill(Quad::default());
        self.nearby.open(&self.now.positions, self.now.positions[self.anchor], &self.bodies, context.colliders);
        self.skeleton.open(&self.now.positions);
        self.beams.open(&self.now.positions, duration);
        self.cells.open();
        self.wheels.iter_mut().for_each(WheelMotor::open);
        self.slides.iter_mut().for_each(Slider::open);
        self.bodies.iter_mut().for_each(|body| body.next_cached_contacts.clear());
        let blown = context.medium.is_windy() && self.feels_wind();
        let led = self.skin.iter().any(|constraint| constraint.places[0] != constraint.places[1]);
        let driven = self.pins_move() || blown || led || self.links.are_winding();
        let outcome = Outcome { held: !self.pins.is_empty() || !self.skin.is_empty(), driven, ..Outcome::default() };
        self.frame = Frame { method, observer, fallen: Vector::zeros(), falling: observer.start_velocity, outcome };
    }

    pub fn feels_wind(&self) -> bool {
        self.exposure.catches_wind() || !self.drag.rates.is_empty()
    }

    fn keeps_earlier(&self, substep: Substep) -> bool {
        self.nearby.bouncy || substep.closes
    }

    /// To a falling observer it is the pins that accelerate, so this is where gravity acts.
    fn carry_pins(&mut self, observer: Vector, context: &StepContext) {
        for pin in &self.pins {
            let node = pin.node as usize;
            self.state
                .set_velocity(node, (pin.target - self.now.positions[node]) / context.settings.seconds - observer);
        }
    }

    /// `observer` is the velocity that the nodes' are relative to.
    fn apply_fluids(&mut self, substep: Substep, time: f64, [observer, wind]: [Vector; 2], context: &StepContext) {
        let Self { places, now, state, exposure, gases, frame, .. } = self;
        for (node, (place, start)) in places.iter_mut().zip(&now.positions).enumerate() {
            *place = start + frame.fallen + state.displacement_of(node);
        }
        if !exposure.is_empty() {
            exposure.drag(places, state, [observer, wind, context.gravity], context.medium, (substep, time));
        }
        if let Some(work) = context
            .medium
            .water
            .and_then(|water| exposure.buoy(places, state, [observer, context.gravity], water, substep))
        {
            (frame.outcome.work, frame.outcome.held) = (frame.outcome.work + work, true);
        }
        gases.iter().for_each(|gas| gas.push(places, state, substep));
    }

    fn apply_forces(&mut self, substep: Substep, time: f64, context: &StepContext) {
        for (node, force) in self.forces.iter().enumerate() {
            self.state.push(node, force * f64::from(substep.kick_time()));
        }
        for grab in &self.grabs {
            let (position, velocity) = self.mid_substep(grab.node as usize);
            let progress = (time + f64::from(substep.duration)) / context.settings.seconds;
            let hand = grab.hand(self.now.positions[grab.node as usize], progress);
            self.frame.outcome.work += grab.pull(&mut self.state, hand - position, velocity, self.mass, substep);
        }
        for wheel in &mut self.wheels {
            self.frame.outcome.work += wheel.turn(&self.now.positions, &mut self.state, substep);
        }
    }

    /// One pass over the limits, the joints, the cells, the slides and the links. Leaves in `errors` those
    /// that no measurement measures.
    fn project(&mut self, (substep, moment): (Substep, Moment), round: Round, context: &StepContext) {
        let Self { limits, skeleton, cells, slides, beams, links, state, now, errors, frame, .. } = self;
        let resists = round == Round::First;
        errors.fill(0.0);
        skeleton.project(context.executor.vectors, state, substep, resists);
        for limit in limits.iter_mut() {
            let error = &mut errors[limit.group as usize];
            *error = error.max(limit.project(&now.positions, state, substep, resists));
        }
        if frame.method.sweep == Sweep::Symmetric {
            for limit in limits.iter_mut().rev().skip(1) {
                limit.project(&now.positions, state, substep, false);
            }
        }
        frame.outcome.work += cells.project(context.executor.vectors, state, substep);
        for slide in slides {
            let error = &mut errors[slide.group as usize];
            *error = error.max(slide.project(&now.positions, state, substep, resists));
        }
        beams.project(&now.positions, state, (substep, moment), (round, frame.method.sweep), errors);
        frame.outcome.load = frame.outcome.load.max(links.project(context.executor, state, substep, frame.method));
    }

    fn store_positions(&mut self, seconds: f64) {
        let Self { now, next, state, pins, forces, count, frame, .. } = self;
        let fall = frame.observer.displacement(seconds);
        for ((next, now), &displacement) in
            next.positions[..*count].iter_mut().zip(&now.positions).zip(&state.displacement)
        {
            *next = now + (fall + widen(displacement));
        }
        for pin in pins {
            next.positions[pin.node as usize] = pin.target;
        }
        let moves = next.positions.iter().zip(&now.positions).map(|(next, now)| next - now);
        frame.outcome.work += moves.zip(forces).map(|(moved, force)| moved.dot(force)).sum::<f64>();
    }

    fn store_velocities(&mut self, seconds: f64) {
        let Self { now, next, state, earlier, pins, count, frame, .. } = self;
        let fall = frame.observer.velocity(seconds);
        for ((next, &before), &after) in next.velocities[..*count].iter_mut().zip(&*earlier).zip(&state.velocity) {
            *next = fall + (widen(before) + widen(after)) * 0.5;
        }
        for pin in pins {
            next.velocities[pin.node as usize] = (pin.target - now.positions[pin.node as usize]) / seconds;
        }
    }
}
