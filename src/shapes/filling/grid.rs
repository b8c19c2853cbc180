//! Chooses the grid that a mesh is filled on: how it is turned, and how fine it is.

use nalgebra::Matrix3;

use crate::error::Checked;
use crate::geometry::{Bounds, Mesh, Vector, area_normal, axes_toward, cube, turn_about};
use crate::rig::Body;
use crate::shapes::size::{Size, resolution};

/// The file's own axes are kept unless others give a box of under this share of their volume.
const TIGHTER: f64 = 0.7;

/// Axes are tried along the sides of this many of the largest triangles, and judged by about this many vertices.
const TRIED_TRIANGLES: usize = 8;
const JUDGING_VERTICES: usize = 2000;

/// By default, there are at least this many cells along the longest side; and more where that would leave a wall with few across it,
/// up to about this many in all.
const FEWEST_ALONG: f64 = 11.0;
const MOST_CELLS: f64 = 800.0;

pub struct Grid {
    /// Its lowest corner, and a cell's edges, in m.
    pub origin: Vector,
    pub edges: Matrix3<f64>,
    inverse_edges: Matrix3<f64>,
    /// Of cells along each axis.
    pub counts: Vector,
}

impl Grid {
    /// `volume` is the mesh's, in m³.
    pub fn around(body: &Body, mesh: &Mesh, volume: f64) -> Checked<Self> {
        let axes = tightest_axes(mesh);
        let bounds = Bounds::around(mesh.vertices.iter().map(|vertex| axes.tr_mul(vertex)));
        let longest = bounds.size().max();
        let side = match body.resolution {
            Some(_) => longest / f64::from(resolution::<1>(body)?[0] - 1),
            None => usual_side(longest, volume, mesh.area()),
        };
        let counts = (bounds.size() / side).map(|count| count.round().max(1.0));
        if body.resolution.is_some() {
            Size::of_lattice(counts.add_scalar(1.0).into()).checked("resolution")?.affordable("resolution")?;
        }
        let sides = bounds.size().component_div(&counts);
        Ok(Self {
            origin: axes * bounds.low,
            edges: axes * Matrix3::from_diagonal(&sides),
            inverse_edges: Matrix3::from_diagonal(&sides.map(f64::recip)) * axes.transpose(),
            counts,
        })
    }

    pub fn in_cells(&self, point: Vector) -> Vector {
        self.inverse_edges * (point - self.origin)
    }

    pub fn in_metres(&self, point: Vector) -> Vector {
        self.origin + self.edges * point
    }

    /// In m³.
    pub fn cell_volume(&self) -> f64 {
        self.edges.determinant()
    }

    pub fn is_flat(&self) -> bool {
        let sides = Vector::from_fn(|axis, _| self.edges.column(axis).norm());
        sides.min() <= 1e-6 * sides.max()
    }
}

/// Of a cell, in m, for a solid of this length, volume and area.
fn usual_side(longest: f64, volume: f64, area: f64) -> f64 {
    // This puts three cells across a rod, and more than one across a wall.
    let mut side = (1.5 * volume / area).max(1e-3 * longest);
    // Cells that the surface cuts are about half outside.
    while volume / cube(side) + 0.5 * area / (side * side) > MOST_CELLS {
        side *= 1.02;
    }
    side.min(longest / FEWEST_ALONG)
}

/// So that a bar which lies askew in its file is filled as one that lies straight.
fn tightest_axes(mesh: &Mesh) -> Matrix3<f64> {
    let judges: Vec<Vector> =
        mesh.vertices.iter().copied().step_by(mesh.vertices.len().div_ceil(JUDGING_VERTICES)).collect();
    let volume = |axes: &Matrix3<f64>| Bounds::around(judges.iter().map(|vertex| axes.tr_mul(vertex))).size().product();
    let tighter = |a: Matrix3<f64>, b: Matrix3<f64>| if volume(&b) < volume(&a) * (1.0 - 1e-9) { b } else { a };

    let mut triangles: Vec<[Vector; 3]> = mesh.corners().collect();
    triangles.sort_by_cached_key(|&corners| std::cmp::Reverse(area_normal(corners).norm().to_bits()));
    let along_sides = triangles.iter().take(TRIED_TRIANGLES).flat_map(|&corners @ [a, b, c]| {
        [b - a, c - b, a - c].map(|side| axes_toward(side, area_normal(corners)).to_rotation_matrix().into_inner())
    });
    let mut best = along_sides.fold(Matrix3::identity(), tighter);
    // A compass search, in ever smaller turns.
    for degrees in (0..40).map(|step| 20.0 * libm::exp2(-0.25 * f64::from(step))) {
        let turns = (0..3).flat_map(|axis| [-degrees, degrees].map(|angle| turn_about(Vector::ith(axis, angle))));
        best = turns.fold(best, |best, turn| tighter(best, best * turn.to_rotation_matrix()));
    }
    if volume(&best) < TIGHTER * volume(&Matrix3::identity()) { best } else { Matrix3::identity() }
}
