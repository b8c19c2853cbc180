//! Error control: chooses the substeps and the method for each frame, and redoes a bad one.

use super::frame::Attempt;
use crate::engine::Settings;
use crate::engine::links::{Method, Sweep};

/// The methods, from the fastest to the one that cannot explode: the sweep, and the give.
const CAUTION: [(Sweep, f32); 4] =
    [(Sweep::Forward, 1e-4), (Sweep::Symmetric, 1e-4), (Sweep::Symmetric, 0.02), (Sweep::Symmetric, 0.5)];
const SYMMETRIC: u8 = 1;
const SAFEST: u8 = CAUTION.len() as u8 - 1;

/// Frames for which a more cautious method is kept, once it was needed.
const CAUTIOUS_FRAMES: u32 = 30;

/// The share of the tolerance that is aimed for. Strain goes as 1/substeps², and so does load.
const AIM: f64 = 0.7;

/// The load that is aimed for. A strand's zigzag mode grows past 1 / (1 + 2 × lead).
const LOAD_AIM: f64 = 0.42;

/// One link strained past this may be about to turn a cell inside out, whatever the RMS says.
const CRUSHED: f64 = 0.5;

/// Below the first load, corrections follow SHAKE and keep all energy. By the second they have
/// their full lead, and damp the shaking that tension would otherwise feed.
const LEAD_LOADS: (f32, f32) = (0.01, 0.03);
const FULL_LEAD: f32 = 0.5;

/// Frames for which substeps must have been to spare before any are dropped. Dropping them as a
/// ringing body unloads and adding them as it loads would pump it like a swing, so each time that
/// dropped ones are needed again, the wait grows by a factor, up to the longest.
const SHORTEST_WAIT: f64 = 4.0;
const WAIT_GROWTH: f64 = 3.0;
const LONGEST_WAIT: f64 = 90.0;

/// A braced body at rest sags by a few times g × substep², which is millimetres at one substep.
/// So a small one takes this many even if its tolerance does not ask for them...
const CHEAP_SUBSTEPS: f64 = 12.0;
/// ...as long as they come to no more than this many substeps of a link.
const CHEAP_WORK: f64 = 4000.0;

/// Why a frame is less exact than was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// Rigid links or limits need more substeps than are allowed.
    Stretched,
    /// Springs do.
    Softened,
    /// More substeps would not help: the constraints contradict each other.
    Conflict,
}

/// How a try at a frame went.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    /// Positive if it gained energy that it should not have, and infinite if it is not finite.
    pub gain: f64,
    /// In any one rigid link.
    pub peak_strain: f64,
    /// See [`Outcome::load`](super::frame::Outcome::load).
    pub load: f32,
}

impl Trial {
    fn overloaded(self) -> bool {
        self.load > 1.0 || self.gain.is_infinite()
    }
}

/// A frame that can be tried again and again from the same start.
pub trait Attempts {
    fn attempt(&mut self, attempt: Attempt) -> Trial;
    /// The error of each group after the last attempt.
    fn errors(&self) -> &[f64];
}

/// What is known of a frame before it is tried.
#[derive(Clone, Copy)]
pub struct Needs<'a> {
    pub settings: &'a Settings,
    /// The fewest substeps at which springs and drag are accurate.
    pub accurate: f64,
    /// The fewest at which springs can be plain forces.
    pub stable: f64,
    /// In any one rigid link, at the start.
    pub peak_strain: f64,
    /// How many links there are.
    pub size: usize,
    /// Whether a symmetric sweep differs from a forward one.
    pub order_matters: bool,
}

/// What error control carries from one frame to the next.
#[derive(Clone, Debug, Default)]
pub struct Pace {
    /// The substeps to try first. The fraction lets small changes add up.
    pub substeps: f64,
    /// Of a substep in the last frame, in s.
    pub last_duration: f64,
    /// An index into the methods.
    pub caution: u8,
    /// Frames until a less cautious method is tried.
    pub cautious_frames: u32,
    /// Frames in a row for which fewer substeps would have done.
    pub idle_frames: u32,
    /// Frames to wait beyond the shortest.
    pub extra_wait: f64,
    /// Whether the last planned change was to fewer substeps.
    pub dropped: bool,
    /// The peak load of recent frames.
    pub load: f32,
    /// For each group, the error that no number of substeps removes, or zero.
    pub excused: Vec<f64>,
}

