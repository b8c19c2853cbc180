//! Keeps the posture of each body that is a character, is kinematic or wears something.
//!
//! A kinematic body's nodes follow its posture, which is found before the step. Any other's posture follows its nodes: that is foreseen
//! before the step, for its clothes, and found after it.

mod posture;
mod puppet;
mod springs;

use nalgebra::Matrix4;
pub use posture::{Fade, Posture};
use serde::{Deserialize, Serialize};
use springs::Tip;

use super::World;
use super::clock::Span;
use crate::geometry::{Placement, Pose, Vector};
use crate::shapes::{self, Armature};

/// This is part of the snapshot format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Animator {
    present: Stage,
    /// The posture that its clothes were told the last step would end in.
    pub met: Posture,
    /// From each joint's space to that of its bone, for when the bones lead.
    offsets: Vec<Matrix4<f64>>,
    fade: Option<Fade>,
    /// At the end of the coming step.
    #[serde(skip)]
    coming: Stage,
    #[serde(skip)]
    space: Workspace,
}

/// A body's joints at one instant.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Stage {
    posture: Posture,
    /// The same, before any springs have swung.
    unsprung: Posture,
    tips: Vec<Tip>,
}

#[derive(Clone, Debug, Default)]
struct Workspace {
    /// Of each bone.
    poses: Vec<Pose>,
    /// Of each joint.
    locals: Vec<Placement>,
    matrices: Vec<Matrix4<f64>>,
    before: Vec<Matrix4<f64>>,
    swings: Vec<Option<Pose>>,
    goal: Posture,
}

impl Stage {
    /// Becomes what another does in this many `seconds`. `pose` gives the posture, without springs, at a share of the way through.
    fn follow(
        &mut self,
        earlier: &Self,
        armature: &Armature,
        seconds: f64,
        space: &mut Workspace,
        mut pose: impl FnMut(f64, &mut Posture, &mut Workspace),
    ) {
        self.tips.clone_from(&earlier.tips);
        self.unsprung.clone_from(&earlier.unsprung);
        let substeps = if armature.springs.is_empty() { 1.0 } else { (seconds * springs::RATE - 1e-6).ceil().max(1.0) };
        for substep in 1..=substeps as u32 {
            space.before.clone_from(&self.unsprung.joints);
            pose(f64::from(substep) / substeps, &mut self.unsprung, space);
            self.posture.clone_from(&self.unsprung);
            let joints = (&space.before[..], &mut self.posture.joints[..]);
            springs::swing(armature, &mut self.tips, joints, seconds / substeps, &mut space.swings);
        }
    }
}

impl Animator {
    /// For a body whose nodes are at these positions, and whose other joints are as they started.
    fn new(body: &shapes::Body, position: impl Fn(u32) -> Vector) -> Self {
        let (armature, bones) = (body.armature(), &body.skeleton.bones);
        let mut posture = Posture { joints: armature.start.clone(), morph_weights: armature.morph_weights.clone() };
        let offsets = offsets(body, &posture, |node| body.assembly.nodes[node as usize].position);
        let poses = Vec::from_iter(bones.iter().map(|bone| bone.pose(&position)));
        mount(armature, &poses, &offsets, &mut posture);
        let present = Stage { tips: springs::tips(armature, &posture.joints), unsprung: posture.clone(), posture };
        let (met, coming) = (present.posture.clone(), present.clone());
        Self { present, met, offsets, fade: None, coming, space: Workspace::default() }
    }

    pub fn posture(&self) -> &Posture {
        &self.present.posture
    }

    /// At the end of the coming step, once that has been readied.
    pub fn coming_posture(&self) -> &Posture {
        &self.coming.posture
    }

    /// Whether it could be of this body.
    pub fn fits(&self, body: &shapes::Body) -> bool {
        let (armature, Stage { posture, unsprung, tips }) = (body.armature(), &self.present);
        let weights = body.assembly.costume.as_ref().map_or(0, |_| armature.start.len());
        let mut postures = [posture, unsprung, &self.met].into_iter().chain(self.fade.as_ref().map(|fade| &fade.from));
        postures.all(|own| own.fits(armature) && own.morph_weights.len() == weights)
            && self.offsets.len() == armature.start.len()
            && tips.len() == armature.springs.len()
            && tips.iter().all(Tip::is_finite)
    }

    pub fn teleport(&mut self, movement: Pose, armature: &Armature) {
        let Stage { posture, unsprung, tips } = &mut self.present;
        [posture, unsprung, &mut self.met].into_iter().for_each(|own| own.teleport(movement, armature));
        tips.iter_mut().for_each(|tip| tip.carry(&movement.to_homogeneous()));
    }

