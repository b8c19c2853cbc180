//! What a solid is made of, and giving that to its nodes and cells.

use arrayvec::ArrayVec;

use super::assembly::{Assembly, Element, Spring};
use crate::geometry::{Cell, Moments, Vector};
use crate::rig::range::{POSITIVE, STIFFNESS};
use crate::rig::{Body, GRAVITY};

/// Of a solid that states no mass, in kg/m³.
const DENSITY: f64 = 200.0;

/// A solid that states no stiffness would shorten by about this share under its own weight.
const SAG: f64 = 0.004;

/// The damping ratio of a solid's slowest wobble, about that of a lively rubber.
const WOBBLE_DAMPING: f64 = 0.03;

/// To damp a wobble that is slower still, by this measure, would deaden its faster ones.
const MOST_SLOWNESS: f64 = 4.0;

/// The damping ratio of a lattice of springs.
const LATTICE_DAMPING: f64 = 0.1;

/// An elastic material, with nothing left to default.
#[derive(Clone, Copy, Debug)]
pub struct Elasticity {
    /// In Pa.
    pub youngs_modulus: f64,
    /// In Pa·s.
    pub viscosity: f64,
}

pub struct Material<'a> {
    body: &'a Body,
    /// Of the true solid, once it is scaled.
    moments: Moments,
    /// In kg.
    mass: f64,
    /// The side of a typical cell, in m.
    spacing: f64,
}

impl<'a> Material<'a> {
    pub fn new(body: &'a Body, moments: Moments, spacing: f64) -> Self {
        let unscaled = moments.volume / (body.scale() * body.scale() * body.scale());
        let mass = body.mass.or(body.density.map(|density| density * moments.volume)).unwrap_or(DENSITY * unscaled);
        Self { body, moments, mass, spacing }
    }

    /// Of each link. Unless that is given a `stiffness`, it bears nothing, and only shows the strain.
    pub fn spring(&self) -> Spring {
        let Some(stiffness) = self.body.stiffness else { return Spring { stiffness: 0.0, damping: 0.0 } };
        let viscous = || stiffness * self.damping_time(self.modulus_per_stiffness() * stiffness, LATTICE_DAMPING);
        Spring {
            stiffness,
            damping: self.body.damping.unwrap_or_else(|| if stiffness > 0.0 { viscous() } else { 0.0 }),
        }
    }

    /// With equal springs k along its edges and face diagonals, a lattice has the modulus 2.5 k / spacing. In 1/m.
    fn modulus_per_stiffness(&self) -> f64 {
        2.5 / self.spacing
    }

    /// Damping over stiffness, in s, that gives its slowest wobble this damping `ratio` at this Young's modulus, in Pa.
    fn damping_time(&self, modulus: f64, ratio: f64) -> f64 {
        let wave_speed = (modulus * self.moments.volume / self.mass).sqrt();
        let wobble = 2.0 * wave_speed / libm::cbrt(self.moments.volume);
        2.0 * ratio / wobble
    }

    /// How many times slower its slowest wobble is than that of a cube of its volume. Limbs and plates bend slowly.
    fn slowness(&self) -> f64 {
        let side = libm::cbrt(self.moments.volume);
        let slenderness = self.moments.spread().trace() / (0.25 * side * side);
        (slenderness * slenderness).clamp(1.0, MOST_SLOWNESS)
    }

    fn elasticity(&self) -> Elasticity {
        let weight_per_area = self.mass * GRAVITY * libm::cbrt(self.moments.volume) / self.moments.volume;
        let youngs_modulus = self.body.youngs_modulus.unwrap_or(weight_per_area / (2.0 * SAG));
        // A snapshot states both, so they must be in range.
        let youngs_modulus = youngs_modulus.clamp(POSITIVE.0, STIFFNESS.1);
        let of_dampers = self.body.damping.map(|damping| damping * self.modulus_per_stiffness());
        let viscosity = self
            .body
            .viscosity
            .or(of_dampers)
            .unwrap_or(youngs_modulus * self.damping_time(youngs_modulus, WOBBLE_DAMPING * self.slowness()));
        Elasticity { youngs_modulus, viscosity: viscosity.min(STIFFNESS.1) }
    }

    /// Gives the nodes the true solid's mass, centre and inertia.
    pub fn weigh(&self, assembly: &mut Assembly, cells: &[Element]) {
        let positions: Vec<Vector> = assembly.nodes.iter().map(|node| node.position).collect();
        let mut masses = vec![0.0; positions.len()];
        for Element { nodes, fill } in cells {
            let volume = Cell::new(nodes.iter().map(|&node| positions[node as usize])).volume() * fill;
            nodes.iter().for_each(|&node| masses[node as usize] += volume / nodes.len() as f64);
        }
        // Masses that match the stiffness node for node give the truest sag from pins, and suit a lattice of springs.
        if self.body.pins.is_empty() && self.body.stiffness.is_none() {
            self.moments.fit(&positions, &mut masses);
        }
        let density = self.mass / masses.iter().sum::<f64>();
        assembly.nodes.iter_mut().zip(masses).for_each(|(node, share)| node.mass = share * density);
    }

    /// Makes the cells elastic or, in a lattice of springs, has them keep their volume if it asks for that.
    pub fn fill(&self, assembly: &mut Assembly, cells: Vec<Element>) {
        self.weigh(assembly, &cells);
        if self.body.stiffness.is_none() {
            assembly.elements = cells;
            assembly.elasticity = Some(self.elasticity());
        } else if self.body.incompressible == Some(true) {
            assembly.cells.extend(cells.into_iter().filter_map(|cell| ArrayVec::into_inner(cell.nodes).ok()));
        }
    }
}
