//! A batch's forces and energy.
//!
//! A thin rod has next to no inertia about its own axis, so in each kick its frames spin until the torques about them balance.
//! That is one step of Newton's method, which is a tridiagonal solve. What is left of each edge's torque acts on its nodes as a couple.

use super::batch::{Batch, End, Lay, Material, State, Tip};
use super::frame::Frame;
use crate::engine::Vector;
use crate::engine::simd::{Kernel, Lanes, Quad, Triple};

/// Added to the diagonal, as a share of it, when both ends are free: nothing then resists the spin of a whole straight rod.
const REGULARISATION: f32 = 1e-6;

/// A joint that is folded right back would bear an endless moment. This is the least that 1 + its cosine counts as.
const LEAST_ALIGNMENT: f32 = 0.1;

/// An edge that is shorter than this has no direction, in m.
const LEAST_LENGTH: f32 = 1e-12;

/// A joint's curvature at rest, as each of its two frames carries it.
#[inline(always)]
fn rests<L: Lanes>(cpu: L::Cpu, lane: usize, material: &Material, frames: [Frame<L>; 2]) -> [Triple<L>; 2] {
    let [before, after] = &material.rests;
    [frames[0].to_world(Triple::load(cpu, before, lane)), frames[1].to_world(Triple::load(cpu, after, lane))]
}

/// The mean of those.
#[inline(always)]
fn rest_curvature<L: Lanes>(cpu: L::Cpu, lane: usize, material: &Material, lays: &[Lay]) -> Triple<L> {
    let [before, after] = rests(cpu, lane, material, [lays[0].frame(cpu, lane), lays[1].frame(cpu, lane)]);
    (before + after) * L::splat(cpu, 0.5)
}

/// Balances the frames, and finds the impulses of one kick.
pub struct Balance<'a> {
    pub batch: &'a mut Batch,
    pub displacements: &'a [Quad],
    /// How long its forces act for, in s; the share of that which belongs to the frame; and that frame's length, in s.
    pub time: f32,
    pub counted: f32,
    pub seconds: f32,
}

impl Kernel for Balance<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        for lane in (0..self.batch.count).step_by(L::WIDTH) {
            let mut rods = Rods::<L> { cpu, lane, batch: &mut *self.batch };
            rods.follow(self.displacements);
            rods.add_up_torques();
            // A passive rod is balanced only once a frame, and may spin by many turns. A second step takes out the rounding of those.
            for _ in 0..if rods.batch.is_passive { 2 } else { 1 } {
                rods.solve_for_spins();
                rods.spin();
                rods.add_up_torques();
            }
            rods.note_ends(self.time * self.counted / self.seconds);
            if !rods.batch.is_passive {
                rods.find_impulses(self.time, self.counted);
            }
        }
    }
}

/// Those of a batch that are in the lanes, from `lane` on.
struct Rods<'a, L: Lanes> {
    cpu: L::Cpu,
    lane: usize,
    batch: &'a mut Batch,
}

