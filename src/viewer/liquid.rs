//! A liquid, as the surface around its particles.

use kiss3d::prelude::*;

use super::surface::{Shell, linear};
use crate::geometry::{Vector, isosurface, vertex_normals};

/// Of one that states no colour.
const WATER: [f64; 3] = [0.25, 0.55, 0.9];

pub struct Liquid {
    /// Of its particles, in stage units.
    spacing: f64,
    color: Color,
    /// Its triangles change, so it is made anew for every frame.
    node: Option<SceneNode3d>,
}

impl Liquid {
    pub fn new(spacing: f64, color: Option<[f64; 3]>) -> Self {
        Self { spacing, color: linear(color.unwrap_or(WATER)), node: None }
    }

    pub fn pose(&mut self, particles: &[Vec3], scene: &mut SceneNode3d) {
        let particles =
            Vec::from_iter(particles.iter().map(|particle| Vector::from(particle.to_array().map(f64::from))));
        let surface = isosurface(&particles, self.spacing);
        let narrow = |vector: &Vector| Vec3::from_array(vector.cast().into());
        let shell = Shell {
            points: surface.vertices.iter().map(narrow).collect(),
            normals: vertex_normals(&surface.triangles, &surface.vertices).iter().map(narrow).collect(),
            triangles: surface.triangles,
            uvs: Vec::new(),
        };
        self.node.take().iter_mut().for_each(SceneNode3d::remove);
        self.node = (!shell.triangles.is_empty()).then(|| shell.add_to(scene, self.color).set_roughness(0.25));
    }
}
