//! Nodes that are held near their places, on a GPU.

use bytemuck::{Pod, Zeroable};

use super::SkinConstraints;
use crate::engine::gpu::{ENDLESS, Placed, Results, Shader, Submission, Table, Vec3, narrow};
use crate::engine::nodes::Nodes;

static SHADER: Shader =
    Shader { name: "tethers", sources: &[include_str!("tethers.wgsl")], constants: &[], has_nodes: true };

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tether {
    strayed: Vec3,
    distance: f32,
    travel: Vec3,
    backstop: f32,
    normal: Vec3,
    rate: f32,
    node: u32,
    padding: [u32; 3],
}

#[derive(Default)]
pub struct TethersOnGpu {
    tethers: Table<Tether>,
    /// Of each one's spring, in J.
    work: Table<f32>,
    has_springs: bool,
}

impl TethersOnGpu {
    pub fn load(&mut self, components: &[Placed<(&SkinConstraints, &Nodes)>], submission: &mut Submission) {
        let mut tethers = Vec::new();
        for &Placed { first, own: (constraints, nodes) } in components {
            tethers.extend(constraints.0.iter().map(|own| Tether {
                strayed: narrow(nodes.now.positions[own.node as usize] - own.places[0]),
                distance: (own.distance as f32).min(ENDLESS),
                travel: narrow(own.places[1] - own.places[0]),
                backstop: (own.backstop as f32).min(ENDLESS),
                normal: narrow(own.normal),
                rate: (std::f64::consts::TAU * own.frequency) as f32,
                node: first + own.node,
                padding: [0; 3],
            }));
        }
        self.has_springs = tethers.iter().any(|tether| tether.rate > 0.0);
        submission.write(&mut self.tethers, &tethers);
        submission.clear(&mut self.work, self.tethers.count());
        submission.fetch(&mut self.work);
    }

    pub fn apply_forces(&self, submission: &mut Submission) {
        if self.has_springs {
            self.run("draw_in", submission);
        }
    }

    pub fn end_drift(&self, submission: &mut Submission) {
        self.run("hold", submission);
    }

    /// In J.
    pub fn work(&self, results: &Results) -> f64 {
        results.of(&self.work).iter().copied().map(f64::from).sum()
    }

    fn run(&self, kernel: &'static str, submission: &mut Submission) {
        let program = submission.bind(&SHADER, &[&self.tethers, &self.work]);
        submission.run(program, kernel, self.tethers.all(), ());
    }
}
