//! The size of a body's wheels, and how they turn as it starts.

use nalgebra::Matrix3;

use super::assembly::{Assembly, Node};
use crate::geometry::{DisjointSets, Vector};
use crate::rig::Wheel;

/// A node that is nearer to an axle's line than this share of the ring's radius may be the chassis's.
const ON_AXLE: f64 = 0.1;

/// A wheel is on the road if it comes within this share of its radius of the body's lowest node. A fan or a flywheel does not.
const ON_ROAD: f64 = 0.5;

/// The line that a wheel turns about.
struct Axle {
    origin: Vector,
    axis: Vector,
}

impl Axle {
    fn of(wheel: &Wheel<u32>, nodes: &[Node]) -> Self {
        let [origin, end] = wheel.axle.map(|node| nodes[node as usize].position);
        Self { origin, axis: (end - origin).normalize() }
    }

    /// A node's velocity for each rad/s, in m.
    fn orbit(&self, node: &Node) -> Vector {
        self.axis.cross(&(node.position - self.origin))
    }

    /// To the furthest of `some` nodes, in m.
    fn reach(&self, some: &[u32], nodes: &[Node]) -> f64 {
        some.iter().map(|&node| self.orbit(&nodes[node as usize]).norm()).fold(0.0, f64::max)
    }
}

/// From the axle to the furthest node of the ring, in m.
pub fn radius(wheel: &Wheel<u32>, nodes: &[Node]) -> f64 {
    Axle::of(wheel, nodes).reach(&wheel.nodes, nodes)
}

/// Of the ring about its axle, in rad/s.
pub fn spin(wheel: &Wheel<u32>, nodes: &[Node]) -> f64 {
    let (axle, carried) = (Axle::of(wheel, nodes), nodes[wheel.axle[0] as usize].velocity);
    let ring = || wheel.nodes.iter().map(|&node| &nodes[node as usize]);
    let angular_momentum: f64 = ring().map(|node| node.mass * axle.orbit(node).dot(&(node.velocity - carried))).sum();
    let inertia: f64 = ring().map(|node| node.mass * axle.orbit(node).norm_squared()).sum();
    if inertia > 0.0 { angular_momentum / inertia } else { 0.0 }
}

/// Of the six ways along the axes of a body that is turned so, the one that is most against `gravity`; or its Y, if there is none.
/// On a slope, that is still the road's normal.
pub fn upward(turn: Matrix3<f64>, gravity: Vector) -> Vector {
    let Some(own_up) = turn.tr_mul(&-gravity).try_normalize(0.0) else { return turn * Vector::y() };
    let axis = own_up.iamax();
    turn * Vector::ith(axis, own_up[axis].signum())
}

/// Has the wheels of a body that starts at this `velocity`, in m/s, roll without slipping on a road whose normal is `up`. One that
/// is turning already is left so.
pub fn start_rolling(assembly: &mut Assembly, velocity: Vector, up: Vector) {
    let height = |node: &Node| node.position.dot(&up);
    let road = assembly.nodes.iter().map(height).fold(f64::INFINITY, f64::min);
    for wheel in &assembly.gear.wheels {
        let (axle, turning) = (Axle::of(wheel, &assembly.nodes), turning_nodes(wheel, assembly));
        let radius = axle.reach(&turning, &assembly.nodes);
        let own = || turning.iter().map(|&node| &assembly.nodes[node as usize]);
        let is_on_road = own().any(|node| height(node) - road < ON_ROAD * radius);
        let is_pinned = own().any(|node| node.pinned);
        let is_turning = spin(wheel, &assembly.nodes) != 0.0;
        if is_on_road && !is_pinned && !is_turning {
            let rate = up.cross(&velocity).dot(&axle.axis) / radius;
            for &node in &turning {
                let node = &mut assembly.nodes[node as usize];
                node.velocity += axle.orbit(node) * rate;
            }
        }
    }
}

/// The ring, with any tyre or hub that is linked to it. Only the ring, if links off the axle join that to the chassis.
fn turning_nodes(wheel: &Wheel<u32>, Assembly { nodes, links, .. }: &Assembly) -> Vec<u32> {
    let (axle, least_reach) = (Axle::of(wheel, nodes), ON_AXLE * radius(wheel, nodes));
    let is_off_axle = |node: &u32| axle.orbit(&nodes[*node as usize]).norm() > least_reach;
    let mut parts = DisjointSets::default();
    parts.reset(nodes.len());
    for link in links.iter().filter(|link| link.ends.iter().all(is_off_axle)) {
        parts.join(link.ends[0], link.ends[1]);
    }
    wheel.nodes.iter().for_each(|&node| _ = parts.join(wheel.nodes[0], node));
    let own = parts.first(wheel.nodes[0]);
    if parts.first(wheel.arm) == own {
        return wheel.nodes.clone();
    }
    (0..nodes.len() as u32).filter(|&node| parts.first(node) == own).collect()
}
