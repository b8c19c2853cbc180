//! Reading a world's colliders.

use nalgebra::{Isometry3, Point3, Unit, Vector3};

use super::{ColliderId, World};
use crate::error::Result;
use crate::{engine, geometry};

/// An obstacle, as it is now.
#[derive(Clone, Copy, Debug)]
pub struct Collider<'a> {
    world: &'a World,
    index: usize,
}

/// The form of a collider, before it is put in its [pose](Collider::pose). Lengths are in m.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape<'a> {
    /// Through the origin.
    #[non_exhaustive]
    Plane {
        /// Points out of the solid side.
        normal: Unit<Vector3<f64>>,
    },
    /// Around the origin.
    #[non_exhaustive]
    Sphere {
        /// From its centre.
        radius: f64,
    },
    /// Around the origin.
    #[non_exhaustive]
    Box {
        /// Along each axis.
        size: Vector3<f64>,
    },
    /// A cylinder with round ends.
    #[non_exhaustive]
    Capsule {
        /// The centres of its ends.
        ends: [Point3<f64>; 2],
        /// From the line between them.
        radius: f64,
    },
    /// Triangles with two sides. A heightfield is one too.
    #[non_exhaustive]
    Mesh {
        /// From the origin.
        vertices: &'a [Vector3<f64>],
        /// As indices of vertices.
        triangles: &'a [[u32; 3]],
    },
}

impl World {
    /// The colliders: the rig's in its order, and then those that were added.
    pub fn colliders(&self) -> impl ExactSizeIterator<Item = Collider<'_>> {
        (0..self.simulation.colliders.len()).map(|index| self.collider_at(index))
    }

    /// The collider that a handle stands for.
    pub fn collider(&self, id: ColliderId) -> Result<Collider<'_>> {
        Ok(self.collider_at(self.scene.collider_index(id)?))
    }

    pub(super) fn collider_at(&self, index: usize) -> Collider<'_> {
        Collider { world: self, index }
    }
}

impl PartialEq for Collider<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.world, other.world) && self.index == other.index
    }
}

impl Eq for Collider<'_> {}

impl<'a> Collider<'a> {
    pub(super) fn part(self) -> &'a engine::Collider {
        &self.world.simulation.colliders[self.index]
    }

    /// What to keep, to refer to it after the world has changed.
    pub fn id(self) -> ColliderId {
        ColliderId(self.world.scene.roster.colliders[self.index])
    }

    /// The name that it was given.
    pub fn name(self) -> Option<&'a str> {
        self.world.scene.colliders[self.index].written.name.as_deref()
    }

    /// Where its shape's origin is, in m, and how it is turned.
    pub fn pose(self) -> Isometry3<f64> {
        self.part().pose
    }

    pub(crate) fn form(self) -> &'a geometry::Shape {
        &self.part().shape
    }

    pub(crate) fn deforms(self) -> bool {
        self.part().forms().is_some()
    }

    /// Its form, as that is now.
    pub fn shape(self) -> Shape<'a> {
        match self.part().shape {
            geometry::Shape::Plane { normal } => Shape::Plane { normal: Unit::new_unchecked(normal) },
            geometry::Shape::Sphere { radius } => Shape::Sphere { radius },
            geometry::Shape::Box { size } => Shape::Box { size },
            geometry::Shape::Capsule { tip, radius } => Shape::Capsule { ends: [-tip, tip].map(Point3::from), radius },
            geometry::Shape::Mesh(ref mesh) => Shape::Mesh { vertices: &mesh.vertices, triangles: &mesh.triangles },
        }
    }
}
