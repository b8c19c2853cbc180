//! One substep of Verlet's method, in its velocity form (Swope et al. 1982).
//!
//! A substep is a kick, which changes velocities, and then a drift, which moves the nodes.
//! Velocities therefore belong to the middle of a drift. A frame of `n` substeps has `n + 1`
//! kicks: it opens with half of one, and its final velocity is the mean of those before and after
//! a closing one. So between frames, positions and velocities belong to the same instant.

use crate::engine::Hysteresis;
use crate::engine::simd::{Kernel, Lanes, Quad};

#[derive(Clone, Copy, Debug)]
pub struct Substep {
    /// In s.
    pub duration: f32,
    /// The share of a whole kick that this one is.
    pub kick: f32,
    /// The share of this kick that belongs to this frame.
    pub counted: f32,
    /// The share of the error that the frame started with that links are not yet asked to remove.
    pub forgiven: f32,
    /// How many of the frame's drifts come before it, and how many after.
    pub drifts_before: u32,
    pub drifts_after: u32,
}

impl Substep {
    /// Kick `index` of a frame of `count` substeps, from 0 to `count`.
    ///
    /// Error that projection has not removed acts as a spring of stiffness mass / substep², so
    /// shorter substeps would throw the nodes. When they are shorter than the last frame's, of
    /// `last_duration` seconds, the frame starts with the same forces and winds in the rest.
    pub fn new(seconds: f64, count: u32, index: u32, last_duration: f64) -> Self {
        let duration = seconds / f64::from(count);
        let shortening = duration / last_duration.max(duration);
        let remaining = f64::from(count.saturating_sub(index + 1)) / f64::from(count);
        let kick = if index == 0 { 0.5 } else { 1.0 };
        Self {
            duration: duration as f32,
            forgiven: ((1.0 - shortening * shortening) * remaining) as f32,
            kick,
            counted: if index == count { 0.5 } else { 1.0 },
            drifts_before: index,
            drifts_after: count - index,
        }
    }

    /// A whole kick that stands by itself.
    pub fn lone(duration: f32) -> Self {
        Self { duration, kick: 1.0, counted: 1.0, forgiven: 0.0, drifts_before: 0, drifts_after: 1 }
    }

    /// As it is for a force that acts only in one kick of each `stride`, and in the last. `None` if this is not one of those.
    /// Its duration is the mean of the times since it last acted and until it next does, which differ only at the end of a frame.
    pub fn strided(self, stride: u32) -> Option<Self> {
        let since_last = self.drifts_before.checked_sub(1).map(|previous| previous % stride + 1);
        let drifts = match since_last {
            None => self.drifts_after.min(stride) as f32,
            Some(since_last) if self.closes() => since_last as f32,
            Some(since_last) if since_last == stride => 0.5 * (stride + self.drifts_after.min(stride)) as f32,
            Some(_) => return None,
        };
        Some(Self { duration: self.duration * drifts, ..self })
    }

    /// The share of a whole kick that the one before it was, if it does not open the frame.
    #[inline(always)]
    pub fn previous_kick(self) -> f32 {
        if self.drifts_before == 1 { 0.5 } else { 1.0 }
    }

    pub fn opens(self) -> bool {
        self.kick < 1.0
    }

    /// Whether it is the last of the frame, whose drift only looks ahead.
    #[inline(always)]
    pub fn closes(self) -> bool {
        self.drifts_after == 0
    }

    /// How far through the frame its drift ends, up to 1.
    #[inline(always)]
    pub fn progress(self) -> f32 {
        ((self.drifts_before + 1) as f32 / (self.drifts_before + self.drifts_after) as f32).min(1.0)
    }

    /// How long forces act for, in s.
    #[inline(always)]
    pub fn kick_time(self) -> f32 {
        self.duration * self.kick
    }

    /// How much older than the positions the velocities are before this kick, in s.
    #[inline(always)]
    pub fn velocity_age(self) -> f32 {
        self.duration * (self.kick - 0.5)
    }
}

