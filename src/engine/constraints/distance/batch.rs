//! The stored form of links: strands side by side, one to a vector lane.

use super::measure::Totals;
use super::packing::Layout;
use super::set::History;
use super::table::{Row, Table};
use crate::engine::Link;
use crate::engine::constraints::failure::Overload;
use crate::engine::simd::{Lanes, Triple, prefetch};

// The fields of a link that every pass uses. The first two describe the start of the frame.

/// From the node in the row before to this row's, in m. Three fields.
pub const EDGE: usize = 0;
/// Length² − rest length², in m²; or `GAP`.
pub const EXCESS: usize = 3;
/// Pulling impulse so far this frame: in N·s for a spring, and in N·s per metre of length for a
/// rigid link, which saves its kernel a square root.
pub const IMPULSE: usize = 4;

/// The `EXCESS` of a slot that holds no link.
pub const GAP: f32 = 1e30;

// The fields that plain rods do without.

/// As [`Acts::sign`](crate::engine::Acts::sign).
pub const SIGN: usize = 0;
/// In m.
pub const REST_LENGTH: usize = 1;
/// In N/m; zero in a gap.
pub const STIFFNESS: usize = 2;
/// In its place, for a rigid link: in N, and zero once it has broken.
pub const STRENGTH: usize = STIFFNESS;
/// In N·s/m.
pub const DAMPING: usize = 3;
/// What earlier passes of this substep applied, as the implicit solve's unknown; or for a rigid link, in N.
pub const APPLIED: usize = 4;
/// In its place, for a spring that is a plain force: its stretch in the last kick, in m.
pub const LAST_STRETCH: usize = APPLIED;
/// One in a strand that is pinned at both ends, and otherwise zero.
pub const ANCHORED: usize = 5;

pub const NO_LINK: u32 = u32::MAX;

#[derive(Clone)]
pub struct Batch {
    pub width: usize,
    pub rows: usize,
    pub state: Table<5>,
    /// Empty for `plain_rods`.
    pub law: Table<6>,
    /// Empty unless they can take a set.
    pub history: History,
    pub plain_rods: bool,
    pub lone_links: bool,
    /// Whether any is a rigid link that has a strength; and the slots of those that have broken in this attempt.
    pub breakable: bool,
    pub broken: Vec<(usize, Overload)>,
    /// The link in each slot, or `NO_LINK`.
    pub links: Vec<u32>,
    /// In m, and wide, since a stiff spring turns rounding into force. Negative in a gap.
    pub rest_lengths: Vec<f64>,
    /// Each slot's `IMPULSE` over the last whole frame.
    pub last_impulses: Vec<f32>,
    /// From the last measurement.
    pub totals: Totals,
    /// The group that all its links are in, if there is one.
    pub group: Option<u32>,
}

impl Batch {
    pub fn prefetch(&self) {
        self.state.prefetch_links();
        self.law.prefetch_links();
        prefetch(&self.rest_lengths[self.width..]);
        prefetch(&self.last_impulses[self.width..]);
    }

    pub fn new(layout: &Layout, links: &[Link], group: Option<u32>) -> Self {
        let (width, rows) = (layout.width, layout.slots.len() / layout.width);
        let in_slots = || layout.slots.iter().map(|slot| slot.link.map(|link| &links[link as usize]));
        let plain_rods = layout.plain_rods;
        let mut law = Table::zeros(if plain_rods { 0 } else { rows }, width);
        for (slot, link) in in_slots().enumerate().filter(|_| !plain_rods) {
            let Some(link) = link else { continue };
            law.set(slot, SIGN, link.acts.sign());
            law.set(slot, ANCHORED, layout.slots[slot].anchored.into());
            law.set(slot, REST_LENGTH, link.rest_length as f32);
            if link.is_rigid() {
                law.set(slot, STRENGTH, link.strength.min(f32::MAX));
            } else {
                law.set(slot, STIFFNESS, link.stiffness as f32);
                law.set(slot, DAMPING, link.damping as f32);
            }
        }
        Self {
            group,
            last_impulses: vec![0.0; layout.slots.len()],
            totals: Totals::default(),
            width,
            rows,
            state: Table::zeros(rows, width),
            law,
            history: History::default(),
            plain_rods,
            lone_links: layout.lone_links,
            breakable: layout.breakable,
            broken: Vec::new(),
            links: layout.slots.iter().map(|slot| slot.link.unwrap_or(NO_LINK)).collect(),
            rest_lengths: in_slots().map(|link| link.map_or(-1.0, |link| link.rest_length)).collect(),
        }
    }
}

/// A link as it stands at the start of a substep.
#[derive(Clone, Copy)]
pub struct Span<L: Lanes> {
    /// In m.
    pub edge: Triple<L>,
    /// Length² − rest length², in m².
    pub excess: L,
    /// False in a gap.
    pub present: L::Mask,
}

/// A link as it stands at the start of the frame.
#[derive(Clone, Copy)]
pub struct Start<L> {
    edge: Triple<L>,
    pub excess: L,
}

impl<L: Lanes> Start<L> {
    #[inline(always)]
    pub fn read(cpu: L::Cpu, state: &Row<L>) -> Self {
        Self { edge: state.triple(cpu, EDGE), excess: state.get(cpu, EXCESS) }
    }

    /// Consecutive rows of a batch that has one lane.
    #[inline(always)]
    pub fn gather(cpu: L::Cpu, state: &Table<5>, first_row: usize) -> Self {
        let (edge, excess) = Triple::split(state.gather(cpu, first_row));
        Self { edge, excess }
    }

    /// `moved` is how far the second node has moved since, relative to the first.
    #[inline(always)]
    pub fn moved_by(self, cpu: L::Cpu, moved: Triple<L>) -> Span<L> {
        let edge = self.edge + moved;
        // |edge|² − |start|², in a form that does not cancel.
        Span { edge, excess: self.excess + moved.dot(self.edge + edge), present: self.excess.less(L::splat(cpu, GAP)) }
    }
}

/// Length − rest length, in m, without the cancellation of subtracting them.
#[inline(always)]
pub fn stretch<L: Lanes>(cpu: L::Cpu, excess: L, length: L, rest_length: L) -> L {
    excess / (length + rest_length).larger(L::splat(cpu, 1e-8))
}

/// The square of a step, as a share of that of its link's length, from which it is a [sharp turn](is_sharp_turn).
pub const SHARP_TURN: f32 = 0.1;

/// Whether `step`, the move of one end relative to the other, is too large for the direction of `edge` to mean anything after it.
#[inline(always)]
pub fn is_sharp_turn<L: Lanes>(cpu: L::Cpu, edge: Triple<L>, step: Triple<L>) -> L::Mask {
    (edge.dot(edge) * L::splat(cpu, SHARP_TURN)).less(step.dot(step))
}

/// Zero where a rope would push or a strut would pull.
#[inline(always)]
pub fn one_sided<L: Lanes>(cpu: L::Cpu, pull: L, sign: L) -> L {
    let zero = L::splat(cpu, 0.0);
    L::select((pull * sign).less(zero), zero, pull)
}

/// The slots that hold a link, each with that link, lane by lane.
pub fn occupied(batch: &Batch) -> impl Iterator<Item = (usize, usize)> {
    let slots = (0..batch.width).flat_map(|lane| (lane..batch.links.len()).step_by(batch.width));
    slots.filter(|&slot| batch.links[slot] != NO_LINK).map(|slot| (slot, batch.links[slot] as usize))
}
