//! A component's nodes and constraints, as flat arrays.

use super::frame::Frame;
use super::swept_bounds::SweptBounds;
use crate::engine::collision::Nearby;
use crate::engine::constraints::aero::Exposure;
use crate::engine::constraints::angle::Angle;
use crate::engine::constraints::beam::Beams;
use crate::engine::constraints::bending::Bends;
use crate::engine::constraints::distance::Links;
use crate::engine::constraints::forces::{Drag, Grab, Pin};
use crate::engine::constraints::joint::Skeleton;
use crate::engine::constraints::pressure::Gas;
use crate::engine::constraints::slider::Slider;
use crate::engine::constraints::volume::Cells;
use crate::engine::constraints::wheel::WheelMotor;
use crate::engine::simd::{MAX_WIDTH, Quad};
use crate::engine::substep::narrow;
use crate::engine::{
    Beam, Bend, Body, Bone, Cell, Executor, Limit, Link, Node, SkinConstraint, Slide, SolverState, Vector, Wetted,
    Wheel,
};

/// What a component is made from. Links and limits refer to nodes by their place here.
///
/// The tolerance holds for each group of links and limits on its own.
#[derive(Default)]
pub struct Blueprint {
    pub nodes: Vec<Node>,
    pub bodies: Vec<Body>,
    pub links: Vec<Link>,
    /// Of each link.
    pub link_groups: Vec<u32>,
    /// Each with its place among the links.
    pub beams: Vec<(usize, Beam)>,
    pub wheels: Vec<Wheel>,
    /// Each limit, slide, bone and cell comes with its group.
    pub limits: Vec<(Limit, u32)>,
    pub slides: Vec<(Slide, u32)>,
    pub bones: Vec<(Bone, u32)>,
    pub cells: Vec<(Cell, u32)>,
    pub bends: Vec<Bend>,
    /// Each closed surface that holds gas, with its pressure in Pa.
    pub gases: Vec<(Vec<[u32; 3]>, f64)>,
    /// Empty if there is no air or water.
    pub wetted: Vec<Wetted>,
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
    /// Where each of the blueprint's nodes went.
    pub number: Vec<u32>,
    pub frame: Frame,
    pub now: Motion,
    /// The end of the frame being tried.
    pub next: Motion,
    pub state: SolverState,
    /// The nodes' velocities before the latest kick.
    pub earlier: Vec<Quad>,
    /// In kg; zero for a pin, whose motion is not the component's.
    pub masses: Vec<f64>,
    /// The sum of `masses`.
    pub mass: f64,
    /// The node that the falling observer starts with: a pin, or else the heaviest.
    pub anchor: usize,

    pub links: Links,
    pub beams: Beams,
    pub wheels: Vec<WheelMotor>,
    pub slides: Vec<Slider>,
    pub limits: Vec<Angle>,
    pub skeleton: Skeleton,
    pub bends: Bends,
    pub cells: Cells,
    pub gases: Vec<Gas>,
    pub exposure: Exposure,
    /// Working space for the last two: where the nodes are before the coming drift, in m.
    pub places: Vec<Vector>,
    pub skin: Vec<SkinConstraint>,
    /// For each group, the larger of its RMS strain and its worst overshoot of a limit.
    pub errors: Vec<f64>,

    pub bodies: Vec<Body>,
    pub swept: SweptBounds,
    pub nearby: Nearby,

    /// In order of node.
    pub pins: Vec<Pin>,
    /// On each node during the coming frame, in N. Empty when there is none.
    pub forces: Vec<Vector>,
    pub grabs: Vec<Grab>,
    pub drag: Drag,
}

