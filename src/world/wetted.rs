//! What air and water act on in a body.

use std::f64::consts::PI;

use crate::engine::constraints::aero::Wetted;
use crate::geometry::cube;
use crate::shapes::Body;

/// In kg/m³: of a skeleton's flesh; and the least that a sheet counts as, since its radius is for
/// contact and is far more than its thickness.
const FLESH: f64 = 985.0;
const SHEET: f64 = 900.0;

/// What a skeleton takes up, in m³.
pub fn flesh(body: &Body) -> Option<f64> {
    (!body.skeleton.bones.is_empty()).then(|| body.assembly.nodes.iter().map(|node| node.mass / FLESH).sum())
}

/// `rods` are its links that no face covers, and `first_node` is its place in its component.
pub fn of(body: &Body, mut rods: Vec<([u32; 2], f64)>, first_node: usize) -> Wetted {
    let (nodes, mut surface) = (&body.assembly.nodes, body.assembly.surface());
    surface.orient();
    let mut rim = surface.rim();
    let closed = !surface.triangles.is_empty() && rim.is_empty();
    let enclosed = surface.volume();
    let fullness = body.settings.displacement.filter(|_| enclosed > 0.0).map_or(1.0, |volume| volume / enclosed);
    rods.retain(|rod| rod.1 > 0.0);
    // Hair does not collide along its links, but the wind still catches it.
    if rods.is_empty() && surface.triangles.is_empty() && body.skeleton.bones.is_empty() {
        let strands = body.assembly.links.iter().filter(|link| !link.collides && link.spring.stiffness.is_infinite());
        rods.extend(strands.filter(|_| body.assembly.radius > 0.0).map(|link| (link.ends, body.assembly.radius)));
    }

    let mut shared = vec![0.0; nodes.len()];
    for &(ends, radius) in &rods {
        let length = (nodes[ends[1] as usize].position - nodes[ends[0] as usize].position).norm();
        ends.iter().for_each(|&end| shared[end as usize] += 0.5 * PI * radius * radius * length);
    }
    let mut volumes: Vec<f64> =
        nodes.iter().zip(shared).map(|(node, shared)| shared.max(4.0 / 3.0 * PI * cube(node.radius))).collect();
    for &node in surface.triangles.as_flattened() {
        volumes[node as usize] = nodes[node as usize].mass / SHEET;
    }
    if closed || !body.skeleton.bones.is_empty() {
        volumes = nodes.iter().map(|node| if closed { 0.0 } else { node.mass / FLESH }).collect();
    }
    let ends = rods.iter_mut().flat_map(|rod| &mut rod.0).chain(rim.as_flattened_mut());
    surface.triangles.as_flattened_mut().iter_mut().chain(ends).for_each(|node| *node += first_node as u32);
    Wetted {
        nodes: first_node..first_node + nodes.len(),
        faces: surface.triangles,
        closed,
        rim,
        fullness,
        rods,
        volumes,
    }
}
