//! The backward Euler step of bends that lie along separate lines, as those of ropes and hair do.
//!
//! Each line's matrix, `mass + time² × stiffness`, has five bands. So lines are solved side by side in lanes, and L D Lᵀ is
//! cheap enough to find again in each kick.

use std::cmp::Reverse;

use super::Bend;
use crate::engine::colouring::{Colouring, RunNodes};
use crate::engine::simd::{Column, Kernel, Lanes, MAX_WIDTH, Triple};
use crate::engine::{Executor, Node, SolverState};

/// The fastest mode may turn this far in a substep. Its square bounds the matrix's condition, which `f32` then leaves four digits.
pub const MOST_RADIANS: f64 = 32.0;

/// One node of each line of a run. Lanes whose lines have ended have no mass.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Row {
    /// In kg; zero for a pin.
    mass: Column,
    /// The matrix's entries for the node itself, and for the two before it, in N/m.
    stiffness: [Column; 3],
    /// L's entries for those two.
    lower: [Column; 2],
    /// An impulse, and then a change in velocity.
    unknown: [Column; 3],
}

#[derive(Clone)]
struct Run {
    rows: Vec<Row>,
    line_count: usize,
}

#[derive(Clone)]
pub struct Bands(Colouring<Run, 1>);

/// The nodes of bends that follow each other.
fn nodes_along(line: &[Bend]) -> impl Iterator<Item = u32> {
    line[0].nodes[..2].iter().copied().chain(line.iter().map(|bend| bend.nodes[2]))
}

impl Bands {
    /// `None` if any bend is of faces, or if lines meet. `number` gives each node's final place.
    pub fn new(bends: &[Bend], nodes: &[Node], number: &[u32]) -> Option<Self> {
        if bends.is_empty() || bends.iter().any(|bend| bend.corners() != 3) {
            return None;
        }
        let mut lines = Vec::from_iter(bends.chunk_by(|bend, next| bend.nodes[1..3] == next.nodes[..2]));
        let mut is_used = vec![false; nodes.len()];
        let mut all = lines.iter().flat_map(|line| nodes_along(line));
        if all.any(|node| std::mem::replace(&mut is_used[node as usize], true)) {
            return None;
        }
        drop(all);
        lines.sort_by_key(|line| Reverse(line.len()));
        let runs = lines.chunks(MAX_WIDTH).map(|lines| Run::new(lines, nodes, number));
        Some(Self(Colouring::new(runs, nodes.len())))
    }

    pub fn reach(&self) -> usize {
        self.0.reach()
    }

    /// Once the bends have acted as plain forces, adds what their curvature's growth in the drift would. `squared_time` is in s².
    pub fn solve(&mut self, state: &mut SolverState, squared_time: f32, executor: Executor) {
        self.0.sweep(executor, state, |Run { rows, line_count }, nodes| {
            let width = line_count.next_power_of_two();
            executor.vectors.run(width, Solve { rows, width, nodes, squared_time });
        });
    }
}

impl Run {
    /// The longest line must be first. Returns it with the nodes of its rows.
    fn new(lines: &[&[Bend]], nodes: &[Node], number: &[u32]) -> (Self, Vec<Vec<[u32; 1]>>) {
        let row_count = lines[0].len() + 2;
        let (mut rows, mut places) = (vec![Row::default(); row_count], vec![Vec::new(); row_count]);
        for (lane, line) in lines.iter().enumerate() {
            for (row, node) in nodes_along(line).map(|node| node as usize).enumerate() {
                rows[row].mass[lane] = if nodes[node].pinned { 0.0 } else { nodes[node].mass as f32 };
                places[row].push([number[node]]);
            }
            for (first, Bend { weights, stiffness, .. }) in line.iter().enumerate() {
                for (corner, other) in (0..3).flat_map(|corner| (0..=corner).map(move |other| (corner, other))) {
                    rows[first + corner].stiffness[corner - other][lane] +=
                        stiffness * weights[corner] * weights[other];
                }
            }
        }
        (Self { rows, line_count: lines.len() }, places)
    }
}

struct Solve<'a> {
    rows: &'a mut [Row],
    width: usize,
    nodes: RunNodes<'a, 1>,
    squared_time: f32,
}

