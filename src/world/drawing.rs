//! What a game draws: the world between its last two steps, as arrays for a GPU.

use std::sync::{Arc, Weak};

use nalgebra::{Isometry3, Vector3};

use super::{BodyId, ColliderId, Posture, World};
use crate::geometry::{Pose, Vector, between};
use crate::shapes::{self, Scene};

/// The world as it was one step before the time that has elapsed, which is always between two steps that have been
/// taken. So motion is smooth at any frame rate. [`World::advance`] makes it.
#[derive(Clone, Debug, Default)]
pub struct Drawing {
    /// Both in order of id.
    meshes: Vec<Mesh>,
    poses: Vec<(ColliderId, Pose)>,
    /// The frame that was last remembered, and each collider's pose in it.
    earlier: (Option<u64>, Vec<(ColliderId, Pose)>),
    steps: u32,
    time: f64,
}

/// One body of a [`Drawing`]. Its vertices are its nodes, in order; or if it is from a mesh or a character, those of
/// its [skins](crate::Body::skins), one after another.
#[derive(Clone, Debug)]
pub struct Mesh {
    body: BodyId,
    /// What its indices were taken from.
    source: Weak<shapes::Body>,
    /// Of its nodes: in the frame that was remembered, and as they are drawn.
    earlier: Vec<Vector>,
    nodes: Vec<Vector>,
    /// The same of a character's posture.
    earlier_posture: Posture,
    posture: Posture,
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    lines: Vec<[u32; 2]>,
}

impl Drawing {
    /// One for each body, in the world's order.
    pub fn meshes(&self) -> &[Mesh] {
        &self.meshes
    }

    /// `None` if that body was not in the world.
    pub fn mesh(&self, body: BodyId) -> Option<&Mesh> {
        self.meshes.binary_search_by_key(&body, Mesh::body).ok().map(|index| &self.meshes[index])
    }

    /// A collider's [pose](crate::Collider::pose), in m; `None` if it was not in the world.
    pub fn pose(&self, collider: ColliderId) -> Option<Isometry3<f64>> {
        pose_among(&self.poses, collider)
    }

    /// The simulated time that it shows, in s. Draw whatever the pins follow as it was then, and they will meet.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// How many steps were taken to make it.
    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// Has the body or collider with this serial number drawn where it is, and not on its way there.
    pub(super) fn forget(&mut self, serial: u32) {
        self.meshes.iter_mut().filter(|mesh| mesh.body.0 == serial).for_each(|mesh| mesh.earlier.clear());
        self.earlier.1.retain(|(collider, _)| collider.0 != serial);
    }

    pub(super) fn forget_all(&mut self) {
        self.earlier.0 = None;
    }

    /// Has one mesh for each body.
    fn follow(&mut self, scene: &Scene) {
        self.meshes.retain(|mesh| scene.roster.bodies.binary_search(&mesh.body.0).is_ok());
        for (index, (body, &serial)) in scene.bodies.iter().zip(&scene.roster.bodies).enumerate() {
            if self.meshes.get(index).is_none_or(|mesh| mesh.body.0 != serial) {
                let (source, earlier, nodes, positions, normals, triangles, lines) = Default::default();
                let (body, earlier_posture, posture) = (BodyId(serial), Posture::default(), Posture::default());
                self.meshes.insert(
                    index,
                    Mesh {
                        body,
                        source,
                        earlier,
                        nodes,
                        earlier_posture,
                        posture,
                        positions,
                        normals,
                        triangles,
                        lines,
                    },
                );
            }
            if !std::ptr::eq(self.meshes[index].source.as_ptr(), Arc::as_ptr(body)) {
                self.meshes[index].connect(body);
            }
        }
    }
}

fn pose_among(poses: &[(ColliderId, Pose)], collider: ColliderId) -> Option<Pose> {
    poses.binary_search_by_key(&collider, |own| own.0).ok().map(|index| poses[index].1)
}

impl Mesh {
    /// The body that it is of.
    pub fn body(&self) -> BodyId {
        self.body
    }

    /// Of each vertex, in the world's axes, in m.
    pub fn positions(&self) -> &[[f32; 3]] {
        &self.positions
    }

    /// Of each vertex, of unit length: the mean of its triangles' by area, or up if it has none.
    pub fn normals(&self) -> &[[f32; 3]] {
        &self.normals
    }

    /// Three vertices for each triangle, anticlockwise from the front. They change only when the body tears or is cut or reset.
    pub fn indices(&self) -> &[u32] {
        self.triangles.as_flattened()
    }

    /// For a body that has no triangles, such as a rope: two vertices for each link that is whole.
    pub fn line_indices(&self) -> &[u32] {
        self.lines.as_flattened()
    }

