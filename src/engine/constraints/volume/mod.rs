//! The cells of a solid, which keep their volume and do not turn inside out.
//!
//! A cell's volume is that of the box which its mean edges span. That is one constraint for each
//! node or so, and does not lock the solid as one for each tetrahedron would. Each corner's own
//! tetrahedron is only kept from collapsing, and only while it is near to that.

mod corner;

use std::ops::{Add, Mul, Sub};

use corner::{Corner, WATCHED};

use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::nodes::Nodes;
use crate::engine::simd::{Column, Kernel, Lanes, MAX_WIDTH, Places, Triple};
use crate::engine::{Executor, Round, SolverState, StepContext, Substep, Vector};

/// A corner that starts with less than this share of its cell's volume is meant to be flat.
const FLAT: f64 = 0.2;

/// A group's RMS error in volume may be this many times the tolerance.
const LEEWAY: f64 = 1.8;

/// Only this many of the latest blocks are searched for room.
const OPEN_BLOCKS: usize = 256;

/// The corners of a box that keeps its volume, with its first axis changing fastest.
pub type Cell = [u32; 8];

/// Cells that share no node. Its other lanes repeat a spare node, and have no volume to keep.
#[derive(Clone, Default)]
#[repr(align(64))]
struct Block {
    nodes: [Places; 8],
    /// Of each cell at rest, in 1/m³.
    inverse_volume: Column,
    /// The same of the box that each corner's edges span, or 0 if it is flat.
    corners: [Column; 8],
    /// At the start of the frame: each cell's mean edges in m, and its relative error in volume.
    edges: [[Column; 3]; 3],
    excess: Column,
    /// Along the gradient of each cell's relative volume, in J·s: over the last frame, and in the one being tried.
    impulse: Column,
    next_impulse: Column,
    /// Of each cell.
    groups: Vec<u32>,
}

#[derive(Clone, Default)]
pub struct Cells {
    blocks: Vec<Block>,
    watched: Vec<Corner>,
    /// For each group, at the last measurement: its cells, and the sum of their squared relative errors.
    errors: Vec<(f64, f64)>,
}

/// The means of the four edges along each of a cell's axes.
#[inline(always)]
fn mean_edges<T, S: Copy>([a, b, c, d, e, f, g, h]: [T; 8], quarter: S) -> [T; 3]
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<S, Output = T>,
{
    let (front, back) = ((a + b, c + d), (e + f, g + h));
    [
        ((b + d + f + h) - (a + c + e + g)) * quarter,
        ((front.1 + back.1) - (front.0 + back.0)) * quarter,
        ((back.0 + back.1) - (front.0 + front.1)) * quarter,
    ]
}

fn spanned([a, b, c]: [Vector; 3]) -> f64 {
    a.dot(&b.cross(&c))
}

/// The gradient of the volume that three edges span with respect to each, times a factor.
#[inline(always)]
fn gradients<L: Lanes>([a, b, c]: [Triple<L>; 3], factor: L) -> [Triple<L>; 3] {
    [b.cross(c) * factor, c.cross(a) * factor, a.cross(b) * factor]
}

impl Block {
    fn add(&mut self, points: [Vector; 8], nodes: Cell, group: u32) {
        let (lane, whole) = (self.groups.len(), spanned(mean_edges(points, 0.25)));
        for corner in 0..8 {
            let own = spanned([1, 2, 4].map(|axis| points[corner ^ axis] - points[corner]));
            let hand = if corner.count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
            self.corners[corner][lane] = if own * hand / whole > FLAT { own.recip() as f32 } else { 0.0 };
            self.nodes[corner].set(lane, nodes[corner]);
        }
        self.inverse_volume[lane] = whole.recip() as f32;
        self.groups.push(group);
    }
}

impl Cells {
    /// Of each group, at the last measurement, to compare with the tolerance.
    fn errors(&self) -> impl Iterator<Item = f64> {
        self.errors.iter().map(|&(count, squares)| (squares / count.max(1.0)).sqrt() / LEEWAY)
    }
}

impl Constraint for Cells {
    /// Each with its group.
    type Description = Vec<(Cell, u32)>;

