//! Thomas's algorithm for a lone strand of plain rods, such as a rope.
//!
//! Its two recurrences are serial, but they are a fifth of the work. The rest is done with
//! consecutive links in the lanes, by the same formulas and to the same bits as across strands.

use super::{Eliminated, Equation, Projection};
use crate::engine::constraints::distance::batch::{Batch, IMPULSE, Start};
use crate::engine::constraints::distance::rows::{Scratch, StrandNodes};
use crate::engine::simd::{Kernel, Lanes, Triple};

/// A strand with fewer links than this is quicker a link at a time.
pub const FEWEST_LINKS: usize = 8;

/// Needs vectors no wider than the batch has links. Returns the load.
pub struct Along<'a> {
    pub projection: Projection<false>,
    pub batch: &'a mut Batch,
    pub nodes: &'a StrandNodes<'a>,
    pub scratch: &'a mut Scratch,
}

/// Covers `start..end` with runs of `L::WIDTH`. The last may overlap the one before.
#[inline(always)]
fn runs<L: Lanes>(start: usize, end: usize) -> impl Iterator<Item = usize> {
    (start..end).step_by(L::WIDTH).map(move |first| first.min(end - L::WIDTH))
}

#[inline(always)]
fn load<L: Lanes>(cpu: L::Cpu, [x, y, z]: &[&mut [f32]; 3], first: usize) -> Triple<L> {
    Triple(L::load(cpu, &x[first..]), L::load(cpu, &y[first..]), L::load(cpu, &z[first..]))
}

#[inline(always)]
fn store<L: Lanes>(value: Triple<L>, [x, y, z]: &mut [&mut [f32]; 3], first: usize) {
    value.0.store(&mut x[first..]);
    value.1.store(&mut y[first..]);
    value.2.store(&mut z[first..]);
}

impl Kernel for Along<'_> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> f32 {
        let Self { projection, batch, nodes, scratch } = self;
        let rows = batch.rows;
        // Row 0 and one past the last hold no link, so that the end nodes need no special case.
        let [dx, dy, dz, vx, vy, vz, masses, diagonals, errors, couplings] = scratch.columns(rows + 1);
        let (mut directions, mut velocities) = ([dx, dy, dz], [vx, vy, vz]);
        store::<f32>(Triple::zero(()), &mut directions, 0);
        store::<f32>(Triple::zero(()), &mut directions, rows);

        for first in runs::<L>(1, rows) {
            let ends = [nodes.get::<L>(cpu, first - 1), nodes.get::<L>(cpu, first)];
            let equation = projection.equation(cpu, ends, Start::gather(cpu, &batch.state, first), None);
            store(equation.direction, &mut directions, first);
            L::select(equation.present, equation.diagonal, L::splat(cpu, -1.0)).store(&mut diagonals[first..]);
            equation.error.store(&mut errors[first..]);
            for (end, row) in ends.into_iter().zip([first - 1, first]) {
                store(end.velocity, &mut velocities, row);
                end.inverse_mass.store(&mut masses[row..]);
            }
        }
        for first in runs::<L>(1, rows) {
            let turn = load::<L>(cpu, &directions, first - 1).dot(load(cpu, &directions, first));
            (L::load(cpu, &masses[first - 1..]) * turn).store(&mut couplings[first..]);
        }

        // The solution takes the errors' place, and then the impulses take its place.
        let mut eliminated = Eliminated::start(());
        for row in 1..rows {
            let equation = Equation {
                diagonal: diagonals[row],
                error: errors[row],
                present: diagonals[row] >= 0.0,
                ..Equation::gap(())
            };
            eliminated = equation.eliminate::<false>((), couplings[row], eliminated);
            (couplings[row], errors[row]) = (eliminated.ratio, eliminated.solution());
        }
        let (ratios, impulses, to_impulse) = (couplings, errors, projection.to_impulse());
        let (mut states, mut carried) = (batch.state.rows::<f32>(), 0.0);
        for row in (1..rows).rev() {
            let x = impulses[row] + carried;
            (impulses[row], carried) = (x * to_impulse, ratios[row] * x);
            states.at(row).add((), IMPULSE, projection.substep.counted * impulses[row]);
        }
        (impulses[0], impulses[rows]) = (0.0, 0.0);

        let mut peak = L::splat(cpu, 0.0);
        for first in runs::<L>(0, rows) {
            let (impulse, next_impulse) = (L::load(cpu, &impulses[first..]), L::load(cpu, &impulses[first + 1..]));
            let pull = load(cpu, &directions, first + 1) * next_impulse - load(cpu, &directions, first) * impulse;
            let w = L::load(cpu, &masses[first..]);
            nodes.set_velocity(first, load(cpu, &velocities, first) + pull * w, w);
            peak = ((impulse.abs() + next_impulse.abs()) * w).larger(peak);
        }
        peak.peak()
    }
}
