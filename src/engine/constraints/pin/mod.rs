//! Nodes that go where they are told to. To a falling observer it is they that accelerate, so this is where gravity acts.

mod swing;

use std::ops::Range;

pub use swing::{Drift, Swing};

use super::{Constraint, Kick, Outcome, Site};
use crate::engine::nodes::{Motion, Nodes, narrow};
use crate::engine::simd::prefetch;
use crate::engine::{NODES_IN_A_RUN, StepContext, Vector, runs_mut};

#[derive(Clone)]
pub struct Pins {
    /// In order of their places in the store, as its pin loads are.
    pins: Vec<Pin>,
    /// Their indices in the blueprint's order, which a rip does not change.
    order: Vec<usize>,
    /// The first in each run of nodes, and in one more.
    run_starts: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Pin {
    node: usize,
    /// Where it will be at the end of the coming frame, in m.
    target: Vector,
    /// How it turns on its way there.
    swing: Swing,
    /// At the start of the present attempt, in m/s.
    velocity: Vector,
    /// Its load in the last frame, in N·s.
    load: [f32; 3],
}

impl Pins {
    fn find(&self, node: usize) -> Option<usize> {
        let run = self.in_run(node / NODES_IN_A_RUN);
        Some(run.start + self.pins[run].binary_search_by_key(&node, |pin| pin.node).ok()?)
    }

    /// Those of a run of nodes.
    fn in_run(&self, run: usize) -> Range<usize> {
        self.run_starts[run]..self.run_starts[run + 1]
    }

    /// One past the last one's node.
    fn end(&self) -> usize {
        self.pins.last().map_or(0, |last| last.node + 1)
    }

    /// `None` if the node is free.
    pub fn target(&self, node: usize) -> Option<Vector> {
        self.find(node).map(|pin| self.pins[pin].target)
    }

    /// Has a pin travel to `target` during the coming frame. Returns whether that changes anything.
    pub fn aim(&mut self, node: usize, target: Vector, swing: Swing) -> bool {
        let Some(pin) = self.find(node).map(|pin| &mut self.pins[pin]) else { return false };
        pin.swing = swing;
        std::mem::replace(&mut pin.target, target) != target || pin.swings()
    }

    /// Has each stay where it is.
    pub fn hold(&mut self, nodes: &Nodes) {
        self.pins
            .iter_mut()
            .for_each(|pin| (pin.target, pin.swing) = (nodes.now.positions[pin.node], Swing::default()));
    }

    /// Those that bound their paths in a coming frame of `seconds`, in m/s: each one's mean, and the first of each that swings.
    pub fn bounding_velocities(&self, nodes: &Nodes, seconds: f64) -> impl Iterator<Item = Vector> {
        let means = self.pins.iter().map(move |pin| pin.mean_velocity(&nodes.now, seconds));
        let swinging = self.pins.iter().filter(|pin| pin.swings());
        means.chain(swinging.map(move |pin| pin.first_velocity(&nodes.now, seconds)))
    }

    /// Those that turn in the coming frame, with their nodes.
    #[cfg(feature = "gpu")]
    pub fn swings(&self) -> impl Iterator<Item = (usize, Swing)> {
        self.pins.iter().filter(|pin| pin.swings()).map(|pin| (pin.node, pin.swing))
    }

    /// Visits those of a run of nodes, with their velocities in m/s during a drift of a frame of `seconds`.
    #[inline]
    fn visit_run(&self, run: usize, drift: Drift, seconds: f64, mut visit: impl FnMut(&Pin, Vector)) {
        for alike in self.pins[self.in_run(run)].chunk_by(|a, b| a.swing.angle == b.swing.angle) {
            if alike[0].swings() {
                let veer = alike[0].swing.veer(drift, seconds);
                alike.iter().for_each(|pin| visit(pin, pin.velocity + pin.swing.change(veer)));
            } else {
                alike.iter().for_each(|pin| visit(pin, pin.velocity));
            }
        }
    }

