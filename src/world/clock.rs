//! A world's time, and the steps that a game's frame is due.

use serde::{Deserialize, Serialize};

use super::{Drawing, World, check};
use crate::error::Result;
use crate::rig::range::{NOT_NEGATIVE, Range};

/// A frame that took longer than this counts as this long, in s. Catching up would make the next one longer still.
const LONGEST_FRAME: f64 = 0.25;

const TIME_SCALES: Range = Range(0.0, 100.0);

/// Elapsed time that is within this many steps of a whole number is that number.
const ROUNDING: f64 = 1e-6;

/// This is part of the snapshot format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Clock {
    pub frame: u64,
    /// The frame and the time, in s, since which every step has been as long as the rate says.
    pub epoch: (u64, f64),
    /// Of the last step, in s.
    pub last_seconds: f64,
    /// Time that has elapsed and is yet to be simulated, in steps.
    pub banked: f64,
    pub time_scale: f64,
}

/// One step: the world's time at each end, and its length, which is their difference but for rounding. All in s.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: f64,
    pub end: f64,
    pub seconds: f64,
}

impl Clock {
    /// `rate` is in steps a second.
    pub fn new(rate: f64) -> Self {
        Self { frame: 0, epoch: (0, 0.0), last_seconds: rate.recip(), banked: 0.0, time_scale: 1.0 }
    }

    pub fn is_valid(&self) -> bool {
        (self.epoch.0..u64::MAX / 2).contains(&self.frame)
            && (0.0..1e18).contains(&self.epoch.1)
            && (1e-9..=10.0).contains(&self.last_seconds)
            && (0.0..=1.0).contains(&self.banked)
            && TIME_SCALES.check("", self.time_scale).is_ok()
    }

    fn time_of(&self, frame: u64, rate: f64) -> f64 {
        self.epoch.1 + (frame - self.epoch.0) as f64 / rate
    }
}

impl World {
    /// The steps taken so far.
    pub fn frame(&self) -> u64 {
        self.clock.frame
    }

    /// The simulated time, in s.
    pub fn time(&self) -> f64 {
        self.clock.time_of(self.clock.frame, self.solver.rate)
    }

    pub(super) fn coming_span(&self) -> Span {
        let rate = self.solver.rate;
        Span { start: self.time(), end: self.clock.time_of(self.clock.frame + 1, rate), seconds: 1.0 / rate }
    }

    /// Sets how many seconds [`World::advance`] simulates for each that elapses, from 0 (paused) to 100. Steps keep
    /// their length, so slow motion has the same result.
    pub fn set_time_scale(&mut self, scale: f64) -> Result<()> {
        check(TIME_SCALES.check("the time scale", scale))?;
        self.clock.time_scale = scale;
        Ok(())
    }

    /// Takes the fixed steps that are due after `elapsed` seconds, and returns what to draw. Call it once a frame. A
    /// frame counts as 0.25 s at most.
    ///
    /// Pins, colliders and lengths travel steadily to where they were last sent, as of the end of `elapsed`. The forces
    /// that were added since the last call act in each step that this one takes, if any. Afterwards, [events](World::events),
    /// [new contacts](World::new_contacts) and [reactions](World::collider_reaction) are those of all its steps, and contacts
    /// and tensions those of the last.
    ///
    /// ```
    /// let mut world = sinew::World::new(&sinew::Rig::model("flag")?)?;
    /// for elapsed in [0.007, 0.031, 0.016] {
    ///     for mesh in world.advance(elapsed)?.meshes() {
    ///         let (vertices, indices): (&[[f32; 3]], &[u32]) = (mesh.positions(), mesh.indices());
    ///         assert_eq!((vertices.len(), indices.len()), (30 * 20, 29 * 19 * 6));
    ///     }
    /// }
    /// assert_eq!(world.frame(), 3);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`World::step`]. The steps before one that fails stand, and the rest of the time is dropped.
    pub fn advance(&mut self, elapsed: f64) -> Result<&Drawing> {
        self.advance_with(elapsed, |_| Ok(()))
    }

    /// As [`World::advance`], but calls `before_step` before each step. What is ordered there is for that step alone, and
    /// the events, new contacts and reactions that are read there are those of the one before. None of it depends on the
    /// frame times, so this is the place for a game's fixed update.
    ///
    /// # Errors
    /// Also any from `before_step`, whose step is then not taken.
    pub fn advance_with(
        &mut self,
        elapsed: f64,
        mut before_step: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<&Drawing> {
        let (due, left) = self.steps_due(elapsed)?;
        self.clock.banked = left;
        self.commands.schedule(f64::from(due) + left);
        self.event_buffer.open_call();
        let standing = self.commands.forces.clone();
        let stepped = (1..=due).try_for_each(|step| {
            self.commands.forces.clone_from(&standing);
            self.carry_reactions();
            self.event_buffer.between_steps = true;
            let ordered = before_step(self);
            self.event_buffer.between_steps = false;
            ordered.and_then(|()| self.take_step(self.coming_span(), step == due))
        });
        self.commands.forces.clear();
        stepped.map(|()| self.draw(due))
    }

    /// Also returns the share of a step that would be left.
    fn steps_due(&self, elapsed: f64) -> Result<(u32, f64)> {
        check(NOT_NEGATIVE.check("the elapsed time", elapsed))?;
        let steps = self.clock.banked + elapsed.min(LONGEST_FRAME) * self.clock.time_scale * self.solver.rate;
        let steps = if steps > 0.5 && (steps - steps.round()).abs() < ROUNDING { steps.round() } else { steps };
        Ok((steps as u32, steps.fract()))
    }
}
