//! Ropes and hairs that twist: discrete elastic rods (Bergou et al. 2008), with frames that are transported in time (Bergou et al. 2010).
//!
//! Links keep a rod's length, and this adds a material frame to each. At a joint whose curvature is κ, which is n at rest and
//! turns with the frames, and whose twist is θ, the energy is
//!
//!   ½ k |κ − n|² + ½ c θ²  =  ½ k |κ|²  +  k (½ |n|² − κ·n)  +  ½ c θ².
//!
//! The first term has all that is stiff, and is left to the [bends](super::bending). The other two are plain forces here.

mod frame;
mod strand;

pub use frame::Frame;
use serde::{Deserialize, Serialize};
pub use strand::{End, Rod, Strand};

use super::stability::Resolution;
use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::nodes::Nodes;
use crate::engine::{StepContext, Vector};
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
pub struct Rods(pub Vec<Strand>);

impl Rods {
    fn active(&self) -> impl Iterator<Item = &Strand> {
        self.0.iter().filter(|strand| !strand.is_passive)
    }
}

impl Constraint for Rods {
    type Description = Vec<Rod>;

    fn build(rods: Vec<Rod>, site: &Site) -> Self {
        Self(rods.iter().map(|rod| Strand::new(rod, site)).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        self.active().map(|strand| 10 * strand.state.frames.len()).sum()
    }

    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut Demands) {
        let fastest = self.active().map(Strand::writhing_rate).fold(0.0, f64::max);
        demands.at_least(Resolution::ROUGH.substeps(fastest, usual.settings.seconds));
    }

    fn prepare(&mut self, _: &mut Nodes, _: f64, context: &StepContext, _: &mut Outcome) {
        context.executor.for_each(&mut self.0[..], Strand::prepare);
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        let (nodes, time) = (&*kick.nodes, f64::from(kick.substep.kick_time()));
        let share = time * f64::from(kick.substep.counted) / kick.context.settings.seconds;
        let closes = kick.substep.closes;
        kick.context.executor.for_each(&mut self.0[..], |strand| {
            if closes || !strand.is_passive {
                strand.find_forces(nodes, share);
            }
        });
        // Rods may share nodes, so one thread pushes them.
        self.active().for_each(|strand| strand.push(&mut kick.nodes.state, time));
    }

    fn conclude(&self, nodes: &Nodes, outcome: &mut Outcome, _: &mut [f64]) {
        let energy = |strand: &Strand| strand.energy(&strand.tried, &nodes.next.positions);
        outcome.energy.elastic += self.0.iter().map(energy).sum::<f64>();
    }

    fn commit(&mut self, _: &Nodes) {
        self.0.iter_mut().for_each(Strand::commit);
    }

    fn elastic_energy(&self, positions: &[Vector]) -> f64 {
        self.0.iter().map(|strand| strand.energy(&strand.state, positions)).sum()
    }
}
