//! Passes a blow along balls that touch, as in Newton's cradle, by generalised reflections (Smith et al. 2012, "Reflections on
//! simultaneous impact"): only the contacts that are closing bounce, and then those that this has set closing.
//!
//! All their rows would otherwise be solved together, so each ball would take a share of it and most of its energy be lost. As in a
//! [blow](super::blows), they turn at the start of the drift in which they would meet.

use super::ContactSolver;
use super::law::is_one_point;
use super::row::{FIXED, Row};
use super::shock::Source;
use crate::engine::Vector;
use crate::engine::blow::{self, SETTLED};
use crate::engine::collision::{Carrier, Now, SLOWEST_BOUNCE};

/// In a round. What is left after these is stopped as any contact is.
const MOST_REFLECTIONS: usize = 256;

/// Of the bounces of one reflection.
const MOST_ITERATIONS: usize = 16;

/// Landings that are within this share of a drift of each other are at the same time.
const AT_ONCE: f64 = 0.01;

/// What meets the end of a link at an angle of less than this sine may be sliding on from the link before, and does not bounce.
const GRAZING: f64 = 0.3;

/// Working space.
#[derive(Default)]
pub struct Cradle {
    /// Of each point.
    roles: Vec<Role>,
    reflectors: Vec<Reflector>,
    /// Of the present reflection.
    bounces: Vec<Bounce>,
    /// The share of the drift at which each point would first land.
    earliest: Vec<f64>,
    /// The points' steps as they were found, in m.
    steps: Vec<Vector>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It cannot move.
    Held,
    /// It is by a collider that recoils or gives way, which reflections know nothing of.
    Cushioned,
    Free,
    /// It is free, and may bounce off another ball or off a link between pins.
    Ball,
}

/// A contact between two balls, or between one of those and something that cannot move. Lengths are in m, and speeds in m a drift.
struct Reflector {
    source: Source,
    row: Row,
    restitution: f64,
    gap: f64,
    /// The speed at which it is to part for having landed earlier.
    rebound: f64,
    /// What its bounces have given the first feature: an impulse times the substep, in kg·m.
    moment: Vector,
}

/// A reflector's row, with the normal that it has as it lands, at this share of the drift.
struct Landing {
    row: Row,
    share: f64,
}

struct Bounce {
    reflector: usize,
    row: Row,
    /// As in a [`Landing`].
    share: f64,
}

impl Bounce {
    /// The places of the points that it moves.
    fn balls(&self) -> impl Iterator<Item = usize> {
        (0..4).filter(|&corner| self.row.responses[corner] != 0.0).map(|corner| self.row.points[corner] as usize)
    }
}

impl ContactSolver {
    /// Before the rows are solved. Returns whether any balls bounced, so that they must be made again.
    pub(super) fn pass_on_bounces(&mut self, components: &mut [impl Carrier], now: Now) -> bool {
        let is_any_bouncy = self.manifolds.all.iter().any(|manifold| manifold.surface.restitution > 0.0);
        if now.substep.closes() || !is_any_bouncy {
            return false;
        }
        let mut own = std::mem::take(&mut self.cradle);
        self.cast_roles(&mut own.roles, now);
        own.steps.clone_from(&self.points.steps);
        self.list_reflectors(&mut own, components, now);
        for _ in 0..MOST_REFLECTIONS {
            self.list_bounces(&mut own, components, now);
            if own.bounces.is_empty() {
                break;
            }
            self.reflect(&mut own, now);
        }

        let mut has_bounced = false;
        for reflector in own.reflectors.iter().filter(|reflector| reflector.moment != Vector::zeros()) {
            self.count(reflector.source, reflector.moment, components, now);
            has_bounced = true;
        }
        if has_bounced {
            self.points.write(&self.finder.shapes, components, &mut self.jolted, now);
        } else {
            self.points.steps.clone_from(&own.steps);
        }
        self.cradle = own;
        has_bounced
    }

    fn restitution_of(&self, row: usize) -> f64 {
        let contact = &self.contacts.all[self.origins[row].contact as usize];
        self.manifolds.all[contact.manifold as usize].surface.restitution
    }

    fn cast_roles(&self, roles: &mut Vec<Role>, now: Now) {
        roles.clear();
        roles
            .extend(self.points.all.iter().map(|point| if point.inverse_mass > 0.0 { Role::Free } else { Role::Held }));
        for support in &self.points.supports {
            if support.row.most_lift.is_finite() || now.context.colliders[support.collider as usize].mass.is_some() {
                roles[support.row.points[0] as usize] = Role::Cushioned;
            }
        }
        for (place, origin) in self.origins.iter().enumerate() {
            let (contact, points) = (&self.contacts.all[origin.contact as usize], &self.rows[place].points);
            // A ball that meets only colliders needs no reflection, and is left to turn at their surface.
            if !contact.are_round || points.contains(&FIXED) || self.restitution_of(place) == 0.0 {
                continue;
            }
            let sides = contact.sides(points);
            if sides.iter().all(|side| matches!(role_of(side, roles), Some(Role::Free | Role::Ball | Role::Held))) {
                for point in sides.map(|side| side[0] as usize) {
                    roles[point] = if roles[point] == Role::Held { Role::Held } else { Role::Ball };
                }
            }
        }
    }

