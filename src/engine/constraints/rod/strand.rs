//! One rod: laying it in a lane of a batch, and what is done to it between frames.

use serde::{Deserialize, Serialize};

use super::batch::{Batch, End, Tip};
use super::frame::Frame;
use crate::engine::Vector;
use crate::engine::constraints::Site;
use crate::engine::constraints::bending::Bend;
use crate::engine::simd::{Triple, in_lane, set_lane};
use crate::geometry::{Turn, axes_toward};

/// The share of a joint's bending stiffness that is sure to keep its writhing stable, as a torque over that.
const STEADIED: f64 = 0.5;

/// A joint that turns by less than this is straight, in radians.
const STRAIGHT: f64 = 1e-7;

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

/// What a rod carries from frame to frame. This is part of the snapshot format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RodState {
    /// Its first two nodes in the blueprint, by which it is known when its component is built anew.
    pub root: [usize; 2],
    /// Of each edge, and of what holds each end: the tangent and the director.
    pub frames: Vec<[Vector; 2]>,
    /// After each of those, in radians. It may be many turns.
    twists: Vec<f32>,
    /// What it put on the pins at its two ends in the last frame, in N·m.
    torques: [Vector; 2],
}

fn narrowed(both: [Vector; 2]) -> Frame {
    let [tangent, director] = both.map(|axis| Triple::splat((), axis.cast()));
    Frame { tangent, director }
}

impl RodState {
    pub fn turn(&mut self, turn: Turn) {
        self.frames.as_flattened_mut().iter_mut().chain(&mut self.torques).for_each(|own| *own = turn * *own);
    }

    /// Whether it could stand for the other.
    pub fn fits(&self, other: &Self) -> bool {
        let numbers = self.twists.iter().copied().chain(self.torques.map(|torque| torque.cast::<f32>().sum()));
        (self.root, self.frames.len(), self.twists.len()) == (other.root, other.frames.len(), other.twists.len())
            && self.frames.iter().all(|&frame| narrowed(frame).is_valid())
            && numbers.sum::<f32>().is_finite()
    }
}

/// An edge, and the joint after it.
#[derive(Clone, Copy)]
struct Row {
    /// In the blueprint.
    ends: [u32; 2],
    /// At rest, in m. `None` for the frame of a pin that the rod swings about.
    length: Option<f64>,
    frame: Frame,
    joint: Joint,
}

#[derive(Clone, Copy, Default)]
struct Joint {
    /// The length of rod that it stands for, in m.
    length: f64,
    /// In N·m², or zero if it does not resist that.
    twisting: f64,
    bending: f64,
    /// At rest, in the material frame of each edge.
    curvatures: [Vector; 2],
}

/// A rod's rows, before they are put in a batch.
pub struct Layout {
    rows: Vec<Row>,
    /// The pin at each end that holds it, by its place in the blueprint.
    pins: [Option<usize>; 2],
    pub is_passive: bool,
}

