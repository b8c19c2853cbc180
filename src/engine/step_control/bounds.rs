//! What is known of a frame before it is tried.

use crate::engine::{SetReading, Settings};

/// At one substep, a braced body at rest sags by millimetres, and a short pendulum is loaded
/// enough to be damped. So a small body takes this many even if its tolerance does not ask...
const CHEAP_SUBSTEPS: f64 = 12.0;
/// ...as long as they come to no more than this many substeps of a link.
const CHEAP_WORK: f64 = 4000.0;

/// What a fall in a body's error says of the frames to come, and so how soon its substeps are dropped. From the soonest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loading {
    /// Its error came from a knock, which its own friction has taken, as in a limp skeleton that tumbles.
    Passing,
    /// It may be ringing.
    #[default]
    Unknown,
    /// A weight that has been jerked leaves its rope slack for a moment, and then loads it again.
    Returning,
}

#[derive(Clone, Copy, Default)]
pub struct StepBounds {
    /// The fewest substeps at which springs, drag and contact are accurate, in a frame of the usual length.
    pub accurate: f64,
    /// The fewest that a solid or a lone node needs to land in this frame. They say nothing of the next.
    pub for_landing: f64,
    /// The fewest at which springs can be plain forces.
    pub stable: f64,
    /// In any one rigid link, at the start.
    pub peak_strain: f64,
    /// How many links there are in the smallest component that has any, and no skeleton.
    pub size: Option<usize>,
    /// Whether a symmetric sweep differs from a forward one.
    pub order_matters: bool,
    /// Whether any error is excused.
    pub in_conflict: bool,
    /// Whether any node has been crushed into a collider.
    pub is_sunk: bool,
    /// `None` if nothing can take a set.
    pub set: Option<SetReading>,
    /// Whether something that can was pressed in the last frame, or in an attempt at this one; and whether such an attempt has gained energy.
    pub is_pressed: bool,
    pub has_gained: bool,
    /// Whether something that can bears a weight that is much heavier than its nodes, and whether that has snatched at it in such an attempt.
    pub has_weight: bool,
    pub is_snatched: bool,
    /// Whether that weight makes it sag.
    pub is_laden: bool,
    /// The greatest of any body.
    pub restitution: f64,
    /// `None` for no body at all.
    pub loading: Option<Loading>,
}

impl StepBounds {
    /// Of both components together.
    pub fn and(self, other: Self) -> Self {
        Self {
            accurate: self.accurate.max(other.accurate),
            for_landing: self.for_landing.max(other.for_landing),
            stable: self.stable.max(other.stable),
            peak_strain: self.peak_strain.max(other.peak_strain),
            size: self.size.into_iter().chain(other.size).min(),
            order_matters: self.order_matters || other.order_matters,
            in_conflict: self.in_conflict || other.in_conflict,
            is_sunk: self.is_sunk || other.is_sunk,
            set: SetReading::and(self.set, other.set),
            is_pressed: self.is_pressed || other.is_pressed,
            has_gained: self.has_gained || other.has_gained,
            has_weight: self.has_weight || other.has_weight,
            is_snatched: self.is_snatched || other.is_snatched,
            is_laden: self.is_laden || other.is_laden,
            restitution: self.restitution.max(other.restitution),
            loading: self.loading.max(other.loading),
        }
    }

    /// The fewest substeps to take, whatever the strain.
    pub(super) fn fewest(self, settings: &Settings) -> f64 {
        let cheap = self.size.map_or(1.0, |size| (CHEAP_WORK / size as f64).min(CHEAP_SUBSTEPS));
        self.needed(settings).max(settings.share * cheap)
    }

    /// Those that the frame would be inaccurate without.
    pub(super) fn needed(self, settings: &Settings) -> f64 {
        settings.share * self.accurate.max(self.for_landing)
    }
}
