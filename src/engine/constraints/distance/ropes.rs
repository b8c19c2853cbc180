//! Finds the light ropes of rigid links that have a weight at one end, and another or a pin at the other.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::constraints::Site;
use crate::geometry::DisjointSets;

/// A weight has over this many times the mass of a node of its rope.
const HEAVY: f64 = 100.0;

pub struct LoadedRope {
    pub links: Vec<u32>,
    pub nodes: Vec<RopeNode>,
    /// In kg.
    pub lightest_weight: f64,
    pub heaviest_weight: f64,
}

pub struct RopeNode {
    pub node: u32,
    pub links: [u32; 2],
}

/// A rope, or all that is linked together between ropes. Masses are in kg.
#[derive(Clone, Copy)]
struct Piece {
    /// Infinite if it is pinned.
    mass: f64,
    lightest: f64,
}

/// The two rigid links of each node that is free, has no others, and is no weight itself.
fn links_of_rope_nodes(&Site { nodes, links, strands, .. }: &Site) -> Vec<Option<[u32; 2]>> {
    let (mut degrees, mut is_weight) = (vec![0_usize; nodes.len()], vec![false; nodes.len()]);
    let mut both = vec![[0; 2]; nodes.len()];
    for &link in &strands.rigid.links {
        let [a, b] = links[link as usize].ends.map(|end| end as usize);
        for (own, other) in [(a, b), (b, a)] {
            both[own][degrees[own] % 2] = link;
            degrees[own] += 1;
            is_weight[own] |= !nodes[other].pinned && nodes[own].mass > HEAVY * nodes[other].mass;
        }
    }
    let is_in_rope = |node: usize| degrees[node] == 2 && !is_weight[node] && !nodes[node].pinned;
    (0..nodes.len()).map(|node| is_in_rope(node).then_some(both[node])).collect()
}

pub fn loaded(site: &Site) -> Vec<LoadedRope> {
    let (&Site { nodes, links, strands, .. }, rope_links) = (site, links_of_rope_nodes(site));
    let rigid = || strands.rigid.links.iter().map(|&link| (link, links[link as usize].ends));
    let is_rope = |node: u32| rope_links[node as usize].is_some();
    if !rigid().any(|(_, ends)| ends.into_iter().all(is_rope)) {
        return Vec::new();
    }

    // A piece is known by its first node.
    let mut sets = DisjointSets::default();
    sets.reset(nodes.len());
    for [a, b] in links.iter().map(|link| link.ends).filter(|&[a, b]| is_rope(a) == is_rope(b)) {
        sets.join(a, b);
    }
    let mut pieces = vec![Piece { mass: 0.0, lightest: f64::INFINITY }; nodes.len()];
    for (node, index) in nodes.iter().zip(0..) {
        let piece = &mut pieces[sets.first(index) as usize];
        piece.mass += if node.pinned { f64::INFINITY } else { node.mass };
        piece.lightest = piece.lightest.min(node.mass);
    }

    let mut heavy_ends = BTreeMap::<u32, BTreeSet<u32>>::new();
    for (_, [a, b]) in rigid().filter(|&(_, [a, b])| is_rope(a) != is_rope(b)) {
        let [rope, end] = if is_rope(a) { [a, b] } else { [b, a] }.map(|node| sets.first(node));
        if pieces[end as usize].mass > HEAVY * pieces[rope as usize].lightest {
            heavy_ends.entry(rope).or_default().insert(end);
        }
    }
    let mut ropes = BTreeMap::new();
    for (rope, ends) in heavy_ends.into_iter().filter(|(_, ends)| ends.len() > 1) {
        let weights = ends.iter().map(|&end| pieces[end as usize].mass).filter(|mass| mass.is_finite());
        let Some(heaviest_weight) = weights.clone().reduce(f64::max) else { continue };
        let lightest_weight = weights.fold(heaviest_weight, f64::min);
        ropes.insert(rope, LoadedRope { links: Vec::new(), nodes: Vec::new(), lightest_weight, heaviest_weight });
    }

    for (link, ends) in rigid() {
        if let Some(rope) = ends.into_iter().find(|&end| is_rope(end)).and_then(|end| ropes.get_mut(&sets.first(end))) {
            rope.links.push(link);
        }
    }
    for (links, node) in rope_links.iter().zip(0..) {
        if let Some((links, rope)) = links.zip(ropes.get_mut(&sets.first(node))) {
            rope.nodes.push(RopeNode { node, links });
        }
    }
    ropes.into_values().collect()
}
