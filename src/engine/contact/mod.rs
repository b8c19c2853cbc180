//! Solves the contacts of bodies that are stepped together, through one attempt at a frame.
//!
//! After each kick, the [`Finder`] says which features the drift may bring together. Each [contact](law) gives a [row], the rows
//! are iterated, and the nodes are given the impulses. If that jolts any, it is all done again where they are.

mod accounts;
mod blows;
mod cradle;
#[cfg(feature = "gpu")]
pub mod gpu;
mod impact;
mod iteration;
mod law;
mod list;
mod manifold;
mod points;
mod row;
mod seams;
mod shock;
mod standing;
mod untangle;

use accounts::Summary;
use blows::Blows;
use cradle::Cradle;
use iteration::iterate;
use law::{Contact, Origin};
use list::ContactList;
use manifold::{Manifold, Manifolds};
use points::Points;
use row::Row;
use seams::Seams;
use shock::Shock;
use standing::Footing;
use untangle::Tangle;

use super::collision::{Carrier, Finder, Key, Now, SUSPECT, Scope, Tally};
use super::{Party, StepContext, Substep};

/// Contacts that a jolt may have upset are found and solved again, for up to this many rounds in a substep.
const MOST_ROUNDS: usize = 4;

/// Rounds in which a bounce is passed on to other balls do not count, up to this many.
const MOST_BOUNCING_ROUNDS: usize = 16;

/// In an island that is slower than this, in m/s, steady contacts get no more than the least iterations. Where a heap is jammed, more
/// would keep setting its contacts against its links.
const QUIET_SPEED: f64 = 0.2;

/// It lasts from frame to frame, but only for speed: nothing in it changes the next frame's result.
#[derive(Default)]
pub struct ContactSolver {
    finder: Finder,
    contacts: ContactList,
    manifolds: Manifolds,
    tangle: Tangle,
    /// Of the present round. The rows of contacts come first, and each has an origin.
    points: Points,
    rows: Vec<Row>,
    origins: Vec<Origin>,
    shock: Shock,
    blows: Blows,
    cradle: Cradle,
    seams: Seams,
    footing: Footing,
    /// Of the island, in kg.
    mass: f64,
    /// Of each point of each member.
    jolted: Vec<bool>,
    /// The members that an impact is being spread through.
    struck: Vec<u32>,
    /// Whether something heavy has pressed on something light in this substep.
    is_stacked: bool,
    pub summary: Summary,
}

/// A copy starts empty.
impl Clone for ContactSolver {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl ContactSolver {
    /// Starts an attempt at a frame, before any kick.
    pub fn open(&mut self, components: &[impl Carrier], context: &StepContext) {
        self.finder.open(components, context);
        let shapes = &self.finder.shapes;
        self.manifolds.clear(shapes.members.len());
        self.jolted.resize(shapes.point_count(), false);
        self.tangle.clear();
        self.mass = components.iter().map(|component| component.nodes().mass).sum();
        self.summary = Summary::default();
        self.contacts.recall(&mut self.manifolds, shapes, components, context);
    }

    /// Changes the velocities after a kick at `time`, so that the drift brings no contact into overlap.
    pub fn solve(&mut self, components: &mut [impl Carrier], substep: Substep, time: f64, context: &StepContext) {
        let now = Now { substep, start: time, duration: substep.duration.into(), context };
        self.finder.shapes.pose_colliders(now);
        if !substep.opens() {
            self.contacts.all.iter_mut().for_each(Contact::begin_substep);
        }
        self.is_stacked = false;
        let mut bouncing_rounds = 0;
        for round in 0..MOST_ROUNDS + MOST_BOUNCING_ROUNDS {
            // The closing kick makes no new contact.
            if !substep.closes() {
                let scope = match round {
                    0 if substep.opens() => Scope::All,
                    0 => Scope::Strayed,
                    _ => Scope::Jolted(&self.jolted),
                };
                self.finder.find(components, scope, now);
                self.contacts.merge(&self.finder, &mut self.manifolds, components, round == 0, context);
            }
            if substep.opens() && round == 0 {
                self.find_crossings(components);
            }
            if self.contacts.all.is_empty() && self.tangle.crossings.is_empty() {
                return;
            }
            self.jolted.fill(false);
            let is_whole = round == 0 || self.is_stacked || substep.closes();
            let is_wanted = |contact: &Contact| is_whole || contact.is_found();
            self.make_rows(components, is_wanted, now);
            if self.pass_on_bounces(components, now) {
                bouncing_rounds += 1;
                self.make_rows(components, is_wanted, now);
            }
            if round == 0 && self.strike_rigid_bodies(components, now) {
                self.make_rows(components, |_| true, now);
            }
            if round == 0 && self.support_stiff_solids(components, now) {
                self.make_rows(components, |_| true, now);
            }
            if round == 0 && !substep.closes() {
                self.make_crossing_rows(components, now);
            }
            self.solve_rows(components, now);
            if round == 0 && !substep.closes() {
                self.spread_impacts(components, now);
            }
            if !self.jolted.contains(&true) || round + 1 >= MOST_ROUNDS + bouncing_rounds {
                return;
            }
        }
    }

