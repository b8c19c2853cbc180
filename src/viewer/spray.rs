//! Particles, as translucent billboards that face the camera.

use kiss3d::prelude::*;
use kiss3d::resource::TextureManager;

use super::framing::Space;
use super::surface::linear;
use crate::World;

/// The pixels along each side of a billboard's picture.
const PIXELS: u32 = 32;

pub struct Spray {
    node: SceneNode3d,
    /// Reused, to save allocating it for every frame.
    billboards: Vec<InstanceData3d>,
}

impl Spray {
    pub fn new(scene: &mut SceneNode3d) -> Self {
        // A soft, rounded square, whose corners show how it turns.
        let picture = image::RgbaImage::from_fn(PIXELS, PIXELS, |x, y| {
            let reach: f32 =
                [x, y].map(|pixel| (2.0 * (pixel as f32 + 0.5) / PIXELS as f32 - 1.0).abs().powi(3)).iter().sum();
            image::Rgba([255, 255, 255, (255.0 * (1.5 * (1.0 - reach.cbrt())).clamp(0.0, 1.0)) as u8])
        });
        let texture =
            TextureManager::get_global_manager(|textures| textures.add_image(picture.clone().into(), "particle"));
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(Vec2::from);
        let points = corners.map(|corner| (corner - 0.5).extend(0.0)).into();
        let mesh =
            GpuMesh3d::new(points, vec![[0, 1, 2], [0, 2, 3]], Some(vec![Vec3::Z; 4]), Some(corners.into()), false);
        let mut node = scene.add_mesh(Rc::new(RefCell::new(mesh)), Vec3::ONE);
        // Only what is not quite opaque is blended.
        node.set_color(Color::new(1.0, 1.0, 1.0, 0.99))
            .set_texture(texture)
            .set_roughness(1.0)
            .set_casts_shadows(false)
            .set_visible(false);
        Self { node, billboards: Vec::new() }
    }

    /// Shows them as they were this many s ago, furthest first.
    pub fn pose(&mut self, world: &World, ago: f64, space: Space, camera: &OrbitCamera3d) {
        let back = (camera.eye() - camera.at()).normalize();
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        let facing = Mat3::from_cols(right, back.cross(right), back);
        self.billboards.clear();
        self.billboards.extend(world.particles().filter(|particle| particle.size > 0.0).map(|particle| {
            let [red, green, blue, opacity] = particle.color;
            InstanceData3d {
                position: space.to_stage(particle.position - particle.velocity * ago.min(particle.age)),
                deformation: facing
                    * Mat3::from_rotation_z(particle.rotation.to_radians() as f32)
                    * (particle.size * space.scale) as f32,
                color: Color { a: opacity as f32, ..linear([red, green, blue]) },
                ..InstanceData3d::default()
            }
        }));
        self.billboards.sort_unstable_by(|a, b| a.position.dot(back).total_cmp(&b.position.dot(back)));
        self.node.set_visible(!self.billboards.is_empty());
        if !self.billboards.is_empty() {
            self.node.set_instances(&self.billboards);
        }
    }
}
