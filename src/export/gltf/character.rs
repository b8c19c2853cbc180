//! A character's own file, with the run as one more skeletal animation.

use std::io::{self, Read};
use std::path::Path;

use nalgebra::{Matrix4, Vector4};
use serde_json::{Value, json};

use super::glb::{Animation, Clock, Glb};
use super::scenery::Scenery;
use crate::export::Writer;
use crate::export::frame::{Frame, another_world};
use crate::export::spool::Spool;
use crate::geometry::Placement;
use crate::import::gltf::lists::{FLOAT, Lists};
use crate::shapes::Costume;

/// Each part of a placement: its name, its type, and where its numbers are among all ten.
const PARTS: [(&str, &str, std::ops::Range<usize>); 3] =
    [("translation", "VEC3", 0..3), ("rotation", "VEC4", 3..7), ("scale", "VEC3", 7..10)];

pub struct CharacterFile {
    glb: Glb,
    animation: Animation,
    clock: Clock,
    scenery: Scenery,
    /// Of the nodes that a bone carries, and of those that keep a place which the file does not give them.
    carried: Vec<Track>,
    posed: Vec<(usize, [f32; 10])>,
    /// The numbers of every carried node, frame by frame.
    rows: Spool,
}

struct Track {
    node: usize,
    last_rotation: Vector4<f64>,
}

fn numbers(Placement { translation, scale, .. }: Placement, rotation: Vector4<f64>) -> [f32; 10] {
    let mut all = translation.iter().chain(&rotation).chain(&scale);
    std::array::from_fn(|_| all.next().map_or(0.0, |&number| number as f32))
}

/// Older files give a stride to views of keys and bind matrices, which glTF has since forbidden.
/// Where the floats are packed anyway, it says nothing.
fn drop_idle_strides(json: &mut Value) {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let samplers = list(&json["animations"]).into_iter().flat_map(|animation| list(&animation["samplers"]));
    let keys = samplers.flat_map(|sampler| [sampler["input"].as_u64(), sampler["output"].as_u64()]);
    for accessor in keys.chain(list(&json["skins"]).iter().map(|skin| skin["inverseBindMatrices"].as_u64())).flatten() {
        let accessor = &json["accessors"][accessor as usize];
        let sizes = [("SCALAR", 4), ("VEC3", 12), ("VEC4", 16), ("MAT4", 64)];
        let packed = sizes.into_iter().find(|size| accessor["type"] == size.0 && accessor["componentType"] == FLOAT);
        if let Some(((_, size), view)) = packed.zip(accessor["bufferView"].as_u64())
            && let Some(view) = json["bufferViews"].get_mut(view as usize).and_then(Value::as_object_mut)
        {
            view.retain(|key, stride| key != "byteStride" || *stride != size);
        }
    }
}

impl CharacterFile {
    pub fn create(path: &Path, Costume { gltf, fitting }: &Costume) -> io::Result<Self> {
        let (mut glb, mut carried, mut posed) = (Glb::create(path)?, Vec::new(), Vec::new());
        glb.json = gltf.package.json.clone();
        glb.buffer.add(&gltf.package.bin)?;
        drop_idle_strides(&mut glb.json);
        for (node, (own, &start)) in gltf.hierarchy.nodes.iter().zip(&fitting.locals).enumerate() {
            if fitting.mounts.iter().any(|mount| mount.node == node) {
                carried.push(Track { node, last_rotation: Vector4::zeros() });
            } else if own.is_joint || own.local.matrix() != start.matrix() {
                posed.push((node, numbers(start, start.rotation.coords)));
            } else {
                continue;
            }
            // A node that is animated may not have a matrix.
            let written = &mut glb.list("nodes")[node];
            if written.as_object_mut().and_then(|written| written.remove("matrix")).is_some() {
                let Placement { translation, rotation, scale } = own.local;
                (written["translation"], written["rotation"], written["scale"]) =
                    (json!(translation), json!(rotation.coords), json!(scale));
            }
        }
        let (animation, scenery) = (Animation::named_after(path), Scenery::default());
        Ok(Self { glb, animation, clock: Clock::beside(path)?, scenery, carried, posed, rows: Spool::beside(path)? })
    }
}

impl Writer for CharacterFile {
    fn record(&mut self, frame: Frame) -> io::Result<()> {
        let (costume, globals) = frame.bodies().next().and_then(|body| body.dressed()).ok_or_else(another_world)?;
        let time = self.clock.tick(frame.world.time())?;
        self.scenery.record(&mut self.glb, frame, time)?;
        for Track { node, last_rotation } in &mut self.carried {
            let parent = costume.gltf.hierarchy.nodes.get(*node).ok_or_else(another_world)?.parent;
            let from_parent = parent.and_then(|parent| globals[parent].try_inverse()).unwrap_or(Matrix4::identity());
            let local = Placement::of(&(from_parent * globals[*node]));
            // Some players blend quaternions the long way round if their signs differ.
            *last_rotation = local.rotation.coords * local.rotation.coords.dot(last_rotation).signum();
            self.rows.add_floats(numbers(local, *last_rotation))?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        let Self { mut glb, mut animation, mut clock, scenery, carried, posed, mut rows } = *self;
        let (times, once) = (clock.write(&mut glb)?, glb.times(&[0.0])?);
        let mut row = vec![0; 40 * carried.len()];
        let mut animate = |node: usize, path: &str, input: usize, output: usize| {
            animation.add(node, path, json!({ "input": input, "output": output }));
        };
        for (path, kind, part) in PARTS {
            for (index, track) in carried.iter().enumerate() {
                let mut frames = rows.read()?;
                let mut copy = |buffer: &mut Spool| {
                    frames
                        .read_exact(&mut row)
                        .and_then(|()| buffer.add(&row[40 * index..][4 * part.start..4 * part.end]))
                };
                animate(
                    track.node,
                    path,
                    times,
                    glb.floats(kind, clock.count, |buffer| (0..clock.count).try_for_each(|_| copy(buffer)))?,
                );
            }
            for (node, numbers) in &posed {
                animate(
                    *node,
                    path,
                    once,
                    glb.floats(kind, 1, |buffer| buffer.add_floats(numbers[part.clone()].iter().copied()))?,
                );
            }
        }
        scenery.finish(&mut glb, &mut animation)?;
        animation.finish(&mut glb);
        glb.finish()
    }
}
