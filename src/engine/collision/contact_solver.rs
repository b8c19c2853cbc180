//! Keeps and solves the manifolds of bodies that are stepped together, through one attempt at a frame.

use super::Now;
use super::collider::Collider;
use super::contact::{CachedContact, FIRST_SUBSTEP, OUTWEIGHED, Pass, Terms};
use super::detect::Detector;
use super::manifold::{Context, Manifold};
use super::member::{Carrier, Member};
use super::points::Points;
use super::search::{Other, Search};
use super::swept_bvh::Posed;
use super::touch::Tally;
use crate::engine::{Party, StepContext, Substep, Vector};
use crate::geometry::Bounds;

/// Contacts that a hard push may have upset are solved again, for up to this many rounds in a substep.
const MOST_ROUNDS: usize = 4;

/// What contacts did in a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    /// The greatest overlap, as a multiple of what is allowed.
    pub excess: f64,
    /// Done by easing overlaps out, in J.
    pub work: f64,
    /// Whether a collider pushed, and whether one that moves did.
    pub touched: bool,
    pub driven: bool,
}

/// Members and manifolds keep their room from frame to frame, so only the first of each are in use.
#[derive(Clone, Default)]
pub struct ContactSolver {
    members: Vec<Member>,
    /// Around each member that is in use.
    boxes: Vec<Bounds>,
    manifolds: Vec<Manifold>,
    manifold_count: usize,
    points: Points,
    /// Working space.
    detector: Detector,
    close_contacts: Vec<CachedContact>,
    /// Counts of substeps, and of their rounds.
    number: u32,
    round: u32,
    pub summary: Summary,
}

impl ContactSolver {
    /// Starts a frame whose substeps last `duration` seconds, before any kick.
    pub fn open(&mut self, components: &[impl Carrier], duration: f64) {
        self.points.clear();
        self.boxes.clear();
        (self.manifold_count, self.number, self.round, self.summary) = (0, FIRST_SUBSTEP - 1, 1, Summary::default());
        for (component, carrier) in components.iter().enumerate() {
            for body in 0..carrier.bodies().len() {
                let spare = self.members.get_mut(self.boxes.len());
                if let Some(member) = Member::new((component, body), carrier, &mut self.points, duration, spare) {
                    put(&mut self.members, self.boxes.len(), member);
                    self.boxes.push(Bounds::EMPTY);
                }
            }
        }
    }

    /// Changes the velocities after a kick at `time`, so that the drift brings no contact into overlap.
    pub fn solve(&mut self, components: &mut [impl Carrier], substep: Substep, time: f64, context: &StepContext) {
        let now = Now { substep, start: time, duration: substep.duration.into(), context };
        self.number += 1;
        self.read(components, now);
        for round in 0..MOST_ROUNDS {
            if !substep.closes && self.replan(now) {
                self.meet(components, now);
                self.search(now);
            }
            if round == 0 {
                self.find_supports(components, now);
            }
            if !self.solve_round(components, now, round == 0) {
                break;
            }
        }
        self.members[..self.boxes.len()].iter_mut().for_each(|member| member.write(components, &self.points, now));
    }

    /// Ends the frame, and fills each body's `next_cached_contacts`.
    pub fn close(&self, components: &mut [impl Carrier]) {
        for member in &self.members[..self.boxes.len()] {
            let cached_contacts = &mut components[member.component].bodies_mut()[member.body].next_cached_contacts;
            let contacts = member.lists.manifolds.iter().flat_map(|&index| &self.manifolds[index].lists.contacts);
            cached_contacts.extend(
                contacts.filter(|contact| contact.is_held(self.number)).map(|contact| (contact.key, contact.cache)),
            );
            cached_contacts.sort_unstable_by_key(|cached| cached.0);
        }
    }

