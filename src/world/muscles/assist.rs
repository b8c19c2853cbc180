//! The helping hand: a force and a torque from outside that hold a body up, and on its path.

use super::Figure;
use crate::geometry::{Pose, Turn, Vector};

/// How briskly it brings the body back, in rad/s. It acts once a frame, so this suits 30 or more a second.
const BRISKNESS: f64 = 12.0;

/// At most, it lifts or pushes with this many times the body's weight.
const STRONGEST: f64 = 2.0;

/// Where a body's first bone belongs.
pub struct Course {
    pub pose: Pose,
    /// In m/s. `None` if it has no path to keep to, and may be pushed anywhere.
    pub velocity: Option<Vector>,
}

/// An acceleration of the body as a whole, which strains none of it.
pub struct Support {
    center: Vector,
    /// In m/s², and in rad/s².
    linear: Vector,
    angular: Vector,
}

impl Support {
    /// `share` is from 0 to 1.
    pub(super) fn new(figure: Figure, course: Course, gravity: Vector, share: f64) -> Self {
        let ((_, center, velocity), up) = (figure.whole(), (-gravity).try_normalize(0.0).unwrap_or_default());
        let (pose, most) = (figure.poses[0], STRONGEST * gravity.norm());
        // A critically damped spring.
        let lag = course.pose.translation.vector - pose.translation.vector;
        let pull = (lag * BRISKNESS + (course.velocity.unwrap_or_default() - velocity) * 2.0) * BRISKNESS;
        let lift = up * pull.dot(&up).clamp(0.0, most);
        let steering = course.velocity.map_or(Vector::zeros(), |_| (pull - up * pull.dot(&up)).cap_magnitude(most));

        let (mut inertia, mut angular_momentum) = (nalgebra::Matrix3::zeros(), Vector::zeros());
        for (mass, position, velocity) in figure.nodes() {
            let arm = (position - center).cross_matrix();
            (inertia, angular_momentum) = (inertia - arm * arm * mass, angular_momentum + arm * velocity * mass);
        }
        let spin = inertia.try_inverse().unwrap_or_default() * angular_momentum;
        let back: Turn = course.pose.rotation * pose.rotation.inverse();
        let angular = (back.imag() * (2.0 * back.w.signum() * BRISKNESS) - spin * 2.0) * BRISKNESS;
        Self { center, linear: (lift + steering) * share, angular: angular * share }
    }

    /// Of a node at this position, in m/s².
    pub fn acceleration(&self, position: Vector) -> Vector {
        self.linear + self.angular.cross(&(position - self.center))
    }
}
