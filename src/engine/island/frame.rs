//! Simulates one frame of an island, with a given number of substeps.

use rayon::prelude::*;

use super::energy::Energy;
use super::system::System;
use crate::engine::contact::{Collide, Obstacle};
use crate::engine::lanes::{Lanes, Quad};
use crate::engine::links::{Method, Sweep};
use crate::engine::substep::{Drift, FreeFall, narrow, widen};
use crate::engine::{Substep, Surroundings, Vector};

/// Nodes drift and collide this many at a time, which stay in cache from one to the other.
const NODES_IN_A_RUN: usize = 512;

/// Fewer nodes than this are moved before a second thread could start on them.
const NODES_WORTH_SHARING: usize = 16_384;

/// Rounds of projection that are spent on a start that breaks its constraints.
const RELAXATION_ROUNDS: usize = 200;

/// Strain, overshoot in radians, or depth in m, that is not worth relaxing.
const RELAXED: f32 = 1e-5;

/// A way to try a frame.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub substeps: u32,
    pub method: Method,
    /// Of a substep in the frame before, in s.
    pub last_duration: f64,
}

/// How a frame turned out. Its end is in [`System::next`] and [`System::errors`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub energy: Energy,
    /// Done on the island by applied forces and a grab, in J.
    pub work: f64,
    /// The peak of tension × substep² × inverse mass / length, which is unstable past 1.
    pub load: f32,
    /// Whether a collider acted on it.
    pub touched: bool,
    /// Whether a moving pin or collider acted on it, doing work that is not counted.
    pub driven: bool,
}

impl Outcome {
    /// Every position and velocity is in the energy.
    pub fn is_finite(&self) -> bool {
        self.energy.total().is_finite()
    }
}

/// A frame under way.
struct Frame<'a> {
    system: &'a mut System,
    around: &'a Surroundings<'a>,
    method: Method,
    observer: FreeFall,
    /// What contact measures from, in m.
    origin: Vector,
    outcome: Outcome,
}

impl System {
    /// Tries the coming frame. The links must have been surveyed at its start, and are left
    /// surveyed at its end.
    pub fn try_frame(
        &mut self,
        around: &Surroundings,
        Attempt { substeps, method, last_duration }: Attempt,
    ) -> Outcome {
        let seconds = around.settings.seconds;
        let observer = FreeFall { start_velocity: self.now.velocities[self.anchor], gravity: around.gravity };
        let mut frame = Frame::new(self, around, method, observer);
        frame.load_velocities();
        for index in 0..=substeps {
            let substep = Substep::new(seconds, substeps, index, last_duration);
            if substep.closes() {
                frame.store_positions(seconds);
            }
            frame.substep(substep, seconds * f64::from(index) / f64::from(substeps));
        }
        frame.store_velocities();
        frame.finish()
    }

    /// Moves the nodes to meet their rigid links, limits and colliders, without giving them speed.
    pub fn relax(&mut self, around: &Surroundings) {
        let method =
            Method { sweep: Sweep::Symmetric, lead: 1.0, give: 0.01, anchored_give: 0.0, project_springs: false };
        let still = FreeFall { start_velocity: Vector::zeros(), gravity: Vector::zeros() };
        // Any duration would do; in one this short, no collider moves.
        let substep = Substep { duration: 1e-6, kick: 1.0, counted: 1.0, forgiven: 0.0 };
        let mut frame = Frame::new(self, around, method, still);
        for round in 0..RELAXATION_ROUNDS {
            frame.system.movers.velocity.iter_mut().for_each(|velocity| velocity[..3].fill(0.0));
            frame.system.earlier.copy_from_slice(&frame.system.movers.velocity);
            frame.project(substep, false);
            let depth = frame.drift(substep, 0.0);
            let error = frame.system.errors.iter().copied().fold(frame.system.links.peak_strain, f64::max);
            if round == 0 && depth.max(error as f32) < RELAXED {
                return self.links.survey(around.crew, &self.now.positions);
            }
        }
        for node in 0..self.count {
            self.now.positions[node] += self.movers.shift_of(node);
        }
        self.links.survey(around.crew, &self.now.positions);
    }
}

