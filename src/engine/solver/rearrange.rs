//! Bodies and colliders that come, go or are put elsewhere between frames.

use std::collections::BTreeSet;

use super::Simulation;
use crate::engine::component::Arrival;
use crate::engine::{Component, Executor, Party};
use crate::geometry::Pose;

impl Simulation {
    /// Gives each body and collider its new number, or with `None` forgets it. Then `build` makes the
    /// new components of the old ones, in which a forgotten body may be only a source of other bodies' nodes.
    #[allow(clippy::vec_box)]
    pub fn rearrange(
        &mut self,
        renumber: impl Fn(Party) -> Option<Party>,
        build: impl FnOnce(Vec<Box<Component>>) -> Vec<Box<Component>>,
    ) {
        self.wake_partners(|party| renumber(party).is_none());
        let parties: Vec<_> =
            self.overlaps.iter().map(|overlap| overlap.parties(&self.components).map(&renumber)).collect();
        self.components.iter_mut().for_each(|component| component.renumber(&renumber));
        self.components = build(std::mem::take(&mut self.components));
        for (component, home) in self.components.iter_mut().zip(0..) {
            (component.home, component.leader) = (home, home);
            component.system.bodies.iter_mut().for_each(|body| body.ignored.clear());
        }
        let overlaps = self.overlaps.iter().zip(parties);
        self.overlaps = overlaps.filter_map(|(overlap, [a, b])| overlap.between([a?, b?], &self.components)).collect();
        self.overlaps.iter().for_each(|overlap| _ = overlap.restore(&mut self.components, usize::MAX));
    }

    /// Wakes whatever touched one of these, which may have been holding it up.
    pub fn wake_partners(&mut self, is_gone: impl Fn(Party) -> bool) {
        let touches = self.components.iter().flat_map(|component| component.touches());
        let couples = touches.map(|touch| [Party::Body(touch.body), touch.other]);
        let partners: BTreeSet<Party> =
            couples.filter(|couple| couple.iter().copied().any(&is_gone)).flatten().collect();
        for component in &mut self.components {
            if component.system.bodies.iter().any(|body| partners.contains(&Party::Body(body.id))) {
                component.wake();
            }
        }
    }

    /// Tells all that took the last frame with a component that something in that has given way.
    pub fn expect_relief(&mut self, component: usize) {
        let leader = self.components[component].leader;
        let island = self.components.iter_mut().filter(|own| own.leader == leader);
        island.for_each(|own| own.warm_start.controller.expect_relief());
    }

    /// Moves these bodies at once, with their motion.
    pub fn teleport(&mut self, bodies: &BTreeSet<u32>, movement: Pose, executor: Executor) {
        self.wake_partners(|party| matches!(party, Party::Body(id) if bodies.contains(&id)));
        for component in &mut self.components {
            if component.system.bodies.iter().any(|body| bodies.contains(&body.id)) {
                component.teleport(|id| bodies.contains(&id), movement, executor);
            }
        }
    }

    /// Puts a collider in a pose at once. What it then overlaps is eased out.
    pub fn place_collider(&mut self, index: usize, pose: Pose, executor: Executor) {
        self.wake_partners(|party| party == Party::Collider(index as u32));
        let collider = &mut self.colliders[index];
        collider.place(pose);
        for component in &mut self.components {
            if collider.may_enter(&component.system.bounds(&component.system.nodes.now, executor)) {
                component.arrive(Arrival::Moved);
            }
        }
    }
}
