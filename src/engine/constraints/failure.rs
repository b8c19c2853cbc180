//! When a link breaks within a substep, and how that is told.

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

/// A link's first yielding, or its breaking.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    /// By its place in the component.
    pub link: usize,
    pub broke: bool,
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
