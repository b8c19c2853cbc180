//! Everything about an island that changes, in the blueprint's order, for snapshots.

use serde::{Deserialize, Serialize};

use super::energy::Budget;
use super::pace::Pace;
use super::rest::Rest;
use super::{Arrival, Island, System};
use crate::engine::collide::Hold;
use crate::engine::{Crew, History, Party, Touch, Vector};
use crate::geometry::Pose;

/// What a node or a link goes on from: one of several islands, and a place in that.
pub type Source = Option<(usize, usize)>;

/// The physical state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memory {
    positions: Vec<Vector>,
    velocities: Vec<Vector>,
    arrival: Arrival,
    grabs: Vec<(usize, Vector)>,
    /// Of the last frame that was stepped: its length in s, and each link's impulse in N·s.
    seconds: f64,
    impulses: Vec<f64>,
    /// Of each link; empty if none is a beam or has been winched.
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
    /// Of each body; and the limits' and joints' torques, the brakes' slips and the cells' impulses. They are kept
    /// here only in a snapshot.
    pub(super) holds: Vec<Vec<Hold>>,
    pub(super) torques: Vec<f32>,
}

impl Island {
    pub fn memory(&self) -> Memory {
        let system = &self.system;
        let in_order = |values: &[Vector]| system.number.iter().map(|&place| values[place as usize]).collect();
        let node_at = |place: u32| system.number.iter().position(|&own| own == place);
        Memory {
            positions: in_order(&system.now.positions),
            velocities: in_order(&system.now.velocities),
            arrival: self.arrival,
            grabs: system.grabs.iter().filter_map(|grab| Some((node_at(grab.node)?, grab.target))).collect(),
            seconds: self.seconds,
            impulses: self.impulses(),
            histories: self.histories(),
        }
    }

    pub fn habits(&self) -> Habits {
        let System { bodies, limits, skeleton, wheels, cells, .. } = &self.system;
        let holds = bodies.iter().map(|body| body.holds.clone()).collect();
        let torques = limits.iter().map(|limit| limit.torque).chain(skeleton.torques().iter().copied());
        let torques = torques.chain(wheels.iter().map(|wheel| wheel.slip)).chain(cells.impulses()).collect();
        Habits { holds, torques, ..self.habits.clone() }
    }

    /// Returns `None` if the habits are not of an island like this one. Recall its memory first.
    pub fn adopt(&mut self, mut habits: Habits, exists: impl Fn(Party) -> bool) -> Option<()> {
        let fits = habits.pace.is_valid()
            && habits.excused.len() == self.habits.excused.len()
            && habits.touches.iter().all(|touch| exists(Party::Body(touch.body)) && exists(touch.other));
        fits.then_some(())?;
        self.system.bodies.iter_mut().zip(habits.holds.drain(..)).for_each(|(body, holds)| body.holds = holds);
        let System { limits, skeleton, wheels, cells, .. } = &mut self.system;
        let torques = limits.iter_mut().map(|limit| &mut limit.torque).chain(skeleton.torques_mut());
        let torques = torques.chain(wheels.iter_mut().map(|wheel| &mut wheel.slip)).chain(cells.impulses_mut());
        torques.zip(habits.torques.drain(..)).for_each(|(torque, saved)| *torque = saved);
        self.habits = habits;
        Some(())
    }

    /// Takes over from the islands that its bodies were in. A node or a link that has no source stays as it was built.
    pub fn inherit(&mut self, old: &[&Self], nodes: &[Source], links: &[Source], crew: Crew) {
        let (mut theirs, mut own) = (Vec::from_iter(old.iter().map(|island| island.memory())), self.memory());
        for (node, (from, was)) in nodes.iter().enumerate().filter_map(|(node, &source)| Some((node, source?))) {
            (own.positions[node], own.velocities[node]) = (theirs[from].positions[was], theirs[from].velocities[was]);
            // A rip makes two nodes of one, and the hand keeps the first.
            if let Some(grab) = theirs[from].grabs.iter().position(|grab| grab.0 == was) {
                own.grabs.push((node, theirs[from].grabs.remove(grab).1));
            }
        }
        own.seconds = theirs.iter().map(|memory| memory.seconds).reduce(f64::min).unwrap_or(own.seconds);
        own.histories.resize(links.len(), History::default());
        for (link, (from, was)) in links.iter().enumerate().filter_map(|(link, &source)| Some((link, source?))) {
            own.impulses[link] = theirs[from].impulses[was] * (own.seconds / theirs[from].seconds);
            own.histories[link] = theirs[from].histories.get(was).copied().unwrap_or_default();
        }
        if nodes.iter().all(Option::is_some) {
            own.arrival = old.iter().map(|island| island.arrival).max().unwrap_or(Arrival::New);
        }
        self.recall(own, crew).expect("the memory is its own");

        // The energy that the change frees is not known, and contact's features may be numbered anew.
        let is_own = |id: u32| self.system.bodies.iter().any(|body| body.id == id);
        let mut touches =
            Vec::from_iter(old.iter().flat_map(|old| old.touches()).copied().filter(|own| is_own(own.body)));
        touches.sort_by_key(|touch| (touch.body, touch.other));
        let pace = old.iter().map(|island| island.habits.pace).reduce(Pace::and).unwrap_or_default();
        let mut habits = Habits { pace, touches, ..self.habits.clone() };
        if let [old] = old
            && old.system.bodies.iter().map(|body| body.id).eq(self.system.bodies.iter().map(|body| body.id))
        {
            habits.torques = old.habits().torques;
            habits.excused.iter_mut().zip(&old.habits.excused).for_each(|(excused, old)| *excused = *old);
            self.system
                .bodies
                .iter_mut()
                .zip(&old.system.bodies)
                .for_each(|(own, old)| own.ignored.clone_from(&old.ignored));
            self.report = old.report;
        }
        self.adopt(habits, |_| true).expect("the habits are its own");
    }

