//! A character's own file, with the run as one more animation of its joints and its morph targets.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use nalgebra::Vector4;
use serde_json::{Value, json};

use super::glb::{Animation, Glb};
use crate::BodyId;
use crate::export::frame::{Frame, another_world};
use crate::export::spool::Spool;
use crate::geometry::{Placement, inverse};
use crate::import::gltf::Place;
use crate::import::gltf::lists::{FLOAT, Lists};
use crate::shapes::Costume;

/// Each part of a placement: its name, its type, and where its numbers are among all ten.
const PARTS: [(&str, &str, Range<usize>); 3] =
    [("translation", "VEC3", 0..3), ("rotation", "VEC4", 3..7), ("scale", "VEC3", 7..10)];

/// A track whose numbers stay within this share of their first, or this much of it, is written as one key.
const STEADY: f32 = 1e-6;

pub struct Character {
    pub body: BodyId,
    /// Of the nodes that are joints, that move with them, or that start elsewhere than the file has them.
    nodes: Vec<Node>,
    /// The numbers of all those and then of the morph weights, frame by frame.
    rows: Spool,
    /// The same of the first frame, and whether each has since changed.
    first_row: Vec<f32>,
    changes: Vec<bool>,
    /// Each node whose morph weights are animated, with how many it has.
    morphing: Vec<(usize, usize)>,
}

struct Node {
    index: usize,
    last_rotation: Vector4<f64>,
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

/// Gives one node a mesh without these pieces, or none if that leaves nothing. Returns whether it has none.
fn hide(glb: &mut Glb, pieces: &[Place]) -> bool {
    let (node, json) = (pieces[0].node, &glb.json);
    let mut mesh = json["meshes"][json["nodes"][node]["mesh"].as_u64().unwrap_or(0) as usize].clone();
    let mut places = 0..;
    mesh.list("primitives")
        .retain(|_| places.next().is_some_and(|own| pieces.iter().all(|piece| piece.primitive != own)));
    if !mesh.list("primitives").is_empty() {
        glb.json["nodes"][node]["mesh"] = glb.add("meshes", mesh).into();
        return false;
    }
    if let Some(own) = glb.json["nodes"][node].as_object_mut() {
        own.retain(|key, _| !["mesh", "skin", "weights"].contains(&key.as_str()));
    }
    let weighs_it = |channel: &Value| channel["target"]["node"] == node && channel["target"]["path"] == "weights";
    glb.list("animations").retain_mut(|animation| {
        animation.list("channels").retain(|channel| !weighs_it(channel));
        !animation.list("channels").is_empty()
    });
    true
}

impl Character {
    /// Makes an empty file the character's own.
    pub fn create(glb: &mut Glb, path: &Path, body: BodyId, costume: &Costume) -> io::Result<Self> {
        let Costume { gltf, fitting } = costume;
        glb.json = gltf.package.json.clone();
        glb.buffer.add(&gltf.package.bin)?;
        drop_idle_strides(&mut glb.json);
        let mut weights = gltf.morph_weights();
        for pieces in
            fitting.hidden.chunk_by(|a, b| a.node == b.node).filter(|own| own[0].node < gltf.hierarchy.nodes.len())
        {
            if hide(glb, pieces) {
                weights[pieces[0].node].clear();
            }
        }

        let mut is_written = Vec::from_iter(gltf.hierarchy.nodes.iter().map(|node| node.is_joint));
        costume.moving_joints().iter().for_each(|joint| is_written[joint.index] = true);
        let mut nodes = Vec::new();
        for (index, (own, start)) in gltf.hierarchy.nodes.iter().zip(&fitting.locals).enumerate() {
            if !is_written[index] && own.local.matrix() == start.matrix() {
                continue;
            }
            nodes.push(Node { index, last_rotation: Vector4::zeros() });
            // A node that is animated may not have a matrix.
            let written = &mut glb.list("nodes")[index];
            if written.as_object_mut().and_then(|written| written.remove("matrix")).is_some() {
                let Placement { translation, rotation, scale } = own.local;
                (written["translation"], written["rotation"], written["scale"]) =
                    (json!(translation), json!(rotation.coords), json!(scale));
            }
        }
        let morphing = weights.iter().map(Vec::len).enumerate().filter(|&(_, count)| count > 0).collect();
        Ok(Self { body, nodes, rows: Spool::beside(path)?, first_row: Vec::new(), changes: Vec::new(), morphing })
    }

    pub fn record(&mut self, frame: Frame) -> io::Result<()> {
        let body = frame.bodies().find(|body| body.id() == self.body);
        let (costume, posture) = body.and_then(|body| body.dressed()).ok_or_else(another_world)?;
        let mut row = Vec::new();
        for Node { index, last_rotation } in &mut self.nodes {
            let parent = costume.gltf.hierarchy.nodes.get(*index).ok_or_else(another_world)?.parent;
            let own = posture.joints[*index];
            let local = Placement::of(&parent.map_or(own, |parent| inverse(&posture.joints[parent]) * own));
            // Some players blend quaternions the long way round if their signs differ.
            *last_rotation = local.rotation.coords * local.rotation.coords.dot(last_rotation).signum();
            row.extend(
                local.translation.iter().chain(&*last_rotation).chain(&local.scale).map(|&number| number as f32),
            );
        }
        for &(node, count) in &self.morphing {
            let weights = posture.morph_weights.get(node).filter(|own| own.len() == count).ok_or_else(another_world)?;
            row.extend(weights.iter().map(|&weight| weight as f32));
        }
        if self.first_row.is_empty() {
            (self.first_row, self.changes) = (row.clone(), vec![false; row.len()]);
        }
        for ((changes, first), own) in self.changes.iter_mut().zip(&self.first_row).zip(&row) {
            *changes |= (own - first).abs() > STEADY * first.abs().max(1.0);
        }
        self.rows.add_floats(row)
    }

    /// `times` is the accessor of those of its `frames`.
    pub fn finish(mut self, glb: &mut Glb, animation: &mut Animation, times: usize, frames: usize) -> io::Result<()> {
        let of_nodes = PARTS.into_iter().flat_map(|(path, kind, part)| {
            let track = move |(place, node): (usize, &Node)| {
                (node.index, path, kind, 10 * place + part.start..10 * place + part.end)
            };
            self.nodes.iter().enumerate().map(track)
        });
        let of_weights = self.morphing.iter().scan(10 * self.nodes.len(), |end, &(node, count)| {
            *end += count;
            Some((node, "weights", "SCALAR", *end - count..*end))
        });
        let (once, mut row) = (glb.times(&[0.0])?, vec![0; 4 * self.first_row.len()]);
        for (index, (node, path, kind, numbers)) in of_nodes.chain(of_weights).enumerate() {
            // The first has every key, so that the animation is as long as the run.
            let is_steady = index > 0 && !self.changes[numbers.clone()].contains(&true);
            let (input, keys) = if is_steady { (once, 1) } else { (times, frames) };
            let mut rows = self.rows.read()?;
            let mut copy = |buffer: &mut Spool| {
                rows.read_exact(&mut row).and_then(|()| buffer.add(&row[4 * numbers.start..4 * numbers.end]))
            };
            let items = if path == "weights" { keys * numbers.len() } else { keys };
            let output = glb.floats(kind, items, |buffer| (0..keys).try_for_each(|_| copy(buffer)))?;
            animation.add(node, path, json!({ "input": input, "output": output }));
        }
        Ok(())
    }
}
