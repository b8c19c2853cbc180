//! Adding bodies, colliders and ties to a scene, and taking them out. A change that fails may be half made.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::groups::Written;
use super::names::{Names, distinct};
use super::{Address, Body, Collider, Garment, Link, Scene, Size};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::Vector;
use crate::rig::{self, NodeRef};

/// The serial number of each body, collider and tie, which stays when its place changes and is never used again. Each
/// list is in order. This is part of the snapshot format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Roster {
    pub bodies: Vec<u32>,
    pub colliders: Vec<u32>,
    pub ties: Vec<u32>,
    pub next: u32,
    /// How often each body has been mended, by serial number.
    pub mends: BTreeMap<u32, u32>,
    /// Whether anything has been added since the start. Every body must then be ready to be touched.
    pub open: bool,
}

impl Roster {
    fn enrol(&mut self) -> Checked<u32> {
        let used_up = || Fault::new("", format!("a world may have {} things added to it in its life", u32::MAX));
        self.next = self.next.checked_add(1).ok_or_else(used_up)?;
        Ok(self.next - 1)
    }

    /// Whether it could be of the same scene as another.
    pub fn fits(&self, other: &Self) -> bool {
        let fits = |own: &Vec<u32>, other: &Vec<u32>| {
            own.len() == other.len() && own.iter().chain([&self.next]).is_sorted_by(|a, b| a < b)
        };
        let apart = self.ties.iter().all(|tie| self.bodies.binary_search(tie).is_err());
        apart
            && fits(&self.bodies, &other.bodies)
            && fits(&self.colliders, &other.colliders)
            && fits(&self.ties, &other.ties)
    }
}

fn all_groups<'a>(
    bodies: &'a [Arc<Body>],
    colliders: &'a [Arc<Collider>],
) -> impl Iterator<Item = Written<'a>> + Clone {
    bodies.iter().map(|body| body.groups()).chain(colliders.iter().map(|collider| collider.groups()))
}

impl Scene {
    pub fn size(&self) -> Size {
        self.bodies.iter().fold(Size::default(), |size, body| size + Size::of(&body.assembly))
    }

    /// Adds one that is named already, and that nothing is yet bound to.
    pub(super) fn list_body(&mut self, body: Arc<Body>) -> Checked {
        body.check_spacing(self.bodies.iter().map(|other| &**other))?;
        self.body_names.add(Some(&body.name))?;
        self.body_groups.push(self.groups.bits(body.groups(), all_groups(&self.bodies, &self.colliders))?);
        let serial = self.roster.enrol()?;
        self.roster.bodies.push(serial);
        self.bodies.push(body);
        Ok(())
    }

    /// One that has no name is given one.
    pub fn add_body(&mut self, mut body: Arc<Body>) -> Checked {
        (self.size() + Size::of(&body.assembly)).checked("")?;
        if body.name.is_empty() {
            let mut names = (u64::from(self.roster.next)..).map(|number| format!("body{number}"));
            Arc::make_mut(&mut body).name =
                names.find(|name| self.body_names.named(name).is_none()).unwrap_or_default();
        }
        self.list_body(body)?;
        self.garments.extend(self.garment(self.bodies.len() - 1)?);
        Ok(())
    }

    /// Binds each node of a body to its wearer, if it has one.
    fn garment(&self, body: usize) -> Checked<Option<Garment>> {
        let bind = |worn: &rig::Worn| {
            Garment::new(body, self.find_body(&worn.by).map_err(|fault| fault.under("by"))? as usize, &self.bodies)
        };
        self.bodies[body].settings.worn.as_ref().map(bind).transpose().map_err(|fault| fault.under("worn"))
    }

    /// Binds every body that is worn.
    pub fn bind_garments(&mut self) -> Checked {
        let garments = try_each("bodies", &Vec::from_iter(0..self.bodies.len()), |&body| self.garment(body))?;
        self.garments = garments.into_iter().flatten().collect();
        Ok(())
    }

    /// Binds a body again if it is worn, since its nodes have changed.
    pub fn rebind(&mut self, body: usize) {
        if let Some(garment) = self.garments.iter_mut().find(|garment| garment.body == body) {
            *garment = Garment::new(body, garment.wearer, &self.bodies).expect("its wearer still has bones");
        }
    }

