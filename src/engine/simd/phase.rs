//! An angle in each lane, as a point on the unit circle. The functions are Taylor's series, so that every width gives the same bits.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2, TAU};

use super::Lanes;

/// A number that is added to this is rounded to a whole one.
const WHOLE: f32 = 12_582_912.0;

#[derive(Clone, Copy)]
pub struct Phase<L> {
    pub cos: L,
    pub sin: L,
}

/// By Horner's rule. The coefficients start with the constant.
#[inline(always)]
fn polynomial<L: Lanes, const N: usize>(cpu: L::Cpu, x: L, coefficients: [f32; N]) -> L {
    let mut sum = L::splat(cpu, coefficients[N - 1]);
    for index in (0..N - 1).rev() {
        sum = sum * x + L::splat(cpu, coefficients[index]);
    }
    sum
}

/// The whole turns that are nearest to an angle. Both are in radians.
#[inline(always)]
fn whole_turns<L: Lanes>(cpu: L::Cpu, angle: L) -> L {
    (angle * L::splat(cpu, TAU.recip())).flushed(L::splat(cpu, WHOLE)) * L::splat(cpu, TAU)
}

impl<L: Lanes> Phase<L> {
    /// `angle` is in radians.
    #[inline(always)]
    pub fn of(cpu: L::Cpu, angle: L) -> Self {
        let quarter = (angle - whole_turns(cpu, angle)) * L::splat(cpu, 0.25);
        let square = quarter * quarter;
        let cos = polynomial(cpu, square, [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0]);
        let sin = polynomial(cpu, square, [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0]) * quarter;
        Self { cos, sin }.doubled().doubled()
    }

    #[inline(always)]
    fn doubled(self) -> Self {
        let Self { cos, sin } = self;
        Self { cos: cos * cos - sin * sin, sin: (sin + sin) * cos }
    }

    /// In radians: of its angles, which are whole turns apart, the nearest to `earlier`.
    #[inline(always)]
    pub fn angle_near(self, cpu: L::Cpu, earlier: L) -> L {
        let (zero, cos, sin) = (L::splat(cpu, 0.0), self.cos.abs(), self.sin.abs());
        // It is folded into the first eighth of a turn, and measured from the nearer end of that.
        let (small, large) = (sin.smaller(cos), sin.larger(cos).larger(L::splat(cpu, 1e-18)));
        let is_steep = (large * L::splat(cpu, SQRT_2 - 1.0)).less(small);
        let slope = L::select(is_steep, small - large, small) / L::select(is_steep, small + large, large);
        let series = [1.0, -1.0 / 3.0, 0.2, -1.0 / 7.0, 1.0 / 9.0, -1.0 / 11.0, 1.0 / 13.0, -1.0 / 15.0];
        let angle =
            slope * polynomial(cpu, slope * slope, series) + L::select(is_steep, L::splat(cpu, FRAC_PI_4), zero);
        let angle = L::select(cos.less(sin), L::splat(cpu, FRAC_PI_2) - angle, angle);
        let angle = L::select(self.cos.less(zero), L::splat(cpu, PI) - angle, angle);
        let angle = L::select(self.sin.less(zero), -angle, angle);
        angle + whole_turns(cpu, earlier - angle)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_functions() {
        for angle in (-2000..2000_i16).map(|step| 0.01 * f32::from(step)) {
            let own = Phase::of((), angle);
            assert!((own.cos - angle.cos()).abs().max((own.sin - angle.sin()).abs()) < 3e-6, "{angle}");
            let standard = Phase { cos: angle.cos(), sin: angle.sin() };
            assert!((standard.angle_near((), angle + 3.0) - angle).abs() < 3e-6, "{angle}");
        }
    }
}
