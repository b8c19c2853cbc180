//! Fills a mesh with a coarse lattice, whose outer nodes are drawn to its surface.

use std::collections::{BTreeMap, BTreeSet};

use nalgebra::Matrix3;

use super::assembly::Assembly;
use super::cover::Seats;
use super::material::Material;
use super::size::{Size, resolution};
use crate::error::{Checked, Fault};
use crate::geometry::{Bounds, Mesh, Tree, Vector, closest, cube};
use crate::rig::Body;

/// A cell is sampled at this many points along each side.
const SAMPLES: i32 = 3;

/// A cell is kept if this share of it is inside, and counts for at least that in mass and stiffness.
const FULL_ENOUGH: f64 = 0.33;

/// An outer node moves to the surface by up to this many cells...
const FURTHEST_DRAW: f64 = 0.8;
/// ...but by less if that would leave a corner or a cell with under these shares of its volume.
const THINNEST: (f64, f64) = (0.02, 0.25);

/// A mesh that reaches this many cells beyond the lattice gets a warning.
const OVERHANG: i32 = 2;

/// In the grid: a cell's place, which is also that of its lowest corner.
type Place = [i32; 3];

fn offset(place: Place, corner: usize) -> Place {
    [0, 1, 2].map(|axis| place[axis] + (corner >> axis & 1) as i32)
}

/// The places that are within `reach` of one along every axis.
fn around([x, y, z]: Place, reach: i32) -> impl Iterator<Item = Place> {
    (x - reach..=x + reach)
        .flat_map(move |x| (y - reach..=y + reach).flat_map(move |y| (z - reach..=z + reach).map(move |z| [x, y, z])))
}

fn point(place: Place) -> Vector {
    Vector::from(place.map(f64::from))
}

/// Lengths are in cells.
struct Lattice {
    /// Each with its place among them all, and the share of it that is inside.
    places: BTreeMap<Place, (u32, f64)>,
    cells: Vec<[u32; 8]>,
    nodes: Vec<Vector>,
    /// Each anticlockwise from outside.
    squares: Vec<[u32; 4]>,
    /// The volume that the mesh counts more than once, where its pieces pass through each other.
    overlap: f64,
}

/// The solid, and where each of these `vertices` sits in it. Both they and the mesh are in m, and scaled. `volume` is in m³, and
/// counts twice where closed pieces overlap.
pub fn fill(body: &Body, mesh: &Mesh, volume: f64, vertices: &[Vector]) -> Checked<(Assembly, Seats)> {
    let ([across], bounds) = (resolution(body)?, mesh.bounds());
    let counts = (bounds.size() / bounds.size().max() * f64::from(across - 1)).map(|count| count.round().max(1.0));
    Size::of_lattice(counts.add_scalar(1.0).into()).checked("resolution")?.affordable("resolution")?;
    let cell_size = bounds.size().component_div(&counts);
    let in_cells = |vertex: &Vector| (vertex - bounds.low).component_div(&cell_size);
    let surface = Mesh { vertices: mesh.vertices.iter().map(in_cells).collect(), triangles: mesh.triangles.clone() };
    let lattice = (cell_size.min() > 1e-6 * cell_size.max())
        .then(|| Lattice::inside(&surface))
        .filter(|lattice| !lattice.cells.is_empty());
    let thin = || {
        Fault::new(
            "resolution",
            format!(
                "the mesh is too thin to fill at {across} nodes across; raise it, or give it a `material` for a sheet"
            ),
        )
    };
    let mut lattice = lattice.ok_or_else(thin)?;
    lattice.draw_to(&surface);

    let volume = (volume - lattice.overlap * cell_size.product()).max(FULL_ENOUGH * cell_size.product());
    let (material, mut assembly) = (Material::new(body, volume), Assembly::new(body, 0.0));
    assembly.volume = Some(volume);
    lattice.nodes.iter().for_each(|node| _ = assembly.node(bounds.low + node.component_mul(&cell_size), 0.0));
    let (mut shares, total) =
        (BTreeMap::<[u32; 2], f64>::new(), lattice.places.values().map(|cell| cell.1).sum::<f64>());
    for (cell, &(_, share)) in lattice.cells.iter().zip(lattice.places.values()) {
        cell.iter().for_each(|&node| assembly.nodes[node as usize].mass += material.mass * share / (8.0 * total));
        // An edge is in four cells, and a face's diagonal in two.
        for (a, b) in (0..8_usize).flat_map(|a| (0..a).map(move |b| (a, b))).filter(|(a, b)| a ^ b != 7) {
            *shares.entry([cell[a].min(cell[b]), cell[a].max(cell[b])]).or_default() +=
                0.25 * share * f64::from((a ^ b).count_ones());
        }
    }
    shares
        .into_iter()
        .for_each(|([a, b], share)| assembly.link(a, b, material.spring(libm::cbrt(cell_size.product()), share)));
    lattice.squares.iter().for_each(|&square| assembly.quad(square));
    assembly.cells.extend(lattice.cells.iter().filter(|_| material.incompressible));

    let (mut nearest, mut overhang) = (BTreeMap::new(), 0);
    let seats = vertices.iter().map(in_cells).map(|vertex| {
        let own = vertex.zip_map(&counts, |part, count| part.floor().clamp(0.0, count - 1.0) as i32).into();
        let (place, reach) = *nearest.entry(own).or_insert_with(|| lattice.nearest_cell(own));
        overhang = overhang.max(reach);
        (lattice.places[&place].0, lattice.weights(place, vertex))
    });
    let seats = seats.collect();
    let advice = "thin parts of the mesh are outside its lattice, and only ride along; raise `resolution` to fill them";
    assembly.warnings.extend((overhang >= OVERHANG).then(|| advice.to_owned()));
    Ok((assembly, Seats::Cells { cells: lattice.cells, seats }))
}

