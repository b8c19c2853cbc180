//! The air around a source of smoke, on a grid (Fedkiw, Stam and Jensen 2001, "Visual simulation of smoke").
//!
//! The particles carry the heat, and go where the air goes. It flows round colliders and bodies, and does not push them.

mod grid;
mod obstacles;

pub use grid::Grid;
use serde::{Deserialize, Serialize};

use super::particles::Particle;
use super::{Filter, Simulation, Vector};

/// Of the air around it, in K.
const TEMPERATURE: f64 = 293.0;

/// The pressure is found by this many sweeps of successive over-relaxation, by this factor. What divergence they leave is the next
/// frame's to remove.
const SWEEPS: usize = 24;
const OVER_RELAXATION: f32 = 1.8;

/// A particle's frame is cut into up to this many steps, of at most half a cell each.
const MOST_STEPS: f64 = 16.0;

#[derive(Clone, Copy, Debug)]
pub struct Smoke {
    pub grid: Grid,
    /// How much warmer than the air a particle starts, in K, and the rate at which that decays, in 1/s.
    pub heat: f64,
    pub cooling: f64,
    /// The strength of vorticity confinement, in 1/s.
    pub swirl: f64,
    pub filter: Filter,
}

impl Smoke {
    /// How much warmer than the air a particle is, in K.
    fn warmth(&self, particle: &Particle) -> f64 {
        self.heat * libm::exp(-self.cooling * particle.age.max(0.0))
    }
}

/// The share of its weight that air loses by being this much warmer, in K.
fn lightness(warmth: f64) -> f64 {
    warmth / (TEMPERATURE + warmth)
}

/// What acts on it in one frame.
#[derive(Clone, Copy)]
pub struct Weather {
    /// In s, m/s² and m/s.
    pub seconds: f64,
    pub gravity: Vector,
    pub wind: Vector,
}

/// This is part of the snapshot format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Air {
    /// Along each axis, at each cell's lower face, in m/s. Empty until its first frame.
    velocities: [Vec<f32>; 3],
    #[serde(skip)]
    space: Space,
}

/// Working space, for each cell.
#[derive(Debug, Default)]
struct Space {
    /// The velocity of what fills it, in m/s.
    obstacles: Vec<Option<[f32; 3]>>,
    earlier: [Vec<f32>; 3],
    /// In 1/s.
    vorticities: Vec<Vector>,
    /// In K.
    warmths: Vec<f32>,
    /// The pressure's impulse over the density and the side of a cell, and the net flow out; both in m/s.
    pressures: Vec<f32>,
    outflows: Vec<f32>,
    /// 1 over the count of its neighbours that are air, or zero if it is no inner cell of air.
    weights: Vec<f32>,
}

/// A copy starts empty.
impl Clone for Space {
    fn clone(&self) -> Self {
        Self::default()
    }
}

fn velocity_at(grid: &Grid, velocities: &[Vec<f32>; 3], position: Vector) -> Vector {
    Vector::from_fn(|axis, _| grid.sample(&velocities[axis], axis, position).into())
}

impl Air {
    /// Whether it could be that of this smoke, or of none.
    pub fn fits(&self, smoke: Option<&Smoke>) -> bool {
        let lengths = self.velocities.each_ref().map(Vec::len);
        (lengths == [0; 3] || smoke.is_some_and(|smoke| lengths == [smoke.grid.cell_count(); 3]))
            && self.velocities.iter().flatten().all(|speed| speed.is_finite())
    }

    /// Of all its faces.
    #[cfg(feature = "viewer")]
    pub fn bytes(&self) -> usize {
        3 * size_of_val(&self.velocities[0][..])
    }

    /// Takes it through a frame, with the bodies and colliders as that has left them.
    pub fn advance(&mut self, smoke: &Smoke, particles: &[Particle], weather: Weather, simulation: &Simulation) {
        let (grid, count) = (&smoke.grid, smoke.grid.cell_count());
        for (faces, wind) in self.velocities.iter_mut().zip(&weather.wind) {
            faces.resize(count, *wind as f32);
        }
        self.space.obstacles.resize(count, None);
        obstacles::mark(grid, simulation, smoke.filter, &mut self.space.obstacles);
        self.advect(grid, weather);
        self.confine_vorticity(smoke, weather.seconds);
        self.heat(smoke, particles, weather);
        self.block(grid);
        self.project(grid);
    }

