//! Rigid bodies that hit each other or something fixed, by sequential impulses (Catto 2005) with Newton's restitution.
//!
//! Contact stops only the nodes that touch. A rigid body's links would be strained by the rest, and spring back whatever its
//! restitution. So before they feel it, a blow is given to the body as a whole. A steady load is no blow, and still passes through any links.

use nalgebra::Matrix3;

use super::Vector;
use super::collision::{Hit, SLOWEST_BOUNCE};
use super::friction::{is_at_limit, tangential, within_grip};
use super::rigid::RigidBody;

/// Impulses are swept over until none changes a speed by this much, in m/s, or this many times.
pub const SETTLED: f64 = 1e-4;
const MOST_SWEEPS: usize = 64;

/// A slower blow would lift what it hits by a centimetre at most, in m/s.
pub const GENTLE: f64 = 0.5;

/// How a component takes a blow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recoil {
    /// It takes none: what is hit gives way, and its links pass that on.
    Local,
    /// A lone node needs none, but can give one.
    Particle,
    /// As one free rigid body.
    Rigid,
    /// It is rigid, and its pins hold it still.
    Anchored,
}

impl Recoil {
    /// Whether links would be strained if it took none.
    pub fn is_braced(self) -> bool {
        matches!(self, Self::Rigid | Self::Anchored)
    }
}

/// At one point.
#[derive(Clone, Copy)]
pub struct Blow {
    /// The places of the body that it pushes along the normal, and of the one that it pushes back; `None` for what is fixed.
    pub bodies: [Option<usize>; 2],
    /// In m.
    pub position: Vector,
    pub normal: Vector,
    /// What is fixed adds this to the first's velocity relative to the second's, in m/s.
    pub offset: Vector,
    /// Before the drift, in m.
    pub gap: f64,
    pub friction: f64,
    pub restitution: f64,
    pub solution: Solution,
}

#[derive(Clone, Copy, Default)]
pub struct Solution {
    /// The least speed at which they are to part, in m/s.
    target: f64,
    /// The velocity that they gain from each other for each N·s, in 1/kg.
    mobility: Matrix3<f64>,
    /// The part of that which is due to the point's giving way by itself.
    compliance: f64,
    /// In N·s: along the normal, and across it.
    push: f64,
    braking: Vector,
}

/// Finds the impulses and gives them to the bodies, before a drift of `h` seconds in this gravity. Does neither, and returns
/// false, if all are too slow to be blows.
pub fn resolve(blows: &mut [Blow], bodies: &mut [RigidBody], h: f64, gravity: Vector) -> bool {
    let slowest = slowest(h, gravity);
    if are_slow(blows, bodies, slowest) {
        return false;
    }
    for blow in blows.iter_mut() {
        let [first, second] = blow.bodies.map(|body| f64::from(body.is_some()));
        let fall = 0.5 * h * (second - first) * gravity.dot(&blow.normal);
        let rebound = rebound(blow.approach(bodies), fall, blow.restitution);
        let bounces = blow.restitution > 0.0 && blow.approach(bodies) > slowest && rebound > 0.0;
        blow.solution.target = if bounces { rebound } else { blow.target_without_bounce(h) };
    }
    sweep(blows, bodies, MOST_SWEEPS);
    true
}

/// The same for contacts that are all too slow to be blows. Returns false if they are not, or if they cannot all be met, and
/// the bodies are then of no use.
pub fn support(blows: &mut [Blow], bodies: &mut [RigidBody], h: f64, gravity: Vector) -> bool {
    are_slow(blows, bodies, slowest(h, gravity)) && stop(blows, bodies, h)
}

/// The same at any speed, with no bounce. Returns whether the impulses settled.
pub fn stop(blows: &mut [Blow], bodies: &mut [RigidBody], h: f64) -> bool {
    blows.iter_mut().for_each(|blow| blow.solution.target = blow.target_without_bounce(h));
    sweep(blows, bodies, MOST_SWEEPS)
}

fn are_slow(blows: &[Blow], bodies: &[RigidBody], slowest: f64) -> bool {
    blows.iter().all(|blow| blow.approach(bodies) <= slowest)
}

