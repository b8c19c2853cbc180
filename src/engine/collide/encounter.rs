//! All that is between a body and one other thing: the couples that may touch, and those that do.

use std::collections::HashSet;

use super::detect::Couple;
use super::gap::{Four, Meeting};
use super::hull::Hull;
use super::pair::{Grip, Hold, Key, Pair, Pass, Terms};
use super::search::Suspect;
use crate::engine::{Party, Vector};

/// Features of one island that start nearer than they would touch may come to this share of that
/// distance. If it is under the second share of their radius, they never touch.
const CROWDED: (f64, f64) = (0.8, 0.5);

/// A sudden push of more than this share of a pair's radius, or this many m, may have upset its neighbours.
const UPSETTING: (f64, f64) = (0.1, 2e-3);

/// One of more than this share may have brought suspects together.
const VIOLENT: f64 = 0.5;

/// A pair may overlap by this share of its radius, but by no more than the tolerance times this many m.
const ALLOWED_DEPTH: (f64, f64) = (0.35, 0.5);

/// Overlap of less than this is always allowed by the tolerance, in m.
const SLIGHT_DEPTH: f64 = 1e-3;

#[derive(Clone)]
pub struct Encounter {
    /// The body's place among those that are stepped together, and then the other's, which is the
    /// same for a collider.
    pub members: [usize; 2],
    pub terms: Terms,
    /// Whether it has been searched, and if so whether for the nodes of a fast body too.
    pub searched: Option<bool>,
    /// Whether the suspects must be looked at in the coming round.
    pub suspicious: bool,
    pub lists: Lists,
}

#[derive(Clone, Default)]
pub struct Lists {
    pub suspects: Vec<Suspect>,
    /// A suspect that becomes a pair stays one for the rest of the frame.
    pub pairs: Vec<Pair>,
    paired: HashSet<Key>,
}

/// What it takes to make a pair of a suspect.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub hulls: [&'a Hull; 2],
    /// Whether both are in one island.
    pub joined: bool,
    /// The body's, from the last frame.
    pub holds: &'a [Hold],
}

/// What a round did.
#[derive(Clone, Copy, Default)]
pub struct Effect {
    pub pushed: bool,
    pub upset: bool,
    /// The greatest overlap, as a multiple of what is allowed.
    pub excess: f64,
}

impl Encounter {
    pub fn new(members: [usize; 2], terms: Terms, spare: Option<&mut Self>) -> Self {
        let mut lists = spare.map(|spare| std::mem::take(&mut spare.lists)).unwrap_or_default();
        lists.suspects.clear();
        lists.pairs.clear();
        lists.paired.clear();
        Self { members, terms, searched: None, suspicious: true, lists }
    }

    pub fn party(&self) -> Party {
        self.terms.tally.other
    }

    /// Makes pairs of the suspects that the drift, which ends at `time`, may bring together.
    pub fn watch(&mut self, context: Context, pass: &Pass, time: f64) {
        let (other, time, Lists { suspects, pairs, paired }) = (self.party(), time as f32, &mut self.lists);
        let key = |suspect: &Suspect| Key { other, kinds: suspect.kinds, indices: suspect.indices };
        let recall = |suspect: &Suspect| {
            let found = pass.substep.opens().then(|| context.holds.binary_search_by_key(&key(suspect), |hold| hold.0));
            found?.ok().map(|index| context.holds[index].1)
        };
        // A pair that held in the last frame is taken up again, even if it is a little apart or is to rebound.
        let slack = if self.terms.surface.restitution > 0.0 { f64::INFINITY } else { UPSETTING.1 };
        let slack = if pass.substep.opens() && !context.holds.is_empty() { slack } else { 0.0 };
        let mut index = 0;
        while let Some(suspect) = suspects.get(index) {
            let clearance = || suspect.meeting.clearance(&pass.points.ends_of(suspect.points), suspect.normal.cast());
            let room = if suspect.earliest > time { f64::MAX } else { clearance() - f64::from(suspect.radius) };
            if room > slack || room > 0.0 && recall(suspect).is_none() {
                index += 1;
                continue;
            }
            let suspect = suspects.swap_remove(index);
            if paired.insert(key(&suspect)) {
                pairs.extend(pair(&suspect, key(&suspect), recall(&suspect), context, pass));
            }
        }
        if pass.substep.opens() {
            // How a load is shared depends on the order, so a change of order would shake a body at rest.
            pairs.sort_unstable_by_key(|pair| pair.key);
        }
    }

