//! What an overloaded link does to its body: it breaks, or if it is an edge of faces, they part.

use super::assembly::{Assembly, Link, Node, Spring};
use crate::geometry::{Vector, area_normal};

impl<N> Link<N> {
    pub fn snap(&mut self) {
        (self.broken, self.collides, self.spring) = (true, false, Spring { stiffness: 0.0, damping: 0.0 });
    }
}

/// The faces around a node.
struct Fan {
    node: u32,
    faces: Vec<[u32; 3]>,
}

impl Fan {
    fn among(faces: &[[u32; 3]], node: u32) -> Self {
        Self { node, faces: faces.iter().copied().filter(|face| face.contains(&node)).collect() }
    }

    /// Whether one of its faces has all these nodes.
    fn has(&self, nodes: &[u32]) -> bool {
        self.faces.iter().any(|face| nodes.iter().all(|node| face.contains(node)))
    }

    /// Whether a bend that has its node lies on its faces.
    fn bears(&self, bend: &[u32]) -> bool {
        let on = |part: &[u32]| !part.contains(&self.node) || self.has(part);
        match *bend {
            [a, b, c, d] => on(&[a, b, c]) && on(&[a, b, d]),
            _ => bend.windows(2).all(on),
        }
    }
}

impl Assembly {
    /// Breaks a link, and the bends, braces and woven faces that pass over it.
    pub fn snap(&mut self, link: usize) {
        let ends = self.links[link].ends;
        self.links[link].snap();
        self.links.iter_mut().filter(|other| other.brace && spans(other.ends, ends)).for_each(Link::snap);
        self.bends.retain(|bend| !ends.iter().all(|end| bend.nodes.contains(end)));
        self.gear.weaves.iter_mut().for_each(|weave| weave.remove_edge(ends));
        self.equipment.puncture(ends);
    }

    /// Whether a link is an edge of a face.
    pub fn is_edge(&self, link: usize) -> bool {
        self.fan(self.links[link].ends[0]).has(&self.links[link].ends)
    }

    /// Parts the faces at an edge. Returns the node that was split, of which the last is now the other half.
    pub fn rip(&mut self, link: usize) -> Option<u32> {
        let [a, b] = self.links[link].ends;
        // A rip goes on from where the sheet is already open, and leaves pins where they are.
        let mut choices = [[a, b], [b, a]].map(|[node, toward]| (self.fan(node), toward));
        choices.sort_by_key(|(fan, _)| {
            (
                self.nodes[fan.node as usize].pinned,
                fan.faces
                    .iter()
                    .flatten()
                    .all(|&other| fan.faces.iter().filter(|face| face.contains(&other)).count() > 1),
            )
        });
        choices.into_iter().find_map(|(fan, toward)| {
            let at = |node: u32| self.nodes[node as usize].position - self.nodes[fan.node as usize].position;
            let moved: Vec<[u32; 3]> = fan
                .faces
                .iter()
                .copied()
                .filter(|face| face.map(at).iter().sum::<Vector>().dot(&at(toward)) > 0.0)
                .collect();
            (1..fan.faces.len()).contains(&moved.len()).then(|| self.split(&fan, &moved))
        })
    }

    /// The same for an edge that has broken already. Left whole, it would be shrunk back after every frame, and lift what hangs from
    /// it for ever.
    pub fn rip_anyway(&mut self, link: usize) -> Option<u32> {
        self.rip(link).or_else(|| self.rip_off_a_face(link))
    }

    /// Takes one of an edge's faces off an end that other faces or a pin hold.
    fn rip_off_a_face(&mut self, link: usize) -> Option<u32> {
        let ends = self.links[link].ends;
        let is_held = |fan: &Fan| fan.faces.len() > 1 || self.nodes[fan.node as usize].pinned;
        let fan = ends.into_iter().map(|node| self.fan(node)).find(is_held)?;
        let face = *fan.faces.iter().find(|face| ends.iter().all(|end| face.contains(end)))?;
        Some(self.split(&fan, &[face]))
    }

