//! What bodies did to the colliders and pins that held them.

use nalgebra::{Point3, Vector3};

use super::commands::entry;
use super::event_buffer::Push;
use super::{ColliderId, Target, World};
use crate::engine::Party;
use crate::error::{Error, Result};
use crate::geometry::Vector;

/// What was put on a collider or on pins, for pushing back whatever carries them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reaction {
    /// In N·s.
    pub impulse: Vector3<f64>,
    /// The torque about `point`, summed over time, in N·m·s.
    pub angular_impulse: Vector3<f64>,
    /// The collider's origin, or the mean of the pins' positions, in m.
    pub point: Point3<f64>,
}

impl Reaction {
    fn of(Push { impulse, moment }: Push, point: Vector) -> Self {
        Self { impulse, angular_impulse: moment - point.cross(&impulse), point: point.into() }
    }

    /// Its angular impulse about another point, such as a rigid body's centre of mass, in N·m·s.
    pub fn about(&self, point: impl Into<Point3<f64>>) -> Vector3<f64> {
        self.angular_impulse + (self.point - point.into()).cross(&self.impulse)
    }
}

impl World {
    /// What bodies put on a collider in the last [`World::step`], or in all the steps of the last [`World::advance`].
    /// Read it before you teleport, remove, pin or cut anything, since the last step's part is worked out from the world as it is.
    ///
    /// To couple a rigid body of your own, give its collider the same [`mass`](crate::ColliderDef::mass). Without that,
    /// anything stiff meets it as it would a wall, and throws it back too hard. Then in each step:
    ///
    /// ```
    /// use sinew::nalgebra::Vector3;
    /// use sinew::{BodyDef, ColliderDef, Rig, World};
    ///
    /// let sheet = BodyDef::cloth().resolution([16, 16]).pin("back").pin("front").pin("left").pin("right");
    /// let mut world = World::new(&Rig::new().with_body(sheet))?;
    /// let (mass, dt, mut position, mut velocity) = (5.0, 1.0 / 60.0, Vector3::y() * 0.3, Vector3::zeros());
    /// let ball = world.add_collider(ColliderDef::sphere(position, 0.2).mass(mass))?;
    /// for _ in 0..120 {
    ///     velocity += world.gravity() * dt;
    ///     world.move_collider(ball, position + velocity * dt)?; // Where it would go if nothing were in the way.
    ///     world.step()?;
    ///     velocity += world.collider_reaction(ball)?.impulse / mass;
    ///     position += velocity * dt;
    /// }
    /// assert!(position.y > 0.1 && velocity.norm() < 0.05);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn collider_reaction(&self, collider: ColliderId) -> Result<Reaction> {
        let index = self.scene.collider_index(collider)?;
        let push = self.event_buffer.total(&self.event_buffer.colliders, collider, self.last_on_collider(index));
        Ok(Reaction::of(push, self.simulation.colliders[index].pose.translation.vector))
    }

    /// The same for a pinned node, or for all a body's pins together. It is all that acts on them: links, twist, limits, joints,
    /// gas, air, water, contact and added forces. It leaves out only their own weight and inertia. Each call goes through all the body's links.
    pub fn pin_reaction(&self, pins: impl Into<Target>) -> Result<Reaction> {
        let (body, range) = self.scene.nodes_of(pins.into())?;
        let (berth, first) = (self.plan.berths[body], self.body_at(body as u32).node(range.start as u32));
        let own = self.last_on_pins(berth.component).into_iter().filter_map(|(place, last)| {
            let node =
                first.body().node(place.checked_sub(berth.first_node).filter(|node| range.contains(node))? as u32);
            Some((node.position().coords, self.event_buffer.total(&self.event_buffer.pins, node.id(), last)))
        });
        let own: Vec<(Vector, Push)> = own.collect();
        if own.is_empty() {
            let what = if range.len() == 1 { first.path() } else { first.body().name().to_owned() };
            return Err(Error::Argument(format!("`{what}` is not pinned")));
        }
        let point = own.iter().map(|pin| pin.0).sum::<Vector>() / own.len() as f64;
        Ok(Reaction::of(own.iter().map(|pin| pin.1).fold(Push::default(), Push::and), point))
    }

    /// Enters the last step in the event buffer, before another is taken.
    pub(super) fn carry_reactions(&mut self) {
        if !self.event_buffer.stepped {
            return;
        }
        for (index, &serial) in self.scene.roster.colliders.iter().enumerate() {
            let last = self.last_on_collider(index);
            let sum = entry(&mut self.event_buffer.colliders, ColliderId(serial));
            *sum = sum.and(last);
        }
        for index in 0..self.simulation.components.len() {
            for (place, last) in self.last_on_pins(index) {
                let address = self.plan.locate_node(index, place);
                let sum = entry(&mut self.event_buffer.pins, self.scene.node_id(address));
                *sum = sum.and(last);
            }
        }
        self.event_buffer.stepped = false;
    }

    /// Each of a component's, in order.
    fn last_on_pins(&self, component: usize) -> Vec<(usize, Push)> {
        let (component, seconds) = (&self.simulation.components[component], self.clock.last_seconds);
        let impulses = component.pin_impulses(seconds).into_iter();
        let mut pushes =
            Vec::from_iter(impulses.map(|(pin, impulse)| (pin, Push::at(component.position(pin), impulse))));
        for (pin, torque) in component.rod_torques() {
            let push = entry(&mut pushes, pin);
            *push = push.and(Push::of_couple(torque * seconds));
        }
        pushes
    }

    fn last_on_collider(&self, index: usize) -> Push {
        let touches = self.simulation.components.iter().flat_map(|component| component.touches());
        let seconds = self.clock.last_seconds;
        let pushes = touches.filter(|touch| touch.other == Party::Collider(index as u32)).map(|touch| Push {
            impulse: -touch.force * seconds,
            moment: -(touch.torque + touch.point.cross(&touch.force)) * seconds,
        });
        pushes.fold(Push::default(), Push::and)
    }
}
