//! The cells of a solid, which keep their volume and do not turn inside out.
//!
//! A cell's volume is that of the box which its mean edges span. That is one constraint for each
//! node or so, and does not lock the solid as one for each tetrahedron would. Each corner's own
//! tetrahedron is only kept from collapsing, and only while it is near to that.

mod block;
mod corner;
#[cfg(feature = "gpu")]
pub mod gpu;

use block::{Block, Measure, Member, Projection, gradients};
use corner::{Corner, WATCHED};

use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::colouring::Colouring;
use crate::engine::nodes::Nodes;
use crate::engine::simd::{Column, MAX_WIDTH, Places, Triple};
use crate::engine::{Executor, Round, StepContext, Vector};

/// A group's RMS error in volume may be this many times the tolerance, in cells that have no slack.
const LEEWAY: f64 = 1.8;

/// Only this many of the latest blocks are searched for room.
const OPEN_BLOCKS: usize = 256;

/// Fewer would fill their blocks badly, since each cell waits for those before it that share a node.
const CELLS_IN_A_RUN: usize = 2048;

/// A box that keeps its volume.
#[derive(Clone, Copy)]
pub struct Cell {
    /// With its first axis changing fastest.
    pub corners: [u32; 8],
    /// The share of its volume that it is free to gain or lose.
    pub slack: f32,
    pub group: u32,
}

#[derive(Clone)]
struct Run {
    blocks: Vec<Block>,
    /// Both from the last measurement.
    watched: Vec<Corner>,
    errors: Vec<GroupError>,
}

#[derive(Clone, Copy, Default)]
struct GroupError {
    cells: f64,
    /// Of their relative errors in volume.
    sum_of_squares: f64,
}

#[derive(Clone)]
pub struct Cells {
    runs: Colouring<Run, 8>,
    count: usize,
    /// Of each group, at the last measurement, to compare with the tolerance.
    errors: Vec<f64>,
}

/// Puts each of the `chosen` cells in the first block that has room and is after all those of its nodes. Solving the blocks in turn
/// is then the Gauss–Seidel method in the cells' own order.
fn schedule(chosen: &[usize], cells: &[Cell], node_count: usize) -> Vec<Vec<usize>> {
    let (mut blocks, mut free_from) =
        (Vec::<Vec<usize>>::new(), vec![0; if chosen.is_empty() { 0 } else { node_count }]);
    for &cell in chosen {
        let (nodes, oldest) = (cells[cell].corners, blocks.len().saturating_sub(OPEN_BLOCKS));
        let first = nodes.iter().map(|&node| free_from[node as usize]).fold(oldest, usize::max);
        let index = (first..blocks.len()).find(|&index| blocks[index].len() < MAX_WIDTH).unwrap_or(blocks.len());
        blocks.resize_with(blocks.len().max(index + 1), Vec::new);
        blocks[index].push(cell);
        nodes.iter().for_each(|&node| free_from[node as usize] = index + 1);
    }
    blocks
}

impl Run {
    fn measure(&mut self, nodes: &[[Places; 8]], positions: &[Vector], executor: Executor) {
        self.watched.clear();
        self.errors.fill(GroupError::default());
        for (block, places) in self.blocks.iter_mut().zip(nodes) {
            let shares = executor.vectors.run(block.width(), Measure { block, places, positions });
            for (lane, member) in block.members.iter().enumerate() {
                let error = &mut self.errors[member.group as usize];
                error.cells += 1.0;
                let (excess, slack) = (f64::from(block.excess[lane].abs()), f64::from(block.slack[lane]));
                let beyond = if slack > 0.0 { (excess - slack).max(0.0) } else { excess / LEEWAY };
                error.sum_of_squares += beyond * beyond;
                for corner in
                    (0..8).filter(|&corner| shares[corner][lane] < WATCHED && block.corners[corner][lane] != 0.0)
                {
                    let nodes = [0, 1, 2, 4].map(|axis| places[corner ^ axis].node(lane));
                    let edge = |end: usize| positions[nodes[end] as usize] - positions[nodes[0] as usize];
                    let edges = [1, 2, 3].map(|end| Triple::splat((), edge(end).cast()));
                    self.watched.push(Corner { nodes, edges, volume: block.corners[corner][lane].recip() });
                }
            }
        }
    }
}

impl Cells {
    /// Each cell, by its block, the nodes of that, and its lane.
    fn lanes(&self) -> impl Iterator<Item = (&Block, &[Places; 8], usize)> {
        let blocks = self.runs.runs().flat_map(|(run, nodes)| run.blocks.iter().zip(nodes));
        blocks.flat_map(|(block, nodes)| (0..block.members.len()).map(move |lane| (block, nodes, lane)))
    }
}

impl Constraint for Cells {
    type Description = Vec<Cell>;