    /// Each face takes the velocity from where its air was (Stam 1999). Outside, there is only the wind.
    fn advect(&mut self, grid: &Grid, Weather { seconds, wind, .. }: Weather) {
        let (earlier, strides) = (&mut self.space.earlier, grid.strides());
        // Only the last inner cells have their centres beyond this.
        let last = grid.bounds().high.add_scalar(-2.0 * grid.side);
        std::mem::swap(earlier, &mut self.velocities);
        for (axis, faces) in self.velocities.iter_mut().enumerate() {
            faces.clear();
            faces.resize(grid.cell_count(), wind[axis] as f32);
            let half = Vector::ith(axis, 0.5 * grid.side);
            let advected = |cell: usize, face: Vector| {
                // Each other part is the mean of the four faces around this one.
                let beside = |part: usize, cell: usize| earlier[part][cell] + earlier[part][cell + strides[part]];
                let across = |part: usize| 0.25 * (beside(part, cell) + beside(part, cell - strides[axis]));
                let velocity =
                    [0, 1, 2].map(|part| f64::from(if part == axis { earlier[axis][cell] } else { across(part) }));
                grid.sample(&earlier[axis], axis, face - Vector::from(velocity) * seconds)
            };
            grid.each(|cell, center| {
                faces[cell] = advected(cell, center - half);
                if center[axis] > last[axis] {
                    faces[cell + strides[axis]] = advected(cell + strides[axis], center + half);
                }
            });
        }
    }

    /// Spins up the eddies that are there, to make up for what so coarse a grid smooths away.
    fn confine_vorticity(&mut self, Smoke { grid, swirl, .. }: &Smoke, seconds: f64) {
        let (Self { velocities, space: Space { vorticities, .. } }, strides) = (self, grid.strides());
        vorticities.resize(grid.cell_count(), Vector::zeros());
        grid.each(|cell, _| {
            // Of the velocity along one axis, along another.
            let slope = |part: usize, along: usize| {
                let at = |cell: usize| velocities[part][cell] + velocities[part][cell + strides[part]];
                f64::from(at(cell + strides[along]) - at(cell - strides[along])) / (4.0 * grid.side)
            };
            vorticities[cell] =
                Vector::new(slope(2, 1) - slope(1, 2), slope(0, 2) - slope(2, 0), slope(1, 0) - slope(0, 1));
        });
        grid.each(|cell, _| {
            let rise = |stride: usize| vorticities[cell + stride].norm() - vorticities[cell - stride].norm();
            let inward = Vector::from(strides.map(rise)).try_normalize(0.0).unwrap_or_default();
            let gain = inward.cross(&vorticities[cell]) * (grid.side * -libm::expm1(-swirl * seconds));
            push(velocities, strides, cell, gain);
        });
    }

    /// A cell is as warm as its warmest particle, and is lighter for that. One that a particle is born in takes its velocity.
    fn heat(&mut self, smoke @ Smoke { grid, .. }: &Smoke, particles: &[Particle], weather: Weather) {
        let (Self { velocities, space: Space { warmths, .. } }, strides) = (self, grid.strides());
        warmths.clear();
        warmths.resize(grid.cell_count(), 0.0);
        for particle in particles {
            let Some(cell) = grid.cell_at(particle.position) else { continue };
            let warmth = smoke.warmth(particle) as f32;
            if warmth.abs() > warmths[cell].abs() {
                warmths[cell] = warmth;
            }
            if particle.age <= 0.0 && particle.velocity != Vector::zeros() {
                for (axis, faces) in velocities.iter_mut().enumerate() {
                    [cell, cell + strides[axis]]
                        .into_iter()
                        .for_each(|face| faces[face] = particle.velocity[axis] as f32);
                }
            }
        }
        grid.each(|cell, _| {
            push(velocities, strides, cell, weather.gravity * (-lightness(warmths[cell].into()) * weather.seconds));
        });
    }

