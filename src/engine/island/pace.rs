//! Error control: chooses the substeps and the method for each frame, and redoes a bad one.

use crate::engine::links::{Method, Sweep};
use crate::engine::{Settings, knob};

/// Frames for which a more cautious method is kept, once it was needed.
const CAUTIOUS_FRAMES: u32 = 30;

/// The methods, from the fastest to the one that cannot explode: the sweep, and the give.
const CAUTION: [(Sweep, f32); 4] =
    [(Sweep::Forward, 1e-4), (Sweep::Symmetric, 1e-4), (Sweep::Symmetric, 0.02), (Sweep::Symmetric, 0.5)];
const SYMMETRIC: u8 = 1;
const SAFEST: u8 = CAUTION.len() as u8 - 1;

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
    /// Whether it gained energy, or is not finite.
    pub unstable: bool,
    /// See [`Outcome::load`](super::frame::Outcome::load).
    pub load: f32,
}

/// A frame that can be tried again and again from the same start.
pub trait Attempts {
    fn attempt(&mut self, substeps: u32, method: Method) -> Trial;
    /// The error of each group after the last attempt.
    fn errors(&self) -> &[f64];
}

/// What an island needs whatever its strain.
#[derive(Clone, Copy)]
pub struct Needs {
    /// The fewest substeps at which springs and drag are accurate.
    pub accurate: f64,
    /// The fewest at which springs can be plain forces.
    pub stable: f64,
    /// Whether a symmetric sweep differs from a forward one.
    pub order_matters: bool,
}

/// What error control carries from one frame to the next.
#[derive(Clone, Debug, Default)]
pub struct Pace {
    /// The substeps to try first. The fraction lets small changes add up.
    pub substeps: f64,
    /// An index into the methods.
    pub caution: u8,
    /// Frames until a less cautious method is tried.
    pub cautious_frames: u32,
    /// The peak load of the last frame, at the substeps now planned.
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
    pub fn run(&mut self, frame: &mut impl Attempts, settings: &Settings, needs: Needs) -> (u32, Option<Shortfall>) {
        let most = settings.fixed_substeps.unwrap_or(settings.max_substeps);
        let least = settings.fixed_substeps.unwrap_or((needs.accurate.ceil() as u32).clamp(1, most));
        let mut substeps = (self.substeps.ceil() as u32).clamp(least, most);
        self.grow_bolder();
        let (trial, excess) = loop {
            let trial = frame.attempt(substeps, self.method(substeps, needs));
            let excess = self.excess(frame.errors(), settings);
            if knob("TRACE", 0.0) > 0.0 { eprintln!("n={substeps} caution={} excess={excess:.3} {trial:?}", self.caution); }
            let overloaded = trial.load > 1.0;
            if !trial.unstable && (excess <= 1.0 || substeps == most && (settings.fixed_substeps.is_some() || !overloaded)) {
                break (trial, excess);
            }
            if trial.unstable && !overloaded && needs.order_matters && self.caution < SYMMETRIC {
                self.take_care(SYMMETRIC);
            } else if substeps < most {
                let factor = if trial.unstable { 2.0 } else { (excess / knob("AIM", 0.7)).sqrt().clamp(knob("MINUP", 1.25), 4.0) };
                substeps = ((f64::from(substeps) * factor).ceil() as u32).min(most);
                self.substeps = substeps.into();
            } else if self.caution < SAFEST {
                self.take_care((self.caution + 1).max(SYMMETRIC + u8::from(!needs.order_matters)));
            } else {
                break (trial, excess);
            }
            self.load = self.load.max(trial.load.min(1.0) * 0.25);
        };
        self.load = trial.load;
        if excess > 1.0 && settings.fixed_substeps.is_none() && self.finds_conflict(frame, substeps, needs) {
            return (self.substeps as u32, Some(Shortfall::Conflict));
        }
        self.plan_next(substeps, excess, frame.errors(), settings);
        let softened = (f64::from(substeps) < needs.stable).then_some(Shortfall::Softened);
        (substeps, (excess > 1.0).then_some(Shortfall::Stretched).or(softened))
    }

    fn method(&self, substeps: u32, needs: Needs) -> Method {
        let (sweep, give) = CAUTION[usize::from(self.caution.max(knob("CAUTION", 0.0) as u8))];
        let give = give.max(knob("GIVE", 0.0) as f32);
        let lead = if self.caution > SYMMETRIC { 1.0 } else { ((self.load - knob("L0", 0.02) as f32) * knob("L1", 5.0) as f32).clamp(0.0, knob("LMAX", 0.5) as f32) };
        Method { sweep, lead, give, project_springs: f64::from(substeps) < needs.stable || self.caution == SAFEST }
    }

    /// The worst group's error, as a multiple of what it is allowed.
    fn excess(&self, errors: &[f64], settings: &Settings) -> f64 {
        let excesses = errors.iter().zip(&self.excused).map(|(error, excused)| (error - excused) / settings.tolerance);
        excesses.fold(0.0, f64::max)
    }

    fn take_care(&mut self, caution: u8) {
        (self.caution, self.cautious_frames) = (caution, CAUTIOUS_FRAMES);
    }

    fn grow_bolder(&mut self) {
        self.cautious_frames = self.cautious_frames.saturating_sub(1);
        if self.cautious_frames == 0 && self.caution > 0 && self.excused.iter().all(|&error| error == 0.0) {
            self.take_care(self.caution - 1);
        }
    }

    /// Stretch from load falls as 1/substeps², and stretch from a conflict does not fall. If far
    /// fewer substeps do as well, excuses the error; if not, leaves the frame as it was.
    fn finds_conflict(&mut self, frame: &mut impl Attempts, substeps: u32, needs: Needs) -> bool {
        let few = (substeps / 8).max(needs.accurate.ceil() as u32);
        if self.cautious_frames != CAUTIOUS_FRAMES || few == 0 || few > substeps / 4 {
            return false;
        }
        let worst = |errors: &[f64]| errors.iter().copied().fold(0.0, f64::max);
        let error = worst(frame.errors());
        frame.attempt(few, self.method(few, needs));
        if worst(frame.errors()) > 1.1 * error {
            frame.attempt(substeps, self.method(substeps, needs));
            return false;
        }
        self.excused.copy_from_slice(frame.errors());
        self.substeps = few.into();
        true
    }

    fn plan_next(&mut self, substeps: u32, excess: f64, errors: &[f64], settings: &Settings) {
        for (excused, &error) in self.excused.iter_mut().zip(errors) {
            *excused = if error < settings.tolerance { 0.0 } else { excused.min(error) };
        }
        let for_load = if self.caution > SYMMETRIC { 0.0 } else { f64::from(self.load) / knob("LOAD", 0.8) };
        let wanted = f64::from(substeps) * (excess / knob("AIM", 0.7)).max(for_load).sqrt();
        let planned = self.substeps.clamp(f64::from(substeps) - 1.0, substeps.into());
        self.substeps = wanted.clamp(planned * knob("EASE", 0.93), f64::from(substeps) * knob("UP", 1.5));
    }
}
