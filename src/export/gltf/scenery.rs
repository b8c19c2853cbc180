//! Colliders and particles, beside the bodies of an animation.

use std::io;

use nalgebra::Isometry3;
use serde_json::json;

use super::glb::{Animation, Glb};
use super::materials::Materials;
use super::primitive::{POINTS, Primitives, add_vectors};
use crate::appearance::srgb;
use crate::export::frame::{Frame, Surface, name_of};
use crate::import::gltf::lists::Lists;
use crate::{Collider, ColliderId};

/// glTF cannot add or remove a node as it plays. So what is there only for a time has a scale of zero before and after, and
/// each frame's particles are a node of their own.
#[derive(Default)]
pub struct Scenery {
    materials: Materials,
    props: Vec<Prop>,
    clouds: Vec<Showing>,
    /// The names of the props whose vertices move.
    deforming: Vec<String>,
    /// Of each frame since the first, in s.
    times: Vec<f32>,
}

/// A node, and the frames in which it is seen.
struct Showing {
    node: usize,
    frames: std::ops::Range<usize>,
}

struct Prop {
    id: ColliderId,
    showing: Showing,
    /// In each frame that it is seen in.
    poses: Vec<Isometry3<f32>>,
}

impl Scenery {
    /// `time` is since the first frame, in s.
    pub fn record(&mut self, glb: &mut Glb, frame: Frame, time: f32) -> io::Result<()> {
        if !frame.choice.colliders && !frame.choice.particles {
            return Ok(());
        }
        for collider in frame.colliders() {
            let known = self.props.iter().position(|prop| prop.id == collider.id());
            let index = known.map_or_else(|| self.add_prop(glb, collider), Ok)?;
            self.props[index].poses.push(collider.pose().cast());
            self.props[index].showing.frames.end += 1;
        }
        self.add_cloud(glb, frame)?;
        self.times.push(time);
        Ok(())
    }

    /// Returns its place among the props.
    fn add_prop(&mut self, glb: &mut Glb, collider: Collider) -> io::Result<usize> {
        let (name, pose, now) = (name_of(collider), collider.pose(), self.times.len());
        self.deforming.extend(collider.deforms().then(|| name.to_string()));
        let primitives = Primitives::new(glb, &mut self.materials, &Surface::of_collider(collider), &[], "colliders")?;
        let mesh = glb.add("meshes", json!({ "name": name, "primitives": primitives.without_targets() }));
        let node = json!({ "name": name, "mesh": mesh, "translation": pose.translation.vector, "rotation": pose.rotation.coords });
        let showing = Showing { node: glb.add_root(node), frames: now..now };
        self.props.push(Prop { id: collider.id(), showing, poses: Vec::new() });
        Ok(self.props.len() - 1)
    }

    fn add_cloud(&mut self, glb: &mut Glb, frame: Frame) -> io::Result<()> {
        let positions = Vec::from_iter(frame.particles().map(|particle| particle.position.coords));
        if positions.is_empty() {
            return Ok(());
        }
        let colors = frame.particles().flat_map(|particle| srgb::to_rgba(particle.color));
        let sizes = frame.particles().map(|particle| particle.size as f32);
        let attributes = json!({
            "POSITION": add_vectors(glb, &positions)?,
            "COLOR_0": glb.attribute("VEC4", positions.len(), colors)?,
            "_SIZE": glb.attribute("SCALAR", positions.len(), sizes)?,
        });
        let (name, now) = (format!("particles_{:05}", frame.world.frame()), self.times.len());
        let mesh =
            glb.add("meshes", json!({ "name": name, "primitives": [{ "mode": POINTS, "attributes": attributes }] }));
        self.clouds.push(Showing { node: glb.add_root(json!({ "name": name, "mesh": mesh })), frames: now..now + 1 });
        Ok(())
    }

    pub fn warnings(&self) -> Vec<String> {
        let warning =
            |name| format!("collider `{name}` is written in its first shape; .obj and .vtu have it as it deforms");
        self.deforming.iter().map(warning).collect()
    }

    pub fn finish(&self, glb: &mut Glb, animation: &mut Animation) -> io::Result<()> {
        for prop in self.props.iter().filter(|prop| prop.poses.iter().any(|pose| *pose != prop.poses[0])) {
            let (times, count) = (glb.times(&self.times[prop.showing.frames.clone()])?, prop.poses.len());
            let translations = prop.poses.iter().flat_map(|pose| <[f32; 3]>::from(pose.translation));
            // Some players blend quaternions the long way round if their signs differ.
            let rotations = prop.poses.iter().scan(prop.poses[0].rotation.coords, |last, pose| {
                *last = pose.rotation.coords * pose.rotation.coords.dot(last).signum();
                Some(<[f32; 4]>::from(*last))
            });
            let translations = glb.floats("VEC3", count, |buffer| buffer.add_floats(translations))?;
            let rotations = glb.floats("VEC4", count, |buffer| buffer.add_floats(rotations.flatten()))?;
            animation.add(prop.showing.node, "translation", json!({ "input": times, "output": translations }));
            animation.add(prop.showing.node, "rotation", json!({ "input": times, "output": rotations }));
        }
        let showings = self.props.iter().map(|prop| &prop.showing).chain(&self.clouds);
        showings
            .filter(|showing| showing.frames.len() < self.times.len())
            .try_for_each(|showing| self.hide(glb, animation, showing))
    }

    /// Outside its frames.
    fn hide(&self, glb: &mut Glb, animation: &mut Animation, Showing { node, frames }: &Showing) -> io::Result<()> {
        let mut keys = vec![0, frames.start, frames.end];
        keys.dedup();
        keys.retain(|&key| key < self.times.len());
        let times = glb.times(&Vec::from_iter(keys.iter().map(|&key| self.times[key])))?;
        let scale = |key: &usize| [f32::from(frames.contains(key)); 3];
        let scales = glb.floats("VEC3", keys.len(), |buffer| buffer.add_floats(keys.iter().flat_map(scale)))?;
        glb.list("nodes")[*node]["scale"] = json!(scale(&0));
        animation.add(*node, "scale", json!({ "input": times, "output": scales, "interpolation": "STEP" }));
        Ok(())
    }
}
