//! The light, the sky and the colliders.

use kiss3d::light::Fog;
use kiss3d::post_processing::Tonemap;
use kiss3d::prelude::*;

use super::stage::Space;
use super::surface::Shell;
use crate::{Collider, World};

const SKY: Color = Color::new(0.72, 0.79, 0.88, 1.0);
const STONE: Color = Color::new(0.3, 0.33, 0.38, 1.0);
const TILES: [Color; 2] = [Color::new(0.56, 0.57, 0.59, 1.0), Color::new(0.5, 0.51, 0.54, 1.0)];

/// How far a floor is drawn, in stage units. The fog has hidden it by then.
const HORIZON: f32 = 24.0;

pub fn light(window: &mut Window, scene: &mut SceneNode3d) {
    window.set_background_color(SKY);
    window.set_fog(Fog::linear(SKY, 4.0, 0.8 * HORIZON));
    window.set_tonemap(Tonemap::None);
    window.set_ambient(0.3);
    window.set_shadows_enabled(true);
    window.set_shadow_resolution(2048);
    window.set_shadow_distance(12.0);
    window.set_first_cascade_far_bound(5.0);
    scene.add_light(
        Light::directional(Vec3::new(0.5, -1.0, -0.45)).with_color(Color::new(1.0, 0.96, 0.9, 1.0)).with_intensity(2.1),
    );
    scene.add_light(Light::directional(Vec3::new(-0.8, -0.2, -0.5)).with_intensity(0.6).with_casts_shadows(false));
}

pub fn add_colliders(world: &World, space: Space, scene: &mut SceneNode3d) {
    for collider in world.colliders() {
        match collider {
            Collider::Plane { normal, offset } => {
                let foot = space.origin - normal.into_inner() * (normal.dot(&space.origin.coords) - offset);
                let normal = Vec3::from_array(normal.cast::<f32>().into_inner().into());
                // A hair below, so that a face lying on it is not lost in it.
                add_plane(space.to_stage(foot) - normal * 1e-3, normal, space, scene);
            }
            Collider::Sphere { center, radius } => {
                let mut shell = Shell::default();
                // A hair inside, since a cloth's flat faces cut the corner between its nodes.
                shell.add_ball(space.to_stage(center), (0.995 * radius * space.scale) as f32, 64);
                shell.add_to(scene, STONE);
            }
        }
    }
}

/// A chequerboard, seen only from the front, whose squares are a round number of metres.
fn add_plane(center: Vec3, normal: Vec3, space: Space, scene: &mut SceneNode3d) {
    let decade = 10_f64.powf((0.6 / space.scale).log10().floor());
    let round = [5.0, 2.0, 1.0].into_iter().find(|factor| factor * decade * space.scale <= 0.6).unwrap_or(1.0);
    let side = (round * decade * space.scale) as f32;
    let (u, v) = normal.any_orthonormal_pair();
    let reach = (HORIZON / side) as i32;
    let mut shells = [Shell::default(), Shell::default()];
    for (i, j) in (-reach..reach).flat_map(|i| (-reach..reach).map(move |j| (i, j))) {
        let shell = &mut shells[(i + j).rem_euclid(2) as usize];
        let first = shell.points.len() as u32;
        shell.points.extend(
            [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)]
                .map(|(i, j)| center + (u * i as f32 + v * j as f32) * side),
        );
        shell.normals.extend([normal; 4]);
        shell.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
    }
    for (shell, color) in shells.iter().zip(TILES) {
        shell.add_to(scene, color).set_roughness(0.95).set_casts_shadows(false);
    }
}
