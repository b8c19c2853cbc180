//! How far projected springs are stretched beyond what their tension gives. That is the solver's error, and holds no energy.

use super::batch::{APPLIED, STIFFNESS, occupied};
use super::graph::ColouredGraph;
use super::{Strain, length_in};
use crate::engine::Link;
use crate::engine::simd::Lanes;

/// At the end of the last attempt.
#[derive(Clone)]
pub struct Excess {
    /// Of each group.
    pub strains: Vec<Strain>,
    /// That the springs truly hold, in J.
    pub energy: f64,
}

impl Excess {
    pub fn new(group_count: usize) -> Self {
        Self { strains: vec![Strain::default(); group_count], energy: 0.0 }
    }

    /// Once the springs have been measured, after substeps of `h` seconds. `groups` has that of each link.
    pub fn measure(&mut self, springs: &ColouredGraph, groups: &[u32], h: f64) {
        self.strains.fill(Strain::default());
        let mut energy = 0.0;
        for batch in springs.batches() {
            for (slot, link) in occupied(batch).filter(|&(slot, _)| batch.law.get(slot, STIFFNESS) > 0.0) {
                let [stiffness, applied] = [STIFFNESS, APPLIED].map(|field| batch.law.get(slot, field));
                let stretch = f64::from(given_stretch((), applied, stiffness, length_in(batch, slot), h as f32));
                let gauge = batch.rest_lengths[slot].max(Link::SHORTEST_GAUGE);
                let strain = f64::from(super::strain_in(batch, slot)).abs();
                let given = (stretch.abs() / gauge).min(strain);
                energy += 0.5 * f64::from(stiffness) * (given * gauge).powi(2);
                self.strains[groups[link] as usize].add(strain - given);
            }
        }
        // As a snapshot has it.
        self.energy = f64::from(energy as f32);
    }
}

/// What their tension gives, in m, if a whole kick of `h` seconds has [applied](APPLIED) so much. Zero if they have no stiffness.
#[inline(always)]
pub fn given_stretch<L: Lanes>(cpu: L::Cpu, applied: L, stiffness: L, length: L, h: f32) -> L {
    let zero = L::splat(cpu, 0.0);
    let tension = applied * length * L::splat(cpu, 0.5 / (h * h));
    L::select(zero.less(stiffness), tension / stiffness, zero)
}
