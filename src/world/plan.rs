//! How a scene is spread over components: bodies that are tied together share one.

use nalgebra::Point3;

use super::build::filter;
use super::machinery::Machinery;
use crate::engine::Filter;
use crate::geometry::{DisjointSets, Shape};
use crate::shapes::{Address, Census, Scene};

/// Where a body's parts are in the engine.
#[derive(Clone, Copy, Debug, Default)]
pub struct Berth {
    pub component: usize,
    pub first_node: usize,
    pub first_link: usize,
    pub first_bone: usize,
    pub first_wheel: usize,
    pub first_slide: usize,
    pub first_driveline: usize,
    pub first_torsion_spring: usize,
    pub first_thruster: usize,
    pub first_wing: usize,
}

/// A pin that follows its body's motion.
#[derive(Debug)]
pub struct DrivenPin {
    /// Among its body's.
    pub node: usize,
    /// Before any motion, in m.
    pub start: Point3<f64>,
}

/// A link's body, or `None` for one between bodies, and its place among the links of that.
pub type LinkAddress = (Option<usize>, usize);

#[derive(Debug, Default)]
pub struct Plan {
    /// Of each body.
    pub berths: Vec<Berth>,
    /// Of each component: the body that each of its groups is; and its ties, which are one more group.
    pub members: Vec<Vec<usize>>,
    pub ties: Vec<Vec<usize>>,
    /// Of each tie: its place among its component's links.
    pub tie_links: Vec<usize>,
    /// Each body that has a motion, with its pins.
    pub driven_pins: Vec<(usize, Vec<DrivenPin>)>,
    /// The bodies that have a posture to keep; and those that have soft pins, and are not worn.
    pub animated: Vec<usize>,
    pub anchored: Vec<usize>,
    /// The liquids that have an emitter.
    pub poured: Vec<usize>,
    /// Each component in which something can give way, with the least strength of a plain spring of it, in N.
    pub fragile: Vec<(usize, f32)>,
    /// Admits all that a body might touch, but for planes. A body that it does not admit needs no collision mesh.
    pub company: Filter,
    pub has_fluid: bool,
    pub machinery: Machinery,
    pub broken_links: usize,
}

impl Plan {
    pub fn new(scene: &Scene) -> Self {
        let has_fluid = scene.setting.air.is_some_and(|air| air.density > 0.0) || scene.setting.water.is_some();
        let mut plan = Self { company: company(scene), has_fluid, ..Self::default() };
        let mut tied = DisjointSets::default();
        tied.reset(scene.bodies.len());
        scene.ties.iter().for_each(|tie| _ = tied.join(tie.ends[0].0, tie.ends[1].0));
        // For each component, where its next body goes.
        let mut next = Vec::<Berth>::new();
        for (index, body) in scene.bodies.iter().enumerate() {
            let component =
                plan.berths.get(tied.first(index as u32) as usize).map_or(next.len(), |leader| leader.component);
            if component == next.len() {
                next.push(Berth { component, ..Berth::default() });
                plan.members.push(Vec::new());
            }
            let (berth, nodes) = (&mut next[component], &body.assembly.nodes);
            plan.berths.push(*berth);
            plan.members[component].push(index);
            berth.first_node += nodes.len();
            berth.first_link += body.assembly.links.len();
            berth.first_bone += body.jointed_bones();
            berth.first_wheel += body.assembly.gear.wheels.len();
            berth.first_slide += body.assembly.gear.slides.len();
            let equipment = &body.assembly.equipment;
            berth.first_driveline += usize::from(equipment.drivetrain.is_some());
            berth.first_torsion_spring += equipment.torsion_springs.len();
            berth.first_thruster += equipment.thrusters.len();
            berth.first_wing += equipment.wings.len();
            let pin = |node: usize| nodes[node].pinned.then(|| DrivenPin { node, start: nodes[node].position.into() });
            let pins = || (0..nodes.len()).filter_map(pin).collect();
            plan.driven_pins.extend(body.settings.motion.as_ref().map(|_| (index, pins())));
            plan.poured.extend(body.settings.emitter.map(|_| index));
            let is_wearer = scene.garments.iter().any(|garment| garment.wearer == index);
            plan.animated
                .extend((is_wearer || body.is_kinematic() || body.assembly.costume.is_some()).then_some(index));
            plan.anchored
                .extend((!body.assembly.gear.anchors.is_empty() && body.settings.worn.is_none()).then_some(index));
        }
        plan.ties.resize(next.len(), Vec::new());
        for (index, tie) in scene.ties.iter().enumerate() {
            let component = plan.berths[tie.ends[0].0 as usize].component;
            plan.tie_links.push(next[component].first_link + plan.ties[component].len());
            plan.ties[component].push(index);
        }
        for (component, (members, ties)) in plan.members.iter().zip(&plan.ties).enumerate() {
            let bodies = || members.iter().map(|&body| &scene.bodies[body]);
            let of_ties = Census::of(ties.iter().map(|&tie| &scene.ties[tie]), None);
            let all = || bodies().map(|body| body.census()).chain([&of_ties]);
            let weakest = all().map(|census| census.weakest).fold(f32::INFINITY, f32::min);
            let slides = bodies().any(|body| !body.assembly.gear.slides.is_empty());
            if weakest.is_finite() || slides || all().any(|census| census.may_fail) {
                plan.fragile.push((component, weakest));
            }
            plan.broken_links += all().map(|census| census.broken).sum::<usize>();
        }
        plan.machinery = Machinery::new(scene);
        plan
    }

    /// A link's component, and its place in that.
    pub fn place_of(&self, scene: &Scene, link @ (body, own): LinkAddress) -> (usize, usize) {
        let berth = self.berths[scene.body_at_end(link)];
        (berth.component, body.map_or_else(|| self.tie_links[own], |_| berth.first_link + own))
    }

    /// Finds a node from its place in its component.
    pub fn locate_node(&self, component: usize, node: usize) -> Address {
        let members = &self.members[component];
        let body = members[members.partition_point(|&body| self.berths[body].first_node <= node) - 1];
        (body as u32, (node - self.berths[body].first_node) as u32)
    }

    /// Finds a link from its place in its component.
    pub fn locate(&self, component: usize, link: usize) -> LinkAddress {
        let (members, ties) = (&self.members[component], &self.ties[component]);
        if let Some(tie) = ties.first().and_then(|&first| link.checked_sub(self.tie_links[first])) {
            return (None, ties[tie]);
        }
        let body = members[members.partition_point(|&body| self.berths[body].first_link <= link) - 1];
        (Some(body), link - self.berths[body].first_link)
    }
}

fn company(scene: &Scene) -> Filter {
    if scene.roster.open || scene.emitters.iter().any(|emitter| emitter.written.smoke.is_some()) {
        return Filter { groups: u64::MAX, mask: u64::MAX, outfit: None };
    }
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
