//! The attempts at one frame. Each bad one is followed by one with hysteresis, a symmetric sweep, more substeps or more regularisation.

use super::caution::Caution;
use super::futility::Futility;
use super::{AIM, ErrorEstimate, NOTICEABLE, Repeatable, Shortfall, StepBounds, StepController, set};
use crate::engine::{Method, Settings, Sweep};

/// One link strained past this may be about to turn a cell inside out, whatever the RMS says.
const CRUSHED: f64 = 0.5;
/// At a loose tolerance, that takes at least this many times the tolerance.
const CRUSHED_TOLERANCES: f64 = 10.0;

/// A redone frame is expected to have this share of the failed attempt's load, as it would in twice the substeps.
const REDONE_LOAD: f32 = 0.25;

/// The factor by which a redone frame's substeps grow: if it was unstable, and if it was inexact
/// at least (the first time, and after that) and at most.
const UNSTABLE_GROWTH: f64 = 1.6;
const LEAST_FIRST_GROWTH: f64 = 1.25;
const LEAST_LATER_GROWTH: f64 = 2.0;
const MOST_GROWTH: f64 = 3.0;

/// Links that are strained by more than this free energy when their substeps are shortened.
const STRAINED: f64 = 1e-3;

/// More substeps are no cure for a gain in energy of which they leave this share.
const STUBBORN_GAIN: f64 = 0.8;

/// The attempt that stands.
pub struct Verdict {
    pub substeps: u32,
    pub estimate: ErrorEstimate,
    /// Why more substeps were refused, if they were.
    pub futility: Option<Shortfall>,
    /// The overlap that more of them would mend, as a multiple of what is allowed.
    pub overlap: f64,
}

pub struct Search<'a> {
    controller: &'a mut StepController,
    bounds: StepBounds,
    settings: &'a Settings,
    futility: Futility,
    /// Of the next attempt; and the most that any may have.
    substeps: u32,
    most_substeps: u32,
    /// The least factor by which those grow after an inexact one.
    least_growth: f64,
    /// The gain that substeps were last added to mend, or else infinite.
    last_gain: f64,
    /// As in a [`Method`].
    forgoes_filters: bool,
}

impl<'a> Search<'a> {
    pub fn new(controller: &'a mut StepController, bounds: StepBounds, settings: &'a Settings) -> Self {
        let most_substeps = settings.most_substeps();
        let planned = (controller.planned_substeps(bounds, settings) as u32).clamp(1, most_substeps);
        Self {
            controller,
            bounds,
            settings,
            futility: Futility::new(bounds, settings),
            substeps: settings.fixed_substeps.unwrap_or(planned),
            most_substeps,
            least_growth: LEAST_FIRST_GROWTH,
            last_gain: f64::INFINITY,
            forgoes_filters: false,
        }
    }

    /// Attempts the frame once. Returns `None` if it is to be attempted again.
    pub fn attempt(&mut self, frame: &mut impl Repeatable) -> Option<Verdict> {
        if let Some((_, limit)) = self.futility.limit {
            (self.substeps, self.most_substeps) = (limit, limit);
        }
        let (substeps, method) = (self.substeps, self.method());
        let mut estimate = frame.attempt(substeps, method);
        let strain = frame.excess(self.settings.tolerance);
        let (starts_set, is_snatch) = (self.starts_set(estimate, strain), self.notices_snatch(estimate));
        // One that is too strained is redone below, in more substeps, if there are any to be had.
        let is_exact = strain <= 1.0;
        if (starts_set && is_exact) || (is_snatch && (is_exact || !self.may_add_substeps())) {
            return None;
        }
        estimate.hazard = estimate.hazard.max(set::hazard(estimate.settable_error, self.bounds, self.settings));
        if self.gives_up_filters(estimate) || self.futility.note(substeps, strain, estimate) {
            return None;
        }
        self.most_substeps = self.futility.limit.map_or(self.most_substeps, |limit| limit.1);
        let overlap = self.futility.overlap_to_mend(substeps, estimate);
        let verdict = Verdict { substeps, estimate, futility: self.futility.limit.map(|limit| limit.0), overlap };

        let excess = strain.max(overlap).max(estimate.hazard);
        let is_inexact = self.is_inexact(estimate, excess);
        if !is_inexact && !self.is_unstable(estimate, method) {
            return Some(verdict);
        }
        // An unlucky order gains energy at a light load, and gains more with more substeps.
        let is_order_suspect = !estimate.overloaded() && (!is_inexact || estimate.gain > self.last_gain);
        if is_order_suspect && self.may_sweep_back() {
            self.controller.caution = Caution::SYMMETRIC;
        } else if substeps < self.most_substeps {
            self.add_substeps(estimate, excess);
        } else if let Some(raised) = self.controller.caution.raised(self.bounds) {
            self.controller.caution = raised;
        } else {
            return Some(verdict);
        }
        // A guess at the next attempt's load, so that it has some lead if it needs it.
        self.controller.load = self.controller.load.max(REDONE_LOAD * estimate.load.min(1.0));
        None
    }

