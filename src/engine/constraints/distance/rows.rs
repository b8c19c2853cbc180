//! What a kernel over strands is, and how it reaches the nodes of its rows.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::batch::Batch;
use super::table::Table;
use crate::engine::colouring::Shared;
use crate::engine::nodes::NodeLanes;
use crate::engine::simd::{Lanes, Quad, Triple, read_alone};

/// Working space for the elimination along a strand.
pub type Scratch = Table<9>;

/// A pass over the strands of a batch that changes their nodes' velocities.
pub trait StrandKernel: Copy + Sync {
    /// The batch is `L::WIDTH` wide. Returns a figure whose peak is wanted.
    fn run<L: Lanes>(self, cpu: L::Cpu, batch: &mut Batch, nodes: &mut impl RowNodes<L>, scratch: &mut Scratch) -> L;
}

/// The nodes of one batch, a row at a time.
pub trait RowNodes<L: Lanes> {
    fn row(&self, cpu: L::Cpu, row: usize) -> NodeLanes<L>;

    /// The inverse masses are those that the row had.
    fn set_row(&mut self, cpu: L::Cpu, row: usize, velocity: Triple<L>, inverse_mass: L);

    /// `None` if they are in registers.
    fn in_store(&self) -> Option<&StrandNodes<'_>>;

    /// As [`Shared::are_many`].
    #[inline(always)]
    fn are_many(&self) -> bool {
        self.in_store().is_some_and(|nodes| nodes.shared.are_many())
    }
}

/// A node's place in an array of quads, in units of half a quad: the largest that an x86 address
/// can scale by, which saves a shift for every lane.
#[derive(Clone, Copy)]
pub struct Offset(u32);

impl Offset {
    pub fn of(node: u32) -> Self {
        Self(2 * node)
    }

    #[inline(always)]
    pub fn node(self) -> usize {
        self.0 as usize / 2
    }

    #[inline(always)]
    fn bytes(&self) -> usize {
        read_alone(&self.0) as usize * (size_of::<Quad>() / 2)
    }
}

/// The nodes of one batch. Its methods take the first of `L::WIDTH` consecutive slots.
pub struct StrandNodes<'a> {
    offsets: &'a [Offset],
    shared: Shared<'a>,
    one_thread: PhantomData<*mut ()>,
}

impl<L: Lanes> RowNodes<L> for StrandNodes<'_> {
    #[inline(always)]
    fn row(&self, cpu: L::Cpu, row: usize) -> NodeLanes<L> {
        self.get(cpu, row * L::WIDTH)
    }

    #[inline(always)]
    fn set_row(&mut self, _: L::Cpu, row: usize, velocity: Triple<L>, inverse_mass: L) {
        self.set_velocity(row * L::WIDTH, velocity, inverse_mass);
    }

    #[inline(always)]
    fn in_store(&self) -> Option<&StrandNodes<'_>> {
        Some(self)
    }
}

impl<'a> StrandNodes<'a> {
    /// # Safety
    ///
    /// Each offset must be of a node that `shared` reaches, and that no other thread uses while this lasts.
    #[inline(always)]
    pub unsafe fn new(offsets: &'a [Offset], shared: Shared<'a>) -> Self {
        Self { offsets, shared, one_thread: PhantomData }
    }

    #[inline(always)]
    fn offsets<L: Lanes>(&self, slot: usize) -> &[Offset] {
        &self.offsets[slot..slot + L::WIDTH]
    }

    #[inline(always)]
    pub fn get<L: Lanes>(&self, cpu: L::Cpu, slot: usize) -> NodeLanes<L> {
        let (offsets, shared) = (self.offsets::<L>(slot), self.shared);
        let (displacement, _) = Triple::split(L::gather(
            cpu,
            // SAFETY: the offsets are in range, as `new` requires.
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
