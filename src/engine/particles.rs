//! Particles: points that fall, drift in the wind and bounce off colliders, but push nothing.

use serde::{Deserialize, Serialize};

use super::{Filter, Surface, Vector};
use crate::engine::collision::Collider;
use crate::engine::simd::Triple;
use crate::geometry::{Bounds, Ray};

/// A particle is left this far off what it hits, in m.
const CLEARANCE: f64 = 1e-4;

/// This is part of the snapshot format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Particle {
    /// In m and m/s.
    pub position: Vector,
    pub velocity: Vector,
    /// In s. It is negative for one that is born during the coming frame.
    pub age: f64,
    pub lifetime: f64,
    /// How many its emitter gave before it.
    pub serial: u64,
}

/// How some particles move.
#[derive(Clone, Copy, Debug)]
pub struct Flow {
    /// In m/s² and m/s.
    pub gravity: Vector,
    pub wind: Vector,
    /// Toward the wind, in 1/s.
    pub drag: f64,
    pub surface: Surface,
    pub filter: Filter,
}

/// What a time under steady gravity and linear drag does, exactly.
#[derive(Clone, Copy)]
struct Trajectory {
    /// How far a unit of velocity takes a particle, in s, and how far a unit of acceleration does, in s².
    by_velocity: f64,
    by_acceleration: f64,
}

impl Trajectory {
    fn new(time: f64, drag: f64) -> Self {
        if drag * time < 1e-5 {
            return Self { by_velocity: time, by_acceleration: 0.5 * time * time };
        }
        let by_velocity = -libm::expm1(-drag * time) / drag;
        Self { by_velocity, by_acceleration: (time - by_velocity) / drag }
    }
}

/// Takes the particles through a frame of `seconds`, which has brought the colliders to their
/// poses, and drops those whose lives end in it.
pub fn advance(particles: &mut Vec<Particle>, flow: Flow, seconds: f64, colliders: &[Collider]) {
    /// They are moved and collided this many at a time, which stay in cache.
    const RUN: usize = 256;
    particles.retain(|particle| particle.age + seconds < particle.lifetime);
    let (whole, pull) = (Trajectory::new(seconds, flow.drag), flow.gravity + flow.wind * flow.drag);
    for run in particles.chunks_mut(RUN) {
        let mut starts = [Vector::zeros(); RUN];
        for (particle, start) in run.iter_mut().zip(&mut starts) {
            let flight = if particle.age < 0.0 { Trajectory::new(seconds + particle.age, flow.drag) } else { whole };
            *start = particle.position;
            particle.position += particle.velocity * flight.by_velocity + pull * flight.by_acceleration;
            particle.velocity += (pull - particle.velocity * flow.drag) * flight.by_velocity;
            particle.age += seconds;
        }
        let mut reach = None;
        for collider in colliders.iter().filter(|collider| collider.filter.admits(flow.filter)) {
            let is_near = |path: Bounds| path.overlaps(reach.get_or_insert_with(|| reach_of(run, &starts)));
            if collider.last_path().is_none_or(is_near)
                && collide(run, &starts, collider, flow.surface.with(collider.surface))
            {
                reach = None;
            }
        }
    }
}

/// Around the particles' ways from their `starts`.
fn reach_of(run: &[Particle], starts: &[Vector]) -> Bounds {
    let ends = run.iter().map(|particle| particle.position);
    Bounds::around(ends.chain(starts[..run.len()].iter().copied())).padded(CLEARANCE)
}

/// Returns whether it moved any.
fn collide(run: &mut [Particle], starts: &[Vector], collider: &Collider, surface: Surface) -> bool {
    let mut has_moved = false;
    let origin = run[0].position;
    let solid = collider.solid(&collider.pose, origin);
    for (particle, &start) in run.iter_mut().zip(starts) {
        let (step, distance) = (
            particle.position - start,
            solid.map(|solid| solid.distance::<f32>((), Triple::splat((), (particle.position - origin).cast()))),
        );
        if distance.is_some_and(|(distance, _)| f64::from(distance * distance.abs()) > step.norm_squared()) {
            continue;
        }
        // A thin collider may have been crossed, so the way there is searched first.
        let crossed = collider
            .cast_within(Ray { origin: start, direction: step.normalize() }, step.norm())
            .filter(|hit| hit.0 > 0.0);
        let (depth, normal) = match (crossed, distance) {
            (Some((along, normal)), _) => (-(step * (1.0 - along / step.norm())).dot(&normal), normal),
            (None, Some((distance, normal))) if distance < 0.0 => (f64::from(-distance), normal.widened()),
            _ => continue,
        };
        let carried = collider.velocity_at(&collider.pose, particle.position);
        let (relative, approach) = (particle.velocity - carried, (carried - particle.velocity).dot(&normal).max(0.0));
        let (slide, stop) = (relative - normal * relative.dot(&normal), approach * (1.0 + surface.restitution));
        particle.position += normal * (depth * (1.0 + surface.restitution) + CLEARANCE);
        particle.velocity += normal * stop - slide.cap_magnitude(surface.friction * stop);
        has_moved = true;
    }
    has_moved
}
