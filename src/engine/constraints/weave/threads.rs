//! How the threads lie in a triangle at rest, and what that makes of the pull along its edges.

use std::collections::HashMap;

use nalgebra::Vector2;

use super::Weave;
use super::block::{Block, THREADS};
use crate::engine::constraints::Site;
use crate::engine::{Link, Node};
use crate::geometry::unordered;

#[derive(Clone, Copy, Debug)]
pub struct Face {
    pub nodes: [u32; 3],
    /// From its first edge to the weft, turning toward its third node, in radians.
    pub grain: f64,
    /// What multiplies all its stiffnesses.
    pub firmness: f64,
}

/// A face at rest.
#[derive(Clone, Copy)]
pub struct Shape {
    /// From its first node to each of the others: how far along the warp and the weft, in m.
    edges: [Vector2<f64>; 2],
    /// In m².
    pub area: f64,
}

impl Shape {
    /// `None` if it has no area, to within rounding.
    pub fn new(face: &Face, nodes: &[Node]) -> Option<Self> {
        let [a, b, c] = face.nodes.map(|node| nodes[node as usize].position);
        let (first, second) = (b - a, c - a);
        let twice_area = first.cross(&second).norm();
        let (sine, cosine) = libm::sincos(face.grain);
        let on_threads = |along: f64, across: f64| {
            Vector2::new(across * cosine - along * sine, along * cosine + across * sine) / first.norm()
        };
        let edges = [on_threads(first.norm_squared(), 0.0), on_threads(first.dot(&second), twice_area)];
        let has_area = twice_area > 1e-6 * first.norm_squared().max(second.norm_squared());
        has_area.then_some(Self { edges, area: 0.5 * twice_area })
    }

    /// For the warp and the weft: the weights with which the two edges add up to a unit length of it, in 1/m.
    pub fn weights(&self) -> [[f64; 2]; 2] {
        let [first, second] = self.edges;
        let determinant = first.perp(&second);
        [[second.y, -first.y], [-second.x, first.x]].map(|row| row.map(|entry| entry / determinant))
    }
}

/// One face's part in the tension of a link that has no stiffness of its own.
#[derive(Clone, Copy)]
pub struct Edge {
    pub link: u32,
    /// Where the face is kept.
    pub run: u32,
    pub block: u16,
    pub lane: u8,
    /// With these, in 1/m, its loads add up to that part.
    pub weights: [f32; 3],
}

impl Edge {
    /// In order of link. `runs` has the blocks of each.
    pub fn find<'a>(weaves: &[Weave], runs: impl Iterator<Item = &'a [Block]>, site: &Site) -> Vec<Self> {
        let is_threaded = |weave: &Weave| THREADS.iter().any(|&thread| weave.stretch[thread] > 0.0);
        if !weaves.iter().any(is_threaded) {
            return Vec::new();
        }
        let is_idle = |(link, _): &(&Link, u32)| link.stiffness == 0.0 && !link.beam;
        let links: HashMap<[u32; 2], u32> =
            site.links.iter().zip(0..).filter(is_idle).map(|(link, index)| (unordered(link.ends), index)).collect();
        let faces: Vec<Option<&Face>> = weaves
            .iter()
            .flat_map(|weave| weave.faces.iter().map(move |face| is_threaded(weave).then_some(face)))
            .collect();

        let mut edges = Vec::new();
        let blocks = runs.zip(0..).flat_map(|(blocks, run)| blocks.iter().zip(0..).map(move |own| (run, own)));
        for (run, (own, block)) in blocks {
            for (&face, lane) in own.faces[..own.count].iter().zip(0..) {
                let Some(face) = faces[face as usize] else { continue };
                let Some(Shape { edges: [first, second], .. }) = Shape::new(face, site.nodes) else { continue };
                let [a, b, c] = face.nodes;
                for (ends, span) in [([a, b], first), ([a, c], second), ([b, c], second - first)] {
                    // A load is a stress times the area, and the area over the length is half the height.
                    let along = span.normalize();
                    let shares = [along.x * along.x, along.y * along.y, 2.0 * along.x * along.y];
                    let weights = shares.map(|share| (share / span.norm()) as f32);
                    edges.extend(links.get(&unordered(ends)).map(|&link| Self { link, run, block, lane, weights }));
                }
            }
        }
        edges.sort_by_key(|edge| edge.link);
        edges
    }
}
