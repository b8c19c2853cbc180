//! An island's nodes and constraints, as flat arrays.

use crate::engine::forces::{Drag, Grab, Pin};
use crate::engine::lanes::{MAX_WIDTH, Quad};
use crate::engine::limits::Joint;
use crate::engine::links::Links;
use crate::engine::substep::narrow;
use crate::engine::{Limit, Link, Movers, Node, Traits, Vector};

/// What an island is made from. Links and limits refer to nodes by their place here.
///
/// The tolerance holds for each group of links and limits on its own.
#[derive(Default)]
pub struct Blueprint {
    pub nodes: Vec<Node>,
    /// Of each node.
    pub traits: Vec<Traits>,
    pub links: Vec<Link>,
    /// Of each link.
    pub link_groups: Vec<u32>,
    /// Each with its group.
    pub limits: Vec<(Limit, u32)>,
    pub group_count: usize,
}

/// Where the nodes are and how they move, at one instant between frames.
#[derive(Clone)]
pub struct Motion {
    /// In m.
    pub positions: Vec<Vector>,
    /// In m/s.
    pub velocities: Vec<Vector>,
}

/// Per-node arrays are in the order that [`Links`] chose, and are padded with massless spares.
#[derive(Clone)]
pub struct System {
    /// How many nodes are not padding.
    pub count: usize,
    pub now: Motion,
    /// The end of the frame being tried.
    pub next: Motion,
    pub movers: Movers,
    /// The movers' velocities before the latest kick.
    pub earlier: Vec<Quad>,
    /// Position at the start of the frame, from a nearby origin, and then radius, in m.
    pub starts: Vec<Quad>,
    /// The square root of friction, and then restitution.
    pub surfaces: Vec<Quad>,
    pub bouncy: bool,
    /// In kg; zero for a pin, whose motion is not the island's.
    pub masses: Vec<f64>,
    /// The sum of `masses`.
    pub mass: f64,
    /// The node that the falling observer starts with: a pin, or else the heaviest.
    pub anchor: usize,

    pub links: Links,
    pub joints: Vec<Joint>,
    /// For each group, the larger of its RMS strain and its worst overshoot of a limit.
    pub errors: Vec<f64>,

    /// In order of node.
    pub pins: Vec<Pin>,
    /// On each node during the coming frame, in N. Empty when there is none.
    pub forces: Vec<Vector>,
    pub grab: Option<Grab>,
    pub drag: Drag,
}

impl System {
    /// Also returns where each of the blueprint's nodes went. `width` is that of the vectors.
    pub fn new(blueprint: Blueprint, width: usize) -> (Self, Vec<u32>) {
        let Blueprint { nodes, traits, links, link_groups, limits, group_count } = blueprint;
        let (links, number) = Links::new(&nodes, &links, link_groups, group_count, width);
        let mut source = vec![None; links.reach().next_multiple_of(MAX_WIDTH)];
        for (from, &to) in number.iter().enumerate() {
            source[to as usize] = Some((&nodes[from], &traits[from]));
        }
        macro_rules! each {
            (|$node:pat_param, $traits:pat_param| $value:expr) => {
                source.iter().map(|from| from.map(|($node, $traits)| $value).unwrap_or_default()).collect::<Vec<_>>()
            };
        }

        let now = Motion { positions: each!(|node, _| node.position), velocities: each!(|node, _| node.velocity) };
        let masses = each!(|node, _| if node.pinned { 0.0 } else { node.mass });
        let velocity = each!(|node, _| narrow(Vector::zeros(), node.inverse_mass() as f32));
        let drag = each!(|node, traits| if node.pinned { 0.0 } else { traits.drag as f32 });
        let pinned = |node: &usize| masses[*node] == 0.0;
        let pins = (0..nodes.len()).filter(pinned).map(|node| Pin { node: node as u32, target: now.positions[node] });
        let system = Self {
            count: nodes.len(),
            next: now.clone(),
            earlier: velocity.clone(),
            starts: each!(|node, _| narrow(Vector::zeros(), node.radius as f32)),
            surfaces: each!(|_, Traits { surface, .. }| [
                surface.friction.sqrt() as f32,
                surface.restitution as f32,
                0.0,
                0.0
            ]),
            bouncy: traits.iter().any(|traits| traits.surface.restitution > 0.0),
            mass: masses.iter().sum(),
            anchor: (0..nodes.len()).min_by(|&a, &b| velocity[a][3].total_cmp(&velocity[b][3])).unwrap_or(0),
            links,
            joints: limits.into_iter().map(|(limit, group)| Joint::new(limit, group, &nodes, &number)).collect(),
            errors: vec![0.0; group_count],
            pins: pins.collect(),
            forces: Vec::new(),
            grab: None,
            drag: Drag { rates: if drag.iter().any(|&rate| rate > 0.0) { drag } else { Vec::new() } },
            movers: Movers { shift: vec![Quad::default(); source.len()], velocity },
            masses,
            now,
        };
        (system, number)
    }

    /// Whether a pin is to move in the coming frame.
    pub fn pins_move(&self) -> bool {
        self.pins.iter().any(|pin| pin.target != self.now.positions[pin.node as usize])
    }
}
