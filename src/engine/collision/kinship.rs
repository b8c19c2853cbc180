//! The features of one patch that those of another on the same mesh cannot touch: those that share a point with them, or that are
//! an edge away where the surface is smooth.

use super::candidate_block::Side;
use super::feature_lanes::{LeafFeature, LeafSet};
use super::feature_pair::FeaturePair;
use super::mesh::{EDGE, LEAF_CAPACITY};
use super::topology::Border;

pub struct Kinship {
    /// Of each of the first patch's points.
    points: [Relatives; LEAF_CAPACITY],
    /// Of each patch, the points at which a crease would change this.
    pub gates: [LeafSet; 2],
}

/// Of each kind: the features of the second patch that have a point, and those that have it or are on a surface with a smooth edge to it.
#[derive(Clone, Copy, Default)]
struct Relatives {
    sharing: [LeafSet; 3],
    adjoining: [LeafSet; 3],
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
        let neighbourhood = theirs.mesh.neighbourhood(theirs.patch.leaf);
        self.points[..mine.leaf.points.len()].fill(Relatives::default());
        let mut gates = [0; 2];
        for fan in border.edges.chunk_by(|a, b| a[0] == b[0]) {
            let (hub, mut users) = (fan[0][0], [0; 3]);
            for &[_, end] in fan.iter().filter(|&&edge| is_smooth(edge, sides)) {
                gates = [gates[0] | 1 << hub, gates[1] | 1 << end];
                users.iter_mut().zip(neighbourhood.users[usize::from(end)]).for_each(|(all, own)| *all |= own);
            }
            users[EDGE] &= !theirs.leaf.loose;
            self.points[usize::from(hub)].adjoining = users;
        }
        for [own, other] in border.shared.iter().map(|places| places.map(usize::from)) {
            let Relatives { sharing, adjoining } = &mut self.points[own];
            *sharing = neighbourhood.users[other];
            adjoining.iter_mut().zip(sharing).for_each(|(adjoining, sharing)| *adjoining |= *sharing);
        }
        self.gates = gates;
        true
    }

    /// Of this `kind`, for a feature of the first patch.
    #[inline(always)]
    pub fn of(&self, feature: LeafFeature, kind: usize) -> LeafSet {
        let at = |point: u8| {
            let relatives = &self.points[usize::from(point)];
            if feature.is_loose() { relatives.sharing[kind] } else { relatives.adjoining[kind] }
        };
        at(feature.point(0)) | at(feature.point(1)) | at(feature.point(2))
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
