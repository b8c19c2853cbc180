//! Parts of a body on which its rigid links can exert no torque: all that hangs from one pin, and wheels on their axles.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use crate::engine::Vector;
use crate::engine::constraints::Site;
use crate::engine::constraints::rigidity::{Bracing, is_one_rigid_body};
use crate::engine::nodes::Nodes;
use crate::engine::simd::Quad;
use crate::geometry::{Incidence, unordered};

/// The search for axles goes as the square of the links, so it is only among this many.
const MOST_LINKS: usize = 1000;

/// A wheel has at least this many nodes that are linked to both ends of its axle.
const LEAST_SPOKES: usize = 2;

/// Its centre of mass is off that by less than this share of its radius of gyration. So a limb or a door is no wheel.
const MOST_IMBALANCE: f64 = 0.3;

/// Nodes are known by their places in the store.
#[derive(Clone)]
pub struct Swivel {
    /// Those that turn.
    nodes: Arc<[u32]>,
    /// What they turn about: any line through the first, or else the line to the second.
    pivot: usize,
    other_end: Option<usize>,
}

impl Swivel {
    /// `None` unless there is just one pin.
    pub fn of_lone_pin(site: &Site) -> Option<Self> {
        let mut pins = (0..site.nodes.len() as u32).filter(|&node| site.nodes[node as usize].pinned);
        let (Some(pin), None) = (pins.next(), pins.next()) else { return None };
        let others = (0..site.nodes.len() as u32).filter(|&node| node != pin);
        (site.nodes.len() > 1).then(|| Self::new(others, pin, None, site))
    }

    /// These are known as in the `site`.
    fn new(nodes: impl Iterator<Item = u32>, pivot: u32, other_end: Option<u32>, site: &Site) -> Self {
        let place = |node: u32| site.number[node as usize];
        let other_end = other_end.map(|end| place(end) as usize);
        Self { nodes: nodes.map(place).collect(), pivot: place(pivot) as usize, other_end }
    }

    pub fn is_a_pin(&self) -> bool {
        self.other_end.is_none()
    }

    /// Its direction before the coming drift, if it has one.
    pub fn axle(&self, nodes: &Nodes) -> Option<Vector> {
        let along = nodes.position(self.other_end?) - nodes.position(self.pivot);
        Some(along.try_normalize(0.0).unwrap_or_default())
    }

    /// Whether it starts the frame faster than `least_spin`, in rad/s, and with the energy to go over the top in this `gravity`.
    /// One that only swings is left to settle.
    pub fn whirls(&self, nodes: &Nodes, least_spin: f64, gravity: Vector) -> bool {
        let (positions, velocities) = (&nodes.now.positions, &nodes.now.velocities);
        let axle = self.other_end.and_then(|end| (positions[end] - positions[self.pivot]).try_normalize(0.0));
        let across = |vector: Vector| axle.map_or(vector, |axle| vector - axle * axle.dot(&vector));
        let (mut energy, mut inertia, mut moment) = (0.0, 0.0, Vector::zeros());
        for node in self.nodes.iter().map(|&node| node as usize) {
            let (mass, arm) = (nodes.masses[node], across(positions[node] - positions[self.pivot]));
            energy += 0.5 * mass * across(velocities[node] - velocities[self.pivot]).norm_squared();
            inertia += mass * arm.norm_squared();
            moment += arm * mass;
        }
        // The work of lifting its centre of mass to the top.
        let climb = moment.norm() * across(gravity).norm() + moment.dot(&gravity);
        energy > climb.max(0.5 * inertia * least_spin * least_spin)
    }

    /// Takes back the angular momentum that it has gained since its velocities were these: about a unit `axis`, or else all of it.
    pub fn take_back_spin(&self, nodes: &mut Nodes, earlier: &[Quad], axis: Option<Vector>) {
        let pivot = nodes.position(self.pivot);
        let own = || self.nodes.iter().map(|&node| node as usize);
        let spin = nodes.gain_since(own(), earlier).spin_about(pivot, axis);
        for node in own() {
            let velocity = nodes.state.velocity_of(node) - spin.cross(&(nodes.position(node) - pivot));
            nodes.state.set_velocity(node, velocity);
        }
    }
}

