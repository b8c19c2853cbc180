//! Runs a kernel over every batch of a set of links, on one thread or several.
//!
//! Kernels reach their nodes by unchecked offset, and threads write to one array of velocities.
//! That is sound because [`ColouredGraph::new`] checks that every offset is in range and that no node
//! appears in two batches of one colour, nothing changes the offsets afterwards, and only batches
//! of one colour run at the same time.
#![allow(unsafe_code)]

use std::ops::Range;

use super::batch::{Batch, occupied};
use super::packing::Layout;
use super::resident::{ResidentSweep, Wiring};
use super::rows::{Offset, Scratch, StrandKernel, StrandNodes};
use crate::engine::colouring::{Shared, assert_disjoint};
use crate::engine::simd::{Kernel, Lanes, MAX_WIDTH, prefetch};
use crate::engine::{Chunks, Executor, Link, SolverState, Sweep};

/// Where a link is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Seat {
    pub colour: usize,
    /// Among all of the graph's.
    pub batch: usize,
    pub slot: usize,
}

#[derive(Clone)]
struct WiredBatch {
    batch: Batch,
    /// The node in each slot.
    nodes: Vec<Offset>,
}

impl AsMut<Batch> for WiredBatch {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut Batch {
        &mut self.batch
    }
}

#[derive(Clone)]
pub struct ColouredGraph {
    /// Colour by colour, and the places of each colour's.
    batches: Vec<WiredBatch>,
    colours: Vec<Range<usize>>,
    /// One more than the highest node index.
    reach: usize,
    /// Of each batch, if each is a whole colour whose nodes can stay in registers.
    resident: Option<Vec<Wiring>>,
    /// One for each thread.
    spaces: Vec<Space>,
}

/// What one thread has to itself during a sweep.
#[derive(Clone)]
#[repr(align(128))]
struct Space {
    scratch: Scratch,
    /// Of what the kernel has returned.
    peak: f32,
}

impl ColouredGraph {
    /// Nodes are given their final `number`; padding uses spare nodes, numbered after those.
    /// Layouts are cut into batches of at most `width` lanes.
    pub fn new(colours: &[Vec<Layout>], links: &[Link], groups: &[u32], number: &[u32], width: usize) -> Self {
        let (mut batches, mut places) = (Vec::new(), Vec::new());
        for layouts in colours {
            let parts = layouts.iter().flat_map(|layout| {
                let group = layout.common_group(groups);
                layout.split(width).map(move |part| (part, group))
            });
            let first = batches.len();
            for ((part, group), spare) in parts.zip(number.len() as u32..) {
                let offset = |node: Option<u32>| Offset::of(node.map_or(spare, |node| number[node as usize]));
                let nodes = part.slots.iter().map(|slot| offset(slot.node)).collect();
                batches.push(WiredBatch { nodes, batch: Batch::new(&part, links, group) });
            }
            places.push(first..batches.len());
        }
        batches.shrink_to_fit();
        let reach = number.len() + places.iter().map(Range::len).max().unwrap_or(0);
        let colours = places.iter().map(|colour| &batches[colour.clone()]);
        let nodes = colours.map(|colour| colour.iter().map(|wired| wired.nodes.iter().map(|at| at.node())));
        assert_disjoint(nodes, reach);
        let wirings = batches.iter().map(|wired| Wiring::of(&wired.nodes, wired.batch.width, number.len()));
        let resident = if batches.len() == places.len() { wirings.collect() } else { None };
        Self { batches, colours: places, reach, resident, spaces: Vec::new() }
    }

    /// How many nodes, spares included, the arrays given to [`ColouredGraph::sweep`] must have.
    pub fn reach(&self) -> usize {
        self.reach
    }

    pub fn colour_count(&self) -> usize {
        self.colours.len()
    }

    pub fn batches(&self) -> impl Iterator<Item = &Batch> {
        self.batches.iter().map(|wired| &wired.batch)
    }

    pub fn batches_mut(&mut self) -> impl Iterator<Item = &mut Batch> {
        self.batches.iter_mut().map(|wired| &mut wired.batch)
    }

    pub fn prefetch(&self) {
        prefetch(&self.batches[..]);
        for WiredBatch { batch, nodes } in &self.batches {
            prefetch(&nodes[..]);
            batch.prefetch();
        }
        self.resident.iter().flatten().for_each(Wiring::prefetch);
        self.spaces.iter().for_each(|space| space.scratch.prefetch());
    }

