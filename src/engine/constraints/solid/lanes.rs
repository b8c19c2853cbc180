//! The elements of one piece, laid out for threads and vector lanes, and the passes over them.

use std::collections::BTreeMap;

use nalgebra::Matrix3;

use super::block::{Block, Compare, Follow, Measure, Push, Totals};
use super::element::{Element, MODES};
use super::law::Moduli;
use super::rates::Rates;
use super::stress::Response;
use crate::engine::colouring::Colouring;
use crate::engine::simd::{Kernel, MAX_WIDTH, Places, Quad, in_lane};
use crate::engine::{Executor, Node, SolverState, Vector};
use crate::geometry::nearest_rotation;

const ELEMENTS_IN_A_RUN: usize = 512;

/// Whatever its stress, a solid is factored again once its elements have turned by this RMS since it last was, in radians.
const MOST_MEAN_TURN: f64 = 0.1;

#[derive(Clone)]
struct Run {
    blocks: Vec<Block>,
    /// The place of its first element among all.
    first: usize,
    /// From the last pass.
    totals: Totals,
}

#[derive(Clone)]
pub struct Elements {
    pub all: Vec<Element>,
    pub moduli: Moduli,
    /// In m³.
    pub volume: f64,
    runs: Colouring<Run, 8>,
    /// The corners that are pins: each one's element, and its place in that.
    pinned: Vec<[usize; 2]>,
    is_linearised_at_rest: bool,
    /// At the last measurement, as if nothing were softened; at the last kick; and of the stress in that.
    pub measured: Totals,
    followed: Totals,
    pub stressed: Totals,
}

impl Elements {
    /// They know `nodes` by index, and `number` gives each one's place in the store.
    pub fn new(mut all: Vec<Element>, moduli: Moduli, rates: &[Rates], nodes: &[Node], number: &[u32]) -> Self {
        let mut blocks = vec![Block::default(); all.len().div_ceil(MAX_WIDTH)];
        let mut pinned = Vec::new();
        for (index, element) in all.iter_mut().enumerate() {
            let corners = element.nodes.map(|node| &nodes[node as usize]);
            blocks[index / MAX_WIDTH].set(index % MAX_WIDTH, element, rates[index], corners.map(Node::inverse_mass));
            // A tetrahedron's spare corners bear nothing.
            let is_pin = |&corner: &usize| corners[corner].pinned && element.grip(corner) > 0.0;
            pinned.extend((0..8).filter(is_pin).map(|corner| [index, corner]));
            element.nodes = element.nodes.map(|node| number[node as usize]);
        }
        let mut blocks = blocks.into_iter();
        let run = |(elements, index): (&[Element], usize)| {
            let lanes: Vec<Vec<_>> =
                elements.chunks(MAX_WIDTH).map(|own| own.iter().map(|own| own.nodes).collect()).collect();
            let blocks = blocks.by_ref().take(lanes.len()).collect();
            (Run { blocks, first: index * ELEMENTS_IN_A_RUN, totals: Totals::default() }, lanes)
        };
        let mut own = Self {
            runs: Colouring::new(all.chunks(ELEMENTS_IN_A_RUN).zip(0..).map(run), nodes.len()),
            volume: all.iter().map(|element| element.volume).sum(),
            all,
            moduli,
            pinned,
            is_linearised_at_rest: false,
            measured: Totals::default(),
            followed: Totals::default(),
            stressed: Totals::default(),
        };
        own.linearise_at_rest();
        own
    }

    pub fn reach(&self) -> usize {
        self.runs.reach()
    }

    /// Of its surface, in m². Within it, the gradients at a node add up to nothing.
    pub fn area(&self) -> f64 {
        let mut outward = BTreeMap::<u32, Vector>::new();
        for element in &self.all {
            for (&node, gradient) in element.nodes.iter().zip(element.gradients) {
                *outward.entry(node).or_default() += element.axes * gradient * element.volume;
            }
        }
        outward.values().map(Vector::norm).sum()
    }

    pub fn has_pins(&self) -> bool {
        !self.pinned.is_empty()
    }

    fn totals(&self) -> Totals {
        self.runs.runs().map(|(run, _)| run.totals).fold(Totals::default(), Totals::and)
    }

