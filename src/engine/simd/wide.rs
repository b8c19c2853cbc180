//! [`Lanes`] for the processor's vectors. Only the shuffles differ between them.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, mask32x4};

use super::{Lanes, Quad};

/// A vector made of blocks of four lanes.
trait Blocks<S: Simd>: Sized {
    fn from_blocks(cpu: S, block: impl Fn(usize) -> Quad) -> Self;
    /// Transposes the 4×4 matrix that the four vectors hold in each block.
    fn transpose(rows: [Self; 4]) -> [Self; 4];
    /// The same vector, which the compiler cannot see into. Otherwise it takes the blocks apart
    /// before a transpose and not after, at four times the cost.
    #[inline(always)]
    fn opaque(self) -> Self {
        self
    }
}

macro_rules! lanes {
    ($vector:ty, $mask:ty, $cpu:ty, $width:literal $(, $generic:ident)? $(; $($own:item)*)?) => {
        impl$(<$generic: Simd>)? Lanes for $vector {
            type Cpu = $cpu;
            type Mask = $mask;
            type InQuad = f32x4<$cpu>;
            const WIDTH: usize = $width;
            $($($own)*)?

            #[inline(always)]
            fn splat(cpu: $cpu, value: f32) -> Self {
                SimdBase::splat(cpu, value)
            }
            #[inline(always)]
            fn load(cpu: $cpu, from: &[f32]) -> Self {
                Self::from_slice(cpu, &from[..$width])
            }
            #[inline(always)]
            fn store(self, to: &mut [f32]) {
                self.store_slice(&mut to[..$width]);
            }
            #[inline(always)]
            fn gather(cpu: $cpu, quad: impl Fn(usize) -> Quad) -> [Self; 4] {
                Self::transpose([
                    Self::from_blocks(cpu, #[inline(always)] |block| quad(4 * block)),
                    Self::from_blocks(cpu, #[inline(always)] |block| quad(4 * block + 1)),
                    Self::from_blocks(cpu, #[inline(always)] |block| quad(4 * block + 2)),
                    Self::from_blocks(cpu, #[inline(always)] |block| quad(4 * block + 3)),
                ])
            }
            #[inline(always)]
            fn gather_less<'a>(cpu: $cpu, quads: impl Fn(usize) -> [&'a Quad; 2]) -> [Self; 4] {
                Self::gather(cpu, #[inline(always)] |lane| {
                    let [a, b] = quads(lane);
                    (f32x4::simd_from(cpu, *a) - f32x4::simd_from(cpu, *b)).into()
                })
            }
            #[inline(always)]
            fn scatter(components: [Self; 4], mut write: impl FnMut(usize, Quad)) {
                for (first, vector) in Self::transpose(components).into_iter().enumerate() {
                    let lanes = vector.opaque().to_array();
                    for (block, &quad) in lanes.as_chunks().0.iter().enumerate() {
                        write(4 * block + first, quad);
                    }
                }
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                SimdFloat::sqrt(self)
            }
            #[inline(always)]
            fn abs(self) -> Self {
                SimdBase::abs(self)
            }
            #[inline(always)]
            fn less(self, other: Self) -> $mask {
                self.simd_lt(other)
            }
            #[inline(always)]
            fn both(a: $mask, b: $mask) -> $mask {
                a & b
            }
            #[inline(always)]
            fn any(mask: $mask) -> bool {
                mask.any_true()
            }
            #[inline(always)]
            fn bits(mask: $mask) -> u64 {
                mask.to_bitmask()
            }
            #[inline(always)]
            fn select(mask: $mask, yes: Self, no: Self) -> Self {
                mask.select(yes, no)
            }
            #[inline(always)]
            fn peak(self) -> f32 {
                self.larger(Lanes::splat(self.simd, 0.0)).reduce_max()
            }
            #[inline(always)]
            fn least(self) -> f32 {
                self.smaller(Lanes::splat(self.simd, f32::MAX)).reduce_min()
            }
            // These instructions are defined by the same comparison as the trait's own methods.
            #[cfg(target_arch = "x86_64")]
            #[inline(always)]
            fn larger(self, other: Self) -> Self {
                self.max(other)
            }
            #[cfg(target_arch = "x86_64")]
            #[inline(always)]
            fn smaller(self, other: Self) -> Self {
                self.min(other)
            }
        }
    };
}

lanes!(f32x4<S>, mask32x4<S>, S, 4, S);

impl<S: Simd> Blocks<S> for f32x4<S> {
    #[inline(always)]
    fn from_blocks(cpu: S, block: impl Fn(usize) -> Quad) -> Self {
        block(0).simd_into(cpu)
    }
    #[inline(always)]
    fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
        let ((x, y), (z, w)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
        [x, y, z, w]
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::asm;
    use std::arch::x86_64::{
        __m256, __m512, _mm256_unpackhi_ps, _mm256_unpacklo_ps, _mm512_cvtepu8_epi32, _mm512_permutex2var_ps,
        _mm512_unpackhi_ps, _mm512_unpacklo_ps,
    };

    use fearless_simd::prelude::*;
    use fearless_simd::x86::{Avx2, Avx512};
    use fearless_simd::{f32x4, f32x8, f32x16, mask32x8, mask32x16, u8x16};

    use super::{Blocks, Lanes, Quad};

    lanes!(f32x8<Avx2>, mask32x8<Avx2>, Avx2, 8);
    lanes!(f32x16<Avx512>, mask32x16<Avx512>, Avx512, 16;
        const PERMUTES: bool = true;

        #[inline(always)]
        fn permute(cpu: Avx512, both: [Self; 2], places: &[u8]) -> Self {
            permute_512(cpu, both, u8x16::from_slice(cpu, &places[..16]))
        }
        #[inline(always)]
        fn zip(cpu: Avx512, quads: &[Quad]) -> [Self; 4] {
            let numbers = quads.as_flattened();
            let (x_z_low, y_w_low) = <Self as Lanes>::load(cpu, numbers).deinterleave(<Self as Lanes>::load(cpu, &numbers[16..]));
            let (x_z_high, y_w_high) = <Self as Lanes>::load(cpu, &numbers[32..]).deinterleave(<Self as Lanes>::load(cpu, &numbers[48..]));
            let ((x, z), (y, w)) = (x_z_low.deinterleave(x_z_high), y_w_low.deinterleave(y_w_high));
            [x, y, z, w]
        }
        #[inline(always)]
        fn unzip([x, y, z, w]: [Self; 4], quads: &mut [Quad]) {
            let ((x_z_low, x_z_high), (y_w_low, y_w_high)) = (x.interleave(z), y.interleave(w));
            let ((first, second), (third, fourth)) = (x_z_low.interleave(y_w_low), x_z_high.interleave(y_w_high));
            for (vector, quads) in [first, second, third, fourth].into_iter().zip(quads.chunks_exact_mut(4)) {
                Lanes::store(vector, quads.as_flattened_mut());
            }
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        fn permute_512(cpu: Avx512, both: [f32x16<Avx512>; 2], places: u8x16<Avx512>) -> f32x16<Avx512> {
            _mm512_permutex2var_ps(both[0].into(), _mm512_cvtepu8_epi32(places.into()), both[1].into()).simd_into(cpu)
        }
    );

    macro_rules! transpose {
        ($name:ident, $cpu:ident, $vector:ty, $low:ident, $high:ident) => {
            fearless_simd::kernel!(
                #[inline(always)]
                fn $name(cpu: $cpu, rows: [$vector; 4]) -> [$vector; 4] {
                    let (a, b, c, d) = (rows[0].into(), rows[1].into(), rows[2].into(), rows[3].into());
                    let (ac_low, ac_high, bd_low, bd_high) = ($low(a, c), $high(a, c), $low(b, d), $high(b, d));
                    [
                        $low(ac_low, bd_low).simd_into(cpu),
                        $high(ac_low, bd_low).simd_into(cpu),
                        $low(ac_high, bd_high).simd_into(cpu),
                        $high(ac_high, bd_high).simd_into(cpu),
                    ]
                }
            );
        };
    }

    macro_rules! opaque {
        ($name:ident, $cpu:ident, $vector:ty, $raw:ty, $register:ident) => {
            fearless_simd::kernel!(
                #[inline(always)]
                fn $name(cpu: $cpu, vector: $vector) -> $vector {
                    let mut raw: $raw = vector.into();
                    // SAFETY: the assembly is empty, and `cpu` proves that the register exists.
                    #[allow(unsafe_code)]
                    unsafe {
                        asm!("/* {0} */", inout($register) raw, options(pure, nomem, nostack, preserves_flags));
                    }
                    raw.simd_into(cpu)
                }
            );
        };
    }

    opaque!(opaque_256, Avx2, f32x8<Avx2>, __m256, ymm_reg);
    opaque!(opaque_512, Avx512, f32x16<Avx512>, __m512, zmm_reg);
    transpose!(transpose_256, Avx2, f32x8<Avx2>, _mm256_unpacklo_ps, _mm256_unpackhi_ps);
    transpose!(transpose_512, Avx512, f32x16<Avx512>, _mm512_unpacklo_ps, _mm512_unpackhi_ps);

    #[inline(always)]
    fn join<S: Simd>(cpu: S, low: Quad, high: Quad) -> f32x8<S> {
        f32x4::simd_from(cpu, low).combine(high)
    }

    impl Blocks<Avx2> for f32x8<Avx2> {
        #[inline(always)]
        fn from_blocks(cpu: Avx2, block: impl Fn(usize) -> Quad) -> Self {
            join(cpu, block(0), block(1))
        }
        #[inline(always)]
        fn transpose(rows: [Self; 4]) -> [Self; 4] {
            transpose_256(rows[0].simd, rows)
        }
        #[inline(always)]
        fn opaque(self) -> Self {
            opaque_256(self.simd, self)
        }
    }

    impl Blocks<Avx512> for f32x16<Avx512> {
        #[inline(always)]
        fn from_blocks(cpu: Avx512, block: impl Fn(usize) -> Quad) -> Self {
            join(cpu, block(0), block(1)).combine(join(cpu, block(2), block(3)))
        }
        #[inline(always)]
        fn transpose(rows: [Self; 4]) -> [Self; 4] {
            transpose_512(rows[0].simd, rows)
        }
        #[inline(always)]
        fn opaque(self) -> Self {
            opaque_512(self.simd, self)
        }
    }
}
