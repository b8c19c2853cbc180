//! Fills a mesh with a coarse lattice, whose outer nodes are drawn to its surface.

mod drawing;
mod grid;
mod voxels;

use std::collections::{BTreeMap, BTreeSet};

use grid::Grid;
use voxels::Lattice;

use super::assembly::{Assembly, Element};
use super::cover::Seats;
use super::material::Material;
use crate::error::{Checked, Fault};
use crate::geometry::{Cell, Mesh, Moments, Vector, Winding, unordered};
use crate::rig::Body;

/// However little of a cell is inside, it counts for this share, so that it holds its neighbours.
const LEAST_FILL: f64 = 0.125;

/// The solid, and where each of these `vertices` sits in it. Both they and the mesh are in m, and scaled. `volume` is in m³, and
/// counts twice where closed pieces overlap.
pub fn fill(body: &Body, mesh: &Mesh, volume: f64, vertices: &[Vector]) -> Checked<(Assembly, Seats)> {
    let grid = Grid::around(body, mesh, volume)?;
    let in_cells = |&vertex: &Vector| grid.in_cells(vertex);
    let surface = Mesh { vertices: mesh.vertices.iter().map(in_cells).collect(), triangles: mesh.triangles.clone() };
    let too_thin =
        || Fault::new("resolution", "the mesh is too thin to fill; raise it, or give it a `material` for a sheet");
    if grid.is_flat() || volume < 1e-6 * grid.cell_volume() {
        return Err(too_thin());
    }
    let winding = Winding::of(&surface);
    let mut lattice = Some(Lattice::inside(&surface, &winding, grid.counts))
        .filter(|own| !own.cells.is_empty())
        .ok_or_else(too_thin)?;
    drawing::draw(&mut lattice, &surface, &winding, grid.edges);

    let element = |&nodes: &[u32; 8]| {
        let cell = Cell::new(lattice.corners(nodes));
        let inside = cell.points().filter(|&(point, _)| winding.at(point).abs() > 0.5).map(|(_, volume)| volume);
        Element { fill: (inside.sum::<f64>() / cell.volume()).clamp(LEAST_FILL, 1.0), ..Element::whole(nodes) }
    };
    let cells: Vec<Element> = lattice.cells.iter().map(element).collect();
    let mut assembly = Assembly::new(body, 0.0);
    lattice.nodes.iter().for_each(|&node| _ = assembly.node(grid.in_metres(node), 0.0));
    lattice.squares.iter().for_each(|&square| assembly.quad(square));

    let moments = if mesh.open_edges() == 0 && lattice.overlap == 0.0 || lattice.moments.volume < 1.0 {
        Moments::of_mesh(mesh).with_volume(volume)
    } else {
        let volume = volume - lattice.overlap * grid.cell_volume();
        lattice.moments.mapped(grid.edges, grid.origin).with_volume(volume.max(LEAST_FILL * grid.cell_volume()))
    };
    let material = Material::new(body, moments, libm::cbrt(grid.cell_volume()));
    // Each cell's edges, and the diagonals of its faces.
    let pairs = || (0..8_usize).flat_map(|a| (0..a).map(move |b| (a, b))).filter(|(a, b)| a ^ b != 7);
    let links = lattice.cells.iter().flat_map(|cell| pairs().map(|(a, b)| unordered([cell[a], cell[b]])));
    BTreeSet::from_iter(links).into_iter().for_each(|[a, b]| assembly.link(a, b, material.spring()));
    material.fill(&mut assembly, cells);
    assembly.volume = Some(moments.volume);

    let mut nearest = BTreeMap::new();
    let seats = vertices.iter().map(in_cells).map(|vertex| {
        let own = voxels::place_of(vertex, grid.counts);
        lattice.seat(*nearest.entry(own).or_insert_with(|| lattice.nearest_cell(own)), vertex)
    });
    let seats = seats.collect();
    Ok((assembly, Seats::Cells { cells: lattice.cells, seats }))
}