    fn build(cells: Self::Description, &Site { nodes, number, group_count, .. }: &Site) -> Self {
        let places = |cell: usize| cells[cell].corners.map(|node| number[node as usize]);
        let mut order: Vec<usize> = (0..cells.len()).collect();
        // Saved warm starts have the cells in the order of one run.
        let mut indices = vec![0; cells.len()];
        schedule(&order, &cells, nodes.len())
            .into_iter()
            .flatten()
            .zip(0..)
            .for_each(|(cell, index)| indices[cell] = index);
        let block = |lanes: &Vec<usize>| {
            let mut block = Block::default();
            for &cell in lanes {
                let Cell { corners, slack, group } = cells[cell];
                block.add(
                    corners.map(|node| nodes[node as usize].position),
                    slack,
                    Member { group, index: indices[cell] },
                );
            }
            block
        };
        let run = |chosen: &mut [usize]| {
            chosen.sort_unstable();
            let blocks = schedule(chosen, &cells, nodes.len());
            let lanes = blocks.iter().map(|lanes| lanes.iter().copied().map(places).collect()).collect();
            let errors = vec![GroupError::default(); group_count];
            (Run { blocks: blocks.iter().map(block).collect(), watched: Vec::new(), errors }, lanes)
        };
        order.sort_by_cached_key(|&cell| places(cell).into_iter().min());
        Self {
            runs: Colouring::new(order.chunks_mut(CELLS_IN_A_RUN).map(run), nodes.len()),
            count: cells.len(),
            errors: vec![0.0; if cells.is_empty() { 0 } else { group_count }],
        }
    }

    fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn cost(&self) -> usize {
        10 * MAX_WIDTH * self.runs.runs().map(|(run, _)| run.blocks.len()).sum::<usize>()
    }

    fn reach(&self) -> usize {
        self.runs.reach()
    }

    fn measure(&mut self, positions: &[Vector], _: f64, executor: Executor) {
        self.runs.for_each(executor, |run, nodes| run.measure(nodes, positions, executor));
        for (group, error) in self.errors.iter_mut().enumerate() {
            let parts = || self.runs.runs().map(|(run, _)| run.errors[group]);
            let cells: f64 = parts().map(|part| part.cells).sum();
            let mean_square = parts().map(|part| part.sum_of_squares).sum::<f64>() / cells.max(1.0);
            *error = mean_square.sqrt();
        }
    }

    fn demand(&self, _: &Nodes, _: &StepContext, demands: &mut Demands) {
        demands.peak_strain = self.errors.iter().copied().fold(demands.peak_strain, f64::max);
    }

    fn prepare(&mut self, _: &mut Nodes, _: f64, context: &StepContext, _: &mut Outcome) {
        let clear = |block: &mut Block| block.next_impulse = Column::default();
        self.runs.for_each(context.executor, |run, _| run.blocks.iter_mut().for_each(clear));
    }

    fn project(&mut self, kick: &mut Kick, _: Round) {
        let (state, substep, executor) = (&mut kick.nodes.state, kick.substep, kick.context.executor);
        self.runs.sweep(executor, state, |run, nodes| {
            for (block, own) in run.blocks.iter_mut().zip(nodes.blocks()) {
                let displacement = nodes.displacement();
                executor.vectors.run(block.width(), Projection { block, nodes: own, displacement, substep });
            }
        });
        // Uncrushing a corner is work from outside.
        let watched = self.runs.runs().flat_map(|(run, _)| &run.watched);
        kick.outcome.work += watched.map(|corner| f64::from(corner.project(state, substep))).sum::<f64>();
    }

    fn conclude(&self, _: &Nodes, _: &mut Outcome, errors: &mut [f64]) {
        errors.iter_mut().zip(&self.errors).for_each(|(error, &own)| *error = error.max(own));
    }

    fn commit(&mut self, _: &Nodes) {
        self.runs.runs_mut().flat_map(|run| &mut run.blocks).for_each(|block| block.impulse = block.next_impulse);
    }

    fn add_reactions(&self, _: &Nodes, _: f64, impulses: &mut [Vector]) {
        for (block, places, lane) in self.lanes() {
            let edges = block.edges.each_ref().map(|edge| Triple::<f32>::load((), edge, lane));
            let faces = gradients(edges, 0.25 * block.inverse_volume[lane] * block.impulse[lane]).map(Triple::widened);
            for (corner, nodes) in places.iter().enumerate() {
                let outward = |axis: usize| if corner >> axis & 1 == 1 { faces[axis] } else { -faces[axis] };
                impulses[nodes.node(lane) as usize] += (0..3).map(outward).sum::<Vector>();
            }
        }
    }

    fn warm_start(&self) -> Vec<f32> {
        let mut impulses = vec![0.0; self.count];
        self.lanes().for_each(|(block, _, lane)| impulses[block.members[lane].index as usize] = block.impulse[lane]);
        impulses
    }

    fn set_warm_start(&mut self, impulses: &[f32]) {
        for block in self.runs.runs_mut().flat_map(|run| &mut run.blocks) {
            for (own, member) in block.impulse.iter_mut().zip(&block.members) {
                *own = impulses.get(member.index as usize).copied().unwrap_or(*own);
            }
        }
    }
}