    /// They take over the rebounds that are due, and the balls get back the speed that solid colliders were to take.
    fn list_reflectors(&mut self, own: &mut Cradle, components: &[impl Carrier], now: Now) {
        let Cradle { roles, reflectors, .. } = own;
        reflectors.clear();
        let reflector = |source, row: &Row, restitution, gap, rebound| {
            let row = Row { slip: Vector::zeros(), ..row.anew() };
            Reflector { source, row, restitution, gap, rebound, moment: Vector::zeros() }
        };
        for (place, (row, origin)) in self.rows.iter().zip(&self.origins).enumerate() {
            let restitution = self.restitution_of(place);
            let contact = &mut self.contacts.all[origin.contact as usize];
            let [first, second] = contact.sides(&row.points).map(|side| role_of(side, roles));
            let is_reflector = matches!(
                [first, second],
                [Some(Role::Ball), Some(Role::Ball | Role::Held)] | [Some(Role::Held), Some(Role::Ball)]
            );
            if is_reflector && restitution > 0.0 {
                let rebound = contact.take_rebound(now.substep) * now.duration;
                reflectors.push(reflector(Source::Row(place), row, restitution, -origin.overlap, rebound));
            }
        }
        let shapes = &self.finder.shapes;
        for (index, support) in self.points.supports.iter().enumerate() {
            let (row, ball) = (&support.row, support.row.points[0] as usize);
            if roles[ball] == Role::Ball && !support.is_astray {
                let both = [self.points.all[ball].member, shapes.of_collider(support.collider as usize)];
                let manifold = self.manifolds.between(both, shapes, components, now.context);
                let restitution = self.manifolds.all[manifold as usize].surface.restitution;
                row.apply(-(row.normal * row.lift + row.braking), &mut self.points.steps);
                reflectors.push(reflector(Source::Support(index), row, restitution, -row.least_parting, 0.0));
            }
        }
    }

    /// By Newton's restitution. Each ball takes only the first that it would come to.
    fn list_bounces(&mut self, own: &mut Cradle, components: &[impl Carrier], now: Now) {
        let Cradle { reflectors, bounces, earliest, .. } = own;
        bounces.clear();
        for (index, reflector) in reflectors.iter_mut().enumerate() {
            let rebound = std::mem::take(&mut reflector.rebound);
            if rebound > 0.0 {
                bounces.push(Bounce {
                    reflector: index,
                    row: Row { least_parting: rebound, ..reflector.row },
                    share: 0.0,
                });
            } else if let Some(Landing { row, share }) = self.landing(reflector, components, now) {
                let closing = row.closing(&self.points.steps);
                let least_parting = blow::rebound(closing, self.fall(&row, now), reflector.restitution);
                let bounce = Bounce { reflector: index, row: Row { least_parting, ..row }, share };
                bounces.extend((least_parting > 0.0).then_some(bounce));
            }
        }

        earliest.clear();
        earliest.resize(self.points.all.len(), f64::INFINITY);
        for bounce in bounces.iter() {
            bounce.balls().for_each(|ball| earliest[ball] = earliest[ball].min(bounce.share));
        }
        bounces.retain(|bounce| bounce.balls().all(|ball| bounce.share < earliest[ball] + AT_ONCE));
    }

    /// `None` if it does not land in the coming drift, or is too slow to bounce.
    fn landing(&mut self, reflector: &Reflector, components: &[impl Carrier], now: Now) -> Option<Landing> {
        let row = &reflector.row;
        let slowest = SLOWEST_BOUNCE * now.duration + 2.0 * self.fall(row, now).max(0.0);
        let least_step = reflector.gap.max(slowest);
        let contact = match reflector.source {
            Source::Row(place) => Some(&self.contacts.all[self.origins[place].contact as usize]),
            Source::Support(_) => None,
        };
        // On a surface, the first touch of each face and edge would catch it on their seams.
        let Some(contact) = contact.filter(|contact| contact.are_round) else {
            let closing = row.closing(&self.points.steps);
            return (closing > least_step).then(|| Landing { row: *row, share: reflector.gap.max(0.0) / closing });
        };
        let step = row.relative_step(&self.points.steps).norm();
        if step <= least_step {
            return None;
        }
        let corners = self.points.corners(contact.points, &self.finder.shapes, components, now);
        let (touch, share) = contact.first_touch(&corners)?;
        let turned = self.points.row(&corners, touch.weights, touch.normal)?;
        let row = Row { offset: row.offset, friction: row.friction, ..turned };
        let least_closing = if contact.is_at_end_of_link(&touch) { slowest.max(GRAZING * step) } else { slowest };
        (row.closing(&self.points.steps) > least_closing).then_some(Landing { row, share })
    }

    /// What half a substep's fall adds to the speed at which a row closes, in m a drift.
    fn fall(&self, row: &Row, now: Now) -> f64 {
        let falling: f64 =
            (0..4).filter(|&corner| row.responses[corner] != 0.0).map(|corner| row.weights[corner]).sum();
        -0.5 * now.duration * now.duration * falling * now.context.gravity.dot(&row.normal)
    }

    /// Solves the bounces together.
    fn reflect(&mut self, Cradle { reflectors, bounces, .. }: &mut Cradle, now: Now) {
        for _ in 0..MOST_ITERATIONS {
            let changes = bounces.iter_mut().map(|bounce| bounce.row.solve(&mut self.points.steps).abs());
            if changes.fold(0.0, f64::max) < SETTLED * now.duration {
                break;
            }
        }
        for Bounce { reflector, row, .. } in bounces.iter() {
            self.points.credit(row);
            reflectors[*reflector].moment += row.moment();
        }
    }
}

/// A feature's role. It has none if it is a link or a face that can move.
fn role_of(points: &[u32], roles: &[Role]) -> Option<Role> {
    let is_held = points.iter().all(|&point| roles[point as usize] == Role::Held);
    (is_held || is_one_point(points)).then(|| roles[points[0] as usize])
}
