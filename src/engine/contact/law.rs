//! Two features that are near each other, and the law of their contact.

use super::iteration::SETTLED;
use super::manifold::Manifold;
use super::points::{Corners, PointId, Points};
use super::row::{FIXED, Row};
use crate::engine::blow::GENTLE;
use crate::engine::collision::{
    ContactCache, FACE_FIRST, FeaturePair, Features, Four, Gap, Meeting, Now, SLOW, SLOWEST_BOUNCE, Shapes, TOUCHING,
    leeway_of, moved,
};
use crate::engine::friction::tangential;
use crate::engine::{Substep, Vector};
use crate::geometry::area_normal;
use crate::geometry::extremes::{larger, smaller};

/// By this factor, in the mass of a node. To bounce off such a node would pluck the sheet that it is in, and feed that energy.
const FAR_LIGHTER: f64 = 10.0;

/// A first touch is sought to within this share of the radius, in up to this many steps.
const NEAR_ENOUGH: f64 = 1e-3;
const MOST_NEWTON_STEPS: usize = 8;

/// The share of an overlap, or of a slip, that one substep takes back. Contact cannot pull, so
/// one that took back all of it would bounce.
pub const BAUMGARTE: f64 = 0.5;

/// However short the substep, that parts them by no more than this many of their radii a second, or this many m/s if that is more.
pub const TOP_RECOVERY_RATE: f64 = 250.0;
pub const TOP_RECOVERY_SPEED: f64 = 1.0;

/// A contact is steady if it overlaps by less than the first share of its radius, and closes by less than the second in a substep.
const STEADY_DEPTH: f64 = 0.5;
const STEADY_STEP: f64 = 0.3;

/// A swept feature hits when it comes within this share of its radius. One that only slides
/// along a surface stays outside that, and so does not catch on the seams.
pub const CORE: f64 = 0.65;

#[derive(Clone, Copy, Debug)]
pub struct Contact {
    pub features: Features,
    pub manifold: u32,
    meeting: Meeting,
    pub points: Four<PointId>,
    /// The distance between their cores when they touch, and the first feature's part of it, in m.
    pub radius: f64,
    first_radius: f32,
    is_on_rims: bool,
    /// Whether both features are balls or bare links.
    pub are_round: bool,
    pub cache: ContactCache,
    /// Its depth in m, if pushing did not mend half of what it was meant to in the last substep; otherwise zero.
    pub lasting_depth: f64,
    state: State,
    /// Whether it has pushed in this substep, and whether it did in the one before.
    pub(super) has_pushed: bool,
    is_bearing: bool,
    sighting: Sighting,
    /// The normal along which it pushed in the substep before, by which a crossing is noticed; or zero.
    side: Vector,
    /// In this substep: the rebound that is due in m/s, and the overlap that stops being allowed in m.
    rebound: f64,
    eased: f64,
    /// The speed at which its features were closing as it began, in m/s.
    closing_speed: f64,
    /// Its points' weights when it was last measured, and the way from the second feature to the first that they gave, in m.
    weights: Four<f64>,
    pub(super) way: Vector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    New,
    /// It has not been measured in this substep.
    Waiting,
    Measured,
    /// Its features must pass through each other.
    Excused,
}

/// What the latest search made of a contact.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Sighting {
    /// With this distance between its features before the drift, in m.
    Found(f32),
    /// An earlier search found it, and its patches have been passed over since.
    Standing,
    Lost,
}

/// A contact's row, with what is needed once that is solved.
#[derive(Clone, Copy)]
pub struct Origin {
    pub contact: u32,
    /// At the start of the drift, in m.
    pub overlap: f64,
    /// Where the surfaces meet, in m.
    pub place: Vector,
}

impl Contact {
    /// It has a `cache` if it was held at the end of the last frame.
    pub fn new(features: Features, radius: f64, manifold: u32, cache: Option<ContactCache>, shapes: &Shapes) -> Self {
        let both = features.leaves.shapes;
        let pair = FeaturePair::of([shapes.mesh(both[0]), shapes.mesh(both[1])], features.kinds, features.indices);
        let (meeting, places) = pair.arranged();
        Self {
            features,
            manifold,
            meeting,
            points: places.map(|(side, point)| (both[side], point)),
            radius,
            first_radius: pair.features[places[0].0].radius,
            is_on_rims: pair.is_on_rims(),
            are_round: pair.features.iter().all(|feature| feature.loose),
            cache: cache.unwrap_or_default(),
            lasting_depth: 0.0,
            state: State::New,
            has_pushed: false,
            is_bearing: cache.is_some(),
            sighting: Sighting::Lost,
            side: cache.map_or(Vector::zeros(), |cache| cache.normal),
            rebound: 0.0,
            eased: 0.0,
            closing_speed: 0.0,
            weights: [0.0; 4],
            way: Vector::zeros(),
        }
    }

