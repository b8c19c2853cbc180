//! What `check` finds amiss in how nodes are joined.

use std::collections::HashMap;
use std::fmt::{self, Display};

use serde::Serialize;
use sinew::{Node, NodeId, World};

use super::beams::Label;
use super::text::write_list;

/// A link that is shorter than this has no length, in m.
const NO_LENGTH: f64 = 1e-6;

#[derive(Serialize)]
pub struct Structure {
    /// In a body of several nodes, those that nothing is joined to.
    unconnected_nodes: Vec<String>,
    /// Those that join the same nodes as an earlier one, unless one row made both, as a wheel's does.
    repeated_links: Vec<Label>,
    zero_length_links: Vec<Label>,
    /// The nodes of each piece that is joined neither to a pin nor to its body's largest piece.
    loose_parts: Vec<Vec<String>>,
}

impl Structure {
    pub fn of(world: &World) -> Self {
        let (mut joined, mut repeated_links, mut zero_length_links) = (HashMap::new(), Vec::new(), Vec::new());
        for link in world.links().filter(|link| !link.broken) {
            let [a, b] = link.ends.map(Node::id);
            let earlier = joined.insert([a.min(b), a.max(b)], link.source);
            repeated_links
                .extend(earlier.filter(|&source| source.is_none() || source != link.source).map(|_| Label::of(&link)));
            zero_length_links.extend((link.length < NO_LENGTH).then(|| Label::of(&link)));
        }
        for body in world.bodies().filter(|body| body.slides().len() > 0) {
            let nodes: Vec<NodeId> = body.nodes().map(Node::id).collect();
            joined.extend(
                body.slides()
                    .map(|(node, rail)| [node, rail[0]].map(|index| nodes[index as usize]))
                    .zip(std::iter::repeat(None)),
            );
        }
        let (mut unconnected_nodes, mut loose_parts, pieces) =
            (Vec::new(), Vec::new(), Pieces::new(world, joined.into_keys()));
        for body in world.bodies().filter(|body| body.nodes().len() > 1) {
            let mut nodes: Vec<(usize, Node)> =
                body.nodes().map(|node| (pieces.piece[pieces.index[&node.id()]], node)).collect();
            nodes.sort_by_key(|&(piece, _)| piece);
            let parts = || nodes.chunk_by(|a, b| a.0 == b.0);
            let main = parts().rev().max_by_key(|part| part.len()).map(|part| part[0].0);
            for part in parts().filter(|part| !pieces.pinned[part[0].0]) {
                let paths = part.iter().map(|(_, node)| node.path());
                if pieces.sizes[part[0].0] == 1 {
                    unconnected_nodes.extend(paths);
                } else if Some(part[0].0) != main {
                    loose_parts.push(paths.collect());
                }
            }
            let idle_pins = parts().filter(|part| pieces.pinned[part[0].0] && pieces.sizes[part[0].0] == 1);
            unconnected_nodes.extend(idle_pins.map(|part| part[0].1.path()));
        }
        Self { unconnected_nodes, repeated_links, zero_length_links, loose_parts }
    }
}

/// Sets of nodes that are joined. Each is known by its first node.
struct Pieces {
    index: HashMap<NodeId, usize>,
    /// Of each node.
    piece: Vec<usize>,
    sizes: Vec<usize>,
    pinned: Vec<bool>,
}

impl Pieces {
    fn new(world: &World, joined: impl Iterator<Item = [NodeId; 2]>) -> Self {
        let index: HashMap<NodeId, usize> = world.nodes().map(Node::id).zip(0..).collect();
        let mut piece: Vec<usize> = (0..index.len()).collect();
        let first = |piece: &mut [usize], mut node: usize| {
            while piece[node] != node {
                piece[node] = piece[piece[node]];
                node = piece[node];
            }
            node
        };
        for ends in joined {
            let [a, b] = ends.map(|end| first(&mut piece, index[&end]));
            piece[a.max(b)] = a.min(b);
        }
        let (mut sizes, mut pinned) = (vec![0; piece.len()], vec![false; piece.len()]);
        for (index, node) in world.nodes().enumerate() {
            piece[index] = first(&mut piece, index);
            sizes[piece[index]] += 1;
            pinned[piece[index]] |= node.is_pinned();
        }
        Self { index, piece, sizes, pinned }
    }
}

impl Display for Structure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_list(f, "unconnected nodes", self.unconnected_nodes.iter())?;
        write_list(f, "repeated links", self.repeated_links.iter())?;
        write_list(f, "links of no length", self.zero_length_links.iter())?;
        write_list(
            f,
            "loose parts",
            self.loose_parts.iter().map(|part| format!("{} nodes, from {}", part.len(), part[0])),
        )
    }
}