    /// Visits each link with its seat, its batch and its two nodes.
    pub fn visit_seats(&self, mut visit: impl FnMut(usize, Seat, &Batch, [usize; 2])) {
        for (colour, index) in self.places() {
            let WiredBatch { batch, nodes } = &self.batches[index];
            for (slot, link) in occupied(batch) {
                let ends = [slot - batch.width, slot].map(|slot| nodes[slot].node());
                visit(link, Seat { colour, batch: index, slot }, batch, ends);
            }
        }
    }

    pub fn find(&self, link: usize) -> Option<Seat> {
        self.places().find_map(|(colour, batch)| {
            let slot = self.batches[batch].batch.links.iter().position(|&own| own as usize == link)?;
            Some(Seat { colour, batch, slot })
        })
    }

    #[inline]
    pub fn at(&mut self, seat: Seat) -> (&mut Batch, usize) {
        (&mut self.batches[seat.batch].batch, seat.slot)
    }

    /// Visits each batch with the node in each of its slots, in no set order.
    pub fn for_each(&mut self, executor: Executor, visit: impl Fn(&mut Batch, &[Offset]) + Sync) {
        for colour in &self.colours {
            executor.for_each(&mut self.batches[colour.clone()], |wired| visit(&mut wired.batch, &wired.nodes));
        }
    }

    /// Runs the kernel over every link, and returns the peak of what it returned.
    #[inline]
    pub fn sweep(
        &mut self,
        executor: Executor,
        sweep: Sweep,
        state: &mut SolverState,
        kernel: impl StrandKernel,
    ) -> f32 {
        if self.batches.is_empty() {
            return 0.0;
        }
        let team_size = executor.team_size();
        if self.spaces.len() < team_size {
            self.make_spaces(executor.largest_team_size());
        }
        if let Some(wirings) = &self.resident {
            let (batches, scratch) = (&mut self.batches[..], &mut self.spaces[0].scratch);
            return executor.vectors.run(MAX_WIDTH, ResidentSweep { kernel, batches, wirings, sweep, state, scratch });
        }
        let shared = Shared::new(state, self.reach);
        let run = |batches: &mut [WiredBatch], is_backward: bool, Space { scratch, peak }: &mut Space| {
            let width = batches[0].batch.width;
            *peak =
                peak.larger(executor.vectors.run(width, BatchRun { kernel, batches, is_backward, shared, scratch }));
        };
        if team_size > 1 {
            for colour in sweep.colours(self.colours.len()) {
                let batches = Chunks(&mut self.batches[self.colours[colour].clone()], 1);
                executor.for_each_with(batches, &mut self.spaces, |one, space| run(one, false, space));
            }
        } else {
            // A lone thread need not stop between colours, and a small body's are too short to pay for a call each.
            // The order is still that of `Sweep::colours`.
            let (space, are_alike) =
                (&mut self.spaces[0], |a: &WiredBatch, b: &WiredBatch| a.batch.width == b.batch.width);
            self.batches.chunk_by_mut(are_alike).for_each(|batches| run(batches, false, space));
            if let (Sweep::Symmetric, Some(last)) = (sweep, self.colours.last()) {
                self.batches[..last.start].chunk_by_mut(are_alike).rev().for_each(|batches| run(batches, true, space));
            }
        }
        self.spaces.iter_mut().map(|space| std::mem::take(&mut space.peak)).fold(0.0, Lanes::larger)
    }

    /// The colour and the place of each batch.
    fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        self.colours.iter().enumerate().flat_map(|(colour, places)| places.clone().map(move |place| (colour, place)))
    }

    #[cold]
    fn make_spaces(&mut self, count: usize) {
        // Along a lone strand, there are ten numbers for each slot and for one more.
        let slots = self.batches().map(|batch| batch.links.len()).max().unwrap_or(0);
        self.spaces.resize(count, Space { scratch: Scratch::zeros(slots + slots / 8 + 2, 1), peak: 0.0 });
    }
}

/// Over batches of one width, in turn.
struct BatchRun<'a, K> {
    kernel: K,
    batches: &'a mut [WiredBatch],
    is_backward: bool,
    shared: Shared<'a>,
    scratch: &'a mut Scratch,
}

impl<K: StrandKernel> Kernel for BatchRun<'_, K> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> f32 {
        let (mut batches, mut peak) = (self.batches.iter_mut(), L::splat(cpu, 0.0));
        while let Some(WiredBatch { batch, nodes }) =
            if self.is_backward { batches.next_back() } else { batches.next() }
        {
            assert_eq!(batch.width, L::WIDTH, "the links were arranged for other vectors");
            // SAFETY: see the head of this file. `shared` has the graph's whole reach.
            let nodes = &mut unsafe { StrandNodes::new(nodes, self.shared) };
            peak = peak.larger(self.kernel.run::<L>(cpu, batch, nodes, self.scratch));
        }
        peak.peak()
    }
}
