//! Lays lines of bends side by side, so that a pass along them reads and writes each node once, and not once for each of its three bends.

use std::collections::BTreeMap;

use super::Bend;
use crate::engine::MAX_WIDTH;
use crate::geometry::Incidence;

/// A line is cut into pieces of at most this many bends, so that a strip shares nodes with few others.
const LONGEST: usize = 64;

/// A strip of fewer rows would save nothing.
const SHORTEST: usize = 3;

#[derive(Default)]
pub struct Strips<'a> {
    /// Each has whole rows of [`MAX_WIDTH`]. A bend's first two nodes are the last two of that in the row before.
    pub full: Vec<Vec<&'a Bend>>,
    /// The bends that are in none.
    pub loose: Vec<&'a Bend>,
}

impl<'a> Strips<'a> {
    /// Of bends that each have three out of so many nodes.
    pub fn new(bends: &[&'a Bend], node_count: usize) -> Self {
        let lines = lines(bends, node_count);
        // Lines that start one after the other are mostly neighbours, and so then are their like pieces.
        let mut alike = BTreeMap::<Kind, Vec<&[&Bend]>>::new();
        for line in &lines {
            let length = line.len().div_ceil(line.len().div_ceil(LONGEST));
            for (place, piece) in line.chunks(length).enumerate() {
                alike.entry(Kind { length: piece.len(), place }).or_default().push(piece);
            }
        }
        let mut strips = Self::default();
        for pieces in alike.values().flat_map(|pieces| pieces.chunks(MAX_WIDTH)) {
            if pieces.len() == MAX_WIDTH && pieces[0].len() >= SHORTEST {
                let rows = (0..pieces[0].len()).map(|row| pieces.iter().map(move |piece| piece[row]));
                strips.full.push(rows.flatten().collect());
            } else {
                strips.loose.extend(pieces.concat());
            }
        }
        strips
    }
}

/// Of a piece: how many bends it has, and how many pieces come before it in its line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    length: usize,
    place: usize,
}

/// Covers the bends with lines, in which each starts on the link that the one before ends on.
fn lines<'a>(bends: &[&'a Bend], node_count: usize) -> Vec<Vec<&'a Bend>> {
    let middles = bends.iter().enumerate().map(|(index, bend)| (bend.nodes[1], index));
    let bends_at = Incidence::new(if bends.is_empty() { 0 } else { node_count }, middles);
    let (mut lines, mut is_covered) = (Vec::new(), vec![false; bends.len()]);
    for first in 0..bends.len() {
        let (mut line, mut next) = (Vec::new(), Some(first).filter(|&first| !is_covered[first]));
        while let Some(index) = next {
            let [_, middle, last, _] = bends[index].nodes;
            line.push(bends[index]);
            is_covered[index] = true;
            let goes_on = |&other: &usize| bends[other].nodes[0] == middle && !is_covered[other];
            next = bends_at.at(last as usize).iter().copied().find(goes_on);
        }
        lines.extend((!line.is_empty()).then_some(line));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bend_is_kept_once_and_follows_that_in_the_row_before() {
        let mut random = fastrand::Rng::with_seed(3);
        let (mut bends, mut node_count) = (Vec::new(), 0);
        for length in [vec![150; 40], vec![2; 20], vec![9; 17], vec![30; 5]].concat() {
            let along = |first: u32| [first, first + 1, first + 2, first + 2];
            let nodes = (node_count..node_count + length).map(along);
            bends.extend(nodes.map(|nodes| Bend { nodes, weights: [0.0; 4], stiffness: 1.0, rest: 0.0 }));
            node_count += length + 2;
        }
        for is_shuffled in [false, true] {
            if is_shuffled {
                random.shuffle(&mut bends);
            }
            let Strips { full, loose } = Strips::new(&Vec::from_iter(&bends), node_count as usize);
            assert!(is_shuffled || full.concat().len() == 32 * 150 + 16 * 9);
            for strip in &full {
                assert_eq!(strip.len() % MAX_WIDTH, 0);
                assert!(strip.iter().zip(&strip[MAX_WIDTH..]).all(|(own, next)| own.nodes[1..3] == next.nodes[..2]));
            }
            let mut firsts = Vec::from_iter(full.iter().flatten().chain(&loose).map(|bend| bend.nodes[0]));
            firsts.sort_unstable();
            assert!(firsts.len() == bends.len() && firsts.is_sorted_by(|a, b| a < b));
        }
    }
}