/// Improves the impulses, and returns whether they settled.
pub fn sweep(blows: &mut [Blow], bodies: &mut [RigidBody], most_sweeps: usize) -> bool {
    for blow in blows.iter_mut() {
        let own = blow.bodies.into_iter().flatten();
        let of_bodies: Matrix3<f64> = own.map(|body| bodies[body].mobility(blow.position)).sum();
        blow.solution.mobility = of_bodies + Matrix3::from_diagonal_element(blow.solution.compliance);
    }
    (0..most_sweeps).any(|_| blows.iter_mut().map(|blow| blow.solve(bodies)).fold(0.0, f64::max) < SETTLED)
}

/// The speed of parting, by Newton's restitution at the start of a drift. Speeds belong to the middle of that, and so have half a
/// substep's `fall` in them.
pub fn rebound(approach: f64, fall: f64, restitution: f64) -> f64 {
    restitution * (approach - fall) - fall
}

/// An approach that is no faster than this, in m/s, may be only a substep's fall.
pub fn slowest(h: f64, gravity: Vector) -> f64 {
    SLOWEST_BOUNCE + gravity.norm() * h
}

impl Blow {
    /// Of a node that is at this position, in the body at this place, whose velocity is relative to the observer's.
    pub fn of(hit: &Hit, position: Vector, body: usize) -> Self {
        let Hit { normal, surface_velocity, gap, friction, restitution, .. } = *hit;
        let solution = Solution::default();
        Self {
            bodies: [Some(body), None],
            position,
            normal,
            offset: -surface_velocity,
            gap,
            friction,
            restitution,
            solution,
        }
    }

    /// The same, for its sides to part at no less than this speed, in m/s.
    pub fn aimed(self, target: f64) -> Self {
        Self { solution: Solution { target, ..self.solution }, ..self }
    }

    /// The same, to go on from an `impulse` in N·s that its offset has the effect of. Its point gives way by a `compliance`, in 1/kg.
    pub fn resumed(self, impulse: Vector, compliance: f64) -> Self {
        let (push, braking) = (impulse.dot(&self.normal).max(0.0), tangential(impulse, self.normal));
        let solution = Solution { compliance, push, braking, ..self.solution };
        Self { offset: self.offset - impulse * compliance, solution, ..self }
    }

    /// On the first body, in N·s; `None` if there was none.
    pub fn impulse(&self) -> Option<Vector> {
        (self.solution.push > 0.0).then(|| self.normal * self.solution.push + self.solution.braking)
    }

    /// How much faster its sides must part, in m/s.
    pub fn shortfall(&self, bodies: &[RigidBody]) -> f64 {
        self.solution.target + self.approach(bodies)
    }

    /// Whether friction is doing all that it can.
    pub fn is_sliding(&self) -> bool {
        is_at_limit(self.solution.braking, self.friction * self.solution.push)
    }

    /// They may close their gap in a drift of `h` seconds, and no more. In m/s.
    pub fn target_without_bounce(&self, h: f64) -> f64 {
        -self.gap.max(0.0) / h
    }

    #[inline]
    fn velocity(&self, bodies: &[RigidBody]) -> Vector {
        let of = |body: Option<usize>| body.map_or(Vector::zeros(), |body| bodies[body].velocity_at(self.position));
        of(self.bodies[0]) - of(self.bodies[1]) + self.offset
    }

    /// In m/s.
    pub fn approach(&self, bodies: &[RigidBody]) -> f64 {
        -self.velocity(bodies).dot(&self.normal)
    }

    /// Returns what it changed the velocity by, in m/s.
    fn solve(&mut self, bodies: &mut [RigidBody]) -> f64 {
        let (last, normal) = (self.solution, self.normal);
        let before = self.velocity(bodies) + (normal * last.push + last.braking) * last.compliance;
        let response = last.mobility * normal;
        let push = (last.push + (last.target - before.dot(&normal)) / response.dot(&normal)).max(0.0);
        if push + last.push == 0.0 {
            return 0.0;
        }

        // Coulomb's law.
        let velocity = before + response * (push - last.push);
        let slide = tangential(velocity, normal);
        let mass = slide.norm_squared() / slide.dot(&(last.mobility * slide)).max(f64::MIN_POSITIVE);
        let braking = within_grip(last.braking - slide * mass, self.friction * push);

        let impulse = normal * (push - last.push) + (braking - last.braking);
        if let Some(first) = self.bodies[0] {
            bodies[first].push(self.position, impulse);
        }
        if let Some(second) = self.bodies[1] {
            bodies[second].push(self.position, -impulse);
        }
        (self.solution.push, self.solution.braking) = (push, braking);
        (last.mobility * impulse).norm()
    }
}
