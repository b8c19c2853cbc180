//! Lists the features of two patches that may touch, by their boxes.

use super::block_list::{List, Page, Pool};
use super::candidate_block::{Bench, Block, Measurement, Side, ones};
use super::feature_pair::{EDGES, FACE_FIRST, FeaturePair, TOUCHING_KINDS};
use super::mesh::{FACE, Feature, LEAF_CAPACITY, Leaf};
use super::patches::Patch;
use crate::engine::simd::{Lanes, MAX_WIDTH};
use crate::geometry::RoughBounds;

/// Against a solid collider, a corner is only a backstop. At this share of its radius, it leaves slow nodes to their own pass.
pub const BACKSTOP: f32 = 0.5;

/// The edges from one patch to another of the same surface that are creased at neither end. Features that such an edge joins
/// cannot touch.
#[inline(always)]
fn smooth_edges<'a>([mine, theirs]: [Side<'a>; 2]) -> impl Iterator<Item = [usize; 2]> {
    let is_one_surface = mine.patch.shape == theirs.patch.shape && !mine.mesh.features[FACE].is_empty();
    let edges = if is_one_surface { mine.mesh.neighbourhood(mine.patch.leaf).edges_to(theirs.patch.leaf) } else { &[] };
    let are_smooth = move |&&[a, b]: &&[u8; 2]| (mine.creases >> a | theirs.creases >> b) & 1 == 0;
    edges.iter().filter(are_smooth).map(|ends| ends.map(usize::from))
}

#[inline(never)]
fn are_smoothly_joined(sides: [Side; 2], kinds: u8, indices: [u32; 2]) -> bool {
    let [mine, theirs] = FeaturePair::of([sides[0].mesh, sides[1].mesh], kinds, indices).features;
    let has = |feature: &Feature, point: usize| feature.in_leaf.contains(&(point as u8));
    !mine.loose && !theirs.loose && smooth_edges(sides).any(|[own, other]| has(mine, own) && has(theirs, other))
}

/// Working space.
pub struct Scratch {
    bench: Bench,
    pub pool: Pool,
    boxes: FeatureBoxes,
    edges: Vec<[usize; 2]>,
    masks: [[u128; LEAF_CAPACITY + 1]; 3],
}

impl Default for Scratch {
    fn default() -> Self {
        Self {
            bench: Bench::default(),
            pool: Pool::default(),
            boxes: FeatureBoxes::new(),
            edges: Vec::with_capacity(8 * LEAF_CAPACITY),
            masks: [[0; LEAF_CAPACITY + 1]; 3],
        }
    }
}

/// Some features of one kind in one leaf, with their boxes in columns.
struct FeatureBoxes {
    count: usize,
    places: [u8; LEAF_CAPACITY],
    extents: [[f32; LEAF_CAPACITY + MAX_WIDTH]; 6],
}

impl FeatureBoxes {
    fn new() -> Self {
        Self { count: 0, places: [0; LEAF_CAPACITY], extents: [[0.0; LEAF_CAPACITY + MAX_WIDTH]; 6] }
    }

    /// Takes the features whose boxes, padded by `range`, overlap `other`.
    #[inline(always)]
    fn fill(&mut self, patch: &Patch, features: &[Feature], range: f32, other: &RoughBounds) {
        self.count = 0;
        for (place, feature) in features.iter().enumerate() {
            let bounds = patch.bounds_of(feature).padded(range);
            self.places[self.count] = place as u8;
            for (column, extent) in self.extents.iter_mut().zip(bounds.extents()) {
                column[self.count] = extent;
            }
            self.count += usize::from(bounds.overlaps(other));
        }
    }

    /// A bit for each whose box overlaps this one.
    #[inline(always)]
    fn overlapping<L: Lanes>(&self, cpu: L::Cpu, bounds: RoughBounds) -> u128 {
        let (opposite, mut missed) = (bounds.mirrored().extents(), 0);
        for first in (0..self.count).step_by(L::WIDTH) {
            let mut overlap = L::splat(cpu, f32::MAX);
            for (column, extent) in self.extents.iter().zip(opposite) {
                overlap = overlap.smaller(L::load(cpu, &column[first..]) + L::splat(cpu, extent));
            }
            missed |= u128::from(L::bits(overlap.less(L::splat(cpu, 0.0)))) << first;
        }
        !missed & ((1 << self.count) - 1)
    }
}

