//! Other people's files, as meshes, as vehicles and as rigs.

mod cache;
mod files;
pub mod gltf;
mod grid;
mod jbeam;
mod location;
mod model;
mod msh;
mod mtl;
mod notes;
mod obj;
mod off;
mod ply;
mod polygons;
mod scalar;
mod scanner;
mod stl;
mod tetrahedra;
mod truck;
mod vehicle;
mod vtk;

pub use cache::PointCache;
use files::{LARGEST_FILE, read_text};
pub use files::{beside, read_file};
use gltf::Gltf;
pub use location::{Files, Location};
pub use model::{Model, Object, Skinning, in_order};
use vehicle::LARGEST_VEHICLE;
pub use vehicle::VEHICLE_FRICTION;

use crate::error::{Error, Fault, Result};
use crate::geometry::{Bounds, Vector};
use crate::memory;
use crate::paths::has_extension;
use crate::rig::{Body, BodyKind, Collider, Document};

const MESHES: &[&str] = &["obj", "stl", "ply", "off", "msh", "vtk", "vtu"];
const GLTF: &[&str] = &["glb", "gltf", "vrm"];
const TRUCKS: &[&str] = &["truck", "car", "load", "trailer", "fixed", "boat", "airplane", "train", "machine"];
const JBEAM: &[&str] = &["jbeam"];

/// People may well expect these to open, and they may be too large to read just to find that they are no rigs.
const FOREIGN: &[&str] =
    &["3ds", "3mf", "abc", "blend", "dae", "fbx", "max", "pvd", "pvtu", "usd", "usdc", "usdz", "vtp", "zip"];

/// About the memory that reading and repairing a mesh takes, in bytes for each of its file.
const MEMORY_PER_BYTE: f64 = 14.0;

pub fn is_gltf(location: &Location) -> bool {
    has_extension(&location.path, GLTF)
}

pub fn read_mesh(location: &Location) -> Result<Model> {
    let in_file = |fault: Fault| fault.in_file(location);
    if is_gltf(location) {
        return Gltf::open(location)?.model().checked().map_err(in_file);
    }
    if let Some(size) = location.size().filter(|&size| size <= LARGEST_FILE) {
        memory::check(MEMORY_PER_BYTE * size as f64).map_err(|cause| in_file(Fault::new("", cause)))?;
    }
    let folder = &location.folder();
    let model = match location.path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("obj") => obj::parse(&read_text(location, LARGEST_FILE)?, folder),
        Some("off") => off::parse(&read_text(location, LARGEST_FILE)?),
        Some("stl") => stl::parse(&read_file(location)?),
        Some("ply") => ply::parse(&read_file(location)?, folder),
        Some("msh") => msh::parse(&read_file(location)?),
        Some("vtk" | "vtu") => vtk::parse(&read_file(location)?),
        _ => Err(Fault::new(
            "",
            "Sinew reads OBJ, STL, PLY, OFF, MSH, VTK, VTU and glTF meshes; export it as one of those",
        )),
    };
    let mut model = model.and_then(Model::checked).map_err(in_file)?;
    for object in model.objects.iter_mut().filter(|object| object.name.is_empty()) {
        object.name = location.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    Ok(model)
}

/// The other files that a mesh, a character or a vehicle draws on, or would if they were there.
pub fn companions(location: &Location) -> Vec<Location> {
    let folder = &location.folder();
    let found = match location.path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        // A pipe can be read only once.
        _ if !location.is_file() => return Vec::new(),
        Some("obj") => read_text(location, LARGEST_FILE).map(|text| obj::companions(&text, folder)),
        Some("ply") => read_file(location).map(|bytes| ply::companions(&bytes, folder)),
        Some("jbeam") => Ok(jbeam::siblings(location)),
        _ if is_gltf(location) => read_file(location).map(|bytes| gltf::companions(&bytes, folder)),
        _ => Ok(Vec::new()),
    };
    found.unwrap_or_default()
}

/// For a file that is of none of the formats that Sinew opens.
pub fn foreign(location: &Location) -> Error {
    let format = location.path.extension().unwrap_or_default().display();
    let cause = format!(
        "Sinew opens JSON rigs, and OBJ, STL, PLY, OFF, MSH, VTK, VTU, glTF, truck and JBeam files, not .{format} files"
    );
    Fault::new("", cause).in_file(location)
}

/// A body of nodes that stands on y = 0, and what was skipped or assumed. `variant` is the section
/// or part to load.
pub fn read_vehicle(location: &Location, variant: Option<&str>) -> Result<(Body, Vec<String>)> {
    let file = location.path.file_name().unwrap_or_default().to_string_lossy();
    let vehicle = if has_extension(&location.path, TRUCKS) {
        truck::parse(&read_text(location, LARGEST_VEHICLE)?, &file, variant)
    } else if has_extension(&location.path, JBEAM) {
        jbeam::parse(&read_text(location, LARGEST_VEHICLE)?, location, &file, variant)
    } else {
        Err(Fault::new("", format!("a vehicle is a .jbeam, or one of Rigs of Rods' .{}", TRUCKS.join(", ."))))
    };
    Ok(vehicle.map_err(|fault| fault.in_file(location))?.finish())
}

/// A glTF file that has a skin.
pub fn read_character(location: &Location) -> Result<Gltf> {
    let refuse = |cause: &str| Err(Fault::new("", cause).in_file(location));
    if !is_gltf(location) {
        return refuse("a ragdoll is made from a glTF character; export it as .glb or .gltf");
    }
    let gltf = Gltf::open(location)?;
    if !gltf.has_skin() {
        return refuse(
            "it has no skin, so there is no skeleton to make a ragdoll of; export it with its armature and weights",
        );
    }
    Ok(gltf)
}

/// If the file is not a rig: one, to be kept beside it, that stands a vehicle on the ground, and
/// drops anything else there from half its height.
pub fn rig_for(location: &Location) -> Result<Option<Document>> {
    let gltf = is_gltf(location).then(|| Gltf::open(location)).transpose()?;
    let (kind, bounds) = if let Some(gltf) = gltf.as_ref().filter(|gltf| gltf.has_skin()) {
        let globals = gltf.hierarchy.globals(&gltf.bind_pose(), |_| None);
        (BodyKind::Ragdoll, Bounds::around(gltf.worn().flat_map(|piece| piece.vertices(&globals))))
    } else if let Some(gltf) = &gltf {
        (BodyKind::Mesh, gltf.model().checked().map_err(|fault| fault.in_file(location))?.bounds())
    } else if has_extension(&location.path, MESHES) {
        (BodyKind::Mesh, read_mesh(location)?.bounds())
    } else if has_extension(&location.path, TRUCKS) || has_extension(&location.path, JBEAM) {
        read_vehicle(location, None)?;
        (BodyKind::Vehicle, Bounds::around([Vector::zeros()]))
    } else if has_extension(&location.path, FOREIGN) {
        return Err(foreign(location));
    } else {
        return Ok(None);
    };
    let text = |name: &std::ffi::OsStr| name.to_string_lossy().into_owned();
    let body = Body {
        name: location.path.file_stem().map(text),
        kind,
        file: location.path.file_name().map(text),
        position: [0.0, lift(bounds), 0.0],
        ..Body::default()
    };
    Ok(Some(Document { colliders: vec![Collider::ground()], bodies: vec![body], ..Document::default() }))
}

/// What puts something half its own height above the ground, in m.
pub fn lift(Bounds { low, high }: Bounds) -> f64 {
    0.5 * (high.y - low.y) - low.y
}
