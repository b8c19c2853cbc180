//! Shapes in space: boxes, trees of boxes, nearest points, rays, meshes, rotations and connection.

mod bounds;
mod cell;
pub mod closest;
mod crossing;
mod curve;
pub mod extremes;
mod incidence;
mod isosurface;
mod lazy_tree;
mod mesh;
mod moments;
mod nearest;
mod placement;
mod ray;
mod repair;
mod ring;
mod rng;
mod rotation;
mod sets;
mod shape;
mod sweep_and_prune;
mod tree;
mod validity;
mod winding;

pub use bounds::{Bounds, RoughBounds};
pub use cell::Cell;
pub use curve::interpolate;
pub use incidence::Incidence;
pub use isosurface::isosurface;
pub use lazy_tree::LazyTree;
pub use mesh::{Mesh, Side, area_normal, in_order, sides, unordered, vertex_normals};
pub use moments::Moments;
pub use nearest::NearestTriangle;
pub use placement::{Placement, inverse};
pub use ray::Ray;
pub use repair::Repaired;
pub use ring::ring_point;
pub use rng::Rng;
pub use rotation::{
    Turn, across, angle_about, angles, axes_toward, between, blend, nearest_rotation, orientation, rotation,
    rotation_vector, turn_about, turn_between,
};
pub use sets::DisjointSets;
pub use shape::Shape;
pub use sweep_and_prune::sweep_and_prune;
pub use tree::{Fitted, Tree, nearest_of};
pub use validity::{SHORTEST, has_an_angle, wound_outward};
pub use winding::Winding;

pub type Vector = nalgebra::Vector3<f64>;

/// A place and an orientation.
pub type Pose = nalgebra::Isometry3<f64>;

/// Past a square, `powi` may round differently from one build to another.
pub fn cube(side: f64) -> f64 {
    side * side * side
}
