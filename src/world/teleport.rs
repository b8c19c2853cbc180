//! Putting things elsewhere at once, or back as they started.

use std::collections::BTreeSet;

use nalgebra::Isometry3;
use serde::{Deserialize, Serialize};

use super::arguments::{checked_pose, checked_vector};
use super::muscles::EASING;
use super::{Actor, BodyId, ColliderId, Mechanism, World};
use crate::engine::Party;
use crate::error::Result;
use crate::geometry::{DisjointSets, Pose};

/// What the keyframes and the poses of a body or a collider are relative to. This is part of the snapshot format.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The world's time when it started, in s.
    pub since: f64,
    /// All its teleports since then.
    pub moved: Pose,
}

impl World {
    /// Moves a body at once, with all that it is tied to, wears or is worn by. Each point `p` of them goes to
    /// `movement * p`, in m, and their velocities turn with them, so nothing whips. The movement may be just an offset.
    ///
    /// ```
    /// use sinew::nalgebra::{Isometry3, Vector3};
    ///
    /// let mut world = sinew::World::new(&sinew::Rig::model("pendulum")?)?;
    /// let pendulum = world.find_body("pendulum")?;
    /// // Half a turn about the Y axis, and then 100 m along X.
    /// world.teleport_by(pendulum, Isometry3::new(Vector3::x() * 100.0, Vector3::y() * 180_f64.to_radians()))?;
    /// assert!((world.node(world.find("pendulum.bob")?)?.position().x - 99.134).abs() < 1e-3);
    /// world.reset(pendulum)?;
    /// assert!(world.body(pendulum)?.center_of_mass().x < 1.0);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn teleport_by(&mut self, body: BodyId, movement: impl Into<Isometry3<f64>>) -> Result<()> {
        let (movement, bodies) = (checked_pose(movement.into())?, self.bound_to(body)?);
        checked_vector("the body's new position", (movement * self.body(body)?.center_of_mass()).coords)?;
        self.simulation.teleport(&bodies, movement, self.executor());
        for (serial, own) in
            bodies.into_iter().map(|body| (self.scene.roster.bodies[body as usize], &self.scene.bodies[body as usize]))
        {
            self.animators.entry(serial).and_modify(|animator| animator.teleport(movement, own.armature()));
            let origin = self.origins.entry(serial).or_default();
            origin.moved = movement * origin.moved;
            self.actors.entry(serial).and_modify(|actor| actor.teleport(movement));
            for (_, trip) in self.commands.pins.iter_mut().filter(|command| command.0.body().0 == serial) {
                trip.goal = movement.transform_point(&trip.goal.into()).coords;
            }
            self.drawing.forget(serial);
        }
        Ok(())
    }

    /// Moves a collider at once, as [`World::teleport_by`] does a body, so that it sweeps nothing along on the way.
    pub fn teleport_collider_by(&mut self, collider: ColliderId, movement: impl Into<Isometry3<f64>>) -> Result<()> {
        let (movement, index) = (checked_pose(movement.into())?, self.scene.collider_index(collider)?);
        self.simulation.place_collider(
            index,
            checked_pose(movement * self.simulation.colliders[index].pose)?,
            self.executor(),
        );
        let origin = self.origins.entry(collider.0).or_default();
        origin.moved = movement * origin.moved;
        let trips = self.commands.colliders.iter_mut().filter(|command| command.0 == collider);
        trips.for_each(|(_, trip)| trip.goal = movement * trip.goal);
        self.drawing.forget(collider.0);
        Ok(())
    }

    /// Puts a body back as it started, with all that it is tied to, wears or is worn by: in its first place and motion, whole,
    /// and with its first pins, lengths and muscles, and not grabbed. Its controls keep their values, and a link between bodies
    /// stays as it is: added, or broken. Handles stay good, except that the nodes and links that rips made are removed, with any links to them.
    pub fn reset(&mut self, body: BodyId) -> Result<()> {
        let bodies = Vec::from_iter(self.bound_to(body)?.into_iter().map(|body| body as usize));
        let mut scene = (*self.scene).clone();
        bodies.iter().for_each(|&body| scene.mend_body(body));
        let is_reset = |id: BodyId| scene.body_index(id).is_ok_and(|body| bodies.contains(&body));
        self.commands.pins.retain(|command| !is_reset(command.0.body()));
        let end_of = |link| scene.body_at_end(link);
        self.commands
            .lengths
            .retain(|command| scene.link_address(command.0).is_ok_and(|link| !bodies.contains(&end_of(link))));
        self.simulation.wake_partners(|party| matches!(party, Party::Body(id) if bodies.contains(&(id as usize))));
        self.adopt(scene, &bodies);
        bodies.iter().for_each(|&body| self.start_body(body));
        self.remind_machines();
        self.couple_at_start(|body| bodies.contains(&body));
        Ok(())
    }

    /// Starts its machines, its muscles and its keyframes.
    pub(super) fn start_body(&mut self, index: usize) {
        let (serial, body) = (self.scene.roster.bodies[index], &self.scene.bodies[index]);
        self.mechanisms.extend(Mechanism::of(body).map(|mechanism| (serial, mechanism)));
        self.actors.remove(&serial);
        if let Some(mut intent) = body.settings.muscles.as_ref().and(body.intent.clone()) {
            intent.routine.clip = body.assembly.costume.as_ref().and_then(|costume| costume.fitting.clip);
            self.actors.insert(serial, Actor::new(intent));
        }
        self.animators.remove(&serial);
        self.appoint_animator(index);
        self.fade_in(index, 0.0, EASING);
        self.start_origin(serial);
        self.drawing.forget(serial);
    }

    pub(super) fn start_origin(&mut self, serial: u32) {
        self.origins.insert(serial, Origin { since: self.time(), ..Origin::default() });
    }

    /// The body, and each that a whole link or a garment binds to it, directly or not.
    fn bound_to(&self, body: BodyId) -> Result<BTreeSet<u32>> {
        let (scene, mut sets) = (&self.scene, DisjointSets::default());
        sets.reset(scene.bodies.len());
        scene.ties.iter().filter(|tie| !tie.broken).for_each(|tie| _ = sets.join(tie.ends[0].0, tie.ends[1].0));
        scene.garments.iter().for_each(|garment| _ = sets.join(garment.body as u32, garment.wearer as u32));
        let own = sets.first(scene.body_index(body)? as u32);
        Ok((0..scene.bodies.len() as u32).filter(|&other| sets.first(other) == own).collect())
    }
}
