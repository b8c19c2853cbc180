//! Finding the node or link under the cursor, and saying what is known of it.

use kiss3d::prelude::*;
use nalgebra::Vector3;

use super::hand::Ray;
use super::look::{MARK, figure};
use super::stage::Stage;
use crate::{Body, LinkId, NodeId, World};

/// A click picks what it misses by less than this angle, in radians.
const PICK_ANGLE: f32 = 0.025;

/// A link is picked only if it is this many times nearer to the cursor than any node.
const NODES_FAVOUR: f32 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    Node(NodeId),
    Link(LinkId),
}

/// The node that is best placed under the ray: near to it, and near to the camera. Also the angle that it is missed by.
pub fn pick_node(ray: Ray, world: &World, stage: &Stage) -> Option<(NodeId, f32)> {
    let candidates = world.nodes().zip(&stage.positions).filter_map(|(node, &position)| {
        let (along, miss) = ray.passes(position);
        let gap = (miss - (node.radius() * stage.space.scale) as f32).max(0.0) / along;
        (along > 0.0 && gap < PICK_ANGLE).then_some((along + 3.0 * miss, node.id(), gap))
    });
    candidates.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, node, gap)| (node, gap))
}

/// The same of links.
pub fn pick_link(ray: Ray, world: &World, stage: &Stage) -> Option<(LinkId, f32)> {
    let candidates = world.links().filter(|link| !link.broken).filter_map(|link| {
        let (along, miss) = ray.passes(ray.nearest(link.ends.map(|end| stage.place(end))));
        (along > 0.0 && miss < 0.4 * PICK_ANGLE * along).then_some((along + 30.0 * miss, link.id, miss / along))
    });
    candidates.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, link, gap)| (link, gap))
}

impl Selection {
    pub fn under(ray: Ray, world: &World, stage: &Stage) -> Option<Self> {
        match (pick_node(ray, world, stage), pick_link(ray, world, stage)) {
            (Some((node, gap)), link)
                if link.is_none_or(|link| gap <= (NODES_FAVOUR * link.1).max(0.2 * PICK_ANGLE)) =>
            {
                Some(Self::Node(node))
            }
            (_, link) => link.map(|link| Self::Link(link.0)),
        }
    }

    pub fn body(self, world: &World) -> Option<Body<'_>> {
        match self {
            Self::Node(id) => Some(world.node(id).ok()?.body()),
            Self::Link(id) => world.link(id).ok()?.body,
        }
    }

    /// Its name, and then a line for each figure. `None` if the world no longer has it.
    pub fn describe(self, world: &World) -> Option<Vec<String>> {
        let line = |what: &str, value: f64, unit: &str| format!("{what} {}{unit}", figure(value));
        Some(match self {
            Self::Node(id) => {
                let (node, mut pull, mut strain) = (world.node(id).ok()?, Vector3::zeros(), 0.0_f64);
                for link in world.links().filter(|link| link.ends.iter().any(|end| end.id() == id)) {
                    let other = link.ends[usize::from(link.ends[0].id() == id)];
                    pull += (other.position() - node.position()).try_normalize(0.0).unwrap_or_default() * link.tension;
                    strain = if link.strain().abs() > strain.abs() { link.strain() } else { strain };
                }
                vec![
                    node.path(),
                    line("Mass", node.mass(), if node.is_pinned() { " kg, pinned" } else { " kg" }),
                    line("Force of its links", pull.norm(), " N"),
                    line("Their worst strain", 100.0 * strain, "%"),
                    line("Speed", node.velocity().norm(), " m/s"),
                ]
            }
            Self::Link(id) => {
                let link = world.link(id).ok()?;
                let name = link.name.map_or_else(|| link.ends.map(|end| end.path()).join(" to "), Into::into);
                let figures = [
                    line("Mass of its ends", link.ends[0].mass() + link.ends[1].mass(), " kg"),
                    line("Tension", link.tension, if link.broken { " N, broken" } else { " N" }),
                    line("Strain", 100.0 * link.strain(), "%"),
                    line("Rest length", link.rest_length, " m"),
                ];
                [name].into_iter().chain(link.source.map(Into::into)).chain(figures).collect()
            }
        })
    }

    pub fn mark(self, window: &mut Window, stage: &Stage, world: &World) {
        let ends = match self {
            Self::Node(id) => world.node(id).ok().map(|node| [node; 2]),
            Self::Link(id) => world.link(id).ok().map(|link| link.ends),
        };
        if let Some([a, b]) = ends.map(|ends| ends.map(|end| stage.in_front(stage.place(end)))) {
            window.draw_line(a, b, MARK, 4.0, false);
            [a, b].into_iter().for_each(|end| window.draw_point(end, MARK, 7.0));
        }
    }
}
