//! Decides which of a body's nodes, links and faces can be touched, and how thick each is.

use super::mesh::{CORNER, EDGE, FACE, Feature};
use crate::geometry::{Bounds, Incidence, Side, Tree, Vector, area_normal, sides};

/// A feature with no thickness has no side to be on, so it is given this radius, in m...
const LEAST_RADIUS: f64 = 5e-4;
/// ...or this share of the spacing of its nodes, if that is less.
const LEAST_RADIUS_SHARE: f64 = 0.03;

/// A solid's surface is moved inward and thickened again by this share of the body's least
/// width, or by this share of the spacing if that is less. Bodies that touch then have a gap
/// between their cores, whose direction is the normal.
const SKIN_PER_WIDTH: f64 = 0.008;
const SKIN_PER_SPACING: f64 = 0.15;

/// A small one's is moved by its least radius, which would otherwise stand out of it, but by no more than this share of its width.
const MOST_SKIN_PER_WIDTH: f64 = 0.06;

/// An edge of a collider that bends by less than this, in radians, is no edge.
const FLAT: f64 = 1e-3;

/// A body or collider as it starts. Lengths are in m.
#[derive(Default)]
pub struct Outline {
    pub positions: Vec<Vector>,
    /// Of each node.
    pub radii: Vec<f64>,
    /// In order: the nodes that do not collide, though their links and faces may.
    pub ghosts: Vec<u32>,
    /// Each with its radius, or `None` if it does not collide.
    pub links: Vec<([u32; 2], Option<f32>)>,
    pub faces: Vec<[u32; 3]>,
    pub face_radius: f64,
    /// Whether its faces are of fabric. Even if they are closed, they then have no lasting inside to be moved toward.
    pub may_crumple: bool,
    /// Of each node, if the body has bones.
    pub kin: Vec<Option<Kin>>,
    /// Whether it is a collider's, which nothing bends and which has exactly its stated thickness.
    pub rigid: bool,
    /// Whether it is a collider's whose vertices move, so that an edge that is flat may not stay so.
    pub deforms: bool,
}

/// The bone that a node starts, or else is part of; and that bone's parent, or for a root itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kin {
    pub bone: u32,
    pub parent: u32,
}

/// What can be touched, with nodes known by their place in the [`Outline`].
pub struct Exposed {
    pub features: [Vec<Feature>; 3],
    /// The mean length of an edge, in m.
    pub spacing: f64,
    /// How far inward the faces are moved, in m. Negative if they wind inside out.
    pub skin: f64,
    pub closed: bool,
}

impl Outline {
    pub fn corners(&self, face: [u32; 3]) -> [Vector; 3] {
        face.map(|node| self.positions[node as usize])
    }

    fn length(&self, [a, b]: [u32; 2]) -> f64 {
        (self.positions[b as usize] - self.positions[a as usize]).norm()
    }

    pub fn exposed(&self) -> Exposed {
        let sides = sides(&self.faces);
        let rims = || sides.chunk_by(|a, b| a.0 == b.0);
        let closed = !self.rigid && !sides.is_empty() && rims().all(|rim| rim.len().is_multiple_of(2));
        let mut covered = self.covered_nodes(closed);
        let wires = self.wires(&sides, &covered, closed);

        let lengths = rims().map(|rim| rim[0].0).chain(wires.iter().map(|wire| wire.0)).map(|ends| self.length(ends));
        let (sum, count) = lengths.fold((0.0, 0.0), |(sum, count), length| (sum + length, count + 1.0));
        let spacing = if sum > 0.0 { sum / count } else { self.radii.iter().copied().fold(0.05, f64::max) };
        let oriented = closed && rims().all(|rim| rim.len() == 2 && rim[0].1 != rim[1].1);
        let least = if self.rigid { 0.0 } else { LEAST_RADIUS.min(LEAST_RADIUS_SHARE * spacing) };
        let skin = if oriented && !self.may_crumple { self.skin(spacing, least) } else { 0.0 };

        let feature = |nodes, radius: f64, loose| Feature {
            points: nodes,
            in_leaf: [0; 3],
            radius: radius.max(least) as f32,
            loose,
        };
        let face_radius = self.face_radius + skin.abs();
        let mut features: [Vec<Feature>; 3] = Default::default();
        features[FACE].extend(self.faces.iter().map(|&face| feature(face, face_radius, false)));
        let sharp = rims().filter(|rim| !self.rigid || self.deforms || !self.is_flat(rim)).map(|rim| rim[0].0);
        features[EDGE].extend(sharp.map(|[a, b]| feature([a, b, b], face_radius, false)));
        features[EDGE].extend(wires.iter().map(|&([a, b], radius)| feature([a, b, b], radius, true)));

        // The thickest edge at each node.
        let mut reaches = vec![None::<f32>; self.positions.len()];
        for edge in &features[EDGE] {
            for &node in &edge.points[..2] {
                reaches[node as usize] = Some(edge.radius.max(reaches[node as usize].unwrap_or(0.0)));
            }
        }
        // Among bones, a node that has no radius and only links that do not collide is scaffolding.
        self.links.iter().filter(|link| link.1.is_none() && !self.kin.is_empty()).flat_map(|link| link.0).for_each(
            |node| {
                covered[node as usize] |= self.radii[node as usize] == 0.0;
            },
        );
        for (node, (reach, &radius)) in reaches.into_iter().zip(&self.radii).enumerate() {
            if self.ghosts.binary_search(&(node as u32)).is_ok() {
                continue;
            }
            let ball = match reach {
                Some(reach) => radius as f32 > reach,
                None if covered[node] => radius > self.face_radius,
                None => true,
            };
            let nodes = [node as u32; 3];
            features[EDGE].extend(ball.then(|| feature(nodes, radius, true)));
            let radius = if ball { Some(radius) } else { reach.map(f64::from) };
            features[CORNER].extend(radius.map(|radius| feature(nodes, radius, false)));
        }
        Exposed { features, spacing, skin, closed }
    }

