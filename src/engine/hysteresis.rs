//! Keeps the error of rigid threads from throwing back a weight that lands on them.
//!
//! What a sweep leaves of a sheet's strain acts as a spring of stiffness mass / substep². Projection damps the sheet's own vibration
//! on that, but hardly the slow bounce of something heavy, and each rise in substeps draws the spring tighter. So while a sheet is
//! pressed, part of its error is taken as a *set*, as in a viscoplastic material. A set bears no load, and so gives nothing back.
//! It counts toward the tolerance, and recovers too slowly to throw anything. A truss does the same when a weight snatches at it.

use super::Substep;
use super::simd::Lanes;

/// How sets change in an attempt at a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hysteresis {
    /// The square of its substep over the last frame's, which is how much further the same load strains.
    pub softening: f32,
    /// The share of a gain in error that becomes set. That stops a fall.
    pub plasticity: f32,
    /// By the end of the frame: the share of the elastic error that has become set, which damps a swing about the place of rest; and
    /// the share of the inherited set that is gone.
    pub creep: f32,
    pub recovery: f32,
    /// As in a [`SetReading`], for the next frame.
    pub snatch_time: f32,
}

/// Of one thread, in any measure of how much too long it is.
#[derive(Clone, Copy)]
pub struct Stretching<L> {
    /// At the start of the frame: its error, and the part of that which was set.
    pub start: L,
    pub start_set: L,
    /// The greatest error in the frame so far.
    pub peak: L,
}

/// Of threads that can take a set, at the start of a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct SetReading {
    /// The RMS of their sets, as a strain.
    pub set: f64,
    /// The RMS error of the worst group, set included, as a strain.
    pub error: f64,
    /// For how much longer they take sets because a weight has snatched at them, in s.
    pub snatch_time: f64,
}

impl Hysteresis {
    /// With the creep and the recovery that are due by the end of this substep.
    #[inline(always)]
    pub fn until(self, substep: Substep) -> Self {
        Self { creep: self.creep * substep.progress(), recovery: self.recovery * substep.progress(), ..self }
    }

    /// The part of a thread's error that is not to be removed.
    #[inline(always)]
    pub fn set<L: Lanes>(self, cpu: L::Cpu, Stretching { start, start_set, peak }: Stretching<L>) -> L {
        let zero = L::splat(cpu, 0.0);
        let start = start.larger(zero);
        // The load goes on as it was in substeps of another length, so that nothing moves.
        let elastic = ((start - start_set).larger(zero) * L::splat(cpu, self.softening)).smaller(start);
        let inherited = (start - elastic) * L::splat(cpu, 1.0 - self.recovery);
        let crept = elastic * L::splat(cpu, self.creep);
        let yielded = (peak - start).larger(zero) * L::splat(cpu, self.plasticity);
        inherited + crept + yielded
    }

    /// The same for what can also be pushed, whose least error in the frame so far is the `trough`. Each side has a set of its own,
    /// since one that changed sides at once would kick a link that rings, and ring it further.
    #[inline(always)]
    pub fn signed_set<L: Lanes>(
        self,
        cpu: L::Cpu,
        Stretching { start, start_set, peak }: Stretching<L>,
        trough: L,
    ) -> L {
        let zero = L::splat(cpu, 0.0);
        let pulled = Stretching { start, start_set: start_set.larger(zero), peak };
        let pushed = Stretching { start: -start, start_set: (-start_set).larger(zero), peak: -trough };
        self.set(cpu, pulled) - self.set(cpu, pushed)
    }
}

impl SetReading {
    /// The worse of each, if there is either.
    pub fn and(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let worst = |a: Self, b: Self| Self {
            set: a.set.max(b.set),
            error: a.error.max(b.error),
            snatch_time: a.snatch_time.max(b.snatch_time),
        };
        first.into_iter().chain(second).reduce(worst)
    }
}
