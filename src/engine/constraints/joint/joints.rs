//! The law of a joint between two bones: damping, friction, a muscle, and its limits.
//!
//! Each bone carries a set of axes for the joint, and the two sets agree at the middle of its
//! range. All is worked out along the parent's. Twist is the turn about X, and swing is what
//! takes the parent's X to the child's. Angles are measured by the tangents of their halves,
//! which needs no trigonometry.
//!
//! Impulses and torques are stored times the joint's own typical mobility, so that a joint of any
//! size keeps within the range of `f32`.

use nalgebra::{Matrix3, UnitQuaternion};

use super::Joint;
use super::bones::Attitude;
use crate::engine::constraints::angle::BAUMGARTE;
use crate::engine::simd::{Axes, Column, Lanes, MAX_WIDTH, Places, Symmetric, Triple, set_lane};
use crate::engine::{Substep, Vector};

/// A muscle gives all its strength this far from its target, in radians...
const MUSCLE_REACH: f32 = 0.12;
/// ...and its damping is its stiffness times this, in s.
pub const MUSCLE_LAG: f64 = 0.08;

/// A muscle is made no stiffer than this share of what a substep can hold.
const STIFFEST_MUSCLE: f32 = 0.4;

/// Few joints are at their limits at once, so a limit takes back some of what mass splitting allows for.
const OVER_RELAXATION: f32 = 1.3;

const TINY: f32 = 1e-12;

/// What a joint's friction and its muscle are bearing: two torques.
pub type Bearing = [[Column; 3]; 2];

/// A block of joints, each in the lane of its child. A root's lane does nothing.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Joints {
    /// For the parent and the child: the joint's X and Y along the bone's axes, and the bone's
    /// mobility along the joint's.
    axes: [[[Column; 3]; 2]; 2],
    mobilities: [[[Column; 3]; 2]; 2],
    /// The inverse of the typical mobility, in kg·m².
    inertia: Column,
    /// One for a ball joint, and zero for a hinge, which its links keep from swinging.
    swings: Column,
    /// The tangent of half the most twist, and the cotangents for swing about Y and about Z.
    limits: [Column; 3],
    damping: Column,
    friction: Column,
    /// The muscle's, at full tone and now.
    full_strength: Column,
    strength: Column,
    target: Turns,
    /// At the last kick.
    turn: Turns,
    pub bearing: Bearing,
    /// Done by the muscle in this frame.
    work: Column,
    /// At the last kick, in radians.
    pub overshoot: Column,
    pub parents: Places,
}

#[derive(Clone, Default)]
struct Turns {
    vector: [Column; 3],
    scalar: Column,
}

/// A unit quaternion.
#[derive(Clone, Copy)]
struct Turn<L>(Triple<L>, L);

impl Turns {
    #[inline(always)]
    fn load<L: Lanes>(&self, cpu: L::Cpu, lane: usize) -> Turn<L> {
        Turn(Triple::load(cpu, &self.vector, lane), L::load(cpu, &self.scalar[lane..]))
    }

    #[inline(always)]
    fn store<L: Lanes>(&mut self, Turn(vector, scalar): Turn<L>, lane: usize) {
        vector.store(&mut self.vector, lane);
        scalar.store(&mut self.scalar[lane..]);
    }
}

impl<L: Lanes> Turn<L> {
    /// The one that gives these axes, which must be less than half a turn away.
    #[inline(always)]
    fn of(cpu: L::Cpu, Axes { x, y, z }: Axes<L>) -> Self {
        let vector = Triple(y.2 - z.1, z.0 - x.2, x.1 - y.0);
        let scalar = (L::splat(cpu, 1.0) + x.0 + y.1 + z.2).larger(L::splat(cpu, 1e-6));
        let scale = L::splat(cpu, 1.0) / (vector.dot(vector) + scalar * scalar).sqrt();
        Self(vector * scale, scalar * scale)
    }

