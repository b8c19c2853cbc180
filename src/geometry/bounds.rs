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
