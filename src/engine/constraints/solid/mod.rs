//! Elastic solids, by the finite element method.
//!
//! Their stress is a plain force while a substep can follow it. Past that it is [filtered](filter), so that stiffness is not
//! paid for in substeps. A solid that is too large for that is softened, and the tolerance judges what it then gives beyond its material.

mod block;
mod cholesky;
mod effective_mass;
mod element;
mod filter;
#[cfg(feature = "gpu")]
pub mod gpu;
mod lanes;
mod law;
mod matrix;
mod piece;
mod pressed;
mod rates;
mod stress;
mod support;
mod ties;

pub use matrix::MOST_ENTRIES;
use piece::{Piece, Setting};
pub use support::MARGIN as SUPPORT_MARGIN;

use super::distance::Strain;
use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::nodes::{Bearing, Nodes};
use crate::engine::simd::Quad;
use crate::engine::{Executor, Settings, StepContext, Vector};
use crate::geometry::DisjointSets;

/// One body's material, and what it fills.
#[derive(Clone, Debug)]
pub struct Solid {
    /// In Pa.
    pub youngs_modulus: f64,
    pub poissons_ratio: f64,
    /// Its damping over its stiffness, in s.
    pub viscosity: f64,
    pub elements: Vec<Filled>,
    pub group: u32,
}

/// The corners of a [`Cell`](crate::geometry::Cell), and the share of it that the material fills.
#[derive(Clone, Debug)]
pub struct Filled {
    pub nodes: arrayvec::ArrayVec<u32, 8>,
    pub fill: f64,
}

#[derive(Clone)]
pub struct Solids {
    /// Each is connected, and so turns as one.
    pieces: Vec<Piece>,
    /// The velocities that the present kick began with.
    earlier: Vec<Quad>,
}

/// No blow is followed in more substeps a second than this.
const MOST_RATE_FOR_A_BLOW: f64 = 40_000.0;

impl Solids {
    /// The substeps in a frame at which those that can do without a filter do so.
    pub fn substeps_for_a_blow(&self, settings: &Settings) -> f64 {
        let most = f64::from(settings.most_substeps()).min(MOST_RATE_FOR_A_BLOW * settings.seconds);
        let needed = self.pieces.iter().map(|piece| piece.explicit_rate * settings.seconds);
        needed.filter(|&substeps| substeps <= most).fold(0.0, f64::max)
    }

    /// Whether one piece has all the nodes, and is filtered, and would hardly sag under the weight of this `mass`, in kg.
    pub fn stands_rigidly(&self, nodes: &Nodes, mass: f64) -> bool {
        matches!(&self.pieces[..], [piece] if piece.stands_rigidly(nodes.count, mass / nodes.mass))
    }

    /// Beyond what their material gives, in the last frame. Each element counts as a link.
    pub fn strain(&self) -> Strain {
        self.pieces.iter().fold(Strain::default(), |all, piece| Strain {
            links: all.links + piece.count(),
            sum_of_squares: all.sum_of_squares + piece.count() as f64 * f64::from(piece.last_error).powi(2),
            peak: all.peak.max(piece.last_error.into()),
        })
    }
}

impl Constraint for Solids {
    type Description = Vec<Solid>;

    fn build(solids: Vec<Solid>, site: &Site) -> Self {
        let (mut pieces, mut joined) = (Vec::new(), DisjointSets::default());
        let (is_tied, whole_mass) = if solids.is_empty() {
            Default::default()
        } else {
            (ties::are_tied(site), site.nodes.iter().map(|node| node.mass).sum())
        };
        let setting = Setting { site, is_tied: &is_tied, whole_mass };
        for mut solid in solids {
            joined.reset(site.nodes.len());
            solid.elements.iter().flat_map(|own| own.nodes.windows(2)).for_each(|two| _ = joined.join(two[0], two[1]));
            let mut elements: Vec<_> = solid.elements.drain(..).map(|own| (joined.first(own.nodes[0]), own)).collect();
            elements.sort_by_key(|own| own.0);
            for connected in elements.chunk_by(|a, b| a.0 == b.0) {
                let elements = connected.iter().map(|own| own.1.clone()).collect();
                pieces.push(Piece::new(&Solid { elements, ..solid.clone() }, &setting));
            }
        }
        Self { pieces, earlier: Vec::new() }
    }

    fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    fn cost(&self) -> usize {
        self.pieces.iter().map(Piece::cost).sum()
    }

    fn reach(&self) -> usize {
        self.pieces.iter().map(Piece::reach).max().unwrap_or(0)
    }

    fn measure(&mut self, positions: &[Vector], _: f64, executor: Executor) {
        self.pieces.iter_mut().for_each(|piece| piece.measure(positions, executor));
    }

    fn demand(&self, nodes: &Nodes, usual: &StepContext, demands: &mut Demands) {
        for piece in &self.pieces {
            let rate = piece.wanted_rate(nodes, demands.has_company, usual.settings);
            // Rounding must not make a whole number into the next.
            demands.at_least((usual.settings.seconds - 1e-12) * rate);
        }
    }

    fn prepare(&mut self, nodes: &mut Nodes, _: f64, _: &StepContext, _: &mut Outcome) {
        self.earlier.resize(nodes.masses.len(), Quad::default());
        nodes.bearings.clear();
        nodes.bearings.resize(nodes.count, Bearing::default());
    }

    fn damp(&mut self, kick: &mut Kick) {
        self.earlier.copy_from_slice(&kick.nodes.state.velocity);
    }

    fn solve_implicitly(&mut self, kick: &mut Kick) {
        self.pieces.iter_mut().for_each(|piece| piece.kick(kick, &mut self.earlier));
    }

    fn end_projection(&mut self, kick: &mut Kick) {
        self.pieces.iter_mut().for_each(|piece| piece.end_projection(kick, &mut self.earlier));
    }

    fn end_contact(&mut self, kick: &mut Kick) {
        self.pieces.iter_mut().for_each(|piece| piece.end_contact(kick, &mut self.earlier));
    }

    fn conclude(&self, _: &Nodes, outcome: &mut Outcome, errors: &mut [f64]) {
        for piece in &self.pieces {
            outcome.energy.elastic += piece.energy_after_attempt();
            outcome.is_filter_lost |= piece.is_filter_lost();
            outcome.tremor = outcome.tremor.max(piece.tremor());
            errors[piece.group as usize] = errors[piece.group as usize].max(piece.error());
        }
    }

    fn commit(&mut self, _: &Nodes) {
        self.pieces.iter_mut().for_each(Piece::commit);
    }

    fn elastic_energy(&self, _: &[Vector]) -> f64 {
        self.pieces.iter().map(Piece::energy).sum()
    }

    fn warm_start(&self) -> Vec<f32> {
        self.pieces.iter().flat_map(Piece::warm_start).collect()
    }

    fn set_warm_start(&mut self, numbers: &[f32]) {
        // With a pin more or less, they would be other nodes'.
        if numbers.len() == self.pieces.iter().flat_map(Piece::warm_start).count() {
            self.pieces
                .iter_mut()
                .flat_map(Piece::warm_start_mut)
                .zip(numbers)
                .for_each(|(own, &number)| *own = number);
        }
    }
}
