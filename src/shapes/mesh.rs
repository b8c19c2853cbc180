//! A soft body from a mesh file: a solid that it rides on, a sheet on its vertices, or ropes along its lines.

use std::sync::Arc;

use nalgebra::Matrix4;

use super::assembly::Assembly;
use super::character::{self, Wardrobe};
use super::cover::{Cover, Seats};
use super::paint::Paint;
use super::{detail, filling, openings, rope, seams, sheet, tetrahedra};
use crate::error::{Checked, Error, Fault};
use crate::geometry::{Mesh, Repaired, Vector, Winding, in_order, nearest_of, unordered};
use crate::import::gltf::{Gltf, Piece};
use crate::import::{self, Location, Model, Skinning};
use crate::rig::{Body, Sew, Up};

/// A mesh that states no `units` gets a warning unless its longest side is in this range, in m.
const PLAUSIBLE: std::ops::Range<f64> = 0.005..10.0;

/// A body, and how a file's vertices belong to it.
struct Made {
    assembly: Assembly,
    seats: Seats,
    /// Of each vertex: whether it is part of what is simulated.
    is_used: Vec<bool>,
}

/// The body's file, or its `part` of that, scaled and with Y up. `folder` is what it is relative to.
pub fn read(body: &Body, folder: &Location, warnings: &mut Vec<String>) -> Checked<Model> {
    let file = body
        .file
        .as_ref()
        .ok_or_else(|| Fault::new("", "a mesh needs a `file`: OBJ, STL, PLY, OFF, glTF, MSH, VTK or VTU"))?;
    let (location, unreadable) = (import::beside(folder, file), |error: Error| Fault::new("file", error.to_string()));
    let mut model;
    if import::is_gltf(&location) && (body.worn.is_some() || body.part.is_some()) {
        let gltf = Gltf::open(&location).map_err(unreadable)?;
        let locals = if body.worn.is_some() { gltf.bind_pose() } else { gltf.hierarchy.locals() };
        model = part_of(&gltf, &gltf.hierarchy.globals(&locals, |_| None), body)?;
    } else {
        model = import::read_mesh(&location).map_err(unreadable)?;
        body.part.iter().try_for_each(|part| model.keep_parts(part.as_slice())).map_err(|fault| fault.under("part"))?;
    }
    let doubt = doubt_of_size(body, model.bounds().size().max());
    let lines = model.warning_of_lines().filter(|_| !seams::is_sewn_as_marked(body));
    warnings.extend(model.warnings.iter().chain(&lines).chain(&doubt).map(|warning| format!("{file}: {warning}")));
    let scale = body.scale() * body.units.map_or(1.0, |units| units.metres());
    for vertex in &mut model.mesh.vertices {
        *vertex =
            scale * if matches!(body.up, Some(Up::Z)) { Vector::new(vertex.x, vertex.z, -vertex.y) } else { *vertex };
    }
    Ok(model)
}

/// The body's `part` of a glTF file, or else all of it, when its nodes have these transforms.
fn part_of(gltf: &Gltf, globals: &[Matrix4<f64>], body: &Body) -> Checked<Model> {
    let named = body.part.as_ref().map(|part| gltf.pieces_named(part.as_slice())).transpose();
    let mut pieces = named.map_err(|fault| fault.under("part"))?.unwrap_or_else(|| gltf.all_pieces());
    if body.part.is_some() {
        // A mesh's loose edges are a piece of their own.
        let beside = |own: &&Piece| {
            own.mesh.triangles.is_empty() && pieces.iter().any(|other| other.place.node == own.place.node)
        };
        pieces = [pieces.clone(), gltf.all_pieces().into_iter().filter(beside).collect()].concat();
    }
    let skinning = gltf.skinning_of(&pieces).filter(|_| body.worn.is_some());
    let mut model = Model { skinning, ..gltf.model_of(&pieces, globals) };
    if body.part.is_some() {
        model.drop_unused_vertices();
    }
    model.checked().map_err(|fault| Fault::new("file", fault.cause))
}

/// The body's `part` of its wearer, as that starts but before it is placed.
fn cut_from(wearer: &Body, body: &Body, folder: &Location, wardrobe: &mut Wardrobe) -> Checked<Model> {
    let name = body.worn.as_ref().map_or("", |worn| &worn.by);
    let Assembly { costume, bones, nodes, .. } = character::generate(wearer, name, folder, wardrobe)?;
    let costume = costume.expect("a character has one");
    part_of(&costume.gltf, &costume.globals(|bone| bones[bone].pose(|node| nodes[node as usize].position)), body)
}

