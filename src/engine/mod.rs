//! The simulation itself. It knows nodes by index, and nothing of names, files or JSON.

mod beams;
mod bends;
mod cells;
mod collide;
mod crowd;
mod fluid;
mod forces;
mod island;
mod lanes;
mod leashes;
mod limits;
mod links;
pub mod particles;
mod parts;
mod simulation;
mod skeleton;
mod slides;
mod substep;
mod wheels;

pub use beams::{History, Mishap};
pub use collide::{Body, Collider, Hull, Kin, Outline, Touch};
pub use fluid::{Gusts, Medium, Water, Wetted};
pub use island::{Arrival, Blueprint, Habits, Island, Memory, Shortfall, Source};
pub use lanes::{MAX_WIDTH, Vectors};
pub use leashes::Leash;
pub use links::Strain;
pub use parts::{Acts, Beam, Bend, Bone, Cell, Filter, Joint, Limit, Link, Node, Party, Shock, Slide, Surface, Wheel};
pub use simulation::{Simulation, Tangle};
pub use skeleton::MUSCLE_LAG;
use substep::{Movers, Round, Substep};

use crate::geometry::Vector;

/// The means for a step. They change how fast it is, and never its result.
#[derive(Clone, Copy, Debug)]
pub struct Crew {
    pub vectors: Vectors,
    /// Above one, the step must run inside a rayon pool.
    pub threads: usize,
}

/// How hard the solver works.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The length of a frame, in s.
    pub seconds: f64,
    /// That, over the length of a usual one.
    pub share: f64,
    /// The largest RMS strain of a group's rigid links, and the largest overshoot of its limits
    /// in radians, at the end of a frame.
    pub tolerance: f64,
    pub max_substeps: u32,
    /// Fixes the work, whatever the strain.
    pub fixed_substeps: Option<u32>,
    /// Passes of projection in a substep.
    pub iterations: u32,
    pub sleep: bool,
}

impl Settings {
    fn most_substeps(&self) -> u32 {
        self.fixed_substeps.unwrap_or(self.max_substeps)
    }
}

/// Everything outside an island that its step depends on.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub settings: &'a Settings,
    /// In m/s².
    pub gravity: Vector,
    pub medium: &'a Medium,
    /// The world's, at the start of the frame, in s.
    pub time: f64,
    pub colliders: &'a [Collider],
    pub crew: Crew,
}