impl Lattice {
    fn inside(surface: &Mesh) -> Self {
        let (mut shares, step) = (BTreeMap::<Place, f64>::new(), f64::from(SAMPLES).recip());
        let mut overlap = 0.0;
        for (sample, pieces) in surface.grid_inside(Vector::repeat(0.5 * step), step) {
            overlap += f64::from(pieces - 1) * cube(step);
            *shares.entry(sample.map(|index| index.div_euclid(SAMPLES))).or_default() += cube(step);
        }
        // A part that is thinner than a cell is kept too, with whatever joins it to the rest.
        let is_full = |place: Place| shares.get(&place).is_some_and(|&share| share > FULL_ENOUGH);
        let thin: BTreeSet<Place> = shares.keys().copied().filter(|&place| !around(place, 1).any(is_full)).collect();
        let kept =
            shares.iter().filter(|&(&place, _)| is_full(place) || around(place, 1).any(|other| thin.contains(&other)));
        let places: BTreeMap<Place, _> =
            kept.zip(0..).map(|((&place, share), index)| (place, (index, share.max(FULL_ENOUGH)))).collect();

        let corners: BTreeSet<Place> =
            places.keys().flat_map(|&place| (0..8).map(move |corner| offset(place, corner))).collect();
        let numbers: BTreeMap<Place, u32> = corners.iter().copied().zip(0..).collect();
        let cells: Vec<[u32; 8]> =
            places.keys().map(|&place| std::array::from_fn(|corner| numbers[&offset(place, corner)])).collect();
        let mut squares = Vec::new();
        for (place, cell) in places.keys().zip(&cells) {
            for (side, square) in Mesh::CUBOID_SIDES.into_iter().enumerate() {
                let mut beyond = *place;
                beyond[side / 2] += if side % 2 == 0 { -1 } else { 1 };
                squares.extend((!places.contains_key(&beyond)).then(|| square.map(|corner| cell[corner as usize])));
            }
        }
        Self { places, cells, nodes: corners.into_iter().map(point).collect(), squares, overlap }
    }

