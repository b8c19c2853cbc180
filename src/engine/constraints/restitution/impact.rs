//! A free rigid body that hits solid colliders.

use crate::engine::blow::{self, Blow};
use crate::engine::collision::Hit;
use crate::engine::constraints::Kick;

/// Working space.
#[derive(Clone)]
pub struct Impacts {
    hits: Vec<Hit>,
    blows: Vec<Blow>,
}

impl Impacts {
    /// With room for this many nodes to hit at once.
    pub fn new(nodes: usize) -> Self {
        Self { hits: Vec::with_capacity(nodes), blows: Vec::with_capacity(nodes) }
    }

    /// Before any force acts in a kick.
    pub fn resolve(&mut self, kick: &mut Kick) {
        let (h, gravity) = (f64::from(kick.substep.duration), kick.context.gravity);
        let slowest = blow::slowest(h, gravity);
        // Finding the hits is an eighth of the frame of a box that is at rest.
        let is_slow = |node: usize| kick.nodes.velocity(node).norm_squared() <= slowest * slowest;
        if kick.nearby.are_all_still() && (0..kick.nodes.count).all(is_slow) {
            return;
        }
        self.hits.clear();
        self.hits.extend(kick.nearby.hits(&kick.nodes.state, kick.substep, 0.0, kick.context.executor.vectors));
        if self.hits.iter().all(|hit| hit.speed <= slowest) {
            return;
        }
        self.blows.clear();
        self.blows.extend(self.hits.iter().map(|hit| Blow::of(hit, kick.nodes.position(hit.node), 0)));
        let start = kick.nodes.as_rigid_body();
        let mut bodies = [start];
        if blow::resolve(&mut self.blows, &mut bodies, h, gravity) {
            kick.nodes.follow(&start, &bodies[0]);
            for (hit, blow) in self.hits.iter().zip(&self.blows) {
                blow.impulse().into_iter().for_each(|impulse| kick.credit(hit, impulse));
            }
        }
    }
}