    fn connect(&mut self, body: &Arc<shapes::Body>) {
        let shapes::Assembly { cover, costume, faces, links, .. } = &body.assembly;
        self.source = Arc::downgrade(body);
        self.triangles.clear();
        if let Some(costume) = costume {
            costume.pieces().fold(0, |first, piece| {
                self.triangles.extend(piece.mesh.triangles.iter().map(|triangle| triangle.map(|own| first + own)));
                first + piece.mesh.vertices.len() as u32
            });
        } else {
            self.triangles.extend(cover.as_ref().map_or(faces, |cover| &cover.triangles));
        }
        let drawn = links.iter().filter(|link| self.triangles.is_empty() && !link.broken && !link.brace);
        self.lines = drawn.map(|link| link.ends).collect();
    }

    /// Makes its vertices from its `nodes` or its `posture`.
    fn shape(&mut self, body: &shapes::Body) {
        let narrow = |point: &Vector| -> [f32; 3] { point.cast().into() };
        self.positions.clear();
        if let Some(costume) = &body.assembly.costume {
            costume
                .pieces()
                .for_each(|piece| self.positions.extend(self.posture.vertices_of(piece).iter().map(narrow)));
        } else if let Some(cover) = body.assembly.cover.as_ref().filter(|cover| !cover.triangles.is_empty()) {
            self.positions.extend(cover.vertices(&self.nodes).iter().map(narrow));
        } else {
            self.positions.extend(self.nodes.iter().map(narrow));
        }
        self.normals.clear();
        self.normals.resize(self.positions.len(), [0.0; 3]);
        for triangle in &self.triangles {
            let [a, b, c] = triangle.map(|vertex| Vector3::from(self.positions[vertex as usize]));
            let normal = (b - a).cross(&(c - a));
            for &vertex in triangle {
                self.normals[vertex as usize] = (Vector3::from(self.normals[vertex as usize]) + normal).into();
            }
        }
        for normal in &mut self.normals {
            *normal = Vector3::from(*normal).try_normalize(0.0).unwrap_or(Vector3::y()).into();
        }
    }
}

impl World {
    /// What the last [`World::advance`] returned. It is empty before the first.
    pub fn drawing(&self) -> &Drawing {
        &self.drawing
    }

    /// Takes the present as the frame to draw from, once one more step has been taken.
    pub(super) fn remember_for_drawing(&mut self) {
        let mut drawing = std::mem::take(&mut self.drawing);
        drawing.follow(&self.scene);
        for (mesh, body) in drawing.meshes.iter_mut().zip(self.bodies()) {
            mesh.earlier.clear();
            mesh.earlier.extend(body.nodes().map(|node| node.position().coords));
            body.dressed().into_iter().for_each(|(_, posture)| mesh.earlier_posture.clone_from(posture));
        }
        drawing.earlier.0 = Some(self.frame());
        drawing.earlier.1.clear();
        drawing.earlier.1.extend(self.colliders().map(|collider| (collider.id(), collider.pose())));
        self.drawing = drawing;
    }

    /// After this many steps.
    pub(super) fn draw(&mut self, steps: u32) -> &Drawing {
        let mut drawing = std::mem::take(&mut self.drawing);
        let blends = drawing.earlier.0.is_some_and(|earlier| earlier + 1 == self.frame());
        let progress = if blends { self.clock.banked } else { 1.0 };
        drawing.follow(&self.scene);
        for (mesh, body) in drawing.meshes.iter_mut().zip(self.bodies()) {
            mesh.nodes.clear();
            mesh.nodes.extend(body.nodes().map(|node| node.position().coords));
            body.dressed().into_iter().for_each(|(_, posture)| mesh.posture.clone_from(posture));
            if !mesh.earlier.is_empty() {
                mesh.posture.approach(&mesh.earlier_posture, 1.0 - progress);
                // Tearing may have made nodes that were nowhere before.
                let new = body.nodes().skip(mesh.earlier.len());
                mesh.earlier.extend(new.map(|node| node.position().coords - node.velocity() * self.clock.last_seconds));
                mesh.nodes
                    .iter_mut()
                    .zip(&mesh.earlier)
                    .for_each(|(node, earlier)| *node = earlier.lerp(node, progress));
            }
            mesh.shape(body.part());
        }
        drawing.poses.clear();
        drawing.poses.extend(self.colliders().map(|collider| {
            let earlier = pose_among(&drawing.earlier.1, collider.id());
            (collider.id(), earlier.map_or(collider.pose(), |earlier| between(earlier, collider.pose(), progress)))
        }));
        (drawing.steps, drawing.time) = (steps, self.time() - (1.0 - progress) * self.clock.last_seconds);
        self.drawing = drawing;
        &self.drawing
    }
}
