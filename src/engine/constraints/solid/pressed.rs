//! The nodes of a filtered solid that contacts have lately pushed. Contact gives them their [effective masses](super::effective_mass).
//!
//! Unlike a [tie](super::ties), such a node keeps the velocity that contact leaves it, or it could pass through what it touches. Only the
//! rest of its impulse goes through the filter. So it does dent the solid, but by far less.
//!
//! The more nodes are loaded, the lighter each feels. So one that is pushed for the first time has only its own mass in that kick.

use super::effective_mass::Scales;
use crate::engine::Vector;
use crate::engine::nodes::{Bearing, Nodes};

/// A node counts for this long after it was last pushed, in s. The masses would otherwise change whenever a load rocked.
const MEMORY: f32 = 0.2;

/// The share of its effective mass that one is given. What is filtered then adds at most a third to its change in velocity.
const MASS_SHARE: f64 = 0.5;

/// Its lists are of each of the filter's nodes.
#[derive(Clone)]
pub struct Pressed {
    /// For how much longer each counts, in s: now, and after the present attempt.
    pub time_left: Vec<f32>,
    next_time_left: Vec<f32>,
    /// In that attempt so far.
    is_pressed: Vec<bool>,
    /// Of each one's effective mass over its own; `None` if that is yet to be found for all of them.
    mass_ratio: Option<f64>,
}

impl Pressed {
    /// For a filter of this many nodes.
    pub fn new(count: usize) -> Self {
        let time_left = vec![0.0; count];
        Self { next_time_left: time_left.clone(), time_left, is_pressed: vec![false; count], mass_ratio: None }
    }

    /// Starts an attempt at a frame of so many seconds.
    pub fn prepare(&mut self, seconds: f64) {
        for (index, &time_left) in self.time_left.iter().enumerate() {
            self.is_pressed[index] = time_left > 0.0;
            self.next_time_left[index] = (time_left - seconds as f32).max(0.0);
        }
        self.mass_ratio = None;
    }

    pub fn is_empty(&self) -> bool {
        !self.is_pressed.contains(&true)
    }

    pub fn commit(&mut self) {
        self.time_left.copy_from_slice(&self.next_time_left);
    }

    /// Tells contact of their masses, before it is solved. There must be some. `bearings` are of each place in the store.
    pub fn hold(&mut self, bearings: &mut [Bearing], scales: Scales) {
        let Scales { matrix, masses, mode, vectors } = scales;
        let weigh = || (MASS_SHARE * Scales { matrix, masses, mode, vectors }.mass_ratio(&self.is_pressed)).max(1.0);
        let mass_ratio = *self.mass_ratio.get_or_insert_with(weigh);
        let pressed = matrix.free_nodes().zip(&self.is_pressed).filter(|(_, is_pressed)| **is_pressed);
        pressed.for_each(|(node, _)| bearings[node].mass_ratio = mass_ratio);
    }

    /// After contact, for the filter's nodes at these `places` in the store. Fills in what the rest of each one's impulse would add to
    /// it by itself, and returns the most that any has kept. Both are in m/s.
    pub fn release(&mut self, nodes: &mut Nodes, places: impl Iterator<Item = usize>, changes: &mut [Vector]) -> f64 {
        let mut most_kept = 0.0_f64;
        changes.fill(Vector::zeros());
        for (index, node) in places.enumerate() {
            let Bearing { mass_ratio, impulse } = std::mem::take(&mut nodes.bearings[node]);
            if impulse == Vector::zeros() {
                continue;
            }
            let unspread = impulse / nodes.masses[node];
            let kept = unspread / mass_ratio;
            changes[index] = unspread - kept;
            most_kept = most_kept.max(kept.norm());

            self.next_time_left[index] = MEMORY;
            if !std::mem::replace(&mut self.is_pressed[index], true) {
                self.mass_ratio = None;
            }
        }
        most_kept
    }
}
