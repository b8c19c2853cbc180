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

mod across;
mod along;
mod lone;

use along::Along;

use super::batch::{
    ANCHORED, APPLIED, Batch, REST_LENGTH, SIGN, STIFFNESS, STRENGTH, Span, Start, is_sharp_turn, one_sided, stretch,
};
use super::rows::{RowNodes, Scratch, StrandKernel};
use super::table::Row;
use crate::engine::nodes::NodeLanes;
use crate::engine::simd::{Lanes, Triple};
use crate::engine::{Substep, Vectors};

/// A rope or strut within this share of its squared length counts as taut.
pub const TAUT: f32 = 1e-4;

/// Keeps a division finite where a link has no length or no stiffness.
const TINY: f32 = 1e-18;

/// Keeps a pivot above its rounding error.
pub const LEAST_REGULARISATION: f32 = 2e-6;

/// Errors far below this are dropped, in m².
const NEGLIGIBLE_ERROR: f32 = 1e-13;

/// One pass of projection over rigid links or, with `ELASTIC`, over springs as in XPBD.
///
/// Its figure is the load: tension × h² × inverse mass / length. Past 1, a strand shakes itself apart.
#[derive(Clone, Copy)]
pub struct Projection<const ELASTIC: bool> {
    pub substep: Substep,
    pub vectors: Vectors,
    /// Where in the substep `d` is taken, from 0 (its start) to 1 (its predicted end). The start
    /// keeps energy and angular momentum, as in SHAKE; the end damps sideways shaking.
    pub lead: f32,
    /// The share of the diagonal that is added to it, which softens the links.
    pub regularisation: f32,
    /// More of that, for strands between two pins. Drawn straight, they are singular: the tension
    /// that keeps a level rope from sagging has no limit.
    pub anchored_regularisation: f32,
    /// Whether rigid links are held to their strength. Being eased into place is no load.
    pub is_loading: bool,
}

impl StrandKernel for Projection<false> {
    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu, batch: &mut Batch, nodes: &mut impl RowNodes<L>, scratch: &mut Scratch) -> L {
        let links = batch.rows - 1;
        let load = if !batch.plain_rods {
            self.across::<L, true>(cpu, batch, nodes, scratch)
        } else if batch.lone_links {
            self.lone::<L>(cpu, batch, nodes)
        } else if L::WIDTH == 1
            && self.vectors.allows_several()
            && links >= along::FEWEST_LINKS
            && let Some(nodes) = nodes.in_store()
        {
            L::splat(cpu, self.vectors.run(links, Along { projection: self, batch, nodes, scratch }))
        } else {
            self.across::<L, false>(cpu, batch, nodes, scratch)
        };
        load * L::splat(cpu, self.to_load())
    }
}

impl StrandKernel for Projection<true> {
    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu, batch: &mut Batch, nodes: &mut impl RowNodes<L>, scratch: &mut Scratch) -> L {
        self.across::<L, true>(cpu, batch, nodes, scratch) * L::splat(cpu, self.to_load())
    }
}

impl<const ELASTIC: bool> Projection<ELASTIC> {
    /// From `x` to impulse per unit of length.
    #[inline(always)]
    fn to_impulse(self) -> f32 {
        0.5 / self.substep.duration
    }

    /// From `x` to N, along this direction.
    #[inline(always)]
    fn to_tension<L: Lanes>(self, cpu: L::Cpu, direction: Triple<L>) -> L {
        direction.norm().larger(L::splat(cpu, 1e-9)) * L::splat(cpu, self.to_impulse() / self.substep.kick_time())
    }

    /// From the sum of a node's two such impulses, times its inverse mass, to its load.
    #[inline(always)]
    fn to_load(self) -> f32 {
        0.5 * self.substep.duration / self.substep.kick
    }

