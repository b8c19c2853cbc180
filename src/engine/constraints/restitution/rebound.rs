//! A free soft body that states its restitution, and hits a solid collider.
//!
//! It squashes and recovers as its material says. Newton's law is applied to its centre of mass: the collider stops pushing once that
//! is leaving fast enough, and makes up what it lacks as it lifts off.

use nalgebra::Vector3;

use crate::engine::Vector;
use crate::engine::collision::{Hit, Nearby, SLOWEST_BOUNCE, TOUCHING};
use crate::engine::constraints::Kick;
use crate::engine::nodes::Nodes;

/// However dead, it gets its shape back at this share of the speed that it came with, which lifts it by a hundredth of its fall.
const RECOVERY: f64 = 0.1;

#[derive(Clone, Default)]
pub struct Rebound {
    /// After the last frame, and in the one being tried.
    bounce: Option<Bounce>,
    next_bounce: Option<Bounce>,
    /// Before the present kick: the fastest hit, and the velocity of the centre of mass in m/s.
    hit: Option<Hit>,
    velocity: Vector,
}

/// One that is under way.
#[derive(Clone, Copy)]
struct Bounce {
    normal: Vector3<f32>,
    /// Along that, in m/s: the surface's speed in the world, and the body's away from it as it is to leave.
    surface_speed: f32,
    leaving_speed: f32,
    /// The most kinetic energy that it may leave with, in J; zero once it has left.
    energy: f32,
    has_turned: bool,
}

impl Rebound {
    pub fn prepare(&mut self) {
        self.next_bounce = self.bounce;
    }

    pub fn commit(&mut self) {
        self.bounce = self.next_bounce;
    }

    /// Starts a bounce, if the last has left the ground and the body is landing.
    pub fn before_kick(&mut self, Kick { nodes, nearby, substep, context, .. }: &Kick) {
        let hits = nearby.hits(&nodes.state, *substep, TOUCHING as f32, context.executor.vectors);
        self.hit = hits.max_by(|a, b| a.speed.total_cmp(&b.speed));
        let Some(hit) = self.hit else { return };
        self.velocity = nodes.mean_velocity();
        let approach = (hit.surface_velocity - self.velocity).dot(&hit.normal);
        let has_left = self.next_bounce.is_none_or(|bounce| bounce.energy == 0.0);
        if has_left && approach > SLOWEST_BOUNCE {
            let leaving_speed = hit.restitution.max(RECOVERY) * approach;
            self.next_bounce = Some(Bounce {
                normal: hit.normal.cast(),
                surface_speed: (hit.surface_velocity + nodes.observer_velocity()).dot(&hit.normal) as f32,
                leaving_speed: leaving_speed as f32,
                energy: (0.5 * nodes.mass * leaving_speed * leaving_speed + nodes.as_rigid_body().spin_energy()) as f32,
                has_turned: false,
            });
        }
    }

    pub fn after_drift(&mut self, nodes: &mut Nodes, nearby: &mut Nearby) {
        let Some(bounce) = &mut self.next_bounce else { return };
        let (velocity, normal, leaving_speed) =
            (nodes.mean_velocity(), bounce.normal.cast(), f64::from(bounce.leaving_speed));
        let speed = (velocity + nodes.observer_velocity()).dot(&normal) - f64::from(bounce.surface_speed);
        let has_glanced_off = self.hit.is_none() && -speed * RECOVERY > leaving_speed;
        if bounce.has_turned && speed <= 0.0 || has_glanced_off {
            return self.next_bounce = None;
        }
        bounce.has_turned |= speed > 0.0;
        let change = match self.hit {
            Some(hit) => {
                // No more is taken back than the collider has just given.
                let given = (velocity - self.velocity).dot(&normal);
                let taken = (speed - leaving_speed).min(given).max(0.0);
                nearby.credit(&hit, normal * (-taken * nodes.mass / nodes.masses[hit.node]));
                -taken
            }
            None if bounce.has_turned && bounce.energy > 0.0 => {
                // What has gone into spin is not there to lift it.
                let spare = f64::from(std::mem::take(&mut bounce.energy)) - nodes.as_rigid_body().spin_energy();
                let due = (2.0 * spare.max(0.0) / nodes.mass).sqrt().min(leaving_speed);
                (due - speed).max(0.0)
            }
            None => 0.0,
        };
        for node in (0..nodes.count).filter(|_| change != 0.0) {
            nodes.state.set_velocity(node, nodes.state.velocity_of(node) + normal * change);
        }
    }

    pub fn save(&self) -> Vec<f32> {
        let Some(Bounce { normal, surface_speed, leaving_speed, energy, has_turned }) = self.bounce else {
            return Vec::new();
        };
        vec![normal.x, normal.y, normal.z, surface_speed, leaving_speed, energy, has_turned.into()]
    }

    pub fn recall(&mut self, numbers: &[f32]) {
        self.bounce = None;
        if let [x, y, z, surface_speed, leaving_speed, energy, has_turned] = *numbers {
            let (normal, has_turned) = (Vector3::new(x, y, z), has_turned != 0.0);
            self.bounce = Some(Bounce { normal, surface_speed, leaving_speed, energy, has_turned });
        }
    }
}
