//! What can be touched of a body or collider, sorted into a tree. It never changes.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::feature_lanes::{FeatureBlock, FeatureLanes, LeafFeature, LeafSet};
use super::outline::{Exposed, Kin, Outline};
use super::topology::Neighbourhood;
use crate::engine::simd::MAX_WIDTH;
use crate::geometry::{Incidence, Tree, Vector, area_normal, unordered};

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
    /// The largest of theirs, in m.
    pub radius: f64,
    /// The mean length of its features' first sides, in m; zero if they are all balls.
    pub spacing: f32,
    /// If it is one connected piece of surface, the later leaves that it is joined to, and itself.
    pub joined: Vec<u32>,
}

impl Leaf {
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

/// How the points of a closed surface are moved inward from their nodes. Empty for any other.
#[derive(Debug, Default)]
struct Skin {
    /// What each face's area normal counts for at each of its corners.
    weights: Vec<[f64; 3]>,
    /// Of each point, in m.
    depths: Vec<f64>,
}

impl CollisionMesh {
    pub fn new(outline: &Outline) -> Self {
        let Exposed { features, spacing, skin, closed } = outline.exposed();
        let (tree, mut features, mut leaves) = sort_into_leaves(outline, features);

        // Points are numbered in the order of the leaves, which keeps neighbours close in memory.
        let (mut nodes, mut point_of) = (Vec::new(), vec![u32::MAX; outline.positions.len()]);
        let mut lanes = Vec::new();
        for leaf in &mut leaves {
            for (features, range) in features.iter_mut().zip(&leaf.features) {
                for feature in &mut features[range.start as usize..range.end as usize] {
                    leaf.radius = leaf.radius.max(feature.radius.into());
                    for node in &mut feature.points {
                        if point_of[*node as usize] == u32::MAX {
                            point_of[*node as usize] = nodes.len() as u32;
                            nodes.push(*node);
                        }
                        *node = point_of[*node as usize];
                        leaf.points.push(*node);
                    }
                }
            }
            leaf.points.sort_unstable();
            leaf.points.dedup();
            leaf.points.shrink_to_fit();
            let (mut length, mut sides) = (0.0, 0.0_f64);
            for (features, range) in features.iter_mut().zip(&leaf.features) {
                for feature in &mut features[range.start as usize..range.end as usize] {
                    feature.in_leaf = feature.points.map(|point| leaf.points.partition_point(|&own| own < point) as u8);
                    let [a, b, _] = outline.corners(feature.points.map(|point| nodes[point as usize]));
                    length += (b - a).norm();
                    sides += f64::from(!feature.is_point());
                }
            }
            for ((features, range), first) in features.iter().zip(&leaf.features).zip(&mut leaf.first_lanes) {
                *first = lanes.len() as u32;
                let blocks = features[range.start as usize..range.end as usize].chunks(MAX_WIDTH);
                lanes.extend(blocks.map(into_block));
            }
            let edges = &features[EDGE][leaf.features[EDGE].start as usize..leaf.features[EDGE].end as usize];
            for (place, edge) in edges.iter().enumerate() {
                leaf.loose |= LeafSet::from(edge.loose) << place;
                leaf.balls |= LeafSet::from(edge.is_point()) << place;
            }
            leaf.spacing = (length / sides.max(1.0)) as f32;
        }
        let positions: Vec<Vector> = nodes.iter().map(|&node| outline.positions[node as usize]).collect();
        let length = |edge: &Feature| (positions[edge.points[0] as usize] - positions[edge.points[1] as usize]).norm();
        let radius = leaves.iter().map(|leaf| leaf.radius).fold(0.0, f64::max);
        let is_plain_surface =
            features.iter().flatten().all(|feature| !feature.loose && f64::from(feature.radius) == radius);
        let mut mesh = Self {
            longest_edge: features[EDGE].iter().map(length).fold(0.0, f64::max),
            radius,
            thinning: if is_plain_surface { (2.0 * radius - spacing).max(0.0) as f32 } else { 0.0 },
            skin: if skin == 0.0 { Skin::default() } else { Skin::new(&features[FACE], &positions, skin) },
            rest: Vec::new(),
            neighbourhoods: OnceLock::new(),
            kin: nodes.iter().filter_map(|&node| outline.kin.get(node as usize).copied()).collect(),
            nodes,
            features,
            lanes,
            tree,
            leaves,
            spacing,
            closed,
        };
        if !outline.rigid {
            mesh.join_leaves();
        }
        let mut rest = Vec::new();
        mesh.insets(|point| positions[point], &mut rest);
        rest.iter_mut().zip(&positions).for_each(|(inset, position)| *inset += position);
        Self { rest, ..mesh }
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
        &self.features[kind][leaf.features[kind].start as usize..leaf.features[kind].end as usize]
    }

    /// The same, for vector lanes.
    #[inline]
    pub fn lanes_of(&self, leaf: &Leaf, kind: usize) -> FeatureLanes<'_> {
        let count = leaf.features[kind].len();
        FeatureLanes { blocks: &self.lanes[leaf.first_lanes[kind] as usize..][..count.div_ceil(MAX_WIDTH)], count }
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
        insets.clear();
        insets.resize(self.nodes.len(), Vector::zeros());
        self.skin.add_normals(&self.features[FACE], node_at, insets);
        for (inset, depth) in insets.iter_mut().zip(&self.skin.depths) {
            *inset = inset.try_normalize(0.0).unwrap_or_default() * -*depth;
        }
    }