impl<'a> Frame<'a> {
    fn new(system: &'a mut System, around: &'a Surroundings, method: Method, observer: FreeFall) -> Self {
        // On a coarse grid, the origin and with it the rounding of a resting node stay the same.
        let origin = system.now.positions[system.anchor].map(f64::round);
        system.movers.shift.fill(Quad::default());
        if !around.colliders.is_empty() {
            for (start, position) in system.starts.iter_mut().zip(&system.now.positions) {
                *start = narrow(position - origin, start[3]);
            }
        }
        let outcome = Outcome { driven: system.pins_move(), ..Outcome::default() };
        Self { system, around, method, observer, origin, outcome }
    }

    fn load_velocities(&mut self) {
        let System { movers, now, .. } = self.system;
        for (relative, velocity) in movers.velocity.iter_mut().zip(&now.velocities) {
            *relative = narrow(velocity - self.observer.start_velocity, relative[3]);
        }
        self.carry_pins(self.observer.start_velocity);
    }

    /// The kick at `time`, in s from the start of the frame, and the drift that follows it.
    fn substep(&mut self, substep: Substep, time: f64) {
        let (crew, duration) = (self.around.crew, f64::from(substep.duration));
        let observer_before = self.observer.velocity(time - f64::from(substep.velocity_age()));
        let observer_after = self.observer.velocity(time + 0.5 * duration);
        if self.keeps_earlier(substep) {
            self.system.earlier.copy_from_slice(&self.system.movers.velocity);
        }
        self.system.links.damp(crew, &mut self.system.movers, substep);
        self.system.drag.before_kick(&mut self.system.movers, observer_before, substep);
        self.carry_pins(observer_after);
        self.system.links.spring(crew, &mut self.system.movers, substep, self.method);
        self.apply_forces(substep, time, observer_after);
        for iteration in 0..self.around.settings.iterations {
            self.project(substep, iteration == 0);
        }
        self.system.drag.after_kick(&mut self.system.movers, observer_after, substep);
        self.drift(substep, time + duration);
    }

    fn keeps_earlier(&self, substep: Substep) -> bool {
        let bouncy =
            self.around.colliders.iter().any(|collider| self.system.bouncy || collider.surface.restitution > 0.0);
        bouncy || substep.closes()
    }

    /// To a falling observer it is the pins that accelerate, so this is where gravity acts.
    fn carry_pins(&mut self, observer: Vector) {
        let System { pins, movers, now, .. } = self.system;
        for pin in pins {
            let node = pin.node as usize;
            movers.set_velocity(node, (pin.target - now.positions[node]) / self.around.settings.seconds - observer);
        }
    }

    fn apply_forces(&mut self, substep: Substep, time: f64, observer: Vector) {
        let System { forces, grab, movers, now, mass, .. } = self.system;
        for (node, force) in forces.iter().enumerate() {
            movers.push(node, force * f64::from(substep.kick_time()));
        }
        if let Some(grab) = grab {
            let node = grab.node as usize;
            let position = now.positions[node] + self.observer.shift(time) + movers.shift_of(node);
            let hand =
                grab.hand(now.positions[node], (time + f64::from(substep.duration)) / self.around.settings.seconds);
            self.outcome.work +=
                grab.pull(movers, hand - position, movers.velocity_of(node) + observer, *mass, substep);
        }
    }

    /// One pass over the limits and the links. Leaves each group's overshoot in `errors`.
    fn project(&mut self, substep: Substep, damp: bool) {
        let System { joints, links, movers, now, errors, .. } = self.system;
        errors.fill(0.0);
        for joint in joints.iter() {
            let error = &mut errors[joint.group as usize];
            *error = error.max(joint.project(&now.positions, movers, substep, damp));
        }
        if self.method.sweep == Sweep::Symmetric {
            for joint in joints.iter().rev().skip(1) {
                joint.project(&now.positions, movers, substep, false);
            }
        }
        self.outcome.load = self.outcome.load.max(links.project(self.around.crew, movers, substep, self.method));
    }

