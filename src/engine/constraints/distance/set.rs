//! The [set](Hysteresis) of rigid links, or of springs that are so stiff that their stretch is partly error.
//!
//! It is taken off their excess before each kick, so the kernels that project them know nothing of it, and cost no more without it.

use super::batch::{APPLIED, Batch, EXCESS, GAP, REST_LENGTH, SIGN, STIFFNESS, Start, occupied, one_sided};
use super::excess::given_stretch;
use super::graph::ColouredGraph;
use super::rows::{RowNodes, Scratch, StrandKernel};
use super::table::Table;
use super::{Strain, length_in};
use crate::engine::constraints::{Kick, Site};
use crate::engine::hysteresis::Stretching;
use crate::engine::simd::Lanes;
use crate::engine::{Hysteresis, Link, SetReading, Substep, Sweep};

// The fields of a batch's history. All but the last are like `EXCESS`.

/// At the start of the frame, and the greatest and the least since.
pub const START: usize = 0;
const PEAK: usize = 1;
const TROUGH: usize = 2;
/// At the start of the frame, and in the latest kick.
pub const SET: usize = 3;
pub const NEXT_SET: usize = 4;
/// What a spring's tension gives, at the start of the frame.
pub const GIVEN: usize = 5;
/// One if it takes a set when it is pushed, too, and otherwise zero.
pub const BRACED: usize = 6;

pub type History = Table<7>;

/// A node that has fewer such links than this is part of a rope.
const BRACING_LINKS: u32 = 3;

/// Of the links of one graph.
#[derive(Clone, Default)]
pub struct Sets {
    pub are_springs: bool,
    /// Whether any is braced.
    are_signed: bool,
    /// As a strain.
    rms: f64,
    /// As in a [`SetReading`], at the end of the last frame. A new measurement would not know which links were held at their strength.
    error: f32,
    /// As in a [`SetReading`].
    snatch_time: f32,
    /// Of the present attempt; `None` if that has no sets.
    pub hysteresis: Option<Hysteresis>,
}

impl Sets {
    /// The links of a rope or a sheet take none when they are pushed. They buckle instead, and a set would only add to their error.
    pub fn new(graph: &mut ColouredGraph, are_springs: bool, site: &Site) -> Self {
        let mut link_counts = vec![0; site.nodes.len()];
        for (_, link) in graph.batches().flat_map(occupied) {
            site.links[link].ends.iter().for_each(|&end| link_counts[end as usize] += 1);
        }
        let is_held = |&node: &u32| site.nodes[node as usize].pinned || link_counts[node as usize] >= BRACING_LINKS;
        let mut are_signed = false;
        for batch in graph.batches_mut() {
            let mut history = History::zeros(batch.rows, batch.width);
            for (slot, link) in occupied(batch) {
                let is_braced = !site.has_sheet && site.links[link].ends.iter().all(is_held);
                history.set(slot, BRACED, f32::from(is_braced));
                are_signed |= is_braced;
            }
            batch.history = history;
        }
        Self { are_springs, are_signed, ..Self::default() }
    }

    pub fn read(&self) -> SetReading {
        SetReading { set: self.rms, error: self.error.into(), snatch_time: self.snatch_time.into() }
    }

    /// Before the links are projected in a kick.
    pub fn take(&mut self, graph: &mut ColouredGraph, hysteresis: Hysteresis, kick: &mut Kick) {
        let (substep, is_signed, are_springs) = (kick.substep, self.are_signed, self.are_springs);
        let kernel = TakeSet { hysteresis: hysteresis.until(substep), substep, is_signed, are_springs };
        graph.sweep(kick.context.executor, Sweep::Forward, &mut kick.nodes.state, kernel);
        self.hysteresis = Some(hysteresis);
    }

    /// After an attempt in substeps of `h` seconds that ended with this `error`. One that did not have sets has wound them in.
    pub fn commit(&mut self, graph: &mut ColouredGraph, h: f64, error: f64) {
        for batch in graph.batches_mut().filter(|_| self.are_springs) {
            for slot in 0..batch.links.len() {
                let law = [APPLIED, STIFFNESS, REST_LENGTH].map(|field| batch.law.get(slot, field));
                batch.history.set(slot, GIVEN, given_excess((), law, length_in(batch, slot), h as f32));
            }
        }
        self.error = error as f32;
        self.snatch_time = self.hysteresis.map_or(0.0, |own| own.snatch_time);
        if self.hysteresis.is_some() {
            self.fill(graph, |history, slot, _| history.get(slot, NEXT_SET));
        } else if self.rms > 0.0 {
            self.fill(graph, |_, _, _| 0.0);
        }
    }

    /// The error and the time; then the set of each of so many links, unless they are rigid and have none; and then what each spring gives.
    pub fn save(&self, graph: &ColouredGraph, link_count: usize) -> Vec<f32> {
        let of_each = |field: usize, is_kept: bool| {
            let mut each = vec![0.0; if is_kept { link_count } else { 0 }];
            for batch in graph.batches().filter(|_| is_kept) {
                occupied(batch).for_each(|(slot, link)| each[link] = batch.history.get(slot, field));
            }
            each
        };
        let (sets, given) = (of_each(SET, self.rms > 0.0 || self.are_springs), of_each(GIVEN, self.are_springs));
        [vec![self.error, self.snatch_time], sets, given].concat()
    }

