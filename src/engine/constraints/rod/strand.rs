//! One rod.
//!
//! A thin rod has next to no inertia about its own axis, so in each kick its frames spin until the torques about them balance.
//! That is one step of Newton's method, which is a tridiagonal solve. What is left of each edge's torque acts on its nodes as a couple.
//!
//! There is a frame beyond each end, which does not spin. At a pin it is the pin's own, and in a loop it is the first edge again.

use super::RodState;
use super::frame::{Frame, Phase, angle_of, phase_of};
use crate::engine::constraints::Site;
use crate::engine::constraints::bending::Bend;
use crate::engine::nodes::Nodes;
use crate::engine::{SolverState, Vector};
use crate::geometry::Turn;

/// Added to the diagonal, as a share of it, since nothing resists the spin of a whole rod that is straight and free.
const REGULARISATION: f64 = 1e-10;

/// A joint that is folded right back would bear an endless moment. This is the least that 1 + its cosine counts as.
const LEAST_ALIGNMENT: f64 = 0.1;

/// The share of a joint's bending stiffness that is sure to keep its writhing stable, as a torque over that.
const STEADIED: f64 = 0.5;

/// At rest in the shape that its nodes are placed in; but a loop would be straight if it were cut.
#[derive(Clone, Debug)]
pub struct Rod {
    pub nodes: Vec<u32>,
    pub is_loop: bool,
    /// Of the edge from each node to the next.
    pub is_broken: Vec<bool>,
    /// In N·m².
    pub bending: f64,
    pub twisting: f64,
    /// What it starts with from end to end, in radians.
    pub twist: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    First,
    Last,
}

#[derive(Clone, Copy)]
struct Edge {
    /// By their final places. `None` for the frame of a pin that the rod swings about.
    nodes: Option<[usize; 2]>,
    /// At rest, in 1/m.
    inverse_length: f64,
}

/// Between two edges.
#[derive(Clone, Copy, Default)]
struct Joint {
    /// In N·m per radian.
    twisting: f64,
    bending: f64,
    /// At rest.
    is_curved: bool,
    /// Its curvature at rest, in the material frame of each edge.
    rest: [Vector; 2],
}

/// Working space, for each edge.
#[derive(Clone, Copy, Default)]
struct Row {
    /// From its first node to its second, over its length at rest; and 1 over its length now, in 1/m.
    stretch: Vector,
    inverse_length: f64,
    /// Of the joint after it, as it was last measured.
    phase: Phase,
    /// In N·m, N·m per radian, and radians.
    torque: Vector,
    stiffness: f64,
    spin: f64,
}

#[derive(Clone)]
pub struct Strand {
    edges: Vec<Edge>,
    joints: Vec<Joint>,
    rows: Vec<Row>,
    /// The pin at each end that holds it, by its place in the blueprint.
    pub pins: [Option<usize>; 2],
    is_loop: bool,
    /// Whether it is straight at rest and has a free end. It then unwinds at once, and its frames put no force on it.
    pub(super) is_passive: bool,
    /// Of its finest joint: its stiffness against bending in N·m per radian, and 1 over mass × length², in 1/(kg·m²).
    bending: f64,
    mobility: f64,
    /// At the start of the frame, and at the last kick.
    pub state: RodState,
    pub(super) tried: RodState,
}

impl Joint {
    /// Its curvature at rest, as each of the first two of these frames carries it.
    fn rests(&self, frames: &[Frame]) -> [Vector; 2] {
        [frames[0].to_world(self.rest[0]), frames[1].to_world(self.rest[1])]
    }
}

impl Rod {
    /// The nodes of each edge, with the first again at the end of a loop.
    fn edges(&self) -> impl Iterator<Item = [u32; 2]> + Clone {
        let count = if self.is_loop { self.nodes.len() + 1 } else { self.nodes.len() - 1 };
        (0..count).map(|edge| [edge, edge + 1].map(|node| self.nodes[node % self.nodes.len()]))
    }

    /// Whether the joint after an edge is.
    fn is_whole_after(&self, edge: usize) -> bool {
        [edge, edge + 1].iter().all(|edge| !self.is_broken[edge % self.is_broken.len()])
    }

    /// The part of its stiffness against bending that would straighten it.
    pub(super) fn bends(&self, position: impl Fn(u32) -> Vector + Copy) -> impl Iterator<Item = Bend> {
        let joints = self.edges().zip(self.edges().skip(1)).enumerate();
        joints.filter(|&(edge, _)| self.bending > 0.0 && self.is_whole_after(edge)).map(move |(_, ([a, b], [_, c]))| {
            let length = 0.5 * ((position(b) - position(a)).norm() + (position(c) - position(b)).norm());
            Bend { rest: 0.0, ..Bend::new(&[a, b, c], position, self.bending / length) }
        })
    }
}