    fn solve_rows(&mut self, components: &mut [impl Carrier], now: Now) {
        iterate(&mut self.rows, &mut self.points, now.substep.kick.into());
        let Self { contacts, manifolds, origins, .. } = self;
        let spin_of = |row: usize| manifolds.all[contacts.all[origins[row].contact as usize].manifold as usize].spin;
        self.is_stacked |= self.shock.propagate(&self.rows[..origins.len()], &mut self.points, spin_of, now);
        self.account(components, now);
        self.points.write(&self.finder.shapes, components, &mut self.jolted, now);
    }

    /// Ends the attempt, and fills each body's `next_cached_contacts`.
    pub fn close(&self, components: &mut [impl Carrier]) {
        self.contacts.save(&self.manifolds, &self.finder.shapes, components);
    }

    /// What was done to each body, with its component.
    pub fn tallies(&self) -> impl Iterator<Item = (usize, Tally)> {
        let component = |manifold: &Manifold| self.finder.shapes.members[manifold.shapes[0] as usize].component;
        self.manifolds.all.iter().map(move |manifold| (component(manifold), manifold.tally))
    }

    /// Looks for crossings between bodies that were forced in the last frame, or have been changed from outside.
    fn find_crossings(&mut self, components: &[impl Carrier]) {
        // An accelerator may have found them, before it gave the attempt up.
        self.tangle.clear();
        let shapes = &self.finder.shapes;
        let is_suspect = |[first, second]: [u32; 2]| {
            let Some(other) = shapes.members.get(second as usize) else { return false };
            let (member, key) = (
                &shapes.members[first as usize],
                Key { other: Party::Body(other.id), kinds: SUSPECT, indices: [0; 2] },
            );
            components[member.component].is_disturbed()
                || components[other.component].is_disturbed()
                || member.of(components).cached_contacts.binary_search_by_key(&key, |cached| cached.0).is_ok()
        };
        let position = |(shape, point): (u32, u32)| shapes.members[shape as usize].position(point, components);
        self.tangle.find(&self.finder, is_suspect, position);
        self.summary.tangled = !self.tangle.crossings.is_empty();
    }

    /// Starts the rows anew, with those of the contacts that are `wanted`.
    fn make_rows(&mut self, components: &[impl Carrier], wanted: impl Fn(&Contact) -> bool, now: Now) {
        let Self { finder: Finder { shapes, .. }, contacts, manifolds, tangle, points, rows, origins, .. } = self;
        points.clear(shapes);
        rows.clear();
        origins.clear();
        for (contact, place) in contacts.all.iter_mut().zip(0..) {
            if !wanted(contact) || tangle.excuses(&contact.points, contact.first_count()) {
                continue;
            }
            let corners = points.corners(contact.points, shapes, components, now);
            // Solid colliders let in what is being crushed, so their edges must not hold it out.
            let [own, other] = contact.features.leaves.shapes;
            let is_solid = shapes.collider(other).is_some_and(|index| now.context.colliders[index].is_solid());
            if is_solid && components[shapes.members[own as usize].component].nearby().is_crushed {
                continue;
            }
            if let Some((row, origin)) =
                contact.row(place, &corners, points, &manifolds.all[contact.manifold as usize], now.substep)
            {
                rows.push(Row { is_steady: row.is_steady && shapes.top_speed < QUIET_SPEED, ..row });
                origins.push(origin);
            }
        }
        self.hide_seams(components, now);
    }

    fn make_crossing_rows(&mut self, components: &[impl Carrier], now: Now) {
        let Self { finder: Finder { shapes, .. }, manifolds, tangle, points, rows, .. } = self;
        for crossing in &tangle.crossings {
            let ends = crossing.points().map(|ids| points.corners(ids, shapes, components, now));
            rows.extend(
                crossing.rows(ends, points, shapes, [now.duration, now.context.settings.seconds]).into_iter().flatten(),
            );
            let mut both = [crossing.edge[0].0, crossing.face[0].0];
            both.sort_unstable_by_key(|&shape| shapes.party(shape));
            let manifold = manifolds.between(both, shapes, components, now.context);
            manifolds.all[manifold as usize].was_forced = true;
        }
    }
}