    /// Ends a frame with each exactly on its target.
    pub fn arrive(&self, Nodes { next, .. }: &mut Nodes, context: &StepContext) {
        let seconds = context.settings.seconds;
        let pinned = (0.., runs_mut(&mut next.positions[..self.end()]), runs_mut(&mut next.velocities));
        context.executor.for_each(pinned, |(run, positions, velocities)| {
            self.visit_run(run, Drift { start: seconds, duration: 0.0 }, seconds, |pin, velocity| {
                positions[pin.node % NODES_IN_A_RUN] = pin.target;
                velocities[pin.node % NODES_IN_A_RUN] = velocity;
            });
        });
    }

    /// Gives each its velocity in a drift, as the observer now sees it.
    #[inline]
    fn carry(&self, nodes: &mut Nodes, drift: Drift, context: &StepContext) {
        let observer = nodes.observer_velocity();
        let pinned = &mut nodes.state.velocity[..self.end()];
        context.executor.for_each((0.., runs_mut(pinned)), |(run, velocities)| {
            self.visit_run(run, drift, context.settings.seconds, |pin, velocity| {
                velocities[pin.node % NODES_IN_A_RUN] = narrow(velocity - observer, 0.0);
            });
        });
    }
}

impl Pin {
    fn swings(&self) -> bool {
        self.swing.angle > 0.0
    }

    fn mean_velocity(&self, now: &Motion, seconds: f64) -> Vector {
        (self.target - now.positions[self.node]) / seconds
    }

    fn first_velocity(&self, now: &Motion, seconds: f64) -> Vector {
        let mean = self.mean_velocity(now, seconds);
        if self.swings() { mean + self.swing.departure(seconds) } else { mean }
    }
}

impl Constraint for Pins {
    /// The nodes say which are pinned.
    type Description = ();

    fn build((): (), site: &Site) -> Self {
        let pinned = || site.nodes.iter().zip(site.number).filter(|(node, _)| node.pinned);
        let pins = pinned().map(|(node, &place)| Pin {
            node: place as usize,
            target: node.position,
            swing: Swing::default(),
            velocity: Vector::zeros(),
            load: [0.0; 3],
        });
        let mut own = Self { pins: pins.collect(), order: Vec::new(), run_starts: Vec::new() };
        own.pins.sort_unstable_by_key(|pin| pin.node);
        let first_in = |run: usize| own.pins.partition_point(|pin| pin.node < run * NODES_IN_A_RUN);
        own.run_starts = (0..=site.nodes.len().div_ceil(NODES_IN_A_RUN)).map(first_in).collect();
        Self { order: pinned().filter_map(|(_, &place)| own.find(place as usize)).collect(), ..own }
    }

    fn is_empty(&self) -> bool {
        self.pins.is_empty()
    }

    fn cost(&self) -> usize {
        self.pins.len()
    }

    fn prefetch(&self) {
        prefetch(&self.pins[..]);
        prefetch(&self.run_starts[..]);
    }

    fn prepare(&mut self, nodes: &mut Nodes, _: f64, context: &StepContext, outcome: &mut Outcome) {
        self.pins.iter_mut().for_each(|pin| pin.velocity = pin.first_velocity(&nodes.now, context.settings.seconds));
        outcome.held = true;
        outcome.driven |= self.pins.iter().any(|pin| pin.target != nodes.now.positions[pin.node] || pin.swings());
        self.carry(nodes, Drift::default(), context);
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        self.carry(kick.nodes, Drift { start: kick.time, duration: kick.substep.duration.into() }, kick.context);
    }

    fn commit(&mut self, nodes: &Nodes) {
        self.pins.iter_mut().zip(&nodes.state.pin_loads).for_each(|(pin, load)| pin.load = load.impulse.cast().into());
    }

    fn abandon(&mut self, nodes: &Nodes) {
        self.hold(nodes);
    }

    fn add_reactions(&self, _: &Nodes, _: f64, impulses: &mut [Vector]) {
        self.pins.iter().for_each(|pin| impulses[pin.node] += Vector::from(pin.load.map(f64::from)));
    }

    fn warm_start(&self) -> Vec<f32> {
        self.order.iter().flat_map(|&pin| self.pins[pin].load).collect()
    }

    fn set_warm_start(&mut self, numbers: &[f32]) {
        // With a pin more or less, they would be another's.
        if numbers.len() == 3 * self.pins.len() {
            self.order.iter().zip(numbers.as_chunks().0).for_each(|(&pin, &load)| self.pins[pin].load = load);
        }
    }
}
