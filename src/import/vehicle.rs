//! What the two kinds of vehicle file have in common: a body being put together from their rows.

use super::files::MIB;
use super::notes::{Line, Notes};
use crate::error::{Checked, Fault};
use crate::geometry::{Vector, has_an_angle, wound_outward};
use crate::rig::{Body, Chamber, Coupler, Drivetrain, Link, Node, NodeRef, OneOrMany, Slide, Thruster, TorsionSpring};

/// With a collider's default, this grips as a tyre does on asphalt: 0.87.
pub const VEHICLE_FRICTION: f64 = 1.5;

/// Of a file, in bytes. A row takes up to a hundred times its length in memory.
pub const LARGEST_VEHICLE: u64 = 64 * MIB;

/// Of files and folders, in one that is searched.
pub const MOST_FILES: usize = 50_000;

/// Of all the slides together. Each has its own copy of a rail that they share.
const MOST_RAIL_NODES: usize = 1_000_000;

/// Of an axle or a line of thrust, in m.
pub const SHORTEST_AXIS: f64 = 1e-4;

/// Every reference in its body is by index.
#[derive(Default)]
pub struct Vehicle {
    pub body: Body,
    pub notes: Notes,
    rail_nodes: usize,
}

pub fn by_index(node: &u32) -> NodeRef {
    NodeRef::Index(*node)
}

/// For shortening and for lengthening.
pub fn pair(values: [f64; 2]) -> Option<OneOrMany<f64>> {
    Some(OneOrMany::Many(values.into()))
}

/// A node's own friction, from the games' factor on that of the ground.
pub fn friction(factor: f64) -> Option<f32> {
    (factor != 1.0).then(|| (VEHICLE_FRICTION * factor * factor).min(1e9) as f32)
}

/// A force in N, unless it is too large to be reached.
pub fn reachable(force: f64) -> Option<f32> {
    (force < 1e14).then_some(force as f32)
}

impl Vehicle {
    /// Returns its index.
    pub fn add_node(&mut self, node: Node, line: Line) -> Checked<u32> {
        node.validate().map_err(|fault| {
            Fault::new(format!("line {}", line.number), format!("a node's {} {}", fault.place, fault.cause))
        })?;
        self.body.nodes.push(node);
        Ok(self.body.nodes.len() as u32 - 1)
    }

    /// In m.
    pub fn position(&self, node: u32) -> Vector {
        self.body.nodes[node as usize].position.into()
    }

    /// In m.
    pub fn distance(&self, [a, b]: [u32; 2]) -> f64 {
        (self.position(b) - self.position(a)).norm()
    }

    /// Adds a link between these nodes, unless it is not valid. Returns whether it did.
    pub fn add_link(&mut self, ends: [u32; 2], link: Link, line: Line) -> bool {
        let fault = if ends[0] == ends[1] { Err(Fault::new("two ends", "are the same node")) } else { link.validate() };
        if !self.accepts("a beam", fault, line) {
            return false;
        }
        let (nodes, source) = (ends.map(NodeRef::Index), Some(line.to_string().into()));
        self.body.links.push(Link { nodes, collides: Some(false), source, ..link });
        true
    }

    pub fn add_face(&mut self, [a, b, c]: [u32; 3], line: Line) {
        if a == b || b == c || c == a {
            return self.notes.add(line, "a triangle is skipped, since it names one node twice");
        }
        self.body.faces.push([a, b, c].map(NodeRef::Index));
    }

    /// Counts the nodes of a slide's rail, before they are looked up.
    pub fn count_rail(&mut self, nodes: usize, line: Line) -> Checked {
        self.rail_nodes += nodes;
        if self.rail_nodes > MOST_RAIL_NODES {
            let cause = format!("the slide nodes' rails have more than {MOST_RAIL_NODES} nodes in all");
            return Err(Fault::new(line.to_string(), cause));
        }
        Ok(())
    }

    /// Whether something passed its check. If not, warns that `what` is skipped.
    pub fn accepts(&mut self, what: &str, check: Checked, line: Line) -> bool {
        let skipped = |Fault { place, cause }| {
            let subject = if place.is_empty() { "it".to_owned() } else { format!("its {place}") };
            format!("{what} is skipped: {subject} {cause}")
        };
        check.map_err(|fault| self.notes.add(line, skipped(fault))).is_ok()
    }

