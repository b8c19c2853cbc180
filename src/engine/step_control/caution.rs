//! The methods that a frame falls back on when it is unstable, and the way back from them.

use serde::{Deserialize, Serialize};

use super::StepBounds;
use crate::engine::Sweep;

/// From the fastest method to the one that cannot explode.
const LEVELS: [Level; 4] = [
    Level { sweep: Sweep::Forward, regularisation: 1e-4 },
    Level { sweep: Sweep::Symmetric, regularisation: 1e-4 },
    Level { sweep: Sweep::Symmetric, regularisation: 0.02 },
    Level { sweep: Sweep::Symmetric, regularisation: 0.5 },
];

struct Level {
    sweep: Sweep,
    regularisation: f32,
}

const SYMMETRIC: u8 = 1;
const SAFEST: u8 = LEVELS.len() as u8 - 1;

/// Frames for which a more cautious method is kept, once it was needed.
const CAUTIOUS_FRAMES: u32 = 30;
/// Over the last of those, regularisation falls to the next method's. Softened links that were stiffened at once would snatch their load.
const STIFFENING_FRAMES: u32 = 20;

/// The greater is the more careful.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Caution {
    /// An index into the methods.
    pub level: u8,
    /// Until a less cautious one is tried.
    frames_left: u32,
}

impl Caution {
    pub const SYMMETRIC: Self = Self::at(SYMMETRIC);

    const fn at(level: u8) -> Self {
        Self { level, frames_left: CAUTIOUS_FRAMES }
    }

    pub fn is_valid(self) -> bool {
        self.level <= SAFEST
    }

    /// Whether links are softened.
    pub fn is_last_resort(self) -> bool {
        self.level > SYMMETRIC
    }

    pub fn is_safest(self) -> bool {
        self.level == SAFEST
    }

    pub fn sweep(self) -> Sweep {
        LEVELS[usize::from(self.level)].sweep
    }

    pub fn regularisation(self, bounds: StepBounds) -> f32 {
        let own = LEVELS[usize::from(self.level)].regularisation;
        if !self.is_stiffening(bounds) {
            return own;
        }
        let next = LEVELS[usize::from(self.level - 1)].regularisation;
        next * libm::powf(own / next, self.frames_left as f32 / STIFFENING_FRAMES as f32)
    }

    /// For a frame that was unstable in all the substeps that are allowed. `None` if there is nothing safer.
    pub fn raised(self, bounds: StepBounds) -> Option<Self> {
        if self.is_stiffening(bounds) {
            return Some(Self::at(self.level));
        }
        let least_that_helps = SYMMETRIC + u8::from(!bounds.order_matters);
        (!self.is_safest()).then(|| Self::at((self.level + 1).max(least_that_helps)))
    }

    /// As each frame starts.
    pub fn wear_off(&mut self, bounds: StepBounds) {
        self.frames_left = self.frames_left.saturating_sub(1);
        if self.frames_left == 0 && self.level > 0 && !bounds.in_conflict {
            *self = Self::at(self.level - 1);
        }
    }

    fn is_stiffening(self, bounds: StepBounds) -> bool {
        self.is_last_resort() && self.frames_left < STIFFENING_FRAMES && !bounds.in_conflict
    }
}
