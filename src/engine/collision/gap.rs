//! The gap between two features, and when their motion closes it.
//!
//! Both are given by four points: a corner and then a face, or one edge and then another.

use crate::geometry::extremes::larger;
use crate::geometry::{Vector, area_normal, closest};

/// The most strides that are spent on finding the moment of a hit.
pub const STRIDES: u32 = 8;

pub type Four<T = Vector> = [T; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meeting {
    CornerOnFace,
    EdgeOnEdge,
}

#[derive(Clone, Copy, Debug)]
pub struct Gap {
    /// With these weights, the four points add up to the way from the second feature to the first.
    pub weights: Four<f64>,
    /// That way's direction.
    pub normal: Vector,
    /// Between the features' cores, in m. Negative if they have passed through each other.
    pub distance: f64,
}

impl Gap {
    #[inline(always)]
    pub fn weigh(&self, [a, b, c, d]: &Four) -> Vector {
        a * self.weights[0] + b * self.weights[1] + c * self.weights[2] + d * self.weights[3]
    }
}

#[inline(always)]
pub fn moved(points: &Four, steps: &Four, share: f64) -> Four {
    let point = |index: usize| points[index] + steps[index] * share;
    [point(0), point(1), point(2), point(3)]
}

#[inline(always)]
fn along([a, b, c, d]: &Four, direction: Vector) -> Four<f64> {
    [a.dot(&direction), b.dot(&direction), c.dot(&direction), d.dot(&direction)]
}

impl Meeting {
    /// Each point of the first feature with each of the second. A repeat pads it to four.
    #[inline(always)]
    pub fn opposed(self) -> Four<(usize, usize)> {
        match self {
            Self::CornerOnFace => [(0, 1), (0, 2), (0, 3), (0, 3)],
            Self::EdgeOnEdge => [(0, 2), (0, 3), (1, 2), (1, 3)],
        }
    }

    /// Whether one of the four points belongs to the first feature.
    pub fn is_in_first(self, point: usize) -> bool {
        point == 0 || point == 1 && self == Self::EdgeOnEdge
    }

    /// `side` is a recent normal, by which a crossing is noticed; or zero.
    #[inline(always)]
    pub fn gap(self, points @ &[a, b, c, d]: &Four, side: Vector) -> Gap {
        let weights = match self {
            Self::CornerOnFace => {
                let [u, v, w] = closest::on_triangle(a, [b, c, d]);
                [1.0, -u, -v, -w]
            }
            Self::EdgeOnEdge => {
                let [s, t] = closest::on_segments([a, b], [c, d]);
                [1.0 - s, s, t - 1.0, -t]
            }
        };
        let mut gap = Gap { weights, normal: side, distance: 0.0 };
        let way = gap.weigh(points);
        gap.distance = way.norm();
        if gap.distance > 1e-9 {
            // They can only have crossed where both have an inside.
            if way.dot(&side) < 0.0 && weights.iter().all(|&weight| weight != 0.0) {
                gap.distance = -gap.distance;
            }
            gap.normal = way * (1.0 / gap.distance);
        } else if side == Vector::zeros() {
            let across = if self == Self::CornerOnFace { area_normal([b, c, d]) } else { (b - a).cross(&(d - c)) };
            gap.normal = across.try_normalize(0.0).unwrap_or(Vector::y());
        }
        gap
    }

    /// The square of the most that any two opposed points move relative to each other.
    #[inline(always)]
    pub fn squared_travel(self, steps: &Four) -> f64 {
        self.opposed().iter().map(|&(i, j)| (steps[i] - steps[j]).norm_squared()).fold(0.0, larger)
    }

    /// Advances from `gap` in strides that cannot bring the features within `limit` of each other.
    /// Returns the share of the steps at which they are about that near, or at which the strides
    /// ran out, with `gap` as it is then. `None` if they stay further apart throughout.
    #[inline(always)]
    pub fn approach(self, points: &Four, steps: &Four, gap: &mut Gap, limit: f64) -> Option<f64> {
        let mut share = 0.0;
        for _ in 0..STRIDES {
            if gap.distance <= 1.1 * limit {
                break;
            }
            let [heights, rises] = [along(points, gap.normal), along(steps, gap.normal)];
            let mut reached = 1.0;
            for (i, j) in self.opposed() {
                let (room, closing) = (heights[i] - heights[j] - limit, rises[j] - rises[i]);
                if closing > 0.0 && room < closing * reached {
                    reached = room / closing;
                }
            }
            if reached >= 1.0 {
                return None;
            }
            share = reached.max(share);
            *gap = self.gap(&moved(points, steps, share), gap.normal);
        }
        Some(share)
    }
}
