//! Keeps and solves the encounters of bodies that are stepped together, through one try at a frame.

use super::Now;
use super::collider::Collider;
use super::detect::Detector;
use super::encounter::{Context, Encounter};
use super::flight::Posed;
use super::member::{Carrier, Member};
use super::pair::{FIRST_SUBSTEP, Hold, OUTWEIGHED, Pass, Terms};
use super::points::Points;
use super::search::{Other, Search};
use super::touch::Tally;
use crate::engine::{Party, Substep, Surroundings, Vector};
use crate::geometry::Bounds;

/// Pairs that a hard push may have upset are solved again, for up to this many rounds in a substep.
const MOST_ROUNDS: usize = 4;

/// What pairs did in a frame.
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

/// Members and encounters keep their room from frame to frame, so only the first of each are in use.
#[derive(Clone, Default)]
pub struct Pairing {
    members: Vec<Member>,
    /// Around each member that is in use.
    boxes: Vec<Bounds>,
    encounters: Vec<Encounter>,
    encounter_count: usize,
    points: Points,
    /// Working space.
    detector: Detector,
    close_pairs: Vec<Hold>,
    /// Counts of substeps, and of their rounds.
    number: u32,
    round: u32,
    pub summary: Summary,
}

impl Pairing {
    /// Starts a frame whose substeps last `duration` seconds, before any kick.
    pub fn open(&mut self, islands: &[impl Carrier], duration: f64) {
        self.points.clear();
        self.boxes.clear();
        (self.encounter_count, self.number, self.round, self.summary) = (0, FIRST_SUBSTEP - 1, 1, Summary::default());
        for (island, carrier) in islands.iter().enumerate() {
            for body in 0..carrier.bodies().len() {
                let spare = self.members.get_mut(self.boxes.len());
                if let Some(member) = Member::new((island, body), carrier, &mut self.points, duration, spare) {
                    put(&mut self.members, self.boxes.len(), member);
                    self.boxes.push(Bounds::EMPTY);
                }
            }
        }
    }

    /// Changes the velocities after a kick at `time`, so that the drift brings no pair into overlap.
    pub fn solve(&mut self, islands: &mut [impl Carrier], substep: Substep, time: f64, around: &Surroundings) {
        let now = Now { substep, start: time, duration: substep.duration.into(), around };
        self.number += 1;
        self.read(islands, now);
        for round in 0..MOST_ROUNDS {
            if !substep.closes && self.replan(now) {
                self.meet(islands, now);
                self.search(now);
            }
            if round == 0 {
                self.find_backings(islands, now);
            }
            if !self.solve_round(islands, now, round == 0) {
                break;
            }
        }
        self.members[..self.boxes.len()].iter_mut().for_each(|member| member.write(islands, &self.points, now));
    }

    /// Ends the frame, and fills each body's `next_holds`.
    pub fn close(&self, islands: &mut [impl Carrier]) {
        for member in &self.members[..self.boxes.len()] {
            let holds = &mut islands[member.island].bodies_mut()[member.body].next_holds;
            let pairs = member.lists.encounters.iter().flat_map(|&index| &self.encounters[index].lists.pairs);
            holds.extend(pairs.filter(|pair| pair.is_held(self.number)).map(|pair| (pair.key, pair.grip)));
            holds.sort_unstable_by_key(|hold| hold.0);
        }
    }

    /// What was done to each body, with its island.
    pub fn tallies(&self) -> impl Iterator<Item = (usize, Tally)> {
        self.members[..self.boxes.len()].iter().flat_map(|member| {
            let tallies = member.lists.encounters.iter().map(|&index| &self.encounters[index].terms.tally);
            tallies.chain(&member.lists.borne).map(|&tally| (member.island, tally))
        })
    }

    fn read(&mut self, islands: &[impl Carrier], now: Now) {
        for member in &mut self.members[..self.boxes.len()] {
            member.read(islands, &mut self.points, now);
            member.upset = self.round;
        }
        self.points.backings.clear();
        self.points.advance_colliders(now);
    }

    fn find_backings(&mut self, islands: &[impl Carrier], now: Now) {
        for member in self.members[..self.boxes.len()].iter().filter(|member| member.outweighed) {
            let (body, encounters) =
                (member.of(islands), member.lists.encounters.iter().map(|&index| &self.encounters[index]));
            self.close_pairs.clear();
            self.close_pairs.extend(body.holds.iter().filter(|_| now.substep.opens()));
            for encounter in encounters.filter(|encounter| matches!(encounter.party(), Party::Collider(_))) {
                let close = encounter.lists.pairs.iter().filter(|pair| pair.is_close(&self.points));
                self.close_pairs.extend(close.map(|pair| (pair.key, pair.grip)));
            }
            member.find_backings(body, self.close_pairs.iter().copied(), &mut self.points, now);
        }
    }

    /// Returns whether any member's flight changed.
    fn replan(&mut self, now: Now) -> bool {
        let mut any = false;
        for (member, bounds) in
            self.members.iter_mut().zip(&mut self.boxes).filter(|(member, _)| member.upset == self.round)
        {
            member.replan(&self.points, now);
            (*bounds, any) = (*member.lists.flight.bounds(), any || member.stale);
        }
        any
    }

