//! What solved rows have done: to their points, to their contacts' memories, to the tallies, and to the frame's error.

use super::ContactSolver;
use super::points::{Point, Support};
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
        for index in 0..self.points.supports.len() {
            let support = &self.points.supports[index];
            if let Some(moment) = support.extra_moment() {
                self.points.all[support.row.points[0] as usize].moment += moment;
                self.count(Source::Support(index), moment, components, now);
            }
        }
        for index in 0..self.shock.props().len() {
            let prop = &self.shock.props()[index];
            if prop.moment() != Vector::zeros() {
                self.count(prop.source, prop.moment(), components, now);
            }
        }
    }

    /// Adds to its manifold's tally what a row or a support gave its first feature: an impulse times the substep, in kg·m.
    #[inline]
    pub(super) fn count(&mut self, source: Source, moment: Vector, components: &[impl Carrier], now: Now) {
        let Self { finder: Finder { shapes, .. }, points, contacts, origins, manifolds, summary, .. } = self;
        let manifold = match source {
            Source::Row(row) => {
                let contact = &contacts.all[origins[row].contact as usize];
                let manifold = &mut manifolds.all[contact.manifold as usize];
                contact.count(moment, &origins[row], manifold, now.substep);
                manifold
            }
            Source::Support(index) => {
                let Support { row, collider, .. } = &points.supports[index];
                let point = &points.all[row.points[0] as usize];
                let both = [point.member, shapes.of_collider(*collider as usize)];
                let manifold = manifolds.between(both, shapes, components, now.context);
                let manifold = &mut manifolds.all[manifold as usize];
                let impulse = moment * (f64::from(now.substep.counted) / now.duration);
                let place = point.position - row.normal * shapes.mesh(point.member).radius;
                manifold.tally.add(impulse, impulse.norm(), place, row.normal);
                manifold
            }
        };
        summary.note_push(shapes.collider(manifold.shapes[1]), now.context);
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
