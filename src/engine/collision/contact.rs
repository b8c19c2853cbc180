//! Two features that are near each other, and the law of their contact.

use serde::{Deserialize, Serialize};

use super::detect::FACE_FIRST;
use super::gap::{Four, Gap, Meeting, moved};
use super::points::Points;
use super::touch::Tally;
use super::{SLOWEST_BOUNCE, TOUCHING};
use crate::engine::{Party, Substep, Surface, Vector};
use crate::geometry::{Turn, area_normal};

/// The number of a frame's opening substep. The one before is the last frame, and 0 is never.
pub const FIRST_SUBSTEP: u32 = 2;

/// A point is outweighed by one that is this many times as heavy.
pub const OUTWEIGHED: f64 = 8.0;

/// A support bears a push that is within this angle of its normal: cos 45°.
const SQUARELY: f64 = 0.7;

/// The share of an overlap, or of a slip, that one substep takes back. Contact cannot pull, so
/// one that took back all of it would bounce.
const BAUMGARTE: f64 = 0.5;

/// An overlap that no motion made shrinks at this rate, in 1/s, and at least this speed, in m/s.
const EASING_RATE: f64 = 4.0;
const LEAST_EASING_SPEED: f64 = 0.01;

/// Features that move by less than this share of their distance in a substep cannot pass each other.
const SLOW: f64 = 0.5;

/// A swept feature hits when it comes within this share of its radius. One that only slides
/// along a surface stays outside that, and so does not catch on the seams.
const CORE: f64 = 0.65;

/// The most strides that are spent on finding the moment of a hit.
const STRIDES: u32 = 8;

/// Names a contact among those of one body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    pub other: Party,
    /// As in a [`FeaturePair`](super::detect::FeaturePair).
    pub kinds: u8,
    pub indices: [u32; 2],
}

/// What a contact remembers from one substep to the next. Lengths are in m.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ContactCache {
    /// The latest direction from the second feature to the first.
    pub normal: Vector,
    /// How far they have slid while friction should have held them.
    slip: Vector,
    /// Overlap that no motion made, and that is being eased out.
    pub allowed_penetration: f64,
    /// The overlap beyond that, at the start of the latest substep.
    pub depth: f64,
    /// The speed at which they are to part in the next substep, in m/s.
    rebound: f64,
    /// The acceleration that it resisted in the latest substep, in m/s².
    load: f64,
}

impl ContactCache {
    pub fn facing(normal: Vector) -> Self {
        Self { normal, ..Self::default() }
    }

    pub fn turn(&mut self, turn: Turn) {
        (self.normal, self.slip) = (turn * self.normal, turn * self.slip);
    }
}

/// One that lasts from frame to frame.
pub type CachedContact = (Key, ContactCache);

#[derive(Clone, Copy, Debug)]
pub struct Contact {
    pub key: Key,
    meeting: Meeting,
    pub points: Four<u32>,
    /// The distance between their cores when they touch, and the first feature's part of it, in m.
    pub radius: f64,
    first_radius: f64,
    /// Whether both are edges of faces, whose ends are left to their corners.
    on_rims: bool,
    pub cache: ContactCache,
    /// The latest substep in which it was measured, and the latest in which it pushed.
    measured: u32,
    pushed: u32,
    /// For the one in which it was measured: whether it pushed in the one before, that push
    /// in m, and the rebound that is due, in m/s.
    bearing: bool,
    steady_lift: f64,
    rebound: f64,
}

/// What the contacts between a body and one other thing have in common, and what they did.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub surface: Surface,
    /// A round collider's angular velocity times its radius, in m/s.
    pub rolling: Vector,
    pub tally: Tally,
}

/// One round over the contacts.
pub struct Pass<'a> {
    pub points: &'a mut Points,
    pub substep: Substep,
    /// Of the substep, and of the round.
    pub number: u32,
    pub round: u32,
    /// Done by easing overlaps out, in J.
    pub work: f64,
}

impl Contact {
    /// `radii` are the contact's and the first feature's. It is `held` if it was at the end of the last frame.
    pub fn new(
        key: Key,
        meeting: Meeting,
        points: Four<u32>,
        radii: [f64; 2],
        on_rims: bool,
        cache: ContactCache,
        held: bool,
    ) -> Self {
        let ([radius, first_radius], pushed) = (radii, if held { FIRST_SUBSTEP - 1 } else { 0 });
        Self {
            key,
            meeting,
            points,
            radius,
            first_radius,
            on_rims,
            cache,
            measured: 0,
            pushed,
            bearing: false,
            steady_lift: 0.0,
            rebound: 0.0,
        }
    }

