//! Contact on a GPU, by the same [law](super::law) and with the same caches, so that either executor can go on from the other.
//!
//! Its rows are solved by Jacobi's method, with each point's mass split among those that act on it (Tonge et al. 2012). There is no
//! shock propagation. Instead, each frame's crossings are counted, and one that makes any is left to the CPU.
//!
//! Clothes among themselves are the exception. A skin pinches them harder than any solver withstands, so they are untangled here.

mod exchange;

use bytemuck::{Pod, Zeroable};
use exchange::{Contact, Counts, CrossingEnd};

use super::ContactSolver;
use super::accounts::{FORCED, tolerated_depth};
use super::law::{BAUMGARTE, CORE, TOP_RECOVERY_RATE, TOP_RECOVERY_SPEED};
use super::row::LEAST_LEVERAGE;
use super::untangle::RISE_TIME;
use crate::engine::collision::gpu::{DriftOnGpu, FEATURES, OBSTACLES, Pass, Search, ShapesOnGpu};
use crate::engine::collision::{Carrier, EASING_RATE, LEAST_EASING_SPEED, SLOW, STRIDES, TOUCHING};
use crate::engine::gpu::{Attempt, Moment, NEAREST, Program, Shader, Submission, Table, constants};

/// In each substep. With fewer where substeps are short, more substeps no longer mend a sheet that is forced.
const ITERATIONS: u32 = 4;

static POINTS: Shader = Shader {
    name: "points",
    sources: &[OBSTACLES, FEATURES[0], include_str!("points.wgsl")],
    constants: &[],
    has_nodes: true,
};

static ROWS: Shader = Shader {
    name: "rows",
    sources: &[
        NEAREST,
        FEATURES[0],
        FEATURES[1],
        include_str!("law.wgsl"),
        include_str!("untangle.wgsl"),
        include_str!("rows.wgsl"),
    ],
    constants: constants![
        BAUMGARTE,
        TOP_RECOVERY_RATE,
        TOP_RECOVERY_SPEED,
        RISE_TIME,
        CORE,
        STRIDES,
        SLOW,
        TOUCHING,
        FORCED,
        LEAST_LEVERAGE,
        EASING_RATE,
        LEAST_EASING_SPEED
    ],
    has_nodes: false,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PointTerms {
    obstacles_in_a_kick: u32,
    collider_count: u32,
    is_last: u32,
    leeway: f32,
}

pub struct ContactsOnGpu {
    shapes: ShapesOnGpu,
    search: Search,
    contacts: Table<Contact>,
    /// Each is a `Row` of `law.wgsl`, which only the card reads.
    rows: Table<[f32; 32]>,
    crossing_ends: Table<CrossingEnd>,
    counts: Table<Counts>,
    /// How many contacts the next attempt may have.
    expected: usize,
}

impl ContactsOnGpu {
    /// Starts an attempt that the `solver` has opened, with what is `kept` from the last if that still serves. `None` if no features
    /// can touch. `first_nodes` has the place of each component's first node among all.
    pub fn load(
        kept: Option<Self>,
        solver: &ContactSolver,
        island @ (components, _): (&[impl Carrier], &[u32]),
        attempt: &Attempt,
        submission: &mut Submission,
    ) -> Option<Self> {
        let shapes = &solver.finder.shapes;
        let wanted = ShapesOnGpu::wanted(shapes, components, attempt.context.colliders);
        if wanted.is_empty() {
            return None;
        }
        let mut own = kept.filter(|kept| kept.shapes.is_of(&wanted, shapes)).unwrap_or_else(|| {
            let shapes = ShapesOnGpu::new(&wanted, shapes, submission);
            let (contacts, rows, crossing_ends, counts, expected) = Default::default();
            Self { search: Search::new(&shapes, submission), shapes, contacts, rows, crossing_ends, counts, expected }
        });
        let mut tangled = Vec::from_iter(solver.tangle.points.iter().map(|&point| own.shapes.number_of_point(point)));
        tangled.sort_unstable();
        own.shapes.load(shapes, island, &tangled, attempt, submission);
        own.load_crossings(solver, attempt, submission);
        own.recall(solver, submission);
        submission.fetch(&mut own.contacts);
        submission.fetch_start(&mut own.counts, 1);
        Some(own)
    }

    /// Changes the velocities after a kick, so that the drift brings no contact into overlap.
    pub fn solve(&self, drift: &DriftOnGpu, attempt: &Attempt, now: Moment, submission: &mut Submission) {
        let Self {
            shapes: ShapesOnGpu { points, features, traits, .. }, contacts, rows, crossing_ends, counts, ..
        } = self;
        let (of_points, terms) = self.pose(drift, attempt, submission);
        let search = self.search(attempt, now, submission);
        search.find(submission);

        let of_rows = submission.bind(&ROWS, &[points, features, traits, contacts, counts, crossing_ends, rows]);
        for iteration in 1..=ITERATIONS {
            submission.run(
                of_rows,
                if iteration == 1 { "measure" } else { "share" },
                contacts.all(),
                crossing_ends.count(),
            );
            submission.run(of_rows, "push", contacts.all(), crossing_ends.count());
            let terms = PointTerms { is_last: (iteration == ITERATIONS).into(), ..terms };
            submission.run(of_points, "settle", points.all(), terms);
        }
        submission.run(of_rows, "account", contacts.all(), crossing_ends.count());
        search.verify(submission);
    }

    /// Looks for faces that are crossed as the frame starts. It is all that its submission does, in the opening kick.
    pub fn survey(&self, drift: &DriftOnGpu, attempt: &Attempt, now: Moment, submission: &mut Submission) {
        self.pose(drift, attempt, submission);
        self.search(attempt, now, submission).list_crossed_faces(submission);
    }

    /// Reads the points. Returns what their other kernel is run with.
    fn pose(&self, drift: &DriftOnGpu, attempt: &Attempt, submission: &mut Submission) -> (Program, PointTerms) {
        let ShapesOnGpu { points, sources, poses, leeway, .. } = &self.shapes;
        let program = submission.bind(&POINTS, &[&drift.balls, &drift.obstacles, points, &self.counts, sources, poses]);
        let terms = PointTerms {
            obstacles_in_a_kick: drift.obstacles_in_a_kick(attempt),
            collider_count: self.shapes.collider_count(),
            is_last: 0,
            // Two that stray toward each other overlap by the sum before they are found.
            leeway: leeway.min(0.5 * tolerated_depth(attempt.context) as f32),
        };
        submission.run(program, "pose", points.all(), terms);
        (program, terms)
    }

    fn search(&self, attempt: &Attempt, now: Moment, submission: &mut Submission) -> Pass<'_> {
        self.search.pass(&self.shapes, (&self.contacts, &self.counts), attempt, now, submission)
    }
}
