//! The solid colliders that are near a component, and what they have done to its nodes in a frame.

use super::TOUCHING;
use super::body::Body;
use super::cache::{ContactCache, Key, SUNK};
use super::collider::Collider;
use super::nodes::{Account, Block, CRUSHING, Collide, Depths, Obstacle};
use super::sift::{SIFTED, Sift};
use super::solid::Solid;
use super::touch::Tally;
use crate::engine::nodes::{FreeFall, Nodes};
use crate::engine::simd::{Column, MAX_WIDTH, Quad, Triple, in_lane, ones, prefetch, set_lane};
use crate::engine::substep::Drift;
use crate::engine::{
    BLOCKS_IN_A_RUN, Chunks, Executor, NODES_IN_A_RUN, Node, Party, SolverState, StepContext, Substep, Vector, Vectors,
    runs, runs_mut,
};

/// Two points are on the same side of a solid if its normals there are within this angle: cos 45°.
const SAME_SIDE: f32 = 0.7;

/// A node at the end of the coming drift, if nothing stops it, against a solid collider.
#[derive(Clone, Copy)]
pub struct Approach {
    /// In m; negative if it is clear.
    pub depth: f32,
    /// Out of the collider.
    pub normal: Triple<f32>,
    end: Triple<f32>,
}

/// A node that the coming drift would take into a solid collider, if nothing changed its velocity.
#[derive(Clone, Copy)]
pub struct Hit {
    pub node: usize,
    pub obstacle: usize,
    /// Where it touches, from the collider's centre, in m.
    arm: Triple<f32>,
    /// Out of the collider.
    pub normal: Vector,
    /// Before the drift, in m.
    pub gap: f64,
    /// In m/s: that of the surface as the observer sees it, and the node's toward it.
    pub surface_velocity: Vector,
    pub speed: f64,
    /// Of the two together.
    pub friction: f64,
    pub restitution: f64,
    /// Whether the collider does.
    pub moves: bool,
}

/// Nodes are known by their place in the component's arrays.
#[derive(Clone, Default)]
pub struct Nearby {
    /// Planes come last, so that nothing pushes a node under the ground.
    pub colliders: Vec<u32>,
    /// The body of each node, among the component's.
    owners: Vec<u32>,
    /// Those that collide with nothing.
    pub(super) ghosts: Vec<usize>,
    pub(super) blocks: Vec<Block>,
    pub(super) accounts: Vec<Account>,
    /// Of what no one node took; and in place of those accounts, if an accelerator took the attempt.
    pub(super) tallies: Vec<Tally>,
    pub(super) obstacles: Vec<Obstacle>,
    /// What positions are measured from, in m.
    pub(super) origin: Vector,
    origin_after_drift: Vector,
    /// Whether any contact may have restitution or recoil.
    pub bouncy: bool,
    /// Whether the component is being crushed, so that colliders give way to its nodes.
    pub is_crushed: bool,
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

    pub fn prefetch(&self) {
        if !self.colliders.is_empty() {
            prefetch(&self.colliders[..]);
            prefetch(&self.obstacles[..]);
            prefetch(&self.blocks[..]);
            prefetch(&self.accounts[..]);
        }
    }

    /// Starts a frame with the nodes where they are now.
    pub fn open(&mut self, nodes: &Nodes, bodies: &[Body], is_crushed: bool, context: &StepContext) {
        self.is_crushed = is_crushed;
        self.tallies.clear();
        let mut near = self.colliders.iter().map(|&index| &context.colliders[index as usize]);
        self.bouncy = near.any(|collider| collider.surface.restitution > 0.0 || collider.mass.is_some())
            || bodies.iter().any(|body| body.surface.restitution > 0.0);
        if !self.colliders.is_empty() {
            self.origin = nodes.origin();
        }
    }

