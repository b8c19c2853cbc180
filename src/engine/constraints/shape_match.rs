//! Holds a body of rigid links to its shape as a whole (Müller et al. 2005, "Meshless deformations based on shape matching").
//!
//! A plate or a plank can twist and bend by centimetres while its links are strained by a thousandth, so they alone leave it to ring
//! like a spring. As in SHAKE, the impulses here have no part along any rigid motion, so momentum and angular momentum are kept.

use std::ops::Range;

use nalgebra::Matrix3;

use super::rigidity::{Bracing, pins_span_a_plane, rigid_part, shortest};
use super::{Constraint, Kick, Outcome, Site};
use crate::engine::nodes::Nodes;
use crate::engine::rigid::{Point, RigidBody};
use crate::engine::{Link, Node, Round, StepContext, Substep, Vector};
use crate::geometry::Moments;

/// A body whose rigid links do not fit its nodes, to within this strain, does not start in the shape that they give it.
const MOST_MISFIT: f64 = 1e-3;

/// What a node costs, in links.
const NODE_COST: usize = 8;

/// One body of a [`Site`].
pub struct Description {
    pub nodes: Range<usize>,
    pub links: Range<usize>,
}

#[derive(Clone)]
pub struct ShapeMatches(Vec<ShapeMatch>);

#[derive(Clone)]
struct ShapeMatch {
    members: Vec<Member>,
    /// The pinned ones again, as a shape of their own.
    pins: Vec<Member>,
    /// Whether those leave it no way to turn.
    is_clamped: bool,
    /// The rigid links between its members, in order; and the least length of those, in m.
    links: Vec<usize>,
    shortest: f64,
    /// Whether a winch asks for another shape in this attempt, and whether its pins do. It is then left to its links.
    is_winched: bool,
    is_wrenched: bool,
}

#[derive(Clone)]
struct Member {
    /// Its place in the store.
    node: usize,
    is_pinned: bool,
    /// From the centre of mass, along the shape's [axes], in m.
    rest: Vector,
    /// Its weight in each of the two sums that give those, in kg·m. Those of a shape add up to zero.
    lengthwise: f64,
    crosswise: f64,
    /// In this kick, in m: from the body's first node before the drift, and after it.
    start: Vector,
    end: Vector,
    /// What would bring it into shape, in m/s.
    correction: Vector,
}

impl ShapeMatch {
    /// Of the body's [rigid part](rigid_part). `None` unless that starts in its shape, cannot yield or break, and can move.
    fn new(body: Description, site: &Site) -> Option<Self> {
        let (nodes, first) = (&site.nodes[body.nodes.clone()], body.nodes.start as u32);
        let renumbered = |link: &Link| Link { ends: link.ends.map(|end| end - first), ..*link };
        let links = Vec::from_iter(site.links[body.links.clone()].iter().map(renumbered));
        let is_member = rigid_part(nodes, &links, Bracing::Matched)?;
        let is_its_own = |link: &Link| link.is_rigid() && link.ends.iter().all(|&end| is_member[end as usize]);
        let own_links = || links.iter().filter(|link| is_its_own(link));

        let fits = |link: &Link| {
            let [from, to] = link.ends.map(|end| nodes[end as usize].position);
            let stretch = (to - from).norm() - link.rest_length;
            let is_slack = stretch * f64::from(link.acts.sign()) < 0.0;
            is_slack || stretch.abs() <= MOST_MISFIT * link.rest_length
        };
        let can_fail = |link: &Link| link.beam || link.strength.is_finite();
        let places = site.number[body.nodes].iter().copied();
        let all = nodes.iter().zip(places).zip(&is_member);
        let own_nodes = Vec::from_iter(all.filter_map(|(node, is_member)| is_member.then_some(node)));
        let pins = Vec::from_iter(own_nodes.iter().copied().filter(|(node, _)| node.pinned));
        if !own_links().all(fits) || own_links().any(can_fail) || pins.len() == own_nodes.len() {
            return None;
        }
        let shortest = shortest(own_links());
        Some(Self {
            members: shape_of(&own_nodes),
            pins: shape_of(&pins),
            is_clamped: pins_span_a_plane(pins.iter().map(|(node, _)| *node), shortest),
            links: body.links.zip(&links).filter(|(_, link)| is_its_own(link)).map(|(index, _)| index).collect(),
            shortest,
            is_winched: false,
            is_wrenched: false,
        })
    }

    /// How far its pins are from any place that its shape would let them have, in m.
    fn misfit_of_pins(&self, nodes: &Nodes) -> f64 {
        let Some(first) = self.pins.first() else { return 0.0 };
        let offset = |pin: &Member| nodes.now.positions[pin.node] - nodes.now.positions[first.node];
        let rotation = axes(&self.pins, offset);
        self.pins.iter().map(|pin| (offset(pin) - rotation * (pin.rest - first.rest)).norm()).fold(0.0, f64::max)
    }

