//! The store of nodes on a GPU, and the kinds that act on one node at a time: drag, pins and applied forces.

use bytemuck::{Pod, Zeroable};

use crate::engine::constraints::Constraints;
use crate::engine::gpu::{Attempt, CELL, Moment, Results, Shader, Submission, Table, Vec3, narrow, widen};
use crate::engine::nodes::{self, Nodes};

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
    force: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Node {
    displacement: [f32; 4],
    velocity: [f32; 4],
    earlier: Vec3,
    padding: f32,
    borne: Vec3,
    more_padding: f32,
}

#[derive(Default)]
pub struct NodesOnGpu {
    starts: Table<Start>,
    nodes: Table<Node>,
    /// Whether any has drag; and whether any has that, a pin or a force.
    has_drag: bool,
    is_pushed: bool,
}

impl NodesOnGpu {
    pub fn load<'a>(
        &mut self,
        components: impl Iterator<Item = (&'a Nodes, &'a mut Constraints)>,
        attempt: &Attempt,
        submission: &mut Submission,
    ) {
        let mut starts = Vec::with_capacity(self.starts.count() as usize);
        let relative = |velocity| narrow(velocity - attempt.observer.start_velocity);
        (self.has_drag, self.is_pushed) = (false, false);
        for (nodes, Constraints { drag, pins, applied, links, .. }) in components {
            let first = starts.len();
            let may_lead = attempt.method.lead > 0.0 && !links.must_not_lead(nodes, attempt.duration());
            starts.extend((0..nodes.count).map(|node| {
                let position = nodes.now.positions[node] - attempt.origin;
                let cell = position.map(|part| (part / CELL) as i32);
                Start {
                    cell: cell.into(),
                    drag: drag.rates.get(node).copied().unwrap_or_default(),
                    offset: narrow(position - cell.cast() * CELL),
                    inverse_mass: nodes.state.velocity[node][3],
                    velocity: relative(nodes.now.velocities[node]),
                    may_lead: may_lead.into(),
                    force: applied.forces.get(node).map_or([0.0; 4], |&force| nodes::narrow(force, 0.0)),
                }
            }));
            for (pin, velocity) in
                nodes.state.pin_loads.iter().zip(pins.velocities(nodes, attempt.context.settings.seconds))
            {
                starts[first + pin.node].velocity = relative(velocity);
            }
            self.has_drag |= !drag.rates.is_empty();
            self.is_pushed |= self.has_drag || !nodes.state.pin_loads.is_empty() || !applied.forces.is_empty();
        }
        submission.write(&mut self.starts, &starts);
        submission.reserve(&mut self.nodes, starts.len());
        submission.fetch(&mut self.nodes);
        submission.set_nodes([&self.starts, &self.nodes]);
        self.run("open", submission);
    }

    /// The first half of drag, the pins and the applied forces.
    pub fn apply_forces(&self, submission: &mut Submission) {
        if self.is_pushed {
            self.run("apply_forces", submission);
        }
    }

    pub fn end_kick(&self, now: Moment, submission: &mut Submission) {
        if self.has_drag && !now.substep.opens() {
            self.run("end_kick", submission);
        }
    }

    /// Leaves each store as its closing substep would.
    pub fn unload<'a>(&self, stores: impl Iterator<Item = &'a mut Nodes>, attempt: &Attempt, results: &Results) {
        let mut rest = results.of(&self.nodes);
        for nodes in stores {
            let own = rest.split_off(..nodes.count).expect("each node was loaded");
            for (place, node) in own.iter().enumerate() {
                let ([x, y, z, _], [u, v, w]) = (node.displacement, node.earlier);
                nodes.state.displacement[place] = [x, y, z, 0.0];
                nodes.state.velocity[place] = node.velocity;
                nodes.earlier[place] = [u, v, w, node.velocity[3]];
            }
            nodes.state.pin_loads.iter_mut().for_each(|load| load.impulse = widen(own[load.node].borne));
            nodes.observer = attempt.observer;
            nodes.store_positions(attempt.context.settings.seconds, attempt.context.executor);
        }
    }

    pub fn count(&self) -> u32 {
        self.nodes.count()
    }

    fn run(&self, kernel: &'static str, submission: &mut Submission) {
        let program = submission.bind(&SHADER, &[]);
        submission.run(program, kernel, self.nodes.all(), ());
    }
}
