//! How the points of a solid's surface are moved inward from their nodes.

use super::Feature;
use crate::geometry::{Vector, area_normal};

/// Empty for a surface that is not a solid's.
#[derive(Debug, Default)]
pub struct Skin {
    /// What each face's area normal counts for at each of its corners.
    weights: Vec<[f64; 3]>,
    /// Of each point, in m.
    depths: Vec<f64>,
}

impl Skin {
    /// `thickness` is in m.
    pub fn new(faces: &[Feature], positions: &[Vector], thickness: f64) -> Self {
        let corners = |face: &Feature| face.points.map(|point| positions[point as usize]);
        // Weighted by its angles, a normal does not depend on how the surface is cut into triangles.
        let weights = faces.iter().map(corners).map(|corners| {
            let twice_area = area_normal(corners).norm().max(f64::MIN_POSITIVE);
            [0, 1, 2].map(|at| {
                let [u, v] = [1, 2].map(|next| corners[(at + next) % 3] - corners[at]);
                libm::atan2(twice_area, u.dot(&v)) / twice_area
            })
        });
        let mut skin = Self { weights: weights.collect(), depths: vec![0.0; positions.len()] };
        let mut normals = vec![Vector::zeros(); positions.len()];
        skin.add_normals(faces, |point| positions[point], &mut normals);
        // A corner moves further than a flat part, so that each of its faces moves by the thickness.
        for face in faces {
            for point in face.points.map(|point| point as usize) {
                let cosine = area_normal(corners(face)).normalize().dot(&normals[point].normalize());
                skin.depths[point] =
                    skin.depths[point].abs().max(thickness.abs() / cosine.max(0.5)).copysign(thickness);
            }
        }
        skin
    }

    /// Fills in the way from the node of each of `count` points to the point, given where those nodes are.
    pub fn insets(&self, faces: &[Feature], count: usize, node_at: impl Fn(usize) -> Vector, insets: &mut Vec<Vector>) {
        insets.clear();
        insets.resize(count, Vector::zeros());
        self.add_normals(faces, node_at, insets);
        for (inset, depth) in insets.iter_mut().zip(&self.depths) {
            *inset = inset.try_normalize(0.0).unwrap_or_default() * -*depth;
        }
    }

    fn add_normals(&self, faces: &[Feature], position: impl Fn(usize) -> Vector, normals: &mut [Vector]) {
        for (face, weights) in faces.iter().zip(&self.weights) {
            let normal = area_normal(face.points.map(|point| position(point as usize)));
            face.points.iter().zip(weights).for_each(|(&point, &weight)| normals[point as usize] += normal * weight);
        }
    }
}
