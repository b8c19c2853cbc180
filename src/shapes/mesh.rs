//! A soft body from a mesh file: a sheet on its vertices, or a solid that it rides on.

use std::collections::HashSet;
use std::path::Path;

use super::assembly::Assembly;
use super::cover::{Cover, Seats};
use super::{filling, sheet};
use crate::error::{Checked, Fault};
use crate::geometry::{Repaired, Vector};
use crate::import::{self, Model};
use crate::rig::{Body, Up};

/// The body's file, scaled and with Y up, as it is and repaired. `folder` is what it is relative to.
pub fn read(body: &Body, folder: &Path, warnings: &mut Vec<String>) -> Checked<(Model, Repaired)> {
    let file = body.file.as_ref().ok_or_else(|| Fault::new("", "a mesh needs a `file`: OBJ, STL, PLY or glTF"))?;
    let mut model =
        import::read_mesh(&import::beside(folder, file)).map_err(|error| Fault::new("file", error.to_string()))?;
    let scale = body.scale() * body.units.map_or(1.0, |units| units.metres());
    for vertex in &mut model.mesh.vertices {
        *vertex =
            scale * if matches!(body.up, Some(Up::Z)) { Vector::new(vertex.x, vertex.z, -vertex.y) } else { *vertex };
    }
    let repaired = model.mesh.repaired();
    let repairs = repaired.report.iter().map(|(count, what)| format!("{count} {what}"));
    warnings.extend(model.warnings.iter().cloned().chain(repairs).map(|warning| format!("{file}: {warning}")));
    if repaired.mesh.triangles.is_empty() {
        return Err(Fault::new("file", format!("{file}: it has no face with any area, once its seams are joined")));
    }
    Ok((model, repaired))
}

pub fn generate(body: &Body, folder: &Path) -> Checked<Assembly> {
    let mut warnings = Vec::new();
    let (model, Repaired { mesh, vertex_of, open_edges, .. }) = read(body, folder, &mut warnings)?;
    let (as_solid, as_sheet) = (body.solid_key(), body.sheet_key());
    if let Some(key) = as_solid.or(body.pressure.and(Some("pressure"))).filter(|_| open_edges > 0) {
        let [x, y, z] = mesh.vertices[mesh.rim()[0][0] as usize].into();
        let cause = format!(
            "needs a closed mesh, and this has holes: {open_edges} edges are open, one at [{x:.3}, {y:.3}, {z:.3}] m. Close them, or remove the key to get a sheet"
        );
        return Err(Fault::new(key, cause));
    }
    let (mut assembly, seats) = if open_edges == 0 && as_sheet.is_none() {
        filling::fill(body, &mesh, &model.mesh.vertices)?
    } else {
        let assumed = format!("{open_edges} edges are open, so it is simulated as a sheet and not as a solid");
        warnings.extend(as_sheet.is_none().then_some(assumed));
        (sheet::of_mesh(body, mesh)?, Seats::Nodes(vertex_of.iter().map(|node| node.unwrap_or(0)).collect()))
    };
    assembly.warnings.splice(0..0, warnings);

    let node_of = |vertex: usize| vertex_of[vertex].map(|_| seats.nearest_node(vertex));
    for (name, vertices) in model.groups.into_iter().filter(|group| !group.0.is_empty()) {
        assembly.sides.push((name, vertices.into_iter().filter_map(|vertex| node_of(vertex as usize)).collect()));
    }
    assembly.paint =
        model.colors.into_iter().enumerate().filter_map(|(vertex, color)| Some((node_of(vertex)?, color))).collect();
    let (is_stl, mut seen) = (body.file.iter().any(|file| file.to_ascii_lowercase().ends_with(".stl")), HashSet::new());
    let places = model.mesh.vertices.iter().map(|vertex| vertex.map(|part| (part + 0.0).to_bits())).zip(0..);
    let distinct = places.filter(|&(place, _)| is_stl && seen.insert(place)).map(|(_, vertex)| vertex).collect();
    let (unit, z_up) = (body.units.map_or(1.0, |units| units.metres()), matches!(body.up, Some(Up::Z)));
    assembly.cover = Some(Cover {
        unit,
        z_up,
        distinct,
        seats,
        triangles: model.mesh.triangles,
        uvs: model.uvs,
        texture: model.texture,
    });
    Ok(assembly)
}
