//! Adding bodies, colliders and links to a running world, and removing them.

use std::sync::Arc;

use super::arguments::check;
use super::warnings::NO_BODIES;
use super::{BodyDef, BodyId, ColliderDef, ColliderId, LinkDef, LinkId, NodeId, World};
use crate::engine::Arrival;
use crate::error::{Checked, Error, Result};
use crate::rig;
use crate::shapes::{self, Address, Scene, Wardrobe};

impl World {
    /// Adds a body, without disturbing the others. If it overlaps something, it is eased out. Place one that is worn as on its
    /// wearer at the start: it is then put wherever that is now.
    ///
    /// ```
    /// use sinew::{BodyDef, LinkDef, Rig, World};
    ///
    /// let mut world = World::new(&Rig::new())?;
    /// let rope = world.add_body(BodyDef::rope().length(2.0).pin("start"))?;
    /// let load = world.add_body(BodyDef::sphere(0.1).mass(3.0).position([2.1, 0.0, 0.0]))?;
    /// let hook = world.add_link(world.body(rope)?.find("end")?, world.body(load)?.find("0")?, LinkDef::rod())?;
    /// world.step()?;
    /// world.remove_body(load)?;
    /// assert!(world.body(load).is_err() && world.link(hook).is_err());
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn add_body(&mut self, BodyDef(body): BodyDef) -> Result<BodyId> {
        check(body.validate().and_then(|()| self.scene.size().and(&body)))?;
        if body.is_cut_from_its_wearer() {
            return Err(Error::Argument(
                "a `part` of a character is cut out as that is made; put it in the rig".into(),
            ));
        }
        let name = body.name.clone().unwrap_or_default();
        let body = shapes::Body::expand(&body, name, self.gravity, &self.folder, &mut Wardrobe::default());
        self.enter_body(check(body)?.into())
    }

    /// Removes a body and the links that tie it to others. What it wears must be removed first.
    pub fn remove_body(&mut self, body: BodyId) -> Result<()> {
        let index = self.scene.body_index(body)?;
        self.edit(|scene| scene.remove_body(index))
    }

    /// Adds a collider. What it overlaps is eased out.
    pub fn add_collider(&mut self, ColliderDef(collider): ColliderDef) -> Result<ColliderId> {
        self.enter_collider(
            check(collider.validate().and_then(|()| shapes::Collider::expand(&collider, &self.folder)))?.into(),
        )
    }

    /// Removes a collider, and wakes what rested on it.
    pub fn remove_collider(&mut self, collider: ColliderId) -> Result<()> {
        let index = self.scene.collider_index(collider)?;
        self.edit(|scene| scene.remove_collider(index))
    }

    /// Ties two nodes together, usually of two bodies. Unless the link states a length, it has that between them now.
    /// The bodies that it joins are arranged anew, as for [`World::set_pinned`].
    pub fn add_link(&mut self, a: NodeId, b: NodeId, LinkDef(link): LinkDef) -> Result<LinkId> {
        check(link.validate_between_bodies())?;
        if a == b {
            return Err(Error::Argument(format!("a link needs two nodes, and both are `{}`", self.node(a)?.path())));
        }
        self.enter_tie(&link, [self.scene.node_address(a)?, self.scene.node_address(b)?])
    }

    /// Removes a link between bodies. One of a body's own can only be [cut](World::cut).
    pub fn remove_link(&mut self, link: LinkId) -> Result<()> {
        let (None, tie) = self.scene.link_address(link)? else {
            return Err(Error::Argument(
                "the link is one of its body's own, which can be cut but not removed".to_owned(),
            ));
        };
        self.edit(|scene| {
            scene.remove_tie(tie);
            Ok(())
        })
    }

    pub(super) fn enter_body(&mut self, body: Arc<shapes::Body>) -> Result<BodyId> {
        self.edit(|scene| scene.add_body(body))?;
        let index = self.scene.bodies.len() - 1;
        let (id, body) = (self.scene.body_id(index), self.scene.bodies[index].clone());
        self.start_body(index);
        self.put_on(index);
        self.couple_at_start(|body| body == index);
        self.warnings.withdraw(NO_BODIES);
        body.warnings().for_each(|warning| self.warnings.add(warning));
        Ok(id)
    }

    pub(super) fn enter_collider(&mut self, collider: Arc<shapes::Collider>) -> Result<ColliderId> {
        self.edit(|scene| scene.add_collider(collider.clone()))?;
        let index = self.scene.colliders.len() - 1;
        let serial = self.scene.roster.colliders[index];
        self.start_origin(serial);
        self.simulation.place_collider(index, collider.pose, self.executor());
        collider.warnings.iter().for_each(|warning| self.warnings.add(format!("collider {index}: {warning}")));
        Ok(ColliderId(serial))
    }

    pub(super) fn enter_tie(&mut self, link: &rig::Link, ends: [Address; 2]) -> Result<LinkId> {
        let positions = ends.map(|(body, node)| self.body_at(body).node(node).position().coords);
        self.edit(|scene| scene.add_tie(link, ends, positions))?;
        let id = self.scene.link_id((None, self.scene.ties.len() - 1));
        let tie = self.link(id)?;
        if tie.stiffness.is_none() && tie.strain().abs() > self.solver.tolerance {
            self.simulation.components[self.plan.berths[ends[0].0 as usize].component].arrive(Arrival::New);
        }
        Ok(id)
    }

    /// Changes a copy of the scene, so that a change that fails leaves no trace.
    fn edit(&mut self, change: impl FnOnce(&mut Scene) -> Checked) -> Result<()> {
        let mut scene = (*self.scene).clone();
        check(change(&mut scene))?;
        scene.roster.open = true;
        self.adopt(scene, &[]);
        Ok(())
    }
}
