//! Solves the liquids that are stepped together, by smoothed particle hydrodynamics, through one attempt at a frame.
//!
//! Like contact, it joins components, so it comes after all their kicks. [`LiquidSolver::solve`] is the list of stages.

mod block;
mod boundary;
mod facet;
mod flesh;
#[cfg(feature = "gpu")]
pub mod gpu;
mod neighbours;
mod particles;
mod points;
mod pressure;
mod probe;
mod spline;
mod sums;
mod tension;
mod walls;

use block::{Block, Run, in_runs};
use boundary::{Boundary, Found};
use neighbours::Search;
use particles::{Particles, Pool};
pub use pressure::SOUND_SPEED;
use pressure::{ITERATIONS, Push, Relax};
pub use probe::CLEARANCE;
use sums::Sums;
use tension::Tension;
use walls::Walls;

use super::collision::{Carrier, Now, Tally};
use super::simd::{MAX_WIDTH, Quad};
use super::{Executor, NODES_IN_A_RUN, Party, StepContext, Substep, runs_mut};

/// A substep is too long if a particle closes on another, or on a wall, by more than this many smoothing lengths in it.
const MOST_COURANT: f64 = 1.5;

/// Particles that have been forced together are parted at no more than this speed, in m/s.
const PARTING_SPEED: f32 = 1.0;

/// What the liquids did in a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    /// The square of the Courant number, over the most that is allowed.
    pub load: f32,
    /// Done by surface tension, in J.
    pub work: f64,
}

/// How far one liquid is over its density at the end of a frame, as a share of that.
#[derive(Clone, Copy, Debug, Default)]
pub struct Compression {
    pub particles: usize,
    pub sum_of_squares: f64,
    pub peak: f64,
    /// That sum, of only as much as shorter substeps would mend.
    pub mendable: f64,
}

impl Compression {
    /// Counts a particle, of whose compression a drift is asked to remove no more than `most`.
    fn add(&mut self, compression: f32, most: f64) {
        let own = f64::from(compression.max(0.0));
        self.particles += 1;
        self.sum_of_squares += own * own;
        self.peak = self.peak.max(own);
        self.mendable += own.min(most).powi(2);
    }
}

/// It lasts from frame to frame, but only for speed: nothing in it changes the next frame's result.
#[derive(Default)]
pub struct LiquidSolver {
    particles: Particles,
    runs: Vec<Run>,
    blocks: Vec<Block>,
    /// Of each particle, for its neighbours to read: first its normal, and then its position and the change in its pressure.
    shared: Vec<Quad>,
    boundary: Boundary,
    found: Vec<Found>,
    walls: Walls,
    /// Of each pool with each shape, and the component that has it.
    tallies: Vec<(usize, Tally)>,
    /// Of each pool.
    compressions: Vec<Compression>,
    pub summary: Summary,
}

/// A copy starts empty.
impl Clone for LiquidSolver {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl LiquidSolver {
    /// Starts an attempt at a frame, in substeps of `duration` seconds.
    pub fn open(&mut self, components: &[impl Carrier], duration: f64, context: &StepContext) {
        self.particles.open(components, duration);
        self.boundary.open(components, context);
        let length = self.particles.positions.len();
        self.runs.resize_with(length.div_ceil(NODES_IN_A_RUN), Run::default);
        self.found.resize_with(self.runs.len(), Found::default);
        self.blocks.resize(length / MAX_WIDTH, Block::default());
        self.shared.resize(length, Quad::default());
        self.summary = Summary::default();

        let shapes = &self.boundary.shapes;
        self.tallies.clear();
        for pool in &self.particles.pools {
            self.tallies.extend((0..shapes.of_collider(context.colliders.len())).map(|shape| {
                match shapes.members.get(shape as usize).filter(|member| member.id < pool.id) {
                    Some(member) => (member.component, Tally::new(member.id, Party::Body(pool.id))),
                    None => (pool.component, Tally::new(pool.id, shapes.party(shape))),
                }
            }));
        }
    }

    /// Changes the velocities after a kick at `time`, so that the drift compresses no liquid.
    pub fn solve(&mut self, components: &mut [impl Carrier], substep: Substep, time: f64, context: &StepContext) {
        let now = Now { substep, start: time, duration: substep.duration.into(), context };
        self.particles.read(components, context.executor);
        self.find_neighbours(now);
        self.find_walls(components, now);
        self.note_load(now);
        self.apply_forces(now);
        self.walls.compress(&self.particles, &mut self.blocks);
        self.walls.drag(&mut self.particles, now);
        if substep.closes() {
            self.measure(now);
        }
        self.find_pressures(now);
        self.walls.finish(&mut self.particles, &self.blocks, components, now);
        self.particles.write(components);
    }

    /// Ends the kick, once contact between bodies has been solved too.
    pub fn end_contact(&mut self, components: &mut [impl Carrier], substep: Substep, time: f64, context: &StepContext) {
        let now = Now { substep, start: time, duration: substep.duration.into(), context };
        self.walls.hold(&mut self.particles, components, now);
        self.walls.tally(&self.particles, &self.boundary.shapes, &mut self.tallies, now);
    }

    /// What was done to each body, with its component.
    pub fn tallies(&self) -> impl Iterator<Item = (usize, Tally)> {
        self.tallies.iter().copied().filter(|(_, tally)| !tally.is_empty())
    }

    /// Each liquid, and how it ended the frame.
    pub fn compressions(&self) -> impl Iterator<Item = (&Pool, &Compression)> {
        self.particles.pools.iter().zip(&self.compressions)
    }

    /// How many runs have particles that take part.
    fn run_count(&self) -> usize {
        self.particles.count.div_ceil(NODES_IN_A_RUN)
    }

