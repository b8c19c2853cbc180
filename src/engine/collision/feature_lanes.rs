//! Features as a leaf knows them, stored for vector lanes.
//!
//! A mesh is too large for the cache, and listing candidates mostly waits for memory. So this is all that it reads of them.

use crate::engine::simd::{Column, MAX_WIDTH};

/// A bit for each of a leaf's points, or of its features of one kind, from the lowest.
pub type LeafSet = u128;

/// A byte for the place of each of a feature's points among its leaf's, and one for whether it belongs to no face.
#[derive(Clone, Copy, Debug, Default)]
pub struct LeafFeature(u32);

impl LeafFeature {
    pub fn new([a, b, c]: [u8; 3], is_loose: bool) -> Self {
        Self(u32::from_le_bytes([a, b, c, is_loose.into()]))
    }

    #[inline(always)]
    pub fn point(self, corner: usize) -> u8 {
        (self.0 >> (8 * corner)) as u8
    }

    #[inline(always)]
    pub fn is_loose(self) -> bool {
        self.0 >> 24 != 0
    }

    #[inline(always)]
    pub fn is_point(self) -> bool {
        self.point(0) == self.point(1)
    }
}

/// One in each lane.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct FeatureBlock {
    pub features: [LeafFeature; MAX_WIDTH],
    /// In m.
    pub radii: Column,
}

impl FeatureBlock {
    #[inline(always)]
    pub fn set(&mut self, lane: usize, feature: LeafFeature, radius: f32) {
        (self.features[lane], self.radii[lane]) = (feature, radius);
    }

    /// The place of one corner of each.
    #[inline(always)]
    pub fn points(&self, corner: usize) -> [u8; MAX_WIDTH] {
        let mut points = [0; MAX_WIDTH];
        points.iter_mut().zip(&self.features).for_each(|(point, feature)| *point = feature.point(corner));
        points
    }
}

/// A leaf's features of one kind.
#[derive(Clone, Copy)]
pub struct FeatureLanes<'a> {
    pub blocks: &'a [FeatureBlock],
    pub count: usize,
}

impl FeatureLanes<'_> {
    /// With its radius, in m.
    #[inline(always)]
    pub fn at(self, place: usize) -> (LeafFeature, f32) {
        let block = &self.blocks[place / MAX_WIDTH];
        (block.features[place % MAX_WIDTH], block.radii[place % MAX_WIDTH])
    }
}
