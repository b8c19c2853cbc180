//! The helping hand: a force and a torque from outside that hold a body up as it started.

use super::Figure;
use crate::geometry::{Turn, Vector};

/// How briskly it brings the body back, in rad/s. It acts once a frame, so this suits 30 or more a second.
const BRISKNESS: f64 = 12.0;

/// At most, it lifts this many times the body's weight.
const STRONGEST: f64 = 2.0;

/// An acceleration of the body as a whole, which strains none of it.
pub struct Support {
    center: Vector,
    /// In m/s², and in rad/s².
    linear: Vector,
    angular: Vector,
}

impl Support {
    /// `share` is from 0 to 1.
    pub(super) fn new(figure: Figure, gravity: Vector, share: f64) -> Self {
        let ((_, center, velocity), up) = (figure.whole(), (-gravity).try_normalize(0.0).unwrap_or_default());
        let home =
            figure.moved * figure.skeleton.bones[0].pose(|node| figure.body.assembly.nodes[node as usize].position);
        let pose = figure.poses[0];
        let sunk = (home.translation.vector - pose.translation.vector).dot(&up);
        let lift = (BRISKNESS * (BRISKNESS * sunk - 2.0 * velocity.dot(&up))).clamp(0.0, STRONGEST * gravity.norm());

        let (mut inertia, mut angular_momentum) = (nalgebra::Matrix3::zeros(), Vector::zeros());
        for (mass, position, velocity) in figure.nodes() {
            let arm = (position - center).cross_matrix();
            (inertia, angular_momentum) = (inertia - arm * arm * mass, angular_momentum + arm * velocity * mass);
        }
        let spin = inertia.try_inverse().unwrap_or_default() * angular_momentum;
        let back: Turn = home.rotation * pose.rotation.inverse();
        let angular = (back.imag() * (2.0 * back.w.signum() * BRISKNESS) - spin * 2.0) * BRISKNESS;
        Self { center, linear: up * (lift * share), angular: angular * share }
    }

    /// Of a node at this position, in m/s².
    pub fn acceleration(&self, position: Vector) -> Vector {
        self.linear + self.angular.cross(&(position - self.center))
    }
}