impl Pace {
    pub fn new(group_count: usize) -> Self {
        Self { excused: vec![0.0; group_count], ..Self::default() }
    }

    pub fn is_valid(&self) -> bool {
        self.caution <= SAFEST
    }

    /// Attempts the frame until it is good, or as good as it may be. The last attempt stands.
    /// Returns its substeps.
    pub fn run(&mut self, frame: &mut impl Attempts, needs: Needs) -> (u32, Option<Shortfall>) {
        let settings = needs.settings;
        self.grow_bolder();
        let (mut substeps, trial) = self.search(frame, needs);
        self.load = trial.load.max(0.8 * self.load);
        let excess = self.excess(frame.errors(), settings.tolerance);
        let mut shortfall = (excess > 1.0).then_some(Shortfall::Stretched);
        if shortfall.is_some()
            && let Some(few) = self.find_conflict(frame, substeps, needs)
        {
            (substeps, shortfall) = (few, Some(Shortfall::Conflict));
        } else {
            self.review_excuses(frame.errors(), settings.tolerance);
            self.plan_next(substeps, trial.load, excess);
        }
        self.last_duration = settings.seconds / f64::from(substeps);
        (substeps, (f64::from(substeps) < needs.stable).then_some(Shortfall::Softened).or(shortfall))
    }

    /// Each bad attempt is followed by one with a symmetric sweep, more substeps or more give.
    fn search(&mut self, frame: &mut impl Attempts, needs: Needs) -> (u32, Trial) {
        let Settings { fixed_substeps, tolerance, seconds, .. } = *needs.settings;
        let (adaptive, most) = (fixed_substeps.is_none(), needs.settings.most_substeps());
        let mut substeps =
            fixed_substeps.unwrap_or_else(|| (self.substeps.max(self.fewest(needs)).ceil() as u32).clamp(1, most));
        let (mut last_gain, mut least_growth) = (f64::INFINITY, 1.25);
        loop {
            let trial = frame.attempt(self.plan(substeps, needs));
            let excess = self.excess(frame.errors(), tolerance);
            let crushed = !self.in_conflict() && trial.peak_strain > CRUSHED.max(10.0 * tolerance);
            let inexact = adaptive && (excess > 1.0 || crushed) && (substeps < most || trial.overloaded());
            // Shorter substeps stiffen links that are already strained, which frees energy. That
            // gain, and one that more substeps did not shrink, is taken away and not redone.
            let shortened = adaptive && f64::from(substeps) * self.last_duration > 1.1 * seconds;
            let expected = self.in_conflict() || shortened && needs.peak_strain > 1e-3 || trial.gain > 0.8 * last_gain;
            let unstable = trial.gain > 0.0 && (trial.overloaded() || !expected);
            if !inexact && !unstable {
                return (substeps, trial);
            }

            // An unlucky order gains energy at a light load, and gains more with more substeps.
            let order_suspected = !trial.overloaded() && (!inexact || trial.gain > last_gain);
            if order_suspected && needs.order_matters && self.caution < SYMMETRIC {
                self.take_care(SYMMETRIC);
            } else if substeps < most {
                let growth = if excess > 1.0 { (excess / AIM).sqrt().clamp(least_growth, 3.0) } else { 1.6 };
                substeps = ((f64::from(substeps) * growth).ceil() as u32).min(most);
                least_growth = 2.0;
                last_gain = if trial.overloaded() || trial.gain <= 0.0 { f64::INFINITY } else { trial.gain };
            } else if self.caution < SAFEST {
                self.take_care((self.caution + 1).max(SYMMETRIC + u8::from(!needs.order_matters)));
            } else {
                return (substeps, trial);
            }
            self.load = self.load.max(0.25 * trial.load.min(1.0));
        }
    }

    /// The fewest substeps to take, whatever the strain.
    fn fewest(&self, needs: Needs) -> f64 {
        let braced = needs.order_matters || self.in_conflict();
        needs.accurate.max(if braced { (CHEAP_WORK / needs.size as f64).min(CHEAP_SUBSTEPS) } else { 1.0 })
    }