impl Layout {
    pub fn row_count(&self) -> usize {
        self.rows.len()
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

    /// With no twist yet.
    pub(super) fn lay_out(&self, site: &Site) -> Layout {
        let node = |index: u32| &site.nodes[index as usize];
        let vector = |ends: [u32; 2]| node(ends[1]).position - node(ends[0]).position;
        let mut rows = Vec::<Row>::new();
        for ends in self.edges() {
            let own = Frame::of_axes(axes_toward(vector(ends), Vector::y()));
            let frame = rows.last().map_or(own, |last| last.frame.transported((), own.tangent));
            rows.push(Row { ends, length: Some(vector(ends).norm()), frame, joint: Joint::default() });
        }
        for edge in 0..rows.len() - 1 {
            let both = [rows[edge], rows[edge + 1]];
            let [before, after] = both.map(|row| vector(row.ends));
            let turn = after.normalize() - before.normalize();
            let is_curved = !self.is_loop && self.bending > 0.0 && turn.norm() > STRAIGHT;
            let curvatures = both.map(|row| if is_curved { row.frame.to_material(turn) } else { Vector::zeros() });
            // Each joint stands for half of each of its edges.
            let cut = Joint { length: 0.5 * (before.norm() + after.norm()), ..Joint::default() };
            let whole = Joint { twisting: self.twisting, bending: self.bending, curvatures, ..cut };
            rows[edge].joint = if self.is_whole_after(edge) { whole } else { cut };
        }

        let (mut pins, last) = ([None; 2], self.nodes.len() - 1);
        for end in [End::Last, End::First].into_iter().filter(|_| !self.is_loop) {
            let ([outer, inner], edge) = if end == End::First { ([0, 1], 0) } else { ([last, last - 1], last - 1) };
            let holds = node(self.nodes[outer]).pinned && !self.is_broken[edge];
            pins[end as usize] = holds.then_some(self.nodes[outer] as usize);
            let (own, twisting) = (rows[edge], if holds { self.twisting } else { 0.0 });
            let joint = Joint { length: 0.5 * vector(own.ends).norm(), twisting, ..Joint::default() };
            let beyond = Row { length: own.length.filter(|_| node(self.nodes[inner]).pinned), ..own };
            if end == End::First {
                rows.insert(0, Row { joint, ..beyond });
            } else {
                rows[edge].joint = joint;
                rows.push(beyond);
            }
        }
        let is_straight = rows.iter().all(|row| row.joint.curvatures[0] == Vector::zeros());
        Layout { is_passive: !self.is_loop && pins.contains(&None) && is_straight, rows, pins }
    }
}

/// A lane of a batch. Its methods are given that.
#[derive(Clone)]
pub struct Strand {
    pub batch: usize,
    lane: usize,
    /// As in its [`RodState`] and its [`Layout`].
    pub root: [usize; 2],
    pub pins: [Option<usize>; 2],
    is_loop: bool,
    /// Of its finest joint: its stiffness against bending in N·m per radian, and 1 over mass × length², in 1/(kg·m²).
    bending: f64,
    mobility: f64,
    /// The angular frequency of a wave that is as long as its turns, in 1/s. Bends steady shorter ones, but a substep must follow this.
    pub curling_rate: f64,
}

impl Strand {
    /// Takes the next lane of the batch that is at `place`.
    pub fn new(rod: &Rod, Layout { rows, pins, .. }: Layout, place: usize, batch: &mut Batch, site: &Site) -> Self {
        let lane = batch.count;
        batch.count += 1;
        let twist_rate = rod.twist / rows.iter().map(|row| row.joint.length).sum::<f64>();
        let mut wound = 0.0_f64;
        for ((row, material), lay) in rows.iter().zip(&mut batch.materials).zip(&mut batch.state.lays) {
            let (joint, [from, to]) = (row.joint, row.ends.map(|end| site.number[end as usize]));
            material.from.set(lane, from);
            material.to.set(lane, to);
            material.inverse_length[lane] = row.length.map_or(0.0, |length| length.recip() as f32);
            if joint.length > 0.0 {
                material.twisting[lane] = (joint.twisting / joint.length) as f32;
                material.bending[lane] = (joint.bending / joint.length) as f32;
            }
            material.rests.iter_mut().zip(joint.curvatures).for_each(|(rest, own)| set_lane(rest, lane, own));
            lay.set_frame(lane, row.frame.spun((), (wound % std::f64::consts::TAU) as f32));
            lay.twist[lane] = (twist_rate * joint.length) as f32;
            wound += twist_rate * joint.length;
        }
        for (is_free, pin) in batch.is_free.iter_mut().zip(pins) {
            is_free[lane] = f32::from(!rod.is_loop && pin.is_none());
        }

        let finest = rows.iter().filter_map(|row| row.length).fold(f64::INFINITY, f64::min).recip();
        let lightest = rod.nodes.iter().map(|&node| site.nodes[node as usize].inverse_mass()).fold(0.0, f64::max);
        let (bending, mobility) = (rod.bending * finest, lightest * finest * finest);
        let squares: f64 = rows.iter().map(|row| row.joint.curvatures[0].norm_squared()).sum();
        let curling_rate = squares / (rows.len() - 1) as f64 * (bending * mobility).sqrt();
        let root = [0, 1].map(|index| rod.nodes[index] as usize);
        Self { batch: place, lane, root, pins, is_loop: rod.is_loop, bending, mobility, curling_rate }
    }

