//! Runs the engine's loops, on one thread or several.
//!
//! A loop is written once, over [`Blocks`] of a few microseconds' work or more.
//! They are cut the same way for any number of threads, which is why the results have the same bits.

mod blocks;
mod team;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;
use blocks::Blocks;
pub use blocks::{BLOCKS_IN_A_RUN, Chunks, NODES_IN_A_RUN, runs, runs_mut};
use team::Team;

use super::Vectors;

const LARGEST_TEAM: usize = 64;

/// The means for a step. They change how fast it is, and never its result.
#[derive(Clone, Copy)]
pub struct Executor<'a> {
    pub vectors: Vectors,
    /// Above one, the step runs inside a rayon pool that has this many.
    pub threads: usize,
    team: Option<&'a Team>,
    shared_time: Option<&'a SharedTime>,
}

/// How long steps have spent in loops that were shared out. The rest of their time is serial.
#[derive(Default)]
pub struct SharedTime {
    nanoseconds: AtomicU64,
}

impl SharedTime {
    pub fn total(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Ordering::Relaxed))
    }
}

impl<'a> Executor<'a> {
    pub fn alone(vectors: Vectors) -> Self {
        Self { vectors, threads: 1, team: None, shared_time: None }
    }

    pub fn in_pool(vectors: Vectors, threads: usize, shared_time: &'a SharedTime) -> Self {
        Self { vectors, threads, team: None, shared_time: Some(shared_time) }
    }

    /// Gives `work` an executor that shares its loops among up to `size` threads.
    pub fn with_team<T: Send>(self, size: usize, work: impl FnOnce(Executor) -> T + Send) -> T {
        match size.min(self.threads).min(LARGEST_TEAM) {
            0 | 1 => work(self),
            size => Team::lead(size, |team| work(Executor { team: Some(team), ..self })),
        }
    }

    /// How many threads may be in one of its loops.
    pub fn team_size(self) -> usize {
        self.team.filter(|team| !team.is_busy()).map_or(1, |team| team.size)
    }

    /// How many working spaces to keep, so that none need be made when its team grows.
    pub fn largest_team_size(self) -> usize {
        if self.team_size() == 1 { 1 } else { self.threads.min(LARGEST_TEAM) }
    }

    /// Counts all of `work` as shared time.
    pub fn as_shared(self, work: impl FnOnce(Self)) {
        let timer = self.shared_time.map(|total| (total, Instant::now()));
        work(Self { shared_time: None, ..self });
        if let Some((total, start)) = timer {
            total.nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        }
    }

    /// Visits each block, in no set order.
    #[inline(always)]
    pub fn for_each<B: Blocks>(self, blocks: B, visit: impl Fn(B::Block) + Sync) {
        self.for_each_with(blocks, &mut [(); LARGEST_TEAM], |block, ()| visit(block));
    }

    /// Merges what is found in each block, in no set order. So `merge` must not round: a maximum will do, and a sum will not.
    #[inline(always)]
    pub fn reduce<B: Blocks, T: Copy + Send + Sync>(
        self,
        blocks: B,
        none: T,
        find: impl Fn(B::Block) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> T {
        if self.team_size() == 1 {
            let mut found = [none];
            self.for_each_with(blocks, &mut found, |block, own| *own = merge(*own, find(block)));
            return found[0];
        }
        let mut found = ArrayVec::<T, LARGEST_TEAM>::new();
        (0..self.team_size()).for_each(|_| found.push(none));
        self.for_each_with(blocks, &mut found, |block, own| *own = merge(*own, find(block)));
        found.iter().copied().fold(none, &merge)
    }

    /// Visits each block with the thread's own working space. There must be [one for each](Self::team_size).
    #[inline(always)]
    pub fn for_each_with<B: Blocks, S: Send>(
        self,
        blocks: B,
        spaces: &mut [S],
        visit: impl Fn(B::Block, &mut S) + Sync,
    ) {
        let count = blocks.count();
        if let Some(team) = self.team.filter(|team| count > 1 && !team.is_busy()) {
            return self.share_out(team, blocks, spaces, &visit);
        }
        let mut rest = blocks;
        for _ in 0..count {
            let first;
            (first, rest) = rest.split(1);
            visit(first.only(), &mut spaces[0]);
        }
    }

    /// Each seat has the same share of the blocks every time, so that they stay in its cache. It works through its own from the
    /// front, and then takes what is left of the others' from the back.
    #[inline(never)]
    fn share_out<B: Blocks, S: Send>(
        self,
        team: &Team,
        blocks: B,
        spaces: &mut [S],
        visit: &(impl Fn(B::Block, &mut S) + Sync),
    ) {
        let mut all = Share { count: blocks.count(), blocks: Some(blocks) };
        let mut seats = ArrayVec::<Seat<B, S>, LARGEST_TEAM>::new();
        for (seat, space) in spaces[..team.size].iter_mut().enumerate() {
            let count = all.count.div_ceil(team.size - seat);
            seats
                .push(Seat { share: Share { blocks: all.take(count, End::Front), count }.into(), space: space.into() });
        }
        let job = |own: usize| {
            let mut space = seats[own].space.lock().unwrap_or_else(PoisonError::into_inner);
            for seat in (own..seats.len()).chain(0..own) {
                let end = if seat == own { End::Front } else { End::Back };
                let next = || seats[seat].share.lock().unwrap_or_else(PoisonError::into_inner).take(1, end);
                std::iter::from_fn(next).for_each(|block| visit(block.only(), &mut space));
            }
        };
        self.as_shared(|_| team.run(&job));
    }
}

/// Each has cache lines to itself.
#[repr(align(128))]
struct Seat<'a, B, S> {
    share: Mutex<Share<B>>,
    space: Mutex<&'a mut S>,
}

/// The blocks that are left, and how many they are.
struct Share<B> {
    blocks: Option<B>,
    count: usize,
}

#[derive(Clone, Copy)]
enum End {
    Front,
    Back,
}

impl<B: Blocks> Share<B> {
    /// `None` if there are not this many.
    fn take(&mut self, wanted: usize, end: End) -> Option<B> {
        self.count = self.count.checked_sub(wanted)?;
        let (taken, left) = match end {
            End::Front => self.blocks.take()?.split(wanted),
            End::Back => {
                let (left, taken) = self.blocks.take()?.split(self.count);
                (taken, left)
            }
        };
        self.blocks = Some(left);
        Some(taken)
    }
}