    /// Moves the outer nodes toward the nearest points of the surface.
    fn draw_to(&mut self, surface: &Mesh) {
        let triangles: Vec<[Vector; 3]> = surface.corners().collect();
        let ((tree, leaves), mut boxes) =
            (Tree::new(&triangles.iter().map(|corners| corners.iter().sum()).collect::<Vec<_>>(), 8), Vec::new());
        let in_leaf = |leaf: usize| leaves[leaf].iter().map(|&triangle| triangles[triangle as usize]);
        tree.fit(&mut boxes, |leaf| Bounds::around(in_leaf(leaf).flatten()));
        let (start, mut draws) = (self.nodes.clone(), vec![Vector::zeros(); self.nodes.len()]);
        for node in self.squares.as_flattened().iter().map(|&node| node as usize).collect::<BTreeSet<_>>() {
            let best = std::cell::Cell::new(None::<Vector>);
            let reach = || best.get().map_or(3_f64.sqrt(), |way| way.norm());
            tree.with(&boxes).leaves(
                &|bounds| bounds.overlaps(&Bounds::at(start[node]).padded(reach())),
                &mut |leaf| {
                    for corners in in_leaf(leaf) {
                        let way = Matrix3::from_columns(&corners)
                            * Vector::from(closest::on_triangle(start[node], corners))
                            - start[node];
                        if way.norm() < reach() {
                            best.set(Some(way));
                        }
                    }
                },
            );
            draws[node] = best.get().unwrap_or_default().cap_magnitude(FURTHEST_DRAW);
        }
        loop {
            self.nodes = start.iter().zip(&draws).map(|(node, draw)| node + draw).collect();
            let crushed: BTreeSet<u32> =
                self.cells.iter().filter(|cell| self.is_crushed(cell)).flatten().copied().collect();
            if crushed.is_empty() {
                return;
            }
            crushed.into_iter().for_each(|node| draws[node as usize] *= 0.9);
        }
    }

    fn is_crushed(&self, cell: &[u32; 8]) -> bool {
        let corners = cell.map(|node| self.nodes[node as usize]);
        let at_corner = |corner: usize| {
            Matrix3::from_columns(&[1, 2, 4].map(|axis| corners[corner | axis] - corners[corner & !axis]))
        };
        let mean = (0..8).map(at_corner).sum::<Matrix3<f64>>() / 8.0;
        (0..8).any(|corner| at_corner(corner).determinant() < THINNEST.0) || mean.determinant() < THINNEST.1
    }

    /// The place of the cell that is nearest to a place, and how many cells away it is.
    fn nearest_cell(&self, own: Place) -> (Place, i32) {
        let distance = |place: &Place| (0..3).map(|axis| i64::from(place[axis] - own[axis]).pow(2)).sum::<i64>();
        let near = around(own, 1).filter(|place| self.places.contains_key(place)).min_by_key(distance);
        let place = near.or_else(|| self.places.keys().copied().min_by_key(distance)).unwrap_or(own);
        (place, (0..3).map(|axis| (place[axis] - own[axis]).abs()).max().unwrap_or(0))
    }

    /// The weights on a cell's corners that give a point: trilinear within the cell, and linear beyond it.
    fn weights(&self, place: Place, target: Vector) -> [f32; 8] {
        let corners = self.cells[self.places[&place].0 as usize].map(|node| self.nodes[node as usize]);
        let signs = |corner: usize| point(offset([0; 3], corner)) * 2.0 - Vector::repeat(1.0);
        let edges: Matrix3<f64> = (0..8).map(|corner| corners[corner] * signs(corner).transpose() * 0.25).sum();
        let (inverse, mut within, mut beyond) =
            (edges.try_inverse().unwrap_or_default(), Vector::zeros(), target - point(place));
        let trilinear = |within: Vector, corner: usize| {
            (within.add_scalar(-0.5).component_mul(&signs(corner))).add_scalar(0.5).product()
        };
        for _ in 0..4 {
            within = (within + beyond).map(|part| part.clamp(0.0, 1.0));
            beyond =
                inverse * (target - (0..8).map(|corner| corners[corner] * trilinear(within, corner)).sum::<Vector>());
        }
        std::array::from_fn(|corner| (trilinear(within, corner) + 0.25 * beyond.dot(&signs(corner))) as f32)
    }
}
