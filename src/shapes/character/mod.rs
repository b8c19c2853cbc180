//! A ragdoll from a skinned glTF character.

mod anatomy;
mod costume;
mod flesh;
mod humanoid;
mod stance;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anatomy::{Anatomy, Capsule};
pub use costume::{Costume, Fitting, Mount};
use nalgebra::{Matrix4, Point3};
use stance::Stance;

use super::assembly::Assembly;
use super::names::unique;
use super::skeleton::{self, Segment, human};
use crate::error::{Checked, Fault};
use crate::geometry::{Bounds, Placement, Pose, Turn, Vector};
use crate::import::Location;
use crate::import::gltf::{Clip, Gltf};
use crate::rig::Body;

/// A character that is larger than this, in m, was probably modelled in centimetres.
const SUSPICIOUS_SIZE: f64 = 30.0;

/// A clip's velocities are taken over this long before and after, in s.
const INSTANT: f64 = 1e-3;

/// The characters that a rig has opened, so that its bodies share them.
#[derive(Default)]
pub struct Wardrobe(HashMap<PathBuf, Arc<Gltf>>);

impl Wardrobe {
    fn open(&mut self, location: &Location) -> Checked<Arc<Gltf>> {
        if !self.0.contains_key(&location.path) {
            let gltf =
                crate::import::read_character(location).map_err(|error| Fault::new("file", error.to_string()))?;
            self.0.insert(location.path.clone(), Arc::new(gltf));
        }
        Ok(self.0[&location.path].clone())
    }
}

/// A character at the size that its body asks for.
struct Figure<'a> {
    gltf: &'a Gltf,
    scale: f64,
    /// The clip that it starts in, and how far through, in s.
    start: Option<(&'a Clip, f64)>,
}

impl<'a> Figure<'a> {
    fn new(gltf: &'a Gltf, body: &Body) -> Checked<Self> {
        let clip = body.clip.as_ref().map(|name| gltf.clip(name)).transpose().map_err(|fault| fault.under("clip"))?;
        let time = body.clip_time.unwrap_or(0.0);
        if let Some(duration) = clip.map(|clip| clip.duration).filter(|duration| time > duration + INSTANT) {
            return Err(Fault::new("clip_time", format!("is {time} s, and the clip lasts {duration:.3} s")));
        }
        let globals = gltf.hierarchy.globals(&gltf.hierarchy.locals(), |_| None);
        let fit =
            |height: f64| height / Bounds::around(gltf.worn().flat_map(|piece| piece.vertices(&globals))).size().y;
        Ok(Self {
            gltf,
            scale: body.scale() * body.height.map_or(1.0, fit),
            start: clip.map(|clip| (clip, time.min(clip.duration))),
        })
    }

    /// Of each node, this many s after it starts.
    fn locals(&self, after: f64) -> Vec<Placement> {
        self.start.map_or_else(
            || self.gltf.hierarchy.locals(),
            |(clip, time)| clip.pose(time + after, time, self.gltf.hierarchy.locals()),
        )
    }

    fn globals(&self, locals: &[Placement]) -> Vec<Matrix4<f64>> {
        self.gltf
            .hierarchy
            .globals(locals, |_| None)
            .iter()
            .map(|global| Matrix4::new_scaling(self.scale) * global)
            .collect()
    }

    /// Gives the nodes the velocities that the clip has.
    fn set_moving(&self, capsules: &[Capsule], members: &[Vec<u32>], assembly: &mut Assembly) {
        let Some((clip, time)) = self.start.filter(|(clip, _)| clip.duration > 0.0) else { return };
        let (back, on) = (INSTANT.min(time), INSTANT.min(clip.duration - time));
        let [before, now, after] = [-back, 0.0, on].map(|after| self.globals(&self.locals(after)));
        for (capsule, members) in capsules.iter().zip(members) {
            let rate = (after[capsule.node] - before[capsule.node]) / (back + on) * inverse(&now[capsule.node]);
            for &node in members {
                let node = &mut assembly.nodes[node as usize];
                node.velocity = (rate * Point3::from(node.position).to_homogeneous()).xyz();
            }
        }
    }
}

fn inverse(matrix: &Matrix4<f64>) -> Matrix4<f64> {
    matrix.try_inverse().unwrap_or_else(Matrix4::identity)
}

