//! The light, the sky and the colliders.

use kiss3d::light::Fog;
use kiss3d::post_processing::Tonemap;
use kiss3d::prelude::*;
use nalgebra::{Isometry3, Point3, Vector3};

use super::framing::{Space, corners};
use super::surface::{Shell, Skin};
use crate::{Collider, Shape, geometry};

const SKY: Color = Color::new(0.72, 0.79, 0.88, 1.0);
const WATER: Color = Color::new(0.08, 0.3, 0.5, 0.6);
const STONE: Color = Color::new(0.3, 0.33, 0.38, 1.0);
const TILES: [Color; 2] = [Color::new(0.56, 0.57, 0.59, 1.0), Color::new(0.5, 0.51, 0.54, 1.0)];

/// How far a floor is drawn, in stage units. The fog has hidden it by then.
const HORIZON: f32 = 24.0;

/// Enough to keep two surfaces apart, in stage units.
const HAIR: f32 = 1e-3;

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

/// The water's surface, at a height of zero.
pub fn add_water(scene: &mut SceneNode3d) -> SceneNode3d {
    let points =
        [[-1.0, -1.0], [-1.0, 1.0], [1.0, 1.0], [1.0, -1.0]].map(|[x, z]| Vec3::new(x * HORIZON, 0.0, z * HORIZON));
    let mut shell = Shell::default();
    Skin::new(&[[0, 1, 2], [0, 2, 3]], &[], &points).shape(&points, &mut shell);
    shell.add_to(scene, WATER).set_casts_shadows(false)
}

/// A collider in the scene.
pub struct Prop {
    node: SceneNode3d,
    /// The point of its shape that it is drawn around, in m.
    anchor: Point3<f64>,
    /// Of a plane: the two steps, in m, by which its pattern repeats.
    repeats: Vec<Vector3<f64>>,
}

impl Prop {
    pub fn new(collider: Collider, space: Space, scene: &mut SceneNode3d) -> Self {
        let (mut node, mut anchor, mut shell) = (scene.add_group(), Point3::origin(), Shell::default());
        let to_stage = |vector: Vector3<f64>| Vec3::from_array((vector * space.scale).cast::<f32>().into());
        let mut repeats = Vec::new();
        // A hair inside, so that a face lying on it is not lost in it.
        let inside = |radius: f64| (0.995 * radius * space.scale) as f32;
        let mut add_faces =
            |points: Vec<Vec3>, triangles| Skin::new(triangles, &[], &points).shape(&points, &mut shell);
        match collider.shape() {
            Shape::Plane { normal } => {
                let middle = collider.pose().inverse_transform_point(&space.origin);
                anchor = middle - normal.into_inner() * normal.dot(&middle.coords);
                let normal = to_stage(normal.into_inner()).normalize();
                let steps = add_plane(normal * -HAIR, normal, space, &mut node);
                repeats.extend(steps.map(|step| Vector3::from(step.to_array()).cast::<f64>() / space.scale));
            }
            Shape::Box { size } => {
                let half = (to_stage(size) * 0.5 - HAIR).max(Vec3::splat(0.5 * HAIR));
                add_faces(corners(half).collect(), &geometry::Mesh::cuboid(size).triangles);
            }
            Shape::Mesh { vertices, triangles } => {
                add_faces(vertices.iter().map(|&vertex| to_stage(vertex) - Vec3::Y * HAIR).collect(), triangles)
            }
            Shape::Sphere { radius } => {
                shell.add_ball(Vec3::ZERO, inside(radius), 64);
                // A belt through its poles shows how it turns.
                let mut belt = Shell::default();
                let rims = [-0.04, 0.04].map(|side| (Vec3::X * side * inside(radius), 1.002 * inside(radius)));
                belt.add_limb(rims, 64);
                belt.add_to(&mut node, TILES[1]).set_casts_shadows(false);
            }
            Shape::Capsule { ends, radius } => {
                let ends = ends.map(|end| (to_stage(end.coords), inside(radius)));
                ends.iter().for_each(|&(center, radius)| shell.add_ball(center, radius, 32));
                shell.add_limb(ends, 32);
            }
        }
        if !shell.triangles.is_empty() {
            shell.add_to(&mut node, STONE);
        }
        let mut prop = Self { node, anchor, repeats };
        prop.pose(collider.pose(), space);
        prop
    }

    /// Follows a collider that deforms.
    pub fn reshape(&mut self, collider: Collider, space: Space, scene: &mut SceneNode3d) {
        std::mem::replace(self, Self::new(collider, space, scene)).node.remove();
    }

    pub fn pose(&mut self, pose: Isometry3<f64>, space: Space) {
        // A plane is drawn only so far, so it keeps up with the stage by whole squares.
        let behind = pose.inverse_transform_point(&space.origin) - self.anchor;
        self.repeats.iter().for_each(|step| self.anchor += step * (behind.dot(step) / step.norm_squared()).round());
        let rotation = Quat::from_array(pose.rotation.coords.cast::<f32>().into());
        self.node.set_position(space.to_stage(pose * self.anchor)).set_rotation(rotation);
    }
}

/// A chequerboard, seen only from the front, whose squares are a round number of metres. Returns
/// the steps by which it repeats.
fn add_plane(center: Vec3, normal: Vec3, space: Space, scene: &mut SceneNode3d) -> [Vec3; 2] {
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
    [u, v].map(|axis| axis * (2.0 * side))
}
