//! Makes each segment a rigid truss of nodes and links.
//!
//! Neighbours share the node at their joint, so a joint cannot open. At a hinge they share a
//! second, on its axis. A bone that is left with too few nodes to tell how it is turned, or with
//! all of them in a plane, gets one more. These extra nodes are scaffolding, and have no radius.

use std::collections::HashSet;

use super::Bone;
use super::range::Range;
use super::segment::Segment;
use crate::geometry::{Bounds, Vector, area_normal, axes_toward, unordered};
use crate::rig::{Joint, Limit};
use crate::shapes::assembly::{Assembly, Link, Spring};

/// Scaffolding stands a bone's radius from it, or the first of these shares of its length if that is
/// more. Even on a hand it stands the second share of the skeleton's size off, or twist would be too light to stop.
const OUTREACH: (f64, f64) = (0.2, 0.033);

/// Nodes are in a line, or in a plane, if none is this share of the outreach from it.
const FLAT: f64 = 0.6;

/// Three links fix a node firmly if their directions span at least this volume.
const FIRM: f64 = 0.25;

struct Truss<'a> {
    assembly: &'a mut Assembly,
    segments: &'a [Segment],
    /// Of each segment: its start, its end, and then the rest of its nodes.
    members: Vec<Vec<u32>>,
    linked: HashSet<[u32; 2]>,
    /// In m.
    size: f64,
}

/// Adds the segments to an empty assembly. Returns the nodes of each.
pub fn build(segments: &[Segment], assembly: &mut Assembly) -> Vec<Vec<u32>> {
    let size = Bounds::around(segments.iter().flat_map(|segment| segment.ends)).size().max();
    let mut truss = Truss { assembly, segments, members: Vec::new(), linked: HashSet::new(), size };
    (0..segments.len()).for_each(|index| truss.add_ends(index));
    (0..segments.len()).for_each(|index| truss.add_hinge(index));
    for (index, segment) in segments.iter().enumerate() {
        let nodes = truss.brace(index);
        truss.share_mass(index);
        let [start, end, beside] = nodes.map(|node| truss.at(node));
        let rest = axes_toward(end - start, beside - start).coords.into();
        truss.assembly.bones.push(Bone { name: segment.name.clone(), parent: segment.parent, nodes, rest });
        let joint = Joint { bone: Some(segment.name.clone()), ..segment.joint.clone() };
        truss.assembly.limits.extend(segment.parent.map(|_| Limit::Joint(Box::new(joint))));
    }
    truss.members
}

