//! Pulls nodes toward points, as a hand would.

use super::{Constraint, Demands, Kick, Site};
use crate::engine::nodes::Nodes;
use crate::engine::{StepContext, Vector};

/// A grabbed node closes this share of the distance to its target in a frame.
const CLOSING: f64 = 0.3;

/// A grab can give its whole component this acceleration, in m/s². A limit keeps a careless drag
/// from demanding what the links cannot do.
const STRENGTH: f64 = 30.0;

/// In a frame.
const FEWEST_SUBSTEPS: f64 = 16.0;
const MOST_SUBSTEPS: f64 = 64.0;

#[derive(Clone, Default)]
pub struct Grabs(pub Vec<Grab>);

#[derive(Clone, Copy, Debug)]
pub struct Grab {
    pub node: usize,
    /// In m.
    pub target: Vector,
}

impl Grab {
    fn pull(&self, kick: &mut Kick) {
        let Kick { nodes, substep, .. } = kick;
        let inverse_mass = nodes.state.inverse_mass_of(self.node);
        if inverse_mass == 0.0 {
            return;
        }
        let progress = (kick.time + f64::from(substep.duration)) / kick.context.settings.seconds;
        let start = nodes.now.positions[self.node];
        let hand = start + (self.target - start) * (CLOSING * progress);
        let wanted = (hand - nodes.position(self.node)) * f64::from(substep.kick / substep.duration);

        let velocity = nodes.velocity(self.node);
        let most = STRENGTH * nodes.mass * f64::from(substep.kick_time());
        let impulse = ((wanted - velocity) / inverse_mass).cap_magnitude(most);
        nodes.state.push(self.node, impulse);
        kick.outcome.work += impulse.dot(&(velocity + impulse * (0.5 * inverse_mass))).max(0.0);
    }
}

impl Constraint for Grabs {
    type Description = ();

    fn build((): (), _: &Site) -> Self {
        Self::default()
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        5 * self.0.len()
    }

    fn is_powered(&self) -> bool {
        true
    }

    /// A light node lags its hand by the load over its mass, times the substep squared.
    fn demand(&self, nodes: &Nodes, _: &StepContext, demands: &mut Demands) {
        for grab in &self.0 {
            let own_mass = nodes.masses[grab.node];
            let mass_ratio = if own_mass > 0.0 { nodes.mass / own_mass } else { 0.0 };
            demands.at_least((0.5 * mass_ratio.sqrt()).clamp(FEWEST_SUBSTEPS, MOST_SUBSTEPS));
        }
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        self.0.iter().for_each(|grab| grab.pull(kick));
    }
}
