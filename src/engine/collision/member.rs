//! A body that has a collision mesh, through one attempt at a frame.

use std::ops::Range;
use std::sync::Arc;

use super::Now;
use super::body::Body;
use super::contact::CachedContact;
use super::detect::CORNER_FIRST;
use super::mesh::{CORNER, CollisionMesh};
use super::points::{Points, Support};
use super::swept_bvh::{Path, Posed, SweptBvh};
use super::touch::Tally;
use crate::engine::simd::Triple;
use crate::engine::{Party, Vector};

/// A sweep's margin is this share of the distance that it covers, or of the collision mesh's spacing.
const MARGIN: f64 = 0.15;

/// A collision mesh that collides with itself is searched afresh each time it has moved this many spacings.
const SELF_SWEEP: f64 = 2.0;

/// A point within this many of its radii of a solid collider lies on it.
const SUPPORTED: f32 = 1.25;

/// A component during a frame. Nodes are in the order of its bodies.
pub trait Carrier {
    fn bodies(&self) -> &[Body];
    fn bodies_mut(&mut self) -> &mut [Body];
    /// A node's position before the coming drift in m, velocity in m/s, and inverse mass in 1/kg.
    fn node(&self, node: usize) -> (Vector, Vector, f64);
    /// Changes a free node's velocity by this many m/s, or loads a pin with this many N·s.
    fn push(&mut self, node: usize, change: Vector);
}

#[derive(Clone)]
pub struct Member {
    pub component: usize,
    /// Its place in the component.
    pub body: usize,
    pub mesh: Arc<CollisionMesh>,
    pub points: Range<usize>,
    /// The greatest of any point, in 1/kg.
    pub inverse_mass: f64,
    /// Of its fastest point when the sweep began, in m/s.
    pub speed: f64,
    /// Whether it has met something far heavier, and so its points' supports matter.
    pub outweighed: bool,
    /// Whether any of its leaves must be searched again.
    pub stale: bool,
    /// The latest round in which one of its manifolds pushed hard.
    pub upset: u32,
    self_collision: bool,
    pub lists: Lists,
}

/// What a member keeps from frame to frame only for the room.
#[derive(Clone, Default)]
pub struct Lists {
    insets: Vec<Vector>,
    pub bvh: SweptBvh,
    /// The manifolds that it is first in.
    pub manifolds: Vec<usize>,
    /// What colliders have borne through its points' supports.
    pub borne: Vec<Tally>,
}

impl Member {
    /// Adds the body's points, for substeps of `duration` seconds. `None` if it has no collision mesh.
    pub fn new(
        (component, body): (usize, usize),
        carrier: &impl Carrier,
        points: &mut Points,
        duration: f64,
        spare: Option<&mut Self>,
    ) -> Option<Self> {
        let Body { mesh, nodes, self_collision, .. } = &carrier.bodies()[body];
        let (mesh, first) = (mesh.clone()?, points.all.len());
        for &node in &mesh.nodes {
            let (position, velocity, inverse_mass) = carrier.node(nodes.start + node as usize);
            points.add(position, velocity * duration, inverse_mass);
        }
        let mut lists = spare.map(|spare| std::mem::take(&mut spare.lists)).unwrap_or_default();
        mesh.insets(|point| points.all[first + point].position, &mut lists.insets);
        lists.manifolds.clear();
        lists.borne.clear();
        Some(Self {
            component,
            body,
            mesh,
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
        Posed { mesh: &self.mesh, bvh: &self.lists.bvh }
    }

    pub fn of<'a>(&self, components: &'a [impl Carrier]) -> &'a Body {
        &components[self.component].bodies()[self.body]
    }

    /// Takes its points from the component, after a kick.
    pub fn read(&self, components: &[impl Carrier], points: &mut Points, now: Now) {
        let (carrier, first_node) = (&components[self.component], self.of(components).nodes.start);
        let own = points.all[self.points.clone()].iter_mut().zip(&mut points.ends[self.points.clone()]);
        for ((point, end), (&node, inset)) in own.zip(self.mesh.nodes.iter().zip(&self.lists.insets)) {
            let (position, velocity, _) = carrier.node(first_node + node as usize);
            if !now.substep.opens() {
                point.last_step = position + inset - point.position;
            }
            (point.position, point.push, point.support) = (position + inset, Vector::zeros(), None);
            *end = point.position + velocity * now.duration;
        }
    }

