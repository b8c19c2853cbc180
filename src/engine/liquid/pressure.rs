//! Finds the pressures that leave no particle compressed after the drift (Ihmsen et al. 2014, "Implicit incompressible SPH").
//!
//! With C a particle's compression, g the gradient of that for each neighbour's move, and P the impulse of its pressure,
//!
//!   Δvᵢ = −(Σⱼ (Pᵢ + Pⱼ) gᵢⱼ + Pᵢ ∇walls) / ρᵢ,   Ċᵢ + Cᵢ / h ≤ 0,   Pᵢ ≥ 0.
//!
//! That is solved by projected Jacobi iteration, with Chebyshev's acceleration of the fourth kind (Lottes 2023). In n iterations,
//! pressure then crosses about n particles rather than √n. Their number is fixed, so the error falls as h² and is left to the step
//! controller. Nothing is carried from the last substep: with so few iterations, that would make long waves grow.

use super::block::{Block, Run};
use super::particles::Particles;
use super::spline::Pair;
use crate::engine::simd::{Kernel, Lanes, MAX_WIDTH, Quad, Triple};

pub const ITERATIONS: u32 = 4;

/// With those, the liquid is as stiff as one in which sound crosses about this many spacings in a substep.
pub const SOUND_SPEED: f64 = 2.9;

/// A bound on the system's eigenvalues, over its diagonal. A cubic lattice's largest is 2.5.
pub const SPECTRAL_RADIUS: f32 = 3.0;

/// In 1/(Pa·s²). It stands for the diagonal of a particle that is all alone.
pub const LEAST_COMPLIANCE: f32 = 1e-12;

/// Changes the pressures of a run's particles, by one iteration.
pub struct Relax<'a> {
    pub iteration: u32,
    pub particles: &'a Particles,
    /// The first of the run.
    pub first: usize,
    pub run: &'a Run,
    pub blocks: &'a mut [Block],
    /// Takes each one's position, and as the fourth number its change in Pa·s times its volume.
    pub steps: &'a mut [Quad],
    /// The least of any liquid, in kg/m³.
    pub least_density: f32,
}

impl Kernel for Relax<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { particles: Particles { positions, velocities, smoothing, .. }, run: Run { neighbours, .. }, .. } =
            self;
        let (k, zero) = (self.iteration as f32, L::splat(cpu, 0.0));
        let momentum = L::splat(cpu, (2.0 * k - 1.0) / (2.0 * k + 3.0));
        let weight = L::splat(cpu, (8.0 * k + 4.0) / (2.0 * k + 3.0));
        for (index, (block, span)) in self.blocks.iter_mut().zip(&neighbours.spans).enumerate() {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let own = index * MAX_WIDTH + lane;
                let (velocity, _) = Triple::<L>::zip(cpu, &velocities[self.first + own..]);
                let (position, volume) = Triple::<L>::zip(cpu, &positions[self.first + own..]);
                let mut outflow = zero;
                for row in &neighbours.rows[span.clone()] {
                    let (their_position, their_volume) = row.read::<L>(cpu, positions, lane);
                    let (their_velocity, _) = row.read::<L>(cpu, velocities, lane);
                    let pair = Pair::new(cpu, position, their_position);
                    outflow = outflow + pair.arm.dot(their_velocity) * their_volume * pair.steepness();
                }
                let gradient = Triple::load(cpu, &block.gradient, lane);
                let of_others = L::load(cpu, &block.wall_rate[lane..]) - outflow / L::splat(cpu, *smoothing);
                let rate = gradient.dot(velocity) + of_others;
                let residual = rate + L::load(cpu, &block.bias[lane..]);

                let by_itself = gradient.dot(gradient) * L::load(cpu, &block.inverse_density[lane..]);
                let by_others = L::load(cpu, &block.neighbour_squares[lane..]) / L::splat(cpu, self.least_density);
                let by_walls = L::load(cpu, &block.wall_compliance[lane..]);
                let bound = (by_itself + by_others) * L::splat(cpu, SPECTRAL_RADIUS) + by_walls;
                let jacobi = residual / bound.larger(L::splat(cpu, LEAST_COMPLIANCE));

                let pressure = L::load(cpu, &block.pressure[lane..]);
                let step = (L::load(cpu, &block.step[lane..]) * momentum + jacobi * weight).larger(-pressure);
                step.store(&mut block.step[lane..]);
                (pressure + step).store(&mut block.pressure[lane..]);
                position.unzip_with(step * volume, &mut self.steps[own..]);
            }
        }
    }
}

/// Gives a run's particles the velocities that the last change in the pressures calls for.
pub struct Push<'a> {
    /// Of all the particles.
    pub steps: &'a [Quad],
    /// In m.
    pub smoothing: f32,
    /// The first of the run.
    pub first: usize,
    pub run: &'a Run,
    pub blocks: &'a [Block],
    pub velocities: &'a mut [Quad],
}

impl Kernel for Push<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { steps, run: Run { neighbours, .. }, .. } = self;
        for (index, (block, span)) in self.blocks.iter().zip(&neighbours.spans).enumerate() {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let own = index * MAX_WIDTH + lane;
                let (position, _) = Triple::<L>::zip(cpu, &steps[self.first + own..]);
                let mut of_others = Triple::zero(cpu);
                for row in &neighbours.rows[span.clone()] {
                    let (their_position, their_step) = row.read::<L>(cpu, steps, lane);
                    let pair = Pair::new(cpu, position, their_position);
                    of_others = of_others + pair.arm * (their_step * pair.steepness());
                }
                let of_its_own = Triple::load(cpu, &block.gradient, lane) * L::load(cpu, &block.step[lane..]);
                let slope = of_its_own + of_others * L::splat(cpu, self.smoothing.recip());
                let velocities = &mut self.velocities[own..];
                let (velocity, fourth) = Triple::<L>::zip(cpu, velocities);
                let loss = slope * L::load(cpu, &block.inverse_density[lane..]);
                (velocity - loss).unzip_with(fourth, velocities);
            }
        }
    }
}
