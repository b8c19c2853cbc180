//! The step controller: chooses the substeps and the method for each frame, and redoes a bad one.
//!
//! Work goes into substeps rather than iterations (Macklin et al. 2019, "Small steps in physics simulation"). As in any adaptive
//! integrator, an attempt is judged by an estimate of its error, and the next is sized from the error's order, which is 2.

mod futility;
mod set;
#[cfg(test)]
mod tests;

use futility::{CRUSHED_SUBSTEPS, Futility};
use serde::{Deserialize, Serialize};

use super::{Method, SetReading, Settings, Sweep};

/// From the fastest method to the one that cannot explode.
const CAUTION: [Caution; 4] = [
    Caution { sweep: Sweep::Forward, regularisation: 1e-4 },
    Caution { sweep: Sweep::Symmetric, regularisation: 1e-4 },
    Caution { sweep: Sweep::Symmetric, regularisation: 0.02 },
    Caution { sweep: Sweep::Symmetric, regularisation: 0.5 },
];

struct Caution {
    sweep: Sweep,
    regularisation: f32,
}

const SYMMETRIC: u8 = 1;
const SAFEST: u8 = CAUTION.len() as u8 - 1;

/// Frames for which a more cautious method is kept, once it was needed.
const CAUTIOUS_FRAMES: u32 = 30;
/// Over the last of those, regularisation falls to the next method's. Softened links that were stiffened at once would snatch their load.
const STIFFENING_FRAMES: u32 = 20;

/// The share of the tolerance that is aimed for. Strain goes as 1/substeps², and so does load.
const AIM: f64 = 0.7;

/// The load that is aimed for. A strand's zigzag mode grows past 1 / (1 + 2 × lead).
const LOAD_AIM: f64 = 0.42;

/// One link strained past this may be about to turn a cell inside out, whatever the RMS says.
const CRUSHED: f64 = 0.5;
/// At a loose tolerance, that takes at least this many times the tolerance.
const CRUSHED_TOLERANCES: f64 = 10.0;

/// Below the first load, corrections follow SHAKE and keep all energy. By the second they have
/// their full lead, and damp the shaking that tension would otherwise feed.
const LIGHT_LOAD: f32 = 0.01;
const HEAVY_LOAD: f32 = 0.03;
const FULL_LEAD: f32 = 0.5;

/// The share of the peak load that is still remembered a frame later.
const LOAD_MEMORY: f32 = 0.8;

/// A redone frame is expected to have this share of the failed attempt's load, as it would in twice the substeps.
const REDONE_LOAD: f32 = 0.25;

/// Regularisation strains a link by twice itself times the load. So that of strands between pins is the tolerance, up to this.
const MOST_ANCHORED_REGULARISATION: f64 = 0.05;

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
const QUICK_FALL: f64 = 0.7;

/// An impact that was redone can take hundreds of substeps, and is soon over. So there is no wait if more than this many were
/// taken, and under this share of them is wanted.
const IMPACT_SUBSTEPS: f64 = 48.0;
const AFTER_IMPACT: f64 = 0.1;

/// At one substep, a braced body at rest sags by millimetres, and a short pendulum is loaded
/// enough to be damped. So a small body takes this many even if its tolerance does not ask...
const CHEAP_SUBSTEPS: f64 = 12.0;
/// ...as long as they come to no more than this many substeps of a link.
const CHEAP_WORK: f64 = 4000.0;

/// A change in substeps by less than this factor is not worth the shake that it gives a loaded body.
const NOTICEABLE: f64 = 1.1;

/// The factor by which a redone frame's substeps grow: if it was unstable, and if it was inexact
/// at least (the first time, and after that) and at most.
const UNSTABLE_GROWTH: f64 = 1.6;
const LEAST_FIRST_GROWTH: f64 = 1.25;
const LEAST_LATER_GROWTH: f64 = 2.0;
const MOST_GROWTH: f64 = 3.0;

/// A conflict is tested for in this many times fewer substeps, or as near as accuracy allows but at least the next. It is one if
/// the error past the tolerance then changes by under the last share.
const PROBE_REDUCTION: u32 = 8;
const LEAST_PROBE_REDUCTION: u32 = 4;
const UNCHANGED: f64 = 0.02;

/// Links that are strained by more than this free energy when their substeps are shortened.
const STRAINED: f64 = 1e-3;

/// More substeps are no cure for a gain in energy of which they leave this share.
const STUBBORN_GAIN: f64 = 0.8;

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

