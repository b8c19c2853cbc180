//! A body that has a hull, through one try at a frame.

use std::ops::Range;
use std::sync::Arc;

use super::Now;
use super::body::Body;
use super::detect::CORNER_FIRST;
use super::flight::{Flight, Path, Posed};
use super::hull::{CORNER, Hull};
use super::pair::Hold;
use super::points::{Backing, Points};
use super::touch::Tally;
use crate::engine::lanes::Triple;
use crate::engine::{Party, Vector};

/// A flight's margin is this share of the distance that it covers, or of the hull's spacing.
const MARGIN: f64 = 0.15;

/// A hull that collides with itself is searched afresh each time it has moved this many spacings.
const OWN_FLIGHT: f64 = 2.0;

/// A point within this many of its radii of a solid collider lies on it.
const BACKED: f32 = 1.25;

/// An island during a frame. Nodes are in the order of its bodies.
pub trait Carrier {
    fn bodies(&self) -> &[Body];
    fn bodies_mut(&mut self) -> &mut [Body];
    /// A node's position before the coming drift in m, velocity in m/s, and inverse mass in 1/kg.
    fn node(&self, node: usize) -> (Vector, Vector, f64);
    fn add_velocity(&mut self, node: usize, change: Vector);
}

#[derive(Clone)]
pub struct Member {
    pub island: usize,
    /// Its place in the island.
    pub body: usize,
    pub hull: Arc<Hull>,
    pub points: Range<usize>,
    /// The greatest of any point, in 1/kg.
    pub inverse_mass: f64,
    /// Of its fastest point when the flight began, in m/s.
    pub speed: f64,
    /// Whether it has met something far heavier, and so its points' backings matter.
    pub outweighed: bool,
    /// Whether any of its leaves must be searched again.
    pub stale: bool,
    /// The latest round in which one of its encounters pushed hard.
    pub upset: u32,
    self_collision: bool,
    pub lists: Lists,
}

/// What a member keeps from frame to frame only for the room.
#[derive(Clone, Default)]
pub struct Lists {
    insets: Vec<Vector>,
    pub flight: Flight,
    /// The encounters that it is first in.
    pub encounters: Vec<usize>,
    /// What colliders have borne through its points' backings.
    pub borne: Vec<Tally>,
}

impl Member {
    /// Adds the body's points, for substeps of `duration` seconds. `None` if it has no hull.
    pub fn new(
        (island, body): (usize, usize),
        carrier: &impl Carrier,
        points: &mut Points,
        duration: f64,
        spare: Option<&mut Self>,
    ) -> Option<Self> {
        let Body { hull, nodes, self_collision, .. } = &carrier.bodies()[body];
        let (hull, first) = (hull.clone()?, points.all.len());
        for &node in &hull.nodes {
            let (position, velocity, inverse_mass) = carrier.node(nodes.start + node as usize);
            points.add(position, velocity * duration, inverse_mass);
        }
        let mut lists = spare.map(|spare| std::mem::take(&mut spare.lists)).unwrap_or_default();
        hull.insets(|point| points.all[first + point].position, &mut lists.insets);
        lists.encounters.clear();
        lists.borne.clear();
        Some(Self {
            island,
            body,
            hull,
            points: first..points.all.len(),
            inverse_mass: points.all[first..].iter().map(|point| point.inverse_mass).fold(0.0, f64::max),
            speed: 0.0,
            outweighed: false,
            stale: true,
            upset: 0,
            self_collision: *self_collision,
            lists,
        })
    }

