//! Stiffness against bending, in ropes and sheets.
//!
//! A bend's curvature is a fixed weighted sum of three or four nodes' positions, `κ = Σ c x`, whose
//! length is twice the sine of half its angle. Its force lies along `κ`, so it keeps linear and
//! angular momentum. Bends that a substep can follow are plain forces. Stiffer ones are all solved
//! together by the backward Euler method, which keeps their stiffness exact at any substep.

mod skyline;
mod stencils;

use skyline::Skyline;
use stencils::{Measure, Push, Stencil, Stencils};

use crate::engine::simd::{MAX_WIDTH, Quad};
use crate::engine::{Bend, Node, SolverState, Substep, Vector, Vectors};
use crate::geometry::area_normal;

/// Verlet's method is stable beside springs to this many radians of the fastest mode a substep.
const STABLE_RADIANS: f64 = 1.2;

/// Bends that would need more substeps a second than the first are solved together, in the second.
const RATES: (f64, f64) = (2400.0, 480.0);

/// Their damping is their stiffness times this, in s, or as much as a substep can follow.
const VISCOSITY: f64 = 4e-3;

#[derive(Clone, Default)]
pub struct Bends {
    /// Between two links, and between two faces.
    lines: Stencils<3>,
    folds: Stencils<4>,
    /// A bound on the angular frequency of any mode, in 1/s.
    rate: f64,
    /// `None` if they are too many to solve together.
    matrix: Option<Skyline>,
    /// In J, at the last measurement.
    pub energy: f64,
}

impl Bends {
    /// `nodes` is in the order that the bends use, and `number` gives each one's final place.
    pub fn new(bends: Vec<Bend>, nodes: &[Node], number: &[u32]) -> Self {
        let mut rows = vec![0.0; if bends.is_empty() { 0 } else { nodes.len() }];
        for bend in &bends {
            let spread = f64::from(bend.stiffness * bend.weights.iter().map(|weight| weight.abs()).sum::<f32>());
            for (node, weight) in bend.nodes.into_iter().zip(bend.weights) {
                rows[node as usize] += spread * f64::from(weight.abs()) * nodes[node as usize].inverse_mass();
            }
        }
        let mut masses = vec![0.0; rows.len()];
        for (node, &place) in nodes.iter().zip(number).take(rows.len()).filter(|(node, _)| !node.pinned) {
            masses[place as usize] = node.mass;
        }
        let corners: Vec<[u32; 4]> = bends.iter().map(|bend| bend.nodes.map(|node| number[node as usize])).collect();
        Self {
            matrix: Skyline::new(&corners, masses),
            lines: Stencils::new(&bends, nodes, number),
            folds: Stencils::new(&bends, nodes, number),
            rate: rows.into_iter().fold(0.0, f64::max).sqrt(),
            energy: 0.0,
        }
    }

    pub fn count(&self) -> usize {
        self.lines.count + self.folds.count
    }

    /// The fewest substeps in a frame of `seconds` that show their stiffness.
    pub fn substeps_to_show(&self, seconds: f64) -> f64 {
        let rate = self.rate / STABLE_RADIANS;
        seconds * if rate > RATES.0 && self.matrix.is_some() { RATES.1 } else { rate }
    }

    /// The fewest at which they are not softened.
    pub fn substeps_to_follow(&self, seconds: f64) -> f64 {
        if self.matrix.is_some() { 0.0 } else { seconds * self.rate / STABLE_RADIANS }
    }

    /// Whether a substep of this length has them solved together.
    pub fn are_implicit(&self, substep: Substep) -> bool {
        self.rate * f64::from(substep.duration) > 1.001 * STABLE_RADIANS && self.matrix.is_some()
    }

    /// Measures them at these positions, which the next substeps then start from.
    pub fn measure(&mut self, vectors: Vectors, positions: &[Vector]) {
        if self.count() > 0 {
            self.energy = vectors.run(MAX_WIDTH, Measure(&mut self.lines, positions))
                + vectors.run(MAX_WIDTH, Measure(&mut self.folds, positions));
        }
    }

    /// Visits each node of each with its elastic force at the last measurement, in N.
    pub fn visit_forces(&self, mut visit: impl FnMut(usize, Vector)) {
        let lines =
            (0..self.lines.count).map(|index| (self.lines.get(index), self.lines.strain(index, Vector::zeros())));
        let folds =
            (0..self.folds.count).map(|index| (self.folds.get(index), self.folds.strain(index, Vector::zeros())));
        for (Stencil { nodes, weights, stiffness }, strain) in lines.chain(folds) {
            nodes
                .into_iter()
                .zip(weights)
                .for_each(|(node, weight)| visit(node as usize, strain * (-stiffness * weight)));
        }
    }

