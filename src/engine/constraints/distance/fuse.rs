//! Springs that snap within a substep, at their peak force.
//!
//! A fuse only watches what the kernels have applied, so until it blows its spring moves as any other does. It then takes back
//! that kick's impulse, and masks the spring's lane for the rest of the frame.

use super::Links;
use super::batch::{DAMPING, IMPULSE, STIFFNESS};
use super::graph::{ColouredGraph, Seat};
use crate::engine::Vector;
use crate::engine::constraints::Kick;
use crate::engine::constraints::failure::{Failure, Overload, Strength, keep_peak};

#[derive(Clone)]
pub struct Fuse {
    link: usize,
    seat: Seat,
    /// By their places in the store.
    ends: [usize; 2],
    strength: Strength,
    /// The spring's own, in N/m and N·s/m.
    stiffness: f32,
    damping: f32,
    /// Its impulse before this kick, in N·s.
    earlier: f32,
    /// Its damper's part of the tension in this kick, in N, if it is projected.
    damper_tension: f64,
    /// The tension of the largest magnitude, in N: before the frame being tried, and with it.
    peak: f32,
    next_peak: f32,
    blown: Option<Failure>,
}

/// `strengths` is in order of link.
pub fn fit(springs: &ColouredGraph, strengths: &[(usize, Strength)]) -> Vec<Fuse> {
    let mut fuses = Vec::new();
    if !strengths.is_empty() {
        springs.visit_seats(|link, seat @ Seat { slot, .. }, batch, ends| {
            let Ok(own) = strengths.binary_search_by_key(&link, |own| own.0) else { return };
            let [stiffness, damping] = [STIFFNESS, DAMPING].map(|field| batch.law.get(slot, field));
            let strength = strengths[own].1;
            fuses.push(Fuse {
                link,
                seat,
                ends,
                strength,
                stiffness,
                damping,
                earlier: 0.0,
                damper_tension: 0.0,
                peak: 0.0,
                next_peak: 0.0,
                blown: None,
            });
        });
    }
    fuses
}

impl Fuse {
    fn is_live(&self) -> bool {
        self.blown.is_none() && (self.stiffness > 0.0 || self.damping > 0.0)
    }

    /// In this kick so far, in N.
    fn tension(&self, springs: &mut ColouredGraph, kick: &Kick) -> f64 {
        let (batch, slot) = springs.at(self.seat);
        let impulse = (batch.state.get(slot, IMPULSE) - self.earlier) / kick.substep.counted;
        if self.is_live() { f64::from(impulse / kick.substep.kick_time()) } else { 0.0 }
    }

    fn edge(&self, kick: &Kick) -> Vector {
        kick.nodes.position(self.ends[1]) - kick.nodes.position(self.ends[0])
    }

    fn is_overloaded(&self, tension: f64, kick: &Kick) -> bool {
        self.is_live() && !self.strength.bears(tension, || self.edge(kick).norm())
    }

    fn blow(&mut self, tension: f64, springs: &mut ColouredGraph, kick: &Kick) {
        self.blown = Some(Failure::Broke(Overload { link: self.link, time: kick.time, tension }));
        let (batch, slot) = springs.at(self.seat);
        [STIFFNESS, DAMPING].into_iter().for_each(|field| batch.law.set(slot, field, 0.0));
    }

    /// Undoes what this tension did in this kick, as a force.
    fn take_back(&self, tension: f64, springs: &mut ColouredGraph, kick: &mut Kick) {
        let impulse = tension * f64::from(kick.substep.kick_time());
        let (batch, slot) = springs.at(self.seat);
        let remaining = batch.state.get(slot, IMPULSE) - impulse as f32 * kick.substep.counted;
        batch.state.set(slot, IMPULSE, remaining);
        let pull = self.edge(kick).try_normalize(0.0).unwrap_or_default() * impulse;
        let state = &mut kick.nodes.state;
        for (node, taken_back) in self.ends.into_iter().zip([-pull, pull]) {
            state.set_velocity(node, state.velocity_of(node) + taken_back * state.inverse_mass_of(node));
        }
    }
}

impl Links {
    /// Each spring that can snap, with the tension of the largest magnitude that it has borne, in N.
    pub fn peaks(&self) -> impl Iterator<Item = (usize, f32)> {
        self.fuses.iter().map(|fuse| (fuse.link, fuse.peak))
    }

    /// The inverse of [`Links::peaks`].
    pub fn restore_peaks(&mut self, peak: impl Fn(usize) -> f32) {
        self.fuses.iter_mut().for_each(|fuse| [fuse.peak, fuse.next_peak] = [peak(fuse.link); 2]);
    }

    /// Undoes an attempt.
    pub(super) fn mend_fuses(&mut self) {
        for fuse in &mut self.fuses {
            fuse.next_peak = fuse.peak;
            if fuse.blown.take().is_some() {
                let (batch, slot) = self.springs.at(fuse.seat);
                batch.law.set(slot, STIFFNESS, fuse.stiffness);
                batch.law.set(slot, DAMPING, fuse.damping);
            }
        }
    }

    /// Before the springs act in a kick.
    pub(super) fn arm_fuses(&mut self) {
        for fuse in &mut self.fuses {
            let (batch, slot) = self.springs.at(fuse.seat);
            fuse.earlier = batch.state.get(slot, IMPULSE);
        }
    }

    /// After they have, as forces.
    pub(super) fn blow_fuses(&mut self, kick: &mut Kick) {
        for fuse in &mut self.fuses {
            let tension = fuse.tension(&mut self.springs, kick);
            keep_peak(&mut fuse.next_peak, tension as f32);
            if fuse.is_overloaded(tension, kick) {
                fuse.blow(tension, &mut self.springs, kick);
                fuse.take_back(tension, &mut self.springs, kick);
            }
        }
    }

    /// After the dampers have acted, and before the springs are projected.
    pub(super) fn note_dampers(&mut self, kick: &Kick) {
        for fuse in &mut self.fuses {
            fuse.damper_tension = fuse.tension(&mut self.springs, kick);
        }
    }

    /// After they have been projected. Those of a strand are solved together, so one that blows may relieve the rest. Returns
    /// whether one did. They must then be projected again, which takes back its elastic impulse and theirs with it.
    pub(super) fn blow_worst_fuse(&mut self, kick: &mut Kick) -> bool {
        let tensions = self.fuses.iter_mut().map(|fuse| (fuse.tension(&mut self.springs, kick), fuse));
        let overloaded = tensions.filter(|(tension, fuse)| fuse.is_overloaded(*tension, kick));
        let load = |(tension, fuse): &(f64, &mut Fuse)| tension.abs() / fuse.strength.force;
        let Some((tension, worst)) = overloaded.max_by(|a, b| load(a).total_cmp(&load(b))) else {
            self.blow_fuses(kick);
            return false;
        };
        keep_peak(&mut worst.next_peak, tension as f32);
        worst.blow(tension, &mut self.springs, kick);
        worst.take_back(worst.damper_tension, &mut self.springs, kick);
        true
    }

    /// Makes the last attempt the present. A blown fuse stays so until its component is rebuilt without the spring.
    pub(super) fn commit_fuses(&mut self) {
        self.fuses.iter_mut().for_each(|fuse| fuse.peak = fuse.next_peak);
    }

    /// Those that blew in the last frame.
    pub(super) fn blown(&self) -> impl Iterator<Item = Failure> {
        self.fuses.iter().filter_map(|fuse| fuse.blown)
    }
}
