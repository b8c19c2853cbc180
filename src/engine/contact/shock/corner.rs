//! The points of one feature, each with its part in that.

use crate::engine::Vector;
use crate::engine::contact::points::Points;

#[derive(Clone, Copy, Default)]
pub struct Corner {
    /// A place in [`Points`].
    pub point: usize,
    /// From 0 to 1.
    pub weight: f64,
}

/// The point that has the most part in a feature.
pub fn nearest(corners: impl Iterator<Item = Corner>) -> Option<usize> {
    corners.max_by(|a, b| a.weight.total_cmp(&b.weight)).map(|corner| corner.point)
}

/// Of something that each of a feature's points has.
#[inline(always)]
pub fn mean(corners: impl Iterator<Item = Corner>, of: impl Fn(usize) -> Vector) -> Vector {
    corners.map(|corner| of(corner.point) * corner.weight).sum()
}

/// Gives a feature an impulse times the substep, in kg·m.
#[inline(always)]
pub fn push(corners: impl Iterator<Item = Corner>, moment: Vector, points: &mut Points) {
    corners.for_each(|corner| points.push(corner.point, moment * corner.weight));
}
