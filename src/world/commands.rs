//! What a world is told to do in its coming steps: forces, and where pins, colliders and lengths are to go.

use nalgebra::{Isometry3, Point3, Vector3};
use serde::{Deserialize, Serialize};

use super::arguments::{check, checked_pose, checked_vector, is_a_pose};
use super::{ColliderId, LinkId, Node, NodeId, Target, World};
use crate::error::{Error, Result};
use crate::geometry::{Pose, Vector, between};
use crate::rig::range::POSITIVE;

/// This is part of the snapshot format. Each list is in order of its keys.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CommandBuffer {
    /// In N.
    pub forces: Vec<(Target, Vector)>,
    pub pins: Vec<(NodeId, Trip<Vector>)>,
    pub colliders: Vec<(ColliderId, Trip<Pose>)>,
    pub lengths: Vec<(LinkId, Trip<f64>)>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Trip<T> {
    pub goal: T,
    /// Until it is to arrive; `None` until a call that takes steps has seen it.
    pub steps: Option<f64>,
}

impl<T> Trip<T> {
    fn to(goal: T) -> Self {
        Self { goal, steps: None }
    }

    /// Of the way that is left, in the coming step.
    fn share(&self) -> f64 {
        self.steps.unwrap_or(1.0).max(1.0).recip()
    }
}

/// The value under a key, which is added if it is new.
pub fn entry<K: Ord + Copy, V: Default>(list: &mut Vec<(K, V)>, key: K) -> &mut V {
    let place = list.binary_search_by_key(&key, |own| own.0).unwrap_or_else(|place| {
        list.insert(place, (key, V::default()));
        place
    });
    &mut list[place].1
}

impl CommandBuffer {
    /// Whether calls could have given them.
    pub fn are_valid(&self) -> bool {
        self.forces.iter().all(|(_, force)| force.sum().is_finite())
            && self.pins.iter().all(|(_, trip)| trip.goal.sum().is_finite())
            && self.colliders.iter().all(|(_, trip)| is_a_pose(&trip.goal))
            && self.lengths.iter().all(|(_, trip)| POSITIVE.check("", trip.goal).is_ok())
    }

    fn steps_left(&mut self) -> impl Iterator<Item = &mut Option<f64>> {
        let pins = self.pins.iter_mut().map(|(_, trip)| &mut trip.steps);
        let colliders = self.colliders.iter_mut().map(|(_, trip)| &mut trip.steps);
        pins.chain(colliders).chain(self.lengths.iter_mut().map(|(_, trip)| &mut trip.steps))
    }

    /// Gives each new trip this many steps.
    pub fn schedule(&mut self, steps: f64) {
        self.steps_left().for_each(|left| *left = left.or(Some(steps)));
    }

    /// Has every trip end in the coming step.
    pub fn hurry(&mut self) {
        self.steps_left().for_each(|left| *left = None);
    }

    /// After a step, drops the trips that have ended.
    pub fn age(&mut self) {
        self.steps_left().for_each(|left| *left = left.map(|steps| steps - 1.0).filter(|&steps| steps > 0.0));
        self.pins.retain(|(_, trip)| trip.steps.is_some());
        self.colliders.retain(|(_, trip)| trip.steps.is_some());
        self.lengths.retain(|(_, trip)| trip.steps.is_some());
    }
}

impl World {
    /// Adds a force, in N, for the next [`World::step`] or [`World::advance`]. A body's is shared among its free nodes
    /// by mass, as its weight is.
    pub fn add_force(&mut self, target: impl Into<Target>, force: impl Into<Vector3<f64>>) -> Result<()> {
        let (target, force) = (target.into(), checked_vector("the force", force.into())?);
        self.scene.nodes_of(target)?;
        *entry(&mut self.commands.forces, target) += force;
        Ok(())
    }

    /// Strikes a node or a body at once, with an impulse in N·s. A body's changes all its free nodes' velocities alike.
    pub fn add_impulse(&mut self, target: impl Into<Target>, impulse: impl Into<Vector3<f64>>) -> Result<()> {
        let impulse = checked_vector("the impulse", impulse.into())?;
        self.share_out(target.into(), |component, node, _, total| component.add_velocity(node, impulse / total))
    }

    /// Has a pinned node travel to `position`, in m, at a steady speed during the next step or advance. It then stays there.
    pub fn move_pin(&mut self, node: NodeId, position: impl Into<Point3<f64>>) -> Result<()> {
        let position = checked_vector("the position", position.into().coords)?;
        self.movable_pin(node)?;
        *entry(&mut self.commands.pins, node) = Trip::to(position);
        Ok(())
    }

    /// Has a collider travel to `pose`, in m, at a steady speed and the short way round, during the next step or
    /// advance. It then stays there. The pose may be just a position.
    pub fn move_collider(&mut self, collider: ColliderId, pose: impl Into<Isometry3<f64>>) -> Result<()> {
        let pose = checked_pose(pose.into())?;
        self.movable_collider(collider)?;
        *entry(&mut self.commands.colliders, collider) = Trip::to(pose);
        Ok(())
    }