    /// Follows that, if the substeps are to be taken here.
    pub fn open_accounts(&mut self, nodes: &Nodes, bodies: &[Body], context: &StepContext) {
        let (colliders, positions) = (context.colliders, &nodes.now.positions);
        self.accounts.resize(self.blocks.len() * self.colliders.len(), Account::default());
        if self.colliders.is_empty() {
            return;
        }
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
        for body in bodies {
            for (key, cache) in body.cached_contacts.iter().filter(|cached| cached.0.kinds == SUNK) {
                let obstacle = self.colliders.iter().position(|&index| Party::Collider(index) == key.other);
                if let Some((obstacle, &node)) =
                    obstacle.zip(nodes.number[body.nodes.clone()].get(key.indices[0] as usize))
                {
                    let (block, lane) = (node as usize / MAX_WIDTH, node as usize % MAX_WIDTH);
                    let give = cache.allowed_penetration - cache.easing(context.settings.seconds);
                    self.accounts[block * self.colliders.len() + obstacle].give[lane] = give as f32;
                }
            }
        }
    }

    /// Ends an attempt at a frame, and has the bodies remember which of their nodes are sunk in a collider.
    pub fn close(&self, nodes: &Nodes, bodies: &mut [Body], colliders: &[Collider]) {
        for body in bodies.iter_mut().filter(|_| self.is_crushed) {
            for (node, index) in nodes.number[body.nodes.clone()].iter().map(|&node| node as usize).zip(0..) {
                for (obstacle, &place) in
                    self.colliders.iter().enumerate().filter(|&(obstacle, _)| self.give(obstacle, node) > 0.0)
                {
                    let collider = &colliders[place as usize];
                    let Some((distance, _)) = collider.distance(&collider.target, nodes.next.positions[node]) else {
                        continue;
                    };
                    let allowed_penetration = f64::from(self.give(obstacle, node)).min(self.radius(node) - distance);
                    let key = Key { other: Party::Collider(place), kinds: SUNK, indices: [index, 0] };
                    let cache = ContactCache { allowed_penetration, ..ContactCache::default() };
                    body.next_cached_contacts.extend((allowed_penetration > TOUCHING).then_some((key, cache)));
                }
            }
            body.next_cached_contacts.sort_unstable_by_key(|cached| cached.0);
        }
    }

    /// How far a node is let into an obstacle, in m.
    #[inline(always)]
    pub fn give(&self, obstacle: usize, node: usize) -> f32 {
        if self.is_crushed {
            self.accounts[node / MAX_WIDTH * self.colliders.len() + obstacle].give[node % MAX_WIDTH]
        } else {
            0.0
        }
    }

    /// The most that an obstacle will take from a node's step in a drift of `duration` seconds, in m.
    #[inline]
    pub fn most_lift(&self, obstacle: usize, duration: f32) -> f32 {
        if self.obstacles[obstacle].gives_way { CRUSHING * duration * duration } else { f32::INFINITY }
    }

    /// Puts the colliders where they are at the end of a drift, at `time` in s from the start of the frame.
    pub fn place_obstacles(&mut self, (substep, time): (Substep, f64), observer: &FreeFall, context: &StepContext) {
        let times = [time, context.settings.seconds];
        self.obstacles.clear();
        self.origin_after_drift = self.origin + observer.displacement(time);
        for collider in self.colliders.iter().map(|&index| &context.colliders[index as usize]) {
            if let Some(obstacle) = Obstacle::new(collider, self.origin, observer, substep, times) {
                self.obstacles.push(obstacle);
            }
        }
        // The ground does not give way, since what sank into it would have nowhere to come out.
        for obstacle in self.obstacles.iter_mut().filter(|_| self.is_crushed) {
            obstacle.gives_way = !matches!(obstacle.solid, Solid::Plane { .. });
        }
        let first_plane = self.obstacles.partition_point(|obstacle| !matches!(obstacle.solid, Solid::Plane { .. }));
        let (shaped, planes) = self.obstacles.split_at_mut(first_plane);
        for plane in planes {
            shaped.iter_mut().for_each(|obstacle| obstacle.solid.stand_on(&plane.solid));
        }
    }

    /// The obstacles, measured from [here](Self::origin_after_drift).
    #[inline]
    pub fn solids(&self) -> impl Iterator<Item = &Solid> {
        self.obstacles.iter().map(|obstacle| &obstacle.solid)
    }

    /// In m.
    pub fn origin_after_drift(&self) -> Vector {
        self.origin_after_drift
    }