pub fn generate(body: &Body, location: &Location, wardrobe: &mut Wardrobe) -> Checked<Assembly> {
    let gltf = wardrobe.open(location)?;
    let (figure, mut assembly) = (Figure::new(&gltf, body)?, Assembly::new(body, 0.0));
    let (mut modelled, started) = (figure.globals(&gltf.hierarchy.locals()), figure.globals(&figure.locals(0.0)));
    let mut anatomy = Anatomy::new(&gltf, &modelled).map_err(|fault| fault.under("file"))?;
    // A clip may scale the whole character, as those that Sinew writes do.
    let growth = libm::cbrt((started[anatomy.root] * inverse(&modelled[anatomy.root])).determinant().abs());
    if growth > 0.0 && (growth - 1.0).abs() > 1e-3 {
        modelled.iter_mut().for_each(|global| global.append_scaling_mut(growth));
        anatomy = Anatomy::new(&gltf, &modelled).map_err(|fault| fault.under("clip"))?;
    }
    let (humanoid, size) = (anatomy.humanoid(), anatomy.flesh.bounds.size().max());
    let (capsules, facing) =
        (anatomy.capsules(humanoid.as_ref()), humanoid.map_or(Turn::identity(), |humanoid| humanoid.facing));
    assembly.warnings.extend(gltf.warnings.iter().cloned().chain((size > SUSPICIOUS_SIZE).then(|| {
        format!("the character is {size:.0} m across; if it was modelled in centimetres, give it a `scale` of 0.01 or a `height`, as with --set bodies.0.height=1.8")
    })));

    let moves: Vec<_> =
        capsules.iter().map(|capsule| started[capsule.node] * inverse(&modelled[capsule.node])).collect();
    let starts: Vec<Vector> = started.iter().map(|global| global.column(3).xyz()).collect();
    let Stance { mut segments, poses } = stance::find(&capsules, facing, &moves, &starts);
    flesh_out(&mut segments, &capsules, &anatomy, facing, body);
    let fitting = Fitting { mounts: mounts(&gltf, &capsules, &poses, &started), locals: figure.locals(0.0) };
    let costume = Costume { gltf: gltf.clone(), fitting };

    // The joints must allow what the character is asked to do.
    let followed = body.muscles.as_ref().and_then(|muscles| muscles.clip.as_ref()).map(|name| gltf.clip(name));
    let followed = followed.transpose().map_err(|fault| fault.under("muscles.clip"))?;
    let keys = followed.map(|clip| costume.poses(clip, |bone| capsules[bone].parent)).unwrap_or_default();
    for (index, segment) in segments.iter_mut().enumerate() {
        let first = segment.parent.map(|parent| poses[parent].rotation.inverse() * poses[index].rotation);
        first.into_iter().chain(keys.iter().map(|key| key.1[index])).for_each(|turn| segment.allow(turn));
    }

    let members = skeleton::build(segments, body.mass, &mut assembly);
    let rest_start = |bone: usize| Pose::from(-assembly.nodes[members[bone][0] as usize].position);
    let moves: Vec<Pose> = poses.iter().enumerate().map(|(bone, pose)| pose * rest_start(bone)).collect();
    assembly.costume = Some(costume);
    if let Some(pose) = &body.pose {
        skeleton::strike(pose, &members, true, &mut assembly)?;
        assembly.nodes.iter_mut().for_each(|node| node.position = facing * node.position);
    } else {
        skeleton::move_bones(&moves, &members, &mut assembly);
        figure.set_moving(&capsules, &members, &mut assembly);
    }
    Ok(assembly)
}

/// Gives the segments their names, masses and joints.
fn flesh_out(segments: &mut [Segment], capsules: &[Capsule], anatomy: &Anatomy, facing: Turn, body: &Body) {
    let volume: f64 = capsules.iter().map(|capsule| capsule.volume).sum();
    let mass = body.mass.unwrap_or(volume * body.density.unwrap_or(skeleton::DENSITY));
    let torque_scale = human::torque_scale(anatomy.flesh.bounds.size().dot(&(facing * Vector::y()).abs()), mass);
    let mut taken: HashSet<String> =
        capsules.iter().filter_map(|capsule| capsule.role).map(|role| role.part.names(role.side.0).0).collect();
    for (segment, capsule) in segments.iter_mut().zip(capsules) {
        segment.mass = mass * capsule.volume / volume;
        if let Some(role) = capsule.role {
            (segment.name, segment.node_names) = role.part.names(role.side.0);
            segment.joint = role.part.joint(role.side.1, torque_scale);
        } else {
            let own = Some(anatomy.gltf.hierarchy.nodes[capsule.node].name.clone()).filter(|name| !name.is_empty());
            segment.name = unique(own.unwrap_or_else(|| format!("joint{}", capsule.node)), &mut taken);
            segment.node_names = Segment::plain_names(&segment.name);
        }
    }
}

/// `poses` are the bones' and `globals` the nodes', as the character starts.
fn mounts(gltf: &Gltf, capsules: &[Capsule], poses: &[Pose], globals: &[Matrix4<f64>]) -> Vec<Mount> {
    let is_top =
        |&node: &usize| gltf.hierarchy.lineage(node).filter(|&above| gltf.hierarchy.nodes[above].is_joint).eq([node]);
    let tops = (0..gltf.hierarchy.nodes.len())
        .filter(is_top)
        .filter(|&node| capsules.iter().all(|capsule| capsule.node != node));
    let nodes = capsules.iter().map(|capsule| capsule.node).zip(0..).chain(tops.map(|node| (node, 0)));
    nodes
        .map(|(node, bone)| Mount { node, bone, offset: poses[bone].inverse().to_homogeneous() * globals[node] })
        .collect()
}
