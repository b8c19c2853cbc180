//! What happened in the steps of one call. The engine knows only the last.

use super::{ColliderId, Event, NodeId};
use crate::engine::Touch;
use crate::geometry::Vector;

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub events: Journal<Event>,
    /// The touches that began, with their bodies and colliders by serial number.
    pub meetings: Journal<Touch>,
    /// Both in order of id: the impulse and the angular impulse; and the impulse.
    pub colliders: Vec<(ColliderId, [Vector; 2])>,
    pub pins: Vec<(NodeId, Vector)>,
    /// Whether the last step's impulses are this call's, and are not yet in those two.
    pub stepped: bool,
    /// Whether the caller is between the steps of an advance, and so is told of the last one alone.
    pub between_steps: bool,
}

impl Ledger {
    pub fn open_call(&mut self) {
        (self.stepped, self.between_steps) = (false, false);
        self.colliders.clear();
        self.pins.clear();
        self.events.open_call();
        self.meetings.open_call();
    }

    pub fn open_step(&mut self) {
        self.events.open_step();
        self.meetings.open_step();
    }

    /// What is to be told of one of its journals.
    pub fn read<'a, T>(&self, journal: &'a Journal<T>) -> &'a [T] {
        &journal.items[if self.between_steps { journal.step } else { journal.call }..]
    }

    /// What is to be told of one of its sums, given the `last` step's part: the parts to add up.
    pub fn parts<K: Ord + Copy, V: Copy>(&self, sums: &[(K, V)], key: K, last: V) -> impl Iterator<Item = V> {
        let earlier = sums.binary_search_by_key(&key, |own| own.0).ok().filter(|_| !self.between_steps);
        earlier.map(|place| sums[place].1).into_iter().chain((self.stepped || self.between_steps).then_some(last))
    }
}

/// The items of a call, and those of the last step even if an earlier call took it.
#[derive(Clone, Debug)]
pub struct Journal<T> {
    pub items: Vec<T>,
    /// Where each of those starts.
    call: usize,
    step: usize,
}

impl<T> Default for Journal<T> {
    fn default() -> Self {
        Self { items: Vec::new(), call: 0, step: 0 }
    }
}

impl<T> Journal<T> {
    fn open_call(&mut self) {
        self.items.drain(..self.step);
        (self.call, self.step) = (self.items.len(), 0);
    }

    fn open_step(&mut self) {
        self.step = self.items.len();
    }
}