impl Strand {
    pub(super) fn new(rod: &Rod, site: &Site) -> Self {
        let node = |index: u32| &site.nodes[index as usize];
        let (mut edges, mut frames) = (Vec::new(), Vec::<Frame>::new());
        for ends in rod.edges() {
            let vector = node(ends[1]).position - node(ends[0]).position;
            let nodes = Some(ends.map(|end| site.number[end as usize] as usize));
            edges.push(Edge { nodes, inverse_length: vector.norm().recip() });
            let first = || Frame::along(vector, Vector::y());
            frames.push(frames.last().map_or_else(first, |last| last.transported(vector.normalize())));
        }

        // Each joint stands for half of each of its edges.
        let half_length = |edge: &Edge| 0.5 / edge.inverse_length;
        let mut lengths = Vec::from_iter(edges.windows(2).map(|two| two.iter().map(half_length).sum::<f64>()));
        let joint = |(edge, length): (usize, &f64)| {
            let curvature = frames[edge + 1].tangent - frames[edge].tangent;
            let is_curved = !rod.is_loop && rod.bending > 0.0 && curvature.norm() > 1e-7;
            let curvature = if is_curved { curvature } else { Vector::zeros() };
            let whole = Joint {
                twisting: rod.twisting / length,
                bending: rod.bending / length,
                is_curved,
                rest: [edge, edge + 1].map(|side| frames[side].to_material(curvature)),
            };
            if rod.is_whole_after(edge) { whole } else { Joint::default() }
        };
        let mut joints = Vec::from_iter(lengths.iter().enumerate().map(joint));
        let finest = edges.iter().map(|edge| edge.inverse_length).fold(0.0, f64::max);
        let lightest = rod.nodes.iter().map(|&index| node(index).inverse_mass()).fold(0.0, f64::max);

        let (mut pins, last) = ([None; 2], rod.nodes.len() - 1);
        for end in [End::Last, End::First].into_iter().filter(|_| !rod.is_loop) {
            let ([outer, inner], edge) = if end == End::First { ([0, 1], 0) } else { ([last, last - 1], last - 1) };
            let holds = node(rod.nodes[outer]).pinned && !rod.is_broken[edge];
            let is_clamped = node(rod.nodes[inner]).pinned;
            let (own, length) = (edges[edge], half_length(&edges[edge]));
            let [place, joint_place] = if end == End::First { [0, 0] } else { [edges.len(), joints.len()] };
            pins[end as usize] = holds.then_some(rod.nodes[outer] as usize);
            edges.insert(place, Edge { nodes: own.nodes.filter(|_| is_clamped), ..own });
            frames.insert(place, frames[edge]);
            lengths.insert(joint_place, length);
            joints.insert(
                joint_place,
                Joint { twisting: if holds { rod.twisting / length } else { 0.0 }, ..Joint::default() },
            );
        }

        let twist_rate = rod.twist / lengths.iter().sum::<f64>();
        let twists = Vec::from_iter(lengths.iter().map(|length| twist_rate * length));
        let mut wound = 0.0;
        for (frame, twist) in frames[1..].iter_mut().zip(&twists) {
            wound += twist;
            *frame = frame.spun(phase_of(wound));
        }
        let root = [0, 1].map(|index| rod.nodes[index] as usize);
        let state = RodState { root, frames, twists, torques: [Vector::zeros(); 2] };
        Self {
            rows: vec![Row::default(); edges.len()],
            is_passive: !rod.is_loop && pins.contains(&None) && !joints.iter().any(|joint| joint.is_curved),
            edges,
            joints,
            pins,
            is_loop: rod.is_loop,
            bending: rod.bending * finest,
            mobility: lightest * finest * finest,
            tried: state.clone(),
            state,
        }
    }

    /// The frame of each of its own edges, with that one's nodes by their final places.
    pub fn frames(&self) -> impl Iterator<Item = (Frame, [usize; 2])> {
        let own = usize::from(!self.is_loop)..self.edges.len() - 1;
        own.filter_map(|edge| Some((self.state.frames[edge], self.edges[edge].nodes?)))
    }

    /// The places of the frame beyond an end, of the edge that is next to it, and of the joint between.
    fn places_at(&self, end: End) -> [usize; 3] {
        let last = self.edges.len() - 1;
        if end == End::First { [0, 1, 0] } else { [last, last - 1, last - 1] }
    }

