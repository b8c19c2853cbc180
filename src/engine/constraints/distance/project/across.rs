//! Thomas's algorithm with a strand in each lane.

use super::{Eliminated, Projection};
use crate::engine::constraints::distance::batch::{APPLIED, Batch, IMPULSE, SIGN, Start, one_sided};
use crate::engine::constraints::distance::rows::{RowNodes, Scratch};
use crate::engine::constraints::distance::strength::{bear, within_strength};
use crate::engine::simd::{Lanes, Triple};

// What the elimination leaves for the substitution.
const DIRECTION: usize = 0;
const VELOCITY: usize = 3;
const INVERSE_MASS: usize = 6;
const RATIO: usize = 7;
const SOLUTION: usize = 8;

impl<const ELASTIC: bool> Projection<ELASTIC> {
    /// Unless `GENERAL`, the links are plain rods. Returns the load.
    #[inline(always)]
    pub(super) fn across<L: Lanes, const GENERAL: bool>(
        self,
        cpu: L::Cpu,
        batch: &mut Batch,
        nodes: &mut impl RowNodes<L>,
        scratch: &mut Scratch,
    ) -> L {
        self.eliminate::<L, GENERAL>(cpu, batch, nodes, scratch);
        self.substitute::<L, GENERAL>(cpu, batch, nodes, scratch)
    }

    #[inline(always)]
    fn eliminate<L: Lanes, const GENERAL: bool>(
        self,
        cpu: L::Cpu,
        batch: &mut Batch,
        nodes: &mut impl RowNodes<L>,
        scratch: &mut Scratch,
    ) {
        let (mut states, mut laws, mut scratch) = (batch.state.rows::<L>(), batch.law.rows::<L>(), scratch.rows::<L>());
        let (mut a, mut direction, mut eliminated) = (nodes.row(cpu, 0), Triple::zero(cpu), Eliminated::start(cpu));
        for row in 1..batch.rows {
            if nodes.are_many() {
                states.prefetch_beyond(row);
            }
            let (b, mut kept) = (nodes.row(cpu, row), scratch.at(row));
            kept.set_triple(VELOCITY, b.velocity);
            kept.set(INVERSE_MASS, b.inverse_mass);
            let law = if GENERAL { Some(laws.at(row)) } else { None };
            let equation = self.equation(cpu, [a, b], Start::read(cpu, &states.at(row)), law);
            kept.set_triple(DIRECTION, equation.direction);
            let coupling = a.inverse_mass * direction.dot(equation.direction);
            eliminated = equation.eliminate::<GENERAL>(cpu, coupling, eliminated);
            if GENERAL && !ELASTIC && batch.breakable && self.is_loading {
                let to_tension = self.to_tension(cpu, equation.direction);
                let (is_held, allowed) = within_strength(cpu, &laws.at(row), eliminated.solution() * to_tension);
                eliminated = eliminated.held(cpu, is_held, allowed / to_tension);
            }
            kept.set(RATIO, eliminated.ratio);
            kept.set(SOLUTION, eliminated.solution());
            (a, direction) = (b, equation.direction);
        }
    }

    #[inline(always)]
    fn substitute<L: Lanes, const GENERAL: bool>(
        self,
        cpu: L::Cpu,
        batch: &mut Batch,
        nodes: &mut impl RowNodes<L>,
        scratch: &mut Scratch,
    ) -> L {
        let zero = L::splat(cpu, 0.0);
        let (to_impulse, counted) = (L::splat(cpu, self.to_impulse()), L::splat(cpu, self.substep.counted));
        let (mut states, mut laws, mut scratch) = (batch.state.rows::<L>(), batch.law.rows::<L>(), scratch.rows::<L>());
        let (mut carried, mut next_pull, mut next_size, mut load) = (zero, Triple::zero(cpu), zero, zero);
        for row in (1..batch.rows).rev() {
            let kept = scratch.at(row);
            let mut x = kept.get(cpu, SOLUTION) + carried;
            if ELASTIC {
                let mut law = laws.at(row);
                let applied = law.get(cpu, APPLIED);
                let total = one_sided(cpu, x + applied, law.get(cpu, SIGN));
                law.set(APPLIED, total);
                x = total - applied;
            } else if GENERAL {
                x = one_sided(cpu, x, laws.at(row).get(cpu, SIGN));
                if batch.breakable && self.is_loading {
                    let (to_tension, mut law) = (self.to_tension(cpu, kept.triple(cpu, DIRECTION)), laws.at(row));
                    x = bear(cpu, &mut law, x * to_tension) / to_tension;
                }
            }
            carried = kept.get(cpu, RATIO) * x;

            let (direction, w, impulse) = (kept.triple(cpu, DIRECTION), kept.get(cpu, INVERSE_MASS), x * to_impulse);
            let pull = direction * impulse;
            nodes.set_row(cpu, row, kept.triple(cpu, VELOCITY) + (next_pull - pull) * w, w);
            states.at(row).add(cpu, IMPULSE, counted * if ELASTIC { impulse * direction.norm() } else { impulse });
            load = ((impulse.abs() + next_size) * w).larger(load);
            (next_pull, next_size) = (pull, impulse.abs());
        }
        let first = nodes.row(cpu, 0);
        nodes.set_row(cpu, 0, first.velocity + next_pull * first.inverse_mass, first.inverse_mass);
        (next_size * first.inverse_mass).larger(load)
    }
}
