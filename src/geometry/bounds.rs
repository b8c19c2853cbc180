use super::Vector;

/// A box whose sides follow the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: Vector,
    pub high: Vector,
}

impl Bounds {
    /// Holds nothing, and overlaps nothing.
    pub const EMPTY: Self = Self {
        low: Vector::new(f64::INFINITY, f64::INFINITY, f64::INFINITY),
        high: Vector::new(f64::NEG_INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY),
    };

    pub const EVERYTHING: Self = Self { low: Self::EMPTY.high, high: Self::EMPTY.low };

    #[inline]
    pub fn at(point: Vector) -> Self {
        Self { low: point, high: point }
    }

    #[inline]
    pub fn around(points: impl IntoIterator<Item = Vector>) -> Self {
        points.into_iter().map(Self::at).fold(Self::EMPTY, Self::union)
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        // Plain comparisons are single instructions, which `f64::min` and `max` are not.
        Self {
            low: self.low.zip_map(&other.low, |a, b| if a < b { a } else { b }),
            high: self.high.zip_map(&other.high, |a, b| if a > b { a } else { b }),
        }
    }

    #[inline]
    pub fn padded(self, margin: f64) -> Self {
        Self { low: self.low.add_scalar(-margin), high: self.high.add_scalar(margin) }
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (0..3).fold(true, |all, axis| all & (self.low[axis] <= other.high[axis]) & (other.low[axis] <= self.high[axis]))
    }

    pub fn size(&self) -> Vector {
        self.high - self.low
    }

    pub fn center(&self) -> Vector {
        (self.low + self.high) * 0.5
    }

    /// The largest magnitude of any point's coordinates.
    pub fn reach(&self) -> Vector {
        self.low.abs().sup(&self.high.abs())
    }
}

impl Default for Bounds {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// Holds a [`Bounds`] in half the room, and in a form that takes a few vector instructions to use.
/// The lowest corner is negated, so that all of it grows the same way.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(16))]
pub struct RoughBounds([[f32; 4]; 2]);

impl From<Bounds> for RoughBounds {
    #[inline(always)]
    fn from(bounds: Bounds) -> Self {
        // Far enough out to outlast this rounding, and that of padding it.
        let outward = |part: f64| (part + part.abs() * 2e-7) as f32;
        let side = |corner: Vector| [outward(corner.x), outward(corner.y), outward(corner.z), 0.0];
        Self([side(-bounds.low), side(bounds.high)])
    }
}

impl RoughBounds {
    #[inline(always)]
    pub fn union(mut self, other: Self) -> Self {
        for (own, &other) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *own = if *own > other { *own } else { other };
        }
        self
    }

    #[inline(always)]
    pub fn padded(mut self, margin: f32) -> Self {
        self.0.as_flattened_mut().iter_mut().for_each(|part| *part += margin);
        self
    }

    #[inline(always)]
    pub fn overlaps(&self, other: &Self) -> bool {
        let ([low, high], [other_low, other_high]) = (self.0, other.0);
        (0..4)
            .fold(true, |all, axis| all & (low[axis] + other_high[axis] >= 0.0) & (high[axis] + other_low[axis] >= 0.0))
    }
}
