//! A 3D vector in each lane.

use std::ops::{Add, Mul, Sub};

use nalgebra::Vector3;

use super::Lanes;

#[derive(Clone, Copy)]
pub struct Triple<L>(pub L, pub L, pub L);

impl<L: Lanes> Triple<L> {
    #[inline(always)]
    pub fn zero(cpu: L::Cpu) -> Self {
        Self::splat(cpu, Vector3::zeros())
    }

    #[inline(always)]
    pub fn splat(cpu: L::Cpu, vector: Vector3<f32>) -> Self {
        let [[x, y, z]] = vector.data.0;
        Self(L::splat(cpu, x), L::splat(cpu, y), L::splat(cpu, z))
    }

    /// Splits a gathered quad into its vector and its fourth number.
    #[inline(always)]
    pub fn split([x, y, z, fourth]: [L; 4]) -> (Self, L) {
        (Self(x, y, z), fourth)
    }

    #[inline(always)]
    pub fn join(self, fourth: L) -> [L; 4] {
        [self.0, self.1, self.2, fourth]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.0 * other.0 + self.1 * other.1 + self.2 * other.2
    }

    #[inline(always)]
    pub fn cross(self, Self(x, y, z): Self) -> Self {
        Self(self.1 * z - self.2 * y, self.2 * x - self.0 * z, self.0 * y - self.1 * x)
    }

    #[inline(always)]
    pub fn norm(self) -> L {
        self.dot(self).sqrt()
    }

    /// As [`Lanes::permute`].
    #[inline(always)]
    pub fn permute(cpu: L::Cpu, [low, high]: [Self; 2], places: &[u8]) -> Self {
        Self(
            L::permute(cpu, [low.0, high.0], places),
            L::permute(cpu, [low.1, high.1], places),
            L::permute(cpu, [low.2, high.2], places),
        )
    }

    #[inline(always)]
    pub fn select(mask: L::Mask, yes: Self, no: Self) -> Self {
        Self(L::select(mask, yes.0, no.0), L::select(mask, yes.1, no.1), L::select(mask, yes.2, no.2))
    }
}

impl Triple<f32> {
    #[inline]
    pub fn widened(self) -> Vector3<f64> {
        Vector3::new(self.0.into(), self.1.into(), self.2.into())
    }
}

impl<L: Lanes> Add for Triple<L> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

impl<L: Lanes> Sub for Triple<L> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1, self.2 - other.2)
    }
}

impl<L: Lanes> Mul<L> for Triple<L> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: L) -> Self {
        Self(self.0 * factor, self.1 * factor, self.2 * factor)
    }
}
