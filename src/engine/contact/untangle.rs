//! Draws faces that have crossed out of each other, by intersection contour minimisation (Volino and Magnenat-Thalmann 2006).
//!
//! Contact only knows which side a feature was on a moment ago, so it would keep a crossing as it is. Where faces cross, it is
//! therefore left out, and each edge that passes through a face is instead drawn the way that shortens the line along which they do.

use std::collections::{BTreeMap, HashSet};

use arrayvec::ArrayVec;

use super::points::{Corners, PointId, Points};
use super::row::Row;
use crate::engine::Vector;
use crate::engine::collision::{FACE, Finder, Four, LEAF_SIZE, Shapes};
use crate::geometry::{DisjointSets, Ray, area_normal, closest};

/// Crossings are drawn apart by this share of their shortest edge in each frame, and at no more than this speed, in m/s.
const EDGES_IN_A_FRAME: f64 = 0.5;
const TOP_SPEED: f64 = 1.0;

/// No edge counts as shorter than this share of its mesh's spacing, or it might never be drawn out.
const SHORTEST_EDGE: f64 = 0.25;

/// The force of each is no more than would give its nodes that speed in this time, in s. Where threads hold them back, a speed that
/// was forced in every substep would be a force without limit.
pub const RISE_TIME: f64 = 1.5e-3;

/// An edge counts as meeting a face at no less than this sine, where the gradient would otherwise have no limit.
const LEAST_SINE: f64 = 0.05;

/// An edge that passes through a face.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub edge: [PointId; 2],
    pub face: [PointId; 3],
    /// Moving the edge this way shortens the contour.
    pub(super) descent: Vector,
}

#[derive(Default)]
pub struct Tangle {
    pub crossings: Vec<Crossing>,
    /// The points of the faces that cross.
    pub(super) points: HashSet<PointId>,
}

impl Tangle {
    pub fn clear(&mut self) {
        self.crossings.clear();
        self.points.clear();
    }

    /// Finds the crossings between the two shapes that are `wanted`, as the finder last saw them. `position` is in m.
    pub fn find(&mut self, finder: &Finder, wanted: impl Fn([u32; 2]) -> bool, position: impl Fn(PointId) -> Vector) {
        let shapes = &finder.shapes;
        for pair in finder.pairs.iter().filter(|pair| wanted(pair.leaves.shapes)) {
            let [first, second] = pair.patches.map(|patch| &finder.patches.all[patch as usize]);
            if !first.bounds.overlaps(&second.bounds) || pair.is_smooth {
                continue;
            }
            let [mine, theirs] = [[first, second], [second, first]].map(|[own, other]| {
                let faces = shapes.mesh(own.shape).in_leaf(own.leaf as usize, FACE);
                let boxed = faces.map(|(_, face)| (face.points.map(|point| (own.shape, point)), own.core_of(face)));
                boxed.filter(|(_, bounds)| bounds.overlaps(&other.bounds)).collect::<ArrayVec<_, LEAF_SIZE>>()
            });
            for (place, (face, bounds)) in mine.iter().enumerate() {
                let others = &theirs[if std::ptr::eq(first, second) { place + 1 } else { 0 }..];
                for (other, _) in others.iter().filter(|other| other.1.overlaps(bounds)) {
                    if face.iter().filter(|point| other.contains(point)).count() > 1 {
                        continue;
                    }
                    self.add(*face, *other, shapes, &position);
                    self.add(*other, *face, shapes, &position);
                }
            }
        }
        self.sum_along_contours();
    }

    /// The same, of faces that an accelerator has found to cross.
    #[cfg(feature = "gpu")]
    pub fn find_among(
        &mut self,
        faces: impl Iterator<Item = [[PointId; 3]; 2]>,
        shapes: &Shapes,
        position: impl Fn(PointId) -> Vector,
    ) {
        for [face, other] in faces {
            self.add(face, other, shapes, &position);
            self.add(other, face, shapes, &position);
        }
        self.sum_along_contours();
    }

