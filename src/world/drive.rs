//! Moves colliders and pins along their keyframes.

use nalgebra::{Point3, Translation3};

use super::World;
use crate::geometry::{Pose, Vector, orientation};
use crate::rig::Motion;

/// What has happened by `time`, in s, to something whose own origin is at `origin`.
fn movement(motion: &Motion, origin: Vector, time: f64) -> Pose {
    let ((offset, rotation), pivot) = (motion.at(time), motion.pivot.map_or(origin, Vector::from));
    Translation3::from(Vector::from(offset)) * Pose::rotation_wrt_point(orientation(rotation), pivot.into())
}

impl World {
    /// Sets where they are to be at this time, in s, which is the end of the coming frame.
    pub(super) fn follow_keyframes(&mut self, time: f64) {
        for (collider, placed) in self.simulation.colliders.iter_mut().zip(&self.scene.colliders) {
            if let Some(motion) = &placed.written.motion {
                collider.target = movement(motion, placed.pose.translation.vector, time) * placed.pose;
            }
        }
        for (index, pins) in &self.plan.driven_pins {
            let (body, berth) = (&self.scene.bodies[*index], self.plan.berths[*index]);
            let Some(motion) = &body.settings.motion else { continue };
            let movement = movement(motion, Vector::zeros(), time);
            for &pin in pins {
                let target = movement * Point3::from(body.assembly.nodes[pin].position);
                self.simulation.islands[berth.island].move_pin(berth.first_node + pin, target.coords);
            }
        }
    }
}
