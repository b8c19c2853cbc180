//! All that is between a body and one other thing: the feature pairs that may touch, and those that do.

use std::collections::HashSet;

use super::contact::{CachedContact, Contact, ContactCache, Key, Pass, Terms};
use super::detect::FeaturePair;
use super::gap::{Four, Meeting};
use super::mesh::CollisionMesh;
use super::search::Candidate;
use crate::engine::{Party, Vector};

/// Features of one component that start nearer than they would touch may come to this share of that
/// distance. If it is under the second share of their radius, they never touch.
const CLOSING_SHARE: f64 = 0.8;
const EMBEDDED_SHARE: f64 = 0.5;

/// A sudden push of more than this share of a contact's radius, or this many m, may have upset its neighbours.
const UPSETTING_SHARE: f64 = 0.1;
const UPSETTING_PUSH: f64 = 2e-3;

/// One of more than this share may have brought candidates together.
const VIOLENT: f64 = 0.5;

/// A contact may overlap by this share of its radius, but by no more than the tolerance times this many m.
const DEPTH_PER_RADIUS: f64 = 0.35;
const DEPTH_PER_TOLERANCE: f64 = 0.5;

/// Overlap of less than this is always allowed by the tolerance, in m.
const SLIGHT_DEPTH: f64 = 1e-3;

#[derive(Clone)]
pub struct Manifold {
    /// The body's place among those that are stepped together, and then the other's, which is the
    /// same for a collider.
    pub members: [usize; 2],
    pub terms: Terms,
    /// Whether it has been searched, and if so whether for the nodes of a fast body too.
    pub searched: Option<bool>,
    /// Whether the candidates must be looked at in the coming round.
    pub must_watch: bool,
    pub lists: Lists,
}

#[derive(Clone, Default)]
pub struct Lists {
    pub candidates: Vec<Candidate>,
    /// A candidate that becomes a contact stays one for the rest of the frame.
    pub contacts: Vec<Contact>,
    /// The candidates that have been made contacts, or found unable to be.
    promoted: HashSet<Key>,
}

/// What it takes to make a contact of a candidate.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub meshes: [&'a CollisionMesh; 2],
    /// Whether both are in one component.
    pub joined: bool,
    /// The body's, from the last frame.
    pub cached_contacts: &'a [CachedContact],
}

/// What a round did.
#[derive(Clone, Copy, Default)]
pub struct Effect {
    pub pushed: bool,
    pub upset: bool,
    /// The greatest overlap, as a multiple of what is allowed.
    pub excess: f64,
}

impl Manifold {
    pub fn new(members: [usize; 2], terms: Terms, spare: Option<&mut Self>) -> Self {
        let mut lists = spare.map(|spare| std::mem::take(&mut spare.lists)).unwrap_or_default();
        lists.candidates.clear();
        lists.contacts.clear();
        lists.promoted.clear();
        Self { members, terms, searched: None, must_watch: true, lists }
    }

    pub fn party(&self) -> Party {
        self.terms.tally.other
    }

    /// Makes contacts of the candidates that the drift, which ends at `time`, may bring together.
    pub fn watch(&mut self, context: Context, pass: &Pass, time: f64) {
        let (other, time, Lists { candidates, contacts, promoted }) = (self.party(), time as f32, &mut self.lists);
        let key = |candidate: &Candidate| Key { other, kinds: candidate.kinds, indices: candidate.indices };
        let recall = |candidate: &Candidate| {
            let found = pass
                .substep
                .opens()
                .then(|| context.cached_contacts.binary_search_by_key(&key(candidate), |cached| cached.0));
            found?.ok().map(|index| context.cached_contacts[index].1)
        };
        // A contact that held in the last frame is taken up again, even if it is a little apart or is to rebound.
        let slack = if self.terms.surface.restitution > 0.0 { f64::INFINITY } else { UPSETTING_PUSH };
        let slack = if pass.substep.opens() && !context.cached_contacts.is_empty() { slack } else { 0.0 };
        let mut index = 0;
        while let Some(candidate) = candidates.get(index) {
            let clearance =
                || candidate.meeting.clearance(&pass.points.ends_of(candidate.points), candidate.normal.cast());
            let room = if candidate.earliest > time { f64::MAX } else { clearance() - f64::from(candidate.radius) };
            if room > slack || room > 0.0 && recall(candidate).is_none() {
                index += 1;
                continue;
            }
            let candidate = candidates.swap_remove(index);
            if promoted.insert(key(&candidate)) {
                contacts.extend(contact(&candidate, key(&candidate), recall(&candidate), context, pass));
            }
        }
        if pass.substep.opens() {
            // How a load is shared depends on the order, so a change of order would shake a body at rest.
            contacts.sort_unstable_by_key(|contact| contact.key);
        }
    }

