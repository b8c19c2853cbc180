//! What the engine is built from: nodes, links, limits and bones, known by index.

use serde::{Deserialize, Serialize};

use crate::geometry::{Turn, Vector};

/// How a node or a collider behaves in contact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    /// Coulomb's coefficient.
    pub friction: f64,
    /// Rebound speed over impact speed, from 0 to 1.
    pub restitution: f64,
}

impl Surface {
    /// What a contact between the two has.
    pub fn with(self, other: Self) -> Self {
        Self { friction: (self.friction * other.friction).sqrt(), restitution: self.restitution.max(other.restitution) }
    }
}

/// Which things may touch. Each bit is a group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// Those that it is in.
    pub groups: u64,
    /// Those that it collides with.
    pub mask: u64,
}

impl Filter {
    pub fn admits(self, other: Self) -> bool {
        self.groups & other.mask != 0 && other.groups & self.mask != 0
    }

    /// Admits at least what either does.
    pub fn union(self, other: Self) -> Self {
        Self { groups: self.groups | other.groups, mask: self.mask | other.mask }
    }
}

/// Something that a body can touch, by its place among all the world's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Party {
    Body(u32),
    Collider(u32),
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
    /// Linear drag, in 1/s.
    pub drag: f32,
    /// Against solid colliders.
    pub friction: f32,
    pub collides: bool,
    pub pinned: bool,
}

impl Node {
    /// In 1/kg; zero for a pin.
    pub fn inverse_mass(&self) -> f64 {
        if self.pinned { 0.0 } else { 1.0 / self.mass }
    }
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
    /// Whether it is a strand to itself. Those of a truss gain nothing from longer ones.
    pub lone: bool,
    /// Whether it is left to the beams.
    pub beam: bool,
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
    /// The torque that it takes to turn it at all, in N·m.
    pub friction: f64,
}

impl Limit {
    pub fn renumbered(self, number: impl Fn(u32) -> u32) -> Self {
        Self { arms: self.arms.map(|arm| arm.map(&number)), axis: self.axis.map(|arm| arm.map(&number)), ..self }
    }
}

/// Three nodes that links keep rigid. Its X axis is from the first to the second, and its Y toward the third.
#[derive(Clone, Copy, Debug)]
pub struct Bone {
    pub nodes: [u32; 3],
    pub joint: Option<Joint>,
}

/// What turns, and stops, a bone relative to its parent.
#[derive(Clone, Copy, Debug)]
pub struct Joint {
    pub parent: u32,
    /// The joint's axes along the parent's, and along the child's. They agree in mid-range.
    pub axes: [Turn; 2],
    /// The most swing either way about the joint's Y and Z, in radians; `None` for a hinge.
    pub cone: Option<[f64; 2]>,
    /// The most turn either way about its X, in radians.
    pub twist: f64,
    /// In N·m·s per radian.
    pub damping: f64,
    /// In N·m.
    pub friction: f64,
    /// The most torque that its muscle gives, in N·m.
    pub strength: f64,
}

/// Resists the bending of two links at a node, or of two faces at an edge.
#[derive(Clone, Copy, Debug)]
pub struct Bend {
    /// Of three, the last is repeated with no weight.
    pub nodes: [u32; 4],
    /// With these, in 1/m, their positions add up to its curvature.
    pub weights: [f32; 4],
    /// In N·m per radian.
    pub stiffness: f32,
    /// The length of its curvature at rest; negative for faces that fold away from their normals.
    pub rest: f32,
}

/// The corners of a box that keeps its volume, with its first axis changing fastest.
pub type Cell = [u32; 8];

/// What a link does beyond Hooke's law. Forces are in N and lengths in m; each may be infinite.
#[derive(Clone, Copy, Debug)]
pub struct Beam {
    /// Past this, its rest length flows.
    pub yield_force: f64,
    /// The least and the most that that can flow to.
    pub yield_lengths: [f64; 2],
    /// Past either of these, it breaks.
    pub strength: f64,
    pub break_length: f64,
    pub shock: Option<Shock>,
}

/// Pairs are for shortening and lengthening.
#[derive(Clone, Copy, Debug)]
pub struct Shock {
    /// From the rest length to each stop, in m.
    pub travel: [f64; 2],
    /// Past each stop, in N/m and N·s/m.
    pub stop_stiffness: [f64; 2],
    pub stop_damping: [f64; 2],
    /// While it lengthens between them, in N·s/m.
    pub rebound_damping: f64,
}

/// A node that is kept on the line through others.
#[derive(Clone, Debug)]
pub struct Slide {
    pub node: u32,
    pub rail: Vec<u32>,
    /// In N/m and in N; each may be infinite.
    pub stiffness: f64,
    pub strength: f64,
    /// How far from the rail it is free, in m.
    pub play: f64,
}

/// A ring of nodes that a torque turns about an axle, against an arm.
#[derive(Clone, Debug)]
pub struct Wheel {
    pub axle: [u32; 2],
    pub arm: u32,
    pub ring: Vec<u32>,
    /// Past which it is not driven, in radians a second.
    pub top_speed: f64,
}
