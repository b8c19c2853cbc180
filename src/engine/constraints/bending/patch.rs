//! The curvature of a triangle, from its own nodes and the one beyond each of its edges.
//!
//! This is the rotation-free plate triangle (Oñate and Zárate 2000). By the divergence theorem, the mean curvature of a triangle of
//! area `A` is `Σ φ l n nᵀ / A`, where an edge of length `l` and outward normal `n` slopes by `φ` from the triangle's own plane.
//! That `φ` is a share of the angle at the edge.
//!
//! Each angle is measured as a vector: how far the node beyond is from its place at rest in the triangle's own frame, over its
//! height. That is linear in the nodes and the triangle's normal, so it has no singular pose and needs no square root.

use nalgebra::{Matrix3, SMatrix, Vector2};

use super::plates::Plate;
use super::stencils::Stencil;
use crate::engine::{Node, Vector};
use crate::geometry::sides;

/// A triangle's nodes, and then the one beyond each edge.
pub const CORNERS: usize = 6;

/// The vectors from its first node to the others. They are followed by the cross product of the first two.
pub const ARMS: usize = CORNERS - 1;
pub const NORMAL: usize = ARMS;

/// A triangle that is lower than this share of an edge is a sliver, which gives no lever to bend that by.
const SLIVER: f64 = 0.02;

/// Among irregular triangles the theorem's curvature is up to 20% too stiff, and one that is exact for every quadratic surface is
/// up to 30% too soft, and can be singular. So least squares move the one toward the other, with this much of Tikhonov's regularisation.
const REGULARISATION: f64 = 2.0;

/// In a stiffness matrix, this times the square of a turn of the normal stands for all that the normal adds. With it, the matrix is
/// at least ¾ of the true one, which keeps the implicit solve stable.
const TURN_MARGIN: f64 = 6.0;

#[derive(Clone, Copy)]
pub struct Patch {
    /// Where an edge is free, the first is repeated with no weight.
    pub nodes: [u32; CORNERS],
    /// With each row of these, the arms and the normal add up to a strain, in √J. Its energy is half the sum of their squares.
    pub weights: [[f32; ARMS + 1]; 3],
    /// In N·m.
    pub rigidity: f32,
    /// With each row of these, the first two arms add up to a unit vector in its plane, times twice its area, in m.
    axes: [[f32; 2]; 2],
}

/// A triangle at rest, in its own plane.
struct Frame {
    origin: Vector,
    /// The first two arms and the normal, and the inverse of their matrix.
    arms: [Vector; 3],
    inverse: Matrix3<f64>,
    corners: [Vector2<f64>; 3],
    /// In m².
    area: f64,
}

/// The angle at one of its edges.
struct Hinge {
    /// With these, the arms and the normal add up to it.
    weights: SMatrix<f64, 1, { ARMS + 1 }>,
    /// The share of it that is this triangle's.
    share: f64,
    /// What it is on a surface of unit curvature, for each part of that, in m.
    response: Vector,
}

/// The parts of `v vᵀ`, scaled so that their length is its norm.
fn outer(v: Vector2<f64>) -> Vector {
    Vector::new(v.x * v.x, v.y * v.y, std::f64::consts::SQRT_2 * v.x * v.y)
}

impl Frame {
    /// `None` if it has no area.
    fn new([a, b, c]: [Vector; 3]) -> Option<Self> {
        let arms = [b - a, c - a, (b - a).cross(&(c - a))];
        let (base, area) = (arms[0].norm(), 0.5 * arms[2].norm());
        let corners =
            [Vector2::zeros(), Vector2::new(base, 0.0), Vector2::new(arms[0].dot(&arms[1]), 2.0 * area) / base];
        let inverse = Matrix3::from_columns(&arms).try_inverse().filter(|_| area > 0.0)?;
        Some(Self { origin: a, arms, inverse, corners, area })
    }

    /// The edge from a corner to the next: its length in m, and its outward normal.
    fn edge(&self, edge: usize) -> (f64, Vector2<f64>) {
        let span = self.corners[(edge + 1) % 3] - self.corners[edge];
        (span.norm(), Vector2::new(span.y, -span.x) / span.norm())
    }

    /// With the node that is beyond an edge. `None` if either triangle is a sliver.
    fn hinge(&self, edge: usize, beyond: Vector) -> Option<Hinge> {
        let ((length, outward), arm) = (self.edge(edge), beyond - self.origin);
        let [from, to] = [edge, (edge + 1) % 3].map(|corner| [Vector::zeros(), self.arms[0], self.arms[1]][corner]);
        let along = (arm - from).dot(&(to - from)) / length;
        let height = (arm - from).cross(&(to - from)).norm() / length;
        let own_height = 2.0 * self.area / length;
        if height.min(own_height) <= SLIVER * length {
            return None;
        }
        let place = self.inverse * arm;
        let mut weights = SMatrix::<f64, 1, { ARMS + 1 }>::zeros();
        (weights[0], weights[1], weights[NORMAL], weights[2 + edge]) = (-place.x, -place.y, -place.z, 1.0);

        // Unfolded into the plane, it is this much of each of the first two arms.
        let flat = self.corners[edge] + Vector2::new(-outward.y, outward.x) * along + outward * height;
        let second = flat.y / self.corners[2].y;
        let first = (flat.x - second * self.corners[2].x) / self.corners[1].x;
        let rise = 0.5 * (outer(flat) - outer(self.corners[1]) * first - outer(self.corners[2]) * second);
        Some(Hinge { weights: weights / height, share: own_height / (own_height + height), response: rise / height })
    }
}