    /// The turn from the other to this, as an axis times about its angle in radians.
    #[inline(always)]
    fn since(self, other: Self) -> Triple<L> {
        let half = self.0 * other.1 - other.0 * self.1 + other.0.cross(self.0);
        half + half
    }
}

impl Joints {
    /// `mobilities` are the parent's and the child's along their own axes, in 1/(kg·m²).
    pub fn set(&mut self, lane: usize, joint: &Joint, mobilities: [Matrix3<f64>; 2]) {
        let axes = joint.axes.map(|turn| turn.to_rotation_matrix().into_inner());
        let mut mobilities = [0, 1].map(|side| axes[side].transpose() * mobilities[side] * axes[side]);
        if joint.cone.is_none() {
            mobilities = mobilities.map(|mobility| Matrix3::identity() * mobility.m11);
        }
        let typical = (mobilities[0] + mobilities[1]).trace();
        for side in 0..2 {
            let mobility = mobilities[side] / typical;
            set_lane(&mut self.mobilities[side][0], lane, mobility.diagonal());
            set_lane(&mut self.mobilities[side][1], lane, Vector::new(mobility.m23, mobility.m31, mobility.m12));
            (0..2).for_each(|axis| set_lane(&mut self.axes[side][axis], lane, axes[side].column(axis).into()));
        }
        let [about_y, about_z] = joint.cone.map_or([0.0; 2], |cone| cone.map(|angle| 1.0 / libm::tan(0.5 * angle)));
        set_lane(&mut self.limits, lane, Vector::new(libm::tan(0.5 * joint.twist), about_y, about_z));
        self.parents.set(lane, joint.parent);
        self.swings[lane] = joint.cone.is_some().into();
        self.inertia[lane] = typical.recip() as f32;
        self.damping[lane] = (joint.damping * typical) as f32;
        self.friction[lane] = (joint.friction * typical) as f32;
        self.full_strength[lane] = (joint.strength * typical) as f32;
    }

    /// A block with no joints, whose numbers are all finite.
    pub fn idle() -> Self {
        let mut joints = Self::default();
        joints.mobilities[0][0] = [[1.0; MAX_WIDTH]; 3];
        joints
    }

    /// `target` is along the joint's axes, and `tone` is from 0 to 1.
    pub fn aim(&mut self, lane: usize, target: UnitQuaternion<f64>, tone: f64) {
        let target = target.into_inner() * target.w.signum();
        self.strength[lane] = self.full_strength[lane] * tone as f32;
        self.target.store(Turn::<f32>(Triple::splat((), target.imag().cast()), target.w as f32), lane);
    }

    /// The fewest substeps in a second that give every muscle its stiffness; zero if all are limp.
    pub fn muscle_rate(&self) -> f64 {
        let strongest = self.strength.iter().copied().fold(0.0, f32::max);
        f64::from(strongest / (MUSCLE_REACH * STIFFEST_MUSCLE * BAUMGARTE as f32)).sqrt()
    }

    pub fn open(&mut self, bearing: &Bearing) {
        (self.bearing, self.work) = (*bearing, Column::default());
    }

    /// What the muscles have put in, and not what they have absorbed, in J.
    pub fn work(&self) -> f64 {
        self.work.iter().zip(self.inertia).map(|(work, inertia)| f64::from(work.max(0.0) * inertia)).sum()
    }

