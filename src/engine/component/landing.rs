//! Foresees a blow from a solid collider. A soft solid must take it without its filter, which would damp the rebound.

use std::cell::LazyCell;

use super::Component;
use crate::engine::blow::GENTLE;
use crate::engine::constraints::restitution::Restitution;
use crate::engine::{Party, StepContext, Vector};

impl Component {
    /// Whether it is free, is left to rebound as its material does, and may hit a collider or be in the middle of that in this frame.
    pub(super) fn may_be_landing(&self, context: &StepContext) -> bool {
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
