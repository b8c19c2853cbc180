//! Drag, lift and buoyancy.
//!
//! Each node has a share of the faces and links around it, as a tensor `T` of areas. In a fluid of
//! density `ρ` that passes it at `v`, it feels `½ ρ |v| T v`. A face resists flow along its normal,
//! which gives both drag and lift, and a link resists flow across itself.

use nalgebra::Matrix3;

use super::{Constraint, Demands, Kick, Site};
use crate::engine::nodes::Nodes;
use crate::engine::{Node, StepContext, Vector, Water};
use crate::geometry::area_normal;

/// Coefficients of drag: a flat plate's; a closed surface's, which give a sphere its 0.47; that of
/// friction along a face; and a cylinder's and a ball's.
const PLATE: f64 = 1.2;
const HULL: f64 = 0.35;
const SKIN: f64 = 0.02;
const CYLINDER: f64 = 1.2;
const BALL: f64 = 0.47;

/// The tensors follow the faces at least this many times a second.
const REFRESH_RATE: f64 = 240.0;

/// A node is wetted over at least this depth on each side, in m.
const LEAST_DRAUGHT: f64 = 0.01;

/// Waves carry off the bobbing of a floating body at this many times √(gravity / its size).
const WAVE_DAMPING: f64 = 1.2;

/// A substep follows this many radians of a light node's bobbing.
const RADIANS: f64 = 0.3;

/// What fluids act on in one body.
#[derive(Clone, Default)]
pub struct Wetted {
    pub nodes: std::ops::Range<usize>,
    pub faces: Vec<[u32; 3]>,
    /// Whether the faces enclose a volume, and wind anticlockwise from outside.
    pub closed: bool,
    /// The water that they then displace, as a multiple of the volume that they enclose.
    pub fullness: f64,
    /// The links that no face covers, each with its radius in m.
    pub rods: Vec<([u32; 2], f64)>,
    /// What each node displaces by itself, in m³.
    pub volumes: Vec<f64>,
}

/// Nodes are known by their place in the component's arrays.
#[derive(Clone, Default)]
pub struct Exposure {
    bodies: Vec<WettedBody>,
    /// Of each node, in m², and when they were last worked out, in s from the start of the frame.
    tensors: Vec<Matrix3<f64>>,
    refreshed: f64,
    /// The most area that the water's surface can cut for each kg of a node, in m²/kg.
    lightness: f64,
    /// Working space: where the nodes are before the coming drift, in m.
    positions: Vec<Vector>,
}

#[derive(Clone)]
struct WettedBody {
    wetted: Wetted,
    /// Each node's place, and its radius in m.
    nodes: Vec<(usize, f64)>,
    /// The side of a cube of its volume, in m.
    size: f64,
}

impl Exposure {
    /// `nodes` is in the order that the bodies use, and `number` gives each one's final place.
    fn new(bodies: Vec<Wetted>, nodes: &[Node], number: &[u32]) -> Self {
        let mut lightness = 0.0_f64;
        let place = |mut wetted: Wetted| {
            let own = &nodes[wetted.nodes.clone()];
            let mut areas: Vec<f64> = own
                .iter()
                .zip(&wetted.volumes)
                .map(|(node, volume)| 0.75 * volume / node.radius.max(LEAST_DRAUGHT))
                .collect();
            let mut volume: f64 = wetted.volumes.iter().sum();
            for face in wetted.faces.iter().filter(|_| wetted.closed) {
                let corners = face.map(|node| nodes[node as usize].position);
                volume += (corners[0] - own[0].position).dot(&area_normal(corners)) / 6.0;
                face.iter()
                    .for_each(|&node| areas[node as usize - wetted.nodes.start] += area_normal(corners).norm() / 6.0);
            }
            lightness = own.iter().zip(areas).map(|(node, area)| area * node.inverse_mass()).fold(lightness, f64::max);
            let ends = wetted.rods.iter_mut().flat_map(|rod| &mut rod.0);
            wetted.faces.as_flattened_mut().iter_mut().chain(ends).for_each(|node| *node = number[*node as usize]);
            let nodes = wetted.nodes.clone().map(|node| (number[node] as usize, nodes[node].radius)).collect();
            WettedBody { wetted, nodes, size: libm::cbrt(volume).max(LEAST_DRAUGHT) }
        };
        let bodies: Vec<WettedBody> = bodies.into_iter().map(place).collect();
        Self {
            tensors: vec![Matrix3::zeros(); if bodies.is_empty() { 0 } else { nodes.len() }],
            positions: vec![Vector::zeros(); if bodies.is_empty() { 0 } else { nodes.len() }],
            bodies,
            refreshed: 0.0,
            lightness,
        }
    }

