//! What a loop goes over: lists that can be cut between their blocks, and tuples of those side by side.
//!
//! These stand in for rayon's iterators, which are not inlined, and so cost a small body a twentieth of its time.

use std::ops::RangeFrom;

/// A pass over nodes takes this many at a time, which stay in the fastest cache.
pub const NODES_IN_A_RUN: usize = 512;
/// The same, in blocks of vector lanes.
pub const BLOCKS_IN_A_RUN: usize = NODES_IN_A_RUN / crate::engine::simd::MAX_WIDTH;

pub trait Blocks: Send + Sized {
    type Block;

    fn count(&self) -> usize;
    /// The first this many blocks, and the rest.
    fn split(self, count: usize) -> (Self, Self);
    /// Of a list that has been cut down to one.
    fn only(self) -> Self::Block;
}

/// A slice in blocks of a given length, but for the last.
pub struct Chunks<S>(pub S, pub usize);

/// Something of each node, a run at a time.
#[inline(always)]
pub fn runs<T>(of_each: &[T]) -> Chunks<&[T]> {
    Chunks(of_each, NODES_IN_A_RUN)
}

#[inline(always)]
pub fn runs_mut<T>(of_each: &mut [T]) -> Chunks<&mut [T]> {
    Chunks(of_each, NODES_IN_A_RUN)
}

macro_rules! chunks {
    ($slice:ty, $split:ident, $bound:ident) => {
        impl<'a, T: $bound> Blocks for Chunks<$slice> {
            type Block = $slice;

            #[inline(always)]
            fn count(&self) -> usize {
                self.0.len().div_ceil(self.1)
            }
            #[inline(always)]
            fn split(self, count: usize) -> (Self, Self) {
                let middle = self.0.len().min(count * self.1);
                let (front, back) = self.0.$split(middle);
                (Self(front, self.1), Self(back, self.1))
            }
            #[inline(always)]
            fn only(self) -> $slice {
                self.0
            }
        }
    };
}
chunks!(&'a [T], split_at, Sync);
chunks!(&'a mut [T], split_at_mut, Send);

/// Each item is a block.
impl<'a, T: Send> Blocks for &'a mut [T] {
    type Block = &'a mut T;

    #[inline(always)]
    fn count(&self) -> usize {
        self.len()
    }
    #[inline(always)]
    fn split(self, count: usize) -> (Self, Self) {
        self.split_at_mut(count)
    }
    #[inline(always)]
    fn only(self) -> &'a mut T {
        &mut self[0]
    }
}

/// Numbers the blocks beside it.
impl Blocks for RangeFrom<usize> {
    type Block = usize;

    #[inline(always)]
    fn count(&self) -> usize {
        usize::MAX
    }
    #[inline(always)]
    fn split(self, count: usize) -> (Self, Self) {
        (self.start.., self.start + count..)
    }
    #[inline(always)]
    fn only(self) -> usize {
        self.start
    }
}

/// A tuple has as many blocks as its shortest list.
macro_rules! side_by_side {
    ($($list:ident $index:tt),*) => {
        impl<$($list: Blocks),*> Blocks for ($($list,)*) {
            type Block = ($($list::Block,)*);

            #[inline(always)]
            fn count(&self) -> usize {
                usize::MAX$(.min(self.$index.count()))*
            }
            #[inline(always)]
            fn split(self, count: usize) -> (Self, Self) {
                let halves = ($(self.$index.split(count),)*);
                (($(halves.$index.0,)*), ($(halves.$index.1,)*))
            }
            #[inline(always)]
            fn only(self) -> Self::Block {
                ($(self.$index.only(),)*)
            }
        }
    };
}
side_by_side!(A 0, B 1);
side_by_side!(A 0, B 1, C 2);
side_by_side!(A 0, B 1, C 2, D 3);