impl<L: Lanes> Rods<'_, L> {
    /// Transports the frames to the edges as they now are, and measures the twist that this leaves between them.
    #[inline(always)]
    fn follow(&mut self, displacements: &[Quad]) {
        let (cpu, lane, Batch { materials, work, tried: State { lays, .. }, .. }) =
            (self.cpu, self.lane, &mut *self.batch);
        let zero = L::splat(cpu, 0.0);
        for ((material, work), lay) in materials.iter().zip(work).zip(&mut *lays) {
            let edge =
                Triple::load(cpu, &work.start, lane) + material.to.less(cpu, &material.from, displacements, lane);
            let (length, at_rest) = (edge.norm(), L::load(cpu, &material.inverse_length[lane..]));
            let follows = L::both(L::splat(cpu, LEAST_LENGTH).less(length), zero.less(at_rest));
            let inverse_length = L::select(follows, L::splat(cpu, 1.0) / length, zero);
            (edge * at_rest).store(&mut work.stretch, lane);
            inverse_length.store(&mut work.inverse_length[lane..]);
            let earlier = lay.frame::<L>(cpu, lane);
            let moved = earlier.transported(cpu, edge * inverse_length);
            let tangent = Triple::select(follows, moved.tangent, earlier.tangent);
            lay.set_frame(lane, Frame { tangent, director: Triple::select(follows, moved.director, earlier.director) });
        }
        for joint in 0..lays.len() - 1 {
            let (own, next) = (lays[joint].frame::<L>(cpu, lane), lays[joint + 1].frame(cpu, lane));
            let twist = &mut lays[joint].twist[lane..];
            own.twist_to(cpu, next, L::load(cpu, twist)).store(twist);
        }
    }

    /// Finds the torque on each edge, and a bound on how fast its spin changes that.
    #[inline(always)]
    fn add_up_torques(&mut self) {
        let (cpu, lane, Batch { materials, work, tried: State { lays, .. }, .. }) =
            (self.cpu, self.lane, &mut *self.batch);
        let (half, last) = (L::splat(cpu, 0.5), lays.len() - 1);
        // What the joint before gave the edge.
        let (mut handed, mut handed_stiffness) = (Triple::zero(cpu), L::splat(cpu, 0.0));
        for (joint, material) in materials[..last].iter().enumerate() {
            let frames = [lays[joint].frame::<L>(cpu, lane), lays[joint + 1].frame(cpu, lane)];
            let (twisting, bending) =
                (L::load(cpu, &material.twisting[lane..]), L::load(cpu, &material.bending[lane..]));

            // A bent joint passes its torque along the bisector, as a constant-velocity joint does.
            let (before, after) = (frames[0].tangent, frames[1].tangent);
            let (torque, cosine) = (twisting * L::load(cpu, &lays[joint].twist[lane..]), before.dot(after));
            let sideways = torque / (L::splat(cpu, 1.0) + cosine).larger(L::splat(cpu, LEAST_ALIGNMENT));
            let on_before = before * torque + (after - before * cosine) * sideways;
            let against_after = after * torque + (before - after * cosine) * sideways;

            let rests = rests(cpu, lane, material, frames);
            let curvature =
                Triple::load(cpu, &work[joint + 1].stretch, lane) - Triple::load(cpu, &work[joint].stretch, lane);
            let excess = curvature - (rests[0] + rests[1]) * half;
            let rest_squared = rests[0].dot(rests[0]);
            let stiffness = twisting + half * bending * (rest_squared + (rest_squared * excess.dot(excess)).sqrt());

            (handed + on_before + rests[0].cross(excess) * (half * bending)).store(&mut work[joint].torque, lane);
            (handed_stiffness + stiffness).store(&mut work[joint].stiffness[lane..]);
            (handed, handed_stiffness) = (rests[1].cross(excess) * (half * bending) - against_after, stiffness);
        }
        handed.store(&mut work[last].torque, lane);
    }

    /// By Thomas's algorithm. The first frame and the last do not spin.
    #[inline(always)]
    fn solve_for_spins(&mut self) {
        let (cpu, lane, Batch { materials, work, is_free, tried: State { lays, .. }, .. }) =
            (self.cpu, self.lane, &mut *self.batch);
        let (zero, last) = (L::splat(cpu, 0.0), lays.len() - 1);
        let is_loose = L::load(cpu, &is_free[0][lane..]) * L::load(cpu, &is_free[1][lane..]);
        let regularised = L::splat(cpu, 1.0) + is_loose * L::splat(cpu, REGULARISATION);
        // Through the forward sweep, `stiffness` becomes the share of the next edge's spin that this one follows.
        let (mut spin, mut share) = (zero, zero);
        for edge in 1..last {
            let (own, coupling) = (&mut work[edge], L::load(cpu, &materials[edge - 1].twisting[lane..]));
            let pivot = L::load(cpu, &own.stiffness[lane..]) * regularised - coupling * share;
            let compliance = L::select(L::splat(cpu, f32::MIN_POSITIVE).less(pivot), L::splat(cpu, 1.0) / pivot, zero);
            let torque = Triple::load(cpu, &own.torque, lane).dot(lays[edge].frame::<L>(cpu, lane).tangent);
            spin = (torque + coupling * spin) * compliance;
            share = L::load(cpu, &materials[edge].twisting[lane..]) * compliance;
            spin.store(&mut own.spin[lane..]);
            share.store(&mut own.stiffness[lane..]);
        }
        spin = zero;
        for own in work[1..last].iter_mut().rev() {
            spin = L::load(cpu, &own.spin[lane..]) + L::load(cpu, &own.stiffness[lane..]) * spin;
            spin.store(&mut own.spin[lane..]);
        }
    }

    #[inline(always)]
    fn spin(&mut self) {
        let (cpu, lane, Batch { work, tried: State { lays, .. }, .. }) = (self.cpu, self.lane, &mut *self.batch);
        for (lay, both) in lays.iter_mut().zip(work.windows(2)) {
            let (own, next) = (L::load(cpu, &both[0].spin[lane..]), L::load(cpu, &both[1].spin[lane..]));
            lay.set_frame(lane, lay.frame::<L>(cpu, lane).spun(cpu, own));
            (L::load(cpu, &lay.twist[lane..]) + (next - own)).store(&mut lay.twist[lane..]);
        }
    }

    /// Adds this `share` of the torque at each end to the frame's.
    #[inline(always)]
    fn note_ends(&mut self, share: f32) {
        let (cpu, lane, zero) = (self.cpu, self.lane, L::splat(self.cpu, 0.0));
        for end in [End::First, End::Last] {
            let Tip { beyond, edge, joint } = self.batch.tip(end);
            let Batch { work, is_free, tried: State { lays, torques }, .. } = &mut *self.batch;
            let (sum, torque) = (&mut torques[end as usize], Triple::<L>::load(cpu, &work[beyond].torque, lane));
            (Triple::load(cpu, sum, lane) + torque * L::splat(cpu, share)).store(sum, lane);

            // A free end keeps a frame beyond it all the same, so that a pin can take hold of it as it is.
            let is_free = zero.less(L::load(cpu, &is_free[end as usize][lane..]));
            let (own, kept) = (lays[edge].frame::<L>(cpu, lane), lays[beyond].frame::<L>(cpu, lane));
            let tangent = Triple::select(is_free, own.tangent, kept.tangent);
            lays[beyond]
                .set_frame(lane, Frame { tangent, director: Triple::select(is_free, own.director, kept.director) });
            L::select(is_free, zero, L::load(cpu, &lays[joint].twist[lane..])).store(&mut lays[joint].twist[lane..]);
        }
    }

    /// For `time` in s, of which the share `counted` belongs to the frame.
    #[inline(always)]
    fn find_impulses(&mut self, time: f32, counted: f32) {
        let (cpu, lane, Batch { materials, work, tried: State { lays, .. }, .. }) =
            (self.cpu, self.lane, &mut *self.batch);
        let mut before = Triple::zero(cpu);
        for (edge, (material, work)) in materials.iter().zip(work).enumerate() {
            let after = if edge + 1 < lays.len() {
                rest_curvature::<L>(cpu, lane, material, &lays[edge..]) * L::load(cpu, &material.bending[lane..])
            } else {
                Triple::zero(cpu)
            };
            let turning = Triple::load(cpu, &work.torque, lane).cross(lays[edge].frame::<L>(cpu, lane).tangent);
            let couple = turning * L::load(cpu, &work.inverse_length[lane..]);
            let curling = (before - after) * L::load(cpu, &material.inverse_length[lane..]);
            let impulse = (couple + curling) * L::splat(cpu, time);
            impulse.unzip(cpu, &mut work.impulses[lane..]);
            (Triple::load(cpu, &work.borne, lane) + impulse * L::splat(cpu, counted)).store(&mut work.borne, lane);
            before = after;
        }
    }
}