    fn build(cells: Self::Description, site: &Site) -> Self {
        let Site { nodes, number, group_count, .. } = *site;
        let empty = Block { nodes: [Places::all(nodes.len() as u32); 8], ..Block::default() };
        let mut blocks = Vec::new();
        // Each cell goes in the first block that has room and is after all those of its nodes.
        let mut free_from = vec![0; if cells.is_empty() { 0 } else { nodes.len() }];
        for &(cell, group) in &cells {
            let oldest = blocks.len().saturating_sub(OPEN_BLOCKS);
            let first = cell.iter().map(|&node| free_from[node as usize]).fold(oldest, usize::max);
            let has_room =
                |&index: &usize| blocks.get(index).is_none_or(|block: &Block| block.groups.len() < MAX_WIDTH);
            let index = (first..).find(has_room).unwrap_or(first);
            blocks.resize(blocks.len().max(index + 1), empty.clone());
            let points = cell.map(|node| nodes[node as usize].position);
            blocks[index].add(points, cell.map(|node| number[node as usize]), group);
            cell.iter().for_each(|&node| free_from[node as usize] = index + 1);
        }
        let errors = vec![Default::default(); if cells.is_empty() { 0 } else { group_count }];
        Self { blocks, watched: Vec::new(), errors }
    }

    fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    fn cost(&self) -> usize {
        10 * MAX_WIDTH * self.blocks.len()
    }

    fn measure(&mut self, positions: &[Vector], _: f64, Executor { vectors, .. }: Executor) {
        self.watched.clear();
        self.errors.fill((0.0, 0.0));
        for block in &mut self.blocks {
            let least = vectors.run(block.groups.len().next_power_of_two(), Measure(block, positions));
            for (lane, &group) in block.groups.iter().enumerate() {
                let (count, squares) = &mut self.errors[group as usize];
                (*count, *squares) = (*count + 1.0, *squares + f64::from(block.excess[lane]).powi(2));
                for corner in
                    (0..8).filter(|&corner| least[corner][lane] < WATCHED && block.corners[corner][lane] != 0.0)
                {
                    let nodes = [0, 1, 2, 4].map(|axis| block.nodes[corner ^ axis].node(lane));
                    let edge = |end: usize| positions[nodes[end] as usize] - positions[nodes[0] as usize];
                    let edges = [1, 2, 3].map(|end| Triple::splat((), edge(end).cast()));
                    self.watched.push(Corner { nodes, edges, volume: block.corners[corner][lane].recip() });
                }
            }
        }
    }

    fn demand(&self, _: &Nodes, _: &StepContext, demands: &mut Demands) {
        demands.peak_strain = self.errors().fold(demands.peak_strain, f64::max);
    }

    fn prepare(&mut self, _: &mut Nodes, _: f64, _: &StepContext, _: &mut Outcome) {
        self.blocks.iter_mut().for_each(|block| block.next_impulse = Column::default());
    }

    fn project(&mut self, kick: &mut Kick, _: Round) {
        let (state, substep, vectors) = (&mut kick.nodes.state, kick.substep, kick.context.executor.vectors);
        for block in &mut self.blocks {
            vectors.run(block.groups.len().next_power_of_two(), Projection { block, state, substep });
        }
        // Uncrushing a corner is work from outside.
        kick.outcome.work += self.watched.iter().map(|corner| f64::from(corner.project(state, substep))).sum::<f64>();
    }

    fn conclude(&self, _: &Nodes, _: &mut Outcome, errors: &mut [f64]) {
        errors.iter_mut().zip(self.errors()).for_each(|(error, own)| *error = error.max(own));
    }

    fn commit(&mut self, _: &Nodes) {
        self.blocks.iter_mut().for_each(|block| block.impulse = block.next_impulse);
    }

    fn add_reactions(&self, _: &Nodes, _: f64, impulses: &mut [Vector]) {
        for (block, lane) in self.blocks.iter().flat_map(|block| (0..block.groups.len()).map(move |lane| (block, lane)))
        {
            let edges = block.edges.each_ref().map(|edge| Triple::<f32>::load((), edge, lane));
            let faces = gradients(edges, 0.25 * block.inverse_volume[lane] * block.impulse[lane]).map(Triple::widened);
            for (corner, nodes) in block.nodes.iter().enumerate() {
                let outward = |axis: usize| if corner >> axis & 1 == 1 { faces[axis] } else { -faces[axis] };
                impulses[nodes.node(lane) as usize] += (0..3).map(outward).sum::<Vector>();
            }
        }
    }

    fn warm_start(&self) -> Vec<f32> {
        self.blocks.iter().flat_map(|block| block.impulse[..block.groups.len()].iter().copied()).collect()
    }

