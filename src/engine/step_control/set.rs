//! Chooses the [`Hysteresis`] of a sheet that something presses on, or a structure that a weight snatches at, and plans substeps around its set.

use super::{AIM, ErrorEstimate, LOAD_AIM, StepBounds};
use crate::engine::{Hysteresis, SetReading, Settings};

/// A weight then leaves with a quarter of the energy that it brought, and takes twice the substeps to stop.
const MOST_PLASTICITY: f64 = 0.75;

/// A set recovers to 1/e in this many s while its sheet is pressed, and creeps as fast. It recovers in the next many once the sheet is not.
const PRESSED_TIME: f64 = 0.3;
const FREE_TIME: f64 = 0.1;

/// A weight is to be stopped over about this many s, however short the frames are.
const STOPPING_TIME: f64 = 0.025;

/// Within that time, inherited error recovers until this share of the tolerance is free for stopping it.
const ROOM: f64 = 0.1;

/// Substeps are dropped only while the error would meet its aim at this many times its elastic part. Creep doubles that part, and a
/// weight that is let down swings past its place of rest by as much again.
const HEADROOM: f64 = 4.0;

/// A weight snatches if the error would grow, in the stopping time, by this share of itself...
const SNATCH_GROWTH: f64 = 0.5;
/// ...and by this share of the tolerance.
const LEAST_SNATCH: f64 = 0.05;

/// Sets are taken for this many s after a snatch, and less and less over the last so many. To go on would damp a weight that swings,
/// and to stop at once would bob it.
const SNATCH_TIME: f64 = 3.0;
const FADING_TIME: f64 = 2.0;

/// An RMS set of less strain than this is dropped.
const NEGLIGIBLE_SET: f64 = 1e-5;

impl StepBounds {
    pub(super) fn wants_set(self) -> bool {
        self.is_pressed || self.has_gained || self.snatch_time() > 0.0
    }

    /// As in a [`SetReading`], but renewed by a snatch in an attempt at this frame.
    fn snatch_time(self) -> f64 {
        if self.is_snatched { SNATCH_TIME } else { self.set.map_or(0.0, |start| start.snatch_time) }
    }

    /// `None` if no thread has one to speak of.
    pub(super) fn lasting_set(self) -> Option<SetReading> {
        self.set.filter(|start| start.set > NEGLIGIBLE_SET)
    }
}

/// Whether a set is the cure for what an attempt gained, at this multiple of the tolerance. A sheet that is drawn tighter by a rise in
/// substeps throws itself as it would a weight. But a set adds to the error, which costs too much in links whose error sets the substeps.
pub fn would_mend(estimate: ErrorEstimate, excess: f64, bounds: StepBounds) -> bool {
    let load = f64::from(estimate.load);
    let is_error_dear = load > 0.0 && excess / AIM >= load / LOAD_AIM;
    estimate.gains_quietly() && bounds.set.is_some() && !is_error_dear
}

/// Whether a weight has snatched at threads that end a frame with this RMS `error`.
pub fn is_snatch(error: f64, bounds: StepBounds, settings: &Settings) -> bool {
    let Some(start) = bounds.set.filter(|_| bounds.has_weight) else { return false };
    let growth = (error - start.error) * STOPPING_TIME / settings.seconds;
    growth > SNATCH_GROWTH * error && growth > LEAST_SNATCH * settings.tolerance
}

/// For an attempt in so many `substeps`, after a frame in substeps of `last_duration` seconds. `None` if there is no set, and no need of one.
pub fn hysteresis(substeps: u32, last_duration: f64, bounds: StepBounds, settings: &Settings) -> Option<Hysteresis> {
    let start = if bounds.wants_set() { bounds.set } else { bounds.lasting_set() }?;
    let lengthening = if last_duration > 0.0 { settings.seconds / f64::from(substeps) / last_duration } else { 1.0 };
    let share_in = |time: f64| (settings.seconds / (time + settings.seconds)) as f32;
    let room = ROOM * (settings.seconds / STOPPING_TIME).min(1.0);
    let overrun = 1.0 - (1.0 - room) * settings.tolerance / start.error;
    // Where no more substeps are to be had, the tolerance will be missed, and hurrying would only throw the weight.
    let overrun = if substeps < settings.most_substeps() { overrun as f32 } else { 0.0 };
    let free = Hysteresis {
        softening: (lengthening * lengthening) as f32,
        recovery: share_in(FREE_TIME).max(overrun),
        ..Hysteresis::default()
    };
    let plasticity = (1.0 - bounds.restitution * bounds.restitution).min(MOST_PLASTICITY) as f32;
    let creep = share_in(PRESSED_TIME);
    let is_fading = !bounds.is_pressed && !bounds.has_gained;
    let strength = if is_fading { (bounds.snatch_time() / FADING_TIME).min(1.0) as f32 } else { 1.0 };
    let pressed = Hysteresis {
        plasticity: plasticity * strength,
        creep: creep * strength,
        recovery: creep.max(overrun),
        snatch_time: (bounds.snatch_time() - settings.seconds).max(0.0) as f32,
        ..free
    };
    Some(if bounds.wants_set() { pressed } else { free })
}

/// The [hazard](ErrorEstimate::hazard) of threads that end a frame with this RMS `error`: what that would grow to while their
/// weight is being stopped. A weight that is noticed only at the tolerance must be hauled back, and that throws it.
pub fn hazard(error: f64, bounds: StepBounds, settings: &Settings) -> f64 {
    let Some(start) = bounds.set.filter(|_| bounds.is_pressed || bounds.snatch_time() > 0.0) else { return 0.0 };
    let frames_left = (STOPPING_TIME / settings.seconds - 1.0).max(0.0);
    let growth = (error - start.error) * frames_left;
    if growth > 0.0 { (error + growth) / settings.tolerance } else { 0.0 }
}

/// The error to size the next frame's substeps by, after one that ended with this `excess`. Both are multiples of the tolerance.
/// More substeps do not shrink a set, so it asks for them only while the error is growing.
pub fn excess_to_plan_for(excess: f64, bounds: StepBounds, settings: &Settings) -> f64 {
    let Some(start) = bounds.lasting_set() else { return excess };
    let elastic = (excess - start.set / settings.tolerance).max(0.0);
    let cautious = (HEADROOM * elastic).min(AIM);
    let is_growing = excess * settings.tolerance > start.error;
    if is_growing { cautious.max(excess) } else { cautious }
}
