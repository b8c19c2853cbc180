//! What can be touched of a body or collider, sorted into a tree. It never changes.

mod leaves;
mod skin;

use std::ops::Range;
use std::sync::OnceLock;

use skin::Skin;

use super::feature_lanes::{FeatureBlock, FeatureLanes, LeafFeature, LeafSet};
use super::outline::{Exposed, Kin, Outline};
use super::topology::Neighbourhood;
use crate::engine::simd::{MAX_WIDTH, prefetch};
use crate::geometry::{Tree, Vector};

// The kinds of feature. Any two things touch as a corner on a face, or as an edge on an edge.
pub const CORNER: usize = 0;
pub const EDGE: usize = 1;
pub const FACE: usize = 2;

/// The most faces and loose edges in a leaf. A body of links alone is long for its number of them, and has the second.
pub const LEAF_SIZE: usize = 32;
const WIRE_LEAF_SIZE: usize = 16;

/// The most points that a leaf can have, or features of one kind.
pub const LEAF_CAPACITY: usize = 3 * LEAF_SIZE;

/// A point, a segment or a triangle, with thickness.
#[derive(Clone, Copy, Debug)]
pub struct Feature {
    /// The last is repeated to make three.
    pub points: [u32; 3],
    /// Their places among its leaf's.
    pub in_leaf: [u8; 3],
    /// In m.
    pub radius: f32,
    /// Whether it is an edge that belongs to no face: a link or, with no length, a ball.
    pub loose: bool,
}

impl Feature {
    pub fn is_point(&self) -> bool {
        self.points[0] == self.points[1]
    }

    pub fn packed(&self) -> LeafFeature {
        LeafFeature::new(self.in_leaf, self.loose)
    }
}

/// A patch of the collision mesh. Each feature is in exactly one.
#[derive(Debug, Default)]
pub struct Leaf {
    /// Of each kind.
    pub features: [Range<u32>; 3],
    /// Where those start in [`CollisionMesh::lanes`].
    first_lanes: [u32; 3],
    /// Of its edges: those that are loose, and those of them that have no length.
    pub loose: LeafSet,
    balls: LeafSet,
    /// Every point that they use, in order.
    pub points: Vec<u32>,
    /// The largest of theirs and the smallest, in m.
    pub radius: f64,
    pub least_radius: f32,
    /// The mean length of its features' first sides, in m; zero if they are all balls.
    pub spacing: f32,
    /// If it is one connected piece of surface, the later leaves that it is joined to, and itself.
    pub joined: Vec<u32>,
}

impl Leaf {
    /// Where its features of a `kind` are among the mesh's.
    #[inline(always)]
    fn span(&self, kind: usize) -> Range<usize> {
        self.features[kind].start as usize..self.features[kind].end as usize
    }

    /// Those of its features of a `kind` that another can touch. A ball meets a face's edge as a corner meets the face.
    #[inline(always)]
    pub fn touchable_by(&self, other: LeafFeature, kind: usize) -> LeafSet {
        match kind {
            EDGE if !other.is_loose() => !self.balls,
            EDGE if other.is_point() => self.loose,
            _ => LeafSet::MAX,
        }
    }
}

#[derive(Debug)]
pub struct CollisionMesh {
    /// The node that each point follows.
    pub nodes: Vec<u32>,
    /// Where each point starts, in m.
    pub rest: Vec<Vector>,
    /// Of each kind.
    pub features: [Vec<Feature>; 3],
    /// The same again, leaf by leaf.
    lanes: Vec<FeatureBlock>,
    pub tree: Tree,
    pub leaves: Vec<Leaf>,
    /// The mean length of an edge, and the longest, in m.
    pub spacing: f64,
    pub longest_edge: f64,
    /// The largest of any feature, in m.
    pub radius: f64,
    /// How much nearer than their radii its own features may come, in m. A surface meets itself no thicker than its spacing, or each
    /// feature would be within reach of hundreds.
    pub thinning: f32,
    /// Whether its faces enclose a volume.
    pub closed: bool,
    skin: Skin,
    /// Of each point, if the body has bones.
    kin: Vec<Option<Kin>>,
    /// Of each leaf. Only a body that collides with itself asks.
    neighbourhoods: OnceLock<Vec<Neighbourhood>>,
}

