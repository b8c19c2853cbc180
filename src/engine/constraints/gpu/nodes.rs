//! The store of nodes on a GPU, and the kinds that act on one node at a time: drag, pins and applied forces.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::engine::constraints::Constraints;
use crate::engine::constraints::pin::{Drift, Swing};
use crate::engine::gpu::{Attempt, CELL, Moment, Placed, Results, Shader, Submission, Table, Vec3, narrow, widen};
use crate::engine::nodes::{self, Nodes};
use crate::engine::{runs, runs_mut};

static SHADER: Shader =
    Shader { name: "nodes", sources: &[include_str!("nodes.wgsl")], constants: &[], has_nodes: true };

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Start {
    cell: [i32; 3],
    drag: f32,
    offset: Vec3,
    inverse_mass: f32,
    velocity: Vec3,
    may_lead: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct End {
    displacement: Vec3,
    /// For a pin, what it has borne instead. Its velocity is set as it [arrives](crate::engine::constraints::pin::Pins::arrive).
    velocity: Vec3,
}

/// A pin's [`Swing`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SwingingPin {
    arm: Vec3,
    node: u32,
    tangent: Vec3,
    /// Its veer in the first kick. Those of the others follow.
    first_veer: u32,
}

#[derive(Default)]
pub struct NodesOnGpu {
    starts: Table<Start>,
    /// Each is a `Node` of `gpu/nodes.wgsl`, which only the card reads.
    nodes: Table<[f32; 16]>,
    /// Empty if there are none.
    forces: Table<[f32; 4]>,
    ends: Table<End>,
    swings: Table<SwingingPin>,
    veers: Table<[f32; 2]>,
    /// Whether any has drag; and whether any has that, a pin or a force.
    has_drag: bool,
    is_pushed: bool,
}

/// A component whose attempt has been opened.
pub struct Store<'a> {
    pub nodes: &'a Nodes,
    pub constraints: &'a Constraints,
    /// Whether its links may [lead](crate::engine::Method::lead).
    pub may_lead: bool,
}

impl Start {
    fn of(Store { nodes, constraints, may_lead }: &Store, node: usize, attempt: &Attempt) -> Self {
        let position = nodes.now.positions[node] - attempt.origin;
        let cell = position.map(|part| (part / CELL) as i32);
        let observer_shift = nodes.observer.start_velocity - attempt.observer.start_velocity;
        Self {
            cell: cell.into(),
            drag: constraints.drag.rates.get(node).copied().unwrap_or_default(),
            offset: narrow(position - cell.cast() * CELL),
            inverse_mass: nodes.state.velocity[node][3],
            velocity: narrow(nodes.state.velocity_of(node) + observer_shift),
            may_lead: (*may_lead).into(),
        }
    }
}

impl NodesOnGpu {
    pub fn load(&mut self, stores: &[Placed<Store>], attempt: &Attempt, submission: &mut Submission) {
        let any = |test: fn(&Store) -> bool| stores.iter().any(|placed| test(&placed.own));
        let has_forces = any(|own| !own.constraints.applied.forces.is_empty());
        self.has_drag = any(|own| !own.constraints.drag.rates.is_empty());
        self.is_pushed = self.has_drag || has_forces || any(|own| !own.nodes.state.pin_loads.is_empty());

        let count = stores.iter().map(|placed| placed.own.nodes.count).sum();
        submission.fill(&mut self.starts, count, |place| {
            let (store, node) = Placed::find(stores, place);
            Start::of(store, node, attempt)
        });
        submission.fill(&mut self.forces, if has_forces { count } else { 0 }, |place| {
            let (store, node) = Placed::find(stores, place);
            store.constraints.applied.forces.get(node).map_or([0.0; 4], |&force| nodes::narrow(force, 0.0))
        });
        self.load_swings(stores, attempt, submission);
        submission.reserve(&mut self.nodes, count);
        submission.reserve(&mut self.ends, count);
        submission.set_nodes([&self.starts, &self.nodes]);
        self.run("open", submission);
    }

    /// A card's own sines are too rough for small angles, so it is given the veers.
    fn load_swings(&mut self, stores: &[Placed<Store>], attempt: &Attempt, submission: &mut Submission) {
        let (mut swings, mut veers) = (Vec::new(), Vec::new());
        for Placed { first, own } in stores {
            let pins: Vec<(usize, Swing)> = own.constraints.pins.swings().collect();
            for alike in pins.chunk_by(|(_, a), (_, b)| a.angle == b.angle) {
                swings.extend(alike.iter().map(|(node, swing)| SwingingPin {
                    arm: narrow(swing.arm),
                    node: first + *node as u32,
                    tangent: narrow(swing.tangent),
                    first_veer: veers.len() as u32,
                }));
                veers.extend(attempt.moments().map(|now| {
                    let drift = Drift { start: now.time, duration: attempt.duration() };
                    let veer = alike[0].1.veer(drift, attempt.context.settings.seconds);
                    [veer.along_arm as f32, veer.along_tangent as f32]
                }));
            }
        }
        submission.write(&mut self.swings, &swings);
        submission.write(&mut self.veers, &veers);
    }

    /// The first half of drag, the pins and the applied forces.
    pub fn apply_forces(&self, submission: &mut Submission) {
        if self.is_pushed {
            self.run("apply_forces", submission);
        }
        if self.swings.count() > 0 {
            self.run_over(self.swings.all(), "veer", submission);
        }
    }

    pub fn end_kick(&self, now: Moment, submission: &mut Submission) {
        if self.has_drag && !now.substep.opens() {
            self.run("end_kick", submission);
        }
    }

    /// After the closing kick.
    pub fn close(&mut self, submission: &mut Submission) {
        self.run("close", submission);
        submission.fetch(&mut self.ends);
    }

    /// Leaves each store as a closing kick that changed nothing would.
    pub fn unload<'a>(&self, stores: impl Iterator<Item = &'a mut Nodes>, attempt: &Attempt, results: &Results) {
        let (mut rest, executor) = (results.of(&self.ends), attempt.context.executor);
        for nodes in stores {
            let own = rest.split_off(..nodes.count).expect("each node was loaded");
            let state = (runs_mut(&mut nodes.state.displacement), runs_mut(&mut nodes.state.velocity));
            executor.for_each(
                (runs(own), state, runs_mut(&mut nodes.earlier)),
                |(ends, (displacements, velocities), earlier)| {
                    for ((end, displacement), velocity) in ends.iter().zip(displacements).zip(&mut *velocities) {
                        displacement[..3].copy_from_slice(&end.displacement);
                        velocity[..3].copy_from_slice(&end.velocity);
                    }
                    earlier.copy_from_slice(velocities);
                },
            );
            nodes.state.pin_loads.iter_mut().for_each(|load| load.impulse = widen(own[load.node].velocity));
            nodes.observer = attempt.observer;
            nodes.store_positions(attempt.context.settings.seconds, executor);
        }
    }

    pub fn count(&self) -> u32 {
        self.nodes.count()
    }

    fn run(&self, kernel: &'static str, submission: &mut Submission) {
        self.run_over(self.nodes.all(), kernel, submission);
    }

    fn run_over(&self, items: Range<u32>, kernel: &'static str, submission: &mut Submission) {
        let program = submission.bind(&SHADER, &[&self.forces, &self.ends, &self.swings, &self.veers]);
        submission.run(program, kernel, items, u32::from(self.forces.count() > 0));
    }
}
