//! Where a body's joints are, and ways from one such posture to another.

use nalgebra::Matrix4;
use serde::{Deserialize, Serialize};

use crate::geometry::{Placement, Pose, Vector, blend, inverse};
use crate::import::gltf::Piece;
use crate::shapes::Armature;

/// This is part of the snapshot format.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Posture {
    /// Of each, from its own space to the world.
    pub joints: Vec<Matrix4<f64>>,
    /// Of each joint's morph targets, if it has any that are animated.
    pub morph_weights: Vec<Vec<f64>>,
}

// A derived `clone_from` would allocate.
impl Clone for Posture {
    fn clone(&self) -> Self {
        Self { joints: self.joints.clone(), morph_weights: self.morph_weights.clone() }
    }

    fn clone_from(&mut self, other: &Self) {
        self.joints.clone_from(&other.joints);
        self.morph_weights.clone_from(&other.morph_weights);
    }
}

impl Posture {
    /// Of a piece of its character, in m.
    pub fn vertices_of(&self, piece: &Piece) -> Vec<Vector> {
        piece.morphed_vertices(&self.joints, &self.morph_weights)
    }

    /// Goes a `share` of the way to another, with each vertex of a skin in a straight line.
    pub fn approach(&mut self, other: &Self, share: f64) {
        self.joints.iter_mut().zip(&other.joints).for_each(|(own, other)| *own += (other - *own) * share);
        self.approach_weights(other, share);
    }

    fn approach_weights(&mut self, other: &Self, share: f64) {
        let weights = self.morph_weights.iter_mut().flatten().zip(other.morph_weights.iter().flatten());
        weights.for_each(|(own, other)| *own += (other - *own) * share);
    }

    pub fn teleport(&mut self, movement: Pose, armature: &Armature) {
        let movement = movement.to_homogeneous();
        armature.moving.iter().for_each(|joint| self.joints[joint.index] = movement * self.joints[joint.index]);
    }

    /// Whether it could be of this armature.
    pub fn fits(&self, armature: &Armature) -> bool {
        self.joints.len() == armature.start.len() && self.joints.iter().all(|joint| joint.sum().is_finite())
    }
}

/// A crossfade from a posture that a kinematic body was in, to those that it is given. This is part of the snapshot format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fade {
    /// As the body's path sees it, so that it travels along.
    pub from: Posture,
    /// In its body's time, in s.
    pub start: f64,
    pub seconds: f64,
}

impl Fade {
    /// Takes a posture of the body's `time` back toward the one that it fades from, joint by joint, so that limbs keep their
    /// lengths. `path` is where the body's is then, and `unfaded` is working space.
    pub fn apply(
        &self,
        posture: &mut Posture,
        time: f64,
        path: Pose,
        armature: &Armature,
        unfaded: &mut Vec<Matrix4<f64>>,
    ) {
        let progress = ((time - self.start) / self.seconds).clamp(0.0, 1.0);
        // Smoothstep, which starts and ends at rest.
        let share = progress * progress * (3.0 - 2.0 * progress);
        if share == 1.0 {
            return;
        }
        unfaded.clone_from(&posture.joints);
        for joint in &armature.moving {
            let local = |joints: &[Matrix4<f64>], top: Matrix4<f64>| {
                Placement::of(&(joint.parent.map_or(top, |parent| inverse(&joints[parent])) * joints[joint.index]))
            };
            let (from, to) = (local(&self.from.joints, path.to_homogeneous()), local(unfaded, Matrix4::identity()));
            let faded = Placement {
                translation: from.translation.lerp(&to.translation, share),
                rotation: blend(from.rotation, to.rotation, share),
                scale: from.scale.lerp(&to.scale, share),
            };
            let parent = joint.parent.map_or(Matrix4::identity(), |parent| posture.joints[parent]);
            posture.joints[joint.index] = parent * faded.matrix();
        }
        posture.approach_weights(&self.from, 1.0 - share);
    }
}
