//! A component's energy, and the watch that keeps the solver from adding to it.

use serde::{Deserialize, Serialize};

use super::nodes::Sums;
use crate::engine::{StepContext, Vector};

/// The share of the energy in play that a component may rise above its ceiling.
const ALLOWED_GAIN: f64 = 0.01;

/// The share of it that a frame may always gain.
const ROUNDING: f64 = 1e-5;

/// How fast the ceiling follows energy that was lost, and the energy in play fades, in 1/s.
/// Slightly stretched rigid links hide energy for a moment, so neither may drop at once.
const FORGETTING: f64 = 0.15;

/// All in J.
#[derive(Clone, Copy, Debug, Default)]
pub struct Energy {
    pub kinetic: f64,
    /// Of gravity, measured from the world's origin.
    pub potential: f64,
    pub elastic: f64,
}

impl Energy {
    pub fn of(nodes: Sums, gravity: Vector, elastic: f64) -> Self {
        Self { kinetic: nodes.kinetic_energy, potential: -gravity.dot(&nodes.moment), elastic }
    }

    pub fn total(self) -> f64 {
        self.kinetic + self.potential + self.elastic
    }
}

impl std::ops::Add for Energy {
    type Output = Self;

    fn add(self, Self { kinetic, potential, elastic }: Self) -> Self {
        Self { kinetic: self.kinetic + kinetic, potential: self.potential + potential, elastic: self.elastic + elastic }
    }
}

/// All in J.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Budget {
    /// The energy that the component is entitled to.
    ceiling: f64,
    /// The most kinetic and elastic energy that it has lately had.
    in_play: f64,
    /// The energy that it has.
    present: f64,
}

impl Budget {
    pub fn new(energy: Energy) -> Self {
        Self { ceiling: energy.total(), in_play: energy.kinetic + energy.elastic, present: energy.total() }
    }

    /// Of both components together.
    pub fn and(self, Self { ceiling, in_play, present }: Self) -> Self {
        Self { ceiling: self.ceiling + ceiling, in_play: self.in_play + in_play, present: self.present + present }
    }

    /// The part for one of several components, which has this energy and this share of their mass.
    pub fn part(self, energy: Energy, share: f64) -> Self {
        let present = energy.total();
        Self { ceiling: present + (self.ceiling - self.present) * share, in_play: self.in_play * share, present }
    }

    /// How far the energy is above what is allowed, in J, after `work` from outside. `mass` is in kg.
    pub fn overdraft(&self, energy: Energy, work: f64, mass: f64, context: &StepContext) -> f64 {
        // Even at rest, what one frame of free fall would bring is in play.
        let fall = 0.5 * mass * (context.gravity.norm() * context.settings.seconds).max(1e-3).powi(2);
        let earned = (energy.kinetic + energy.elastic).min(self.ceiling - energy.potential);
        let in_play = self.in_play.max(earned).max(fall) + work.abs();
        // The allowance shrinks as a body calms down, which is no fault of the frame being judged.
        energy.total() - work - (self.ceiling + ALLOWED_GAIN * in_play).max(self.present + ROUNDING * in_play)
    }

    /// Accepts a frame of `seconds`. `work` is `None` if it is not known.
    pub fn settle(&mut self, energy: Energy, work: Option<f64>, seconds: f64) {
        let kept = 1.0 / (1.0 + FORGETTING * seconds);
        self.present = energy.total();
        self.ceiling = work.map_or(self.ceiling.max(energy.total()), |work| self.ceiling + work);
        self.ceiling -= (self.ceiling - energy.total()).max(0.0) * (1.0 - kept);
        self.in_play = (self.in_play * kept).max(energy.kinetic + energy.elastic);
    }
}