    /// The angular impulse on each child from `lane` on, in N·m·s. Its parent gets the opposite.
    #[inline(always)]
    pub fn solve<L: Lanes>(&mut self, cpu: L::Cpu, lane: usize, bones: [Attitude<L>; 2], pass: Pass) -> Triple<L> {
        let [parent, child] = bones;
        let (own, its) = (&self.axes[0], &self.axes[1]);
        let base = Axes::new(
            parent.axes.compose(Triple::load(cpu, &own[0], lane)),
            parent.axes.compose(Triple::load(cpu, &own[1], lane)),
        );
        let axes = Axes::new(
            base.resolve(child.axes.compose(Triple::load(cpu, &its[0], lane))),
            base.resolve(child.axes.compose(Triple::load(cpu, &its[1], lane))),
        );
        let mobility = Symmetric::load(cpu, &self.mobilities[0], lane)
            + Symmetric::load(cpu, &self.mobilities[1], lane).turned(axes);
        let mut motion = Motion {
            cpu,
            substep: pass.substep,
            swings: L::load(cpu, &self.swings[lane..]),
            mobility,
            rate: Triple::zero(cpu),
            impulse: Triple::zero(cpu),
        };
        motion.rate = motion.free_part(base.resolve(child.spin - parent.spin));
        let turn = Turn::of(cpu, axes);
        if pass.resists {
            self.resist(lane, turn, &mut motion, pass.toned);
        }
        let limits = Triple::load(cpu, &self.limits, lane);
        let overshoot =
            motion.limit_swing(axes.x, [limits.1, limits.2]).larger(motion.limit_twist(axes.x, turn, limits.0));
        overshoot.store(&mut self.overshoot[lane..]);
        base.compose(motion.free_part(motion.impulse)) * L::load(cpu, &self.inertia[lane..])
    }

    /// Friction and the muscle hold through the stiffest spring that a substep allows, whose torque
    /// is remembered. So a joint under a steady load does not creep, however few the substeps.
    #[inline(always)]
    fn resist<L: Lanes>(&mut self, lane: usize, turn: Turn<L>, motion: &mut Motion<L>, toned: bool) {
        let Motion { cpu, substep, mobility, .. } = *motion;
        let (one, tiny) = (L::splat(cpu, 1.0), L::splat(cpu, TINY));
        let (h, time) = (L::splat(cpu, substep.duration), L::splat(cpu, substep.kick_time()));
        let hold = L::splat(cpu, BAUMGARTE as f32 / (substep.duration * substep.duration));
        let turned =
            if substep.opens() { Triple::zero(cpu) } else { motion.free_part(turn.since(self.turn.load(cpu, lane))) };
        self.turn.store(turn, lane);

        let fluidity = one / (L::load(cpu, &self.damping[lane..]) * time + L::splat(cpu, 1e-9));
        motion.apply(mobility.raised(fluidity).inverse(cpu).times(motion.rate) * -one);

        let inertia = mobility.inverse(cpu);
        let held = Triple::load(cpu, &self.bearing[0], lane) - inertia.times(turned) * hold;
        let wanted = held * time - inertia.times(motion.rate);
        let share = (L::load(cpu, &self.friction[lane..]) * time / (wanted.norm() + tiny)).smaller(one);
        (held * share).store(&mut self.bearing[0], lane);
        motion.apply(wanted * share);
        if !toned {
            return Triple::<L>::zero(cpu).store(&mut self.bearing[1], lane);
        }

        // The muscle is a spring and a damper side by side, in series with the spring that holds.
        let (strength, last) = (L::load(cpu, &self.strength[lane..]), Triple::load(cpu, &self.bearing[1], lane));
        let stiffness = (strength * L::splat(cpu, 1.0 / MUSCLE_REACH)).smaller(hold * L::splat(cpu, STIFFEST_MUSCLE));
        let pull = motion.free_part(self.target.load(cpu, lane).since(turn)) * stiffness;
        let creep = hold * h / (stiffness * L::splat(cpu, MUSCLE_LAG as f32) + hold * h * L::splat(cpu, 1e-9));
        let response = mobility.raised(creep).inverse(cpu);
        let elapsed = L::splat(cpu, if substep.opens() { 0.0 } else { 1.0 });
        let torque = last - response.times(turned * hold + (last - pull) * (creep * elapsed));
        let wanted = torque - response.times(motion.rate) * (hold * h);
        let share = (strength / (wanted.norm() + tiny)).smaller(one);
        (torque * share).store(&mut self.bearing[1], lane);
        (L::load(cpu, &self.work[lane..]) + last.dot(turned)).store(&mut self.work[lane..]);
        motion.apply(wanted * (share * time));
    }
}

