//! Tells the [drift](super::drift) which obstacles each node may touch, and adds up what they did, so that the host need do
//! neither for each node.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{DriftOnGpu, OBSTACLES};
use crate::engine::Party;
use crate::engine::Vector;
use crate::engine::collision::{Carrier, Tally};
use crate::engine::constraints::Outcome;
use crate::engine::gpu::{Attempt, CELL, Results, Shader, Submission, Table, Vec3, widen};
use crate::engine::simd::MAX_WIDTH;

const NODES_IN_A_SPAN: usize = 512;

static SHADER: Shader =
    Shader { name: "ledger", sources: &[OBSTACLES, include_str!("ledger.wgsl")], constants: &[], has_nodes: true };

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Shell {
    node: u32,
    radius: f32,
    root_friction: f32,
    restitution: f32,
    collides: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Span {
    origin: [i32; 3],
    admitted: u32,
    first_obstacle: u32,
    obstacle_count: u32,
    first_account: u32,
    first_node: u32,
    first: u32,
    end: u32,
    padding: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Total {
    impulse: Vec3,
    weight: f32,
    moment: Vec3,
    depth: f32,
    arms: Vec3,
    was_outrun: u32,
}

/// Whose a span is.
struct Owner {
    component: usize,
    body: usize,
    shells: Range<u32>,
}

pub struct Ledger {
    /// Body by body.
    shells: Table<Shell>,
    owners: Vec<Owner>,
    spans: Table<Span>,
    /// For each span, as many as any component has obstacles.
    totals: Table<Total>,
    most_obstacles: usize,
}

impl Ledger {
    /// `first_nodes` has the place of each component's first node among all.
    pub fn new(components: &[impl Carrier], first_nodes: &[u32], submission: &mut Submission) -> Self {
        let (mut shells, mut owners) = (Vec::new(), Vec::new());
        for (component, (carrier, first)) in components.iter().zip(first_nodes).enumerate() {
            let (nearby, mut collides) = (carrier.nearby(), vec![true; carrier.nodes().count]);
            nearby.ghosts.iter().for_each(|&node| collides[node] = false);
            let shell = |&node: &u32| {
                let (block, lane) = (&nearby.blocks[node as usize / MAX_WIDTH], node as usize % MAX_WIDTH);
                Shell {
                    node: first + node,
                    radius: block.radius[lane],
                    root_friction: block.root_friction[lane],
                    restitution: block.restitution[lane],
                    collides: collides[node as usize].into(),
                }
            };
            for (body, own) in carrier.bodies().iter().enumerate() {
                let mut nodes = carrier.nodes().number[own.nodes.clone()].to_vec();
                nodes.sort_unstable();
                for span in nodes.chunks(NODES_IN_A_SPAN) {
                    let start = shells.len() as u32;
                    shells.extend(span.iter().map(shell));
                    owners.push(Owner { component, body, shells: start..shells.len() as u32 });
                }
            }
        }
        let (spans, totals) = Default::default();
        Self { shells: submission.table(&shells), owners, spans, totals, most_obstacles: 0 }
    }

    /// Once the `drift` has been loaded.
    pub fn open(
        &mut self,
        (components, first_nodes): (&[impl Carrier], &[u32]),
        drift: &DriftOnGpu,
        attempt: &Attempt,
        submission: &mut Submission,
    ) {
        let (mut spans, mut first_obstacle, mut first_account) = (Vec::new(), 0, 0);
        for owners in self.owners.chunk_by(|a, b| a.component == b.component) {
            let (carrier, first_node) = (&components[owners[0].component], first_nodes[owners[0].component]);
            let (nearby, obstacle_count) = (carrier.nearby(), carrier.nearby().colliders.len() as u32);
            spans.extend(owners.iter().map(|Owner { body, shells, .. }| {
                let admits = |&index: &u32| {
                    let filter = attempt.context.colliders[index as usize].filter;
                    carrier.bodies()[*body].admits(Party::Collider(index), filter)
                };
                Span {
                    origin: (nearby.origin - attempt.origin).map(|part| (part / CELL) as i32).into(),
                    admitted: nearby.colliders.iter().rev().fold(0, |bits, index| bits << 1 | u32::from(admits(index))),
                    first_obstacle,
                    obstacle_count,
                    first_account,
                    first_node,
                    first: shells.start,
                    end: shells.end,
                    padding: [0; 2],
                }
            }));
            first_obstacle += obstacle_count;
            first_account += carrier.nodes().count as u32 * obstacle_count;
        }
        self.most_obstacles = components.iter().map(|own| own.nearby().colliders.len()).max().unwrap_or(0);
        submission.reserve(&mut self.totals, spans.len() * self.most_obstacles);
        submission.write(&mut self.spans, if self.most_obstacles > 0 { &spans } else { &[] });
        self.run("open", drift, submission);
    }

    /// After the closing kick.
    pub fn close(&mut self, drift: &DriftOnGpu, submission: &mut Submission) {
        self.run("add_up", drift, submission);
        submission.fetch(&mut self.totals);
    }

    /// Whether any node took so long a step near an obstacle that it may have gone through.
    pub fn was_outrun(&self, results: &Results) -> bool {
        results.of(&self.totals).iter().any(|own| own.was_outrun != 0)
    }

    /// Gives each component its tallies, and returns whether any collider acted.
    pub fn unload(&self, components: &mut [impl Carrier], attempt: &Attempt, results: &Results) -> Outcome {
        let (mut rest, mut outcome) = (results.of(&self.totals), Outcome::default());
        components.iter_mut().for_each(|own| own.nearby_mut().accounts.clear());
        for owners in self.owners.chunk_by(|a, b| (a.component, a.body) == (b.component, b.body)) {
            let totals = rest.split_off(..owners.len() * self.most_obstacles).expect("each span has its totals");
            let carrier = &mut components[owners[0].component];
            let (id, nearby) = (carrier.bodies()[owners[0].body].id, carrier.nearby_mut());
            for (place, &index) in nearby.colliders.iter().enumerate() {
                let (collider, mut tally) =
                    (&attempt.context.colliders[index as usize], Tally::new(id, Party::Collider(index)));
                for total in totals.iter().skip(place).step_by(self.most_obstacles).filter(|own| own.depth > 0.0) {
                    outcome.held = true;
                    outcome.pushed |= nearby.obstacles[place].moves;
                    total.add_to(&mut tally, collider.target.translation.vector);
                }
                tally.settle_on(|point| collider.distance(&collider.target, point));
                nearby.tallies.push(tally);
            }
        }
        Outcome { driven: outcome.pushed, ..outcome }
    }

    fn run(&self, kernel: &'static str, drift: &DriftOnGpu, submission: &mut Submission) {
        let DriftOnGpu { balls, obstacles, accounts } = drift;
        let program = submission.bind(&SHADER, &[balls, obstacles, accounts, &self.shells, &self.spans, &self.totals]);
        submission.run_groups(program, kernel, self.spans.all(), self.most_obstacles as u32);
    }
}

impl Total {
    /// Its obstacle's `center` is in m.
    fn add_to(&self, tally: &mut Tally, center: Vector) {
        if self.weight > 0.0 {
            let (impulse, weight) = (widen(self.impulse), f64::from(self.weight));
            let arm = widen(self.arms) / weight;
            tally.add(impulse, weight, center + arm, Vector::zeros());
            tally.moment += widen(self.moment) - arm.cross(&impulse);
        }
    }
}
