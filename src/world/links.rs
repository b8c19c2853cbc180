//! Reading a running world's links.

use super::{Body, Node, World, build};
use crate::engine::{self, History};
use crate::rig::LinkKind;
use crate::shapes;

/// A link, as it is now.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Link<'a> {
    /// The body that lists it; `None` for one of the rig's top-level links.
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
    /// In m, with any change by yielding or by an actuator.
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
    /// `None` unless it is a beam.
    pub beam: Option<Beam>,
}

/// What is known of a link that is a beam.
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
        let stretch = self.length - self.rest_length;
        let bears = !self.broken && stretch * f64::from(build::acts(self.kind).sign()) >= 0.0;
        if bears { stretch / self.rest_length.max(engine::Link::SHORTEST_GAUGE) } else { 0.0 }
    }
}

impl World {
    /// Every link, in the rig's order: each body's, and then those between bodies.
    pub fn links(&self) -> impl Iterator<Item = Link<'_>> {
        let records: Vec<_> =
            self.simulation.islands.iter().map(|island| (island.impulses(), island.histories())).collect();
        let own = self.bodies().zip(&self.plan.berths).flat_map(move |(body, berth)| {
            let links = body.part().assembly.links.iter().zip(berth.first_link..);
            links.map(move |(link, place)| (unloaded(link, Some(body), link.ends.map(|node| body.node(node))), place))
        });
        let ties = self.scene.ties.iter().zip(&self.plan.tie_links);
        let ties = ties
            .map(|(tie, &place)| (unloaded(tie, None, tie.ends.map(|(body, node)| self.body(body).node(node))), place));
        own.chain(ties).map(move |(mut link, place)| {
            let (impulses, histories) = &records[link.ends[0].place().0];
            if let Some(beam) = &mut link.beam {
                let History { set, extension, peak } = histories[place];
                (beam.set, beam.peak_tension, link.rest_length) =
                    (set, peak.into(), link.rest_length + set + extension);
            }
            let elastic = link.stiffness.unwrap_or(0.0) * (link.length - link.rest_length);
            let tension = if self.frame > 0 && (link.beam.is_some() || !link.ends.iter().all(|end| end.is_pinned())) {
                impulses[place] * self.solver.rate
            } else if elastic * f64::from(build::acts(link.kind).sign()) < 0.0 {
                0.0
            } else {
                elastic
            };
            // Adding zero turns −0 into 0.
            Link { tension: tension + 0.0, ..link }
        })
    }
}

/// With nothing that only the engine knows.
fn unloaded<'a, N>(link: &'a shapes::Link<N>, body: Option<Body<'a>>, ends: [Node<'a>; 2]) -> Link<'a> {
    let extras = link.extras.as_deref();
    let yield_force = extras.and_then(|extras| extras.yield_force).map(f64::from);
    let is_beam = link.is_beam(body.map(|body| body.part().settings.beams));
    Link {
        body,
        name: extras.and_then(|extras| extras.name.as_deref()),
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
