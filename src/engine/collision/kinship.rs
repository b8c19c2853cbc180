//! The features of one patch that those of another on the same mesh cannot touch: those that share a point with them, or that are
//! an edge away where the surface is smooth.

use super::candidate_block::Side;
use super::feature_lanes::{LeafFeature, LeafSet};
use super::feature_pair::FeaturePair;
use super::mesh::LEAF_CAPACITY;
use super::topology::{Border, FeatureSet};
use crate::engine::simd::prefetch;

pub struct Kinship {
    /// Of each of the first patch's points.
    points: [Relatives; LEAF_CAPACITY],
    /// Of each patch, the points at which a crease could change this.
    pub gates: [LeafSet; 2],
}

/// The features of the second patch that have a point, and those that have it or are on a surface with a smooth edge to it.
#[derive(Clone, Copy, Default)]
struct Relatives {
    sharing: FeatureSet,
    adjoining: FeatureSet,
}

impl Default for Kinship {
    fn default() -> Self {
        Self { points: [Relatives::default(); LEAF_CAPACITY], gates: [0; 2] }
    }
}

impl Kinship {
    /// Returns whether they have any.
    #[inline(always)]
    pub fn find(&mut self, sides @ [mine, theirs]: [Side; 2]) -> bool {
        self.gates = [0; 2];
        let Some(border) = border(sides) else { return false };
        let users = &theirs.mesh.neighbourhood(theirs.patch.leaf).users[..];
        self.points[..mine.leaf.points.len()].fill(Relatives::default());
        self.gates = [border.ends[0] & !mine.creases, border.ends[1] & !theirs.creases];
        let is_all_smooth = self.gates == border.ends;
        let on_surface = FeatureSet::all_except(theirs.leaf.loose);
        for &edge @ [own, other] in &border.edges {
            let reached = if is_all_smooth || is_smooth(edge, sides) { on_surface } else { FeatureSet::default() };
            self.points[usize::from(own)].adjoining |= users[usize::from(other)] & reached;
        }
        for &[own, other] in &border.shared {
            let relatives = &mut self.points[usize::from(own)];
            relatives.sharing = users[usize::from(other)];
            relatives.adjoining |= relatives.sharing;
        }
        true
    }

    /// Of this `kind`, for a feature of the first patch.
    #[inline(always)]
    pub fn of(&self, feature: LeafFeature, kind: usize) -> LeafSet {
        let at = |point: u8| {
            let relatives = &self.points[usize::from(point)];
            if feature.is_loose() { relatives.sharing } else { relatives.adjoining }
        };
        let mut all = at(feature.point(0));
        all |= at(feature.point(1));
        all |= at(feature.point(2));
        all.of_kind(kind)
    }
}

/// Asks for what [`prefetch_relatives`] reads.
#[inline(always)]
pub fn prefetch_borders([mine, theirs]: [Side; 2]) {
    if mine.patch.shape == theirs.patch.shape {
        prefetch(&mine.mesh.neighbourhood(mine.patch.leaf).borders[..]);
        prefetch(theirs.mesh.neighbourhood(theirs.patch.leaf));
    }
}

/// Asks for what [`Kinship::find`] reads.
#[inline(always)]
pub fn prefetch_relatives(sides @ [_, theirs]: [Side; 2]) {
    if let Some(border) = border(sides) {
        prefetch(&border.edges[..]);
        prefetch(&border.shared[..]);
        prefetch(&theirs.mesh.neighbourhood(theirs.patch.leaf).users[..]);
    }
}

#[inline(always)]
fn border<'a>([mine, theirs]: [Side<'a>; 2]) -> Option<&'a Border> {
    let is_one_mesh = mine.patch.shape == theirs.patch.shape;
    is_one_mesh.then(|| mine.mesh.neighbourhood(mine.patch.leaf).border_with(theirs.patch.leaf))?
}

/// Whether an edge is creased at neither end.
#[inline(always)]
fn is_smooth([own, other]: [u8; 2], [mine, theirs]: [Side; 2]) -> bool {
    (mine.creases >> own | theirs.creases >> other) & 1 == 0
}

/// The same of two features alone, which share no point.
#[inline(never)]
pub fn are_smoothly_joined(sides: [Side; 2], kinds: u8, indices: [u32; 2]) -> bool {
    let [mine, theirs] = FeaturePair::of([sides[0].mesh, sides[1].mesh], kinds, indices).features;
    let Some(border) = border(sides).filter(|_| !mine.loose && !theirs.loose) else { return false };
    mine.in_leaf.into_iter().any(|own| {
        let fan =
            border.edges[border.edges.partition_point(|edge| edge[0] < own)..].iter().take_while(|edge| edge[0] == own);
        fan.copied().any(|edge| theirs.in_leaf.contains(&edge[1]) && is_smooth(edge, sides))
    })
}