    /// Applies them as forces. In an opening kick, `earlier` has the velocities that no force has yet changed.
    pub fn push(&mut self, vectors: Vectors, state: &mut SolverState, earlier: &[Quad], substep: Substep) {
        if self.count() == 0 {
            return;
        }
        let radians = self.rate * f64::from(substep.duration);
        let time = substep.kick_time() * (STABLE_RADIANS / radians).min(1.0).powi(2) as f32;
        let viscosity = VISCOSITY.min(0.3 / (radians * self.rate)) as f32;
        vectors.run(MAX_WIDTH, Push { stencils: &mut self.lines, state, earlier, substep, time, viscosity });
        vectors.run(MAX_WIDTH, Push { stencils: &mut self.folds, state, earlier, substep, time, viscosity });
    }

    /// Solves them together, after the forces that they must bear.
    pub fn solve(&mut self, state: &mut SolverState, substep: Substep) {
        let Self { lines, folds, matrix: Some(matrix), .. } = self else { return };
        let all = (0..lines.count).map(|index| lines.get(index)).chain((0..folds.count).map(|index| folds.get(index)));
        matrix.prepare(all, f64::from(substep.duration).powi(2));
        load(matrix, lines, state, substep);
        load(matrix, folds, state, substep);
        matrix.solve(|node, change| state.set_velocity(node, state.velocity_of(node) + change));
    }
}

/// Gives the matrix each bend's impulse, as it would be after the drift if no velocity changed.
fn load<const CORNERS: usize>(
    matrix: &mut Skyline,
    stencils: &Stencils<CORNERS>,
    state: &SolverState,
    substep: Substep,
) {
    let (h, time) = (f64::from(substep.duration), f64::from(substep.kick_time()));
    for index in 0..stencils.count {
        let Stencil { nodes, weights, stiffness } = stencils.get(index);
        let (mut change, mut rate) = (Vector::zeros(), Vector::zeros());
        for corner in 0..CORNERS {
            change += state.displacement_of(nodes[corner] as usize) * weights[corner];
            rate += state.velocity_of(nodes[corner] as usize) * weights[corner];
        }
        let impulse = (stencils.strain(index, change) * time + rate * (h * h)) * -stiffness;
        (0..CORNERS).for_each(|corner| matrix.add(nodes[corner], impulse * weights[corner]));
    }
}

impl Bend {
    /// Between links a–b and b–c, or between faces a–b–c and b–a–d, at rest as they are at these
    /// positions. The stiffness is in N·m per radian.
    pub fn new(nodes: &[u32], position: impl Fn(u32) -> Vector, stiffness: f64) -> Self {
        let all = [0, 1, 2, 3].map(|corner| nodes[corner.min(nodes.len() - 1)]);
        let corners @ [a, b, c, d] = all.map(position);
        let weights = if nodes.len() == 3 {
            let [before, after] = [a, c].map(|end| (end - b).norm().recip());
            [before, -before - after, after, 0.0]
        } else {
            // Of each wing: how far along the edge it is, and its inverse height from that.
            let [(s, p), (t, q)] = [c, d].map(|wing| {
                ((wing - a).dot(&(b - a)) / (b - a).norm_squared(), (b - a).norm() / area_normal([a, b, wing]).norm())
            });
            [-(1.0 - s) * p - (1.0 - t) * q, -s * p - t * q, p, q]
        };
        let curvature = (b - a) * weights[1] + (c - a) * weights[2] + (d - a) * weights[3];
        let sign = if nodes.len() == 3 { 1.0 } else { Self::side(corners).dot(&curvature).signum() };
        Self {
            nodes: all,
            weights: weights.map(|weight| weight as f32),
            stiffness: stiffness as f32,
            rest: if curvature.norm() < 1e-7 { 0.0 } else { (sign * curvature.norm()) as f32 },
        }
    }

    fn corners(&self) -> usize {
        if self.nodes[2] == self.nodes[3] { 3 } else { 4 }
    }

    /// The way that both faces face.
    fn side([a, b, c, d]: [Vector; 4]) -> Vector {
        [[a, b, c], [b, a, d]].map(|face| area_normal(face).try_normalize(0.0).unwrap_or_default()).iter().sum()
    }
}