    fn refresh(&mut self) {
        let positions = &self.positions;
        self.tensors.fill(Matrix3::zeros());
        for WettedBody { wetted, .. } in &self.bodies {
            let coefficient = if wetted.closed { HULL } else { PLATE };
            for face in &wetted.faces {
                let normal = area_normal(face.map(|node| positions[node as usize]));
                let twice_area = normal.norm() + f64::MIN_POSITIVE;
                let tensor = normal * (normal * (coefficient / (6.0 * twice_area))).transpose()
                    + Matrix3::identity() * (SKIN * twice_area / 6.0);
                face.iter().for_each(|&node| self.tensors[node as usize] += tensor);
            }
            for &(ends, radius) in &wetted.rods {
                let span = positions[ends[1] as usize] - positions[ends[0] as usize];
                let length = span.norm() + f64::MIN_POSITIVE;
                let tensor = (Matrix3::identity() * length - span * (span / length).transpose()) * (CYLINDER * radius);
                ends.iter().for_each(|&node| self.tensors[node as usize] += tensor);
            }
        }
    }

    /// Drags the nodes, before any other force acts.
    fn drag(&self, kick: &mut Kick) {
        let (positions, medium, observer) = (&self.positions, kick.context.medium, kick.earlier_observer_velocity());
        let water = medium.water.unwrap_or(Water { level: f64::NEG_INFINITY, density: 0.0 });
        let (state, time) = (&mut kick.nodes.state, f64::from(kick.substep.kick_time()));
        for WettedBody { nodes, size, .. } in &self.bodies {
            let wetness = |&(node, radius): &(usize, f64)| water.wetness(positions[node].y, radius);
            let afloat = nodes.iter().any(|node| wetness(node) > 0.0) && nodes.iter().any(|node| wetness(node) < 1.0);
            let waves = if afloat { WAVE_DAMPING * (kick.context.gravity.y.abs() / size).sqrt() * time } else { 0.0 };
            for own @ &(node, radius) in nodes {
                let (wet, velocity) = (wetness(own), state.velocity_of(node) + observer);
                let flow = if wet > 0.0 { velocity } else { velocity - kick.wind };
                let density = if wet > 0.0 { water.density * wet } else { medium.air_density };
                let ball = if wet > 0.0 { BALL * std::f64::consts::PI * radius * radius } else { 0.0 };
                let tensor = &self.tensors[node];
                let resistance = tensor * flow + flow * ball;
                let mass_per_area = 0.5 * density * flow.norm() * time;
                let loss = mass_per_area * state.inverse_mass_of(node);
                if loss > 0.0 {
                    // However strong, drag can only stop the node.
                    let slowing = resistance * loss.min(1.0 / (tensor.trace() + ball + f64::MIN_POSITIVE));
                    let bobbing = Vector::y() * ((velocity.y - slowing.y) * (wet * waves).min(1.0));
                    state.set_velocity(node, state.velocity_of(node) - slowing - bobbing);
                } else if mass_per_area > 0.0 {
                    state.load_pin(node, resistance * -mass_per_area);
                }
            }
        }
    }

