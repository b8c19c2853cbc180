//! One substep of Verlet's method, and the nodes as it sees them.
//!
//! A substep is a kick, which changes velocities, and then a drift, which moves the nodes.
//! Velocities therefore belong to the middle of a drift. A frame of `n` substeps has `n + 1`
//! kicks: it opens with half of one, and its final velocity is the mean of those before and after
//! a closing one. So between frames, positions and velocities belong to the same instant.

use super::Vector;
use crate::engine::simd::{Kernel, Lanes, Quad};

#[derive(Clone, Copy, Debug)]
pub struct Substep {
    /// In s.
    pub duration: f32,
    /// The share of a whole kick that this one is.
    pub kick: f32,
    /// The share of this kick that belongs to this frame.
    pub counted: f32,
    /// The share of the error that the frame started with that links are not yet asked to remove.
    pub forgiven: f32,
    /// Whether it is the last of the frame, whose drift only looks ahead.
    pub closes: bool,
}

impl Substep {
    /// Kick `index` of a frame of `count` substeps, from 0 to `count`.
    ///
    /// Error that projection has not removed acts as a spring of stiffness mass / substep², so
    /// shorter substeps would throw the nodes. When they are shorter than the last frame's, of
    /// `last_duration` seconds, the frame starts with the same forces and winds in the rest.
    pub fn new(seconds: f64, count: u32, index: u32, last_duration: f64) -> Self {
        let duration = seconds / f64::from(count);
        let shortening = duration / last_duration.max(duration);
        let remaining = f64::from(count.saturating_sub(index + 1)) / f64::from(count);
        let kick = if index == 0 { 0.5 } else { 1.0 };
        Self {
            duration: duration as f32,
            forgiven: ((1.0 - shortening * shortening) * remaining) as f32,
            kick,
            counted: if index == count { 0.5 } else { 1.0 },
            closes: index == count,
        }
    }

    pub fn opens(self) -> bool {
        self.kick < 1.0
    }

    /// How long forces act for, in s.
    #[inline(always)]
    pub fn kick_time(self) -> f32 {
        self.duration * self.kick
    }

    /// How much older than the positions the velocities are before this kick, in s.
    #[inline(always)]
    pub fn velocity_age(self) -> f32 {
        self.duration * (self.kick - 0.5)
    }
}

/// Which pass of projection one is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    /// In a kick. Only the first applies what is a force, and not a constraint.
    First,
    Later,
    /// Before a body's first frame.
    Relaxing,
}

/// The observer for whom a frame is solved: it starts with one of the component's nodes, and falls
/// freely. Free nodes then need no gravity, and their numbers stay small enough for `f32`.
#[derive(Clone, Copy, Debug, Default)]
pub struct FreeFall {
    /// At the start of the frame, in m/s.
    pub start_velocity: Vector,
    /// In m/s².
    pub gravity: Vector,
}

impl FreeFall {
    pub fn velocity(&self, time: f64) -> Vector {
        self.start_velocity + self.gravity * time
    }

    pub fn displacement(&self, time: f64) -> Vector {
        self.velocity(0.5 * time) * time
    }
}

/// The nodes during a frame, relative to its [`FreeFall`].
#[derive(Clone)]
pub struct SolverState {
    /// Displacement since the start of the frame, in m. The fourth number is zero.
    pub displacement: Vec<Quad>,
    /// In m/s. The fourth number is the inverse mass, in 1/kg.
    pub velocity: Vec<Quad>,
}

impl SolverState {
    #[inline(always)]
    pub fn displacement_of(&self, node: usize) -> Vector {
        widen(self.displacement[node])
    }

    #[inline(always)]
    pub fn velocity_of(&self, node: usize) -> Vector {
        widen(self.velocity[node])
    }

    #[inline(always)]
    pub fn inverse_mass_of(&self, node: usize) -> f64 {
        self.velocity[node][3].into()
    }

    #[inline(always)]
    pub fn set_velocity(&mut self, node: usize, velocity: Vector) {
        self.velocity[node] = narrow(velocity, self.velocity[node][3]);
    }

    /// The impulse is in N·s.
    #[inline(always)]
    pub fn push(&mut self, node: usize, impulse: Vector) {
        self.set_velocity(node, self.velocity_of(node) + impulse * self.inverse_mass_of(node));
    }
}

#[inline(always)]
pub fn widen([x, y, z, _]: Quad) -> Vector {
    Vector::new(x.into(), y.into(), z.into())
}

#[inline(always)]
pub fn narrow(vector: Vector, fourth: f32) -> Quad {
    let [[x, y, z]] = vector.data.0;
    [x as f32, y as f32, z as f32, fourth]
}

/// Speeds far below this are dropped, in m/s.
const NEGLIGIBLE_SPEED: f32 = 1.2e-4;

/// Moves nodes at their velocities for `duration` seconds. They come in fours.
pub struct Drift<'a> {
    pub displacement: &'a mut [Quad],
    pub velocity: &'a mut [Quad],
    pub duration: f32,
}

impl Kernel for Drift<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let h = self.duration;
        let (times, units) = ([[h, h, h, 0.0]; 4], [[NEGLIGIBLE_SPEED, NEGLIGIBLE_SPEED, NEGLIGIBLE_SPEED, 0.0]; 4]);
        let (displacements, _) = self.displacement.as_flattened_mut().as_chunks_mut::<16>();
        let (velocities, _) = self.velocity.as_flattened_mut().as_chunks_mut::<16>();
        for (displacement, velocity) in displacements.iter_mut().zip(velocities) {
            for at in (0..16).step_by(L::WIDTH) {
                let speed = L::load(cpu, &velocity[at..]).flushed(L::load(cpu, &units.as_flattened()[at..]));
                speed.store(&mut velocity[at..]);
                let step = speed * L::load(cpu, &times.as_flattened()[at..]);
                (L::load(cpu, &displacement[at..]) + step).store(&mut displacement[at..]);
            }
        }
    }
}
