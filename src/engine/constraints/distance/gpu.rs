//! Links on a GPU. They keep their strands and colours, and a workgroup takes a *pack* of whole strands.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Links;
use super::batch::{ANCHORED, APPLIED, Batch, DAMPING, IMPULSE, SHARP_TURN, SIGN, STIFFNESS, occupied};
use super::graph::{ColouredGraph, Seat};
use super::project::{LEAST_REGULARISATION, TAUT};
use super::set::{BRACED, GIVEN, NEXT_SET, SET};
use crate::engine::gpu::{CELL, Placed, Results, SetHistory, Shader, Submission, Table, constants, first_that_holds};
use crate::engine::nodes::Nodes;
use crate::engine::{Executor, Hindrance, Hysteresis, Method, Sweep};

/// A pack has room for the first of these many slots, or for the second in a colour that has longer strands. That is as many as
/// fit in the memory that WebGPU promises a workgroup.
const SHORT_PACK: usize = 256;
const LONG_PACK: usize = 1024;

static SHORT: Shader = shader::<SHORT_PACK>("short links");
static LONG: Shader = shader::<LONG_PACK>("long links");

const fn shader<const SLOTS_IN_A_PACK: usize>(name: &'static str) -> Shader {
    let constants = const { constants![TAUT, LEAST_REGULARISATION, SHARP_TURN, SLOTS_IN_A_PACK] };
    Shader { name, sources: &[include_str!("links.wgsl")], constants, has_nodes: true }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    node: u32,
    is_link: u32,
    rest_length: f32,
    square_cells: u32,
    square_remainder: f32,
    sign: f32,
    stiffness: f32,
    damping: f32,
    anchored: f32,
    is_stiff: u32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Terms {
    are_springs: u32,
    projects_springs: u32,
    lead: f32,
    regularisation: f32,
    anchored_regularisation: f32,
    longest: u32,
    is_one_sided: u32,
}

struct Colour {
    packs: Range<u32>,
    shader: &'static Shader,
    /// The most links in a strand, and whether any is a rope or a strut.
    longest: u32,
    is_one_sided: bool,
}

#[derive(Default)]
pub struct LinksOnGpu {
    slots: Table<Slot>,
    /// The slots of each.
    packs: Table<[u32; 2]>,
    impulses: Table<f32>,
    applied: Table<f32>,
    peaks: Table<f32>,
    histories: Table<SetHistory>,
    rigid: Vec<Colour>,
    springs: Vec<Colour>,
    /// The slot of each link: all the components' rigid ones in the order of their batches, and then their springs.
    places: Vec<u32>,
    /// How many links each of those batches has.
    batch_sizes: Vec<usize>,
    is_damped: bool,
    /// Whether any springs are always projected, and whether any are not.
    has_stiff: bool,
    has_soft: bool,
}

/// The tables, on their way to the card.
#[derive(Default)]
struct Layout {
    slots: Vec<Slot>,
    packs: Vec<[u32; 2]>,
    places: Vec<u32>,
    batch_sizes: Vec<usize>,
}

impl Links {
    /// As [`Constraints::hindrance`](crate::engine::constraints::Constraints::hindrance).
    pub fn hindrance(&self) -> Option<Hindrance> {
        let breaks = self.breakable || self.tears || !self.fuses.is_empty();
        // A batch is no longer than its longest strand, unless both are short.
        let is_too_long = self.rigid.batches().chain(self.springs.batches()).any(|batch| batch.rows > LONG_PACK);
        first_that_holds([
            (breaks, "can break or tear"),
            (!self.winches.is_empty(), "has a winch"),
            (is_too_long, "has a strand of over 1,024 nodes"),
        ])
    }

    /// Whether a [lead](Method::lead) would slow its spin, which a GPU does not give back. `duration` is a substep's, in s.
    pub fn must_not_lead(&mut self, nodes: &Nodes, duration: f64) -> bool {
        self.has_rigid() && self.spin.is_needed(nodes, duration as f32)
    }
}

impl Layout {
    /// Adds one graph of each component, colour by colour.
    fn add(&mut self, components: &[Placed<&Links>], graph: fn(&Links) -> &ColouredGraph) -> Vec<Colour> {
        let (mut colours, mut seats) = (Vec::<Vec<Slot>>::new(), Vec::new());
        for &Placed { first, own } in components {
            self.batch_sizes.extend(graph(own).batches().map(|batch| occupied(batch).count()));
            let mut last_seat = None;
            graph(own).visit_seats(|_, seat @ Seat { colour, slot, .. }, batch, ends| {
                colours.resize_with(colours.len().max(colour + 1), Vec::new);
                let [from, to] = ends.map(|end| first + end as u32);
                if last_seat.replace(seat) != Some(Seat { slot: slot - batch.width, ..seat }) {
                    colours[colour].push(Slot { node: from, ..Slot::default() });
                }
                let law = |field| if batch.plain_rods { 0.0 } else { batch.law.get(slot, field) };
                let square = (batch.rest_lengths[slot] / CELL).powi(2);
                seats.push((colour, colours[colour].len() as u32));
                colours[colour].push(Slot {
                    node: to,
                    is_link: 1,
                    rest_length: batch.rest_lengths[slot] as f32,
                    square_cells: square as u64 as u32,
                    square_remainder: square.fract() as f32,
                    sign: law(SIGN),
                    stiffness: law(STIFFNESS),
                    damping: law(DAMPING),
                    anchored: law(ANCHORED),
                    is_stiff: own.is_stiff.into(),
                });
            });
        }
        let (mut first_slots, mut packed) = (Vec::new(), Vec::new());
        for slots in &colours {
            first_slots.push(self.slots.len() as u32);
            packed.extend(self.pack(slots));
        }
        self.places.extend(seats.into_iter().map(|(colour, place)| first_slots[colour] + place));
        packed
    }

    /// Adds the slots of one colour. `None` if it has none.
    fn pack(&mut self, slots: &[Slot]) -> Option<Colour> {
        let strands = || slots.chunk_by(|_, next| next.is_link != 0);
        let (first_pack, most_slots) = (self.packs.len(), strands().map(<[Slot]>::len).max()?);
        let (room, shader) = if most_slots <= SHORT_PACK { (SHORT_PACK, &SHORT) } else { (LONG_PACK, &LONG) };
        for strand in strands() {
            let start = self.slots.len() as u32;
            self.slots.extend_from_slice(strand);
            let end = self.slots.len() as u32;
            match self.packs[first_pack..].last_mut() {
                Some([first, last_end]) if end - *first <= room as u32 => *last_end = end,
                _ => self.packs.push([start, end]),
            }
        }
        Some(Colour {
            packs: first_pack as u32..self.packs.len() as u32,
            shader,
            longest: most_slots as u32 - 1,
            is_one_sided: slots.iter().any(|slot| slot.sign != 0.0),
        })
    }
}

impl LinksOnGpu {
    pub fn new(components: &[Placed<&Links>], submission: &mut Submission) -> Self {
        let mut layout = Layout::default();
        let (rigid, springs) = (layout.add(components, |own| &own.rigid), layout.add(components, |own| &own.springs));
        let with_springs = || components.iter().map(|placed| placed.own).filter(|own| own.springs.colour_count() > 0);
        Self {
            slots: submission.table(&layout.slots),
            packs: submission.table(&layout.packs),
            rigid,
            springs,
            places: layout.places,
            batch_sizes: layout.batch_sizes,
            is_damped: with_springs().any(|own| own.damped),
            has_stiff: with_springs().any(|own| own.is_stiff),
            has_soft: with_springs().any(|own| !own.is_stiff),
            ..Self::default()
        }
    }

    pub fn load<'a>(
        &mut self,
        components: impl Iterator<Item = &'a mut Links>,
        method: Method,
        submission: &mut Submission,
    ) {
        let histories = method.hysteresis.map(|hysteresis| self.histories(components, hysteresis)).unwrap_or_default();
        submission.write(&mut self.histories, &histories);
        submission.clear(&mut self.impulses, self.slots.count());
        submission.clear(&mut self.applied, if self.springs.is_empty() { 0 } else { self.slots.count() });
        submission.clear(&mut self.peaks, self.packs.count());
    }

    /// Of each slot, as an attempt that has hysteresis starts.
    fn histories<'a>(
        &self,
        components: impl Iterator<Item = &'a mut Links>,
        hysteresis: Hysteresis,
    ) -> Vec<SetHistory> {
        let (mut rigid, mut springs) = (Vec::new(), Vec::new());
        for own in components {
            own.sets.iter_mut().for_each(|sets| sets.hysteresis = Some(hysteresis));
            rigid.extend(own.rigid.batches());
            springs.extend(own.springs.batches());
        }
        let (mut histories, mut places) =
            (vec![SetHistory::new(None); self.slots.count() as usize], self.places.iter());
        for batch @ Batch { history, .. } in rigid.into_iter().chain(springs) {
            for ((slot, _), &place) in occupied(batch).zip(&mut places).filter(|_| !history.is_empty()) {
                let [set, braced, given] = [SET, BRACED, GIVEN].map(|field| history.get(slot, field));
                histories[place as usize] = SetHistory::new(Some(set)).signed(braced > 0.0).giving(given);
            }
        }
        histories
    }

    /// After the closing kick.
    pub fn close(&mut self, submission: &mut Submission) {
        [&mut self.impulses, &mut self.applied, &mut self.peaks].into_iter().for_each(|table| submission.fetch(table));
        submission.fetch(&mut self.histories);
    }

    pub fn damp(&self, submission: &mut Submission) {
        if self.is_damped {
            self.sweep("damp", &self.springs, Sweep::Forward, Terms::default(), submission);
        }
    }

    pub fn apply_forces(&self, method: Method, submission: &mut Submission) {
        let terms = Terms { projects_springs: method.project_springs.into(), ..Terms::default() };
        self.sweep("apply_forces", &self.springs, Sweep::Forward, terms, submission);
    }

    pub fn project(&self, method: Method, submission: &mut Submission) {
        let Method { sweep, lead, regularisation, anchored_regularisation, project_springs, .. } = method;
        let terms = Terms {
            projects_springs: project_springs.into(),
            lead,
            regularisation,
            anchored_regularisation,
            ..Terms::default()
        };
        if project_springs || self.has_stiff {
            let sweep = if project_springs && self.has_soft { Sweep::Symmetric } else { sweep };
            let terms = Terms { are_springs: 1, regularisation: regularisation * regularisation, ..terms };
            self.sweep("project", &self.springs, sweep, terms, submission);
        }
        self.sweep("project", &self.rigid, sweep, terms, submission);
    }

    /// Returns the peak of their [load](crate::engine::constraints::Outcome::load).
    pub fn unload<'a>(
        &self,
        components: impl Iterator<Item = &'a mut Links>,
        results: &Results,
        executor: Executor,
    ) -> f32 {
        let (rigid, springs): (Vec<_>, Vec<_>) = components.map(|own| (&mut own.rigid, &mut own.springs)).unzip();
        let graphs =
            rigid.into_iter().map(|graph| (graph, false)).chain(springs.into_iter().map(|graph| (graph, true)));
        let batches =
            graphs.flat_map(|(graph, are_springs)| graph.batches_mut().map(move |batch| (batch, are_springs)));
        let mut rest = &self.places[..];
        let mut batches = Vec::from_iter(batches.zip(&self.batch_sizes).map(|((batch, are_springs), &size)| {
            Unloading { batch, are_springs, places: rest.split_off(..size).expect("each link has a place") }
        }));
        let (impulses, applied) = (results.of(&self.impulses), results.of(&self.applied));
        let histories = results.of(&self.histories);
        executor.for_each(&mut batches[..], |Unloading { batch, are_springs, places }| {
            let (mut state, mut law) = (std::mem::take(&mut batch.state), std::mem::take(&mut batch.law));
            let mut history = std::mem::take(&mut batch.history);
            for ((slot, _), &place) in occupied(batch).zip(*places) {
                if let Some(own) = histories.get(place as usize).filter(|_| !history.is_empty()) {
                    history.set(slot, NEXT_SET, own.latest_set);
                }
                state.set(slot, IMPULSE, impulses[place as usize]);
                if *are_springs {
                    law.set(slot, APPLIED, applied[place as usize]);
                }
            }
            (batch.state, batch.law, batch.history) = (state, law, history);
        });
        results.of(&self.peaks).iter().copied().fold(0.0, f32::max)
    }

    fn sweep(&self, kernel: &'static str, colours: &[Colour], sweep: Sweep, terms: Terms, submission: &mut Submission) {
        let back = colours.iter().rev().skip(1).filter(|_| sweep == Sweep::Symmetric);
        for colour in colours.iter().chain(back) {
            let program = submission.bind(
                colour.shader,
                &[&self.slots, &self.packs, &self.impulses, &self.applied, &self.peaks, &self.histories],
            );
            let terms = Terms { longest: colour.longest, is_one_sided: colour.is_one_sided.into(), ..terms };
            submission.run_groups(program, kernel, colour.packs.clone(), terms);
        }
    }
}

/// A batch, and the slot on the card of each of its links.
struct Unloading<'a> {
    batch: &'a mut Batch,
    are_springs: bool,
    places: &'a [u32],
}
