//! A body from a truck or JBeam file.

use super::assembly::Assembly;
use super::written;
use crate::error::{Checked, Fault};
use crate::import::Location;
use crate::{import, rig};

/// `folder` is what the body's file is relative to.
pub fn generate(body: &rig::Body, folder: &Location) -> Checked<Assembly> {
    /// The reach of its faces, in m.
    const SKIN: f64 = 0.02;
    let file = body.file.as_ref().ok_or_else(|| {
        Fault::new("file", "a vehicle needs one: a .truck or the like, a .jbeam, a .pc, a folder or a .zip")
    })?;
    let (mut read, mut warnings) = import::read_vehicle(&import::beside(folder, file), body.variant.as_deref())
        .map_err(|error| Fault::new("file", error.to_string()))?;
    if body.drivetrain.is_some() && read.drivetrain.is_some() {
        let warning = "its `drivetrain` replaces the whole of its file's; to change a few keys, `convert` the vehicle and edit that";
        warnings.push(warning.into());
    }
    let grip = body.friction.map_or(1.0, |friction| friction / import::VEHICLE_FRICTION) as f32;
    for node in &mut read.nodes {
        (node.radius, node.friction) = (body.node_radius.or(Some(0.0)), node.friction.map(|own| (own * grip).min(1e9)));
    }
    let mut assembly = Assembly { warnings, ..Assembly::new(body, SKIN) };
    written::add(&mut assembly, &rig::Body { scale: body.scale, ..read })
        .map_err(|fault| Fault::new("file", format!("{file}: {} {}", fault.place, fault.cause)))?;
    Ok(assembly)
}
