//! The strands of a small lattice or truss, on [resident](crate::engine::resident) nodes. The kernels and the bits are those of any other.

use super::graph::{Offset, RowNodes, Scratch, StrandKernel, StrandNodes, WiredBatch};
use crate::engine::nodes::NodeLanes;
use crate::engine::resident::{self, Picks, Replacements, ResidentNodes};
use crate::engine::simd::{Kernel, Lanes, MAX_WIDTH, Triple};
use crate::engine::{SolverState, Sweep};

/// How one row of a batch meets the nodes.
#[derive(Clone)]
pub struct RowWiring {
    nodes: Picks,
    back: Replacements,
}

impl RowWiring {
    /// Of each row of a batch that has these nodes in its slots, in a component of `node_count`. Empty unless its rows fill the
    /// lanes, and those nodes fit in the registers.
    pub fn of(nodes: &[Offset], width: usize, node_count: usize) -> Vec<Self> {
        if width != MAX_WIDTH || !resident::fits(node_count) {
            return Vec::new();
        }
        let wire = |row: &[Offset]| {
            // Padding bears no link, so any node will do for it, as long as it is not written back.
            let nodes = std::array::from_fn(|lane| Some(row[lane].node()).filter(|&node| node < node_count));
            Self { nodes: nodes.map(|node| node.unwrap_or(0) as u8), back: Replacements::new(nodes) }
        };
        nodes.chunks(MAX_WIDTH).map(wire).collect()
    }
}

/// A sweep over batches that are a colour each, and all have their [`RowWiring`].
pub struct ResidentSweep<'a, K> {
    pub kernel: K,
    pub batches: &'a mut [WiredBatch],
    pub sweep: Sweep,
    pub state: &'a mut SolverState,
    pub scratch: &'a mut Scratch,
}

impl<K: StrandKernel> Kernel for ResidentSweep<'_, K> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> f32 {
        let Self { kernel, batches, sweep, state, scratch } = self;
        let (mut nodes, mut peak) = (ResidentNodes::<L>::load(cpu, state), L::splat(cpu, 0.0));
        for colour in sweep.colours(batches.len()) {
            let (batch, wirings) = batches[colour].with_wirings();
            peak = kernel.run(cpu, batch, &mut ResidentRows { nodes: &mut nodes, wirings }, scratch).larger(peak);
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
