//! The solid colliders that are near a component, and what they have done to its nodes in a frame.

use super::body::Body;
use super::collider::Collider;
use super::nodes::{Account, Block, Collide, Obstacle};
use super::touch::Tally;
use crate::engine::nodes::FreeFall;
use crate::engine::simd::{Column, Lanes, MAX_WIDTH, Quad, Triple, in_lane};
use crate::engine::substep::Drift;
use crate::engine::{Chunks, NODES_IN_A_RUN, Node, Party, SolverState, StepContext, Substep, Vector, runs, runs_mut};

const BLOCKS_IN_A_RUN: usize = NODES_IN_A_RUN / MAX_WIDTH;

/// Nodes are known by their place in the component's arrays.
#[derive(Clone, Default)]
pub struct Nearby {
    /// Planes come last, so that nothing pushes a node under the ground.
    pub colliders: Vec<u32>,
    /// The body of each node, among the component's.
    owners: Vec<u32>,
    /// Those that collide with nothing.
    ghosts: Vec<usize>,
    blocks: Vec<Block>,
    accounts: Vec<Account>,
    obstacles: Vec<Obstacle>,
    /// What positions are measured from, in m.
    origin: Vector,
    /// Whether any contact may have restitution or recoil.
    pub bouncy: bool,
    /// The largest of any node, in m.
    pub node_radius: f64,
}

impl Nearby {
    /// `number` gives the place of each node, and `padded` is the length of the arrays.
    pub fn new(nodes: &[Node], bodies: &[Body], number: &[u32], padded: usize) -> Self {
        let (mut owners, mut blocks) = (vec![0; nodes.len()], vec![Block::default(); padded / MAX_WIDTH]);
        for (owner, body) in bodies.iter().enumerate() {
            for node in body.nodes.clone() {
                let place = number[node] as usize;
                let (block, lane) = (&mut blocks[place / MAX_WIDTH], place % MAX_WIDTH);
                block.radius[lane] = nodes[node].radius as f32;
                block.root_friction[lane] = nodes[node].friction.sqrt();
                block.restitution[lane] = body.surface.restitution as f32;
                owners[place] = owner as u32;
            }
        }
        Self {
            owners,
            ghosts: nodes
                .iter()
                .zip(number)
                .filter(|(node, _)| !node.collides)
                .map(|(_, &place)| place as usize)
                .collect(),
            blocks,
            node_radius: nodes.iter().map(|node| node.radius).fold(0.0, f64::max),
            ..Self::default()
        }
    }

    /// In m.
    pub fn radius(&self, node: usize) -> f64 {
        self.blocks[node / MAX_WIDTH].radius[node % MAX_WIDTH].into()
    }

    /// Starts a frame with the nodes at these positions, of which `anchor` is one.
    pub fn open(&mut self, positions: &[Vector], anchor: Vector, bodies: &[Body], context: &StepContext) {
        let colliders = context.colliders;
        self.accounts.resize(self.blocks.len() * self.colliders.len(), Account::default());
        let mut near = self.colliders.iter().map(|&index| &colliders[index as usize]);
        self.bouncy = near.any(|collider| collider.surface.restitution > 0.0 || collider.mass.is_some())
            || bodies.iter().any(|body| body.surface.restitution > 0.0);
        if self.colliders.is_empty() {
            return;
        }
        // On a coarse grid, the origin and with it the rounding of a resting node stay the same.
        self.origin = anchor.map(f64::round);
        let blocks = Chunks(&mut self.blocks[..], BLOCKS_IN_A_RUN);
        let accounts = Chunks(&mut self.accounts[..], BLOCKS_IN_A_RUN * self.colliders.len());
        context.executor.for_each((blocks, runs(positions), accounts), |(blocks, positions, accounts)| {
            for (block, positions) in blocks.iter_mut().zip(positions.as_chunks::<MAX_WIDTH>().0) {
                for (axis, column) in block.start.iter_mut().enumerate() {
                    *column = std::array::from_fn(|lane| (positions[lane][axis] - self.origin[axis]) as f32);
                }
            }
            accounts.fill(Account { admitted: [1.0; MAX_WIDTH], ..Account::default() });
        });
        for (place, &index) in self.colliders.iter().enumerate() {
            let refuses = |body: &Body| !body.admits(Party::Collider(index), colliders[index as usize].filter);
            let owners = if bodies.iter().any(refuses) { &self.owners[..] } else { &[] };
            let refused = (0..owners.len()).filter(|&node| refuses(&bodies[owners[node] as usize]));
            for node in refused.chain(self.ghosts.iter().copied()) {
                self.accounts[node / MAX_WIDTH * self.colliders.len() + place].admitted[node % MAX_WIDTH] = 0.0;
            }
        }
    }

