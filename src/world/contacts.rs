//! What touched what.

use nalgebra::{Point3, Unit, Vector3};

use super::event_buffer::Journal;
use super::{Body, Collider, World};
use crate::engine::{Party, Touch};
use crate::shapes::Roster;

/// Something that can be touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Thing<'a> {
    /// A body.
    Body(Body<'a>),
    /// A collider.
    Collider(Collider<'a>),
}

/// All the contact between a body and one other thing during a step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Contact<'a> {
    /// Of two bodies, the one that comes first in the world.
    pub body: Body<'a>,
    /// What it touched, which may be itself.
    pub other: Thing<'a>,
    /// The centre of pressure, in m.
    pub point: Point3<f64>,
    /// The mean normal, from the other toward the body.
    pub normal: Unit<Vector3<f64>>,
    /// The mean force on the body, friction included, in N. The other feels the opposite.
    pub force: Vector3<f64>,
    /// Whether they did not touch in the step before. After an advance, read [`World::new_contacts`] instead.
    pub began: bool,
}

impl World {
    /// What touched in the last step. A sleeping body goes on reporting its last contacts.
    ///
    /// ```
    /// let mut world = sinew::World::new(&sinew::Rig::from_json(r#"{
    ///     "colliders": [{ "type": "plane" }],
    ///     "bodies": [{ "type": "box", "mass": 10, "position": [0, 0.5, 0] }]
    /// }"#)?)?;
    /// for _ in 0..10 {
    ///     world.step()?;
    /// }
    /// let weight: f64 = world.contacts().map(|contact| contact.force.y).sum();
    /// assert!((weight - 98.1).abs() < 0.1);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn contacts(&self) -> impl Iterator<Item = Contact<'_>> {
        self.simulation.components.iter().flat_map(|component| component.touches()).map(|touch| self.contact(touch))
    }

    /// The contacts that began in the last [`World::step`], or in any step of the last [`World::advance`], as each was in
    /// its first step. So a game sees each impact once, at any frame rate. Those of what has since been removed are left out.
    pub fn new_contacts(&self) -> impl Iterator<Item = Contact<'_>> {
        self.told(&self.event_buffer.meetings)
    }

    /// The contacts that ended in the last [`World::step`], or in any step of the last [`World::advance`], as each was in its
    /// last step. Those of what has been removed are left out, and a body that falls asleep ends none.
    pub fn ended_contacts(&self) -> impl Iterator<Item = Contact<'_>> {
        self.told(&self.event_buffer.partings)
    }

    fn told<'a>(&'a self, journal: &'a Journal<Touch>) -> impl Iterator<Item = Contact<'a>> {
        let place = |serials: &[u32], serial| serials.binary_search(&serial).ok().map(|index| index as u32);
        let touches = self.event_buffer.read(journal).iter();
        touches.filter_map(move |touch| Some(self.contact(&renumbered(touch, &self.scene.roster, place)?)))
    }

    /// Enters those that began or ended in the last step in the event buffer.
    pub(super) fn note_touches(&mut self) {
        let by_serial =
            |touch: &Touch| renumbered(touch, &self.scene.roster, |serials, index| Some(serials[index as usize]));
        for component in &self.simulation.components {
            let began = component.touches().iter().filter(|touch| touch.began);
            self.event_buffer.meetings.items.extend(began.filter_map(by_serial));
            self.event_buffer.partings.items.extend(component.ended_touches().filter_map(by_serial));
        }
    }

    fn contact(&self, touch: &Touch) -> Contact<'_> {
        Contact {
            body: self.body_at(touch.body),
            other: match touch.other {
                Party::Body(index) => Thing::Body(self.body_at(index)),
                Party::Collider(index) => Thing::Collider(self.collider_at(index as usize)),
            },
            point: touch.point.into(),
            normal: Unit::new_unchecked(touch.normal),
            force: touch.force,
            began: touch.began,
        }
    }
}

/// `number` is given the serial numbers of a party's kind, and its old number.
fn renumbered(touch: &Touch, roster: &Roster, number: impl Fn(&[u32], u32) -> Option<u32>) -> Option<Touch> {
    let other = match touch.other {
        Party::Body(old) => Party::Body(number(&roster.bodies, old)?),
        Party::Collider(old) => Party::Collider(number(&roster.colliders, old)?),
    };
    Some(Touch { body: number(&roster.bodies, touch.body)?, other, ..*touch })
}
