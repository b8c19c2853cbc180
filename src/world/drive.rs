//! Moves colliders and pins along their keyframes, and deforms colliders.

use nalgebra::{Point3, Translation3};

use super::clock::Span;
use super::{Origin, World};
use crate::geometry::{Pose, Vector, orientation, rotation_vector};
use crate::rig::Motion;

/// What has happened by `time`, in s, to something whose own origin is at `origin`.
fn movement(motion: &Motion, origin: Vector, time: f64) -> Pose {
    let ((offset, rotation), pivot) = (motion.at(time), motion.pivot.map_or(origin, Vector::from));
    let axes = orientation(motion.axes);
    let turn = Pose::rotation_wrt_point(axes * orientation(rotation) * axes.inverse(), pivot.into());
    Translation3::from(axes * Vector::from(offset)) * turn
}

impl World {
    /// What a body's `motion` and its teleports have done to its pins by this time, in s.
    pub(super) fn movement_of_pins(&self, body: usize, time: f64) -> Pose {
        let Origin { since, moved } = self.origins.get(&self.scene.roster.bodies[body]).copied().unwrap_or_default();
        let motion = self.scene.bodies[body].settings.motion.as_ref();
        motion.map_or(moved, |motion| moved * movement(motion, Vector::zeros(), (time - since).max(0.0)))
    }

    /// Has the colliders that deform go from their shapes at one time to those at another, in s.
    pub(super) fn deform_colliders(&mut self, start: f64, end: f64) {
        let colliders = self.simulation.colliders.iter_mut().zip(&self.scene.colliders);
        for ((collider, placed), serial) in colliders.zip(&self.scene.roster.colliders) {
            if let Some(deformation) = &placed.deformation {
                let since = self.origins.get(serial).map_or(0.0, |origin| origin.since);
                let (start, end) = (start - since, end - since);
                // To sweep back to its start would fling whatever it met.
                let from = if deformation.jumps_between(start, end) { end } else { start };
                collider.deform(deformation.at(from), deformation.at(end));
            }
        }
    }

    /// Sets how they move in the coming frame.
    pub(super) fn follow_keyframes(&mut self, Span { start, end, .. }: Span) {
        let origin = |serial: u32| self.origins.get(&serial).copied().unwrap_or_default();
        let colliders = self.simulation.colliders.iter_mut().zip(&self.scene.colliders);
        for ((collider, placed), &serial) in colliders.zip(&self.scene.roster.colliders) {
            if let Some(motion) = &placed.written.motion {
                let Origin { since, moved } = origin(serial);
                collider.target = moved * movement(motion, placed.pose.translation.vector, end - since) * placed.pose;
            }
        }
        for (index, pins) in &self.plan.driven_pins {
            let [before, after] = [start, end].map(|time| self.movement_of_pins(*index, time));
            let turn = rotation_vector(before.rotation, after.rotation);
            let pivot = self.scene.bodies[*index].settings.motion.as_ref().and_then(|motion| motion.pivot);
            let pivot = (before * Point3::from(pivot.unwrap_or_default())).coords;
            let berth = self.plan.berths[*index];
            let component = &mut self.simulation.components[berth.component];
            for pin in pins {
                component.swing_pin(berth.first_node + pin.node, (after * pin.start).coords, turn, pivot);
            }
        }
    }
}
