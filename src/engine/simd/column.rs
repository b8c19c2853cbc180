//! Numbers stored for [`MAX_WIDTH`] things at a time, which vectors of any width take in turns.

use super::{Lanes, MAX_WIDTH, Triple};
use crate::geometry::Vector;

/// One number for each of a block of things.
pub type Column = [f32; MAX_WIDTH];

impl<L: Lanes> Triple<L> {
    /// Of the things from `lane` on.
    #[inline(always)]
    pub fn load(cpu: L::Cpu, [x, y, z]: &[Column; 3], lane: usize) -> Self {
        Self(L::load(cpu, &x[lane..]), L::load(cpu, &y[lane..]), L::load(cpu, &z[lane..]))
    }

    #[inline(always)]
    pub fn store(self, [x, y, z]: &mut [Column; 3], lane: usize) {
        self.0.store(&mut x[lane..]);
        self.1.store(&mut y[lane..]);
        self.2.store(&mut z[lane..]);
    }
}

/// Sets one thing's vector.
#[inline]
pub fn set_lane(columns: &mut [Column; 3], lane: usize, vector: Vector) {
    Triple::<f32>::splat((), vector.cast()).store(columns, lane);
}

/// One thing's vector.
#[inline]
pub fn in_lane(columns: &[Column; 3], lane: usize) -> Vector {
    Triple::<f32>::load((), columns, lane).widened()
}
