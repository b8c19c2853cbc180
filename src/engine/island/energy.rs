//! An island's energy, and the watch that keeps the solver from adding to it.

use super::system::Motion;
use crate::engine::{Surroundings, Vector};

/// The share of the energy in play that an island may rise above its ceiling.
const ALLOWED_GAIN: f64 = 0.01;

/// How fast the ceiling follows energy that was lost, and the energy in play fades, in 1/s.
/// Slightly stretched rigid links hide energy for a moment, so neither may drop at once.
const FORGETTING: f64 = 1.0;

/// All in J.
#[derive(Clone, Copy, Debug, Default)]
pub struct Energy {
    pub kinetic: f64,
    /// Of gravity, measured from the world's origin.
    pub potential: f64,
    pub elastic: f64,
}

impl Energy {
    pub fn of(motion: &Motion, masses: &[f64], gravity: Vector, elastic: f64) -> Self {
        let (mut squares, mut moment) = (Vector::zeros(), Vector::zeros());
        for ((position, velocity), &mass) in motion.positions.iter().zip(&motion.velocities).zip(masses) {
            squares += velocity.component_mul(velocity) * mass;
            moment += position * mass;
        }
        Self { kinetic: 0.5 * squares.sum(), potential: -gravity.dot(&moment), elastic }
    }

    pub fn total(self) -> f64 {
        self.kinetic + self.potential + self.elastic
    }
}

/// Both in J.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    /// The energy that the island is entitled to.
    pub ceiling: f64,
    /// The most kinetic and elastic energy that it has lately had.
    pub in_play: f64,
}

impl Budget {
    pub fn new(energy: Energy) -> Self {
        Self { ceiling: energy.total(), in_play: energy.kinetic + energy.elastic }
    }

    /// How far the energy is above what is allowed, in J, after `work` from outside. `mass` is in kg.
    pub fn overdraft(&self, energy: Energy, work: f64, mass: f64, around: &Surroundings) -> f64 {
        // Even at rest, what one frame of free fall would bring is in play.
        let fall = 0.5 * mass * (around.gravity.norm() * around.settings.seconds).max(1e-3).powi(2);
        let in_play = self.in_play.max(energy.kinetic + energy.elastic).max(fall) + work.abs();
        energy.total() - (self.ceiling + work + ALLOWED_GAIN * in_play)
    }

    /// Accepts a frame of `seconds`.
    pub fn settle(&mut self, energy: Energy, work: f64, seconds: f64) {
        let kept = 1.0 / (1.0 + FORGETTING * seconds);
        self.ceiling += work;
        self.ceiling -= (self.ceiling - energy.total()).max(0.0) * (1.0 - kept);
        self.in_play = (self.in_play * kept).max(energy.kinetic + energy.elastic);
    }
}
