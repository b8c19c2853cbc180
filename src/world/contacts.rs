//! A world's colliders, and what touched what.

use nalgebra::{Isometry3, Point3, Unit, Vector3};

use super::{Body, ColliderId, World};
use crate::engine::{self, Party};
use crate::error::Result;
use crate::geometry;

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

/// Something that can be touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Thing<'a> {
    /// A body.
    Body(Body<'a>),
    /// A collider.
    Collider(Collider<'a>),
}

/// All the contact between a body and one other thing during a step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Contact<'a> {
    /// Of two bodies, the one that comes first in the world.
    pub body: Body<'a>,
    /// What it touched, which may be itself.
    pub other: Thing<'a>,
    /// The centre of pressure, in m.
    pub point: Point3<f64>,
    /// The mean normal, from the other toward the body.
    pub normal: Unit<Vector3<f64>>,
    /// The mean force on the body, friction included, in N. The other feels the opposite.
    pub force: Vector3<f64>,
    /// Whether they did not touch in the step before.
    pub began: bool,
}

impl World {
    /// The colliders: the rig's in its order, and then those that were added.
    pub fn colliders(&self) -> impl ExactSizeIterator<Item = Collider<'_>> {
        (0..self.simulation.colliders.len()).map(|index| Collider { world: self, index })
    }

    /// The collider that a handle stands for.
    pub fn collider(&self, id: ColliderId) -> Result<Collider<'_>> {
        Ok(Collider { world: self, index: self.scene.collider_index(id)? })
    }

    /// What touched in the last step. A sleeping body goes on reporting its last contacts.
    ///
    /// ```
    /// let mut world = sinew::World::new(&sinew::Rig::from_json(r#"{
    ///     "colliders": [{ "type": "plane" }],
    ///     "bodies": [{ "type": "box", "mass": 10, "position": [0, 0.5, 0] }]
    /// }"#)?)?;
    /// for _ in 0..10 {
    ///     world.step()?;
    /// }
    /// let weight: f64 = world.contacts().map(|contact| contact.force.y).sum();
    /// assert!((weight - 98.1).abs() < 0.1);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn contacts(&self) -> impl Iterator<Item = Contact<'_>> {
        self.simulation.islands.iter().flat_map(|island| island.touches()).map(|touch| Contact {
            body: self.body_at(touch.body),
            other: match touch.other {
                Party::Body(index) => Thing::Body(self.body_at(index)),
                Party::Collider(index) => Thing::Collider(Collider { world: self, index: index as usize }),
            },
            point: touch.point.into(),
            normal: Unit::new_unchecked(touch.normal),
            force: touch.force,
            began: touch.began,
        })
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

    /// Its form.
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
