//! What any kernel needs to run on a GPU, through wgpu. Each kind's own kernels are beside it, in a `gpu.rs` and a `.wgsl` file.
//!
//! A kernel gives the same bits from run to run if no sum depends on the order of threads. So forces are [gathered](Pulls) by each
//! node, what is projected goes in colours, and anything else is added up in integers.

mod card;
mod colours;
mod pulls;
mod schedule;
mod submission;
mod table;
mod tree;

use bytemuck::{Pod, Zeroable};
pub use card::{Card, Shader};
pub use colours::Colours;
pub use pulls::{IncidenceTable, Pulls};
pub use schedule::Program;
pub use submission::{Results, Submission, Traffic};
pub use table::{Bound, Table};
pub use tree::{TREE, Tree};

use super::nodes::FreeFall;
use super::{Hindrance, Method, StepContext, Substep, Vector};

/// The source of the nearest points of features.
pub const NEAREST: &str = include_str!("nearest.wgsl");

/// Stands for no index.
pub const NONE: u32 = u32::MAX;

/// Stands for infinity, which WGSL does not promise.
pub const ENDLESS: f32 = 1e30;

/// As in `launch.wgsl`, in m.
pub const CELL: f64 = 1.0 / 1024.0;

/// A `vec3f`. It is aligned to 16 bytes there, so a number or padding follows it in each struct here.
pub type Vec3 = [f32; 3];

/// A [`Shader`]'s constants, under their own names.
macro_rules! constants {
    ($($name:ident),*) => { &[$((stringify!($name), $name as f64)),*] };
}
pub(super) use constants;

pub fn narrow(vector: Vector) -> Vec3 {
    vector.cast().into()
}

pub fn widen(vector: Vec3) -> Vector {
    vector.map(f64::from).into()
}

/// Of one thread, in an attempt that has [hysteresis](super::Hysteresis).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SetHistory {
    takes_set: u32,
    /// Whether it does so when it is pushed, too.
    is_signed: u32,
    start_set: f32,
    /// Of its error.
    peak: f32,
    trough: f32,
    pub latest_set: f32,
    /// What a spring's tension gives: at the start of the frame, and after the latest kick.
    start_given: f32,
    given: f32,
}

impl SetHistory {
    /// `None` is for a thread that takes no set.
    pub fn new(start_set: Option<f32>) -> Self {
        Self { takes_set: start_set.is_some().into(), start_set: start_set.unwrap_or(0.0), ..Self::zeroed() }
    }

    pub fn signed(self, is_signed: bool) -> Self {
        Self { is_signed: is_signed.into(), ..self }
    }

    pub fn giving(self, given: f32) -> Self {
        Self { start_given: given, given, ..self }
    }
}

/// One attempt at a frame. All its nodes are seen by one observer, and measured from one origin.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub substeps: u32,
    /// Of a substep in the last frame, in s.
    pub last_duration: f64,
    pub method: Method,
    pub observer: FreeFall,
    /// In m.
    pub origin: Vector,
    pub context: &'a StepContext<'a>,
}

/// One of its kicks.
#[derive(Clone, Copy)]
pub struct Moment {
    pub index: u32,
    pub substep: Substep,
    /// In s from the start of the frame.
    pub time: f64,
}

impl Attempt<'_> {
    /// Of a substep, in s.
    pub fn duration(&self) -> f64 {
        self.context.settings.seconds / f64::from(self.substeps)
    }

    pub fn moment(&self, index: u32) -> Moment {
        let substep = Substep::new(self.context.settings.seconds, self.substeps, index, self.last_duration);
        Moment { index, substep, time: self.duration() * f64::from(index) }
    }

    pub fn moments(&self) -> impl Iterator<Item = Moment> {
        (0..=self.substeps).map(|index| self.moment(index))
    }
}

/// One component's, with the place of its first node among all that are on the card; or the same of a shape and its points.
pub struct Placed<T> {
    pub first: u32,
    pub own: T,
}

impl<T> Placed<T> {
    /// The one that has a place among all, and what that is among its own.
    pub fn find(all: &[Self], place: usize) -> (&T, usize) {
        let Self { first, own } = &all[all.partition_point(|placed| placed.first as usize <= place) - 1];
        (own, place - *first as usize)
    }
}

pub fn first_that_holds<const N: usize>(hindrances: [(bool, Hindrance); N]) -> Option<Hindrance> {
    hindrances.into_iter().find_map(|(holds, hindrance)| holds.then_some(hindrance))
}
