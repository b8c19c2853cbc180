//! Binds clothing to the bones of its wearer.

use std::sync::Arc;

use super::Body;
use crate::error::{Checked, Fault};
use crate::geometry::{Pose, Vector, closest};

/// A node's place on the wearer follows this many bones.
const BONES: usize = 3;

#[derive(Clone, Debug)]
pub struct Garment {
    pub body: usize,
    pub wearer: usize,
    /// Undoes the pose that each of the wearer's bones starts in.
    pub unposed: Vec<Pose>,
    /// Of each of the body's nodes.
    pub binds: Vec<Bind>,
}

#[derive(Clone, Copy, Debug)]
pub struct Bind {
    /// The nearest, each with a weight.
    bones: [(usize, f64); BONES],
    /// As it starts, in m.
    place: Vector,
    /// Away from the bones.
    normal: Vector,
    /// How far it starts from their flesh, in m.
    pub gap: f64,
}

impl Bind {
    /// Its place and its normal, when each bone has made its move from the start.
    pub fn skinned(&self, movement: impl Fn(usize) -> Pose) -> (Vector, Vector) {
        let each = self.bones.map(|(bone, weight)| (movement(bone), weight));
        let place =
            each.iter().map(|(movement, weight)| movement.transform_point(&self.place.into()).coords * *weight).sum();
        let normal: Vector = each.iter().map(|(movement, weight)| movement * self.normal * *weight).sum();
        (place, normal.try_normalize(0.0).unwrap_or_default())
    }
}

impl Garment {
    pub fn new(body: usize, wearer: usize, bodies: &[Arc<Body>]) -> Checked<Self> {
        let (skeleton, nodes) = (&bodies[wearer].skeleton, &bodies[wearer].assembly.nodes);
        if skeleton.bones.is_empty() || body == wearer {
            return Err(Fault::new("", "must be another body that has bones, such as a ragdoll"));
        }
        let bind = |place: Vector| {
            // Of each bone: the way from its line, and how far that leaves the node from its flesh.
            let from_bone = |(index, bone): (usize, &super::skeleton::Bone)| {
                let [start, end] = [0, 1].map(|end| &nodes[bone.nodes[end] as usize]);
                let along = closest::on_segment(place, [start.position, end.position]);
                let way = place - start.position.lerp(&end.position, along);
                (index, way, way.norm() - start.radius - (end.radius - start.radius) * along)
            };
            let mut near: Vec<_> = skeleton.bones.iter().enumerate().map(from_bone).collect();
            near.sort_by(|a, b| a.1.norm().total_cmp(&b.1.norm()));
            // The weights fall to nothing at the next bone out, so they change smoothly from node to node.
            let closeness = |rank: usize| near.get(rank).map_or(0.0, |bone| libm::pow(bone.1.norm() + 1e-9, -4.0));
            let weights: [f64; BONES] =
                std::array::from_fn(|rank| (closeness(rank) - 0.999 * closeness(BONES)).max(0.0));
            let bones = std::array::from_fn(|rank| {
                (near.get(rank).map_or(0, |bone| bone.0), weights[rank] / weights.iter().sum::<f64>())
            });
            let normal: Vector = near
                .iter()
                .zip(weights)
                .map(|(bone, weight)| bone.1.try_normalize(0.0).unwrap_or_default() * weight)
                .sum();
            Bind { bones, place, normal, gap: near.iter().map(|bone| bone.2).fold(f64::MAX, f64::min).max(0.0) }
        };
        let unposed =
            skeleton.bones.iter().map(|bone| bone.pose(|node| nodes[node as usize].position).inverse()).collect();
        Ok(Self {
            body,
            wearer,
            unposed,
            binds: bodies[body].assembly.nodes.iter().map(|node| bind(node.position)).collect(),
        })
    }
}
