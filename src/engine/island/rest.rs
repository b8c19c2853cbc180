//! Decides when an island has come to rest.

/// An island sleeps after being calm for this long, in s.
const DELAY: f64 = 1.0;

/// Calm is below this share of its top speed since it woke, so that a stiff structure whose
/// every motion is slow is not frozen halfway through settling.
const CALM_SHARE: f64 = 2e-3;

/// Calm is never faster than the second of these speeds, and needs no less than the first, in m/s.
const CALM_SPEEDS: (f64, f64) = (1e-5, 1e-3);

#[derive(Clone, Copy, Debug, Default)]
pub struct Rest {
    /// In m/s.
    pub top_speed: f64,
    /// In s.
    pub calm_time: f64,
}

impl Rest {
    pub fn asleep(self) -> bool {
        self.calm_time >= DELAY
    }

    /// Notes a frame of `seconds` that ended with the fastest node at `speed`. An island that no
    /// pin or collider `holds` is drifting, however slowly.
    pub fn note(&mut self, speed: f64, held: bool, seconds: f64) {
        self.top_speed = self.top_speed.max(speed);
        let calm = if held { (CALM_SHARE * self.top_speed).clamp(CALM_SPEEDS.0, CALM_SPEEDS.1) } else { 0.0 };
        self.calm_time = if speed <= calm { self.calm_time + seconds } else { 0.0 };
    }
}