    /// What it would have pushed by in the latest substep, under the load of the one before, in m.
    pub fn steady_lift(&self) -> f64 {
        self.steady_lift
    }

    /// Whether its features are within a quarter of touching, as far as it last knew their direction.
    pub fn is_close(&self, points: &Points) -> bool {
        let positions = points.four(self.points, |point| point.position);
        self.pushed > 0 && self.meeting.clearance(&positions, self.cache.normal) < 1.25 * self.radius
    }

    /// Whether it has anything to remember after the substep with this number.
    pub fn is_held(&self, number: u32) -> bool {
        self.pushed == number || self.cache.allowed_penetration.max(self.cache.rebound) > 0.0
    }

    /// Moves the points' ends so that the drift does not end in overlap. Returns by how much, in m.
    #[inline(always)]
    pub fn solve(&mut self, terms: &mut Terms, pass: &mut Pass) -> f64 {
        let ends = pass.points.ends_of(self.points);
        let resumes = pass.substep.opens() && self.pushed > 0;
        if !resumes && self.cache.rebound == 0.0 && self.meeting.clearance(&ends, self.cache.normal) > self.radius {
            if self.measured < pass.number {
                (self.cache.allowed_penetration, self.cache.depth) = (0.0, 0.0);
            }
            return 0.0;
        }
        let starts = pass.points.four(self.points, |point| point.position);
        let steps = moved(&ends, &starts, -1.0);
        let gap = self.measure(&starts, &steps, &ends);
        self.cache.normal = gap.normal;
        if self.on_rims && gap.weights.contains(&0.0) {
            self.cache = ContactCache::facing(gap.normal);
            return 0.0;
        }
        self.respond(gap, &starts, &steps, terms, pass)
    }

    /// The gap as the drift would leave it, along the normal of the first touch.
    #[inline(always)]
    fn measure(&self, starts: &Four, steps: &Four, ends: &Four) -> Gap {
        let distance = self.radius - self.cache.allowed_penetration - self.cache.depth;
        if self.meeting.squared_travel(steps) < SLOW * SLOW * distance * distance.abs() {
            self.meeting.gap(ends, self.cache.normal)
        } else {
            self.sweep(starts, steps, ends)
        }
    }