    pub fn add_torsion_spring(&mut self, what: &str, spring: &TorsionSpring<u32>, line: Line) {
        let nodes = &spring.nodes;
        let are_apart = (0..nodes.len()).all(|index| !nodes[..index].contains(&nodes[index]));
        let is_sound = are_apart && has_an_angle(&Vec::from_iter(nodes.iter().map(|&node| self.position(node))));
        let check = if is_sound { spring.validate() } else { Err(Fault::new("nodes", "have no angle between them")) };
        if self.accepts(what, check, line) {
            self.body.torsion_springs.push(spring.map(by_index));
        }
    }

    pub fn add_thruster(&mut self, thruster: &Thruster<u32>, line: Line) {
        let mut lines = [thruster.axis].into_iter().chain(thruster.rudder.as_ref().map(|rudder| rudder.axis));
        let is_sound = lines.all(|ends| self.distance(ends) > SHORTEST_AXIS);
        let check = if is_sound { thruster.validate() } else { Err(Fault::new("nodes", "give it no direction")) };
        if self.accepts("a thruster", check, line) {
            self.body.thrusters.push(thruster.map(by_index));
        }
    }

    pub fn add_chamber(&mut self, chamber: &Chamber<u32>, line: Line) {
        let is_closed = wound_outward(&chamber.faces, |node| self.position(node)).is_some();
        let check = if is_closed { chamber.validate() } else { Err(Fault::new("faces", "enclose no volume")) };
        if self.accepts("a pressurised volume", check, line) {
            self.body.chambers.push(chamber.map(by_index));
        }
    }

    pub fn add_coupler(&mut self, coupler: &Coupler<u32>, line: Line) {
        if self.accepts("a coupler", coupler.validate(), line) {
            self.body.couplers.push(coupler.map(by_index));
        }
    }

    pub fn add_hitch(&mut self, tag: &str, node: u32) {
        self.body.hitches.entry(tag.into()).or_default().push(by_index(&node));
    }

    pub fn set_drivetrain(&mut self, drivetrain: Drivetrain, line: Line) {
        if self.accepts("the engine", drivetrain.validate(), line) {
            self.body.drivetrain = Some(drivetrain.into());
        }
    }

    pub fn add_slide(&mut self, slide: Slide<u32>, line: Line) {
        let own_rail = slide.rail.contains(&slide.node).then(|| Fault::new("rail", "holds the node itself"));
        if self.accepts("a slide node", own_rail.map_or_else(|| slide.validate(), Err), line) {
            self.body.slides.push(slide.map(by_index));
        }
    }

    /// Stands the lowest node that can touch the ground on y = 0. Also returns the warnings.
    pub fn finish(mut self) -> (Body, Vec<String>) {
        let lowest = |all: bool| {
            let touching = self.body.nodes.iter().filter(|node| all || node.collides != Some(false));
            touching.map(|node| node.position[1]).reduce(f64::min)
        };
        let lowest = lowest(false).or(lowest(true)).unwrap_or(0.0);
        self.body.nodes.iter_mut().for_each(|node| node.position[1] -= lowest);
        (self.body, self.notes.warnings())
    }
}

/// A spring whose ends are yet to be given, in N/m and N·s/m.
pub fn spring(stiffness: f64, damping: f64) -> Link {
    Link { stiffness: Some(stiffness), damping, ..Link::between([0, 1].map(NodeRef::Index)) }
}

/// The same spring, which yields and breaks at these forces, in N. Its length is in m.
///
/// Once it flows its force rises no further, so it breaks at the length where it would have reached
/// its strength by stretching alone.
pub fn ductile(link: Link, length: f64, [yields, breaks]: [f64; 2]) -> Link {
    let stiffness = link.stiffness.unwrap_or(0.0);
    let yield_force = reachable(yields).filter(|_| yields < breaks && yields > 0.0 && stiffness > 0.0);
    let break_length = yield_force.map(|_| length + breaks / stiffness).filter(|&length| length < 1e6);
    Link { yield_force, strength: reachable(breaks), break_length: break_length.map(|length| length as f32), ..link }
}
