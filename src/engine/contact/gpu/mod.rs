//! Contact on a GPU, by the same [law](super::law) and with the same caches, so that either executor can go on from the other.
//!
//! Its rows are solved by Jacobi's method, with each point's mass split among those that act on it (Tonge et al. 2012). There is no
//! shock propagation, and nothing untangles. Instead, each frame's crossings are counted, and one that makes any does not stand.

use bytemuck::{Pod, Zeroable};

use super::ContactSolver;
use super::accounts::{FORCED, allowed_depth};
use super::law::{self, BAUMGARTE, CORE, TOP_RECOVERY_RATE, TOP_RECOVERY_SPEED};
use super::row::LEAST_LEVERAGE;
use crate::engine::collision::gpu::{DriftOnGpu, FEATURES, OBSTACLES, Search, ShapesOnGpu};
use crate::engine::collision::{
    Carrier, ContactCache, EASING_RATE, FACE_FIRST, LEAST_EASING_SPEED, SLOW, STRIDES, TOUCHING,
};
use crate::engine::gpu::{
    Attempt, Moment, NEAREST, Results, Shader, Submission, Table, Vec3, constants, narrow, widen,
};

/// In each substep.
const ITERATIONS: u32 = 4;

/// Contacts are given room for this many times as many as the last attempt had, and for this many more.
const HEADROOM: f64 = 1.5;
const LEAST_ROOM: usize = 256;

/// An attempt that was forced counts as having this multiple of the overlap that is allowed, which asks for twice the substeps.
const FORCED_EXCESS: f64 = 3.0;

static POINTS: Shader = Shader {
    name: "points",
    sources: &[OBSTACLES, FEATURES[0], include_str!("sums.wgsl"), include_str!("points.wgsl")],
    constants: &[],
    has_nodes: true,
};