    /// What was done to each body, with its component.
    pub fn tallies(&self) -> impl Iterator<Item = (usize, Tally)> {
        self.members[..self.boxes.len()].iter().flat_map(|member| {
            let tallies = member.lists.manifolds.iter().map(|&index| &self.manifolds[index].terms.tally);
            tallies.chain(&member.lists.borne).map(|&tally| (member.component, tally))
        })
    }

    fn read(&mut self, components: &[impl Carrier], now: Now) {
        for member in &mut self.members[..self.boxes.len()] {
            member.read(components, &mut self.points, now);
            member.upset = self.round;
        }
        self.points.supports.clear();
        self.points.advance_colliders(now);
    }

    fn find_supports(&mut self, components: &[impl Carrier], now: Now) {
        for member in self.members[..self.boxes.len()].iter().filter(|member| member.outweighed) {
            let (body, manifolds) =
                (member.of(components), member.lists.manifolds.iter().map(|&index| &self.manifolds[index]));
            self.close_contacts.clear();
            self.close_contacts.extend(body.cached_contacts.iter().filter(|_| now.substep.opens()));
            for manifold in manifolds.filter(|manifold| matches!(manifold.party(), Party::Collider(_))) {
                let close = manifold.lists.contacts.iter().filter(|contact| contact.is_close(&self.points));
                self.close_contacts.extend(close.map(|contact| (contact.key, contact.cache)));
            }
            member.find_supports(body, self.close_contacts.iter().copied(), &mut self.points, now);
        }
    }

    /// Returns whether any member's sweep changed.
    fn replan(&mut self, now: Now) -> bool {
        let mut any = false;
        for (member, bounds) in
            self.members.iter_mut().zip(&mut self.boxes).filter(|(member, _)| member.upset == self.round)
        {
            member.replan(&self.points, now);
            (*bounds, any) = (*member.lists.bvh.bounds(), any || member.stale);
        }
        any
    }

    /// Starts a manifold wherever a stale member's sweep comes near something new.
    fn meet(&mut self, components: &[impl Carrier], now: Now) {
        for stale in 0..self.boxes.len() {
            if !self.members[stale].stale {
                continue;
            }
            let bounds = self.boxes[stale];
            for other in 0..self.boxes.len() {
                if self.boxes[other].overlaps(&bounds) {
                    let mut members = [stale, other];
                    members.sort_by_key(|&member| self.members[member].of(components).id);
                    let [first, second] = members.map(|member| self.members[member].of(components));
                    if first.admits(Party::Body(second.id), second.filter) {
                        let (surface, tally) =
                            (first.surface.with(second.surface), Tally::new(first.id, Party::Body(second.id)));
                        self.start_manifold(members, Terms { surface, rolling: Vector::zeros(), tally });
                    }
                }
            }
            let body = self.members[stale].of(components);
            for (collider, party) in now.context.colliders.iter().zip((0..).map(Party::Collider)) {
                let near = collider.posed().is_some_and(|posed| posed.bvh.bounds().overlaps(&bounds));
                if near && body.admits(party, collider.filter) {
                    let (surface, tally) = (body.surface.with(collider.surface), Tally::new(body.id, party));
                    self.start_manifold([stale; 2], Terms { surface, rolling: collider.rolling(), tally });
                }
            }
        }
    }

    fn start_manifold(&mut self, members: [usize; 2], terms: Terms) {
        let own = &mut self.members[members[0]].lists.manifolds;
        if own.iter().any(|&index| self.manifolds[index].party() == terms.tally.other) {
            return;
        }
        own.push(self.manifold_count);
        let manifold = Manifold::new(members, terms, self.manifolds.get_mut(self.manifold_count));
        put(&mut self.manifolds, self.manifold_count, manifold);
        self.manifold_count += 1;
        for [light, heavy] in [members, [members[1], members[0]]] {
            self.members[light].outweighed |=
                self.members[light].inverse_mass > OUTWEIGHED * self.members[heavy].inverse_mass;
        }
    }

