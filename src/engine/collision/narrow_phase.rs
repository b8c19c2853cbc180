//! Goes through the [pairs of patches](super::patch_pair) in a substep: renews the lists that are spent, and measures what is due on them.

use super::candidates::{Scratch, Terms};
use super::collider::Solidity;
use super::member::Shapes;
use super::patch_pair::{Leaves, PatchPair};
use super::patches::Patches;
use super::separation::room_between;
use super::{Now, kinship};
use crate::engine::simd::{Kernel, Lanes, prefetch};

/// A list is made to last this many drifts like the coming one, with a range of at least and at most these shares of the spacing.
const LISTED_DRIFTS: f32 = 16.0;
const LEAST_RANGE: f32 = 0.05;
const MOST_RANGE: f32 = 0.35;

/// Patches that a plane parts for this many such drifts have an empty list, whose range is the room between them.
const PARTED_DRIFTS: f32 = 2.0;

/// Rounding may misplace a point by this share of its distance from the origin.
const ROUNDING: f32 = 2e-6;

/// Two features that may touch in the coming drift. They are found in this type's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Features {
    pub leaves: Leaves,
    /// As in a [`FeaturePair`](super::FeaturePair).
    pub kinds: u8,
    pub indices: [u32; 2],
}

#[derive(Clone, Copy)]
pub struct Found {
    pub features: Features,
    /// The distance between their cores when they touch, and before the drift, in m.
    pub radius: f32,
    pub distance: f32,
}

/// Finds what may touch in the coming drift, among some pairs.
pub struct NarrowPhase<'a> {
    pub pairs: &'a mut [PatchPair],
    pub patches: &'a Patches,
    pub shapes: &'a Shapes,
    pub now: Now<'a>,
    pub scratch: &'a mut Scratch,
    pub found: &'a mut Vec<Found>,
    /// Working space.
    pub due_pairs: &'a mut Vec<DuePair>,
}

/// A pair whose list has candidates to be measured.
#[derive(Clone, Copy)]
pub struct DuePair {
    /// Among the pairs.
    place: usize,
    /// How far its patches may move relative to each other in the coming drift, in m.
    closing: f32,
    /// Whether the list must first be made again, and what its [`PatchPair::is_swept`] is to be.
    is_spent: bool,
    is_swept: bool,
}

impl Kernel for NarrowPhase<'_> {
    type Output = ();

    /// Few pairs are due, and what they need is seldom in the cache. So they are picked out first, and it is asked for ahead of them.
    #[inline(always)]
    fn run<L: Lanes>(mut self, cpu: L::Cpu) {
        let are_many = self.patches.are_many();
        self.due_pairs.clear();
        for place in 0..self.pairs.len() {
            let Some(due) = self.follow::<L>(cpu, place) else { continue };
            if are_many {
                self.pairs[place].prefetch_first(due, self.patches, self.shapes);
            }
            self.due_pairs.push(due);
        }
        self.scratch.bench.clear();
        for turn in 0..self.due_pairs.len() {
            if are_many && let Some(&later) = self.due_pairs.get(turn + 2) {
                self.pairs[later.place].prefetch_second(later, self.patches, self.shapes);
            }
            if are_many && let Some(&next) = self.due_pairs.get(turn + 1) {
                self.pairs[next.place].prefetch_third(next, self.patches, self.shapes);
            }
            self.search::<L>(cpu, self.due_pairs[turn]);
        }
    }
}

