//! Sizes the next frame's substeps from this one's error and load. They rise at once, and fall only after a wait.

use serde::{Deserialize, Serialize};

use super::{AIM, LOAD_AIM, Loading, NOTICEABLE, StepBounds, StepController};

/// Frames for which substeps must have been to spare before any are dropped. Dropping them as a
/// ringing body unloads and adding them as it loads would pump it like a swing, so each time that
/// dropped ones are needed again, the wait grows by a factor, up to the longest.
const SHORTEST_WAIT: f64 = 4.0;
const WAIT_GROWTH: f64 = 3.0;
const LONGEST_WAIT: f64 = 90.0;
/// The share of the added wait that is left after a frame.
const WAIT_MEMORY: f64 = 0.995;

/// The least wait for a load that [returns](Loading::Returning).
const RETURNING_WAIT: f64 = 30.0;

/// Substeps are to spare if this share of one fewer would do, and plentiful if the next share of them would.
const SPARE: f64 = 0.85;
const PLENTIFUL: f64 = 0.4;

/// The most that planned substeps change from frame to frame: up, down, and down when they are plentiful.
const RISE: f64 = 1.3;
const FALL: f64 = 0.93;
pub const QUICK_FALL: f64 = 0.7;

/// The most that they fall under a heavy weight. It bobs slowly on the error of the links, and a quicker change in that would set it off.
const LADEN_FALL: f64 = 0.985;
/// An error of under this share of the tolerance is too small for that.
const LEAST_SAG: f64 = 0.01;

/// An impact that was redone can take hundreds of substeps, and is soon over. So there is no wait if more than this many were
/// taken, and under this share of them is wanted.
const IMPACT_SUBSTEPS: f64 = 48.0;
const AFTER_IMPACT: f64 = 0.1;

/// An error that is due to load would have fallen below its aim before substeps had climbed by this factor. Stopping a weight that
/// lands on a sheet takes two to three times as many, since that load grows.
const FUTILE_CLIMB: f64 = 4.0;

/// Follows a run of frames whose error is within the tolerance, but past its aim.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Climb {
    /// Of a substep as it began, in s.
    first_duration: Option<f64>,
}

impl Climb {
    /// The error to plan for, after a frame in substeps of `duration` seconds that ended with this `excess`. Both are multiples of the
    /// tolerance. One that substeps do not shrink would otherwise ask for more in every frame, up to the most that are allowed.
    pub fn excess_to_plan_for(&mut self, excess: f64, duration: f64) -> f64 {
        let is_climbing = excess > AIM && excess <= 1.0;
        self.first_duration = is_climbing.then(|| self.first_duration.unwrap_or(duration));
        let is_futile = self.first_duration.is_some_and(|first| first >= FUTILE_CLIMB * duration);
        if is_futile { AIM } else { excess }
    }
}

/// How long substeps have been to spare, and how long they must be.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Patience {
    /// Frames in a row for which fewer substeps would have done.
    idle_frames: u32,
    /// Frames to wait beyond the shortest.
    extra_wait: f64,
    /// Whether the last planned change was to fewer substeps.
    dropped: bool,
}

impl Patience {
    /// Takes note of whether a frame's substeps were to spare, or too few.
    fn note(&mut self, are_spare: bool, are_short: bool, loading: Loading) {
        self.idle_frames = if are_spare { self.idle_frames.saturating_add(1) } else { 0 };
        self.extra_wait *= WAIT_MEMORY;
        if are_short && std::mem::take(&mut self.dropped) && loading != Loading::Passing {
            self.extra_wait = (WAIT_GROWTH * (SHORTEST_WAIT + self.extra_wait)).min(LONGEST_WAIT);
        }
    }

    fn has_run_out(self, loading: Loading) -> bool {
        let wait = match loading {
            Loading::Passing => 0.0,
            Loading::Unknown => SHORTEST_WAIT + self.extra_wait,
            Loading::Returning => RETURNING_WAIT + self.extra_wait,
        };
        f64::from(self.idle_frames) > wait
    }
}

impl StepController {
    /// After something has given way, which ends the impact that broke it.
    pub fn expect_relief(&mut self) {
        self.substeps = self.substeps.min(IMPACT_SUBSTEPS.max(AFTER_IMPACT * self.substeps));
    }

    /// After a frame of so many `substeps`, whose worst error was `excess` times what is allowed.
    pub(super) fn plan_next(&mut self, substeps: u32, load: f32, excess: f64, bounds: StepBounds) {
        let taken = f64::from(substeps);
        let load = if self.caution.is_last_resort() { 0.0 } else { f64::from(load) };
        let wanted = taken * (excess / AIM).max(load / LOAD_AIM).sqrt();
        let are_short = wanted > NOTICEABLE * taken;
        let loading = bounds.loading.unwrap_or_default();
        self.patience.note(wanted < SPARE * (taken - 1.0), are_short, loading);

        let after_impact = wanted < AFTER_IMPACT * taken && taken > IMPACT_SUBSTEPS && loading != Loading::Returning;
        self.substeps = if are_short {
            wanted.min(RISE * taken)
        } else if self.patience.has_run_out(loading) || after_impact {
            self.patience.dropped = true;
            // What has left a set may only have hopped, and would land on a sheet that had gone soft.
            let are_plentiful = wanted < PLENTIFUL * taken && bounds.lasting_set().is_none();
            let usual_fall = if are_plentiful { QUICK_FALL } else { FALL };
            let fall = if bounds.is_laden && excess > LEAST_SAG { LADEN_FALL } else { usual_fall };
            wanted.max(self.substeps.clamp(taken - 1.0, taken) * fall)
        } else {
            taken
        };
    }
}
