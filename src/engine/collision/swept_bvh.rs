//! A collision mesh's tree of boxes, around all that it passes through in a frame.

use super::mesh::{CollisionMesh, FACE, Feature};
use crate::geometry::{Bounds, Fitted, RoughBounds, Vector};

#[derive(Clone, Debug, Default)]
pub struct SweptBvh {
    /// Where each point starts, in m.
    pub starts: Vec<Vector>,
    /// Around each point's path, and around each part of the tree.
    point_boxes: Vec<RoughBounds>,
    tree_boxes: Vec<Bounds>,
}

impl SweptBvh {
    /// Each point keeps within `margin` of the line between its `ends`. Returns the longest of those lines. All are in m.
    pub fn fit(&mut self, mesh: &CollisionMesh, margin: f64, ends: impl Fn(usize) -> [Vector; 2]) -> f64 {
        let mut longest_squared = 0.0_f64;
        self.starts.clear();
        self.point_boxes.clear();
        for [start, end] in (0..mesh.nodes.len()).map(ends) {
            longest_squared = longest_squared.max((end - start).norm_squared());
            self.starts.push(start);
            self.point_boxes.push(Bounds::around([start, end]).padded(margin).into());
        }
        mesh.tree.fit(&mut self.tree_boxes, |leaf| {
            let boxes = mesh.leaves[leaf].points.iter().map(|&point| self.point_boxes[point as usize]);
            Bounds::from(boxes.fold(RoughBounds::EMPTY, RoughBounds::union)).padded(mesh.leaves[leaf].radius)
        });
        longest_squared.sqrt()
    }

    pub fn bounds(&self) -> &Bounds {
        &self.tree_boxes[0]
    }
}

/// A collision mesh on its sweep.
#[derive(Clone, Copy)]
pub struct Posed<'a> {
    pub mesh: &'a CollisionMesh,
    pub bvh: &'a SweptBvh,
}

impl<'a> Posed<'a> {
    pub fn tree(self) -> Fitted<'a> {
        self.mesh.tree.with(&self.bvh.tree_boxes)
    }

    #[inline(always)]
    pub fn bounds_of(self, feature: &Feature) -> RoughBounds {
        let around = |index: usize| self.bvh.point_boxes[feature.points[index] as usize];
        around(0).union(around(1)).union(around(2)).padded(feature.radius)
    }

    /// Whether its faces are closed, and hold this point at the start of the frame.
    pub fn encloses(self, point: Vector) -> bool {
        let faces_in = |leaf| self.mesh.in_leaf(leaf, FACE).map(|(_, face)| self.corners(face));
        self.mesh.closed && self.tree().encloses(point, faces_in)
    }

    /// Where a feature's points are at the start of the frame.
    pub fn corners(self, feature: &Feature) -> [Vector; 3] {
        feature.points.map(|point| self.bvh.starts[point as usize])
    }
}
