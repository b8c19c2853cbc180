//! Where a collision mesh's points are expected to go, for some part of a frame.
//!
//! Feature pairs are found from these straight paths, with a margin. They stay complete for as long as
//! every point keeps within the margin of its path, and are found again when one does not.

use std::ops::Range;

use super::mesh::{CollisionMesh, FACE, Feature};
use crate::geometry::{Bounds, Fitted, RoughBounds, Vector, area_normal};

/// A joined patch whose unit normals differ by less than this, 60°, cannot touch itself.
const SMOOTH: f64 = 1.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Path {
    /// Where it would have been at the start of the frame, in m.
    pub start: Vector,
    /// In m/s.
    pub velocity: Vector,
}

impl Path {
    /// `time` is in s from the start of the frame.
    #[inline]
    pub fn at(&self, time: f64) -> Vector {
        self.start + self.velocity * time
    }
}

#[derive(Clone, Debug, Default)]
pub struct SweptBvh {
    /// Of each point.
    pub paths: Vec<Path>,
    /// In s from the start of the frame.
    pub times: Range<f64>,
    /// In m.
    pub margin: f64,
    /// Around each path, twice, and around each part of the tree.
    point_boxes: Vec<Bounds>,
    rough_boxes: Vec<RoughBounds>,
    tree_boxes: Vec<Bounds>,
    /// Around the unit normals of each leaf. Only for a collision mesh that collides with itself.
    normal_boxes: Vec<Bounds>,
    /// Whether each point's path is new, and whether each leaf has such a point.
    stale_points: Vec<bool>,
    stale_leaves: Vec<bool>,
}

impl SweptBvh {
    /// `new_path` is given each point with its last path, and returns `None` to keep that.
    /// With `normals`, it is also readied for [`Posed::is_smooth`].
    pub fn replan(
        &mut self,
        mesh: &CollisionMesh,
        times: Range<f64>,
        margin: f64,
        normals: bool,
        new_path: impl Fn(usize, &Path) -> Option<Path>,
    ) {
        let count = mesh.nodes.len();
        self.paths.resize(count, Path::default());
        self.point_boxes.resize(count, Bounds::EMPTY);
        self.stale_points.resize(count, false);
        for (point, path) in self.paths.iter_mut().enumerate() {
            let new = new_path(point, path);
            (*path, self.stale_points[point]) = (new.unwrap_or(*path), new.is_some());
            self.point_boxes[point] =
                Bounds::at(path.at(times.start)).union(Bounds::at(path.at(times.end))).padded(margin);
        }
        self.rough_boxes.clear();
        self.rough_boxes.extend(self.point_boxes.iter().copied().map(RoughBounds::from));
        mesh.tree.fit(&mut self.tree_boxes, |leaf| {
            let boxes = mesh.leaves[leaf].points.iter().map(|&point| self.point_boxes[point as usize]);
            boxes.fold(Bounds::EMPTY, Bounds::union).padded(mesh.leaves[leaf].radius)
        });
        self.stale_leaves.clear();
        self.stale_leaves
            .extend(mesh.leaves.iter().map(|leaf| leaf.points.iter().any(|&point| self.stale_points[point as usize])));
        (self.times, self.margin) = (times, margin);
        if normals {
            self.fit_normals(mesh);
        }
    }

    /// A sweep along these paths, whose leaves are not stale.
    pub fn set(&mut self, mesh: &CollisionMesh, times: Range<f64>, margin: f64, path: impl Fn(usize) -> Path) {
        self.replan(mesh, times, margin, false, |point, _| Some(path(point)));
        self.freshen();
    }

    fn fit_normals(&mut self, mesh: &CollisionMesh) {
        self.normal_boxes.resize(mesh.leaves.len(), Bounds::EMPTY);
        for (leaf, bounds) in self.normal_boxes.iter_mut().enumerate().filter(|&(leaf, _)| self.stale_leaves[leaf]) {
            *bounds = Bounds::EMPTY;
            for (_, face) in mesh.in_leaf(leaf, FACE) {
                let [a, b, c] = face.points.map(|point| &self.paths[point as usize]);
                for time in [self.times.start, self.times.end] {
                    let normal = area_normal([a.at(time), b.at(time), c.at(time)]);
                    *bounds = bounds.union(Bounds::at(normal.try_normalize(0.0).unwrap_or_default()));
                }
            }
        }
    }

    /// Whether the leaf has a path that its feature pairs were not found with.
    #[inline]
    pub fn is_stale(&self, leaf: u32) -> bool {
        self.stale_leaves[leaf as usize]
    }

    pub fn freshen(&mut self) {
        self.stale_leaves.fill(false);
    }

    /// Of its fastest point, in m/s.
    pub fn speed(&self) -> f64 {
        self.paths.iter().map(|path| path.velocity.norm_squared()).fold(0.0, f64::max).sqrt()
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
        let around = |index: usize| self.bvh.rough_boxes[feature.points[index] as usize];
        around(0).union(around(1)).union(around(2)).padded(feature.radius)
    }

    /// Where a feature's points are at the start of the frame.
    pub fn corners(self, feature: &Feature) -> [Vector; 3] {
        feature.points.map(|point| self.bvh.paths[point as usize].start)
    }

    /// Whether two leaves, of which the second is not the earlier, form one gently curved patch.
    pub fn is_smooth(self, first: usize, second: usize) -> bool {
        let normals = self.bvh.normal_boxes[first].union(self.bvh.normal_boxes[second]);
        normals.size().norm_squared() < SMOOTH && self.mesh.leaves[first].joined.contains(&(second as u32))
    }
}
