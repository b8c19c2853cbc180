//! Mass scaling, as for [a fine thread](super::distance), of a sheet's nodes that are pulled while a weight grips them.
//!
//! Links are projected before contact, and take such a node to be free. So it must lag by force × substep² / mass before they pull
//! with that force, and it loses that ground each time that the weight shifts to its neighbour. A little more mass, in proportion to
//! the pull, makes the lag tens of times shorter. A sheet that only lies under a weight gains none.

use super::{Constraint, Outcome, Site};
use crate::engine::nodes::{Grip, Nodes};
use crate::engine::{Settings, StepContext, Vector};

/// However loose the tolerance, a node gains no more than this share of the mass whose weight is the pull on it.
const MOST_GAIN: f64 = 0.01;

/// That is its weight on Earth, whatever the world's gravity. In m/s².
const EARTH_GRAVITY: f64 = 9.81;

/// The share of its gain that it still has a frame later, since a weight rocks from node to node.
const MEMORY: f32 = 0.9;

#[derive(Clone, Default)]
pub struct Ballast {
    /// In order of node.
    laden: Vec<Laden>,
}

#[derive(Clone, Copy)]
struct Laden {
    /// In the store.
    node: usize,
    /// What it has gained by the frames before the coming one, and in the present attempt, in kg.
    inherited: f32,
    applied: f32,
    /// What that attempt has earned it so far, in kg and in the direction of the friction; and the most that it may.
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
    pub fn note(&mut self, Grip { node, impulse, mass_above }: Grip, settings: &Settings) {
        let place = self.laden.binary_search_by_key(&node, |own| own.node).unwrap_or_else(|place| {
            self.laden.insert(place, Laden::new(node, 0.0));
            place
        });
        let (own, share) = (&mut self.laden[place], settings.tolerance.min(MOST_GAIN));
        own.earned += impulse * (share / (settings.seconds * EARTH_GRAVITY));
        own.most = own.most.max(share * mass_above);
    }
}

impl Constraint for Ballast {
    type Description = ();

    fn build((): (), _: &Site) -> Self {
        Self::default()
    }

    fn is_empty(&self) -> bool {
        self.laden.is_empty()
    }

    fn cost(&self) -> usize {
        0
    }

    /// An attempt that is redone has what the last one earned.
    fn prepare(&mut self, nodes: &mut Nodes, _: f64, _: &StepContext, _: &mut Outcome) {
        // A snapshot may name any node.
        self.laden.retain(|own| own.node < nodes.count);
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
            own.inherited *= MEMORY;
            own.inherited = own.settle(nodes);
            own.inherited > 0.0 || own.applied > 0.0
        });
    }

    fn abandon(&mut self, _: &Nodes) {
        self.laden.iter_mut().for_each(|own| (own.earned, own.most) = Default::default());
    }

    /// Each node that has gained, and how much.
    fn warm_start(&self) -> Vec<f32> {
        let laden = self.laden.iter().filter(|own| own.inherited > 0.0);
        laden.flat_map(|own| [own.node as f32, own.inherited]).collect()
    }

    fn set_warm_start(&mut self, numbers: &[f32]) {
        let (pairs, _) = numbers.as_chunks::<2>();
        self.laden = pairs.iter().map(|&[node, gain]| Laden::new(node as usize, gain)).collect();
    }
}
