//! Pairs of features that may touch, side by side in vector lanes, and measuring them.

use super::distance::{Closing, Nearest};
use super::feature_pair::{EDGES, FeaturePair, TOUCHING_KINDS, arrange};
use super::gap::Meeting;
use super::member::Shapes;
use super::mesh::{CollisionMesh, Leaf};
use super::patches::Patch;
use super::reach_of;
use crate::engine::simd::{Column, Lanes, MAX_WIDTH, Quad, Triple};

/// Features that move by less than this share of their distance in a drift cannot pass each other.
pub const SLOW: f32 = 0.5;

/// One of the two patches that a list is between.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub patch: &'a Patch,
    pub mesh: &'a CollisionMesh,
    pub leaf: &'a Leaf,
    /// As in [`Patches::creases`](super::patches::Patches::creases).
    pub creases: u128,
}

impl<'a> Side<'a> {
    #[inline(always)]
    pub fn new(patch: &'a Patch, creases: u128, shapes: &'a Shapes) -> Self {
        let mesh = shapes.mesh(patch.shape);
        Self { patch, mesh, creases, leaf: &mesh.leaves[patch.leaf as usize] }
    }
}

/// Candidates of one kind, one in each lane.
#[derive(Clone, Copy)]
pub struct Block {
    /// The distance between each one's cores when they touch, and how near they must come to be found, in m.
    pub radius: Column,
    reach: Column,
    /// Of its four points: places in [`Bench::positions`].
    points: [[u8; MAX_WIDTH]; 4],
    /// Of its two features, each in its own leaf.
    places: [[u8; MAX_WIDTH]; 2],
    /// A bit for each that is of two faces' edges, and for each whose radius has yet to allow for how near they are at rest.
    on_rims: u16,
    pub unchecked: u16,
    pub kinds: u8,
    pub count: u8,
}

pub struct Measurement {
    /// A bit for each that the coming drift may bring within reach.
    pub near: u16,
    /// None can touch before their patches' travel reaches this, in m.
    pub due: f32,
}

impl Block {
    #[inline(always)]
    pub fn new(kinds: u8, are_joined: bool) -> Self {
        let (points, places) = Default::default();
        Self {
            radius: [NEVER; MAX_WIDTH],
            reach: [NEVER; MAX_WIDTH],
            points,
            places,
            on_rims: 0,
            unchecked: if are_joined { u16::MAX } else { 0 },
            kinds,
            count: 0,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, pair: FeaturePair, places: [u8; 2], radius: f32) {
        let (lane, [mine, theirs]) = (usize::from(self.count) % MAX_WIDTH, pair.features);
        let [a, b, c] = theirs.in_leaf;
        let points = arrange(pair.kinds, mine.in_leaf, [a | SECOND, b | SECOND, c | SECOND]);
        for (column, point) in self.points.iter_mut().zip(points) {
            column[lane] = point;
        }
        (self.places[0][lane], self.places[1][lane]) = (places[0], places[1]);
        (self.radius[lane], self.reach[lane]) = (radius, reach_of(radius));
        self.on_rims |= u16::from(pair.is_on_rims()) << lane;
        self.count += 1;
    }

    /// For patches that have travelled this far.
    #[inline(always)]
    pub fn measure<L: Lanes>(&self, cpu: L::Cpu, bench: &mut Bench, [travel, horizon]: [f32; 2]) -> Measurement {
        let (count, mut room, mut near) = (usize::from(self.count), [f32::MAX; MAX_WIDTH], 0);
        for first in (0..count).step_by(L::WIDTH) {
            let positions = self.read::<L>(cpu, &bench.positions, first);
            let nearest = match self.kinds {
                EDGES => Nearest::of_edges(cpu, positions),
                _ => Nearest::of_corner_and_face(cpu, positions),
            };
            let reach = L::load(cpu, &self.reach[first..]);
            (nearest.distance - reach).store(&mut room[first..]);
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
        for half in [8, 4, 2, 1] {
            for lane in 0..half {
                room[lane] = room[lane].smaller(room[lane + half]);
            }
        }
        Measurement { near, due: travel + room[0] }
    }

    /// Starts it on its way from memory, so that several can be on theirs at once.
    #[inline(always)]
    pub fn fetch(&self) {
        std::hint::black_box((self.reach[0], self.reach[MAX_WIDTH - 1], self.points[3][0], self.kinds));
    }

    /// Something of each one's four points, for the lanes from `first` on.
    #[inline(always)]
    fn read<L: Lanes>(&self, cpu: L::Cpu, quads: &[Quad; 256], first: usize) -> [Triple<L>; 4] {
        let mut read = [Triple::zero(cpu); 4];
        for (read, points) in read.iter_mut().zip(&self.points) {
            let points = &points[first..][..L::WIDTH];
            let quads = L::gather(
                cpu,
                #[inline(always)]
                |lane| quads[usize::from(points[lane])],
            );
            *read = Triple::split(quads).0;
        }
        read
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
            self.reach[lane] = reach_of(self.radius[lane]);
        }
        self.unchecked &= !lanes;
        self.radius != before
    }
}

/// The places of the bits that are set, from the lowest.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

/// The radius of a spare lane, and of features that never touch.
const NEVER: f32 = -1e30;

/// Where the second patch's points start on a [`Bench`].
const SECOND: u8 = 128;

/// Where blocks are measured.
#[repr(align(64))]
pub struct Bench {
    /// Of both patches' points. Any byte is a place here, so that reading needs no check.
    positions: [Quad; 256],
    steps: [Quad; 256],
    /// Of the block that was last measured, in m.
    pub distances: Column,
}

impl Default for Bench {
    fn default() -> Self {
        Self { positions: [[0.0; 4]; 256], steps: [[0.0; 4]; 256], distances: Column::default() }
    }
}

impl Bench {
    #[inline(always)]
    pub fn load(&mut self, sides: [Side; 2]) {
        for (side, first) in sides.iter().zip([0, usize::from(SECOND)]) {
            let own = self.positions[first..].iter_mut().zip(&mut self.steps[first..]);
            for ((position, step), slot) in own.zip(&side.patch.slots) {
                (*position, *step) = (slot.position, slot.step);
            }
        }
    }
}
