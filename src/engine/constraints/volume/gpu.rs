//! Cells on a GPU, with a thread for each and a dispatch for each colour.

use bytemuck::{Pod, Zeroable};

use super::Cells;
use super::corner::{CRUSHED, UNCRUSHING, WATCHED};
use crate::engine::constraints::angle::BAUMGARTE;
use crate::engine::gpu::{Colours, Placed, Results, Shader, Submission, Table, constants};

static SHADER: Shader = Shader {
    name: "cells",
    sources: &[include_str!("cells.wgsl")],
    constants: constants![WATCHED, CRUSHED, UNCRUSHING, BAUMGARTE],
    has_nodes: true,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Cell {
    nodes: [u32; 8],
    corners: [f32; 8],
    inverse_volume: f32,
    slack: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Account {
    impulse: f32,
    work: f32,
    start_excess: f32,
    watched: u32,
}

pub struct CellsOnGpu {
    cells: Table<Cell>,
    accounts: Table<Account>,
    /// Of the cells, from the order of the components' lanes.
    colours: Colours,
}

impl CellsOnGpu {
    pub fn new(components: &[Placed<&Cells>], node_count: usize, submission: &mut Submission) -> Self {
        let mut cells = Vec::new();
        for &Placed { first, own } in components {
            cells.extend(own.lanes().map(|(block, places, lane)| Cell {
                nodes: places.each_ref().map(|places| first + places.node(lane)),
                corners: block.corners.map(|column| column[lane]),
                inverse_volume: block.inverse_volume[lane],
                slack: block.slack[lane],
            }));
        }
        let colours = Colours::sort(&mut cells, |cell| cell.nodes, node_count);
        Self { cells: submission.table(&cells), accounts: Table::default(), colours }
    }

    pub fn load(&mut self, submission: &mut Submission) {
        submission.clear(&mut self.accounts, self.cells.count());
        submission.fetch(&mut self.accounts);
    }

    pub fn project(&self, submission: &mut Submission) {
        let program = submission.bind(&SHADER, &[&self.cells, &self.accounts]);
        self.colours.ranges.iter().for_each(|colour| submission.run(program, "project", colour.clone(), ()));
    }

    /// Returns the work of uncrushing their corners, in J.
    pub fn unload<'a>(&self, components: impl Iterator<Item = &'a mut Cells>, results: &Results) -> f64 {
        let (accounts, mut places) = (results.of(&self.accounts), self.colours.places.iter());
        for block in components.flat_map(|own| own.runs.runs_mut()).flat_map(|run| &mut run.blocks) {
            let impulses = block.next_impulse[..block.members.len()].iter_mut();
            impulses.zip(&mut places).for_each(|(impulse, &place)| *impulse = accounts[place as usize].impulse);
        }
        accounts.iter().map(|account| f64::from(account.work)).sum()
    }
}