    fn plan(&self, substeps: u32, needs: Needs) -> Attempt {
        let (sweep, give) = CAUTION[usize::from(self.caution)];
        let loaded = ((self.load - LEAD_LOADS.0) / (LEAD_LOADS.1 - LEAD_LOADS.0)).clamp(0.0, 1.0);
        let method = Method {
            sweep,
            lead: if self.caution > SYMMETRIC { 1.0 } else { FULL_LEAD * loaded },
            give,
            // Give strains a link by twice itself times the load, so this keeps within the tolerance.
            anchored_give: needs.settings.tolerance.min(0.05) as f32,
            project_springs: f64::from(substeps) < needs.stable || self.caution == SAFEST,
        };
        Attempt { substeps, method, last_duration: self.last_duration }
    }

    /// The worst group's error, as a multiple of what it is allowed.
    fn excess(&self, errors: &[f64], tolerance: f64) -> f64 {
        errors.iter().zip(&self.excused).map(|(error, excused)| (error - excused) / tolerance).fold(0.0, f64::max)
    }

    fn in_conflict(&self) -> bool {
        self.excused.iter().any(|&error| error > 0.0)
    }

    fn take_care(&mut self, caution: u8) {
        (self.caution, self.cautious_frames) = (caution, CAUTIOUS_FRAMES);
    }

    fn grow_bolder(&mut self) {
        self.cautious_frames = self.cautious_frames.saturating_sub(1);
        if self.cautious_frames == 0 && self.caution > 0 && !self.in_conflict() {
            self.take_care(self.caution - 1);
        }
    }

    /// Stretch from load falls as 1/substeps², and stretch from a conflict does not fall. If far
    /// fewer substeps do as well, excuses the error and returns them. If not, the frame stands.
    fn find_conflict(&mut self, frame: &mut impl Attempts, substeps: u32, needs: Needs) -> Option<u32> {
        let few = (substeps / 8).max(needs.accurate.ceil() as u32);
        let newly_stuck = f64::from(substeps) > self.substeps || self.cautious_frames == CAUTIOUS_FRAMES;
        if needs.settings.fixed_substeps.is_some() || !newly_stuck || few == 0 || few > substeps / 4 {
            return None;
        }
        let worst = |errors: &[f64]| errors.iter().copied().fold(0.0, f64::max);
        let error = worst(frame.errors());
        let trial = frame.attempt(self.plan(few, needs));
        if trial.gain.is_infinite() || (worst(frame.errors()) - error).abs() > 0.02 * (error - needs.settings.tolerance)
        {
            frame.attempt(self.plan(substeps, needs));
            return None;
        }
        self.excused.copy_from_slice(frame.errors());
        self.substeps = few.into();
        Some(few)
    }

    /// An excuse shrinks with the error, and ends with the conflict.
    fn review_excuses(&mut self, errors: &[f64], tolerance: f64) {
        for (excused, &error) in self.excused.iter_mut().zip(errors) {
            *excused = if error < tolerance { 0.0 } else { excused.min(error) };
        }
    }

    /// Every change of substeps shakes a loaded body, so a small one is not made.
    fn plan_next(&mut self, substeps: u32, load: f32, excess: f64) {
        let taken = f64::from(substeps);
        let load = if self.caution > SYMMETRIC { 0.0 } else { f64::from(load) };
        let wanted = taken * (excess / AIM).max(load / LOAD_AIM).sqrt();
        let (spare, plenty) = (wanted < 0.85 * (taken - 1.0), wanted < 0.4 * taken);
        self.idle_frames = if spare { self.idle_frames.saturating_add(1) } else { 0 };
        self.extra_wait *= 0.995;
        if self.dropped && wanted > 1.1 * taken {
            self.dropped = false;
            self.extra_wait = (WAIT_GROWTH * (SHORTEST_WAIT + self.extra_wait)).min(LONGEST_WAIT);
        }
        // An impact that was redone can take hundreds of substeps, and is soon over.
        let after_impact = wanted < 0.1 * taken && taken > 4.0 * CHEAP_SUBSTEPS;
        self.substeps = if wanted > 1.1 * taken {
            wanted.min(1.3 * taken)
        } else if f64::from(self.idle_frames) > SHORTEST_WAIT + self.extra_wait || after_impact {
            self.dropped = true;
            wanted.max(self.substeps.clamp(taken - 1.0, taken) * if plenty { 0.7 } else { 0.93 })
        } else {
            taken
        };
    }
}