/// Measures a batch's edges, and its energy as it was last tried.
pub struct Measure<'a> {
    pub batch: &'a mut Batch,
    pub positions: &'a [Vector],
}

impl Kernel for Measure<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { batch, positions } = self;
        for lane in (0..batch.count).step_by(L::WIDTH) {
            for (material, work) in batch.materials.iter().zip(&mut batch.work) {
                material.to.edges::<L>(cpu, &material.from, positions, lane).store(&mut work.start, lane);
            }
            energy::<L>(cpu, lane, batch, &batch.tried).store(&mut batch.energies[lane..]);
        }
    }
}

/// With its edges as they were last measured, in J.
#[inline(always)]
pub fn energy<L: Lanes>(cpu: L::Cpu, lane: usize, Batch { materials, work, .. }: &Batch, state: &State) -> L {
    let (mut twice, mut before) = (L::splat(cpu, 0.0), Triple::zero(cpu));
    for (edge, (material, work)) in materials.iter().zip(work).enumerate() {
        let stretch = Triple::load(cpu, &work.start, lane) * L::load(cpu, &material.inverse_length[lane..]);
        if let Some(joint) = edge.checked_sub(1) {
            let (material, twist) = (&materials[joint], L::load(cpu, &state.lays[joint].twist[lane..]));
            let excess = stretch - before - rest_curvature(cpu, lane, material, &state.lays[joint..]);
            twice = twice + L::load(cpu, &material.bending[lane..]) * excess.dot(excess);
            twice = twice + L::load(cpu, &material.twisting[lane..]) * twist * twist;
        }
        before = stretch;
    }
    twice * L::splat(cpu, 0.5)
}