    #[inline(never)]
    fn sweep(&self, starts: &Four, steps: &Four, ends: &Four) -> Gap {
        let mut gap = self.meeting.gap(starts, self.cache.normal);
        let limit = CORE * self.radius.min(gap.distance);
        let Some(share) = self.meeting.approach(starts, steps, &mut gap, limit.max(0.0), STRIDES) else {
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

    /// Carries the cache into a new substep, which starts with this overlap and after this relative
    /// step. Returns how much of the overlap stops being allowed.
    #[inline(always)]
    fn advance(&mut self, overlap: f64, last_step: Vector, pass: &Pass) -> f64 {
        let (cache, mut eased) = (&mut self.cache, 0.0);
        (self.measured, self.bearing, self.rebound) = (pass.number, self.pushed + 1 == pass.number, cache.rebound);
        let to_lift = f64::from(pass.substep.duration * pass.substep.kick_time());
        self.steady_lift = if self.bearing { cache.load * to_lift } else { 0.0 };
        if !pass.substep.opens() {
            cache.slip = if self.bearing { cache.slip + last_step } else { Vector::zeros() };
        }
        cache.allowed_penetration = cache.allowed_penetration.min(overlap).max(0.0);
        if !pass.substep.closes {
            eased = cache.allowed_penetration.min(
                (EASING_RATE * cache.allowed_penetration).max(LEAST_EASING_SPEED) * f64::from(pass.substep.duration),
            );
            (cache.allowed_penetration, cache.rebound) = (cache.allowed_penetration - eased, 0.0);
        }
        cache.depth = (overlap - cache.allowed_penetration).max(0.0);
        eased
    }

    #[inline(always)]
    fn respond(&mut self, gap: Gap, starts: &Four, steps: &Four, terms: &mut Terms, pass: &mut Pass) -> f64 {
        let normal = gap.normal;
        let h = f64::from(pass.substep.duration);
        let kick = f64::from(pass.substep.kick);
        let rolled = terms.rolling.cross(&normal) * h;
        let step = gap.weigh(steps) - rolled;
        let parting = step.dot(&normal);
        let overlap = self.radius - (gap.distance - parting);
        let last_step = gap.weigh(&pass.points.four(self.points, |point| point.last_step)) - rolled;
        let eased = if self.measured < pass.number { self.advance(overlap, last_step, pass) } else { 0.0 };

        // The closing kick looks past the end of the frame, so it must not make an impact early.
        let depth = overlap - self.cache.allowed_penetration;
        if pass.substep.closes && !self.bearing && depth < -TOUCHING {
            return 0.0;
        }
        // In lasting contact, what earlier substeps left acts as a force, so it shares in a half kick.
        let least_parting = if depth > 0.0 {
            // Baumgarte's stabilisation (1972) takes back a share of the overlap.
            BAUMGARTE * kick * depth
        } else {
            // A speculative contact lets the features close their gap, and no more.
            depth * if self.bearing { kick } else { 1.0 }
        };
        // Newton's restitution, from the speed of the substep before.
        let least_parting = if self.rebound > 0.0 { least_parting.max(self.rebound * h) } else { least_parting };
        let lift = least_parting - parting;
        if lift <= 0.0 {
            return 0.0;
        }
        if terms.surface.restitution > 0.0 && self.rebound == 0.0 && !pass.substep.closes {
            // It lands in this substep and leaves in the next, so that it turns at the surface.
            let speed = -last_step.dot(&normal) / h;
            self.cache.rebound = if speed > SLOWEST_BOUNCE { terms.surface.restitution * speed } else { 0.0 };
        }

        // Coulomb's law: friction stops the sliding, if the normal impulse allows that much.
        let across = |vector: Vector| vector - normal * vector.dot(&normal);
        let slide = across(step + self.cache.slip * (BAUMGARTE * kick));
        let grip = terms.surface.friction * lift;
        let braking = if slide.norm_squared() > grip * grip { grip / slide.norm() } else { 1.0 };
        if self.pushed < pass.number {
            (self.cache.slip, self.pushed) = (across(self.cache.slip) * braking, pass.number);
            self.cache.load = lift / (h * h * kick);
        }

        let change = normal * lift - slide * braking;
        let Some(mass) = self.push(&gap, change, pass.points) else { return 0.0 };
        // The body's own feature is the first, unless it is the face.
        let side = if self.key.kinds == FACE_FIRST { -1.0 } else { 1.0 };
        let to_impulse = mass * f64::from(pass.substep.counted) / h;
        terms.tally.add(change * (side * to_impulse), lift * to_impulse, self.place(&gap, starts), normal * side);
        pass.work += mass * lift * eased / (h * h);
        lift
    }

    /// Changes the gap's step by this much, in m, keeping momentum. Returns the gap's effective
    /// mass in kg, unless nothing can move.
    #[inline(always)]
    fn push(&self, gap: &Gap, change: Vector, points: &mut Points) -> Option<f64> {
        let mut inverse_masses = points.four(self.points, |point| point.inverse_mass);
        let supports = if points.supports.is_empty() { [None; 4] } else { self.supports(gap, points) };
        let mut mobility = 0.0;
        for index in 0..4 {
            inverse_masses[index] *= f64::from(supports[index].is_none());
            // Close to a pin, the free points' leverage is limited, or they would be flung.
            mobility += gap.weights[index].abs() * gap.weights[index].abs().max(0.05) * inverse_masses[index];
        }
        let mass = (mobility > 0.0).then(|| 1.0 / mobility)?;
        for index in 0..4 {
            let (point, moment) = (self.points[index] as usize, change * (mass * gap.weights[index]));
            let is_pinned = points.all[point].inverse_mass == 0.0;
            points.all[point].push += if is_pinned { moment } else { moment * inverse_masses[index] };
            points.ends[point] += moment * inverse_masses[index];
            if let Some(support) = supports[index] {
                points.supports[support as usize].borne -= moment;
            }
        }
        Some(mass)
    }

    /// For each point, the support that bears this contact's push in its place.
    fn supports(&self, gap: &Gap, points: &Points) -> Four<Option<u32>> {
        let own = points.four(self.points, |point| (point.inverse_mass, point.support));
        [0, 1, 2, 3].map(|index| {
            let mut opposed =
                (0..4).filter(|&other| self.meeting.is_in_first(other) != self.meeting.is_in_first(index));
            let pressed = |&support: &u32| {
                points.supports[support as usize].normal.dot(&gap.normal) * gap.weights[index].signum() < -SQUARELY
            };
            own[index].1.filter(pressed).filter(|_| opposed.all(|other| own[index].0 > OUTWEIGHED * own[other].0))
        })
    }

    /// Where the surfaces meet, in m.
    #[inline(always)]
    fn place(&self, gap: &Gap, starts: &Four) -> Vector {
        let second = if self.meeting.is_in_first(1) { gap.weights[1] } else { 0.0 };
        starts[0] * gap.weights[0] + starts[1] * second - gap.normal * self.first_radius
    }
}
