//! Whether two hulls are inside each other, and the shortest way out.

use super::detect::{Detector, TOUCHING_KINDS};
use super::flight::{Flight, Path, Posed};
use super::hull::{EDGE, FACE, Hull};
use crate::engine::Vector;
use crate::geometry::{Ray, area_normal};

/// Contact eases out an overlap of less than this share of a pair's radius and this many m.
pub const SHALLOW: (f64, f64) = (0.75, 5e-3);

/// The most faces of each hull whose normals are tried as the way out.
const MOST_NORMALS: usize = 24;

/// A hull that is standing still.
pub struct Still<'a> {
    hull: &'a Hull,
    flight: Flight,
}

impl<'a> Still<'a> {
    pub fn new(hull: &'a Hull, node_at: impl Fn(usize) -> Vector) -> Self {
        let (mut flight, mut insets) = (Flight::default(), Vec::new());
        let node_at = |point: usize| node_at(hull.nodes[point] as usize);
        hull.insets(node_at, &mut insets);
        flight.set(hull, 0.0..0.0, 0.0, |point| Path {
            start: node_at(point) + insets[point],
            velocity: Vector::zeros(),
        });
        Self { hull, flight }
    }

    pub fn posed(&self) -> Posed<'_> {
        Posed { hull: self.hull, flight: &self.flight }
    }
}

/// Whether they are too deep in each other, at the start of their flights, for contact to part them.
pub fn are_tangled(hulls: [Posed; 2]) -> bool {
    let (mut detector, mut tangled) = (Detector::default(), false);
    detector.between(
        hulls,
        &TOUCHING_KINDS,
        |_| true,
        |couple| {
            let (meeting, places) = couple.arranged();
            let points = places.map(|(side, point)| hulls[side].flight.paths[point as usize].start);
            let depth = couple.radius() - meeting.gap(&points, Vector::zeros()).distance;
            tangled |= depth > (SHALLOW.0 * couple.radius()).min(SHALLOW.1);
        },
    );
    for [mine, theirs] in [hulls, [hulls[1], hulls[0]]] {
        detector.between(
            [mine, theirs],
            &[[EDGE, FACE]],
            |_| true,
            |couple| {
                let [from, to, _] = mine.corners(couple.features[0]);
                let crossing =
                    Ray { origin: from, direction: to - from }.to_triangle(theirs.corners(couple.features[1]));
                tangled |= crossing.is_some_and(|along| along <= 1.0);
            },
        );
        let faces_in = |leaf| theirs.hull.in_leaf(leaf, FACE).map(|(_, face)| theirs.corners(face));
        let inside = |path: &Path| theirs.tree().encloses(path.start, faces_in);
        tangled = tangled || theirs.hull.closed && mine.flight.paths.iter().any(inside);
    }
    tangled
}

/// The direction in which the first hull would get clear of the second soonest, as if both
/// were convex. `up` is preferred, and has a length of up to 1.
pub fn way_out(hulls: [Posed; 2], up: Vector) -> Vector {
    let mut directions = vec![hulls[0].flight.bounds().center() - hulls[1].flight.bounds().center()];
    directions.extend([Vector::x(), Vector::y(), Vector::z()]);
    let [mine, theirs] = [hulls, [hulls[1], hulls[0]]].map(|[own, other]| {
        let mut leaves = Vec::new();
        own.tree().leaves(&|bounds| bounds.overlaps(other.flight.bounds()), &mut |leaf| leaves.push(leaf));
        // The way out of a large thing, such as the ground, depends only on the part that is near.
        if leaves.is_empty() || own.flight.bounds().size().norm() < 4.0 * other.flight.bounds().size().norm() {
            leaves = (0..own.hull.leaves.len()).collect();
        }
        let faces = leaves.iter().flat_map(|&leaf| own.hull.in_leaf(leaf, FACE)).take(MOST_NORMALS);
        directions.extend(faces.map(|(_, face)| area_normal(own.corners(face))));
        let points = leaves.iter().flat_map(|&leaf| &own.hull.leaves[leaf].points);
        points.map(|&point| own.flight.paths[point as usize].start).collect::<Vec<_>>()
    });
    let reach =
        |points: &[Vector], along: Vector| points.iter().map(|point| point.dot(&along)).fold(f64::MIN, f64::max);
    let cost = |way: &Vector| {
        let distance = reach(&theirs, *way) + reach(&mine, -way) + hulls[0].hull.radius + hulls[1].hull.radius;
        distance.max(0.0) * (1.0 - 0.5 * way.dot(&up))
    };
    let ways = directions.into_iter().filter_map(|way| way.try_normalize(1e-12)).flat_map(|way| [way, -way]);
    ways.map(|way| (cost(&way), way)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Vector::y(), |(_, way)| way)
}
