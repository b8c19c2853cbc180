//! Rods that have as many edges as each other, side by side in lanes.
//!
//! A row is an edge and the joint after it. There is a frame beyond each end, which does not spin. At a pin it is the pin's own, and
//! in a loop it is the first edge again.

use super::frame::Frame;
use crate::engine::simd::{Column, Lanes, MAX_WIDTH, Places, Quad, Triple};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    First,
    Last,
}

/// What a row is made of.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Material {
    /// At rest, in 1/m; zero for the frame of a pin that the rod swings about, which follows no edge.
    pub inverse_length: Column,
    /// In N·m per radian.
    pub twisting: Column,
    pub bending: Column,
    /// The joint's curvature at rest, in the material frame of each of its edges.
    pub rests: [[Column; 3]; 2],
    /// The edge's nodes.
    pub from: Places,
    pub to: Places,
}

/// How a row lies.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lay {
    tangent: [Column; 3],
    director: [Column; 3],
    /// In radians. It may be many turns.
    pub twist: Column,
}

impl Lay {
    #[inline(always)]
    pub fn frame<L: Lanes>(&self, cpu: L::Cpu, lane: usize) -> Frame<L> {
        Frame { tangent: Triple::load(cpu, &self.tangent, lane), director: Triple::load(cpu, &self.director, lane) }
    }

    #[inline(always)]
    pub fn set_frame<L: Lanes>(&mut self, lane: usize, frame: Frame<L>) {
        frame.tangent.store(&mut self.tangent, lane);
        frame.director.store(&mut self.director, lane);
    }
}

/// What a batch carries from frame to frame.
#[derive(Clone)]
pub struct State {
    pub lays: Vec<Lay>,
    /// What it put on the pins at its two ends in the frame, in N·m.
    pub torques: [[Column; 3]; 2],
}

/// What is worked out for a row.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Work {
    /// From the edge's first node to its second, as last measured, in m.
    pub start: [Column; 3],
    /// The same in the kick, over its length at rest; and 1 over its length then, in 1/m.
    pub stretch: [Column; 3],
    pub inverse_length: Column,
    /// In N·m, N·m per radian, and radians.
    pub torque: [Column; 3],
    pub stiffness: Column,
    pub spin: Column,
    /// On its second node, in N·s: in the frame so far, and in the kick. The first is given the opposite.
    pub borne: [Column; 3],
    pub impulses: [Quad; MAX_WIDTH],
}

#[derive(Clone)]
pub struct Batch {
    /// How many lanes are in use.
    pub count: usize,
    /// Whether its rods are straight at rest and have a free end. They then unwind at once, and their frames put no force on them.
    pub is_passive: bool,
    /// At each end: one if nothing holds it, and otherwise zero.
    pub is_free: [Column; 2],
    pub materials: Vec<Material>,
    pub work: Vec<Work>,
    /// At the start of the frame, and at the last kick.
    pub state: State,
    pub tried: State,
    /// Of each, as last measured at the end of an attempt, in J.
    pub energies: Column,
}

/// The rows at an end of a rod.
pub struct Tip {
    /// Of the frame beyond it, of the edge that is next to that, and of the joint between.
    pub beyond: usize,
    pub edge: usize,
    pub joint: usize,
}

impl Batch {
    /// With no rod yet.
    pub fn new(rows: usize, is_passive: bool) -> Self {
        let state = State { lays: vec![Lay::default(); rows], torques: Default::default() };
        Self {
            count: 0,
            is_passive,
            is_free: Default::default(),
            materials: vec![Material::default(); rows],
            work: vec![Work::default(); rows],
            tried: state.clone(),
            state,
            energies: Column::default(),
        }
    }

    #[inline(always)]
    pub fn tip(&self, end: End) -> Tip {
        let last = self.materials.len() - 1;
        match end {
            End::First => Tip { beyond: 0, edge: 1, joint: 0 },
            End::Last => Tip { beyond: last, edge: last - 1, joint: last - 1 },
        }
    }
}
