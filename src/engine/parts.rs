//! What the engine is built from: nodes and links, known by index.

use serde::{Deserialize, Serialize};

use crate::geometry::{Vector, cube};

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
    /// Clothing that meets its wearer's skin does not meet that one's bones too.
    pub outfit: Option<Outfit>,
}

/// A part in a wearer and its clothes, which all have the same number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outfit {
    Wearer(u32),
    Clothing(u32),
}

impl Filter {
    pub fn admits(self, other: Self) -> bool {
        let is_worn = matches!(
            (self.outfit, other.outfit),
            (Some(Outfit::Wearer(a)), Some(Outfit::Clothing(b))) | (Some(Outfit::Clothing(a)), Some(Outfit::Wearer(b))) if a == b
        );
        self.groups & other.mask != 0 && other.groups & self.mask != 0 && !is_worn
    }

    /// Admits at least what either does.
    pub fn union(self, other: Self) -> Self {
        let outfit = self.outfit.filter(|_| self.outfit == other.outfit);
        Self { groups: self.groups | other.groups, mask: self.mask | other.mask, outfit }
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

/// What the nodes of a liquid body are particles of.
#[derive(Clone, Copy, Debug)]
pub struct Liquid {
    /// The side of a particle's cube, in m.
    pub spacing: f64,
    /// In kg/m³, Pa·s and N/m.
    pub density: f64,
    pub viscosity: f64,
    pub surface_tension: f64,
}

impl Liquid {
    /// Eddies that are smaller than the spacing stir it at about this speed, in m/s.
    const EDDY_SPEED: f64 = 0.01;

    /// Its own, or that of those eddies if that is more, in Pa·s.
    pub fn acting_viscosity(self) -> f64 {
        self.viscosity.max(self.density * self.spacing * Self::EDDY_SPEED)
    }

    /// The fewest substeps a second that follow its viscosity. The finest mode decays at up to 16 ν / spacing².
    pub fn viscous_rate(self) -> f64 {
        16.0 * self.acting_viscosity() / (self.density * self.spacing * self.spacing)
    }

    /// The fewest that follow its finest ripples, which are ten in their time √(ρ spacing³ / σ).
    pub fn capillary_rate(self) -> f64 {
        10.0 * (self.surface_tension / (self.density * cube(self.spacing))).sqrt()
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
    /// The most that a rigid link bears, in N; infinite if it cannot break. Springs and beams are told their own.
    pub strength: f32,
    /// Whether it is a strand to itself. Those of a truss gain nothing from longer ones.
    pub lone: bool,
    /// Whether it is left to the beams.
    pub beam: bool,
    /// Whether it only shows a strain, as the edges of a solid's elements and of a weave's triangles do.
    pub gauge: bool,
}

impl Link {
    /// Strain is relative to the rest length, but never to less than this, in m.
    pub const SHORTEST_GAUGE: f64 = 1e-3;

    pub fn is_rigid(&self) -> bool {
        self.stiffness.is_infinite()
    }
}