    /// Moves the nodes until `time`, and out of the colliders. Returns the greatest depth, in m.
    fn drift(&mut self, substep: Substep, time: f64) -> f32 {
        let keeps_earlier = self.keeps_earlier(substep);
        let System { movers, earlier, starts, surfaces, count, .. } = self.system;
        let Surroundings { crew, colliders, .. } = *self.around;
        let (origin, observer) = (self.origin, self.observer);
        // The greatest depth in a collider that is still, and in one that moves.
        let run = |(index, (shift, velocity)): (usize, (&mut [Quad], &mut [Quad]))| {
            let first = index * NODES_IN_A_RUN;
            let count = count.saturating_sub(first).min(NODES_IN_A_RUN);
            crew.vectors.run(4 * count, Drift { shift, velocity, duration: substep.duration });
            let mut depths = [0.0; 2];
            for collider in colliders {
                let obstacle = &Obstacle::new(collider, origin, &observer, substep, time);
                let (start, surface, earlier) =
                    (&starts[first..], &surfaces[first..], keeps_earlier.then(|| &earlier[first..]));
                let collide = Collide { obstacle, substep, shift, velocity, earlier, start, surface, count };
                let depth = &mut depths[usize::from(collider.velocity != Vector::zeros())];
                *depth = crew.vectors.run(count, collide).larger(*depth);
            }
            depths
        };
        let deeper = |a: [f32; 2], b: [f32; 2]| [a[0].larger(b[0]), a[1].larger(b[1])];
        let [still, moving] = if crew.threads > 1 && *count >= NODES_WORTH_SHARING {
            let runs = movers.shift.par_chunks_mut(NODES_IN_A_RUN).zip(movers.velocity.par_chunks_mut(NODES_IN_A_RUN));
            runs.enumerate().with_min_len(*count / NODES_IN_A_RUN / crew.threads).map(run).reduce(|| [0.0; 2], deeper)
        } else {
            let runs = movers.shift.chunks_mut(NODES_IN_A_RUN).zip(movers.velocity.chunks_mut(NODES_IN_A_RUN));
            runs.enumerate().map(run).fold([0.0; 2], deeper)
        };
        self.outcome.driven |= moving > 0.0;
        self.outcome.touched |= still.max(moving) > 0.0;
        still.max(moving)
    }

    fn store_positions(&mut self, seconds: f64) {
        let System { now, next, movers, pins, forces, count, .. } = self.system;
        let fall = self.observer.shift(seconds);
        for ((next, now), &shift) in next.positions[..*count].iter_mut().zip(&now.positions).zip(&movers.shift) {
            *next = now + (fall + widen(shift));
        }
        for pin in pins {
            next.positions[pin.node as usize] = pin.target;
        }
        let moves = next.positions.iter().zip(&now.positions).map(|(next, now)| next - now);
        self.outcome.work += moves.zip(forces).map(|(moved, force)| moved.dot(force)).sum::<f64>();
    }

    fn store_velocities(&mut self) {
        let System { now, next, movers, earlier, pins, count, .. } = self.system;
        let seconds = self.around.settings.seconds;
        let fall = self.observer.velocity(seconds);
        for ((next, &before), &after) in next.velocities[..*count].iter_mut().zip(&*earlier).zip(&movers.velocity) {
            *next = fall + (widen(before) + widen(after)) * 0.5;
        }
        for pin in pins {
            next.velocities[pin.node as usize] = (pin.target - now.positions[pin.node as usize]) / seconds;
        }
    }

    fn finish(self) -> Outcome {
        let System { links, next, errors, masses, .. } = self.system;
        links.survey(self.around.crew, &next.positions);
        for (error, strain) in errors.iter_mut().zip(&links.strains) {
            *error = error.max(strain.rms());
        }
        Outcome { energy: Energy::of(next, masses, self.around.gravity, links.elastic_energy), ..self.outcome }
    }
}