    /// Winches a link: has its rest length go steadily to `length`, in m, during the next step or advance. A spring's
    /// damping still resists the change.
    ///
    /// ```
    /// use sinew::{BodyDef, LinkDef, NodeDef, Rig, World};
    ///
    /// let crane = BodyDef::nodes()
    ///     .name("crane")
    ///     .node(NodeDef::at([0.0, 5.0, 0.0]).pinned(true))
    ///     .node(NodeDef::at([0.0, 1.0, 0.0]).mass(200.0))
    ///     .link(0, 1, LinkDef::rope().name("cable"));
    /// let mut world = World::new(&Rig::new().with_body(crane))?;
    /// let cable = world.find_link("cable")?;
    /// for frame in 1..=60 {
    ///     world.set_length(cable, 4.0 - f64::from(frame) / 60.0)?;
    ///     world.step()?;
    /// }
    /// assert!((world.node(world.find("crane.1")?)?.position().y - 2.0).abs() < 1e-3);
    /// assert!((world.link(cable)?.tension - 200.0 * 9.81).abs() < 10.0);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn set_length(&mut self, link: LinkId, length: f64) -> Result<()> {
        check(POSITIVE.check("the length", length))?;
        self.winchable(link)?;
        *entry(&mut self.commands.lengths, link) = Trip::to(length);
        Ok(())
    }

    /// Hands them to the engine for the coming step. One for what has since gone or been freed comes to nothing.
    pub(super) fn obey(&mut self) {
        let commands = std::mem::take(&mut self.commands);
        commands.forces.iter().for_each(|&(target, force)| _ = self.push(target, force));
        commands.pins.iter().for_each(|(node, trip)| _ = self.send_pin(*node, trip.goal, trip.share()));
        commands
            .colliders
            .iter()
            .for_each(|(collider, trip)| _ = self.send_collider(*collider, trip.goal, trip.share()));
        commands.lengths.iter().for_each(|(link, trip)| _ = self.wind_link(*link, trip.goal, trip.share()));
        self.commands = commands;
    }

    /// With a force in N, for the coming step.
    pub(super) fn push(&mut self, target: Target, force: Vector) -> Result<()> {
        self.share_out(target, |component, node, mass, total| component.add_force(node, force * (mass / total)))
    }

    /// Visits each free node of a target in its component, with its mass and that of them all, in kg.
    fn share_out(
        &mut self,
        target: Target,
        visit: impl Fn(&mut crate::engine::Component, usize, f64, f64),
    ) -> Result<()> {
        let (body, range) = self.scene.nodes_of(target)?;
        let (nodes, berth) = (&self.scene.bodies[body].assembly.nodes, self.plan.berths[body]);
        let free = range.filter(|&node| !nodes[node].pinned);
        let (component, total) =
            (&mut self.simulation.components[berth.component], free.clone().map(|node| nodes[node].mass).sum());
        free.for_each(|node| visit(component, berth.first_node + node, nodes[node].mass, total));
        Ok(())
    }

    /// Has it go this `share` of the way in the coming step, as the next two do.
    pub(super) fn send_pin(&mut self, node: NodeId, goal: Vector, share: f64) -> Result<()> {
        let pin = self.movable_pin(node)?;
        let ((component, place), start) = (pin.place(), pin.position().coords);
        self.simulation.components[component]
            .move_pin(place, if share < 1.0 { start + (goal - start) * share } else { goal });
        Ok(())
    }

    pub(super) fn send_collider(&mut self, collider: ColliderId, goal: Pose, share: f64) -> Result<()> {
        let index = self.movable_collider(collider)?;
        let collider = &mut self.simulation.colliders[index];
        collider.target = between(collider.pose, goal, share);
        Ok(())
    }

    pub(super) fn wind_link(&mut self, link: LinkId, length: f64, share: f64) -> Result<()> {
        let ((component, place), written) = self.winchable(link)?;
        let component = &mut self.simulation.components[component];
        let goal = length - written - component.set_of(place);
        component.extend(place, |extension| extension + (goal - extension) * share);
        Ok(())
    }

    fn movable_pin(&self, node: NodeId) -> Result<Node<'_>> {
        let node = self.node(node)?;
        if !node.is_pinned() {
            return Err(Error::Argument(format!("node `{}` is not pinned", node.path())));
        }
        node.check_pins_are_free().map(|()| node)
    }

    fn movable_collider(&self, collider: ColliderId) -> Result<usize> {
        let index = self.scene.collider_index(collider)?;
        match self.scene.colliders[index].written.motion {
            Some(_) => Err(Error::Argument("the collider follows its `motion`".to_owned())),
            None => Ok(index),
        }
    }

    /// Its component and its place in that, and the rest length that it was written with, in m.
    fn winchable(&self, link: LinkId) -> Result<((usize, usize), f64)> {
        let address @ (body, own) = self.scene.link_address(link)?;
        let (length, driven) = match body.map(|body| &self.scene.bodies[body]) {
            Some(body) => (body.assembly.links[own].rest_length, body.assembly.links[own].actuator().is_some()),
            None => (self.scene.ties[own].rest_length, self.scene.ties[own].actuator().is_some()),
        };
        if driven {
            return Err(Error::Argument("the link's length follows its `actuator`; set that one's control".to_owned()));
        }
        self.check_is_boneless(body, "winched").map(|()| (self.plan.place_of(&self.scene, address), length))
    }
}
