//! Reading a running world's links.

use super::plan::LinkAddress;
use super::{Body, LinkId, Node, World, build};
use crate::engine::constraints::beam::History;
use crate::engine::{self};
use crate::error::Result;
use crate::rig::LinkKind;
use crate::shapes::{self, LinkModel};

/// A link, as it is now.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Link<'a> {
    /// What to keep, to refer to it after the world has changed.
    pub id: LinkId,
    /// The body that lists it; `None` for one between bodies.
    pub body: Option<Body<'a>>,
    /// The one that the rig gives it.
    pub name: Option<&'a str>,
    /// The file and line that it was imported from.
    pub source: Option<&'a str>,
    /// The nodes that it joins.
    pub ends: [Node<'a>; 2],
    /// Which way it can bear load.
    pub kind: LinkKind,
    /// In m.
    pub length: f64,
    /// In m, with any change by yielding, an actuator or a winch.
    pub rest_length: f64,
    /// In N/m; `None` for a rigid link.
    pub stiffness: Option<f64>,
    /// In N·s/m.
    pub damping: f64,
    /// The force that breaks it, in N.
    pub strength: Option<f64>,
    /// How far it reaches on each side, in m; `None` if it does not collide.
    pub radius: Option<f64>,
    /// Whether it has broken, and so bears nothing.
    pub broken: bool,
    /// The mean over the last step, damping included, in N; positive when pulled.
    pub tension: f64,
    /// `None` unless it is a beam, or a spring that can snap.
    pub beam: Option<Beam>,
}

/// What is known of a link that is a beam, or a spring that can snap.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Beam {
    /// The force past which its rest length flows, in N.
    pub yield_force: Option<f64>,
    /// What that has added to its rest length, in m; negative if it was crushed.
    pub set: f64,
    /// The tension of the largest magnitude that it has had in any substep, in N.
    pub peak_tension: f64,
}

impl Link<'_> {
    /// Its stretch over its rest length, dividing by at least 1 mm. It is 0 if it is slack or broken.
    pub fn strain(&self) -> f64 {
        if self.broken { 0.0 } else { strain_of(self.length, self.rest_length, self.kind) }
    }
}

/// How far links are from their rest lengths, whether their material gives that or not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WholeStrain {
    /// Of all that are not broken.
    pub rms: f64,
    /// The largest magnitude.
    pub max: f64,
}

fn strain_of(length: f64, rest_length: f64, kind: LinkKind) -> f64 {
    let stretch = length - rest_length;
    if stretch * f64::from(build::acts(kind).sign()) < 0.0 {
        0.0
    } else {
        stretch / rest_length.max(engine::Link::SHORTEST_GAUGE)
    }
}

/// What a component knows of each of its links: its tension in N, and its history if any has one.
type Records = (Vec<f64>, Vec<History>);

