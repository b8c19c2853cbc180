//! Foresees a blow from a solid collider, and the substeps that it needs.

use std::cell::LazyCell;

use super::Component;
use crate::engine::blow::{GENTLE, Recoil};
use crate::engine::constraints::Constraint;
use crate::engine::constraints::restitution::Restitution;
use crate::engine::{Party, Settings, StepContext, Vector};
use crate::geometry::Shape;

/// A lone node asks for no more substeps than this, since all in its island must take them.
const MOST_GLANCING_SUBSTEPS: f64 = 256.0;

impl Component {
    /// In a frame of the `usual` length. A soft solid must take a blow without its filter, which would damp the rebound.
    pub(super) fn substeps_to_land(&self, usual: &Settings, context: &StepContext) -> f64 {
        let constraints = &self.system.constraints;
        if constraints.restitution.recoil() == Recoil::Particle {
            self.substeps_to_glance(usual, context)
        } else if !constraints.solids.is_empty() && self.may_be_landing(context) {
            constraints.solids.substeps_for_a_blow(usual)
        } else {
            0.0
        }
    }

    /// A lone node leaves a round collider along the normal at the end of its drift. That is to be within the root of the tolerance,
    /// in radians, of the one where it landed.
    fn substeps_to_glance(&self, usual: &Settings, context: &StepContext) -> f64 {
        let (now, nearby) = (&self.system.nodes.now, &self.system.nearby);
        let (position, seconds) = (now.positions[0], context.settings.seconds);
        let mut most = 0.0_f64;
        for collider in nearby.colliders.iter().map(|&index| &context.colliders[index as usize]) {
            let (Shape::Sphere { radius } | Shape::Capsule { radius, .. }) = collider.shape else { continue };
            let approach = now.velocities[0] - collider.velocity_at(&collider.pose, position);
            let speed = approach.norm() + context.gravity.norm() * seconds;
            if collider.distance_within(&collider.pose, position, nearby.node_radius + speed * seconds).is_some() {
                let turn = speed * usual.seconds / (radius + nearby.node_radius);
                most = most.max(turn / usual.tolerance.sqrt());
            }
        }
        most.min(MOST_GLANCING_SUBSTEPS)
    }

    /// Whether it is free, is left to rebound as its material does, and may hit a collider or be in the middle of that in this frame.
    fn may_be_landing(&self, context: &StepContext) -> bool {
        let (system, touches) = (&self.system, self.touches());
        let nodes = &system.nodes;
        if !nodes.state.pin_loads.is_empty() || !matches!(system.constraints.restitution, Restitution::ByNode(_)) {
            return false;
        }
        let force: Vector = touches.iter().map(|touch| touch.force).sum();
        let was_struck = (force.norm() / nodes.mass - context.gravity.norm()) * self.seconds > GENTLE;
        if was_struck && touches.iter().any(|touch| matches!(touch.other, Party::Body(_))) {
            return true;
        }

        let momentum: Vector = (0..nodes.count).map(|node| nodes.now.velocities[node] * nodes.masses[node]).sum();
        let (velocity, center) = (momentum / nodes.mass, nodes.present_sums().moment / nodes.mass);
        // Its swept box would be too wide, or all of space if it has no collision mesh.
        let path = LazyCell::new(|| system.path(context).bounds);
        let is_struck_by = |&index: &u32| {
            let collider = &context.colliders[index as usize];
            let approach = velocity - collider.velocity_at(&collider.pose, center);
            let is_hard = match touches.iter().find(|touch| touch.other == Party::Collider(index)) {
                Some(touch) => was_struck || approach.dot(&touch.normal).abs() > GENTLE,
                None => approach.norm() > GENTLE,
            };
            is_hard && collider.may_enter(&path)
        };
        system.nearby.colliders.iter().any(is_struck_by)
    }
}
