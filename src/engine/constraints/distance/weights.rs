//! Weights on the ends of light ropes.
//!
//! A rope that lies over something is held there only by its own light nodes, which in a long substep hardly slow its weights. Its load
//! is then small, and the weights fall until the tolerance is used up, and snatch it. So the load is foreseen from how it is stretching.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::constraints::Site;
use crate::geometry::DisjointSets;

/// A weight has over this many times the mass of a node of its rope.
const HEAVY: f64 = 100.0;

#[derive(Clone, Default)]
pub struct Weights {
    /// Those that have a weight at one end, and another or a pin at the other.
    ropes: Vec<Rope>,
    /// Of each link; empty if there are no such ropes.
    rope_of: Vec<Option<u32>>,
    /// Of the frame, that a substep of the present attempt is.
    share: f64,
}

#[derive(Clone, Copy)]
struct Rope {
    /// Of its heaviest weight to its lightest node.
    mass_ratio: f64,
    /// The sum of its links' strains: at the start of the frame, and at the last measurement.
    first_stretch: f64,
    stretch: f64,
}

/// A rope, or all that is linked together between ropes. Masses are in kg.
#[derive(Clone, Copy)]
struct Piece {
    /// Infinite if it is pinned.
    mass: f64,
    lightest: f64,
}

/// Whether each node is a free one between two rigid links, and no weight itself.
fn rope_nodes(&Site { nodes, links, strands, .. }: &Site) -> Vec<bool> {
    let (mut degrees, mut is_weight) = (vec![0_u32; nodes.len()], vec![false; nodes.len()]);
    for &link in &strands.rigid.links {
        let [a, b] = links[link as usize].ends.map(|end| end as usize);
        for (own, other) in [(a, b), (b, a)] {
            degrees[own] += 1;
            is_weight[own] |= !nodes[other].pinned && nodes[own].mass > HEAVY * nodes[other].mass;
        }
    }
    (0..nodes.len()).map(|node| degrees[node] == 2 && !is_weight[node] && !nodes[node].pinned).collect()
}

impl Weights {
    pub fn new(site: &Site) -> Self {
        let (&Site { nodes, links, strands, .. }, is_rope) = (site, rope_nodes(site));
        let rigid = || strands.rigid.links.iter().map(|&link| (link as usize, links[link as usize].ends));
        let is_rope = |node: u32| is_rope[node as usize];
        if !rigid().any(|(_, ends)| ends.into_iter().all(is_rope)) {
            return Self::default();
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
        let (mut ropes, mut places) = (Vec::new(), BTreeMap::new());
        for (rope, ends) in heavy_ends.into_iter().filter(|(_, ends)| ends.len() > 1) {
            let weights = ends.into_iter().map(|end| pieces[end as usize].mass).filter(|mass| mass.is_finite());
            let Some(heaviest) = weights.reduce(f64::max) else { continue };
            places.insert(rope, ropes.len() as u32);
            ropes.push(Rope {
                mass_ratio: heaviest / pieces[rope as usize].lightest,
                first_stretch: 0.0,
                stretch: 0.0,
            });
        }
        if ropes.is_empty() {
            return Self::default();
        }
        let mut rope_of = vec![None; links.len()];
        for (link, ends) in rigid() {
            rope_of[link] = ends.into_iter().find_map(|end| places.get(&sets.first(end)).copied());
        }
        Self { ropes, rope_of, share: 0.0 }
    }

    pub fn is_empty(&self) -> bool {
        self.ropes.is_empty()
    }

    /// Takes each rigid link with its strain.
    pub fn measure(&mut self, strains: impl Iterator<Item = (usize, f32)>) {
        if self.is_empty() {
            return;
        }
        self.ropes.iter_mut().for_each(|rope| rope.stretch = 0.0);
        for (rope, strain) in strains.filter_map(|(link, strain)| Some((self.rope_of[link]?, strain))) {
            self.ropes[rope as usize].stretch += f64::from(strain);
        }
    }

    /// Starts an attempt at a frame, of which a substep is this share.
    pub fn prepare(&mut self, share: f64) {
        self.share = share;
        self.ropes.iter_mut().for_each(|rope| rope.first_stretch = rope.stretch);
    }

    /// The load of the tension that would have kept the ropes from stretching in that.
    pub fn due_load(&self) -> f64 {
        let due = |rope: &Rope| {
            // In lengths of a link and in frames, and as if from rest.
            let fall = rope.stretch - rope.first_stretch;
            let acceleration = 2.0 * fall;
            // A node bears the tension of both its links.
            2.0 * rope.mass_ratio * acceleration * self.share * self.share
        };
        self.ropes.iter().map(due).fold(0.0, f64::max)
    }
}
