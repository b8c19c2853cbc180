use nalgebra::Matrix4;
use serde::{Deserialize, Serialize};

use super::{Turn, Vector, axes_toward};

/// A scaling along the axes, then a turn, then a move.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Placement {
    pub translation: Vector,
    pub rotation: Turn,
    pub scale: Vector,
}

impl Placement {
    /// Any shear is lost, and a mirroring becomes a negative scale along Z.
    pub fn of(matrix: &Matrix4<f64>) -> Self {
        let column = |index: usize| matrix.column(index).xyz();
        let rotation = axes_toward(column(0), column(1));
        let scale = Vector::from_fn(|axis, _| column(axis).dot(&(rotation * Vector::ith(axis, 1.0))));
        Self { translation: column(3), rotation, scale }
    }

    pub fn matrix(&self) -> Matrix4<f64> {
        self.rotation.to_homogeneous().prepend_nonuniform_scaling(&self.scale).append_translation(&self.translation)
    }
}

/// Or the identity, if it has none.
pub fn inverse(matrix: &Matrix4<f64>) -> Matrix4<f64> {
    matrix.try_inverse().unwrap_or_else(Matrix4::identity)
}
