//! Any bodies as meshes that have a morph target for each frame after the first.

use std::io;

use serde_json::json;

use super::glb::{Animation, Glb};
use super::materials::Materials;
use super::primitive::{Counts, Primitives};
use crate::BodyId;
use crate::export::frame::{Frame, Surface, another_world, refuse_tearing};
use crate::import::gltf::lists::{FLOAT, Lists, UNSIGNED_INT};

/// Some engines take no more.
const MOST_TARGETS: usize = 64;

/// The weights of more could not be numbered in 32 bits.
const MOST_FRAMES: usize = 65_536;

pub struct Morphs {
    /// A body that is written otherwise.
    left_out: Option<BodyId>,
    /// Of each other body: its surfaces. Their nodes and their meshes follow one another in the file, from these.
    meshes: Vec<Vec<Primitives>>,
    first_node: usize,
    first_mesh: usize,
    /// How many links were drawn as lines at the start, and whether one has broken since.
    lines: usize,
    snapped: bool,
    /// How many frames it has, and the world's numbers for the first and the last.
    count: usize,
    frames: [u64; 2],
}

fn count_lines(frame: Frame) -> usize {
    frame.lines().iter().map(Vec::len).sum()
}

impl Morphs {
    pub fn create(glb: &mut Glb, frame: Frame, left_out: Option<BodyId>) -> io::Result<Self> {
        frame.bodies().try_for_each(refuse_tearing)?;
        let (first_node, first_mesh) = (glb.list("nodes").len(), glb.list("meshes").len());
        let (mut materials, mut meshes) = (Materials::default(), Vec::new());
        for (body, lines) in frame.bodies().zip(frame.lines()).filter(|(body, _)| Some(body.id()) != left_out) {
            let add = |surface| Primitives::new(glb, &mut materials, &surface, &lines, body.name());
            meshes.push(Surface::of_body(body).into_iter().map(add).collect::<io::Result<_>>()?);
            let mesh = glb.add("meshes", json!({ "name": body.name() }));
            glb.add_root(json!({ "name": body.name(), "mesh": mesh }));
        }
        let lines = count_lines(frame);
        Ok(Self { left_out, meshes, first_node, first_mesh, lines, snapped: false, count: 0, frames: [0; 2] })
    }

    pub fn record(&mut self, glb: &mut Glb, frame: Frame) -> io::Result<()> {
        self.count += 1;
        self.frames = [if self.count == 1 { frame.world.frame() } else { self.frames[0] }, frame.world.frame()];
        if self.count == 1 || self.meshes.is_empty() && self.left_out.is_some() {
            return Ok(());
        } else if self.count > MOST_FRAMES {
            return Err(io::Error::other(format!("a .glb holds {MOST_FRAMES} frames; write fewer with --every")));
        }
        self.snapped = self.snapped || frame.world.stats().broken_links > 0 && count_lines(frame) < self.lines;
        let bodies = || frame.bodies().filter(|body| Some(body.id()) != self.left_out);
        (bodies().count() == self.meshes.len()).then_some(()).ok_or_else(another_world)?;
        for (body, mesh) in bodies().zip(&mut self.meshes) {
            let surfaces = Surface::of_body(body);
            (surfaces.len() == mesh.len()).then_some(()).ok_or_else(another_world)?;
            mesh.iter_mut().zip(&surfaces).try_for_each(|(own, surface)| own.add_target(glb, surface))?;
        }
        Ok(())
    }

    pub fn warnings(&self) -> Vec<String> {
        let targets = if self.meshes.is_empty() { 0 } else { self.count.saturating_sub(1) };
        let every = self.frames[1].saturating_sub(self.frames[0]).div_ceil(MOST_TARGETS as u64);
        let many = (targets > MOST_TARGETS).then(|| {
            format!("it has {targets} morph targets, and some engines stop at {MOST_TARGETS}; thin them with --every {every}")
        });
        many.into_iter()
            .chain(self.snapped.then(|| "links that break stay in it as lines; .obj and .vtu drop them".into()))
            .collect()
    }

    pub fn is_animated(&self) -> bool {
        self.count > 1 && !self.meshes.is_empty()
    }

    /// Has each key show one target whole and no other. Written out, that would be as large as their square. `times` is the
    /// accessor of the keys'.
    pub fn animate(&self, glb: &mut Glb, animation: &mut Animation, times: usize) -> io::Result<()> {
        if !self.is_animated() {
            return Ok(());
        }
        let targets = self.count - 1;
        let mut places = (0..targets).map(|target| ((target + 1) * targets + target) as u32);
        let places = glb.view(|buffer| places.try_for_each(|place| buffer.add(&place.to_le_bytes())))?;
        let ones = glb.view(|buffer| buffer.add_floats(std::iter::repeat_n(1.0, targets)))?;
        let sparse = json!({ "count": targets, "indices": { "bufferView": places, "componentType": UNSIGNED_INT }, "values": { "bufferView": ones } });
        let weights =
            json!({ "componentType": FLOAT, "count": (targets + 1) * targets, "type": "SCALAR", "sparse": sparse });
        let sampler = json!({ "input": times, "output": glb.add("accessors", weights) });
        animation.add_shared(self.first_node..self.first_node + self.meshes.len(), "weights", sampler);
        Ok(())
    }

    /// No view or accessor may be added to the file after this.
    pub fn finish(self, glb: &mut Glb) -> io::Result<()> {
        let mut counts = Counts::of(glb);
        for (surfaces, mesh) in self.meshes.into_iter().zip(self.first_mesh..) {
            let finished = surfaces.into_iter().map(|surface| surface.finish(glb, &mut counts));
            let primitives = finished.collect::<io::Result<Vec<_>>>()?.concat();
            glb.list("meshes")[mesh]["primitives"] = primitives.into();
        }
        Ok(())
    }
}
