//! Mass scaling, as in explicit finite elements (Belytschko, Liu and Moran 2000), for a fine thread under a heavy weight.
//!
//! A substep must be shorter than a wave takes to cross a link, and in such a thread that takes microseconds. So while it is taut,
//! its nodes are made heavier. That slows only waves that no frame could show, and adds no more than the tolerance to the weight.
//! A thread has either its true mass or one other: a mass that followed the tension would pump its waves.

use crate::engine::StepContext;
use crate::engine::nodes::Nodes;

/// It is taut under this share of that weight, at which its slowest mode swings once in two frames.
const TAUT: f64 = 0.25;

/// It stays heavy for this long after it was last taut, in s, which outlasts a bounce or the top of a swing.
const HOLD: f32 = 0.5;

#[derive(Clone)]
pub struct MassScaling {
    beads: Vec<Bead>,
    /// Of the whole thread, in m.
    length: f64,
    /// Of its lightest weight, in kg.
    weight: f64,
    /// For how much longer it is heavy, in s.
    pub time_left: f32,
    /// Whether it has been taut in any attempt at the coming frame.
    is_taut: bool,
}

/// A node of a thread.
#[derive(Clone, Copy)]
pub struct Bead {
    /// In the store.
    pub node: usize,
    /// Its part of the thread's length, in m.
    pub length: f64,
}

impl MassScaling {
    /// `length` is in m, and `weight` in kg.
    pub fn new(beads: Vec<Bead>, length: f64, weight: f64) -> Self {
        Self { beads, length, weight, time_left: 0.0, is_taut: false }
    }

    /// Sets the masses for an attempt.
    pub fn prepare(&self, nodes: &mut Nodes, context: &StepContext) {
        let density = if self.is_taut || self.time_left > 0.0 { self.heavy_density(context) } else { 0.0 };
        for &Bead { node, length } in &self.beads {
            nodes.set_inertia(node, (density * length).max(nodes.masses[node]));
        }
    }

    /// After an attempt in which its tautest link bore this tension, in N.
    pub fn measure(&mut self, tension: f64, gravity: f64) {
        self.is_taut |= tension > TAUT * self.weight * gravity;
    }

    /// Ends a frame of so many seconds.
    pub fn commit(&mut self, seconds: f64) {
        let was_taut = std::mem::take(&mut self.is_taut);
        self.time_left = if was_taut { HOLD } else { (self.time_left - seconds as f32).max(0.0) };
    }

    /// Forgets a frame that has failed.
    pub fn abandon(&mut self) {
        self.is_taut = false;
    }

    /// In kg/m.
    fn heavy_density(&self, StepContext { settings, gravity, .. }: &StepContext) -> f64 {
        // Under its weight, its slowest mode must still swing once in a frame.
        let frequency = settings.share / settings.seconds;
        let wave_speed = 2.0 * self.length * frequency;
        let unseen = self.weight * gravity.norm() / (wave_speed * wave_speed);
        let unfelt = settings.mass_scaling_share() * self.weight / self.length;
        unseen.min(unfelt)
    }
}
