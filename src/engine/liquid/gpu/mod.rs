//! Liquids on a GPU, where each is alone with the solid colliders. The passes are those of the CPU, with a thread for each particle.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::particles::Pool;
use super::pressure::{ITERATIONS, LEAST_COMPLIANCE, SPECTRAL_RADIUS};
use super::probe::{CLEARANCE, MOST_WALLS};
use super::spline::{CUBIC, LATTICE_SUM, LEAST_DISTANCE, NORMALISATION, PEAK, QUARTIC, SMOOTHING, SUPPORT};
use super::sums::{LAPLACIAN, LEAST_SHEARED, SMAGORINSKY};
use super::tension::{COHESION, DISORDER};
use super::walls::{EASING_SPEED, MOST_HIDDEN, SKIN_FRICTION, SWEEPS};
use super::{Compression, LiquidSolver, MOST_COURANT, PARTING_SPEED};
use crate::engine::collision::Carrier;
use crate::engine::collision::gpu::{DriftOnGpu, OBSTACLES};
use crate::engine::gpu::{Attempt, Results, Shader, Submission, Table, constants};

/// Twice what a particle has in a liquid at rest.
const MOST_NEIGHBOURS: usize = 64;

static GRID: Shader = Shader {
    name: "grid",
    sources: &[include_str!("particles.wgsl"), include_str!("grid.wgsl")],
    constants: constants![MOST_NEIGHBOURS, MOST_WALLS, SMOOTHING, SUPPORT],
    has_nodes: true,
};

static PASSES: Shader = Shader {
    name: "liquid",
    sources: &[OBSTACLES, include_str!("particles.wgsl"), include_str!("walls.wgsl"), include_str!("passes.wgsl")],
    constants: constants![
        MOST_NEIGHBOURS,
        MOST_WALLS,
        SMOOTHING,
        SUPPORT,
        LATTICE_SUM,
        NORMALISATION,
        PEAK,
        LEAST_DISTANCE,
        CUBIC,
        QUARTIC,
        LAPLACIAN,
        LEAST_SHEARED,
        SMAGORINSKY,
        DISORDER,
        COHESION,
        SPECTRAL_RADIUS,
        LEAST_COMPLIANCE,
        PARTING_SPEED,
        ITERATIONS,
        CLEARANCE,
        SKIN_FRICTION,
        MOST_HIDDEN,
        EASING_SPEED,
        SWEEPS
    ],
    has_nodes: true,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Terms {
    obstacles_in_a_kick: u32,
    iteration: u32,
    spacing: f32,
    density: f32,
    viscosity: f32,
    surface_tension: f32,
    bucket_count: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Figures {
    compression: f32,
    top_approach: f32,
    work: f32,
    most_neighbours: u32,
}

#[derive(Default)]
struct Liquid {
    /// Among all.
    nodes: Range<u32>,
    particles: Table<[f32; 20 + 8 * MOST_WALLS]>,
    neighbours: Table<[u32; MOST_NEIGHBOURS]>,
    buckets: Table<u32>,
    figures: Table<Figures>,
}

#[derive(Default)]
pub struct LiquidsOnGpu(Vec<Liquid>);

impl Liquid {
    fn solve(&self, pool: &Pool, drift: &DriftOnGpu, attempt: &Attempt, submission: &mut Submission) {
        let Self { nodes, particles, neighbours, buckets, figures } = self;
        let terms = Terms {
            obstacles_in_a_kick: drift.obstacles_in_a_kick(attempt),
            iteration: 0,
            spacing: pool.spacing,
            density: pool.density(),
            viscosity: pool.viscosity,
            surface_tension: pool.surface_tension,
            bucket_count: buckets.count(),
        };
        let grid = submission.bind(&GRID, &[buckets, particles, neighbours]);
        submission.run(grid, "empty", buckets.all(), terms);
        submission.run(grid, "insert", nodes.clone(), terms);
        submission.run(grid, "list", nodes.clone(), terms);
        let passes = submission
            .bind(&PASSES, &[&drift.balls, &drift.obstacles, &drift.accounts, particles, neighbours, figures]);
        submission.run(passes, "add_up", nodes.clone(), terms);
        submission.run(passes, "apply_forces", nodes.clone(), terms);
        for iteration in 0..ITERATIONS {
            submission.run(passes, "relax", nodes.clone(), Terms { iteration, ..terms });
            submission.run(passes, "push", nodes.clone(), Terms { iteration, ..terms });
        }
    }
}

impl LiquidsOnGpu {
    /// Starts an attempt that the `solver` has opened. `first_nodes` has the place of each component's first node among all.
    pub fn load(
        &mut self,
        solver: &LiquidSolver,
        components: &[impl Carrier],
        first_nodes: &[u32],
        submission: &mut Submission,
    ) {
        let pools = &solver.particles.pools;
        self.0.resize_with(pools.len(), Liquid::default);
        for (own, pool) in self.0.iter_mut().zip(pools) {
            let (first, count) = (first_nodes[pool.component], components[pool.component].nodes().count);
            own.nodes = first..first + count as u32;
            submission.reserve(&mut own.particles, count);
            submission.reserve(&mut own.neighbours, count);
            submission.reserve(&mut own.buckets, count.next_power_of_two());
            submission.clear(&mut own.figures, count as u32);
            submission.fetch(&mut own.figures);
        }
    }

    /// Changes the velocities after a kick, so that the drift compresses no liquid.
    pub fn solve(&self, solver: &LiquidSolver, drift: &DriftOnGpu, attempt: &Attempt, submission: &mut Submission) {
        self.0.iter().zip(&solver.particles.pools).for_each(|(own, pool)| own.solve(pool, drift, attempt, submission));
    }

    /// Whether a particle had more neighbours than there is room for.
    pub fn are_crowded(&self, results: &Results) -> bool {
        self.0.iter().flat_map(|own| results.of(&own.figures)).any(|own| own.most_neighbours as usize > MOST_NEIGHBOURS)
    }

    /// Leaves the solver as its own substeps would. What the walls did is in the colliders' accounts.
    pub fn unload(&self, solver: &mut LiquidSolver, attempt: &Attempt, results: &Results) {
        let LiquidSolver { particles, compressions, summary, .. } = solver;
        compressions.clear();
        for (own, pool) in self.0.iter().zip(&particles.pools) {
            let (mut compression, time_per_length) =
                (Compression::default(), attempt.duration() / f64::from(SMOOTHING * pool.spacing));
            for figures in results.of(&own.figures) {
                compression.add(figures.compression, f64::from(PARTING_SPEED) * time_per_length);
                let courant = f64::from(figures.top_approach) * time_per_length;
                summary.load = summary.load.max((courant / MOST_COURANT).powi(2) as f32);
                summary.work += f64::from(figures.work);
            }
            compressions.push(compression);
        }
    }
}
