//! Lists the features of two patches that may touch, by their boxes.

use arrayvec::ArrayVec;

use super::block_list::{List, Page, Pool};
use super::candidate_block::{Bench, Measurement, Pairing, Queue, Side};
use super::feature_boxes::{FeatureBoxes, Overlaps, Placed};
use super::feature_lanes::LeafSet;
use super::feature_pair::{CORNER_FIRST, EDGES, FACE_FIRST, TOUCHING_KINDS};
use super::kinship::{Kinship, are_smoothly_joined};
use super::mesh::LEAF_CAPACITY;
use crate::engine::simd::{Lanes, MAX_WIDTH, ones, prefetch};

/// Working space.
#[derive(Default)]
pub struct Scratch {
    pub bench: Bench,
    pub pool: Pool,
    boxes: [FeatureBoxes; 2],
    overlaps: Overlaps,
    kinship: Kinship,
    queue: Queue,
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
    /// Of each patch, the points at which a crease could add to it.
    gates: [Folded; 2],
}

/// A [`LeafSet`] with its halves joined, which keeps a pair to one cache line. Few leaves have so many points that two share a bit,
/// and then a list is only made sooner.
type Folded = u64;

#[inline(always)]
fn folded(points: LeafSet) -> Folded {
    (points | points >> Folded::BITS) as Folded
}

impl Candidates {
    pub fn clear(&mut self, pool: &mut Pool) {
        pool.take_back(&mut self.first);
        self.gates = [0; 2];
    }

    /// Whether it has all that could touch if the patches had these creases.
    #[inline(always)]
    pub fn allow_for(&self, creases: [LeafSet; 2]) -> bool {
        (folded(creases[0]) & self.gates[0]) | (folded(creases[1]) & self.gates[1]) == 0
    }

    /// Asks for its first.
    #[inline(always)]
    pub fn prefetch_page(&self) {
        self.first.as_deref().into_iter().for_each(prefetch);
    }

    /// Asks for those of that page that are due by this travel, in m.
    #[inline(always)]
    pub fn prefetch_blocks(&self, horizon: f32) {
        self.first.iter().for_each(|page| page.prefetch(horizon));
    }

    /// Makes the list anew. The patches' positions must be on the bench.
    #[inline(always)]
    pub fn list<L: Lanes>(&mut self, cpu: L::Cpu, sides: [Side; 2], terms: Terms, scratch: &mut Scratch) {
        let ([mine, theirs], Terms { range, are_joined, is_solid, is_swept }) = (sides, terms);
        let Scratch { bench, pool, boxes: [my_boxes, their_boxes], overlaps, kinship, queue } = scratch;
        self.clear(pool);
        let are_kin = kinship.find(sides);
        self.gates = [folded(kinship.gates[0]), folded(kinship.gates[1])];
        let is_one_mesh = mine.patch.shape == theirs.patch.shape;
        let is_one_leaf = mine.number == theirs.number;
        let has_bones = is_one_mesh && mine.mesh.has_bones();
        let thinning = if is_one_mesh { mine.mesh.thinning } else { 0.0 };
        let range = range - thinning;
        // Corners and balls are then left to the nodes' own pass.
        let omits_points = is_solid && !is_swept;

        let mut end = &mut self.first;
        for (kinds, [my_kind, their_kind]) in (0..).zip(TOUCHING_KINDS) {
            if is_one_leaf && kinds == FACE_FIRST || omits_points && kinds == CORNER_FIRST {
                continue;
            }
            let features = [mine.mesh.lanes_of(mine.leaf, my_kind), theirs.mesh.lanes_of(theirs.leaf, their_kind)];
            let placed = |side: usize, kind: usize| Placed {
                features: features[side],
                corners: kind + 1,
                positions: &bench.positions[side],
            };
            their_boxes.fit::<L>(cpu, placed(1, their_kind), range, mine.patch.bounds);
            if their_boxes.near == 0 {
                continue;
            }
            my_boxes.fit::<L>(cpu, placed(0, my_kind), 0.0, theirs.patch.bounds.padded(range));
            let places: ArrayVec<u8, LEAF_CAPACITY> = ones(my_boxes.near).map(|place| place as u8).collect();
            overlaps.find::<L>(cpu, &places, my_boxes, their_boxes);

            let pairing = Pairing { kinds, are_joined, is_solid, thinning };
            for (&place, mut hits) in places.iter().zip(overlaps.each(their_boxes)) {
                let (feature, _) = features[0].at(place.into());
                if omits_points && feature.is_point() {
                    continue;
                }
                hits &= theirs.leaf.touchable_by(feature, their_kind);
                if are_kin {
                    hits &= !kinship.of(feature, their_kind);
                }
                if is_one_leaf && kinds == EDGES {
                    hits &= LeafSet::MAX << place;
                }
                if has_bones {
                    let (own, others) =
                        (mine.mesh.features_of(mine.leaf, my_kind), mine.mesh.features_of(theirs.leaf, their_kind));
                    let jointed =
                        ones(hits).filter(|&other| mine.mesh.are_jointed([&own[usize::from(place)], &others[other]]));
                    jointed.for_each(|other| hits &= !(1 << other));
                }
                for other_place in ones(hits) {
                    queue.push([place.into(), other_place], features);
                    if queue.count == MAX_WIDTH {
                        end = pool.append(
                            #[inline(always)]
                            |block| block.fill(pairing, queue),
                            end,
                        );
                    }
                }
            }
            if queue.count > 0 {
                end = pool.append(
                    #[inline(always)]
                    |block| block.fill(pairing, queue),
                    end,
                );
            }
        }
        if let Some(page) = &mut self.first {
            page.creases = [mine.creases, theirs.creases];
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
        let Some(creases) = self.first.as_ref().map(|page| page.creases) else { return f32::MAX };
        let bench = &mut scratch.bench;
        bench.load_steps::<L>(cpu, sides);
        // What is found must not depend on when the list was made.
        let has_uncreased = (creases[0] & !sides[0].creases) | (creases[1] & !sides[1].creases) != 0;
        let mut earliest = f32::MAX;
        let mut rest = self.first.as_deref_mut();
        while let Some(Page { blocks, dues, next, .. }) = rest {
            rest = next.as_deref_mut();
            rest.iter().for_each(|page| page.prefetch(horizon));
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
