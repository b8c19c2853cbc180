//! Keeps and solves the pairs of bodies that are stepped together, through one try at a frame.

use std::ops::Range;
use std::sync::Arc;

use super::body::Body;
use super::collider::Collider;
use super::detect::Detector;
use super::encounter::{Encounter, Other, Points, Recollection, Search};
use super::flight::{Flight, Path, Posed};
use super::hull::Hull;
use super::pair::{Pass, Point, Progress, Terms};
use super::touch::Tally;
use crate::engine::{Party, Substep, Surroundings, Vector};
use crate::geometry::Bounds;

/// A push of more than this share of a pair's radius, or this many m, may have upset its
/// neighbours, which are then solved again, for up to so many rounds in a substep.
const UPSETTING: (f64, f64) = (0.25, 1e-3);
const MOST_ROUNDS: usize = 4;

/// A pair may overlap by this share of its radius, but by no more than this many m or the
/// tolerance times its radius.
const ALLOWED_DEPTH: (f64, f64) = (0.35, 2e-3);

/// A flight's margin is this share of the distance that it covers, or of the hull's spacing.
const MARGIN: f64 = 0.15;

/// A hull that collides with itself is searched again each time it has moved this many spacings.
const OWN_FLIGHT: f64 = 2.0;

/// An island during a frame. Nodes are in the order of its bodies.
pub trait Carrier {
    fn bodies(&self) -> &[Body];
    fn bodies_mut(&mut self) -> &mut [Body];
    /// A node's position before the coming drift in m, velocity in m/s, and inverse mass in 1/kg.
    fn node(&self, node: usize) -> (Vector, Vector, f64);
    fn add_velocity(&mut self, node: usize, change: Vector);
}

/// A body that has a hull.
#[derive(Clone)]
struct Member {
    island: usize,
    /// Its place in the island.
    body: usize,
    hull: Arc<Hull>,
    first_node: usize,
    points: Range<usize>,
    insets: Vec<Vector>,
    self_collision: bool,
    flight: Flight,
    /// Of its fastest point when the flight began, in m/s.
    speed: f64,
    /// The encounters that it is first in.
    encounters: Vec<usize>,
    /// Whether its pairs must be found again.
    stale: bool,
    /// Whether it was pushed hard in the last round, and in this one.
    upset: [bool; 2],
}

impl Member {
    fn posed(&self) -> Posed<'_> {
        Posed { hull: &self.hull, flight: &self.flight }
    }

    fn of<'a>(&self, islands: &'a [impl Carrier]) -> &'a Body {
        &islands[self.island].bodies()[self.body]
    }
}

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

/// Its lists keep their room from frame to frame, so only the first of each are in use.
#[derive(Clone, Default)]
pub struct Pairing {
    members: Vec<Member>,
    encounters: Vec<Encounter>,
    encounter_count: usize,
    /// Around each member that is in use.
    boxes: Vec<Bounds>,
    points: Points,
    detector: Detector,
    memory: Vec<Recollection>,
    /// Of the substep, from 1.
    number: u32,
    pub summary: Summary,
}

/// The substep that is being solved.
#[derive(Clone, Copy)]
struct Now<'a> {
    substep: Substep,
    /// When its drift starts and ends, in s from the start of the frame.
    start: f64,
    end: f64,
    around: &'a Surroundings<'a>,
}

impl Pairing {
    /// Starts a frame whose substeps last `duration` seconds, before any kick.
    pub fn open(&mut self, islands: &[impl Carrier], duration: f64) {
        self.points.clear();
        self.boxes.clear();
        (self.encounter_count, self.number, self.summary) = Default::default();
        for (island, carrier) in islands.iter().enumerate() {
            for (place, body) in carrier.bodies().iter().enumerate() {
                let Some(hull) = body.hull.clone() else { continue };
                let spare = self.members.get_mut(self.boxes.len());
                let (mut insets, flight, mut encounters) = spare.map(Member::take_lists).unwrap_or_default();
                let (first_node, first_point) = (body.nodes.start, self.points.all.len());
                let node = |point: usize| carrier.node(first_node + hull.nodes[point] as usize);
                self.points.all.extend((0..hull.nodes.len()).map(node).map(|(position, velocity, inverse_mass)| {
                    Point { position, last_step: velocity * duration, inverse_mass, ..Point::default() }
                }));
                hull.insets(|point| self.points.all[first_point + point].position, &mut insets);
                encounters.clear();
                let (points, upset) = (first_point..self.points.all.len(), [false; 2]);
                let member = Member {
                    island,
                    body: place,
                    hull,
                    first_node,
                    points,
                    insets,
                    self_collision: body.self_collision,
                    flight,
                    speed: 0.0,
                    encounters,
                    stale: true,
                    upset,
                };
                put(&mut self.members, self.boxes.len(), member);
                self.boxes.push(Bounds::EMPTY);
            }
        }
    }