/// Nodes that rigid links join to the rest by only two: a separation pair of their graph.
struct Wheel {
    axle: [u32; 2],
    nodes: Vec<u32>,
    spokes: usize,
}

/// The smallest wheels that share no node. Each is on a rigid link, or between two pins.
pub fn find_axles(site: &Site) -> Vec<Swivel> {
    let rigid = &site.strands.rigid.links;
    let is_free_and_rigid = || !site.has_pins() && is_one_rigid_body(site.nodes, site.links, Bracing::Links);
    if site.has_sheet || site.has_bones || rigid.is_empty() || rigid.len() > MOST_LINKS || is_free_and_rigid() {
        return Vec::new();
    }
    let links = rigid.iter().map(|&link| site.links[link as usize].ends);
    let neighbours = Incidence::neighbours(site.nodes.len(), links.clone()).sorted();
    let mut axles: BTreeSet<[u32; 2]> = links.map(unordered).collect();
    for own in neighbours.lists() {
        let pins = || own.iter().copied().filter(|&node| site.nodes[node as usize].pinned);
        axles.extend(
            pins().flat_map(|first| pins().filter(move |&second| second > first).map(move |second| [first, second])),
        );
    }
    let mut wheels: Vec<Wheel> = axles.into_iter().flat_map(|axle| wheels_on(axle, &neighbours, site)).collect();
    wheels.sort_by_key(|wheel| (wheel.nodes.len(), Reverse(wheel.spokes)));

    let mut is_taken = vec![false; site.nodes.len()];
    let mut swivels = Vec::new();
    for Wheel { axle: [pivot, other_end], nodes, .. } in wheels {
        if !nodes.iter().any(|&node| is_taken[node as usize]) {
            nodes.iter().for_each(|&node| is_taken[node as usize] = true);
            swivels.push(Swivel::new(nodes.into_iter(), pivot, Some(other_end), site));
        }
    }
    swivels
}

fn wheels_on(axle: [u32; 2], neighbours: &Incidence<u32>, site: &Site) -> Vec<Wheel> {
    let is_pinned = |node: &u32| site.nodes[*node as usize].pinned;
    let is_a_spoke = |node: &&u32| axle.iter().all(|&end| neighbours.at(end as usize).binary_search(node).is_ok());
    let mut is_reached = vec![false; site.nodes.len()];
    axle.iter().for_each(|&end| is_reached[end as usize] = true);
    let mut wheels = Vec::new();
    for &spoke in neighbours.at(axle[0] as usize).iter().filter(is_a_spoke) {
        let nodes = flood(spoke, neighbours, &mut is_reached);
        let spokes = nodes.iter().filter(is_a_spoke).count();
        let is_a_whole_free_body = nodes.len() + 2 == site.nodes.len() && !axle.iter().any(is_pinned);
        let can_turn = !nodes.iter().any(is_pinned) && !is_a_whole_free_body;
        if spokes >= LEAST_SPOKES && can_turn && is_balanced(&nodes, axle, site) {
            wheels.push(Wheel { axle, nodes, spokes });
        }
    }
    wheels
}

fn is_balanced(wheel: &[u32], axle: [u32; 2], site: &Site) -> bool {
    let [start, end] = axle.map(|end| site.nodes[end as usize].position);
    let along = (end - start).try_normalize(0.0).unwrap_or_default();
    let (mut mass, mut moment, mut inertia) = (0.0, Vector::zeros(), 0.0);
    for node in wheel.iter().map(|&node| &site.nodes[node as usize]) {
        let lever = along.cross(&(node.position - start));
        mass += node.mass;
        moment += lever * node.mass;
        inertia += lever.norm_squared() * node.mass;
    }
    moment.norm() < MOST_IMBALANCE * (inertia * mass).sqrt()
}

/// The nodes that can be reached from the `first` by way of none that has been already, which they then have.
fn flood(first: u32, neighbours: &Incidence<u32>, is_reached: &mut [bool]) -> Vec<u32> {
    let mut reach = |node: &u32| !std::mem::replace(&mut is_reached[*node as usize], true);
    let mut nodes = Vec::from_iter(Some(first).filter(&mut reach));
    let mut next = 0;
    while let Some(&node) = nodes.get(next) {
        nodes.extend(neighbours.at(node as usize).iter().copied().filter(&mut reach));
        next += 1;
    }
    nodes
}
