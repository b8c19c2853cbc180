//! Pairs of features that may touch, side by side in vector lanes, and measuring them.

use super::distance::{Closing, Nearest};
use super::feature_lanes::{FeatureBlock, FeatureLanes, LeafSet};
use super::feature_pair::{EDGES, FeaturePair, TOUCHING_KINDS, are_on_rims, arrange};
use super::gap::Meeting;
use super::member::Shapes;
use super::mesh::{CollisionMesh, Leaf};
use super::patches::{Patch, Patches};
use super::reach_of;
use crate::engine::simd::{Column, Lanes, Lookup, MAX_WIDTH, Triple, ones};

/// Features that move by less than this share of their distance in a drift cannot pass each other.
pub const SLOW: f32 = 0.5;

/// Against a solid collider, a corner is only a backstop. At this share of its radius, it leaves slow nodes to their own pass.
pub const BACKSTOP: f32 = 0.5;

/// The radius of a spare lane, and of features that never touch.
const NEVER: f32 = -1e30;

/// One of the two patches that a list is between.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// Its place among the patches.
    pub number: u32,
    pub patch: &'a Patch,
    pub mesh: &'a CollisionMesh,
    pub leaf: &'a Leaf,
    /// As in [`Patches::creases`].
    pub creases: LeafSet,
}

impl<'a> Side<'a> {
    #[inline(always)]
    pub fn new(number: u32, creases: LeafSet, patches: &'a Patches, shapes: &'a Shapes) -> Self {
        let patch = &patches.all[number as usize];
        let mesh = shapes.mesh(patch.shape);
        Self { number, patch, mesh, creases, leaf: &mesh.leaves[patch.leaf as usize] }
    }
}

/// Candidates of one kind, one in each lane.
#[repr(C, align(64))]
pub struct Block {
    /// The distance between each one's cores when they touch, in m.
    pub radius: Column,
    /// Of its four points, each in its own leaf.
    points: [[u8; MAX_WIDTH]; 4],
    /// Of its two features, each in its own leaf.
    places: [[u8; MAX_WIDTH]; 2],
    /// A bit for each that is of two faces' edges, and for each whose radius has yet to allow for how near they are at rest.
    on_rims: u16,
    pub unchecked: u16,
    pub kinds: u8,
    count: u8,
}

pub struct Measurement {
    /// A bit for each that the coming drift may bring within reach.
    pub near: u16,
    /// None can touch before their patches' travel reaches this, in m.
    pub due: f32,
}

/// What the candidates of a list's blocks have in common.
#[derive(Clone, Copy)]
pub struct Pairing {
    pub kinds: u8,
    /// As in [`Terms`](super::candidates::Terms) and [`CollisionMesh::thinning`].
    pub are_joined: bool,
    pub is_solid: bool,
    pub thinning: f32,
}

/// Candidates on their way into a block.
#[derive(Default)]
pub struct Queue {
    /// Of each patch: their features, and the places of those in its leaf.
    features: [FeatureBlock; 2],
    places: [[u8; MAX_WIDTH]; 2],
    pub count: usize,
}

impl Queue {
    /// Adds the features that are at these places among each leaf's.
    #[inline(always)]
    pub fn push(&mut self, places: [usize; 2], leaves: [FeatureLanes; 2]) {
        for side in 0..2 {
            let (feature, radius) = leaves[side].at(places[side]);
            self.features[side].set(self.count, feature, radius);
            self.places[side][self.count] = places[side] as u8;
        }
        self.count += 1;
    }
}

impl Default for Block {
    fn default() -> Self {
        let (points, places) = Default::default();
        Self { radius: [NEVER; MAX_WIDTH], points, places, on_rims: 0, unchecked: 0, kinds: 0, count: 0 }
    }
}

impl Block {
    /// Makes it that of the candidates in a queue, and empties that.
    #[inline(always)]
    pub fn fill(&mut self, Pairing { kinds, are_joined, is_solid, thinning }: Pairing, queue: &mut Queue) {
        let (count, [mine, theirs], mut on_rims) = (std::mem::take(&mut queue.count), &queue.features, 0);
        for lane in 0..MAX_WIDTH {
            let share = if is_solid & mine.features[lane].is_point() { BACKSTOP } else { 1.0 };
            let radius = (mine.radii[lane] + theirs.radii[lane] - thinning) * share;
            self.radius[lane] = if lane < count { radius } else { NEVER };
            let are_loose = [mine.features[lane].is_loose(), theirs.features[lane].is_loose()];
            on_rims |= u16::from(are_on_rims(kinds, are_loose)) << lane;
        }
        let [my_points, their_points] =
            [[mine.points(0), mine.points(1), mine.points(2)], [theirs.points(0), theirs.points(1), theirs.points(2)]];
        (self.points, self.places) = (arrange(kinds, my_points, their_points), queue.places);
        (self.on_rims, self.unchecked) = (on_rims, if are_joined { u16::MAX } else { 0 });
        (self.kinds, self.count) = (kinds, count as u8);
    }

