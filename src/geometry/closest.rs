//! The nearest points of points, segments and triangles. Any of them may have no size.

use super::Vector;

/// Below this squared sine of the angle between them, two directions are parallel.
const PARALLEL: f64 = 1e-10;

/// `numerator / denominator`, kept from 0 to 1, and 0 if the denominator is.
#[inline(always)]
fn share(numerator: f64, denominator: f64) -> f64 {
    if numerator <= 0.0 {
        0.0
    } else if numerator >= denominator {
        1.0
    } else {
        numerator / denominator
    }
}

/// How far from `a` to `b` the nearest point is, from 0 to 1.
#[inline(always)]
pub fn on_segment(point: Vector, [a, b]: [Vector; 2]) -> f64 {
    share((point - a).dot(&(b - a)), (b - a).norm_squared())
}

/// The nearest point's weight on each corner.
#[inline(always)]
pub fn on_triangle(point: Vector, corners @ [a, b, c]: [Vector; 3]) -> [f64; 3] {
    let (u, v, arm) = (b - a, c - a, point - a);
    let (uu, uv, vv, along_u, along_v) = (u.dot(&u), u.dot(&v), v.dot(&v), arm.dot(&u), arm.dot(&v));
    let area = uu * vv - uv * uv;
    let (by_b, by_c) = (vv * along_u - uv * along_v, uu * along_v - uv * along_u);
    let weights = if area > PARALLEL * uu * vv { [area - by_b - by_c, by_b, by_c] } else { [-1.0; 3] };
    if weights.iter().all(|&weight| weight >= 0.0) {
        return (Vector::from(weights) * (1.0 / area)).into();
    }
    // Otherwise it is on an edge that the point is beyond.
    let mut best = (f64::INFINITY, [1.0, 0.0, 0.0]);
    for (opposite, from, to) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
        if weights[opposite] < 0.0 {
            let along = on_segment(point, [corners[from], corners[to]]);
            let squared_distance = (point - corners[from].lerp(&corners[to], along)).norm_squared();
            if squared_distance < best.0 {
                best = (squared_distance, [0.0; 3]);
                (best.1[from], best.1[to]) = (1.0 - along, along);
            }
        }
    }
    best.1
}

/// The point that has these weights on the corners.
#[inline(always)]
pub fn blend([a, b, c]: [Vector; 3], weights: [f64; 3]) -> Vector {
    a * weights[0] + b * weights[1] + c * weights[2]
}

pub fn distance_to_triangle(point: Vector, corners: [Vector; 3]) -> f64 {
    (point - blend(corners, on_triangle(point, corners))).norm()
}

/// How far along each segment their nearest points are, from 0 to 1. It is 0 for one that has no length.
#[inline(always)]
pub fn on_segments([a, b]: [Vector; 2], [c, d]: [Vector; 2]) -> [f64; 2] {
    let (u, v, arm) = (b - a, d - c, c - a);
    let (uu, uv, vv, along_u, along_v) = (u.dot(&u), u.dot(&v), v.dot(&v), arm.dot(&u), arm.dot(&v));
    let area = uu * vv - uv * uv;
    let middle = if uu > 0.0 { 0.5 } else { 0.0 };
    let first = if area > PARALLEL * uu * vv { share(vv * along_u - uv * along_v, area) } else { middle };
    let second = share(first * uv - along_v, vv);
    [if 0.0 < second && second < 1.0 { first } else { share(along_u + second * uv, uu) }, second]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On a coarse grid, so that many are parallel, in line or at one point.
    fn cases() -> impl Iterator<Item = [Vector; 4]> {
        let mut random = fastrand::Rng::with_seed(2);
        (0..2000).map(move |_| [(); 4].map(|()| Vector::from_fn(|_, _| random.i8(-1..=2).into())))
    }

    fn grid() -> impl Iterator<Item = (f64, f64)> {
        (0..=12).flat_map(|i| (0..=12).map(move |j| (f64::from(i) / 12.0, f64::from(j) / 12.0)))
    }

    #[test]
    fn no_point_of_a_triangle_is_nearer() {
        for [point, a, b, c] in cases() {
            let distance = |[u, v, w]: [f64; 3]| (a * u + b * v + c * w - point).norm();
            let weights = on_triangle(point, [a, b, c]);
            assert!(weights.iter().all(|&weight| weight >= 0.0) && (weights.iter().sum::<f64>() - 1.0).abs() < 1e-12);
            assert!(grid().all(|(u, v)| u + v > 1.0 || distance(weights) < distance([u, v, 1.0 - u - v]) + 1e-9));
        }
    }

    #[test]
    fn no_points_of_two_segments_are_nearer() {
        for [a, b, c, d] in cases() {
            let distance = |s: f64, t: f64| (a.lerp(&b, s) - c.lerp(&d, t)).norm();
            let [first, second] = on_segments([a, b], [c, d]);
            assert!((0.0..=1.0).contains(&first) && (0.0..=1.0).contains(&second));
            assert!(grid().all(|(s, t)| distance(first, second) < distance(s, t) + 1e-9));
        }
    }
}
