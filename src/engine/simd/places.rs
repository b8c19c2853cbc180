//! One node for each of a block of things, and reading those nodes in lanes.
//!
//! Checking each node's index would double a kernel's time. So a [`Places`] keeps one bound on all
//! of its nodes, and each method checks the array against that.
#![allow(unsafe_code)]

use super::{Lanes, MAX_WIDTH, Quad, Triple};
use crate::geometry::Vector;

/// Reads one of a row of offsets by itself. The compiler would otherwise load them as a vector, and take that apart again at twice the cost.
#[inline(always)]
pub fn read_alone(offset: &u32) -> u32 {
    // SAFETY: it is read through a reference.
    unsafe { std::ptr::read_volatile(offset) }
}

/// At first, every lane has node 0. Methods take the lanes from `first` on.
#[derive(Clone, Copy, Default)]
pub struct Places {
    /// In half quads: the largest unit that an x86 address can scale by.
    offsets: [u32; MAX_WIDTH],
    /// No lane's node is above this one.
    highest: u32,
}

impl Places {
    pub fn new(node: impl Fn(usize) -> u32) -> Self {
        Self::of(std::array::from_fn(node))
    }

    #[inline(always)]
    pub fn of(nodes: [u32; MAX_WIDTH]) -> Self {
        let highest = nodes.iter().fold(0, |highest, &node| node.max(highest));
        assert!(highest < 1 << 31, "a component has under 2³¹ nodes");
        Self { offsets: nodes.map(|node| 2 * node), highest }
    }

    pub fn set(&mut self, lane: usize, node: u32) {
        *self = Self::new(|own| if own == lane { node } else { self.node(own) });
    }

    #[inline(always)]
    pub fn node(&self, lane: usize) -> u32 {
        self.offsets[lane] / 2
    }

    /// The byte at which each lane's quad starts, in an array of `length` that is checked to hold them.
    #[inline(always)]
    pub fn bytes(&self, length: usize, first: usize, count: usize) -> impl Fn(usize) -> usize {
        assert!((self.highest as usize) < length);
        let offsets = &self.offsets[first..first + count];
        #[inline(always)]
        move |lane| read_alone(&offsets[lane]) as usize * (size_of::<Quad>() / 2)
    }

    #[inline(always)]
    fn quads<'a, L: Lanes>(&self, quads: &'a [Quad], first: usize) -> impl Fn(usize) -> &'a Quad {
        let bytes = self.bytes(quads.len(), first, L::WIDTH);
        // SAFETY: `bytes` has checked that each is the start of a quad in the array.
        #[inline(always)]
        move |lane| unsafe { &*quads.as_ptr().byte_add(bytes(lane)) }
    }

    /// Each node's vector, and its fourth number.
    #[inline(always)]
    pub fn read<L: Lanes>(&self, cpu: L::Cpu, quads: &[Quad], first: usize) -> (Triple<L>, L) {
        let quad = self.quads::<L>(quads, first);
        Triple::split(L::gather(
            cpu,
            #[inline(always)]
            |lane| *quad(lane),
        ))
    }

    /// Each node's vector, less that of the same lane's node in `from`.
    #[inline(always)]
    pub fn less<L: Lanes>(&self, cpu: L::Cpu, from: &Self, quads: &[Quad], first: usize) -> Triple<L> {
        let (from, to) = (from.quads::<L>(quads, first), self.quads::<L>(quads, first));
        let differences = L::gather_less(
            cpu,
            #[inline(always)]
            |lane| [to(lane), from(lane)],
        );
        Triple::split(differences).0
    }

    /// The same of wide positions, which are narrowed only once they are subtracted.
    #[inline(always)]
    pub fn edges<L: Lanes>(&self, cpu: L::Cpu, from: &Self, positions: &[Vector], first: usize) -> Triple<L> {
        let edges = L::gather(
            cpu,
            #[inline(always)]
            |lane| {
                let [[x, y, z]] = positions[self.node(first + lane) as usize].data.0;
                let [[a, b, c]] = positions[from.node(first + lane) as usize].data.0;
                [(x - a) as f32, (y - b) as f32, (z - c) as f32, 0.0]
            },
        );
        Triple::split(edges).0
    }
}

impl<L: Lanes> Triple<L> {
    /// Reads the first `L::WIDTH` quads: each one's vector, and its fourth number.
    #[inline(always)]
    pub fn zip(cpu: L::Cpu, quads: &[Quad]) -> (Self, L) {
        Self::split(L::zip(cpu, &quads[..L::WIDTH]))
    }

    /// Writes each lane's vector to one of the first `L::WIDTH` quads, with a zero after it.
    #[inline(always)]
    pub fn unzip(self, cpu: L::Cpu, quads: &mut [Quad]) {
        self.unzip_with(L::splat(cpu, 0.0), quads);
    }

    /// The same, with these fourth numbers.
    #[inline(always)]
    pub fn unzip_with(self, fourth: L, quads: &mut [Quad]) {
        L::unzip(self.join(fourth), &mut quads[..L::WIDTH]);
    }
}
