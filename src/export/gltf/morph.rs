//! Any bodies as a glTF animation, with a morph target for each frame after the first.

use std::io;
use std::path::Path;

use serde_json::json;

use super::glb::{Animation, Clock, Glb};
use super::materials::Materials;
use super::primitive::{Counts, Primitives};
use super::scenery::Scenery;
use crate::export::Writer;
use crate::export::frame::{Frame, Surface, another_world, refuse_tearing};
use crate::import::gltf::lists::{FLOAT, Lists, UNSIGNED_INT};

/// Some engines take no more.
const MOST_TARGETS: usize = 64;

/// The weights of more could not be numbered in 32 bits.
const MOST_FRAMES: usize = 65_536;

pub struct MorphFile {
    glb: Glb,
    animation: Animation,
    clock: Clock,
    /// Of each body, which are the file's first nodes and meshes: its surfaces.
    meshes: Vec<Vec<Primitives>>,
    scenery: Scenery,
    /// How many links were drawn as lines at the start, and whether one has broken since.
    lines: usize,
    snapped: bool,
    /// The world's first and last that it has.
    frames: [u64; 2],
}

fn count_lines(frame: Frame) -> usize {
    frame.lines().iter().map(Vec::len).sum()
}

impl MorphFile {
    pub fn create(path: &Path, frame: Frame) -> io::Result<Self> {
        frame.bodies().try_for_each(refuse_tearing)?;
        let (mut glb, mut materials, mut meshes) = (Glb::create(path)?, Materials::default(), Vec::new());
        for (body, lines) in frame.bodies().zip(frame.lines()) {
            let add = |surface| Primitives::new(&mut glb, &mut materials, &surface, &lines, body.name());
            meshes.push(Surface::of_body(body).into_iter().map(add).collect::<io::Result<_>>()?);
            let mesh = glb.add("meshes", json!({ "name": body.name() }));
            glb.add_root(json!({ "name": body.name(), "mesh": mesh }));
        }
        Ok(Self {
            glb,
            animation: Animation::named_after(path),
            clock: Clock::beside(path)?,
            meshes,
            scenery: Scenery::default(),
            lines: count_lines(frame),
            snapped: false,
            frames: [0; 2],
        })
    }

    /// Each key has one target whole and no other. Written out, that would be as large as their square.
    fn add_weights(&mut self) -> io::Result<usize> {
        let targets = self.clock.count - 1;
        let mut places = (0..targets).map(|target| ((target + 1) * targets + target) as u32);
        let places = self.glb.view(|buffer| places.try_for_each(|place| buffer.add(&place.to_le_bytes())))?;
        let ones = self.glb.view(|buffer| buffer.add_floats(std::iter::repeat_n(1.0, targets)))?;
        let sparse = json!({ "count": targets, "indices": { "bufferView": places, "componentType": UNSIGNED_INT }, "values": { "bufferView": ones } });
        Ok(self.glb.add(
            "accessors",
            json!({ "componentType": FLOAT, "count": (targets + 1) * targets, "type": "SCALAR", "sparse": sparse }),
        ))
    }
}

impl Writer for MorphFile {
    fn record(&mut self, frame: Frame) -> io::Result<()> {
        let time = self.clock.tick(frame.world.time())?;
        self.scenery.record(&mut self.glb, frame, time)?;
        self.frames = [if self.clock.count == 1 { frame.world.frame() } else { self.frames[0] }, frame.world.frame()];
        if self.clock.count == 1 {
            return Ok(());
        } else if self.clock.count > MOST_FRAMES {
            return Err(io::Error::other(format!("a .glb holds {MOST_FRAMES} frames; write fewer with --every")));
        }
        self.snapped = self.snapped || frame.world.stats().broken_links > 0 && count_lines(frame) < self.lines;
        (frame.bodies().count() == self.meshes.len()).then_some(()).ok_or_else(another_world)?;
        for (body, mesh) in frame.bodies().zip(&mut self.meshes) {
            let surfaces = Surface::of_body(body);
            (surfaces.len() == mesh.len()).then_some(()).ok_or_else(another_world)?;
            mesh.iter_mut().zip(&surfaces).try_for_each(|(own, surface)| own.add_target(&mut self.glb, surface))?;
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<String> {
        let targets = if self.meshes.is_empty() { 0 } else { self.clock.count.saturating_sub(1) };
        let every = self.frames[1].saturating_sub(self.frames[0]).div_ceil(MOST_TARGETS as u64);
        let many = (targets > MOST_TARGETS).then(|| {
            format!("it has {targets} morph targets, and some engines stop at {MOST_TARGETS}; thin them with --every {every}")
        });
        many.into_iter()
            .chain(self.snapped.then(|| "links that break stay in it as lines; .obj and .vtu drop them".into()))
            .collect()
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if self.clock.count > 1 && !self.meshes.is_empty() {
            let sampler = json!({ "input": self.clock.write(&mut self.glb)?, "output": self.add_weights()? });
            self.animation.add_shared(0..self.meshes.len(), "weights", sampler);
        }
        let Self { mut glb, mut animation, meshes, scenery, .. } = *self;
        scenery.finish(&mut glb, &mut animation)?;
        animation.finish(&mut glb);
        let mut counts = Counts::of(&mut glb);
        for (index, surfaces) in meshes.into_iter().enumerate() {
            let finished = surfaces.into_iter().map(|surface| surface.finish(&mut glb, &mut counts));
            let primitives = finished.collect::<io::Result<Vec<_>>>()?.concat();
            glb.list("meshes")[index]["primitives"] = primitives.into();
        }
        glb.finish()
    }
}
