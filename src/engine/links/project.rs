//! Projects whole strands: the heart of the solver.
//!
//! Link `i` joins nodes `i − 1` and `i`, with edge `e`, rest length `L` and constraint
//! `c = |e|² − L²`. An impulse `x d / 2h` on each end along `d ≈ e` cancels the `c` that the
//! substep `h` would end with. Neighbours share a node, of inverse mass `w`, so
//!
//! ```text
//! −w[i−1] d[i−1]·d[i] x[i−1] + (w[i−1] + w[i]) |d[i]|² x[i] − w[i] d[i]·d[i+1] x[i+1] = c[i]
//! ```
//!
//! That is tridiagonal, and one sweep of Thomas's algorithm solves it.

use super::bundle::{APPLIED, Bundle, IMPULSE, REST_LENGTH, SIGN, STIFFNESS, Span, one_sided, stretch};
use super::network::{Scratch, StrandKernel, StrandNodes};
use crate::engine::Substep;
use crate::engine::lanes::{Lanes, Triple};

// What the elimination leaves for the substitution.
const DIRECTION: usize = 0;
const VELOCITY: usize = 3;
const INVERSE_MASS: usize = 6;
const RATIO: usize = 7;
const SOLUTION: usize = 8;

/// A link whose ends move apart by more than this share of its length, squared, in one substep
/// has turned too far for its old direction to mean anything.
const SHARP_TURN: f32 = 0.1;

/// A rope or strut within this share of its squared length counts as taut.
const TAUT: f32 = 1e-4;

/// Keeps a division finite where a link has no length or no free end.
const TINY: f32 = 1e-24;

/// One pass of projection over rigid links or, with `ELASTIC`, over springs as in XPBD.
#[derive(Clone, Copy)]
pub struct Projection<const ELASTIC: bool> {
    pub substep: Substep,
    /// Where in the substep `d` is taken, from 0 (its start) to 1 (its predicted end). The start
    /// keeps energy and angular momentum, as in SHAKE; the end damps sideways shaking.
    pub lead: f32,
    /// The share of the diagonal that is added to it. Without any, a straight strand between two
    /// pins is singular.
    pub give: f32,
}

impl<const ELASTIC: bool> StrandKernel for Projection<ELASTIC> {
    /// Returns the load: tension × h² × inverse mass / length. Past 1, a strand shakes itself apart.
    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu, bundle: &mut Bundle, nodes: StrandNodes, scratch: &mut Scratch) -> L {
        scratch.reshape(bundle.rows, L::WIDTH);
        if !ELASTIC && bundle.plain_rods {
            self.eliminate::<L, false>(cpu, bundle, &nodes, scratch);
            self.substitute::<L, false>(cpu, bundle, &nodes, scratch)
        } else {
            self.eliminate::<L, true>(cpu, bundle, &nodes, scratch);
            self.substitute::<L, true>(cpu, bundle, &nodes, scratch)
        }
    }
}

