//! Rotations, without nalgebra's trigonometry, which is the platform's and so not the same everywhere.

use nalgebra::{Matrix3, Quaternion, Rotation3, UnitQuaternion};

use super::{Pose, Vector};

pub type Turn = UnitQuaternion<f64>;

/// Turns about the fixed X, Y and Z axes in that order, by these angles in degrees.
pub fn rotation(degrees: [f64; 3]) -> Matrix3<f64> {
    let [(sx, cx), (sy, cy), (sz, cz)] = degrees.map(sin_cos);
    let about_x = Matrix3::new(1.0, 0.0, 0.0, 0.0, cx, -sx, 0.0, sx, cx);
    let about_y = Matrix3::new(cy, 0.0, sy, 0.0, 1.0, 0.0, -sy, 0.0, cy);
    let about_z = Matrix3::new(cz, -sz, 0.0, sz, cz, 0.0, 0.0, 0.0, 1.0);
    about_z * about_y * about_x
}

/// The inverse of [`rotation`].
pub fn angles(turn: Matrix3<f64>) -> [f64; 3] {
    let level = libm::hypot(turn.m11, turn.m21);
    // A quarter turn about Y lines up the other two axes, so either can do the work of both.
    let (x, z) = if level > 1e-9 {
        (libm::atan2(turn.m32, turn.m33), libm::atan2(turn.m21, turn.m11))
    } else {
        (libm::atan2(-turn.m23, turn.m22), 0.0)
    };
    [x, libm::atan2(-turn.m31, level), z].map(f64::to_degrees)
}

/// The same turn as [`rotation`].
pub fn orientation(degrees: [f64; 3]) -> Turn {
    Rotation3::from_matrix_unchecked(rotation(degrees)).into()
}

/// The right-handed turn about a vector, by its length in degrees.
pub fn turn_about(vector: Vector) -> Turn {
    let (sin, cos) = sin_cos(0.5 * vector.norm());
    Turn::new_unchecked(Quaternion::from_parts(cos, vector.try_normalize(0.0).unwrap_or_default() * sin))
}

/// The axis of the shortest turn from one orientation to another, times its angle in radians. Exactly zero if they are the same.
pub fn rotation_vector(from: Turn, to: Turn) -> Vector {
    if from == to {
        return Vector::zeros();
    }
    let turn = to * from.inverse();
    let angle = 2.0 * libm::atan2(turn.imag().norm(), turn.w.abs());
    turn.imag().try_normalize(0.0).unwrap_or_default() * angle.copysign(turn.w)
}

/// The shortest turn from one direction to another. None at all, if either is zero.
pub fn turn_between(from: Vector, to: Vector) -> Turn {
    let lengths = from.norm() * to.norm();
    match Turn::try_new(Quaternion::from_parts(lengths + from.dot(&to), from.cross(&to)), 1e-9 * lengths) {
        Some(turn) => turn,
        None if lengths == 0.0 => Turn::identity(),
        None => turn_about(across(from)[0] * 180.0),
    }
}

/// The right-handed angle from one vector to another, as seen along a unit axis, in degrees.
pub fn angle_about(axis: Vector, from: Vector, to: Vector) -> f64 {
    let (from, to) = (axis.cross(&from), axis.cross(&to));
    libm::atan2(from.cross(&to).dot(&axis), from.dot(&to)).to_degrees()
}

/// The turn that takes X along the first vector, and Y as near the second as it then can.
pub fn axes_toward(x: Vector, y: Vector) -> Turn {
    let x = x.try_normalize(0.0).unwrap_or(Vector::x());
    let z = x.cross(&y).try_normalize(1e-9 * y.norm()).unwrap_or_else(|| across(x)[0]);
    Turn::new_normalize(Turn::from_basis_unchecked(&[x, z.cross(&x), z]).into_inner())
}

/// The rotation in a matrix's polar decomposition, by Newton's method (Higham 1986). `None` if it mirrors or flattens.
pub fn nearest_rotation(matrix: Matrix3<f64>) -> Option<Matrix3<f64>> {
    let mut turn = matrix * (3_f64.sqrt() / matrix.norm());
    (turn.determinant() > 1e-3).then_some(())?;
    while (turn.tr_mul(&turn) - Matrix3::identity()).norm_squared() > 1e-20 {
        turn = (turn + turn.try_inverse()?.transpose()) * 0.5;
    }
    Some(turn)
}

/// A share of the way from one to the other, the short way round.
pub fn blend(from: Turn, to: Turn, share: f64) -> Turn {
    Turn::new_normalize(from.into_inner() * (1.0 - share) + to.into_inner() * share.copysign(from.dot(&to)))
}

/// The same of poses. What does not change is kept to the bit.
pub fn between(from: Pose, to: Pose, share: f64) -> Pose {
    if share >= 1.0 {
        return to;
    }
    let rotation = if from.rotation == to.rotation { to.rotation } else { blend(from.rotation, to.rotation, share) };
    let start = from.translation.vector;
    Pose::from_parts((start + (to.translation.vector - start) * share).into(), rotation)
}

/// Two unit vectors whose cross product is this unit one.
pub fn across(axis: Vector) -> [Vector; 2] {
    let first = axis.cross(&Vector::ith(axis.iamin(), 1.0)).normalize();
    [first, axis.cross(&first)]
}

/// Exact at right angles, and the same on every platform.
fn sin_cos(degrees: f64) -> (f64, f64) {
    let quarters = (degrees / 90.0).round();
    let (sin, cos) = libm::sincos((degrees - 90.0 * quarters).to_radians());
    [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][quarters.rem_euclid(4.0) as usize]
}