impl NarrowPhase<'_> {
    /// Adds to the travel of the pair at this place. `None` if nothing on its list can touch in the coming drift.
    #[inline(always)]
    fn follow<L: Lanes>(&mut self, cpu: L::Cpu, place: usize) -> Option<DuePair> {
        let pair = &mut self.pairs[place];
        let [first, second] =
            [&self.patches.all[pair.patches[0] as usize], &self.patches.all[pair.patches[1] as usize]];
        if pair.travel <= pair.range {
            pair.travel += first.moved.less(second.moved).reach();
        }
        let steps = first.steps.less(second.steps);
        let may_touch =
            (first.is_fresh | second.is_fresh) && first.bounds.less(second.bounds).swept(steps).holds_origin();
        if pair.are_adjacent && (first.normals.have_changed | second.normals.have_changed) {
            pair.is_smooth = first.normals.are_smooth_with::<L>(cpu, &second.normals);
        }
        if !may_touch || pair.is_smooth {
            return None;
        }
        let is_swept = pair.solidity != Solidity::Hollow && {
            let collider = self.shapes.as_collider(second.shape, self.now.context);
            collider.can_be_pierced(f64::from(first.steps.reach()) / self.now.duration, 2.0 * self.now.duration)
        };
        if pair.solidity == Solidity::Blunt && !is_swept {
            return None;
        }
        let closing = steps.reach() + ROUNDING * (1.0 + first.bounds.union(second.bounds).reach());
        let is_in_range = pair.travel + closing <= pair.range;
        let is_spent =
            !is_in_range || pair.is_swept != is_swept || !pair.candidates.allow_for(pair.creases(self.patches));
        let can_wait = !is_spent && pair.travel + closing < pair.earliest;
        (!can_wait).then_some(DuePair { place, closing, is_spent, is_swept })
    }

    #[inline(always)]
    fn search<L: Lanes>(&mut self, cpu: L::Cpu, DuePair { place, closing, is_spent, is_swept }: DuePair) {
        let pair = &mut self.pairs[place];
        let sides = pair.sides(self.patches, self.shapes);
        self.scratch.bench.load_positions::<L>(cpu, sides);
        if is_spent {
            let spacing = sides[0].mesh.spacing as f32;
            let room =
                if pair.are_adjacent { 0.0 } else { room_between::<L>(cpu, sides, &self.scratch.bench.positions) };
            if room > PARTED_DRIFTS * closing {
                pair.candidates.clear(&mut self.scratch.pool);
                (pair.travel, pair.range, pair.earliest, pair.is_swept) = (0.0, room, f32::MAX, is_swept);
                return;
            }
            let range = closing + (LISTED_DRIFTS * closing + LEAST_RANGE * spacing).min(MOST_RANGE * spacing);
            let (are_joined, is_solid) =
                (self.shapes.are_joined(pair.leaves.shapes), pair.solidity != Solidity::Hollow);
            pair.candidates.list::<L>(cpu, sides, Terms { range, are_joined, is_solid, is_swept }, self.scratch);
            (pair.travel, pair.range, pair.is_swept) = (0.0, range, is_swept);
        }
        let leaves = pair.leaves;
        let tell = |kinds, indices, radius, distance| {
            self.found.push(Found { features: Features { leaves, kinds, indices }, radius, distance })
        };
        pair.earliest =
            pair.candidates.measure::<L>(cpu, sides, [pair.travel, pair.travel + closing], self.scratch, tell);
    }
}

impl PatchPair {
    /// Memory is asked for in three steps, since each says where the next is. The first is as soon as the pair is found to be due.
    #[inline(always)]
    fn prefetch_first(&self, due: DuePair, patches: &Patches, shapes: &Shapes) {
        self.candidates.prefetch_page();
        if due.is_spent {
            self.sides(patches, shapes).iter().for_each(|side| prefetch(side.leaf));
        }
    }

    /// While the last pair but one before it is searched.
    #[inline(always)]
    fn prefetch_second(&self, due: DuePair, patches: &Patches, shapes: &Shapes) {
        let sides = self.sides(patches, shapes);
        sides.iter().for_each(|side| prefetch(&side.patch.slots[..]));
        if due.is_spent {
            sides.iter().for_each(|side| side.mesh.prefetch_lanes(side.leaf));
            kinship::prefetch_borders(sides);
        }
    }

    /// While the last before it is.
    #[inline(always)]
    fn prefetch_third(&self, due: DuePair, patches: &Patches, shapes: &Shapes) {
        // A new list is written over the old one's blocks.
        self.candidates.prefetch_blocks(if due.is_spent { f32::MAX } else { self.travel + due.closing });
        if due.is_spent {
            kinship::prefetch_relatives(self.sides(patches, shapes));
        }
    }
}