impl<const ELASTIC: bool> Projection<ELASTIC> {
    #[inline(always)]
    fn eliminate<L: Lanes, const SIDED: bool>(self, cpu: L::Cpu, bundle: &mut Bundle, nodes: &StrandNodes, scratch: &mut Scratch) {
        let (zero, one, tiny) = (L::splat(cpu, 0.0), L::splat(cpu, 1.0), L::splat(cpu, TINY));
        let (h, share) = (L::splat(cpu, self.substep.duration), L::splat(cpu, self.substep.kick));
        let (lead, firmness) = (L::splat(cpu, self.lead), L::splat(cpu, 1.0 + self.give));
        let (mut states, mut laws) = (bundle.state.column(nodes.lane), bundle.law.column(nodes.lane));
        let mut scratch = scratch.column(0);

        let mut a = nodes.get::<L>(cpu, 0);
        let (mut last_direction, mut last_inverse_pivot, mut last_rhs) = (Triple::zero(cpu), zero, zero);
        for row in 1..bundle.rows {
            let b = nodes.get::<L>(cpu, row);
            let Span { edge, excess, present } = Span::new(cpu, &states.row(row), b.shift - a.shift);
            let step = (b.velocity - a.velocity) * h;
            let step_squared = step.dot(step);
            let along = step.dot(edge);
            let growth = along + along + step_squared;

            let length_squared = edge.dot(edge);
            let sharp_turn = (length_squared * L::splat(cpu, SHARP_TURN)).less(step_squared);
            let direction = edge + step * L::select(sharp_turn, one, lead);
            let direction_squared = direction.dot(direction);
            // Newton's step overshoots for a crushed link, unless it is taken at the rest length.
            let lever = direction_squared.larger(length_squared - excess);
            let mut diagonal = (a.inverse_mass + b.inverse_mass) * lever * firmness;

            // The error left by earlier substeps acts as a force, so it shares in a half kick.
            let mut error = excess * share + growth;
            let sign = if SIDED { laws.row(row).get(cpu, SIGN) } else { zero };
            if SIDED {
                error = L::select((excess * sign).less(zero), excess + growth, error);
            }
            if ELASTIC {
                let law = laws.row(row);
                let stretch = stretch(cpu, error, (edge + step).norm(), law.get(cpu, REST_LENGTH));
                let compliance = direction_squared / (law.get::<L>(cpu, STIFFNESS) * h * h + L::splat(cpu, 1e-18));
                error = direction_squared.sqrt() * (stretch + stretch) - compliance * law.get(cpu, APPLIED);
                diagonal = diagonal + compliance;
            }

            let coupling = a.inverse_mass * last_direction.dot(direction);
            let ratio = coupling * last_inverse_pivot;
            let rhs = L::select(present, error + ratio * last_rhs, zero);
            let mut inverse_pivot = L::select(present, one / (diagonal + tiny - ratio * coupling), zero);
            if SIDED {
                // A slack link leaves the system, unless those before it are about to pull it taut.
                let slack = (excess * sign + length_squared * L::splat(cpu, TAUT)).less(zero);
                inverse_pivot = L::select(L::both(slack, (rhs * sign).less(zero)), zero, inverse_pivot);
            }

            let mut kept = scratch.row(row);
            kept.set_triple(DIRECTION, direction);
            kept.set_triple(VELOCITY, b.velocity);
            kept.set(INVERSE_MASS, b.inverse_mass);
            kept.set(RATIO, ratio);
            kept.set(SOLUTION, rhs * inverse_pivot);
            (a, last_direction, last_inverse_pivot, last_rhs) = (b, direction, inverse_pivot, rhs);
        }
    }

    #[inline(always)]
    fn substitute<L: Lanes, const SIDED: bool>(self, cpu: L::Cpu, bundle: &mut Bundle, nodes: &StrandNodes, scratch: &mut Scratch) -> L {
        let zero = L::splat(cpu, 0.0);
        let (to_impulse, counted) = (L::splat(cpu, 0.5 / self.substep.duration), L::splat(cpu, self.substep.counted));
        let (mut states, mut laws) = (bundle.state.column(nodes.lane), bundle.law.column(nodes.lane));
        let mut scratch = scratch.column(0);

        let (mut carried, mut next_pull, mut next_size, mut load) = (zero, Triple::zero(cpu), zero, zero);
        for row in (1..bundle.rows).rev() {
            let kept = scratch.row(row);
            let mut x = kept.get::<L>(cpu, SOLUTION) + carried;
            if ELASTIC {
                let mut law = laws.row(row);
                let applied = law.get(cpu, APPLIED);
                let total = one_sided(cpu, x + applied, law.get(cpu, SIGN));
                law.set(APPLIED, total);
                x = total - applied;
            } else if SIDED {
                x = one_sided(cpu, x, laws.row(row).get(cpu, SIGN));
            }
            carried = kept.get::<L>(cpu, RATIO) * x;

            let (direction, w) = (kept.triple::<L>(cpu, DIRECTION), kept.get::<L>(cpu, INVERSE_MASS));
            let impulse = x * to_impulse;
            let pull = direction * impulse;
            nodes.set_velocity(row, kept.triple(cpu, VELOCITY) + (next_pull - pull) * w, w);
            states.row(row).add(cpu, IMPULSE, counted * if ELASTIC { impulse * direction.norm() } else { impulse });
            load = ((x.abs() + next_size) * w).larger(load);
            (next_pull, next_size) = (pull, x.abs());
        }
        let first = nodes.get::<L>(cpu, 0);
        nodes.set_velocity(0, first.velocity + next_pull * first.inverse_mass, first.inverse_mass);
        (next_size * first.inverse_mass).larger(load) * L::splat(cpu, 0.25 / self.substep.kick)
    }
}
