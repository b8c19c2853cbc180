//! A ragdoll from a skinned glTF character.

mod anatomy;
mod costume;
mod flesh;
mod humanoid;
mod retarget;
mod skin;
mod springs;
mod stance;
mod wardrobe;

use std::collections::HashSet;

use anatomy::{Anatomy, Capsule};
pub use costume::{Costume, Fitting, Mount};
use nalgebra::{Matrix4, Point3, Similarity3};
pub use skin::{Palette, Skin};
use stance::Stance;
pub use wardrobe::Wardrobe;

use super::assembly::Assembly;
use super::names::unique;
use super::skeleton::{self, Segment, human};
use crate::error::{Checked, Fault};
use crate::geometry::{Bounds, Placement, Pose, Turn, Vector, inverse, orientation};
use crate::import::Location;
use crate::import::gltf::{Clip, Gltf, Piece};
use crate::rig::Body;

/// A character that is larger than this, in m, was probably modelled in centimetres.
const SUSPICIOUS_SIZE: f64 = 30.0;

/// A clip's velocities are taken over this long before and after, in s.
const INSTANT: f64 = 1e-3;

/// A character at the size that its body asks for.
struct Figure<'a> {
    gltf: &'a Gltf,
    bind_pose: Vec<Placement>,
    scale: f64,
    /// The clip that it starts in, and how far through, in s.
    start: Option<(&'a Clip, f64)>,
}

impl<'a> Figure<'a> {
    /// It is made of these pieces, and of any clothes that are cut from them.
    fn new(gltf: &'a Gltf, pieces: &[&Piece], body: &Body) -> Checked<Self> {
        let clip = body.clip.as_ref().map(|name| gltf.clip(name)).transpose().map_err(|fault| fault.under("clip"))?;
        let time = body.clip_time.unwrap_or(0.0);
        if let Some(duration) = clip.map(|clip| clip.duration).filter(|duration| time > duration + INSTANT) {
            return Err(Fault::new("clip_time", format!("is {time} s, and the clip lasts {duration:.3} s")));
        }
        let bind_pose = gltf.bind_pose();
        let globals = gltf.hierarchy.globals(&bind_pose, |_| None);
        let fit =
            |height: f64| height / Bounds::around(pieces.iter().flat_map(|piece| piece.vertices(&globals))).size().y;
        Ok(Self {
            gltf,
            bind_pose,
            scale: body.scale() * body.height.map_or(1.0, fit),
            start: clip.map(|clip| (clip, time.min(clip.duration))),
        })
    }

    /// Of each node, this many s after it starts.
    fn locals(&self, after: f64) -> Vec<Placement> {
        self.start.map_or_else(
            || self.bind_pose.clone(),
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

/// The pieces of a character's file that it is made of, before any become clothes.
fn chosen_pieces<'a>(gltf: &'a Gltf, body: &Body) -> Checked<Vec<&'a Piece>> {
    let Some(part) = &body.part else { return Ok(gltf.worn().collect()) };
    let named = gltf.pieces_named(part.as_slice()).map_err(|fault| fault.under("part"))?;
    Ok(gltf.worn().filter(|piece| named.iter().any(|other| other.place == piece.place)).collect())
}

/// `name` is the body's, and `folder` is what its files are relative to.
pub fn generate(body: &Body, name: &str, folder: &Location, wardrobe: &mut Wardrobe) -> Checked<Assembly> {
    let gltf = wardrobe.open(body, folder)?;
    let mut pieces = chosen_pieces(&gltf, body)?;
    let (figure, mut assembly) = (Figure::new(&gltf, &pieces, body)?, Assembly::new(body, 0.0));
    // A name that the file lacks is the fault of the clothing that gives it.
    for taken in
        wardrobe.parts_taken_from(name, folder).filter_map(|part| gltf.pieces_named(std::slice::from_ref(part)).ok())
    {
        pieces.retain(|piece| taken.iter().all(|other| other.place != piece.place));
    }
    if pieces.is_empty() {
        return Err(Fault::new("file", "its clothes, or its `part`, leave none of its skin to be the character"));
    }
    let (mut modelled, started) = (figure.globals(&figure.bind_pose), figure.globals(&figure.locals(0.0)));
    let mut anatomy = Anatomy::new(&gltf, &pieces, &modelled).map_err(|fault| fault.under("file"))?;
    // A clip may scale the whole character, as those that Sinew writes do.
    let growth = libm::cbrt((started[anatomy.root] * inverse(&modelled[anatomy.root])).determinant().abs());
    if growth > 0.0 && (growth - 1.0).abs() > 1e-3 {
        modelled.iter_mut().for_each(|global| global.append_scaling_mut(growth));
        anatomy = Anatomy::new(&gltf, &pieces, &modelled).map_err(|fault| fault.under("clip"))?;
    }
    let (humanoid, size) = (anatomy.humanoid(), anatomy.flesh.bounds.size().max());
    let springs = springs::find(body, (&anatomy, humanoid.as_ref()), &modelled, figure.scale)?;
    // A bone that is simulated could not swing as a spring too.
    let riding = Vec::from_iter(springs.iter().map(|spring| spring.joint).filter(|_| !body.is_kinematic()));
    let capsules = anatomy.capsules(humanoid.as_ref(), &riding);
    let facing = humanoid.map_or(Turn::identity(), |humanoid| humanoid.facing);
    assembly.warnings.extend(gltf.warnings.iter().cloned().chain((size > SUSPICIOUS_SIZE).then(|| {
        format!("the character is {size:.0} m across; if it was modelled in centimetres, give it a `scale` of 0.01 or a `height`, as with --set bodies.0.height=1.8")
    })));

    let moves: Vec<_> =
        capsules.iter().map(|capsule| started[capsule.node] * inverse(&modelled[capsule.node])).collect();
    let starts: Vec<Vector> = started.iter().map(|global| global.column(3).xyz()).collect();
    let Stance { mut segments, poses } = stance::find(&capsules, facing, &moves, &starts);
    flesh_out(&mut segments, &capsules, &anatomy, facing, body);
    let followed = body.muscles.as_ref().and_then(|muscles| muscles.clip.as_ref()).map(|name| gltf.find_clip(name));
    let mut hidden = Vec::from_iter(gltf.worn().map(|piece| piece.place));
    hidden.retain(|&place| pieces.iter().all(|piece| piece.place != place));
    hidden.sort_unstable();
    let fitting = Fitting {
        mounts: mounts(&gltf, &capsules, &poses, &started),
        locals: figure.locals(0.0),
        placement: Some(Similarity3::from_parts(body.position.into(), orientation(body.rotation), figure.scale)),
        clip: followed.transpose().map_err(|fault| fault.under("muscles.clip"))?,
        hidden,
        springs,
    };
    let costume = Costume { gltf: gltf.clone(), fitting };

    // The joints must allow what the character is asked to do.
    let cued = wardrobe.cued_clips(name).iter().filter_map(|clip| gltf.find_clip(clip).ok());
    let clips = costume.fitting.clip.into_iter().chain(cued);
    let keys = Vec::from_iter(clips.flat_map(|clip| costume.poses(&gltf.clips[clip], |bone| capsules[bone].parent)));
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
