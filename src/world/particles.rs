//! Emits particles, moves them, and reads them.

use nalgebra::{Point3, Vector3};
use serde::{Deserialize, Serialize};

use super::World;
use super::clock::Span;
use crate::engine::particles::{self, Flow};
use crate::engine::smoke::{Air, Weather};
use crate::engine::{Simulation, Surface};
use crate::geometry::Vector;
use crate::shapes::Emitter;

/// A particle, as it is now.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Particle {
    /// Its emitter's index in the rig.
    pub emitter: usize,
    /// In m.
    pub position: Point3<f64>,
    /// In m/s.
    pub velocity: Vector3<f64>,
    /// In s.
    pub age: f64,
    /// Across, in m.
    pub size: f64,
    /// In degrees.
    pub rotation: f64,
    /// Red, green, blue and opacity, each from 0 to 1.
    pub color: [f64; 4],
}

/// One emitter's particles. This is part of the snapshot format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spray {
    pub particles: Vec<particles::Particle>,
    pub born: u64,
    pub air: Air,
}

impl Spray {
    /// Emits what is due in a frame, and moves all of them through it. `gravity` is in m/s², and `wind` in m/s.
    fn advance(
        &mut self,
        emitter: &Emitter,
        Span { start, end, .. }: Span,
        gravity: Vector,
        wind: Vector,
        simulation: &Simulation,
    ) {
        let own = &emitter.written;
        // Each is born at its own instant, so that a stream is even at any rate. None is born that would not outlive the frame.
        let due = (own.rate * start.max(end - own.lifetime.ends()[1])).ceil() as u64..(own.rate * end).ceil() as u64;
        let bursts = own.bursts.iter().filter(|burst| (start..end).contains(&burst.time));
        let times = due
            .map(|index| index as f64 / own.rate)
            .chain(bursts.flat_map(|burst| std::iter::repeat_n(burst.time, burst.count as usize)));
        for time in times {
            let (birth, serial) = (emitter.birth(self.born), self.born);
            self.particles.push(particles::Particle {
                position: birth.position,
                velocity: birth.velocity,
                age: start - time,
                lifetime: birth.lifetime,
                serial,
            });
            self.born += 1;
        }
        let surface = Surface { friction: own.friction, restitution: own.restitution };
        let mut flow = Flow { gravity: gravity * own.weight, wind, drag: own.drag, surface, filter: emitter.filter() };
        if let Some(smoke) = emitter.smoke() {
            let weather = Weather { seconds: end - start, gravity, wind };
            self.air.advance(&smoke, &self.particles, weather, simulation);
            self.air.carry(&smoke, &mut self.particles, own.drag, weather);
            flow = Flow { gravity: Vector::zeros(), drag: 0.0, ..flow };
        }
        particles::advance(&mut self.particles, flow, end - start, &simulation.colliders);
    }

    #[cfg(feature = "viewer")]
    pub fn bytes(&self) -> usize {
        size_of_val(&self.particles[..]) + self.air.bytes()
    }
}

impl World {
    /// The live particles: each emitter's in turn, oldest first.
    pub fn particles(&self) -> impl Iterator<Item = Particle> {
        self.sprays.iter().zip(&self.scene.emitters).enumerate().flat_map(|(emitter, (spray, source))| {
            spray.particles.iter().map(move |&particles::Particle { position, velocity, age, lifetime, serial }| {
                let (size, rotation, color) = source.look(serial, age, age / lifetime);
                Particle { emitter, position: position.into(), velocity, age, size, rotation, color }
            })
        })
    }

    pub(super) fn spray(&mut self, span: Span) {
        let (gravity, wind) = (self.gravity, self.medium.wind_at(0.5 * (span.start + span.end)));
        for (spray, emitter) in self.sprays.iter_mut().zip(&self.scene.emitters) {
            spray.advance(emitter, span, gravity, wind, &self.simulation);
        }
    }
}
