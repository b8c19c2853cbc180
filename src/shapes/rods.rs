//! A body's rods: resolved from what it writes out, and described to the engine.

use std::collections::HashSet;

use super::assembly::{Assembly, Link};
use super::names::Names;
use crate::engine::constraints::{Descriptions, rod};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::{SHORTEST, unordered};
use crate::rig;

/// That of 150°. The measure of curvature levels off as a corner nears a fold.
const SHARPEST_COSINE: f64 = -0.866;

fn ends_of<'a>(links: impl Iterator<Item = &'a Link>) -> HashSet<[u32; 2]> {
    links.map(|link| unordered(link.ends)).collect()
}

/// Adds those that a body writes out, after its links.
pub fn add_written(assembly: &mut Assembly, body: &rig::Body, names: &Names) -> Checked {
    let linked = ends_of(assembly.links.iter().filter(|_| !body.rods.is_empty()));
    let rods = try_each("rods", &body.rods, |written| {
        let rod = written.on(try_each("nodes", &written.nodes, |reference| names.node(reference))?);
        if HashSet::<&u32>::from_iter(&rod.nodes).len() < rod.nodes.len() {
            return Err(Fault::new("nodes", "names one node twice; for a ring, give it `\"loop\": true`"));
        }
        let unlinked = rod.edges().position(|[&a, &b]| !linked.contains(&unordered([a, b])));
        match unlinked {
            Some(edge) => Err(Fault::new(format!("nodes[{edge}]"), "has no link to the next, which a rod needs")),
            None => Ok(rod),
        }
    })?;
    assembly.rods.extend(rods);

    let position = |&node: &u32| assembly.nodes[node as usize].position;
    let is_too_short = |[a, b]: [&u32; 2]| (position(b) - position(a)).norm() < SHORTEST;
    if assembly.rods.iter().flat_map(rig::Rod::edges).any(is_too_short) {
        return Err(Fault::new("", "a rod has two nodes in one place, where it has no direction"));
    }
    Ok(())
}

/// Warns of what they cannot do, once the body has its pins.
pub fn warn(assembly: &mut Assembly) {
    let node = |index: &u32| &assembly.nodes[*index as usize];
    let unwinds = |rod: &rig::Rod<u32>| {
        let mut ends = rod.nodes.first().into_iter().chain(rod.nodes.last());
        rod.twist != 0.0 && !rod.is_loop && !ends.all(|end| node(end).pinned)
    };
    let is_sharp = |three: &[u32]| {
        let [a, b, c] = [0, 1, 2].map(|place| node(&three[place]).position);
        (b - a).normalize().dot(&(c - b).normalize()) < SHARPEST_COSINE
    };
    let has_a_hairpin = |rod: &rig::Rod<u32>| rod.nodes.windows(3).any(is_sharp);
    let warnings = [
        (assembly.rods.iter().any(unwinds), "its `twist` unwinds at once, since it is not pinned at both ends"),
        (
            assembly.rods.iter().any(has_a_hairpin),
            "a rod turns by over 150° at a node, where it is weak; round that with more nodes",
        ),
    ];
    assembly.warnings.extend(warnings.into_iter().filter(|warning| warning.0).map(|warning| warning.1.into()));
}

/// Adds them to a component in which their body's nodes start at `first_node`.
pub fn describe_rods(assembly: &Assembly, component: &mut Descriptions, first_node: u32) {
    let broken = ends_of(assembly.links.iter().filter(|link| link.broken && !assembly.rods.is_empty()));
    for own in &assembly.rods {
        let rod = rod::Rod {
            nodes: own.nodes.iter().map(|node| first_node + node).collect(),
            is_loop: own.is_loop,
            is_broken: own.edges().map(|[&a, &b]| broken.contains(&unordered([a, b]))).collect(),
            bending: own.bending,
            twisting: own.twisting,
            twist: own.twist.to_radians(),
        };
        component.rods.push(rod);
    }
}
