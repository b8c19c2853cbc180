//! Strands of one plain rod each, as in a truss. There is nothing to eliminate.

use super::{Eliminated, Projection};
use crate::engine::constraints::distance::batch::{Batch, IMPULSE, Start};
use crate::engine::constraints::distance::rows::RowNodes;
use crate::engine::simd::Lanes;

impl Projection<false> {
    /// The links are in the odd rows. Returns the load.
    #[inline(always)]
    pub(super) fn lone<L: Lanes>(self, cpu: L::Cpu, batch: &mut Batch, nodes: &mut impl RowNodes<L>) -> L {
        let (mut states, mut peak) = (batch.state.rows::<L>(), L::splat(cpu, 0.0));
        for row in (1..batch.rows).step_by(2) {
            let (a, b, mut state) = (nodes.row(cpu, row - 1), nodes.row(cpu, row), states.at(row));
            let equation = self.equation(cpu, [a, b], Start::read(cpu, &state), None);
            let solved = equation.eliminate::<false>(cpu, L::splat(cpu, 0.0), Eliminated::start(cpu));
            let impulse = solved.solution() * L::splat(cpu, self.to_impulse());
            state.add(cpu, IMPULSE, impulse * L::splat(cpu, self.substep.counted));

            let pull = equation.direction * impulse;
            nodes.set_row(cpu, row - 1, a.velocity + pull * a.inverse_mass, a.inverse_mass);
            nodes.set_row(cpu, row, b.velocity - pull * b.inverse_mass, b.inverse_mass);
            peak = (impulse.abs() * a.inverse_mass.larger(b.inverse_mass)).larger(peak);
        }
        peak
    }
}