    #[inline(always)]
    pub fn found(&self, distance: f32) -> Self {
        Self { sighting: Sighting::Found(distance), ..*self }
    }

    /// After a search that did not find it, and that may have passed over its patches.
    #[inline(always)]
    pub fn go_unfound(&mut self, was_passed_over: bool) {
        let stands = was_passed_over && self.sighting != Sighting::Lost;
        self.sighting = if stands { Sighting::Standing } else { Sighting::Lost };
    }

    #[inline]
    pub fn is_found(&self) -> bool {
        matches!(self.sighting, Sighting::Found(_))
    }

    /// How many of its points are the first feature's.
    #[inline]
    pub fn first_count(&self) -> usize {
        1 + usize::from(self.meeting.is_in_first(1))
    }

    /// Whether it has anything to remember after the present substep.
    #[inline]
    pub fn is_held(&self) -> bool {
        self.has_pushed || self.cache.allowed_penetration > 0.0 || self.cache.rebound > 0.0
    }

    /// Whether it is to be kept, though it was not found.
    #[inline]
    pub fn lingers(&self) -> bool {
        self.sighting == Sighting::Standing || self.is_bearing || self.is_held()
    }

    #[inline]
    pub fn begin_substep(&mut self) {
        self.is_bearing = std::mem::take(&mut self.has_pushed);
        self.side = if self.is_bearing { self.cache.normal } else { Vector::zeros() };
        if self.state == State::Measured {
            self.state = State::Waiting;
        }
    }

    /// Its row for the coming drift, if it is at this place in the list. `None` if it need not act.
    #[inline(always)]
    pub fn row(
        &mut self,
        place_in_list: u32,
        corners: &Corners,
        points: &Points,
        manifold: &Manifold,
        substep: Substep,
    ) -> Option<(Row, Origin)> {
        let Corners { starts, steps, .. } = corners;
        if self.state == State::New {
            self.begin(corners, points, substep);
        }
        if self.state == State::Excused {
            return None;
        }
        let gap = self.measure(starts, steps);
        if !self.has_pushed {
            self.cache.normal = gap.normal;
        }
        // Features that are well through each other are left to be untangled.
        if self.is_on_rims && gap.weights.contains(&0.0) || self.cache.depth > 2.0 * self.radius {
            self.forget(gap.normal);
            return None;
        }
        let (normal, h, kick) = (gap.normal, f64::from(substep.duration), f64::from(substep.kick));
        // A collider's features are cores, about which it also turns.
        let rolled = manifold.spin.cross(&normal) * (self.radius * h);
        let way = gap.weigh(starts);
        let overlap = self.radius - way.dot(&normal);
        if self.state != State::Measured {
            let has_moved = self.is_bearing && !substep.opens();
            let last_step = if has_moved {
                Gap { weights: self.weights, ..gap }.weigh(starts) - self.way
            } else {
                gap.weigh(steps)
            };
            self.advance(overlap, has_moved.then(|| last_step - rolled), substep);
            let speed = -last_step.dot(&normal) / h;
            if !(self.is_bearing && substep.opens()) {
                self.closing_speed = speed;
            }
            let lands = gap.distance < self.radius - self.cache.allowed_penetration;
            if lands && self.rebound == 0.0 && !substep.closes() && speed > SLOWEST_BOUNCE {
                // Newton's restitution. It lands in this substep and leaves in the next, so that it turns at the surface.
                let restitution = manifold.surface.restitution;
                let bounces = restitution > 0.0 && !self.gives_way(points.inverse_masses(corners.places));
                self.cache.rebound = if bounces { restitution * speed } else { 0.0 };
            }
        }
        (self.weights, self.way) = (gap.weights, way);

        let depth = overlap - self.cache.allowed_penetration;
        // In lasting contact, what earlier substeps left acts as a force, so it shares in a half kick.
        let least_parting = if depth > 0.0 {
            kick * recovery(depth, self.radius, substep)
        } else {
            // A speculative contact lets the features close their gap, and no more.
            depth * if self.is_bearing { kick } else { 1.0 }
        };
        let mut row = points.row(corners, gap.weights, normal)?;
        row.offset -= rolled;
        row.rebounds = self.rebound > 0.0;
        row.least_parting = if row.rebounds { least_parting.max(self.rebound * h) } else { least_parting };
        row.friction = manifold.surface.friction;
        row.tolerance = SETTLED * self.radius;
        row.is_steady = depth < STEADY_DEPTH * self.radius && self.closing_speed * h < STEADY_STEP * self.radius;
        // The closing kick looks past the end of the frame, so it must not make an impact early.
        let would_bounce = manifold.surface.restitution > 0.0 && self.closing_speed > GENTLE;
        if substep.closes() && !self.is_bearing && (depth < -TOUCHING || would_bounce) {
            row.most_lift = 0.0;
        }
        if !self.has_pushed {
            self.cache.slip = tangential(self.cache.slip, normal);
            row.slip = self.cache.slip * (BAUMGARTE * kick);
        }
        let second = if self.meeting.is_in_first(1) { gap.weights[1] } else { 0.0 };
        let place = starts[0] * gap.weights[0] + starts[1] * second - normal * f64::from(self.first_radius);
        Some((row, Origin { contact: place_in_list, overlap, place }))
    }

