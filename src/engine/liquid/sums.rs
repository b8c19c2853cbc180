//! The first pass over the neighbours: each particle's compression, its gradients, and viscosity.

use super::block::{Block, Run};
use super::particles::Particles;
use super::spline::{PEAK, Pair};
use crate::engine::simd::{Kernel, Lanes, MAX_WIDTH, Triple};

/// The viscous force between two particles acts along their line, so that it keeps angular momentum. This factor, 2 × (dimensions + 2),
/// makes it the Laplacian (Monaghan and Gingold 1983).
pub const LAPLACIAN: f32 = 10.0;

/// The shear of two particles that are nearer than this is taken over this distance, in smoothing lengths.
pub const LEAST_SHEARED: f32 = 0.5;

/// Smagorinsky's eddy viscosity is density × smoothing length × the speed at which two particles close or part × this.
pub const SMAGORINSKY: f32 = 0.03;

pub struct Sums<'a> {
    pub particles: &'a Particles,
    /// The first of the run.
    pub first: usize,
    pub run: &'a mut Run,
    pub blocks: &'a mut [Block],
    /// The least of any liquid, in kg/m³.
    pub least_density: f32,
    /// Of the substep, and of the kick, in s.
    pub duration: f32,
    pub kick_time: f32,
}

impl Kernel for Sums<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { particles, run: Run { neighbours, top_approach, .. }, .. } = self;
        let Particles { positions, velocities, smoothing, .. } = particles;
        let (zero, one, per_metre) = (L::splat(cpu, 0.0), L::splat(cpu, 1.0), L::splat(cpu, smoothing.recip()));
        let stirring = L::splat(cpu, SMAGORINSKY * self.least_density * smoothing);
        let one_length_a_substep = L::splat(cpu, smoothing / self.duration);
        let mut fastest = zero;

        for (index, (block, span)) in self.blocks.iter_mut().zip(&neighbours.spans).enumerate() {
            let first = self.first + index * MAX_WIDTH;
            *block = Block {
                inverse_density: std::array::from_fn(|lane| particles.pool_of(first + lane).density().recip()),
                ..Block::default()
            };
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let (position, volume) = Triple::<L>::zip(cpu, &positions[first + lane..]);
                let (velocity, viscosity) = Triple::<L>::zip(cpu, &velocities[first + lane..]);
                let (mut filled, mut squares) = (volume * L::splat(cpu, PEAK), zero);
                let (mut gradient, mut stress) = (Triple::zero(cpu), Triple::zero(cpu));

                for row in &neighbours.rows[span.clone()] {
                    let (their_position, their_volume) = row.read::<L>(cpu, positions, lane);
                    let pair = Pair::new(cpu, position, their_position);
                    let slope = their_volume * pair.spline.slope() * per_metre;
                    let direction = pair.arm * pair.nearness;
                    filled = filled + their_volume * pair.spline.value();
                    gradient = gradient + direction * slope;
                    squares = squares + slope * slope;

                    let (their_velocity, their_viscosity) = row.read::<L>(cpu, velocities, lane);
                    let parting = (velocity - their_velocity).dot(direction);
                    fastest = L::select(slope.less(zero), -parting, zero).larger(fastest);
                    let of_eddies = stirring * parting.abs().smaller(one_length_a_substep);
                    let shared = viscosity.smaller(their_viscosity).larger(of_eddies);
                    let shear = parting * per_metre * pair.nearness.smaller(L::splat(cpu, LEAST_SHEARED.recip()));
                    stress = stress + direction * (slope * shared * shear);
                }
                (filled - one).store(&mut block.compression[lane..]);
                gradient.store(&mut block.gradient, lane);
                squares.store(&mut block.neighbour_squares[lane..]);
                let inverse_density = L::load(cpu, &block.inverse_density[lane..]);
                (stress * (inverse_density * L::splat(cpu, LAPLACIAN * self.kick_time))).store(&mut block.gain, lane);
            }
        }
        *top_approach = fastest.peak();
    }
}
