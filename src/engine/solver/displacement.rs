//! Makes room in a liquid for what starts in it or is put there: the particles that are in the way go on top, as Archimedes found.

use crate::engine::collision::{Posed, Still};
use crate::engine::{Body, Component, StepContext, Vector};
use crate::geometry::{Bounds, closest, nearest_of};

/// A particle is in the way if it is nearer to a surface than the first of these, or to another liquid's than the second, in spacings.
/// At rest, they are 0.5 and 1.
const LEAST_GAP: f64 = 0.45;
const LEAST_DISTANCE: f64 = 0.9;

/// Room is looked for up to this many times a liquid's height above it. What finds none is left to be pressed out.
const MOST_STOREYS: u32 = 8;

/// A liquid that `has_arrived` makes room for everything, and any other for the bodies that have.
pub fn displace(components: &mut [Box<Component>], has_arrived: impl Fn(&Component) -> bool, context: &StepContext) {
    let places = components.iter().enumerate().flat_map(|(component, own)| {
        let bodies = own.system.bodies.iter().enumerate();
        bodies.filter(|(_, body)| body.liquid.is_some()).map(move |(body, _)| (component, body))
    });
    for (component, body) in Vec::from_iter(places) {
        let own = &components[component];
        let others = components.iter().map(|other| &**other).filter(|other| has_arrived(own) || has_arrived(other));
        let moves = plan(own, &own.system.bodies[body], others, has_arrived(own), context);
        for (node, position) in moves {
            let own = &mut components[component];
            let place = own.place(node);
            own.system.nodes.now.positions[place] = position;
            own.system.note_move();
            own.disturb();
        }
    }
}

/// Each node of a liquid that is in the way of `others`, or if it `is_new` of a collider, and where it is to go.
fn plan<'a>(
    component: &Component,
    body: &Body,
    others: impl Iterator<Item = &'a Component>,
    is_new: bool,
    context: &StepContext,
) -> Vec<(usize, Vector)> {
    let (Some(liquid), false) = (body.liquid, component.system.constraints.liquids.have_jets()) else {
        return Vec::new();
    };
    let positions = Vec::from_iter(body.nodes.clone().map(|node| component.position(node)));
    let (mut surfaces, mut particles) = (Vec::new(), Vec::new());
    for other in others {
        for own in other.system.bodies.iter().filter(|own| own.id != body.id && own.filter.admits(body.filter)) {
            let position = |node: usize| other.position(own.nodes.start + node);
            surfaces.extend(own.mesh.as_deref().map(|mesh| (Still::new(mesh, position), !own.is_hollow)));
            // Of two liquids, the later gives way.
            if own.liquid.is_some() && own.id < body.id && !other.system.constraints.liquids.have_jets() {
                particles.extend((0..own.nodes.len()).map(position));
            }
        }
    }
    let colliders = context.colliders.iter().filter(|collider| is_new && collider.filter.admits(body.filter));
    let (gap, nearest) = (LEAST_GAP * liquid.spacing, (!particles.is_empty()).then(|| nearest_of(&particles)));
    let is_taken = |point: Vector| {
        let by_collider = colliders.clone().any(|collider| match collider.distance(&collider.pose, point) {
            Some((distance, _)) => distance < gap,
            None => collider.posed().is_some_and(|posed| is_within(posed, point, gap)),
        });
        let by_body = surfaces.iter().any(|(surface, is_filled)| {
            // What is just inside a hollow body was meant to be in it.
            let (posed, gap) = (surface.posed(), if *is_filled { gap } else { 0.0 });
            is_within(posed, point, gap) || *is_filled && posed.encloses(point)
        });
        let distance = nearest.as_ref().map(|nearest| (particles[nearest(point) as usize] - point).norm());
        by_collider || by_body || distance.is_some_and(|distance| distance < LEAST_DISTANCE * liquid.spacing)
    };
    let in_the_way = Vec::from_iter(body.nodes.clone().filter(|node| is_taken(positions[node - body.nodes.start])));
    if in_the_way.is_empty() {
        return Vec::new();
    }

    // Copies of the liquid, stacked on it, give sites that carry its lattice on.
    let up = (-context.gravity).try_normalize(0.0).unwrap_or(Vector::y());
    let mut sites = positions.clone();
    sites.sort_by(|a, b| a.dot(&up).total_cmp(&b.dot(&up)));
    let storey = up * ((sites[sites.len() - 1] - sites[0]).dot(&up) + liquid.spacing);
    let above = (1..=MOST_STOREYS).flat_map(|level| sites.iter().map(move |site| site + storey * f64::from(level)));
    in_the_way.into_iter().zip(above.filter(|&site| !is_taken(site))).collect()
}

/// Whether a point is within `gap` of a face, a link or a ball, in m.
fn is_within(posed: Posed, point: Vector, gap: f64) -> bool {
    let (bounds, mut is_within) = (Bounds::at(point).padded(gap), false);
    posed.tree().leaves(&|part| part.overlaps(&bounds), &mut |leaf| {
        for feature in posed.mesh.surfaces_in(leaf) {
            let corners = posed.corners(feature);
            let nearest = closest::blend(corners, closest::on_triangle(point, corners));
            is_within |= (point - nearest).norm() - f64::from(feature.radius) < gap;
        }
    });
    is_within
}
