//! A staggered grid (Harlow and Welch 1965): pressure is at each cell's centre, and velocity at its faces.

use crate::engine::Vector;
use crate::geometry::Bounds;

/// The outermost cells are the open air around it, so each of the rest has all its neighbours.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// Of the first cell's lowest corner, and the side of a cell, in m.
    corner: Vector,
    pub side: f64,
    counts: [usize; 3],
}

impl Grid {
    /// One that covers a box, with this many cells along its longest side.
    pub fn new(bounds: Bounds, resolution: u32) -> Self {
        let side = bounds.size().max() / f64::from(resolution);
        let counts = (bounds.size() / side).map(|count| count.round().max(2.0) + 2.0);
        Self {
            corner: bounds.center() - counts * (0.5 * side),
            side,
            counts: counts.map(|count| count as usize).into(),
        }
    }

    pub fn bounds(&self) -> Bounds {
        Bounds { low: self.corner, high: self.corner + Vector::from(self.counts.map(|count| count as f64)) * self.side }
    }

    pub fn cell_count(&self) -> usize {
        self.counts.iter().product()
    }

    /// From a cell's index to that of the next along each axis.
    pub fn strides(&self) -> [usize; 3] {
        [1, self.counts[0], self.counts[0] * self.counts[1]]
    }

    /// In cells from the corner.
    #[inline]
    fn place(&self, position: Vector) -> Vector {
        (position - self.corner) * self.side.recip()
    }

    /// Visits each inner cell whose centre is in the box, with that centre in m.
    #[inline]
    pub fn each_within(&self, bounds: &Bounds, mut visit: impl FnMut(usize, Vector)) {
        let (low, high) = (self.place(bounds.low), self.place(bounds.high));
        let span = |axis: usize| {
            ((low[axis] - 0.5).ceil() as usize).max(1)..((high[axis] + 0.5).floor() as usize).min(self.counts[axis] - 1)
        };
        let [_, row, slice] = self.strides();
        for z in span(2) {
            for y in span(1) {
                for x in span(0) {
                    let place = Vector::new(x as f64, y as f64, z as f64).add_scalar(0.5);
                    visit(x + y * row + z * slice, self.corner + place * self.side);
                }
            }
        }
    }

    /// Visits all the inner cells.
    #[inline]
    pub fn each(&self, visit: impl FnMut(usize, Vector)) {
        self.each_within(&Bounds::EVERYTHING, visit);
    }

    /// The inner cell that a point is in.
    #[inline]
    pub fn cell_at(&self, position: Vector) -> Option<usize> {
        let place = self.place(position);
        let is_inside = (0..3).all(|axis| (1.0..(self.counts[axis] - 1) as f64).contains(&place[axis]));
        is_inside.then(|| place.iter().zip(self.strides()).map(|(&part, stride)| part as usize * stride).sum())
    }

    /// The velocity along one axis at a point, by trilinear interpolation. `faces` has that at each cell's lower face.
    #[inline]
    pub fn sample(&self, faces: &[f32], axis: usize, position: Vector) -> f32 {
        let (place, strides) = (self.place(position), self.strides());
        let (mut first, mut shares) = (0, [0.0; 3]);
        for along in 0..3 {
            let offset = if along == axis { 0.0 } else { 0.5 };
            let at = ((place[along] - offset) as f32).clamp(0.0, (self.counts[along] - 1) as f32);
            let lower = (at as usize).min(self.counts[along] - 2);
            first += lower * strides[along];
            shares[along] = at - lower as f32;
        }
        let mix = |low: f32, high: f32, along: usize| low + (high - low) * shares[along];
        let line = |at: usize| mix(faces[at], faces[at + 1], 0);
        let plane = |at: usize| mix(line(at), line(at + strides[1]), 1);
        mix(plane(first), plane(first + strides[2]), 2)
    }
}
