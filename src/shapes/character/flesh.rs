//! The surface that each joint of a character moves, and the capsules that fit it.

use nalgebra::Matrix4;

use crate::geometry::{Bounds, Mesh, Vector, closest};
use crate::import::gltf::{Gltf, Piece};

/// A point of the surface, in m, and the area that it stands for, in m².
type Sample = (Vector, f64);

#[derive(Clone, Default)]
pub struct Patch(Vec<Sample>);

pub struct Flesh {
    /// Of each node. What is fixed to a joint, such as a sword, counts as the joint's.
    pub patches: Vec<Patch>,
    pub bounds: Bounds,
    pub surface: Mesh,
}

impl Flesh {
    /// Of these pieces, when the nodes have these transforms.
    pub fn of(gltf: &Gltf, pieces: &[&Piece], globals: &[Matrix4<f64>]) -> Self {
        let (mut patches, mut whole) = (vec![Patch::default(); gltf.hierarchy.nodes.len()], Mesh::default());
        for piece in pieces {
            let mesh = Mesh { vertices: piece.vertices(globals), triangles: piece.mesh.triangles.clone() };
            let joint_of = |&(node, _): &(usize, _)| {
                gltf.hierarchy.lineage(node).find(|&node| gltf.hierarchy.nodes[node].is_joint).unwrap_or(node)
            };
            let joints: Vec<usize> = piece.anchors.iter().map(joint_of).collect();
            for ((triangle, corners), area) in mesh.triangles.iter().zip(mesh.corners()).zip(mesh.areas()) {
                let middle = corners.iter().sum::<Vector>() / 3.0;
                for (&vertex, corner) in triangle.iter().zip(corners).filter(|_| area > 0.0) {
                    // Halfway to each corner, three points give a triangle's second moments exactly.
                    for &(anchor, weight) in piece.weights(vertex as usize) {
                        patches[joints[anchor as usize]].0.push(((middle + corner) * 0.5, area * weight / 3.0));
                    }
                }
            }
            let first = whole.vertices.len() as u32;
            whole.triangles.extend(mesh.triangles.iter().map(|triangle| triangle.map(|corner| first + corner)));
            whole.vertices.extend(mesh.vertices);
        }
        Self { patches, bounds: whole.bounds(), surface: whole }
    }
}

impl Patch {
    pub fn absorb(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    /// In m².
    pub fn area(&self) -> f64 {
        self.0.iter().map(|sample| sample.1).sum()
    }

    fn mean(&self, part: impl Fn(Vector) -> Option<f64>) -> Option<f64> {
        let counted = self.0.iter().filter_map(|&(point, area)| Some((part(point)? * area, area)));
        let (sum, area) = counted.fold((0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
        (area > 0.0).then(|| sum / area)
    }

    pub fn center(&self) -> Vector {
        Vector::from_fn(|axis, _| self.mean(|point| Some(point[axis])).unwrap_or(0.0))
    }

    /// How far it reaches from a point, in m: the mean distance and twice its spread, which a few
    /// stray weights do not upset.
    pub fn reach(&self, distance: impl Fn(Vector) -> f64) -> f64 {
        let mean = self.mean(|point| Some(distance(point))).unwrap_or(0.0);
        let variance = self.mean(|point| Some((distance(point) - mean) * (distance(point) - mean))).unwrap_or(0.0);
        (mean + 2.0 * variance.sqrt()).min(self.0.iter().map(|sample| distance(sample.0)).fold(0.0, f64::max))
    }

    /// Its mean distance from a segment, in m.
    pub fn distance_from(&self, ends @ [start, end]: [Vector; 2]) -> f64 {
        self.mean(|point| Some((point - start.lerp(&end, closest::on_segment(point, ends))).norm())).unwrap_or(0.0)
    }

    /// The mean distance from a segment's line of what is toward its start, and toward its end, in m.
    pub fn radii(&self, ends @ [start, end]: [Vector; 2]) -> [f64; 2] {
        let distance = |point: Vector| (point - start).cross(&(end - start)).norm() / (end - start).norm();
        let half =
            |far: bool| self.mean(|point| ((closest::on_segment(point, ends) > 0.5) == far).then(|| distance(point)));
        [false, true].map(|far| half(far).or_else(|| half(!far)).unwrap_or(0.0))
    }

    /// The end of a bone from `start` whose round end would just fill it.
    pub fn free_end(&self, start: Vector, otherwise: Vector) -> Vector {
        let direction = (self.center() - start).try_normalize(1e-6 * otherwise.norm()).unwrap_or(otherwise.normalize());
        let reach = self.reach(|point| (point - start).dot(&direction)).max(otherwise.norm());
        start + direction * (reach - self.radii([start, start + direction * reach])[1]).max(0.45 * reach)
    }
}
