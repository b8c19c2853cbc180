//! Finds colliders by place, so that a body pays only for those that are near it, though a level may have thousands.

use std::sync::Arc;

use super::collider::Collider;
use super::mesh::CollisionMesh;
use crate::geometry::{Bounds, Tree};

const LEAF_SIZE: usize = 4;

/// Each collider's collision mesh. A plane has none.
pub type ColliderMeshes = Arc<[Option<Arc<CollisionMesh>>]>;

/// Colliders are known by their places among the world's.
#[derive(Clone, Default)]
pub struct ColliderTree {
    /// It is replaced only when colliders are added or removed.
    pub meshes: ColliderMeshes,
    /// Those that may not [stay still](Collider::stays_still) in the coming frame, in order.
    pub movers: Vec<u32>,
    /// Around each collider's path through that frame. One that has a mass may be pushed off it, and is then found late.
    paths: Vec<Bounds>,
    /// Planes are in no leaf.
    planes: Vec<u32>,
    tree: Tree,
    leaves: Vec<Vec<u32>>,
    boxes: Vec<Bounds>,
}

impl ColliderTree {
    /// Once the colliders have been planned for a frame.
    pub fn fit(&mut self, colliders: &[Collider]) {
        self.paths.clear();
        self.paths
            .extend(colliders.iter().map(|own| own.posed().map_or(Bounds::EVERYTHING, |posed| *posed.bvh.bounds())));
        let known = self.meshes.iter().map(|mesh| mesh.as_ref().map(Arc::as_ptr));
        if !known.eq(colliders.iter().map(|collider| collider.mesh().map(Arc::as_ptr))) {
            self.rebuild(colliders);
        }
        let around = |leaf: usize| self.leaves[leaf].iter().map(|&own| self.paths[own as usize]);
        self.tree.fit(&mut self.boxes, |leaf| around(leaf).fold(Bounds::EMPTY, Bounds::union));
        self.movers.clear();
        self.movers.extend((0..colliders.len() as u32).filter(|&index| !colliders[index as usize].stays_still()));
    }

    fn rebuild(&mut self, colliders: &[Collider]) {
        self.meshes = colliders.iter().map(|collider| collider.mesh().cloned()).collect();
        self.movers.reserve(colliders.len());
        let bounded: Vec<u32>;
        (self.planes, bounded) = (0..colliders.len() as u32).partition(|&index| self.meshes[index as usize].is_none());
        let centers = Vec::from_iter(bounded.iter().map(|&index| self.paths[index as usize].center()));
        (self.tree, self.leaves) = Tree::new(&centers, LEAF_SIZE);
        self.leaves.iter_mut().flatten().for_each(|item| *item = bounded[*item as usize]);
    }

    /// Whether the box around a collider's path overlaps this one. A plane's always does.
    #[inline(always)]
    pub fn is_near(&self, collider: u32, bounds: &Bounds) -> bool {
        self.paths[collider as usize].overlaps(bounds)
    }

    /// Visits each that [is near](Self::is_near). Their order depends on where they were when the tree was built, so no result may.
    pub fn visit_near(&self, bounds: &Bounds, mut visit: impl FnMut(u32)) {
        self.planes.iter().copied().for_each(&mut visit);
        if self.planes.len() < self.meshes.len() {
            self.tree.with(&self.boxes).leaves(&|part| part.overlaps(bounds), &mut |leaf| {
                let own = self.leaves[leaf].iter().copied();
                own.filter(|&index| self.is_near(index, bounds)).for_each(&mut visit);
            });
        }
    }

    /// Lists the same, in order.
    pub fn list_near(&self, bounds: &Bounds, near: &mut Vec<u32>) {
        near.clear();
        self.visit_near(bounds, |index| near.push(index));
        near.sort_unstable();
    }
}
