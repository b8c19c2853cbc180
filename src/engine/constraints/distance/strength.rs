//! Rigid links that have a strength.
//!
//! The force that stops something at once has no limit, so a rigid link cannot be judged by what it is asked to bear. Its projection
//! is [clamped](within_strength) instead. While that holds it at its strength it gives, and it breaks once it has given enough.

use super::batch::{APPLIED, Batch, REST_LENGTH, STRENGTH, Start, stretch};
use super::rows::{RowNodes, Scratch, StrandKernel};
use super::set;
use super::table::Row;
use crate::engine::constraints::failure::{MOST_GIVE, Overload};
use crate::engine::simd::{Lanes, MAX_WIDTH};

/// Whether a change in tension, in N, would take each link past its strength; and as much of it as would not.
#[inline(always)]
pub fn within_strength<L: Lanes>(cpu: L::Cpu, law: &Row<L>, change: L) -> (L::Mask, L) {
    let (strength, applied) = (law.get(cpu, STRENGTH), law.get(cpu, APPLIED));
    let is_held = strength.less((applied + change).abs());
    (is_held, L::select(is_held, (applied + change).smaller(strength).larger(-strength) - applied, change))
}

/// Adds that much to their tension in this kick, and returns it.
#[inline(always)]
pub fn bear<L: Lanes>(cpu: L::Cpu, law: &mut Row<L>, change: L) -> L {
    let (strength, (_, allowed)) = (law.get(cpu, STRENGTH), within_strength(cpu, law, change));
    law.set(APPLIED, (law.get(cpu, APPLIED) + change).smaller(strength).larger(-strength));
    allowed
}

/// Whether each is under its strength. If not, its strain is what its material gives, and no error.
#[inline(always)]
pub fn is_firm<L: Lanes>(tension: L, strength: L) -> L::Mask {
    tension.abs().less(strength)
}

/// Starts a kick: breaks the links that the last one left too far given, for the rest of the frame.
#[derive(Clone, Copy)]
pub struct Snap {
    /// In s from the start of the frame.
    pub time: f64,
    /// If so, that has been taken off their excess.
    pub have_set: bool,
}

impl StrandKernel for Snap {
    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu, batch: &mut Batch, nodes: &mut impl RowNodes<L>, _: &mut Scratch) -> L {
        let zero = L::splat(cpu, 0.0);
        let (mut states, mut laws) = (batch.state.rows::<L>(), batch.law.rows::<L>());
        for row in 1..if batch.breakable { batch.rows } else { 0 } {
            let mut law = laws.at(row);
            let (strength, tension) = (law.get(cpu, STRENGTH), law.get(cpu, APPLIED));
            law.set(APPLIED, zero);
            let held = L::select(is_firm(tension, strength), zero, tension);
            if self.time == 0.0 || !L::any(zero.less(held.abs())) {
                continue;
            }
            let [a, b] = [nodes.row(cpu, row - 1), nodes.row(cpu, row)];
            let mut start = Start::read(cpu, &states.at(row));
            if self.have_set {
                start.excess = batch.history.rows::<L>().at(row).get(cpu, set::START);
            }
            let span = start.moved_by(cpu, b.displacement - a.displacement);
            let rest_length = law.get(cpu, REST_LENGTH);
            let given = stretch(cpu, span.excess, span.edge.norm(), rest_length);
            let breaks = (rest_length * L::splat(cpu, MOST_GIVE as f32) * held.abs()).less(given * held);
            law.set(STRENGTH, L::select(breaks, zero, strength));

            let mut tensions = [0.0; MAX_WIDTH];
            L::select(breaks, held, zero).store(&mut tensions);
            for (slot, &tension) in (row * L::WIDTH..).zip(&tensions[..L::WIDTH]).filter(|own| *own.1 != 0.0) {
                let link = batch.links[slot] as usize;
                batch.broken.push((slot, Overload { link, time: self.time, tension: tension.into() }));
            }
        }
        zero
    }
}

impl Batch {
    /// Undoes an attempt.
    pub fn mend(&mut self) {
        for (slot, overload) in self.broken.drain(..) {
            self.law.set(slot, STRENGTH, overload.tension.abs() as f32);
        }
    }
}
