use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use super::{Mesh, Vector, across};

/// The form of a collider, around its own origin. Lengths are in m.
#[derive(Clone, Debug)]
pub enum Shape {
    /// Solid behind the unit normal.
    Plane {
        normal: Vector,
    },
    Sphere {
        radius: f64,
    },
    /// `tip` is the centre of one end.
    Capsule {
        tip: Vector,
        radius: f64,
    },
    Box {
        size: Vector,
    },
    /// Has two sides, and no inside.
    Mesh(Arc<Mesh>),
}

/// A round shape's mesh has this many sides, and half as many from pole to pole.
const SIDES: u32 = 48;

impl Shape {
    /// Wound anticlockwise from outside. A plane is cut to a square of this side, in m.
    pub fn to_mesh(&self, plane_side: f64) -> Mesh {
        match *self {
            Self::Plane { normal } => {
                let [u, v] = across(normal).map(|axis| axis * (0.5 * plane_side));
                Mesh { vertices: vec![-u - v, u - v, u + v, v - u], triangles: vec![[0, 1, 2], [0, 2, 3]] }
            }
            Self::Sphere { radius } => capsule(Vector::zeros(), radius),
            Self::Capsule { tip, radius } => capsule(tip, radius),
            Self::Box { size } => Mesh::cuboid(size),
            Self::Mesh(ref mesh) => Mesh::clone(mesh),
        }
    }
}

fn capsule(tip: Vector, radius: f64) -> Mesh {
    let axis = tip.try_normalize(0.0).unwrap_or(Vector::y());
    let [u, v] = across(axis);
    // Rings are numbered from the lower pole. Unless it is a sphere, each end has an equator.
    let equator = SIDES / 4;
    let lower = (1..equator + u32::from(tip != Vector::zeros())).map(|ring| (ring, -tip));
    let upper = (equator..2 * equator).map(|ring| (ring, tip));
    let mut mesh = Mesh { vertices: vec![-tip - axis * radius], triangles: Vec::new() };
    for (ring, center) in lower.chain(upper) {
        let (outward, down) = libm::sincos(PI * f64::from(ring) / f64::from(2 * equator));
        let first = mesh.vertices.len() as u32;
        for side in 0..SIDES {
            let (sin, cos) = libm::sincos(TAU * f64::from(side) / f64::from(SIDES));
            mesh.vertices.push(center + ((u * cos + v * sin) * outward - axis * down) * radius);
            let (here, next) = (first + side, first + (side + 1) % SIDES);
            if ring == 1 {
                mesh.triangles.push([0, next, here]);
            } else {
                mesh.triangles.extend([[here - SIDES, next - SIDES, next], [here - SIDES, next, here]]);
            }
        }
    }
    let (pole, last) = (mesh.vertices.len() as u32, mesh.vertices.len() as u32 - SIDES);
    mesh.vertices.push(tip + axis * radius);
    mesh.triangles.extend((0..SIDES).map(|side| [last + side, last + (side + 1) % SIDES, pole]));
    mesh
}