    /// How many obstacles there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.obstacles.len()
    }

    /// Where a drift of `duration` seconds would leave a node, against one of the obstacles.
    #[inline(always)]
    pub fn approach(&self, obstacle: usize, node: usize, state: &SolverState, duration: f32) -> Approach {
        let (block, lane) = (&self.blocks[node / MAX_WIDTH], node % MAX_WIDTH);
        let (displacement, velocity) =
            (Triple::split(state.displacement[node]).0, Triple::split(state.velocity[node]).0);
        let end = Triple::load((), &block.start, lane) + (displacement + velocity * duration);
        let (distance, normal) = self.obstacles[obstacle].solid.distance((), end);
        Approach { depth: block.radius[lane] - self.give(obstacle, node) - distance, normal, end }
    }

    /// Whether an obstacle acts on the node at all.
    #[inline]
    pub fn stops(&self, obstacle: usize, node: usize, state: &SolverState) -> bool {
        let account = &self.accounts[node / MAX_WIDTH * self.obstacles.len() + obstacle];
        account.admitted[node % MAX_WIDTH] * state.velocity[node][3] > 0.0
    }

    /// If the drift would leave a node nearer to another side of the obstacle than the one that it comes from: its `approach` to the
    /// plane of that one. It may be about to go through a thin wall, or under a thick one.
    #[inline]
    pub fn approach_if_astray(
        &self,
        obstacle: usize,
        node: usize,
        state: &SolverState,
        approach: Approach,
        duration: f32,
    ) -> Option<Approach> {
        let (own, velocity) = (&self.obstacles[obstacle], Triple::split(state.velocity[node]).0);
        let step = (velocity - own.surface_at(approach.end, approach.normal, duration).0) * duration;
        let (distance, normal) = own.solid.distance((), approach.end - step);
        let depth = self.radius(node) as f32 - self.give(obstacle, node) - distance - step.dot(normal);
        (normal.dot(approach.normal) < SAME_SIDE).then_some(Approach { depth, normal, ..approach })
    }

    /// The velocity of an obstacle's surface where a node approaches it, as the observer sees it, in m/s; and their friction.
    #[inline]
    pub fn surface(&self, obstacle: usize, node: usize, approach: Approach, duration: f32) -> (Vector, f64) {
        let (velocity, root_friction) = self.obstacles[obstacle].surface_at(approach.end, approach.normal, duration);
        (velocity.widened(), (root_friction * self.blocks[node / MAX_WIDTH].root_friction[node % MAX_WIDTH]).into())
    }

    /// Whether none of the obstacles moves.
    pub fn are_all_still(&self) -> bool {
        self.obstacles.iter().all(|own| !own.moves)
    }

    /// Of the obstacles that neither recoil nor give way. Nodes that would end within `margin` of one, in m, count too.
    pub fn hits<'a>(
        &'a self,
        state: &'a SolverState,
        Substep { duration, .. }: Substep,
        margin: f32,
        vectors: Vectors,
    ) -> impl Iterator<Item = Hit> + 'a {
        let firm = self.obstacles.iter().enumerate().filter(|(_, own)| own.is_firm());
        let near = firm.flat_map(move |(obstacle, Obstacle { solid, .. })| {
            (0..self.owners.len()).step_by(SIFTED).flat_map(move |first| {
                let count = SIFTED.min(self.owners.len() - first);
                let sift = Sift { solid, blocks: &self.blocks, state, first, count, duration, margin };
                ones(vectors.run(count.next_power_of_two(), sift)).map(move |place| (obstacle, first + place))
            })
        });
        near.filter(move |&(obstacle, node)| self.stops(obstacle, node, state)).map(move |(obstacle, node)| {
            let approach = self.approach(obstacle, node, state, duration);
            self.hit(obstacle, node, approach, self.radius(node) as f32, state.velocity_of(node), duration)
        })
    }

    /// Of something that has this radius in m, and this velocity as the observer sees it in m/s, and whose contact is a node's.
    fn hit(
        &self,
        obstacle: usize,
        node: usize,
        approach: Approach,
        radius: f32,
        velocity: Vector,
        duration: f32,
    ) -> Hit {
        let (own, normal) = (&self.obstacles[obstacle], approach.normal.widened());
        let (surface_velocity, friction) = self.surface(obstacle, node, approach, duration);
        let speed = (surface_velocity - velocity).dot(&normal);
        Hit {
            node,
            obstacle,
            arm: own.arm_to(approach.end + approach.normal * (approach.depth - radius)),
            normal,
            gap: speed * f64::from(duration) - f64::from(approach.depth),
            surface_velocity,
            speed,
            friction,
            restitution: self.blocks[node / MAX_WIDTH].restitution[node % MAX_WIDTH].max(own.restitution).into(),
            moves: own.moves,
        }
    }

    /// The same of a point, which the drift would take to this `place` in m.
    pub fn hit_at(&self, obstacle: usize, node: usize, place: Vector, velocity: Vector, duration: f32) -> Hit {
        let end = Triple::<f32>::splat((), (place - self.origin_after_drift).cast());
        let (distance, normal) = self.obstacles[obstacle].solid.distance((), end);
        self.hit(obstacle, node, Approach { depth: -distance, normal, end }, 0.0, velocity, duration)
    }

    /// Of a point from an obstacle at the end of the drift, in m; negative inside.
    #[inline]
    pub fn distance(&self, obstacle: usize, place: Vector) -> f64 {
        let point = Triple::<f32>::splat((), (place - self.origin_after_drift).cast());
        self.obstacles[obstacle].solid.distance((), point).0.into()
    }

    /// Whether an obstacle may touch a node, and neither recoils nor gives way.
    pub fn is_firm(&self, obstacle: usize, node: usize) -> bool {
        let (own, account) =
            (&self.obstacles[obstacle], &self.accounts[node / MAX_WIDTH * self.obstacles.len() + obstacle]);
        own.is_firm() && account.admitted[node % MAX_WIDTH] > 0.0
    }

    /// Whether none recoils or gives way.
    pub fn are_all_firm(&self) -> bool {
        self.obstacles.iter().all(Obstacle::is_firm)
    }

    /// Of the fastest collider's centre, in m/s.
    pub fn top_speed(&self, context: &StepContext) -> f64 {
        self.colliders.iter().map(|&index| context.colliders[index as usize].velocity.norm()).fold(0.0, f64::max)
    }

    /// Counts an impulse that was given at a hit as its collider's. It is per kg of the node, in m/s.
    pub fn credit(&mut self, hit: &Hit, given: Vector) {
        let (account, lane) =
            (&mut self.accounts[hit.node / MAX_WIDTH * self.obstacles.len() + hit.obstacle], hit.node % MAX_WIDTH);
        let total = in_lane(&account.given, lane) + given;
        set_lane(&mut account.given, lane, total);
        hit.arm.store(&mut account.arm, lane);
    }

    /// For what any collider gives a body as a whole.
    pub fn tally_of(&mut self, body: u32, collider: u32) -> &mut Tally {
        let other = Party::Collider(collider);
        let place = self.tallies.iter().position(|own| (own.body, own.other) == (body, other));
        let place = place.unwrap_or_else(|| {
            self.tallies.push(Tally::new(body, other));
            self.tallies.len() - 1
        });
        &mut self.tallies[place]
    }

    /// Moves the nodes through a substep, and out of the obstacles.
    pub fn drift(
        &mut self,
        state: &mut SolverState,
        earlier: Option<&[Quad]>,
        substep: Substep,
        executor: Executor,
    ) -> Depths {
        let count = self.owners.len();
        let (obstacles, duration) = (&self.obstacles, substep.duration);
        let count_in = |run: usize| count.saturating_sub(run * NODES_IN_A_RUN).min(NODES_IN_A_RUN);
        let nodes = (0.., runs_mut(&mut state.displacement), runs_mut(&mut state.velocity));
        if obstacles.is_empty() {
            executor.for_each(nodes, |(run, displacement, velocity)| {
                executor.vectors.run(4 * count_in(run), Drift { displacement, velocity, duration });
            });
            return Depths::default();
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
        executor.reduce((nodes, accounts), Depths::default(), drift_and_collide, Depths::and)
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
        tallies.extend_from_slice(&self.tallies);
        tallies.retain(|tally| !tally.is_empty());
    }
}
