//! All the contact between a body and one other thing.

use crate::engine::collision::{Carrier, Shapes, Tally};
use crate::engine::{StepContext, Surface, Vector};

/// What the contacts between a body and one other thing have in common, and what they did.
#[derive(Clone, Copy, Debug)]
pub struct Manifold {
    pub shapes: [u32; 2],
    pub surface: Surface,
    /// A collider's, in rad/s.
    pub spin: Vector,
    pub tally: Tally,
    /// Whether any of its contacts came so deep that features may have crossed.
    pub was_forced: bool,
}

#[derive(Default)]
pub struct Manifolds {
    pub all: Vec<Manifold>,
    /// Of each member, the other shape of each that it is first in, and its place.
    of_members: Vec<Vec<(u32, u32)>>,
}

impl Manifolds {
    pub fn clear(&mut self, members: usize) {
        self.all.clear();
        self.of_members.resize(members, Vec::new());
        self.of_members.iter_mut().for_each(Vec::clear);
    }

    /// Finds or starts the one between two shapes.
    pub fn between(
        &mut self,
        both @ [first, second]: [u32; 2],
        shapes: &Shapes,
        components: &[impl Carrier],
        context: &StepContext,
    ) -> u32 {
        if let Some(&(_, place)) = self.of_members[first as usize].iter().find(|own| own.0 == second) {
            return place;
        }
        let body = |shape: u32| shapes.members[shape as usize].of(components);
        let (surface, spin) = match shapes.collider(second).map(|index| &context.colliders[index]) {
            Some(collider) => (collider.surface, collider.spin),
            None => (body(second).surface, Vector::zeros()),
        };
        let (place, tally) = (self.all.len() as u32, Tally::new(body(first).id, shapes.party(second)));
        self.all.push(Manifold {
            shapes: both,
            surface: body(first).surface.with(surface),
            spin,
            tally,
            was_forced: false,
        });
        self.of_members[first as usize].push((second, place));
        place
    }
}
