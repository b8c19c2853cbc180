//! The space that a component expects to use in a frame, and the colliders that are in it.

use super::system::System;
use crate::engine::nodes::Motion;
use crate::engine::{Executor, Filter, Party, StepContext, Vector};
use crate::geometry::Bounds;

/// The space is widened by this share of how far its nodes are going, and by this many m.
const SLACK_SHARE: f64 = 0.25;
const LEAST_SLACK: f64 = 2e-3;

/// What a node might gain within a frame, when judging whether it could pierce a collider, in m/s.
const SUDDEN_SPEED: f64 = 3.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct SweptBounds {
    pub bounds: Bounds,
    /// Of all its bodies that have collision meshes or are liquids.
    pub filter: Filter,
    /// A bound on that of any node, in m/s.
    speed: f64,
    /// Whether one of its bodies may hit another, or a collider in a way that the nodes' own pass would miss.
    pub meets_others: bool,
}

/// Where a component would go in the coming frame, if only gravity acted on it.
pub struct Path {
    pub bounds: Bounds,
    /// A bound on that of any node at the start, in m/s.
    speed: f64,
}

impl SweptBounds {
    /// That any node might reach in the frame, in m/s.
    pub fn top_speed(&self) -> f64 {
        self.speed + SUDDEN_SPEED
    }
}

impl System {
    /// The box that holds it now, thickness included.
    pub fn bounds(&self, motion: &Motion, executor: Executor) -> Bounds {
        let radii = self.bodies.iter().filter_map(|body| body.mesh.as_ref()).map(|mesh| mesh.radius);
        let reaches = self.bodies.iter().filter_map(|body| body.liquid).map(|liquid| liquid.spacing);
        let radius = radii.chain(reaches).fold(self.nearby.node_radius, f64::max);
        self.nodes.bounds(&motion.positions, executor).padded(radius)
    }

    /// Sets `swept` for the coming frame. Without a collision mesh, there is nothing to gain by a tight one.
    pub fn sweep_bounds(&mut self, context: &StepContext) {
        let filters =
            self.bodies.iter().filter(|body| body.mesh.is_some() || body.liquid.is_some()).map(|body| body.filter);
        let Some(filter) = filters.reduce(Filter::union) else {
            return self.swept = SweptBounds { bounds: Bounds::EVERYTHING, ..SweptBounds::default() };
        };
        let Path { bounds, speed } = self.path(context);
        let bounds = bounds.padded(SLACK_SHARE * speed * context.settings.seconds);
        self.swept = SweptBounds { bounds, filter, speed, meets_others: false };
    }

    pub fn path(&self, context: &StepContext) -> Path {
        let seconds = context.settings.seconds;
        let pins = self.constraints.pins.bounding_velocities(&self.nodes, seconds);
        let velocities = self
            .nodes
            .bounds(&self.nodes.now.velocities, context.executor)
            .union(Bounds::around(pins.chain([Vector::zeros()])));
        let now = self.bounds(&self.nodes.now, context.executor);
        let swept = Bounds { low: now.low + velocities.low * seconds, high: now.high + velocities.high * seconds };
        let slack = context.gravity.norm() * seconds * seconds + LEAST_SLACK;
        Path { bounds: swept.padded(slack), speed: velocities.reach().norm() }
    }

    /// Widens the swept box to hold the frame that was tried. Returns whether it had to.
    pub fn widen_bounds(&mut self, executor: Executor) -> bool {
        if self.swept.bounds == Bounds::EVERYTHING {
            return false;
        }
        let expected = self.swept.bounds;
        self.swept.bounds = expected.union(self.bounds(&self.nodes.next, executor));
        self.swept.bounds != expected
    }

    /// Finds the colliders in the swept box, and whether it meets others. Returns whether either changed.
    pub fn find_colliders(&mut self, context: &StepContext) -> bool {
        let Self { swept, bodies, nearby, .. } = self;
        let before = (nearby.colliders.len(), swept.meets_others);
        let meshes = || bodies.iter().filter_map(|body| Some((body, body.mesh.as_deref()?)));
        swept.meets_others = meshes().count() > 1;
        nearby.colliders.clear();
        let bounds = swept.bounds;
        context.collider_tree.visit_near(&bounds, |index| {
            let collider = &context.colliders[index as usize];
            let is_admitted = bodies.iter().any(|body| body.filter.admits(collider.filter));
            if collider.posed().is_some() && !(is_admitted && collider.may_enter(&bounds)) {
                return;
            }
            nearby.colliders.extend(collider.is_solid().then_some(index));
            let fast = collider.can_be_pierced(swept.top_speed(), context.settings.seconds);
            swept.meets_others |= meshes().any(|(body, mesh)| {
                body.admits(Party::Collider(index), collider.filter)
                    && (fast || collider.can_come_between(mesh, &bounds))
            });
        });
        nearby.colliders.sort_unstable_by_key(|&index| (context.colliders[index as usize].posed().is_none(), index));
        before != (nearby.colliders.len(), swept.meets_others)
    }
}
