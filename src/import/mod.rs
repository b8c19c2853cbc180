//! Other people's files, as meshes and as rigs.

mod obj;

use std::path::Path;

use crate::error::{Error, Fault, Result};
use crate::geometry::{Bounds, Mesh};
use crate::rig::{Body, BodyKind, Collider, Document};

/// Whether the extension is that of a mesh format that can be read.
pub fn is_mesh(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("obj"))
}

pub fn read_mesh(path: &Path) -> Result<Mesh> {
    if !is_mesh(path) {
        return Err(Fault::new("", "only OBJ meshes can be read; export it as .obj").in_file(path.display()));
    }
    let bytes = std::fs::read(path).map_err(Error::reading(path))?;
    obj::parse(&String::from_utf8_lossy(&bytes)).map_err(|fault| fault.in_file(path.display()))
}

/// A rig, to be kept beside the mesh, that drops it on the ground from half its height.
pub fn rig_for_mesh(path: &Path) -> Result<Document> {
    let Bounds { low, high } = read_mesh(path)?.welded().bounds();
    let text = |name: &std::ffi::OsStr| name.to_string_lossy().into_owned();
    let body = Body {
        name: path.file_stem().map(text),
        kind: BodyKind::Mesh,
        file: path.file_name().map(text),
        position: [0.0, 0.5 * (high.y - low.y) - low.y, 0.0],
        ..Body::default()
    };
    Ok(Document { colliders: vec![Collider::ground()], bodies: vec![body], ..Document::default() })
}

/// Refuses a format that people may well expect to open, which would otherwise be called bad JSON.
pub fn refuse_foreign(path: &Path) -> Result<()> {
    const FOREIGN: [&str; 11] =
        ["stl", "ply", "gltf", "glb", "fbx", "jbeam", "truck", "car", "load", "trailer", "fixed"];
    match FOREIGN
        .iter()
        .find(|foreign| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(foreign)))
    {
        Some(format) => Err(Fault::new("", format!("Sinew opens JSON rigs and OBJ meshes, not .{format} files"))
            .in_file(path.display())),
        None => Ok(()),
    }
}
