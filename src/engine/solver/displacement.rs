//! Makes room in a liquid for what starts in it or is put there: the particles that are in the way go on top, as Archimedes found.

use std::ops::Range;

use crate::engine::collision::{Posed, Still};
use crate::engine::{Arrival, Body, CLEARANCE, Collider, Component, StepContext, Vector};
use crate::geometry::{Bounds, Ray, closest, nearest_of};

/// A particle is in the way if it is nearer to a surface than the first of these, or to another liquid's than the second, in spacings.
/// At rest they are 0.5 and 1, or a little less in a block whose size is no multiple of its spacing.
const LEAST_GAP: f64 = 0.35;
const LEAST_DISTANCE: f64 = 0.7;

/// Particles that are this many spacings above all the rest are spray, and no part of what the displaced ones go on top of.
const SPRAY: f64 = 1.5;

/// Room is looked for up to this many times a liquid's height above it. What finds none is left to be pressed out.
const MOST_STOREYS: u32 = 8;

/// A liquid that has arrived makes room for everything, and any other for the bodies that have.
pub fn displace(components: &mut [Box<Component>], context: &StepContext) {
    for index in 0..components.len() {
        for place in 0..components[index].system.bodies.len() {
            let (own, body) = (&components[index], &components[index].system.bodies[place]);
            let Some(liquid) = body.liquid else { continue };
            let obstacles = Obstacles::of(own, body, liquid.spacing, components, context);
            let up = (-context.gravity).try_normalize(0.0).unwrap_or(Vector::y());
            for (node, position) in obstacles.moves(own, poured(own, place), up) {
                let own = &mut components[index];
                let place = own.place(node);
                own.system.nodes.now.positions[place] = position;
                own.system.note_move();
                own.disturb();
            }
        }
    }
}

/// The particles of the liquid at this place in a component that are not waiting in its jet.
fn poured(component: &Component, place: usize) -> Range<usize> {
    let first = component.system.bodies[place].nodes.start;
    first..first + component.system.constraints.liquids.poured(place)
}

/// What one liquid is to make room for. Lengths are in m.
struct Obstacles<'a> {
    spacing: f64,
    /// All that it collides with, and how near them its particles may be.
    colliders: Vec<&'a Collider>,
    collider_gap: f64,
    surfaces: Vec<Surface<'a>>,
    /// Of the liquids before it.
    particles: Vec<Vector>,
}

struct Surface<'a> {
    still: Still<'a>,
    is_hollow: bool,
}

impl<'a> Obstacles<'a> {
    fn of(
        own: &Component,
        body: &Body,
        spacing: f64,
        components: &'a [Box<Component>],
        context: &StepContext<'a>,
    ) -> Self {
        let (mut surfaces, mut particles) = (Vec::new(), Vec::new());
        for other in components.iter().filter(|other| own.arrival.max(other.arrival) != Arrival::Settled) {
            let bodies = other.system.bodies.iter().enumerate();
            for (place, theirs) in
                bodies.filter(|(_, theirs)| theirs.id != body.id && theirs.filter.admits(body.filter))
            {
                let still = theirs
                    .mesh
                    .as_deref()
                    .map(|mesh| Still::new(mesh, |node| other.position(theirs.nodes.start + node)));
                surfaces.extend(still.map(|still| Surface { still, is_hollow: theirs.is_hollow }));
                if theirs.liquid.is_some() && theirs.id < body.id {
                    particles.extend(poured(other, place).map(|node| other.position(node)));
                }
            }
        }
        // One that has been moving may lie as near to a collider as the solver lets it.
        let collider_gap = spacing * if own.arrival == Arrival::New { LEAST_GAP } else { 0.5 * CLEARANCE };
        let colliders = context.colliders.iter().filter(|collider| collider.filter.admits(body.filter)).collect();
        Self { spacing, colliders, collider_gap, surfaces, particles }
    }

    /// Each of these nodes that is in the way, and where it is to go.
    fn moves(&self, component: &Component, nodes: Range<usize>, up: Vector) -> Vec<(usize, Vector)> {
        let nearest = (!self.particles.is_empty()).then(|| nearest_of(&self.particles));
        let is_taken = |point: Vector| {
            let distance = nearest.as_ref().map(|nearest| (self.particles[nearest(point) as usize] - point).norm());
            self.holds(point) || distance.is_some_and(|distance| distance < LEAST_DISTANCE * self.spacing)
        };
        let in_the_way = Vec::from_iter(nodes.clone().filter(|&node| is_taken(component.position(node))));
        let Some(&first) = in_the_way.first() else { return Vec::new() };

        // Copies of the liquid, stacked on it, give sites that carry its lattice on.
        let height = |site: &Vector| site.dot(&up);
        let mut sites = Vec::from_iter(nodes.map(|node| component.position(node)));
        sites.sort_by(|a, b| height(a).total_cmp(&height(b)));
        let mut stacks = sites.chunk_by(|a, b| height(b) - height(a) < SPRAY * self.spacing);
        let sites = stacks.find(|stack| stack.contains(&component.position(first))).unwrap_or_default();
        let top = sites.last().map_or(0.0, height);
        let storey = up * (top - sites.first().map_or(0.0, height) + self.spacing);
        let above = (1..=MOST_STOREYS).flat_map(|level| sites.iter().map(move |site| site + storey * f64::from(level)));
        let is_under_a_lid = |site: &Vector| {
            let (ray, depth) = (Ray { origin: *site, direction: -up }, height(site) - top);
            self.colliders.iter().any(|collider| collider.cast_within(ray, depth).is_some())
        };
        in_the_way.into_iter().zip(above.filter(|site| !is_taken(*site) && !is_under_a_lid(site))).collect()
    }

    /// Whether a collider or a body leaves no room for a particle here.
    fn holds(&self, point: Vector) -> bool {
        let by_collider = self.colliders.iter().any(|collider| match collider.distance(&collider.pose, point) {
            Some((distance, _)) => distance < self.collider_gap,
            None => collider.posed().is_some_and(|posed| is_within(posed, point, self.collider_gap)),
        });
        // What is just inside a hollow body was meant to be in it.
        let by_body = |Surface { still, is_hollow }: &Surface| match is_hollow {
            true => is_within(still.posed(), point, 0.0),
            false => is_within(still.posed(), point, LEAST_GAP * self.spacing) || still.posed().encloses(point),
        };
        by_collider || self.surfaces.iter().any(by_body)
    }
}

/// Whether a point is within `gap` of a face, a link or a ball, in m.
fn is_within(posed: Posed, point: Vector, gap: f64) -> bool {
    let (bounds, mut is_within) = (Bounds::at(point).padded(gap), false);
    posed.tree().leaves(&|part| part.overlaps(&bounds), &mut |leaf| {
        for feature in posed.mesh.surfaces_in(leaf) {
            is_within |= closest::distance_to_triangle(point, posed.corners(feature)) - f64::from(feature.radius) < gap;
        }
    });
    is_within
}
