//! Picks out the nodes that a drift would take into a solid collider, in vector lanes.

use super::nodes::Block;
use super::solid::Solid;
use crate::engine::SolverState;
use crate::engine::simd::{Kernel, Lanes, MAX_WIDTH, Triple};

/// The most nodes that are taken at a time.
pub const SIFTED: usize = u128::BITS as usize;

/// Returns a bit for each of `count` nodes from `first` on.
pub struct Sift<'a> {
    pub solid: &'a Solid,
    pub blocks: &'a [Block],
    pub state: &'a SolverState,
    pub first: usize,
    pub count: usize,
    /// Of the drift, in s.
    pub duration: f32,
    /// Those that would end within this of it count too, in m.
    pub margin: f32,
}

impl Kernel for Sift<'_> {
    type Output = u128;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> u128 {
        let mut hits = 0;
        for place in (0..self.count).step_by(L::WIDTH) {
            let node = self.first + place;
            let (block, lane) = (&self.blocks[node / MAX_WIDTH], node % MAX_WIDTH);
            let (displacement, _) = Triple::<L>::zip(cpu, &self.state.displacement[node..]);
            let (velocity, _) = Triple::<L>::zip(cpu, &self.state.velocity[node..]);
            let end = Triple::load(cpu, &block.start, lane) + (displacement + velocity * L::splat(cpu, self.duration));
            let depth = L::load(cpu, &block.radius[lane..]) - self.solid.distance(cpu, end).0;
            hits |= u128::from(L::bits(L::splat(cpu, -self.margin).less(depth))) << place;
        }
        hits & u128::MAX >> (SIFTED - self.count)
    }
}