impl Patch {
    /// One for each face that can bend. An edge of more than two faces is free.
    pub fn all_of(plate: &Plate, nodes: &[Node]) -> Vec<Self> {
        let mut beyond = vec![[None; 3]; plate.faces.len()];
        for sides in sides(&plate.faces).chunk_by(|a, b| a.0 == b.0) {
            let &[(ends, _, first), (_, _, second)] = sides else { continue };
            let apex = |face: u32| plate.faces[face as usize].iter().position(|node| !ends.contains(node)).unwrap_or(0);
            for (own, other) in [(first, second), (second, first)] {
                beyond[own as usize][(apex(own) + 1) % 3] = Some(plate.faces[other as usize][apex(other)]);
            }
        }
        let patch = |((&face, beyond), &rigidity)| Self::new(face, beyond, rigidity, nodes);
        plate.faces.iter().zip(beyond).zip(&plate.rigidities).filter_map(patch).collect()
    }

    fn new(face: [u32; 3], beyond: [Option<u32>; 3], rigidity: f64, nodes: &[Node]) -> Option<Self> {
        let is_pinned = |own: [u32; 3]| own.iter().all(|&node| nodes[node as usize].pinned);
        let frame = Frame::new(face.map(|node| nodes[node as usize].position)).filter(|_| !is_pinned(face))?;
        let mut corners = [face[0], face[1], face[2], face[0], face[0], face[0]];
        let (mut curvature, mut response) = (SMatrix::<f64, 3, { ARMS + 1 }>::zeros(), Matrix3::zeros());
        let (mut free, mut is_clamped) = (Vec::new(), false);
        for edge in 0..3 {
            let (length, outward) = frame.edge(edge);
            let hinge = beyond[edge].and_then(|node| Some((node, frame.hinge(edge, nodes[node as usize].position)?)));
            let Some((node, hinge)) = hinge else {
                free.push(outer(outward));
                continue;
            };
            // A face that is pinned cannot bend, and so leaves the whole angle to this one.
            let clamps = is_pinned([face[edge], face[(edge + 1) % 3], node]);
            let per_angle = outer(outward) * (if clamps { 1.0 } else { hinge.share } * length / frame.area);
            curvature += per_angle * hinge.weights;
            response += per_angle * hinge.response.transpose();
            (corners[3 + edge], is_clamped) = (node, is_clamped || clamps);
        }
        if free.len() == 3 {
            return None;
        }
        if free.is_empty() && !is_clamped {
            let damping = Matrix3::identity() * REGULARISATION;
            curvature =
                (response.tr_mul(&response) + damping).try_inverse()? * (response.transpose() + damping) * curvature;
        }
        // A free edge bears no moment: it slopes as leaves the least energy.
        while let Some(across) = free.pop().and_then(|across| across.try_normalize(1e-9)) {
            curvature -= across * across.tr_mul(&curvature);
            free.iter_mut().for_each(|other| *other -= across * across.dot(other));
        }
        let weights = (curvature * (rigidity * frame.area).sqrt()).transpose().cast::<f32>().data.0;
        let [_, first, second] = frame.corners.map(|corner| corner.cast::<f32>());
        Some(Self { nodes: corners, weights, rigidity: rigidity as f32, axes: [[second.y, 0.0], [-second.x, first.x]] })
    }

    /// `c²/6` over the sum of its strains' squares, for the chord `c` of its angle, in 1/J.
    pub fn hardening(&self) -> f64 {
        (3.0 * f64::from(self.rigidity)).recip().min(f32::MAX.into())
    }

    /// Linear springs that stand for it in a matrix: one for each strain, and two for the turn of its normal.
    pub fn stencils(&self) -> [Stencil<CORNERS>; 5] {
        let stencil = |arms: &[f32], stiffness: f64| {
            let mut weights = [0.0; CORNERS];
            weights[1..].iter_mut().zip(arms).for_each(|(weight, &arm)| *weight = arm.into());
            weights[0] = -weights.iter().sum::<f64>();
            Stencil { nodes: self.nodes, weights, stiffness }
        };
        let turning = TURN_MARGIN * self.weights.iter().map(|row| f64::from(row[NORMAL]).powi(2)).sum::<f64>();
        let [a, b, c] = self.weights.map(|row| stencil(&row[..ARMS], 1.0));
        let [d, e] = self.axes.map(|row| stencil(&row, turning));
        [a, b, c, d, e]
    }

    /// For each of `count` nodes, a bound on its stiffness by Gershgorin's theorem, in N/m.
    pub fn stiffness_bounds(patches: &[Self], count: usize) -> Vec<f64> {
        let mut rows = vec![0.0; count];
        for patch in patches {
            let stencils = patch.stencils();
            for (row, &node) in patch.nodes.iter().enumerate() {
                let entry = |column: usize| -> f64 {
                    stencils.iter().map(|own| own.stiffness * own.weights[row] * own.weights[column]).sum()
                };
                rows[node as usize] += (0..CORNERS).map(|column| entry(column).abs()).sum::<f64>();
            }
        }
        rows
    }
}
