//! How heavy a filtered solid feels at some of its nodes.
//!
//! A link or a contact that moved only its own node would dent the solid, until that node's mass could hold the load back. So while
//! it is solved, the node has the effective mass that the filter gives it. The filter then shares its impulse out.

use nalgebra::Matrix3;

use super::matrix::Matrix;
use crate::engine::{Vector, Vectors};
use crate::geometry::Rng;

const POWER_ITERATIONS: usize = 5;

/// Those find too little of the nodes' response, and a constraint that expected too little would overshoot.
const SAFETY_FACTOR: f64 = 1.5;

/// With `masses` of each place in the store, in kg; and a `mode` as working space, which has room for each of the matrix's nodes.
pub struct Scales<'a> {
    pub matrix: &'a mut Matrix,
    pub masses: &'a [f64],
    pub mode: &'a mut [Vector],
    pub vectors: Vectors,
}

impl Scales<'_> {
    /// The effective mass of each of these nodes over its own, if all are loaded at once. They are known by their places among the
    /// matrix's, and there must be some. Power iteration finds the impulses on them that the filter passes best.
    pub fn mass_ratio(self, is_loaded: &[bool]) -> f64 {
        let (Self { matrix, masses, mode, vectors }, mut rng) = (self, Rng::new(0, 0));
        mode.fill_with(|| rng.direction(-1.0));
        let mut response = normalise(mode, is_loaded, matrix.free_nodes().map(|node| masses[node]));
        for _ in 0..POWER_ITERATIONS {
            matrix.filter(mode, Matrix3::identity(), vectors);
            response = normalise(mode, is_loaded, matrix.free_nodes().map(|node| masses[node]));
        }
        (SAFETY_FACTOR * response).recip().max(1.0)
    }
}

/// Keeps only the loaded nodes' part of a mode, and scales that to a mass-weighted norm of 1. Returns what its norm was.
fn normalise(mode: &mut [Vector], is_loaded: &[bool], masses: impl Iterator<Item = f64>) -> f64 {
    mode.iter_mut().zip(is_loaded).filter(|(_, is_loaded)| !**is_loaded).for_each(|(part, _)| *part = Vector::zeros());
    let norm = mode.iter().zip(masses).map(|(part, mass)| mass * part.norm_squared()).sum::<f64>().sqrt();
    mode.iter_mut().for_each(|part| *part /= norm);
    norm
}
