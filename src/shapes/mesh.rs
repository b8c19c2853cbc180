//! A soft body from a triangle mesh. Its vertices are nodes; if it is closed, they are tied to a
//! lattice that fills it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::assembly::{Assembly, Spring, check_node_count, resolution};
use super::cloth::MASS_PER_AREA;
use super::lattice::NEIGHBOURS;
use super::material::Material;
use crate::error::{Checked, Fault};
use crate::geometry::{Bounds, Mesh, Vector};
use crate::import;
use crate::rig::Body;

/// How many nodes of the lattice hold each vertex. Three would do, if they were never in line.
const HOLDS: usize = 5;

/// The share of a solid's mass that is in its vertices.
const SURFACE_MASS: f64 = 0.4;

type Edges = BTreeMap<[u32; 2], Vec<u32>>;

/// `folder` is what the body's file is relative to.
pub fn generate(body: &Body, folder: &Path) -> Checked<Assembly> {
    let file = body.file.as_ref().ok_or_else(|| Fault::new("", "a mesh needs a `file`, the path of an OBJ file"))?;
    let read = import::read_mesh(&folder.join(file)).map_err(|error| Fault::new("file", error.to_string()))?;
    let mut mesh = read.welded();
    mesh.vertices.iter_mut().for_each(|vertex| *vertex *= body.scale());
    let edges = mesh.edges();
    let open_edges = edges.values().filter(|corners| corners.len() % 2 == 1).count();
    let mut assembly = if open_edges == 0 { solid(body, &mesh, &edges)? } else { sheet(body, &mesh, &edges)? };

    for (count, what) in [
        (
            read.vertices.len() - mesh.vertices.len(),
            "vertices were merged with others at the same point, or were unused",
        ),
        (read.triangles.len() - mesh.triangles.len(), "repeated or collapsed triangles were dropped"),
        (open_edges, "edges are open, so it is simulated as a sheet and not as a solid"),
    ] {
        assembly.warnings.extend((count > 0).then(|| format!("{file}: {count} {what}")));
    }
    assembly.faces = mesh.triangles;
    Ok(assembly)
}

/// The pairs of corners that face each other across an edge. A link between them resists folding.
fn across_edges(edges: &Edges) -> BTreeSet<[u32; 2]> {
    let pairs = edges.values().filter_map(|corners| <[u32; 2]>::try_from(&corners[..]).ok());
    pairs.map(|[a, b]| [a.min(b), a.max(b)]).filter(|pair| !edges.contains_key(pair)).collect()
}

/// Each vertex's share of the surface, so that a finely modelled head is not the heavier for it.
/// None gets less than a fifth of the mean, since uneven masses take more substeps.
fn area_shares(mesh: &Mesh) -> impl Iterator<Item = f64> {
    let mut areas = vec![0.0; mesh.vertices.len()];
    for (triangle, area) in mesh.triangles.iter().zip(mesh.areas()) {
        triangle.iter().for_each(|&corner| areas[corner as usize] += area / 3.0);
    }
    let least = 0.2 * mesh.area() / areas.len() as f64;
    let total: f64 = areas.iter().map(|area| area.max(least)).sum();
    areas.into_iter().map(move |area| area.max(least) / total)
}

fn sheet(body: &Body, mesh: &Mesh, edges: &Edges) -> Checked<Assembly> {
    /// The stiffness against folding, as the angular frequency of one node on it, in 1/s.
    const FOLDING: f64 = 60.0;
    let solid_keys = [
        ("density", body.density.is_some()),
        ("youngs_modulus", body.youngs_modulus.is_some()),
        ("resolution", body.resolution.is_some()),
    ];
    if let Some((key, _)) = solid_keys.into_iter().find(|&(_, given)| given) {
        return Err(Fault::new(
            key,
            "is for solids, but the mesh has holes; close them, or remove the key to get a sheet",
        ));
    }
    let mass = body.mass.unwrap_or(MASS_PER_AREA * mesh.area() / (body.scale() * body.scale()));
    let node_mass = mass / mesh.vertices.len() as f64;
    let mut assembly = Assembly::new(body, 0.0);
    for &vertex in &mesh.vertices {
        assembly.node(vertex, node_mass);
    }
    let folding = Spring::damped(node_mass * FOLDING * FOLDING, node_mass, body);
    edges.keys().for_each(|&[a, b]| assembly.link(a, b, Spring::stated(node_mass, body)));
    across_edges(edges).into_iter().for_each(|[a, b]| assembly.link(a, b, folding));
    Ok(assembly)
}

