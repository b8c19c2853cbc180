//! The strands of a small lattice or truss, on [resident](crate::engine::resident) nodes. The kernels and the bits are those of any other.

use super::batch::Batch;
use super::rows::{Offset, RowNodes, Scratch, StrandKernel, StrandNodes};
use crate::engine::nodes::NodeLanes;
use crate::engine::resident::{self, Picks, Replacements, ResidentNodes};
use crate::engine::simd::{Kernel, Lanes, MAX_WIDTH, Triple, prefetch};
use crate::engine::{SolverState, Sweep};

/// How the rows of a batch meet the nodes.
#[derive(Clone)]
pub struct Wiring {
    rows: Vec<RowWiring>,
}

#[derive(Clone)]
struct RowWiring {
    nodes: Picks,
    back: Replacements,
}

impl Wiring {
    /// Of a batch that has these nodes in its slots, in a component of `node_count`. `None` unless its rows fill the
    /// lanes, and those nodes fit in the registers.
    pub fn of(nodes: &[Offset], width: usize, node_count: usize) -> Option<Self> {
        let wire = |row: &[Offset]| {
            // Padding bears no link, so any node will do for it, as long as it is not written back.
            let nodes = std::array::from_fn(|lane| Some(row[lane].node()).filter(|&node| node < node_count));
            RowWiring { nodes: nodes.map(|node| node.unwrap_or(0) as u8), back: Replacements::new(nodes) }
        };
        (width == MAX_WIDTH && resident::fits(node_count))
            .then(|| Self { rows: nodes.chunks(width).map(wire).collect() })
    }

    pub fn prefetch(&self) {
        prefetch(&self.rows[..]);
    }
}

/// A sweep over batches that are a colour each.
pub struct ResidentSweep<'a, K, B> {
    pub kernel: K,
    pub batches: &'a mut [B],
    /// Of each of those.
    pub wirings: &'a [Wiring],
    pub sweep: Sweep,
    pub state: &'a mut SolverState,
    pub scratch: &'a mut Scratch,
}

impl<K: StrandKernel, B: AsMut<Batch>> Kernel for ResidentSweep<'_, K, B> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> f32 {
        let Self { kernel, batches, wirings, sweep, state, scratch } = self;
        let (mut nodes, mut peak) = (ResidentNodes::<L>::load(cpu, state), L::splat(cpu, 0.0));
        for colour in sweep.colours(batches.len()) {
            let rows = &mut ResidentRows { nodes: &mut nodes, wirings: &wirings[colour].rows };
            peak = kernel.run(cpu, batches[colour].as_mut(), rows, scratch).larger(peak);
        }
        nodes.store(state);
        peak.peak()
    }
}

struct ResidentRows<'a, L> {
    nodes: &'a mut ResidentNodes<L>,
    wirings: &'a [RowWiring],
}

impl<L: Lanes> RowNodes<L> for ResidentRows<'_, L> {
    #[inline(always)]
    fn row(&self, cpu: L::Cpu, row: usize) -> NodeLanes<L> {
        self.nodes.pick(cpu, &self.wirings[row].nodes)
    }

    #[inline(always)]
    fn set_row(&mut self, cpu: L::Cpu, row: usize, velocity: Triple<L>, _: L) {
        self.nodes.set_velocities(cpu, velocity, &self.wirings[row].back);
    }

    #[inline(always)]
    fn in_store(&self) -> Option<&StrandNodes<'_>> {
        None
    }
}
