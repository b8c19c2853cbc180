//! A character's surface as contact knows it: one mesh with its seams joined, that is quick to skin.

use std::collections::HashMap;

use nalgebra::{Matrix3x4, Matrix4};

use super::Costume;
use crate::geometry::{Bounds, Mesh, Vector, in_order};
use crate::import::gltf::{Morph, Piece};

/// Vertices are one if they are within this share of their piece's size, and have the same joints.
const SEAM: f64 = 1e-5;

#[derive(Debug, Default)]
pub struct Skin {
    /// Each vertex is in the space of its own piece. Triangles are anticlockwise from outside.
    pub mesh: Mesh,
    /// Each joint that moves it, with the matrix that takes a vertex into that joint's space.
    anchors: Vec<(usize, Matrix4<f64>)>,
    /// Of all the vertices in turn, and where each one's end.
    shares: Vec<Share>,
    share_ends: Vec<u32>,
    /// Each with the node whose weights it heeds.
    morphs: Vec<(usize, Morph)>,
}

#[derive(Clone, Copy, Debug)]
struct Share {
    anchor: u32,
    weight: f64,
}

/// Working space for skinning.
#[derive(Clone, Default)]
pub struct Palette(Vec<Matrix3x4<f64>>);

impl Skin {
    /// `globals` are the nodes' as it starts.
    pub fn of(costume: &Costume, globals: &[Matrix4<f64>]) -> Self {
        let (mut skin, mut started, mut numbers) = (Self::default(), Mesh::default(), HashMap::new());
        let size = Bounds::around(costume.pieces().flat_map(|piece| piece.vertices(globals))).size().max();
        for piece in costume.pieces() {
            let (places, first_anchor) = (piece.vertices(globals), skin.anchors.len() as u32);
            skin.anchors.extend(&piece.anchors);
            // Of each of its vertices: what that became, and whether it was the first to.
            let mut made = vec![(0, false); places.len()];
            for vertex in piece.used.iter().map(|&vertex| vertex as usize) {
                let cell = places[vertex].map(|part| (part / (SEAM * size)).round() as i64);
                let next = started.vertices.len() as u32;
                let number = *numbers.entry((cell, joints_of(piece, vertex))).or_insert(next);
                made[vertex] = (number, number == next);
                if number == next {
                    started.vertices.push(places[vertex]);
                    skin.add_vertex(piece, vertex, first_anchor);
                }
            }
            started.triangles.extend(piece.mesh.triangles.iter().map(|own| own.map(|corner| made[corner as usize].0)));
            for morph in &piece.morphs {
                let own = morph.moves.iter().map(|&(vertex, movement)| (made[vertex as usize], movement));
                let moves = own.filter(|own| own.0.1).map(|((number, _), movement)| (number, movement)).collect();
                skin.morphs.push((piece.place.node, Morph { moves, ..*morph }));
            }
        }
        started = started.without_slivers();
        started.orient();
        skin.mesh.triangles = started.triangles;
        skin
    }

    fn add_vertex(&mut self, piece: &Piece, vertex: usize, first_anchor: u32) {
        let share = |&(anchor, weight): &(u32, f64)| Share { anchor: first_anchor + anchor, weight };
        self.mesh.vertices.push(piece.mesh.vertices[vertex]);
        self.shares.extend(piece.weights(vertex).iter().map(share));
        self.share_ends.push(self.shares.len() as u32);
    }

    /// The joints that move a vertex, each with its weight.
    pub fn weights(&self, vertex: usize) -> impl Iterator<Item = (usize, f64)> {
        let first = vertex.checked_sub(1).map_or(0, |before| self.share_ends[before]);
        let shares = &self.shares[first as usize..self.share_ends[vertex] as usize];
        shares.iter().map(|share| (self.anchors[share.anchor as usize].0, share.weight))
    }

    /// The joint that moves a vertex the most.
    pub fn main_joint(&self, vertex: usize) -> usize {
        self.weights(vertex).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |share| share.0)
    }

    /// Finds its vertices by linear blend skinning, when the nodes have these transforms and morph weights.
    pub fn pose(
        &self,
        globals: &[Matrix4<f64>],
        weights: &[Vec<f64>],
        palette: &mut Palette,
        vertices: &mut Vec<Vector>,
    ) {
        palette.0.clear();
        palette.0.extend(self.anchors.iter().map(|(joint, into)| globals[*joint].fixed_rows::<3>(0) * into));
        vertices.clone_from(&self.mesh.vertices);
        for (node, morph) in &self.morphs {
            morph.apply(weights.get(*node).map_or(&[], Vec::as_slice), vertices);
        }
        let mut first = 0;
        for (vertex, &end) in vertices.iter_mut().zip(&self.share_ends) {
            let (point, shares) =
                (vertex.push(1.0), &self.shares[std::mem::replace(&mut first, end as usize)..end as usize]);
            *vertex = shares.iter().map(|share| palette.0[share.anchor as usize] * point * share.weight).sum();
        }
    }

    /// The same, with no morph target changed.
    pub fn vertices(&self, globals: &[Matrix4<f64>]) -> Vec<Vector> {
        let mut vertices = Vec::new();
        self.pose(globals, &[], &mut Palette::default(), &mut vertices);
        vertices
    }
}

/// Those that move a vertex, in order.
fn joints_of(piece: &Piece, vertex: usize) -> Vec<u32> {
    let joints = piece.weights(vertex).iter().map(|&(anchor, _)| piece.anchors[anchor as usize].0 as u32);
    in_order(joints.collect())
}
