use nalgebra::{Matrix3, Rotation3, UnitQuaternion};

/// Turns about the fixed X, Y and Z axes in that order, by these angles in degrees.
pub fn rotation(degrees: [f64; 3]) -> Matrix3<f64> {
    let [(sx, cx), (sy, cy), (sz, cz)] = degrees.map(sin_cos);
    let about_x = Matrix3::new(1.0, 0.0, 0.0, 0.0, cx, -sx, 0.0, sx, cx);
    let about_y = Matrix3::new(cy, 0.0, sy, 0.0, 1.0, 0.0, -sy, 0.0, cy);
    let about_z = Matrix3::new(cz, -sz, 0.0, sz, cz, 0.0, 0.0, 0.0, 1.0);
    about_z * about_y * about_x
}

/// The same turn as [`rotation`].
pub fn orientation(degrees: [f64; 3]) -> UnitQuaternion<f64> {
    Rotation3::from_matrix_unchecked(rotation(degrees)).into()
}

/// Exact at right angles, and the same on every platform.
fn sin_cos(degrees: f64) -> (f64, f64) {
    let quarters = (degrees / 90.0).round();
    let (sin, cos) = libm::sincos((degrees - 90.0 * quarters).to_radians());
    [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][quarters.rem_euclid(4.0) as usize]
}
