//! The simulation itself. It knows nodes by index, and nothing of names, files or JSON.

mod blow;
mod collision;
mod colouring;
mod component;
pub mod constraints;
mod contact;
mod energy;
mod executor;
mod friction;
#[cfg(feature = "gpu")]
mod gpu;
mod hysteresis;
mod liquid;
mod medium;
mod nodes;
pub mod particles;
mod parts;
mod resident;
mod rigid;
mod simd;
pub mod smoke;
mod solver;
mod step_control;
mod substep;

use collision::ColliderTree;
pub use collision::{Body, Collider, CollisionMesh, Kin, Outline, Touch};
pub use component::{Arrival, Blueprint, Component, ComponentState, FirstWarmStart, Source, WarmStart};
use executor::{BLOCKS_IN_A_RUN, Chunks, NODES_IN_A_RUN, runs, runs_mut};
pub use executor::{Executor, SharedTime};
use hysteresis::{Hysteresis, SetReading};
pub use liquid::CLEARANCE;
pub use medium::{Gusts, Medium, Water};
use nodes::SolverState;
pub use parts::{Acts, Filter, Link, Liquid, Node, Outfit, Party, Surface};
pub use simd::{MAX_WIDTH, Vectors};
pub use solver::{Accelerator, InitialOverlap, Simulation, Stop};
pub use step_control::Shortfall;
use substep::{Method, Round, Substep, Sweep};
#[cfg(feature = "gpu")]
pub use {gpu::Card, gpu::Traffic, solver::GpuSolver};

use crate::geometry::Vector;

/// In m/s². Loads are judged against weights on Earth, whatever the world's gravity.
const EARTH_GRAVITY: f64 = 9.81;

/// Why a component is left to the CPU and not given to an [`Accelerator`], in words that follow "it".
pub type Hindrance = &'static str;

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
    /// The share of a weight that mass scaling may add to what bears it.
    fn mass_scaling_share(&self) -> f64 {
        /// However loose the tolerance.
        const MOST: f64 = 0.01;
        self.tolerance.min(MOST)
    }

    fn most_substeps(&self) -> u32 {
        self.fixed_substeps.unwrap_or(self.max_substeps)
    }
}

/// Everything outside a component that its step depends on.
#[derive(Clone, Copy)]
pub struct StepContext<'a> {
    pub settings: &'a Settings,
    /// In m/s².
    pub gravity: Vector,
    pub medium: &'a Medium,
    /// The world's, at the start of the frame, in s.
    pub time: f64,
    pub colliders: &'a [Collider],
    pub collider_tree: &'a ColliderTree,
    pub executor: Executor<'a>,
}

impl<'a> StepContext<'a> {
    /// The colliders that may not stay still in the frame.
    fn movers(&self) -> impl Iterator<Item = &'a Collider> + use<'a> {
        let colliders = self.colliders;
        self.collider_tree.movers.iter().map(move |&index| &colliders[index as usize])
    }
}
