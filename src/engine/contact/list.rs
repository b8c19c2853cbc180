//! An island's contacts, from substep to substep and from frame to frame.

use super::law::Contact;
use super::manifold::Manifolds;
use crate::engine::StepContext;
use crate::engine::collision::{
    BACKSTOP, CachedContact, Carrier, ContactCache, FeaturePair, Features, Finder, Key, Leaves, SUSPECT, Shapes,
    TOUCHING_KINDS,
};

#[derive(Default)]
pub struct ContactList {
    /// In the order of their features. How a load is shared depends on the order, so a change of it would shake a body at rest.
    pub all: Vec<Contact>,
    /// Working space.
    old: Vec<Contact>,
}

impl ContactList {
    /// Starts with those that the bodies held at the end of the last frame.
    pub fn recall(
        &mut self,
        manifolds: &mut Manifolds,
        shapes: &Shapes,
        components: &[impl Carrier],
        context: &StepContext,
    ) {
        self.all.clear();
        for (member, shape) in shapes.members.iter().zip(0..) {
            let body = member.of(components);
            for same in body.cached_contacts.chunk_by(|a, b| a.0.other == b.0.other) {
                let Some(other) = shapes.find(same[0].0.other) else { continue };
                let filter = match shapes.collider(other) {
                    Some(index) => context.colliders[index].filter,
                    None => shapes.members[other as usize].of(components).filter,
                };
                if body.admits(same[0].0.other, filter) {
                    let manifold = manifolds.between([shape, other], shapes, components, context);
                    self.all.extend(
                        same.iter().filter_map(|cached| recall(cached, [shape, other], manifold, shapes, context)),
                    );
                }
            }
        }
        self.all.sort_unstable_by_key(|contact| contact.features);
    }

    /// Fills each body's `next_cached_contacts`.
    pub fn save(&self, manifolds: &Manifolds, shapes: &Shapes, components: &mut [impl Carrier]) {
        // Room is made at once for a surface that only brushes things, which would otherwise allocate at any time.
        for member in &shapes.members {
            let body = &mut components[member.component].bodies_mut()[member.body];
            body.next_cached_contacts.reserve(member.mesh.leaves.len());
        }
        let held = self.all.iter().filter(|contact| contact.is_held()).map(|contact| {
            let Features { leaves, kinds, indices } = contact.features;
            (leaves.shapes, kinds, indices, contact.cache)
        });
        let forced = manifolds.all.iter().filter(|manifold| manifold.was_forced);
        let suspects = forced.map(|manifold| (manifold.shapes, SUSPECT, [0; 2], ContactCache::default()));
        for ([first, second], kinds, indices, cache) in held.chain(suspects) {
            let member = &shapes.members[first as usize];
            let key = Key { other: shapes.party(second), kinds, indices };
            components[member.component].bodies_mut()[member.body].next_cached_contacts.push((key, cache));
        }
        for body in components.iter_mut().flat_map(|component| component.bodies_mut()) {
            body.next_cached_contacts.sort_unstable_by_key(|cached| cached.0);
        }
    }

    /// Merges what was found with the contacts. In a substep's first round, those that were lost and hold nothing are dropped.
    pub fn merge(
        &mut self,
        finder: &Finder,
        manifolds: &mut Manifolds,
        components: &[impl Carrier],
        is_first_round: bool,
        context: &StepContext,
    ) {
        let stays = |contact: &mut Contact| {
            contact.go_unfound(finder.has_passed_over(contact.features.leaves, context));
            !is_first_round || contact.lingers()
        };
        if finder.found().next().is_none() {
            return self.all.retain_mut(stays);
        }
        std::mem::swap(&mut self.all, &mut self.old);
        self.all.clear();
        let (shapes, mut old) = (&finder.shapes, self.old.iter_mut().peekable());
        let keep = |contact: &mut Contact, contacts: &mut Vec<Contact>| {
            if stays(contact) {
                contacts.push(*contact);
            }
        };
        for found in finder.found() {
            while let Some(contact) = old.next_if(|contact| contact.features < found.features) {
                keep(contact, &mut self.all);
            }
            if let Some(contact) = old.next_if(|contact| contact.features == found.features) {
                self.all.push(contact.found(found.distance));
            } else {
                let manifold = manifolds.between(found.features.leaves.shapes, shapes, components, context);
                self.all.push(
                    Contact::new(found.features, found.radius.into(), manifold, None, shapes).found(found.distance),
                );
            }
        }
        old.for_each(|contact| keep(contact, &mut self.all));
    }
}

/// A contact of the last frame, between these shapes. `None` if it is not of features that they have, and that can touch.
fn recall(
    &(key, cache): &CachedContact,
    both: [u32; 2],
    manifold: u32,
    shapes: &Shapes,
    context: &StepContext,
) -> Option<Contact> {
    let (Key { kinds, indices, .. }, meshes) = (key, both.map(|shape| &**shapes.mesh(shape)));
    let [my_kind, their_kind] = *TOUCHING_KINDS.get(usize::from(kinds))?;
    let leaves = [meshes[0].leaf_of(my_kind, indices[0])?, meshes[1].leaf_of(their_kind, indices[1])?];
    let pair = FeaturePair::of(meshes, kinds, indices);
    let is_backstop = pair.features[0].is_point()
        && shapes.collider(both[1]).is_some_and(|index| context.colliders[index].is_solid());
    let radius = if shapes.are_joined(both) { pair.radius_when_joined(meshes)? } else { pair.radius() };
    let features = Features { leaves: Leaves { shapes: both, leaves }, kinds, indices };
    Some(Contact::new(
        features,
        f64::from(radius as f32 * if is_backstop { BACKSTOP } else { 1.0 }),
        manifold,
        Some(cache),
        shapes,
    ))
}
