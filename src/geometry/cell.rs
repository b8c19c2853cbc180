//! A tetrahedron or a trilinear hexahedron, and integrals over it.

use arrayvec::ArrayVec;
use nalgebra::Matrix3;

use super::Vector;

/// Four corners; or eight, with the first axis changing fastest. Either hand will do. Lengths are in m.
pub struct Cell(ArrayVec<Vector, 8>);

/// A point of a rule of integration.
struct Sample {
    /// The volume that it stands for; negative if the cell is left-handed there.
    volume: f64,
    /// For each corner, its shape function, and the gradient of that times the volume.
    values: [f64; 8],
    gradients: [Vector; 8],
}

impl Cell {
    pub fn new(corners: impl IntoIterator<Item = Vector>) -> Self {
        Self(corners.into_iter().collect())
    }

    pub fn corners(&self) -> &[Vector] {
        &self.0
    }

    /// The pairs of corners that are its edges, if it has this many.
    pub fn edges(corners: usize) -> impl Iterator<Item = [usize; 2]> {
        let pairs = (0..corners).flat_map(|second| (0..second).map(move |first| [first, second]));
        pairs.filter(move |&[first, second]| corners == 4 || (first ^ second).is_power_of_two())
    }

    /// The side that a hexahedron's corner is on along each axis: −1 or 1.
    pub fn signs(corner: usize) -> Vector {
        Vector::from_fn(|axis, _| if corner >> axis & 1 == 1 { 1.0 } else { -1.0 })
    }

    /// A hexahedron's along each axis, or a tetrahedron's from its first corner.
    pub fn mean_edges(&self) -> Matrix3<f64> {
        match self.0[..] {
            [a, b, c, d] => Matrix3::from_columns(&[b - a, c - a, d - a]),
            _ => (1..8).map(|corner| (self.0[corner] - self.0[0]) * Self::signs(corner).transpose() * 0.25).sum(),
        }
    }

    /// Gauss's rule, which is exact for all that follows but a hexahedron's second moments, if it is distorted.
    fn samples(&self) -> impl Iterator<Item = Sample> {
        (0..self.0.len()).map(|sample| {
            let (mut values, mut slopes) = ([0.0; 8], [Vector::zeros(); 8]);
            for corner in 0..self.0.len() {
                (values[corner], slopes[corner]) =
                    if self.0.len() == 4 { linear(corner, sample) } else { trilinear(corner, sample) };
            }
            let jacobian: Matrix3<f64> =
                self.0.iter().zip(&slopes).map(|(corner, slope)| (corner - self.0[0]) * slope.transpose()).sum();
            let [a, b, c] = [0, 1, 2].map(|axis| Vector::from(jacobian.column(axis)));
            let weight = if self.0.len() == 4 { 1.0 / 24.0 } else { 1.0 };
            let cofactor = Matrix3::from_columns(&[b.cross(&c), c.cross(&a), a.cross(&b)]) * weight;
            Sample { volume: jacobian.determinant() * weight, values, gradients: slopes.map(|slope| cofactor * slope) }
        })
    }

    /// Negative if it is left-handed.
    pub fn signed_volume(&self) -> f64 {
        self.samples().map(|sample| sample.volume).sum()
    }

    /// In m³.
    pub fn volume(&self) -> f64 {
        self.signed_volume().abs()
    }

    /// Of each corner's shape function, in 1/m.
    pub fn mean_gradients(&self) -> [Vector; 8] {
        let (mut sums, mut volume) = ([Vector::zeros(); 8], 0.0);
        for sample in self.samples() {
            sums.iter_mut().zip(sample.gradients).for_each(|(sum, gradient)| *sum += gradient);
            volume += sample.volume;
        }
        sums.map(|sum| sum / volume)
    }

    /// Points that stand for it, each with its volume.
    pub fn points(&self) -> impl Iterator<Item = (Vector, f64)> {
        let position = |sample: &Sample| self.0.iter().zip(sample.values).map(|(corner, value)| corner * value).sum();
        self.samples().map(move |sample| (position(&sample), sample.volume.abs()))
    }
}

/// A corner's shape function at one of a tetrahedron's four samples, and its slope along the edges.
fn linear(corner: usize, sample: usize) -> (f64, Vector) {
    let far = (5.0 - 5_f64.sqrt()) / 20.0;
    let slope = if corner == 0 { Vector::repeat(-1.0) } else { Vector::ith(corner - 1, 1.0) };
    (if corner == sample { 1.0 - 3.0 * far } else { far }, slope)
}

/// The same in a cube from −1 to 1.
fn trilinear(corner: usize, sample: usize) -> (f64, Vector) {
    let signs = Cell::signs(corner);
    let factors = (signs.component_mul(&Cell::signs(sample)) / 3_f64.sqrt()).add_scalar(1.0) * 0.5;
    (factors.product(), signs.component_div(&factors) * (0.5 * factors.product()))
}
