//! Gives a character the animations of another file.
//!
//! Between skeletons whose joints have the same names and axes, keys carry over as they are, but for the frame that the whole
//! skeleton stands in. Between two humanoids that differ,
//! each of the human's bones is turned from its bind pose as the other's is from its own, after their limbs are lined up.

use std::collections::{HashMap, HashSet};

use nalgebra::{Matrix4, Quaternion, Vector4};

use super::anatomy::Anatomy;
use super::humanoid::{Humanoid, Role};
use crate::error::{Checked, Fault, Result};
use crate::geometry::{Placement, Turn, Vector, in_order, turn_between};
use crate::import::gltf::{Channel, Clip, Gltf, Property};
use crate::import::{self, Location};
use crate::memory;
use crate::shapes::names::unique;

/// Skeletons are alike if this share of the nodes that the clips turn have namesakes.
const MOSTLY: f64 = 0.6;

/// Namesakes have the same axes if they lie within this angle of each other, as their parents see them: cos 25°.
const SAME_AXES: f64 = 0.9;

/// A clip that is fitted to another humanoid has this many keys a second, or this many in all if that is fewer.
const KEY_RATE: f64 = 60.0;
const MOST_KEYS: f64 = 20_000.0;

/// Of such a clip, with the copy that is written into the character's file, in bytes.
const MEMORY_PER_KEY: f64 = 4000.0;

/// What Mixamo calls every clip.
const NO_NAME: &str = "mixamo.com";

/// The character, with the file's clips after its own.
pub fn borrow_clips(character: &Gltf, file: &Location) -> Result<Gltf> {
    if !import::is_gltf(file) {
        return Err(Fault::new("", "clips are read from glTF; export it as .glb or .gltf").in_file(file));
    }
    let source = Gltf::open(file)?;
    let mut clips = fitted_clips(character, &source).map_err(|fault| fault.in_file(file))?;
    let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
    let mut taken: HashSet<String> = character.clips.iter().map(|clip| clip.name.clone()).collect();
    for clip in &mut clips {
        let needs_name = ["", NO_NAME].contains(&&*clip.name) || source.clips.len() == 1 && taken.contains(&clip.name);
        clip.name = unique(if needs_name { stem.to_string() } else { clip.name.clone() }, &mut taken);
    }
    clips.retain(|clip| !clip.channels.is_empty());
    character.with_clips(&clips).map_err(|fault| fault.in_file(file))
}

fn fitted_clips(character: &Gltf, source: &Gltf) -> Checked<Vec<Clip>> {
    if source.clips.is_empty() {
        return Err(Fault::new("", "it has no animations; export it with them"));
    }
    let namesakes = Namesakes::new(character, source);
    let turned = source.clips.iter().flat_map(|clip| &clip.channels).filter(|own| own.property != Property::Weights);
    let turned = in_order(turned.map(|channel| channel.node as u32).collect());
    let are_mostly = |test: &dyn Fn(usize) -> bool| {
        turned.iter().filter(|&&node| test(node as usize)).count() as f64 >= MOSTLY * turned.len() as f64
    };
    let by_name = || source.clips.iter().map(|clip| namesakes.carry_over(clip)).collect();
    if are_mostly(&|node| namesakes.has_same_axes(node)) {
        Ok(by_name())
    } else if let Some((own, other)) = Human::of(character).zip(Human::of(source)) {
        let keys: f64 = source.clips.iter().map(key_intervals).sum();
        memory::check(MEMORY_PER_KEY * keys).map_err(|cause| Fault::new("", cause))?;
        Ok(source.clips.iter().map(|clip| own.imitate(&other, clip)).collect())
    } else {
        let cause = "its skeleton is not like the character's: the joints need the same names and axes, or both files a skinned humanoid";
        Err(Fault::new("", cause))
    }
}

/// Of the clip that imitates this one.
fn key_intervals(clip: &Clip) -> f64 {
    (clip.duration * KEY_RATE).round().clamp(1.0, MOST_KEYS)
}

/// The character's nodes that are named as a source's are.
struct Namesakes<'a> {
    character: &'a Gltf,
    source: &'a Gltf,
    /// Of each of the source's nodes.
    nodes: Vec<Option<usize>>,
    own_bind: Vec<Placement>,
    source_bind: Vec<Placement>,
}

impl<'a> Namesakes<'a> {
    fn new(character: &'a Gltf, source: &'a Gltf) -> Self {
        // Programs put their own prefixes before a colon or a bar.
        let plain = |name: &str| name.rsplit([':', '|']).next().unwrap_or_default().to_lowercase();
        let names = character.hierarchy.nodes.iter().map(|node| plain(&node.name));
        let by_name: HashMap<String, usize> = names.zip(0..).filter(|(name, _)| !name.is_empty()).collect();
        let nodes = source.hierarchy.nodes.iter().map(|node| by_name.get(&plain(&node.name)).copied()).collect();
        Self { character, source, nodes, own_bind: character.bind_pose(), source_bind: source.bind_pose() }
    }

