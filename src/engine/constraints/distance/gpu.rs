//! Links on a GPU. They keep their strands and colours, and a workgroup takes a *pack* of whole strands.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Links;
use super::batch::{ANCHORED, APPLIED, DAMPING, IMPULSE, SHARP_TURN, SIGN, STIFFNESS, occupied};
use super::graph::ColouredGraph;
use super::project::{LEAST_REGULARISATION, TAUT};
use crate::engine::constraints::gpu::Placed;
use crate::engine::gpu::{CELL, Results, Shader, Submission, Table, constants};
use crate::engine::nodes::Nodes;
use crate::engine::{Method, Sweep};

static SHADER: Shader = Shader {
    name: "links",
    sources: &[include_str!("links.wgsl")],
    constants: constants![TAUT, LEAST_REGULARISATION, SHARP_TURN],
    has_nodes: true,
};

/// A pack is full at this many slots or strands.
const SLOTS_IN_A_PACK: u32 = 256;
const STRANDS_IN_A_PACK: u32 = 64;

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

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pack {
    slots: [u32; 2],
    strands: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Load {
    impulse: f32,
    applied: f32,
    peak: f32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Terms {
    are_springs: u32,
    projects_springs: u32,
    lead: f32,
    regularisation: f32,
    anchored_regularisation: f32,
}

#[derive(Default)]
pub struct LinksOnGpu {
    slots: Table<Slot>,
    /// The slots of each.
    strands: Table<[u32; 2]>,
    packs: Table<Pack>,
    rows: Table<[f32; 8]>,
    loads: Table<Load>,
    /// The packs of each colour.
    rigid: Vec<Range<u32>>,
    springs: Vec<Range<u32>>,
    /// The slot of each link: all the components' rigid ones in the order of their batches, and then their springs.
    places: Vec<u32>,
    is_damped: bool,
    /// Whether any springs are always projected, and whether any are not.
    has_stiff: bool,
    has_soft: bool,
}

/// The tables, on their way to the card.
#[derive(Default)]
struct Layout {
    slots: Vec<Slot>,
    strands: Vec<[u32; 2]>,
    packs: Vec<Pack>,
    places: Vec<u32>,
}

impl Links {
    /// As [`Constraints::hindrance`](crate::engine::constraints::Constraints::hindrance).
    pub fn hindrance(&self) -> Option<&'static str> {
        let breaks = self.breakable || self.tears || !self.fuses.is_empty();
        breaks.then_some("can break or tear").or((!self.winches.is_empty()).then_some("has a winch"))
    }

    /// Whether a [lead](Method::lead) would slow its spin, which a GPU does not give back. `duration` is a substep's, in s.
    pub fn must_not_lead(&mut self, nodes: &Nodes, duration: f64) -> bool {
        self.has_rigid() && self.spin.is_needed(nodes, duration as f32)
    }
}

impl Layout {
    /// Adds one graph of each component, colour by colour. Returns the packs of each colour.
    fn add(&mut self, components: &[Placed<&Links>], graph: fn(&Links) -> &ColouredGraph) -> Vec<Range<u32>> {
        let (mut colours, mut seats) = (Vec::<Vec<Slot>>::new(), Vec::new());
        for &Placed { first, own } in components {
            let mut last_seat = None;
            graph(own).visit_seats(|_, seat @ [colour, index, slot], batch, ends| {
                colours.resize_with(colours.len().max(colour + 1), Vec::new);
                let [from, to] = ends.map(|end| first + end as u32);
                if last_seat.replace(seat) != Some([colour, index, slot - batch.width]) {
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
        let packs = Vec::from_iter(colours.iter().map(|slots| self.pack(slots)));
        let first_slot = |colour: usize| self.packs[packs[colour].start as usize].slots[0];
        self.places.extend(seats.into_iter().map(|(colour, place)| first_slot(colour) + place));
        packs
    }

    /// Adds the slots of one colour, and returns its packs.
    fn pack(&mut self, slots: &[Slot]) -> Range<u32> {
        let first = self.packs.len();
        for strand in slots.chunk_by(|_, next| next.is_link != 0) {
            let (start, index) = (self.slots.len() as u32, self.strands.len() as u32);
            let has_room =
                |pack: &Pack| start - pack.slots[0] < SLOTS_IN_A_PACK && index - pack.strands[0] < STRANDS_IN_A_PACK;
            if !self.packs[first..].last().is_some_and(has_room) {
                self.packs.push(Pack { slots: [start; 2], strands: [index; 2] });
            }
            self.slots.extend_from_slice(strand);
            self.strands.push([start, self.slots.len() as u32]);
            let last = self.packs.len() - 1;
            (self.packs[last].slots[1], self.packs[last].strands[1]) = (self.slots.len() as u32, index + 1);
        }
        first as u32..self.packs.len() as u32
    }
}

impl LinksOnGpu {
    pub fn new(components: &[Placed<&Links>], submission: &mut Submission) -> Self {
        let mut layout = Layout::default();
        let (rigid, springs) = (layout.add(components, |own| &own.rigid), layout.add(components, |own| &own.springs));
        let with_springs = || components.iter().map(|placed| placed.own).filter(|own| own.springs.colour_count() > 0);
        let mut own = Self {
            slots: submission.table(&layout.slots),
            strands: submission.table(&layout.strands),
            packs: submission.table(&layout.packs),
            rigid,
            springs,
            places: layout.places,
            is_damped: with_springs().any(|own| own.damped),
            has_stiff: with_springs().any(|own| own.is_stiff),
            has_soft: with_springs().any(|own| !own.is_stiff),
            ..Self::default()
        };
        submission.reserve(&mut own.rows, layout.slots.len());
        own
    }

    pub fn load(&mut self, submission: &mut Submission) {
        submission.clear(&mut self.loads, self.slots.count());
        submission.fetch(&mut self.loads);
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
            are_springs: 0,
            projects_springs: project_springs.into(),
            lead,
            regularisation,
            anchored_regularisation,
        };
        if project_springs || self.has_stiff {
            let sweep = if project_springs && self.has_soft { Sweep::Symmetric } else { sweep };
            let terms = Terms { are_springs: 1, regularisation: regularisation * regularisation, ..terms };
            self.sweep("project", &self.springs, sweep, terms, submission);
        }
        self.sweep("project", &self.rigid, sweep, terms, submission);
    }

    /// Returns the peak of their [load](crate::engine::constraints::Outcome::load).
    pub fn unload(&self, mut components: Vec<&mut Links>, results: &Results) -> f32 {
        let (loads, mut places) = (results.of(&self.loads), self.places.iter());
        for are_springs in [false, true] {
            let graphs = components.iter_mut().map(|own| if are_springs { &mut own.springs } else { &mut own.rigid });
            for batch in graphs.flat_map(ColouredGraph::batches_mut) {
                let (mut state, mut law) = (std::mem::take(&mut batch.state), std::mem::take(&mut batch.law));
                for ((slot, _), &place) in occupied(batch).zip(&mut places) {
                    let load = loads[place as usize];
                    state.set(slot, IMPULSE, load.impulse);
                    if are_springs {
                        law.set(slot, APPLIED, load.applied);
                    }
                }
                (batch.state, batch.law) = (state, law);
            }
        }
        loads.iter().map(|load| load.peak).fold(0.0, f32::max)
    }

    fn sweep(
        &self,
        kernel: &'static str,
        colours: &[Range<u32>],
        sweep: Sweep,
        terms: Terms,
        submission: &mut Submission,
    ) {
        let program = submission.bind(&SHADER, &[&self.slots, &self.strands, &self.packs, &self.rows, &self.loads]);
        let back = colours.iter().rev().skip(1).filter(|_| sweep == Sweep::Symmetric);
        colours.iter().chain(back).for_each(|packs| submission.run_groups(program, kernel, packs.clone(), terms));
    }
}
