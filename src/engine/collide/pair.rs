//! Two features that may touch, and the law of their contact.

use serde::{Deserialize, Serialize};

use super::gap::{Four, Gap, Meeting, moved};
use super::touch::Tally;
use super::{SLOWEST_BOUNCE, TOUCHING};
use crate::engine::{Party, Substep, Surface, Vector};
use crate::geometry::area_normal;

/// The share of an overlap, or of a slip, that one substep takes back. Contact cannot pull, so
/// one that took back all of it would bounce.
const RECOVERY: f64 = 0.5;

/// An overlap that no motion made shrinks at this rate, in 1/s, and at least this speed, in m/s.
const EASING: (f64, f64) = (4.0, 0.01);

/// Features that move by less than this share of their radius in a substep cannot pass each other.
const SLOW: f64 = 0.5;

/// A swept feature hits when it comes within this share of its radius. One that only slides
/// along a surface stays outside that, and so does not catch on the seams.
const CORE: f64 = 0.65;

/// The most strides that are spent on finding the moment of a hit.
const STRIDES: u32 = 8;

/// A point of a hull during one substep. Lengths are in m.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    /// Before the drift.
    pub position: Vector,
    /// What the drift will add.
    pub step: Vector,
    /// In 1/kg.
    pub inverse_mass: f64,
    /// What the drift before added.
    pub last_step: Vector,
    /// What contact has added to `step`.
    pub push: Vector,
}

/// Names a pair among those of one body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub other: Party,
    /// As in a [`Couple`](super::detect::Couple).
    pub kinds: u8,
    pub indices: [u32; 2],
}

/// What a pair remembers from one substep to the next. Lengths are in m.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Grip {
    /// The latest direction from the second feature to the first.
    pub normal: Vector,
    /// How far they have slid while friction should have held them.
    pub slip: Vector,
    /// Overlap that no motion made, and that is being eased out.
    pub excused: f64,
    /// The overlap beyond that, at the start of the latest substep.
    pub depth: f64,
    /// The speed at which they are to part in the next substep, in m/s.
    pub rebound: f64,
}

/// A pair that is in contact between frames.
pub type Hold = (Key, Grip);

#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub key: Key,
    pub meeting: Meeting,
    pub points: Four<u32>,
    /// They cannot touch before this, in s from the start of the frame.
    pub earliest: f64,
    /// The distance between their cores when they touch, in m.
    pub radius: f64,
    /// The first feature's part of that.
    pub first_radius: f32,
    pub grip: Grip,
    pub progress: Progress,
}

/// Substeps are counted from 1 here, so that 0 is never.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The latest substep in which the pair was measured, and the latest in which it pushed.
    measured: u32,
    pushed: u32,
    /// The rebound that is due in that one, in m/s.
    rebound: f64,
}

/// What the pairs between a body and one other thing have in common, and what they did.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub surface: Surface,
    /// A round collider's angular velocity times its radius, in m/s.
    pub rolling: Vector,
    pub tally: Tally,
}

/// One pass over the pairs.
pub struct Pass<'a> {
    pub points: &'a mut [Point],
    pub substep: Substep,
    /// Which substep of the frame it is, from 1.
    pub number: u32,
    /// Done by easing overlaps out, in J.
    pub work: f64,
}

impl Pair {
    /// Whether its first feature is the body's own.
    fn owner_is_first(&self) -> bool {
        self.key.kinds != 1
    }

    /// Whether it has anything to remember after the substep with this number.
    pub fn is_held(&self, number: u32) -> bool {
        self.progress.pushed >= number.max(1) || self.grip.excused.max(self.grip.rebound) > 0.0
    }

    /// Changes the points' steps so that the drift does not end in overlap. Returns by how much, in m.
    #[inline]
    pub fn solve(&mut self, terms: &mut Terms, pass: &mut Pass) -> f64 {
        let points = self.points.map(|point| &pass.points[point as usize]);
        let (starts, steps) = (points.map(|point| point.position), points.map(|point| point.step));
        let ends = moved(&starts, &steps, 1.0);
        if self.grip.rebound == 0.0 && self.meeting.clearance(&ends, self.grip.normal) > self.radius {
            if self.progress.measured < pass.number {
                (self.grip.excused, self.grip.depth) = (0.0, 0.0);
            }
            return 0.0;
        }
        let gap = self.measure(&starts, &steps, &ends);
        self.grip.normal = gap.normal;
        self.respond(gap, &steps, terms, pass)
    }

