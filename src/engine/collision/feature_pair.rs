//! A feature of each of two collision meshes, or two of one.

use super::gap::{Four, Gap, Meeting};
use super::mesh::{CORNER, CollisionMesh, EDGE, FACE, Feature};
use crate::engine::Vector;

/// The kinds of feature that can touch: one collision mesh's, and then the other's.
pub const TOUCHING_KINDS: [[usize; 2]; 3] = [[CORNER, FACE], [FACE, CORNER], [EDGE, EDGE]];

/// Places in that list.
pub const CORNER_FIRST: u8 = 0;
pub const FACE_FIRST: u8 = 1;
pub const EDGES: u8 = 2;

/// Features of one component that start nearer than they would touch may come to this share of that
/// distance. If it is under the second share of their radius, they never touch.
pub const CLOSING_SHARE: f64 = 0.8;
pub const EMBEDDED_SHARE: f64 = 0.5;

/// An edge points at another feature if it is within this angle of the way to that: about cos 45°.
pub const END_ON: f64 = 0.7;

#[derive(Clone, Copy)]
pub struct FeaturePair<'a> {
    /// A place in [`TOUCHING_KINDS`].
    pub kinds: u8,
    pub features: [&'a Feature; 2],
}

impl<'a> FeaturePair<'a> {
    #[inline]
    pub fn of(meshes: [&'a CollisionMesh; 2], kinds: u8, indices: [u32; 2]) -> Self {
        let feature =
            |side: usize| &meshes[side].features[TOUCHING_KINDS[usize::from(kinds)][side]][indices[side] as usize];
        Self { kinds, features: [feature(0), feature(1)] }
    }

    /// How they meet, and the collision mesh and point of each of the four points.
    #[inline]
    pub fn arranged(&self) -> (Meeting, Four<(usize, u32)>) {
        let meeting = if self.kinds == EDGES { Meeting::EdgeOnEdge } else { Meeting::CornerOnFace };
        let [mine, theirs] = [self.features[0].points, self.features[1].points];
        (meeting, arrange(self.kinds, mine.map(|point| (0, point)), theirs.map(|point| (1, point))))
    }

    /// The distance between their cores when they touch, in m.
    #[inline]
    pub fn radius(&self) -> f64 {
        f64::from(self.features[0].radius) + f64::from(self.features[1].radius)
    }

    /// The same for features of one component, which must not push each other out of its shape. `None` if they never touch.
    pub fn radius_when_joined(&self, meshes: [&CollisionMesh; 2]) -> Option<f64> {
        let ((meeting, places), is_one_mesh) = (self.arranged(), std::ptr::eq(meshes[0], meshes[1]));
        let radius = self.radius() - if is_one_mesh { meshes[0].thinning.into() } else { 0.0 };
        let rest = places.map(|(side, point)| meshes[side].rest[point as usize]);
        let Gap { distance: at_rest, normal, .. } = meeting.gap(&rest, Vector::zeros());
        // Neighbours would otherwise touch whenever a surface was a little sheared, or a rope a little bent.
        let on_one_surface = is_one_mesh && !self.features.iter().any(|feature| feature.loose);
        let is_end_on = |edge: Vector| edge.dot(&normal).abs() > END_ON * edge.norm();
        let are_in_line =
            is_one_mesh && self.kinds == EDGES && is_end_on(rest[1] - rest[0]) && is_end_on(rest[3] - rest[2]);
        let may_touch = at_rest >= radius * if on_one_surface || are_in_line { 1.0 / CLOSING_SHARE } else { 0.99 };
        if may_touch { Some(radius) } else { (at_rest > EMBEDDED_SHARE * radius).then_some(CLOSING_SHARE * at_rest) }
    }

    /// See [`are_on_rims`].
    #[inline]
    pub fn is_on_rims(&self) -> bool {
        are_on_rims(self.kinds, self.features.map(|feature| feature.loose))
    }
}

/// Whether two features are both edges of faces, whose ends are left to their corners.
#[inline(always)]
pub fn are_on_rims(kinds: u8, are_loose: [bool; 2]) -> bool {
    (kinds == EDGES) & !are_loose[0] & !are_loose[1]
}

/// Something of each point of two features, in the order of their [`Meeting`].
#[inline(always)]
pub fn arrange<T: Copy>(kinds: u8, mine: [T; 3], theirs: [T; 3]) -> Four<T> {
    match kinds {
        CORNER_FIRST => [mine[0], theirs[0], theirs[1], theirs[2]],
        FACE_FIRST => [theirs[0], mine[0], mine[1], mine[2]],
        _ => [mine[0], mine[1], theirs[0], theirs[1]],
    }
}
