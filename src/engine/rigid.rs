//! Some nodes, taken as one rigid body.

use nalgebra::Matrix3;

use super::Vector;
use super::nodes::{Nodes, PinLoad, widen};
use super::simd::Quad;

/// This share of its inertia is added about every axis, since a straight line of nodes has none about its own.
const LEAST_INERTIA: f64 = 1e-7;

/// A point mass: in kg, m and m/s.
#[derive(Clone, Copy)]
pub struct Point {
    pub mass: f64,
    pub position: Vector,
    pub velocity: Vector,
}

/// The rigid motion that has the same momentum and angular momentum as some points.
#[derive(Clone, Copy)]
pub struct RigidBody {
    /// In kg.
    pub mass: f64,
    /// Of mass, in m; and its velocity, in m/s.
    pub center: Vector,
    pub velocity: Vector,
    /// In rad/s.
    pub spin: Vector,
    /// About the centre, in kg·m², and its inverse.
    inertia: Matrix3<f64>,
    inverse_inertia: Matrix3<f64>,
}

impl RigidBody {
    /// The points must have some mass.
    pub fn of(points: impl Iterator<Item = Point>) -> Self {
        Self::with_added_inertia(points, LEAST_INERTIA)
    }

    /// The same, of points that are not in a line. It is exact however near they are to one.
    pub fn of_unaligned(points: impl Iterator<Item = Point>) -> Self {
        Self::with_added_inertia(points, 0.0)
    }

    fn with_added_inertia(points: impl Iterator<Item = Point>, share: f64) -> Self {
        let mut points = points.peekable();
        // Moments about a far origin would cancel.
        let origin = points.peek().map_or(Vector::zeros(), |point| point.position);
        let (mut mass, mut first_moment, mut second_moment) = (0.0, Vector::zeros(), Matrix3::zeros());
        let (mut momentum, mut angular_momentum) = (Vector::zeros(), Vector::zeros());
        for point in points {
            let arm = point.position - origin;
            let moment = arm * point.mass;
            mass += point.mass;
            first_moment += moment;
            second_moment += moment * arm.transpose();
            momentum += point.velocity * point.mass;
            angular_momentum += moment.cross(&point.velocity);
        }

        // The parallel axis theorem.
        let offset = first_moment / mass;
        let spread = second_moment - first_moment * offset.transpose();
        let inertia = Matrix3::from_diagonal_element(spread.trace() * (1.0 + share)) - spread;
        let inverse_inertia = inertia.try_inverse().unwrap_or_default();
        let spin = inverse_inertia * (angular_momentum - offset.cross(&momentum));
        Self { mass, center: origin + offset, velocity: momentum / mass, spin, inertia, inverse_inertia }
    }

    pub fn at_rest(self) -> Self {
        Self { velocity: Vector::zeros(), spin: Vector::zeros(), ..self }
    }

    /// In m/s.
    #[inline]
    pub fn velocity_at(&self, position: Vector) -> Vector {
        self.velocity + self.spin.cross(&(position - self.center))
    }

    /// The spin about a `pivot` that has its angular momentum about that, in rad/s: all of it, or that along a unit `axis`.
    pub fn spin_about(&self, pivot: Vector, axis: Option<Vector>) -> Vector {
        let lever = (self.center - pivot).cross_matrix();
        let angular_momentum = self.inertia * self.spin + lever * self.velocity * self.mass;
        let inertia = self.inertia - lever * lever * self.mass;
        let inertia = inertia + Matrix3::from_diagonal_element(LEAST_INERTIA * inertia.trace());
        match axis {
            Some(axis) => axis * (axis.dot(&angular_momentum) / axis.dot(&(inertia * axis)).max(f64::MIN_POSITIVE)),
            None => inertia.try_inverse().unwrap_or_default() * angular_momentum,
        }
    }

    /// In J.
    pub fn spin_energy(&self) -> f64 {
        0.5 * self.spin.dot(&(self.inertia * self.spin))
    }

