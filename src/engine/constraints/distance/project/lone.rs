//! Strands of one plain rod each, as in a truss. There is nothing to eliminate.

use super::{Eliminated, Projection};
use crate::engine::constraints::distance::batch::{Batch, IMPULSE, Start};
use crate::engine::constraints::distance::graph::StrandNodes;
use crate::engine::simd::Lanes;

impl Projection<false> {
    /// The links are in the odd rows. Returns the load.
    #[inline(always)]
    pub(super) fn lone<L: Lanes>(self, cpu: L::Cpu, batch: &mut Batch, nodes: &StrandNodes) -> L {
        let (mut states, zero) = (batch.state.rows::<L>(), L::splat(cpu, 0.0));
        let mut load = zero;
        for row in (1..batch.rows).step_by(2) {
            let (slots, mut state) = ([(row - 1) * L::WIDTH, row * L::WIDTH], states.at(row));
            let [a, b] = [nodes.get::<L>(cpu, slots[0]), nodes.get::<L>(cpu, slots[1])];
            let equation = self.equation(cpu, [a, b], Start::read(cpu, &state), None);
            let impulse = equation.eliminate::<false>(cpu, zero, Eliminated::start(cpu)).solution()
                * L::splat(cpu, self.to_impulse());
            let pull = equation.direction * impulse;
            nodes.set_velocity(slots[0], a.velocity + pull * a.inverse_mass, a.inverse_mass);
            nodes.set_velocity(slots[1], b.velocity - pull * b.inverse_mass, b.inverse_mass);
            state.add(cpu, IMPULSE, impulse * L::splat(cpu, self.substep.counted));
            load = (impulse.abs() * a.inverse_mass.larger(b.inverse_mass)).larger(load);
        }
        load
    }
}
