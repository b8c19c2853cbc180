//! Moves colliders and pins along their keyframes, and deforms colliders.

use std::f64::consts::FRAC_PI_2;

use nalgebra::{Point3, Translation3};

use super::clock::Span;
use super::{Origin, World};
use crate::geometry::{Pose, Vector, orientation, rotation_vector, turn_about};
use crate::rig::Motion;

/// In a frame.
const MOST_QUARTER_TURNS: f64 = 1024.0;

/// Turns are about one axis if their sum has their effect to within this many radians.
const ONE_AXIS: f64 = 1e-6;

/// What has happened by `time`, in s, to something whose own origin is at `origin`.
fn movement(motion: &Motion, origin: Vector, time: f64) -> Pose {
    let ((offset, rotation), pivot) = (motion.at(time), motion.pivot.map_or(origin, Vector::from));
    let axes = orientation(motion.axes);
    let turn = Pose::rotation_wrt_point(axes * orientation(rotation) * axes.inverse(), pivot.into());
    Translation3::from(axes * Vector::from(offset)) * turn
}

/// How a motion turns from one time to another, in s, as a rotation vector in radians. `pose_at` gives its movement at a time.
/// That is the short way round, unless it turns further about one axis.
fn turn_of(motion: &Motion, [start, end]: [f64; 2], pose_at: impl Fn(f64) -> Pose) -> Vector {
    let [first, last] = [start, end].map(|time| pose_at(time).rotation);
    let [from, to] = [start, end].map(|time| Vector::from(motion.at(time.max(0.0)).1));
    let quarters = ((to - from).abs().sum() / 90.0).ceil().min(MOST_QUARTER_TURNS);
    if quarters <= 1.0 {
        return rotation_vector(first, last);
    }
    let rotation_at = |quarter: u32| pose_at(start + (end - start) * f64::from(quarter) / quarters).rotation;
    let parts = (0..quarters as u32).map(|quarter| rotation_vector(rotation_at(quarter), rotation_at(quarter + 1)));
    let whole: Vector = parts.sum();
    let miss = rotation_vector(turn_about(whole.map(f64::to_degrees)) * first, last);
    if miss.norm() < ONE_AXIS { whole } else { rotation_vector(first, last) }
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
                let pose_at = |time| moved * movement(motion, placed.pose.translation.vector, time) * placed.pose;
                let turn = turn_of(motion, [start - since, end - since], pose_at);
                collider.target = pose_at(end - since);
                collider.long_turn = (turn.norm() > FRAC_PI_2).then_some(turn);
            }
        }
        for (index, pins) in &self.plan.driven_pins {
            let Some(motion) = &self.scene.bodies[*index].settings.motion else { continue };
            let since = origin(self.scene.roster.bodies[*index]).since;
            let turn =
                turn_of(motion, [start - since, end - since], |time| self.movement_of_pins(*index, since + time));
            let [before, after] = [start, end].map(|time| self.movement_of_pins(*index, time));
            let pivot = (before * Point3::from(motion.pivot.unwrap_or_default())).coords;
            let berth = self.plan.berths[*index];
            let component = &mut self.simulation.components[berth.component];
            for pin in pins {
                component.swing_pin(berth.first_node + pin.node, (after * pin.start).coords, turn, pivot);
            }
        }
    }
}
