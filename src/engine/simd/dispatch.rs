//! Picks the vector width at run time.

use fearless_simd::{Level, Simd, f32x4};

use super::{Lanes, MAX_WIDTH};

/// A loop that is compiled once for each width.
///
/// `run`, and all that it calls, must be `#[inline(always)]`: code is only compiled with the
/// wider instructions where it is inlined into [`Vectors::run`].
pub trait Kernel {
    type Output;
    fn run<L: Lanes>(self, cpu: L::Cpu) -> Self::Output;
}

/// The vector instructions that may be used.
#[derive(Clone, Copy, Debug)]
pub struct Vectors {
    level: Level,
    max_width: usize,
}

impl Vectors {
    /// The best that this processor has, up to `max_width` lanes.
    pub fn detect(max_width: usize) -> Self {
        Self { level: Level::new(), max_width: max_width.clamp(1, MAX_WIDTH) }
    }

    /// The lanes that a kernel gets when it has plenty of work.
    pub fn width(self) -> usize {
        struct Width;
        impl Kernel for Width {
            type Output = usize;
            fn run<L: Lanes>(self, _: L::Cpu) -> usize {
                L::WIDTH
            }
        }
        self.run(MAX_WIDTH, Width)
    }

    /// False on the scalar path.
    #[inline(always)]
    pub fn allows_several(self) -> bool {
        self.max_width >= 4
    }

    /// Runs the kernel with the widest vectors that have no more than `width` lanes.
    // Inlined, every width of the kernel would be compiled again for each caller.
    #[inline(never)]
    pub fn run<K: Kernel>(self, width: usize, kernel: K) -> K::Output {
        macro_rules! try_width {
            ($lanes:literal, $cpu:expr, $vector:ty) => {
                if width.min(self.max_width) >= $lanes
                    && let Some(cpu) = $cpu
                {
                    return cpu.vectorize(
                        #[inline(always)]
                        || kernel.run::<$vector>(cpu),
                    );
                }
            };
        }
        #[cfg(target_arch = "x86_64")]
        {
            try_width!(16, self.level.as_avx512(), fearless_simd::f32x16<_>);
            try_width!(8, self.level.as_avx2(), fearless_simd::f32x8<_>);
            try_width!(4, self.level.as_sse2(), f32x4<_>);
        }
        #[cfg(target_arch = "aarch64")]
        try_width!(4, self.level.as_neon(), f32x4<_>);
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        try_width!(4, Some(fearless_simd::Fallback::new()), f32x4<_>);
        kernel.run::<f32>(())
    }
}