    /// Finds the candidates of each manifold that has a stale member.
    fn search(&mut self, now: Now) {
        for manifold in &mut self.manifolds[..self.manifold_count] {
            let [first, second] = manifold.members.map(|member| &self.members[member]);
            if !first.stale && !second.stale {
                continue;
            }
            let Some((their_mesh, other)) = opposite(first, second, manifold.party(), now) else { continue };
            let swept = matches!(other, Other::Collider { swept: true, .. });
            let search = Search {
                meshes: [first.posed(), their_mesh],
                other,
                first_point: first.points.start as u32,
                points: &mut self.points,
                times: now.start..first.lists.bvh.times.end.max(second.lists.bvh.times.end),
                now,
            };
            search.run(&mut self.detector, &mut manifold.lists.candidates, manifold.searched != Some(swept));
            (manifold.searched, manifold.must_watch) = (Some(swept), true);
        }
        for member in self.members.iter_mut().filter(|member| member.stale) {
            member.stale = false;
            member.lists.bvh.freshen();
        }
    }

    /// One pass over the manifolds of upset members. Returns whether it upset any.
    fn solve_round(&mut self, components: &[impl Carrier], now: Now, first_round: bool) -> bool {
        self.round += 1;
        let (number, round, mut any) = (self.number, self.round, false);
        let mut pass = Pass { points: &mut self.points, substep: now.substep, number, round, work: 0.0 };
        // Colliders come last, since nothing can push them aside.
        for colliders in [false, true] {
            for manifold in &mut self.manifolds[..self.manifold_count] {
                let collider = collider(manifold.party(), now);
                let [first, second] = manifold.members.map(|member| &self.members[member]);
                if collider.is_some() != colliders || first.upset.max(second.upset) + 1 < round {
                    continue;
                }
                if first_round || manifold.must_watch {
                    let theirs = collider.and_then(Collider::posed).map_or(&*second.mesh, |posed| posed.mesh);
                    let (joined, cached_contacts) =
                        (!colliders && first.component == second.component, &first.of(components).cached_contacts);
                    manifold.watch(
                        Context { meshes: [&first.mesh, theirs], joined, cached_contacts },
                        &pass,
                        now.end(),
                    );
                }
                let effect = manifold.solve(&mut pass, first_round, now.context.settings.tolerance);
                self.summary.excess = self.summary.excess.max(effect.excess);
                self.summary.touched |= effect.pushed && colliders;
                self.summary.driven |= effect.pushed && collider.is_some_and(Collider::moves);
                if effect.upset {
                    manifold.members.iter().for_each(|&member| self.members[member].upset = round);
                    any = true;
                }
            }
        }
        self.summary.work += pass.work;
        any
    }
}

fn collider<'a>(party: Party, now: Now<'a>) -> Option<&'a Collider> {
    match party {
        Party::Collider(index) => Some(&now.context.colliders[index as usize]),
        Party::Body(_) => None,
    }
}

/// The other side of `first`'s manifold with `party`, who is `second` if a body. `None` if the
/// nodes' own pass is enough.
fn opposite<'a>(first: &Member, second: &'a Member, party: Party, now: Now<'a>) -> Option<(Posed<'a>, Other<'a>)> {
    let Party::Collider(index) = party else {
        return Some((second.posed(), Other::Body { first_point: second.points.start as u32 }));
    };
    let collider = &now.context.colliders[index as usize];
    let swept = collider.can_be_pierced(first.speed, 2.0 * now.duration);
    let needed = swept || collider.can_come_between(&first.mesh, first.lists.bvh.bounds());
    needed.then_some((collider.posed()?, Other::Collider { index, collider, swept }))
}

/// Replaces an item, or adds it if the list ends just there.
fn put<T>(list: &mut Vec<T>, index: usize, item: T) {
    match list.get_mut(index) {
        Some(old) => *old = item,
        None => list.push(item),
    }
}
