//! Handles, and finding what they stand for.

use serde::{Deserialize, Serialize};

use super::World;
use super::plan::LinkAddress;
use crate::error::{Error, Result};
use crate::shapes::{Address, Assembly, Scene};

/// Stands for a body of one [`World`] and of its clones and snapshots. Once that is removed, using this gives an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BodyId(pub(crate) u32);

/// Stands for a node, for as long as its [body](BodyId) is in the world. One that a rip made lasts until a reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId(pub(super) BodyId, pub(super) u32, pub(super) Life);

/// Stands for a collider, as a [`BodyId`] does for a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ColliderId(pub(crate) u32);

/// Stands for a link, broken or whole, until it or a node at either end is removed. One that a rip made lasts until a reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LinkId {
    /// The serial number of its body, or its own if it is between bodies.
    pub(super) owner: u32,
    pub(super) index: u32,
    pub(super) life: Life,
}

/// For a part that a rip made, how often its body had been mended by then; otherwise zero. A later rip gives its index to another.
type Life = u32;

/// One node, or a body as a whole. A [`NodeId`] or a [`BodyId`] can be given wherever this is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Target {
    /// That node alone.
    Node(NodeId),
    /// All its nodes.
    Body(BodyId),
}

impl From<NodeId> for Target {
    fn from(node: NodeId) -> Self {
        Self::Node(node)
    }
}

impl From<BodyId> for Target {
    fn from(body: BodyId) -> Self {
        Self::Body(body)
    }
}

impl NodeId {
    /// The body that it is part of.
    pub fn body(self) -> BodyId {
        self.0
    }

    /// Its index in that body, from 0.
    pub fn index(self) -> usize {
        self.1 as usize
    }
}

fn stale(what: &'static str) -> Error {
    Error::Stale { what }
}

impl Scene {
    pub(super) fn body_id(&self, index: usize) -> BodyId {
        BodyId(self.roster.bodies[index])
    }

    pub(super) fn node_id(&self, (body, node): Address) -> NodeId {
        let life = self.life(body as usize, |original| node as usize >= original.nodes.len());
        NodeId(self.body_id(body as usize), node, life)
    }

    pub(super) fn link_id(&self, (body, own): LinkAddress) -> LinkId {
        match body {
            Some(body) => {
                let life = self.life(body, |original| own >= original.links.len());
                LinkId { owner: self.roster.bodies[body], index: own as u32, life }
            }
            None => LinkId { owner: self.roster.ties[own], index: 0, life: 0 },
        }
    }

    fn life(&self, body: usize, is_new: impl Fn(&Assembly) -> bool) -> Life {
        let serial = &self.roster.bodies[body];
        let is_new = |_: &&u32| self.originals.get(serial).is_some_and(|original| is_new(&original.assembly));
        self.roster.mends.get(serial).filter(is_new).copied().unwrap_or(0)
    }

    pub(super) fn body_index(&self, id: BodyId) -> Result<usize> {
        self.roster.bodies.binary_search(&id.0).map_err(|_| stale("body"))
    }

    pub(super) fn collider_index(&self, id: ColliderId) -> Result<usize> {
        self.roster.colliders.binary_search(&id.0).map_err(|_| stale("collider"))
    }

    pub(super) fn node_address(&self, id @ NodeId(body, node, _): NodeId) -> Result<Address> {
        let body = self.body_index(body).ok().filter(|&body| (node as usize) < self.bodies[body].assembly.nodes.len());
        body.map(|body| (body as u32, node)).filter(|&node| self.node_id(node) == id).ok_or_else(|| stale("node"))
    }

    pub(super) fn link_address(&self, id @ LinkId { owner, index, .. }: LinkId) -> Result<LinkAddress> {
        let body = self.roster.bodies.binary_search(&owner).ok();
        let own = body.filter(|&body| (index as usize) < self.bodies[body].assembly.links.len());
        let tie = || self.roster.ties.binary_search(&owner).ok().map(|tie| (None, tie));
        own.map(|body| (Some(body), index as usize))
            .or_else(tie)
            .filter(|&link| self.link_id(link) == id)
            .ok_or_else(|| stale("link"))
    }

    /// The body of a link's first end.
    pub(super) fn body_at_end(&self, (body, own): LinkAddress) -> usize {
        body.unwrap_or_else(|| self.ties[own].ends[0].0 as usize)
    }

    /// Its body, and its nodes in that.
    pub(super) fn nodes_of(&self, target: Target) -> Result<(usize, std::ops::Range<usize>)> {
        Ok(match target {
            Target::Node(node) => (self.node_address(node)?.0 as usize, node.index()..node.index() + 1),
            Target::Body(body) => {
                self.body_index(body).map(|body| (body, 0..self.bodies[body].assembly.nodes.len()))?
            }
        })
    }
}

impl World {
    /// Finds a node from its path: `"body.node"`, or `"body.3"` by index.
    pub fn find(&self, path: &str) -> Result<NodeId> {
        Ok(self.scene.node_id(self.scene.find(path).map_err(super::argument)?))
    }

    /// Finds a body by its name.
    pub fn find_body(&self, name: &str) -> Result<BodyId> {
        Ok(self.scene.body_id(self.scene.find_body(name).map_err(super::argument)? as usize))
    }

    /// Finds a collider by its name.
    pub fn find_collider(&self, name: &str) -> Result<ColliderId> {
        Ok(ColliderId(self.scene.roster.colliders[self.scene.find_collider(name).map_err(super::argument)? as usize]))
    }

    /// Finds the only link that has this name.
    pub fn find_link(&self, name: &str) -> Result<LinkId> {
        let scene = &*self.scene;
        let own = scene.bodies.iter().enumerate().flat_map(|(index, body)| {
            body.assembly.links.iter().enumerate().map(move |(own, link)| ((Some(index), own), link.name()))
        });
        let all = own.chain(scene.ties.iter().enumerate().map(|(own, tie)| ((None, own), tie.name())));
        let mut named = all.clone().filter(|link| link.1 == Some(name));
        match (named.next(), named.count()) {
            (Some((address, _)), 0) => Ok(scene.link_id(address)),
            (Some(_), others) => Err(Error::Argument(format!("{} links are named `{name}`", others + 1))),
            (None, _) => {
                let advice = crate::error::suggestion(name, all.filter_map(|link| link.1));
                Err(Error::Argument(format!("no link is named `{name}`{advice}")))
            }
        }
    }

    /// Finds the first link that joins two nodes, either way round.
    pub fn link_between(&self, a: NodeId, b: NodeId) -> Result<LinkId> {
        let (scene, a, b) = (&*self.scene, self.scene.node_address(a)?, self.scene.node_address(b)?);
        let joins = |ends: [Address; 2]| ends == [a, b] || ends == [b, a];
        let own =
            scene.bodies[a.0 as usize].assembly.links.iter().position(|link| joins(link.ends.map(|end| (a.0, end))));
        let tie = || scene.ties.iter().position(|tie| joins(tie.ends)).map(|tie| (None, tie));
        let missing = || Error::Argument(format!("no link joins `{}` and `{}`", scene.path(a), scene.path(b)));
        own.map(|own| (Some(a.0 as usize), own)).or_else(tie).map(|link| scene.link_id(link)).ok_or_else(missing)
    }
}