    /// The links that collide and that no face covers, each with its radius.
    pub fn bare_links(&self) -> Vec<([u32; 2], f64)> {
        let sides = sides(&self.faces);
        let closed = !sides.is_empty() && sides.chunk_by(|a, b| a.0 == b.0).all(|rim| rim.len().is_multiple_of(2));
        self.wires(&sides, &self.covered_nodes(closed), closed)
    }

    fn is_flat(&self, rim: &[Side]) -> bool {
        let normal = |&(_, forward, face): &Side| {
            area_normal(self.corners(self.faces[face as usize])).normalize() * if forward { 1.0 } else { -1.0 }
        };
        matches!(rim, [first, second] if (normal(first) + normal(second)).norm() < FLAT)
    }

    fn skin(&self, spacing: f64, least_radius: f64) -> f64 {
        let corners = || self.faces.iter().map(|&face| self.corners(face));
        let bounds = Bounds::around(corners().flatten());
        let volume: f64 = corners().map(|face| (face[0] - bounds.low).dot(&area_normal(face)) / 6.0).sum();
        let area: f64 = corners().map(|face| 0.5 * area_normal(face).norm()).sum();
        // This is a cube's side, and three times a slab's thickness, however either is turned.
        let width = 6.0 * volume.abs() / area.max(f64::MIN_POSITIVE);
        let usual = (SKIN_PER_WIDTH * width).min(SKIN_PER_SPACING * spacing);
        let thickness = usual.max(least_radius.min(MOST_SKIN_PER_WIDTH * width));
        (thickness - self.face_radius).max(0.0).copysign(volume)
    }

    /// Whether each node is on the faces or, if they are closed, inside them.
    fn covered_nodes(&self, closed: bool) -> Vec<bool> {
        let mut covered = vec![false; self.positions.len()];
        self.faces.as_flattened().iter().for_each(|&node| covered[node as usize] = true);
        if closed && covered.contains(&false) {
            let centers: Vec<Vector> = self.faces.iter().map(|&face| self.corners(face).iter().sum()).collect();
            let ((tree, leaves), mut boxes) = (Tree::new(&centers, 4), Vec::new());
            let faces_in = |leaf: usize| leaves[leaf].iter().map(|&face| self.corners(self.faces[face as usize]));
            tree.fit(&mut boxes, |leaf| Bounds::around(faces_in(leaf).flatten()));
            for (covered, &position) in covered.iter_mut().zip(&self.positions) {
                *covered = *covered || tree.with(&boxes).encloses(position, faces_in);
            }
        }
        covered
    }

    /// The links that the faces do not cover. A sheet covers those that skip one of its nodes.
    fn wires(&self, sides: &[Side], covered: &[bool], closed: bool) -> Vec<([u32; 2], f64)> {
        let rims = sides.chunk_by(|a, b| a.0 == b.0).map(|rim| rim[0].0).filter(|_| !closed);
        let neighbours = Incidence::neighbours(self.positions.len(), rims);
        let hidden = |[a, b]: [u32; 2]| {
            let (beside_a, beside_b) = (neighbours.at(a as usize), neighbours.at(b as usize));
            let near = || beside_a.contains(&b) || beside_a.iter().any(|between| beside_b.contains(between));
            covered[a as usize] && covered[b as usize] && (closed || near())
        };
        let links = self.links.iter().filter_map(|&(ends, radius)| Some((ends, radius?)));
        let shown = links.filter(|&(ends, radius)| radius > self.face_radius as f32 || !hidden(ends));
        shown.map(|(ends, radius)| (ends, radius.into())).collect()
    }
}
