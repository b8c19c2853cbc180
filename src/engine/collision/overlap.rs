//! Whether two collision meshes are inside each other, and the shortest way out.

use super::feature_pair::{FeaturePair, TOUCHING_KINDS};
use super::mesh::{CollisionMesh, EDGE, FACE};
use super::swept_bvh::{Posed, SweptBvh};
use crate::engine::Vector;
use crate::geometry::{Ray, area_normal};

/// Contact eases out an overlap of less than this share of a contact's radius and this many m.
const SHALLOW_SHARE: f64 = 0.75;
pub const SHALLOW_DEPTH: f64 = 5e-3;

/// The most faces of each collision mesh whose normals are tried as the way out.
const MOST_NORMALS: usize = 24;

/// A collision mesh that is standing still.
pub struct Still<'a> {
    mesh: &'a CollisionMesh,
    bvh: SweptBvh,
}

impl<'a> Still<'a> {
    pub fn new(mesh: &'a CollisionMesh, node_at: impl Fn(usize) -> Vector) -> Self {
        let (mut bvh, mut insets) = (SweptBvh::default(), Vec::new());
        let node_at = |point: usize| node_at(mesh.nodes[point] as usize);
        mesh.insets(node_at, &mut insets);
        bvh.fit(mesh, 0.0, |point| [node_at(point) + insets[point]; 2]);
        Self { mesh, bvh }
    }

    pub fn posed(&self) -> Posed<'_> {
        Posed { mesh: self.mesh, bvh: &self.bvh }
    }
}

/// Whether they are too deep in each other, at the start of their sweeps, for contact to part them.
pub fn are_interpenetrating(meshes: [Posed; 2]) -> bool {
    let mut interpenetrating = false;
    overlapping_features(meshes, &TOUCHING_KINDS, |pair| {
        let (meeting, places) = pair.arranged();
        let points = places.map(|(side, point)| meshes[side].bvh.starts[point as usize]);
        let depth = pair.radius() - meeting.gap(&points, Vector::zeros()).distance;
        interpenetrating |= depth > (SHALLOW_SHARE * pair.radius()).min(SHALLOW_DEPTH);
    });
    for [mine, theirs] in [meshes, [meshes[1], meshes[0]]] {
        overlapping_features([mine, theirs], &[[EDGE, FACE]], |pair| {
            let [from, to, _] = mine.corners(pair.features[0]);
            let crossing = Ray { origin: from, direction: to - from }.to_triangle(theirs.corners(pair.features[1]));
            interpenetrating |= crossing.is_some_and(|along| along <= 1.0);
        });
        interpenetrating = interpenetrating || mine.bvh.starts.iter().any(|&point| theirs.encloses(point));
    }
    interpenetrating
}

/// The direction in which the first collision mesh would get clear of the second soonest, as if both
/// were convex. `up` is preferred, and has a length of up to 1.
pub fn way_out(meshes: [Posed; 2], up: Vector) -> Vector {
    let mut directions = vec![meshes[0].bvh.bounds().center() - meshes[1].bvh.bounds().center()];
    directions.extend([Vector::x(), Vector::y(), Vector::z()]);
    let [mine, theirs] = [meshes, [meshes[1], meshes[0]]].map(|[own, other]| {
        let mut leaves = Vec::new();
        own.tree().leaves(&|bounds| bounds.overlaps(other.bvh.bounds()), &mut |leaf| leaves.push(leaf));
        // The way out of a large thing, such as the ground, depends only on the part that is near.
        if leaves.is_empty() || own.bvh.bounds().size().norm() < 4.0 * other.bvh.bounds().size().norm() {
            leaves = (0..own.mesh.leaves.len()).collect();
        }
        let faces = leaves.iter().flat_map(|&leaf| own.mesh.in_leaf(leaf, FACE)).take(MOST_NORMALS);
        directions.extend(faces.map(|(_, face)| area_normal(own.corners(face))));
        let points = leaves.iter().flat_map(|&leaf| &own.mesh.leaves[leaf].points);
        points.map(|&point| own.bvh.starts[point as usize]).collect::<Vec<_>>()
    });
    let reach =
        |points: &[Vector], along: Vector| points.iter().map(|point| point.dot(&along)).fold(f64::MIN, f64::max);
    let cost = |way: &Vector| {
        let distance = reach(&theirs, *way) + reach(&mine, -way) + meshes[0].mesh.radius + meshes[1].mesh.radius;
        distance.max(0.0) * (1.0 - 0.5 * way.dot(&up))
    };
    let ways = directions.into_iter().filter_map(|way| way.try_normalize(1e-12)).flat_map(|way| [way, -way]);
    ways.map(|way| (cost(&way), way)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Vector::y(), |(_, way)| way)
}

/// Visits the feature pairs of these kinds whose boxes overlap.
fn overlapping_features([mine, theirs]: [Posed; 2], kinds: &[[usize; 2]], mut visit: impl FnMut(FeaturePair)) {
    mine.tree().overlaps(theirs.tree(), &mut |(my_leaf, _), (their_leaf, &their_bounds)| {
        for (place, &[my_kind, their_kind]) in kinds.iter().enumerate() {
            for (_, feature) in mine.mesh.in_leaf(my_leaf, my_kind) {
                let bounds = mine.bounds_of(feature);
                if !bounds.overlaps(&their_bounds.into()) {
                    continue;
                }
                let touchable = theirs.mesh.leaves[their_leaf].touchable_by(feature.packed(), their_kind);
                for (index, (_, other)) in theirs.mesh.in_leaf(their_leaf, their_kind).enumerate() {
                    if touchable >> index & 1 == 1 && theirs.bounds_of(other).overlaps(&bounds) {
                        visit(FeaturePair { kinds: place as u8, features: [feature, other] });
                    }
                }
            }
        }
    });
}
