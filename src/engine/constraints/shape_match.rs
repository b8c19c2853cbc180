//! Holds a body of rigid links to its shape as a whole (Müller et al. 2005, "Meshless deformations based on shape matching").
//!
//! A plate or a plank can twist and bend by centimetres while its links are strained by a thousandth, so they alone leave it to ring
//! like a spring. As in SHAKE, the impulses here have no part along any rigid motion, so momentum and angular momentum are kept.

use std::ops::Range;

use nalgebra::Matrix3;

use super::rigidity::{Bracing, is_one_rigid_body};
use super::{Constraint, Kick, Site};
use crate::engine::nodes::Nodes;
use crate::engine::rigid::{Point, RigidBody};
use crate::engine::{Link, Node, Round, Substep, Vector};
use crate::geometry::Moments;

/// A body whose links do not fit its nodes, to within this strain, does not start in the shape that they give it.
const MOST_MISFIT: f64 = 1e-3;

/// What a node costs, in links.
const NODE_COST: usize = 8;

/// One body of a [`Site`].
pub struct Extent {
    pub nodes: Range<usize>,
    pub links: Range<usize>,
}

#[derive(Clone)]
pub struct ShapeMatches(Vec<ShapeMatch>);

#[derive(Clone)]
struct ShapeMatch {
    members: Vec<Member>,
    links: Range<usize>,
    /// Whether its links have all their own lengths in this attempt.
    is_whole: bool,
}

#[derive(Clone)]
struct Member {
    /// Its place in the store.
    node: usize,
    /// From the centre of mass, along the body's [axes], in m.
    rest: Vector,
    /// Its weight in each of the two sums that give those, in kg·m. Those of a body add up to zero.
    lengthwise: f64,
    crosswise: f64,
    /// In this kick, in m: from the body's first node before the drift, and after it.
    start: Vector,
    end: Vector,
    /// What would bring it into shape, in m/s.
    correction: Vector,
}

impl ShapeMatch {
    /// `None` unless the body is rigid, starts in its shape, and can move.
    fn new(extent: Extent, site: &Site) -> Option<Self> {
        let (nodes, first) = (&site.nodes[extent.nodes.clone()], extent.nodes.start as u32);
        let renumbered = |link: &Link| Link { ends: link.ends.map(|end| end - first), ..*link };
        let links = Vec::from_iter(site.links[extent.links.clone()].iter().map(renumbered));
        let fits = |link: &Link| {
            let [from, to] = link.ends.map(|end| nodes[end as usize].position);
            ((to - from).norm() - link.rest_length).abs() <= MOST_MISFIT * link.rest_length
        };
        let can_move = nodes.iter().any(|node| !node.pinned);
        (can_move && is_one_rigid_body(nodes, &links, Bracing::Matched) && links.iter().all(fits)).then_some(())?;

        let members = members(nodes, &site.number[extent.nodes])?;
        Some(Self { members, links: extent.links, is_whole: true })
    }

    fn project(&mut self, nodes: &mut Nodes, substep: Substep) {
        let (h, origin) = (f64::from(substep.duration), nodes.position(self.members[0].node));
        for member in &mut self.members {
            member.start = nodes.position(member.node) - origin;
            member.end = member.start + nodes.state.velocity_of(member.node) * h;
        }

        // The error that earlier substeps left acts as a force, so it shares in a half kick.
        let kept = 1.0 - f64::from(substep.kick * (1.0 - substep.forgiven));
        let mut rotation = axes(&self.members, |member| member.end);
        if kept > 0.0 {
            rotation -= axes(&self.members, |member| member.start) * kept;
        }
        for member in &mut self.members {
            let error = member.end - member.start * kept - rotation * member.rest;
            member.correction = error * -h.recip();
        }

        let point = |member: &Member| Point {
            mass: nodes.inertias()[member.node],
            position: member.start,
            velocity: member.correction,
        };
        let rigid_part = RigidBody::of(self.members.iter().map(point));
        for Member { node, start, correction, .. } in &self.members {
            let impulse = (correction - rigid_part.velocity_at(*start)) * nodes.inertias()[*node];
            nodes.state.push(*node, impulse);
        }
    }
}

/// `number` has each node's place in the store. `None` if they are all in a line.
fn members(nodes: &[Node], number: &[u32]) -> Option<Vec<Member>> {
    let offset = |node: &Node| node.position - nodes[0].position;
    let center = Moments::of_points(nodes.iter().map(|node| (offset(node), node.mass))).center();
    let arms = || nodes.iter().map(|node| offset(node) - center);
    let by_length = |a: &Vector, b: &Vector| a.norm_squared().total_cmp(&b.norm_squared());
    let along = arms().max_by(by_length)?.try_normalize(0.0)?;
    let across = arms().map(|arm| arm - along * along.dot(&arm)).max_by(by_length)?.try_normalize(0.0)?;

    let member = |((arm, node), &place): ((Vector, &Node), &u32)| Member {
        node: place as usize,
        rest: arm,
        lengthwise: node.mass * arm.dot(&along),
        crosswise: node.mass * arm.dot(&across),
        start: arm,
        end: arm,
        correction: Vector::zeros(),
    };
    let mut members = Vec::from_iter(arms().zip(nodes).zip(number).map(member));
    let own_axes = axes(&members, |member| member.start);
    members.iter_mut().for_each(|member| member.rest = own_axes.tr_mul(&member.start));
    Some(members)
}

/// Axes that turn with a body whose nodes are at these places, by Gram–Schmidt on two of its moments. They stand in for the best
/// fit: what they miss of that is a rigid motion, which is taken out of the impulses anyway.
fn axes(members: &[Member], place: impl Fn(&Member) -> Vector) -> Matrix3<f64> {
    let (mut lengthwise, mut crosswise) = (Vector::zeros(), Vector::zeros());
    for member in members {
        lengthwise += place(member) * member.lengthwise;
        crosswise += place(member) * member.crosswise;
    }
    let x = lengthwise.try_normalize(0.0).unwrap_or_default();
    let z = x.cross(&crosswise).try_normalize(0.0).unwrap_or_default();
    Matrix3::from_columns(&[x, z.cross(&x), z])
}

impl ShapeMatches {
    /// Leaves to its links, in the coming attempt, each body that has one of these links, whose lengths are not their own.
    pub fn give_way_to(&mut self, winched: impl Iterator<Item = usize> + Clone) {
        for own in &mut self.0 {
            own.is_whole = !winched.clone().any(|link| own.links.contains(&link));
        }
    }
}

impl Constraint for ShapeMatches {
    type Description = Vec<Extent>;

    fn build(bodies: Vec<Extent>, site: &Site) -> Self {
        Self(bodies.into_iter().filter_map(|body| ShapeMatch::new(body, site)).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        self.0.iter().map(|own| NODE_COST * own.members.len()).sum()
    }

    fn project(&mut self, kick: &mut Kick, _: Round) {
        for own in self.0.iter_mut().filter(|own| own.is_whole) {
            own.project(kick.nodes, kick.substep);
        }
    }
}