    /// In kg/m³.
    fn least_density(&self) -> f32 {
        self.particles.pools.iter().map(|pool| pool.density()).fold(f32::INFINITY, f32::min)
    }

    fn has_tension(&self) -> bool {
        self.particles.pools.iter().any(|pool| pool.surface_tension > 0.0)
    }

    /// And sums over them, while they are still in the cache.
    fn find_neighbours(&mut self, now: Now) {
        let (count, least_density, has_tension) = (self.run_count(), self.least_density(), self.has_tension());
        let (particles, executor) = (&self.particles, now.context.executor);
        let (duration, kick_time) = (now.substep.duration, now.substep.kick_time());
        let each = (0.., &mut self.runs[..count], in_runs(&mut self.blocks), runs_mut(&mut self.shared));
        executor.for_each(each, |(index, run, blocks, normals)| {
            let first = index * NODES_IN_A_RUN;
            executor.vectors.run(MAX_WIDTH, Search { particles, run: index, neighbours: &mut run.neighbours });
            executor.vectors.run(MAX_WIDTH, Sums { particles, first, run, blocks, least_density, duration, kick_time });
            run.surface_energy = if has_tension { tension::measure(particles, first, blocks, normals) } else { 0.0 };
        });
        self.shared[particles.count] = Quad::default();

        let surface_energy: f64 = self.runs[..count].iter().map(|run| run.surface_energy).sum();
        if now.substep.opens() {
            self.summary.work += surface_energy;
        } else if now.substep.closes() {
            self.summary.work -= surface_energy;
        }
    }

    fn find_walls(&mut self, components: &[impl Carrier], now: Now) {
        let count = self.run_count();
        let Self { particles, boundary, found, .. } = self;
        boundary.pose(particles.origin, components, now);
        now.context.executor.for_each((0.., &mut found[..count]), |(run, found)| {
            boundary.find(particles, run, found, components, now);
        });
        found[count..].iter_mut().for_each(|found| found.walls.clear());
        self.walls.start(found, &boundary.shapes, components, now);
    }

    fn note_load(&mut self, now: Now) {
        let approaches = self.runs[..self.run_count()].iter().map(|run| f64::from(run.top_approach));
        let approach = approaches.fold(self.walls.top_approach(&self.particles, now), f64::max);
        let courant = approach * now.duration / f64::from(self.particles.smoothing);
        self.summary.load = self.summary.load.max((courant / MOST_COURANT).powi(2) as f32);
    }

    /// Viscosity and surface tension.
    fn apply_forces(&mut self, now: Now) {
        let (count, executor, kick_time) = (self.run_count(), now.context.executor, now.substep.kick_time());
        if self.has_tension() {
            let (particles, normals) = (&self.particles, &self.shared[..]);
            executor.for_each((0.., &mut self.runs[..count], in_runs(&mut self.blocks)), |(index, run, blocks)| {
                let first = index * NODES_IN_A_RUN;
                executor.vectors.run(MAX_WIDTH, Tension { particles, normals, first, run, blocks, kick_time });
            });
        }
        let velocities = runs_mut(&mut self.particles.velocities[..self.particles.count]);
        executor.for_each((velocities, in_runs(&mut self.blocks)), |(velocities, blocks)| {
            for (velocities, block) in velocities.chunks_mut(MAX_WIDTH).zip(blocks) {
                for (lane, velocity) in velocities.iter_mut().enumerate() {
                    velocity.iter_mut().zip(&block.gain).for_each(|(part, gain)| *part += gain[lane]);
                }
            }
        });
    }

    /// The most compression that a drift is asked to remove.
    fn most_mended(&self, substep: Substep) -> f32 {
        PARTING_SPEED * substep.duration / self.particles.smoothing
    }

    fn measure(&mut self, now: Now) {
        let most = f64::from(self.most_mended(now.substep));
        self.compressions.clear();
        self.compressions.resize(self.particles.pools.len(), Compression::default());
        let each = self.blocks.iter().flat_map(|block| block.compression);
        for (address, compression) in self.particles.addresses[..self.particles.count].iter().zip(each) {
            self.compressions[address.pool as usize].add(compression, most);
        }
    }

    fn find_pressures(&mut self, Now { substep, context, .. }: Now) {
        let most = self.most_mended(substep);
        for block in &mut self.blocks[..self.particles.count.div_ceil(MAX_WIDTH)] {
            let asked = |compression: f32| compression.min(most).min(compression * (1.0 - substep.forgiven));
            block.bias = block.compression.map(|compression| asked(compression) * (substep.kick / substep.duration));
        }
        for iteration in 0..ITERATIONS {
            self.walls.close_in(&self.particles, &mut self.blocks, iteration);
            self.iterate(iteration, context.executor);
            self.walls.give_way(&self.particles, &self.blocks);
        }
    }

    fn iterate(&mut self, iteration: u32, executor: Executor) {
        let (count, least_density) = (self.run_count(), self.least_density());
        let Self { particles, runs, blocks, shared, .. } = self;
        let each = (0.., &mut runs[..count], in_runs(blocks), runs_mut(shared));
        executor.for_each(each, |(index, run, blocks, steps)| {
            let first = index * NODES_IN_A_RUN;
            executor.vectors.run(MAX_WIDTH, Relax { iteration, particles, first, run, blocks, steps, least_density });
        });
        let (smoothing, steps) = (particles.smoothing, &shared[..]);
        let each = (0.., &mut runs[..count], in_runs(blocks), runs_mut(&mut particles.velocities));
        executor.for_each(each, |(index, run, blocks, velocities)| {
            let first = index * NODES_IN_A_RUN;
            executor.vectors.run(MAX_WIDTH, Push { steps, smoothing, first, run, blocks, velocities });
        });
    }
}
