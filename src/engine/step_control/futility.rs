//! Notices when more substeps are not helping a frame that contact bears hard on.
//!
//! Only contact is judged so. A heavy load on light links also seems to gain nothing from substeps, until it has nearly enough.

use super::{AIM, ErrorEstimate, HEAVY_LOAD, Shortfall, StepBounds};
use crate::engine::Settings;

/// What is being crushed gets this many substeps, or as many as it has other need of.
pub const CRUSHED_SUBSTEPS: u32 = 24;

/// Overlap in contact asks for no more substeps than this.
const MOST_CONTACT_SUBSTEPS: f64 = 96.0;

/// Follows the attempts at one frame.
pub struct Futility {
    /// Why no more substeps are to be had, and how many are.
    pub limit: Option<(Shortfall, u32)>,
    crushed_substeps: u32,
    overlap: Progress,
    worst_error: Progress,
    /// Of the last attempt that gained no energy.
    sound_substeps: Option<u32>,
}

impl Futility {
    pub fn new(bounds: StepBounds, settings: &Settings) -> Self {
        let needed = (bounds.fewest(settings).max(bounds.stable).ceil() as u32).max(CRUSHED_SUBSTEPS);
        let crushed_substeps = settings.fixed_substeps.unwrap_or(needed.min(settings.max_substeps));
        Self {
            limit: bounds.is_sunk.then_some((Shortfall::Crushed, crushed_substeps)),
            crushed_substeps,
            overlap: Progress::default(),
            worst_error: Progress::default(),
            sound_substeps: None,
        }
    }

    pub fn is_crushed(&self) -> bool {
        matches!(self.limit, Some((Shortfall::Crushed, _)))
    }

    /// Takes note of an attempt whose `strain` was this multiple of the tolerance. Returns whether it is to be redone at the limit.
    pub fn note(&mut self, substeps: u32, strain: f64, estimate: ErrorEstimate) -> bool {
        self.overlap.note(substeps, estimate.overlap);
        self.worst_error.note(substeps, strain.max(estimate.overlap).max(estimate.load.into()));
        let has_stalled = self.worst_error.has_stalled && substeps >= CRUSHED_SUBSTEPS;
        if estimate.is_clamped && (has_stalled || estimate.is_forced) && !self.is_crushed() {
            self.limit = Some((Shortfall::Crushed, self.crushed_substeps));
            return true;
        }
        let is_jammed = estimate.is_tangled || estimate.is_forced && estimate.load < HEAVY_LOAD;
        if estimate.gain <= 0.0 {
            self.sound_substeps = Some(substeps);
        }
        let is_usable = self.sound_substeps.is_some() || !estimate.overloaded();
        // A hazard always falls with more substeps, and what it leads to can look like a jam.
        let is_hazardous = estimate.hazard > 1.0;
        if is_jammed && has_stalled && is_usable && !is_hazardous && self.limit.is_none() {
            // Shorter substeps only make a jam more violent.
            let kept = self.sound_substeps.unwrap_or(substeps);
            self.limit = Some((Shortfall::Jammed, kept));
            return kept != substeps;
        }
        false
    }

    /// The overlap that more substeps would mend, as a multiple of what is allowed.
    pub fn overlap_to_mend(&self, substeps: u32, estimate: ErrorEstimate) -> f64 {
        let room = MOST_CONTACT_SUBSTEPS / f64::from(substeps);
        if self.overlap.has_stalled { 0.0 } else { estimate.overlap.min(AIM * room * room) }
    }
}

/// Whether substeps are helping with an error.
#[derive(Default)]
struct Progress {
    /// The last attempt's substeps, and its error as a multiple of what is allowed.
    last: Option<(u32, f64)>,
    has_stalled: bool,
}

impl Progress {
    /// An error that is due to load falls as the square of the substeps. One that does not even fall as their root has stalled.
    fn note(&mut self, substeps: u32, error: f64) {
        if let Some((before, old_error)) = self.last.replace((substeps, error)).filter(|last| last.0 < substeps) {
            self.has_stalled |= old_error > 1.0 && error > old_error * (f64::from(before) / f64::from(substeps)).sqrt();
        }
        self.has_stalled &= error > 1.0;
    }
}
