//! Triangle meshes and rotations.

mod mesh;
mod rotation;

pub use mesh::Mesh;
pub use rotation::rotation;

pub type Vector = nalgebra::Vector3<f64>;