impl System {
    /// `width` is that of the vectors.
    pub fn new(blueprint: Blueprint, width: usize) -> Self {
        let Blueprint {
            nodes,
            bodies,
            links: all,
            link_groups,
            beams,
            wheels,
            slides,
            limits,
            bones,
            cells,
            bends,
            gases,
            wetted,
            group_count,
        } = blueprint;
        let (links, number) = Links::new(&nodes, &all, link_groups, group_count, width);
        let beams = Beams::new(&beams, &all, &links.groups, &nodes, &number);
        drop(all);
        let mut source = vec![None; links.reach().max(nodes.len() + 1).next_multiple_of(MAX_WIDTH)];
        for (from, &to) in number.iter().enumerate() {
            source[to as usize] = Some(&nodes[from]);
        }
        macro_rules! each {
            (|$node:pat_param| $value:expr) => {
                source.iter().map(|from| from.map(|$node| $value).unwrap_or_default()).collect::<Vec<_>>()
            };
        }

        let now = Motion { positions: each!(|node| node.position), velocities: each!(|node| node.velocity) };
        let masses = each!(|node| if node.pinned { 0.0 } else { node.mass });
        let velocity = each!(|node| narrow(Vector::zeros(), node.inverse_mass() as f32));
        let drag = each!(|node| if node.pinned { 0.0 } else { node.drag });
        let pinned = |node: &usize| masses[*node] == 0.0;
        let pins = (0..nodes.len()).filter(pinned).map(|node| Pin { node: node as u32, target: now.positions[node] });
        Self {
            count: nodes.len(),
            next: now.clone(),
            earlier: velocity.clone(),
            frame: Frame::default(),
            swept: SweptBounds::default(),
            nearby: Nearby::new(&nodes, &bodies, &number, source.len()),
            mass: masses.iter().sum(),
            anchor: (0..nodes.len()).min_by(|&a, &b| velocity[a][3].total_cmp(&velocity[b][3])).unwrap_or(0),
            links,
            beams,
            wheels: wheels.iter().map(|wheel| WheelMotor::new(wheel, &nodes, &number)).collect(),
            slides: slides.into_iter().map(|(slide, group)| Slider::new(slide, group, &number)).collect(),
            limits: limits.into_iter().map(|(limit, group)| Angle::new(limit, group, &nodes, &number)).collect(),
            skeleton: Skeleton::new(&bones, &nodes, &number),
            bends: Bends::new(bends, &nodes, &number),
            cells: Cells::new(&cells, &nodes, &number, group_count),
            places: vec![Vector::zeros(); if gases.is_empty() && wetted.is_empty() { 0 } else { nodes.len() }],
            gases: gases.iter().map(|(faces, pressure)| Gas::new(faces, *pressure, &nodes, &number)).collect(),
            exposure: Exposure::new(wetted, &nodes, &number),
            skin: Vec::new(),
            errors: vec![0.0; group_count],
            pins: pins.collect(),
            forces: Vec::new(),
            grabs: Vec::new(),
            drag: Drag { rates: if drag.iter().any(|&rate| rate > 0.0) { drag } else { Vec::new() } },
            state: SolverState { displacement: vec![Quad::default(); source.len()], velocity },
            masses,
            now,
            number,
            bodies,
        }
    }

    /// Measures the constraints as they are now, which the next substeps then start from.
    pub fn measure(&mut self, executor: Executor) {
        self.measure_at(executor, false);
    }

    /// The same, at the end of the frame being tried.
    pub fn measure_next(&mut self, executor: Executor) {
        self.measure_at(executor, true);
    }

    fn measure_at(&mut self, executor: Executor, end: bool) {
        let positions = if end { &self.next.positions } else { &self.now.positions };
        self.links.measure(executor, positions, end.into());
        self.bends.measure(executor.vectors, positions);
        self.cells.measure(executor.vectors, positions);
    }

    /// Now, in J.
    pub fn elastic_energy(&self) -> f64 {
        self.measured_energy(&self.now) + self.beams.energy(&self.now.positions)
    }

    /// In all that is elastic but the beams, in J, if this is what was last measured.
    pub fn measured_energy(&self, motion: &Motion) -> f64 {
        let slides = self.slides.iter().fold(0.0, |sum, slide| sum + slide.energy(&motion.positions));
        self.links.elastic_energy + self.bends.energy + slides
    }

    /// In J.
    pub fn gas_energy(&self, motion: &Motion) -> f64 {
        self.gases.iter().fold(0.0, |sum, gas| sum + gas.energy(&motion.positions))
    }

    /// The fewest substeps in a frame of `seconds` at which nothing acts softer than it should.
    pub fn substeps_to_follow(&self, seconds: f64) -> f64 {
        let others = self.bends.substeps_to_follow(seconds).max(self.beams.substeps_to_follow(seconds));
        self.links.rates.substeps_to_follow(seconds).max(others)
    }

    /// In kg·m/s.
    pub fn momentum(&self, motion: &Motion) -> Vector {
        motion.velocities.iter().zip(&self.masses).map(|(velocity, &mass)| velocity * mass).sum()
    }

    /// Whether a force, a grab, an actuator or a wheel's drive is to act in the coming frame.
    pub fn is_pushed(&self) -> bool {
        let driven = self.beams.are_driven() || self.wheels.iter().any(|wheel| wheel.drive != 0.0);
        !self.forces.is_empty() || !self.grabs.is_empty() || driven
    }

    /// Has every pin stay where it is.
    pub fn hold_pins(&mut self) {
        self.pins.iter_mut().for_each(|pin| pin.target = self.now.positions[pin.node as usize]);
    }

    /// Whether a pin is to move in the coming frame.
    pub fn pins_move(&self) -> bool {
        self.pins.iter().any(|pin| pin.target != self.now.positions[pin.node as usize])
    }
}