    /// For patches that have travelled this far.
    #[inline(always)]
    pub fn measure<L: Lanes>(&self, cpu: L::Cpu, bench: &mut Bench, [travel, horizon]: [f32; 2]) -> Measurement {
        let (count, mut room, mut near) = (usize::from(self.count), L::splat(cpu, f32::MAX), 0);
        for first in (0..count).step_by(L::WIDTH) {
            let positions = self.read::<L>(cpu, &bench.positions, first);
            let nearest = match self.kinds {
                EDGES => Nearest::of_edges(cpu, positions),
                _ => Nearest::of_corner_and_face(cpu, positions),
            };
            let reach = reach_of(cpu, L::load(cpu, &self.radius[first..]));
            room = (nearest.distance - reach).smaller(room);
            if !L::any((nearest.distance - reach).less(L::splat(cpu, horizon - travel))) {
                continue;
            }
            nearest.distance.store(&mut bench.distances[first..]);
            let steps = self.read::<L>(cpu, &bench.steps, first);
            let Closing { least_gap, travel } = match self.kinds {
                EDGES => nearest.after(cpu, Meeting::EdgeOnEdge, positions, steps),
                _ => nearest.after(cpu, Meeting::CornerOnFace, positions, steps),
            };
            let is_left_to_corners = L::both(nearest.is_at_an_end, travel.less(nearest.distance * L::splat(cpu, SLOW)));
            near |= (L::bits(least_gap.less(reach)) << first) as u16
                & !((L::bits(is_left_to_corners) << first) as u16 & self.on_rims);
        }
        // Spare lanes have whatever points the queue last held.
        Measurement { near: near & ((1_u32 << count) - 1) as u16, due: travel + room.least() }
    }

    /// Something of each one's four points, for the lanes from `first` on.
    #[inline(always)]
    fn read<L: Lanes>(&self, cpu: L::Cpu, [mine, theirs]: &[Lookup; 2], first: usize) -> [Triple<L>; 4] {
        let [a, b, c, d] = arrange(self.kinds, [mine; 3], [theirs; 3]);
        [
            a.get(cpu, &self.points[0][first..]),
            b.get(cpu, &self.points[1][first..]),
            c.get(cpu, &self.points[2][first..]),
            d.get(cpu, &self.points[3][first..]),
        ]
    }

    #[inline(always)]
    pub fn indices(&self, lane: usize, sides: [Side; 2]) -> [u32; 2] {
        let kinds = TOUCHING_KINDS[usize::from(self.kinds)];
        let index = |side: usize| sides[side].leaf.features[kinds[side]].start + u32::from(self.places[side][lane]);
        [index(0), index(1)]
    }

    /// Gives these lanes the radius that their distance at rest allows. Returns whether any changed.
    #[inline(never)]
    pub fn check(&mut self, lanes: u16, sides: [Side; 2]) -> bool {
        let (meshes, before) = ([sides[0].mesh, sides[1].mesh], self.radius);
        for lane in ones(lanes.into()) {
            let radius = FeaturePair::of(meshes, self.kinds, self.indices(lane, sides)).radius_when_joined(meshes);
            self.radius[lane] = radius.map_or(NEVER, |radius| radius as f32);
        }
        self.unchecked &= !lanes;
        self.radius != before
    }
}

/// Where two patches' features are measured.
#[derive(Default)]
pub struct Bench {
    /// Of each one's points.
    pub positions: [Lookup; 2],
    steps: [Lookup; 2],
    /// The patches that those are of. Pairs come in order, so the first is often that of the last.
    placed: [Option<u32>; 2],
    moving: [Option<u32>; 2],
    /// Of the block that was last measured, in m.
    pub distances: Column,
}

impl Bench {
    /// After the patches have moved.
    pub fn clear(&mut self) {
        (self.placed, self.moving) = Default::default();
    }

    #[inline(always)]
    pub fn load_positions<L: Lanes>(&mut self, cpu: L::Cpu, sides: [Side; 2]) {
        for ((side, positions), placed) in sides.iter().zip(&mut self.positions).zip(&mut self.placed) {
            if placed.replace(side.number) != Some(side.number) {
                positions.fill::<L>(cpu, side.patch.slots.iter().map(|slot| slot.position));
            }
        }
    }

    #[inline(always)]
    pub fn load_steps<L: Lanes>(&mut self, cpu: L::Cpu, sides: [Side; 2]) {
        for ((side, steps), moving) in sides.iter().zip(&mut self.steps).zip(&mut self.moving) {
            if moving.replace(side.number) != Some(side.number) {
                steps.fill::<L>(cpu, side.patch.slots.iter().map(|slot| slot.step));
            }
        }
    }
}
