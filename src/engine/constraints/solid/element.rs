//! An element at rest: a tetrahedron, or a hexahedron with one point of integration (Flanagan and Belytschko 1981).
//!
//! Its shape is described by *modes*, each a weighted sum of its corners' positions. The first three are the columns of its mean
//! deformation gradient. The other four are its hourglass modes, ηζ, ζξ, ξη and ξηζ, which bend and twist it; no linear motion has any.

use nalgebra::Matrix3;

use super::law::{Moduli, bend};
use crate::engine::Vector;
use crate::engine::simd::Triple;
use crate::geometry::{Cell, axes_toward};

pub const MODES: usize = 7;

/// Of the shear modulus: Young's modulus is never more.
const STRESS_PER_STRAIN: f64 = 3.0;

#[derive(Clone)]
pub struct Element {
    /// A tetrahedron repeats its first, with no weight.
    pub nodes: [u32; 8],
    /// For each corner: its weight in the gradient's columns, in 1/m; and in the hourglass modes.
    pub gradients: [Vector; 8],
    pub hourglass: [[f64; 4]; 8],
    /// Its own axes at rest, along which the gradient is taken.
    pub axes: Matrix3<f64>,
    /// One over half its extent along each of those, in 1/m.
    pub inverse_halves: Vector,
    /// Of the material in it, in m³.
    pub volume: f64,
}

/// How an element lies.
#[derive(Clone, Copy)]
pub struct Attitude {
    pub axes: Matrix3<f64>,
    /// Of its deformation gradient.
    pub cofactor: Matrix3<f64>,
    /// The magnitude of its strain.
    pub strain: f64,
}

impl Element {
    pub fn at_rest(&self) -> Attitude {
        Attitude { axes: self.axes, cofactor: self.axes, strain: 0.0 }
    }

    /// The material `fill`s this share of a cell, whose corners are these `nodes`.
    pub fn new(cell: &Cell, nodes: &[u32], fill: f64) -> Self {
        let edges = cell.mean_edges();
        let axes = axes_toward(edges.column(0).into(), edges.column(1).into()).to_rotation_matrix().into_inner();
        let (gradients, corners) = (cell.mean_gradients(), cell.corners());
        // Its third edge is against the third of those axes, if it is left-handed.
        let hand = Vector::new(1.0, 1.0, edges.determinant().signum());
        let mut hourglass = [[0.0; 4]; 8];
        for mode in (0..4).filter(|_| corners.len() == 8) {
            let pattern = |corner: usize| {
                let signs = Cell::signs(corner).component_mul(&hand);
                signs.product() * signs.get(mode).unwrap_or(&1.0) / 8.0
            };
            // What a linear motion would give is taken out.
            let at_rest: Vector = (0..8).map(|corner| (corners[corner] - corners[0]) * pattern(corner)).sum();
            (0..8).for_each(|corner| hourglass[corner][mode] = pattern(corner) - at_rest.dot(&gradients[corner]));
        }
        Self {
            nodes: std::array::from_fn(|corner| *nodes.get(corner).unwrap_or(&nodes[0])),
            gradients: gradients.map(|gradient| axes.tr_mul(&gradient)),
            hourglass,
            axes,
            inverse_halves: Vector::from_fn(|axis, _| 2.0 / edges.column(axis).norm()),
            volume: cell.volume() * fill,
        }
    }

    pub fn weight(&self, corner: usize, mode: usize) -> f64 {
        if mode < 3 { self.gradients[corner][mode] } else { self.hourglass[corner][mode - 3] }
    }

    /// How much of a corner's stiffness is this element's, in proportion.
    pub fn grip(&self, corner: usize) -> f64 {
        self.volume * self.gradients[corner].norm_squared()
    }

    /// Visits the 3×3 block of its stiffness, in N/m, for each pair of corners in one order.
    pub fn stiffness(
        &self,
        moduli: Moduli,
        Attitude { axes, cofactor, strain }: Attitude,
        mut visit: impl FnMut([usize; 2], Matrix3<f64>),
    ) {
        let (turned, faces) = (self.gradients.map(|own| axes * own), self.gradients.map(|own| cofactor * own));
        let (shear, lame) = (f64::from(moduli.shear), f64::from(moduli.lame));
        let of_modes = self.hourglass_stiffness(moduli);
        for a in (0..8).filter(|&a| self.grip(a) > 0.0) {
            let of_corner =
                of_modes.map(|row| (0..4).map(|mode| row[mode] * self.hourglass[a][mode]).sum::<Matrix3<f64>>());
            let of_corner = of_corner.map(|block| axes * block.transpose() * axes.transpose());
            for b in (0..=a).filter(|&b| self.grip(b) > 0.0) {
                let along = Matrix3::from_diagonal_element(turned[a].dot(&turned[b]));
                // A stress stiffens it against turning, as a string's tension does. This is a bound on that (Tournier et al. 2015).
                let geometric = along * (STRESS_PER_STRAIN * strain);
                let shearing = (turned[b] * turned[a].transpose() + along + geometric) * shear;
                let swelling = faces[a] * faces[b].transpose() * lame;
                let bending: Matrix3<f64> = (0..4).map(|mode| of_corner[mode] * self.hourglass[b][mode]).sum();
                visit([a, b], (shearing + swelling + bending) * self.volume);
            }
        }
    }

    /// The stress in each hourglass mode for a unit of each, along its own axes.
    fn hourglass_stiffness(&self, moduli: Moduli) -> [[Matrix3<f64>; 4]; 4] {
        let (mut blocks, inverse_halves) = ([[Matrix3::zeros(); 4]; 4], Triple::splat((), self.inverse_halves.cast()));
        for (moved, axis) in (0..4).flat_map(|mode| (0..3).map(move |axis| (mode, axis))) {
            let mut modes = [Triple::<f32>::zero(()); 4];
            modes[moved] = Triple::splat((), Vector::ith(axis, 1.0).cast());
            for (row, stress) in blocks.iter_mut().zip(bend((), modes, inverse_halves, moduli)) {
                row[moved].set_column(axis, &stress.widened());
            }
        }
        blocks
    }
}
