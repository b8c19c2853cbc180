//! The pairs between a body and one other thing, and how they are found.

use std::ops::Range;

use super::collider::Collider;
use super::detect::{Couple, Detector, TOUCHING_KINDS};
use super::flight::Posed;
use super::gap::{Four, Meeting};
use super::pair::{Grip, Key, Pair, Point, Progress, Terms};
use crate::engine::{Party, Vector};

/// Strides that are spent on showing that a couple stays apart.
const STRIDES: u32 = 3;

/// Features of one island that start nearer than they would touch may come to this share of that
/// distance. If it is under the second share of their radius, they never touch.
const CROWDED: (f64, f64) = (0.8, 0.5);

#[derive(Clone)]
pub struct Encounter {
    /// The body's place among those that are stepped together, and then the other's, which is the
    /// same for a collider.
    pub members: [usize; 2],
    pub terms: Terms,
    pub pairs: Vec<Pair>,
}

/// A pair that was in contact.
pub type Recollection = (Key, Grip, Progress);

/// The points of the bodies, and after them those of colliders that some pair uses.
#[derive(Clone, Default)]
pub struct Points {
    pub all: Vec<Point>,
    /// Recently added ones, by collider and point, so that neighbouring pairs share them.
    recent: Vec<([u32; 2], u32)>,
}

impl Points {
    const RECENT: usize = 128;

    pub fn clear(&mut self) {
        self.all.clear();
        self.recent.clear();
    }

    fn of_collider(&mut self, name: [u32; 2], point: impl FnOnce() -> Point) -> u32 {
        self.recent.resize(Self::RECENT, ([u32::MAX; 2], 0));
        let slot = &mut self.recent[name[1] as usize % Self::RECENT];
        if slot.0 != name {
            *slot = (name, self.all.len() as u32);
            self.all.push(point());
        }
        slot.1
    }
}

/// What the other side of an encounter is.
#[derive(Clone, Copy)]
pub enum Other<'a> {
    /// `first_point` is its place in [`Points`]. It is `joined` if it is in the same island.
    Body { first_point: u32, joined: bool },
    /// Its nodes are `swept` if they could pierce it, and are otherwise left to the nodes' own pass.
    Collider { index: u32, collider: &'a Collider, swept: bool },
}

/// Finds an encounter's pairs for a stretch of the frame.
pub struct Search<'a> {
    pub hulls: [Posed<'a>; 2],
    pub party: Party,
    pub other: Other<'a>,
    /// The body's place in `points`.
    pub first_point: u32,
    pub points: &'a mut Points,
    /// In s from the start of the frame.
    pub times: Range<f64>,
    /// Of a substep, in s.
    pub duration: f64,
    /// In order of key.
    pub memory: &'a [Recollection],
    /// If the frame is just starting, the share of their depth that remembered pairs are excused.
    pub forgiven: Option<f64>,
}

impl Search<'_> {
    pub fn run(mut self, detector: &mut Detector, pairs: &mut Vec<Pair>) {
        let hulls = self.hulls;
        pairs.clear();
        let visit = |couple: Couple| pairs.extend(self.pair(couple));
        if std::ptr::eq(hulls[0].flight, hulls[1].flight) {
            detector.within(hulls[0], visit);
        } else {
            detector.between(hulls, &TOUCHING_KINDS, visit);
        }
    }

    /// `None` if they cannot touch in this stretch.
    fn pair(&mut self, couple: Couple) -> Option<Pair> {
        let (meeting, places) = couple.arranged();
        let mut radius = couple.radius();
        if let Other::Collider { collider, swept, .. } = self.other
            && collider.is_solid()
            && couple.features[0].is_point()
        {
            // Only a backstop: at half the radius, it leaves slow nodes to their own pass.
            radius *= swept.then_some(0.5)?;
        }
        let paths = places.map(|(side, point)| &self.hulls[side].flight.paths[point as usize]);
        let expected = paths.map(|path| path.at(self.times.start));
        let steps = paths.map(|path| path.velocity * (self.times.end - self.times.start));
        let points =
            places.map(|(side, point)| self.body_point(side, point).map(|index| &self.points.all[index as usize]));
        let positions = [0, 1, 2, 3].map(|index| points[index].map_or(expected[index], |point| point.position));

        let key = Key { other: self.party, kinds: couple.kinds as u8, indices: couple.indices };
        let recalled = self.memory.binary_search_by_key(&key, |recollection| recollection.0).ok();
        let (mut grip, progress) =
            recalled.map(|index| (self.memory[index].1, self.memory[index].2)).unwrap_or_default();
        let gap = meeting.gap(&positions, grip.normal);
        let (mut nearest, margin) = (gap, self.hulls[0].flight.margin + self.hulls[1].flight.margin);
        let share = meeting.approach(&expected, &steps, &mut nearest, radius + margin, STRIDES)?;
        grip.normal = if share > 0.0 { nearest.normal } else { gap.normal };

        let pinned = points.map(|point| point.map(|point| point.inverse_mass == 0.0));
        if is_hopeless(meeting, &positions, pinned, radius) {
            return None;
        }
        if let Other::Body { joined: true, .. } = self.other {
            let rest = places.map(|(side, point)| self.hulls[side].hull.rest[point as usize]);
            let at_rest = meeting.gap(&rest, Vector::zeros()).distance;
            if at_rest < 0.99 * radius {
                radius = (at_rest > CROWDED.1 * radius).then_some(CROWDED.0 * at_rest)?;
            }
        }
        if let Some(forgiven) = self.forgiven.or(recalled.is_none().then_some(0.0)) {
            // Skins are fitted anew for each frame, so some overlap may be no motion's doing.
            grip.depth *= 1.0 - forgiven;
            grip.excused = (radius - gap.distance - grip.depth).max(0.0);
        }
        let earliest = self.times.start + share * (self.times.end - self.times.start);
        let points =
            places.map(|(side, point)| self.body_point(side, point).unwrap_or_else(|| self.collider_point(point)));
        let first_radius = couple.features[places[0].0].radius;
        Some(Pair { key, meeting, points, earliest, radius, first_radius, grip, progress })
    }

    /// Its place in [`Points`], unless it is a collider's.
    fn body_point(&self, side: usize, point: u32) -> Option<u32> {
        match (side, self.other) {
            (0, _) => Some(self.first_point + point),
            (_, Other::Body { first_point, .. }) => Some(first_point + point),
            (_, Other::Collider { .. }) => None,
        }
    }

    fn collider_point(&mut self, point: u32) -> u32 {
        let index = if let Other::Collider { index, .. } = self.other { index } else { u32::MAX };
        let path = self.hulls[1].flight.paths[point as usize];
        let (position, step) = (path.at(self.times.start), path.velocity * self.duration);
        self.points.of_collider([index, point], || Point { position, step, last_step: step, ..Point::default() })
    }
}

/// Whether a pin holds one feature within the other, which cannot move either. So it is with a
/// flag that is pinned to its pole. `pinned` is `None` for a collider's points.
fn is_hopeless(meeting: Meeting, positions: &Four, pinned: Four<Option<bool>>, radius: f64) -> bool {
    (0..4).filter(|&pin| pinned[pin] == Some(true)).any(|pin| {
        let beside_pin = |index: usize| meeting.is_in_first(index) == meeting.is_in_first(pin);
        let pin_alone = [0, 1, 2, 3].map(|index| positions[if beside_pin(index) { pin } else { index }]);
        (0..4).all(|index| beside_pin(index) || pinned[index] != Some(false))
            && meeting.gap(&pin_alone, Vector::zeros()).distance < radius
    })
}
