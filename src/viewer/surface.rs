//! Meshes that are reshaped for every frame.

use std::collections::HashMap;
use std::f32::consts::{PI, TAU};

use kiss3d::prelude::*;

use crate::appearance::srgb;

/// Triangles that meet at a sharper angle than this as they start are shaded apart: cos 50°.
const CREASE: f32 = 0.64;

/// From the sRGB that people write to the linear light that is rendered.
pub fn linear(color: [f64; 3]) -> Color {
    opaque(color.map(srgb::to_linear))
}

/// From linear light.
pub fn opaque(color: [f64; 3]) -> Color {
    let [red, green, blue] = color.map(|part| part as f32);
    Color::new(red, green, blue, 1.0)
}

/// Vertices with normals, and triangles between them.
#[derive(Default)]
pub struct Shell {
    pub points: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// Of each point, or empty. They are not cleared with the rest.
    pub uvs: Vec<Vec2>,
}

impl Shell {
    pub fn clear(&mut self) {
        self.points.clear();
        self.normals.clear();
        self.triangles.clear();
    }

    pub fn add_to(&self, scene: &mut SceneNode3d, color: Color) -> SceneNode3d {
        let uvs = (!self.uvs.is_empty()).then(|| self.uvs.clone());
        let mesh = GpuMesh3d::new(self.points.clone(), self.triangles.clone(), Some(self.normals.clone()), uvs, true);
        scene
            .add_mesh(Rc::new(RefCell::new(mesh)), Vec3::ONE)
            .set_color(color)
            .set_roughness(0.6)
            .enable_backface_culling(true)
    }

    /// Gives new vertices to the node that [`Shell::add_to`] made of the same triangles.
    pub fn upload(&self, node: &mut SceneNode3d) {
        node.modify_vertices(&mut |points| points.clone_from(&self.points));
        node.modify_normals(&mut |normals| normals.clone_from(&self.normals));
    }

    pub fn add_ball(&mut self, center: Vec3, radius: f32, sides: u32) {
        let rings = (0..=sides / 2).map(|ring| {
            let (sin, cos) = (PI * ring as f32 / (sides / 2) as f32).sin_cos();
            (center, radius, -cos, sin)
        });
        self.add_lathe(Vec3::Y, rings, sides);
    }

    /// The cone that touches two balls.
    pub fn add_limb(&mut self, [(a, radius_a), (b, radius_b)]: [(Vec3, f32); 2], sides: u32) {
        let along = ((radius_a - radius_b) / a.distance(b).max(1e-9)).clamp(-0.95, 0.95);
        let outward = (1.0 - along * along).sqrt();
        self.add_lathe(
            (b - a).normalize_or(Vec3::Y),
            [(a, radius_a, along, outward), (b, radius_b, along, outward)],
            sides,
        );
    }

    /// Each ring lies on a ball: its centre and radius, and its normal along and away from the axis.
    fn add_lathe(&mut self, axis: Vec3, rings: impl IntoIterator<Item = (Vec3, f32, f32, f32)>, sides: u32) {
        let (u, v) = axis.any_orthonormal_pair();
        for (ring, (center, radius, along, outward)) in rings.into_iter().enumerate() {
            let first = self.points.len() as u32;
            for side in 0..sides {
                let (sin, cos) = (TAU * side as f32 / sides as f32).sin_cos();
                let normal = axis * along + (u * cos + v * sin) * outward;
                self.points.push(center + normal * radius);
                self.normals.push(normal);
                if ring > 0 {
                    let (here, next) = (first + side, first + (side + 1) % sides);
                    self.triangles.extend([[here - sides, next - sides, next], [here - sides, next, here]]);
                }
            }
        }
    }
}

/// A body's faces, shaded smoothly except across creases, and from both sides.
pub struct Skin {
    /// The node that each vertex follows. A node on a crease or a seam has several.
    nodes: Vec<usize>,
    /// The vertex whose normal each has, so that a seam does not show as a crease.
    leaders: Vec<u32>,
    uvs: Vec<Vec2>,
    triangles: Vec<[u32; 3]>,
}

impl Skin {
    /// `uvs` are those of each face's corners, or empty.
    pub fn new(faces: &[[u32; 3]], uvs: &[[[f32; 2]; 3]], positions: &[Vec3]) -> Self {
        let mut skin = Self { nodes: Vec::new(), leaders: Vec::new(), uvs: Vec::new(), triangles: Vec::new() };
        // For each node, its vertices and the normal of the face that each was made for.
        let mut vertices = HashMap::<u32, Vec<(u32, Vec3)>>::new();
        for (index, face) in faces.iter().enumerate() {
            let normal = area_normal(face.map(|node| positions[node as usize])).normalize_or_zero();
            let triangle = [0, 1, 2].map(|corner| {
                let (own, uv) =
                    (vertices.entry(face[corner]).or_default(), uvs.get(index).map(|uvs| Vec2::from(uvs[corner])));
                let smooth = || own.iter().filter(|(_, other)| other.dot(normal) > CREASE).map(|&(vertex, _)| vertex);
                let same = smooth().find(|&vertex| skin.uvs.get(vertex as usize) == uv.as_ref());
                let leader = smooth().next().map(|vertex| skin.leaders[vertex as usize]);
                same.unwrap_or_else(|| {
                    let vertex = skin.nodes.len() as u32;
                    own.push((vertex, normal));
                    skin.nodes.push(face[corner] as usize);
                    skin.leaders.push(leader.unwrap_or(vertex));
                    skin.uvs.extend(uv);
                    vertex
                })
            });
            skin.triangles.push(triangle);
        }
        skin
    }

    /// Of each point of its shell, or empty.
    pub fn uvs(&self) -> Vec<Vec2> {
        self.uvs.repeat(2)
    }

    /// The shell must be empty.
    pub fn shape(&self, positions: &[Vec3], shell: &mut Shell) {
        let count = self.nodes.len();
        shell.points.extend(self.nodes.iter().map(|&node| positions[node]));
        shell.normals.resize(count, Vec3::ZERO);
        for triangle in &self.triangles {
            let normal = area_normal(triangle.map(|vertex| shell.points[vertex as usize]));
            triangle.iter().for_each(|&vertex| shell.normals[self.leaders[vertex as usize] as usize] += normal);
        }
        for (vertex, &leader) in self.leaders.iter().enumerate() {
            shell.normals[vertex] = shell.normals[leader as usize].normalize_or(Vec3::Y);
        }

        // kiss3d lights a back face as if it were the front, so the back gets its own vertices.
        shell.points.extend_from_within(..);
        shell.normals.extend_from_within(..);
        shell.normals[count..].iter_mut().for_each(|normal| *normal = -*normal);
        shell.triangles.extend(&self.triangles);
        shell.triangles.extend(self.triangles.iter().map(|&[a, b, c]| [a, c, b].map(|vertex| vertex + count as u32)));
    }
}

fn area_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}