    /// Spins the pin at an end right-handedly about the way along the rod, by any number of radians.
    pub fn spin_pin(&mut self, end: End, angle: f64) {
        let [pin, _, joint] = self.places_at(end);
        self.state.frames[pin] = self.state.frames[pin].spun(phase_of(angle));
        self.state.twists[joint] += if end == End::First { -angle } else { angle };
    }

    /// Turns it about any axis, by under half a turn.
    pub fn turn_pin(&mut self, end: End, turn: Turn) {
        let [pin, _, joint] = self.places_at(end);
        let frames = &mut self.state.frames;
        let before = frames[joint].twist_to(frames[joint + 1]);
        frames[pin] = frames[pin].turned(turn);
        self.state.twists[joint] += angle_of(frames[joint].twist_to(frames[joint + 1]) * before.conj());
    }

    /// The angular frequency of a wave that is as long as its turns, in 1/s. Bends steady shorter ones, but a substep must follow this.
    pub(super) fn curling_rate(&self) -> f64 {
        let squares = self.joints.iter().map(|joint| joint.rest[0].norm_squared());
        let mean_square = squares.sum::<f64>() / self.joints.len() as f64;
        mean_square * (self.bending * self.mobility).sqrt()
    }

    /// A bound on the angular frequency at which torque shakes its nodes, beyond what its bends steady, in 1/s.
    pub(super) fn writhing_rate(&self) -> f64 {
        let torques = self.joints.iter().zip(&self.state.twists).map(|(joint, twist)| joint.twisting * twist.abs());
        let excess = torques.fold(0.0, f64::max) - STEADIED * self.bending;
        (8.0 * excess.max(0.0) * self.mobility).sqrt()
    }

    pub(super) fn prepare(&mut self) {
        self.tried.frames.copy_from_slice(&self.state.frames);
        self.tried.twists.copy_from_slice(&self.state.twists);
        self.tried.torques = [Vector::zeros(); 2];
        for (row, two) in self.rows.iter_mut().zip(self.state.frames.windows(2)) {
            row.phase = two[0].twist_to(two[1]);
        }
    }

    /// `share` is this kick's of the frame.
    pub(super) fn find_forces(&mut self, nodes: &Nodes, share: f64) {
        self.follow(nodes);
        self.add_up_torques();
        self.solve_for_spins();
        self.spin();
        self.add_up_torques();
        for end in [End::First, End::Last] {
            let [pin, ..] = self.places_at(end);
            self.tried.torques[end as usize] += self.rows[pin].torque * share;
        }
    }

    /// Transports the frames to the edges as they now are, and measures the twist that this leaves between them.
    fn follow(&mut self, nodes: &Nodes) {
        let RodState { frames, twists, .. } = &mut self.tried;
        for ((edge, row), frame) in self.edges.iter().zip(&mut self.rows).zip(&mut *frames) {
            let Some([from, to]) = edge.nodes else { continue };
            let vector = nodes.position(to) - nodes.position(from);
            let length = vector.norm();
            row.stretch = vector * edge.inverse_length;
            row.inverse_length = if length > 1e-12 { length.recip() } else { 0.0 };
            if row.inverse_length > 0.0 {
                *frame = frame.transported(vector * row.inverse_length);
            }
        }
        for ((row, twist), two) in self.rows.iter_mut().zip(twists).zip(frames.windows(2)) {
            let phase = two[0].twist_to(two[1]);
            *twist += angle_of(phase * row.phase.conj());
            row.phase = phase;
        }
    }

    /// Finds the torque on each edge, and a bound on how fast its spin changes that.
    fn add_up_torques(&mut self) {
        let RodState { frames, twists, .. } = &self.tried;
        self.rows.iter_mut().for_each(|row| (row.torque, row.stiffness) = (Vector::zeros(), 0.0));
        for (index, (joint, twist)) in self.joints.iter().zip(twists).enumerate() {
            let (rows, frames) = (&mut self.rows[index..index + 2], &frames[index..index + 2]);

            // A bent joint passes its torque along the bisector, as a constant-velocity joint does.
            let [before, after] = [frames[0].tangent, frames[1].tangent];
            let (torque, cosine) = (joint.twisting * twist, before.dot(&after));
            let sideways = torque / (1.0 + cosine).max(LEAST_ALIGNMENT);
            rows[0].torque += before * torque + (after - before * cosine) * sideways;
            rows[1].torque -= after * torque + (before - after * cosine) * sideways;
            rows.iter_mut().for_each(|row| row.stiffness += joint.twisting);

            if joint.is_curved {
                let rests = joint.rests(frames);
                let excess = rows[1].stretch - rows[0].stretch - 0.5 * (rests[0] + rests[1]);
                let rest_squared = joint.rest[0].norm_squared();
                let stiffness = 0.5 * joint.bending * (rest_squared + (rest_squared * excess.norm_squared()).sqrt());
                for (row, rest) in rows.iter_mut().zip(rests) {
                    row.torque += rest.cross(&excess) * (0.5 * joint.bending);
                    row.stiffness += stiffness;
                }
            }
        }
    }

