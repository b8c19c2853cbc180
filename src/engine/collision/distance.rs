//! How near two features are, and whether a step brings them nearer, for many pairs side by side.

use super::gap::Meeting;
use crate::engine::simd::{Lanes, Triple};

/// Keeps a division finite where a feature has no size.
const TINY: f32 = 1e-30;

/// Where two features are nearest. Their four points are in the order of their [`Meeting`], and lengths are in m.
#[derive(Clone, Copy)]
pub struct Nearest<L: Lanes> {
    /// From the second to the first, and its length.
    pub way: Triple<L>,
    pub distance: L,
    /// For edges, whether that leaves or reaches an end.
    pub is_at_an_end: L::Mask,
}

/// What a step does to two features.
pub struct Closing<L> {
    /// They come no nearer than this.
    pub least_gap: L,
    /// The most that any point of one moves relative to any of the other.
    pub travel: L,
}

impl<L: Lanes> Nearest<L> {
    #[inline(always)]
    pub fn of_corner_and_face(cpu: L::Cpu, [point, a, b, c]: [Triple<L>; 4]) -> Self {
        let (zero, u, v, arm) = (L::splat(cpu, 0.0), b - a, c - a, point - a);
        let normal = u.cross(v);
        let area = normal.dot(normal);
        let (by_b, by_c) = (arm.cross(v).dot(normal), u.cross(arm).dot(normal));
        let is_inside = zero.less(by_b.smaller(by_c).smaller(area - by_b - by_c));
        let from_plane = normal * (arm.dot(normal) / area.larger(L::splat(cpu, TINY)));
        let from_rim =
            shorter(shorter(from_edge(cpu, arm, u), from_edge(cpu, arm, v)), from_edge(cpu, point - b, c - b));
        let way = Triple::select(is_inside, from_plane, from_rim);
        Self { way, distance: way.norm(), is_at_an_end: zero.less(zero) }
    }

    /// As in Ericson 2005, 5.1.9.
    #[inline(always)]
    pub fn of_edges(cpu: L::Cpu, [a, b, c, d]: [Triple<L>; 4]) -> Self {
        let (zero, one, u, v, arm) = (L::splat(cpu, 0.0), L::splat(cpu, 1.0), b - a, d - c, c - a);
        let (uv, normal) = (u.dot(v), u.cross(v));
        // These divisions do not wait for each other.
        let (per_uu, per_vv) = (one / u.dot(u).larger(L::splat(cpu, TINY)), one / v.dot(v).larger(L::splat(cpu, TINY)));
        let on_lines = share(cpu, arm.cross(v).dot(normal), normal.dot(normal));
        let second = ((on_lines * uv - arm.dot(v)) * per_vv).larger(zero).smaller(one);
        let first = ((arm.dot(u) + second * uv) * per_uu).larger(zero).smaller(one);
        let from_ends = first.smaller(one - first).smaller(second.smaller(one - second));
        let way = u * first - v * second - arm;
        Self { way, distance: way.norm(), is_at_an_end: from_ends.less(L::splat(cpu, TINY)) }
    }

    /// Features that a plane parts before a step and after it do not meet on the way.
    #[inline(always)]
    pub fn after(self, cpu: L::Cpu, meeting: Meeting, positions: [Triple<L>; 4], steps: [Triple<L>; 4]) -> Closing<L> {
        let normal = self.way * (L::splat(cpu, 1.0) / self.distance.larger(L::splat(cpu, TINY)));
        let (mut clearance, mut squared_travel) = (self.distance, L::splat(cpu, 0.0));
        for (first, second) in meeting.opposed() {
            let step = steps[first] - steps[second];
            clearance = clearance.smaller((positions[first] - positions[second] + step).dot(normal));
            squared_travel = squared_travel.larger(step.dot(step));
        }
        let travel = squared_travel.sqrt();
        Closing { least_gap: clearance.larger(self.distance - travel), travel }
    }
}

/// `numerator / denominator`, kept from 0 to 1.
#[inline(always)]
fn share<L: Lanes>(cpu: L::Cpu, numerator: L, denominator: L) -> L {
    (numerator / denominator.larger(L::splat(cpu, TINY))).larger(L::splat(cpu, 0.0)).smaller(L::splat(cpu, 1.0))
}

/// The way to a point from the nearest point of an edge. `arm` leads to it from the edge's start.
#[inline(always)]
fn from_edge<L: Lanes>(cpu: L::Cpu, arm: Triple<L>, edge: Triple<L>) -> Triple<L> {
    arm - edge * share(cpu, arm.dot(edge), edge.dot(edge))
}

#[inline(always)]
fn shorter<L: Lanes>(a: Triple<L>, b: Triple<L>) -> Triple<L> {
    Triple::select(a.dot(a).less(b.dot(b)), a, b)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Vector;

    #[test]
    fn it_agrees_with_the_wide_gap_even_for_features_of_no_size() {
        let mut random = fastrand::Rng::with_seed(4);
        for meeting in [Meeting::CornerOnFace, Meeting::EdgeOnEdge].repeat(2000) {
            let points = [(); 4].map(|()| Vector::from_fn(|_, _| random.i8(-1..=2).into()));
            let lanes = points.map(|point| Triple::<f32>::splat((), point.cast()));
            let found = match meeting {
                Meeting::CornerOnFace => Nearest::of_corner_and_face((), lanes),
                Meeting::EdgeOnEdge => Nearest::of_edges((), lanes),
            };
            let expected = meeting.gap(&points, Vector::zeros()).distance as f32;
            assert!((found.distance - expected).abs() < 1e-5, "{points:?}");
        }
    }
}
