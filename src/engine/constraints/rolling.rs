//! A stiff ball that rolls on colliders.
//!
//! Its nodes make a polyhedron, which would lose speed at each corner and stand still on a gentle slope. So while its dent is too
//! shallow for them to resolve, it touches at the foot of its true sphere, as a rigid body. Harder blows and loads are left to them.

use arrayvec::ArrayVec;

use super::solid::SUPPORT_MARGIN;
use super::{Constraint, Kick, Site};
use crate::engine::blow::{self, Blow};
use crate::engine::collision::TOUCHING;
use crate::engine::rigid::RigidBody;
use crate::engine::{Node, Party, Vector};
use crate::geometry::Bounds;

/// It may lie in a corner.
const MOST_FEET: usize = 3;

/// Two feet whose normals are within this angle are one, in radians.
const SAME_FOOT: f64 = 0.04;

/// The lever of the load that resists rolling, as a share of the radius: about that of hard steel.
const ROLLING_RESISTANCE: f64 = 1e-3;

/// Once it has sunk by this many times the depth of a facet, its nodes bear all of the load.
const FADING_FACETS: f64 = 3.0;

/// One that has sunk comes out at this many times its depth a second, which is too slow to make it hop.
const RECOVERY_RATE: f64 = 15.0;

/// The sphere that a free solid's outer nodes lie on.
#[derive(Clone, Copy, Debug)]
pub struct Sphere {
    /// In m: its own, and how far inside it the deepest face is.
    pub radius: f64,
    pub facet_depth: f64,
    /// That which would dent it by as much, in N.
    pub most_load: f64,
    /// Whether a blow crosses it within a substep. It then takes any as a rigid body.
    pub is_stiff: bool,
}

#[derive(Clone)]
pub struct Rolling {
    sphere: Option<Sphere>,
    /// Those that it may touch in this frame.
    colliders: Vec<u32>,
}

/// Where the sphere touches a collider in the coming drift.
#[derive(Clone, Copy)]
struct Foot {
    collider: u32,
    /// Before it is solved.
    blow: Blow,
    /// At which it is to come out, in m/s.
    recovery_speed: f64,
}

/// How the ball is to move, and what has it do so.
struct Stance {
    body: RigidBody,
    feet: ArrayVec<Foot, MOST_FEET>,
    /// Of each of those.
    blows: ArrayVec<Blow, MOST_FEET>,
    /// Whether any is fast enough to bounce.
    is_landing: bool,
}

impl Rolling {
    fn find_colliders(&mut self, sphere: Sphere, body: &RigidBody, kick: &Kick) {
        let (seconds, ball) = (kick.context.settings.seconds, &kick.bodies[0]);
        let top_speed = (body.velocity + kick.nodes.observer_velocity()).norm() + kick.context.gravity.norm() * seconds;
        let path = Bounds::at(body.center).padded(sphere.radius + sphere.facet_depth + top_speed * seconds);
        kick.context.collider_tree.list_near(&path, &mut self.colliders);
        self.colliders.retain(|&index| {
            let collider = &kick.context.colliders[index as usize];
            let is_firm = collider.mass.is_none() && !collider.deforms();
            is_firm && ball.admits(Party::Collider(index), collider.filter) && collider.may_enter(&path)
        });
    }

    /// Adds feet one at a time, the deepest first. Each is found where those before leave the ball, so the edges between the faces
    /// of a level mesh are never met.
    fn stand(&self, sphere: Sphere, start: RigidBody, kick: &Kick) -> Stance {
        let (h, gravity) = (f64::from(kick.substep.duration), kick.context.gravity);
        let clearance = clearance(&start, kick);
        let mut stance = Stance { body: start, feet: ArrayVec::new(), blows: ArrayVec::new(), is_landing: false };
        while !stance.feet.is_full() {
            let is_new =
                |foot: &Foot| stance.blows.iter().all(|own| (own.normal - foot.blow.normal).norm() > SAME_FOOT);
            let feet =
                self.colliders.iter().filter_map(|&collider| sphere.foot(clearance, &stance.body, collider, kick));
            let Some(foot) = feet.filter(is_new).min_by(|a, b| a.blow.gap.total_cmp(&b.blow.gap)) else { break };
            stance.feet.push(foot);
            stance.blows = stance.feet.iter().map(|foot| foot.blow).collect();

            let mut bodies = [start];
            stance.is_landing = blow::resolve(&mut stance.blows, &mut bodies, h, gravity);
            if !stance.is_landing {
                for (blow, foot) in stance.blows.iter_mut().zip(&stance.feet) {
                    blow.offset -= blow.normal * foot.recovery_speed;
                }
                blow::stop(&mut stance.blows, &mut bodies, h);
            }
            [stance.body] = bodies;
        }
        stance
    }
}

/// How far its centre must be from a collider for no node to catch on that, in m. A fast spin swells it.
fn clearance(body: &RigidBody, Kick { nodes, substep, .. }: &Kick) -> f64 {
    let h = f64::from(substep.duration);
    let arm = |node: usize| nodes.position(node) - body.center + (nodes.state.velocity_of(node) - body.velocity) * h;
    let outermost = (0..nodes.count).map(|node| arm(node).norm_squared()).fold(0.0, f64::max).sqrt();
    // Supports slow a node that nears them within their margin.
    let step = body.spin.norm() * outermost * h;
    outermost + step.min(SUPPORT_MARGIN.into())
}

