//! Drag, lift and buoyancy.
//!
//! Each node has a share of the faces and links around it, as a tensor `T` of areas. In a fluid of
//! density `ρ` that passes it at `v`, it feels `½ ρ u T v`. A face resists flow along its normal,
//! which gives both drag and lift, and its `u` is `|v|`. A link resists flow across itself, and its
//! `u` is only the speed across it: the cross-flow principle (Hoerner 1965, "Fluid-dynamic drag").
//! A link's friction goes as `|v| v`.

mod areas;
mod flow;
#[cfg(feature = "gpu")]
pub mod gpu;
mod hull;

use areas::Areas;
use flow::{Block, Drag, Flow};
use hull::Hull;
use nalgebra::Matrix3;

use super::stability::Resolution;
use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::nodes::Nodes;
use crate::engine::simd::{MAX_WIDTH, Triple};
use crate::engine::{BLOCKS_IN_A_RUN, Chunks, Node, StepContext, Substep, Vector, Water, runs_mut};
use crate::geometry::area_normal;

/// A ball's coefficient of drag.
const BALL: f64 = 0.47;

/// The tensors follow the faces at least this many times a second.
const REFRESH_RATE: f64 = 240.0;

/// A node is wetted over at least this depth on each side, in m.
const LEAST_DRAUGHT: f64 = 0.01;

/// Waves carry off the bobbing of a floating body at this many times √(gravity / its size). One that outruns them makes few,
/// so that is divided by 1 + the square of its Froude number.
const WAVE_DAMPING: f64 = 1.2;

/// What fluids act on in one body.
#[derive(Clone, Default)]
pub struct Wetted {
    pub nodes: std::ops::Range<usize>,
    pub faces: Vec<[u32; 3]>,
    /// The same surface, with each square of a lattice cut along its other diagonal; or empty. Each takes half the pressure, since
    /// one alone would press twice as hard on two of a square's corners, and dimple the solid.
    pub recut_faces: Vec<[u32; 3]>,
    /// Whether the faces enclose a volume, and wind anticlockwise from outside.
    pub closed: bool,
    /// If they do, their isoperimetric quotient: from 0 for a flat shape to 1 for a sphere.
    pub roundness: f64,
    /// If they do not, the edges that they end at.
    pub rim: Vec<[u32; 2]>,
    /// The water that closed faces displace, as a multiple of the volume that they enclose.
    pub fullness: f64,
    pub relief: Relief,
    /// The links that no face covers, each with its radius in m.
    pub rods: Vec<([u32; 2], f64)>,
    /// The ends of rods that stand for a whole one, and not for half.
    pub tips: Vec<u32>,
    /// What each node displaces by itself, in m³, and the area that its own ball turns to the water, in m².
    pub volumes: Vec<f64>,
    pub sections: Vec<f64>,
}

/// What closed faces are spared of the water's pressure at their middle. That is even all round, so it changes no buoyancy.
#[derive(Clone, Copy, Default)]
pub struct Relief {
    /// They feel all of it up to this, in Pa, and are spared this share of the rest.
    pub threshold: f64,
    pub share: f64,
}

impl Relief {
    /// As a depth in m, at this one, in water whose pressure grows by `gradient` Pa/m.
    fn at(self, depth: f64, gradient: f64) -> f64 {
        let excess = gradient * depth - self.threshold;
        if excess > 0.0 { self.share * excess / gradient } else { 0.0 }
    }
}

impl Wetted {
    /// Changes the numbers by which its faces, rods, rim and tips know their nodes.
    pub fn renumber(&mut self, number: impl Fn(u32) -> u32) {
        let corners = self.faces.iter_mut().chain(&mut self.recut_faces).flatten();
        let ends = self.rods.iter_mut().map(|rod| &mut rod.0).chain(&mut self.rim).flatten();
        corners.chain(ends).chain(&mut self.tips).for_each(|node| *node = number(*node));
    }
}