    /// The inverse of that.
    pub fn restore(&mut self, graph: &mut ColouredGraph, link_count: usize, numbers: &[f32]) {
        let [error, snatch_time, rest @ ..] = numbers else { return };
        (self.error, self.snatch_time) = (*error, *snatch_time);
        // With a link more or less, they would be another's.
        let fits = rest.len() == link_count * (1 + usize::from(self.are_springs));
        if fits {
            self.fill(graph, |_, _, link| rest[link]);
        }
        for batch in graph.batches_mut().filter(|_| self.are_springs) {
            let mut history = std::mem::take(&mut batch.history);
            for (slot, link) in occupied(batch) {
                // A true stretch that was taken for error would become a set that no substeps remove.
                let given = if fits { rest[link_count + link] } else { batch.state.get(slot, EXCESS) };
                history.set(slot, GIVEN, given);
            }
            batch.history = history;
        }
    }

    /// `set` is given the history of each link's batch, its slot and itself.
    fn fill(&mut self, graph: &mut ColouredGraph, set: impl Fn(&History, usize, usize) -> f32) {
        let mut all = Strain::default();
        for batch in graph.batches_mut() {
            let mut history = std::mem::take(&mut batch.history);
            for (slot, link) in occupied(batch) {
                let (own, rest_length) =
                    (set(&history, slot, link), batch.rest_lengths[slot].max(Link::SHORTEST_GAUGE));
                history.set(slot, SET, own);
                all.add(0.5 * f64::from(own.abs()) / (rest_length * rest_length));
            }
            batch.history = history;
        }
        self.rms = all.rms();
    }
}

#[derive(Clone, Copy)]
struct TakeSet {
    hysteresis: Hysteresis,
    substep: Substep,
    is_signed: bool,
    are_springs: bool,
}

impl StrandKernel for TakeSet {
    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu, batch: &mut Batch, nodes: &mut impl RowNodes<L>, _: &mut Scratch) -> L {
        let (Self { hysteresis, substep, is_signed, are_springs }, zero) = (self, L::splat(cpu, 0.0));
        let (mut states, mut histories) = (batch.state.rows::<L>(), batch.history.rows::<L>());
        let mut laws = batch.law.rows::<L>();
        let mut a = nodes.row(cpu, 0).displacement;
        for row in 1..batch.rows {
            let (mut state, mut history) = (states.at(row), histories.at(row));
            if substep.opens() {
                history.set(START, state.get(cpu, EXCESS));
                history.set(PEAK, zero);
                history.set(TROUGH, zero);
            }
            let (start, b) = (history.get(cpu, START), nodes.row(cpu, row).displacement);
            state.set(EXCESS, start);
            let span = Start::read(cpu, &state).moved_by(cpu, b - a);

            let sign = if batch.plain_rods { zero } else { laws.at(row).get(cpu, SIGN) };
            let is_braced = zero.less(history.get(cpu, BRACED));
            let start_given = history.get(cpu, GIVEN);
            let given = if are_springs && !substep.opens() {
                let law = laws.at(row);
                let applied = law.get(cpu, APPLIED) * L::splat(cpu, substep.previous_kick().recip());
                let law = [applied, law.get(cpu, STIFFNESS), law.get(cpu, REST_LENGTH)];
                given_excess(cpu, law, span.edge.norm(), substep.duration)
            } else {
                start_given
            };
            let start_error = settable(cpu, start - start_given, sign, is_braced);
            let error = settable(cpu, span.excess - given, sign, is_braced);
            let peak = error.larger(history.get(cpu, PEAK));
            let stretching = Stretching { start: start_error, start_set: history.get(cpu, SET), peak };
            let set = if is_signed {
                let trough = error.smaller(history.get(cpu, TROUGH));
                history.set(TROUGH, trough);
                hysteresis.signed_set(cpu, stretching, trough)
            } else {
                hysteresis.set(cpu, stretching)
            };
            history.set(PEAK, peak);
            history.set(NEXT_SET, set);

            // What takes no set is forgiven. Unlike in a projection, so is slack: this comes before a rope is judged taut, so it only
            // takes up its load a little early, and not at one blow.
            let forgiven = (start - start_error) * L::splat(cpu, if are_springs { 0.0 } else { substep.forgiven });
            state.set(EXCESS, L::select(span.present, start - set - forgiven, L::splat(cpu, GAP)));
            a = b;
        }
        zero
    }
}

/// The excess that springs of this `length` owe to their tension, after a whole kick of `h` seconds.
#[inline(always)]
fn given_excess<L: Lanes>(cpu: L::Cpu, [applied, stiffness, rest_length]: [L; 3], length: L, h: f32) -> L {
    given_stretch(cpu, applied, stiffness, length, h) * (length + rest_length)
}

/// The part of each link's excess that can take a set. The slack of a one-sided link is no error.
#[inline(always)]
fn settable<L: Lanes>(cpu: L::Cpu, excess: L, sign: L, is_braced: L::Mask) -> L {
    let error = one_sided(cpu, excess, sign);
    L::select(is_braced, error, error.larger(L::splat(cpu, 0.0)))
}
