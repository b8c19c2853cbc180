//! Points on a circle about an axle.

use std::f64::consts::PI;

use super::Vector;

/// The point `steps` half rays round from the top of a wheel that has `rays`, turning left-handedly
/// about the unit `axis`. The top is along axis × X, or axis × Y if that vanishes.
pub fn ring_point(center: Vector, axis: Vector, radius: f64, rays: u32, steps: u32) -> Vector {
    let top = axis.cross(&Vector::x()).try_normalize(1e-6).unwrap_or_else(|| axis.cross(&Vector::y()));
    let (sin, cos) = libm::sincos(-PI * f64::from(steps) / f64::from(rays));
    center + (top * cos + axis.cross(&top) * sin) * radius
}
