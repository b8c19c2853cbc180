//! Linear drag by the trapezium rule, in two halves around the other forces, so that it is of second order and takes no share
//! of a static load.

use super::{Constraint, Demands, Kick, Site};
use crate::engine::nodes::{Nodes, narrow};
use crate::engine::{StepContext, Vector, runs, runs_mut};

/// This many substeps in the time that a speed takes to fall to 1/e follow its decay closely.
const SUBSTEPS_PER_DECAY: f64 = 4.0;

#[derive(Clone)]
pub struct Drag {
    /// Of each node, in 1/s; empty if there is none.
    pub(super) rates: Vec<f32>,
    fastest: f32,
}

impl Drag {
    /// `observer` is the velocity that the nodes' are relative to, and `loss` gives the share that is lost at a rate.
    fn slow(&self, kick: &mut Kick, observer: Vector, loss: impl Fn(f32) -> f32 + Sync) {
        let observer = narrow(observer, 0.0);
        let nodes = (runs_mut(&mut kick.nodes.state.velocity), runs(&self.rates));
        kick.context.executor.for_each(nodes, |(velocities, rates)| {
            for (velocity, &rate) in velocities.iter_mut().zip(rates) {
                // The fourth number loses nothing, so that all four can be worked on at once.
                let losses = [1.0, 1.0, 1.0, 0.0].map(|share| share * loss(rate));
                *velocity =
                    std::array::from_fn(|part| velocity[part] - (velocity[part] + observer[part]) * losses[part]);
            }
        });
    }
}

impl Constraint for Drag {
    /// The nodes have their rates.
    type Description = ();

    fn build((): (), site: &Site) -> Self {
        let mut rates = Vec::new();
        for (node, &place) in site.nodes.iter().zip(site.number).filter(|(node, _)| !node.pinned && node.drag > 0.0) {
            rates.resize(site.nodes.len(), 0.0);
            rates[place as usize] = node.drag;
        }
        Self { fastest: rates.iter().copied().fold(0.0, f32::max), rates }
    }

    fn is_empty(&self) -> bool {
        self.rates.is_empty()
    }

    fn cost(&self) -> usize {
        self.rates.len() / 2
    }

    fn feels_wind(&self) -> bool {
        true
    }

    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut Demands) {
        demands.at_least(SUBSTEPS_PER_DECAY * usual.settings.seconds * f64::from(self.fastest));
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        let (h, observer) = (kick.substep.duration, kick.earlier_observer_velocity() - kick.wind);
        self.slow(kick, observer, |rate| (0.5 * rate * h).min(1.0));
    }

    fn end_kick(&mut self, kick: &mut Kick) {
        if !kick.substep.opens() {
            let (h, observer) = (kick.substep.duration, kick.nodes.observer_velocity() - kick.wind);
            self.slow(kick, observer, |rate| rate * h / (2.0 + rate * h));
        }
    }
}
