//! Panels of airfoil, by strip theory: each feels only the flow across its own span.

mod airfoil;

use std::f64::consts::TAU;

pub use airfoil::{Airfoil, Coefficients};

use super::stability::Resolution;
use super::{Constraint, Demands, Kick, Site};
use crate::engine::nodes::Nodes;
use crate::engine::{Medium, StepContext, Vector};

/// Each corner's share of a force at the quarter chord, and of a couple that raises the front edge.
const SHARES: [f64; 4] = [0.375, 0.375, 0.125, 0.125];
const COUPLE: [f64; 4] = [0.5, 0.5, -0.5, -0.5];

#[derive(Clone, Debug)]
pub struct Wing {
    /// Front left, front right, back left and back right; and perhaps four more, with which each shares its corner.
    pub nodes: Vec<u32>,
    pub airfoil: Airfoil,
    /// Multiplies its forces.
    pub factor: f64,
}

#[derive(Clone)]
pub struct Wings {
    panels: Vec<Panel>,
    /// Of each, for the coming frame, in radians.
    pub flaps: Vec<f64>,
}

#[derive(Clone)]
struct Panel {
    wing: Wing,
    /// At the quarter chord, in 1/kg.
    mobility: f64,
}

/// A panel and the fluid around it, at one instant.
struct Strip {
    /// Unit vectors: toward the back edge, to the right, and out of the upper side.
    aft: Vector,
    right: Vector,
    up: Vector,
    /// Of the fluid past the quarter chord, without its part along the span, in m/s.
    flow: Vector,
    /// ½ ρ S |flow|, in kg/s.
    mass_rate: f64,
}

impl Panel {
    /// Each node with its corner, and its share of that.
    fn corners(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let share = 4.0 / self.wing.nodes.len() as f64;
        self.wing.nodes.iter().enumerate().map(move |(index, &node)| (node as usize, index % 4, share))
    }

    fn weighted(&self, weights: [f64; 4], of_node: impl Fn(usize) -> Vector) -> Vector {
        self.corners().map(|(node, corner, share)| of_node(node) * (share * weights[corner])).sum()
    }

    /// `None` if it has no area.
    fn strip(
        &self,
        position: impl Fn(usize) -> Vector,
        velocity: impl Fn(usize) -> Vector,
        medium: &Medium,
        wind: Vector,
    ) -> Option<Strip> {
        let chord = -self.weighted(COUPLE, &position);
        let span = self.weighted([-0.5, 0.5, -0.5, 0.5], &position);
        let area = chord.cross(&span);
        let (aft, up) = (chord.try_normalize(1e-9)?, area.try_normalize(1e-12)?);
        let right = up.cross(&aft);
        let (density, current) = match medium.water {
            Some(water) if self.weighted(SHARES, &position).y < water.level => (water.density, Vector::zeros()),
            _ => (medium.air_density, wind),
        };
        let passing = current - self.weighted(SHARES, velocity);
        let flow = passing - right * passing.dot(&right);
        Some(Strip { aft, right, up, flow, mass_rate: 0.5 * density * area.norm() * self.wing.factor * flow.norm() })
    }

    /// How fast lift alone would take away its speed across the flow, in 1/s.
    fn decay(&self, strip: &Strip) -> f64 {
        TAU * strip.mass_rate * self.mobility
    }

    fn push(&self, flap: f64, kick: &mut Kick) {
        let (nodes, observer) = (&*kick.nodes, kick.earlier_observer_velocity());
        let velocity = |node: usize| nodes.state.velocity_of(node) + observer;
        let Some(strip) = self.strip(|node| nodes.position(node), velocity, kick.context.medium, kick.wind) else {
            return;
        };
        let attack = libm::atan2(strip.flow.dot(&strip.up), strip.flow.dot(&strip.aft));
        let Coefficients { lift, drag, moment } = self.wing.airfoil.coefficients(attack, flap);
        // However light the panel, the fluid can only bring it to its own speed.
        let time = f64::from(kick.substep.kick_time()).min(self.decay(&strip).recip());
        let impulse = (strip.flow.cross(&strip.right) * lift + strip.flow * drag) * (strip.mass_rate * time);
        let couple = strip.up * (moment * strip.flow.norm() * strip.mass_rate * time);

        let mut work = 0.0;
        for (node, corner, share) in self.corners() {
            let own = (impulse * SHARES[corner] + couple * COUPLE[corner]) * share;
            kick.nodes.state.push(node, own);
            work += own.dot(&(kick.nodes.state.velocity_of(node) + observer));
        }
        kick.outcome.work += work.max(0.0) * f64::from(kick.substep.counted);
    }
}

impl Constraint for Wings {
    type Description = Vec<Wing>;

    fn build(wings: Vec<Wing>, site: &Site) -> Self {
        let panel = |wing: Wing| {
            let mut panel = Panel { wing, mobility: 0.0 };
            let of_node = |(node, corner, share): (usize, usize, f64)| {
                (SHARES[corner] * share).powi(2) * site.nodes[node].inverse_mass()
            };
            panel.mobility = panel.corners().map(of_node).sum();
            panel.wing.nodes.iter_mut().for_each(|node| *node = site.number[*node as usize]);
            panel
        };
        Self { flaps: vec![0.0; wings.len()], panels: wings.into_iter().map(panel).collect() }
    }

    fn is_empty(&self) -> bool {
        self.panels.is_empty()
    }

    fn cost(&self) -> usize {
        50 * self.panels.len()
    }

    fn feels_wind(&self) -> bool {
        true
    }

    fn demand(&self, nodes: &Nodes, usual: &StepContext, demands: &mut Demands) {
        let (now, medium) = (&nodes.now, usual.medium);
        for panel in &self.panels {
            let strip = panel.strip(|node| now.positions[node], |node| now.velocities[node], medium, medium.wind);
            let decay = strip.map_or(0.0, |strip| panel.decay(&strip));
            demands.at_least(Resolution::ABRUPT.substeps(decay, usual.settings.seconds));
        }
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        self.panels.iter().zip(&self.flaps).for_each(|(panel, &flap)| panel.push(flap, kick));
    }
}
