//! Builds the engine's islands from an expanded rig.

use crate::engine::{self, Acts, Blueprint, Crew, Island, Shape, Surface, Traits, Vector};
use crate::rig::{self, LinkKind};
use crate::shapes::{self, Scene};

/// Where a body's parts are in the engine.
#[derive(Clone, Copy, Debug)]
pub struct Berth {
    pub island: usize,
    pub first_node: usize,
    pub first_link: usize,
}

/// How a scene is spread over islands.
#[derive(Debug, Default)]
pub struct Plan {
    /// Of each body.
    pub berths: Vec<Berth>,
    /// Of each island: the body that each of its groups is. One more group holds its ties.
    pub members: Vec<Vec<usize>>,
    /// Of each tie: its place among its island's links.
    pub tie_links: Vec<usize>,
}

/// Bodies that are tied together share an island.
pub fn islands(scene: &Scene, crew: Crew) -> (Plan, Vec<Island>) {
    let (mut plan, mut blueprints) = (Plan::default(), Vec::<Blueprint>::new());
    for (index, leader) in leaders(scene).into_iter().enumerate() {
        if leader == index {
            blueprints.push(Blueprint::default());
            plan.members.push(Vec::new());
        }
        let island = plan.berths.get(leader).map_or(blueprints.len() - 1, |berth| berth.island);
        let blueprint = &mut blueprints[island];
        plan.berths.push(Berth { island, first_node: blueprint.nodes.len(), first_link: blueprint.links.len() });
        plan.members[island].push(index);
        add_body(blueprint, &scene.bodies[index]);
    }
    for tie in &scene.ties {
        let island = plan.berths[tie.ends[0].0 as usize].island;
        let (blueprint, group) = (&mut blueprints[island], plan.members[island].len());
        plan.tie_links.push(blueprint.links.len());
        blueprint.links.push(link(tie, |(body, node)| plan.berths[body as usize].first_node as u32 + node));
        blueprint.link_groups.push(group as u32);
        blueprint.group_count = group + 1;
    }
    (plan, blueprints.into_iter().map(|blueprint| Island::new(blueprint, crew)).collect())
}

/// For each body, the first of those that it is tied to, directly or not.
fn leaders(scene: &Scene) -> Vec<usize> {
    fn root(leaders: &mut [usize], mut body: usize) -> usize {
        while leaders[body] != body {
            leaders[body] = leaders[leaders[body]];
            body = leaders[body];
        }
        body
    }
    let mut leaders: Vec<usize> = (0..scene.bodies.len()).collect();
    for tie in &scene.ties {
        let [a, b] = tie.ends.map(|(body, _)| root(&mut leaders, body as usize));
        leaders[a.max(b)] = a.min(b);
    }
    (0..leaders.len()).map(|body| root(&mut leaders, body)).collect()
}

fn add_body(blueprint: &mut Blueprint, body: &shapes::Body) {
    let (first, group) = (blueprint.nodes.len() as u32, blueprint.group_count as u32);
    let traits =
        Traits { surface: Surface { friction: body.friction, restitution: body.restitution }, drag: body.drag };
    let nodes = body.assembly.nodes.iter();
    blueprint.nodes.extend(nodes.map(|&shapes::Node { position, velocity, mass, radius, pinned, .. }| engine::Node {
        position,
        velocity,
        mass,
        radius,
        pinned,
    }));
    blueprint.traits.resize(blueprint.nodes.len(), traits);
    blueprint.links.extend(body.assembly.links.iter().map(|written| link(written, |node| first + node)));
    blueprint.link_groups.resize(blueprint.links.len(), group);
    blueprint
        .limits
        .extend(body.assembly.limits.iter().map(|written| (limit(written).renumbered(|node| first + node), group)));
    blueprint.group_count += 1;
}

fn link<N: Copy>(link: &shapes::Link<N>, place: impl Fn(N) -> u32) -> engine::Link {
    engine::Link {
        ends: link.ends.map(place),
        acts: acts(link.kind),
        rest_length: link.rest_length,
        stiffness: link.spring.stiffness,
        damping: link.spring.damping,
    }
}

pub fn acts(kind: LinkKind) -> Acts {
    match kind {
        LinkKind::Rod => Acts::BothWays,
        LinkKind::Rope => Acts::PullOnly,
        LinkKind::Strut => Acts::PushOnly,
    }
}

fn limit(limit: &rig::Limit<u32>) -> engine::Limit {
    let (arms, axis) = match *limit {
        rig::Limit::Angle { nodes: [a, b, c], .. } => ([[b, a], [b, c]], None),
        rig::Limit::Hinge { nodes: [a, b, c], axis, .. } => ([[a, b], [b, c]], Some(axis)),
        rig::Limit::Cone { nodes, axis, .. } => ([axis, nodes], None),
    };
    let (min, max, damping) = limit.law();
    engine::Limit { arms, axis, min: min.to_radians(), max: max.to_radians(), damping }
}

pub fn collider(collider: &rig::Collider) -> engine::Collider {
    let (shape, position, friction, restitution) = match *collider {
        rig::Collider::Plane { normal, offset, friction, restitution } => {
            let normal = Vector::from(normal);
            (
                Shape::Plane { normal: normal.normalize() },
                normal * (offset / normal.norm_squared()),
                friction,
                restitution,
            )
        }
        rig::Collider::Sphere { center, radius, friction, restitution } => {
            (Shape::Sphere { radius }, center.into(), friction, restitution)
        }
    };
    engine::Collider { shape, position, velocity: Vector::zeros(), surface: Surface { friction, restitution } }
}

pub fn settings(solver: rig::Solver) -> engine::Settings {
    let rig::Solver { rate, tolerance, max_substeps, substeps, iterations, sleep } = solver;
    engine::Settings { seconds: 1.0 / rate, tolerance, max_substeps, fixed_substeps: substeps, iterations, sleep }
}
