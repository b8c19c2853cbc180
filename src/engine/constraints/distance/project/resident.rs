//! The links of a small truss, on [resident](crate::engine::resident) nodes. The formulas and the bits are those of [`lone`](super::lone).

use super::Projection;
use crate::engine::constraints::distance::batch::Batch;
use crate::engine::constraints::distance::graph::ColouredGraph;
use crate::engine::resident::{self, NodeRoute, Picks, ResidentNodes};
use crate::engine::simd::{Kernel, Lanes, MAX_WIDTH, Triple, prefetch};
use crate::engine::{SolverState, Sweep};

#[derive(Clone)]
pub struct Resident {
    /// Of each colour.
    wirings: Vec<Wiring>,
}

impl Resident {
    /// `None` unless its component's nodes fit, and each colour is one whole row of lone rods.
    pub fn new(graph: &ColouredGraph, node_count: usize) -> Option<Self> {
        let is_one_row = |batch: &Batch| batch.plain_rods && batch.lone_links && batch.links.len() == 2 * MAX_WIDTH;
        let fits = graph.colour_count() > 0
            && graph.batches().all(|batch| batch.width == MAX_WIDTH && is_one_row(batch))
            && graph.batches().count() == graph.colour_count()
            && resident::fits(node_count);
        let mut wirings = vec![Wiring::default(); fits.then_some(graph.colour_count())?];
        graph.visit_seats(|_, seat, _, ends| wirings[seat.colour].add(seat.slot - MAX_WIDTH, ends));
        Some(Self { wirings })
    }

    pub fn prefetch(&self) {
        prefetch(&self.wirings[..]);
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
    ends: [Picks; 2],
    /// From the links' first ends, and then their second ends.
    route: NodeRoute,
}

impl Wiring {
    fn add(&mut self, lane: usize, ends: [usize; 2]) {
        for (end, node) in ends.into_iter().enumerate() {
            self.ends[end][lane] = node as u8;
            self.route.connect(lane + end * MAX_WIDTH, node);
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
        let Self { wirings, graph, sweep, state, projection } = self;
        let (mut nodes, mut peak) = (ResidentNodes::<L>::load(cpu, state), L::splat(cpu, 0.0));
        for colour in sweep.colours(wirings.len()) {
            let (wiring, batch) = (&wirings[colour], graph.batch_mut(colour));
            let ends = [nodes.pick(cpu, &wiring.ends[0]), nodes.pick(cpu, &wiring.ends[1])];
            let (pull, load) = projection.pull_alone(cpu, ends, &mut batch.state.rows::<L>().at(1));
            nodes.push(cpu, [pull, Triple(-pull.0, -pull.1, -pull.2)], &wiring.route);
            peak = load.larger(peak);
        }
        nodes.store(state);
        (peak * L::splat(cpu, projection.to_load())).peak()
    }
}
