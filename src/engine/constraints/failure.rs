//! When something gives way within a frame, and how that is told.

/// A rigid link that is held at its strength gives, and breaks once it has given this share of its length.
pub const MOST_GIVE: f64 = 0.01;

/// The solver's error must be well under that. It would be taken for it, and its correction for a load.
pub const BREAKABLE_TOLERANCE: f64 = 0.1 * MOST_GIVE;

/// Past either of these, it breaks. Each may be infinite.
#[derive(Clone, Copy, Debug)]
pub struct Strength {
    /// Pushed or pulled, in N.
    pub force: f64,
    /// In m.
    pub length: f64,
}

impl Strength {
    /// Whether it stays whole at this tension and this length.
    #[inline]
    pub fn bears(self, tension: f64, length: impl FnOnce() -> f64) -> bool {
        let is_too_long = self.length.is_finite() && length() > self.length;
        !(tension.abs() > self.force || is_too_long)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Failure {
    /// For the first time.
    Yielded(Overload),
    Broke(Overload),
    /// A node was pulled off its rail.
    Derailed {
        /// By its place in the component.
        slide: usize,
    },
}

/// The moment at which a link gave way.
#[derive(Clone, Copy, Debug)]
pub struct Overload {
    /// By its place in the component.
    pub link: usize,
    /// From the start of the frame, in s.
    pub time: f64,
    /// In N.
    pub tension: f64,
}

/// Keeps the tension of the larger magnitude.
#[inline]
pub fn keep_peak(peak: &mut f32, tension: f32) {
    if tension.abs() > peak.abs() {
        *peak = tension;
    }
}