impl CollisionMesh {
    pub fn new(outline: &Outline) -> Self {
        let Exposed { features, spacing, skin, closed } = outline.exposed();
        let (tree, mut features, mut leaves) = leaves::sort(outline, features);
        let nodes = leaves::number_points(&mut leaves, &mut features, outline.positions.len());
        let positions: Vec<Vector> = nodes.iter().map(|&node| outline.positions[node as usize]).collect();
        let mut lanes = Vec::new();
        for leaf in &mut leaves {
            leaf.measure(&features, &positions);
            leaf.pack(&features, &mut lanes);
        }
        if !outline.rigid {
            leaves::join(&mut leaves, &features, nodes.len());
        }
        let length = |edge: &Feature| (positions[edge.points[0] as usize] - positions[edge.points[1] as usize]).norm();
        let radius = leaves.iter().map(|leaf| leaf.radius).fold(0.0, f64::max);
        let is_plain_surface =
            features.iter().flatten().all(|feature| !feature.loose && f64::from(feature.radius) == radius);
        let skin = if skin == 0.0 { Skin::default() } else { Skin::new(&features[FACE], &positions, skin) };
        let mut rest = Vec::new();
        skin.insets(&features[FACE], positions.len(), |point| positions[point], &mut rest);
        rest.iter_mut().zip(&positions).for_each(|(inset, position)| *inset += position);
        Self {
            longest_edge: features[EDGE].iter().map(length).fold(0.0, f64::max),
            radius,
            thinning: if is_plain_surface { (2.0 * radius - spacing).max(0.0) as f32 } else { 0.0 },
            skin,
            rest,
            neighbourhoods: OnceLock::new(),
            kin: nodes.iter().filter_map(|&node| outline.kin.get(node as usize).copied()).collect(),
            nodes,
            features,
            lanes,
            tree,
            leaves,
            spacing,
            closed,
        }
    }

    /// One kind of feature in a leaf, each with its index.
    #[inline]
    pub fn in_leaf(&self, leaf: usize, kind: usize) -> impl Iterator<Item = (u32, &Feature)> {
        let leaf = &self.leaves[leaf];
        leaf.features[kind].clone().zip(self.features_of(leaf, kind))
    }

    /// One kind of feature in a leaf.
    #[inline]
    pub fn features_of(&self, leaf: &Leaf, kind: usize) -> &[Feature] {
        &self.features[kind][leaf.span(kind)]
    }

    /// The same, for vector lanes.
    #[inline]
    pub fn lanes_of(&self, leaf: &Leaf, kind: usize) -> FeatureLanes<'_> {
        let count = leaf.features[kind].len();
        FeatureLanes { blocks: &self.lanes[leaf.first_lanes[kind] as usize..][..count.div_ceil(MAX_WIDTH)], count }
    }

    /// Asks for those of all kinds, which follow each other from the corners to the faces.
    #[inline(always)]
    pub fn prefetch_lanes(&self, leaf: &Leaf) {
        let end = leaf.first_lanes[FACE] as usize + leaf.features[FACE].len().div_ceil(MAX_WIDTH);
        prefetch(&self.lanes[leaf.first_lanes[CORNER] as usize..end]);
    }

    /// The faces and the loose edges, of which the other features are only parts.
    pub fn surfaces(&self) -> impl Iterator<Item = &Feature> {
        (0..self.leaves.len()).flat_map(|leaf| self.surfaces_in(leaf))
    }

    /// Those of a leaf.
    #[inline]
    pub fn surfaces_in(&self, leaf: usize) -> impl Iterator<Item = &Feature> {
        let leaf = &self.leaves[leaf];
        self.features_of(leaf, FACE).iter().chain(self.features_of(leaf, EDGE).iter().filter(|edge| edge.loose))
    }

    /// The leaf that a feature is in. `None` if there is no such feature.
    pub fn leaf_of(&self, kind: usize, index: u32) -> Option<u32> {
        let leaf = self.leaves.partition_point(|leaf| leaf.features[kind].end <= index);
        (leaf < self.leaves.len()).then_some(leaf as u32)
    }

    #[inline]
    pub fn neighbourhood(&self, leaf: u32) -> &Neighbourhood {
        &self.neighbourhoods.get_or_init(|| Neighbourhood::of_each_leaf(self))[leaf as usize]
    }

    pub fn has_bones(&self) -> bool {
        !self.kin.is_empty()
    }

    /// Whether two of its features are on one bone, or on two that are jointed. Those never touch:
    /// it is their joint's limits that keep them apart.
    #[inline]
    pub fn are_jointed(&self, features: [&Feature; 2]) -> bool {
        // The bone that it is on, and that one's parent; and for a ball, the other bone that it is on.
        let bones_of = |feature: &Feature| {
            let [a, b] = [(*self.kin.get(feature.points[0] as usize)?)?, self.kin[feature.points[1] as usize]?];
            let upper = if a.bone <= b.bone { a } else { b };
            let siblings = a.bone != b.bone && a.parent == b.parent && upper.bone != upper.parent;
            Some((if siblings { Kin { bone: a.parent, ..a } } else { upper }, feature.is_point() || siblings))
        };
        let Some(((a, a_shared), (b, b_shared))) = bones_of(features[0]).zip(bones_of(features[1])) else {
            return false;
        };
        a.bone == b.bone || a.parent == b.bone || b.parent == a.bone || (a_shared || b_shared) && a.parent == b.parent
    }

    /// Fills in the way from each point's node to the point, given where those nodes are.
    pub fn insets(&self, node_at: impl Fn(usize) -> Vector, insets: &mut Vec<Vector>) {
        self.skin.insets(&self.features[FACE], self.nodes.len(), node_at, insets);
    }
}