    fn project(&mut self, nodes: &mut Nodes, substep: Substep) {
        self.find_corrections(nodes, substep);
        if self.is_clamped { self.follow_pins(nodes) } else { self.follow_momentum(nodes) }
    }

    /// Those that would bring the members into shape, to within a rigid motion.
    fn find_corrections(&mut self, nodes: &Nodes, substep: Substep) {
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
    }

    /// Applies them, less the rigid motion that has their momentum.
    fn follow_momentum(&self, nodes: &mut Nodes) {
        let drift = RigidBody::of(self.members.iter().map(|member| member.as_point(nodes.inertias()[member.node])));
        for Member { node, start, correction, .. } in &self.members {
            let impulse = (correction - drift.velocity_at(*start)) * nodes.inertias()[*node];
            nodes.state.push(*node, impulse);
        }
    }

    /// Applies them, less the rigid motion that they would give the pins. Those share the reaction, as like bolts would.
    fn follow_pins(&self, nodes: &mut Nodes) {
        let pins = || self.members.iter().filter(|member| member.is_pinned);
        let drift = RigidBody::of_unaligned(pins().map(|pin| pin.as_point(1.0)));
        let mut bolts = drift.at_rest();
        for Member { node, start, correction, .. } in self.members.iter().filter(|member| !member.is_pinned) {
            let impulse = (correction - drift.velocity_at(*start)) * nodes.inertias()[*node];
            nodes.state.push(*node, impulse);
            bolts.push(*start, -impulse);
        }
        pins().for_each(|pin| nodes.state.load_pin(pin.node, bolts.velocity_at(pin.start)));
    }
}

impl Member {
    /// Of this `mass` in kg, and moving by its correction.
    fn as_point(&self, mass: f64) -> Point {
        Point { mass, position: self.start, velocity: self.correction }
    }
}

/// Of these nodes as they are placed, each with its place in the store.
fn shape_of(nodes: &[(&Node, u32)]) -> Vec<Member> {
    let offset = |node: &Node| node.position - nodes[0].0.position;
    let center = Moments::of_points(nodes.iter().map(|(node, _)| (offset(node), node.mass))).center();
    let arms = || nodes.iter().map(|(node, _)| offset(node) - center);
    let along = way_of_longest(arms());
    let across = way_of_longest(arms().map(|arm| arm - along * along.dot(&arm)));

    let member = |(arm, &(node, place)): (Vector, &(&Node, u32))| Member {
        node: place as usize,
        is_pinned: node.pinned,
        rest: arm,
        lengthwise: node.mass * arm.dot(&along),
        crosswise: node.mass * arm.dot(&across),
        start: arm,
        end: arm,
        correction: Vector::zeros(),
    };
    let mut members = Vec::from_iter(arms().zip(nodes).map(member));
    let own_axes = axes(&members, |member| member.start);
    members.iter_mut().for_each(|member| member.rest = own_axes.tr_mul(&member.start));
    members
}

/// Zero if none has any length.
fn way_of_longest(arms: impl Iterator<Item = Vector>) -> Vector {
    let longest = arms.max_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()));
    longest.and_then(|arm| arm.try_normalize(0.0)).unwrap_or_default()
}

/// Axes that turn with a shape whose members are at these places, by Gram–Schmidt on two of its moments. They stand in for the best
/// fit: what they miss of that is a rigid motion, which is taken out of the impulses anyway. A line has only the first.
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
            own.is_winched = winched.clone().any(|link| own.links.binary_search(&link).is_ok());
        }
    }
}

impl Constraint for ShapeMatches {
    type Description = Vec<Description>;

    fn build(bodies: Vec<Description>, site: &Site) -> Self {
        Self(bodies.into_iter().filter_map(|body| ShapeMatch::new(body, site)).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        self.0.iter().map(|own| NODE_COST * own.members.len()).sum()
    }

    /// Against pins that do not fit it, a shape would pull harder the shorter the substep.
    fn prepare(&mut self, nodes: &mut Nodes, _: f64, context: &StepContext, _: &mut Outcome) {
        for own in &mut self.0 {
            own.is_wrenched = own.misfit_of_pins(nodes) > context.settings.tolerance * own.shortest;
        }
    }

    fn project(&mut self, kick: &mut Kick, _: Round) {
        for own in self.0.iter_mut().filter(|own| !own.is_winched && !own.is_wrenched) {
            own.project(kick.nodes, kick.substep);
        }
    }
}