/// `extent` is its longest side, in the file's own units.
fn doubt_of_size(body: &Body, extent: f64) -> Option<String> {
    let scaled = extent * body.scale();
    if body.units.is_some() || PLAUSIBLE.contains(&extent) || PLAUSIBLE.contains(&scaled) {
        return None;
    }
    Some(if scaled < PLAUSIBLE.start {
        format!("it is only {:.2} mm across; raise its `scale`, or set `units` to \"m\" if that is right", scaled * 1e3)
    } else {
        format!(
            "it is {scaled:.0} m across; set `units` to \"mm\", \"cm\", \"in\" or \"ft\", or to \"m\" if that is right"
        )
    })
}

fn repair(body: &Body, model: &Model, warnings: &mut Vec<String>) -> Checked<Repaired> {
    let (file, repaired) = (body.file.as_deref().unwrap_or_default(), model.mesh.repaired());
    let is_sewn = matches!(body.sew, Some(Sew::Within(_)))
        || seams::is_sewn_as_marked(body) && !(model.lines.is_empty() && model.stitches.is_empty());
    let notable = repaired.report.iter().filter(|(_, what)| !(is_sewn && *what == Repaired::IN_PIECES));
    warnings.extend(notable.map(|(count, what)| format!("{file}: {count} {what}")));
    if repaired.mesh.triangles.is_empty() {
        return Err(Fault::new("file", format!("{file}: it has no face with any area, once its seams are joined")));
    }
    Ok(repaired)
}

/// The faces of the body's model, repaired.
pub fn surface(body: &Body, model: &Model, warnings: &mut Vec<String>) -> Checked<Mesh> {
    Ok(repair(body, model, warnings)?.mesh)
}

pub fn generate(body: &Body, folder: &Location, wardrobe: &mut Wardrobe) -> Checked<Assembly> {
    let mut warnings = Vec::new();
    let mut model = match wardrobe.donor(body, folder).cloned() {
        Some(wearer) => cut_from(&wearer, body, folder, wardrobe)?,
        None => read(body, folder, &mut warnings)?,
    };
    let keeps_tetrahedra = !model.tetrahedra.is_empty() && body.resolution.is_none() && body.sheet_key().is_none();
    let Made { mut assembly, mut seats, is_used } = if model.is_lines() {
        of_lines(body, &model)?
    } else if keeps_tetrahedra {
        of_tetrahedra(body, &model)?
    } else {
        of_faces(body, &model, &mut warnings)?
    };

    let node_of = |vertex: usize| is_used.get(vertex)?.then(|| seats.nearest_node(vertex));
    for group in model.groups.iter().filter(|group| !group.name.is_empty()) {
        let nodes = group.vertices.iter().filter_map(|&vertex| node_of(vertex as usize)).collect();
        assembly.sides.push((group.name.clone(), nodes));
    }
    assembly.paint = Paint::of(&model, node_of);
    let skinning = model.skinning.take().map(|Skinning { joints, shares: of_vertices }| {
        let mut shares = vec![Vec::new(); assembly.nodes.len()];
        for (vertex, own) in of_vertices.into_iter().enumerate() {
            node_of(vertex).into_iter().for_each(|node| shares[node as usize].clone_from(&own));
        }
        Arc::new(Skinning { joints, shares })
    });
    if let Some(file) = &body.detail {
        let (fine, mut coarse) = (Body { file: Some(file.clone()), part: None, ..body.clone() }, assembly.surface());
        let mut detail = read(&fine, folder, &mut warnings).map_err(|fault| Fault::new("detail", fault.cause))?;
        if wardrobe.donor(body, folder).is_some() {
            // The detail is modelled on the file's bind pose, and its wearer may start in another, at another size.
            let bound = read(body, folder, &mut Vec::new())?.mesh;
            let growth = (model.mesh.area() / bound.area()).sqrt();
            for (vertex, &place) in bound.vertices.iter().enumerate() {
                node_of(vertex).into_iter().for_each(|node| coarse.vertices[node as usize] = place * growth);
            }
            detail.mesh.vertices.iter_mut().for_each(|vertex| *vertex *= growth);
        }
        seats = Seats::Faces { seats: detail::seat(&detail.mesh.vertices, &coarse), faces: assembly.faces.clone() };
        model = detail;
    }
    assembly.warnings.splice(0..0, warnings);
    assembly.cover = Some(Cover {
        seats,
        triangles: model.mesh.triangles,
        appearance: Arc::new(model.appearance),
        unit: body.units.map_or(1.0, |units| units.metres()),
        z_up: matches!(body.up, Some(Up::Z)),
        objects: model.objects.into(),
        skinning,
    });
    Ok(assembly)
}

