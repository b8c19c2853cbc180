//! Seams: each stitch draws a node to a point of an edge at a bounded speed, and then keeps it there.

use super::{Constraint, Kick, Outcome, Site};
use crate::engine::nodes::Nodes;
use crate::engine::{Round, StepContext, Vector};

/// A body's stitches close together, in this many s; but the widest no slower than this many m/s.
pub const SEWING_TIME: f64 = 0.3;
const LEAST_SPEED: f64 = 0.3;

/// A stitch that is more than this many m open pulls with no more than this tension per mass per area, in m²/s², so that panels which
/// cannot meet are not torn to shreds. For cotton, that is 45 N/m.
const OPEN: f64 = 0.003;
const MOST_PULL: f64 = 300.0;

/// The share of its gap that a stitch closes in a substep, once that is within its speed.
const BAUMGARTE: f64 = 0.5;

/// Stitches that share nodes undo each other's work, as at corners and pleats. So they are gone through again, by Gauss–Seidel,
/// until none changes its speed by this share of the top speed, or this many times.
const SETTLED: f64 = 0.01;
const MOST_PASSES: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Stitch {
    /// The node, and then the ends of the edge.
    pub nodes: [u32; 3],
    /// From 0 at the edge's first end to 1 at its second.
    pub along: f64,
}

#[derive(Clone)]
pub struct Stitches {
    threads: Vec<Thread>,
    /// Of the widest, in m/s.
    top_speed: f64,
    /// What [`MOST_PULL`] comes to for one stitch, in N.
    most_force: f64,
}

#[derive(Clone)]
struct Thread {
    /// Each with its weight in the gap.
    nodes: [(usize, f64); 3],
    /// That an impulse on the gap meets, in kg.
    mass: f64,
    /// In this substep: how its gap should change, and how much it has pulled for that so far, in m/s.
    wanted: Vector,
    pulled: Vector,
    /// The limit on `pulled`.
    most: f64,
}

impl Thread {
    /// `None` if all its nodes are pins.
    fn new(Stitch { nodes, along }: Stitch, site: &Site) -> Option<Self> {
        let along = if nodes[1] == nodes[2] { 0.0 } else { along };
        let weights = [1.0, along - 1.0, -along];
        let own = nodes.map(|node| site.nodes[node as usize]);
        let mobility: f64 = own.iter().zip(weights).map(|(node, weight)| node.inverse_mass() * weight * weight).sum();
        (mobility > 0.0).then(|| Self {
            nodes: std::array::from_fn(|index| (site.number[nodes[index] as usize] as usize, weights[index])),
            mass: mobility.recip(),
            wanted: Vector::zeros(),
            pulled: Vector::zeros(),
            most: 0.0,
        })
    }

    fn weigh(&self, vector: impl Fn(usize) -> Vector) -> Vector {
        self.nodes.iter().map(|&(node, weight)| vector(node) * weight).sum()
    }

    /// Returns how much that changed the speed of its gap, in m/s.
    fn pull(&mut self, nodes: &mut Nodes) -> f64 {
        let lacking = self.wanted - self.weigh(|node| nodes.state.velocity_of(node));
        let pulled = (self.pulled + lacking).cap_magnitude(self.most);
        let change = pulled - std::mem::replace(&mut self.pulled, pulled);
        self.nodes.iter().for_each(|&(node, weight)| nodes.state.push(node, change * self.mass * weight));
        change.norm()
    }
}

impl Constraint for Stitches {
    type Description = Vec<Stitch>;

    fn build(stitches: Vec<Stitch>, site: &Site) -> Self {
        let gap = |stitch: &Stitch| {
            let [node, first, second] = stitch.nodes.map(|node| site.nodes[node as usize].position);
            (first.lerp(&second, stitch.along) - node).norm()
        };
        let top_speed = (stitches.iter().map(gap).fold(0.0, f64::max) / SEWING_TIME).max(LEAST_SPEED);
        let spacing = site.links.iter().map(|link| link.rest_length).sum::<f64>() / site.links.len().max(1) as f64;
        let rim_mass: f64 = stitches.iter().map(|stitch| site.nodes[stitch.nodes[0] as usize].mass).sum();
        // A node on a rim has half the cloth of one inside.
        let node_mass = 2.0 * rim_mass / stitches.len().max(1) as f64;
        let threads = stitches.into_iter().filter_map(|stitch| Thread::new(stitch, site)).collect();
        Self { threads, top_speed, most_force: MOST_PULL * node_mass / spacing.max(f64::EPSILON) }
    }

    fn is_empty(&self) -> bool {
        self.threads.is_empty()
    }

    fn cost(&self) -> usize {
        4 * self.threads.len()
    }

    fn prepare(&mut self, nodes: &mut Nodes, duration: f64, _: &StepContext, outcome: &mut Outcome) {
        let is_open =
            |thread: &Thread| thread.weigh(|node| nodes.now.positions[node]).norm() > self.top_speed * duration;
        outcome.driven |= self.threads.iter().any(is_open);
    }

    fn project(&mut self, Kick { nodes, substep, .. }: &mut Kick, round: Round) {
        // Panels that jumped together would go through their wearer.
        if round == Round::Relaxing {
            return;
        }
        // Stitches that share nodes could not each close at a speed of its own, so all gaps shrink by the same share.
        let gap_of = |thread: &Thread, nodes: &Nodes| thread.weigh(|node| nodes.position(node));
        let widest = self.threads.iter().map(|thread| gap_of(thread, nodes).norm()).fold(0.0, f64::max);
        let rate = (BAUMGARTE * f64::from(substep.kick / substep.duration)).min(self.top_speed / widest);
        let most_impulse = self.most_force * f64::from(substep.kick_time());
        for thread in &mut self.threads {
            let gap = gap_of(thread, nodes);
            thread.wanted = -gap * rate;
            thread.pulled = Vector::zeros();
            thread.most = if gap.norm() > OPEN { most_impulse / thread.mass } else { f64::INFINITY };
        }
        for _ in 0..MOST_PASSES {
            let largest = self.threads.iter_mut().map(|thread| thread.pull(nodes)).fold(0.0, f64::max);
            if largest < SETTLED * self.top_speed {
                break;
            }
        }
    }
}
