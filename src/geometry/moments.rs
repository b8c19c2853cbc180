//! The size, centre and spread of a solid.

use nalgebra::{Matrix3, SMatrix, SVector};

use super::{Mesh, Vector};

/// The integrals of 1, x and x xᵀ over a volume: in m³, m⁴ and m⁵.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub volume: f64,
    first: Vector,
    second: Matrix3<f64>,
}

/// The most of Newton's steps in fitting masses; and the error in their moments, as a share of the spread, at which those stop.
const FITTING_STEPS: usize = 12;
const FITTED: f64 = 1e-6;

/// Holds back a fit that the points can hardly give, such as that of two layers to the spread of what is between them.
const REGULARISATION: f64 = 1e-4;

/// Where the points cannot give both, an error in the centre counts this many times one in the spread.
const CENTRE_FIRST: f64 = 10.0;

/// In a fit, no way through a sheet counts as having less than this share of its whole spread.
const FLATTEST: f64 = 1e-9;

/// No mass starts a fit with less than this share of the mean, or ends it with less than this share of that, since uneven masses take
/// more substeps.
const LIGHTEST: f64 = 0.2;

impl Moments {
    /// Of points that each stand for a volume.
    pub fn of_points(points: impl IntoIterator<Item = (Vector, f64)>) -> Self {
        points.into_iter().fold(Self::default(), |sum, (point, volume)| Self {
            volume: sum.volume + volume,
            first: sum.first + point * volume,
            second: sum.second + point * point.transpose() * volume,
        })
    }

    /// Of what a closed mesh holds.
    pub fn of_mesh(mesh: &Mesh) -> Self {
        let (apex, hand) = (mesh.bounds().center(), mesh.signed_volume().signum());
        mesh.corners().fold(Self::default(), |sum, [a, b, c]| {
            let volume = hand * (a - apex).dot(&(b - apex).cross(&(c - apex))) / 6.0;
            let total = a + b + c + apex;
            let squares: Matrix3<f64> = [a, b, c, apex, total].iter().map(|point| point * point.transpose()).sum();
            Self {
                volume: sum.volume + volume,
                first: sum.first + total * (volume / 4.0),
                second: sum.second + squares * (volume / 20.0),
            }
        })
    }

    /// Of a solid about the origin that has this mean square of each coordinate, in m².
    pub fn centred(volume: f64, mean_squares: Vector) -> Self {
        Self { volume, first: Vector::zeros(), second: Matrix3::from_diagonal(&mean_squares) * volume }
    }

    /// With the same centre and spread.
    pub fn with_volume(self, volume: f64) -> Self {
        Self { volume, first: self.center() * volume, second: self.second * (volume / self.volume) }
    }

    /// Once each point x is taken to `origin` + `map` x.
    pub fn mapped(self, map: Matrix3<f64>, origin: Vector) -> Self {
        let (center, volume) = (origin + map * self.center(), self.volume * map.determinant().abs());
        let second = (map * self.spread() * map.transpose() + center * center.transpose()) * volume;
        Self { volume, first: center * volume, second }
    }

    /// In m.
    pub fn center(&self) -> Vector {
        self.first / self.volume
    }

    /// The covariance of its points, in m².
    pub fn spread(&self) -> Matrix3<f64> {
        self.second / self.volume - self.center() * self.center().transpose()
    }

    /// Raises the lightest of the masses at these points, and changes them all so that they have its centre and its inertia. Only
    /// their proportions mean anything afterwards.
    ///
    /// Masses that are lumped at the corners of cells lie too far out. Of all that would do, these are the nearest to them in relative
    /// entropy: each is multiplied by the exponential of one quadratic in its position.
    pub fn fit(&self, points: &[Vector], masses: &mut [f64]) {
        let least = LIGHTEST * masses.iter().sum::<f64>() / masses.len() as f64;
        masses.iter_mut().for_each(|mass| *mass = mass.max(least));
        let thickened = self.spread() + Matrix3::identity() * (FLATTEST * self.spread().trace());
        let Some(whitening) = thickened.cholesky().and_then(|own| own.l().try_inverse()) else { return };
        let whitened_spread = whitening * self.spread() * whitening.transpose();
        // Each of these has a mean of zero over the solid.
        let terms_at = |point: &Vector| {
            let offset = whitening * (point - self.center());
            let [x, y, z] = (offset * CENTRE_FIRST).into();
            let square = offset * offset.transpose() - whitened_spread;
            SVector::from([x, y, z, square.m23, square.m31, square.m12, square.m11, square.m22, square.m33])
        };
        let (given, total) = (masses.to_vec(), masses.iter().sum::<f64>());
        let mut exponents = SVector::<f64, 9>::zeros();
        for _ in 0..FITTING_STEPS {
            let (mut mean, mut covariance) = (SVector::<f64, 9>::zeros(), SMatrix::<f64, 9, 9>::zeros());
            for (terms, mass) in points.iter().map(terms_at).zip(&*masses) {
                mean += terms * (mass / total);
                covariance += terms * terms.transpose() * (mass / total);
            }
            if mean.norm() < FITTED {
                return;
            }
            covariance -= mean * mean.transpose();
            // Least squares, so that a moment which no masses could change is left out.
            let normal = covariance * covariance + SMatrix::identity() * REGULARISATION;
            let Some(normal) = normal.cholesky() else { return };
            exponents -= normal.solve(&(covariance * mean)).cap_magnitude(1.0);

            let factors = || points.iter().map(|point| libm::exp(exponents.dot(&terms_at(point)).min(50.0)));
            let mean_factor = factors().zip(&given).map(|(factor, mass)| factor * mass).sum::<f64>() / total;
            for ((mass, factor), given) in masses.iter_mut().zip(factors()).zip(&given) {
                *mass = given * (factor / mean_factor).max(LIGHTEST);
            }
            let scale = total / masses.iter().sum::<f64>();
            masses.iter_mut().for_each(|mass| *mass *= scale);
        }
    }
}
