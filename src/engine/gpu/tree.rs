//! A complete tree of boxes with eight branches, over leaves that are in a fixed order. Only the boxes change.

use bytemuck::Pod;

use super::{Program, Submission, Table};

/// The sources of a shader that fits and walks one. It must have the kernels `bound` and `fit_top`, which call those of `fit.wgsl`.
pub const TREE: [&str; 2] = [include_str!("tree.wgsl"), include_str!("fit.wgsl")];

/// A workgroup of leaves fits this many levels.
const LOW_LEVELS: u32 = 2;

pub struct Tree {
    /// Level by level, from the root.
    pub boxes: Table<[f32; 8]>,
    /// That of the leaves, where the root's is 0.
    pub depth: u32,
    leaves: u32,
}

impl Tree {
    pub fn new(leaves: u32, submission: &mut Submission) -> Self {
        let (mut boxes, depth) = (Table::default(), leaves.next_power_of_two().ilog2().div_ceil(3).max(LOW_LEVELS));
        let padded = leaves.max(1).next_multiple_of(8_u32.pow(LOW_LEVELS));
        submission.reserve(&mut boxes, (8_usize.pow(depth) - 1) / 7 + padded as usize);
        Self { boxes, depth, leaves }
    }

    pub fn fit(&self, program: Program, terms: impl Pod, submission: &mut Submission) {
        submission.run(program, "bound", 0..self.leaves, terms);
        if self.depth > LOW_LEVELS + 1 {
            submission.run_groups(program, "fit_top", 0..1, terms);
        }
    }
}