/// For each of the second leaf's points, its place in the first leaf, or else [`LEAF_CAPACITY`].
#[inline(always)]
fn shared_points([mine, theirs]: [&Leaf; 2]) -> [u8; LEAF_CAPACITY] {
    let (mut places, mut place) = ([LEAF_CAPACITY as u8; LEAF_CAPACITY], 0);
    for (shared, point) in places.iter_mut().zip(&theirs.points) {
        while mine.points.get(place).is_some_and(|own| own < point) {
            place += 1;
        }
        if mine.points.get(place) == Some(point) {
            *shared = place as u8;
        }
    }
    places
}

/// What a list is to hold.
#[derive(Clone, Copy)]
pub struct Terms {
    /// The features whose boxes are within this of each other, in m.
    pub range: f32,
    /// Whether both patches are in one component.
    pub are_joined: bool,
    /// Whether the second is of a solid collider, and whether the first is fast enough to pierce that.
    pub is_solid: bool,
    pub is_swept: bool,
}

#[derive(Default)]
pub struct Candidates {
    first: List,
    /// Those of each patch that the list was made with, and a bit for each point at which that mattered.
    creases: [u128; 2],
    gates: [u128; 2],
}

impl Candidates {
    pub fn clear(&mut self, pool: &mut Pool) {
        pool.take_back(&mut self.first);
    }

    /// Whether it has all that could touch if the patches had these creases.
    #[inline(always)]
    pub fn allow_for(&self, creases: [u128; 2]) -> bool {
        (creases[0] & self.gates[0]) | (creases[1] & self.gates[1]) == 0
    }

    /// Makes the list anew.
    #[inline(always)]
    pub fn list<L: Lanes>(&mut self, cpu: L::Cpu, [mine, theirs]: [Side; 2], terms: Terms, scratch: &mut Scratch) {
        let (Terms { range, are_joined, is_solid, is_swept }, boxes) = (terms, &mut scratch.boxes);
        self.clear(&mut scratch.pool);
        let mut end = &mut self.first;
        (self.creases, self.gates) = ([mine.creases, theirs.creases], [0; 2]);
        let edges = &mut scratch.edges;
        edges.clear();
        edges.extend(smooth_edges([mine, theirs]));
        for &[own, other] in edges.iter() {
            self.gates[0] |= 1 << own;
            self.gates[1] |= 1 << other;
        }
        let is_one_mesh = mine.patch.shape == theirs.patch.shape;
        let is_one_leaf = is_one_mesh && mine.patch.leaf == theirs.patch.leaf;
        let has_bones = is_one_mesh && mine.mesh.has_bones();
        let shared = is_one_mesh.then(|| shared_points([mine.leaf, theirs.leaf]));
        let thinning = if is_one_mesh { mine.mesh.thinning } else { 0.0 };
        let range = range - thinning;
        let their_bounds = theirs.patch.bounds.padded(range);
        for (kinds, [my_kind, their_kind]) in (0..).zip(TOUCHING_KINDS) {
            let my_features = mine.mesh.features_of(mine.leaf, my_kind);
            let their_features = theirs.mesh.features_of(theirs.leaf, their_kind);
            if my_features.is_empty() || is_one_leaf && kinds == FACE_FIRST {
                continue;
            }
            boxes.fill(theirs.patch, their_features, range, &mine.patch.bounds);
            if boxes.count == 0 {
                continue;
            }
            // For each point of theirs and of mine, a bit for each of those features that has it; and for each of mine, a bit for
            // each that is a smooth edge away.
            let [their_users, users, neighbours] = &mut scratch.masks;
            users[..mine.leaf.points.len()].fill(0);
            neighbours[..mine.leaf.points.len()].fill(0);
            if let Some(shared) = &shared {
                their_users[..theirs.leaf.points.len()].fill(0);
                let mut loose = 0;
                for (bit, &place) in boxes.places[..boxes.count].iter().enumerate() {
                    let feature = &their_features[usize::from(place)];
                    feature.in_leaf.iter().for_each(|&point| their_users[usize::from(point)] |= 1 << bit);
                    loose |= u128::from(feature.loose) << bit;
                }
                for (&own, &theirs) in shared[..theirs.leaf.points.len()].iter().zip(their_users.iter()) {
                    users[usize::from(own)] = theirs;
                }
                edges.iter().for_each(|&[own, other]| neighbours[own] |= their_users[other] & !loose);
            }
            let mut block = Block::new(kinds, are_joined);
            for (place, feature) in (0..).zip(my_features) {
                let is_backstop = is_solid && feature.is_point();
                let bounds = mine.patch.bounds_of(feature);
                if is_backstop && !is_swept || !bounds.overlaps(&their_bounds) {
                    continue;
                }
                let [a, b, c] = feature.in_leaf.map(usize::from);
                let mut hits = boxes.overlapping::<L>(cpu, bounds) & !(users[a] | users[b] | users[c]);
                if !feature.loose {
                    hits &= !(neighbours[a] | neighbours[b] | neighbours[c]);
                }
                if is_one_leaf && kinds == EDGES {
                    // Every edge of a leaf is near that leaf, so its bit is its place.
                    hits &= u128::MAX << place;
                }
                while hits != 0 {
                    let other_place = boxes.places[hits.trailing_zeros() as usize];
                    hits &= hits - 1;
                    let other = &their_features[usize::from(other_place)];
                    let pair = FeaturePair { kinds, features: [feature, other] };
                    if pair.is_redundant() || has_bones && mine.mesh.are_jointed(pair.features) {
                        continue;
                    }
                    let radius = (feature.radius + other.radius - thinning) * if is_backstop { BACKSTOP } else { 1.0 };
                    block.push(pair, [place, other_place], radius);
                    if usize::from(block.count) == MAX_WIDTH {
                        end = scratch.pool.append(&block, end);
                        block = Block::new(kinds, are_joined);
                    }
                }
            }
            if block.count > 0 {
                end = scratch.pool.append(&block, end);
            }
        }
    }

