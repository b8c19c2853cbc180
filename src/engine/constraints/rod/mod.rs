//! Ropes and hairs that twist: discrete elastic rods (Bergou et al. 2008), with frames that are transported in time (Bergou et al. 2010).
//!
//! Links keep a rod's length, and this adds a material frame to each. At a joint whose curvature is κ, which is n at rest and
//! turns with the frames, and whose twist is θ, the energy is
//!
//!   ½ k |κ − n|² + ½ c θ²  =  ½ k |κ|²  +  k (½ |n|² − κ·n)  +  ½ c θ².
//!
//! The first term has all that is stiff, and its force is that of [bends](super::bending). The other two are plain forces. The energy
//! is taken whole, since in a curl those terms nearly cancel.

mod frame;
mod strand;

pub use frame::Frame;
use serde::{Deserialize, Serialize};
pub use strand::{End, Rod, Strand};

use super::bending::Bends;
use super::stability::Resolution;
use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::nodes::Nodes;
use crate::engine::{Executor, StepContext, Vector};
use crate::geometry::Turn;

/// What a rod carries from frame to frame. This is part of the snapshot format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RodState {
    /// Its first two nodes in the blueprint, by which it is known when its component is built anew.
    pub root: [usize; 2],
    /// Of each edge, and of what holds each end.
    pub frames: Vec<Frame>,
    /// Between each two of those, in radians. It may be many turns.
    pub twists: Vec<f64>,
    /// What it put on the pins at its two ends in the last frame, in N·m.
    pub torques: [Vector; 2],
}

impl RodState {
    pub fn turn(&mut self, turn: Turn) {
        self.frames.iter_mut().for_each(|frame| *frame = frame.turned(turn));
        self.torques = self.torques.map(|torque| turn * torque);
    }

    /// Whether it could stand for the other.
    pub fn fits(&self, other: &Self) -> bool {
        let numbers = self.twists.iter().copied().chain(self.torques.map(|torque| torque.sum()));
        (self.root, self.frames.len(), self.twists.len()) == (other.root, other.frames.len(), other.twists.len())
            && self.frames.iter().all(|frame| frame.is_valid())
            && numbers.sum::<f64>().is_finite()
    }
}

#[derive(Clone)]
pub struct Rods {
    pub strands: Vec<Strand>,
    bends: Bends,
    /// The most of any one's [`Strand::curling_rate`], in 1/s.
    curling_rate: f64,
}

impl Rods {
    fn active(&self) -> impl Iterator<Item = &Strand> {
        self.strands.iter().filter(|strand| !strand.is_passive)
    }
}

impl Constraint for Rods {
    type Description = Vec<Rod>;

    fn build(rods: Vec<Rod>, site: &Site) -> Self {
        let bends = rods.iter().flat_map(|rod| rod.bends(|node| site.nodes[node as usize].position)).collect();
        let strands = Vec::from_iter(rods.iter().map(|rod| Strand::new(rod, site)));
        let curling_rate = strands.iter().map(Strand::curling_rate).fold(0.0, f64::max);
        Self { strands, bends: Bends::build(bends, site), curling_rate }
    }

    fn is_empty(&self) -> bool {
        self.strands.is_empty()
    }

    fn cost(&self) -> usize {
        self.bends.cost() + self.active().map(|strand| 10 * strand.state.frames.len()).sum::<usize>()
    }

    fn reach(&self) -> usize {
        self.bends.reach()
    }

    fn measure(&mut self, positions: &[Vector], progress: f64, executor: Executor) {
        self.bends.measure(positions, progress, executor);
    }

    fn stable_substeps(&self, seconds: f64) -> f64 {
        self.bends.stable_substeps(seconds).max(Resolution::CURL.substeps(self.curling_rate, seconds))
    }

    fn demand(&self, nodes: &Nodes, usual: &StepContext, demands: &mut Demands) {
        self.bends.demand(nodes, usual, demands);
        demands.at_least(self.stable_substeps(usual.settings.seconds));
        let fastest = self.active().map(Strand::writhing_rate).fold(0.0, f64::max);
        demands.at_least(Resolution::ROUGH.substeps(fastest, usual.settings.seconds));
    }

    fn prepare(&mut self, _: &mut Nodes, duration: f64, context: &StepContext, _: &mut Outcome) {
        let shortfall = Resolution::CURL.substeps(self.curling_rate, duration).max(1.0);
        self.bends.softening = (shortfall * shortfall).recip();
        context.executor.for_each(&mut self.strands[..], Strand::prepare);
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        self.bends.apply_forces(kick);
        let (nodes, time) = (&*kick.nodes, self.bends.softening * f64::from(kick.substep.kick_time()));
        let share = time * f64::from(kick.substep.counted) / kick.context.settings.seconds;
        let closes = kick.substep.closes;
        kick.context.executor.for_each(&mut self.strands[..], |strand| {
            if closes || !strand.is_passive {
                strand.find_forces(nodes, share);
            }
        });
        // Rods may share nodes, so one thread pushes them.
        self.active().for_each(|strand| strand.push(&mut kick.nodes.state, time));
    }

    fn solve_implicitly(&mut self, kick: &mut Kick) {
        self.bends.solve_implicitly(kick);
    }

    fn conclude(&self, nodes: &Nodes, outcome: &mut Outcome, _: &mut [f64]) {
        let energy = |strand: &Strand| strand.energy(&strand.tried, &nodes.next.positions);
        outcome.energy.elastic += self.strands.iter().map(energy).sum::<f64>();
    }

    fn commit(&mut self, _: &Nodes) {
        self.strands.iter_mut().for_each(Strand::commit);
    }

    fn elastic_energy(&self, positions: &[Vector]) -> f64 {
        self.strands.iter().map(|strand| strand.energy(&strand.state, positions)).sum()
    }

    fn add_reactions(&self, nodes: &Nodes, seconds: f64, impulses: &mut [Vector]) {
        self.bends.add_reactions(nodes, seconds, impulses);
    }
}
