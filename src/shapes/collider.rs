//! Expands a collider into a shape in its place, reading any mesh.

use std::sync::Arc;

use super::groups::Written;
use crate::error::{Checked, Fault};
use crate::geometry::{Mesh, Pose, Shape, Vector, orientation};
use crate::import;
use crate::import::Location;
use crate::rig::{self, ColliderKind, OneOrMany};

#[derive(Clone, Debug)]
pub struct Collider {
    /// As it would be written with no other file.
    pub written: rig::Collider,
    pub shape: Shape,
    pub pose: Pose,
    /// What was repaired.
    pub warnings: Vec<String>,
}

impl Collider {
    /// `folder` is what its file is relative to.
    pub fn expand(collider: &rig::Collider, folder: &Location) -> Checked<Self> {
        let (mut written, mut warnings) = (collider.clone(), Vec::new());
        let vector = |triple: Option<rig::Triple>| Vector::from(triple.unwrap_or_default());
        let (mut origin, radius) = (vector(collider.center.or(collider.position)), collider.radius.unwrap_or_default());
        let shape = match collider.kind {
            ColliderKind::Plane => {
                let normal = collider.normal.map_or(Vector::y(), Vector::from);
                origin = normal * (collider.offset.unwrap_or(0.0) / normal.norm_squared());
                Shape::Plane { normal: normal.normalize() }
            }
            ColliderKind::Sphere => Shape::Sphere { radius },
            ColliderKind::Box => {
                Shape::Box { size: OneOrMany::per_axis::<3>(collider.size.as_ref(), "size", 1.0)?.into() }
            }
            ColliderKind::Capsule => {
                origin = (vector(collider.from) + vector(collider.to)) * 0.5;
                Shape::Capsule { tip: vector(collider.to) - origin, radius }
            }
            ColliderKind::Heightfield => {
                let size = OneOrMany::per_axis(collider.size.as_ref(), "size", 1.0)?;
                Shape::Mesh(Arc::new(heightfield(collider.heights.as_deref().unwrap_or_default(), size)))
            }
            ColliderKind::Mesh => {
                let mut mesh = repaired(&read(collider, folder)?, &mut warnings)?;
                written.vertices = Some(mesh.vertices.iter().map(|&vertex| vertex.into()).collect());
                (written.faces, written.file) = (Some(mesh.triangles.clone()), None);
                mesh.vertices.iter_mut().for_each(|vertex| *vertex *= collider.scale.unwrap_or(1.0));
                Shape::Mesh(Arc::new(mesh))
            }
        };
        let pose = Pose::from_parts(origin.into(), orientation(collider.rotation.unwrap_or_default()));
        Ok(Self { written, shape, pose, warnings })
    }

    pub fn groups(&self) -> Written<'_> {
        [&self.written.groups, &self.written.mask]
    }
}

fn read(collider: &rig::Collider, folder: &Location) -> Checked<Mesh> {
    match &collider.file {
        Some(file) => import::read_mesh(&import::beside(folder, file))
            .map(|model| model.mesh)
            .map_err(|error| Fault::new("file", error.to_string())),
        None => Ok(Mesh {
            vertices: collider.vertices.iter().flatten().map(|&vertex| vertex.into()).collect(),
            triangles: collider.faces.clone().unwrap_or_default(),
        }),
    }
}

/// Joining the vertices at seams changes nothing that can be touched, so it needs no warning.
fn repaired(read: &Mesh, warnings: &mut Vec<String>) -> Checked<Mesh> {
    let with_area = read.without_slivers();
    let mesh = with_area.repaired().mesh;
    for (before, after, what) in [(read, &with_area, "degenerate (of no area)"), (&with_area, &mesh, "repeated")] {
        let count = before.triangles.len() - after.triangles.len();
        warnings.extend((count > 0).then(|| format!("dropped {count} of its triangles as {what}")));
    }
    if mesh.triangles.is_empty() {
        return Err(Fault::new("", "the mesh has no triangle with any area"));
    }
    Ok(mesh)
}

/// `size` is along X and Z, in m.
fn heightfield(rows: &[Vec<f64>], size: [f64; 2]) -> Mesh {
    let mut mesh = Mesh::default();
    for (k, row) in rows.iter().enumerate() {
        for (i, &height) in row.iter().enumerate() {
            let [x, z] =
                [(i, row.len()), (k, rows.len())].map(|(index, count)| index as f64 / (count - 1) as f64 - 0.5);
            let (here, across) = (mesh.vertices.len() as u32, row.len() as u32);
            mesh.vertices.push(Vector::new(x * size[0], height, z * size[1]));
            if i > 0 && k > 0 {
                mesh.triangles.extend([[here - across - 1, here - 1, here], [here - across - 1, here, here - across]]);
            }
        }
    }
    mesh
}
