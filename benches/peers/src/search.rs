//! Finds the least effort at which a setup meets an accuracy.

use std::collections::BTreeMap;
use std::io;

use crate::engines::{DEFAULT_TOLERANCE_EFFORT, Setup};
use crate::scenes::Scene;
use crate::trial::{Ending, Trial};

/// The search ends when the effort is known to within this factor.
const PRECISION: f64 = 1.08;

const FIRST_EFFORT: u32 = 2;
const MOST_EFFORT: u32 = 4096;

/// The trials of one setup on one scene, by effort. They serve every accuracy.
pub struct Search {
    pub setup: Setup,
    pub trials: BTreeMap<u32, Trial>,
}

impl Search {
    pub fn new(setup: Setup) -> Self {
        Self { setup, trials: BTreeMap::new() }
    }

    /// `None` if it is not met in frames of `slowest_ms`.
    pub fn cheapest(&mut self, scene: &Scene, strain: f64, slowest_ms: f64) -> io::Result<Option<Trial>> {
        self.trials.retain(|_, trial| trial.ending != Ending::TooSlow);
        while let Some(effort) = self.next_effort(strain) {
            let trial = Trial::run(scene, self.setup, effort, slowest_ms)?;
            let Trial { mean_ms, ending, .. } = trial;
            eprintln!(
                "{}: {}, {}: {mean_ms:.3} ms, {:.3}%, {ending:?}",
                scene.name,
                self.setup.engine(),
                self.setup.describe(effort),
                100.0 * trial.strain
            );
            self.trials.insert(effort, trial);
        }
        Ok(self
            .trials
            .values()
            .copied()
            .filter(|trial| trial.meets(strain))
            .min_by(|a, b| a.mean_ms.total_cmp(&b.mean_ms)))
    }

    fn next_effort(&self, strain: f64) -> Option<u32> {
        let ceiling = self.trials.values().find(|trial| trial.meets(strain) || trial.ending == Ending::TooSlow);
        let floor =
            self.trials.range(..ceiling.map_or(u32::MAX, |trial| trial.effort)).next_back().map(|(_, trial)| trial);
        // Strain falls as 1/effort² at best, so at least this much is needed.
        let needed = |trial: &Trial| {
            let factor = if trial.ending == Ending::Sound { (trial.strain / strain).sqrt() } else { 1.0 };
            f64::from(trial.effort) * factor
        };
        match (floor, ceiling) {
            (None, None) => {
                Some(if matches!(self.setup, Setup::SinewTolerance) { DEFAULT_TOLERANCE_EFFORT } else { FIRST_EFFORT })
            }
            (None, Some(high)) => Some(high.effort / 2).filter(|&effort| effort > 0),
            (Some(low), None) => {
                Some(needed(low).max(1.5 * f64::from(low.effort)).ceil() as u32).filter(|&effort| effort <= MOST_EFFORT)
            }
            (Some(low), Some(high)) => {
                let (least, most) = (f64::from(low.effort), f64::from(high.effort));
                let hopeless = high.ending == Ending::TooSlow && (needed(low) >= most || most <= 1.5 * least);
                let open = !hopeless && high.effort > low.effort + 1 && most > PRECISION * least;
                open.then(|| ((least * most).sqrt().round() as u32).clamp(low.effort + 1, high.effort - 1))
            }
        }
    }
}