static ROWS: Shader = Shader {
    name: "rows",
    sources: &[
        NEAREST,
        FEATURES[0],
        FEATURES[1],
        include_str!("sums.wgsl"),
        include_str!("law.wgsl"),
        include_str!("rows.wgsl"),
    ],
    constants: constants![
        BAUMGARTE,
        TOP_RECOVERY_RATE,
        TOP_RECOVERY_SPEED,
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
struct Contact {
    features: [u32; 2],
    next: u32,
    has_pushed: u32,
    normal: Vec3,
    radius: f32,
    slip: Vec3,
    allowed_penetration: f32,
    impulse: Vec3,
    weight: f32,
    place: Vec3,
    depth: f32,
    work: f32,
    lasting_depth: f32,
    found_in: u32,
    is_excused: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Counts {
    contacts: u32,
    crossings: [u32; 2],
    is_tangled: u32,
    is_forced: u32,
    jolted_in: u32,
    lost_in: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PointTerms {
    obstacles_in_a_kick: u32,
    collider_count: u32,
    is_last: u32,
}

pub struct ContactsOnGpu {
    shapes: ShapesOnGpu,
    search: Search,
    contacts: Table<Contact>,
    rows: Table<[f32; 32]>,
    sums: Table<[i32; 4]>,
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
        (components, first_nodes): (&[impl Carrier], &[u32]),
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
            let (contacts, rows, sums, counts, expected) = Default::default();
            Self { search: Search::new(&shapes, submission), shapes, contacts, rows, sums, counts, expected }
        });
        own.shapes.load(shapes, components, first_nodes, attempt, submission);
        own.recall(solver, submission);
        submission.clear(&mut own.sums, own.shapes.points.count());
        submission.fetch(&mut own.contacts);
        submission.fetch(&mut own.counts);
        Some(own)
    }

    /// Changes the velocities after a kick, so that the drift brings no contact into overlap.
    pub fn solve(&self, drift: &DriftOnGpu, attempt: &Attempt, now: Moment, submission: &mut Submission) {
        let Self { shapes, contacts, rows, sums, counts, .. } = self;
        let ShapesOnGpu { points, features, traits, sources, poses, .. } = shapes;
        let of_points = submission.bind(&POINTS, &[&drift.balls, &drift.obstacles, points, sums, sources, poses]);
        let of_rows = submission.bind(&ROWS, &[points, features, traits, contacts, counts, sums, rows]);
        let terms = PointTerms {
            obstacles_in_a_kick: drift.obstacles_in_a_kick(attempt),
            collider_count: shapes.collider_count(),
            is_last: 0,
        };
        submission.run(of_points, "pose", points.all(), terms);
        self.search.find(shapes, [contacts, counts], contacts.count(), now, submission);
        submission.run(of_rows, "measure", contacts.all(), ());
        for iteration in 1..=ITERATIONS {
            submission.run(of_rows, "share", contacts.all(), ());
            submission.run(of_rows, "push", contacts.all(), ());
            submission.run(
                of_points,
                "settle",
                points.all(),
                PointTerms { is_last: (iteration == ITERATIONS).into(), ..terms },
            );
        }
        submission.run(of_rows, "account", contacts.all(), ());
        self.search.verify(shapes, [contacts, counts], now, submission);
    }

    /// Whether there was room for all the contacts. If not, there will be when the attempt is made again.
    pub fn had_room(&mut self, results: &Results) -> bool {
        let count = results.of(&self.counts)[0].contacts;
        let had_room = count <= self.contacts.count();
        // The search stopped when it ran out, so more may be to come.
        self.expected = count as usize * if had_room { 1 } else { 2 };
        had_room
    }

    /// Whether two surfaces began the frame crossed.
    pub fn is_tangled(&self, results: &Results) -> bool {
        results.of(&self.counts)[0].is_tangled != 0
    }

    /// Leaves the solver as its own substeps would.
    pub fn unload(
        &self,
        solver: &mut ContactSolver,
        components: &[impl Carrier],
        attempt: &Attempt,
        results: &Results,
    ) {
        let (counts, context) = (results.of(&self.counts)[0], attempt.context);
        let ContactSolver { finder, contacts, manifolds, summary, .. } = solver;
        let all = results.of(&self.contacts)[..counts.contacts as usize].iter();
        let acted = all.filter(|own| own.weight > 0.0 || own.allowed_penetration > 0.0);
        let mut acted = Vec::from_iter(acted.map(|own| (self.shapes.features_of(own.features), own)));
        // Threads made them in any order.
        acted.sort_unstable_by_key(|own| own.0);

        contacts.all.clear();
        for (features, own) in acted {
            let (normal, radius) = (widen(own.normal), f64::from(own.radius));
            let cache = ContactCache {
                slip: widen(own.slip),
                allowed_penetration: own.allowed_penetration.into(),
                depth: own.depth.into(),
                ..ContactCache::facing(normal)
            };
            let manifold = manifolds.between(features.leaves.shapes, &finder.shapes, components, context);
            let mut contact = law::Contact::new(features, radius, manifold, Some(cache), &finder.shapes);
            contact.has_pushed = own.has_pushed != 0;
            contacts.all.push(contact);

            // The body's own feature is the first, unless it is the face.
            let side = if features.kinds == FACE_FIRST { -1.0 } else { 1.0 };
            let tally = &mut manifolds.all[manifold as usize].tally;
            tally.add(widen(own.impulse) * side, own.weight.into(), attempt.origin + widen(own.place), normal * side);
            summary.work += f64::from(own.work);
            summary.excess =
                summary.excess.max(f64::from(own.lasting_depth) / allowed_depth(radius, context.settings.tolerance));
            if let Some(collider) = finder.shapes.collider(features.leaves.shapes[1]).filter(|_| own.weight > 0.0) {
                summary.touched = true;
                summary.driven |= context.colliders[collider].moves();
            }
        }
        summary.forced = counts.is_forced != 0 || counts.lost_in != 0 || counts.crossings[1] > counts.crossings[0];
        if summary.forced {
            summary.excess = summary.excess.max(FORCED_EXCESS);
        }
    }

    /// Starts with the contacts that were held at the end of the last frame.
    fn recall(&mut self, solver: &ContactSolver, submission: &mut Submission) {
        let (mut contacts, mut heads) = (Vec::new(), vec![0; self.shapes.features.count() as usize]);
        for own in &solver.contacts.all {
            let Some(features) = self.shapes.numbers(own.features, &solver.finder.shapes) else { continue };
            contacts.push(Contact {
                features,
                next: std::mem::replace(&mut heads[features[0] as usize], contacts.len() as u32 + 1),
                has_pushed: 1,
                normal: narrow(own.cache.normal),
                radius: own.radius as f32,
                slip: narrow(own.cache.slip),
                allowed_penetration: own.cache.allowed_penetration as f32,
                depth: own.cache.depth as f32,
                ..Contact::zeroed()
            });
        }
        let capacity = (HEADROOM * self.expected.max(contacts.len()) as f64) as usize + LEAST_ROOM;
        submission.write_start(&mut self.contacts, &contacts, capacity);
        submission.clear(&mut self.rows, capacity as u32);
        submission.write(&mut self.search.heads, &heads);
        submission.write(&mut self.counts, &[Counts { contacts: contacts.len() as u32, ..Counts::zeroed() }]);
    }
}
