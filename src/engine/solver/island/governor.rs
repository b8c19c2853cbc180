//! Takes back energy that an island gained and should not have.

use super::Island;
use crate::engine::Vector;
use crate::engine::constraints::Outcome;
use crate::engine::energy::Energy;

impl Island<'_> {
    /// In J. It is not known when a moving pin or collider has done work.
    pub(super) fn overdraft(&self) -> Option<f64> {
        let Outcome { energy, work, driven, .. } = self.outcome;
        (!driven).then(|| self.budget.overdraft(energy, work, self.mass, self.context))
    }

    /// The governor, a last resort for when even the safest method gained energy: slows the nodes relative to
    /// their centre of mass, or to the ground if something holds them. Returns what it took, in J.
    pub(super) fn govern(&mut self) -> f64 {
        let Some(overdraft) = self.overdraft().filter(|&overdraft| overdraft > 0.0) else { return 0.0 };
        let momentum: Vector =
            self.components.iter().map(|component| component.system.nodes.momentum(&component.system.nodes.next)).sum();
        let common = if self.outcome.held { Vector::zeros() } else { momentum / self.mass };
        let available = self.outcome.energy.kinetic - 0.5 * self.mass * common.norm_squared();
        let taken = overdraft.min(available.max(0.0));
        if taken > 0.0 {
            let factor = (1.0 - taken / available).sqrt();
            for system in self.components.iter_mut().map(|component| &mut component.system) {
                for velocity in &mut system.nodes.next.velocities[..system.nodes.count] {
                    *velocity = common + (*velocity - common) * factor;
                }
                system.nodes.sum_next(self.context.executor);
                let energy = &mut system.outcome.energy;
                *energy = Energy::of(system.nodes.next_sums(), self.context.gravity, energy.elastic);
            }
            self.outcome.energy.kinetic -= taken;
        }
        taken
    }
}