    /// A plain rod has no `law`.
    #[inline(always)]
    fn equation<L: Lanes>(
        self,
        cpu: L::Cpu,
        [a, b]: [NodeLanes<L>; 2],
        start: Start<L>,
        law: Option<Row<L>>,
    ) -> Equation<L> {
        let (zero, h) = (L::splat(cpu, 0.0), L::splat(cpu, self.substep.duration));
        let Span { edge, excess, present } = start.moved_by(cpu, b.displacement - a.displacement);
        let velocity = b.velocity - a.velocity;
        let step = velocity * h;
        let step_squared = step.dot(step);
        let mut lead = L::splat(cpu, self.lead);
        if law.is_some() {
            lead = L::select(is_sharp_turn(cpu, edge, step), L::splat(cpu, 1.0), lead);
        }
        let direction = edge + velocity * (h * lead);
        let length_squared = direction.dot(direction);
        // Newton's step overshoots for a crushed link, unless it is taken at the rest length.
        let lever = length_squared - excess.smaller(-L::splat(cpu, TINY));
        let mut diagonal = (a.inverse_mass + b.inverse_mass)
            * L::splat(cpu, 1.0 + self.regularisation.max(LEAST_REGULARISATION))
            * lever;
        // |edge + step|² − |edge|², but for the square of the step along the link. That part is
        // about to be cancelled, and would leave a body at rest with a slight velocity.
        let twice_along = velocity.dot(direction) * (h + h);
        let mut growth = twice_along;
        if law.is_some() || self.lead != 0.5 {
            let across_squared = step_squared - twice_along * twice_along / (lever * L::splat(cpu, 4.0));
            growth = growth + (L::splat(cpu, 1.0) - lead - lead) * across_squared;
        }
        // The error left by earlier substeps acts as a force, so it shares in a half kick.
        let start_error = match &law {
            // Slack is no error. Were it forgiven here, a rope would be judged taut at its true length, and then be kicked by the rest.
            Some(law) => one_sided(cpu, start.excess, law.get(cpu, SIGN)),
            None => start.excess,
        };
        let owed = if ELASTIC { excess } else { excess - start_error * L::splat(cpu, self.substep.forgiven) };
        let mut error = owed * L::splat(cpu, self.substep.kick) + growth;

        let mut equation = Equation { direction, present, ..Equation::gap(cpu) };
        if let Some(law) = law {
            equation.sign = law.get(cpu, SIGN);
            equation.slack = (excess * equation.sign + length_squared * L::splat(cpu, TAUT)).less(zero);
            let at_end = excess + step.dot(edge + edge + step);
            error = L::select(equation.slack, at_end, error);
            if ELASTIC {
                let stretch = stretch(
                    cpu,
                    at_end - excess * L::splat(cpu, 1.0 - self.substep.kick),
                    (edge + step).norm(),
                    law.get(cpu, REST_LENGTH),
                );
                let compliance = length_squared / (law.get(cpu, STIFFNESS) * h * h + L::splat(cpu, TINY));
                error = length_squared.sqrt() * (stretch + stretch) - compliance * law.get(cpu, APPLIED);
                diagonal = diagonal + compliance;
            } else {
                equation.present = L::both(present, zero.less(law.get(cpu, STRENGTH)));
                diagonal = diagonal + diagonal * law.get(cpu, ANCHORED) * L::splat(cpu, self.anchored_regularisation);
            }
        }
        Equation { diagonal, error: error.flushed(L::splat(cpu, NEGLIGIBLE_ERROR)), ..equation }
    }
}

/// One link's row of the system, but for its coupling to the link before.
#[derive(Clone, Copy)]
struct Equation<L: Lanes> {
    direction: Triple<L>,
    diagonal: L,
    /// The right-hand side.
    error: L,
    present: L::Mask,
    /// Whether it is a slack rope or strut, and the sign of what it could bear.
    slack: L::Mask,
    sign: L,
}

impl<L: Lanes> Equation<L> {
    #[inline(always)]
    fn gap(cpu: L::Cpu) -> Self {
        let zero = L::splat(cpu, 0.0);
        let never = zero.less(zero);
        Self {
            direction: Triple::zero(cpu),
            diagonal: L::splat(cpu, 1.0),
            error: zero,
            present: never,
            slack: never,
            sign: zero,
        }
    }

    /// `coupling` is minus the entry that joins it to the row `before`.
    #[inline(always)]
    fn eliminate<const GENERAL: bool>(self, cpu: L::Cpu, coupling: L, before: Eliminated<L>) -> Eliminated<L> {
        let zero = L::splat(cpu, 0.0);
        let ratio = coupling * before.inverse_pivot;
        let rhs = L::select(self.present, self.error + ratio * before.rhs, zero);
        let pivot = self.diagonal - coupling * coupling * before.inverse_pivot;
        let mut inverse_pivot = L::select(self.present, L::splat(cpu, 1.0) / pivot, zero);
        if GENERAL {
            // A slack link leaves the system, unless those before it are about to pull it taut.
            inverse_pivot = L::select(L::both(self.slack, (rhs * self.sign).less(zero)), zero, inverse_pivot);
        }
        Eliminated { ratio, inverse_pivot, rhs }
    }
}

/// A row once the one before it is eliminated.
#[derive(Clone, Copy)]
struct Eliminated<L> {
    /// The share of this row's `x` that the row before adds to its own.
    ratio: L,
    inverse_pivot: L,
    rhs: L,
}

impl<L: Lanes> Eliminated<L> {
    #[inline(always)]
    fn start(cpu: L::Cpu) -> Self {
        let zero = L::splat(cpu, 0.0);
        Self { ratio: zero, inverse_pivot: zero, rhs: zero }
    }

    /// Where `is_held`, its `x` is fixed at this, and the next row feels that as a plain force.
    #[inline(always)]
    fn held(self, cpu: L::Cpu, is_held: L::Mask, x: L) -> Self {
        let inverse_pivot = self.inverse_pivot * L::splat(cpu, LEAST_REGULARISATION);
        let is_held = L::both(is_held, L::splat(cpu, 0.0).less(inverse_pivot));
        Self {
            // A little more, so that rounding leaves it at its strength.
            rhs: L::select(is_held, x * L::splat(cpu, 1.001) / inverse_pivot, self.rhs),
            inverse_pivot: L::select(is_held, inverse_pivot, self.inverse_pivot),
            ..self
        }
    }

    /// Its `x`, if that of the next row were zero.
    #[inline(always)]
    fn solution(self) -> L {
        self.rhs * self.inverse_pivot
    }
}
