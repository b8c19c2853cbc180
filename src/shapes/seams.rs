//! Finds where a sheet's panels are to be sewn together.

use std::collections::BTreeSet;

use crate::error::{Checked, Fault};
use crate::geometry::{Bounds, DisjointSets, Mesh, Tree, Vector, closest};
use crate::import::Model;
use crate::rig::{Body, Sew, Stitch};

/// Two points of one panel's rim face each other, as across a dart, if the way round the rim is this many times the gap.
const DETOUR: f64 = 3.0;

/// The sheet is the model, repaired, and `node_of` is what each of that one's vertices became.
pub fn find(body: &Body, model: &Model, sheet: &Mesh, node_of: &[Option<u32>]) -> Checked<Vec<Stitch<u32>>> {
    let (mut stitches, lack) = match body.sew {
        Some(Sew::Within(gap)) => (across_gaps(sheet, gap), "no two of its rims are that near; give a wider gap"),
        _ if is_sewn_as_marked(body) => {
            let loose = model.lines.iter().map(|&[node, other]| Stitch { node, edge: [other; 2], along: 0.0 });
            let marked = loose.chain(model.stitches.iter().copied());
            let stitches = marked.filter_map(|stitch| stitch.renumbered(|&vertex| *node_of.get(vertex as usize)?));
            (
                stitches.collect(),
                "its file has no loose edges between faces; export them, or give the widest gap to sew",
            )
        }
        _ => return Ok(Vec::new()),
    };
    if stitches.is_empty() && body.sew.is_some() {
        return Err(Fault::new("sew", format!("has nothing to sew: {lack}")));
    }
    stitches.retain(|stitch| !stitch.edge.contains(&stitch.node));
    Ok(stitches)
}

/// Whether its file's loose edges are seams.
pub fn is_sewn_as_marked(body: &Body) -> bool {
    body.sew.map_or(body.worn.is_some(), |sew| matches!(sew, Sew::AsMarked(true)))
}

/// Sews each node of a rim to the nearest point of a rim that faces it, within `widest` m.
fn across_gaps(sheet: &Mesh, widest: f64) -> Vec<Stitch<u32>> {
    let (rim, at) = (sheet.rim(), |node: u32| sheet.vertices[node as usize]);
    if rim.is_empty() {
        return Vec::new();
    }
    let ((tree, leaves), mut boxes) =
        (Tree::new(&Vec::from_iter(rim.iter().map(|edge| at(edge[0]) + at(edge[1]))), 4), Vec::new());
    tree.fit(&mut boxes, |leaf| Bounds::around(leaves[leaf].iter().flat_map(|&edge| rim[edge as usize]).map(at)));
    let rims = Rims::of(sheet, &rim);
    let stitch = |&node: &u32| {
        let (around, mut nearest) = (Bounds::at(at(node)).padded(widest), (widest, None));
        tree.with(&boxes).leaves(&|bounds| bounds.overlaps(&around), &mut |leaf| {
            for edge in leaves[leaf].iter().map(|&edge| rim[edge as usize]) {
                let along = closest::on_segment(at(node), edge.map(at));
                let gap = (at(edge[0]).lerp(&at(edge[1]), along) - at(node)).norm();
                if gap < nearest.0 && edge.iter().all(|&end| rims.way_round(node, end) > DETOUR * gap) {
                    nearest = (gap, Some(Stitch { node, edge, along }));
                }
            }
        });
        nearest.1
    };
    let nodes: BTreeSet<u32> = rim.as_flattened().iter().copied().collect();
    let all = Vec::from_iter(nodes.iter().filter_map(stitch));
    // The nodes of a hem that are near a seam's end would all be gathered to it, though it is much nearer to its own partner.
    let gap =
        |stitch: &Stitch<u32>| (at(stitch.edge[0]).lerp(&at(stitch.edge[1]), stitch.along) - at(stitch.node)).norm();
    let is_returned = |stitch: &&Stitch<u32>| {
        let nearer_end = stitch.edge[usize::from(stitch.along > 0.5)];
        let reply = all.binary_search_by_key(&nearer_end, |other| other.node).map(|other| all[other]);
        let slack = (at(stitch.edge[0]) - at(stitch.edge[1])).norm();
        reply.is_ok_and(|reply| {
            let landing: Vector = at(reply.edge[0]).lerp(&at(reply.edge[1]), reply.along);
            (landing - at(stitch.node)).norm() < 0.5 * (slack + gap(stitch)).min(3.0 * slack)
        })
    };
    all.iter().filter(is_returned).copied().collect()
}

/// The loops of a sheet's open edges.
struct Rims {
    /// Of each node: the first node of its loop, and how far round that it is, in m.
    loops: Vec<u32>,
    distances: Vec<f64>,
    /// Of each loop, at its first node, in m.
    lengths: Vec<f64>,
}

impl Rims {
    fn of(sheet: &Mesh, rim: &[[u32; 2]]) -> Self {
        let (count, mut sets) = (sheet.vertices.len(), DisjointSets::default());
        let length = |a: u32, b: u32| (sheet.vertices[a as usize] - sheet.vertices[b as usize]).norm();
        let mut neighbours = vec![Vec::new(); count];
        sets.reset(count);
        for &[a, b] in rim {
            sets.join(a, b);
            neighbours[a as usize].push(b);
            neighbours[b as usize].push(a);
        }
        let loops = Vec::from_iter((0..count as u32).map(|node| sets.first(node)));
        let (mut distances, mut lengths, mut is_reached) = (vec![0.0; count], vec![0.0; count], vec![false; count]);
        rim.iter().for_each(|&[a, b]| lengths[loops[a as usize] as usize] += length(a, b));
        for first in (0..count as u32).filter(|&node| loops[node as usize] == node) {
            let mut node = first;
            is_reached[node as usize] = true;
            while let Some(&next) = neighbours[node as usize].iter().find(|&&next| !is_reached[next as usize]) {
                distances[next as usize] = distances[node as usize] + length(node, next);
                (is_reached[next as usize], node) = (true, next);
            }
        }
        Self { loops, distances, lengths }
    }

    /// The shorter, from one node to another, in m; endless if they are on different loops.
    fn way_round(&self, a: u32, b: u32) -> f64 {
        let [a, b] = [a, b].map(|node| node as usize);
        let one_way = (self.distances[a] - self.distances[b]).abs();
        if self.loops[a] == self.loops[b] {
            one_way.min(self.lengths[self.loops[a] as usize] - one_way)
        } else {
            f64::INFINITY
        }
    }
}
