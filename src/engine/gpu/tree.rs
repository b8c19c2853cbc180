//! A complete tree of boxes with eight branches, over leaves that are in a fixed order. Only the boxes change.

use bytemuck::{Pod, Zeroable};

use super::{Shader, Submission, TREE, Table};

static SHADER: Shader =
    Shader { name: "fit", sources: &[TREE, include_str!("fit.wgsl")], constants: &[], has_nodes: false };

/// A workgroup fits this many levels, from 512 boxes to one.
const LEVELS_AT_ONCE: u32 = 3;

pub struct Tree {
    /// Level by level, from the root.
    pub boxes: Table<[f32; 8]>,
    /// That of the leaves, where the root's is 0.
    pub depth: u32,
    leaves: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Terms {
    depth: u32,
    count: u32,
}

impl Tree {
    pub fn new(leaves: u32, submission: &mut Submission) -> Self {
        let (mut boxes, depth) = (Table::default(), leaves.next_power_of_two().ilog2().div_ceil(3));
        submission.reserve(&mut boxes, (8_usize.pow(depth) - 1) / 7 + leaves as usize);
        Self { boxes, depth, leaves }
    }

    /// Once a kernel has written the leaves' boxes.
    pub fn fit(&self, submission: &mut Submission) {
        let (program, mut count) = (submission.bind(&SHADER, &[&self.boxes]), self.leaves);
        for depth in (1..=self.depth).rev().step_by(LEVELS_AT_ONCE as usize) {
            let terms = Terms { depth, count };
            count = count.div_ceil(8_u32.pow(LEVELS_AT_ONCE));
            submission.run_groups(program, "fit", 0..count, terms);
        }
    }
}
