//! Describes a solid to the engine.

use std::collections::HashSet;

use crate::engine::constraints::Descriptions;
use crate::engine::constraints::restitution::Bouncing;
use crate::engine::constraints::rigidity::Bracing;
use crate::engine::constraints::rolling::Sphere;
use crate::engine::constraints::solid::{Filled, Solid};
use crate::engine::constraints::volume::Cell;
use crate::geometry;
use crate::geometry::{Moments, closest, unordered};
use crate::rig::GRAVITY;
use crate::shapes::{Body, Element};

/// Poisson's ratio of a solid that is incompressible; and the most for one of tetrahedra, which lock beyond it.
const RUBBERY: f64 = 0.49;
const MOST_FOR_TETRAHEDRA: f64 = 0.45;

/// The share of its volume that an element of an incompressible solid may gain or lose, however hard it is pressed.
const SLACK: f32 = 0.005;

/// An element with less than this share of the mean volume holds too little to be worth that.
const SLIVER: f64 = 0.5;

/// A solid whose slowest mode is faster than this, in rad/s, is over a blow within a substep.
const RIGID_FREQUENCY: f64 = 600.0;

/// A solid is a ball if its outer nodes are within the first share of its radius of one sphere, and its faces within the second. A
/// die of twenty faces has 0.2.
const OUT_OF_ROUND: f64 = 1e-3;
const DEEPEST_FACET: f64 = 0.15;

/// `first` is the place of its first node in its component.
pub fn describe(constraints: &mut Descriptions, body: &Body, first: u32, group: u32) {
    let Body { assembly, settings, .. } = body;
    let cell = |corners: [u32; 8], slack| Cell { corners: corners.map(|node| first + node), slack, group };
    constraints.cells.extend(assembly.cells.iter().map(|&corners| cell(corners, 0.0)));
    let Some(youngs_modulus) = settings.youngs_modulus else { return };

    let broken = assembly.links.iter().filter(|link| link.broken);
    let cut: HashSet<[u32; 2]> = broken.map(|link| link.ends).map(unordered).collect();
    // Cutting its edges weakens an element, but its faces stay, so it cannot come apart.
    let whole_share = |own: &Element| {
        let severed = own.edges().filter(|edge| !cut.is_empty() && cut.contains(edge)).count();
        1.0 - severed as f64 / (own.edges().count() + 1) as f64
    };
    let elements = || assembly.elements.iter();
    if is_incompressible(body) {
        let shape =
            |own: &Element| geometry::Cell::new(own.nodes.iter().map(|&node| assembly.nodes[node as usize].position));
        let least = SLIVER * elements().map(|own| shape(own).volume()).sum::<f64>() / elements().len() as f64;
        let is_stout = |own: &&Element| own.fill == 1.0 && shape(own).volume() > least;
        constraints.cells.extend(
            elements().filter(is_stout).filter_map(|own| Some(cell(own.nodes.clone().into_inner().ok()?, SLACK))),
        );
    }
    let elements = elements().map(|own| Filled {
        nodes: own.nodes.iter().map(|node| first + node).collect(),
        fill: own.fill * whole_share(own),
    });
    constraints.solids.push(Solid {
        youngs_modulus,
        poissons_ratio: poissons_ratio(body),
        viscosity: settings.viscosity.unwrap_or(0.0) / youngs_modulus,
        elements: elements.collect(),
        group,
    });
}

/// Whether it is a solid that no pressure compresses.
pub fn keeps_its_volume(body: &Body) -> bool {
    !body.assembly.cells.is_empty() || !body.assembly.elements.is_empty() && is_incompressible(body)
}

fn is_incompressible(Body { settings, .. }: &Body) -> bool {
    settings.incompressible.unwrap_or(settings.poissons_ratio.is_none())
}

fn poissons_ratio(body: &Body) -> f64 {
    let has_tetrahedra = body.assembly.elements.iter().any(|own| own.nodes.len() == 4);
    let most = if has_tetrahedra { MOST_FOR_TETRAHEDRA } else { f64::INFINITY };
    body.settings.poissons_ratio.unwrap_or(if is_incompressible(body) { RUBBERY } else { 0.0 }).min(most)
}

/// `None` unless it is a ball that its own weight dents by less than the depth of a facet. A snapshot spells a `ball` out, so this
/// cannot go by its type.
pub fn sphere(body: &Body, Bouncing { is_stiff, .. }: Bouncing) -> Option<Sphere> {
    let Body { assembly, settings, .. } = body;
    let youngs_modulus = settings.youngs_modulus?;
    let mass: f64 = assembly.nodes.iter().map(|node| node.mass).sum();
    let center = Moments::of_points(assembly.nodes.iter().map(|node| (node.position, node.mass))).center();
    let faces = || assembly.faces.iter().map(|face| face.map(|node| assembly.nodes[node as usize].position));
    let radii = || faces().flatten().map(|corner| (corner - center).norm());
    let radius = radii().reduce(f64::max)?;
    if radii().any(|own| radius - own >= OUT_OF_ROUND * radius) {
        return None;
    }
    let facet_depth = radius - faces().map(|face| closest::distance_to_triangle(center, face)).reduce(f64::min)?;

    // Hertz's law for a sphere on a plane.
    let contact_modulus = youngs_modulus / (1.0 - poissons_ratio(body).powi(2));
    let most_load = 4.0 / 3.0 * contact_modulus * facet_depth * (radius * facet_depth).sqrt();
    let rolls = facet_depth < DEEPEST_FACET * radius && most_load > mass * GRAVITY;
    rolls.then_some(Sphere { radius, facet_depth, most_load, is_stiff })
}

pub fn bouncing(body: &Body) -> Bouncing {
    let Body { assembly, settings, .. } = body;
    let bracing = if settings.keeps_shape == Some(true) { Bracing::Matched } else { Bracing::Links };
    let plain = Bouncing { bracing, ..Bouncing::default() };
    let is_given = settings.youngs_modulus.or(settings.restitution).is_some();
    let surface = (is_given && !assembly.faces.is_empty()).then(|| assembly.surface());
    let Some(surface) = surface.filter(|surface| surface.open_edges() == 0) else { return plain };
    // As a beam, whose slowest mode goes as the speed of sound times its thickness over its length squared.
    let mass: f64 = assembly.nodes.iter().map(|node| node.mass).sum();
    let wave_speed = (settings.youngs_modulus.unwrap_or(0.0) * surface.volume() / mass).sqrt();
    let center = surface.vertices.iter().sum::<geometry::Vector>() / surface.vertices.len() as f64;
    let radius = surface.vertices.iter().map(|vertex| (vertex - center).norm()).fold(0.0, f64::max);
    let thickness = 2.0 * surface.volume() / surface.area();
    let slowest = wave_speed * thickness / (2.0 * radius).powi(2);
    Bouncing { is_stiff: slowest > RIGID_FREQUENCY, is_stated: settings.restitution.is_some(), bracing }
}
