//! The step controller: chooses the substeps and the method for each frame, and redoes a bad one.
//!
//! Work goes into substeps rather than iterations (Macklin et al. 2019, "Small steps in physics simulation"). As in any adaptive
//! integrator, an attempt is judged by an estimate of its error, and the next is sized from the error's order, which is 2.

mod bounds;
mod caution;
mod estimate;
mod futility;
mod plan;
mod search;
mod set;
#[cfg(test)]
mod tests;

pub use bounds::{Loading, StepBounds};
use caution::Caution;
pub use estimate::ErrorEstimate;
use futility::CRUSHED_SUBSTEPS;
use plan::{Climb, Patience, QUICK_FALL};
use search::{Search, Verdict};
use serde::{Deserialize, Serialize};

use super::{Method, Settings};

/// The share of the tolerance that is aimed for. Strain goes as 1/substeps², and so does load.
const AIM: f64 = 0.7;

/// The load that is aimed for. A strand's zigzag mode grows past 1 / (1 + 2 × lead).
const LOAD_AIM: f64 = 0.42;

/// Below the first load, corrections follow SHAKE and keep all energy. By the second they have
/// their full lead, and damp the shaking that tension would otherwise feed.
const LIGHT_LOAD: f32 = 0.01;
const HEAVY_LOAD: f32 = 0.03;
const FULL_LEAD: f32 = 0.5;

/// Regularisation strains a link by twice itself times the load. So that of strands between pins is the tolerance, up to this.
const MOST_ANCHORED_REGULARISATION: f64 = 0.05;

/// The share of the peak load that is still remembered a frame later.
const LOAD_MEMORY: f32 = 0.8;

/// A change in substeps by less than this factor is not worth the shake that it gives a loaded body.
const NOTICEABLE: f64 = 1.1;

/// A conflict is tested for in this many times fewer substeps, or as near as accuracy allows but at least the next. It is one if
/// the error past the tolerance then changes by under the last share.
const PROBE_REDUCTION: u32 = 8;
const LEAST_PROBE_REDUCTION: u32 = 4;
const UNCHANGED: f64 = 0.02;

/// Why a frame is less exact than was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// Rigid links or limits need more substeps than are allowed.
    Stretched,
    /// Springs do.
    Softened,
    /// More substeps would not help: the constraints contradict each other.
    Conflict,
    /// Nor would they here: colliders leave it no room.
    Crushed,
    /// Or here: its parts are forced into or through each other.
    Jammed,
    /// Or here: a liquid has too little room.
    Squeezed,
}

/// A frame that can be tried again and again from the same start.
pub trait Repeatable {
    fn attempt(&mut self, substeps: u32, method: Method) -> ErrorEstimate;

    /// For each group, its error after the last attempt, and the error that it is excused because
    /// no number of substeps removes it.
    fn errors(&mut self) -> impl Iterator<Item = (f64, &mut f64)>;

    /// The worst group's error, as a multiple of what it is allowed.
    fn excess(&mut self, tolerance: f64) -> f64 {
        self.errors().map(|(error, excused)| (error - *excused) / tolerance).fold(0.0, f64::max)
    }
}

/// What error control carries from one frame to the next. In a snapshot of version 1, its `climb` is `()`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct StepController<Climbing = Climb> {
    /// The substeps to try first, in a frame of the usual length. The fraction lets small changes add up.
    substeps: f64,
    /// Of a substep in the last frame, in s.
    pub last_duration: f64,
    caution: Caution,
    patience: Patience,
    climb: Climbing,
    /// The peak load of recent frames.
    load: f32,
}

impl From<StepController<()>> for StepController {
    fn from(StepController { substeps, last_duration, caution, patience, load, .. }: StepController<()>) -> Self {
        Self { substeps, last_duration, caution, patience, climb: Climb::default(), load }
    }
}

impl StepController {
    /// For both components together: the more careful of each.
    pub fn and(self, other: Self) -> Self {
        Self {
            last_duration: self.last_duration.max(other.last_duration),
            caution: self.caution.max(other.caution),
            load: self.load.max(other.load),
            ..if other.substeps > self.substeps { other } else { self }
        }
    }

    pub fn is_valid(&self) -> bool {
        self.caution.is_valid()
    }