    fn join_leaves(&mut self) {
        let patches = (0..self.leaves.len()).filter(|&leaf| self.is_one_patch(leaf));
        let uses: Vec<(u32, u32)> =
            patches.flat_map(|leaf| self.leaves[leaf].points.iter().map(move |&point| (point, leaf as u32))).collect();
        for sharing in Incidence::new(self.nodes.len(), uses.iter().copied()).lists() {
            for (place, &leaf) in sharing.iter().enumerate() {
                let joined = &mut self.leaves[leaf as usize].joined;
                for later in &sharing[place..] {
                    joined.extend((!joined.contains(later)).then_some(later));
                }
            }
        }
    }

    fn is_one_patch(&self, leaf: usize) -> bool {
        let mut faces: Vec<[u32; 3]> = self.in_leaf(leaf, FACE).map(|(_, face)| face.points).collect();
        let mut reached: Vec<u32> = faces.pop().into_iter().flatten().collect();
        while let Some(next) = faces.iter().position(|face| face.iter().any(|point| reached.contains(point))) {
            reached.extend(faces.swap_remove(next));
        }
        faces.is_empty() && self.in_leaf(leaf, EDGE).all(|(_, edge)| !edge.loose)
    }
}

fn into_block(features: &[Feature]) -> FeatureBlock {
    let mut block = FeatureBlock::default();
    features.iter().enumerate().for_each(|(lane, feature)| block.set(lane, feature.packed(), feature.radius));
    block
}

/// Faces and loose edges are sorted by place. Each other feature goes with the first that has it.
fn sort_into_leaves(outline: &Outline, unsorted: [Vec<Feature>; 3]) -> (Tree, [Vec<Feature>; 3], Vec<Leaf>) {
    let [corners, edges, faces] = unsorted;
    let (loose, rims): (Vec<Feature>, Vec<Feature>) = edges.into_iter().partition(|edge| edge.loose);
    let centers: Vec<Vector> =
        faces.iter().chain(&loose).map(|item| outline.corners(item.points).iter().sum()).collect();
    let (tree, contents) = Tree::new(&centers, if faces.is_empty() { WIRE_LEAF_SIZE } else { LEAF_SIZE });

    let mut parts: HashMap<[u32; 2], Feature> =
        corners.into_iter().chain(rims).map(|part| ([part.points[0], part.points[1]], part)).collect();
    let mut features: [Vec<Feature>; 3] = Default::default();
    let leaves = contents.into_iter().map(|items| {
        let starts = features.each_ref().map(Vec::len);
        for item in items.into_iter().map(|item| item as usize) {
            let (kind, whole) = faces.get(item).map_or_else(|| (EDGE, loose[item - faces.len()]), |&face| (FACE, face));
            features[kind].push(whole);
            let [a, b, c] = whole.points;
            for [from, to] in [[a, a], [b, b], [c, c], [a, b], [b, c], [c, a]] {
                if kind == FACE || from == to {
                    features[if from == to { CORNER } else { EDGE }].extend(parts.remove(&unordered([from, to])));
                }
            }
        }
        Leaf { features: [0, 1, 2].map(|kind| starts[kind] as u32..features[kind].len() as u32), ..Leaf::default() }
    });
    let leaves = leaves.collect();
    (tree, features, leaves)
}

impl Skin {
    /// `thickness` is in m.
    fn new(faces: &[Feature], positions: &[Vector], thickness: f64) -> Self {
        let corners = |face: &Feature| face.points.map(|point| positions[point as usize]);
        // Weighted by its angles, a normal does not depend on how the surface is cut into triangles.
        let weights = faces.iter().map(corners).map(|corners| {
            let twice_area = area_normal(corners).norm().max(f64::MIN_POSITIVE);
            [0, 1, 2].map(|at| {
                let [u, v] = [1, 2].map(|next| corners[(at + next) % 3] - corners[at]);
                libm::atan2(twice_area, u.dot(&v)) / twice_area
            })
        });
        let mut skin = Self { weights: weights.collect(), depths: vec![0.0; positions.len()] };
        let mut normals = vec![Vector::zeros(); positions.len()];
        skin.add_normals(faces, |point| positions[point], &mut normals);
        // A corner moves further than a flat part, so that each of its faces moves by the thickness.
        for face in faces {
            for point in face.points.map(|point| point as usize) {
                let cosine = area_normal(corners(face)).normalize().dot(&normals[point].normalize());
                skin.depths[point] =
                    skin.depths[point].abs().max(thickness.abs() / cosine.max(0.5)).copysign(thickness);
            }
        }
        skin
    }

    fn add_normals(&self, faces: &[Feature], position: impl Fn(usize) -> Vector, normals: &mut [Vector]) {
        for (face, weights) in faces.iter().zip(&self.weights) {
            let normal = area_normal(face.points.map(|point| position(point as usize)));
            face.points.iter().zip(weights).for_each(|(&point, &weight)| normals[point as usize] += normal * weight);
        }
    }
}
