//! Seats a fine mesh on a coarse sheet.

use serde::{Deserialize, Serialize};

use crate::geometry::{Mesh, NearestTriangle, Vector, axes_toward, vertex_normals};

/// Where a vertex is beside a face. This is part of the snapshot format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FaceSeat {
    pub face: u32,
    /// Of the face's nearest point, on each corner.
    pub weights: [f64; 3],
    /// From there, in m: along the smoothed normal, along the face's first edge, and across both.
    offset: Vector,
}

pub fn seat(vertices: &[Vector], sheet: &Mesh) -> Vec<FaceSeat> {
    let (search, normals) = (NearestTriangle::in_mesh(sheet), vertex_normals(&sheet.triangles, &sheet.vertices));
    let seat = |&vertex: &Vector| {
        let nearest = search.to(vertex);
        let seat = FaceSeat { face: nearest.triangle as u32, weights: nearest.weights, offset: Vector::zeros() };
        let axes = seat.axes(&sheet.triangles, &sheet.vertices, &normals);
        FaceSeat { offset: axes.inverse() * (vertex - nearest.point), ..seat }
    };
    vertices.iter().map(seat).collect()
}

/// Where the seated vertices are, when the nodes of the faces are at these positions.
pub fn vertices(seats: &[FaceSeat], faces: &[[u32; 3]], nodes: &[Vector]) -> Vec<Vector> {
    let normals = vertex_normals(faces, nodes);
    seats.iter().map(|seat| seat.blend(faces, nodes) + seat.axes(faces, nodes, &normals) * seat.offset).collect()
}

impl FaceSeat {
    /// Of a vector at each node.
    fn blend(&self, faces: &[[u32; 3]], vectors: &[Vector]) -> Vector {
        faces[self.face as usize].iter().zip(self.weights).map(|(&node, weight)| vectors[node as usize] * weight).sum()
    }

    /// The normal is smoothed, so that what stands off the sheet does not crack at its edges.
    fn axes(&self, faces: &[[u32; 3]], nodes: &[Vector], normals: &[Vector]) -> crate::geometry::Turn {
        let [from, to, _] = faces[self.face as usize].map(|node| nodes[node as usize]);
        axes_toward(self.blend(faces, normals), to - from)
    }
}
