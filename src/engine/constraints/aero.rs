//! Drag, lift and buoyancy.
//!
//! Each node has a share of the faces and links around it, as a tensor `T` of areas. In a fluid of
//! density `ρ` that passes it at `v`, it feels `½ ρ |v| T v`. A face resists flow along its normal,
//! which gives both drag and lift, and a link resists flow across itself.

use nalgebra::Matrix3;

use crate::engine::{Medium, Water};
use crate::engine::{Node, SolverState, Substep, Vector};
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
    bodies: Vec<Part>,
    /// Of each node, in m², and when they were last worked out, in s from the start of the frame.
    tensors: Vec<Matrix3<f64>>,
    refreshed: f64,
    /// The most area that the water's surface can cut for each kg of a node, in m²/kg.
    lightness: f64,
}

#[derive(Clone)]
struct Part {
    wetted: Wetted,
    /// Each node's place, and its radius in m.
    nodes: Vec<(usize, f64)>,
    /// The side of a cube of its volume, in m.
    size: f64,
}

impl Exposure {
    /// `nodes` is in the order that the bodies use, and `number` gives each one's final place.
    pub fn new(bodies: Vec<Wetted>, nodes: &[Node], number: &[u32]) -> Self {
        let mut lightness = 0.0_f64;
        let part = |mut wetted: Wetted| {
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
            Part { wetted, nodes, size: libm::cbrt(volume).max(LEAST_DRAUGHT) }
        };
        let bodies: Vec<Part> = bodies.into_iter().map(part).collect();
        Self {
            tensors: vec![Matrix3::zeros(); if bodies.is_empty() { 0 } else { nodes.len() }],
            bodies,
            refreshed: 0.0,
            lightness,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    /// Whether air has anything to act on.
    pub fn catches_wind(&self) -> bool {
        self.bodies.iter().any(|part| !part.wetted.faces.is_empty() || !part.wetted.rods.is_empty())
    }

    /// The fewest substeps in a frame of `seconds` that follow it. `gravity` is in m/s².
    pub fn substeps_to_show(&self, seconds: f64, medium: &Medium, gravity: Vector) -> f64 {
        let bobbing =
            medium.water.map_or(0.0, |water| (water.density * gravity.y.abs() * self.lightness).sqrt() / RADIANS);
        if self.is_empty() { 0.0 } else { (seconds - 1e-12) * bobbing.max(REFRESH_RATE) }
    }

    fn refresh(&mut self, positions: &[Vector]) {
        self.tensors.fill(Matrix3::zeros());
        for Part { wetted, .. } in &self.bodies {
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

    /// Drags the nodes, which are at these positions, before any other force acts. `observer` is
    /// the velocity that the nodes' are relative to, and `time` is in s from the start of the frame.
    pub fn drag(
        &mut self,
        positions: &[Vector],
        state: &mut SolverState,
        [observer, wind, gravity]: [Vector; 3],
        medium: &Medium,
        (substep, time): (Substep, f64),
    ) {
        if substep.opens() || (time - self.refreshed) * REFRESH_RATE > 0.99 {
            self.refresh(positions);
            self.refreshed = time;
        }
        let (water, time) =
            (medium.water.unwrap_or(Water { level: f64::NEG_INFINITY, density: 0.0 }), f64::from(substep.kick_time()));
        for Part { nodes, size, .. } in &self.bodies {
            let wetness = |&(node, radius): &(usize, f64)| water.wetness(positions[node].y, radius);
            let afloat = nodes.iter().any(|node| wetness(node) > 0.0) && nodes.iter().any(|node| wetness(node) < 1.0);
            let waves = if afloat { WAVE_DAMPING * (gravity.y.abs() / size).sqrt() * time } else { 0.0 };
            for own @ &(node, radius) in nodes {
                let (wet, velocity) = (wetness(own), state.velocity_of(node) + observer);
                let (flow, density) =
                    if wet > 0.0 { (velocity, water.density * wet) } else { (velocity - wind, medium.air_density) };
                let (tensor, ball) =
                    (&self.tensors[node], if wet > 0.0 { BALL * std::f64::consts::PI * radius * radius } else { 0.0 });
                let loss = 0.5 * density * flow.norm() * time * state.inverse_mass_of(node);
                // However strong, drag can only stop the node.
                let slowing =
                    (tensor * flow + flow * ball) * loss.min(1.0 / (tensor.trace() + ball + f64::MIN_POSITIVE));
                let bobbing = Vector::y() * ((velocity.y - slowing.y) * (wet * waves).min(1.0));
                if loss > 0.0 {
                    state.set_velocity(node, state.velocity_of(node) - slowing - bobbing);
                }
            }
        }
    }

    /// Gives the nodes their buoyancy. Returns a bound on the work that it does, in J, or `None` if all are dry.
    pub fn buoy(
        &self,
        positions: &[Vector],
        state: &mut SolverState,
        [observer, gravity]: [Vector; 2],
        water: Water,
        substep: Substep,
    ) -> Option<f64> {
        let (weight, mut work) = (-gravity.y * water.density * f64::from(substep.kick_time()), None);
        let mut push = |node: usize, impulse: Vector| {
            *work.get_or_insert(0.0) += impulse.dot(&(state.velocity_of(node) + observer)).abs();
            state.push(node, impulse);
        };
        for Part { wetted, nodes, .. } in &self.bodies {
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