/// Nodes are known by their place in the component's arrays.
#[derive(Clone)]
pub struct Exposure {
    bodies: Vec<WettedBody>,
    /// Of each node, in m.
    radii: Vec<f64>,
    blocks: Vec<Block>,
    areas: Areas,
    /// When those were last worked out, in s from the start of the frame.
    refreshed: f64,
    /// The most area that the water's surface can cut for each kg of a node, in m²/kg.
    lightness: f64,
    /// Working space: where the nodes are before the coming drift, in m.
    positions: Vec<Vector>,
}

#[derive(Clone)]
struct WettedBody {
    wetted: Wetted,
    /// Each node's place.
    places: Vec<u32>,
    /// The side of a cube of its volume, in m.
    size: f64,
    /// If it has a rim, the share of it that is flooded: after the last frame, and in the one being tried. `None` before it is known.
    flooded: Option<f32>,
    next_flooded: Option<f32>,
}

/// How the water presses on a body's faces in one kick.
#[derive(Clone, Copy)]
struct Immersion {
    /// That which depths are measured from, in m.
    level: f64,
    /// Is taken off every depth, wet or dry, in m.
    spared_depth: f64,
    /// Multiplies the pressure; negative if the faces are wound inward.
    factor: f64,
    /// The share of their own volume that its nodes displace. In a hull that is dry, that is within its outline already.
    of_nodes: f64,
}

