//! Runs a kernel over every batch of a set of links, on one thread or several.
//!
//! Kernels reach their nodes by unchecked offset, and threads write to one array of velocities.
//! That is sound because [`ColouredGraph::new`] checks that every offset is in range and that no node
//! appears in two batches of one colour, nothing changes the offsets afterwards, and only batches
//! of one colour run at the same time.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::batch::{Batch, occupied};
use super::packing::Layout;
use super::table::Table;
use crate::engine::colouring::{Shared, assert_disjoint};
use crate::engine::nodes::NodeLanes;
use crate::engine::simd::{Kernel, Lanes, Quad, Triple};
use crate::engine::{Executor, Link, SolverState, Sweep};

/// Working space for the elimination along a strand.
pub type Scratch = Table<9>;

/// A pass over the strands of a batch that changes their nodes' velocities.
pub trait StrandKernel: Copy + Sync {
    /// The batch is `L::WIDTH` wide. Returns a figure whose peak is wanted.
    fn run<L: Lanes>(self, cpu: L::Cpu, batch: &mut Batch, nodes: StrandNodes, scratch: &mut Scratch) -> L;
}

/// A node's place in an array of quads, in units of half a quad: the largest that an x86 address
/// can scale by, which saves a shift for every lane.
#[derive(Clone, Copy)]
pub struct Offset(u32);

impl Offset {
    #[inline(always)]
    pub fn node(self) -> usize {
        self.0 as usize / 2
    }

    #[inline(always)]
    fn bytes(self) -> usize {
        self.0 as usize * (size_of::<Quad>() / 2)
    }
}

/// A link's colour, its batch in that, and its slot.
pub type Seat = [usize; 3];

#[derive(Clone)]
struct WiredBatch {
    batch: Batch,
    /// The node in each slot.
    nodes: Vec<Offset>,
}

#[derive(Clone)]
pub struct ColouredGraph {
    colours: Vec<Vec<WiredBatch>>,
    /// One more than the highest node index.
    reach: usize,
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
        let wire = |layouts: &Vec<Layout>| -> Vec<WiredBatch> {
            let parts = layouts.iter().flat_map(|layout| {
                let group = layout.common_group(groups);
                layout.split(width).map(move |part| (part, group))
            });
            let wired = parts.zip(number.len() as u32..).map(|((part, group), spare)| WiredBatch {
                nodes: part
                    .slots
                    .iter()
                    .map(|slot| Offset(2 * slot.node.map_or(spare, |node| number[node as usize])))
                    .collect(),
                batch: Batch::new(&part, links, group),
            });
            wired.collect()
        };
        let colours: Vec<Vec<WiredBatch>> = colours.iter().map(wire).collect();
        let reach = number.len() + colours.iter().map(Vec::len).max().unwrap_or(0);
        let nodes = colours.iter().map(|colour| colour.iter().map(|wired| wired.nodes.iter().map(|at| at.node())));
        assert_disjoint(nodes, reach);
        Self { colours, reach, spaces: Vec::new() }
    }

    /// How many nodes, spares included, the arrays given to [`ColouredGraph::sweep`] must have.
    pub fn reach(&self) -> usize {
        self.reach
    }

    pub fn colour_count(&self) -> usize {
        self.colours.len()
    }

    pub fn batches(&self) -> impl Iterator<Item = &Batch> {
        self.colours.iter().flatten().map(|wired| &wired.batch)
    }

    /// Visits each link with its seat, its batch and its two nodes.
    pub fn visit_seats(&self, mut visit: impl FnMut(usize, Seat, &Batch, [usize; 2])) {
        for (colour, batches) in self.colours.iter().enumerate() {
            for (index, WiredBatch { batch, nodes }) in batches.iter().enumerate() {
                for (slot, link) in occupied(batch) {
                    visit(
                        link,
                        [colour, index, slot],
                        batch,
                        [slot - batch.width, slot].map(|slot| nodes[slot].node()),
                    );
                }
            }
        }
    }

    pub fn find(&self, link: usize) -> Option<Seat> {
        self.colours.iter().enumerate().find_map(|(colour, batches)| {
            let slot = |wired: &WiredBatch| wired.batch.links.iter().position(|&own| own as usize == link);
            batches.iter().enumerate().find_map(|(index, wired)| Some([colour, index, slot(wired)?]))
        })
    }

    #[inline]
    pub fn at(&mut self, [colour, index, slot]: Seat) -> (&mut Batch, usize) {
        (&mut self.colours[colour][index].batch, slot)
    }

    pub fn batches_mut(&mut self) -> impl Iterator<Item = &mut Batch> {
        self.colours.iter_mut().flatten().map(|wired| &mut wired.batch)
    }

    /// Visits each batch with the node in each of its slots, in no set order.
    pub fn for_each(&mut self, executor: Executor, visit: impl Fn(&mut Batch, &[Offset]) + Sync) {
        for colour in &mut self.colours {
            executor.for_each(&mut colour[..], |wired| visit(&mut wired.batch, &wired.nodes));
        }
    }

    /// Runs the kernel over every link, and returns the peak of what it returned.
    pub fn sweep(
        &mut self,
        executor: Executor,
        sweep: Sweep,
        state: &mut SolverState,
        kernel: impl StrandKernel,
    ) -> f32 {
        if self.colours.is_empty() {
            return 0.0;
        }
        if self.spaces.len() < executor.team_size() {
            // Along a lone strand, there are ten numbers for each slot and for one more.
            let slots = self.batches().map(|batch| batch.links.len()).max().unwrap_or(0);
            let scratch = Scratch::zeros(slots + slots / 8 + 2, 1);
            self.spaces.resize(executor.largest_team_size(), Space { scratch, peak: 0.0 });
        }
        let shared = Shared::new(state, self.reach);
        for colour in sweep.colours(self.colours.len()) {
            executor.for_each_with(
                &mut self.colours[colour][..],
                &mut self.spaces,
                |wired, Space { scratch, peak }| {
                    *peak = peak
                        .larger(executor.vectors.run(wired.batch.width, BatchPass { kernel, wired, shared, scratch }));
                },
            );
        }
        self.spaces.iter_mut().map(|space| std::mem::take(&mut space.peak)).fold(0.0, Lanes::larger)
    }
}

