//! Strands of one plain rod each, as in a truss. There is nothing to eliminate.

use super::{Eliminated, Projection};
use crate::engine::constraints::distance::batch::{Batch, IMPULSE, Start};
use crate::engine::constraints::distance::graph::StrandNodes;
use crate::engine::constraints::distance::table::Row;
use crate::engine::nodes::NodeLanes;
use crate::engine::simd::{Lanes, Triple};

impl Projection<false> {
    /// The links are in the odd rows. Returns the load.
    #[inline(always)]
    pub(super) fn lone<L: Lanes>(self, cpu: L::Cpu, batch: &mut Batch, nodes: &StrandNodes) -> L {
        let (mut states, mut peak) = (batch.state.rows::<L>(), L::splat(cpu, 0.0));
        for row in (1..batch.rows).step_by(2) {
            let slots = [(row - 1) * L::WIDTH, row * L::WIDTH];
            let [a, b] = [nodes.get::<L>(cpu, slots[0]), nodes.get::<L>(cpu, slots[1])];
            let (pull, load) = self.pull_alone(cpu, [a, b], &mut states.at(row));
            nodes.set_velocity(slots[0], a.velocity + pull * a.inverse_mass, a.inverse_mass);
            nodes.set_velocity(slots[1], b.velocity - pull * b.inverse_mass, b.inverse_mass);
            peak = load.larger(peak);
        }
        peak
    }

    /// Returns a link's impulse on its first end, in N·s, and its load.
    #[inline(always)]
    pub(super) fn pull_alone<L: Lanes>(
        self,
        cpu: L::Cpu,
        [a, b]: [NodeLanes<L>; 2],
        state: &mut Row<L>,
    ) -> (Triple<L>, L) {
        let equation = self.equation(cpu, [a, b], Start::read(cpu, state), None);
        let solved = equation.eliminate::<false>(cpu, L::splat(cpu, 0.0), Eliminated::start(cpu));
        let impulse = solved.solution() * L::splat(cpu, self.to_impulse());
        state.add(cpu, IMPULSE, impulse * L::splat(cpu, self.substep.counted));
        (equation.direction * impulse, impulse.abs() * a.inverse_mass.larger(b.inverse_mass))
    }
}