/// How an attempt at a frame went.
#[derive(Clone, Copy, Debug, Default)]
pub struct ErrorEstimate {
    /// Positive if it gained energy that it should not have, and infinite if it is not finite.
    pub gain: f64,
    /// See [`Outcome::is_filter_lost`](super::constraints::Outcome::is_filter_lost).
    pub is_filter_lost: bool,
    /// In any one rigid link.
    pub peak_strain: f64,
    /// See [`Outcome::load`](super::constraints::Outcome::load).
    pub load: f32,
    /// See [`Outcome::hazard`](super::constraints::Outcome::hazard).
    pub hazard: f64,
    /// The worst overlap in contact, as a multiple of what is allowed.
    pub overlap: f64,
    /// Whether features were pressed most of the way through each other, and whether faces began it crossed.
    pub is_forced: bool,
    pub is_tangled: bool,
    /// Whether a collider that moves pushed it against another.
    pub is_clamped: bool,
    /// Whether other bodies bore on something that can take a set with more than its own weight.
    pub is_pressed: bool,
    /// As in a [`SetReading`], at its end.
    pub settable_error: f64,
}

impl ErrorEstimate {
    fn overloaded(self) -> bool {
        self.load > 1.0 || self.gain.is_infinite()
    }

    /// Whether it gained energy under a load that is stable.
    fn gains_quietly(self) -> bool {
        self.gain > 0.0 && !self.overloaded()
    }
}

/// The attempt that stands.
struct Search {
    substeps: u32,
    estimate: ErrorEstimate,
    /// Why more substeps were refused, if they were.
    futility: Option<Shortfall>,
    /// The overlap that more of them would mend, as a multiple of what is allowed.
    overlap: f64,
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

/// What is known of a frame before it is tried.
#[derive(Clone, Copy, Default)]
pub struct StepBounds {
    /// The fewest substeps at which springs, drag and contact are accurate, in a frame of the usual length.
    pub accurate: f64,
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
            stable: self.stable.max(other.stable),
            peak_strain: self.peak_strain.max(other.peak_strain),
            size: self.size.into_iter().chain(other.size).min(),
            order_matters: self.order_matters || other.order_matters,
            in_conflict: self.in_conflict || other.in_conflict,
            is_sunk: self.is_sunk || other.is_sunk,
            set: SetReading::and(self.set, other.set),
            is_pressed: self.is_pressed || other.is_pressed,
            has_gained: self.has_gained || other.has_gained,
            restitution: self.restitution.max(other.restitution),
            loading: self.loading.max(other.loading),
        }
    }

    /// The fewest substeps to take, whatever the strain.
    fn fewest(self, settings: &Settings) -> f64 {
        settings.share * self.accurate.max(self.size.map_or(1.0, |size| (CHEAP_WORK / size as f64).min(CHEAP_SUBSTEPS)))
    }
}

/// What error control carries from one frame to the next.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct StepController {
    /// The substeps to try first, in a frame of the usual length. The fraction lets small changes add up.
    substeps: f64,
    /// Of a substep in the last frame, in s.
    pub last_duration: f64,
    /// An index into the methods.
    caution: u8,
    /// Frames until a less cautious method is tried.
    cautious_frames: u32,
    /// Frames in a row for which fewer substeps would have done.
    idle_frames: u32,
    /// Frames to wait beyond the shortest.
    extra_wait: f64,
    /// Whether the last planned change was to fewer substeps.
    dropped: bool,
    /// The peak load of recent frames.
    load: f32,
}

impl StepController {
    /// For both components together: the more careful of each.
    pub fn and(self, other: Self) -> Self {
        let (caution, cautious_frames) =
            (self.caution, self.cautious_frames).max((other.caution, other.cautious_frames));
        let (last_duration, load) = (self.last_duration.max(other.last_duration), self.load.max(other.load));
        Self {
            last_duration,
            caution,
            cautious_frames,
            load,
            ..if other.substeps > self.substeps { other } else { self }
        }
    }