/// Which pass of projection one is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    /// In a kick. Only the first applies what is a force, and not a constraint.
    First,
    Later,
    /// Before a body's first frame.
    Relaxing,
}

/// How a pass of projection is made.
#[derive(Clone, Copy, Debug, Default)]
pub struct Method {
    pub sweep: Sweep,
    /// How far through the substep the direction of a correction is taken: 0 is its start, as in SHAKE, and 1 its end.
    pub lead: f32,
    /// Added to the diagonal of a strand's equations, as a share of it.
    pub regularisation: f32,
    /// More of that, for strands between two pins.
    pub anchored_regularisation: f32,
    /// Whether springs are projected too, because the substep is too long to follow them.
    pub project_springs: bool,
    /// Whether the frame was unstable in all the substeps that are allowed, so that being stable comes before being exact.
    pub is_last_resort: bool,
    /// Whether stiff solids are softened, since one blew up when it was filtered in all the substeps that are allowed.
    pub forgoes_filters: bool,
    /// If the frame is short and its substeps were rounded up to a whole number: how long they usually are, in s. Otherwise zero.
    pub usual_duration: f64,
    /// Whether solid colliders give way to nodes that they would otherwise crush.
    pub is_crushed: bool,
    /// Whether the attempt may be left unfinished once it is plain that it needs that.
    pub may_give_up: bool,
    /// Whether contacts are solved after each kick.
    pub has_contact: bool,
    /// `None` if no thread is to have a set.
    pub hysteresis: Option<Hysteresis>,
}

/// The order in which a sweep visits the colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sweep {
    #[default]
    Forward,
    /// Forward and then back. Unlike a single sweep, it cannot pump energy in any order of links.
    Symmetric,
}

impl Sweep {
    /// Of so many.
    #[inline(always)]
    pub fn colours(self, count: usize) -> impl Iterator<Item = usize> {
        let last = count.saturating_sub(1);
        let visits = if self == Self::Symmetric { count + last } else { count };
        (0..visits).map(move |visit| last - last.abs_diff(visit))
    }
}

/// Speeds far below this are dropped, in m/s.
const NEGLIGIBLE_SPEED: f32 = 1.2e-4;

/// Moves nodes at their velocities for `duration` seconds. They come in fours.
pub struct Drift<'a> {
    pub displacement: &'a mut [Quad],
    pub velocity: &'a mut [Quad],
    pub duration: f32,
}

impl Kernel for Drift<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let h = self.duration;
        let (times, units) = ([[h, h, h, 0.0]; 4], [[NEGLIGIBLE_SPEED, NEGLIGIBLE_SPEED, NEGLIGIBLE_SPEED, 0.0]; 4]);
        let (displacements, _) = self.displacement.as_flattened_mut().as_chunks_mut::<16>();
        let (velocities, _) = self.velocity.as_flattened_mut().as_chunks_mut::<16>();
        for (displacement, velocity) in displacements.iter_mut().zip(velocities) {
            for at in (0..16).step_by(L::WIDTH) {
                let speed = L::load(cpu, &velocity[at..]).flushed(L::load(cpu, &units.as_flattened()[at..]));
                speed.store(&mut velocity[at..]);
                let step = speed * L::load(cpu, &times.as_flattened()[at..]);
                (L::load(cpu, &displacement[at..]) + step).store(&mut displacement[at..]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strided_force_acts_for_the_whole_frame_and_evenly_about_its_middle() {
        for (count, stride) in (1..30).flat_map(|count| (1..6).map(move |stride| (count, stride))) {
            let (mut time, mut moment) = (0.0, 0.0);
            for index in 0..=count {
                let Some(own) = Substep::new(count.into(), count, index, 0.0).strided(stride) else { continue };
                time += own.kick_time() * own.counted;
                moment += own.kick_time() * own.counted * index as f32;
            }
            assert_eq!([time, moment / time], [count as f32, 0.5 * count as f32], "{count} by {stride}");
        }
    }
}
