//! A truss so small that its nodes stay in vector registers through a whole sweep, as a human's skeleton does.
//!
//! Gathering and scattering is most of what a lone link costs. Here each link picks its ends with one instruction for each number, and
//! each node its link. The formulas and the bits are those of [`lone`](super::lone).

use super::Projection;
use crate::engine::constraints::distance::batch::Batch;
use crate::engine::constraints::distance::graph::{ColouredGraph, NodeLanes};
use crate::engine::simd::{Column, Kernel, Lanes, MAX_WIDTH, PERMUTED, Triple};
use crate::engine::{SolverState, Sweep};

#[derive(Clone)]
pub struct Resident {
    /// Of each colour.
    wirings: Vec<Wiring>,
}

impl Resident {
    /// `None` unless each colour is one whole row of lone rods, on the first [`PERMUTED`] nodes of a store that has that many.
    pub fn new(graph: &ColouredGraph) -> Option<Self> {
        let is_one_row = |batch: &Batch| batch.plain_rods && batch.lone_links && batch.links.len() == 2 * MAX_WIDTH;
        let fits = graph.colour_count() > 0
            && graph.batches().all(|batch| batch.width == MAX_WIDTH && is_one_row(batch))
            && graph.batches().count() == graph.colour_count()
            && (MAX_WIDTH + 1..=PERMUTED + 1).contains(&graph.reach());
        let mut wirings = vec![Wiring::default(); fits.then_some(graph.colour_count())?];
        graph.visit_seats(|_, [colour, _, slot], _, ends| wirings[colour].add(slot - MAX_WIDTH, ends));
        Some(Self { wirings })
    }

    /// As [`ColouredGraph::sweep`], of the graph that it was made from.
    pub fn sweep(
        &self,
        graph: &mut ColouredGraph,
        sweep: Sweep,
        state: &mut SolverState,
        projection: Projection<false>,
    ) -> f32 {
        projection.vectors.run(MAX_WIDTH, Pass { wirings: &self.wirings, graph, sweep, state, projection })
    }
}

/// How one colour's links, in one row of a batch, meet the nodes.
#[derive(Clone, Default)]
struct Wiring {
    /// The nodes at each link's two ends.
    ends: [[u8; MAX_WIDTH]; 2],
    /// Of each node: its link's lane, plus [`MAX_WIDTH`] if it is the second end; and one if it has a link, or else zero.
    links: [[u8; MAX_WIDTH]; 2],
    is_linked: [Column; 2],
}

impl Wiring {
    fn add(&mut self, lane: usize, ends: [usize; 2]) {
        for (end, node) in ends.into_iter().enumerate() {
            self.ends[end][lane] = node as u8;
            self.links.as_flattened_mut()[node] = (lane + end * MAX_WIDTH) as u8;
            self.is_linked.as_flattened_mut()[node] = 1.0;
        }
    }
}

struct Pass<'a> {
    wirings: &'a [Wiring],
    graph: &'a mut ColouredGraph,
    sweep: Sweep,
    state: &'a mut SolverState,
    projection: Projection<false>,
}

impl Kernel for Pass<'_> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> f32 {
        assert!(L::PERMUTES && L::WIDTH == MAX_WIDTH, "the links were arranged for other vectors");
        let Self { wirings, graph, sweep, state, projection } = self;
        let (mut nodes, mut peak) = (ResidentNodes::<L>::load(cpu, state), L::splat(cpu, 0.0));
        for colour in sweep.colours(wirings.len()) {
            let (wiring, (batch, _)) = (&wirings[colour], graph.at([colour, 0, 0]));
            let ends = [nodes.pick(cpu, &wiring.ends[0]), nodes.pick(cpu, &wiring.ends[1])];
            let (pull, load) = projection.pull_alone(cpu, ends, &mut batch.state.rows::<L>().at(1));
            nodes.pull(cpu, pull, wiring);
            peak = load.larger(peak);
        }
        nodes.store(state);
        (peak * L::splat(cpu, projection.to_load())).peak()
    }
}

/// The first [`PERMUTED`] of the store.
struct ResidentNodes<L>([NodeLanes<L>; 2]);

impl<L: Lanes> ResidentNodes<L> {
    #[inline(always)]
    fn load(cpu: L::Cpu, state: &SolverState) -> Self {
        Self([Self::half(cpu, state, 0), Self::half(cpu, state, MAX_WIDTH)])
    }

    #[inline(always)]
    fn half(cpu: L::Cpu, state: &SolverState, first: usize) -> NodeLanes<L> {
        let (displacement, _) = Triple::zip(cpu, &state.displacement[first..]);
        let (velocity, inverse_mass) = Triple::zip(cpu, &state.velocity[first..]);
        NodeLanes { displacement, velocity, inverse_mass }
    }

    #[inline(always)]
    fn store(self, state: &mut SolverState) {
        for (own, first) in self.0.into_iter().zip([0, MAX_WIDTH]) {
            own.velocity.unzip_with(own.inverse_mass, &mut state.velocity[first..]);
        }
    }

    /// Each link gives its first end this impulse, in N·s, and its second the opposite.
    #[inline(always)]
    fn pull(&mut self, cpu: L::Cpu, pull: Triple<L>, wiring: &Wiring) {
        let pulls = [pull, Triple(-pull.0, -pull.1, -pull.2)];
        for (half, own) in self.0.iter_mut().enumerate() {
            let pulled = own.velocity + Triple::permute(cpu, pulls, &wiring.links[half]) * own.inverse_mass;
            let is_linked = L::splat(cpu, 0.0).less(L::load(cpu, &wiring.is_linked[half]));
            own.velocity = Triple::select(is_linked, pulled, own.velocity);
        }
    }

    #[inline(always)]
    fn pick(&self, cpu: L::Cpu, places: &[u8]) -> NodeLanes<L> {
        let [low, high] = self.0;
        NodeLanes {
            displacement: Triple::permute(cpu, [low.displacement, high.displacement], places),
            velocity: Triple::permute(cpu, [low.velocity, high.velocity], places),
            inverse_mass: L::permute(cpu, [low.inverse_mass, high.inverse_mass], places),
        }
    }
}
