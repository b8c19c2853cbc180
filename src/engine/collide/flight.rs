//! Where a hull's points are expected to go, for some part of a frame.
//!
//! Couples are found from these straight paths, with a margin. They stay complete for as long as
//! every point keeps within the margin of its path, and are found again when one does not.

use std::ops::Range;

use super::hull::{FACE, Feature, Hull};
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
pub struct Flight {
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
    /// Around the unit normals of each leaf. Only for a hull that collides with itself.
    normal_boxes: Vec<Bounds>,
    /// Whether each point's path is new, and whether each leaf has such a point.
    stale_points: Vec<bool>,
    stale_leaves: Vec<bool>,
}

impl Flight {
    /// `new_path` is given each point with its last path, and returns `None` to keep that.
    /// With `normals`, it is also readied for [`Posed::is_smooth`].
    pub fn replan(
        &mut self,
        hull: &Hull,
        times: Range<f64>,
        margin: f64,
        normals: bool,
        new_path: impl Fn(usize, &Path) -> Option<Path>,
    ) {
        let count = hull.nodes.len();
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
        hull.tree.fit(&mut self.tree_boxes, |leaf| {
            let boxes = hull.leaves[leaf].points.iter().map(|&point| self.point_boxes[point as usize]);
            boxes.fold(Bounds::EMPTY, Bounds::union).padded(hull.leaves[leaf].radius)
        });
        self.stale_leaves.clear();
        self.stale_leaves
            .extend(hull.leaves.iter().map(|leaf| leaf.points.iter().any(|&point| self.stale_points[point as usize])));
        (self.times, self.margin) = (times, margin);
        if normals {
            self.fit_normals(hull);
        }
    }

    /// A flight along these paths, whose leaves are not stale.
    pub fn set(&mut self, hull: &Hull, times: Range<f64>, margin: f64, path: impl Fn(usize) -> Path) {
        self.replan(hull, times, margin, false, |point, _| Some(path(point)));
        self.freshen();
    }

    fn fit_normals(&mut self, hull: &Hull) {
        self.normal_boxes.resize(hull.leaves.len(), Bounds::EMPTY);
        for (leaf, bounds) in self.normal_boxes.iter_mut().enumerate().filter(|&(leaf, _)| self.stale_leaves[leaf]) {
            *bounds = Bounds::EMPTY;
            for (_, face) in hull.in_leaf(leaf, FACE) {
                let [a, b, c] = face.points.map(|point| &self.paths[point as usize]);
                for time in [self.times.start, self.times.end] {
                    let normal = area_normal([a.at(time), b.at(time), c.at(time)]);
                    *bounds = bounds.union(Bounds::at(normal.try_normalize(0.0).unwrap_or_default()));
                }
            }
        }
    }

    /// Whether the leaf has a path that its couples were not found with.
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

/// A hull on its flight.
#[derive(Clone, Copy)]
pub struct Posed<'a> {
    pub hull: &'a Hull,
    pub flight: &'a Flight,
}

impl<'a> Posed<'a> {
    pub fn tree(self) -> Fitted<'a> {
        self.hull.tree.with(&self.flight.tree_boxes)
    }

    #[inline(always)]
    pub fn bounds_of(self, feature: &Feature) -> RoughBounds {
        let around = |index: usize| self.flight.rough_boxes[feature.points[index] as usize];
        around(0).union(around(1)).union(around(2)).padded(feature.radius)
    }

    /// Where a feature's points are at the start of the frame.
    pub fn corners(self, feature: &Feature) -> [Vector; 3] {
        feature.points.map(|point| self.flight.paths[point as usize].start)
    }

    /// Whether two leaves, of which the second is not the earlier, form one gently curved patch.
    pub fn is_smooth(self, first: usize, second: usize) -> bool {
        let normals = self.flight.normal_boxes[first].union(self.flight.normal_boxes[second]);
        normals.size().norm_squared() < SMOOTH && self.hull.leaves[first].joined.contains(&(second as u32))
    }
}