    /// Adds each edge of `wing` that passes through `face`.
    fn add(&mut self, wing: [PointId; 3], face: [PointId; 3], shapes: &Shapes, position: impl Fn(PointId) -> Vector) {
        let (tips, corners) = (wing.map(&position), face.map(&position));
        for order @ [first, second, _] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
            let [from, to] = [wing[first], wing[second]];
            let edge = [from, to];
            if edge.iter().any(|end| face.contains(end)) || piercing([tips[first], tips[second]], corners).is_none() {
                continue;
            }
            // What crosses itself as it is made is meant to: a scan, or a pocket that was never sewn on.
            let at_rest = |(shape, point): PointId| shapes.mesh(shape).rest[point as usize];
            if from.0 == face[0].0 && are_embedded(edge.map(at_rest), face.map(at_rest), shapes.mesh(from.0).radius) {
                continue;
            }
            let descent = descent(order.map(|corner| tips[corner]), corners);
            self.crossings.push(Crossing { edge, face, descent });
            self.points.extend(wing.into_iter().chain(face));
        }
    }

    /// The global scheme: all of a contour is drawn one way, which gets it over small bumps.
    fn sum_along_contours(&mut self) {
        let mut points: Vec<PointId> = self.points.iter().copied().collect();
        points.sort_unstable();
        let (place, mut sides) =
            (|point: PointId| points.partition_point(|&own| own < point) as u32, DisjointSets::default());
        sides.reset(points.len());
        for Crossing { edge, face, .. } in &self.crossings {
            for [a, b] in [*edge, [face[0], face[1]], [face[0], face[2]]] {
                sides.join(place(a), place(b));
            }
        }
        // A contour is known by the two pieces of surface that meet along it. If they are one, each edge is on its own.
        let mut contour_of = |crossing: &Crossing| {
            let [own, other] = [crossing.edge[0], crossing.face[0]].map(|point| sides.first(place(point)));
            let [a, b] = crossing.edge.map(place);
            let name = if own == other {
                [a.min(b), a.max(b), place(crossing.face[0])]
            } else {
                [own.min(other), own.max(other), u32::MAX]
            };
            (name, if own > other { -1.0 } else { 1.0 })
        };
        let mut sums = BTreeMap::<[u32; 3], Vector>::new();
        for crossing in &self.crossings {
            let (contour, sign) = contour_of(crossing);
            *sums.entry(contour).or_default() += crossing.descent * sign;
        }
        for crossing in &mut self.crossings {
            let (contour, sign) = contour_of(crossing);
            crossing.descent = sums[&contour].try_normalize(0.0).unwrap_or_default() * sign;
        }
    }

    /// Whether a contact among these points is to be left out.
    #[inline]
    pub fn excuses(&self, points: &Four<PointId>, first_count: usize) -> bool {
        let is_tangled = |feature: &[PointId]| feature.iter().any(|point| self.points.contains(point));
        !self.crossings.is_empty() && is_tangled(&points[..first_count]) && is_tangled(&points[first_count..])
    }
}

impl Crossing {
    /// Each end of the edge, with the face.
    pub fn points(&self) -> [Four<PointId>; 2] {
        self.edge.map(|end| [end, self.face[0], self.face[1], self.face[2]])
    }

    /// At which it is drawn apart in a frame of `seconds`, in m/s.
    pub fn speed(&self, shapes: &Shapes, seconds: f64) -> f64 {
        let spacing = shapes.mesh(self.edge[0].0).spacing.min(shapes.mesh(self.face[0].0).spacing);
        let at_rest = |(shape, point): PointId| shapes.mesh(shape).rest[point as usize];
        let ([from, to], [a, b, c]) = (self.edge.map(at_rest), self.face.map(at_rest));
        let shortest = [to - from, b - a, c - b, a - c].iter().map(Vector::norm).fold(spacing, f64::min);
        (EDGES_IN_A_FRAME * shortest.max(SHORTEST_EDGE * spacing) / seconds).min(TOP_SPEED)
    }

    /// A row for each of [those](Self::points) while it still crosses, for a drift of `duration` in a frame of `seconds`.
    pub fn rows(
        &self,
        ends: [Corners; 2],
        points: &Points,
        shapes: &Shapes,
        [duration, seconds]: [f64; 2],
    ) -> [Option<Row>; 2] {
        let [_, a, b, c] = ends[0].starts;
        let Some(place) = piercing([ends[0].starts[0], ends[1].starts[0]], [a, b, c]) else { return [None; 2] };
        let [u, v, w] = closest::on_triangle(place, [a, b, c]);
        let least_parting = self.speed(shapes, seconds) * duration;
        let most_lift = least_parting * duration / RISE_TIME;
        ends.map(|corners| {
            let row = points.row(&corners, [1.0, -u, -v, -w], self.descent)?;
            Some(Row { least_parting, most_lift, tolerance: least_parting, ..row })
        })
    }
}

/// Where an edge passes through a face.
fn piercing([from, to]: [Vector; 2], face: [Vector; 3]) -> Option<Vector> {
    let normal = area_normal(face);
    ((from - face[0]).dot(&normal) * (to - face[0]).dot(&normal) < 0.0).then_some(())?;
    let ray = Ray { origin: from, direction: to - from };
    ray.to_triangle(face).filter(|&along| along <= 1.0).map(|along| ray.at(along))
}

/// Whether an edge passes through a face, or either of its ends is within `radius` of it.
fn are_embedded(edge: [Vector; 2], face @ [a, b, c]: [Vector; 3], radius: f64) -> bool {
    let is_near = |end: &Vector| {
        let [u, v, w] = closest::on_triangle(*end, face);
        (a * u + b * v + c * w - end).norm() < radius
    };
    piercing(edge, face).is_some() || edge.iter().any(is_near)
}

/// How much the contour in a `wing` shortens as its first edge moves, for each m along each axis.
fn descent(wing @ [from, to, _]: [Vector; 3], face: [Vector; 3]) -> Vector {
    let unit = |vector: Vector| vector.try_normalize(0.0).unwrap_or_default();
    let (edge, normal, wing_normal) = (unit(to - from), unit(area_normal(face)), area_normal(wing));
    let contour = unit(normal.cross(&wing_normal));
    let inward = contour * contour.dot(&wing_normal.cross(&edge)).signum();
    let sine = edge.dot(&normal);
    inward - normal * (edge.dot(&inward) / sine.abs().max(LEAST_SINE).copysign(sine))
}
