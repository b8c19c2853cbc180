//! The kinds that have kernels for a GPU, and why any other keeps its component on the CPU.

mod nodes;

pub use nodes::{NodesOnGpu, Store};

pub use super::aero::gpu::AirOnGpu;
pub use super::bending::gpu::{BendsOnGpu, PlatesOnGpu};
pub use super::distance::gpu::LinksOnGpu;
pub use super::skin::gpu::TethersOnGpu;
pub use super::skin_contact::gpu::SkinsOnGpu;
pub use super::solid::gpu::SolidsOnGpu;
pub use super::volume::gpu::CellsOnGpu;
pub use super::weave::gpu::WeavesOnGpu;
use super::{Constraint, Constraints};
use crate::engine::{Hindrance, Medium};

impl Constraints {
    /// What it has that a GPU cannot run.
    pub fn hindrance(&self, medium: &Medium) -> Option<Hindrance> {
        self.named().filter(|(_, kind)| !kind.is_empty()).find_map(|(name, _)| match name {
            "drag" | "cells" | "solids" | "bends" | "pins" | "weaves" | "plates" | "applied" | "skin"
            | "skin_contacts" => None,
            "links" => self.links.hindrance(),
            "aero" => medium.water.map(|_| "may be in water"),
            "restitution" => Some("is a free rigid body, or a solid that has a `restitution`"),
            "shape_matches" => Some("keeps its shape as a whole"),
            "rolling" => Some("is a stiff ball"),
            "pressure" if self.beams.is_empty() => Some("holds gas"),
            "joints" | "flesh" => Some("has bones"),
            "angles" => Some("has limits on its angles"),
            "rods" => Some("twists"),
            "stitches" => Some("is sewn"),
            "ballast" => Some("is pulled while a weight lies on it"),
            "grabs" => Some("is grabbed"),
            "liquids" => self.liquids.has_jets().then_some("is poured from an emitter"),
            "pressure" | "beams" => Some("has beams"),
            _ => Some("has a kind of constraint that only the CPU runs"),
        })
    }

    /// The substeps a second at which nothing needs to be solved implicitly, which a GPU does not do.
    pub fn explicit_rate(&self) -> f64 {
        self.bends.explicit_rate().max(self.plates.explicit_rate()).max(self.solids.explicit_rate())
    }
}