    pub fn posed(&self) -> Posed<'_> {
        Posed { hull: &self.hull, flight: &self.lists.flight }
    }

    pub fn of<'a>(&self, islands: &'a [impl Carrier]) -> &'a Body {
        &islands[self.island].bodies()[self.body]
    }

    /// Takes its points from the island, after a kick.
    pub fn read(&self, islands: &[impl Carrier], points: &mut Points, now: Now) {
        let (carrier, first_node) = (&islands[self.island], self.of(islands).nodes.start);
        let own = points.all[self.points.clone()].iter_mut().zip(&mut points.ends[self.points.clone()]);
        for ((point, end), (&node, inset)) in own.zip(self.hull.nodes.iter().zip(&self.lists.insets)) {
            let (position, velocity, _) = carrier.node(first_node + node as usize);
            if !now.substep.opens() {
                point.last_step = position + inset - point.position;
            }
            (point.position, point.push, point.backing) = (position + inset, Vector::zeros(), None);
            *end = point.position + velocity * now.duration;
        }
    }

    /// Notes which of its points lie on a collider. `on_meshes` gives each corner that was held off
    /// one in the substep before, with its grip.
    pub fn find_backings(&self, body: &Body, on_meshes: impl Iterator<Item = Hold>, points: &mut Points, now: Now) {
        for (key, grip) in on_meshes {
            if let (Party::Collider(collider), CORNER_FIRST) = (key.other, key.kinds)
                && let Some(corner) = self.hull.features[CORNER].get(key.indices[0] as usize)
            {
                points.back(self.points.start + corner.points[0] as usize, collider, grip.normal);
            }
        }
        let bounds = self.lists.flight.bounds();
        for (collider, index) in now.around.colliders.iter().zip(0..) {
            if !collider.is_solid()
                || !body.admits(Party::Collider(index), collider.filter)
                || !collider.may_enter(bounds)
            {
                continue;
            }
            let pose = collider.pose_at(now.start / now.around.settings.seconds);
            let Some(solid) = collider.solid(&pose, bounds.center()) else { continue };
            for point in self.points.clone() {
                let position = (points.all[point].position - bounds.center()).cast();
                let (distance, normal) = solid.distance::<f32>((), Triple::splat((), position));
                if distance < BACKED * self.hull.radius as f32 {
                    points.back(point, index, normal.widened());
                }
            }
        }
    }

    /// Gives the island what contact did to its points.
    pub fn write(&mut self, islands: &mut [impl Carrier], points: &Points, now: Now) {
        let (id, first_node) = (self.of(islands).id, self.of(islands).nodes.start);
        for (point, &node) in points.all[self.points.clone()].iter().zip(&self.hull.nodes) {
            if point.push != Vector::zeros() {
                islands[self.island].add_velocity(first_node + node as usize, point.push * (1.0 / now.duration));
            }
            let backing = point.backing.map(|backing| &points.backings[backing as usize]);
            if let Some(&Backing { collider, normal, borne }) =
                backing.filter(|backing| backing.borne != Vector::zeros())
            {
                let (tallies, other) = (&mut self.lists.borne, Party::Collider(collider));
                let place = tallies.iter().position(|tally| tally.other == other).unwrap_or(tallies.len());
                tallies.extend((place == tallies.len()).then(|| Tally::new(id, other)));
                let impulse = borne * (f64::from(now.substep.counted) / now.duration);
                tallies[place].add(impulse, impulse.norm(), point.position - normal * self.hull.radius, normal);
            }
        }
    }

    /// Mends its flight if any point is about to leave it, and marks what must be searched again.
    pub fn replan(&mut self, points: &Points, now: Now) {
        let (ends, points) = (&points.ends[self.points.clone()], &points.all[self.points.clone()]);
        let Flight { paths, times, margin, .. } = &self.lists.flight;
        let afresh = self.stale || times.end < now.start + 0.5 * now.duration;
        let squared_miss = |end: &Vector, path: &Path| (end - path.at(now.end())).norm_squared();
        if !afresh && ends.iter().zip(paths).all(|(end, path)| squared_miss(end, path) <= margin * margin) {
            return;
        }
        let steps = points.iter().zip(ends).map(|(point, end)| end - point.position);
        self.speed = steps.map(|step| step.norm_squared()).fold(0.0, f64::max).sqrt() / now.duration;
        // A small hull is soon searched, so it can start again with a margin that suits it better.
        let afresh = afresh || self.hull.leaves.len() <= 8;
        let (until, margin) = if afresh { self.choose_flight(now) } else { (times.end, *margin) };
        self.lists.flight.replan(&self.hull, now.start..until, margin, self.self_collision, |point, old| {
            if !afresh && squared_miss(&ends[point], old) < 0.5 * margin * margin {
                return None;
            }
            // The last step is the better guess, as it has none of the load that contact will cancel.
            let (step, last_step) = (ends[point] - points[point].position, points[point].last_step);
            let steady = (step - last_step).norm_squared() < 0.25 * margin * margin;
            let velocity = if steady { last_step } else { step } * (1.0 / now.duration);
            Some(Path { start: points[point].position - velocity * now.start, velocity })
        });
        self.stale = true;
    }

    /// When a new flight is to end, in s from the start of the frame, and its margin in m.
    fn choose_flight(&self, now: Now) -> (f64, f64) {
        let Hull { spacing, radius, .. } = *self.hull;
        let mut span = now.around.settings.seconds - now.start;
        if self.self_collision {
            span = span.min((OWN_FLIGHT * spacing / (self.speed * now.duration)).floor().max(1.0) * now.duration);
        }
        let wanted = MARGIN * (self.speed * span + radius) + now.around.gravity.norm() * span * span;
        let least = if self.stale { 0.0 } else { 2.0 * self.lists.flight.margin };
        (now.start + span, wanted.max(least).min(MARGIN * spacing * if self.self_collision { 1.0 } else { 2.0 }))
    }
}
