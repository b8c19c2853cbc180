//! What can touch, and finding what does.
//!
//! Nodes meet the solid colliders in [`nodes`], in vector lanes, at the end of each substep. Everything else is a pair of features of
//! two [collision meshes](mesh), which the [`Finder`] finds for the [contact solver](super::contact): links and faces, meshes, body
//! against body, and nodes so fast that they must be swept.

mod block_list;
mod body;
mod cache;
mod candidate_block;
mod candidates;
mod collider;
mod collider_tree;
mod creases;
mod distance;
mod feature_boxes;
mod feature_lanes;
mod feature_pair;
mod finder;
mod gap;
#[cfg(feature = "gpu")]
pub mod gpu;
mod kinship;
mod member;
mod mesh;
mod motion;
mod narrow_phase;
mod nearby;
mod nodes;
mod outline;
mod overlap;
mod patch_pair;
mod patches;
mod separation;
mod sift;
mod solid;
mod star;
mod swept_bvh;
mod topology;
mod touch;

pub use body::Body;
pub use cache::{CachedContact, ContactCache, Key, SUSPECT};
pub use candidate_block::{BACKSTOP, SLOW};
pub use collider::Collider;
pub use collider_tree::ColliderTree;
pub use distance::Nearest;
pub use feature_pair::{FACE_FIRST, FeaturePair, TOUCHING_KINDS};
pub use finder::Finder;
pub use gap::{Four, Gap, Meeting, moved};
pub use member::{Carrier, Shapes};
pub use mesh::{CollisionMesh, FACE, Feature, LEAF_SIZE};
pub use narrow_phase::Features;
pub use nearby::{Hit, Nearby};
pub use nodes::Depths;
pub use outline::{Kin, Outline};
pub use overlap::{SHALLOW_DEPTH, Still, are_interpenetrating, way_out};
pub use patch_pair::Leaves;
pub use patches::Scope;
pub use solid::Solid;
pub use swept_bvh::{Posed, SweptBvh};
pub use touch::{Tally, Touch};
#[cfg(feature = "gpu")]
pub use {cache::EASING_RATE, cache::LEAST_EASING_SPEED, gap::STRIDES};

use super::simd::Lanes;
use super::{StepContext, Substep};

/// An impact slower than this does not bounce, in m/s. Bouncing would otherwise never end.
pub const SLOWEST_BOUNCE: f64 = 0.1;

/// Things this near each other touch, whatever rounding says, in m.
pub const TOUCHING: f64 = 1e-6;

/// Features are found when they are within this share of their radius of touching, so that a slight push from elsewhere
/// does not take them by surprise. A push of the second share is a jolt, after which they are looked for again.
const SPECULATIVE_SHARE: f32 = 0.05;
const JOLT_SHARE: f32 = 0.5;

/// Neither is more than this, in m.
const MOST_SPECULATIVE_GAP: f32 = 2e-3;

/// How near features of this radius must come to be found, in m.
#[inline(always)]
fn reach_of<L: Lanes>(cpu: L::Cpu, radius: L) -> L {
    radius + (L::splat(cpu, SPECULATIVE_SHARE) * radius).smaller(L::splat(cpu, MOST_SPECULATIVE_GAP))
}

/// How far a point of a feature of this radius may stray before its contacts are looked for again, in m. Two features that were not
/// found can then close only half of the gap that they had.
#[inline(always)]
pub fn leeway_of(radius: f32) -> f32 {
    0.5 * (SPECULATIVE_SHARE * radius).smaller(0.5 * MOST_SPECULATIVE_GAP)
}

/// How large a change of step is a jolt to a feature of this radius, in m.
#[inline(always)]
pub fn jolt_of(radius: f32) -> f32 {
    (JOLT_SHARE * radius).smaller(MOST_SPECULATIVE_GAP)
}

/// The substep that is being solved.
#[derive(Clone, Copy)]
pub struct Now<'a> {
    pub substep: Substep,
    /// When its drift starts, in s from the start of the frame, and how long it lasts.
    pub start: f64,
    pub duration: f64,
    pub context: &'a StepContext<'a>,
}

impl Now<'_> {
    fn end(&self) -> f64 {
        self.start + self.duration
    }
}
