//! A file's own mesh, riding on a body's nodes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::detail::{self, FaceSeat};
use crate::appearance::Appearance;
use crate::geometry::Vector;
use crate::import::{Object, Skinning};

/// This is part of the snapshot format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cover {
    pub seats: Seats,
    /// As the file has them.
    pub triangles: Vec<[u32; 3]>,
    pub appearance: Arc<Appearance>,
    /// The file's unit in m, and whether its Z is up.
    pub unit: f64,
    pub z_up: bool,
    /// As in its [`Model`](crate::import::Model).
    pub objects: Arc<[Object]>,
    /// Of its nodes, if it is worn and its file has skin weights.
    pub skinning: Option<Arc<Skinning>>,
}

/// Where each of the file's vertices sits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Seats {
    Nodes(Vec<u32>),
    /// In one of the cells, with these weights on its corners.
    Cells {
        cells: Vec<[u32; 8]>,
        seats: Vec<(u32, [f32; 8])>,
    },
    /// Beside one of the faces of a coarser sheet.
    Faces {
        faces: Vec<[u32; 3]>,
        seats: Vec<FaceSeat>,
    },
}

impl Seats {
    pub fn nearest_node(&self, vertex: usize) -> u32 {
        match self {
            Self::Nodes(nodes) => nodes[vertex],
            Self::Cells { cells, seats } => {
                let (cell, weights) = seats[vertex];
                cells[cell as usize][(0..8).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0)]
            }
            Self::Faces { faces, seats } => {
                let FaceSeat { face, weights, .. } = seats[vertex];
                faces[face as usize][Vector::from(weights).imax()]
            }
        }
    }
}

impl Cover {
    /// Where its vertices are when the nodes are at these positions.
    pub fn vertices(&self, nodes: &[Vector]) -> Vec<Vector> {
        match &self.seats {
            Seats::Nodes(seats) => seats.iter().map(|&node| nodes[node as usize]).collect(),
            Seats::Cells { cells, seats } => {
                let seated = |&(cell, weights): &(u32, [f32; 8])| {
                    // From one corner, so that rounding in the weights does not grow with distance from the origin.
                    let corners = cells[cell as usize].map(|node| nodes[node as usize]);
                    (1..8).fold(corners[0], |sum, corner| {
                        sum + (corners[corner] - corners[0]) * f64::from(weights[corner])
                    })
                };
                seats.iter().map(seated).collect()
            }
            Seats::Faces { faces, seats } => detail::vertices(seats, faces, nodes),
        }
    }

    /// A point of the world, in the file's own units and axes.
    pub fn in_file_space(&self, point: Vector) -> Vector {
        let turned = if self.z_up { Vector::new(point.x, -point.z, point.y) } else { point };
        turned / self.unit
    }

    /// Whether it could be of a body that has this many nodes.
    pub fn fits(&self, nodes: usize) -> bool {
        let below = |indices: &[u32], count: usize| indices.iter().all(|&index| (index as usize) < count);
        let (seated, vertices) = match &self.seats {
            Seats::Nodes(seats) => (below(seats, nodes), seats.len()),
            Seats::Cells { cells, seats } => (
                below(cells.as_flattened(), nodes) && seats.iter().all(|seat| (seat.0 as usize) < cells.len()),
                seats.len(),
            ),
            Seats::Faces { faces, seats } => (
                below(faces.as_flattened(), nodes) && seats.iter().all(|seat| (seat.face as usize) < faces.len()),
                seats.len(),
            ),
        };
        seated
            && self.objects.iter().all(|object| below(&object.vertices, vertices))
            && below(self.triangles.as_flattened(), vertices)
            && self.appearance.fits(self.triangles.len())
    }

    /// Follows a sheet whose `moved` faces, as they were, are leaving node `old` for `new`.
    pub fn split(&mut self, moved: &[[u32; 3]], old: u32, new: u32) {
        let Seats::Nodes(seats) = &mut self.seats else { return };
        let mut copies = Vec::<(u32, u32)>::new();
        for triangle in &mut self.triangles {
            let nodes = triangle.map(|vertex| seats[vertex as usize]);
            let Some(corner) = nodes.iter().position(|&node| node == old) else { continue };
            if moved.iter().any(|face| nodes.iter().all(|node| face.contains(node))) {
                if copies.iter().all(|copy| copy.0 != triangle[corner]) {
                    copies.push((triangle[corner], seats.len() as u32));
                    seats.push(new);
                }
                triangle[corner] = copies.iter().find(|copy| copy.0 == triangle[corner]).map_or(0, |copy| copy.1);
            }
        }
    }
}
