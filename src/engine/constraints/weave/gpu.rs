//! Woven triangles on a GPU, with a thread for each and a dispatch for each colour.

use bytemuck::{Pod, Zeroable};

use super::block::{Block, CRUSHED, HARDENING, LaneLoads, THREADS};
use super::kernels::{KEPT_SHIFT, MOST_DAMPING, SHARP_TURN};
use super::{STABLE, Weaves};
use crate::engine::Round;
use crate::engine::gpu::{
    Attempt, Colours, ENDLESS, Placed, Results, SetHistory, Shader, Submission, Table, Vec3, constants,
};
use crate::engine::simd::{Column, Places};

const STABLE_RADIANS: f64 = STABLE.radians;

static SHADER: Shader = Shader {
    name: "weave",
    sources: &[include_str!("weave.wgsl")],
    constants: constants![STABLE_RADIANS, CRUSHED, HARDENING, MOST_DAMPING, SHARP_TURN, KEPT_SHIFT],
    has_nodes: true,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Triangle {
    nodes: [u32; 3],
    has_threads: u32,
    weights: [[f32; 2]; 2],
    stiffnesses: Vec3,
    damping: f32,
    pushed_stiffnesses: [f32; 4],
    time_scales: [f32; 4],
    mobilities: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Terms {
    is_first_round: u32,
    lead: f32,
}

pub struct WeavesOnGpu {
    triangles: Table<Triangle>,
    start_errors: Table<[f32; 3]>,
    strains: Table<[f32; 3]>,
    loads: Table<LaneLoads>,
    histories: Table<[SetHistory; 2]>,
    /// Of the triangles, from the order of the components' lanes.
    colours: Colours,
}

impl Triangle {
    fn of(block: &Block, nodes: [u32; 3], lane: usize) -> Self {
        let padded = |columns: &[Column]| -> [f32; 4] {
            std::array::from_fn(|part| columns.get(part).map_or(0.0, |column| column[lane].min(ENDLESS)))
        };
        Self {
            nodes,
            has_threads: block.has_threads.into(),
            weights: block.weights.map(|row| row.map(|column| column[lane])),
            stiffnesses: block.stiffnesses.map(|column| column[lane].min(ENDLESS)),
            damping: block.damping,
            pushed_stiffnesses: padded(&block.pushed_stiffnesses),
            time_scales: padded(&block.time_scales),
            mobilities: padded(&block.mobilities),
        }
    }
}

impl WeavesOnGpu {
    pub fn new(components: &[Placed<&Weaves>], node_count: usize, submission: &mut Submission) -> Self {
        let mut triangles = Vec::new();
        for &Placed { first, own } in components {
            let nodes = |places: &[Places; 3], lane| places.each_ref().map(|places| first + places.node(lane));
            triangles.extend(own.lanes().map(|(block, places, lane)| Triangle::of(block, nodes(places, lane), lane)));
        }
        let colours = Colours::sort(&mut triangles, |triangle| triangle.nodes, node_count);
        let (start_errors, mut strains, loads, histories) = Default::default();
        submission.reserve(&mut strains, triangles.len());
        Self { triangles: submission.table(&triangles), start_errors, strains, loads, histories, colours }
    }

    pub fn load<'a>(
        &mut self,
        components: impl Iterator<Item = &'a Weaves>,
        attempt: &Attempt,
        submission: &mut Submission,
    ) {
        let has_hysteresis = attempt.method.hysteresis.is_some();
        let needs_errors = has_hysteresis || attempt.moments().any(|now| now.substep.forgiven > 0.0);
        let count = self.colours.places.len();
        let mut loads = vec![LaneLoads::default(); count];
        let mut errors = vec![[0.0; 3]; if needs_errors { count } else { 0 }];
        let mut histories = vec![[SetHistory::new(None); 2]; if has_hysteresis { count } else { 0 }];
        let lanes = components.flat_map(|own| own.lanes().map(|(block, _, lane)| (block, lane, own.takes_set)));
        for ((block, lane, takes_set), &place) in lanes.zip(&self.colours.places) {
            loads[place as usize] = block.attempt.in_lane(lane);
            if needs_errors {
                errors[place as usize] = std::array::from_fn(|part| block.start_error((), part, lane));
            }
            if has_hysteresis && takes_set {
                let start_set = |thread: usize| {
                    (block.time_scales[thread][lane] == 0.0).then_some(block.committed.sets[thread][lane])
                };
                histories[place as usize] = THREADS.map(start_set).map(SetHistory::new);
            }
        }
        submission.write(&mut self.histories, &histories);
        submission.fetch(&mut self.histories);
        submission.write_start(&mut self.start_errors, &errors, count);
        submission.write(&mut self.loads, &loads);
        submission.fetch(&mut self.loads);
    }

    pub fn project(&self, round: Round, lead: f32, submission: &mut Submission) {
        let program = submission
            .bind(&SHADER, &[&self.triangles, &self.start_errors, &self.strains, &self.loads, &self.histories]);
        let terms = Terms { is_first_round: (round == Round::First).into(), lead };
        self.colours.ranges.iter().for_each(|colour| submission.run(program, "project", colour.clone(), terms));
    }

    pub fn unload<'a>(&self, components: impl Iterator<Item = &'a mut Weaves>, results: &Results) {
        let (loads, histories) = (results.of(&self.loads), results.of(&self.histories));
        let mut places = self.colours.places.iter().map(|&place| place as usize);
        for block in components.flat_map(|own| own.runs.runs_mut()).flat_map(|run| &mut run.blocks) {
            for (lane, place) in (0..block.count).zip(&mut places) {
                block.attempt.set_lane(lane, loads[place]);
                for (sets, history) in block.attempt.sets.iter_mut().zip(histories.get(place).into_iter().flatten()) {
                    sets[lane] = history.latest_set;
                }
            }
        }
    }
}
