//! Springs and dampers as plain forces.
//!
//! When the substep is short enough to follow a spring, this beats projecting it: Verlet's
//! method then keeps its energy, and a structure at rest has exactly its stated stiffness.

use super::batch::{
    Batch, DAMPING, IMPULSE, LAST_STRETCH, REST_LENGTH, SIGN, STIFFNESS, Span, Start, is_sharp_turn, one_sided, stretch,
};
use super::rows::{RowNodes, Scratch, StrandKernel};
use super::table::Row;
use crate::engine::Substep;
use crate::engine::nodes::NodeLanes;
use crate::engine::simd::Lanes;

/// What springs stand for, which says how stiff they must be before they are projected instead.
#[derive(Clone, Copy, Default)]
pub enum Purpose {
    /// Parts of a structure, whose deflection is what is wanted.
    #[default]
    Structure,
    /// The material of a sheet or a lattice.
    Material,
    /// The threads of a cloth that cannot tear. They are straight, so projection keeps their stiffness, and damps only the waves along them.
    Threads,
}

impl Purpose {
    /// They are projected if following them would take more substeps a second than this.
    pub fn most_explicit_rate(self) -> f64 {
        match self {
            Self::Structure => f64::INFINITY,
            Self::Material => 4800.0,
            Self::Threads => 600.0,
        }
    }

    /// For springs of both kinds together: the one that is followed further.
    pub fn and(self, other: Self) -> Self {
        if other.most_explicit_rate() > self.most_explicit_rate() { other } else { self }
    }
}

/// Hooke's law, at the positions where the substep starts.
#[derive(Clone, Copy)]
pub struct Elasticity(pub Substep);

/// Viscous damping along each link. It runs before every other force, while a body at rest still
/// has no velocity, so that dampers carry none of a static load.
#[derive(Clone, Copy)]
pub struct Damping(pub Substep);

/// Both in one pass, with the rate of stretching taken from the change since the last kick. That is stable only if the damping is
/// light. A frame's first kick has none before it, and leaves that to [`Damping`].
#[derive(Clone, Copy)]
pub struct Viscoelasticity(pub Substep);

/// One spring at the start of a substep.
struct Spring<'a, L: Lanes> {
    ends: [NodeLanes<L>; 2],
    span: Span<L>,
    /// In m.
    length: L,
    law: Row<'a, L>,
}

impl<L: Lanes> Spring<'_, L> {
    /// In m.
    #[inline(always)]
    fn stretch(&self, cpu: L::Cpu) -> L {
        let excess = L::select(self.span.present, self.span.excess, L::splat(cpu, 0.0));
        stretch(cpu, excess, self.length, self.law.get(cpu, REST_LENGTH))
    }

    /// In N, as if it could both pull and push.
    #[inline(always)]
    fn elastic_tension(&self, cpu: L::Cpu) -> L {
        self.stretch(cpu) * self.law.get(cpu, STIFFNESS)
    }
}

/// A force along each spring.
trait Force: Copy + Sync {
    fn substep(self) -> Substep;
    /// In N·s; positive pulls.
    fn impulse<L: Lanes>(self, cpu: L::Cpu, spring: &mut Spring<L>, inverse_length: L) -> L;
}

impl Force for Elasticity {
    #[inline(always)]
    fn substep(self) -> Substep {
        self.0
    }

    #[inline(always)]
    fn impulse<L: Lanes>(self, cpu: L::Cpu, spring: &mut Spring<L>, _: L) -> L {
        one_sided(cpu, spring.elastic_tension(cpu), spring.law.get(cpu, SIGN)) * L::splat(cpu, self.0.kick_time())
    }
}

impl Force for Viscoelasticity {
    #[inline(always)]
    fn substep(self) -> Substep {
        self.0
    }

    #[inline(always)]
    fn impulse<L: Lanes>(self, cpu: L::Cpu, spring: &mut Spring<L>, _: L) -> L {
        let (zero, stretch, sign) = (L::splat(cpu, 0.0), spring.stretch(cpu), spring.law.get(cpu, SIGN));
        let growth = if self.0.opens() { zero } else { stretch - spring.law.get(cpu, LAST_STRETCH) };
        spring.law.set(LAST_STRETCH, stretch);
        let elastic = stretch * spring.law.get(cpu, STIFFNESS) * L::splat(cpu, self.0.kick_time());
        let viscous = growth * spring.law.get(cpu, DAMPING);
        // A slack rope has no damping, and a taut one cannot be damped into pushing.
        L::select((stretch * sign).less(zero), zero, one_sided(cpu, elastic + viscous, sign))
    }
}

impl Force for Damping {
    #[inline(always)]
    fn substep(self) -> Substep {
        self.0
    }

    #[inline(always)]
    fn impulse<L: Lanes>(self, cpu: L::Cpu, spring: &mut Spring<L>, inverse_length: L) -> L {
        let (zero, time) = (L::splat(cpu, 0.0), L::splat(cpu, self.0.kick_time()));
        let [a, b] = spring.ends;
        let velocity = b.velocity - a.velocity;
        // Against the edge of the same instant as the velocity, a spin reads as no stretching. But after a sharp turn, as of a
        // crushed link, that would read as stretching far faster than the nodes move.
        let age = L::splat(cpu, self.0.velocity_age());
        let turned = is_sharp_turn(cpu, spring.span.edge, velocity * age);
        let edge = spring.span.edge - velocity * L::select(turned, zero, age);
        let rate = velocity.dot(edge) * inverse_length;
        // However strong, a damper can only stop the stretching, not reverse it.
        let reduced_mass = L::splat(cpu, 1.0) / (a.inverse_mass + b.inverse_mass);
        let impulse = rate * (spring.law.get(cpu, DAMPING) * time).smaller(reduced_mass);

        let sign = spring.law.get(cpu, SIGN);
        if !L::any(zero.less(sign.abs())) {
            return impulse;
        }
        // A slack rope has no damping, and a taut one cannot be damped into pushing.
        let elastic = spring.elastic_tension(cpu) * time;
        let limited = L::select(((elastic + impulse) * sign).less(zero), -elastic, impulse);
        L::select((spring.span.excess * sign).less(zero), zero, limited)
    }
}

impl<F: Force> StrandKernel for F {
    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu, batch: &mut Batch, nodes: &mut impl RowNodes<L>, _: &mut Scratch) -> L {
        let (mut states, mut laws) = (batch.state.rows::<L>(), batch.law.rows::<L>());
        let mut a = nodes.row(cpu, 0);
        for row in 1..batch.rows {
            if nodes.are_many() {
                states.prefetch_beyond(row);
                laws.prefetch_beyond(row);
            }
            let (mut b, mut state) = (nodes.row(cpu, row), states.at(row));
            let span = Start::read(cpu, &state).moved_by(cpu, b.displacement - a.displacement);
            let mut spring = Spring { ends: [a, b], span, length: span.edge.norm(), law: laws.at(row) };
            let inverse_length = L::splat(cpu, 1.0) / spring.length.larger(L::splat(cpu, 1e-12));
            let impulse = self.impulse(cpu, &mut spring, inverse_length);
            state.add(cpu, IMPULSE, impulse * L::splat(cpu, self.substep().counted));

            let pull = span.edge * (impulse * inverse_length);
            nodes.set_row(cpu, row - 1, a.velocity + pull * a.inverse_mass, a.inverse_mass);
            b.velocity = b.velocity - pull * b.inverse_mass;
            a = b;
        }
        nodes.set_row(cpu, batch.rows - 1, a.velocity, a.inverse_mass);
        L::splat(cpu, 0.0)
    }
}
