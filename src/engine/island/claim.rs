//! The space that an island expects to use in a frame, and the colliders that are in it.

use super::system::{Motion, System};
use crate::engine::{Filter, Party, Surroundings, Vector};
use crate::geometry::Bounds;

/// The space is widened by this share of how far its nodes are going, and by this many m.
const SLACK: (f64, f64) = (0.25, 2e-3);

/// What a node might gain within a frame, when judging whether it could pierce a collider, in m/s.
const SUDDEN_SPEED: f64 = 3.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Claim {
    pub bounds: Bounds,
    /// Of all its bodies that have hulls.
    pub filter: Filter,
    /// A bound on that of any node, in m/s.
    speed: f64,
    /// Whether it needs pairs, even with no other island near.
    pub paired: bool,
}

impl System {
    /// The box that holds it now, thickness included.
    pub fn bounds(&self, motion: &Motion) -> Bounds {
        let radii = self.bodies.iter().filter_map(|body| body.hull.as_ref()).map(|hull| hull.radius);
        Bounds::around(motion.positions[..self.count].iter().copied())
            .padded(radii.fold(self.nearby.node_radius, f64::max))
    }

    /// Sets `claim` for the coming frame. Without a hull, there is nothing to gain by a tight one.
    pub fn stake_claim(&mut self, around: &Surroundings) {
        let filters = self.bodies.iter().filter(|body| body.hull.is_some()).map(|body| body.filter);
        let Some(filter) = filters.reduce(Filter::union) else {
            return self.claim = Claim { bounds: Bounds::EVERYTHING, ..Claim::default() };
        };
        let seconds = around.settings.seconds;
        let pins = self.pins.iter().map(|pin| (pin.target - self.now.positions[pin.node as usize]) / seconds);
        let velocities = Bounds::around(self.now.velocities[..self.count].iter().copied())
            .union(Bounds::around(pins.chain([Vector::zeros()])));
        let (now, speed) = (self.bounds(&self.now), velocities.reach().norm());
        let swept = Bounds { low: now.low + velocities.low * seconds, high: now.high + velocities.high * seconds };
        let slack = (SLACK.0 * speed + around.gravity.norm() * seconds) * seconds + SLACK.1;
        self.claim = Claim { bounds: swept.padded(slack), filter, speed, paired: false };
    }

    /// Widens the claim to hold the frame that was tried. Returns whether it had to.
    pub fn widen_claim(&mut self) -> bool {
        if self.claim.bounds == Bounds::EVERYTHING {
            return false;
        }
        let claimed = self.claim.bounds;
        self.claim.bounds = claimed.union(self.bounds(&self.next));
        self.claim.bounds != claimed
    }

    /// Finds the colliders in the claim, and whether pairs are needed. Returns whether either changed.
    pub fn scout(&mut self, around: &Surroundings) -> bool {
        let Self { claim, bodies, nearby, .. } = self;
        let before = (nearby.colliders.len(), claim.paired);
        let hulls = || bodies.iter().filter_map(|body| Some((body, body.hull.as_deref()?)));
        claim.paired = hulls().enumerate().any(|(index, (body, _))| index > 0 || body.self_collision);
        nearby.colliders.clear();
        for (collider, index) in around.colliders.iter().zip(0..) {
            if collider.posed().is_some() && !collider.may_enter(&claim.bounds) {
                continue;
            }
            nearby.colliders.extend(collider.is_solid().then_some(index));
            let fast = collider.can_be_pierced(claim.speed + SUDDEN_SPEED, around.settings.seconds);
            claim.paired |= hulls().any(|(body, hull)| {
                body.admits(Party::Collider(index), collider.filter)
                    && (fast || collider.can_come_between(hull, &claim.bounds))
            });
        }
        nearby.colliders.sort_unstable_by_key(|&index| (around.colliders[index as usize].posed().is_none(), index));
        before != (nearby.colliders.len(), claim.paired)
    }
}
