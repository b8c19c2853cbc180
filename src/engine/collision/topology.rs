//! Which of a collision mesh's leaves and points lie next to each other on its faces.
//!
//! Most features that are near each other on a surface are only an edge apart, and cannot touch unless it is sharply creased there.
//! Leaving those out makes a list of candidates several times shorter.

use std::ops::{BitAnd, BitOrAssign};

use super::feature_lanes::LeafSet;
use super::mesh::{CORNER, CollisionMesh, EDGE, FACE, LEAF_CAPACITY, LEAF_SIZE, Leaf};
use crate::engine::simd::{Column, MAX_WIDTH, prefetch};
use crate::geometry::{Incidence, in_order};

#[derive(Debug, Default)]
pub struct Neighbourhood {
    /// Of the leaf's points, in order.
    pub fans: Vec<Fans>,
    /// The leaves that their faces are in.
    pub leaves: Vec<u32>,
    /// With itself, and with each later leaf that it is joined to.
    pub borders: Vec<Border>,
    /// The leaf's features that have each of its points.
    pub users: Vec<FeatureSet>,
}

/// The faces around some points, with one point in each lane.
#[derive(Debug)]
pub struct Fans {
    /// The first of each, then the second, and so on: a leaf times [`LEAF_SIZE`], plus a place in that. Spares are zero.
    pub faces: Vec<[u32; MAX_WIDTH]>,
    pub counts: Column,
}

impl Fans {
    fn new(points: &[u32], faces_at: &Incidence<u32>) -> Self {
        let fans: [&[u32]; MAX_WIDTH] =
            std::array::from_fn(|lane| points.get(lane).map_or(&[][..], |&point| faces_at.at(point as usize)));
        let most = fans.iter().map(|fan| fan.len()).max().unwrap_or(0);
        Self {
            faces: (0..most).map(|turn| fans.map(|fan| fan.get(turn).copied().unwrap_or(0))).collect(),
            counts: fans.map(|fan| fan.len() as f32),
        }
    }
}

/// Some of a leaf's features, of all kinds, in as many bits as one vector has. The first half has the corners and then the faces, and the second the edges.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub struct FeatureSet([LeafSet; 2]);

const _: () = assert!(LEAF_CAPACITY + LEAF_SIZE <= LeafSet::BITS as usize);

impl FeatureSet {
    /// Every feature but these edges.
    #[inline(always)]
    pub fn all_except(edges: LeafSet) -> Self {
        Self([LeafSet::MAX, !edges])
    }

    fn insert(&mut self, kind: usize, place: usize) {
        match kind {
            CORNER => self.0[0] |= 1 << place,
            FACE => self.0[0] |= 1 << (LEAF_CAPACITY + place),
            _edge => self.0[1] |= 1 << place,
        }
    }

    #[inline(always)]
    pub fn of_kind(self, kind: usize) -> LeafSet {
        match kind {
            CORNER => self.0[0] & ((1 << LEAF_CAPACITY) - 1),
            FACE => self.0[0] >> LEAF_CAPACITY,
            _edge => self.0[1],
        }
    }
}

impl BitAnd for FeatureSet {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }
}

impl BitOrAssign for FeatureSet {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        self.0 = [self.0[0] | other.0[0], self.0[1] | other.0[1]];
    }
}

/// Points are known by their places, here and in the other leaf.
#[derive(Debug, Default)]
pub struct Border {
    leaf: u32,
    /// Each point that both have; and in order, the ends of each face's edge that goes from here to there.
    pub shared: Vec<[u8; 2]>,
    pub edges: Vec<[u8; 2]>,
    /// Of each leaf, the points that those end at.
    pub ends: [LeafSet; 2],
}

impl Neighbourhood {
    pub fn of_each_leaf(mesh: &CollisionMesh) -> Vec<Self> {
        let (mut faces_at, mut leaves_at) = (Vec::with_capacity(3 * mesh.features[FACE].len()), Vec::new());
        for (leaf, index) in mesh.leaves.iter().zip(0..) {
            for (face, place) in mesh.features_of(leaf, FACE).iter().zip(index * LEAF_SIZE as u32..) {
                faces_at.extend(face.points.iter().map(|&point| (point, place)));
            }
            leaves_at.extend(leaf.points.iter().zip(0..).map(|(&point, place)| (point, (index, place))));
        }
        let count = mesh.nodes.len();
        let faces_at = Incidence::new(count, faces_at.iter().copied());
        let leaves_at = Incidence::new(count, leaves_at.iter().copied());
        let rims = mesh.features[EDGE].iter().filter(|edge| !edge.loose).map(|edge| edge.points);
        let rings = Incidence::neighbours(count, rims.map(|[a, b, _]| [a, b])).sorted();

        let neighbourhoods = mesh.leaves.iter().zip(0..).map(|(leaf, index)| {
            let mut own = Self::with_users(mesh, leaf);
            let later_places = |point: u32| leaves_at.at(point as usize).iter().filter(|other| other.0 >= index);
            for (&point, place) in leaf.points.iter().zip(0..) {
                for &(other, their_place) in rings.at(point as usize).iter().copied().flat_map(later_places) {
                    let border = own.border_mut(other);
                    border.edges.push([place, their_place]);
                    border.ends = [border.ends[0] | 1 << place, border.ends[1] | 1 << their_place];
                }
                for &(other, their_place) in later_places(point) {
                    own.border_mut(other).shared.push([place, their_place]);
                }
            }
            own.fans = leaf.points.chunks(MAX_WIDTH).map(|points| Fans::new(points, &faces_at)).collect();
            let faces = leaf.points.iter().flat_map(|&point| faces_at.at(point as usize));
            own.leaves = in_order(faces.map(|face| face / LEAF_SIZE as u32).collect());
            own
        });
        neighbourhoods.collect()
    }

    /// Finds or starts the one with a leaf.
    fn border_mut(&mut self, leaf: u32) -> &mut Border {
        let place = self.borders.iter().position(|border| border.leaf == leaf).unwrap_or(self.borders.len());
        if place == self.borders.len() {
            self.borders.push(Border { leaf, ..Border::default() });
        }
        &mut self.borders[place]
    }

    fn with_users(mesh: &CollisionMesh, leaf: &Leaf) -> Self {
        let mut own = Self { users: vec![FeatureSet::default(); leaf.points.len()], ..Self::default() };
        for kind in [CORNER, EDGE, FACE] {
            for (place, feature) in mesh.features_of(leaf, kind).iter().enumerate() {
                feature.in_leaf.iter().for_each(|&point| own.users[usize::from(point)].insert(kind, place));
            }
        }
        own
    }

    /// Asks for what is needed to find its creases.
    #[inline(always)]
    pub fn prefetch_fans(&self) {
        prefetch(&self.leaves[..]);
        prefetch(&self.fans[..]);
    }

    #[inline]
    pub fn border_with(&self, leaf: u32) -> Option<&Border> {
        self.borders.iter().find(|border| border.leaf == leaf)
    }
}