#[derive(Clone, Copy)]
pub struct Pass {
    pub substep: Substep,
    /// Whether damping, friction and muscles act, which they do once in a substep.
    pub resists: bool,
    /// Whether any muscle has tone.
    pub toned: bool,
}

/// The joints in the lanes, during a kick.
struct Motion<L: Lanes> {
    cpu: L::Cpu,
    substep: Substep,
    swings: L,
    mobility: Symmetric<L>,
    /// Of the child relative to the parent, in rad/s.
    rate: Triple<L>,
    impulse: Triple<L>,
}

impl<L: Lanes> Motion<L> {
    #[inline(always)]
    fn free_part(&self, Triple(x, y, z): Triple<L>) -> Triple<L> {
        Triple(x, y * self.swings, z * self.swings)
    }

    #[inline(always)]
    fn apply(&mut self, impulse: Triple<L>) {
        (self.impulse, self.rate) = (self.impulse + impulse, self.rate + self.mobility.times(impulse));
    }

    /// The fastest that something may go toward a limit that is this far off, or this far passed.
    #[inline(always)]
    fn allowed_rate(&self, room: L) -> L {
        let recovered = room * L::splat(self.cpu, BAUMGARTE as f32 * self.substep.kick);
        room.larger(recovered) * L::splat(self.cpu, 1.0 / self.substep.duration)
    }

    /// Lowers by `excess` the rate of a measure that has this gradient.
    #[inline(always)]
    fn stop(&mut self, gradient: Triple<L>, excess: L) {
        let response = self.mobility.times(gradient);
        let size = excess * L::splat(self.cpu, OVER_RELAXATION) / (gradient.dot(response) + L::splat(self.cpu, TINY));
        (self.impulse, self.rate) = (self.impulse - gradient * size, self.rate - response * size);
    }

    /// Keeps the child's X within an ellipse, in stereographic projection. Returns the overshoot.
    #[inline(always)]
    fn limit_swing(&mut self, x: Triple<L>, [about_y, about_z]: [L; 2]) -> L {
        let (zero, one, tiny) = (L::splat(self.cpu, 0.0), L::splat(self.cpu, 1.0), L::splat(self.cpu, TINY));
        let projection = one / (one + x.0).larger(L::splat(self.cpu, 1e-4));
        let (p, q) = (x.1 * projection * about_z, x.2 * projection * about_y);
        let squared = p * p + q * q;
        let used = (squared + tiny).sqrt();
        let gradient = x.cross(Triple(-squared, p * about_z, q * about_y)) * (projection / used);
        self.stop(gradient, (gradient.dot(self.rate) - self.allowed_rate(one - used)).larger(zero));
        (used - one) / (gradient.norm() + tiny)
    }

    /// `most` is the tangent of half the most twist. Returns the overshoot.
    #[inline(always)]
    fn limit_twist(&mut self, x: Triple<L>, Turn(Triple(sine, ..), cosine): Turn<L>, most: L) -> L {
        let (zero, one) = (L::splat(self.cpu, 0.0), L::splat(self.cpu, 1.0));
        let projection = one / (one + x.0).larger(L::splat(self.cpu, 1e-4));
        let gradient = self.free_part(Triple(one, x.1 * projection, x.2 * projection));
        // Twice the tangent of half the angle to each limit; or a lot, for one that is far away.
        let (least, two) = (L::splat(self.cpu, 1e-3), L::splat(self.cpu, 2.0));
        let above = two * (most * cosine - sine) / (cosine + most * sine).larger(least);
        let below = two * (most * cosine + sine) / (cosine - most * sine).larger(least);
        let rate = gradient.dot(self.rate);
        self.stop(gradient, rate - rate.smaller(self.allowed_rate(above)).larger(-self.allowed_rate(below)));
        (-above.smaller(below)).larger(zero)
    }
}