struct BatchPass<'a, K> {
    kernel: K,
    wired: &'a mut WiredBatch,
    shared: Shared<'a>,
    scratch: &'a mut Scratch,
}

impl<K: StrandKernel> Kernel for BatchPass<'_, K> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> f32 {
        let WiredBatch { batch, nodes } = self.wired;
        assert_eq!(batch.width, L::WIDTH, "the links were arranged for other vectors");
        let nodes = StrandNodes { offsets: nodes, shared: self.shared, one_thread: PhantomData };
        self.kernel.run::<L>(cpu, batch, nodes, self.scratch).peak()
    }
}

/// The nodes of one batch. Its methods take the first of `L::WIDTH` consecutive slots.
pub struct StrandNodes<'a> {
    offsets: &'a [Offset],
    shared: Shared<'a>,
    one_thread: PhantomData<*mut ()>,
}

impl StrandNodes<'_> {
    #[inline(always)]
    fn offsets<L: Lanes>(&self, slot: usize) -> &[Offset] {
        &self.offsets[slot..slot + L::WIDTH]
    }

    #[inline(always)]
    pub fn get<L: Lanes>(&self, cpu: L::Cpu, slot: usize) -> NodeLanes<L> {
        let (offsets, shared) = (self.offsets::<L>(slot), self.shared);
        let (displacement, _) = Triple::split(L::gather(
            cpu,
            // SAFETY: offsets are of nodes below `reach`, and `sweep` checked the array's length.
            #[inline(always)]
            |lane| unsafe { shared.displacement.as_ptr().byte_add(offsets[lane].bytes()).read() },
        ));
        let (velocity, inverse_mass) = Triple::split(L::gather(
            cpu,
            // SAFETY: in range as above, and no other thread has this node.
            #[inline(always)]
            |lane| unsafe { shared.velocity.byte_add(offsets[lane].bytes()).read() },
        ));
        NodeLanes { displacement, velocity, inverse_mass }
    }

    #[inline(always)]
    pub fn set_velocity<L: Lanes>(&self, slot: usize, velocity: Triple<L>, inverse_mass: L) {
        let (offsets, shared) = (self.offsets::<L>(slot), self.shared);
        L::scatter(
            velocity.join(inverse_mass),
            // SAFETY: as for reading it.
            #[inline(always)]
            |lane, quad| unsafe { shared.velocity.byte_add(offsets[lane].bytes()).write(quad) },
        );
    }
}
