//! Runs of constraints in colours, so that threads can write their nodes' velocities at the same time.
//!
//! That is sound because [`Colouring::new`] checks that no node is in two runs of one colour, nothing changes a run's nodes
//! afterwards, a run reaches velocities only through those, and only runs of one colour are solved together.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::simd::quad::add_scaled;
use super::simd::{Column, Lanes, MANY_NODES, MAX_WIDTH, Places, Quad, Triple};
use super::{Executor, SolverState};

/// Gives each group of nodes in turn the first colour that none of them has: the greedy method.
pub struct Palette {
    /// Of each node, a bit for each colour.
    taken: Vec<u64>,
    /// Only hubs get past the mask. There, a count of the colours used is enough.
    next_beyond_mask: Vec<u32>,
}

impl Palette {
    pub fn new(node_count: usize) -> Self {
        Self { taken: vec![0; node_count], next_beyond_mask: vec![u64::BITS; node_count] }
    }

    pub fn colour(&mut self, nodes: impl Iterator<Item = usize> + Clone) -> usize {
        let mut colour = nodes.clone().fold(0, |mask, node| mask | self.taken[node]).trailing_ones();
        if colour < u64::BITS {
            nodes.for_each(|node| self.taken[node] |= 1 << colour);
        } else {
            colour = nodes.clone().map(|node| self.next_beyond_mask[node]).fold(colour, u32::max);
            nodes.for_each(|node| self.next_beyond_mask[node] = colour + 1);
        }
        colour as usize
    }
}

/// Panics if a node is in two runs of one colour, or is not below `reach`.
pub fn assert_disjoint(colours: impl Iterator<Item = impl Iterator<Item = impl Iterator<Item = usize>>>, reach: usize) {
    let mut owners = vec![(usize::MAX, 0); reach];
    for (colour, runs) in colours.enumerate() {
        for (run, nodes) in runs.enumerate() {
            for node in nodes {
                let (last_colour, last_run) = std::mem::replace(&mut owners[node], (colour, run));
                assert!(last_colour != colour || last_run == run, "two runs of a colour share node {node}");
            }
        }
    }
}

/// The nodes of a component, while a sweep has them to itself.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub displacement: &'a [Quad],
    /// As many as those.
    pub velocity: *mut Quad,
    borrow: PhantomData<&'a mut SolverState>,
}

// SAFETY: the pointer is used only in `unsafe` blocks, each of which reaches only the nodes of its own run.
unsafe impl Sync for Shared<'_> {}

impl<'a> Shared<'a> {
    /// Panics unless there are `reach` nodes, spares included.
    #[inline]
    pub fn new(state: &'a mut SolverState, reach: usize) -> Self {
        assert!(state.displacement.len() >= reach && state.velocity.len() == state.displacement.len());
        Self { displacement: &state.displacement, velocity: state.velocity.as_mut_ptr(), borrow: PhantomData }
    }

    /// Whether their links and bends are too many for the cache.
    #[inline(always)]
    pub fn are_many(&self) -> bool {
        self.displacement.len() >= MANY_NODES
    }
}

/// What one thread solves in order: blocks of [`MAX_WIDTH`] constraints on `N` nodes each.
#[derive(Clone)]
struct Run<T, const N: usize> {
    own: T,
    blocks: Vec<[Places; N]>,
}

#[derive(Clone)]
pub struct Colouring<T, const N: usize> {
    colours: Vec<Vec<Run<T, N>>>,
    reach: usize,
}

impl<T: Send, const N: usize> Colouring<T, N> {
    /// Each run comes with the nodes of its blocks' lanes, by their places among `node_count`. Lanes that are left over get a spare.
    pub fn new(runs: impl Iterator<Item = (T, Vec<Vec<[u32; N]>>)>, node_count: usize) -> Self {
        let (mut colours, mut palette) = (Vec::<Vec<Run<T, N>>>::new(), None);
        for (own, blocks) in runs {
            let palette = palette.get_or_insert_with(|| Palette::new(node_count));
            let colour = palette.colour(blocks.iter().flatten().flatten().map(|&node| node as usize));
            colours.resize_with(colours.len().max(colour + 1), Vec::new);
            let spare = (node_count + colours[colour].len()) as u32;
            let wire = |lanes: &Vec<[u32; N]>| {
                std::array::from_fn(|corner| Places::new(|lane| lanes.get(lane).map_or(spare, |own| own[corner])))
            };
            colours[colour].push(Run { own, blocks: blocks.iter().map(wire).collect() });
        }
        let reach = colours.iter().map(|runs| node_count + runs.len()).max().unwrap_or(0);
        assert_disjoint(colours.iter().map(|runs| runs.iter().map(Run::nodes)), reach);
        Self { colours, reach }
    }

    /// How many nodes, spares included, a sweep needs.
    pub fn reach(&self) -> usize {
        self.reach
    }

    /// Each with the nodes of its blocks, in the order of a sweep.
    pub fn runs(&self) -> impl Iterator<Item = (&T, &[[Places; N]])> {
        self.colours.iter().flatten().map(|run| (&run.own, &run.blocks[..]))
    }

    /// The one at this place in that order.
    pub fn run(&self, index: usize) -> &T {
        &self.colours.iter().flatten().nth(index).expect("there is such a run").own
    }

