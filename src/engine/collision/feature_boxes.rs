//! The boxes around a patch's features of one kind, side by side in vector lanes, and which of two such sets overlap.

use super::feature_lanes::{FeatureLanes, LeafSet};
use super::mesh::LEAF_CAPACITY;
use super::reach_of;
use crate::engine::simd::{Column, Lanes, Lookup, MAX_WIDTH, Triple};
use crate::geometry::RoughBounds;

const BLOCKS: usize = LEAF_CAPACITY / MAX_WIDTH;

#[derive(Default)]
#[repr(align(64))]
pub struct FeatureBoxes {
    lows: [[Column; 3]; BLOCKS],
    highs: [[Column; 3]; BLOCKS],
    /// Those that are near the other patch.
    pub near: LeafSet,
}

/// Some features, and where their points are.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub features: FeatureLanes<'a>,
    /// How many different points each has.
    pub corners: usize,
    pub positions: &'a Lookup,
}

/// For each feature of one set of boxes, those of another that it overlaps.
pub struct Overlaps([[u16; LeafSet::BITS as usize / MAX_WIDTH]; LEAF_CAPACITY]);

impl FeatureBoxes {
    /// Each box holds its feature's reach, and so many m more.
    #[inline(always)]
    pub fn fit<L: Lanes>(&mut self, cpu: L::Cpu, placed: Placed, margin: f32, other_patch: RoughBounds) {
        let [west, below, south, east, above, north] = other_patch.extents();
        let other = Lanewise {
            low: Triple::<L>::splat(cpu, [-west, -below, -south].into()),
            high: Triple::splat(cpu, [east, above, north].into()),
        };
        self.near = 0;
        for (block, features) in placed.features.blocks.iter().enumerate() {
            for first in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let mut low = placed.positions.get::<L>(cpu, &features.points(0)[first..]);
                let mut high = low;
                for corner in 1..placed.corners {
                    let point = placed.positions.get::<L>(cpu, &features.points(corner)[first..]);
                    low = Triple(low.0.smaller(point.0), low.1.smaller(point.1), low.2.smaller(point.2));
                    high = Triple(high.0.larger(point.0), high.1.larger(point.1), high.2.larger(point.2));
                }
                let padding = reach_of(cpu, L::load(cpu, &features.radii[first..])) + L::splat(cpu, margin);
                let padding = Triple(padding, padding, padding);
                let own = Lanewise { low: low - padding, high: high + padding };
                own.low.store(&mut self.lows[block], first);
                own.high.store(&mut self.highs[block], first);
                self.near |= LeafSet::from(own.overlaps(other)) << (block * MAX_WIDTH + first);
            }
        }
        self.near &= (1 << placed.features.count) - 1;
    }

    /// Of those from `place` on.
    #[inline(always)]
    fn load<L: Lanes>(&self, cpu: L::Cpu, place: usize) -> Lanewise<L> {
        let (block, lane) = (place / MAX_WIDTH, place % MAX_WIDTH);
        Lanewise { low: Triple::load(cpu, &self.lows[block], lane), high: Triple::load(cpu, &self.highs[block], lane) }
    }
}

impl Default for Overlaps {
    fn default() -> Self {
        Self([Default::default(); LEAF_CAPACITY])
    }
}

impl Overlaps {
    /// For those of `mine` that are at these `places`.
    #[inline(always)]
    pub fn find<L: Lanes>(&mut self, cpu: L::Cpu, places: &[u8], mine: &FeatureBoxes, theirs: &FeatureBoxes) {
        self.0[..places.len()].fill(Default::default());
        let (mut left, all_lanes) = (theirs.near, (1 << L::WIDTH) - 1);
        while left != 0 {
            let first = left.trailing_zeros() as usize / L::WIDTH * L::WIDTH;
            left &= !(all_lanes << first);
            let others = theirs.load::<L>(cpu, first);
            for (found, &place) in self.0.iter_mut().zip(places) {
                let own = mine.load::<f32>((), place.into()).splat::<L>(cpu);
                found[first / MAX_WIDTH] |= own.overlaps(others) << (first % MAX_WIDTH);
            }
        }
    }

    /// In the order of those places.
    #[inline(always)]
    pub fn each(&self, theirs: &FeatureBoxes) -> impl Iterator<Item = LeafSet> {
        let join = |later: LeafSet, &block: &u16| later << MAX_WIDTH | LeafSet::from(block);
        self.0.iter().map(move |blocks| blocks.iter().rfold(0, join) & theirs.near)
    }
}

/// A box in each lane.
#[derive(Clone, Copy)]
struct Lanewise<L> {
    low: Triple<L>,
    high: Triple<L>,
}

impl Lanewise<f32> {
    #[inline(always)]
    fn splat<L: Lanes>(self, cpu: L::Cpu) -> Lanewise<L> {
        let Self { low: Triple(a, b, c), high: Triple(x, y, z) } = self;
        Lanewise { low: Triple::splat(cpu, [a, b, c].into()), high: Triple::splat(cpu, [x, y, z].into()) }
    }
}

impl<L: Lanes> Lanewise<L> {
    /// A bit for each lane.
    #[inline(always)]
    fn overlaps(self, other: Self) -> u16 {
        L::bits(L::both(is_below(self.low, other.high), is_below(other.low, self.high))) as u16
    }
}

#[inline(always)]
fn is_below<L: Lanes>(a: Triple<L>, b: Triple<L>) -> L::Mask {
    L::both(L::both(a.0.less(b.0), a.1.less(b.1)), a.2.less(b.2))
}