    /// Its ties go with it.
    pub fn remove_body(&mut self, index: usize) -> Checked {
        if let Some(garment) = self.garments.iter().find(|garment| garment.wearer == index) {
            let [wearer, worn] = [index, garment.body].map(|body| &self.bodies[body].name);
            return Err(Fault::new("", format!("body `{wearer}` wears `{worn}`; remove that first")));
        }
        self.retain_ties(|(body, _)| body as usize != index);
        self.garments.retain(|garment| garment.body != index);
        for body in self.garments.iter_mut().flat_map(|garment| [&mut garment.body, &mut garment.wearer]) {
            *body -= usize::from(*body > index);
        }
        self.ties
            .iter_mut()
            .flat_map(|tie| &mut tie.ends)
            .for_each(|(body, _)| *body -= u32::from(*body as usize > index));
        let serial = self.roster.bodies.remove(index);
        self.originals.remove(&serial);
        self.roster.mends.remove(&serial);
        self.bodies.remove(index);
        self.body_groups.remove(index);
        self.body_names = Names::default();
        self.bodies.iter().try_for_each(|body| self.body_names.add(Some(&body.name)))
    }

    /// Undoes all that [`Scene::body_mut`] has done to it. Ties to the nodes that tearing made go with those.
    pub fn mend_body(&mut self, index: usize) {
        if let Some(original) = self.originals.remove(&self.roster.bodies[index]) {
            self.retain_ties(|(body, node)| body as usize != index || (node as usize) < original.assembly.nodes.len());
            self.bodies[index] = original;
            let mends = self.roster.mends.entry(self.roster.bodies[index]).or_default();
            *mends = mends.wrapping_add(1);
            self.rebind(index);
        }
    }

    pub fn add_collider(&mut self, collider: Arc<Collider>) -> Checked {
        self.collider_names.add(collider.written.name.as_deref())?;
        self.collider_groups.push(self.groups.bits(collider.groups(), all_groups(&self.bodies, &self.colliders))?);
        let serial = self.roster.enrol()?;
        self.roster.colliders.push(serial);
        self.colliders.push(collider);
        Ok(())
    }

    pub fn remove_collider(&mut self, index: usize) -> Checked {
        self.roster.colliders.remove(index);
        self.colliders.remove(index);
        self.collider_groups.remove(index);
        self.collider_names = Names::default();
        self.colliders.iter().try_for_each(|collider| self.collider_names.add(collider.written.name.as_deref()))
    }

    /// The nodes that a link between bodies names.
    pub fn ends_of(&self, link: &rig::Link) -> Checked<[Address; 2]> {
        let ends = distinct("nodes", &link.nodes, |reference| match reference {
            NodeRef::Name(path) => self.find(path),
            NodeRef::Index(index) => {
                Err(Fault::new("", format!("say which body node {index} is in: write \"body.{index}\"")))
            }
        })?;
        Ok([ends[0], ends[1]])
    }

    /// The ends are at these positions, in m.
    pub fn add_tie(&mut self, link: &rig::Link, ends: [Address; 2], positions: [Vector; 2]) -> Checked {
        if let Some(&end) = ends.iter().find(|end| self.bodies[end.0 as usize].liquid().is_some()) {
            return Err(Fault::new(
                "nodes",
                format!("`{}` is a particle of a liquid, which cannot be linked", self.path(end)),
            ));
        }
        let mut tie = Link::written(link, ends, 1.0);
        tie.measure(positions);
        self.spelled_out_tie(&tie).validate()?;
        let serial = self.roster.enrol()?;
        self.roster.ties.push(serial);
        self.ties.push(tie);
        Ok(())
    }

    pub fn remove_tie(&mut self, index: usize) {
        self.roster.ties.remove(index);
        self.ties.remove(index);
    }

    fn retain_ties(&mut self, is_kept: impl Fn(Address) -> bool) {
        for index in (0..self.ties.len()).rev() {
            if !self.ties[index].ends.into_iter().all(&is_kept) {
                self.remove_tie(index);
            }
        }
    }
}
