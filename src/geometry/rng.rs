//! Seeded random numbers. Rigs depend on the exact sequence, which no crate promises to keep.

use std::f64::consts::TAU;

use super::Vector;

/// The SplitMix64 generator.
pub struct Rng(u64);

impl Rng {
    /// Each `stream` of a seed is a sequence of its own.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(Self(Self(seed).bits() ^ stream).bits())
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// From 0 up to 1.
    pub fn share(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    pub fn between(&mut self, [least, most]: [f64; 2]) -> f64 {
        least + (most - least) * self.share()
    }

    /// A unit vector, evenly among those whose part along X is at least this cosine.
    pub fn direction(&mut self, least_cosine: f64) -> Vector {
        let (along, (sin, cos)) = (self.between([least_cosine, 1.0]), libm::sincos(TAU * self.share()));
        let across = (1.0 - along * along).max(0.0).sqrt();
        Vector::new(along, across * cos, across * sin)
    }

    /// An index, each as likely as its step in these running totals.
    pub fn pick(&mut self, totals: &[f64]) -> usize {
        let chosen = self.share() * totals.last().unwrap_or(&0.0);
        totals.partition_point(|&total| total <= chosen).min(totals.len().saturating_sub(1))
    }

    /// A point of a triangle, evenly.
    pub fn in_triangle(&mut self, [a, b, c]: [Vector; 3]) -> Vector {
        a.lerp(&b.lerp(&c, self.share()), self.share().sqrt())
    }
}
