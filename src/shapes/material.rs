//! Turns a solid's mass and Young's modulus into springs.

use super::assembly::Spring;
use crate::rig::{Body, GRAVITY};

/// Of a solid that states no mass, in kg/m³.
const DENSITY: f64 = 200.0;

/// A solid that states no stiffness would shorten by about this share under its own weight.
const SAG: f64 = 0.004;

/// The damping ratio of a solid's slowest wobble.
const WOBBLE_DAMPING: f64 = 0.1;

pub struct Material<'a> {
    body: &'a Body,
    /// In kg.
    pub mass: f64,
    pub incompressible: bool,
    /// In Pa.
    youngs_modulus: f64,
    /// In kg/m³.
    density: f64,
    /// The side of a cube of the same volume, in m.
    size: f64,
}

impl<'a> Material<'a> {
    /// `volume` is the scaled body's, in m³.
    pub fn new(body: &'a Body, volume: f64) -> Self {
        let unscaled = volume / (body.scale() * body.scale() * body.scale());
        let mass = body.mass.or(body.density.map(|density| density * volume)).unwrap_or(DENSITY * unscaled);
        let (density, size) = (mass / volume, libm::cbrt(volume));
        let youngs_modulus = body.youngs_modulus.unwrap_or(density * GRAVITY * size / (2.0 * SAG));
        let incompressible = body.incompressible.unwrap_or(body.stiffness.is_none());
        Self { body, mass, incompressible, youngs_modulus, density, size }
    }

    /// A link that stands for `share` of one inside a cubic lattice of this spacing, in m.
    ///
    /// With equal springs k along its edges and face diagonals, the lattice has the modulus
    /// 2.5 k / spacing along its axes, and a Poisson's ratio of ¼. If its cells keep their
    /// volume, it has 3 k / spacing.
    pub fn spring(&self, spacing: f64, share: f64) -> Spring {
        let factor = if self.incompressible { 3.0 } else { 2.5 };
        let stiffness = self.body.stiffness.unwrap_or(self.youngs_modulus * spacing * share / factor);
        let modulus = self.body.stiffness.map_or(self.youngs_modulus, |stiffness| factor * stiffness / spacing);
        // Damping in proportion to stiffness gives a mode the ratio ω × damping / 2 stiffness.
        let wobble = 2.0 * (modulus / self.density).sqrt() / self.size;
        let damping = if stiffness > 0.0 { 2.0 * WOBBLE_DAMPING * stiffness / wobble } else { 0.0 };
        Spring { stiffness, damping: self.body.damping.unwrap_or(damping) }
    }
}
