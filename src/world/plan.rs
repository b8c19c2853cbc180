//! How a scene is spread over islands, and what surrounds them.

use super::build::filter;
use super::machinery::Machinery;
use crate::engine::{Filter, Gusts, Medium, Water};
use crate::geometry::{DisjointSets, Shape};
use crate::rig::Document;
use crate::shapes::Scene;

/// Where a body's parts are in the engine.
#[derive(Clone, Copy, Debug, Default)]
pub struct Berth {
    pub island: usize,
    pub first_node: usize,
    pub first_link: usize,
    pub first_bone: usize,
    pub first_wheel: usize,
    pub first_slide: usize,
}

/// A link's body, or `None` for one between bodies, and its place among the links of that.
pub type LinkAddress = (Option<usize>, usize);

#[derive(Debug, Default)]
pub struct Plan {
    /// Of each body.
    pub berths: Vec<Berth>,
    /// Of each island: the body that each of its groups is; and its ties, which are one more group.
    pub members: Vec<Vec<usize>>,
    pub ties: Vec<Vec<usize>>,
    /// Of each tie: its place among its island's links.
    pub tie_links: Vec<usize>,
    /// Each body that has a motion, with its pins.
    pub driven_pins: Vec<(usize, Vec<usize>)>,
    /// Each island in which something can give way. If a link that is no beam can, the strength of every link, in N.
    pub fragile: Vec<(usize, Vec<f32>)>,
    /// Admits all that a body might touch, but for planes. A body that it does not admit needs no hull.
    pub company: Filter,
    pub medium: Medium,
    pub machinery: Machinery,
    pub broken_links: usize,
}

impl Plan {
    pub fn new(scene: &Scene) -> Self {
        let (mut plan, mut tied) = (
            Self { company: company(scene), medium: medium(&scene.setting), ..Self::default() },
            DisjointSets::default(),
        );
        tied.reset(scene.bodies.len());
        scene.ties.iter().for_each(|tie| _ = tied.join(tie.ends[0].0, tie.ends[1].0));
        // For each island, where its next body goes.
        let mut next = Vec::<Berth>::new();
        for (index, body) in scene.bodies.iter().enumerate() {
            let island = plan.berths.get(tied.first(index as u32) as usize).map_or(next.len(), |leader| leader.island);
            if island == next.len() {
                next.push(Berth { island, ..Berth::default() });
                plan.members.push(Vec::new());
            }
            let (berth, nodes) = (&mut next[island], &body.assembly.nodes);
            plan.berths.push(*berth);
            plan.members[island].push(index);
            berth.first_node += nodes.len();
            berth.first_link += body.assembly.links.len();
            berth.first_bone += body.jointed_bones();
            berth.first_wheel += body.assembly.wheels.len();
            berth.first_slide += body.assembly.slides.len();
            let pins = || (0..nodes.len()).filter(|&node| nodes[node].pinned).collect();
            plan.driven_pins.extend(body.settings.motion.as_ref().map(|_| (index, pins())));
        }
        plan.ties.resize(next.len(), Vec::new());
        for (index, tie) in scene.ties.iter().enumerate() {
            let island = plan.berths[tie.ends[0].0 as usize].island;
            plan.tie_links.push(next[island].first_link + plan.ties[island].len());
            plan.ties[island].push(index);
        }
        for (island, (members, ties)) in plan.members.iter().zip(&plan.ties).enumerate() {
            let bodies = || members.iter().map(|&body| &scene.bodies[body]);
            let own = bodies().flat_map(|body| {
                body.assembly.links.iter().map(|link| (link.strength, link.is_beam(Some(body.settings.beams))))
            });
            let links = own.chain(ties.iter().map(|&tie| (scene.ties[tie].strength, scene.ties[tie].is_beam(None))));
            if links.clone().any(|(strength, beam)| strength.is_finite() && !beam) {
                plan.fragile.push((island, links.map(|(strength, _)| strength).collect()));
            } else if links.clone().any(|(_, beam)| beam) || bodies().any(|body| !body.assembly.slides.is_empty()) {
                plan.fragile.push((island, Vec::new()));
            }
        }
        let own = scene.bodies.iter().flat_map(|body| &body.assembly.links).map(|link| link.broken);
        plan.broken_links = own.chain(scene.ties.iter().map(|tie| tie.broken)).filter(|&broken| broken).count();
        plan.machinery = Machinery::new(scene, &plan);
        plan
    }

    /// Finds a link from its place in its island.
    pub fn locate(&self, island: usize, link: usize) -> LinkAddress {
        let (members, ties) = (&self.members[island], &self.ties[island]);
        if let Some(tie) = ties.first().and_then(|&first| link.checked_sub(self.tie_links[first])) {
            return (None, ties[tie]);
        }
        let body = members[members.partition_point(|&body| self.berths[body].first_link <= link) - 1];
        (Some(body), link - self.berths[body].first_link)
    }
}

fn company(scene: &Scene) -> Filter {
    let colliders = scene.colliders.iter().zip(&scene.collider_groups);
    let shaped =
        colliders.filter(|(collider, _)| !matches!(collider.shape, Shape::Plane { .. })).map(|(_, groups)| groups);
    scene
        .body_groups
        .iter()
        .filter(|_| scene.bodies.len() > 1)
        .chain(shaped)
        .map(filter)
        .fold(Filter::default(), Filter::union)
}

fn medium(rig: &Document) -> Medium {
    let water = rig.water.map(|water| Water { level: water.level, density: water.density });
    let Some(air) = rig.air else { return Medium { water, ..Medium::default() } };
    let gusts = (air.gusts > 0.0).then(|| Gusts::new(air.wind.into(), air.gusts, air.gust_period, air.seed));
    Medium { wind: air.wind.into(), gusts, air_density: air.density, water }
}