fn of_tetrahedra(body: &Body, model: &Model) -> Checked<Made> {
    let (assembly, nodes) = tetrahedra::generate(body, &model.mesh, &model.tetrahedra)?;
    let points: Vec<Vector> = assembly.nodes.iter().map(|node| node.position).collect();
    let seats = on_nodes(&model.mesh.vertices, &nodes, &points);
    Ok(Made { assembly, seats, is_used: nodes.iter().map(Option::is_some).collect() })
}

fn of_faces(body: &Body, model: &Model, warnings: &mut Vec<String>) -> Checked<Made> {
    let Repaired { mesh, vertex_of, open_edges, .. } = repair(body, model, warnings)?;
    let (assembly, seats) = match volume(body, &mesh, open_edges, warnings)? {
        Some(volume) => filling::fill(body, &mesh, volume, &model.mesh.vertices)?,
        None => {
            let seats = on_nodes(&model.mesh.vertices, &vertex_of, &mesh.vertices);
            let wefts = sheet::wefts(model, &mesh, &vertex_of);
            let stitches = seams::find(body, model, &mesh, &vertex_of)?;
            let mut sheet = sheet::of_mesh(body, mesh, &wefts)?;
            sheet.gear.stitches = stitches;
            (sheet, seats)
        }
    };
    Ok(Made { assembly, seats, is_used: vertex_of.iter().map(Option::is_some).collect() })
}

/// In m³, if it is to be a solid; `None` for a sheet.
fn volume(body: &Body, mesh: &Mesh, open_edges: usize, warnings: &mut Vec<String>) -> Checked<Option<f64>> {
    if open_edges == 0 {
        return Ok(body.sheet_key().is_none().then(|| mesh.volume()));
    }
    let refuse = |key: &str, need: &str| {
        let [x, y, z] = mesh.vertices[mesh.rim()[0][0] as usize].into();
        let holes = format!("{open_edges} edges are open, one at [{x:.3}, {y:.3}, {z:.3}] m");
        Fault::new(key, format!("needs {need}: {holes}. Close them, or remove the key to get a sheet"))
    };
    if body.pressure.is_some() {
        return Err(refuse("pressure", "a closed mesh, and this has holes"));
    }
    if body.sheet_key().is_some() {
        return Ok(None);
    }
    if let Some(key) = body.solid_key() {
        let volume = Some(Winding::of(mesh).volume()).filter(|&volume| volume > 0.0);
        return volume.map(Some).ok_or_else(|| refuse(key, "a mesh with an inside, and this has none"));
    }
    // Only a sheet can be worn or torn to any purpose.
    let volume = if body.worn.is_some() || body.tears { None } else { openings::volume_if_solid(mesh) };
    warnings.push(match volume {
        Some(_) => format!(
            "{open_edges} edges are open, and it is filled as a solid with holes; `solid: false` makes it a sheet"
        ),
        None => {
            format!("{open_edges} edges are open, so it is simulated as a sheet and not as a solid; `solid` decides")
        }
    });
    Ok(volume)
}

fn of_lines(body: &Body, model: &Model) -> Checked<Made> {
    if let Some(key) = body.solid_key().or(body.sheet_key()) {
        return Err(Fault::new(key, "needs a mesh that has faces, and this has only lines, which become ropes"));
    }
    let same = model.mesh.first_of_each();
    let mut lines: Vec<[u32; 2]> = model.lines.iter().map(|line| line.map(|end| same[end as usize])).collect();
    let mut seen = std::collections::HashSet::new();
    lines.retain(|&[a, b]| a != b && seen.insert(unordered([a, b])));
    if lines.is_empty() {
        return Err(Fault::new("file", "it has no faces, and no line of any length"));
    }
    let used = in_order(lines.as_flattened().to_vec());
    let node_of = |vertex: &u32| used.binary_search(vertex).ok().map(|node| node as u32);
    let points: Vec<Vector> = used.iter().map(|&vertex| model.mesh.vertices[vertex as usize]).collect();
    let lines: Vec<[u32; 2]> = lines.iter().map(|line| line.map(|end| node_of(&end).unwrap_or(0))).collect();
    let nodes: Vec<Option<u32>> = same.iter().map(node_of).collect();
    Ok(Made {
        assembly: rope::along(body, &points, &lines),
        seats: on_nodes(&model.mesh.vertices, &nodes, &points),
        is_used: nodes.iter().map(Option::is_some).collect(),
    })
}

/// Seats each vertex on its own node, or if it has none on the nearest of those that are at these `points`.
fn on_nodes(vertices: &[Vector], nodes: &[Option<u32>], points: &[Vector]) -> Seats {
    let nearest = std::cell::LazyCell::new(|| nearest_of(points));
    Seats::Nodes(vertices.iter().zip(nodes).map(|(&vertex, node)| node.unwrap_or_else(|| nearest(vertex))).collect())
}
