//! Passes a blow along balls that touch, as in Newton's cradle, by generalised reflections (Smith et al. 2012, "Reflections on
//! simultaneous impact"): only the pairs that are closing bounce, and then those that this has set closing.
//!
//! All their rows would otherwise be solved together, so each ball would take a share of it and most of its energy be lost. As in a
//! [blow](super::blows), they turn at the start of the drift in which they would meet.

use super::ContactSolver;
use super::law::Origin;
use super::points::Support;
use super::row::Row;
use crate::engine::Vector;
use crate::engine::blow::SETTLED;
use crate::engine::collision::{Carrier, Now, SLOWEST_BOUNCE};

/// A solid collider bears a blow on a ball if their normals are within this angle: cos 60°.
const BACKING: f64 = 0.5;

/// In a round. In a heap, what is left after these is stopped as any contact is.
const MOST_REFLECTIONS: usize = 32;

/// Of the bounces of one reflection.
const MOST_ITERATIONS: usize = 16;

/// Working space.
#[derive(Default)]
pub struct Cradle {
    /// The rows that are between two bouncy balls, both free to move.
    pairs: Vec<usize>,
    /// Of each point: the normal of a solid collider that it is on, or zero.
    backings: Vec<Vector>,
    /// Of the present reflection.
    bounces: Vec<Bounce>,
}

struct Bounce {
    row: Row,
    origin: Origin,
}

impl ContactSolver {
    /// Before the rows are solved. Returns whether any balls bounced, so that they must be made again.
    pub(super) fn pass_on_bounces(&mut self, components: &mut [impl Carrier], now: Now) -> bool {
        let is_any_bouncy = self.manifolds.all.iter().any(|manifold| manifold.surface.restitution > 0.0);
        if now.substep.closes() || !is_any_bouncy {
            return false;
        }
        let mut own = std::mem::take(&mut self.cradle);
        self.list_pairs(&mut own);
        let has_bounced = (0..MOST_REFLECTIONS).take_while(|_| self.reflect(&mut own, now)).count() > 0;
        if has_bounced {
            self.points.write(&self.finder.shapes, components, &mut self.jolted, now);
        }
        self.cradle = own;
        has_bounced
    }

    fn list_pairs(&self, Cradle { pairs, backings, .. }: &mut Cradle) {
        backings.clear();
        backings.resize(self.points.all.len(), Vector::zeros());
        for Support { row, .. } in &self.points.supports {
            backings[row.points[0] as usize] = row.normal;
        }
        let balls_of = |row: usize| [0, 3].map(|corner| self.rows[row].points[corner] as usize);
        let is_a_pair = |&row: &usize| {
            let contact = &self.contacts.all[self.origins[row].contact as usize];
            let is_backed = |ball: usize| backings[ball].dot(&self.rows[row].normal).abs() >= BACKING;
            let is_free = |ball: usize| self.points.all[ball].inverse_mass > 0.0 && !is_backed(ball);
            let is_bouncy = self.manifolds.all[contact.manifold as usize].surface.restitution > 0.0;
            is_bouncy && contact.is_between_balls() && balls_of(row).into_iter().all(is_free)
        };
        pairs.clear();
        pairs.extend((0..self.origins.len()).filter(is_a_pair));
    }

    /// Bounces all the pairs that are closing, together. Returns whether there were any.
    fn reflect(&mut self, Cradle { pairs, bounces, .. }: &mut Cradle, now: Now) -> bool {
        bounces.clear();
        bounces.extend(pairs.iter().filter_map(|&place| self.bounce_of(place, now)));
        for _ in 0..MOST_ITERATIONS {
            let changes = bounces.iter_mut().map(|bounce| bounce.row.solve(&mut self.points.steps).abs());
            if changes.fold(0.0, f64::max) < SETTLED * now.duration {
                break;
            }
        }
        for Bounce { row, origin } in bounces.iter() {
            let contact = &self.contacts.all[origin.contact as usize];
            self.points.credit(row);
            contact.count(row.moment(), origin, &mut self.manifolds.all[contact.manifold as usize], now.substep);
        }
        !bounces.is_empty()
    }

    /// What parts the balls of the row at this place by Newton's restitution, if they have landed or are about to.
    fn bounce_of(&mut self, place: usize, now: Now) -> Option<Bounce> {
        let (row, origin) = (&self.rows[place], self.origins[place]);
        let contact = &mut self.contacts.all[origin.contact as usize];
        let restitution = self.manifolds.all[contact.manifold as usize].surface.restitution;
        let closing = -row.relative_step(&self.points.steps).dot(&row.normal);
        let is_landing = closing > (-origin.overlap).max(SLOWEST_BOUNCE * now.duration);
        let of_landing = if is_landing { restitution * closing } else { 0.0 };
        let least_parting = of_landing.max(contact.take_rebound() * now.duration);
        (least_parting > 0.0)
            .then(|| Bounce { row: Row { least_parting, slip: Vector::zeros(), ..row.anew() }, origin })
    }
}