    /// By Thomas's algorithm. The first frame and the last do not spin.
    fn solve_for_spins(&mut self) {
        let last = self.rows.len() - 1;
        // Through the forward sweep, `stiffness` becomes the share of the next edge's spin that this one follows.
        (self.rows[0].spin, self.rows[0].stiffness, self.rows[last].spin) = (0.0, 0.0, 0.0);
        for edge in 1..last {
            let (before, row) = (self.rows[edge - 1], &mut self.rows[edge]);
            let coupling = self.joints[edge - 1].twisting;
            let pivot = row.stiffness * (1.0 + REGULARISATION) - coupling * before.stiffness;
            let compliance = if pivot > 0.0 { pivot.recip() } else { 0.0 };
            row.spin = (row.torque.dot(&self.tried.frames[edge].tangent) + coupling * before.spin) * compliance;
            row.stiffness = self.joints[edge].twisting * compliance;
        }
        for edge in (1..last).rev() {
            self.rows[edge].spin += self.rows[edge].stiffness * self.rows[edge + 1].spin;
        }
    }

    fn spin(&mut self) {
        let RodState { frames, twists, .. } = &mut self.tried;
        let mut before = Phase::new(1.0, 0.0);
        for edge in 1..self.rows.len() {
            let own = phase_of(self.rows[edge].spin);
            frames[edge] = frames[edge].spun(own);
            twists[edge - 1] += self.rows[edge].spin - self.rows[edge - 1].spin;
            self.rows[edge - 1].phase *= own * before.conj();
            before = own;
        }
    }

    /// The mean of a joint's curvature at rest, as these frames carry it.
    fn rest_curvature(&self, frames: &[Frame], joint: usize) -> Vector {
        let [before, after] = self.joints[joint].rests(&frames[joint..]);
        0.5 * (before + after)
    }

    /// Gives the nodes the forces that were last found, for `time` in s.
    pub(super) fn push(&self, state: &mut SolverState, time: f64) {
        let pull_after = |edge: usize| match self.joints.get(edge) {
            Some(joint) if joint.is_curved => self.rest_curvature(&self.tried.frames, edge) * joint.bending,
            _ => Vector::zeros(),
        };
        let mut before = Vector::zeros();
        for (index, (edge, row)) in self.edges.iter().zip(&self.rows).enumerate() {
            let after = pull_after(index);
            if let Some([from, to]) = edge.nodes {
                let couple = row.torque.cross(&self.tried.frames[index].tangent) * row.inverse_length;
                let impulse = (couple + (before - after) * edge.inverse_length) * time;
                state.push(to, impulse);
                state.push(from, -impulse);
            }
            before = after;
        }
    }

    /// In J.
    pub(super) fn energy(&self, state: &RodState, positions: &[Vector]) -> f64 {
        let stretch = |edge: usize| {
            let Edge { nodes, inverse_length } = self.edges[edge];
            nodes.map_or(Vector::zeros(), |[from, to]| (positions[to] - positions[from]) * inverse_length)
        };
        let of_joint = |(index, (joint, twist)): (usize, (&Joint, &f64))| {
            let curvature = stretch(index + 1) - stretch(index);
            let excess = curvature - self.rest_curvature(&state.frames, index);
            0.5 * (joint.bending * excess.norm_squared() + joint.twisting * twist * twist)
        };
        self.joints.iter().zip(&state.twists).enumerate().map(of_joint).sum()
    }

    pub(super) fn commit(&mut self) {
        std::mem::swap(&mut self.state, &mut self.tried);
        // A free end keeps a frame beyond it all the same, so that a pin can take hold of it as it is.
        for end in [End::First, End::Last].into_iter().filter(|&end| !self.is_loop && self.pins[end as usize].is_none())
        {
            let [beyond, edge, joint] = self.places_at(end);
            (self.state.frames[beyond], self.state.twists[joint]) = (self.state.frames[edge], 0.0);
        }
    }
}