    /// Moves the nodes until `time`, in s from the start of the frame, and out of the colliders.
    /// Returns the greatest depth, in m, in one that is still and in one that moves.
    pub fn drift(
        &mut self,
        state: &mut SolverState,
        earlier: Option<&[Quad]>,
        (substep, time): (Substep, f64),
        observer: &FreeFall,
        context: &StepContext,
    ) -> [f32; 2] {
        let (executor, count, times) = (context.executor, self.owners.len(), [time, context.settings.seconds]);
        let obstacle =
            |&index: &u32| Obstacle::new(&context.colliders[index as usize], self.origin, observer, substep, times);
        self.obstacles.clear();
        self.obstacles.extend(self.colliders.iter().filter_map(obstacle));
        for last in 1..self.obstacles.len() {
            let later = self.obstacles[last].solid;
            self.obstacles[..last].iter_mut().for_each(|obstacle| obstacle.solid.stand_on(&later));
        }
        let (obstacles, duration) = (&self.obstacles, substep.duration);
        let count_in = |run: usize| count.saturating_sub(run * NODES_IN_A_RUN).min(NODES_IN_A_RUN);
        let nodes = (0.., runs_mut(&mut state.displacement), runs_mut(&mut state.velocity));
        if obstacles.is_empty() {
            executor.for_each(nodes, |(run, displacement, velocity)| {
                executor.vectors.run(4 * count_in(run), Drift { displacement, velocity, duration });
            });
            return [0.0; 2];
        }
        // A run collides while it is still in the cache.
        let drift_and_collide = |((run, displacement, velocity), accounts)| {
            let (displacement, velocity): (&mut [Quad], &mut [Quad]) = (displacement, velocity);
            let (count, blocks) = (count_in(run), &self.blocks[run * BLOCKS_IN_A_RUN..]);
            let earlier = earlier.map(|earlier| &earlier[run * NODES_IN_A_RUN..]);
            executor.vectors.run(4 * count, Drift { displacement, velocity, duration });
            executor
                .vectors
                .run(count, Collide { obstacles, substep, displacement, velocity, earlier, blocks, accounts, count })
        };
        let accounts = Chunks(&mut self.accounts[..], BLOCKS_IN_A_RUN * obstacles.len());
        executor.reduce((nodes, accounts), [0.0; 2], drift_and_collide, |a, b| [a[0].larger(b[0]), a[1].larger(b[1])])
    }

    /// What a collider has given the nodes so far in this frame, in N·s. Their masses are in kg.
    pub fn impulse_of(&self, collider: u32, masses: &[f64]) -> Vector {
        let Some(place) = self.colliders.iter().position(|&own| own == collider) else { return Vector::zeros() };
        let accounts = self.accounts.iter().skip(place).step_by(self.colliders.len());
        let each = accounts.zip(masses.chunks(MAX_WIDTH)).flat_map(|(account, masses)| {
            masses.iter().enumerate().map(|(lane, &mass)| in_lane(&account.given, lane) * mass)
        });
        each.sum()
    }

    /// Adds what each collider did to each body. The nodes' masses are in kg.
    pub fn tally(&self, masses: &[f64], bodies: &[Body], colliders: &[Collider], tallies: &mut Vec<Tally>) {
        for (place, &index) in self.colliders.iter().enumerate() {
            let (first, collider) = (tallies.len(), &colliders[index as usize]);
            tallies.extend(bodies.iter().map(|body| Tally::new(body.id, Party::Collider(index))));
            for (block, account) in self.accounts.iter().skip(place).step_by(self.colliders.len()).enumerate() {
                let speeds: Column = std::array::from_fn(|lane| Triple::<f32>::load((), &account.given, lane).norm());
                for lane in (0..MAX_WIDTH).filter(|&lane| speeds[lane] > 0.0) {
                    let node = block * MAX_WIDTH + lane;
                    let [given, arm] = [&account.given, &account.arm].map(|columns| in_lane(columns, lane));
                    let (weight, point) =
                        (f64::from(speeds[lane]) * masses[node], collider.target.translation.vector + arm);
                    tallies[first + self.owners[node] as usize].add(
                        given * masses[node],
                        weight,
                        point,
                        Vector::zeros(),
                    );
                }
            }
            tallies[first..]
                .iter_mut()
                .for_each(|tally| tally.settle_on(|point| collider.distance(&collider.target, point)));
        }
        tallies.retain(|tally| !tally.is_empty());
    }
}
