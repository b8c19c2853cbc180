//! Decides when a component has come to rest.

use serde::{Deserialize, Serialize};

/// A component sleeps after being calm for this long, in s.
const DELAY: f64 = 1.0;

/// Calm is below this share of its top speed since it woke, so that a stiff structure whose
/// every motion is slow is not frozen halfway through settling.
const CALM_SHARE: f64 = 2e-3;

/// Whatever that says, the first of these speeds is calm and anything above the second is not, in m/s.
const ALWAYS_CALM_SPEED: f64 = 1e-5;
const MOST_CALM_SPEED: f64 = 1e-3;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SleepTimer {
    /// In m/s.
    top_speed: f64,
    /// In s.
    calm_time: f64,
}

impl SleepTimer {
    /// Whether it may sleep, if all that are near it may.
    pub fn is_calm(self) -> bool {
        self.calm_time >= DELAY
    }

    /// After a frame of `seconds` that ended with the fastest node at `speed`, which is `None` if
    /// it must stay awake. A component that no pin or collider holds is drifting, however slowly.
    pub fn after(self, speed: Option<f64>, held: bool, seconds: f64) -> Self {
        let top_speed = self.top_speed.max(speed.unwrap_or(0.0));
        let calm = if held { (CALM_SHARE * top_speed).clamp(ALWAYS_CALM_SPEED, MOST_CALM_SPEED) } else { 0.0 };
        Self {
            top_speed,
            calm_time: if speed.is_some_and(|speed| speed <= calm) { self.calm_time + seconds } else { 0.0 },
        }
    }
}
