//! Everything about an island that changes, in the blueprint's order, for snapshots.

use serde::{Deserialize, Serialize};

use super::energy::Budget;
use super::pace::Pace;
use super::rest::Rest;
use super::{Island, System};
use crate::engine::collide::Hold;
use crate::engine::{Crew, History, Party, Touch, Vector};

/// The physical state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memory {
    positions: Vec<Vector>,
    velocities: Vec<Vector>,
    /// Empty when there is none.
    forces: Vec<Vector>,
    pin_targets: Vec<(usize, Vector)>,
    grab: Option<(usize, Vector)>,
    /// Of each link over the last frame, in N·s.
    impulses: Vec<f64>,
    /// Of each link; empty if none is a beam.
    histories: Vec<History>,
}

/// What the solver has learnt of an island. It can go on without, though not to the same bits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Habits {
    pub(in crate::engine) pace: Pace,
    /// For each group, the error that no number of substeps removes, or zero.
    pub(in crate::engine) excused: Vec<f64>,
    /// `None` until a frame has started it.
    pub(in crate::engine) budget: Option<Budget>,
    pub(in crate::engine) rest: Rest,
    pub(in crate::engine) touches: Vec<Touch>,
    /// Of each body; and the limits' and joints' torques, and then the brakes' slips. They are kept
    /// here only in a snapshot.
    pub(super) holds: Vec<Vec<Hold>>,
    pub(super) torques: Vec<f32>,
}

impl Island {
    pub fn memory(&self) -> Memory {
        let system = &self.system;
        let in_order =
            |values: &[Vector]| system.number.iter().filter_map(|&place| values.get(place as usize).copied()).collect();
        let mut node_at = vec![0; system.count];
        system.number.iter().enumerate().for_each(|(node, &place)| node_at[place as usize] = node);
        Memory {
            positions: in_order(&system.now.positions),
            velocities: in_order(&system.now.velocities),
            forces: in_order(&system.forces),
            pin_targets: system.pins.iter().map(|pin| (node_at[pin.node as usize], pin.target)).collect(),
            grab: system.grab.map(|grab| (node_at[grab.node as usize], grab.target)),
            impulses: self.impulses(),
            histories: self.histories(),
        }
    }

    pub fn habits(&self) -> Habits {
        let System { bodies, limits, skeleton, wheels, .. } = &self.system;
        let holds = bodies.iter().map(|body| body.holds.clone()).collect();
        let torques = limits.iter().map(|limit| limit.torque).chain(skeleton.torques().iter().copied());
        let torques = torques.chain(wheels.iter().map(|wheel| wheel.slip)).collect();
        Habits { holds, torques, ..self.habits.clone() }
    }

    /// Returns `None` if the habits are not of an island like this one. Recall its memory first.
    pub fn adopt(&mut self, mut habits: Habits, exists: impl Fn(Party) -> bool) -> Option<()> {
        let fits = habits.pace.is_valid()
            && habits.excused.len() == self.habits.excused.len()
            && habits.touches.iter().all(|touch| exists(Party::Body(touch.body)) && exists(touch.other));
        fits.then_some(())?;
        self.system.bodies.iter_mut().zip(habits.holds.drain(..)).for_each(|(body, holds)| body.holds = holds);
        let System { limits, skeleton, wheels, .. } = &mut self.system;
        let torques = limits.iter_mut().map(|limit| &mut limit.torque).chain(skeleton.torques_mut());
        let torques = torques.chain(wheels.iter_mut().map(|wheel| &mut wheel.slip));
        torques.zip(habits.torques.drain(..)).for_each(|(torque, saved)| *torque = saved);
        self.habits = habits;
        Some(())
    }

    /// Takes over from the island that this was before it tore. For each of its nodes and links,
    /// the sources give the one that it was, or for a node the one that it was split from.
    pub fn inherit(&mut self, old: &Self, nodes: &[usize], links: &[Option<usize>], crew: Crew) {
        let (memory, each) = (old.memory(), |values: &[Vector]| nodes.iter().map(|&node| values[node]).collect());
        let renumbered =
            |(node, target): (usize, Vector)| (nodes.iter().position(|&source| source == node).unwrap_or(0), target);
        let memory = Memory {
            positions: each(&memory.positions),
            velocities: each(&memory.velocities),
            forces: Vec::new(),
            pin_targets: memory.pin_targets.iter().copied().map(renumbered).collect(),
            grab: memory.grab.map(renumbered),
            impulses: links.iter().map(|link| link.map_or(0.0, |link| memory.impulses[link])).collect(),
            histories: links
                .iter()
                .map(|link| link.and_then(|link| memory.histories.get(link).copied()).unwrap_or_default())
                .collect(),
        };
        self.recall(memory, crew).expect("the sources are of this island");
        // The energy that a rip frees is not known, and contact's features are numbered anew.
        self.adopt(Habits { budget: None, rest: Rest::default(), holds: Vec::new(), ..old.habits() }, |_| true)
            .expect("it has the same groups");
        self.system
            .bodies
            .iter_mut()
            .zip(&old.system.bodies)
            .for_each(|(body, old)| body.ignored.clone_from(&old.ignored));
        self.report = old.report;
    }

    /// Returns `None`, having changed nothing, if the memory is not of an island like this one.
    pub fn recall(&mut self, memory: Memory, crew: Crew) -> Option<()> {
        let count = self.system.count;
        let fits = [memory.positions.len(), memory.velocities.len()] == [count; 2]
            && [0, count].contains(&memory.forces.len())
            && memory.pin_targets.iter().chain(&memory.grab).all(|&(node, _)| node < count)
            && memory.impulses.len() == self.system.links.count();
        fits.then_some(())?;

        for (node, &place) in self.system.number.iter().enumerate() {
            self.system.now.positions[place as usize] = memory.positions[node];
            self.system.now.velocities[place as usize] = memory.velocities[node];
        }
        self.system.forces.clear();
        memory.forces.into_iter().enumerate().for_each(|(node, force)| self.add_force(node, force));
        memory.pin_targets.into_iter().for_each(|(node, target)| self.move_pin(node, target));
        self.grab(memory.grab);
        self.system.survey(crew);
        self.system.links.restore_impulses(|link| memory.impulses[link]);
        self.system
            .beams
            .recall(|link| (memory.impulses[link], memory.histories.get(link).copied().unwrap_or_default()));
        Some(())
    }
}