    pub fn state(&self, batch: &Batch) -> RodState {
        let lays = || batch.state.lays.iter();
        let frames = lays().map(|lay| lay.frame::<f32>((), self.lane));
        RodState {
            root: self.root,
            frames: frames.map(|frame| [frame.tangent, frame.director].map(Triple::widened)).collect(),
            twists: lays().map(|lay| lay.twist[self.lane]).collect(),
            torques: [End::First, End::Last].map(|end| self.torque(batch, end)),
        }
    }

    /// It must [fit](RodState::fits).
    pub fn recall(&self, batch: &mut Batch, RodState { frames, twists, torques, .. }: RodState) {
        for (lay, (frame, twist)) in batch.state.lays.iter_mut().zip(frames.into_iter().zip(twists)) {
            lay.set_frame(self.lane, narrowed(frame));
            lay.twist[self.lane] = twist;
        }
        batch.state.torques.iter_mut().zip(torques).for_each(|(own, torque)| set_lane(own, self.lane, torque));
    }

    /// What it put on the pin at an end in the last frame, in N·m.
    pub fn torque(&self, batch: &Batch, end: End) -> Vector {
        in_lane(&batch.state.torques[end as usize], self.lane)
    }

    /// The axes of each of its own edges, with that one's nodes by their final places.
    pub fn frames(&self, batch: &Batch) -> impl Iterator<Item = (Turn, [usize; 2])> {
        (usize::from(!self.is_loop)..batch.materials.len() - 1).map(move |edge| {
            let ends = [&batch.materials[edge].from, &batch.materials[edge].to];
            (batch.state.lays[edge].frame::<f32>((), self.lane).axes(), ends.map(|end| end.node(self.lane) as usize))
        })
    }

    /// Spins the pin at an end right-handedly about the way along the rod, by any number of radians.
    pub fn spin_pin(&self, batch: &mut Batch, end: End, angle: f64) {
        let (Tip { beyond, joint, .. }, lays) = (batch.tip(end), &mut batch.state.lays);
        let spun = lays[beyond].frame((), self.lane).spun((), (angle % std::f64::consts::TAU) as f32);
        lays[beyond].set_frame(self.lane, spun);
        lays[joint].twist[self.lane] += (if end == End::First { -angle } else { angle }) as f32;
    }

    /// Turns it about any axis, by under half a turn.
    pub fn turn_pin(&self, batch: &mut Batch, end: End, turn: Turn) {
        let (Tip { beyond, joint, .. }, lays, lane) = (batch.tip(end), &mut batch.state.lays, self.lane);
        let turned = lays[beyond].frame::<f32>((), lane).turned(turn);
        lays[beyond].set_frame(lane, turned);
        let (own, next) = (lays[joint].frame((), lane), lays[joint + 1].frame((), lane));
        lays[joint].twist[lane] = own.twist_to((), next, lays[joint].twist[lane]);
    }

    /// A bound on the angular frequency at which torque shakes its nodes, beyond what its bends steady, in 1/s.
    pub fn writhing_rate(&self, batch: &Batch) -> f64 {
        let rows = batch.materials.iter().zip(&batch.state.lays);
        let torques = rows.map(|(material, lay)| material.twisting[self.lane] * lay.twist[self.lane].abs());
        let excess = f64::from(torques.fold(0.0, f32::max)) - STEADIED * self.bending;
        (8.0 * excess.max(0.0) * self.mobility).sqrt()
    }
}
