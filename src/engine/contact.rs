//! Nodes against colliders, with friction and restitution.
//!
//! Contact comes last in a substep, so a node never ends one inside a collider, and a node that
//! friction holds does not move at all. Position and velocity are corrected separately, so that
//! being lifted out of a collider gives a node no speed.

use nalgebra::Vector3;

use super::lanes::{Kernel, Lanes, Quad, Triple};
use super::substep::FreeFall;
use super::{Collider, Shape, Substep, Vector};

/// An impact slower than this does not bounce, in m/s. Bouncing would otherwise never end.
const SLOWEST_BOUNCE: f32 = 0.1;

/// A node this near a surface is on it, whatever rounding says, in m.
const TOUCHING: f32 = 1e-6;

/// A collider at the end of one substep, as the falling observer sees it.
#[derive(Clone, Copy)]
pub struct Obstacle {
    form: Form,
    /// During the drift, in m/s.
    velocity: Vector3<f32>,
    /// What the observer's velocity gained in the kick, in m/s.
    fall: Vector3<f32>,
    gravity: Vector3<f32>,
    root_friction: f32,
    restitution: f32,
}

#[derive(Clone, Copy)]
enum Form {
    Plane { normal: Vector3<f32>, offset: f32 },
    Sphere { center: Vector3<f32>, radius: f32 },
}

impl Obstacle {
    /// `time` is when the substep ends, in s from the start of the frame.
    pub fn new(collider: &Collider, origin: Vector, observer: &FreeFall, substep: Substep, time: f64) -> Self {
        let position = collider.position - origin + collider.velocity * time - observer.shift(time);
        Self {
            form: match collider.shape {
                Shape::Plane { normal } => Form::Plane { normal: normal.cast(), offset: normal.dot(&position) as f32 },
                Shape::Sphere { radius } => Form::Sphere { center: position.cast(), radius: radius as f32 },
            },
            velocity: (collider.velocity - observer.velocity(time - 0.5 * f64::from(substep.duration))).cast(),
            fall: observer.gravity.cast() * substep.kick_time(),
            gravity: observer.gravity.cast(),
            root_friction: collider.surface.friction.sqrt() as f32,
            restitution: collider.surface.restitution as f32,
        }
    }

    /// The signed distance from the surface, in m, and the outward normal.
    #[inline(always)]
    fn distance<L: Lanes>(&self, cpu: L::Cpu, point: Triple<L>) -> (L, Triple<L>) {
        match self.form {
            Form::Plane { normal, offset } => {
                let normal = Triple::splat(cpu, normal);
                (point.dot(normal) - L::splat(cpu, offset), normal)
            }
            Form::Sphere { center, radius } => {
                // The nudge gives a node at the very centre a way out.
                let arm = point - Triple::splat(cpu, center) + Triple::splat(cpu, Vector3::y() * 1e-15);
                let distance = arm.norm();
                (distance - L::splat(cpu, radius), arm * (L::splat(cpu, 1.0) / distance))
            }
        }
    }

    /// Whether any lane may be in contact. Cheaper than [`Obstacle::distance`].
    #[inline(always)]
    fn may_touch<L: Lanes>(&self, cpu: L::Cpu, point: Triple<L>, node_radius: L) -> bool {
        match self.form {
            Form::Plane { .. } => L::any(self.distance(cpu, point).0.less(node_radius)),
            Form::Sphere { center, radius } => {
                let (arm, reach) = (point - Triple::splat(cpu, center), node_radius + L::splat(cpu, radius));
                L::any(arm.dot(arm).less(reach * reach * L::splat(cpu, 1.001)))
            }
        }
    }
}

/// Corrects a run of nodes that have just drifted. Returns the greatest depth it found, in m.
pub struct Collide<'a> {
    pub obstacle: &'a Obstacle,
    pub substep: Substep,
    pub shift: &'a mut [Quad],
    pub velocity: &'a mut [Quad],
    /// The velocities before the kick. Only needed to bounce and to close a frame.
    pub earlier: Option<&'a [Quad]>,
    /// Position at the start of the frame, from the origin, and then radius, in m.
    pub start: &'a [Quad],
    /// The square root of friction, and then restitution.
    pub surface: &'a [Quad],
    /// How many of the nodes are not padding.
    pub count: usize,
}

#[inline(always)]
fn read<L: Lanes>(cpu: L::Cpu, quads: &[Quad], first: usize) -> [L; 4] {
    let quads = &quads[first..][..L::WIDTH];
    L::gather(
        cpu,
        #[inline(always)]
        |lane| quads[lane],
    )
}

#[inline(always)]
fn write<L: Lanes>(quads: &mut [Quad], first: usize, components: [L; 4]) {
    let quads = &mut quads[first..][..L::WIDTH];
    L::scatter(
        components,
        #[inline(always)]
        |lane, quad| quads[lane] = quad,
    );
}