/// Its collision mesh is moved inward once a frame and thickened again, so that bulges as it turns: by up to this, in m.
fn bulge_of_skin(body: &RigidBody, kick: &Kick) -> f64 {
    let thickness = kick.bodies[0].mesh.as_ref().map_or(0.0, |mesh| mesh.radius);
    let turn = body.spin.norm() * kick.context.settings.seconds;
    let versine = (0.5 * turn * turn).min(2.0);
    thickness * versine
}

impl Sphere {
    /// `None` unless the coming drift would take its centre within `clearance` of that collider, in m.
    fn foot(self, clearance: f64, body: &RigidBody, index: u32, kick: &Kick) -> Option<Foot> {
        let (collider, h) = (&kick.context.colliders[index as usize], f64::from(kick.substep.duration));
        let observer = kick.nodes.observer_velocity();
        let clearance = if collider.is_solid() { clearance } else { clearance + bulge_of_skin(body, kick) };
        let pose = collider.pose_at((kick.time + h) / kick.context.settings.seconds);
        let end = body.center + (body.velocity + observer) * h;
        let (distance, normal) = collider.distance_within(&pose, end, clearance)?;

        let surface_velocity = collider.velocity_at(&pose, end - normal * distance) - observer;
        let gap = distance - clearance + (surface_velocity - body.velocity).dot(&normal) * h;
        let surface = kick.bodies[0].surface.with(collider.surface);
        let blow = Blow {
            bodies: [Some(0), None],
            position: body.center - normal * self.radius,
            normal,
            offset: -surface_velocity,
            gap,
            friction: surface.friction,
            restitution: surface.restitution,
            solution: Default::default(),
        };
        // The closing kick looks past the end of the frame, so it must not make an impact early.
        let is_early = kick.substep.closes() && gap > TOUCHING;
        (!is_early).then_some(Foot { collider: index, blow, recovery_speed: RECOVERY_RATE * (-gap).max(0.0) })
    }

    /// The share of a stance's impulses that it bears, and not its nodes.
    fn share_of(self, stance: &Stance, start: &RigidBody, kick: &Kick) -> f64 {
        if stance.is_landing {
            let is_gentle = stance.blows.iter().all(|blow| blow.approach(&[*start]) < blow::GENTLE);
            let takes_it = !kick.substep.closes() && (self.is_stiff || is_gentle);
            return if takes_it { 1.0 } else { 0.0 };
        }
        let depth = stance.blows.iter().map(|blow| -blow.gap).fold(0.0, f64::max);
        let fading = (1.0 - depth / (FADING_FACETS * self.facet_depth)).max(0.0);
        let bearable = fading * self.most_load * f64::from(kick.substep.kick_time());
        let impulse =
            stance.blows.iter().filter_map(|blow| Some(blow.impulse()?.dot(&blow.normal))).fold(0.0, f64::max);
        if impulse > bearable { bearable / impulse } else { 1.0 }
    }

    /// Slows its spin on a collider that has the `surface_spin`, in rad/s, and that has given it this `push`, in N·s.
    fn resist_rolling(self, body: &mut RigidBody, surface_spin: Vector, push: f64) {
        let inertia = 0.4 * body.mass * self.radius * self.radius;
        let angular_impulse = ROLLING_RESISTANCE * self.radius * push;
        body.spin -= (body.spin - surface_spin).cap_magnitude(angular_impulse / inertia);
    }
}

impl Constraint for Rolling {
    /// `None` unless the component is one ball.
    type Description = Option<Sphere>;

    fn build(sphere: Option<Sphere>, site: &Site) -> Self {
        let is_plain = |node: &Node| {
            node.collides && !node.pinned && node.radius == 0.0 && node.friction == site.nodes[0].friction
        };
        let sphere = sphere.filter(|_| site.nodes.iter().all(is_plain));
        Self { sphere, colliders: Vec::with_capacity(sphere.map_or(0, |_| 4 * MOST_FEET)) }
    }

    fn is_empty(&self) -> bool {
        self.sphere.is_none()
    }

    fn cost(&self) -> usize {
        0
    }

    fn damp(&mut self, kick: &mut Kick) {
        let is_in_the_air = self.colliders.is_empty() && !kick.substep.opens();
        let Some(sphere) = self.sphere.filter(|_| !is_in_the_air && !kick.method.is_crushed) else { return };
        let start = kick.nodes.as_rigid_body();
        if kick.substep.opens() {
            self.find_colliders(sphere, &start, kick);
        }
        let stance = self.stand(sphere, start, kick);
        let share = sphere.share_of(&stance, &start, kick);
        if stance.feet.is_empty() || share == 0.0 {
            return;
        }

        let (mut body, counted) = (start, f64::from(kick.substep.counted));
        for (foot, blow) in stance.feet.iter().zip(&stance.blows) {
            let Some(impulse) = blow.impulse().map(|whole| whole * share) else { continue };
            let (collider, push) = (&kick.context.colliders[foot.collider as usize], impulse.dot(&blow.normal));
            body.push(blow.position, impulse);
            sphere.resist_rolling(&mut body, collider.spin, push);

            let tally = kick.nearby.tally_of(kick.bodies[0].id, foot.collider);
            tally.add(impulse * counted, push * counted, blow.position, blow.normal);
            kick.outcome.note_hold(collider.moves());
            kick.outcome.work += counted * push * foot.recovery_speed;
        }
        kick.nodes.follow(&start, &body);
    }
}
