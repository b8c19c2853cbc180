//! A frame to come back to, which takes far less memory than a clone of its world.

use std::sync::Arc;

use super::plan::Plan;
use super::state::State;
use super::{World, build};
use crate::shapes::Scene;

pub struct Bookmark {
    scene: Arc<Scene>,
    plan: Arc<Plan>,
    state: State,
    pub frame: u64,
    /// Roughly, in bytes: what it has of its own, and what its scene takes.
    sizes: [usize; 2],
}

impl Bookmark {
    /// Roughly what it adds to the one before, in bytes.
    pub fn size_after(&self, earlier: Option<&Self>) -> usize {
        self.sizes[0]
            + if earlier.is_some_and(|earlier| Arc::ptr_eq(&earlier.scene, &self.scene)) { 0 } else { self.sizes[1] }
    }
}

/// What a world is made of at one time. Two are equal only if nothing was added, removed, pinned or broken between them.
pub struct Make(Arc<Plan>);

impl PartialEq for Make {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl World {
    pub(crate) fn make(&self) -> Make {
        Make(self.plan.clone())
    }

    pub(crate) fn bookmark(&self) -> Bookmark {
        let parts = |count: fn(&crate::shapes::Assembly) -> usize| {
            self.scene.bodies.iter().map(|body| count(&body.assembly)).sum::<usize>()
        };
        let (nodes, links) = (parts(|assembly| assembly.nodes.len()), parts(|assembly| assembly.links.len()));
        let sizes = [self.state_size(nodes, links), 200 * nodes + 80 * links];
        Bookmark { scene: self.scene.clone(), plan: self.plan.clone(), state: self.state(), frame: self.frame(), sizes }
    }

    fn state_size(&self, nodes: usize, links: usize) -> usize {
        let beams = self.scene.bodies.iter().any(|body| body.census().may_fail);
        500 * self.scene.bodies.len()
            + 400 * self.animators.values().map(|animator| animator.posture().joints.len()).sum::<usize>()
            + 80 * nodes
            + if beams { 32 } else { 8 } * links
            + self.sprays.iter().map(super::Spray::bytes).sum::<usize>()
    }

    pub(crate) fn return_to(&mut self, bookmark: &Bookmark) {
        (self.scene, self.plan, self.mould) = (bookmark.scene.clone(), bookmark.plan.clone(), Arc::default());
        self.simulation = build::simulation(&self.scene, &self.plan, self.executor());
        self.recall(bookmark.state.clone()).expect("the state is of that scene");
    }
}