impl Kernel for Collide<'_> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> f32 {
        let Self { obstacle, substep, .. } = self;
        let (zero, h) = (L::splat(cpu, 0.0), L::splat(cpu, substep.duration));
        let mut deepest = zero;
        for first in (0..self.count).step_by(L::WIDTH) {
            let (shift, _) = Triple::split(read::<L>(cpu, self.shift, first));
            let (start, radius) = Triple::split(read::<L>(cpu, self.start, first));
            if !obstacle.may_touch(cpu, start + shift, radius) {
                continue;
            }
            let (velocity, inverse_mass) = Triple::split(read::<L>(cpu, self.velocity, first));
            let [root_friction, restitution, ..] = read::<L>(cpu, self.surface, first);
            let (distance, normal) = obstacle.distance(cpu, start + shift);
            let depth = radius - distance;
            let mut hit = L::both(zero.less(depth), zero.less(inverse_mass));

            let relative = velocity - Triple::splat(cpu, obstacle.velocity);
            let approach = -relative.dot(normal);
            let (mut stop, mut lift) = (approach.larger(zero), depth);
            if let Some(earlier) = self.earlier {
                let (earlier, _) = Triple::split(read::<L>(cpu, earlier, first));
                let earlier_approach = (Triple::splat(cpu, obstacle.velocity + obstacle.fall) - earlier).dot(normal);
                let impact = Impact { approach, earlier_approach, gap: approach * h - depth };
                if substep.closes() {
                    let (touching, support) = impact.support(cpu, h);
                    (hit, stop) = (L::both(hit, touching), support);
                } else {
                    let restitution = restitution.larger(L::splat(cpu, obstacle.restitution));
                    let pull = -Triple::splat(cpu, obstacle.gravity).dot(normal);
                    let (speed, height) = impact.bounce(cpu, substep, pull, restitution);
                    (stop, lift) = (stop + speed, lift + height);
                }
            }

            // Coulomb's law: friction stops the sliding, if the normal impulse allows that much.
            let slide = relative + normal * approach;
            let grip = stop * root_friction * L::splat(cpu, obstacle.root_friction);
            let braking = slide * (grip / slide.norm().larger(L::splat(cpu, 1e-15))).smaller(L::splat(cpu, 1.0));

            let velocity = Triple::select(hit, velocity + normal * stop - braking, velocity);
            write(self.velocity, first, velocity.join(inverse_mass));
            write(self.shift, first, Triple::select(hit, shift + normal * lift - braking * h, shift).join(zero));
            deepest = L::select(hit, depth, zero).larger(deepest);
        }
        deepest.peak()
    }
}

/// A node's motion along the normal in the substep that takes it into a collider.
struct Impact<L> {
    /// Speed toward the surface during the drift, in m/s.
    approach: L,
    /// The same before the kick.
    earlier_approach: L,
    /// Distance from the surface before the drift, in m.
    gap: L,
}

impl<L: Lanes> Impact<L> {
    /// The closing kick looks past the end of the frame, so it must not make an impact happen
    /// early. Returns which nodes are already on the surface, and the speed it takes from them.
    #[inline(always)]
    fn support(&self, cpu: L::Cpu, h: L) -> (L::Mask, L) {
        let zero = L::splat(cpu, 0.0);
        let gained = (self.approach - self.earlier_approach.larger(zero)).larger(zero);
        (self.gap.less(gained * h * L::splat(cpu, 0.05) + L::splat(cpu, TOUCHING)), gained)
    }

    /// Follows the parabola through the bounce. `pull` is gravity toward the surface, in m/s².
    /// Returns the speed away from the surface at mid-drift, and the height at the end of it.
    #[inline(always)]
    fn bounce(&self, cpu: L::Cpu, substep: Substep, pull: L, restitution: L) -> (L, L) {
        let (zero, half, h) = (L::splat(cpu, 0.0), L::splat(cpu, 0.5), L::splat(cpu, substep.duration));
        // A push from the links in this very kick is a load to bear, not an impact.
        let approach = self.approach.smaller(self.earlier_approach + pull * L::splat(cpu, substep.kick_time()));
        let time_left = h - (self.gap / self.approach).larger(zero).smaller(h);
        let impact_speed = approach + pull * (half * h - time_left);
        let rebound = impact_speed * restitution;
        let height = (rebound - half * pull * time_left) * time_left;
        let fast = (L::splat(cpu, SLOWEST_BOUNCE) + pull.abs() * h).less(impact_speed);
        let bounces = L::both(fast, L::both(zero.less(restitution), (-L::splat(cpu, TOUCHING)).less(height)));
        (L::select(bounces, rebound + pull * (half * h - time_left), zero), L::select(bounces, height, zero))
    }
}
