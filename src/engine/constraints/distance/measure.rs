//! Measures the links from the nodes' wide positions, between frames.
//!
//! This ends one frame, by finding its strain, and starts the next: substeps work in `f32` with
//! changes from what is measured here, so rounding never builds up in a link's length.

use super::batch::{APPLIED, Batch, EDGE, EXCESS, GAP, IMPULSE, SIGN, STIFFNESS, STRENGTH, one_sided, stretch};
use super::rows::Offset;
use super::strength::is_firm;
use crate::engine::simd::{Kernel, Lanes, MAX_WIDTH, Triple};
use crate::engine::{Link, Vector};

/// What the links of a batch add up to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// Sum of squared strains; or, for springs, of stiffness × stretch², in N·m. Each lane's is
    /// kept apart, so that they are added up in the same order however wide the batches are.
    pub squares: [f32; MAX_WIDTH],
    /// The largest magnitude of strain.
    pub peak_strain: f32,
}

pub struct Measure<'a> {
    pub batch: &'a mut Batch,
    pub nodes: &'a [Offset],
    pub positions: &'a [Vector],
    pub elastic: bool,
}

/// Stretch over rest length.
#[inline(always)]
pub fn strain<L: Lanes>(cpu: L::Cpu, stretch: L, rest_length: L) -> L {
    stretch / rest_length.larger(L::splat(cpu, Link::SHORTEST_GAUGE as f32))
}

impl Kernel for Measure<'_> {
    type Output = Totals;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> Totals {
        let Self { batch, nodes, positions, elastic } = self;
        let zero = L::splat(cpu, 0.0);
        let (mut states, mut laws) = (batch.state.rows::<L>(), batch.law.rows::<L>());
        let (mut squares, mut peak) = (zero, zero);
        let mut previous = gather::<L>(positions, nodes);
        for row in 1..batch.rows {
            let slot = row * L::WIDTH;
            let current = gather::<L>(positions, &nodes[slot..]);
            let (edge, excess, rest_length) = measure::<L>(cpu, &previous, &current, &batch.rest_lengths[slot..]);
            previous = current;

            let gap = rest_length.less(zero);
            let mut state = states.at(row);
            state.set_triple(EDGE, edge);
            state.set(EXCESS, L::select(gap, L::splat(cpu, GAP), excess));
            state.get(cpu, IMPULSE).store(&mut batch.last_impulses[slot..]);
            state.set(IMPULSE, zero);

            let mut stretch = stretch(cpu, L::select(gap, zero, excess), edge.norm(), rest_length);
            if !batch.plain_rods {
                stretch = one_sided(cpu, stretch, laws.at(row).get(cpu, SIGN));
            }
            if elastic {
                squares = squares + stretch * stretch * laws.at(row).get(cpu, STIFFNESS);
            } else {
                let [mut strain, mut error] = [strain(cpu, stretch, rest_length); 2];
                if batch.breakable {
                    let (tension, strength) = (laws.at(row).get(cpu, APPLIED), laws.at(row).get(cpu, STRENGTH));
                    strain = L::select(zero.less(strength), strain, zero);
                    error = L::select(is_firm(tension, strength), error, zero);
                }
                squares = squares + error * error;
                peak = strain.abs().larger(peak);
            }
        }
        let mut totals = Totals { squares: [0.0; MAX_WIDTH], peak_strain: peak.peak() };
        squares.store(&mut totals.squares);
        totals
    }
}

/// Each coordinate of each lane. Plain loops over these compile to vector instructions.
type Points = [[f64; MAX_WIDTH]; 3];

#[inline(always)]
fn gather<L: Lanes>(positions: &[Vector], nodes: &[Offset]) -> Points {
    let mut points = [[0.0; MAX_WIDTH]; 3];
    for (lane, &node) in nodes[..L::WIDTH].iter().enumerate() {
        [[points[0][lane], points[1][lane], points[2][lane]]] = positions[node.node()].data.0;
    }
    points
}

/// The edge, length² − rest length², and rest length.
#[inline(always)]
fn measure<L: Lanes>(cpu: L::Cpu, from: &Points, to: &Points, rest_lengths: &[f64]) -> (Triple<L>, L, L) {
    let [mut x, mut y, mut z, mut excess, mut rest] = [[0.0; MAX_WIDTH]; 5];
    for (lane, &rest_length) in rest_lengths[..L::WIDTH].iter().enumerate() {
        let (dx, dy, dz) = (to[0][lane] - from[0][lane], to[1][lane] - from[1][lane], to[2][lane] - from[2][lane]);
        (x[lane], y[lane], z[lane], rest[lane]) = (dx as f32, dy as f32, dz as f32, rest_length as f32);
        excess[lane] = (dx * dx + dy * dy + dz * dz - rest_length * rest_length) as f32;
    }
    (Triple(L::load(cpu, &x), L::load(cpu, &y), L::load(cpu, &z)), L::load(cpu, &excess), L::load(cpu, &rest))
}
