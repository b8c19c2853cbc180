//! Chooses the [`Hysteresis`] of a sheet that something presses on, and plans substeps around its set.

use super::{AIM, StepBounds};
use crate::engine::{Hysteresis, SetReading, Settings};

/// A weight then leaves with a quarter of the energy that it brought, and takes twice the substeps to stop.
const PLASTICITY: f32 = 0.75;

/// A set recovers to 1/e in this many s while its sheet is pressed, and creeps as fast. It recovers in the next many once the sheet is not.
const PRESSED_TIME: f64 = 0.3;
const FREE_TIME: f64 = 0.1;

/// Error that a frame inherits past this share of the tolerance recovers in that frame, which leaves room to stop a weight.
const MOST_INHERITED: f64 = 0.9;

/// Substeps are dropped only while the error would meet its aim at this many times its elastic part. Creep doubles that part, and a
/// weight that is let down swings past its place of rest by as much again.
const HEADROOM: f64 = 4.0;

/// An RMS set of less strain than this is dropped.
const NEGLIGIBLE_SET: f64 = 1e-5;

impl StepBounds {
    /// `None` if no thread has one to speak of.
    pub(super) fn lasting_set(self) -> Option<SetReading> {
        self.set.filter(|start| start.set > NEGLIGIBLE_SET)
    }
}

/// For substeps that are this many times as long as the last frame's. `None` if there is no set, and no need of one.
pub fn hysteresis(lengthening: f64, bounds: StepBounds, settings: &Settings) -> Option<Hysteresis> {
    let start = if bounds.must_yield { bounds.set } else { bounds.lasting_set() }?;
    let share_in = |time: f64| (settings.seconds / (time + settings.seconds)) as f32;
    let overrun = (1.0 - MOST_INHERITED * settings.tolerance / start.error) as f32;
    let free = Hysteresis {
        softening: (lengthening * lengthening) as f32,
        recovery: share_in(FREE_TIME).max(overrun),
        ..Hysteresis::default()
    };
    let creep = share_in(PRESSED_TIME);
    let pressed = Hysteresis { plasticity: PLASTICITY, creep, recovery: creep.max(overrun), ..free };
    Some(if bounds.must_yield { pressed } else { free })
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
