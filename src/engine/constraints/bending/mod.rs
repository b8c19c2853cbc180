//! Stiffness against bending, in ropes and sheets.
//!
//! A bend's curvature is a fixed weighted sum of three or four nodes' positions, `κ = Σ c x`, whose
//! length is twice the sine of half its angle. Its force lies along `κ`, so it keeps linear and
//! angular momentum. Bends that a substep can follow are plain forces. Stiffer ones are all solved
//! together by the backward Euler method, which keeps their stiffness exact at any substep.

mod bands;
#[cfg(feature = "gpu")]
pub mod gpu;
mod patch;
mod plates;
mod skyline;
mod stencils;
mod strips;

use bands::Bands;
pub use plates::{Plate, Plates};
use skyline::Skyline;
use stencils::{Lane, Pass, Stencil, Stencils};

use super::stability::Resolution;
use super::stride::Stride;
use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::nodes::Nodes;
use crate::engine::{Executor, SolverState, StepContext, Substep, Vector};
use crate::geometry::area_normal;

const STABLE: Resolution = Resolution::STABLE_BESIDE_SPRINGS;

/// Bends that would need more substeps a second than this are solved together, in as many as the next.
const MOST_EXPLICIT_RATE: f64 = 2400.0;
const IMPLICIT_RATE: f64 = 480.0;

/// Their damping is their stiffness times this, in s, or as much as a substep can follow: the second, over substep × frequency².
const VISCOSITY: f64 = 4e-3;
const MOST_DAMPING: f64 = 0.3;

/// Whether a substep cannot follow a mode of this angular frequency, in 1/s.
fn is_too_long(substep: Substep, rate: f64) -> bool {
    rate * f64::from(substep.duration) > 1.001 * STABLE.radians
}

/// In s, where such a mode turns by so many radians in a substep.
fn viscosity(rate: f64, radians: f64) -> f32 {
    VISCOSITY.min(MOST_DAMPING / (radians * rate)) as f32
}

/// Resists the bending of two links at a node, or of two faces at an edge.
#[derive(Clone, Copy, Debug)]
pub struct Bend {
    /// Of three, the last is repeated with no weight.
    pub nodes: [u32; 4],
    /// With these, in 1/m, their positions add up to its curvature.
    pub weights: [f32; 4],
    /// In N·m per radian.
    pub stiffness: f32,
    /// The length of its curvature at rest; negative for faces that fold away from their normals.
    pub rest: f32,
}

#[derive(Clone)]
pub struct Bends {
    /// Between two links, and between two faces.
    lines: Stencils<3>,
    folds: Stencils<4>,
    /// A bound on the angular frequency of any mode, in 1/s.
    rate: f64,
    stride: Stride,
    /// `None` if they are too many to solve together.
    matrix: Option<Skyline>,
    /// A quicker way to solve them, if they allow it.
    bands: Option<Bands>,
    /// In J, at the last measurement.
    energy: f64,
    /// The share of their stiffness that acts.
    pub(super) softening: f64,
}

impl Bends {
    fn count(&self) -> usize {
        self.lines.count + self.folds.count
    }

    /// Whether a kick has them solved together. Where a line is curved at rest, the pull of its links strains its bends, and a
    /// substep that is far too long turns that into speed. So the last resort is to soften those.
    fn are_implicit(&self, &Kick { substep, method, .. }: &Kick) -> bool {
        is_too_long(substep, self.rate) && self.matrix.is_some() && !(method.is_last_resort && self.lines.curved)
    }

    /// Applies them as plain forces for a `substep`, unless the kick has them solved together.
    pub(super) fn push(&mut self, kick: &mut Kick, substep: Substep) {
        if self.are_implicit(kick) {
            return;
        }
        let (Nodes { state, earlier, .. }, executor) = (&mut *kick.nodes, kick.context.executor);
        kick.outcome.is_softened |= is_too_long(substep, self.rate) && self.matrix.is_some();
        let radians = self.rate * f64::from(substep.duration);
        let time = substep.kick_time() * (self.softening * (STABLE.radians / radians).min(1.0).powi(2)) as f32;
        let viscosity = viscosity(self.rate, radians);
        let pass = Pass { earlier, substep, time, viscosity };
        self.lines.push(state, pass, executor);
        self.folds.push(state, pass, executor);
    }
}

impl Constraint for Bends {
    type Description = Vec<Bend>;

