//! What solved rows have done: to their points, to their contacts' memories, to the tallies, and to the frame's error.

use super::ContactSolver;
use super::manifold::Manifolds;
use super::points::{Point, Points, Support};
use super::shock::{Pinch, Source};
use crate::engine::collision::{Carrier, Finder, Now};
use crate::engine::nodes::Pull;
use crate::engine::{StepContext, Vector};

/// A contact may overlap by this share of its radius, but by no more than the tolerance times this many m.
const DEPTH_PER_RADIUS: f64 = 0.35;
const DEPTH_PER_TOLERANCE: f64 = 0.5;

/// Overlap of less than this is always allowed by the tolerance, in m.
const SLIGHT_DEPTH: f64 = 1e-3;

/// A contact that overlaps by this share of its radius is forced, and its features may cross.
pub const FORCED: f64 = 0.75;

/// What contacts did in a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    /// The greatest overlap, as a multiple of what is allowed.
    pub excess: f64,
    /// Done by easing overlaps out and drawing crossings apart, in J.
    pub work: f64,
    /// Whether a collider pushed, and whether one that moves did.
    pub touched: bool,
    pub driven: bool,
    /// Whether any contact was [forced](FORCED).
    pub forced: bool,
    /// Whether any faces were crossed.
    pub tangled: bool,
}

/// How far features of any radius may go on overlapping, in m.
#[inline]
pub fn tolerated_depth(context: &StepContext) -> f64 {
    (DEPTH_PER_TOLERANCE * context.settings.tolerance).max(SLIGHT_DEPTH)
}

impl Summary {
    /// Features of this `radius` have gone on overlapping by `depth`. Both are in m.
    #[inline]
    pub(super) fn note_overlap(&mut self, depth: f64, radius: f64, context: &StepContext) {
        self.excess = self.excess.max(depth / (DEPTH_PER_RADIUS * radius).min(tolerated_depth(context)));
    }

    /// A body has been pushed, by this collider or else by a body.
    #[inline]
    pub(super) fn note_push(&mut self, collider: Option<usize>, context: &StepContext) {
        if let Some(collider) = collider {
            self.touched = true;
            self.driven |= context.colliders[collider].moves();
        }
    }
}

impl ContactSolver {
    pub(super) fn account(&mut self, components: &mut [impl Carrier], now: Now) {
        self.note_rows(now);
        self.note_loads(components, now);
        self.note_pulls(components, now);
        self.note_forced();
    }

    fn note_rows(&mut self, now: Now) {
        let (shapes, summary) = (&self.finder.shapes, &mut self.summary);
        for prop in self.shock.props().iter().filter(|prop| prop.has_acted()) {
            if let Source::Row(row) = prop.source {
                let contact = &mut self.contacts.all[self.origins[row].contact as usize];
                contact.hold_load(prop.row.normal, prop.is_sliding());
            }
        }
        for (row, origin) in self.rows.iter().zip(&self.origins).filter(|(row, _)| row.has_acted) {
            let contact = &mut self.contacts.all[origin.contact as usize];
            let manifold = &mut self.manifolds.all[contact.manifold as usize];
            self.points.credit(row);
            contact.hold(row, &self.points.steps);
            contact.count(row.moment(), origin, manifold, now.substep);
            summary.work += contact.work(row.mass * row.lift, now.substep);
            summary.note_overlap(contact.lasting_depth, contact.radius, now.context);
            summary.note_push(shapes.collider(manifold.shapes[1]), now.context);
        }
        for row in &self.rows[self.origins.len()..] {
            self.points.credit(row);
            summary.work += row.mass * row.lift * row.least_parting / (now.duration * now.duration);
        }
    }

    /// Counts what solid colliders have borne, and what shock propagation did.
    fn note_loads(&mut self, components: &[impl Carrier], now: Now) {
        let Self { finder: Finder { shapes, .. }, points: Points { all, supports, .. }, manifolds, summary, .. } = self;
        let mut count = |support: &Support, point: &Point, moment: Vector, manifolds: &mut Manifolds| {
            let (collider, normal) = (support.collider as usize, support.row.normal);
            let manifold =
                manifolds.between([point.member, shapes.of_collider(collider)], shapes, components, now.context);
            let impulse = moment * (f64::from(now.substep.counted) / now.duration);
            let place = point.position - normal * shapes.mesh(point.member).radius;
            manifolds.all[manifold as usize].tally.add(impulse, impulse.norm(), place, normal);
            summary.note_push(Some(collider), now.context);
        };
        for (support, moment) in supports.iter().filter_map(|support| Some((support, support.extra_moment()?))) {
            let point = &mut all[support.row.points[0] as usize];
            point.moment += moment;
            count(support, point, moment, manifolds);
        }
        for prop in self.shock.props().iter().filter(|prop| prop.moment() != Vector::zeros()) {
            match prop.source {
                Source::Row(row) => {
                    let (origin, contact) =
                        (&self.origins[row], &self.contacts.all[self.origins[row].contact as usize]);
                    contact.count(prop.moment(), origin, &mut manifolds.all[contact.manifold as usize], now.substep);
                }
                Source::Support(index) => {
                    count(&supports[index], &all[prop.row.points[0] as usize], prop.moment(), manifolds)
                }
            }
        }
    }

    fn note_pulls(&self, components: &mut [impl Carrier], now: Now) {
        let members = &self.finder.shapes.members;
        for Pinch { point, moment, weight } in self.shock.pinches() {
            let Point { member, node, .. } = self.points.all[point];
            let (member, weight) = (&members[member as usize], &members[weight as usize]);
            if member.of(components).is_sheet {
                let force = -moment / (now.duration * now.duration);
                let mass_above = components[weight.component].nodes().mass;
                components[member.component].note_pull(Pull { node: node as usize, force, mass_above }, now);
            }
        }
    }

    fn note_forced(&mut self) {
        for (row, origin) in self.rows.iter().zip(&self.origins).filter(|(row, _)| row.lift > 0.0) {
            let contact = &self.contacts.all[origin.contact as usize];
            let parting = row.relative_step(&self.points.steps).dot(&row.normal);
            let is_forced = origin.overlap - parting.min(0.0) > FORCED * contact.radius;
            self.manifolds.all[contact.manifold as usize].was_forced |= is_forced;
            self.summary.forced |= is_forced;
        }
    }
}