    /// Measures those that are due, for patches whose `travel` so far is about to reach `horizon`. Tells of each that may touch, by
    /// its kinds, indices, radius and distance. Returns the travel at which the next is due. All are in m.
    #[inline(always)]
    pub fn measure<L: Lanes>(
        &mut self,
        cpu: L::Cpu,
        sides: [Side; 2],
        [travel, horizon]: [f32; 2],
        scratch: &mut Scratch,
        mut tell: impl FnMut(u8, [u32; 2], f32, f32),
    ) -> f32 {
        if self.first.is_none() {
            return f32::MAX;
        }
        let bench = &mut scratch.bench;
        bench.load(sides);
        // What is found must not depend on when the list was made.
        let has_uncreased = (self.creases[0] & !sides[0].creases) | (self.creases[1] & !sides[1].creases) != 0;
        let mut earliest = f32::MAX;
        let mut rest = self.first.as_deref_mut();
        while let Some(Page { blocks, dues, next }) = rest {
            rest = next.as_deref_mut();
            blocks.iter().zip(&*dues).filter(|(_, due)| **due <= horizon).for_each(|(block, _)| block.fetch());
            for (block, due) in blocks.iter_mut().zip(dues) {
                while *due <= horizon {
                    let Measurement { near, due: next_due } = block.measure::<L>(cpu, bench, [travel, horizon]);
                    // A change of radius calls for another measurement.
                    if near & block.unchecked != 0 && block.check(near & block.unchecked, sides) {
                        continue;
                    }
                    for lane in ones(near.into()) {
                        let indices = block.indices(lane, sides);
                        if !(has_uncreased && are_smoothly_joined(sides, block.kinds, indices)) {
                            tell(block.kinds, indices, block.radius[lane], bench.distances[lane]);
                        }
                    }
                    *due = next_due;
                    break;
                }
                earliest = earliest.smaller(*due);
            }
        }
        earliest
    }
}