    fn build(bends: Vec<Bend>, &Site { nodes, number, .. }: &Site) -> Self {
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
            bands: Bands::new(&bends, nodes, number),
            lines: Stencils::new(&bends, nodes, number),
            folds: Stencils::new(&bends, nodes, number),
            rate: rows.into_iter().fold(0.0, f64::max).sqrt(),
            stride: Stride::default(),
            energy: 0.0,
            softening: 1.0,
        }
    }

    fn is_empty(&self) -> bool {
        self.count() == 0
    }

    fn cost(&self) -> usize {
        2 * self.count()
    }

    fn reach(&self) -> usize {
        self.lines.reach().max(self.folds.reach()).max(self.bands.as_ref().map_or(0, Bands::reach))
    }

    fn measure(&mut self, positions: &[Vector], _: f64, executor: Executor) {
        self.energy = self.lines.measure(positions, executor) + self.folds.measure(positions, executor);
    }

    fn stable_substeps(&self, seconds: f64) -> f64 {
        if self.matrix.is_some() { 0.0 } else { STABLE.substeps(self.rate, seconds) }
    }

    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut Demands) {
        let rate = STABLE.substeps(self.rate, 1.0);
        let is_implicit = rate > MOST_EXPLICIT_RATE && self.matrix.is_some();
        demands.at_least(usual.settings.seconds * if is_implicit { IMPLICIT_RATE } else { rate });
    }

    fn prepare(&mut self, nodes: &mut Nodes, _: f64, _: &StepContext, _: &mut Outcome) {
        self.stride = Stride::new(nodes);
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        if let Some(substep) = self.stride.substep(kick, STABLE.substeps(self.rate, 1.0)) {
            self.push(kick, substep);
        }
    }

    fn solve_implicitly(&mut self, kick: &mut Kick) {
        if !self.are_implicit(kick) {
            return;
        }
        let (Nodes { state, earlier, .. }, substep, executor) = (&mut *kick.nodes, kick.substep, kick.context.executor);
        let radians = self.rate * f64::from(substep.duration);
        if let Some(bands) = self.bands.as_mut().filter(|_| radians <= bands::MOST_RADIANS) {
            let softening = self.softening as f32;
            let pass = Pass { earlier, substep, time: substep.kick_time() * softening, viscosity: 0.0 };
            self.lines.push(state, pass, executor);
            return bands.solve(state, softening * substep.duration * substep.duration, executor);
        }
        let &mut Self { ref lines, ref folds, matrix: Some(ref mut matrix), softening, .. } = self else { return };
        matrix.prepare(softening * f64::from(substep.duration).powi(2), |add| {
            lines.visit(|bend| add(bend.stencil()));
            folds.visit(|bend| add(bend.stencil()));
        });
        lines.visit(|bend| load(matrix, &bend, state, substep, softening));
        folds.visit(|bend| load(matrix, &bend, state, substep, softening));
        matrix.solve(|node, change| state.set_velocity(node, state.velocity_of(node) + change));
    }

    fn elastic_energy(&self, _: &[Vector]) -> f64 {
        self.energy
    }

    /// From their elastic force at the frame's end.
    fn add_reactions(&self, _: &Nodes, seconds: f64, impulses: &mut [Vector]) {
        let mut add = |Stencil::<4> { nodes, weights, stiffness }, strain: Vector| {
            for (node, weight) in nodes.into_iter().zip(weights) {
                impulses[node as usize] += strain * (-stiffness * weight) * (seconds * self.softening);
            }
        };
        self.lines.visit(|bend| add(bend.stencil(), bend.strain(Vector::zeros())));
        self.folds.visit(|bend| add(bend.stencil(), bend.strain(Vector::zeros())));
    }
}

/// Gives the matrix a bend's impulse, as it would be after the drift if no velocity changed.
#[inline(always)]
fn load<const CORNERS: usize>(
    matrix: &mut Skyline,
    bend: &Lane<CORNERS>,
    state: &SolverState,
    substep: Substep,
    softening: f64,
) {
    let (h, time) = (f64::from(substep.duration), f64::from(substep.kick_time()));
    let Stencil { nodes, weights, stiffness } = bend.stencil();
    let (mut change, mut rate) = (Vector::zeros(), Vector::zeros());
    for corner in 0..CORNERS {
        change += state.displacement_of(nodes[corner] as usize) * weights[corner];
        rate += state.velocity_of(nodes[corner] as usize) * weights[corner];
    }
    let impulse = (bend.strain(change) * time + rate * (h * h)) * (-stiffness * softening);
    (0..CORNERS).for_each(|corner| matrix.add(nodes[corner], impulse * weights[corner]));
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