impl WettedBody {
    /// Lets in the water that comes over its rim in `time`, in s.
    fn immerse(&mut self, positions: &[Vector], water: Water, gravity: f64, time: f64) -> Immersion {
        let Wetted { faces, rim, closed, fullness, relief, .. } = &self.wetted;
        if rim.is_empty() {
            let heights =
                faces.iter().map(|face| face.iter().map(|&node| positions[node as usize].y).sum::<f64>() / 3.0);
            let depth = water.level - heights.sum::<f64>() / faces.len().max(1) as f64;
            let factor = if *closed { *fullness } else { 0.0 };
            let spared_depth = relief.at(depth, water.density * gravity);
            return Immersion { level: water.level, spared_depth, factor, of_nodes: 1.0 };
        }
        let hull = Hull { faces, rim, positions };
        let level = hull.dry_level(water.level);
        // One that starts with its rim under water is full, and one that is lifted clear has been emptied.
        let is_clear = self.places.iter().all(|&node| positions[node as usize].y > water.level + LEAST_DRAUGHT);
        let flooded = if is_clear { 0.0 } else { self.next_flooded.map_or((level < water.level).into(), f64::from) };
        let capacity = if flooded < 1.0 { hull.capacity(level) } else { 0.0 };
        let inflow = hull.inflow(water.level, gravity) * time;
        let flooded = if inflow > 0.0 { (flooded + inflow / capacity.abs()).min(1.0) } else { flooded };
        self.next_flooded = Some(flooded as f32);
        Immersion { level, spared_depth: 0.0, factor: (1.0 - flooded).copysign(capacity), of_nodes: flooded }
    }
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
            for face in wetted.faces.iter() {
                let corners = face.map(|node| nodes[node as usize].position);
                volume += (corners[0] - own[0].position).dot(&area_normal(corners)) * f64::from(wetted.closed) / 6.0;
                face.iter()
                    .for_each(|&node| areas[node as usize - wetted.nodes.start] += area_normal(corners).norm() / 6.0);
            }
            lightness = own.iter().zip(areas).map(|(node, area)| area * node.inverse_mass()).fold(lightness, f64::max);
            wetted.renumber(|node| number[node as usize]);
            let places = number[wetted.nodes.clone()].to_vec();
            WettedBody {
                wetted,
                places,
                size: libm::cbrt(volume).max(LEAST_DRAUGHT),
                flooded: None,
                next_flooded: None,
            }
        };
        let bodies: Vec<WettedBody> = bodies.into_iter().map(place).collect();
        let count = if bodies.is_empty() { 0 } else { nodes.len() };
        let (mut radii, mut blocks) = (vec![0.0; count], vec![Block::default(); count.div_ceil(MAX_WIDTH)]);
        for (node, section) in bodies.iter().flat_map(|body| body.wetted.nodes.clone().zip(&body.wetted.sections)) {
            let place = number[node] as usize;
            radii[place] = nodes[node].radius;
            blocks[place / MAX_WIDTH].ball[place % MAX_WIDTH] = (BALL * section) as f32;
        }
        Self {
            areas: Areas::new(bodies.iter().map(|body| &body.wetted), count),
            positions: vec![Vector::zeros(); count],
            radii,
            blocks,
            bodies,
            refreshed: 0.0,
            lightness,
        }
    }

    /// Finds how wet each node is, and what waves take from it in a kick.
    fn find_wetness(&mut self, water: Water, kick: &Kick) {
        let (gravity, time) = (kick.context.gravity.y.abs(), f64::from(kick.substep.kick_time()));
        for WettedBody { places, size, .. } in &self.bodies {
            let nodes = || places.iter().map(|&node| node as usize);
            let (mut is_any_wet, mut is_any_dry) = (false, false);
            for node in nodes() {
                let wet = water.wetness(self.positions[node].y, self.radii[node]);
                self.blocks[node / MAX_WIDTH].wet[node % MAX_WIDTH] = wet as f32;
                is_any_wet |= wet > 0.0;
                is_any_dry |= wet < 1.0;
            }
            let makes_waves = is_any_wet && is_any_dry && gravity > 0.0;
            let waves = if makes_waves { time * wave_damping(rising_speed(places, kick), *size, gravity) } else { 0.0 };
            for node in nodes() {
                let (block, lane) = (&mut self.blocks[node / MAX_WIDTH], node % MAX_WIDTH);
                block.waves[lane] = (block.wet[lane] * waves as f32).min(1.0);
            }
        }
    }

    /// Drags the nodes, before any other force acts.
    fn drag(&self, kick: &mut Kick) {
        let (StepContext { medium, executor, .. }, observer) = (*kick.context, kick.earlier_observer_velocity());
        let flow = &Flow {
            air_density: medium.air_density as f32,
            water_density: medium.water.map_or(0.0, |water| water.density as f32),
            air_velocity: (kick.wind - observer).cast(),
            water_velocity: (-observer).cast(),
            time: kick.substep.kick_time(),
        };
        let state = &mut kick.nodes.state;
        let velocities = runs_mut(&mut state.velocity[..self.blocks.len() * MAX_WIDTH]);
        executor.for_each((Chunks(&self.blocks[..], BLOCKS_IN_A_RUN), velocities), |(blocks, velocities)| {
            executor.vectors.run(MAX_WIDTH, Drag { flow, blocks, velocities });
        });
        state.load_pins(executor, |node, velocity| {
            let velocity = Triple::<f32>::splat((), velocity.cast());
            let passage = flow.passage((), &self.blocks[node / MAX_WIDTH], node % MAX_WIDTH, velocity);
            (passage.resistance * -passage.mass_per_area).widened()
        });
    }

    /// Gives the nodes their buoyancy. Returns a bound on the work that it does, in J, or `None` if all are dry.
    fn buoy(&mut self, kick: &mut Kick, water: Water) -> Option<f64> {
        let (positions, observer) = (&self.positions, kick.earlier_observer_velocity());
        let weight = -kick.context.gravity.y * water.density * f64::from(kick.substep.kick_time());
        let (gravity, time) =
            (kick.context.gravity.y.abs(), f64::from(kick.substep.kick_time() * kick.substep.counted));
        let (state, mut work) = (&mut kick.nodes.state, None);
        let mut push = |node: usize, impulse: Vector| {
            *work.get_or_insert(0.0) += impulse.dot(&(state.velocity_of(node) + observer)).abs();
            state.push(node, impulse);
        };
        for body in &mut self.bodies {
            let Immersion { level, spared_depth, factor, of_nodes } = body.immerse(positions, water, gravity, time);
            let WettedBody { wetted, places, .. } = body;
            for (node, &volume) in places.iter().map(|&node| node as usize).zip(&wetted.volumes) {
                let displaced = of_nodes * volume * f64::from(self.blocks[node / MAX_WIDTH].wet[node % MAX_WIDTH]);
                if displaced > 0.0 {
                    push(node, Vector::y() * (weight * displaced));
                }
            }
            let factor = if wetted.recut_faces.is_empty() { factor } else { 0.5 * factor };
            for face in wetted.faces.iter().chain(&wetted.recut_faces).filter(|_| factor != 0.0) {
                let corners = face.map(|node| positions[node as usize]);
                let wet = mean_depths(corners.map(|corner| level - corner.y));
                if wet.is_none() && spared_depth == 0.0 {
                    continue;
                }
                let depths = wet.unwrap_or_default().add_scalar(-spared_depth / 3.0);
                let impulse = area_normal(corners) * (-0.5 * weight * factor);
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
        self.radii.len()
    }

    fn feels_wind(&self) -> bool {
        !self.areas.is_bare()
    }

    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut Demands) {
        let bobbing = |water: Water| (water.density * usual.gravity.y.abs() * self.lightness).sqrt();
        let rate = Resolution::ABRUPT.substeps(usual.medium.water.map_or(0.0, bobbing), 1.0);
        // Rounding must not make a whole number into the next.
        demands.at_least((usual.settings.seconds - 1e-12) * rate.max(REFRESH_RATE));
    }

    fn prepare(&mut self, _: &mut Nodes, _: f64, _: &StepContext, _: &mut Outcome) {
        self.bodies.iter_mut().for_each(|body| body.next_flooded = body.flooded);
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        let is_refreshed = take_refresh(&mut self.refreshed, kick.substep, kick.time);
        if is_refreshed || kick.context.medium.water.is_some() {
            kick.nodes.read_positions(&mut self.positions, kick.context.executor);
        }
        if is_refreshed {
            self.areas.refresh(&self.positions, &mut self.blocks, kick.context.executor);
        }
        if let Some(water) = kick.context.medium.water {
            self.find_wetness(water, kick);
        }
        self.drag(kick);
        if let Some(work) = kick.context.medium.water.and_then(|water| self.buoy(kick, water)) {
            kick.outcome.work += work;
            kick.outcome.held = true;
        }
    }

    fn commit(&mut self, _: &Nodes) {
        self.bodies.iter_mut().for_each(|body| body.flooded = body.next_flooded);
    }

    fn warm_start(&self) -> Vec<f32> {
        self.bodies.iter().map(|body| body.flooded.unwrap_or(-1.0)).collect()
    }

    fn set_warm_start(&mut self, shares: &[f32]) {
        for (body, &share) in self.bodies.iter_mut().zip(shares) {
            body.flooded = (0.0..=1.0).contains(&share).then_some(share);
        }
    }
}

/// The mean of the nodes at these places before a kick, in m/s.
fn rising_speed(places: &[u32], kick: &Kick) -> f64 {
    let sum: f64 = places.iter().map(|&node| kick.nodes.state.velocity_of(node as usize).y).sum();
    sum / places.len() as f64 + kick.earlier_observer_velocity().y
}

/// In 1/s, of a body of this `size` in m that crosses the surface at this `speed` in m/s.
fn wave_damping(speed: f64, size: f64, gravity: f64) -> f64 {
    let froude_squared = speed * speed / (gravity * size);
    WAVE_DAMPING * (gravity / size).sqrt() / (1.0 + froude_squared)
}

/// Whether the tensors are due to be worked out in a kick at `time`. If so, that becomes when they were `refreshed`.
fn take_refresh(refreshed: &mut f64, substep: Substep, time: f64) -> bool {
    let is_due = substep.opens() || (time - *refreshed) * REFRESH_RATE > 0.99;
    *refreshed = if is_due { time } else { *refreshed };
    is_due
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