    pub fn is_valid(&self) -> bool {
        self.caution <= SAFEST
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
        let (last_caution, usual) = (self.caution, self.substeps);
        self.substeps *= settings.share;
        let planned = self.substeps.max(bounds.fewest(settings)).ceil();
        self.grow_bolder(bounds);
        let Search { mut substeps, estimate, futility, overlap } = self.search(frame, bounds, settings);
        self.load = estimate.load.max(LOAD_MEMORY * self.load);
        let excess = frame.excess(settings.tolerance);
        let mut shortfall = (excess > 1.0).then_some(Shortfall::Stretched);
        let newly_stuck = f64::from(substeps) > self.substeps || self.caution != last_caution;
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
            let excess = set::excess_to_plan_for(excess, bounds, settings);
            self.plan_next(substeps, estimate.load, excess.max(overlap).max(estimate.hazard), bounds);
        }
        let says_nothing = settings.share < 1.0 && f64::from(substeps) <= planned;
        self.substeps = if says_nothing { usual } else { self.substeps / settings.share };
        self.last_duration = settings.seconds / f64::from(substeps);
        (substeps, shortfall)
    }

    /// Each bad attempt is followed by one with hysteresis, a symmetric sweep, more substeps or more regularisation.
    fn search(&mut self, frame: &mut impl Repeatable, mut bounds: StepBounds, settings: &Settings) -> Search {
        let (adaptive, mut most) = (settings.fixed_substeps.is_none(), settings.most_substeps());
        let planned = (self.substeps.max(bounds.fewest(settings)).ceil() as u32).clamp(1, most);
        let mut substeps = settings.fixed_substeps.unwrap_or(planned);
        let (mut last_gain, mut least_growth) = (f64::INFINITY, LEAST_FIRST_GROWTH);
        let (mut futility, mut forgoes_filters) = (Futility::new(bounds, settings), false);
        loop {
            if let Some((_, limit)) = futility.limit {
                (substeps, most) = (limit, limit);
            }
            let is_crushed = futility.is_crushed();
            let method = Method {
                is_crushed,
                may_give_up: !is_crushed,
                forgoes_filters,
                ..self.method(substeps, bounds, settings)
            };
            let mut estimate = frame.attempt(substeps, method);
            let strain = frame.excess(settings.tolerance);
            bounds.is_pressed |= estimate.is_pressed;
            let starts_set = !bounds.wants_set() && set::would_mend(estimate, strain, bounds);
            bounds.has_gained |= starts_set;
            if starts_set && strain <= 1.0 {
                continue;
            }
            estimate.hazard = estimate.hazard.max(set::hazard(estimate.settable_error, bounds, settings));
            if estimate.is_filter_lost && substeps >= most && !std::mem::replace(&mut forgoes_filters, true) {
                continue;
            }
            if futility.note(substeps, strain, estimate) {
                continue;
            }
            most = futility.limit.map_or(most, |limit| limit.1);
            let overlap = futility.overlap_to_mend(substeps, estimate);
            let search = Search { substeps, estimate, futility: futility.limit.map(|limit| limit.0), overlap };
            let excess = strain.max(overlap).max(estimate.hazard);
            let crushed =
                !bounds.in_conflict && estimate.peak_strain > CRUSHED.max(CRUSHED_TOLERANCES * settings.tolerance);
            let inexact = adaptive && (excess > 1.0 || crushed) && (substeps < most || estimate.overloaded());
            let shortened = adaptive && f64::from(substeps) * self.last_duration > NOTICEABLE * settings.seconds;
            let may_sweep_back = bounds.order_matters && self.caution < SYMMETRIC;
            // A set does work as it recovers, and more substeps would only add to that.
            let is_recovering = estimate.gains_quietly() && method.hysteresis.is_some() && !may_sweep_back;
            if !inexact && (is_recovering || !is_unstable(estimate, last_gain, shortened, bounds)) {
                return search;
            }

            // An unlucky order gains energy at a light load, and gains more with more substeps.
            let order_suspected = !estimate.overloaded() && (!inexact || estimate.gain > last_gain);
            if order_suspected && may_sweep_back {
                self.take_care(SYMMETRIC);
            } else if substeps < most {
                let growth =
                    if excess > 1.0 { (excess / AIM).sqrt().clamp(least_growth, MOST_GROWTH) } else { UNSTABLE_GROWTH };
                substeps = ((f64::from(substeps) * growth).ceil() as u32).min(most);
                least_growth = LEAST_LATER_GROWTH;
                last_gain = if estimate.overloaded() || estimate.gain <= 0.0 { f64::INFINITY } else { estimate.gain };
            } else if self.is_stiffening(bounds) {
                self.take_care(self.caution);
            } else if self.caution < SAFEST {
                self.take_care((self.caution + 1).max(SYMMETRIC + u8::from(!bounds.order_matters)));
            } else {
                return search;
            }
            // A guess at the next attempt's load, so that it has some lead if it needs it.
            self.load = self.load.max(REDONE_LOAD * estimate.load.min(1.0));
        }
    }

    fn method(&self, substeps: u32, bounds: StepBounds, settings: &Settings) -> Method {
        let Caution { sweep, mut regularisation } = CAUTION[usize::from(self.caution)];
        if self.is_stiffening(bounds) {
            let next = CAUTION[usize::from(self.caution - 1)].regularisation;
            let left = self.cautious_frames as f32 / STIFFENING_FRAMES as f32;
            regularisation = next * libm::powf(regularisation / next, left);
        }
        let loaded = ((self.load - LIGHT_LOAD) / (HEAVY_LOAD - LIGHT_LOAD)).clamp(0.0, 1.0);
        let is_last_resort = self.caution > SYMMETRIC;
        Method {
            hysteresis: set::hysteresis(substeps, self.last_duration, bounds, settings),
            sweep,
            is_last_resort,
            lead: if is_last_resort { 1.0 } else { FULL_LEAD * loaded },
            regularisation,
            anchored_regularisation: settings.tolerance.min(MOST_ANCHORED_REGULARISATION) as f32,
            project_springs: f64::from(substeps) < bounds.stable || self.caution == SAFEST,
            ..Method::default()
        }
    }

    fn is_stiffening(&self, bounds: StepBounds) -> bool {
        self.caution > SYMMETRIC && self.cautious_frames < STIFFENING_FRAMES && !bounds.in_conflict
    }

    fn take_care(&mut self, caution: u8) {
        (self.caution, self.cautious_frames) = (caution, CAUTIOUS_FRAMES);
    }

    fn grow_bolder(&mut self, bounds: StepBounds) {
        self.cautious_frames = self.cautious_frames.saturating_sub(1);
        if self.cautious_frames == 0 && self.caution > 0 && !bounds.in_conflict {
            self.take_care(self.caution - 1);
        }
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
        let few = (substeps / PROBE_REDUCTION).max((bounds.accurate * settings.share).ceil() as u32);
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

    fn plan_next(&mut self, substeps: u32, load: f32, excess: f64, bounds: StepBounds) {
        let taken = f64::from(substeps);
        let load = if self.caution > SYMMETRIC { 0.0 } else { f64::from(load) };
        let wanted = taken * (excess / AIM).max(load / LOAD_AIM).sqrt();
        let short = wanted > NOTICEABLE * taken;
        let spare = wanted < SPARE * (taken - 1.0);
        self.idle_frames = if spare { self.idle_frames.saturating_add(1) } else { 0 };
        self.extra_wait *= WAIT_MEMORY;
        let loading = bounds.loading.unwrap_or_default();
        if short && std::mem::take(&mut self.dropped) && loading != Loading::Passing {
            self.extra_wait = (WAIT_GROWTH * (SHORTEST_WAIT + self.extra_wait)).min(LONGEST_WAIT);
        }
        let wait = match loading {
            Loading::Passing => 0.0,
            Loading::Unknown => SHORTEST_WAIT + self.extra_wait,
            Loading::Returning => RETURNING_WAIT + self.extra_wait,
        };
        let after_impact = wanted < AFTER_IMPACT * taken && taken > IMPACT_SUBSTEPS && loading != Loading::Returning;
        self.substeps = if short {
            wanted.min(RISE * taken)
        } else if f64::from(self.idle_frames) > wait || after_impact {
            self.dropped = true;
            // What has left a set may only have hopped, and would land on a sheet that had gone soft.
            let is_plentiful = wanted < PLENTIFUL * taken && bounds.lasting_set().is_none();
            let fall = if is_plentiful { QUICK_FALL } else { FALL };
            wanted.max(self.substeps.clamp(taken - 1.0, taken) * fall)
        } else {
            taken
        };
    }
}

/// Whether a gain in energy is worth redoing the frame for. Substeps that were `shortened` stiffen
/// links that are already strained, which frees energy. That gain, a conflict's, and one that more
/// substeps did not shrink from `last_gain`, are taken away instead.
fn is_unstable(estimate: ErrorEstimate, last_gain: f64, shortened: bool, bounds: StepBounds) -> bool {
    let expected =
        bounds.in_conflict || shortened && bounds.peak_strain > STRAINED || estimate.gain > STUBBORN_GAIN * last_gain;
    estimate.gain > 0.0 && (estimate.overloaded() || !expected)
}
