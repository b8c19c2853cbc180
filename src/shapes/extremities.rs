//! Chooses the points of a character's skin that keep it out of the ground.

use super::Body;
use crate::engine::constraints::flesh::{Flesh, Point};
use crate::geometry::{Bounds, Vector};

/// The skin of a bone may stand out of its points' convex hull by this share of the character's size.
const COARSENESS: f64 = 0.002;

/// That is checked in this many directions.
const DIRECTIONS: u32 = 600;

/// By its own nodes. `None` unless it is a character.
pub fn of(body: &Body) -> Option<Flesh> {
    let (skin, bones, carriers) = (body.skin()?, &body.skeleton.bones, body.armature().carriers());
    let vertices = skin.vertices(&body.armature().start);
    let allowance = COARSENESS * Bounds::around(vertices.iter().copied()).size().max();
    let mut by_bone = vec![Vec::new(); bones.len()];
    for vertex in 0..vertices.len() {
        carriers[skin.main_joint(vertex)].into_iter().for_each(|bone| by_bone[bone].push(vertex));
    }
    let point = |vertex: usize| {
        let shares = skin.weights(vertex).filter_map(|(joint, weight)| Some((carriers[joint]?, weight)));
        Point::new(vertices[vertex], shares, |bone| {
            bones[bone].nodes.map(|node| body.assembly.nodes[node as usize].position)
        })
    };
    let tangible = by_bone.iter().enumerate().filter(|&(bone, _)| body.is_tangible(bone));
    let points = tangible.flat_map(|(_, own)| outermost(own, &vertices, allowance)).map(point).collect();
    Some(Flesh { bones: bones.iter().map(|bone| bone.nodes).collect(), points })
}

/// Few of the `candidates`, such that in no direction does another stand out further than they do by more than `allowance` m.
fn outermost(candidates: &[usize], vertices: &[Vector], allowance: f64) -> Vec<usize> {
    let mut chosen = Vec::new();
    for direction in (0..DIRECTIONS).map(fibonacci_direction) {
        let furthest = |among: &[usize]| {
            among.iter().map(|&vertex| (vertices[vertex].dot(&direction), vertex)).max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let reached = furthest(&chosen).map_or(f64::MIN, |(height, _)| height + allowance);
        chosen.extend(furthest(candidates).filter(|&(height, _)| height > reached).map(|(_, vertex)| vertex));
    }
    chosen
}

/// One of [`DIRECTIONS`] that are spread evenly on a spiral, by the golden angle.
fn fibonacci_direction(index: u32) -> Vector {
    let height = 1.0 - f64::from(2 * index + 1) / f64::from(DIRECTIONS);
    let (sin, cos) = libm::sincos(f64::from(index) * std::f64::consts::PI * (3.0 - 5_f64.sqrt()));
    let radius = (1.0 - height * height).sqrt();
    Vector::new(radius * cos, height, radius * sin)
}