impl World {
    /// Every link: each body's in turn, and then those between bodies.
    pub fn links(&self) -> impl Iterator<Item = Link<'_>> {
        let (scene, records) = (&self.scene, Vec::from_iter((0..self.plan.members.len()).map(|own| self.records(own))));
        let own = scene
            .bodies
            .iter()
            .enumerate()
            .flat_map(|(index, body)| (0..body.assembly.links.len()).map(move |own| (Some(index), own)));
        let all = own.chain((0..scene.ties.len()).map(|tie| (None, tie)));
        all.map(move |address| self.loaded(address, &records[self.plan.place_of(scene, address).0]))
    }

    /// The link that a handle stands for. This goes through all those of its body, so to read many use [`Body::links`].
    pub fn link(&self, id: LinkId) -> Result<Link<'_>> {
        let address = self.scene.link_address(id)?;
        Ok(self.loaded(address, &self.records(self.plan.place_of(&self.scene, address).0)))
    }

    /// Of the bodies' own links, and so of their sheets and solids too. [`World::stats`] has the part that is the solver's error.
    pub fn whole_strain(&self) -> WholeStrain {
        let (mut count, mut squares, mut max) = (0.0, 0.0, 0.0_f64);
        for (component, members) in self.simulation.components.iter().zip(&self.plan.members) {
            let histories = component.histories();
            for (body, berth) in members.iter().map(|&body| (&self.scene.bodies[body], self.plan.berths[body])) {
                for (link, place) in body.assembly.links.iter().zip(berth.first_link..).filter(|(link, _)| !link.broken)
                {
                    let [a, b] = link.ends.map(|end| component.position(berth.first_node + end as usize));
                    let History { set, extension, .. } = histories.get(place).copied().unwrap_or_default();
                    let strain = strain_of((b - a).norm(), link.rest_length + set + extension, link.kind);
                    (count, squares, max) = (count + 1.0, squares + strain * strain, max.max(strain.abs()));
                }
            }
        }
        WholeStrain { rms: (squares / f64::max(count, 1.0)).sqrt(), max }
    }

    fn records(&self, component: usize) -> Records {
        (self.simulation.components[component].tensions(), self.simulation.components[component].histories())
    }

    fn loaded(&self, address @ (body, own): LinkAddress, (tensions, histories): &Records) -> Link<'_> {
        let (id, (_, place)) = (self.scene.link_id(address), self.plan.place_of(&self.scene, address));
        let mut link = match body.map(|body| self.body_at(body as u32)) {
            Some(body) => {
                let link = &body.part().assembly.links[own];
                unloaded(id, link, Some(body), link.ends.map(|node| body.node(node)))
            }
            None => {
                let tie = &self.scene.ties[own];
                unloaded(id, tie, None, tie.ends.map(|(body, node)| self.body_at(body).node(node)))
            }
        };
        let History { set, extension, peak } = histories.get(place).copied().unwrap_or_default();
        link.rest_length = link.rest_length + set + extension;
        link.beam = link.beam.map(|beam| Beam { set, peak_tension: peak.into(), ..beam });
        // A rigid link that has broken is left as a spring of no stiffness, but was never watched.
        link.beam.take_if(|_| link.broken && peak == 0.0 && !link.body.is_some_and(|body| body.part().settings.beams));
        let elastic = link.stiffness.unwrap_or(0.0) * (link.length - link.rest_length);
        let tension = if self.frame() > 0 && (link.beam.is_some() || !link.ends.iter().all(|end| end.is_pinned())) {
            tensions[place]
        } else if elastic * f64::from(build::acts(link.kind).sign()) < 0.0 {
            0.0
        } else {
            elastic
        };
        // Adding zero turns −0 into 0.
        Link { tension: tension + 0.0, ..link }
    }
}

impl<'a> Body<'a> {
    /// Its own links, in order. A rope's run from its start to its end.
    pub fn links(self) -> impl ExactSizeIterator<Item = Link<'a>> {
        let (world, index) = (self.world, self.index as usize);
        let records = world.records(world.plan.berths[index].component);
        (0..self.part().assembly.links.len()).map(move |own| world.loaded((Some(index), own), &records))
    }
}

/// With nothing that only the engine knows.
fn unloaded<'a, N>(id: LinkId, link: &'a shapes::Link<N>, body: Option<Body<'a>>, ends: [Node<'a>; 2]) -> Link<'a> {
    let extras = link.extras.as_deref();
    let yield_force = extras.and_then(|extras| extras.yield_force).map(f64::from);
    let is_beam = link.model(body.map(|body| &body.part().settings)) != LinkModel::Plain;
    Link {
        id,
        body,
        name: link.name(),
        source: extras.and_then(|extras| extras.source.as_deref()),
        ends,
        kind: link.kind,
        length: (ends[1].position() - ends[0].position()).norm(),
        rest_length: link.rest_length,
        stiffness: Some(link.spring.stiffness).filter(|stiffness| stiffness.is_finite()),
        damping: link.spring.damping,
        strength: Some(f64::from(link.strength)).filter(|strength| strength.is_finite()),
        radius: body.and_then(|body| body.part().radius_of(link)).map(f64::from),
        broken: link.broken,
        tension: 0.0,
        beam: is_beam.then_some(Beam { yield_force, set: 0.0, peak_tension: 0.0 }),
    }
}
