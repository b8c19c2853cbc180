//! Takes a kinematic body exactly through its clip or its poses.

use nalgebra::{Matrix4, Translation3};

use super::{Animator, Fade, Posture, Workspace, mount};
use crate::geometry::{Pose, Vector};
use crate::import::gltf::Clip;
use crate::shapes::{self, Costume};
use crate::world::clock::Span;
use crate::world::muscles::Actor;
use crate::world::teleport::Origin;

/// Postures are the same if no number of their matrices differs by more than this.
const SAME: f64 = 1e-6;

/// A kinematic body, and what it has been told to do.
#[derive(Clone, Copy)]
struct Puppet<'a> {
    body: &'a shapes::Body,
    actor: &'a Actor,
    /// Its teleports since it started.
    moved: Pose,
    offsets: &'a [Matrix4<f64>],
}

impl Puppet<'_> {
    /// At its own `time`, in s.
    fn pose(self, time: f64, posture: &mut Posture, space: &mut Workspace) {
        let (intent, costume) = (&self.actor.intent, self.body.assembly.costume.as_ref());
        // Reaching is worked out on the bones.
        let clip = intent.routine.clip.filter(|_| intent.goals.iter().all(Option::is_none));
        match costume.zip(clip) {
            Some((costume, clip)) => self.play(costume, &costume.gltf.clips[clip], time, posture, space),
            None => self.pose_bones(time, posture, space),
        }
    }

    fn play(
        self,
        Costume { gltf, fitting }: &Costume,
        clip: &Clip,
        time: f64,
        posture: &mut Posture,
        space: &mut Workspace,
    ) {
        let (routine, hierarchy) = (&self.actor.intent.routine, &gltf.hierarchy);
        let (time, laps) = routine.progress(time);
        let mut locals = std::mem::take(&mut space.locals);
        locals.clear();
        locals.extend(hierarchy.nodes.iter().map(|node| node.local));
        space.locals = clip.pose(time, time, locals);
        posture.morph_weights.clone_from(&self.body.armature().morph_weights);
        clip.weigh(time, &mut posture.morph_weights);

        let placement = fitting.placement.unwrap_or_default();
        let travelled = Translation3::from(placement.isometry.rotation * routine.stride() * laps);
        let into_world = (self.actor.detour() * self.moved * travelled).to_homogeneous() * placement.to_homogeneous();
        space.matrices.resize(hierarchy.nodes.len(), Matrix4::identity());
        for &node in &hierarchy.order {
            let parent = hierarchy.nodes[node].parent.map_or(into_world, |parent| space.matrices[parent]);
            space.matrices[node] = parent * space.locals[node].matrix();
        }
        self.body.armature().moving.iter().for_each(|joint| posture.joints[joint.index] = space.matrices[joint.index]);
    }

    fn pose_bones(self, time: f64, posture: &mut Posture, space: &mut Workspace) {
        let (bones, intent, poses) = (&self.body.skeleton.bones, &self.actor.intent, &mut space.poses);
        let home = |bone: usize| bones[bone].pose(|node| self.body.assembly.nodes[node as usize].position);
        let is_reaching = intent.goals.iter().any(Option::is_some);
        poses.clear();
        for (index, (bone, turn)) in bones.iter().zip(intent.routine.at(time)).enumerate() {
            let turn = self.actor.aims.get(index).filter(|_| is_reaching).map_or(turn, |aim| aim.turn);
            poses.push(match bone.parent {
                Some(parent) => poses[parent] * Pose::from_parts(home(parent).inv_mul(&home(index)).translation, turn),
                None => self.actor.path(self.body, self.moved, time) * home(0).inv_mul(&home(index)),
            });
        }
        mount(self.body.armature(), poses, self.offsets, posture);
    }
}

impl Animator {
    /// Has a kinematic body take this many `seconds`, from its own `time`, to go from its present posture to those that it is given.
    pub fn fade_in(&mut self, body: &shapes::Body, actor: &Actor, moved: Pose, time: f64, seconds: f64) {
        let (mut from, mut given) = (self.present.unsprung.clone(), self.present.unsprung.clone());
        Puppet { body, actor, moved, offsets: &self.offsets }.pose(time, &mut given, &mut self.space);
        let is_there = from.joints.iter().zip(&given.joints).all(|(own, other)| (own - other).amax() < SAME);
        from.teleport(actor.path(body, moved, time).inverse(), body.armature());
        let is_reaching = actor.intent.goals.iter().any(Option::is_some);
        self.fade = (!is_there || is_reaching).then_some(Fade { from, start: time, seconds });
    }

    /// Readies the coming posture of a kinematic body.
    pub(super) fn perform(&mut self, body: &shapes::Body, actor: &Actor, Origin { since, moved }: Origin, span: Span) {
        let Self { present, coming, offsets, fade, space, .. } = self;
        let (puppet, armature) = (Puppet { body, actor, moved, offsets }, body.armature());
        coming.follow(present, armature, span.seconds, space, |progress, posture, space| {
            let time = span.end - since - (1.0 - progress) * span.seconds;
            puppet.pose(time, posture, space);
            if let Some(fade) = fade {
                fade.apply(posture, time, actor.path(body, moved, time), armature, &mut space.matrices);
            }
        });
    }
}

/// Of each of a body's nodes, when it is in this posture.
pub fn node_places<'a>(body: &'a shapes::Body, posture: &'a Posture) -> impl Iterator<Item = Vector> + 'a {
    let armature = body.armature();
    body.assembly.nodes.iter().zip(&body.skeleton.carriers).map(move |(node, &bone)| {
        let joint = armature.of_bones[bone];
        (posture.joints[joint] * (armature.unposed[joint] * node.position.push(1.0))).xyz()
    })
}
