//! Finds the features of two collision meshes whose boxes overlap.

use super::gap::{Four, Meeting};
use super::mesh::{CORNER, CollisionMesh, EDGE, FACE, Feature};
use super::swept_bvh::Posed;
use crate::geometry::{Bounds, RoughBounds};

/// The kinds of feature that can touch: one collision mesh's, and then the other's.
pub const TOUCHING_KINDS: [[usize; 2]; 3] = [[CORNER, FACE], [FACE, CORNER], [EDGE, EDGE]];

/// The places there of the two in which the one collision mesh has the corner, and the face.
pub const CORNER_FIRST: u8 = 0;
pub const FACE_FIRST: u8 = 1;

/// A feature of each collision mesh.
#[derive(Clone, Copy)]
pub struct FeaturePair<'a> {
    /// A place in the list of kinds that was asked for.
    pub kinds: usize,
    pub indices: [u32; 2],
    pub features: [&'a Feature; 2],
    /// Where they were found.
    pub leaves: [u32; 2],
}

impl<'a> FeaturePair<'a> {
    /// One of [`TOUCHING_KINDS`], found again by its indices.
    pub fn of(meshes: [&'a CollisionMesh; 2], kinds: usize, indices: [u32; 2]) -> Self {
        let features = [0, 1].map(|side| &meshes[side].features[TOUCHING_KINDS[kinds][side]][indices[side] as usize]);
        Self { kinds, indices, features, leaves: [0; 2] }
    }

    /// How a feature pair of [`TOUCHING_KINDS`] meets, and the collision mesh and point of each of the four points.
    #[inline]
    pub fn arranged(&self) -> (Meeting, Four<(usize, u32)>) {
        let [mine, theirs] = [self.features[0].points, self.features[1].points];
        match TOUCHING_KINDS[self.kinds][0] {
            CORNER => (Meeting::CornerOnFace, [(0, mine[0]), (1, theirs[0]), (1, theirs[1]), (1, theirs[2])]),
            FACE => (Meeting::CornerOnFace, [(1, theirs[0]), (0, mine[0]), (0, mine[1]), (0, mine[2])]),
            _ => (Meeting::EdgeOnEdge, [(0, mine[0]), (0, mine[1]), (1, theirs[0]), (1, theirs[1])]),
        }
    }

    /// The distance between their cores when they touch, in m.
    #[inline]
    pub fn radius(&self) -> f64 {
        f64::from(self.features[0].radius) + f64::from(self.features[1].radius)
    }

    /// A ball meets a face's edge as a corner meets the face.
    #[inline]
    fn is_redundant(&self) -> bool {
        let [a, b] = self.features;
        let ball_on_rim = |ball: &Feature, rim: &Feature| ball.loose && ball.is_point() && !rim.loose;
        ball_on_rim(a, b) || ball_on_rim(b, a)
    }

    #[inline]
    fn shares_a_point(&self) -> bool {
        let [a, b] = [self.features[0].points, self.features[1].points];
        a.into_iter().fold(false, |any, point| any | (point == b[0]) | (point == b[1]) | (point == b[2]))
    }
}

/// Working space.
#[derive(Clone, Default)]
pub struct Detector {
    near: Vec<(u32, RoughBounds)>,
}

impl Detector {
    /// Visits the feature pairs of these kinds whose boxes overlap, in the leaves that are `wanted`.
    pub fn between(
        &mut self,
        meshes: [Posed; 2],
        kinds: &[[usize; 2]],
        wanted: impl Fn([u32; 2]) -> bool,
        mut visit: impl FnMut(FeaturePair),
    ) {
        meshes[0].tree().overlaps(meshes[1].tree(), &mut |mine, theirs| {
            if wanted([mine.0 as u32, theirs.0 as u32]) {
                self.in_leaves(meshes, [mine, theirs], kinds, &mut visit);
            }
        });
    }

    /// The same for the [`TOUCHING_KINDS`] within one collision mesh, each feature pair once.
    pub fn within(&mut self, mesh: Posed, wanted: impl Fn([u32; 2]) -> bool, mut visit: impl FnMut(FeaturePair)) {
        mesh.tree().own_overlaps(&mut |first, second| {
            if !wanted([first.0 as u32, second.0 as u32]) || mesh.is_smooth(first.0, second.0) {
                return;
            }
            self.in_leaves([mesh; 2], [first, second], &TOUCHING_KINDS, &mut |pair| {
                let [kind, other_kind] = TOUCHING_KINDS[pair.kinds];
                let mirrored = first.0 == second.0 && (kind, pair.indices[0]) > (other_kind, pair.indices[1]);
                if !mirrored && !pair.shares_a_point() && !mesh.mesh.are_jointed(pair.features) {
                    visit(pair);
                }
            });
        });
    }

    fn in_leaves(
        &mut self,
        [mine, theirs]: [Posed; 2],
        [(my_leaf, my_bounds), (their_leaf, their_bounds)]: [(usize, &Bounds); 2],
        kinds: &[[usize; 2]],
        visit: &mut impl FnMut(FeaturePair),
    ) {
        let [my_bounds, their_bounds] = [&RoughBounds::from(*my_bounds), &RoughBounds::from(*their_bounds)];
        for (place, &[my_kind, their_kind]) in kinds.iter().enumerate() {
            if mine.mesh.leaves[my_leaf].features[my_kind].is_empty() {
                continue;
            }
            self.near.clear();
            for (index, feature) in theirs.mesh.in_leaf(their_leaf, their_kind) {
                let bounds = theirs.bounds_of(feature);
                if bounds.overlaps(my_bounds) {
                    self.near.push((index, bounds));
                }
            }
            if self.near.is_empty() {
                continue;
            }
            for (index, feature) in mine.mesh.in_leaf(my_leaf, my_kind) {
                let bounds = mine.bounds_of(feature);
                if !bounds.overlaps(their_bounds) {
                    continue;
                }
                for &(other, _) in self.near.iter().filter(|near| near.1.overlaps(&bounds)) {
                    let features = [feature, &theirs.mesh.features[their_kind][other as usize]];
                    let pair = FeaturePair {
                        kinds: place,
                        indices: [index, other],
                        features,
                        leaves: [my_leaf as u32, their_leaf as u32],
                    };
                    if !pair.is_redundant() {
                        visit(pair);
                    }
                }
            }
        }
    }
}
