//! The smoothing kernel, which is the cubic spline (Monaghan 1992), and what a wall adds to its sum. Lengths are in smoothing lengths.

use std::f32::consts::PI;

use crate::engine::simd::{Lanes, Triple};

/// The smoothing length, in spacings. At this one, the packings that particles settle in take no less room than the cubic lattice
/// that they start in, and none of that lattice's neighbours is at the very end of the kernel.
pub const SMOOTHING: f32 = 0.95;

/// The sum over that lattice, which counts as full.
pub const LATTICE_SUM: f32 = 0.997_796;

/// The distance at which the kernel ends.
pub const SUPPORT: f32 = 2.0;

/// Makes its integral 1.
pub const NORMALISATION: f32 = 0.25 / PI;

/// Its value at no distance, which is what a particle adds to its own sum.
pub const PEAK: f32 = 4.0 * NORMALISATION;

/// What the next layer of a cubic lattice adds to a particle's sum, and how fast that falls as they part by a spacing.
const LAYER_SHARE: f32 = 0.130_899;
const LAYER_SLOPE: f32 = 0.502_1;

/// The terms of the polynomial that gives a wall that share and slope.
pub const QUARTIC: f32 = 16.0 * LAYER_SLOPE - 48.0 * LAYER_SHARE;
pub const CUBIC: f32 = 8.0 * LAYER_SHARE - 0.5 * QUARTIC;

/// Two particles in one place are taken to be this far apart.
pub const LEAST_DISTANCE: f32 = 1e-4;

/// At one distance.
#[derive(Clone, Copy)]
pub struct Spline<L: Lanes> {
    cpu: L::Cpu,
    /// How far short it is of each of the two knots, or zero.
    outer: L,
    inner: L,
}

impl<L: Lanes> Spline<L> {
    #[inline(always)]
    pub fn at(cpu: L::Cpu, distance: L) -> Self {
        let zero = L::splat(cpu, 0.0);
        let outer = (L::splat(cpu, SUPPORT) - distance).larger(zero);
        let inner = (L::splat(cpu, 1.0) - distance).larger(zero);
        Self { cpu, outer, inner }
    }

    #[inline(always)]
    pub fn value(self) -> L {
        let Self { outer, inner, .. } = self;
        self.combine(1.0, outer * outer * outer, inner * inner * inner)
    }

    /// Its first derivative, which is never positive.
    #[inline(always)]
    pub fn slope(self) -> L {
        self.combine(-3.0, self.outer * self.outer, self.inner * self.inner)
    }

    /// Its second.
    #[inline(always)]
    pub fn curvature(self) -> L {
        self.combine(6.0, self.outer, self.inner)
    }

    #[inline(always)]
    fn combine(self, factor: f32, outer: L, inner: L) -> L {
        (outer - inner * L::splat(self.cpu, 4.0)) * L::splat(self.cpu, factor * NORMALISATION)
    }
}

/// Two particles, and the kernel between them. It is worked out in every pass, which is faster than reading it back from memory.
#[derive(Clone, Copy)]
pub struct Pair<L: Lanes> {
    /// To the first from the second.
    pub arm: Triple<L>,
    /// 1 over its length.
    pub nearness: L,
    pub spline: Spline<L>,
}

impl<L: Lanes> Pair<L> {
    #[inline(always)]
    pub fn new(cpu: L::Cpu, first: Triple<L>, second: Triple<L>) -> Self {
        let arm = first - second;
        let distance = arm.norm().larger(L::splat(cpu, LEAST_DISTANCE));
        Self { arm, nearness: L::splat(cpu, 1.0) / distance, spline: Spline::at(cpu, distance) }
    }

    /// The kernel's gradient at the first is the arm times this.
    #[inline(always)]
    pub fn steepness(self) -> L {
        self.spline.slope() * self.nearness
    }
}

/// What a flat wall adds to a particle's sum, and how fast that falls as they part.
#[derive(Clone, Copy)]
pub struct WallShare {
    pub value: f32,
    pub slope: f32,
}

impl WallShare {
    /// By the method of images. At rest, half a spacing off, a wall stands for the next layer, which closes at twice the speed.
    /// Unlike that layer's, its share goes on rising all the way in. The `gap` is in spacings.
    pub fn at(gap: f32) -> Self {
        let nearness = (1.0 - gap).clamp(0.0, 1.0);
        let square = nearness * nearness;
        Self {
            value: (CUBIC + QUARTIC * nearness) * square * nearness,
            slope: (3.0 * CUBIC + 4.0 * QUARTIC * nearness) * square,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sum over a square layer of a lattice, from this many spacings above it.
    fn layer(height: f32) -> f32 {
        let sites = (-2..=2_i8).flat_map(|x| (-2..=2_i8).map(move |z| f32::from(x * x + z * z)));
        let value = |square: f32| Spline::<f32>::at((), (square + height * height).sqrt() / SMOOTHING).value();
        sites.map(value).sum::<f32>() / (SMOOTHING.powi(3) * LATTICE_SUM)
    }

    #[test]
    fn a_lattice_is_full_with_a_wall_in_place_of_a_layer() {
        let wall = WallShare::at(0.5);
        assert!((layer(0.0) + 2.0 * layer(1.0) - 1.0).abs() < 1e-4);
        assert!((layer(0.0) + layer(1.0) + wall.value - 1.0).abs() < 1e-4);
        let slope_of_image = (layer(2.0 * 0.499) - layer(2.0 * 0.501)) / 0.002;
        assert!((wall.slope - slope_of_image).abs() < 2e-3);
    }
}
