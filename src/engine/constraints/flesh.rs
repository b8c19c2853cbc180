//! Keeps a character's skin out of the solid colliders, where it stands out of the capsules of its bones.
//!
//! A point of the skin is a blend of points that are fixed to bones. Each of those is `a + α u + β v + γ u × v`, where `u` and `v` are
//! the edges of the bone's triangle from its first node `a`.
//!
//! That gives the gap. The push is shared between the two ends of each bone, as if that were a capsule which reached just so far. A
//! bone has almost no inertia about its own axis, so one that was pushed at the point itself would roll without ever coming to rest.

use arrayvec::ArrayVec;
use nalgebra::Matrix3;

use super::{Constraint, Kick, Site};
use crate::engine::Vector;
use crate::engine::nodes::Nodes;
use crate::geometry::closest;

/// A point follows up to this many bones.
const BONES: usize = 3;

/// A point that is further than this many m into a collider comes out at this many times the excess a second, and at most at this many m/s.
const SLOP: f64 = 0.001;
const RECOVERY_RATE: f64 = 30.0;
const TOP_RECOVERY_SPEED: f64 = 0.25;

/// Points and capsules take turns to bear a body that lies still, whose nodes therefore seem to move at up to this many m/s.
const TREMOR: f64 = 0.01;

/// A point is watched through a frame if it starts that within this many m of a collider, and this many times its step.
const MARGIN: f64 = 0.02;
const STEPS_AHEAD: f64 = 2.0;

/// One character's.
#[derive(Clone, Debug)]
pub struct Flesh {
    /// The three nodes of each: its two ends, and one beside it.
    pub bones: Vec<[u32; 3]>,
    pub points: Vec<Point>,
}

/// The bone that it follows most comes first.
#[derive(Clone, Debug)]
pub struct Point(ArrayVec<Share, BONES>);

#[derive(Clone, Copy, Debug)]
struct Share {
    bone: usize,
    weight: f64,
    /// α and β; and γ, in 1/m.
    coordinates: Vector,
    /// Of the nearest point of the bone's axis, from 0 at its first end to 1 at its second.
    along: f64,
}

/// A node, and its share of the push on a point.
struct Bearer {
    node: usize,
    share: f64,
}

/// Where a bone is: its first node in m, and `u`, `v` and `u × v`.
#[derive(Clone, Copy, Default)]
struct Frame {
    origin: Vector,
    axes: Matrix3<f64>,
}

impl Frame {
    fn new([a, b, c]: [Vector; 3]) -> Self {
        Self { origin: a, axes: Matrix3::from_columns(&[b - a, c - a, (b - a).cross(&(c - a))]) }
    }
}

impl Point {
    /// At this place, with these weights on bones, whose nodes are at the `corners`. The weights must not all be zero.
    pub fn new(
        place: Vector,
        weights: impl Iterator<Item = (usize, f64)>,
        corners: impl Fn(usize) -> [Vector; 3],
    ) -> Self {
        let mut sums = Vec::<(usize, f64)>::new();
        for (bone, weight) in weights {
            match sums.iter_mut().find(|sum| sum.0 == bone) {
                Some(sum) => sum.1 += weight,
                None => sums.push((bone, weight)),
            }
        }
        sums.sort_by(|a, b| b.1.total_cmp(&a.1));
        sums.truncate(BONES);
        let total: f64 = sums.iter().map(|sum| sum.1).sum();
        let share = |&(bone, weight): &(usize, f64)| {
            let corners @ [start, end, _] = corners(bone);
            let coordinates = Frame::new(corners).axes.try_inverse().unwrap_or_default() * (place - start);
            Share { bone, weight: weight / total, coordinates, along: closest::on_segment(place, [start, end]) }
        };
        Self(sums.iter().map(share).collect())
    }

    #[inline]
    fn place(&self, frames: &[Frame]) -> Vector {
        let on_bone = |share: &Share| frames[share.bone].origin + frames[share.bone].axes * share.coordinates;
        self.0.iter().map(|share| on_bone(share) * share.weight).sum()
    }

    /// Their shares add up to 1.
    fn bearers(&self, bones: &[[u32; 3]]) -> ArrayVec<Bearer, { 2 * BONES }> {
        let mut bearers = ArrayVec::<Bearer, { 2 * BONES }>::new();
        for &Share { bone, weight, along, .. } in &self.0 {
            for (node, share) in [(bones[bone][0] as usize, 1.0 - along), (bones[bone][1] as usize, along)] {
                match bearers.iter_mut().find(|bearer| bearer.node == node) {
                    Some(bearer) => bearer.share += share * weight,
                    None => bearers.push(Bearer { node, share: share * weight }),
                }
            }
        }
        bearers
    }
}

impl Flesh {
    pub fn renumbered(self, number: impl Fn(u32) -> u32) -> Self {
        Self { bones: self.bones.iter().map(|nodes| nodes.map(&number)).collect(), ..self }
    }
}

