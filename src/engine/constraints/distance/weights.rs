//! Weights on the ends of light ropes.
//!
//! A rope that lies over something is held there only by its own light nodes, which in a long substep hardly slow its weights. Its load
//! is then small, and the weights fall until the tolerance is used up, and snatch it. So the load is foreseen from how it is stretching.

use super::mass_scaling::{Bead, MassScaling};
use super::ropes::{self, LoadedRope};
use crate::engine::StepContext;
use crate::engine::constraints::Site;
use crate::engine::nodes::Nodes;

/// An RMS hides one link that takes all the stretch. None may be strained by more than this times the tolerance.
const WORST_LINK: f64 = 3.0;

#[derive(Clone, Default)]
pub struct Weights {
    ropes: Vec<Rope>,
    /// Of each link; empty if there are no such ropes.
    rope_of: Vec<Option<u32>>,
    attempt: Attempt,
}

#[derive(Clone, Copy, Default)]
struct Attempt {
    /// The frame's length in s, and the share of that which a substep is.
    seconds: f64,
    share: f64,
    tolerance: f64,
    /// In m/s².
    gravity: f64,
}

#[derive(Clone)]
struct Rope {
    /// In the store.
    nodes: Vec<usize>,
    /// In kg.
    heaviest_weight: f64,
    scaling: Option<MassScaling>,
    /// At the start of the frame, and at the last measurement.
    first: Totals,
    latest: Totals,
}

/// Of a rope's links.
#[derive(Clone, Copy, Default)]
struct Totals {
    /// The sum of their strains, and the greatest.
    stretch: f64,
    peak_strain: f64,
    /// Over the frame, in N·s.
    peak_impulse: f64,
}

/// One rigid link, as a measurement finds it.
pub struct Reading {
    pub link: usize,
    pub strain: f64,
    /// Over the frame, in N·s.
    pub impulse: f64,
}

impl Weights {
    pub fn new(site: &Site) -> Self {
        let loaded = ropes::loaded(site);
        let mut rope_of = vec![None; if loaded.is_empty() { 0 } else { site.links.len() }];
        for (rope, place) in loaded.iter().zip(0..) {
            rope.links.iter().for_each(|&link| rope_of[link as usize] = Some(place));
        }
        Self { ropes: loaded.iter().map(|rope| Rope::new(rope, site)).collect(), rope_of, attempt: Attempt::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.ropes.is_empty()
    }

    pub fn keep_true_masses(&mut self) {
        self.ropes.iter_mut().for_each(|rope| rope.scaling = None);
    }

    /// At the start of the frame or, if `is_end`, after an attempt.
    pub fn measure(&mut self, readings: impl Iterator<Item = Reading>, is_end: bool) {
        if self.is_empty() {
            return;
        }
        self.ropes.iter_mut().for_each(|rope| rope.latest = Totals::default());
        for Reading { link, strain, impulse } in readings {
            let Some(rope) = self.rope_of[link] else { continue };
            let totals = &mut self.ropes[rope as usize].latest;
            totals.stretch += strain;
            totals.peak_strain = totals.peak_strain.max(strain);
            totals.peak_impulse = totals.peak_impulse.max(impulse);
        }
        for Rope { scaling, latest, .. } in self.ropes.iter_mut().filter(|_| is_end) {
            let tension = latest.peak_impulse / self.attempt.seconds;
            scaling.iter_mut().for_each(|scaling| scaling.measure(tension, self.attempt.gravity));
        }
    }

    /// Starts an attempt, in substeps of `duration` seconds.
    pub fn prepare(&mut self, nodes: &mut Nodes, duration: f64, context: &StepContext) {
        let (seconds, tolerance) = (context.settings.seconds, context.settings.tolerance);
        self.attempt = Attempt { seconds, share: duration / seconds, tolerance, gravity: context.gravity.norm() };
        self.ropes.iter_mut().for_each(|rope| rope.first = rope.latest);
        self.scalings().for_each(|scaling| scaling.prepare(nodes, context));
    }

    /// The [hazard](crate::engine::constraints::Outcome::hazard) of that.
    pub fn hazard(&self, nodes: &Nodes) -> f64 {
        let Attempt { share, tolerance, .. } = self.attempt;
        let hazard = |rope: &Rope| rope.due_load(nodes, share).max(rope.latest.peak_strain / (WORST_LINK * tolerance));
        self.ropes.iter().map(hazard).fold(0.0, f64::max)
    }

    pub fn commit(&mut self) {
        let seconds = self.attempt.seconds;
        self.scalings().for_each(|scaling| scaling.commit(seconds));
    }

    pub fn abandon(&mut self) {
        self.scalings().for_each(MassScaling::abandon);
    }

    pub fn warm_start(&self) -> impl Iterator<Item = f32> {
        self.ropes.iter().flat_map(|rope| &rope.scaling).map(|scaling| scaling.time_left)
    }

    pub fn set_warm_start(&mut self, numbers: &[f32]) {
        self.scalings().zip(numbers).for_each(|(scaling, &time_left)| scaling.time_left = time_left);
    }

    fn scalings(&mut self) -> impl Iterator<Item = &mut MassScaling> {
        self.ropes.iter_mut().flat_map(|rope| &mut rope.scaling)
    }
}

impl Rope {
    fn new(rope: &LoadedRope, site: &Site) -> Self {
        let length_of = |links: &[u32]| links.iter().map(|&link| site.links[link as usize].rest_length).sum::<f64>();
        let beads =
            Vec::from_iter(rope.nodes.iter().map(|own| Bead {
                node: site.number[own.node as usize] as usize,
                length: 0.5 * length_of(&own.links),
            }));
        Self {
            nodes: beads.iter().map(|bead| bead.node).collect(),
            heaviest_weight: rope.heaviest_weight,
            scaling: Some(MassScaling::new(beads, length_of(&rope.links), rope.lightest_weight)),
            first: Totals::default(),
            latest: Totals::default(),
        }
    }

    /// The load of the tension that would have kept it from stretching, in substeps that are this share of the frame.
    fn due_load(&self, nodes: &Nodes, share: f64) -> f64 {
        let lightest = self.nodes.iter().map(|&node| nodes.inertias()[node]).fold(f64::INFINITY, f64::min);
        // In lengths of a link and in frames, and as if from rest.
        let fall = self.latest.stretch - self.first.stretch;
        let acceleration = 2.0 * fall;
        // A node bears the tension of both its links.
        2.0 * (self.heaviest_weight / lightest) * acceleration * share * share
    }
}
