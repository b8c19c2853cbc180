//! Bodies and colliders that come, go or are put elsewhere between frames.

use std::collections::BTreeSet;

use super::Simulation;
use crate::engine::island::Arrival;
use crate::engine::{Crew, Island, Party};
use crate::geometry::Pose;

impl Simulation {
    /// Gives each body and collider its new number, or with `None` forgets it. Then `build` makes the
    /// new islands of the old ones, in which a forgotten body may be only a source of other bodies' nodes.
    #[allow(clippy::vec_box)]
    pub fn rearrange(
        &mut self,
        renumber: impl Fn(Party) -> Option<Party>,
        build: impl FnOnce(Vec<Box<Island>>) -> Vec<Box<Island>>,
    ) {
        self.wake_partners(|party| renumber(party).is_none());
        let tangled: Vec<_> = self.tangles.iter().map(|tangle| tangle.parties(&self.islands).map(&renumber)).collect();
        self.islands.iter_mut().for_each(|island| island.renumber(&renumber));
        self.islands = build(std::mem::take(&mut self.islands));
        for (island, home) in self.islands.iter_mut().zip(0..) {
            (island.home, island.leader) = (home, home);
            island.system.bodies.iter_mut().for_each(|body| body.ignored.clear());
        }
        let tangles = self.tangles.iter().zip(tangled);
        self.tangles = tangles.filter_map(|(tangle, [a, b])| tangle.between([a?, b?], &self.islands)).collect();
        self.tangles.iter().for_each(|tangle| _ = tangle.restore(&mut self.islands, usize::MAX));
    }

    /// Wakes whatever touched one of these, which may have been holding it up.
    pub fn wake_partners(&mut self, is_gone: impl Fn(Party) -> bool) {
        let touches = self.islands.iter().flat_map(|island| island.touches());
        let couples = touches.map(|touch| [Party::Body(touch.body), touch.other]);
        let partners: BTreeSet<Party> =
            couples.filter(|couple| couple.iter().copied().any(&is_gone)).flatten().collect();
        for island in &mut self.islands {
            if island.system.bodies.iter().any(|body| partners.contains(&Party::Body(body.id))) {
                island.wake();
            }
        }
    }

    /// Moves these bodies at once, with their motion.
    pub fn teleport(&mut self, bodies: &BTreeSet<u32>, movement: Pose, crew: Crew) {
        self.wake_partners(|party| matches!(party, Party::Body(id) if bodies.contains(&id)));
        for island in &mut self.islands {
            if island.system.bodies.iter().any(|body| bodies.contains(&body.id)) {
                island.teleport(|id| bodies.contains(&id), movement, crew);
            }
        }
    }

    /// Puts a collider in a pose at once. What it then overlaps is eased out.
    pub fn place_collider(&mut self, index: usize, pose: Pose) {
        self.wake_partners(|party| party == Party::Collider(index as u32));
        let collider = &mut self.colliders[index];
        collider.place(pose);
        for island in &mut self.islands {
            if collider.may_enter(&island.system.bounds(&island.system.now)) {
                island.arrive(Arrival::Moved);
            }
        }
    }
}
