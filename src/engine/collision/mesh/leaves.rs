//! Sorts a collision mesh's features into leaves. A sheet that tears has that done again, so it must be quick.

use super::{CORNER, EDGE, FACE, Feature, LEAF_SIZE, Leaf, WIRE_LEAF_SIZE};
use crate::engine::collision::feature_lanes::{FeatureBlock, LeafSet};
use crate::engine::collision::outline::Outline;
use crate::engine::simd::MAX_WIDTH;
use crate::geometry::{Incidence, Tree, Vector, unordered};

/// Of each kind.
type Features = [Vec<Feature>; 3];

const NONE: u32 = u32::MAX;

/// The corners, and the edges of faces, that are in no leaf yet.
struct Parts {
    all: Vec<Option<Feature>>,
    /// Of each node, those that start there, in order: the other end of each, and its place.
    starting: Incidence<(u32, u32)>,
}

impl Parts {
    fn new(parts: Vec<Feature>, node_count: usize) -> Self {
        let starts = parts.iter().zip(0..).map(|(part, place)| (part.points[0], (part.points[1], place)));
        Self { starting: Incidence::new(node_count, starts).sorted(), all: parts.into_iter().map(Some).collect() }
    }

    /// A corner has the same node for both ends.
    fn take(&mut self, ends: [u32; 2]) -> Option<Feature> {
        let [from, to] = unordered(ends);
        let starting = self.starting.at(from as usize);
        let (_, place) = starting[starting.binary_search_by_key(&to, |part| part.0).ok()?];
        self.all[place as usize].take()
    }
}

/// Faces and loose edges are sorted by place. Each other feature goes with the first that has it.
pub fn sort(outline: &Outline, [corners, edges, faces]: Features) -> (Tree, Features, Vec<Leaf>) {
    let mut features = [&corners, &edges, &faces].map(|unsorted| Vec::with_capacity(unsorted.len()));
    let (loose, rims): (Vec<Feature>, Vec<Feature>) = edges.into_iter().partition(|edge| edge.loose);
    let centers: Vec<Vector> =
        faces.iter().chain(&loose).map(|item| outline.corners(item.points).iter().sum()).collect();
    let (tree, contents) = Tree::new(&centers, if faces.is_empty() { WIRE_LEAF_SIZE } else { LEAF_SIZE });

    let mut parts = Parts::new([corners, rims].concat(), outline.positions.len());
    let leaves = contents.into_iter().map(|items| {
        let starts = features.each_ref().map(Vec::len);
        for item in items.into_iter().map(|item| item as usize) {
            let (kind, whole) = faces.get(item).map_or_else(|| (EDGE, loose[item - faces.len()]), |&face| (FACE, face));
            features[kind].push(whole);
            let [a, b, c] = whole.points;
            for node in [a, b, c] {
                features[CORNER].extend(parts.take([node, node]));
            }
            for ends in [[a, b], [b, c], [c, a]].into_iter().filter(|_| kind == FACE) {
                features[EDGE].extend(parts.take(ends));
            }
        }
        Leaf { features: [0, 1, 2].map(|kind| starts[kind] as u32..features[kind].len() as u32), ..Leaf::default() }
    });
    let leaves = leaves.collect();
    (tree, features, leaves)
}

/// Puts points in place of the features' nodes, and returns the node of each. They are numbered in the order of the leaves, which keeps
/// neighbours close in memory.
pub fn number_points(leaves: &mut [Leaf], features: &mut Features, node_count: usize) -> Vec<u32> {
    let (mut nodes, mut point_of) = (Vec::new(), vec![NONE; node_count]);
    // Of each point: the last leaf that had it, and its place in that.
    let (mut last_leaves, mut places) = (vec![NONE; node_count], vec![0; node_count]);
    for (leaf, index) in leaves.iter_mut().zip(0..) {
        for kind in [CORNER, EDGE, FACE] {
            for node in features[kind][leaf.span(kind)].iter_mut().flat_map(|feature| &mut feature.points) {
                let point = &mut point_of[*node as usize];
                if *point == NONE {
                    *point = nodes.len() as u32;
                    nodes.push(*node);
                }
                *node = *point;
                if std::mem::replace(&mut last_leaves[*point as usize], index) != index {
                    leaf.points.push(*point);
                }
            }
        }
        leaf.points.sort_unstable();
        leaf.points.shrink_to_fit();

        leaf.points.iter().zip(0..).for_each(|(&point, place)| places[point as usize] = place);
        for kind in [CORNER, EDGE, FACE] {
            for feature in &mut features[kind][leaf.span(kind)] {
                let [a, b, c] = feature.points;
                feature.in_leaf = [places[a as usize], places[b as usize], places[c as usize]];
            }
        }
    }
    nodes
}

/// Fills in what each is [joined](Leaf::joined) to.
pub fn join(leaves: &mut [Leaf], features: &Features, point_count: usize) {
    let patches = leaves.iter().zip(0..).filter(|(leaf, _)| leaf.is_one_patch(features));
    let uses = Vec::from_iter(patches.flat_map(|(leaf, index)| leaf.points.iter().map(move |&point| (point, index))));
    for sharing in Incidence::<u32>::new(point_count, uses.iter().copied()).lists() {
        for (place, &leaf) in sharing.iter().enumerate() {
            let joined = &mut leaves[leaf as usize].joined;
            for later in &sharing[place..] {
                joined.extend((!joined.contains(later)).then_some(later));
            }
        }
    }
}

impl Leaf {
    /// Finds its radii and its spacing.
    pub(super) fn measure(&mut self, features: &Features, positions: &[Vector]) {
        let (mut length, mut sides) = (0.0, 0.0_f64);
        self.least_radius = f32::MAX;
        for kind in [CORNER, EDGE, FACE] {
            for feature in &features[kind][self.span(kind)] {
                self.radius = self.radius.max(feature.radius.into());
                self.least_radius = self.least_radius.min(feature.radius);
                length += (positions[feature.points[1] as usize] - positions[feature.points[0] as usize]).norm();
                sides += f64::from(!feature.is_point());
            }
        }
        self.spacing = (length / sides.max(1.0)) as f32;
    }

    /// Adds its features to the mesh's `lanes`.
    pub(super) fn pack(&mut self, features: &Features, lanes: &mut Vec<FeatureBlock>) {
        for kind in [CORNER, EDGE, FACE] {
            self.first_lanes[kind] = lanes.len() as u32;
            lanes.extend(features[kind][self.span(kind)].chunks(MAX_WIDTH).map(into_block));
        }
        for (place, edge) in features[EDGE][self.span(EDGE)].iter().enumerate() {
            self.loose |= LeafSet::from(edge.loose) << place;
            self.balls |= LeafSet::from(edge.is_point()) << place;
        }
    }

    /// Whether it is faces alone, and one connected piece of them.
    fn is_one_patch(&self, features: &Features) -> bool {
        let points_of = |face: &Feature| face.in_leaf.iter().fold(0, |points: LeafSet, &point| points | 1 << point);
        let mut faces: Vec<LeafSet> = features[FACE][self.span(FACE)].iter().map(points_of).collect();
        let mut reached = faces.pop().unwrap_or(0);
        while let Some(next) = faces.iter().position(|face| face & reached != 0) {
            reached |= faces.swap_remove(next);
        }
        faces.is_empty() && self.loose == 0
    }
}

fn into_block(features: &[Feature]) -> FeatureBlock {
    let mut block = FeatureBlock::default();
    features.iter().enumerate().for_each(|(lane, feature)| block.set(lane, feature.packed(), feature.radius));
    block
}
