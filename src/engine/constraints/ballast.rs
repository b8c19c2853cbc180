//! Mass scaling, as for [a fine thread](super::distance), of a sheet's nodes that are pulled while a weight grips them.
//!
//! Links are projected before contact, and take such a node to be free. So it must lag by force × substep² / mass before they pull
//! with that force, and it loses that ground each time that the weight shifts to its neighbour. A little more mass, in proportion to
//! the pull, makes the lag tens of times shorter. A sheet that only lies under a weight gains none.

use super::{Constraint, Outcome, Site};
use crate::engine::nodes::{Nodes, Pull};
use crate::engine::{EARTH_GRAVITY, Settings, StepContext, Substep, Vector};

/// A pull of less than this many times a node's own weight is not worth following.
const LEAST_PULL: f64 = 10.0;

/// A gain fades to 1/e in this many s, since a weight rocks from node to node.
const FADING_TIME: f64 = 0.15;

#[derive(Clone)]
pub struct Ballast {
    /// In order of node.
    laden: Vec<Laden>,
    node_count: usize,
    /// The share of a gain that outlasts the present frame.
    fading: f32,
}

#[derive(Clone, Copy)]
struct Laden {
    /// In the store.
    node: usize,
    /// What it has gained by the frames before the coming one, and in the present attempt, in kg.
    inherited: f32,
    applied: f32,
    /// What that attempt has earned it so far, in kg and in the direction of the pull; and the most that it may.
    earned: Vector,
    most: f64,
}

impl Laden {
    fn new(node: usize, inherited: f32) -> Self {
        Self { node, inherited, applied: 0.0, earned: Vector::zeros(), most: 0.0 }
    }

    /// Ends an attempt. Returns the gain for the next, in kg; zero if it would not double the node's mass.
    fn settle(&mut self, nodes: &Nodes) -> f32 {
        let earned = std::mem::take(&mut self.earned).norm().min(std::mem::take(&mut self.most));
        let gain = self.inherited.max(earned as f32);
        if f64::from(gain) > nodes.masses[self.node] && nodes.masses[self.node] > 0.0 { gain } else { 0.0 }
    }
}

impl Ballast {
    /// Of one substep. The node gains a share of the mass whose weight on Earth is the pull on it.
    pub fn note(
        &mut self,
        Pull { node, force, mass_above }: Pull,
        nodes: &Nodes,
        substep: Substep,
        settings: &Settings,
    ) {
        let mass_pulled = force / EARTH_GRAVITY;
        if mass_pulled.norm() < LEAST_PULL * nodes.masses[node] {
            return;
        }
        let place = self.laden.binary_search_by_key(&node, |own| own.node).unwrap_or_else(|place| {
            self.laden.insert(place, Laden::new(node, 0.0));
            place
        });
        let (own, share) = (&mut self.laden[place], settings.mass_scaling_share());
        let share_of_frame = f64::from(substep.duration * substep.counted) / settings.seconds;
        own.earned += mass_pulled * (share * share_of_frame);
        own.most = own.most.max(share * mass_above);
    }
}

impl Constraint for Ballast {
    type Description = ();

    fn build((): (), site: &Site) -> Self {
        Self { laden: Vec::new(), node_count: site.nodes.len(), fading: 0.0 }
    }

    fn is_empty(&self) -> bool {
        self.laden.is_empty()
    }

    fn cost(&self) -> usize {
        0
    }

    /// An attempt that is redone has what the last one earned.
    fn prepare(&mut self, nodes: &mut Nodes, _: f64, context: &StepContext, _: &mut Outcome) {
        self.fading = (FADING_TIME / (FADING_TIME + context.settings.seconds)) as f32;
        for own in &mut self.laden {
            let gain = own.settle(nodes);
            if gain != own.applied {
                nodes.set_inertia(own.node, nodes.masses[own.node] + f64::from(gain));
                own.applied = gain;
            }
        }
    }

    fn commit(&mut self, nodes: &Nodes) {
        self.laden.retain_mut(|own| {
            own.inherited *= self.fading;
            own.inherited = own.settle(nodes);
            own.inherited > 0.0 || own.applied > 0.0
        });
    }

    fn abandon(&mut self, _: &Nodes) {
        self.laden.iter_mut().for_each(|own| (own.earned, own.most) = Default::default());
    }

    /// Unless there are none: how many nodes there are in all, and then each of its own with its gain.
    fn warm_start(&self) -> Vec<f32> {
        let gains = self.laden.iter().flat_map(|own| [own.node as f32, own.inherited]);
        (!self.is_empty()).then_some(self.node_count as f32).into_iter().chain(gains).collect()
    }

    fn set_warm_start(&mut self, numbers: &[f32]) {
        // With a node more or less, they would be another's.
        let Some((_, gains)) = numbers.split_first().filter(|(count, _)| **count == self.node_count as f32) else {
            return;
        };
        let laden = gains.as_chunks::<2>().0.iter().map(|&[node, gain]| Laden::new(node as usize, gain));
        self.laden = laden.filter(|own| own.node < self.node_count).collect();
    }
}
