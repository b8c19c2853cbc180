//! Runs a kernel over every bundle of a set of links, on one thread or several.
//!
//! Kernels reach their nodes by unchecked index, and threads write to one array of velocities.
//! All of the crate's `unsafe` is here. It is sound because [`Network::new`] checks that every
//! index is in range and that no node appears in two bundles of one colour, nothing changes the
//! indices afterwards, and only bundles of one colour run at the same time.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use rayon::prelude::*;

use super::bundle::Bundle;
use super::packing::Layout;
use super::table::Table;
use crate::engine::lanes::{Kernel, Lanes, Quad, Triple};
use crate::engine::{Crew, Link, Movers};

/// A colour with fewer slots than this is done before a second thread could start on it.
const SLOTS_WORTH_SHARING: usize = 8192;

/// Working space for the elimination along a strand.
pub type Scratch = Table<9>;

/// The order in which a sweep visits the colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sweep {
    Forward,
    /// Forward and then back. Unlike a single sweep, it cannot pump energy in any order of links.
    Symmetric,
}

/// A pass over the strands of a bundle that changes their nodes' velocities.
pub trait StrandKernel: Copy + Sync {
    /// Handles the `L::WIDTH` lanes from `nodes.lane`. Returns a figure whose peak is wanted.
    fn run<L: Lanes>(self, cpu: L::Cpu, bundle: &mut Bundle, nodes: StrandNodes, scratch: &mut Scratch) -> L;
}

#[derive(Clone)]
struct Wired {
    bundle: Bundle,
    /// The node in each slot.
    nodes: Vec<u32>,
}

#[derive(Clone)]
pub struct Network {
    colours: Vec<Vec<Wired>>,
    /// One more than the highest node index.
    reach: usize,
    /// One for each thread.
    scratch: Vec<Scratch>,
}

impl Network {
    /// Nodes are given their final `number`. Padding uses spare nodes, numbered after those.
    pub fn new(colours: &[Vec<Layout>], links: &[Link], groups: &[u32], number: &[u32]) -> Self {
        let first_spare = number.len();
        let wire = |(spare, layout): (usize, &Layout)| Wired {
            bundle: Bundle::new(layout, links, groups),
            nodes: (layout.slots.iter())
                .map(|slot| slot.node.map_or((first_spare + spare) as u32, |node| number[node as usize]))
                .collect(),
        };
        let colours: Vec<Vec<Wired>> = colours.iter().map(|colour| colour.iter().enumerate().map(wire).collect()).collect();
        let reach = first_spare + colours.iter().map(Vec::len).max().unwrap_or(0);
        let mut owner = vec![(usize::MAX, 0); reach];
        for (colour, bundles) in colours.iter().enumerate() {
            for (index, wired) in bundles.iter().enumerate() {
                for &node in &wired.nodes {
                    let (last_colour, last_index) = std::mem::replace(&mut owner[node as usize], (colour, index));
                    assert!(last_colour != colour || last_index == index, "two bundles of a colour share a node");
                }
            }
        }
        Self { colours, reach, scratch: Vec::new() }
    }

    /// How many nodes, spares included, the arrays given to [`Network::sweep`] must have.
    pub fn reach(&self) -> usize {
        self.reach
    }

    pub fn is_empty(&self) -> bool {
        self.colours.is_empty()
    }

    pub fn shares_work(&self) -> bool {
        self.colours.iter().any(|colour| worth_sharing(colour))
    }

    pub fn colour_count(&self) -> usize {
        self.colours.len()
    }

    pub fn bundles(&self) -> impl Iterator<Item = &Bundle> {
        self.colours.iter().flatten().map(|wired| &wired.bundle)
    }

    pub fn bundles_mut(&mut self) -> impl Iterator<Item = &mut Bundle> {
        self.colours.iter_mut().flatten().map(|wired| &mut wired.bundle)
    }

    /// Visits each bundle with the node in each of its slots, in no set order.
    pub fn for_each(&mut self, crew: Crew, visit: impl Fn(&mut Bundle, &[u32]) + Sync) {
        for colour in &mut self.colours {
            let visit = |wired: &mut Wired| visit(&mut wired.bundle, &wired.nodes);
            if crew.threads > 1 && worth_sharing(colour) {
                colour.par_iter_mut().for_each(visit);
            } else {
                colour.iter_mut().for_each(visit);
            }
        }
    }

