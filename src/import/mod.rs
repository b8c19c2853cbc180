//! Other people's files, as meshes, as vehicles and as rigs.

mod archive;
mod cache;
mod files;
mod garage;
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
mod waterline;
mod wheels;

pub use cache::PointCache;
use files::{LARGEST_FILE, read_text};
pub use files::{beside, read_file};
pub use garage::read_vehicle;
use gltf::Gltf;
pub use location::{Files, Location};
pub use model::{Model, Object, Skinning};
pub use vehicle::VEHICLE_FRICTION;

use crate::error::{Error, Fault, Result};
use crate::geometry::Bounds;
use crate::memory;
use crate::paths::has_extension;
use crate::rig::{Air, Body, BodyKind, Collider, Document, ThrusterKind, Water};

const MESHES: &[&str] = &["obj", "stl", "ply", "off", "msh", "vtk", "vtu"];
const GLTF: &[&str] = &["glb", "gltf", "vrm"];

/// People may well expect these to open, and they may be too large to read just to find that they are no rigs.
const FOREIGN: &[&str] =
    &["3ds", "3mf", "abc", "blend", "dae", "fbx", "max", "pvd", "pvtu", "usd", "usdc", "usdz", "vtp"];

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
        _ if !location.is_file() && !location.is_folder() => return Vec::new(),
        _ if garage::is_vehicle(location) => return garage::companions(location),
        Some("obj") => read_text(location, LARGEST_FILE).map(|text| obj::companions(&text, folder)),
        Some("ply") => read_file(location).map(|bytes| ply::companions(&bytes, folder)),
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
    if garage::is_vehicle(location) {
        return rig_for_vehicle(location).map(Some);
    }
    let gltf = is_gltf(location).then(|| Gltf::open(location)).transpose()?;
    let (kind, bounds) = if let Some(gltf) = gltf.as_ref().filter(|gltf| gltf.has_skin()) {
        let globals = gltf.hierarchy.globals(&gltf.bind_pose(), |_| None);
        (BodyKind::Ragdoll, Bounds::around(gltf.worn().flat_map(|piece| piece.vertices(&globals))))
    } else if let Some(gltf) = &gltf {
        (BodyKind::Mesh, gltf.model().checked().map_err(|fault| fault.in_file(location))?.bounds())
    } else if has_extension(&location.path, MESHES) {
        (BodyKind::Mesh, read_mesh(location)?.bounds())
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

/// A boat gets water and an aircraft air.
fn rig_for_vehicle(location: &Location) -> Result<Document> {
    let (read, _) = read_vehicle(location, None)?;
    let has = |kind: ThrusterKind| read.thrusters.iter().any(|thruster| thruster.kind == kind);
    let floats = has(ThrusterKind::Screw) && read.wheels.is_empty();
    let water = floats.then(Water::default);
    let draught = water.and_then(|water| waterline::of(&read, water.density));
    // A folder may be named as "." or "..".
    let named = if location.path.file_name().is_some() { location.path.clone() } else { location.identity() };
    let body = Body {
        name: named.file_stem().map(|stem| stem.to_string_lossy().into_owned()),
        kind: BodyKind::Vehicle,
        position: [0.0, draught.map_or(0.0, |draught| -draught), 0.0],
        file: location.path.components().next_back().map(|last| last.as_os_str().to_string_lossy().into_owned()),
        ..Body::default()
    };
    Ok(Document {
        air: (has(ThrusterKind::Propeller) || !read.wings.is_empty()).then(Air::default),
        water,
        colliders: Vec::from_iter((!floats).then(Collider::ground)),
        bodies: vec![body],
        ..Document::default()
    })
}

/// What puts something half its own height above the ground, in m.
pub fn lift(Bounds { low, high }: Bounds) -> f64 {
    0.5 * (high.y - low.y) - low.y
}
