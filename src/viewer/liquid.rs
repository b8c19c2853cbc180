//! A liquid, as the surface around its particles.

use kiss3d::prelude::*;

use super::framing::Space;
use super::surface::{Shell, linear};
use crate::Body;

/// Of one that states no colour.
const WATER: [f64; 3] = [0.25, 0.55, 0.9];

pub struct Liquid {
    color: Color,
    /// Its triangles change, so it is made anew for every frame.
    node: Option<SceneNode3d>,
}

impl Liquid {
    pub fn new(color: Option<[f64; 3]>) -> Self {
        Self { color: linear(color.unwrap_or(WATER)), node: None }
    }

    /// `particles` are where the body's are drawn.
    pub fn pose(&mut self, body: Body, particles: &[Vec3], space: Space, scene: &mut SceneNode3d) {
        let particles = Vec::from_iter(particles.iter().map(|&particle| space.to_world(particle).coords));
        let Some(surface) = body.surface_around(&particles) else { return };
        let shell = Shell {
            points: surface.vertices.iter().map(|&vertex| space.to_stage(vertex)).collect(),
            normals: surface.normals.iter().map(|normal| Vec3::from_array(normal.cast().into())).collect(),
            triangles: surface.triangles,
            uvs: Vec::new(),
        };
        self.node.take().iter_mut().for_each(SceneNode3d::remove);
        self.node = (!shell.triangles.is_empty()).then(|| shell.add_to(scene, self.color).set_roughness(0.25));
    }
}
