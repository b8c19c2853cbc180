//! A 3×3 matrix in each lane: axes, and symmetric tensors.

use std::ops::Add;

use super::{Column, Lanes, Triple};

/// Three unit vectors at right angles.
#[derive(Clone, Copy)]
pub struct Axes<L> {
    pub x: Triple<L>,
    pub y: Triple<L>,
    pub z: Triple<L>,
}

impl<L: Lanes> Axes<L> {
    #[inline(always)]
    pub fn new(x: Triple<L>, y: Triple<L>) -> Self {
        Self { x, y, z: x.cross(y) }
    }

    /// The vector that has these parts along the axes.
    #[inline(always)]
    pub fn compose(self, parts: Triple<L>) -> Triple<L> {
        self.x * parts.0 + self.y * parts.1 + self.z * parts.2
    }

    /// A vector's parts along the axes.
    #[inline(always)]
    pub fn resolve(self, vector: Triple<L>) -> Triple<L> {
        Triple(self.x.dot(vector), self.y.dot(vector), self.z.dot(vector))
    }
}

#[derive(Clone, Copy)]
pub struct Symmetric<L> {
    pub diagonal: Triple<L>,
    /// The entries yz, zx and xy.
    pub off: Triple<L>,
}

impl<L: Lanes> Symmetric<L> {
    #[inline(always)]
    pub fn load(cpu: L::Cpu, [diagonal, off]: &[[Column; 3]; 2], lane: usize) -> Self {
        Self { diagonal: Triple::load(cpu, diagonal, lane), off: Triple::load(cpu, off, lane) }
    }

    #[inline(always)]
    pub fn times(self, Triple(x, y, z): Triple<L>) -> Triple<L> {
        let Self { diagonal: Triple(xx, yy, zz), off: Triple(yz, zx, xy) } = self;
        Triple(xx * x + xy * y + zx * z, xy * x + yy * y + yz * z, zx * x + yz * y + zz * z)
    }

    /// The vector times its own transpose.
    #[inline(always)]
    pub fn square_of(Triple(x, y, z): Triple<L>) -> Self {
        Self { diagonal: Triple(x * x, y * y, z * z), off: Triple(y * z, z * x, x * y) }
    }

    #[inline(always)]
    pub fn store(self, [diagonal, off]: &mut [[Column; 3]; 2], lane: usize) {
        self.diagonal.store(diagonal, lane);
        self.off.store(off, lane);
    }

    #[inline(always)]
    pub fn trace(self) -> L {
        self.diagonal.0 + self.diagonal.1 + self.diagonal.2
    }

    #[inline(always)]
    pub fn scaled(self, factor: L) -> Self {
        Self { diagonal: self.diagonal * factor, off: self.off * factor }
    }

    /// With this added to each entry of the diagonal.
    #[inline(always)]
    pub fn raised(self, by: L) -> Self {
        Self { diagonal: self.diagonal + Triple(by, by, by), ..self }
    }

    #[inline(always)]
    pub fn inverse(self, cpu: L::Cpu) -> Self {
        let Self { diagonal: Triple(xx, yy, zz), off: Triple(yz, zx, xy) } = self;
        let diagonal = Triple(yy * zz - yz * yz, zz * xx - zx * zx, xx * yy - xy * xy);
        let off = Triple(zx * xy - xx * yz, xy * yz - yy * zx, yz * zx - zz * xy);
        let scale = L::splat(cpu, 1.0) / (xx * diagonal.0 + xy * off.2 + zx * off.1);
        Self { diagonal: diagonal * scale, off: off * scale }
    }

    /// A tensor that is given along these axes, as it is along those that they are given in.
    #[inline(always)]
    pub fn turned(self, Axes { x, y, z }: Axes<L>) -> Self {
        let (a, b, c) = (Triple(x.0, y.0, z.0), Triple(x.1, y.1, z.1), Triple(x.2, y.2, z.2));
        let (by_a, by_b, by_c) = (self.times(a), self.times(b), self.times(c));
        Self {
            diagonal: Triple(a.dot(by_a), b.dot(by_b), c.dot(by_c)),
            off: Triple(b.dot(by_c), c.dot(by_a), a.dot(by_b)),
        }
    }
}

impl<L: Lanes> Add for Symmetric<L> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { diagonal: self.diagonal + other.diagonal, off: self.off + other.off }
    }
}