    /// Moves some of its bodies at once, and turns their motion with them.
    pub(in crate::engine) fn teleport(&mut self, moves: impl Fn(u32) -> bool, movement: Pose, crew: Crew) {
        let (mut memory, moved) = (self.memory(), |point: Vector| movement.transform_point(&point.into()).coords);
        for body in self.system.bodies.iter_mut().filter(|body| moves(body.id)) {
            for node in body.nodes.clone() {
                memory.positions[node] = moved(memory.positions[node]);
                memory.velocities[node] = movement * memory.velocities[node];
            }
            memory.grabs.iter_mut().filter(|grab| body.nodes.contains(&grab.0)).for_each(|grab| grab.1 = moved(grab.1));
            body.holds.iter_mut().for_each(|hold| hold.1.turn(movement.rotation));
        }
        self.recall(memory, crew).expect("the memory is its own");
        self.arrive(Arrival::Moved);
    }

    /// Puts the nodes from `first` on at these positions, with these velocities.
    pub fn put(&mut self, first: usize, motions: impl IntoIterator<Item = [Vector; 2]>, crew: Crew) {
        let mut memory = self.memory();
        for (node, [position, velocity]) in (first..).zip(motions) {
            (memory.positions[node], memory.velocities[node]) = (position, velocity);
        }
        self.recall(memory, crew).expect("the memory is its own");
    }

    /// As [`Simulation::rearrange`](crate::engine::Simulation::rearrange).
    pub(in crate::engine) fn renumber(&mut self, renumber: impl Fn(Party) -> Option<Party>) {
        let body = |id: u32| if let Some(Party::Body(id)) = renumber(Party::Body(id)) { Some(id) } else { None };
        for own in &mut self.system.bodies {
            own.id = body(own.id).unwrap_or(u32::MAX);
            own.holds.retain_mut(|(key, _)| renumber(key.other).map(|other| key.other = other).is_some());
        }
        self.habits.touches.retain_mut(|touch| {
            body(touch.body).zip(renumber(touch.other)).map(|both| (touch.body, touch.other) = both).is_some()
        });
    }

    /// Returns `None`, having changed nothing, if the memory is not of an island like this one.
    pub fn recall(&mut self, memory: Memory, crew: Crew) -> Option<()> {
        let (count, links) = (self.system.count, self.system.links.count());
        let vectors = memory.positions.iter().chain(&memory.velocities).chain(memory.grabs.iter().map(|grab| &grab.1));
        let of_links =
            memory.histories.iter().flat_map(|own| [own.set, own.extension]).chain(memory.impulses.iter().copied());
        let fits = [memory.positions.len(), memory.velocities.len()] == [count; 2]
            && memory.grabs.iter().all(|grab| grab.0 < count)
            && (1e-9..=1e9).contains(&memory.seconds)
            && memory.impulses.len() == links
            && [0, links].contains(&memory.histories.len())
            && vectors.map(Vector::sum).chain(of_links).sum::<f64>().is_finite();
        fits.then_some(())?;

        let system = &mut self.system;
        for (node, &place) in system.number.iter().enumerate() {
            system.now.positions[place as usize] = memory.positions[node];
            system.now.velocities[place as usize] = memory.velocities[node];
        }
        system.hold_pins();
        for (link, history) in memory.histories.iter().enumerate() {
            if history.extension != 0.0 && !system.beams.has(link) {
                system.links.restore_extension(link, history.extension);
            }
        }
        system.survey(crew);
        system.links.restore_impulses(|link| memory.impulses[link]);
        system.beams.recall(|link| (memory.impulses[link], memory.histories.get(link).copied().unwrap_or_default()));
        system.grabs.clear();
        memory.grabs.into_iter().for_each(|(node, target)| self.grab(node, target));
        (self.seconds, self.arrival) = (memory.seconds, memory.arrival);
        Some(())
    }
}
