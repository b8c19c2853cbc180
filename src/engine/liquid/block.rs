//! What a substep works out for each particle, stored for the kernels' lanes.

use super::neighbours::Neighbours;
use crate::engine::simd::{Column, MAX_WIDTH};
use crate::engine::{Chunks, NODES_IN_A_RUN};

/// Of consecutive particles.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Block {
    /// In m³/kg.
    pub inverse_density: Column,
    /// The share of the space around it that is filled, less 1.
    pub compression: Column,
    /// How that changes as it moves, in 1/m.
    pub gradient: [Column; 3],
    /// The sum of the squares of how it changes as each neighbour moves, in 1/m².
    pub neighbour_squares: Column,
    /// What viscosity and surface tension give it in the kick, in m/s.
    pub gain: [Column; 3],

    /// In the pressure's equation, in 1/s: what is asked of it, and how fast walls close on it.
    pub bias: Column,
    pub wall_rate: Column,
    /// The most that walls give way to a unit of its pressure's impulse, in 1/(Pa·s²).
    pub wall_compliance: Column,
    /// The impulse of its pressure, and the last change in that, in Pa·s.
    pub pressure: Column,
    pub step: Column,
}

pub fn in_runs(blocks: &mut [Block]) -> Chunks<&mut [Block]> {
    Chunks(blocks, NODES_IN_A_RUN / MAX_WIDTH)
}

/// What a thread takes at a time.
#[derive(Default)]
pub struct Run {
    pub neighbours: Neighbours,
    /// The fastest that any two close on each other, in m/s.
    pub top_approach: f32,
    /// Of surface tension, in J.
    pub surface_energy: f64,
}