    /// Runs the kernel over every link, and returns the peak of what it returned.
    pub fn sweep(&mut self, crew: Crew, sweep: Sweep, movers: &mut Movers, kernel: impl StrandKernel) -> f32 {
        assert!(movers.shift.len() >= self.reach && movers.velocity.len() >= self.reach);
        if self.scratch.len() < crew.threads {
            self.scratch.resize_with(crew.threads, Scratch::default);
        }
        let shared = Shared { shift: &movers.shift, velocity: movers.velocity.as_mut_ptr(), borrow: PhantomData };
        let run = |(bundles, scratch): (&mut [Wired], &mut Scratch)| {
            let peaks = bundles.iter_mut().map(|wired| {
                crew.vectors.run(wired.bundle.width, BundlePass { kernel, wired, shared, scratch: &mut *scratch })
            });
            peaks.fold(0.0, Lanes::larger)
        };
        let forward = 0..self.colours.len();
        let back = forward.clone().rev().skip(1).filter(|_| sweep == Sweep::Symmetric);
        let peaks = forward.chain(back).map(|colour| {
            let colour = &mut self.colours[colour];
            if crew.threads > 1 && worth_sharing(colour) {
                let share = colour.len().div_ceil(crew.threads);
                colour.par_chunks_mut(share).zip(&mut self.scratch).map(run).reduce(|| 0.0, Lanes::larger)
            } else {
                run((colour, &mut self.scratch[0]))
            }
        });
        peaks.fold(0.0, Lanes::larger)
    }
}

fn worth_sharing(colour: &[Wired]) -> bool {
    colour.iter().map(|wired| wired.nodes.len()).sum::<usize>() >= SLOTS_WORTH_SHARING
}

/// The nodes of an island, while a sweep has them to itself.
#[derive(Clone, Copy)]
struct Shared<'a> {
    shift: &'a [Quad],
    velocity: *mut Quad,
    borrow: PhantomData<&'a mut [Quad]>,
}

// SAFETY: a thread reaches the velocities only through the `StrandNodes` of its own bundle, and
// bundles that run together share no node.
unsafe impl Sync for Shared<'_> {}

struct BundlePass<'a, K> {
    kernel: K,
    wired: &'a mut Wired,
    shared: Shared<'a>,
    scratch: &'a mut Scratch,
}

impl<K: StrandKernel> Kernel for BundlePass<'_, K> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> f32 {
        let Wired { bundle, nodes } = self.wired;
        let width = bundle.width;
        let mut peak = L::splat(cpu, 0.0);
        for lane in (0..width).step_by(L::WIDTH) {
            let nodes = StrandNodes { lane, width, indices: nodes, shared: self.shared, one_thread: PhantomData };
            peak = self.kernel.run::<L>(cpu, bundle, nodes, self.scratch).larger(peak);
        }
        peak.peak()
    }
}

/// A node as a kernel sees it.
#[derive(Clone, Copy)]
pub struct Mover<L> {
    /// Displacement since the start of the frame, in m.
    pub shift: Triple<L>,
    /// In m/s.
    pub velocity: Triple<L>,
    /// In 1/kg.
    pub inverse_mass: L,
}

/// The nodes along some lanes of one bundle.
pub struct StrandNodes<'a> {
    pub lane: usize,
    width: usize,
    indices: &'a [u32],
    shared: Shared<'a>,
    one_thread: PhantomData<*mut ()>,
}

impl StrandNodes<'_> {
    #[inline(always)]
    fn indices<L: Lanes>(&self, row: usize) -> &[u32] {
        &self.indices[row * self.width + self.lane..][..L::WIDTH]
    }

    #[inline(always)]
    pub fn get<L: Lanes>(&self, cpu: L::Cpu, row: usize) -> Mover<L> {
        let (indices, shared) = (self.indices::<L>(row), self.shared);
        let (shift, _) = Triple::split(L::gather(
            cpu,
            // SAFETY: indices are below `reach`, and `sweep` checked the array's length.
            #[inline(always)]
            |lane| unsafe { *shared.shift.get_unchecked(indices[lane] as usize) },
        ));
        let (velocity, inverse_mass) = Triple::split(L::gather(
            cpu,
            // SAFETY: in range as above, and no other thread has this node.
            #[inline(always)]
            |lane| unsafe { shared.velocity.add(indices[lane] as usize).read() },
        ));
        Mover { shift, velocity, inverse_mass }
    }

    #[inline(always)]
    pub fn set_velocity<L: Lanes>(&self, row: usize, velocity: Triple<L>, inverse_mass: L) {
        let (indices, shared) = (self.indices::<L>(row), self.shared);
        L::scatter(
            velocity.join(inverse_mass),
            // SAFETY: as for reading it.
            #[inline(always)]
            |lane, quad| unsafe { shared.velocity.add(indices[lane] as usize).write(quad) },
        );
    }
}