    /// Changes the velocities after a kick at `time`, so that the drift brings no pair into overlap.
    pub fn solve(&mut self, islands: &mut [impl Carrier], substep: Substep, time: f64, around: &Surroundings) {
        let now = Now { substep, start: time, end: time + f64::from(substep.duration), around };
        self.number += 1;
        self.read_points(islands, now);
        for round in 0..MOST_ROUNDS {
            if !substep.closes && self.replan_flights(now) {
                self.meet(islands, now);
                self.search(islands, now);
            }
            if !self.solve_round(now, round == 0) {
                break;
            }
        }
        for member in &self.members[..self.boxes.len()] {
            for (point, &node) in self.points.all[member.points.clone()].iter().zip(&member.hull.nodes) {
                if point.push != Vector::zeros() {
                    let change = point.push * (1.0 / f64::from(substep.duration));
                    islands[member.island].add_velocity(member.first_node + node as usize, change);
                }
            }
        }
    }

    /// Ends the frame, and fills each body's `next_holds`.
    pub fn close(&self, islands: &mut [impl Carrier]) {
        for member in &self.members[..self.boxes.len()] {
            let holds = &mut islands[member.island].bodies_mut()[member.body].next_holds;
            let pairs = member.encounters.iter().flat_map(|&index| &self.encounters[index].pairs);
            holds.extend(pairs.filter(|pair| pair.is_held(self.number)).map(|pair| (pair.key, pair.grip)));
            holds.sort_unstable_by_key(|hold| hold.0);
        }
    }

    /// What each encounter did, with its body's island.
    pub fn tallies(&self) -> impl Iterator<Item = (usize, Tally)> {
        let encounters = self.encounters[..self.encounter_count].iter();
        encounters.map(|encounter| (self.members[encounter.members[0]].island, encounter.terms.tally))
    }

    fn read_points(&mut self, islands: &[impl Carrier], now: Now) {
        let mut end = 0;
        for member in &mut self.members[..self.boxes.len()] {
            let (carrier, nodes) = (&islands[member.island], member.hull.nodes.iter().zip(&member.insets));
            for (point, (&node, inset)) in self.points.all[member.points.clone()].iter_mut().zip(nodes) {
                let (position, velocity, _) = carrier.node(member.first_node + node as usize);
                if !now.substep.opens() {
                    point.last_step = position + inset - point.position;
                }
                point.position = position + inset;
                (point.step, point.push) = (velocity * f64::from(now.substep.duration), Vector::zeros());
            }
            (member.upset, end) = ([true, false], member.points.end);
        }
        self.points.all[end..].iter_mut().for_each(|point| point.position += point.step);
    }