    /// Solves the contacts, or in a later round only those whose points were upset in the one before.
    pub fn solve(&mut self, pass: &mut Pass, first_round: bool, tolerance: f64) -> Effect {
        let (mut effect, most_depth) = (Effect::default(), (DEPTH_PER_TOLERANCE * tolerance).max(SLIGHT_DEPTH));
        self.must_watch = false;
        for contact in &mut self.lists.contacts {
            if !first_round && pass.points.four(contact.points, |point| point.upset + 1 < pass.round) == [true; 4] {
                continue;
            }
            let lift = contact.solve(&mut self.terms, pass);
            if lift == 0.0 {
                continue;
            }
            effect.pushed = true;
            effect.excess =
                effect.excess.max(contact.cache.depth / (DEPTH_PER_RADIUS * contact.radius).min(most_depth));
            // A steady load must not set off rounds, or contact would stiffen and soften by fits.
            let jolt = if first_round { lift - contact.steady_lift() } else { lift };
            if jolt > (UPSETTING_SHARE * contact.radius).min(UPSETTING_PUSH) {
                contact.points.iter().for_each(|&point| pass.points.all[point as usize].upset = pass.round);
                (effect.upset, self.must_watch) = (true, self.must_watch || jolt > VIOLENT * contact.radius);
            }
        }
        effect
    }
}

/// `None` if its features must pass through each other.
fn contact(
    candidate: &Candidate,
    key: Key,
    recalled: Option<ContactCache>,
    context: Context,
    pass: &Pass,
) -> Option<Contact> {
    let (pair, meeting) =
        (FeaturePair::of(context.meshes, candidate.kinds.into(), candidate.indices), candidate.meeting);
    let ((_, places), mut radius) = (pair.arranged(), f64::from(candidate.radius));
    let positions = pass.points.four(candidate.points, |point| point.position);
    let pinned = pass.points.four(candidate.points, |point| point.inverse_mass == 0.0);
    let own_pin = |index: usize| pinned[index] && (places[index].0 == 0 || matches!(key.other, Party::Body(_)));
    if (0..4).any(|pin| own_pin(pin) && holds_inside(meeting, &positions, pinned, pin, radius)) {
        return None;
    }
    if context.joined {
        let rest = places.map(|(side, point)| context.meshes[side].rest[point as usize]);
        let at_rest = meeting.gap(&rest, Vector::zeros()).distance;
        if at_rest < 0.99 * radius {
            radius = (at_rest > EMBEDDED_SHARE * radius).then_some(CLOSING_SHARE * at_rest)?;
        }
    }
    let mut cache = recalled.unwrap_or_else(|| ContactCache::facing(candidate.normal.cast()));
    if pass.substep.opens() {
        // Skins are fitted anew for each frame, so some overlap may be no motion's doing.
        let known = cache.depth * f64::from(1.0 - pass.substep.forgiven);
        cache.allowed_penetration = (radius - meeting.gap(&positions, cache.normal).distance - known).max(0.0);
    }
    let radii = [radius, pair.features[places[0].0].radius.into()];
    let on_rims = pair.features.iter().all(|feature| !feature.loose) && meeting == Meeting::EdgeOnEdge;
    Some(Contact::new(key, meeting, candidate.points, radii, on_rims, cache, recalled.is_some()))
}

/// Whether a pin holds its feature within the other, which cannot move either. So it is with a
/// flag that is pinned to its pole.
fn holds_inside(meeting: Meeting, positions: &Four, pinned: Four<bool>, pin: usize, radius: f64) -> bool {
    let beside_pin = |index: usize| meeting.is_in_first(index) == meeting.is_in_first(pin);
    let pin_alone = [0, 1, 2, 3].map(|index| positions[if beside_pin(index) { pin } else { index }]);
    (0..4).all(|index| beside_pin(index) || pinned[index]) && meeting.gap(&pin_alone, Vector::zeros()).distance < radius
}
