//! What the engine is built from: nodes, links, limits and colliders, known by index.

use nalgebra::Vector3;

pub type Vector = Vector3<f64>;

/// How a node or a collider behaves in contact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    /// Coulomb's coefficient.
    pub friction: f64,
    /// Rebound speed over impact speed, from 0 to 1.
    pub restitution: f64,
}

/// A point mass.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// In m.
    pub position: Vector,
    /// In m/s.
    pub velocity: Vector,
    /// In kg; positive.
    pub mass: f64,
    /// In m.
    pub radius: f64,
    pub pinned: bool,
}

impl Node {
    /// In 1/kg; zero for a pin.
    pub fn inverse_mass(&self) -> f64 {
        if self.pinned { 0.0 } else { 1.0 / self.mass }
    }
}

/// What the nodes of one body have in common.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub surface: Surface,
    /// Linear drag, in 1/s.
    pub drag: f64,
}

/// Which way a link can bear load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acts {
    BothWays,
    PullOnly,
    PushOnly,
}

impl Acts {
    /// The sign of the tension that the link is confined to, or zero for either.
    pub fn sign(self) -> f32 {
        match self {
            Self::BothWays => 0.0,
            Self::PullOnly => 1.0,
            Self::PushOnly => -1.0,
        }
    }
}

/// Holds two nodes a set distance apart.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub ends: [u32; 2],
    pub acts: Acts,
    /// Unloaded length, in m.
    pub rest_length: f64,
    /// In N/m; infinite for a rigid link.
    pub stiffness: f64,
    /// Along the link, in N·s/m.
    pub damping: f64,
}

impl Link {
    /// Strain is relative to the rest length, but never to less than this, in m.
    pub const SHORTEST_GAUGE: f64 = 1e-3;

    pub fn is_rigid(&self) -> bool {
        self.stiffness.is_infinite()
    }
}

/// The direction from one node to another.
pub type Arm = [u32; 2];

/// Keeps the angle between two arms within a range.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub arms: [Arm; 2],
    /// With an axis, the angle is the right-handed turn about it from the first arm to the
    /// second, from −π to π. Without, it is unsigned, from 0 to π.
    pub axis: Option<Arm>,
    /// In radians.
    pub min: f64,
    /// In radians.
    pub max: f64,
    /// Torque against the angle's rate of change, in N·m·s per radian.
    pub damping: f64,
}

impl Limit {
    pub fn renumbered(self, number: impl Fn(u32) -> u32) -> Self {
        Self { arms: self.arms.map(|arm| arm.map(&number)), axis: self.axis.map(|arm| arm.map(&number)), ..self }
    }
}

/// The form of a collider, around its position.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Solid behind the unit normal.
    Plane { normal: Vector },
    /// The radius is in m.
    Sphere { radius: f64 },
}

/// An obstacle that nodes cannot push.
#[derive(Clone, Copy, Debug)]
pub struct Collider {
    pub shape: Shape,
    /// At the start of the frame, in m.
    pub position: Vector,
    /// During the frame, in m/s.
    pub velocity: Vector,
    pub surface: Surface,
}