    fn fan(&self, node: u32) -> Fan {
        Fan::among(&self.faces, node)
    }

    /// Gives the `moved` faces of a fan a node of their own. Returns the old one.
    fn split(&mut self, whole: &Fan, moved: &[[u32; 3]]) -> u32 {
        let (old, new) = (whole.node, self.nodes.len() as u32);
        let mut ring = vec![false; self.nodes.len()];
        whole.faces.iter().flatten().for_each(|&node| ring[node as usize] = true);
        let in_ring = |&node: &u32| ring[node as usize];
        let mut faces: Vec<[u32; 3]> = self.faces.iter().copied().filter(|face| face.iter().any(in_ring)).collect();
        let is_near = |link: &Link| !link.broken && (link.ends.contains(&old) || link.ends.iter().all(in_ring));
        let near: Vec<usize> = (0..self.links.len()).filter(|&link| is_near(&self.links[link])).collect();
        let was_across: Vec<bool> = near
            .iter()
            .map(|&link| self.links[link].ends)
            .map(|ends| !whole.has(&ends) && are_opposite(&faces, ends))
            .collect();

        let area = |faces: &[[u32; 3]]| {
            faces
                .iter()
                .map(|face| area_normal(face.map(|node| self.nodes[node as usize].position)).norm())
                .sum::<f64>()
        };
        let mass =
            self.nodes[old as usize].mass * (area(moved) / (area(&whole.faces) + f64::MIN_POSITIVE)).clamp(0.1, 0.9);
        self.nodes[old as usize].mass -= mass;
        self.nodes.push(Node { name: None, mass, pinned: false, ..self.nodes[old as usize].clone() });
        let renamed = |node: u32| if node == old { new } else { node };
        let all = self.faces.iter_mut().chain(&mut faces);
        all.filter(|face| face.contains(&old) && moved.contains(face)).for_each(|face| *face = face.map(renamed));
        self.cover.iter_mut().for_each(|cover| cover.split(moved, old, new));
        self.gear.split(moved, old, new);

        let [stays, leaves] = [old, new].map(|node| Fan::among(&faces, node));
        for (link, was_across) in near.into_iter().zip(was_across) {
            let (ends, other_ends) = (self.links[link].ends, self.links[link].ends.map(renamed));
            if was_across && !are_opposite(&faces, ends) {
                if are_opposite(&faces, other_ends) {
                    self.links[link].ends = other_ends
                } else {
                    self.links[link].snap()
                }
            } else if ends != other_ends && leaves.has(&other_ends) && stays.has(&ends) {
                // The rip runs along it, so each lip gets half.
                let Link { spring, strength, .. } = &mut self.links[link];
                (spring.stiffness, spring.damping, *strength) =
                    (0.5 * spring.stiffness, 0.5 * spring.damping, 0.5 * *strength);
                self.links.push(Link { ends: other_ends, ..self.links[link].clone() });
            } else if leaves.has(&other_ends) {
                self.links[link].ends = other_ends;
            }
        }
        self.bends.retain_mut(|bend| {
            if !bend.nodes.contains(&old) || stays.bears(&bend.nodes) {
                return true;
            }
            bend.nodes.iter_mut().for_each(|node| *node = renamed(*node));
            leaves.bears(&bend.nodes)
        });
        old
    }
}

/// Whether two nodes face each other across an edge, as the ends of a cell's second diagonal do.
fn are_opposite(faces: &[[u32; 3]], [a, b]: [u32; 2]) -> bool {
    let (beyond, far_edge) =
        (Fan::among(faces, b), |face: &[u32; 3]| Vec::from_iter(face.iter().copied().filter(|&node| node != a)));
    Fan::among(faces, a).faces.iter().any(|face| beyond.has(&far_edge(face)))
}

/// Whether a brace passes over a link of its strand, whose nodes are numbered along it.
fn spans([from, to]: [u32; 2], [a, b]: [u32; 2]) -> bool {
    a.abs_diff(b) == 1 && from.min(to) <= a.min(b) && a.max(b) <= from.max(to)
}
