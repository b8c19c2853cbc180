//! A component so small that all its nodes stay in vector registers through a pass, as a human's skeleton does.
//!
//! Gathering and scattering is most of what a small constraint costs. Here each lane picks its node with one instruction for each
//! number, and each node the lane that pushes it.

use super::SolverState;
use super::nodes::NodeLanes;
use super::simd::{Column, Lanes, MAX_WIDTH, PERMUTED, Triple};

/// A node or a lane for each lane.
pub type Picks = [u8; MAX_WIDTH];

/// Whether a component of so many nodes fills the registers and fits in them.
pub fn fits(node_count: usize) -> bool {
    (MAX_WIDTH..=PERMUTED).contains(&node_count)
}

/// For each lane, the one of two vectors' that is added to it, if any.
#[derive(Clone, Default)]
pub struct Route {
    sources: Picks,
    /// One if it has a source, and otherwise zero.
    is_reached: Column,
}

impl Route {
    /// Returns `false`, and does nothing, if the lane has a source already.
    pub fn connect(&mut self, source: usize, lane: usize) -> bool {
        let is_free = self.is_reached[lane] == 0.0;
        if is_free {
            (self.sources[lane], self.is_reached[lane]) = (source as u8, 1.0);
        }
        is_free
    }

    /// Adds to each of the `sums` its term, times its factor.
    #[inline(always)]
    pub fn add<L: Lanes>(&self, cpu: L::Cpu, sums: Triple<L>, terms: [Triple<L>; 2], factors: L) -> Triple<L> {
        let is_reached = L::splat(cpu, 0.0).less(L::load(cpu, &self.is_reached));
        Triple::select(is_reached, sums + Triple::permute(cpu, terms, &self.sources) * factors, sums)
    }
}

/// The same for each node.
#[derive(Clone, Default)]
pub struct NodeRoute([Route; 2]);

impl NodeRoute {
    pub fn connect(&mut self, source: usize, node: usize) -> bool {
        self.0[node / MAX_WIDTH].connect(source, node % MAX_WIDTH)
    }
}

/// For each node, its own lane if it stays as it is, or else the one of a second vector that replaces it.
#[derive(Clone)]
pub struct Replacements([Picks; 2]);

impl Replacements {
    /// Each lane replaces its node, if it has one.
    pub fn new(nodes: [Option<usize>; MAX_WIDTH]) -> Self {
        let mut sources: [Picks; 2] = [std::array::from_fn(|lane| lane as u8); 2];
        for (lane, node) in nodes.into_iter().enumerate() {
            if let Some(node) = node {
                sources.as_flattened_mut()[node] = (MAX_WIDTH + lane) as u8;
            }
        }
        Self(sources)
    }
}

/// The first [`PERMUTED`] of the store.
pub struct ResidentNodes<L>([NodeLanes<L>; 2]);

impl<L: Lanes> ResidentNodes<L> {
    #[inline(always)]
    pub fn load(cpu: L::Cpu, state: &SolverState) -> Self {
        assert!(L::PERMUTES && L::WIDTH == MAX_WIDTH, "the component was arranged for other vectors");
        Self([Self::half(cpu, state, 0), Self::half(cpu, state, MAX_WIDTH)])
    }

    #[inline(always)]
    fn half(cpu: L::Cpu, state: &SolverState, first: usize) -> NodeLanes<L> {
        let (displacement, _) = Triple::zip(cpu, &state.displacement[first..]);
        let (velocity, inverse_mass) = Triple::zip(cpu, &state.velocity[first..]);
        NodeLanes { displacement, velocity, inverse_mass }
    }

    #[inline(always)]
    pub fn pick(&self, cpu: L::Cpu, nodes: &Picks) -> NodeLanes<L> {
        let [low, high] = self.0;
        NodeLanes {
            displacement: Triple::permute(cpu, [low.displacement, high.displacement], nodes),
            velocity: Triple::permute(cpu, [low.velocity, high.velocity], nodes),
            inverse_mass: L::permute(cpu, [low.inverse_mass, high.inverse_mass], nodes),
        }
    }

    /// The impulses are in N·s.
    #[inline(always)]
    pub fn push(&mut self, cpu: L::Cpu, impulses: [Triple<L>; 2], route: &NodeRoute) {
        for (own, route) in self.0.iter_mut().zip(&route.0) {
            own.velocity = route.add(cpu, own.velocity, impulses, own.inverse_mass);
        }
    }

    #[inline(always)]
    pub fn set_velocities(&mut self, cpu: L::Cpu, velocities: Triple<L>, replacements: &Replacements) {
        for (own, sources) in self.0.iter_mut().zip(&replacements.0) {
            own.velocity = Triple::permute(cpu, [own.velocity, velocities], sources);
        }
    }

    #[inline(always)]
    pub fn store(self, state: &mut SolverState) {
        for (own, first) in self.0.into_iter().zip([0, MAX_WIDTH]) {
            own.velocity.unzip_with(own.inverse_mass, &mut state.velocity[first..]);
        }
    }
}