impl Truss<'_> {
    fn at(&self, node: u32) -> Vector {
        self.assembly.nodes[node as usize].position
    }

    fn outreach(&self, segment: &Segment) -> f64 {
        let (length, radius) = (segment.span().norm(), 0.5 * (segment.radii[0] + segment.radii[1]));
        (OUTREACH.0 * length).max(radius).max((OUTREACH.1 * self.size).min(2.0 * radius))
    }

    fn radius(&self, node: u32) -> f64 {
        self.assembly.nodes[node as usize].radius
    }

    fn add_node(&mut self, position: Vector, radius: f64, name: &str) -> u32 {
        let node = self.assembly.node(position, 0.0);
        self.assembly.nodes[node as usize].radius = radius;
        self.assembly.name(node, name);
        node
    }

    /// The parent's node at this place, which is added if there is none.
    fn on_parent(&mut self, parent: usize, position: Vector, name: &str) -> u32 {
        let near = 1e-6 * self.segments[parent].span().norm();
        self.members[parent].iter().copied().find(|&node| (self.at(node) - position).norm() < near).unwrap_or_else(
            || {
                let node = self.add_node(position, 0.0, name);
                self.members[parent].push(node);
                node
            },
        )
    }

    fn add_ends(&mut self, index: usize) {
        let Segment { name, parent, ends, node_names, radii, heel, .. } = &self.segments[index];
        let start = match *parent {
            Some(parent) => self.on_parent(parent, ends[0], &node_names[0]),
            None => self.add_node(ends[0], 0.0, &node_names[0]),
        };
        if self.members.iter().all(|members| members[0] != start) {
            self.assembly.name(start, &node_names[0]);
        }
        self.assembly.nodes[start as usize].radius = self.radius(start).max(radii[0]);
        let end = self.add_node(ends[1], radii[1], &node_names[1]);
        let heel = heel.map(|heel| self.add_node(heel, radii[1], &format!("{name}_heel")));
        self.members.push([start, end].into_iter().chain(heel).collect());
    }

    fn add_hinge(&mut self, index: usize) {
        let segment = &self.segments[index];
        let (Some(parent), Some(_)) = (segment.parent, segment.joint.hinge) else { return };
        let axis = Range::new(&segment.joint, segment.span().normalize()).axis;
        // On the inner side, it seldom meets the ground.
        let inward = axis * (self.segments[0].ends[0] - segment.ends[0]).dot(&axis).signum();
        let position = segment.ends[0] + inward * self.outreach(segment);
        let node = self.on_parent(parent, position, &format!("{}_axis", segment.node_names[0]));
        self.members[index].push(node);
    }

    /// The member that scores highest if that is enough, or else a new one at `otherwise`.
    fn prop(&mut self, index: usize, height: impl Fn(Vector) -> f64, otherwise: Vector, name: &str) -> u32 {
        let segment = &self.segments[index];
        let heights = self.members[index].iter().map(|&node| (height(self.at(node)), node));
        let highest = heights.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 > FLAT * self.outreach(segment));
        highest.map(|(_, node)| node).unwrap_or_else(|| {
            let node = self.add_node(otherwise, 0.0, &format!("{}_{name}", segment.name));
            self.members[index].push(node);
            node
        })
    }

    /// Links a segment's nodes rigidly. Returns the three that tell how it is turned.
    fn brace(&mut self, index: usize) -> [u32; 3] {
        let segment = &self.segments[index];
        let (origin, direction, reach) = (segment.ends[0], segment.span().normalize(), self.outreach(segment));
        // Forward or up, which is the same for a limb and its mirror image.
        let forward = |way: Vector| way * way.dot(&Vector::new(0.01, 0.3, 1.0)).signum();
        let aside = forward(axes_toward(direction, Range::new(&segment.joint, direction).axis) * Vector::z());
        let middle = origin + segment.span() * 0.5;
        let beside =
            self.prop(index, |point| direction.cross(&(point - origin)).norm(), middle + aside * reach, "side");
        let triangle @ [start, end, _] = [self.members[index][0], self.members[index][1], beside];
        [[start, end], [start, beside], [end, beside]].into_iter().for_each(|ends| self.link(ends));
        if self.members[index].len() == 3 {
            return triangle;
        }

        let normal = forward(area_normal(triangle.map(|node| self.at(node))).normalize());
        let apex = self.prop(index, |point| normal.dot(&(point - origin)).abs(), middle + normal * reach, "brace");
        triangle.into_iter().for_each(|node| self.link([node, apex]));
        let base = [start, end, beside, apex];
        for node in self.members[index].clone().into_iter().filter(|node| !base.contains(node)) {
            let [a, b, c, d] = base.map(|other| (self.at(other) - self.at(node)).normalize());
            // The links to the bone's own ends are always there, since they may be flesh.
            let (by_beside, by_apex) = (a.cross(&b).dot(&c).abs(), a.cross(&b).dot(&d).abs());
            let wanted = [true, true, by_beside > by_apex || by_apex < FIRM, by_beside <= by_apex || by_beside < FIRM];
            base.into_iter().zip(wanted).filter(|&(_, wanted)| wanted).for_each(|(other, _)| self.link([other, node]));
        }
        triangle
    }

    /// A link is flesh, as thick as its thinner end, unless it leads to scaffolding.
    fn link(&mut self, [a, b]: [u32; 2]) {
        let ends = unordered([a, b]);
        if self.linked.insert(ends) {
            let radius = self.radius(a).min(self.radius(b)) as f32;
            self.assembly.links.push(Link { radius, collides: radius > 0.0, ..Link::rod(ends, Spring::RIGID) });
        }
    }

    /// Puts as much of a segment's mass toward its start as toward its end.
    fn share_mass(&mut self, index: usize) {
        let (segment, members) = (&self.segments[index], &self.members[index]);
        let along = |node: u32| (self.at(node) - segment.ends[0]).dot(&segment.span()) / segment.span().norm_squared();
        let zones: Vec<usize> =
            members.iter().map(|&node| usize::from(along(node) > 0.4) + usize::from(along(node) > 0.6)).collect();
        let count = |zone: usize| zones.iter().filter(|&&other| other == zone).count() as f64;
        for (&node, &zone) in members.iter().zip(&zones) {
            let weight = if zone == 1 { 1.0 } else { 0.5 * (count(0) + count(2)) / count(zone) };
            self.assembly.nodes[node as usize].mass += segment.mass * weight / members.len() as f64;
        }
    }
}