    /// The velocity that a point gains for each N·s that it is given, in 1/kg.
    pub fn mobility(&self, position: Vector) -> Matrix3<f64> {
        let lever = (position - self.center).cross_matrix();
        Matrix3::from_diagonal_element(self.mass.recip()) - lever * self.inverse_inertia * lever
    }

    /// Gives it an impulse at a point, in N·s.
    #[inline]
    pub fn push(&mut self, position: Vector, impulse: Vector) {
        self.velocity += impulse * self.mass.recip();
        self.spin += self.inverse_inertia * (position - self.center).cross(&impulse);
    }
}

impl Nodes {
    /// Before the coming drift, as the observer sees them.
    pub fn as_rigid_body(&self) -> RigidBody {
        let point = |node| Point {
            mass: self.masses[node],
            position: self.position(node),
            velocity: self.state.velocity_of(node),
        };
        RigidBody::of((0..self.count).map(point))
    }

    /// Of some of them between frames, in rad/s.
    pub fn spin_of(&self, nodes: impl Iterator<Item = usize>) -> Vector {
        let Self { masses, now, .. } = self;
        let point = |node| Point { mass: masses[node], position: now.positions[node], velocity: now.velocities[node] };
        RigidBody::of(nodes.map(point)).spin
    }

    /// Gives them the change in a rigid motion.
    pub fn follow(&mut self, before: &RigidBody, after: &RigidBody) {
        for node in 0..self.count {
            let gain = after.velocity_at(self.position(node)) - before.velocity_at(self.position(node));
            self.state.set_velocity(node, self.state.velocity_of(node) + gain);
        }
    }

    /// In the coming drift and in the world, if each were of 1 kg. There must be some.
    pub fn pins_as_rigid_body(&self) -> RigidBody {
        let point = |&PinLoad { node, .. }: &PinLoad| Point {
            mass: 1.0,
            position: self.position(node),
            velocity: self.velocity(node),
        };
        RigidBody::of(self.state.pin_loads.iter().map(point))
    }

    /// Shares an impulse at a point, in N·s, among the pins, as like bolts would that held a rigid body.
    pub fn load_pins_rigidly(&mut self, position: Vector, impulse: Vector) {
        let mut bolts = self.pins_as_rigid_body().at_rest();
        bolts.push(position, impulse);
        for pin in 0..self.state.pin_loads.len() {
            let node = self.state.pin_loads[pin].node;
            self.state.load_pin(node, bolts.velocity_at(self.position(node)));
        }
    }

    /// Of their centre of mass, as the observer sees it, in m/s.
    pub fn mean_velocity(&self) -> Vector {
        (0..self.count).map(|node| self.state.velocity_of(node) * self.masses[node]).sum::<Vector>() / self.mass
    }

    /// Does a `projection`, and takes back any momentum and angular momentum that they gain by it. None is a pin. `earlier` is
    /// working space, with room for each.
    pub fn conserving_momentum<T>(&mut self, earlier: &mut [Quad], projection: impl FnOnce(&mut Self) -> T) -> T {
        earlier.copy_from_slice(&self.state.velocity[..self.count]);
        let result = projection(self);
        self.take_back_momentum(earlier);
        result
    }

    /// The same, since their velocities were these.
    pub fn take_back_momentum(&mut self, earlier: &[Quad]) {
        let gain = self.gain_since(0..self.count, earlier);
        for node in 0..self.count {
            let velocity = self.state.velocity_of(node) - gain.velocity_at(self.position(node));
            self.state.set_velocity(node, velocity);
        }
    }

    /// The rigid motion that some of them have gained since their velocities were these.
    pub fn gain_since(&self, nodes: impl Iterator<Item = usize>, earlier: &[Quad]) -> RigidBody {
        let inertias = self.inertias();
        RigidBody::of(nodes.map(|node| Point {
            mass: inertias[node],
            position: self.position(node),
            velocity: self.state.velocity_of(node) - widen(earlier[node]),
        }))
    }
}
