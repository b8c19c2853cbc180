//! What happened in the steps of one call. The engine knows only the last.

use super::{ColliderId, Event, NodeId};
use crate::engine::Touch;
use crate::geometry::Vector;

/// An impulse in N·s, and its moment about the world's origin in N·m·s. Unlike what it acts on, that point stays put
/// from step to step, so these can be added up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Push {
    pub impulse: Vector,
    pub moment: Vector,
}

impl Push {
    pub fn at(point: Vector, impulse: Vector) -> Self {
        Self { impulse, moment: point.cross(&impulse) }
    }

    pub fn of_couple(moment: Vector) -> Self {
        Self { impulse: Vector::zeros(), moment }
    }

    pub fn and(self, other: Self) -> Self {
        Self { impulse: self.impulse + other.impulse, moment: self.moment + other.moment }
    }
}

/// The events, the meetings and the partings of the last step, which the caller may act on before the next.
pub type News = (Vec<Event>, Vec<Touch>, Vec<Touch>);

#[derive(Clone, Debug, Default)]
pub struct EventBuffer {
    pub events: Journal<Event>,
    /// The touches that began and those that ended, with their bodies and colliders by serial number.
    pub meetings: Journal<Touch>,
    pub partings: Journal<Touch>,
    /// Both in order of id.
    pub colliders: Vec<(ColliderId, Push)>,
    pub pins: Vec<(NodeId, Push)>,
    /// Whether the last step's impulses are this call's, and are not yet in those two.
    pub stepped: bool,
    /// Whether the caller is between the steps of an advance, and so is told of the last one alone.
    pub between_steps: bool,
}

impl EventBuffer {
    /// As if the last call had taken one step.
    pub fn after((events, meetings, partings): News) -> Self {
        Self {
            events: Journal::of(events),
            meetings: Journal::of(meetings),
            partings: Journal::of(partings),
            stepped: true,
            ..Self::default()
        }
    }

    pub fn news(&self) -> News {
        (self.events.last_step().into(), self.meetings.last_step().into(), self.partings.last_step().into())
    }

    pub fn open_call(&mut self) {
        (self.stepped, self.between_steps) = (false, false);
        self.colliders.clear();
        self.pins.clear();
        self.events.open_call();
        self.meetings.open_call();
        self.partings.open_call();
    }

    pub fn open_step(&mut self) {
        self.events.open_step();
        self.meetings.open_step();
        self.partings.open_step();
    }

    /// What is to be told of one of its journals.
    pub fn read<'a, T>(&self, journal: &'a Journal<T>) -> &'a [T] {
        &journal.items[if self.between_steps { journal.step } else { journal.call }..]
    }

    /// What is to be told of one of its sums, given the `last` step's part.
    pub fn total<K: Ord + Copy>(&self, sums: &[(K, Push)], key: K, last: Push) -> Push {
        let earlier = sums.binary_search_by_key(&key, |own| own.0).ok().filter(|_| !self.between_steps);
        let earlier = earlier.map(|place| sums[place].1).unwrap_or_default();
        if self.stepped || self.between_steps { earlier.and(last) } else { earlier }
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
        Self::of(Vec::new())
    }
}

impl<T> Journal<T> {
    fn of(items: Vec<T>) -> Self {
        Self { items, call: 0, step: 0 }
    }

    fn last_step(&self) -> &[T] {
        &self.items[self.step..]
    }

    pub fn last_step_mut(&mut self) -> &mut [T] {
        &mut self.items[self.step..]
    }

    fn open_call(&mut self) {
        self.items.drain(..self.step);
        (self.call, self.step) = (self.items.len(), 0);
    }

    fn open_step(&mut self) {
        self.step = self.items.len();
    }
}
