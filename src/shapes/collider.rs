//! Expands a collider into a shape in its place, reading any mesh.

use std::sync::Arc;

use super::deformation::Deformation;
use super::groups::Written;
use crate::error::{Checked, Fault};
use crate::geometry::{Mesh, Pose, Shape, Vector, orientation};
use crate::import;
use crate::import::{Location, Model};
use crate::rig::{self, ColliderKind, OneOrMany};

#[derive(Clone, Debug)]
pub struct Collider {
    /// As it would be written with no other file.
    pub written: rig::Collider,
    pub shape: Shape,
    pub pose: Pose,
    /// In m. The shape is its first frame.
    pub deformation: Option<Arc<Deformation>>,
    /// What was repaired.
    pub warnings: Vec<String>,
}

impl Collider {
    /// `folder` is what its file is relative to.
    pub fn expand(collider: &rig::Collider, folder: &Location) -> Checked<Self> {
        let (mut written, mut warnings, mut deformation) = (collider.clone(), Vec::new(), None);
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
            ColliderKind::Mesh if collider.deforms() => {
                let mut read = Deformation::read(collider, &read(collider, folder)?, folder)?;
                read.triangles = with_area(&read.at(0.0), &mut warnings)?.triangles;
                read.spell_out(&mut written);
                // What a file gave must be fit to stand in a rig.
                written.validate()?;
                read.frames.iter_mut().flatten().for_each(|vertex| *vertex *= collider.scale.unwrap_or(1.0));
                Shape::Mesh(Arc::new(deformation.insert(Arc::new(read)).at(0.0)))
            }
            ColliderKind::Mesh => {
                let mut mesh = repaired(&read(collider, folder)?.mesh, &mut warnings)?;
                written.vertices = Some(mesh.vertices.iter().map(|&vertex| vertex.into()).collect());
                (written.faces, written.file) = (Some(mesh.triangles.clone()), None);
                mesh.vertices.iter_mut().for_each(|vertex| *vertex *= collider.scale.unwrap_or(1.0));
                Shape::Mesh(Arc::new(mesh))
            }
        };
        let pose = Pose::from_parts(origin.into(), orientation(collider.rotation.unwrap_or_default()));
        Ok(Self { written, shape, pose, deformation, warnings })
    }

    pub fn groups(&self) -> Written<'_> {
        [&self.written.groups, &self.written.mask]
    }
}

fn read(collider: &rig::Collider, folder: &Location) -> Checked<Model> {
    if let Some(file) = &collider.file {
        return import::read_mesh(&import::beside(folder, file)).map_err(|error| Fault::new("file", error.to_string()));
    }
    let vertices = collider.vertices.iter().flatten().map(|&vertex| vertex.into()).collect();
    Ok(Model { mesh: Mesh { vertices, triangles: collider.faces.clone().unwrap_or_default() }, ..Model::default() })
}

fn with_area(read: &Mesh, warnings: &mut Vec<String>) -> Checked<Mesh> {
    without(read, read.without_slivers(), "degenerate (of no area)", warnings)
}

/// Joining the vertices at seams changes nothing that can be touched, so it needs no warning.
fn repaired(read: &Mesh, warnings: &mut Vec<String>) -> Checked<Mesh> {
    let with_area = with_area(read, warnings)?;
    without(&with_area, with_area.repaired().mesh, "repeated", warnings)
}

/// Passes on what is `left` of a mesh, and says `what` the other triangles were.
fn without(whole: &Mesh, left: Mesh, what: &str, warnings: &mut Vec<String>) -> Checked<Mesh> {
    let count = whole.triangles.len() - left.triangles.len();
    warnings.extend((count > 0).then(|| format!("dropped {count} of its triangles as {what}")));
    if left.triangles.is_empty() {
        return Err(Fault::new("", "the mesh has no triangle with any area"));
    }
    Ok(left)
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