    fn set_warm_start(&mut self, impulses: &[f32]) {
        let own = self.blocks.iter_mut().flat_map(|block| &mut block.impulse[..block.groups.len()]);
        own.zip(impulses).for_each(|(own, &impulse)| *own = impulse);
    }
}

/// Measures a block at these positions. Returns each corner's share of its volume at rest.
struct Measure<'a>(&'a mut Block, &'a [Vector]);

impl Kernel for Measure<'_> {
    type Output = [Column; 8];

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> [Column; 8] {
        let (Self(block, positions), mut shares) = (self, [Column::default(); 8]);
        for lane in (0..block.groups.len()).step_by(L::WIDTH) {
            let mut points = [Triple::<L>::zero(cpu); 8];
            for (point, nodes) in points.iter_mut().zip(&block.nodes).skip(1) {
                *point = nodes.edges(cpu, &block.nodes[0], positions, lane);
            }
            let [x, y, z] = mean_edges(points, L::splat(cpu, 0.25));
            let share = x.dot(y.cross(z)) * L::load(cpu, &block.inverse_volume[lane..]);
            (share - L::splat(cpu, 1.0)).store(&mut block.excess[lane..]);
            for (edge, columns) in [x, y, z].into_iter().zip(&mut block.edges) {
                edge.store(columns, lane);
            }
            for (corner, &own) in points.iter().enumerate() {
                let spanned =
                    (points[corner ^ 1] - own).dot((points[corner ^ 2] - own).cross(points[corner ^ 4] - own));
                (spanned * L::load(cpu, &block.corners[corner][lane..])).store(&mut shares[corner][lane..]);
            }
        }
        shares
    }
}

struct Projection<'a> {
    block: &'a mut Block,
    state: &'a mut SolverState,
    substep: Substep,
}

impl Kernel for Projection<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let (Self { block, state, substep }, zero, quarter) = (self, L::splat(cpu, 0.0), L::splat(cpu, 0.25));
        for lane in (0..block.groups.len()).step_by(L::WIDTH) {
            let (mut displacements, mut velocities, mut weights) =
                ([Triple::zero(cpu); 8], [Triple::zero(cpu); 8], [zero; 8]);
            for (corner, nodes) in block.nodes.iter().enumerate() {
                displacements[corner] = nodes.read(cpu, &state.displacement, lane).0;
                (velocities[corner], weights[corner]) = nodes.read(cpu, &state.velocity, lane);
            }
            let (mut edges, rates) = (mean_edges(displacements, quarter), mean_edges(velocities, quarter));
            for (edge, start) in edges.iter_mut().zip(&block.edges) {
                *edge = *edge + Triple::load(cpu, start, lane);
            }
            // In units of the volume, the products stay within the range of `f32` at any size.
            let [x, y, z] = gradients(edges, L::load(cpu, &block.inverse_volume[lane..]));
            let forgiven = L::load(cpu, &block.excess[lane..]) * L::splat(cpu, substep.forgiven);
            let excess = edges[0].dot(x) - L::splat(cpu, 1.0) - forgiven;
            let rate = x.dot(rates[0]) + y.dot(rates[1]) + z.dot(rates[2]);

            // The last four corners' gradients. The corner opposite each has its negative.
            let (sum, difference, z) = ((x + y) * quarter, (x - y) * quarter, z * quarter);
            let (upper, mut mobility) = ([z - sum, z + difference, z - difference, z + sum], zero);
            for (index, &gradient) in upper.iter().enumerate() {
                mobility = mobility + gradient.dot(gradient) * (weights[4 + index] + weights[3 - index]);
            }
            let change = -rate - excess * L::splat(cpu, substep.kick / substep.duration);
            let impulse = L::select(zero.less(mobility), change / mobility, zero);
            let so_far = L::load(cpu, &block.next_impulse[lane..]) + impulse * L::splat(cpu, substep.counted);
            so_far.store(&mut block.next_impulse[lane..]);
            for (index, &gradient) in upper.iter().enumerate() {
                for (corner, impulse) in [(4 + index, impulse), (3 - index, -impulse)] {
                    let velocity = velocities[corner] + gradient * (impulse * weights[corner]);
                    block.nodes[corner].write(&mut state.velocity, lane, velocity.join(weights[corner]));
                }
            }
        }
    }
}