    /// Takes note of a row of its own that has pushed. Only the first in a substep moves its friction's anchor.
    #[inline(always)]
    pub fn hold(&mut self, row: &Row, steps: &[Vector]) {
        if !self.has_pushed && row.is_sliding() {
            // What friction could not stop is forgiven, so that the anchor follows.
            let step = row.relative_step(steps);
            let (left, braking) = ((tangential(step, row.normal) + row.slip).norm(), row.braking.norm());
            self.cache.slip *= braking / (braking + left).max(f64::MIN_POSITIVE);
        }
        (self.has_pushed, self.cache.normal) = (true, row.normal);
    }

    /// The same, if it bears the weight of a stack. Its own row then says nothing of how much friction it has.
    #[inline(always)]
    pub fn hold_load(&mut self, normal: Vector, is_sliding: bool) {
        if !self.has_pushed && is_sliding {
            self.cache.slip = Vector::zeros();
        }
        (self.has_pushed, self.cache.normal) = (true, normal);
    }

    /// Whether it is bouncing, or is about to.
    #[inline]
    pub fn rebounds(&self) -> bool {
        self.cache.rebound + self.rebound > 0.0
    }

    /// Stops it bouncing. Returns the speed at which it was to part for having landed before this substep, in m/s.
    pub fn take_rebound(&mut self, substep: Substep) -> f64 {
        let (due, latest) = (std::mem::take(&mut self.rebound), std::mem::take(&mut self.cache.rebound));
        if self.is_bearing && !substep.opens() { due.max(latest) } else { due }
    }

    /// Has it, and its present `row`, part at no less than this speed, in m/s.
    pub fn add_rebound(&mut self, rebound: f64, row: &mut Row, now: Now) {
        if rebound > self.rebound {
            (self.rebound, row.rebounds) = (rebound, true);
            row.least_parting = row.least_parting.max(rebound * now.duration);
        }
    }

    /// Whether it is a corner that was last measured over the inside of a face.
    pub fn is_within_face(&self) -> bool {
        self.meeting == Meeting::CornerOnFace && !self.weights.contains(&0.0)
    }

    /// Whether one of its features is a link or a face that is far lighter than the other. That gives way, and no bounce is left to it.
    fn gives_way(&self, inverse_masses: Four<f64>) -> bool {
        let [first, second] = self.sides(&inverse_masses).map(|side| side.iter().copied().fold(0.0, f64::max));
        let [is_first_wide, is_second_wide] = self.sides(&self.points).map(|side| !is_one_point(side));
        let is_far_lighter = |own: f64, other: f64| other > 0.0 && own > FAR_LIGHTER * other;
        is_first_wide && is_far_lighter(first, second) || is_second_wide && is_far_lighter(second, first)
    }