    /// Notes which of its points lie on a collider. `on_meshes` gives each corner that was held off
    /// one in the substep before, with its cache.
    pub fn find_supports(
        &self,
        body: &Body,
        on_meshes: impl Iterator<Item = CachedContact>,
        points: &mut Points,
        now: Now,
    ) {
        for (key, cache) in on_meshes {
            if let (Party::Collider(collider), CORNER_FIRST) = (key.other, key.kinds)
                && let Some(corner) = self.mesh.features[CORNER].get(key.indices[0] as usize)
            {
                points.add_support(self.points.start + corner.points[0] as usize, collider, cache.normal);
            }
        }
        let bounds = self.lists.bvh.bounds();
        for (collider, index) in now.context.colliders.iter().zip(0..) {
            if !collider.is_solid()
                || !body.admits(Party::Collider(index), collider.filter)
                || !collider.may_enter(bounds)
            {
                continue;
            }
            let pose = collider.pose_at(now.start / now.context.settings.seconds);
            let Some(solid) = collider.solid(&pose, bounds.center()) else { continue };
            for point in self.points.clone() {
                let position = (points.all[point].position - bounds.center()).cast();
                let (distance, normal) = solid.distance::<f32>((), Triple::splat((), position));
                if distance < SUPPORTED * self.mesh.radius as f32 {
                    points.add_support(point, index, normal.widened());
                }
            }
        }
    }

    /// Gives the component what contact did to its points.
    pub fn write(&mut self, components: &mut [impl Carrier], points: &Points, now: Now) {
        let (id, first_node) = (self.of(components).id, self.of(components).nodes.start);
        for (point, &node) in points.all[self.points.clone()].iter().zip(&self.mesh.nodes) {
            if point.push != Vector::zeros() {
                components[self.component].push(first_node + node as usize, point.push * (1.0 / now.duration));
            }
            let support = point.support.map(|support| &points.supports[support as usize]);
            if let Some(&Support { collider, normal, borne }) =
                support.filter(|support| support.borne != Vector::zeros())
            {
                let (tallies, other) = (&mut self.lists.borne, Party::Collider(collider));
                let place = tallies.iter().position(|tally| tally.other == other).unwrap_or(tallies.len());
                tallies.extend((place == tallies.len()).then(|| Tally::new(id, other)));
                let impulse = borne * (f64::from(now.substep.counted) / now.duration);
                tallies[place].add(impulse, impulse.norm(), point.position - normal * self.mesh.radius, normal);
            }
        }
    }

    /// Mends its sweep if any point is about to leave it, and marks what must be searched again.
    pub fn replan(&mut self, points: &Points, now: Now) {
        let (ends, points) = (&points.ends[self.points.clone()], &points.all[self.points.clone()]);
        let SweptBvh { paths, times, margin, .. } = &self.lists.bvh;
        let afresh = self.stale || times.end < now.start + 0.5 * now.duration;
        let squared_miss = |end: &Vector, path: &Path| (end - path.at(now.end())).norm_squared();
        if !afresh && ends.iter().zip(paths).all(|(end, path)| squared_miss(end, path) <= margin * margin) {
            return;
        }
        let steps = points.iter().zip(ends).map(|(point, end)| end - point.position);
        self.speed = steps.map(|step| step.norm_squared()).fold(0.0, f64::max).sqrt() / now.duration;
        // A small collision mesh is soon searched, so it can start again with a margin that suits it better.
        let afresh = afresh || self.mesh.leaves.len() <= 8;
        let (until, margin) = if afresh { self.choose_sweep(now) } else { (times.end, *margin) };
        self.lists.bvh.replan(&self.mesh, now.start..until, margin, self.self_collision, |point, old| {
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

    /// When a new sweep is to end, in s from the start of the frame, and its margin in m.
    fn choose_sweep(&self, now: Now) -> (f64, f64) {
        let CollisionMesh { spacing, radius, .. } = *self.mesh;
        let mut span = now.context.settings.seconds - now.start;
        if self.self_collision {
            span = span.min((SELF_SWEEP * spacing / (self.speed * now.duration)).floor().max(1.0) * now.duration);
        }
        let wanted = MARGIN * (self.speed * span + radius) + now.context.gravity.norm() * span * span;
        let least = if self.stale { 0.0 } else { 2.0 * self.lists.bvh.margin };
        (now.start + span, wanted.max(least).min(MARGIN * spacing * if self.self_collision { 1.0 } else { 2.0 }))
    }
}
