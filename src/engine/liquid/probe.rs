//! Particles as they feel for walls, and the walls that they find.

use super::particles::Particles;
use crate::engine::Vector;
use crate::geometry::Bounds;

/// A particle's centre is kept this far from a wall, in its spacings. At rest it is twice as far.
pub const CLEARANCE: f64 = 0.25;

/// Of one particle.
pub const MOST_WALLS: usize = 6;

/// A surface that turns by less than 30° is one wall: this is 1 less that cosine.
const LEAST_EXPOSURE: f64 = 0.134;

/// The nearest point of a surface to a particle.
#[derive(Clone, Copy, Default)]
pub struct Wall {
    pub particle: u32,
    /// As [`Shapes`](crate::engine::collision::Shapes) numbers them.
    pub shape: u32,
    /// Toward the particle.
    pub normal: Vector,
    /// From the particle's centre, in m.
    pub gap: f64,
    /// The share of it that nearer walls do not hide.
    pub exposure: f64,
    /// On a body: the points of its collision mesh that carry it, and each one's weight.
    pub corners: [u32; 3],
    pub weights: [f64; 3],
    /// On a collider: its velocity there, in m/s.
    pub carried: Vector,
}

/// A particle during the coming drift, if nothing stops it. All is in m.
#[derive(Clone, Copy)]
pub struct Probe {
    pub particle: u32,
    pub position: Vector,
    pub step: Vector,
    /// The gap from which a wall acts on it, which is its spacing.
    pub reach: f64,
}

impl Probe {
    /// `duration` is the drift's, in s.
    #[inline]
    pub fn new(particles: &Particles, particle: usize, duration: f64) -> Self {
        Self {
            particle: particle as u32,
            position: particles.position(particle),
            step: particles.velocity(particle) * duration,
            reach: particles.pool_of(particle).spacing.into(),
        }
    }

    #[inline]
    pub fn bounds(&self) -> Bounds {
        Bounds::at(self.position).union(Bounds::at(self.position + self.step)).padded(self.reach)
    }

    /// `None` if a wall that takes this step is in reach neither before the drift nor after it.
    #[inline]
    pub fn wall(&self, shape: u32, gap: f64, normal: Vector, step: Vector) -> Option<Wall> {
        let closing = (step - self.step).dot(&normal).max(0.0);
        let wall = || Wall { particle: self.particle, shape, normal, gap, exposure: 1.0, ..Wall::default() };
        (gap - closing < self.reach).then(wall)
    }

    /// Moves those of its candidates that count to `walls`, the nearest first. Each hides what is not in front of it. What it hides
    /// of another shape is kept, since that may yet come out from behind.
    pub fn choose(&self, candidates: &mut Vec<Wall>, walls: &mut Vec<Wall>) {
        for _ in 0..MOST_WALLS {
            let nearest = (0..candidates.len()).min_by(|&a, &b| candidates[a].gap.total_cmp(&candidates[b].gap));
            let Some(wall) = nearest.map(|index| candidates.swap_remove(index)) else { return };
            candidates.retain_mut(|other| {
                let height = wall.gap - other.gap * other.normal.dot(&wall.normal);
                other.exposure = other.exposure.min(height / wall.gap.max(CLEARANCE * self.reach)).max(0.0);
                other.exposure > LEAST_EXPOSURE || other.shape != wall.shape
            });
            walls.push(wall);
        }
        candidates.clear();
    }
}
