//! Adds up the beams' pulls at each node.
//!
//! A vehicle's node has a dozen beams. So each node gathers from its beams, in vector lanes, and its velocity is written once.
//! The order of each sum is the same at any width.

use std::cmp::Reverse;

use crate::engine::SolverState;
use crate::engine::colouring::BlockNodes;
use crate::engine::simd::{Lanes, MAX_WIDTH, Places, Quad, Triple};

#[derive(Clone, Default)]
pub struct Junctions {
    groups: Vec<Group>,
    /// For each group in turn: beams that its nodes are the first end of, and beams that they are the second end of.
    rows: Vec<[Places; 2]>,
}

/// Nodes that have about as many beams as each other.
#[derive(Clone)]
struct Group {
    nodes: [Places; 1],
    rows: usize,
}

/// Turns beams so that each node is the first end of about half of its own, which leaves the rows few gaps.
pub fn balance(beams: &mut [[u32; 2]], node_count: usize) {
    let mut surplus = vec![0_i32; node_count];
    for ends in beams {
        if surplus[ends[0] as usize] > surplus[ends[1] as usize] {
            ends.reverse();
        }
        surplus[ends[0] as usize] += 1;
        surplus[ends[1] as usize] -= 1;
    }
}

impl Junctions {
    /// `beams` has the ends of each. `gap` is the place of a pull that is always zero.
    pub fn new(beams: &[[u32; 2]], node_count: usize, gap: u32) -> Self {
        if beams.is_empty() {
            return Self::default();
        }
        let mut at_node = vec![[Vec::new(), Vec::new()]; node_count];
        for (ends, beam) in beams.iter().zip(0..) {
            at_node[ends[0] as usize][0].push(beam);
            at_node[ends[1] as usize][1].push(beam);
        }
        let rows_of = |node: usize| at_node[node][0].len().max(at_node[node][1].len());
        let mut order = Vec::from_iter((0..node_count).filter(|&node| rows_of(node) > 0));
        order.sort_by_key(|&node| Reverse(rows_of(node)));

        let mut all = Self::default();
        for nodes in order.chunks(MAX_WIDTH) {
            let rows = rows_of(nodes[0]);
            // The store has a spare after its last node, which the lanes that are left over take.
            let places = Places::new(|lane| nodes.get(lane).copied().unwrap_or(node_count) as u32);
            all.groups.push(Group { nodes: [places], rows });
            let beam = |lane: usize, end: usize, row: usize| at_node[*nodes.get(lane)?][end].get(row).copied();
            all.rows
                .extend((0..rows).map(|row| [0, 1].map(|end| Places::new(|lane| beam(lane, end, row).unwrap_or(gap)))));
        }
        all
    }

    /// `pulls` are on each beam's first end, in N·s.
    #[inline(always)]
    pub fn push<L: Lanes>(&self, cpu: L::Cpu, pulls: &[Quad], state: &mut SolverState) {
        let mut rest = &self.rows[..];
        for group in &self.groups {
            let (rows, later) = rest.split_at(group.rows);
            let nodes = BlockNodes::alone(&group.nodes, state);
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let mut impulse = Triple::<L>::splat(cpu, [0.0; 3].into());
                for [firsts, seconds] in rows {
                    impulse = impulse + firsts.less(cpu, seconds, pulls, lane);
                }
                let (velocity, inverse_mass) = nodes.velocity::<L>(cpu, 0, lane);
                nodes.set_velocity(0, lane, velocity + impulse * inverse_mass, inverse_mass);
            }
            rest = later;
        }
    }
}
