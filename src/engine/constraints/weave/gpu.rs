//! Woven triangles on a GPU, with a thread for each and a dispatch for each colour.

use bytemuck::{Pod, Zeroable};

use super::block::{Block, CRUSHED, HARDENING, LaneLoads};
use super::kernels::{KEPT_SHIFT, MOST_DAMPING, SHARP_TURN};
use super::{STABLE, Weaves};
use crate::engine::Round;
use crate::engine::gpu::{Colours, ENDLESS, Placed, Results, Shader, Submission, Table, Vec3, constants};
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
        let (start_errors, mut strains, loads) = Default::default();
        submission.reserve(&mut strains, triangles.len());
        Self { triangles: submission.table(&triangles), start_errors, strains, loads, colours }
    }

    /// Their errors are needed only if some of those are [forgiven](crate::engine::Substep::forgiven).
    pub fn load<'a>(
        &mut self,
        components: impl Iterator<Item = &'a Weaves>,
        forgives: bool,
        submission: &mut Submission,
    ) {
        let count = self.colours.places.len();
        let (mut loads, mut errors) =
            (vec![LaneLoads::default(); count], vec![[0.0; 3]; if forgives { count } else { 0 }]);
        for ((block, _, lane), &place) in components.flat_map(Weaves::lanes).zip(&self.colours.places) {
            loads[place as usize] = block.attempt.in_lane(lane);
            if forgives {
                let error = |part: usize| block.error((), part, block.committed.latest[part][lane], lane);
                errors[place as usize] = std::array::from_fn(error);
            }
        }
        submission.write_start(&mut self.start_errors, &errors, count);
        submission.write(&mut self.loads, &loads);
        submission.fetch(&mut self.loads);
    }

    pub fn project(&self, round: Round, lead: f32, submission: &mut Submission) {
        let program = submission.bind(&SHADER, &[&self.triangles, &self.start_errors, &self.strains, &self.loads]);
        let terms = Terms { is_first_round: (round == Round::First).into(), lead };
        self.colours.ranges.iter().for_each(|colour| submission.run(program, "project", colour.clone(), terms));
    }

    pub fn unload<'a>(&self, components: impl Iterator<Item = &'a mut Weaves>, results: &Results) {
        let (loads, mut places) = (results.of(&self.loads), self.colours.places.iter());
        for block in components.flat_map(|own| own.runs.runs_mut()).flat_map(|run| &mut run.blocks) {
            (0..block.count)
                .zip(&mut places)
                .for_each(|(lane, &place)| block.attempt.set_lane(lane, loads[place as usize]));
        }
    }
}
