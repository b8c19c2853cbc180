use super::Vector;
use super::extremes::{larger, smaller};

/// A box whose sides follow the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: Vector,
    pub high: Vector,
}

impl Bounds {
    /// Zero for a point inside.
    pub fn distance_to(&self, point: Vector) -> f64 {
        (point.sup(&self.low).inf(&self.high) - point).norm()
    }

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
        Self { low: self.low.zip_map(&other.low, smaller), high: self.high.zip_map(&other.high, larger) }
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

/// A box in `f32`, in a form that takes a few vector instructions to use. The lowest corner is negated, so that all of it grows the
/// same way, and each corner has a fourth number that means nothing.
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

impl From<RoughBounds> for Bounds {
    #[inline]
    fn from(RoughBounds([low, high]): RoughBounds) -> Self {
        let corner = |[x, y, z, _]: [f32; 4]| Vector::new(x.into(), y.into(), z.into());
        Self { low: -corner(low), high: corner(high) }
    }
}

impl RoughBounds {
    pub const EMPTY: Self = Self([[f32::MIN; 4]; 2]);
    pub const ORIGIN: Self = Self([[0.0; 4]; 2]);

    /// The point's fourth number must be zero.
    #[inline(always)]
    pub fn at(point: [f32; 4]) -> Self {
        Self::between(point, point)
    }

    #[inline(always)]
    pub fn between([x, y, z, zero]: [f32; 4], high: [f32; 4]) -> Self {
        Self([[-x, -y, -z, -zero], high])
    }

    #[inline(always)]
    pub fn center(self) -> [f32; 3] {
        let [west, below, south, east, above, north] = self.extents();
        [0.5 * (east - west), 0.5 * (above - below), 0.5 * (north - south)]
    }

    /// How far it reaches along −X, −Y, −Z, +X, +Y and +Z.
    #[inline(always)]
    pub fn extents(self) -> [f32; 6] {
        let [[a, b, c, _], [d, e, f, _]] = self.0;
        [a, b, c, d, e, f]
    }

    #[inline(always)]
    fn zip(mut self, other: Self, join: impl Fn(f32, f32) -> f32) -> Self {
        for (own, &other) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *own = join(*own, other);
        }
        self
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        self.zip(other, |own, other| if own > other { own } else { other })
    }

    #[inline(always)]
    pub fn padded(self, margin: f32) -> Self {
        self.zip(self, |own, _| own + margin)
    }

    /// The factor must not be negative.
    #[inline(always)]
    pub fn scaled(self, factor: f32) -> Self {
        self.zip(self, |own, _| own * factor)
    }

    /// Turned through the origin.
    #[inline(always)]
    pub fn mirrored(self) -> Self {
        Self([self.0[1], self.0[0]])
    }

    /// Minkowski's difference: around any of its points less any of the other's.
    #[inline(always)]
    pub fn less(self, other: Self) -> Self {
        self.zip(other.mirrored(), |own, other| own + other)
    }

    /// Around all that its points pass through, if each takes a step that is within `steps`.
    #[inline(always)]
    pub fn swept(self, steps: Self) -> Self {
        self.zip(steps.union(Self::ORIGIN), |own, step| own + step)
    }

    /// The distance from the origin to its furthest corner.
    #[inline(always)]
    pub fn reach(self) -> f32 {
        let [x, y, z, _] = self.union(self.mirrored()).0[0];
        (x * x + y * y + z * z).sqrt()
    }

    #[inline(always)]
    pub fn diagonal(self) -> f32 {
        self.less(self).reach()
    }

    #[inline(always)]
    pub fn holds_origin(self) -> bool {
        self.0.as_flattened().iter().fold(true, |all, &extent| all & (extent >= 0.0))
    }

    #[inline(always)]
    pub fn holds(self, other: Self) -> bool {
        self.zip(other, |own, other| own - other).holds_origin()
    }

    #[inline(always)]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.less(*other).holds_origin()
    }
}