    /// Gives the nodes their buoyancy. Returns a bound on the work that it does, in J, or `None` if all are dry.
    fn buoy(&self, kick: &mut Kick, water: Water) -> Option<f64> {
        let (positions, observer) = (&self.positions, kick.earlier_observer_velocity());
        let weight = -kick.context.gravity.y * water.density * f64::from(kick.substep.kick_time());
        let (state, mut work) = (&mut kick.nodes.state, None);
        let mut push = |node: usize, impulse: Vector| {
            *work.get_or_insert(0.0) += impulse.dot(&(state.velocity_of(node) + observer)).abs();
            state.push(node, impulse);
        };
        for WettedBody { wetted, nodes, .. } in &self.bodies {
            for (&(node, radius), &volume) in nodes.iter().zip(&wetted.volumes) {
                let displaced = volume * water.wetness(positions[node].y, radius);
                if displaced > 0.0 {
                    push(node, Vector::y() * (weight * displaced));
                }
            }
            for face in wetted.faces.iter().filter(|_| wetted.closed) {
                let corners = face.map(|node| positions[node as usize]);
                let Some(depths) = mean_depths(corners.map(|corner| water.level - corner.y)) else { continue };
                let impulse = area_normal(corners) * (-0.5 * weight * wetted.fullness);
                face.iter().zip(&depths).for_each(|(&node, &depth)| push(node as usize, impulse * depth));
            }
        }
        work
    }
}

impl Constraint for Exposure {
    /// Empty if there is no air or water.
    type Description = Vec<Wetted>;

    fn build(bodies: Vec<Wetted>, site: &Site) -> Self {
        Self::new(bodies, site.nodes, site.number)
    }

    fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    fn cost(&self) -> usize {
        4 * self.tensors.len()
    }

    fn feels_wind(&self) -> bool {
        self.bodies.iter().any(|body| !body.wetted.faces.is_empty() || !body.wetted.rods.is_empty())
    }

    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut Demands) {
        let bobbing = |water: Water| (water.density * usual.gravity.y.abs() * self.lightness).sqrt() / RADIANS;
        // Rounding must not make a whole number into the next.
        demands.at_least((usual.settings.seconds - 1e-12) * usual.medium.water.map_or(0.0, bobbing).max(REFRESH_RATE));
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        kick.nodes.read_positions(&mut self.positions);
        if kick.substep.opens() || (kick.time - self.refreshed) * REFRESH_RATE > 0.99 {
            self.refresh();
            self.refreshed = kick.time;
        }
        self.drag(kick);
        if let Some(work) = kick.context.medium.water.and_then(|water| self.buoy(kick, water)) {
            kick.outcome.work += work;
            kick.outcome.held = true;
        }
    }
}

impl Water {
    /// The share of a ball's volume that is under it, given the height of its centre and its radius, in m.
    #[inline]
    fn wetness(self, height: f64, radius: f64) -> f64 {
        let under = (0.5 + 0.5 * (self.level - height) / radius.max(LEAST_DRAUGHT)).clamp(0.0, 1.0);
        under * under * (3.0 - 2.0 * under)
    }
}

/// Each corner's share of the mean depth over a triangle, in m, given the corners' own depths.
/// What is above the water counts as 0. `None` if all of it is.
fn mean_depths(depths: [f64; 3]) -> Option<Vector> {
    // The wet part is a polygon, whose corners are given by their weights on the triangle's.
    let (mut polygon, mut count) = ([Vector::zeros(); 4], 0);
    for (from, to) in [(0, 1), (1, 2), (2, 0)] {
        let crossing = ((depths[from] > 0.0) != (depths[to] > 0.0)).then(|| depths[from] / (depths[from] - depths[to]));
        for share in (depths[from] > 0.0).then_some(0.0).into_iter().chain(crossing) {
            (polygon[count], count) = (Vector::ith(from, 1.0 - share) + Vector::ith(to, share), count + 1);
        }
    }
    let part = |edge: &[Vector]| {
        let weights = Matrix3::from_columns(&[polygon[0], edge[0], edge[1]]);
        let own = weights.tr_mul(&Vector::from(depths));
        weights * own.add_scalar(own.sum()) * (weights.determinant().abs() / 12.0)
    };
    (count > 0).then(|| polygon[1..count].windows(2).map(part).sum())
}