    fn method(&self) -> Method {
        let is_crushed = self.futility.is_crushed();
        Method {
            is_crushed,
            may_give_up: !is_crushed,
            forgoes_filters: self.forgoes_filters,
            ..self.controller.method(self.substeps, self.bounds, self.settings)
        }
    }

    /// Whether later attempts are to have a set because of what this one gained, at a `strain` of this multiple of the tolerance.
    fn starts_set(&mut self, estimate: ErrorEstimate, strain: f64) -> bool {
        self.bounds.is_pressed |= estimate.is_pressed;
        let starts = !self.bounds.wants_set() && set::would_mend(estimate, strain, self.bounds);
        self.bounds.has_gained |= starts;
        starts
    }

    /// Whether they are to have one, or a stronger one, because a weight snatched in this one.
    fn notices_snatch(&mut self, estimate: ErrorEstimate) -> bool {
        let is_new = !self.bounds.is_snatched && set::is_snatch(estimate.settable_error, self.bounds, self.settings);
        self.bounds.is_snatched |= is_new;
        is_new
    }

    /// Whether later attempts are to do without them because of this one.
    fn gives_up_filters(&mut self, estimate: ErrorEstimate) -> bool {
        let gives_up = !self.forgoes_filters && estimate.is_filter_lost && self.substeps >= self.most_substeps;
        self.forgoes_filters |= gives_up;
        gives_up
    }

    fn is_adaptive(&self) -> bool {
        self.settings.fixed_substeps.is_none()
    }

    fn may_add_substeps(&self) -> bool {
        self.is_adaptive() && self.substeps < self.most_substeps
    }

    fn may_sweep_back(&self) -> bool {
        self.bounds.order_matters && self.controller.caution.sweep() == Sweep::Forward
    }

    /// Whether an error is worth redoing the frame for. The worst was `excess` times what is allowed.
    fn is_inexact(&self, estimate: ErrorEstimate, excess: f64) -> bool {
        let crushing_strain = CRUSHED.max(CRUSHED_TOLERANCES * self.settings.tolerance);
        let is_crushed = !self.bounds.in_conflict && estimate.peak_strain > crushing_strain;
        let can_do_better = self.substeps < self.most_substeps || estimate.overloaded();
        self.is_adaptive() && (excess > 1.0 || is_crushed) && can_do_better
    }

    /// Whether a gain in energy is. One that is to be expected is taken away by the governor instead.
    fn is_unstable(&self, estimate: ErrorEstimate, method: Method) -> bool {
        let Self { bounds, settings, .. } = *self;
        // A set does work as it recovers, and more substeps would only add to that.
        let is_recovering = method.hysteresis.is_some() && !self.may_sweep_back();
        // Shorter substeps stiffen links that are already strained, which frees energy.
        let is_shortened = f64::from(self.substeps) * self.controller.last_duration > NOTICEABLE * settings.seconds;
        let is_stiffened = self.is_adaptive() && is_shortened && bounds.peak_strain > STRAINED;
        let is_stubborn = estimate.gain > STUBBORN_GAIN * self.last_gain;
        let is_expected = bounds.in_conflict || is_recovering || is_stiffened || is_stubborn;
        estimate.gain > 0.0 && (estimate.overloaded() || !is_expected)
    }

    fn add_substeps(&mut self, estimate: ErrorEstimate, excess: f64) {
        let growth =
            if excess > 1.0 { (excess / AIM).sqrt().clamp(self.least_growth, MOST_GROWTH) } else { UNSTABLE_GROWTH };
        self.substeps = ((f64::from(self.substeps) * growth).ceil() as u32).min(self.most_substeps);
        self.least_growth = LEAST_LATER_GROWTH;
        self.last_gain = if estimate.gains_quietly() { estimate.gain } else { f64::INFINITY };
    }
}