    /// Has the joints that ride on bones keep the places there that they have now, but for the swing of their springs.
    pub fn hand_over_to_bones(&mut self, body: &shapes::Body) {
        let places = Vec::from_iter(puppet::node_places(body, &self.present.unsprung));
        self.offsets = offsets(body, &self.present.unsprung, |node| places[node as usize]);
        self.fade = None;
    }

    /// Takes the coming posture from the bones, whose nodes will be at these positions in this many `seconds`.
    fn follow_bones(&mut self, body: &shapes::Body, position: impl Fn(u32) -> Vector, seconds: f64) {
        let Self { present, coming, offsets, space, .. } = self;
        space.poses.clear();
        space.poses.extend(body.skeleton.bones.iter().map(|bone| bone.pose(&position)));
        space.goal.clone_from(&present.unsprung);
        mount(body.armature(), &space.poses, offsets, &mut space.goal);
        coming.follow(present, body.armature(), seconds, space, |progress, posture, space| {
            posture.clone_from(&space.goal);
            if progress < 1.0 {
                posture.approach(&present.unsprung, 1.0 - progress);
            }
        });
    }
}

/// Of a posture in which the body's nodes are at these positions.
fn offsets(body: &shapes::Body, posture: &Posture, position: impl Fn(u32) -> Vector) -> Vec<Matrix4<f64>> {
    let mut offsets = posture.joints.clone();
    for joint in &body.armature().moving {
        offsets[joint.index] =
            body.skeleton.bones[joint.bone].pose(&position).inverse().to_homogeneous() * offsets[joint.index];
    }
    offsets
}

/// Puts each joint that moves on its bone, which has one of these poses.
fn mount(armature: &Armature, poses: &[Pose], offsets: &[Matrix4<f64>], posture: &mut Posture) {
    for joint in &armature.moving {
        posture.joints[joint.index] = poses[joint.bone].to_homogeneous() * offsets[joint.index];
    }
}

impl World {
    /// Gives an animator to each body that needs one and has none, and takes them from the rest.
    pub(super) fn appoint_animators(&mut self) {
        let Self { scene, plan, animators, .. } = self;
        let body_of = |serial: &u32| scene.roster.bodies.binary_search(serial).ok();
        animators.retain(|serial, _| body_of(serial).is_some_and(|body| plan.animated.binary_search(&body).is_ok()));
        (0..self.plan.animated.len()).for_each(|place| self.appoint_animator(self.plan.animated[place]));
    }

    pub(super) fn appoint_animator(&mut self, body: usize) {
        let Self { scene, plan, simulation, animators, .. } = self;
        let berth = plan.berths[body];
        let position = |node: u32| simulation.components[berth.component].position(berth.first_node + node as usize);
        if plan.animated.binary_search(&body).is_ok() {
            animators.entry(scene.roster.bodies[body]).or_insert_with(|| Animator::new(&scene.bodies[body], position));
        }
    }

    /// Readies each posture for the end of the coming step, and sends the nodes of kinematic bodies there.
    pub(super) fn animate(&mut self, span: Span) {
        for (serial, animator) in &mut self.animators {
            let Ok(index) = self.scene.roster.bodies.binary_search(serial) else { continue };
            let (body, berth) = (&self.scene.bodies[index], self.plan.berths[index]);
            let component = &mut self.simulation.components[berth.component];
            if let Some(actor) = self.actors.get(serial).filter(|_| body.is_kinematic()) {
                let origin = self.origins.get(serial).copied().unwrap_or_default();
                animator.perform(body, actor, origin, span);
                for (node, place) in puppet::node_places(body, animator.coming_posture()).enumerate() {
                    component.move_pin(berth.first_node + node, place);
                }
            } else if self.scene.garments.iter().any(|garment| garment.wearer == index) {
                let heading = |node: u32| component.heading_for(berth.first_node + node as usize, span.seconds);
                animator.follow_bones(body, heading, span.seconds);
            }
        }
    }

    /// After a step of `seconds` has been taken.
    pub(super) fn commit_postures(&mut self, seconds: f64) {
        for (serial, animator) in &mut self.animators {
            let Ok(index) = self.scene.roster.bodies.binary_search(serial) else { continue };
            let (body, berth) = (&self.scene.bodies[index], self.plan.berths[index]);
            let (component, is_worn) = (
                &self.simulation.components[berth.component],
                self.scene.garments.iter().any(|own| own.wearer == index),
            );
            if is_worn {
                animator.met.clone_from(&animator.coming.posture);
            }
            if !(body.is_kinematic() && self.actors.contains_key(serial)) {
                animator.follow_bones(body, |node| component.position(berth.first_node + node as usize), seconds);
            }
            std::mem::swap(&mut animator.present, &mut animator.coming);
            if !is_worn {
                animator.met.clone_from(&animator.present.posture);
            }
        }
    }
}