    /// Something of each of its points, for its first feature and for its second.
    pub fn sides<'a, T>(&self, four: &'a Four<T>) -> [&'a [T]; 2] {
        four.split_at(self.first_count()).into()
    }

    /// The gap as the features come to touch in the drift, and at what share of that, by Newton's method. `None` if they do not.
    pub fn first_touch(&self, Corners { starts, steps, .. }: &Corners) -> Option<(Gap, f64)> {
        let (mut share, mut gap) = (0.0, self.meeting.gap(starts, Vector::zeros()));
        for _ in 0..MOST_NEWTON_STEPS {
            let (room, closing) = (gap.distance - self.radius, -gap.weigh(steps).dot(&gap.normal));
            if room < NEAR_ENOUGH * self.radius {
                break;
            }
            if room > closing * (1.0 - share) {
                return None;
            }
            share += room / closing;
            gap = self.meeting.gap(&moved(starts, steps, share), Vector::zeros());
        }
        Some((gap, share))
    }

    /// Whether either of two round features is a link that has this gap at one of its ends.
    pub fn is_at_end_of_link(&self, gap: &Gap) -> bool {
        let mut sides = self.sides(&self.points).into_iter().zip(self.sides(&gap.weights));
        sides.any(|(ends, weights)| !is_one_point(ends) && weights.contains(&0.0))
    }

    /// What it has done by easing an overlap out, in J, with this `push`: an impulse times the substep, in kg·m.
    #[inline(always)]
    pub fn work(&self, push: f64, substep: Substep) -> f64 {
        push * self.eased / f64::from(substep.duration * substep.duration)
    }

    /// Adds to the tally what its first feature was given: an impulse times the substep, in kg·m.
    #[inline(always)]
    pub fn count(&self, moment: Vector, origin: &Origin, manifold: &mut Manifold, substep: Substep) {
        // The body's own feature is the first, unless it is the face.
        let side = if self.features.kinds == FACE_FIRST { -1.0 } else { 1.0 };
        let impulse = moment * f64::from(substep.counted / substep.duration);
        manifold.tally.add(
            impulse * side,
            impulse.dot(&self.cache.normal).abs(),
            origin.place,
            self.cache.normal * side,
        );
    }

    #[inline(never)]
    fn begin(&mut self, corners: &Corners, points: &Points, substep: Substep) {
        let pinned = points.inverse_masses(corners.places).map(|inverse_mass| inverse_mass == 0.0);
        let is_own_pin = |index: usize| pinned[index] && corners.places[index] != FIXED;
        if (0..4).any(|pin| is_own_pin(pin) && holds_inside(self.meeting, &corners.starts, pinned, pin, self.radius)) {
            return self.state = State::Excused;
        }
        if self.side == Vector::zeros() && !substep.opens() {
            return self.state = State::Waiting;
        }
        let gap = self.meeting.gap(&corners.starts, self.side);
        if gap.distance.abs() > 2.0 * self.radius {
            // Something has moved them since they were cached.
            self.forget(gap.normal);
        } else {
            // Skins are fitted anew for each frame, so some overlap may be no motion's doing.
            let known = self.cache.depth * f64::from(1.0 - substep.forgiven);
            self.cache.allowed_penetration = (self.radius - gap.distance - known).max(0.0);
        }
        self.state = State::Waiting;
    }

    #[inline]
    fn forget(&mut self, normal: Vector) {
        (self.cache, self.side) = (ContactCache::facing(normal), Vector::zeros());
        (self.is_bearing, self.has_pushed) = (false, false);
        // As if it had never been measured.
        self.weights = [0.0; 4];
    }

    /// The gap as the drift would leave it, along the normal of the first touch.
    #[inline(always)]
    fn measure(&self, starts: &Four, steps: &Four) -> Gap {
        let squared_travel = self.meeting.squared_travel(steps);
        if self.keeps_its_normal(squared_travel) {
            let gap = Gap { weights: self.weights, normal: self.cache.normal, distance: 0.0 };
            return Gap { distance: (gap.weigh(starts) + gap.weigh(steps)).dot(&gap.normal), ..gap };
        }
        let distance = match self.sighting {
            Sighting::Found(distance) => distance.into(),
            _ => self.radius - self.cache.allowed_penetration - self.cache.depth,
        };
        let safe_travel = f64::from(SLOW) * distance;
        let ends = moved(starts, steps, 1.0);
        if squared_travel < safe_travel * safe_travel.abs() {
            self.meeting.gap(&ends, self.side)
        } else {
            self.sweep(starts, steps, &ends)
        }
    }

    /// Whether it has hardly moved since it was measured, and is about to move as little: the root of `squared_travel`, in m.
    #[inline(always)]
    fn keeps_its_normal(&self, squared_travel: f64) -> bool {
        let leeway = f64::from(leeway_of(self.radius as f32));
        // At an end or a ball, any move turns the normal, and one that lagged would act as friction.
        let is_inside_both = self.weights.iter().all(|&weight| weight != 0.0);
        self.sighting == Sighting::Standing && squared_travel < leeway * leeway && is_inside_both
    }

    /// Conservative advancement (Mirtich 1996).
    #[inline(never)]
    fn sweep(&self, starts: &Four, steps: &Four, ends: &Four) -> Gap {
        let mut gap = self.meeting.gap(starts, self.side);
        let limit = CORE * self.radius.min(gap.distance);
        let Some(share) = self.meeting.approach(starts, steps, &mut gap, limit.max(0.0)) else {
            return self.meeting.gap(ends, gap.normal);
        };
        if self.meeting == Meeting::CornerOnFace && gap.distance < self.radius {
            // A corner that comes from above the face lands on it, even if it meets the edge first.
            let [_, b, c, d] = moved(starts, steps, share);
            let normal = area_normal([b, c, d]).try_normalize(0.0).unwrap_or_default();
            let height = gap.weigh(starts).dot(&normal);
            if height.abs() > 0.8 * self.radius && height * normal.dot(&gap.normal) > 0.0 {
                gap.normal = normal * height.signum();
            }
        }
        Gap { distance: gap.weigh(ends).dot(&gap.normal), ..gap }
    }

    /// Carries the cache into a new substep, which starts with this overlap and, if it was bearing, after this relative step.
    #[inline(always)]
    fn advance(&mut self, overlap: f64, last_step: Option<Vector>, substep: Substep) {
        let cache = &mut self.cache;
        (self.state, self.rebound, self.eased) = (State::Measured, cache.rebound, 0.0);
        if !substep.opens() {
            cache.slip = last_step.map_or(Vector::zeros(), |step| cache.slip + step);
        }
        if cache.allowed_penetration > 0.0 {
            cache.allowed_penetration = cache.allowed_penetration.min(overlap).max(0.0);
            self.eased = if substep.closes() { 0.0 } else { cache.easing(substep.duration.into()) };
            cache.allowed_penetration -= self.eased;
        }
        if !substep.closes() {
            cache.rebound = 0.0;
        }
        let last_depth = std::mem::replace(&mut cache.depth, larger(overlap - cache.allowed_penetration, 0.0));
        let has_lasted = last_depth - cache.depth < 0.5 * recovery(last_depth, self.radius, substep);
        self.lasting_depth = if has_lasted { smaller(last_depth, cache.depth) } else { 0.0 };
    }
}

/// Whether a feature that has these points is a corner or a ball.
pub fn is_one_point<T: PartialEq>(points: &[T]) -> bool {
    points.iter().all(|point| *point == points[0])
}

/// How much of an overlap a substep is to take back, in m, by Baumgarte's stabilisation (1972).
#[inline(always)]
fn recovery(depth: f64, radius: f64, substep: Substep) -> f64 {
    let top_speed = larger(TOP_RECOVERY_RATE * radius, TOP_RECOVERY_SPEED);
    smaller(BAUMGARTE * depth, top_speed * f64::from(substep.duration))
}

/// Whether a pin holds its feature within the other, which cannot move either. So it is with a
/// flag that is pinned to its pole.
fn holds_inside(meeting: Meeting, positions: &Four, pinned: Four<bool>, pin: usize, radius: f64) -> bool {
    let beside_pin = |index: usize| meeting.is_in_first(index) == meeting.is_in_first(pin);
    let pin_alone = [0, 1, 2, 3].map(|index| positions[if beside_pin(index) { pin } else { index }]);
    (0..4).all(|index| beside_pin(index) || pinned[index]) && meeting.gap(&pin_alone, Vector::zeros()).distance < radius
}
