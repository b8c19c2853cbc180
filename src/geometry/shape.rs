use std::sync::Arc;

use super::{Mesh, Vector};

/// The form of a collider, around its own origin. Lengths are in m.
#[derive(Clone, Debug)]
pub enum Shape {
    /// Solid behind the unit normal.
    Plane {
        normal: Vector,
    },
    Sphere {
        radius: f64,
    },
    /// `tip` is the centre of one end.
    Capsule {
        tip: Vector,
        radius: f64,
    },
    Box {
        size: Vector,
    },
    /// Has two sides, and no inside.
    Mesh(Arc<Mesh>),
}