    /// The faces of an obstacle's cells move with it.
    fn block(&mut self, grid: &Grid) {
        let strides = grid.strides();
        grid.each(|cell, _| {
            for (axis, speed) in self.space.obstacles[cell].into_iter().flatten().enumerate() {
                [cell, cell + strides[axis]].into_iter().for_each(|face| self.velocities[axis][face] = speed);
            }
        });
    }

    /// Takes away the gradient of the pressure at which as much flows into each cell as out (Chorin 1968).
    fn project(&mut self, grid: &Grid) {
        let (Self { velocities, space: Space { obstacles, pressures, outflows, weights, .. } }, strides) =
            (self, grid.strides());
        for list in [&mut *pressures, outflows, weights] {
            list.clear();
            list.resize(grid.cell_count(), 0.0);
        }
        let is_air = |cell: usize| obstacles[cell].is_none();
        grid.each(|cell, _| {
            let open =
                strides.iter().flat_map(|stride| [cell - stride, cell + stride]).filter(|&next| is_air(next)).count();
            weights[cell] = if is_air(cell) && open > 0 { (open as f32).recip() } else { 0.0 };
            outflows[cell] =
                velocities.iter().zip(strides).map(|(faces, stride)| faces[cell + stride] - faces[cell]).sum();
        });
        let [_, row, slice] = strides;
        let inner = slice..grid.cell_count() - slice;
        for _ in 0..SWEEPS {
            for cell in inner.clone().filter(|&cell| weights[cell] > 0.0) {
                // Only the last of these waits on the cell before.
                let across = (pressures[cell - row] + pressures[cell + row])
                    + (pressures[cell - slice] + pressures[cell + slice]);
                let (known, weight) = (across + pressures[cell + 1] - outflows[cell], weights[cell] * OVER_RELAXATION);
                pressures[cell] =
                    (known * weight + pressures[cell] * (1.0 - OVER_RELAXATION)) + pressures[cell - 1] * weight;
            }
        }
        for (faces, stride) in velocities.iter_mut().zip(strides) {
            for cell in (slice..grid.cell_count()).filter(|&cell| is_air(cell) && is_air(cell - stride)) {
                faces[cell] -= pressures[cell] - pressures[cell - stride];
            }
        }
    }

    /// Gives each particle that is in it the mean velocity of the air that it rides through the frame. Others are slowed toward the
    /// wind, by `drag` in 1/s.
    pub fn carry(&self, smoke: &Smoke, particles: &mut [Particle], drag: f64, weather: Weather) {
        let (grid, Weather { seconds, gravity, wind }) = (&smoke.grid, weather);
        let is_air = |position: Vector| grid.cell_at(position).map(|cell| self.space.obstacles[cell].is_none());
        let velocity = |position: Vector| velocity_at(grid, &self.velocities, position);
        let kept = libm::exp(-drag * seconds);
        for particle in particles {
            match is_air(particle.position) {
                Some(true) => {}
                // One that was born in an obstacle's cell, or overtaken by one, would never get out at that one's velocity.
                Some(false) => {
                    particle.velocity += gravity * (-lightness(smoke.warmth(particle)) * seconds);
                    continue;
                }
                None => {
                    particle.velocity = wind + (particle.velocity - wind) * kept;
                    continue;
                }
            }
            let mut position = particle.position;
            let steps = (velocity(position).norm() * seconds / (0.5 * grid.side)).ceil().clamp(1.0, MOST_STEPS);
            for _ in 0..steps as usize {
                // The midpoint method, an axis at a time so that it slides along an obstacle.
                let step = velocity(position + velocity(position) * (0.5 * seconds / steps)) * (seconds / steps);
                for axis in 0..3 {
                    let next = position + Vector::ith(axis, step[axis]);
                    if is_air(next) != Some(false) {
                        position = next;
                    }
                }
            }
            particle.velocity = (position - particle.position) / seconds;
        }
    }
}

/// Adds a velocity to a cell, in m/s: half to each of its faces, which it shares.
#[inline]
fn push(velocities: &mut [Vec<f32>; 3], strides: [usize; 3], cell: usize, gain: Vector) {
    for (axis, faces) in velocities.iter_mut().enumerate() {
        [cell, cell + strides[axis]].into_iter().for_each(|face| faces[face] += 0.5 * gain[axis] as f32);
    }
}
