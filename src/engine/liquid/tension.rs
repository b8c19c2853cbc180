//! Surface tension, as the gradient of the surface's energy.
//!
//! The share c of space that is filled falls from 1 to 0 across a surface, so the area is 2 ∫ c |∇c| dV (Brackbill et al. 1992).
//! That is a sum over the particles. Its gradient keeps momentum and angular momentum, and needs no estimate of curvature.
//! By it alone, a cloud of lone particles would have no area. So a particle that is short of neighbours also pulls on the rest.
//! A wall counts as empty space, so a liquid wets nothing.

use super::block::{Block, Run};
use super::particles::Particles;
use super::spline::Pair;
use crate::engine::nodes::narrow;
use crate::engine::simd::{Kernel, Lanes, MAX_WIDTH, Quad, Triple, in_lane};

/// A gradient of c that is well under this, over the smoothing length, is only the disorder of the bulk. That of a flat surface is 0.5.
pub const DISORDER: f64 = 0.1;

/// The pull of a particle that had nothing around it, as a pressure, in surface tensions over a smoothing length. It is enough to
/// hold the outer layer at its spacing, and gives a lone particle the energy of about one and a half drops of its volume.
pub const COHESION: f64 = 40.0;

/// Fills in how the energy changes with the gradient of each particle of a run, and as the fourth number its pull times the
/// smoothing length. Both are in N/m. Returns that energy, in J.
pub fn measure(particles: &Particles, first: usize, blocks: &[Block], normals: &mut [Quad]) -> f64 {
    let (smoothing, mut energy) = (f64::from(particles.smoothing), 0.0);
    for (own, normal) in normals.iter_mut().take(particles.count - first).enumerate() {
        let (pool, block, lane) = (particles.pool_of(first + own), &blocks[own / MAX_WIDTH], own % MAX_WIDTH);
        let tension = f64::from(pool.surface_tension);
        let gradient = in_lane(&block.gradient, lane) * smoothing;
        let steepness = (gradient.norm_squared() + DISORDER * DISORDER).sqrt();
        let shortage = f64::from(-block.compression[lane]).max(0.0);
        *normal = narrow(gradient * (2.0 * tension / steepness), (COHESION * tension * shortage) as f32);
        let area_per_volume = (2.0 * (steepness - DISORDER) + 0.5 * COHESION * shortage * shortage) / smoothing;
        energy += tension * area_per_volume * f64::from(pool.volume);
    }
    energy
}

/// Adds what it gives a run's particles in a kick to their `gain`.
pub struct Tension<'a> {
    pub particles: &'a Particles,
    pub normals: &'a [Quad],
    /// The first of the run.
    pub first: usize,
    pub run: &'a Run,
    pub blocks: &'a mut [Block],
    /// In s.
    pub kick_time: f32,
}

impl Kernel for Tension<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { particles: Particles { positions, smoothing, .. }, normals, run: Run { neighbours, .. }, .. } = self;
        let per_metre = L::splat(cpu, smoothing.recip());
        for (index, (block, span)) in self.blocks.iter_mut().zip(&neighbours.spans).enumerate() {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let first = self.first + index * MAX_WIDTH + lane;
                let (position, _) = Triple::<L>::zip(cpu, &positions[first..]);
                let (normal, pull) = Triple::<L>::zip(cpu, &normals[first..]);
                let mut sum = Triple::zero(cpu);
                for row in &neighbours.rows[span.clone()] {
                    let (their_position, their_volume) = row.read::<L>(cpu, positions, lane);
                    let (their_normal, their_pull) = row.read::<L>(cpu, normals, lane);
                    let difference = normal - their_normal;
                    let pair @ Pair { arm, nearness, .. } = Pair::new(cpu, position, their_position);
                    // The kernel's Hessian has one eigenvalue along the arm, and another across it.
                    let (along, across) = (pair.spline.curvature(), pair.steepness());
                    let lengthwise = arm * (arm.dot(difference) * nearness * nearness);
                    let of_area = difference * across + lengthwise * (along - across);
                    let of_cohesion = arm * (across * (pull + their_pull));
                    sum = sum + (of_cohesion - of_area) * their_volume;
                }
                let force_per_volume = sum * (per_metre * per_metre);
                let inverse_density = L::load(cpu, &block.inverse_density[lane..]);
                let gain = force_per_volume * (inverse_density * L::splat(cpu, self.kick_time));
                (Triple::load(cpu, &block.gain, lane) + gain).store(&mut block.gain, lane);
            }
        }
    }
}