    /// Solves the pairs, or in a later round only those whose points were upset in the one before.
    pub fn solve(&mut self, pass: &mut Pass, first_round: bool, tolerance: f64) -> Effect {
        let (mut effect, most_depth) = (Effect::default(), (ALLOWED_DEPTH.1 * tolerance).max(SLIGHT_DEPTH));
        self.suspicious = false;
        for pair in &mut self.lists.pairs {
            if !first_round && pass.points.four(pair.points, |point| point.upset + 1 < pass.round) == [true; 4] {
                continue;
            }
            let lift = pair.solve(&mut self.terms, pass);
            if lift == 0.0 {
                continue;
            }
            effect.pushed = true;
            effect.excess = effect.excess.max(pair.grip.depth / (ALLOWED_DEPTH.0 * pair.radius).min(most_depth));
            // A steady load must not set off rounds, or contact would stiffen and soften by fits.
            let jolt = if first_round { lift - pair.steady_lift() } else { lift };
            if jolt > (UPSETTING.0 * pair.radius).min(UPSETTING.1) {
                pair.points.iter().for_each(|&point| pass.points.all[point as usize].upset = pass.round);
                (effect.upset, self.suspicious) = (true, self.suspicious || jolt > VIOLENT * pair.radius);
            }
        }
        effect
    }
}

/// `None` if its features must pass through each other.
fn pair(suspect: &Suspect, key: Key, recalled: Option<Grip>, context: Context, pass: &Pass) -> Option<Pair> {
    let (couple, meeting) = (Couple::of(context.hulls, suspect.kinds.into(), suspect.indices), suspect.meeting);
    let ((_, places), mut radius) = (couple.arranged(), f64::from(suspect.radius));
    let positions = pass.points.four(suspect.points, |point| point.position);
    let pinned = pass.points.four(suspect.points, |point| point.inverse_mass == 0.0);
    let own_pin = |index: usize| pinned[index] && (places[index].0 == 0 || matches!(key.other, Party::Body(_)));
    if (0..4).any(|pin| own_pin(pin) && holds_inside(meeting, &positions, pinned, pin, radius)) {
        return None;
    }
    if context.joined {
        let rest = places.map(|(side, point)| context.hulls[side].rest[point as usize]);
        let at_rest = meeting.gap(&rest, Vector::zeros()).distance;
        if at_rest < 0.99 * radius {
            radius = (at_rest > CROWDED.1 * radius).then_some(CROWDED.0 * at_rest)?;
        }
    }
    let mut grip = recalled.unwrap_or_else(|| Grip::facing(suspect.normal.cast()));
    if pass.substep.opens() {
        // Skins are fitted anew for each frame, so some overlap may be no motion's doing.
        let known = grip.depth * f64::from(1.0 - pass.substep.forgiven);
        grip.excused = (radius - meeting.gap(&positions, grip.normal).distance - known).max(0.0);
    }
    let radii = [radius, couple.features[places[0].0].radius.into()];
    let on_rims = couple.features.iter().all(|feature| !feature.loose) && meeting == Meeting::EdgeOnEdge;
    Some(Pair::new(key, meeting, suspect.points, radii, on_rims, grip, recalled.is_some()))
}

/// Whether a pin holds its feature within the other, which cannot move either. So it is with a
/// flag that is pinned to its pole.
fn holds_inside(meeting: Meeting, positions: &Four, pinned: Four<bool>, pin: usize, radius: f64) -> bool {
    let beside_pin = |index: usize| meeting.is_in_first(index) == meeting.is_in_first(pin);
    let pin_alone = [0, 1, 2, 3].map(|index| positions[if beside_pin(index) { pin } else { index }]);
    (0..4).all(|index| beside_pin(index) || pinned[index]) && meeting.gap(&pin_alone, Vector::zeros()).distance < radius
}