    /// Runs a kernel that changes no node on each run, and adds up what it returns.
    fn pass(&mut self, executor: Executor, run_on: impl Fn(&mut [Block], &[[Places; 8]]) -> Totals + Sync) -> Totals {
        self.runs.for_each(executor, |run, nodes| run.totals = run_on(&mut run.blocks, nodes));
        self.totals()
    }

    pub fn measure(&mut self, positions: &[Vector], executor: Executor) {
        self.linearise_at_rest();
        let response = Response::unsoftened(self.moduli, 0.0);
        self.measured =
            self.pass(executor, |blocks, nodes| widest(executor, Measure { blocks, nodes, positions, response }));
        self.followed = self.measured;
    }

    /// Starts a filtered kick, where the nodes are.
    pub fn follow(&mut self, displacement: &[Quad], executor: Executor) {
        self.followed = self.pass(executor, |blocks, nodes| widest(executor, Follow { blocks, nodes, displacement }));
    }

    /// Applies their stress for the first of these `times`, and counts it toward the pins' loads for the second. Both are in s.
    pub fn push(
        &mut self,
        state: &mut SolverState,
        velocities: &[Quad],
        response: Response,
        times: [f32; 2],
        executor: Executor,
    ) {
        let (time, counted_time) = (times[0], if self.has_pins() { times[1] } else { 0.0 });
        self.runs.sweep(executor, state, |run, nodes| {
            run.totals =
                widest(executor, Push { blocks: &mut run.blocks, nodes, velocities, response, time, counted_time });
        });
        self.stressed = self.totals();
    }

    /// Finds the turn that best takes them from the shape that they are linearised in to how they lie, and aims their stress for that.
    /// `None` if it leaves any further than `slack`, in radians.
    pub fn align(&mut self, slack: f64, executor: Executor) -> Option<Matrix3<f64>> {
        let turn = nearest_rotation(self.followed.alignment).or(slack.is_infinite().then(Matrix3::identity))?;
        let misfit = self
            .pass(executor, |blocks, _| widest(executor, Compare { blocks, turn: turn.cast(), slack: slack as f32 }));
        let fits = misfit.worst_turn <= slack * slack && misfit.turns <= self.volume * MOST_MEAN_TURN * MOST_MEAN_TURN;
        (fits || slack.is_infinite()).then_some(turn)
    }

    pub fn is_linearised_at_rest(&self) -> bool {
        self.is_linearised_at_rest
    }

    fn linearise_at_rest(&mut self) {
        if !std::mem::replace(&mut self.is_linearised_at_rest, true) {
            for run in self.runs.runs_mut() {
                let elements = self.all[run.first..].chunks(MAX_WIDTH);
                run.blocks.iter_mut().zip(elements).for_each(|(block, elements)| block.linearise_at_rest(elements));
            }
        }
    }

    pub fn linearise_here(&mut self) {
        self.runs.runs_mut().flat_map(|run| &mut run.blocks).for_each(Block::linearise_here);
        self.is_linearised_at_rest = false;
        self.followed.alignment = Matrix3::identity();
    }

    /// Each, by its index, with its block and its lane.
    pub fn lanes(&self) -> impl Iterator<Item = (usize, &Block, usize)> {
        self.runs.runs().flat_map(|(run, _)| {
            let count = (self.all.len() - run.first).min(ELEMENTS_IN_A_RUN);
            (0..count).map(|own| (run.first + own, &run.blocks[own / MAX_WIDTH], own % MAX_WIDTH))
        })
    }

    /// Each corner that is a pin, by its place in the store, with the impulse that has been counted on it in N·s.
    pub fn pin_loads(&self) -> impl Iterator<Item = (usize, Vector)> + Clone {
        self.pinned.iter().map(|&[index, corner]| {
            let (run, _) = self
                .runs
                .runs()
                .find(|(run, _)| run.first / ELEMENTS_IN_A_RUN == index / ELEMENTS_IN_A_RUN)
                .expect("each is in a run");
            let (element, block) = (&self.all[index], &run.blocks[(index - run.first) / MAX_WIDTH]);
            let of_mode =
                |mode: usize| in_lane(&block.impulses[mode], index % MAX_WIDTH) * element.weight(corner, mode);
            (element.nodes[corner] as usize, (0..MODES).map(of_mode).sum())
        })
    }
}

fn widest<K: Kernel>(executor: Executor, kernel: K) -> K::Output {
    executor.vectors.run(MAX_WIDTH, kernel)
}
