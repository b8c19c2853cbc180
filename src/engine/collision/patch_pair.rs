//! Two patches that are near each other, and the list of their features that may touch.
//!
//! The list is Verlet's (1967): it holds all that were within some range when it was made, and lasts until the patches' *relative*
//! motion has used that up. Each candidate on it is measured again only once that motion could have closed its own gap. Neither
//! changes what is found, so lists outlast a frame and a retry, and are in no snapshot.

use super::Now;
use super::candidate_block::Side;
use super::candidates::{Candidates, Scratch, Terms};
use super::collider::Solidity;
use super::member::Shapes;
use super::patches::Patches;
use crate::engine::simd::{Kernel, Lanes};

/// A list is made to last this many drifts like the coming one, with a range of at least and at most these shares of the spacing.
const LISTED_DRIFTS: f32 = 16.0;
const LEAST_RANGE: f32 = 0.05;
const MOST_RANGE: f32 = 0.35;

/// Rounding may misplace a point by this share of its distance from the origin.
const ROUNDING: f32 = 2e-6;

/// Two leaves. A body comes before a collider or a later body, and within a body the earlier leaf comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Leaves {
    pub shapes: [u32; 2],
    pub leaves: [u32; 2],
}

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

pub struct PatchPair {
    pub leaves: Leaves,
    pub patches: [u32; 2],
    pub solidity: Solidity,
    /// Whether they are one piece of surface, and whether that is too gently curved to touch itself.
    are_adjacent: bool,
    pub is_smooth: bool,
    /// Whether the list has corners against a solid collider, which they are fast enough to pierce.
    is_swept: bool,
    /// How far the patches may have moved relative to each other since the list was made, how far they may before it is spent, and
    /// the least `due` on it, in m.
    travel: f32,
    range: f32,
    earliest: f32,
    pub candidates: Candidates,
}

impl PatchPair {
    /// Before an attempt. One that blew up may have left a range so long that ordinary steps would be lost in its rounding.
    pub fn limit_range(&mut self, shapes: &Shapes) {
        let is_ordinary = f64::from(self.range) <= shapes.mesh(self.leaves.shapes[0]).spacing;
        if !is_ordinary {
            self.range = f32::MIN;
        }
    }

    pub fn new(leaves: Leaves, patches: [u32; 2], are_adjacent: bool) -> Self {
        Self {
            leaves,
            patches,
            solidity: Solidity::Hollow,
            are_adjacent,
            is_smooth: false,
            is_swept: false,
            travel: 0.0,
            range: f32::MIN,
            earliest: 0.0,
            candidates: Candidates::default(),
        }
    }
}

/// Finds what may touch in the coming drift, among some pairs.
pub struct NarrowPhase<'a> {
    pub pairs: &'a mut [PatchPair],
    pub patches: &'a Patches,
    pub shapes: &'a Shapes,
    pub now: Now<'a>,
    pub scratch: &'a mut Scratch,
    pub found: &'a mut Vec<Found>,
}

impl Kernel for NarrowPhase<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        self.scratch.bench.clear();
        for pair in self.pairs {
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
                continue;
            }
            let is_swept = pair.solidity != Solidity::Hollow && {
                let collider = &self.now.context.colliders[second.shape as usize - self.shapes.members.len()];
                collider.can_be_pierced(f64::from(first.steps.reach()) / self.now.duration, 2.0 * self.now.duration)
            };
            if pair.solidity == Solidity::Blunt && !is_swept {
                continue;
            }
            let closing = steps.reach() + ROUNDING * (1.0 + first.bounds.union(second.bounds).reach());
            let creases_of = |side: usize| {
                if first.shape == second.shape { self.patches.creases[pair.patches[side] as usize] } else { 0 }
            };
            let creases = [creases_of(0), creases_of(1)];
            let is_in_range = pair.travel + closing <= pair.range;
            let is_spent = !is_in_range || pair.is_swept != is_swept || !pair.candidates.allow_for(creases);
            if !is_spent && pair.travel + closing < pair.earliest {
                continue;
            }
            let side = |side: usize| Side::new(pair.patches[side], creases[side], self.patches, self.shapes);
            let sides = [side(0), side(1)];
            self.scratch.bench.load_positions::<L>(cpu, sides);
            if is_spent {
                let spacing = sides[0].mesh.spacing as f32;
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
}
