//! Taking hold of a running world's nodes, and cutting its links.

use nalgebra::{Point3, Vector3};

use super::arguments::checked_vector;
use super::damage::Damage;
use super::{LinkId, Node, NodeId, World};
use crate::error::{Error, Result};

impl World {
    /// Holds a node where it is now, or with `false` frees it at the speed that it has. Its body, and any that are tied
    /// to it, are arranged anew, which takes as long as several steps of them.
    pub fn set_pinned(&mut self, node: NodeId, pinned: bool) -> Result<()> {
        let (own, (body, index)) = (self.node(node)?, self.scene.node_address(node)?);
        if own.is_pinned() == pinned {
            return Ok(());
        }
        own.check_pins_are_free()?;
        let (mut scene, (component, place), velocity) = ((*self.scene).clone(), own.place(), own.velocity());
        let part = &mut scene.body_mut(body as usize).assembly.nodes[index as usize];
        (part.pinned, part.velocity) = (pinned, Vector3::zeros());
        self.simulation.components[component].add_velocity(place, -velocity * f64::from(pinned));
        self.commands.pins.retain(|command| command.0 != node);
        self.adopt(scene, &[]);
        Ok(())
    }

    /// Cuts these links. A sheet parts there, and any other link breaks.
    pub fn cut(&mut self, links: &[LinkId]) -> Result<()> {
        let mut places = Vec::new();
        for &link in links {
            let address = self.scene.link_address(link)?;
            self.check_is_boneless(address.0, "cut")?;
            places.push(self.plan.place_of(&self.scene, address));
        }
        places.sort_unstable();
        places.dedup();
        let told = self.event_buffer.events.items.len();
        for own in places.chunk_by(|a, b| a.0 == b.0) {
            let overloaded = own.iter().map(|&(_, link)| (link, 0.0)).collect();
            self.give_way(own[0].0, Damage { overloaded, cut: true, first_event: told, ..Damage::default() });
            self.event_buffer.events.items.truncate(told);
        }
        Ok(())
    }

    /// Pulls a node toward `target`, in m, until [`World::drop_grab`], another grab of it or a reset. The pull is
    /// at most about three times the weight of all that the node is linked to. Any number of nodes may be held at once.
    pub fn grab(&mut self, node: NodeId, target: impl Into<Point3<f64>>) -> Result<()> {
        let (target, (component, node)) =
            (checked_vector("the target", target.into().coords)?, self.node(node)?.place());
        self.simulation.components[component].grab(node, target);
        Ok(())
    }

    /// Ends any [`World::grab`] of a node.
    pub fn drop_grab(&mut self, node: NodeId) -> Result<()> {
        let (component, node) = self.node(node)?.place();
        self.simulation.components[component].drop_grab(node);
        Ok(())
    }

    /// `body` is that of a link.
    pub(super) fn check_is_boneless(&self, body: Option<usize>, deed: &str) -> Result<()> {
        match body.map(|body| &self.scene.bodies[body]).filter(|body| !body.skeleton.bones.is_empty()) {
            Some(body) => Err(Error::Argument(format!("body `{}` has bones, which cannot be {deed}", body.name))),
            None => Ok(()),
        }
    }
}

impl Node<'_> {
    /// Refuses one of a body whose pins something else moves, or that can have none.
    pub(super) fn check_pins_are_free(self) -> Result<()> {
        let body = self.body().part();
        if body.liquid().is_some() {
            return Err(Error::Argument(format!(
                "node `{}` is a particle of a liquid, which cannot be pinned",
                self.path()
            )));
        }
        if body.settings.motion.is_some() || body.settings.worn.is_some() || body.is_kinematic() {
            return Err(Error::Argument(format!(
                "node `{}` follows its body's `motion`, wearer or poses",
                self.path()
            )));
        }
        Ok(())
    }
}
