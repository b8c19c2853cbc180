//! What air and water act on in a body.

mod recut;
mod sharing;

use std::f64::consts::PI;

use recut::recut;
use sharing::{Rod, Sharing};

use super::solids;
use crate::engine::constraints::aero::{Relief, Wetted};
use crate::geometry::{Mesh, cube};
use crate::rig::ATMOSPHERE;
use crate::shapes::{Assembly, Body, Skeleton};

/// In kg/m³: of a skeleton's flesh; and the least that a sheet counts as, since its radius is for
/// contact and is far more than its thickness.
const FLESH: f64 = 985.0;
const SHEET: f64 = 900.0;

/// What a skeleton takes up, in m³.
pub fn flesh(body: &Body) -> Option<f64> {
    (!body.skeleton.bones.is_empty()).then(|| body.assembly.nodes.iter().map(|node| node.mass / FLESH).sum())
}

/// `rods` are its links that no face covers, and `first_node` is its place in its component.
pub fn of(body: &Body, mut rods: Vec<Rod>, first_node: usize) -> Wetted {
    let (assembly, mut surface) = (&body.assembly, body.assembly.surface());
    surface.orient();
    let (rim, has_bones) = (surface.rim(), !body.skeleton.bones.is_empty());
    let closed = !surface.triangles.is_empty() && rim.is_empty();
    let recut_faces = if closed { recut(&surface.triangles, assembly) } else { Vec::new() };
    let enclosed = if recut_faces.is_empty() {
        surface.volume()
    } else {
        0.5 * (surface.volume() + Mesh { vertices: surface.vertices.clone(), triangles: recut_faces.clone() }.volume())
    };
    let fullness = body.settings.displacement.filter(|_| enclosed > 0.0).map_or(1.0, |volume| volume / enclosed);
    rods.retain(|&(ends, radius)| radius > 0.0 && !is_inside_flesh(ends, &body.skeleton));
    // Hair does not collide along its links, but the wind still catches it.
    if rods.is_empty() && surface.triangles.is_empty() && !has_bones {
        let strands = assembly.links.iter().filter(|link| !link.collides && link.spring.stiffness.is_infinite());
        rods.extend(strands.filter(|_| assembly.radius > 0.0).map(|link| (link.ends, assembly.radius)));
    }

    let Sharing { shares, tips, scale } = Sharing::of(&rods, assembly);
    rods.iter_mut().for_each(|rod| rod.1 *= scale);
    let mut is_on_a_face = vec![false; assembly.nodes.len()];
    surface.triangles.as_flattened().iter().for_each(|&node| is_on_a_face[node as usize] = true);
    let (mut volumes, mut sections) = (Vec::new(), Vec::new());
    for ((node, share), is_on_a_face) in assembly.nodes.iter().zip(shares).zip(is_on_a_face) {
        let is_covered = (closed || is_on_a_face) && node.radius <= assembly.radius;
        let bare = if is_covered { 0.0 } else { share.bare_part(node.radius) };
        sections.push(bare * PI * node.radius * node.radius);
        volumes.push(if closed {
            0.0
        } else if has_bones {
            node.mass / FLESH
        } else if is_on_a_face {
            node.mass / SHEET
        } else {
            (scale * share.volume).max(bare * 4.0 / 3.0 * PI * cube(node.radius))
        });
    }
    let mut wetted = Wetted {
        nodes: first_node..first_node + assembly.nodes.len(),
        recut_faces,
        roundness: if closed { roundness(&surface) } else { 0.0 },
        relief: relief(body),
        faces: surface.triangles,
        closed,
        rim,
        fullness,
        rods,
        tips,
        volumes,
        sections,
    };
    wetted.renumber(|node| node + first_node as u32);
    wetted
}

/// As in a [`Wetted`]. A surface that passes through itself may count some of its volume twice.
fn roundness(surface: &Mesh) -> f64 {
    let volume = surface.volume();
    (36.0 * PI * volume * volume / cube(surface.area())).min(1.0)
}

/// Whether a link only fills the gap between bones, as those across a pelvis do. They overlap, and so would count many times.
fn is_inside_flesh(ends @ [a, b]: [u32; 2], Skeleton { bones, .. }: &Skeleton) -> bool {
    let is_of_a_bone = |end: &u32| bones.iter().any(|bone| bone.nodes.contains(end));
    let is_a_bone = bones.iter().any(|bone| bone.nodes[..2] == [a, b] || bone.nodes[..2] == [b, a]);
    ends.iter().all(is_of_a_bone) && !is_a_bone
}

/// A body that an even pressure would not shrink is spared all of that. Its links or cells would bear it only roughly, and the body
/// would buckle or start to spin.
fn relief(body: &Body) -> Relief {
    let Assembly { links, elements, .. } = &body.assembly;
    if let Some(pressure) = body.settings.pressure {
        // The gas's own law leaves the atmosphere out. With this it shrinks by Boyle's law all the same, once its skin is slack.
        return Relief { threshold: pressure, share: ATMOSPHERE / (ATMOSPHERE + pressure) };
    }
    let has_springs = !body.assembly.is_woven() && links.iter().any(|link| link.spring.stiffness.is_normal());
    let is_elastic = has_springs || !elements.is_empty();
    let shrinks = is_elastic && !solids::keeps_its_volume(body);
    Relief { threshold: 0.0, share: if shrinks { 0.0 } else { 1.0 } }
}
