//! Everything about an island that changes, in the blueprint's order, for snapshots.

use super::Island;
use super::energy::Budget;
use super::pace::Pace;
use super::rest::Rest;
use crate::engine::{Crew, Vector};

#[derive(Clone, Debug)]
pub struct Memory {
    pub positions: Vec<Vector>,
    pub velocities: Vec<Vector>,
    /// Empty when there is none.
    pub forces: Vec<Vector>,
    pub pin_targets: Vec<(usize, Vector)>,
    pub grab: Option<(usize, Vector)>,
    /// Of each link over the last frame, in N·s.
    pub impulses: Vec<f64>,
    pub pace: Pace,
    pub budget: Option<Budget>,
    pub rest: Rest,
}

impl Island {
    pub fn memory(&self) -> Memory {
        let system = &self.system;
        let in_order =
            |values: &[Vector]| self.number.iter().filter_map(|&place| values.get(place as usize).copied()).collect();
        let mut node_at = vec![0; self.number.len()];
        self.number.iter().enumerate().for_each(|(node, &place)| node_at[place as usize] = node);
        Memory {
            positions: in_order(&system.now.positions),
            velocities: in_order(&system.now.velocities),
            forces: in_order(&system.forces),
            pin_targets: system.pins.iter().map(|pin| (node_at[pin.node as usize], pin.target)).collect(),
            grab: system.grab.map(|grab| (node_at[grab.node as usize], grab.target)),
            impulses: self.impulses(),
            pace: self.pace.clone(),
            budget: self.budget,
            rest: self.rest,
        }
    }

    /// Returns `None`, having changed nothing, if the memory is not of an island like this one.
    pub fn recall(&mut self, memory: Memory, crew: Crew) -> Option<()> {
        let count = self.number.len();
        let fits = [memory.positions.len(), memory.velocities.len()] == [count; 2]
            && [0, count].contains(&memory.forces.len())
            && memory.pin_targets.iter().chain(&memory.grab).all(|&(node, _)| node < count)
            && memory.impulses.len() == self.system.links.count()
            && memory.pace.excused.len() == self.pace.excused.len()
            && memory.pace.is_valid();
        fits.then_some(())?;

        for (node, &place) in self.number.iter().enumerate() {
            self.system.now.positions[place as usize] = memory.positions[node];
            self.system.now.velocities[place as usize] = memory.velocities[node];
        }
        self.system.forces.clear();
        memory.forces.into_iter().enumerate().for_each(|(node, force)| self.add_force(node, force));
        memory.pin_targets.into_iter().for_each(|(node, target)| self.move_pin(node, target));
        self.grab(memory.grab);
        self.system.links.survey(crew, &self.system.now.positions);
        self.system.links.restore_impulses(|link| memory.impulses[link]);
        (self.pace, self.budget, self.rest) = (memory.pace, memory.budget, memory.rest);
        Some(())
    }
}