    /// Attempts the frame until it is good, or as good as it may be. The last attempt stands.
    /// Returns its substeps.
    pub fn run(
        &mut self,
        frame: &mut impl Repeatable,
        bounds: StepBounds,
        settings: &Settings,
    ) -> (u32, Option<Shortfall>) {
        // Another length of substep would shake a loaded body, so a shorter frame takes fewer.
        let (last_caution, usual) = (self.caution.level, self.substeps);
        self.substeps *= settings.share;
        let planned = self.planned_substeps(bounds, settings);
        self.caution.wear_off(bounds);
        let mut search = Search::new(self, bounds, settings);
        let Verdict { mut substeps, estimate, futility, overlap } = loop {
            if let Some(verdict) = search.attempt(frame) {
                break verdict;
            }
        };
        self.load = estimate.load.max(LOAD_MEMORY * self.load);
        let excess = frame.excess(settings.tolerance);
        let mut shortfall = (excess > 1.0).then_some(Shortfall::Stretched);
        let newly_stuck = f64::from(substeps) > self.substeps || self.caution.level != last_caution;
        if futility.is_some() {
            shortfall = futility;
            self.substeps = self.substeps.min(substeps.into()).max(CRUSHED_SUBSTEPS.into()) * QUICK_FALL;
        } else if shortfall.is_some()
            && newly_stuck
            && let Some(few) = self.find_conflict(frame, substeps, bounds, settings)
        {
            (substeps, shortfall) = (few, Some(Shortfall::Conflict));
        } else {
            // An excuse shrinks with the error, and ends with the conflict.
            for (error, excused) in frame.errors() {
                *excused = if error < settings.tolerance { 0.0 } else { excused.min(error) };
            }
            let excess = self.climb.excess_to_plan_for(excess, settings.seconds / f64::from(substeps));
            let excess = set::excess_to_plan_for(excess, bounds, settings);
            self.plan_next(substeps, estimate.load, excess.max(overlap).max(estimate.hazard), bounds);
        }
        let is_unusual = settings.share < 1.0 || bounds.for_landing > usual;
        let says_nothing = is_unusual && f64::from(substeps) <= planned;
        self.substeps = if says_nothing { usual } else { self.substeps / settings.share };
        self.last_duration = settings.seconds / f64::from(substeps);
        (substeps, shortfall)
    }

    fn planned_substeps(&self, bounds: StepBounds, settings: &Settings) -> f64 {
        self.substeps.max(bounds.fewest(settings)).ceil()
    }

    fn method(&self, substeps: u32, bounds: StepBounds, settings: &Settings) -> Method {
        let loaded = ((self.load - LIGHT_LOAD) / (HEAVY_LOAD - LIGHT_LOAD)).clamp(0.0, 1.0);
        let is_last_resort = self.caution.is_last_resort();
        Method {
            hysteresis: set::hysteresis(substeps, self.last_duration, bounds, settings),
            sweep: self.caution.sweep(),
            is_last_resort,
            lead: if is_last_resort { 1.0 } else { FULL_LEAD * loaded },
            regularisation: self.caution.regularisation(bounds),
            anchored_regularisation: settings.tolerance.min(MOST_ANCHORED_REGULARISATION) as f32,
            project_springs: f64::from(substeps) < bounds.stable || self.caution.is_safest(),
            usual_duration: self.usual_duration(substeps, bounds, settings),
            ..Method::default()
        }
    }

    /// As in a [`Method`].
    fn usual_duration(&self, substeps: u32, bounds: StepBounds, settings: &Settings) -> f64 {
        let is_as_planned =
            settings.fixed_substeps.is_none() && f64::from(substeps) <= self.planned_substeps(bounds, settings);
        if settings.share >= 1.0 || !is_as_planned {
            return 0.0;
        }
        let wanted = self.substeps.max(bounds.fewest(settings)) / settings.share;
        // Rounding must not make a whole number into the next.
        settings.seconds / settings.share / (wanted - 1e-9).ceil().max(1.0)
    }

    /// Stretch from load falls as 1/substeps², and stretch from a conflict does not fall. If far
    /// fewer substeps do as well, excuses the error and returns them. If not, the frame stands.
    fn find_conflict(
        &mut self,
        frame: &mut impl Repeatable,
        substeps: u32,
        bounds: StepBounds,
        settings: &Settings,
    ) -> Option<u32> {
        let few = (substeps / PROBE_REDUCTION).max(bounds.needed(settings).ceil() as u32);
        if settings.fixed_substeps.is_some() || few == 0 || few > substeps / LEAST_PROBE_REDUCTION {
            return None;
        }
        let error = frame.errors().map(|(error, _)| error).fold(0.0, f64::max);
        let estimate = frame.attempt(few, self.method(few, bounds, settings));
        let change = frame.errors().map(|(error, _)| error).fold(0.0, f64::max) - error;
        if estimate.gain.is_infinite() || change.abs() > UNCHANGED * (error - settings.tolerance) {
            frame.attempt(substeps, self.method(substeps, bounds, settings));
            return None;
        }
        frame.errors().for_each(|(error, excused)| *excused = error);
        self.substeps = few.into();
        Some(few)
    }
}
