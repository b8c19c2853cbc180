//! Where a hull's points are expected to go, for some part of a frame.
//!
//! Pairs are found from these straight paths, with a margin. They stay complete for as long as
//! every point keeps within the margin of its path, and are found again when one does not.

use std::ops::Range;

use super::hull::{FACE, Feature, Hull};
use crate::geometry::{Bounds, Fitted, Vector, area_normal};

/// A joined patch whose unit normals differ by less than this, 60°, cannot touch itself.
const SMOOTH: f64 = 1.0;

#[derive(Clone, Copy, Debug)]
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
    /// Around each path, and around each part of the tree.
    point_boxes: Vec<Bounds>,
    tree_boxes: Vec<Bounds>,
    /// Around the unit normals of each leaf. Only for a hull that collides with itself.
    normal_boxes: Vec<Bounds>,
}

impl Flight {
    /// Fits boxes to the paths, which must be filled in.
    pub fn fit(&mut self, hull: &Hull, times: Range<f64>, margin: f64) {
        self.point_boxes.clear();
        let swept = |path: &Path| Bounds::at(path.at(times.start)).union(Bounds::at(path.at(times.end))).padded(margin);
        self.point_boxes.extend(self.paths.iter().map(swept));
        hull.tree.fit(&mut self.tree_boxes, |leaf| {
            let boxes = hull.leaves[leaf].points.iter().map(|&point| self.point_boxes[point as usize]);
            boxes.fold(Bounds::EMPTY, Bounds::union).padded(hull.leaves[leaf].radius)
        });
        (self.times, self.margin) = (times, margin);
    }

    /// Readies it for [`Posed::is_smooth`].
    pub fn fit_normals(&mut self, hull: &Hull) {
        self.normal_boxes.clear();
        self.normal_boxes.extend((0..hull.leaves.len()).map(|leaf| {
            Bounds::around(hull.in_leaf(leaf, FACE).flat_map(|(_, face)| {
                let normal = |time| area_normal(face.points.map(|point| self.paths[point as usize].at(time)));
                [self.times.start, self.times.end].map(|time| normal(time).try_normalize(0.0).unwrap_or_default())
            }))
        }));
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

    #[inline]
    pub fn bounds_of(self, feature: &Feature) -> Bounds {
        let [a, b, c] = feature.points.map(|point| self.flight.point_boxes[point as usize]);
        a.union(b).union(c).padded(feature.radius.into())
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