    /// Gives a new flight to each member that is about to leave its own. Returns whether any did.
    fn replan_flights(&mut self, now: Now) -> bool {
        let mut any = false;
        for (member, bounds) in self.members.iter_mut().zip(&mut self.boxes).filter(|(member, _)| member.upset[0]) {
            let (points, Flight { paths, times, margin, .. }) =
                (&self.points.all[member.points.clone()], &member.flight);
            let strays = |(point, path): (&Point, &Path)| {
                (point.position + point.step - path.at(now.end)).norm_squared() > margin * margin
            };
            let ends = times.end < now.start + 0.5 * (now.end - now.start);
            if member.stale || ends || points.iter().zip(paths).any(strays) {
                member.replan(points, now);
                (*bounds, member.stale, any) = (*member.flight.bounds(), true, true);
            }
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
        let own = &mut self.members[members[0]].encounters;
        if own.iter().all(|&index| self.encounters[index].terms.tally.other != terms.tally.other) {
            let spare = self.encounters.get_mut(self.encounter_count);
            let mut pairs = spare.map(|spare| std::mem::take(&mut spare.pairs)).unwrap_or_default();
            pairs.clear();
            put(&mut self.encounters, self.encounter_count, Encounter { members, terms, pairs });
            own.push(self.encounter_count);
            self.encounter_count += 1;
        }
    }

    /// Finds the pairs of each encounter that has a stale member.
    fn search(&mut self, islands: &[impl Carrier], now: Now) {
        let opening = now.substep.opens();
        for encounter in &mut self.encounters[..self.encounter_count] {
            let [first, second] = encounter.members.map(|member| &self.members[member]);
            if !first.stale && !second.stale {
                continue;
            }
            let party = encounter.terms.tally.other;
            let Some((their_hull, other)) = first.opposite(second, party, now) else {
                encounter.pairs.clear();
                continue;
            };
            self.memory.clear();
            let fresh = opening && encounter.pairs.is_empty();
            if fresh {
                let holds = &first.of(islands).holds;
                let own = holds[holds.partition_point(|hold| hold.0.other < party)..].iter();
                let own = own.take_while(|hold| hold.0.other == party);
                self.memory.extend(own.map(|&(key, grip)| (key, grip, Progress::default())));
            } else {
                let held = encounter.pairs.iter().filter(|pair| pair.is_held(self.number - 1) || pair.grip.depth > 0.0);
                self.memory.extend(held.map(|pair| (pair.key, pair.grip, pair.progress)));
                self.memory.sort_unstable_by_key(|recollection| recollection.0);
            }
            let search = Search {
                hulls: [first.posed(), their_hull],
                party,
                other,
                first_point: first.points.start as u32,
                points: &mut self.points,
                times: now.start..first.flight.times.end.min(second.flight.times.end),
                duration: now.substep.duration.into(),
                memory: &self.memory,
                forgiven: fresh.then_some(now.substep.forgiven.into()),
            };
            search.run(&mut self.detector, &mut encounter.pairs);
        }
        self.members.iter_mut().for_each(|member| member.stale = false);
    }

    /// One pass over the encounters of upset members. Returns whether it upset any.
    fn solve_round(&mut self, now: Now, first_round: bool) -> bool {
        let mut pass = Pass { points: &mut self.points.all, substep: now.substep, number: self.number, work: 0.0 };
        let (summary, tolerance) = (&mut self.summary, now.around.settings.tolerance);
        // Colliders come last, since nothing can push them aside.
        for colliders in [false, true] {
            for Encounter { members, terms, pairs } in &mut self.encounters[..self.encounter_count] {
                let collider = match terms.tally.other {
                    Party::Collider(index) => Some(&now.around.colliders[index as usize]),
                    Party::Body(_) => None,
                };
                if collider.is_some() != colliders || members.iter().all(|&member| !self.members[member].upset[0]) {
                    continue;
                }
                let (mut pushed, mut upsets) = (false, false);
                for pair in pairs.iter_mut().filter(|pair| pair.earliest <= now.end) {
                    let lift = pair.solve(terms, &mut pass);
                    if lift > 0.0 {
                        let allowed = (ALLOWED_DEPTH.0 * pair.radius).min(ALLOWED_DEPTH.1.max(tolerance * pair.radius));
                        if first_round && pair.grip.depth > summary.excess * allowed {
                            summary.excess = pair.grip.depth / allowed;
                        }
                        (pushed, upsets) = (true, upsets || lift > (UPSETTING.0 * pair.radius).min(UPSETTING.1));
                    }
                }
                summary.touched |= pushed && colliders;
                summary.driven |= pushed && collider.is_some_and(Collider::moves);
                members.iter().for_each(|&member| self.members[member].upset[1] |= upsets);
            }
        }
        summary.work += pass.work;
        let members = &mut self.members[..self.boxes.len()];
        members.iter_mut().for_each(|member| member.upset = [member.upset[1], false]);
        members.iter().any(|member| member.upset[0])
    }
}

impl Member {
    fn take_lists(&mut self) -> (Vec<Vector>, Flight, Vec<usize>) {
        (std::mem::take(&mut self.insets), std::mem::take(&mut self.flight), std::mem::take(&mut self.encounters))
    }

    fn replan(&mut self, points: &[Point], now: Now) {
        let (duration, gravity) = (now.end - now.start, now.around.gravity.norm());
        let speed = points.iter().map(|point| point.step.norm_squared()).fold(0.0, f64::max).sqrt() / duration;
        let mut span = now.around.settings.seconds - now.start;
        if self.self_collision {
            span = span.min((OWN_FLIGHT * self.hull.spacing / (speed * duration)).floor().max(1.0) * duration);
        }
        let mut margin = MARGIN * (speed * span + self.hull.radius) + gravity * span * span;
        if !self.stale {
            margin = margin.max(2.0 * self.flight.margin);
        }
        let margin = margin.min(MARGIN * self.hull.spacing * if self.self_collision { 1.0 } else { 2.0 });
        self.flight.paths.clear();
        self.flight.paths.extend(points.iter().map(|point| {
            // The last step is the better guess, as it has none of the load that contact will cancel.
            let steady = (point.step - point.last_step).norm_squared() < 0.25 * margin * margin;
            let velocity = if steady { point.last_step } else { point.step } * (1.0 / duration);
            Path { start: point.position - velocity * now.start, velocity }
        }));
        self.flight.fit(&self.hull, now.start..now.start + span, margin);
        self.speed = speed;
        if self.self_collision {
            self.flight.fit_normals(&self.hull);
        }
    }

    /// The other side of an encounter with `party`, who is `second` if a body. `None` if it needs no pairs.
    fn opposite<'a>(&self, second: &'a Self, party: Party, now: Now<'a>) -> Option<(Posed<'a>, Other<'a>)> {
        let Party::Collider(index) = party else {
            let other = Other::Body { first_point: second.points.start as u32, joined: self.island == second.island };
            return Some((second.posed(), other));
        };
        let collider = &now.around.colliders[index as usize];
        let swept = collider.can_be_pierced(self.speed, 2.0 * (now.end - now.start));
        let needed = swept || collider.can_come_between(&self.hull, self.flight.bounds());
        needed.then_some((collider.posed()?, Other::Collider { index, collider, swept }))
    }
}

/// Replaces an item, or adds it if the list ends just there.
fn put<T>(list: &mut Vec<T>, index: usize, item: T) {
    match list.get_mut(index) {
        Some(old) => *old = item,
        None => list.push(item),
    }
}
