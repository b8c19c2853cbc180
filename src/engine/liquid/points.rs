//! What carries the walls that give way: nodes of bodies, and colliders that have a mass.

use super::probe::Wall;
use crate::engine::Vector;
use crate::engine::collision::{Carrier, Now, Shapes};
use crate::geometry::closest;

/// A node that will end the drift this near a solid collider lies on it, in m.
const LYING: f32 = 1e-4;

#[derive(Clone, Copy)]
struct NodePlace {
    component: usize,
    /// In that one's store.
    node: usize,
}

/// One of them, during a kick.
#[derive(Clone, Copy, Default)]
struct Point {
    /// `None` for a collider.
    node: Option<NodePlace>,
    is_used: bool,
    /// In m/s. A collider's is only what it has gained.
    velocity: Vector,
    /// In 1/kg.
    inverse_mass: f64,
    /// The normal of the solid collider that it lies on, or zero.
    support: Vector,
    /// What it has been given and its node has not, in N·s.
    impulse: Vector,
    /// The area over which the liquid presses on it, in m².
    area: f64,
}

impl Point {
    /// What an impulse adds to its velocity. A light sheet on the ground is as firm as the ground.
    fn response(&self, impulse: Vector) -> Vector {
        (impulse - self.support * self.support.dot(&impulse)) * self.inverse_mass
    }

    fn read(&mut self, components: &[impl Carrier], now: Now) {
        let Some(NodePlace { component, node }) = self.node else { return };
        let (nodes, nearby) = (components[component].nodes(), components[component].nearby());
        self.velocity = nodes.velocity(node);
        self.inverse_mass = nodes.state.inverse_mass_of(node);
        for obstacle in (0..nearby.count()).filter(|&obstacle| nearby.stops(obstacle, node, &nodes.state)) {
            let approach = nearby.approach(obstacle, node, &nodes.state, now.substep.duration);
            if approach.depth > -LYING {
                self.support = approach.normal.widened();
                self.velocity += self.support * (f64::from(approach.depth.max(0.0)) / now.duration);
            }
        }
    }
}

/// A wall's share of each of up to three points.
#[derive(Clone, Copy)]
pub struct Seat {
    points: [u32; 3],
    weights: [f64; 3],
}

impl Seat {
    fn corners(&self) -> impl Iterator<Item = (usize, f64)> {
        self.points.map(|point| point as usize).into_iter().zip(self.weights)
    }
}

#[derive(Default)]
pub struct Points {
    /// Those of each member's collision mesh, and then one for each collider.
    all: Vec<Point>,
    used: Vec<u32>,
}

impl Points {
    pub fn clear(&mut self, shapes: &Shapes, now: Now) {
        self.used.drain(..).for_each(|point| self.all[point as usize].is_used = false);
        self.all.resize(shapes.point_count() + now.context.colliders.len(), Point::default());
        self.used.reserve(self.all.len());
    }

    /// `None` if nothing can move the wall.
    pub fn seat(&mut self, wall: &Wall, shapes: &Shapes, components: &[impl Carrier], now: Now) -> Option<Seat> {
        if let Some(collider) = shapes.collider(wall.shape) {
            let inverse_mass = now.context.colliders[collider].mass?.recip();
            let point = (shapes.point_count() + collider) as u32;
            self.enter(point, Point { inverse_mass, ..Point::default() }, components, now);
            return Some(Seat { points: [point; 3], weights: [1.0, 0.0, 0.0] });
        }
        let member = &shapes.members[wall.shape as usize];
        let points = wall.corners.map(|corner| {
            let point = member.first_point as u32 + corner;
            let node = Some(NodePlace { component: member.component, node: member.places[corner as usize] as usize });
            self.enter(point, Point { node, ..Point::default() }, components, now);
            point
        });
        Some(Seat { points, weights: wall.weights })
    }

    #[inline]
    fn enter(&mut self, index: u32, point: Point, components: &[impl Carrier], now: Now) {
        let own = &mut self.all[index as usize];
        if !own.is_used {
            *own = Point { is_used: true, ..point };
            own.read(components, now);
            self.used.push(index);
        }
    }

    /// In m/s.
    #[inline]
    pub fn velocity(&self, seat: &Seat) -> Vector {
        closest::blend(seat.points.map(|point| self.all[point as usize].velocity), seat.weights)
    }

    /// The speed that a seat gains along a unit direction for each N·s that it is given along that, in 1/kg.
    pub fn mobility(&self, seat: &Seat, direction: Vector) -> f64 {
        seat.corners()
            .map(|(point, weight)| weight * weight * self.all[point].response(direction).dot(&direction))
            .sum()
    }

    /// Notes that the liquid presses on a seat over this area, in m².
    pub fn wet(&mut self, seat: &Seat, area: f64) {
        seat.corners().for_each(|(point, weight)| self.all[point].area += weight * area);
    }

    /// The most speed that a seat gains for each Pa·s, if all that wets its points presses at once, in m/(Pa·s²). This is mass
    /// splitting (Tonge et al. 2012).
    pub fn compliance(&self, seat: &Seat, normal: Vector) -> f64 {
        let of_point = |point: &Point| point.area * point.response(normal).norm();
        seat.corners().map(|(point, weight)| weight * of_point(&self.all[point])).sum()
    }

    /// In N·s.
    #[inline]
    pub fn push(&mut self, seat: &Seat, impulse: Vector) {
        for (point, weight) in seat.corners() {
            let point = &mut self.all[point];
            point.velocity += point.response(impulse * weight);
            point.impulse += impulse * weight;
        }
    }

    /// Gives the nodes what their points were given.
    pub fn write(&mut self, components: &mut [impl Carrier]) {
        for point in self.used.iter().map(|&point| &self.all[point as usize]) {
            if let Some(NodePlace { component, node }) = point.node {
                components[component].nodes_mut().state.push(node, point.impulse);
            }
        }
    }

    /// Takes up the nodes' velocities again.
    pub fn read(&mut self, components: &[impl Carrier], now: Now) {
        self.used.iter().for_each(|&point| self.all[point as usize].read(components, now));
    }
}