    fn is_top(&self, own: usize) -> bool {
        self.character.hierarchy.top_joint(own).is_none_or(|top| top == own)
    }

    fn has_same_axes(&self, node: usize) -> bool {
        self.nodes[node].is_some_and(|own| {
            let [mine, theirs] = [self.own_bind[own].translation, self.source_bind[node].translation];
            self.is_top(own) || mine.dot(&theirs) >= SAME_AXES * mine.norm() * theirs.norm()
        })
    }

    /// The length of a node's namesake over its own, from their parents. For a top joint, which strides, that of the whole skeleton.
    fn growth(&self, node: usize, own: usize) -> f64 {
        let pairs = self.nodes.iter().enumerate().filter_map(|(node, &own)| Some((node, own?)));
        let counted = pairs.filter(|pair| if self.is_top(own) { !self.is_top(pair.1) } else { pair.0 == node });
        let lengths = counted.map(|(node, own)| [self.own_bind[own], self.source_bind[node]]);
        let sums = lengths.map(|both| both.map(|local| local.translation.norm()));
        let [mine, theirs] = sums.fold([0.0; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]]);
        if mine > 0.0 && theirs > 0.0 { mine / theirs } else { 1.0 }
    }

    /// Whether a node carries most of the skeleton, and the clip turns nothing above it.
    fn leads(&self, node: usize, clip: &Clip) -> bool {
        let (hierarchy, own_nodes) = (&self.source.hierarchy, &self.character.hierarchy.nodes);
        let is_shared = |node: &usize| self.nodes[*node].is_some();
        // A character may have more meshes than joints.
        let has_joints = own_nodes.iter().any(|own| own.is_joint);
        let is_bone = |node: &usize| self.nodes[*node].is_some_and(|own| own_nodes[own].is_joint || !has_joints);
        let is_turned =
            |node: usize| clip.channels.iter().any(|own| own.node == node && own.property == Property::Rotation);
        let carried = hierarchy.subtree(node).filter(is_bone).count();
        carried as f64 >= MOSTLY * (0..self.nodes.len()).filter(is_bone).count() as f64
            && !hierarchy.lineage(node).skip(1).filter(is_shared).any(is_turned)
    }

    /// From the frame of a leading node's parent to that of its namesake's. Some programs stand a skeleton up with a turn above its
    /// top joint, or face it backward there. `None` if the two agree.
    fn reframing(&self, node: usize, own: usize) -> Option<Turn> {
        let (mine, theirs) = (parent_frame(self.character, own), parent_frame(self.source, node));
        let (my_stance, their_stance) = (mine * self.own_bind[own].rotation, theirs * self.source_bind[node].rotation);
        // Their dot product is the cosine of half the angle between them.
        let are_alike = |a: Turn, b: Turn| 2.0 * a.dot(&b).powi(2) - 1.0 >= SAME_AXES;
        let about_face = Turn::new_unchecked(Quaternion::new(0.0, 0.0, 1.0, 0.0));
        let theirs = if are_alike(my_stance, about_face * their_stance) { about_face * theirs } else { theirs };
        (!are_alike(mine, theirs)).then(|| mine.inverse() * theirs)
    }

    fn carry_over(&self, clip: &Clip) -> Clip {
        let morph_weights = self.character.morph_target_counts();
        let channels = clip.channels.iter().filter_map(|channel| {
            let own = self.nodes[channel.node]?;
            let mut copy = channel.clone();
            copy.node = own;
            match channel.property {
                Property::Weights if morph_weights[own] != channel.width => return None,
                Property::Translation => {
                    let growth = self.growth(channel.node, own);
                    copy.numbers.iter_mut().for_each(|number| *number *= growth);
                }
                _ => {}
            }
            if self.leads(channel.node, clip)
                && let Some(turn) = self.reframing(channel.node, own)
            {
                turn_keys(&mut copy, turn);
            }
            Some(copy)
        });
        Clip::new(clip.name.clone(), channels.collect())
    }
}

/// Of a node, where no clip has moved anything.
fn parent_frame(gltf: &Gltf, node: usize) -> Turn {
    let ancestors = gltf.hierarchy.lineage(node).skip(1);
    ancestors.fold(Turn::identity(), |below, above| gltf.hierarchy.nodes[above].local.rotation * below)
}

/// Both products are linear, so they serve for a spline's slopes too.
fn turn_keys(channel: &mut Channel, turn: Turn) {
    for key in channel.numbers.chunks_exact_mut(channel.width) {
        match channel.property {
            Property::Translation => key.copy_from_slice((turn * Vector::from_column_slice(key)).as_slice()),
            Property::Rotation => {
                let turned = turn.quaternion() * Quaternion::from(Vector4::from_column_slice(key));
                key.copy_from_slice(turned.coords.as_slice());
            }
            _ => return,
        }
    }
}

