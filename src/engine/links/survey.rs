//! Measures the links from the nodes' wide positions, between frames.
//!
//! This ends one frame, by finding its strain, and starts the next: substeps work in `f32` with
//! changes from what is measured here, so rounding never builds up in a link's length.

use super::bundle::{Bundle, EDGE, EXCESS, GAP, IMPULSE, SIGN, STIFFNESS, one_sided, stretch};
use crate::engine::lanes::{Kernel, Lanes, MAX_WIDTH, Triple};
use crate::engine::{Link, Vector};

/// What the links of a bundle add up to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// Sum of squared strains; or, for springs, of stiffness × stretch², in N·m.
    pub squares: f64,
    /// The largest magnitude of strain.
    pub peak_strain: f32,
}

pub struct Survey<'a> {
    pub bundle: &'a mut Bundle,
    pub nodes: &'a [u32],
    pub positions: &'a [Vector],
    pub elastic: bool,
}

/// Stretch over rest length.
#[inline(always)]
pub fn strain<L: Lanes>(cpu: L::Cpu, stretch: L, rest_length: L) -> L {
    stretch / rest_length.larger(L::splat(cpu, Link::SHORTEST_GAUGE as f32))
}

impl Kernel for Survey<'_> {
    type Output = Totals;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> Totals {
        let Self { bundle, nodes, positions, elastic } = self;
        let zero = L::splat(cpu, 0.0);
        // Summed lane by lane, in the same order at any width.
        let (mut squares_by_lane, mut peak) = ([0.0; MAX_WIDTH], zero);
        for lane in (0..bundle.width).step_by(L::WIDTH) {
            let (mut states, mut laws) = (bundle.state.column(lane), bundle.law.column(lane));
            let mut squares = zero;
            let mut previous = gather::<L>(positions, &nodes[lane..]);
            for row in 1..bundle.rows {
                let slot = row * bundle.width + lane;
                let current = gather::<L>(positions, &nodes[slot..]);
                let (edge, excess, rest_length) = measure::<L>(cpu, &previous, &current, &bundle.rest_lengths[slot..]);
                previous = current;

                let gap = rest_length.less(zero);
                let mut state = states.row(row);
                state.set_triple(EDGE, edge);
                state.set(EXCESS, L::select(gap, L::splat(cpu, GAP), excess));
                state.get::<L>(cpu, IMPULSE).store(&mut bundle.last_impulses[slot..]);
                state.set(IMPULSE, zero);

                let mut stretch = stretch(cpu, L::select(gap, zero, excess), edge.norm(), rest_length);
                if !bundle.plain_rods {
                    stretch = one_sided(cpu, stretch, laws.row(row).get(cpu, SIGN));
                }
                if elastic {
                    squares = squares + stretch * stretch * laws.row(row).get(cpu, STIFFNESS);
                } else {
                    let strain = strain(cpu, stretch, rest_length);
                    squares = squares + strain * strain;
                    peak = strain.abs().larger(peak);
                }
            }
            squares.store(&mut squares_by_lane[lane..]);
        }
        Totals { squares: squares_by_lane.into_iter().map(f64::from).sum(), peak_strain: peak.peak() }
    }
}

/// Each coordinate of each lane. Plain loops over these compile to vector instructions.
type Points = [[f64; MAX_WIDTH]; 3];

#[inline(always)]
fn gather<L: Lanes>(positions: &[Vector], nodes: &[u32]) -> Points {
    let mut points = [[0.0; MAX_WIDTH]; 3];
    for (lane, &node) in nodes[..L::WIDTH].iter().enumerate() {
        [[points[0][lane], points[1][lane], points[2][lane]]] = positions[node as usize].data.0;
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
