//! Other people's files, as meshes, as vehicles and as rigs.

mod files;
pub mod gltf;
mod jbeam;
mod model;
mod notes;
mod obj;
mod ply;
mod stl;
mod truck;
mod vehicle;

use std::path::Path;

use files::{LARGEST_FILE, read_text};
pub use files::{beside, read_file};
use gltf::Gltf;
pub use model::Model;
use vehicle::LARGEST_VEHICLE;
pub use vehicle::VEHICLE_FRICTION;

use crate::error::{Fault, Result};
use crate::geometry::{Bounds, Vector};
use crate::paths::has_extension;
use crate::rig::{Body, BodyKind, Collider, Document};

const MESHES: &[&str] = &["obj", "stl", "ply"];
const GLTF: &[&str] = &["glb", "gltf", "vrm"];
const TRUCKS: &[&str] = &["truck", "car", "load", "trailer", "fixed", "boat", "airplane", "train", "machine"];
const JBEAM: &[&str] = &["jbeam"];

pub fn read_mesh(path: &Path) -> Result<Model> {
    let model = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("obj") => obj::parse(&read_text(path, LARGEST_FILE)?),
        Some("stl") => stl::parse(read_file(path)?),
        Some("ply") => ply::parse(read_file(path)?),
        _ if has_extension(path, GLTF) => Ok(Model::of_scene(&Gltf::open(path)?)),
        _ => Err(Fault::new("", "Sinew reads OBJ, STL, PLY and glTF meshes; export it as one of those")),
    };
    model.and_then(Model::checked).map_err(|fault| fault.in_file(path.display()))
}

/// A body of nodes that stands on y = 0, and what was skipped or assumed. `variant` is the section
/// or part to load.
pub fn read_vehicle(path: &Path, variant: Option<&str>) -> Result<(Body, Vec<String>)> {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let vehicle = if has_extension(path, TRUCKS) {
        truck::parse(&read_text(path, LARGEST_VEHICLE)?, &file, variant)
    } else if has_extension(path, JBEAM) {
        jbeam::parse(&read_text(path, LARGEST_VEHICLE)?, path, &file, variant)
    } else {
        Err(Fault::new("", format!("a vehicle is a .jbeam, or one of Rigs of Rods' .{}", TRUCKS.join(", ."))))
    };
    Ok(vehicle.map_err(|fault| fault.in_file(path.display()))?.finish())
}

/// A glTF file that has a skin.
pub fn read_character(path: &Path) -> Result<Gltf> {
    let refuse = |cause: &str| Err(Fault::new("", cause).in_file(path.display()));
    if !has_extension(path, GLTF) {
        return refuse("a ragdoll is made from a glTF character; export it as .glb or .gltf");
    }
    let gltf = Gltf::open(path)?;
    if !gltf.has_skin() {
        return refuse(
            "it has no skin, so there is no skeleton to make a ragdoll of; export it with its armature and weights",
        );
    }
    Ok(gltf)
}

/// If the file is not a rig: one, to be kept beside it, that stands a vehicle on the ground, and
/// drops anything else there from half its height.
pub fn rig_for(path: &Path) -> Result<Option<Document>> {
    // People may well expect these to open, and they would otherwise be called bad JSON.
    const FOREIGN: &[&str] = &["fbx", "dae", "blend", "zip"];
    let gltf = has_extension(path, GLTF).then(|| Gltf::open(path)).transpose()?;
    let (kind, bounds) = if let Some(gltf) = gltf.as_ref().filter(|gltf| gltf.has_skin()) {
        let globals = gltf.globals(&gltf.locals(), |_| None);
        (BodyKind::Ragdoll, Bounds::around(gltf.worn().flat_map(|piece| piece.vertices(&globals))))
    } else if let Some(gltf) = &gltf {
        let model = Model::of_scene(gltf).checked().map_err(|fault| fault.in_file(path.display()))?;
        (BodyKind::Mesh, Bounds::around(model.mesh.corners().flatten()))
    } else if has_extension(path, MESHES) {
        (BodyKind::Mesh, Bounds::around(read_mesh(path)?.mesh.corners().flatten()))
    } else if has_extension(path, TRUCKS) || has_extension(path, JBEAM) {
        read_vehicle(path, None)?;
        (BodyKind::Vehicle, Bounds::around([Vector::zeros()]))
    } else if has_extension(path, FOREIGN) {
        let format = path.extension().unwrap_or_default().display();
        let cause =
            format!("Sinew opens JSON rigs, and OBJ, STL, PLY, glTF, truck and JBeam files, not .{format} files");
        return Err(Fault::new("", cause).in_file(path.display()));
    } else {
        return Ok(None);
    };
    let text = |name: &std::ffi::OsStr| name.to_string_lossy().into_owned();
    let body = Body {
        name: path.file_stem().map(text),
        kind,
        file: path.file_name().map(text),
        position: [0.0, lift(bounds), 0.0],
        ..Body::default()
    };
    Ok(Some(Document { colliders: vec![Collider::ground()], bodies: vec![body], ..Document::default() }))
}

/// What puts something half its own height above the ground, in m.
pub fn lift(Bounds { low, high }: Bounds) -> f64 {
    0.5 * (high.y - low.y) - low.y
}