    pub fn runs_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.colours.iter_mut().flatten().map(|run| &mut run.own)
    }

    /// Visits each run with the nodes of its blocks, to read them.
    pub fn for_each(&mut self, executor: Executor, visit: impl Fn(&mut T, &[[Places; N]]) + Sync) {
        for colour in &mut self.colours {
            executor.for_each(&mut colour[..], |run| visit(&mut run.own, &run.blocks));
        }
    }

    /// Visits each run with its nodes, a colour at a time.
    pub fn sweep(&mut self, executor: Executor, state: &mut SolverState, visit: impl Fn(&mut T, RunNodes<N>) + Sync) {
        let shared = Shared::new(state, self.reach);
        self.for_each(executor, |own, blocks| visit(own, RunNodes { blocks, shared, one_thread: PhantomData }));
    }
}

impl<T, const N: usize> Run<T, N> {
    fn nodes(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().flatten().flat_map(|places| (0..MAX_WIDTH).map(|lane| places.node(lane) as usize))
    }
}

/// The nodes of one run, which no other thread has.
pub struct RunNodes<'a, const N: usize> {
    blocks: &'a [[Places; N]],
    shared: Shared<'a>,
    one_thread: PhantomData<*mut ()>,
}

impl<'a, const N: usize> RunNodes<'a, N> {
    /// Of every node.
    #[inline(always)]
    pub fn displacement(&self) -> &'a [Quad] {
        self.shared.displacement
    }

    /// As [`Shared::are_many`].
    #[inline(always)]
    pub fn are_many(&self) -> bool {
        self.shared.are_many()
    }

    #[inline(always)]
    pub fn block(&self, index: usize) -> BlockNodes<'_, N> {
        BlockNodes { places: &self.blocks[index], shared: self.shared, one_thread: PhantomData }
    }

    #[inline(always)]
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockNodes<'_, N>> + ExactSizeIterator {
        (0..self.blocks.len()).map(|index| self.block(index))
    }
}

/// The nodes of one of its blocks. Methods take the lanes from `first` on.
pub struct BlockNodes<'a, const N: usize> {
    places: &'a [Places; N],
    shared: Shared<'a>,
    one_thread: PhantomData<*mut ()>,
}

impl<'a, const N: usize> BlockNodes<'a, N> {
    /// For a block that is in no colouring.
    #[inline(always)]
    pub fn alone(places: &'a [Places; N], state: &'a mut SolverState) -> Self {
        Self { places, shared: Shared::new(state, 0), one_thread: PhantomData }
    }

    #[inline(always)]
    pub fn places(&self) -> &[Places; N] {
        self.places
    }

    /// Each lane's velocity, which is in the array, and which only this thread may read or write.
    #[inline(always)]
    fn velocities(&self, corner: usize, first: usize, count: usize) -> impl Fn(usize) -> *mut Quad {
        let (bytes, start) =
            (self.places[corner].bytes(self.shared.displacement.len(), first, count), self.shared.velocity);
        #[inline(always)]
        move |lane| start.wrapping_byte_add(bytes(lane))
    }

    /// With the inverse mass.
    #[inline(always)]
    pub fn velocity<L: Lanes>(&self, cpu: L::Cpu, corner: usize, first: usize) -> (Triple<L>, L) {
        let at = self.velocities(corner, first, L::WIDTH);
        Triple::split(L::gather(
            cpu,
            // SAFETY: as `velocities` says.
            #[inline(always)]
            |lane| unsafe { at(lane).read() },
        ))
    }

    #[inline(always)]
    pub fn set_velocity<L: Lanes>(&self, corner: usize, first: usize, velocity: Triple<L>, inverse_mass: L) {
        let at = self.velocities(corner, first, L::WIDTH);
        L::scatter(
            velocity.join(inverse_mass),
            // SAFETY: as `velocities` says.
            #[inline(always)]
            |lane, quad| unsafe { at(lane).write(quad) },
        );
    }

    /// Adds a multiple of each lane's quad to its node's velocity. This is done in turn, so lanes may share a node.
    #[inline(always)]
    pub fn add_velocity(&self, corner: usize, terms: &[Quad; MAX_WIDTH], factors: &Column) {
        let at = self.velocities(corner, 0, MAX_WIDTH);
        for (lane, (&term, &factor)) in terms.iter().zip(factors).enumerate() {
            // SAFETY: as `velocities` says.
            add_scaled(unsafe { &mut *at(lane) }, term, factor);
        }
    }

    /// The same of impulses, which each node takes by its inverse mass.
    #[inline(always)]
    pub fn add_impulse(&self, corner: usize, terms: &[Quad; MAX_WIDTH], factors: &Column) {
        let at = self.velocities(corner, 0, MAX_WIDTH);
        for (lane, (&term, &factor)) in terms.iter().zip(factors).enumerate() {
            // SAFETY: as `velocities` says.
            let velocity = unsafe { &mut *at(lane) };
            let [.., inverse_mass] = *velocity;
            add_scaled(velocity, term, factor * inverse_mass);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_a_colour_share_no_node_even_at_a_hub() {
        let mut random = fastrand::Rng::with_seed(1);
        for hub in [false, true] {
            let mut lane = |_| [if hub { 0 } else { random.u32(..900) }, random.u32(..900)];
            let runs: Vec<_> = (0..100).map(|run| (run, vec![(0..run % 16 + 1).map(&mut lane).collect()])).collect();
            let colouring = Colouring::new(runs.into_iter(), 900);
            assert_eq!(colouring.runs().count(), 100);
            assert_eq!(colouring.colours.len() == 100, hub);
            for runs in &colouring.colours {
                for (index, run) in runs.iter().enumerate() {
                    let mut earlier = runs[..index].iter().flat_map(Run::nodes);
                    assert!(earlier.all(|node| run.nodes().all(|own| own != node)));
                }
            }
        }
    }

    #[test]
    #[should_panic = "share node 2"]
    fn a_shared_node_is_caught() {
        assert_disjoint([[0..3, 2..5].into_iter()].into_iter(), 5);
    }
}
