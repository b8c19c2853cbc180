//! Finds contacts on a GPU.
//!
//! A search looks along the paths that the points would take in several drifts, and stands until any has strayed from its own, as
//! a Verlet list does (1967). Only the card knows when that is. So each kick is given searches, which end at once unless they are due.

use bytemuck::{Pod, Zeroable};

use super::ShapesOnGpu;
use crate::engine::collision::feature_pair::{CLOSING_SHARE, EMBEDDED_SHARE, END_ON};
use crate::engine::collision::finder::BLOWING_UP;
use crate::engine::collision::{MOST_SPECULATIVE_GAP, SLOW, SPECULATIVE_SHARE, STRIDES};
use crate::engine::gpu::{Attempt, Bound, Moment, NEAREST, Program, Shader, Submission, TREE, Table, Tree, constants};

/// The types of points and contacts, and the gap between two features.
pub const FEATURES: [&str; 2] = [include_str!("features.wgsl"), include_str!("gap.wgsl")];

/// How far ahead a search looks, in s, unless one drift is longer.
const HORIZON: f64 = 1e-3;

static SHADER: Shader = Shader {
    name: "search",
    sources: &[
        NEAREST,
        TREE[0],
        TREE[1],
        FEATURES[0],
        FEATURES[1],
        include_str!("search.wgsl"),
        include_str!("crossings.wgsl"),
    ],
    constants: constants![
        SPECULATIVE_SHARE,
        MOST_SPECULATIVE_GAP,
        SLOW,
        STRIDES,
        CLOSING_SHARE,
        END_ON,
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
    is_solved: u32,
    drifts: u32,
    point_count: u32,
    thinning: f32,
}

pub struct Search {
    tree: Tree,
    pub heads: Table<u32>,
}

/// A search, with all its tables, in one kick.
pub struct Pass<'a> {
    tree: &'a Tree,
    program: Program,
    terms: Terms,
    feature_count: u32,
    now: Moment,
}

impl Search {
    pub fn new(shapes: &ShapesOnGpu, submission: &mut Submission) -> Self {
        Self { tree: Tree::new(shapes.first_corner(), submission), heads: Table::default() }
    }

    /// It adds what it finds to the `contacts`, as far as they have room, and to the `counts`.
    pub fn pass<T>(
        &self,
        shapes: &ShapesOnGpu,
        (contacts, counts): (&Table<T>, &dyn Bound),
        attempt: &Attempt,
        now: Moment,
        submission: &mut Submission,
    ) -> Pass<'_> {
        let ShapesOnGpu { points, features, traits, admissions, .. } = shapes;
        let tables: [&dyn Bound; 8] =
            [points, features, traits, contacts, counts, &self.tree.boxes, &self.heads, admissions];
        let terms = Terms {
            depth: self.tree.depth,
            collider_faces: shapes.first_collider_face(),
            first_edge: shapes.first_edge(),
            first_corner: shapes.first_corner(),
            shape_count: traits.count(),
            capacity: contacts.count(),
            is_solved: 0,
            drifts: ((HORIZON / attempt.duration()) as u32).min(attempt.substeps - now.index).max(1),
            point_count: points.count(),
            thinning: shapes.least_thinning(),
        };
        Pass {
            tree: &self.tree,
            program: submission.bind(&SHADER, &tables),
            terms,
            feature_count: features.count(),
            now,
        }
    }
}

impl Pass<'_> {
    /// Before contacts are solved. At each end of the frame, it also counts the crossings.
    pub fn find(&self, submission: &mut Submission) {
        let Self { program, terms, now: Moment { substep, .. }, .. } = *self;
        self.tree.fit(program, terms, submission);
        if (substep.opens() || substep.closes()) && terms.first_edge > 0 {
            submission.run(program, "count_crossings", terms.first_edge..terms.first_corner, terms);
        }
        // The closing kick makes no new contact.
        if !substep.closes() {
            submission.run(program, "find", terms.first_edge..self.feature_count, terms);
        }
    }

    /// After they are, since that may have jolted something. The attempt is forced if any features are then about to cross.
    pub fn verify(&self, submission: &mut Submission) {
        if !self.now.substep.closes() {
            let terms = Terms { is_solved: 1, ..self.terms };
            self.tree.fit(self.program, terms, submission);
            submission.run(self.program, "find", terms.first_edge..self.feature_count, terms);
        }
    }

    /// In the opening kick, and in place of the rest.
    pub fn list_crossed_faces(&self, submission: &mut Submission) {
        self.tree.fit(self.program, self.terms, submission);
        submission.run(self.program, "list_crossed_faces", 0..self.terms.collider_faces, self.terms);
    }
}
