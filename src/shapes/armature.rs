//! The joints that a body is posed by: every node of a character's file, or else its bones.

use std::f64::consts::TAU;

use nalgebra::Matrix4;
use serde::{Deserialize, Serialize};

use super::Body;
use crate::geometry::{Vector, inverse};
use crate::rig;

/// Of a spring that states none: its frequency in Hz, and its damping ratio.
const FREQUENCY: f64 = 3.0;
const DAMPING_RATIO: f64 = 0.5;

#[derive(Clone, Debug, Default)]
pub struct Armature {
    /// Those that move with the body, each after its parent.
    pub moving: Vec<Joint>,
    /// Of each joint, from its own space to the world as the body starts; and the inverse of that.
    pub start: Vec<Matrix4<f64>>,
    pub unposed: Vec<Matrix4<f64>>,
    /// Of each joint's morph targets, when no clip sets them.
    pub morph_weights: Vec<Vec<f64>>,
    /// Of each bone, the joint that it is.
    pub of_bones: Vec<usize>,
    /// Each after any that carries it.
    pub springs: Vec<SpringBone>,
}

#[derive(Clone, Copy, Debug)]
pub struct Joint {
    pub index: usize,
    /// `None` for a top one.
    pub parent: Option<usize>,
    /// The bone that it is, or rides on.
    pub bone: usize,
    /// Its place among the springs, if it is one.
    pub spring: Option<usize>,
}

/// A joint that swings about its pose, as a weight at its tip. This is part of the snapshot format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpringBone {
    pub joint: usize,
    /// In the joint's own space.
    pub tip: Vector,
    /// The square of its angular frequency, in 1/s².
    pub stiffness: f64,
    /// Both in 1/s: against its speed relative to its pose, and against that relative to the world or the `center`.
    pub damping: f64,
    pub drag: f64,
    /// In m/s².
    pub gravity: Vector,
    /// A joint that carries it along without swinging it.
    pub center: Option<usize>,
    pub guards: Vec<Guard>,
}

/// A capsule on a joint, which a spring bone's tip stays out of.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Guard {
    pub joint: usize,
    /// In the joint's own space.
    pub ends: [Vector; 2],
    /// In m.
    pub radius: f64,
}

impl SpringBone {
    /// The pose is taken to have its weight in it already, so it has no gravity.
    pub fn new(joint: usize, tip: Vector, written: &rig::Spring) -> Self {
        let rate = TAU * written.frequency.unwrap_or(FREQUENCY);
        let damping = 2.0 * written.damping_ratio.unwrap_or(DAMPING_RATIO) * rate;
        let (gravity, guards) = Default::default();
        Self { joint, tip, stiffness: rate * rate, damping, drag: 0.0, gravity, center: None, guards }
    }

    /// Whether it could be of an armature of this many joints.
    pub fn fits(&self, joints: usize) -> bool {
        let mut named = self.guards.iter().map(|guard| guard.joint).chain(self.center).chain([self.joint]);
        named.all(|joint| joint < joints)
    }
}

impl Armature {
    pub fn of(body: &Body) -> Self {
        let bones = &body.skeleton.bones;
        let pose = |bone: usize| bones[bone].pose(|node| body.assembly.nodes[node as usize].position);
        let (mut armature, springs) = match &body.assembly.costume {
            Some(costume) => {
                let (start, of_bones) = (costume.globals(pose), costume.joints_of_bones(bones.len()));
                (
                    Self {
                        moving: costume.moving_joints(),
                        start,
                        of_bones,
                        morph_weights: costume.gltf.morph_weights(),
                        ..Self::default()
                    },
                    costume.fitting.springs.clone(),
                )
            }
            None => {
                let joint = |index: usize| Joint { index, parent: bones[index].parent, bone: index, spring: None };
                let (moving, of_bones) = ((0..bones.len()).map(joint).collect(), (0..bones.len()).collect());
                let start = (0..bones.len()).map(|bone| pose(bone).to_homogeneous()).collect();
                (Self { moving, start, of_bones, ..Self::default() }, springs_of_bones(body))
            }
        };
        armature.unposed = armature.start.iter().map(inverse).collect();
        for joint in &mut armature.moving {
            if let Some(spring) = springs.iter().find(|spring| spring.joint == joint.index) {
                joint.spring = Some(armature.springs.len());
                armature.springs.push(spring.clone());
            }
        }
        armature
    }

    /// The bone that each joint is or rides on, if it moves.
    pub fn carriers(&self) -> Vec<Option<usize>> {
        let mut carriers = vec![None; self.start.len()];
        self.moving.iter().for_each(|joint| carriers[joint.index] = Some(joint.bone));
        carriers
    }
}

/// Of a body that is no character. Those that start further out come first.
fn springs_of_bones(body: &Body) -> Vec<SpringBone> {
    let (skeleton, position) = (&body.skeleton, |node: u32| body.assembly.nodes[node as usize].position);
    let listed = body.settings.springs.iter().flatten();
    let mut limbs = Vec::from_iter(listed.filter_map(|spring| Some((skeleton.limb(&spring.bone).ok()?, spring))));
    limbs.sort_by_key(|(bones, _)| bones.len());
    let tip =
        |bone: &super::skeleton::Bone| bone.pose(position).inverse_transform_point(&position(bone.nodes[1]).into());
    let each = limbs.iter().flat_map(|(bones, spring)| bones.iter().map(move |&bone| (bone, spring)));
    each.map(|(bone, spring)| SpringBone::new(bone, tip(&skeleton.bones[bone]).coords, spring)).collect()
}