    /// The gap as the drift would leave it, along the normal of the first touch.
    #[inline]
    fn measure(&self, starts: &Four, steps: &Four, ends: &Four) -> Gap {
        let reach = self.radius - self.grip.excused.max(0.0) - self.grip.depth.max(0.0);
        if self.meeting.squared_travel(steps) < SLOW * SLOW * reach * reach.abs() {
            return self.meeting.gap(ends, self.grip.normal);
        }
        let mut gap = self.meeting.gap(starts, self.grip.normal);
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

    fn respond(&mut self, gap: Gap, steps: &Four, terms: &mut Terms, pass: &mut Pass) -> f64 {
        let (normal, h, kick) = (gap.normal, f64::from(pass.substep.duration), f64::from(pass.substep.kick));
        let (side, points) = (if self.owner_is_first() { 1.0 } else { -1.0 }, &*pass.points);
        let rolled = terms.rolling.cross(&normal) * h;
        let step = gap.weigh(steps) - rolled;
        let last_step = || gap.weigh(&self.points.map(|point| points[point as usize].last_step)) - rolled;
        let (grip, progress, parting) = (&mut self.grip, &mut self.progress, step.dot(&normal));
        let overlap = self.radius - (gap.distance - parting);

        let mut eased = 0.0;
        if progress.measured < pass.number {
            let held = progress.pushed > 0 && progress.pushed + 1 == pass.number;
            if !pass.substep.opens() {
                grip.slip = if held { grip.slip + last_step() } else { Vector::zeros() };
            }
            (progress.measured, progress.rebound) = (pass.number, grip.rebound);
            grip.excused = grip.excused.min(overlap).max(0.0);
            if !pass.substep.closes {
                eased = grip.excused.min((EASING.0 * grip.excused).max(EASING.1) * h);
                (grip.excused, grip.rebound) = (grip.excused - eased, 0.0);
            }
            grip.depth = (overlap - grip.excused).max(0.0);
        }
        let depth = overlap - grip.excused;
        // The closing kick looks past the end of the frame, so it must not make an impact early.
        if pass.substep.closes && depth < -TOUCHING - 0.05 * parting.abs() && progress.rebound == 0.0 {
            return 0.0;
        }
        let wanted = if depth > 0.0 { RECOVERY * kick * depth } else { depth };
        let lift = if progress.rebound > 0.0 { wanted.max(progress.rebound * h) } else { wanted } - parting;
        let inverse_masses = self.points.map(|point| points[point as usize].inverse_mass);
        let mobility = mobility(gap.weights, inverse_masses);
        if lift <= 0.0 || mobility == 0.0 {
            return 0.0;
        }
        if terms.surface.restitution > 0.0 && progress.rebound == 0.0 && !pass.substep.closes {
            // It lands in this substep and leaves in the next, so that it turns at the surface.
            let speed = -last_step().dot(&normal) / h;
            grip.rebound = if speed > SLOWEST_BOUNCE { terms.surface.restitution * speed } else { 0.0 };
        }

        // Coulomb's law: friction stops the sliding, if the normal impulse allows that much.
        let across = |vector: Vector| vector - normal * vector.dot(&normal);
        let slide = across(step + grip.slip * (RECOVERY * kick));
        let (most, squared) = (terms.surface.friction * lift, slide.norm_squared());
        let braking = if squared > most * most { most / squared.sqrt() } else { 1.0 };
        if progress.pushed < pass.number {
            (grip.slip, progress.pushed) = (across(grip.slip) * braking, pass.number);
        }

        let moment = (normal * lift - slide * braking) * (1.0 / mobility);
        // From the middle of the gap to where the surfaces meet.
        let mut nearest = normal * (0.5 * gap.distance - f64::from(self.first_radius));
        for (index, weight) in self.points.into_iter().zip(gap.weights) {
            let point = &mut pass.points[index as usize];
            let push = moment * (weight * point.inverse_mass);
            point.step += push;
            point.push += push;
            nearest += point.position * (0.5 * weight.abs());
        }
        let to_impulse = f64::from(pass.substep.counted) / h;
        pass.work += lift / mobility * eased / (h * h);
        terms.tally.add(moment * (side * to_impulse), lift / mobility * to_impulse, nearest, normal * side);
        lift
    }
}

/// How far the gap opens for a unit of impulse times the substep, in 1/kg. Close to a pin, the
/// free points' leverage is limited, or they would be flung.
#[inline]
fn mobility(weights: Four<f64>, inverse_masses: Four<f64>) -> f64 {
    weights.iter().zip(inverse_masses).map(|(weight, w)| weight.abs() * weight.abs().max(0.05) * w).sum()
}