#[derive(Clone)]
pub struct FleshContacts(Vec<Figure>);

#[derive(Clone)]
struct Figure {
    flesh: Flesh,
    /// Of each bone, in the present kick.
    frames: Vec<Frame>,
    watched: Vec<Watch>,
}

/// A point, and an obstacle that it may touch in this frame.
#[derive(Clone, Copy)]
struct Watch {
    point: usize,
    obstacle: usize,
}

impl Figure {
    fn find_frames(&mut self, nodes: &Nodes) {
        for (frame, bone) in self.frames.iter_mut().zip(&self.flesh.bones) {
            *frame = Frame::new(bone.map(|node| nodes.position(node as usize)));
        }
    }

    fn watch(&mut self, Kick { nodes, nearby, context, .. }: &Kick) {
        let speeds = self.flesh.bones.as_flattened().iter().map(|&node| nodes.velocity(node as usize).norm());
        let speed = speeds.fold(0.0, f64::max) + nearby.top_speed(context);
        let reach = MARGIN + STEPS_AHEAD * speed * context.settings.seconds;
        self.watched.clear();
        for (index, point) in self.flesh.points.iter().enumerate() {
            let (place, node) = (point.place(&self.frames), self.node_of(point));
            let near =
                (0..nearby.count()).filter(|&own| nearby.is_firm(own, node) && nearby.distance(own, place) < reach);
            self.watched.extend(near.map(|obstacle| Watch { point: index, obstacle }));
        }
    }

    /// The one whose contact a point's counts as.
    fn node_of(&self, point: &Point) -> usize {
        self.flesh.bones[point.0[0].bone][1] as usize
    }

    fn hold(&self, Watch { point, obstacle }: Watch, kick: &mut Kick) {
        let (point, duration) = (&self.flesh.points[point], f64::from(kick.substep.duration));
        let bearers = point.bearers(&self.flesh.bones);
        let velocity: Vector = bearers.iter().map(|own| kick.nodes.state.velocity_of(own.node) * own.share).sum();
        let heading_for = point.place(&self.frames) + (velocity + kick.nodes.observer_velocity()) * duration;
        if kick.nearby.distance(obstacle, heading_for) >= 0.0 {
            return;
        }
        let hit = kick.nearby.hit_at(obstacle, self.node_of(point), heading_for, velocity, kick.substep.duration);
        let recovery = ((-hit.gap - SLOP) * RECOVERY_RATE).clamp(0.0, TOP_RECOVERY_SPEED);
        let least_speed = if hit.gap > 0.0 { -hit.gap / duration } else { recovery };
        let mobility: f64 =
            bearers.iter().map(|own| own.share.powi(2) * kick.nodes.state.inverse_mass_of(own.node)).sum();
        let push = (least_speed + hit.speed) / mobility;
        if !(0.0..f64::INFINITY).contains(&push) {
            return;
        }
        for Bearer { node, share } in bearers {
            // Coulomb's law: friction stops the sliding, if the push allows that much.
            let relative = kick.nodes.state.velocity_of(node) - hit.surface_velocity;
            let sticking = (hit.normal * relative.dot(&hit.normal) - relative) * kick.nodes.masses[node];
            let impulse = hit.normal * (share * push) + sticking.cap_magnitude(hit.friction * share * push);
            kick.nodes.state.push(node, impulse);
            kick.credit(&hit, impulse);
        }
        kick.outcome.tremor = kick.outcome.tremor.max(TREMOR);
        kick.outcome.work += push * least_speed.max(0.0);
    }
}

impl Constraint for FleshContacts {
    type Description = Vec<Flesh>;

    fn build(all: Vec<Flesh>, site: &Site) -> Self {
        let figure = |flesh: Flesh| Figure {
            frames: vec![Frame::default(); flesh.bones.len()],
            watched: Vec::with_capacity(flesh.points.len()),
            flesh: flesh.renumbered(|node| site.number[node as usize]),
        };
        Self(all.into_iter().map(figure).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        self.0.iter().map(|figure| figure.flesh.points.len() / 2).sum()
    }

    fn end_kick(&mut self, kick: &mut Kick) {
        if kick.nearby.count() == 0 {
            return;
        }
        for figure in &mut self.0 {
            figure.find_frames(kick.nodes);
            if kick.substep.opens() {
                figure.watch(kick);
            }
            figure.watched.iter().for_each(|&watch| figure.hold(watch, kick));
        }
    }

    /// As for nodes, colliders have the last word. A limb that the body lies on would otherwise be pressed into the ground.
    fn end_contact(&mut self, kick: &mut Kick) {
        if kick.nearby.count() > 0 {
            self.0.iter().for_each(|figure| figure.watched.iter().for_each(|&watch| figure.hold(watch, kick)));
        }
    }
}