/// What elimination leaves of a row.
#[derive(Clone, Copy)]
struct Eliminated<L> {
    inverse_pivot: L,
    /// L's entry for the row before.
    lower: L,
    impulse: Triple<L>,
}

impl Solve<'_> {
    /// Finds −time² × stiffness × velocity. Each row of the stiffness sums to zero, so that is a sum over pairs of nodes.
    #[inline(always)]
    fn find_impulses<L: Lanes>(&mut self, cpu: L::Cpu, lane: usize) {
        let squared_time = L::splat(cpu, self.squared_time);
        let (mut velocities, mut impulses) = ([Triple::zero(cpu); 2], [Triple::zero(cpu); 2]);
        for (index, nodes) in self.nodes.blocks().enumerate() {
            let (velocity, _) = nodes.velocity::<L>(cpu, 0, lane);
            let [_, near, far] = &self.rows[index].stiffness;
            let from_near = (velocity - velocities[0]) * (L::load(cpu, &near[lane..]) * squared_time);
            let from_far = (velocity - velocities[1]) * (L::load(cpu, &far[lane..]) * squared_time);
            (impulses[1] - from_far).store(&mut self.rows[index.saturating_sub(2)].unknown, lane);
            (velocities, impulses) = ([velocity, velocities[0]], [from_near + from_far, impulses[0] - from_near]);
        }
        for (row, impulse) in self.rows.iter_mut().rev().zip(impulses) {
            impulse.store(&mut row.unknown, lane);
        }
    }

    /// Factors the matrix, and applies the inverses of L and D. A pin has an endless pivot.
    #[inline(always)]
    fn eliminate<L: Lanes>(&mut self, cpu: L::Cpu, lane: usize) {
        let (zero, squared_time) = (L::splat(cpu, 0.0), L::splat(cpu, self.squared_time));
        let [mut near, mut far] = [Eliminated { inverse_pivot: zero, lower: zero, impulse: Triple::zero(cpu) }; 2];
        for row in &mut *self.rows {
            let mass = L::load(cpu, &row.mass[lane..]);
            let diagonal = mass + L::load(cpu, &row.stiffness[0][lane..]) * squared_time;
            let to_far = L::load(cpu, &row.stiffness[2][lane..]) * squared_time;
            let to_near = L::load(cpu, &row.stiffness[1][lane..]) * squared_time - to_far * near.lower;
            let (lower, far_lower) = (to_near * near.inverse_pivot, to_far * far.inverse_pivot);
            let pivot = diagonal - to_near * lower - to_far * far_lower;
            let inverse_pivot = L::select(zero.less(mass), L::splat(cpu, 1.0) / pivot, zero);
            let impulse = Triple::load(cpu, &row.unknown, lane) - near.impulse * lower - far.impulse * far_lower;

            lower.store(&mut row.lower[0][lane..]);
            far_lower.store(&mut row.lower[1][lane..]);
            (impulse * inverse_pivot).store(&mut row.unknown, lane);
            (near, far) = (Eliminated { inverse_pivot, lower, impulse }, near);
        }
    }

    /// Applies the inverse of Lᵀ, and gives the nodes what that leaves.
    #[inline(always)]
    fn substitute<L: Lanes>(&mut self, cpu: L::Cpu, lane: usize) {
        // What later rows take from this one, and from the one before.
        let mut taken = [Triple::zero(cpu); 2];
        for (row, nodes) in self.rows.iter().zip(self.nodes.blocks()).rev() {
            let change = Triple::<L>::load(cpu, &row.unknown, lane) - taken[0];
            let (lower, far_lower) = (L::load(cpu, &row.lower[0][lane..]), L::load(cpu, &row.lower[1][lane..]));
            taken = [taken[1] + change * lower, change * far_lower];
            let (velocity, inverse_mass) = nodes.velocity::<L>(cpu, 0, lane);
            nodes.set_velocity(0, lane, velocity + change, inverse_mass);
        }
    }
}

impl Kernel for Solve<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self, cpu: L::Cpu) {
        for lane in (0..self.width).step_by(L::WIDTH) {
            self.find_impulses::<L>(cpu, lane);
            self.eliminate::<L>(cpu, lane);
            self.substitute::<L>(cpu, lane);
        }
    }
}
