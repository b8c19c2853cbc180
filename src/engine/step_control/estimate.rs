//! How an attempt at a frame went.

#[derive(Clone, Copy, Debug, Default)]
pub struct ErrorEstimate {
    /// Positive if it gained energy that it should not have, and infinite if it is not finite.
    pub gain: f64,
    /// Whether it gained some, and is stretched to many times its size.
    pub has_burst: bool,
    /// See [`Outcome::is_filter_lost`](crate::engine::constraints::Outcome::is_filter_lost).
    pub is_filter_lost: bool,
    /// In any one rigid link.
    pub peak_strain: f64,
    /// See [`Outcome::load`](crate::engine::constraints::Outcome::load).
    pub load: f32,
    /// See [`Outcome::hazard`](crate::engine::constraints::Outcome::hazard).
    pub hazard: f64,
    /// The worst overlap in contact, as a multiple of what is allowed.
    pub overlap: f64,
    /// Whether features were pressed most of the way through each other, and whether faces began it crossed.
    pub is_forced: bool,
    pub is_tangled: bool,
    /// Whether a collider that moves pushed it against another.
    pub is_clamped: bool,
    /// Whether other bodies bore on something that can take a set with more than its own weight.
    pub is_pressed: bool,
    /// As in a [`SetReading`](crate::engine::SetReading), at its end.
    pub settable_error: f64,
}

impl ErrorEstimate {
    pub(super) fn overloaded(self) -> bool {
        self.load > 1.0 || self.gain.is_infinite() || self.has_burst
    }

    /// Whether it gained energy under a load that is stable.
    pub(super) fn gains_quietly(self) -> bool {
        self.gain > 0.0 && !self.overloaded()
    }
}
