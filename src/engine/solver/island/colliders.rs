//! How an island pushes back on colliders that give way, and is clamped by those that do not.

use super::Island;
use crate::engine::{Collider, Party, Vector};

/// Two colliders push against each other if their normals are within this angle of opposite: cos 45°.
const OPPOSED: f64 = 0.7;

impl Island<'_> {
    /// Has each collider that has a mass move as if it had set out with all that the island gives it in the frame. That is the
    /// backward Euler method, so its owner can integrate it to the same place. For the `time_left`, in s, the last frame's force is
    /// expected, so that one at rest stays still.
    pub(super) fn push_back(&self, colliders: &mut [Collider], time_left: f64) {
        let seconds = self.context.settings.seconds;
        for ((collider, planned), index) in colliders.iter_mut().zip(self.context.colliders).zip(0..) {
            let (Some(mass), party) = (collider.mass, Party::Collider(index)) else { continue };
            let on_nodes = self
                .components
                .iter()
                .map(|component| component.system.nearby.impulse_of(index, component.system.nodes.inertias()));
            let of_liquids = self.liquid_solver.iter().flat_map(|solver| solver.tallies());
            let of_contacts = self.contact_solver.iter().flat_map(|solver| solver.tallies());
            let tallies = of_contacts.chain(of_liquids).map(|(_, tally)| tally);
            let given: Vector = on_nodes.chain(tallies.filter(|own| own.other == party).map(|own| own.impulse)).sum();
            let touches =
                self.components.iter().flat_map(|component| component.touches()).filter(|touch| touch.other == party);
            let expected = touches
                .map(|touch| touch.force)
                .sum::<Vector>()
                .cap_magnitude(mass * planned.velocity.norm() / seconds);
            collider.deflect(planned.velocity - (given + expected * time_left) / mass, seconds);
        }
    }

    /// Whether two colliders, of which one moves, pushed against each other through it.
    pub(super) fn is_clamped(&self) -> bool {
        let (colliders, mut tallies) = (self.context.colliders, Vec::new());
        if colliders.len() < 2 || !self.context.movers().any(Collider::moves) {
            return false;
        }
        for system in self.components.iter().map(|component| &component.system) {
            system.nearby.tally(system.nodes.inertias(), &system.bodies, colliders, &mut tallies);
        }
        tallies.extend(self.contact_solver.iter().flat_map(|solver| solver.tallies()).map(|(_, tally)| tally));
        let mut pushes = vec![Vector::zeros(); colliders.len()];
        for tally in &tallies {
            if let Party::Collider(index) = tally.other {
                pushes[index as usize] += tally.push();
            }
        }
        let mut moving =
            pushes.iter().zip(colliders).filter(|(_, collider)| collider.moves() && collider.mass.is_none());
        moving.any(|(push, _)| pushes.iter().any(|other| push.dot(other) < -OPPOSED * push.norm() * other.norm()))
    }
}