/// A humanoid in its bind pose.
struct Human<'a> {
    gltf: &'a Gltf,
    humanoid: Humanoid,
    locals: Vec<Placement>,
    globals: Vec<Matrix4<f64>>,
    /// Of its pelvis above its soles, in its file's units.
    leg_length: f64,
}

impl<'a> Human<'a> {
    fn of(gltf: &'a Gltf) -> Option<Self> {
        let locals = gltf.bind_pose();
        let globals = gltf.hierarchy.globals(&locals, |_| None);
        let anatomy = Anatomy::new(gltf, &Vec::from_iter(gltf.worn()), &globals).ok()?;
        let humanoid = anatomy.humanoid()?;
        let up = humanoid.facing * Vector::y();
        let leg_length = anatomy.places[anatomy.root].dot(&up) - anatomy.floor(up);
        Some(Self { gltf, humanoid, locals, globals, leg_length })
    }

    fn role_like(&self, other: &Role) -> Option<&Role> {
        self.humanoid.roles.iter().find(|role| role.part.name == other.part.name && role.side.0 == other.side.0)
    }

    /// Of the last bone of its limb that ends at a joint, up to this one. A foot stands flat however its leg lies, and so has none.
    fn limb_direction(&self, role: &Role) -> Option<Vector> {
        let leading = || self.humanoid.roles.iter().find(|other| other.end == Some(role.node));
        let bone = if role.part.name == "hand" { leading()? } else { role };
        let span = self.globals[bone.end?].column(3) - self.globals[bone.node].column(3);
        (!role.side.0.is_empty() && role.part.name != "foot").then(|| span.xyz())
    }

    fn imitate(&self, other: &Self, clip: &Clip) -> Clip {
        let count = key_intervals(clip);
        let mut times = Vec::from_iter((0..=count as u32).map(|key| clip.duration * f64::from(key) / count));
        times.dedup();
        let poses = Vec::from_iter(times.iter().map(|&time| self.pose_like(other, clip, time)));
        let joints = (0..self.locals.len()).filter(|&node| self.gltf.hierarchy.nodes[node].is_joint);
        let channels = joints.flat_map(|node| {
            let has_role = self.humanoid.roles.iter().any(|role| role.node == node);
            let keys = if has_role { times.len() } else { 1 };
            let placements = poses[..keys].iter().map(|pose| pose[node]);
            let translations = placements.clone().flat_map(|own| <[f64; 3]>::from(own.translation));
            let rotations = placements.flat_map(|own| <[f64; 4]>::from(own.rotation.coords));
            [
                Channel::linear(node, Property::Translation, times[..keys].into(), translations.collect()),
                Channel::linear(node, Property::Rotation, times[..keys].into(), rotations.collect()),
            ]
        });
        Clip::new(clip.name.clone(), channels.collect())
    }

    /// Of each node, relative to its parent.
    fn pose_like(&self, other: &Self, clip: &Clip, time: f64) -> Vec<Placement> {
        let (hierarchy, facing) = (&self.gltf.hierarchy, self.humanoid.facing * other.humanoid.facing.inverse());
        let theirs = other.gltf.hierarchy.globals(&clip.pose(time, time, other.gltf.hierarchy.locals()), |_| None);
        let turn_of = |global: &Matrix4<f64>| Placement::of(global).rotation;
        let (mut locals, mut globals) = (self.locals.clone(), self.globals.clone());
        for &node in &hierarchy.order {
            let parent = hierarchy.nodes[node].parent.map_or(Matrix4::identity(), |parent| globals[parent]);
            globals[node] = parent * locals[node].matrix();
            let role = self.humanoid.roles.iter().find(|role| role.node == node);
            let Some((role, model)) = role.and_then(|role| Some((role, other.role_like(role)?))) else { continue };
            let directions = self.limb_direction(role).zip(other.limb_direction(model));
            let lining_up = directions.map_or(Turn::identity(), |(own, theirs)| turn_between(own, facing * theirs));
            let their_turn = turn_of(&theirs[model.node]) * turn_of(&other.globals[model.node]).inverse();
            let turn = facing * their_turn * facing.inverse() * lining_up;

            let mut place = globals[node].column(3).xyz();
            if role.part.name == "pelvis" {
                let their_move = (theirs[model.node].column(3) - other.globals[model.node].column(3)).xyz();
                place += facing * their_move * (self.leg_length / other.leg_length);
            }
            globals[node] = turn.to_homogeneous() * self.globals[node];
            globals[node].set_column(3, &place.push(1.0));
            locals[node] = Placement::of(&(super::inverse(&parent) * globals[node]));
        }
        locals
    }
}
