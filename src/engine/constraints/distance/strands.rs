//! Covers a graph of links with paths that are as straight as possible, and colours them.
//!
//! A path is a rope, a warp thread, a lattice row or a diagonal, but nothing here knows which:
//! hand-written rigs and imported meshes are treated like generated bodies.

use crate::engine::colouring::Palette;
use crate::engine::{Link, Node, Vector};
use crate::geometry::Incidence;

/// Cosine of the sharpest turn that a strand takes where it has a choice: 50°.
const STRAIGHT_ENOUGH: f64 = 0.643;

/// Pairing costs the square of a node's links, so a hub pairs them this many at a time.
const PAIRING_BATCH: usize = 64;

const NONE: u32 = u32::MAX;

/// A path that visits no node twice. `links[i]` joins `nodes[i]` to `nodes[i + 1]`.
#[derive(Clone, Debug)]
pub struct Strand {
    pub nodes: Vec<u32>,
    pub links: Vec<u32>,
    /// Whether both of its ends are pinned.
    pub anchored: bool,
}

/// Covers the `chosen` links with strands, in groups within which no two share a node.
pub fn coloured_strands(nodes: &[Node], links: &[Link], chosen: &[u32]) -> Vec<Vec<Strand>> {
    let graph = Graph { nodes, links, chosen };
    let mut strands = graph.walk(&graph.continuations());
    // Parallel strands seldom share nodes, so taking them together needs the fewest colours.
    strands.sort_by_cached_key(|strand| heading(strand, nodes));
    colour(strands, nodes.len())
}

/// The chosen links. End `2 * i + side` is that side of link `chosen[i]`.
struct Graph<'a> {
    nodes: &'a [Node],
    links: &'a [Link],
    chosen: &'a [u32],
}

impl Graph<'_> {
    fn link_at(&self, end: u32) -> &Link {
        &self.links[self.chosen[end as usize / 2] as usize]
    }

    fn node_at(&self, end: u32) -> u32 {
        self.link_at(end).ends[end as usize % 2]
    }

    fn direction_from(&self, end: u32) -> Vector {
        let position = |end| self.nodes[self.node_at(end) as usize].position;
        (position(end ^ 1) - position(end)).try_normalize(0.0).unwrap_or_default()
    }

    /// For each end, the end of another link by which a strand goes on through that node.
    fn continuations(&self) -> Vec<u32> {
        let end_count = 2 * self.chosen.len() as u32;
        let mut degrees = vec![0_u32; self.nodes.len()];
        (0..end_count).for_each(|end| degrees[self.node_at(end) as usize] += 1);
        // Nothing passes through a pin, so there is nothing to gain by going on.
        let may_go_on = |&end: &u32| !self.link_at(end).lone && !self.nodes[self.node_at(end) as usize].pinned;
        let ends = (0..end_count).filter(may_go_on).map(|end| (self.node_at(end), end));

        let mut next = vec![NONE; end_count as usize];
        let (mut directions, mut pairs) = (Vec::new(), Vec::new());
        for meeting in Incidence::new(self.nodes.len(), ends).lists() {
            // A rope is followed round any bend. A sheet's corner is no rope: a strand that turned
            // it would cross both the warp and the weft, and need a colour to itself.
            let in_rope = meeting.len() == 2 && meeting.iter().any(|&end| degrees[self.node_at(end ^ 1) as usize] <= 2);
            for batch in meeting.chunks(PAIRING_BATCH) {
                directions.clear();
                directions.extend(batch.iter().map(|&end| self.direction_from(end)));
                for i in 0..batch.len() {
                    for j in 0..i {
                        let straightness = -directions[i].dot(&directions[j]);
                        if straightness > STRAIGHT_ENOUGH || in_rope {
                            pairs.push((straightness, batch[i], batch[j]));
                        }
                    }
                }
                pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
                for (_, a, b) in pairs.drain(..) {
                    if next[a as usize] == NONE && next[b as usize] == NONE {
                        (next[a as usize], next[b as usize]) = (b, a);
                    }
                }
            }
        }
        next
    }

    /// Follows the continuations: first from every free end, then round the loops that remain.
    fn walk(&self, next: &[u32]) -> Vec<Strand> {
        let mut strands = Vec::new();
        let mut covered = vec![false; self.chosen.len()];
        let mut last_strand_at = vec![usize::MAX; self.nodes.len()];
        let all_ends = 0..next.len() as u32;
        for mut end in all_ends.clone().filter(|&end| next[end as usize] == NONE).chain(all_ends) {
            let uncovered = |end: u32, covered: &[bool]| end != NONE && !covered[end as usize / 2];
            while uncovered(end, &covered) {
                let mut strand = Strand { nodes: vec![self.node_at(end)], links: Vec::new(), anchored: false };
                last_strand_at[strand.nodes[0] as usize] = strands.len();
                while uncovered(end, &covered) && last_strand_at[self.node_at(end ^ 1) as usize] != strands.len() {
                    covered[end as usize / 2] = true;
                    last_strand_at[self.node_at(end ^ 1) as usize] = strands.len();
                    strand.nodes.push(self.node_at(end ^ 1));
                    strand.links.push(self.chosen[end as usize / 2]);
                    end = next[end as usize ^ 1];
                }
                strand.anchored =
                    [0, strand.links.len()].iter().all(|&end| self.nodes[strand.nodes[end] as usize].pinned);
                strands.push(strand);
            }
        }
        strands
    }
}

/// Which of the 13 axes and diagonals of a cube the strand follows, diagonals first.
fn heading(strand: &Strand, nodes: &[Node]) -> (i8, [i8; 3]) {
    let position = |index: usize| nodes[strand.nodes[index] as usize].position;
    let chord = position(strand.links.len()) - position(0);
    let steps: [i8; 3] = chord.map(|part| (1.2 * part / chord.amax()).round() as i8).into();
    (-steps.iter().map(|step| step.abs()).sum::<i8>(), steps.max(steps.map(|step| -step)))
}

fn colour(strands: Vec<Strand>, node_count: usize) -> Vec<Vec<Strand>> {
    let (mut colours, mut palette) = (Vec::<Vec<Strand>>::new(), Palette::new(node_count));
    for strand in strands {
        let colour = palette.colour(strand.nodes.iter().map(|&node| node as usize));
        colours.resize_with(colours.len().max(colour + 1), Vec::new);
        colours[colour].push(strand);
    }
    colours
}