    /// Starts an encounter wherever a stale member's flight comes near something new.
    fn meet(&mut self, islands: &[impl Carrier], now: Now) {
        for stale in 0..self.boxes.len() {
            if !self.members[stale].stale {
                continue;
            }
            let bounds = self.boxes[stale];
            for other in 0..self.boxes.len() {
                if self.boxes[other].overlaps(&bounds) {
                    let mut members = [stale, other];
                    members.sort_by_key(|&member| self.members[member].of(islands).id);
                    let [first, second] = members.map(|member| self.members[member].of(islands));
                    if first.admits(Party::Body(second.id), second.filter) {
                        let (surface, tally) =
                            (first.surface.with(second.surface), Tally::new(first.id, Party::Body(second.id)));
                        self.start_encounter(members, Terms { surface, rolling: Vector::zeros(), tally });
                    }
                }
            }
            let body = self.members[stale].of(islands);
            for (collider, party) in now.around.colliders.iter().zip((0..).map(Party::Collider)) {
                let near = collider.posed().is_some_and(|posed| posed.flight.bounds().overlaps(&bounds));
                if near && body.admits(party, collider.filter) {
                    let (surface, tally) = (body.surface.with(collider.surface), Tally::new(body.id, party));
                    self.start_encounter([stale; 2], Terms { surface, rolling: collider.rolling(), tally });
                }
            }
        }
    }

    fn start_encounter(&mut self, members: [usize; 2], terms: Terms) {
        let own = &mut self.members[members[0]].lists.encounters;
        if own.iter().any(|&index| self.encounters[index].party() == terms.tally.other) {
            return;
        }
        own.push(self.encounter_count);
        let encounter = Encounter::new(members, terms, self.encounters.get_mut(self.encounter_count));
        put(&mut self.encounters, self.encounter_count, encounter);
        self.encounter_count += 1;
        for [light, heavy] in [members, [members[1], members[0]]] {
            self.members[light].outweighed |=
                self.members[light].inverse_mass > OUTWEIGHED * self.members[heavy].inverse_mass;
        }
    }

    /// Finds the suspects of each encounter that has a stale member.
    fn search(&mut self, now: Now) {
        for encounter in &mut self.encounters[..self.encounter_count] {
            let [first, second] = encounter.members.map(|member| &self.members[member]);
            if !first.stale && !second.stale {
                continue;
            }
            let Some((their_hull, other)) = opposite(first, second, encounter.party(), now) else { continue };
            let swept = matches!(other, Other::Collider { swept: true, .. });
            let search = Search {
                hulls: [first.posed(), their_hull],
                other,
                first_point: first.points.start as u32,
                points: &mut self.points,
                times: now.start..first.lists.flight.times.end.max(second.lists.flight.times.end),
                now,
            };
            search.run(&mut self.detector, &mut encounter.lists.suspects, encounter.searched != Some(swept));
            (encounter.searched, encounter.suspicious) = (Some(swept), true);
        }
        for member in self.members.iter_mut().filter(|member| member.stale) {
            member.stale = false;
            member.lists.flight.freshen();
        }
    }

    /// One pass over the encounters of upset members. Returns whether it upset any.
    fn solve_round(&mut self, islands: &[impl Carrier], now: Now, first_round: bool) -> bool {
        self.round += 1;
        let (number, round, mut any) = (self.number, self.round, false);
        let mut pass = Pass { points: &mut self.points, substep: now.substep, number, round, work: 0.0 };
        // Colliders come last, since nothing can push them aside.
        for colliders in [false, true] {
            for encounter in &mut self.encounters[..self.encounter_count] {
                let collider = collider(encounter.party(), now);
                let [first, second] = encounter.members.map(|member| &self.members[member]);
                if collider.is_some() != colliders || first.upset.max(second.upset) + 1 < round {
                    continue;
                }
                if first_round || encounter.suspicious {
                    let theirs = collider.and_then(Collider::posed).map_or(&*second.hull, |posed| posed.hull);
                    let (joined, holds) = (!colliders && first.island == second.island, &first.of(islands).holds);
                    encounter.watch(Context { hulls: [&first.hull, theirs], joined, holds }, &pass, now.end());
                }
                let effect = encounter.solve(&mut pass, first_round, now.around.settings.tolerance);
                self.summary.excess = self.summary.excess.max(effect.excess);
                self.summary.touched |= effect.pushed && colliders;
                self.summary.driven |= effect.pushed && collider.is_some_and(Collider::moves);
                if effect.upset {
                    encounter.members.iter().for_each(|&member| self.members[member].upset = round);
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
        Party::Collider(index) => Some(&now.around.colliders[index as usize]),
        Party::Body(_) => None,
    }
}

/// The other side of `first`'s encounter with `party`, who is `second` if a body. `None` if the
/// nodes' own pass is enough.
fn opposite<'a>(first: &Member, second: &'a Member, party: Party, now: Now<'a>) -> Option<(Posed<'a>, Other<'a>)> {
    let Party::Collider(index) = party else {
        return Some((second.posed(), Other::Body { first_point: second.points.start as u32 }));
    };
    let collider = &now.around.colliders[index as usize];
    let swept = collider.can_be_pierced(first.speed, 2.0 * now.duration);
    let needed = swept || collider.can_come_between(&first.hull, first.lists.flight.bounds());
    needed.then_some((collider.posed()?, Other::Collider { index, collider, swept }))
}

/// Replaces an item, or adds it if the list ends just there.
fn put<T>(list: &mut Vec<T>, index: usize, item: T) {
    match list.get_mut(index) {
        Some(old) => *old = item,
        None => list.push(item),
    }
}
