//! Changing what a running world is made of, and what surrounds it.

use std::sync::Arc;

use nalgebra::Vector3;

use super::plan::Plan;
use super::{NodeId, World};
use crate::error::{Error, Result};
use crate::rig::{Air, Document};

impl World {
    /// In m/s².
    pub fn gravity(&self) -> Vector3<f64> {
        self.scene.setting.gravity.into()
    }

    /// The mean, in m/s.
    pub fn wind(&self) -> Vector3<f64> {
        self.plan.medium.wind
    }

    /// In m/s², from the next step on.
    pub fn set_gravity(&mut self, gravity: Vector3<f64>) -> Result<()> {
        self.change_setting(Document { gravity: gravity.into(), ..self.scene.setting.clone() })
    }

    /// The mean, in m/s, from the next step on. A vacuum is filled with air.
    pub fn set_wind(&mut self, wind: Vector3<f64>) -> Result<()> {
        let air = Some(Air { wind: wind.into(), ..self.scene.setting.air.unwrap_or_default() });
        self.change_setting(Document { air, ..self.scene.setting.clone() })
    }

    fn change_setting(&mut self, setting: Document) -> Result<()> {
        setting.validate().map_err(|fault| Error::Argument(format!("`{}` {}", fault.place, fault.cause)))?;
        let fills = setting.air.is_some() && self.scene.setting.air.is_none();
        Arc::make_mut(&mut self.scene).setting = setting;
        self.plan = Arc::new(Plan::new(&self.scene));
        for island in 0..self.simulation.islands.len() {
            if fills {
                self.refit(island);
            }
            self.simulation.islands[island].disturb();
        }
        Ok(())
    }

    /// Holds a node where it is now, or with `false` frees it.
    pub fn set_pinned(&mut self, node: NodeId, pinned: bool) -> Result<()> {
        let (own, NodeId((body, index))) = (self.node(node)?, node);
        let ((island, place), position) = (own.place(), own.position().coords);
        if own.is_pinned() == pinned {
            return Ok(());
        }
        self.check_pins_are_free(own)?;
        let part = &mut Arc::make_mut(&mut self.scene).body_mut(body as usize).assembly.nodes[index as usize];
        (part.pinned, part.velocity) = (pinned, Vector3::zeros());
        self.refit(island);
        self.simulation.islands[island].settle_pin(place, position);
        Ok(())
    }

    /// Cuts the links at these places in [`World::links`]. A sheet parts there, and any other link breaks.
    pub fn cut(&mut self, links: &[usize]) -> Result<()> {
        let mut places = Vec::new();
        for &link in links {
            let (body, own) =
                self.scene.link_at(link).ok_or_else(|| Error::Argument(format!("there is no link {link}")))?;
            if let Some(body) = body.map(|body| &self.scene.bodies[body]).filter(|body| !body.skeleton.bones.is_empty())
            {
                return Err(Error::Argument(format!("body `{}` has bones, which cannot be cut", body.name)));
            }
            let berth = self.plan.berths[body.unwrap_or_else(|| self.scene.ties[own].ends[0].0 as usize)];
            places.push((berth.island, body.map_or_else(|| self.plan.tie_links[own], |_| berth.first_link + own)));
        }
        places.sort_unstable();
        places.dedup();
        let harms = std::mem::take(&mut self.harms);
        for own in places.chunk_by(|a, b| a.0 == b.0) {
            self.give_way(
                own[0].0,
                &own.iter().map(|&(_, link)| (link, 0.0)).collect::<Vec<_>>(),
                self.harms.len(),
                true,
            );
        }
        self.harms = harms;
        Ok(())
    }

    /// Adds a ball of this radius in m and mass in kg, as a body of one node.
    #[cfg(feature = "viewer")]
    pub(crate) fn add_ball(
        &mut self,
        position: nalgebra::Point3<f64>,
        velocity: Vector3<f64>,
        [radius, mass]: [f64; 2],
    ) -> Result<()> {
        let node = crate::rig::Node {
            radius: Some(radius),
            velocity: velocity.into(),
            ..crate::rig::Node::at("ball".into(), position.into(), mass)
        };
        let mut scene = (*self.scene).clone();
        scene
            .add_body(&crate::rig::Body { nodes: vec![node], ..Default::default() })
            .map_err(|fault| Error::Argument(fault.cause))?;
        let company = self.plan.company;
        (self.plan, self.scene) = (Arc::new(Plan::new(&scene)), Arc::new(scene));
        // A body that had nothing to touch was built without a hull.
        let widened = company != self.plan.company;
        (0..self.simulation.islands.len()).filter(|_| widened).for_each(|island| self.refit(island));
        let island = super::build::island(&self.scene, &self.plan, self.warned.len(), self.crew(1));
        self.simulation.islands.push(island.into());
        self.warned.push(false);
        Ok(())
    }

    /// Builds an island again, with the same nodes and links.
    fn refit(&mut self, island: usize) {
        let bodies = || self.plan.members[island].iter().map(|&body| &self.scene.bodies[body].assembly);
        let nodes = bodies().map(|assembly| assembly.nodes.len()).sum();
        let links = bodies().map(|assembly| assembly.links.len()).sum::<usize>() + self.plan.ties[island].len();
        self.rebuild(island, &Vec::from_iter(0..nodes), &Vec::from_iter((0..links).map(Some)));
    }
}
