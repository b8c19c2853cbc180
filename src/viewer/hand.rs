//! What the mouse does to the world: dragging, cutting and throwing.

use kiss3d::prelude::*;
use nalgebra::Vector3;

use super::stage::Stage;
use crate::{BodyDef, LinkId, NodeId, Result, World};

/// Of a thrown ball: in stage units, over the mass of all that is free, and in s.
const BALL_RADIUS: f64 = 0.05;
const BALL_MASS: f64 = 0.15;
const FLIGHT: f64 = 0.35;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Drag,
    Pin,
    Cut,
    Throw,
}

/// A line of sight, in stage units.
#[derive(Clone, Copy)]
pub struct Ray {
    origin: Vec3,
    direction: Vec3,
}

impl Ray {
    /// Through a point of a window of this size, in pixels.
    pub fn through(cursor: Vec2, size: Vec2, stage: &Stage) -> Self {
        Self { origin: stage.camera.eye(), direction: stage.camera.unproject(cursor, size).1 }
    }

    /// How far along it a point is, and how far from it.
    pub fn passes(self, point: Vec3) -> (f32, f32) {
        let along = (point - self.origin).dot(self.direction);
        (along, point.distance(self.origin + self.direction * along))
    }

    /// The point of a segment that is nearest to it.
    pub fn nearest(self, [a, b]: [Vec3; 2]) -> Vec3 {
        let [from, edge] = [a - self.origin, b - a].map(|vector| vector.reject_from_normalized(self.direction));
        a.lerp(b, (-from.dot(edge) / edge.length_squared().max(1e-20)).clamp(0.0, 1.0))
    }

    /// Whether a segment is swept in turning from this to another from the same eye.
    fn sweeps(self, other: Self, [a, b]: [Vec3; 2]) -> bool {
        let normal = self.direction.cross(other.direction);
        let [first, second] = [a, b].map(|end| (end - self.origin).dot(normal));
        let crossing = a.lerp(b, first / (first - second)) - self.origin;
        first * second < 0.0
            && self.direction.cross(crossing).dot(normal) >= 0.0
            && crossing.cross(other.direction).dot(normal) >= 0.0
    }
}

/// The links that a stroke of the cursor crosses. Those of bones are not cut.
pub fn crossed([from, to]: [Ray; 2], world: &World, stage: &Stage) -> Vec<LinkId> {
    let swept = world.links().filter(|link| !link.broken && from.sweeps(to, link.ends.map(|end| stage.place(end))));
    swept.filter(|link| link.body.is_none_or(|body| body.bones().is_empty())).map(|link| link.id).collect()
}

/// Throws a ball from near the camera at what is under the ray.
pub fn throw(ray: Ray, world: &mut World, stage: &Stage) -> Result<()> {
    let (eye, direction) = (stage.space.to_world(ray.origin), Vector3::from(ray.direction.to_array()).cast::<f64>());
    let middle = f64::from(ray.origin.distance(stage.camera.at())) / stage.space.scale;
    let distance = world.cast_ray(eye, direction)?.first().map_or(middle, |hit| hit.distance.min(2.0 * middle));
    let free: f64 = world.nodes().filter(|node| !node.is_pinned()).map(|node| node.mass()).sum();
    let velocity = direction * (0.6 * distance / FLIGHT) - world.gravity() * (0.5 * FLIGHT);
    let ball = BodyDef::sphere(BALL_RADIUS / stage.space.scale).mass((BALL_MASS * free).max(1e-6));
    world.add_body(ball.position(eye + direction * (0.4 * distance)).velocity(velocity)).map(drop)
}

/// A node that is being dragged, at the depth where it was picked.
pub struct Hand {
    pub node: NodeId,
    /// The camera's direction of view, and the node's distance along that.
    forward: Vec3,
    depth: f32,
    /// From where the cursor was to the node, so that a click does not move it.
    grip: Vec3,
}

impl Hand {
    pub fn take(node: crate::Node, ray: Ray, stage: &Stage) -> Self {
        let (forward, position) = ((stage.camera.at() - ray.origin).normalize(), stage.place(node));
        let hand = Self { node: node.id(), forward, depth: (position - ray.origin).dot(forward), grip: Vec3::ZERO };
        Self { grip: position - hand.target(ray), ..hand }
    }

    /// Where it wants the node, in stage units.
    pub fn target(&self, ray: Ray) -> Vec3 {
        ray.origin + ray.direction * (self.depth / ray.direction.dot(self.forward).max(0.05)) + self.grip
    }

    pub fn pull(&self, ray: Ray, world: &mut World, stage: &Stage) -> Result<()> {
        let (node, target) = (world.node(self.node)?, stage.space.to_world(self.target(ray)));
        if node.is_pinned() {
            // A pin arrives within one step, so it is led there gently.
            world.move_pin(self.node, node.position().lerp(&target, 0.25))
        } else {
            world.grab(self.node, target)
        }
    }
}
