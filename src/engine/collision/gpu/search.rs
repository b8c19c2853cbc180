//! Finds contacts on a GPU. Nothing is kept from one substep to the next but the contacts themselves, and the order of the tree.

use bytemuck::{Pod, Zeroable};

use super::ShapesOnGpu;
use crate::engine::collision::feature_pair::{CLOSING_SHARE, EMBEDDED_SHARE};
use crate::engine::collision::finder::BLOWING_UP;
use crate::engine::collision::{MOST_SPECULATIVE_GAP, SLOW, SPECULATIVE_SHARE, STRIDES};
use crate::engine::gpu::{Bound, Moment, NEAREST, Program, Shader, Submission, TREE, Table, Tree, constants};

/// The types of points and contacts, and the gap between two features.
pub const FEATURES: [&str; 2] = [include_str!("features.wgsl"), include_str!("gap.wgsl")];

static SHADER: Shader = Shader {
    name: "search",
    sources: &[NEAREST, TREE, FEATURES[0], FEATURES[1], include_str!("search.wgsl")],
    constants: constants![
        SPECULATIVE_SHARE,
        MOST_SPECULATIVE_GAP,
        SLOW,
        STRIDES,
        CLOSING_SHARE,
        EMBEDDED_SHARE,
        BLOWING_UP
    ],
    has_nodes: false,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Terms {
    depth: u32,
    collider_faces: u32,
    first_edge: u32,
    first_corner: u32,
    shape_count: u32,
    capacity: u32,
    verifies: u32,
}

pub struct Search {
    tree: Tree,
    pub heads: Table<u32>,
}

impl Search {
    pub fn new(shapes: &ShapesOnGpu, submission: &mut Submission) -> Self {
        Self { tree: Tree::new(shapes.first_corner(), submission), heads: Table::default() }
    }

    /// Adds what it finds to the `contacts`, which have room for `capacity`, and the crossings at each end of the frame to the `counts`.
    pub fn find(
        &self,
        shapes: &ShapesOnGpu,
        tables: [&dyn Bound; 2],
        capacity: u32,
        now: Moment,
        submission: &mut Submission,
    ) {
        let (program, terms) = self.fit(shapes, tables, submission);
        if (now.substep.opens() || now.substep.closes) && terms.first_edge > 0 {
            submission.run(program, "count_crossings", terms.first_edge..terms.first_corner, terms);
        }
        // The closing kick makes no new contact.
        if !now.substep.closes {
            submission.run(program, "find", terms.first_edge..shapes.features.count(), Terms { capacity, ..terms });
        }
    }

    /// Once those are solved, looks again if that has jolted anything. The attempt is forced if any features are then about to cross.
    pub fn verify(&self, shapes: &ShapesOnGpu, tables: [&dyn Bound; 2], now: Moment, submission: &mut Submission) {
        if !now.substep.closes {
            let (program, terms) = self.fit(shapes, tables, submission);
            submission.run(program, "find", terms.first_edge..shapes.features.count(), Terms { verifies: 1, ..terms });
        }
    }

    /// Fits the tree to the points' steps as they now are.
    fn fit(
        &self,
        shapes: &ShapesOnGpu,
        [contacts, counts]: [&dyn Bound; 2],
        submission: &mut Submission,
    ) -> (Program, Terms) {
        let ShapesOnGpu { points, features, traits, admissions, .. } = shapes;
        let tables: [&dyn Bound; 8] =
            [points, features, traits, contacts, counts, &self.tree.boxes, &self.heads, admissions];
        let program = submission.bind(&SHADER, &tables);
        let terms = Terms {
            depth: self.tree.depth,
            collider_faces: shapes.first_collider_face(),
            first_edge: shapes.first_edge(),
            first_corner: shapes.first_corner(),
            shape_count: traits.count(),
            ..Terms::zeroed()
        };
        submission.run(program, "bound", 0..terms.first_corner, terms);
        self.tree.fit(submission);
        (program, terms)
    }
}