fn solid(body: &Body, mesh: &Mesh, edges: &Edges) -> Checked<Assembly> {
    let [across] = resolution(body, 16)?;
    check_node_count(u64::from(across).pow(3))?;
    let Bounds { low, high } = mesh.bounds();
    // By default, a coarse surface gets a coarse filling: about one node for each vertex.
    let matching = (mesh.area() / mesh.vertices.len() as f64).sqrt().min((high - low).min() / 3.0);
    let spacing = ((high - low).max() / f64::from(across)).max(if body.resolution.is_some() { 0.0 } else { matching });
    let margin = (high - low).map(|extent| 0.5 * (extent - spacing * ((extent / spacing).round() - 1.0)));
    let inside = mesh.grid_inside(low + margin, spacing);
    if inside.len() < HOLDS {
        return Err(Fault::new(
            "resolution",
            format!("the mesh is too thin to fill at {across} nodes across; raise it"),
        ));
    }

    // Triangles that wind both ways spoil the exact volume, but not the count of points.
    let counted = inside.len() as f64 * spacing * spacing * spacing;
    let volume = Some(mesh.volume()).filter(|volume| (0.6..1.6).contains(&(volume / counted))).unwrap_or(counted);
    let material = Material::new(body, volume);
    let mut assembly = Assembly::new(body, 0.0);
    let mut add = |position: &Vector, mass: f64| assembly.node(*position, mass);
    let inner_mass = material.mass * (1.0 - SURFACE_MASS) / inside.len() as f64;
    let shares = mesh.vertices.iter().zip(area_shares(mesh));
    let vertices: Vec<u32> = shares.map(|(vertex, share)| add(vertex, material.mass * SURFACE_MASS * share)).collect();
    let lattice: BTreeMap<[i32; 3], u32> =
        inside.iter().map(|(&place, point)| (place, add(point, inner_mass))).collect();

    for (place, &node) in &lattice {
        for step in NEIGHBOURS {
            if let Some(&other) = lattice.get(&[0, 1, 2].map(|axis| place[axis] + step[axis])) {
                assembly.link(node, other, material.spring(spacing, 1.0));
            }
        }
    }
    // Many light vertices on weak springs act like a few heavy ones on strong springs.
    let mut link = |[a, b]: [u32; 2]| {
        let lighter = assembly.nodes[a as usize].mass.min(assembly.nodes[b as usize].mass);
        assembly.link(a, b, material.spring(spacing, (lighter / inner_mass).min(1.0)));
    };
    edges.keys().copied().chain(across_edges(edges)).for_each(&mut link);
    for (vertex, position) in vertices.into_iter().zip(&mesh.vertices) {
        for node in nearest(&lattice, (position - low - margin) / spacing) {
            link([vertex, node]);
        }
    }
    Ok(assembly)
}

/// The `HOLDS` nodes of the lattice that are nearest to a point, given in cells.
fn nearest(lattice: &BTreeMap<[i32; 3], u32>, point: Vector) -> impl Iterator<Item = u32> {
    let [[x, y, z]] = point.map(|part| part.round() as i32).data.0;
    let mut found = Vec::new();
    let mut reach = 1;
    while found.len() < HOLDS {
        reach *= 2;
        let rows = (x - reach..=x + reach).flat_map(|x| (y - reach..=y + reach).map(move |y| (x, y)));
        let near = rows.flat_map(|(x, y)| lattice.range([x, y, z - reach]..=[x, y, z + reach]));
        found = near.map(|(place, &node)| ((Vector::from(place.map(f64::from)) - point).norm(), node)).collect();
    }
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    found.into_iter().take(HOLDS).map(|(_, node)| node)
}
