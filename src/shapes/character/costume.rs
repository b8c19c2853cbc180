//! How a character's nodes follow the bones of its ragdoll.

use std::sync::Arc;

use nalgebra::{Matrix4, Similarity3};
use serde::{Deserialize, Serialize};

use crate::geometry::{Placement, Pose, Turn};
use crate::import::gltf::{Clip, Gltf, Piece, Place};
use crate::shapes::armature::{Joint, SpringBone};
use crate::shapes::skeleton::Key;

/// A clip is followed through this many poses a second, or through this many in all if that is fewer.
const POSES: (f64, f64) = (30.0, 20_000.0);

#[derive(Clone, Debug)]
pub struct Costume {
    pub gltf: Arc<Gltf>,
    pub fitting: Fitting,
}

/// This is part of the snapshot format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fitting {
    /// One for each bone, in order, and then any for joints that are above them all.
    pub mounts: Vec<Mount>,
    /// Of each node, as it started. Those that are not mounted keep them.
    pub locals: Vec<Placement>,
    /// From the file's space to the world, as the body was placed. Without it, clips are followed by the bones alone.
    pub placement: Option<Similarity3<f64>>,
    /// The one that its muscles follow at first.
    pub clip: Option<usize>,
    /// The pieces that are no part of it, in order.
    pub hidden: Vec<Place>,
    pub springs: Vec<SpringBone>,
}

/// Fixes a node to a bone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mount {
    pub node: usize,
    pub bone: usize,
    /// From the node's space to the bone's.
    pub offset: Matrix4<f64>,
}

impl Costume {
    /// `None` if the fitting is not of this character on this many bones.
    pub fn new(gltf: Arc<Gltf>, fitting: Fitting, bones: usize) -> Option<Self> {
        let Fitting { mounts, locals, clip, springs, .. } = &fitting;
        let fits = locals.len() == gltf.hierarchy.nodes.len()
            && !mounts.is_empty()
            && clip.is_none_or(|clip| clip < gltf.clips.len())
            && springs.iter().all(|spring| spring.fits(locals.len()))
            && mounts.iter().enumerate().all(|(index, mount)| {
                // A bone's own mount follows those of all the bones before it.
                let in_order = mount.bone == 0 || mount.bone == index && mounts[index - 1].bone == index - 1;
                mount.node < locals.len() && mount.bone < bones && in_order
            });
        fits.then_some(Self { gltf, fitting })
    }

    fn own_mounts(&self) -> impl Iterator<Item = &Mount> {
        self.fitting.mounts.iter().enumerate().filter(|(index, mount)| mount.bone == *index).map(|(_, mount)| mount)
    }

    /// Those with triangles that its joints move.
    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.gltf.worn().filter(|piece| !self.hides(piece))
    }

    /// Those, and then all else of its file that the joints move.
    pub fn carried(&self) -> impl Iterator<Item = &Piece> {
        self.pieces().chain(self.gltf.worn().filter(|piece| self.hides(piece))).chain(self.gltf.worn_bare())
    }

    fn hides(&self, piece: &Piece) -> bool {
        self.fitting.hidden.binary_search(&piece.place).is_ok()
    }

    /// The node that each of this many bones is. One that was added to the character's own has the first's.
    pub fn joints_of_bones(&self, bones: usize) -> Vec<usize> {
        let own = self.own_mounts().map(|mount| mount.node);
        own.chain(std::iter::repeat(self.fitting.mounts[0].node)).take(bones).collect()
    }

    /// The nodes that are mounted, or are under one that is.
    pub fn moving_joints(&self) -> Vec<Joint> {
        let hierarchy = &self.gltf.hierarchy;
        let (mut moving, mut bones) = (Vec::new(), vec![None; hierarchy.nodes.len()]);
        self.fitting.mounts.iter().for_each(|mount| bones[mount.node] = Some(mount.bone));
        for &index in &hierarchy.order {
            let parent = hierarchy.nodes[index].parent.filter(|&parent| bones[parent].is_some());
            bones[index] = bones[index].or(parent.and_then(|parent| bones[parent]));
            moving.extend(bones[index].map(|bone| Joint { index, parent, bone, spring: None }));
        }
        moving
    }

    /// The file's names for the bones: each one's own, and those of the joints that ride on the last of a limb, such as fingers.
    pub fn aliases(&self, has_child: impl Fn(usize) -> bool) -> Vec<(String, usize)> {
        let nodes = &self.gltf.hierarchy.nodes;
        let riding =
            self.moving_joints().into_iter().filter(|joint| nodes[joint.index].is_joint && !has_child(joint.bone));
        let all = self
            .own_mounts()
            .map(|mount| (mount.node, mount.bone))
            .chain(riding.map(|joint| (joint.index, joint.bone)));
        all.map(|(node, bone)| (nodes[node].name.clone(), bone)).filter(|alias| !alias.0.is_empty()).collect()
    }

    /// Where each of the character's nodes is, given each bone's start and its turn from rest.
    pub fn globals(&self, pose_of: impl Fn(usize) -> Pose) -> Vec<Matrix4<f64>> {
        let mounted = |node: usize| self.fitting.mounts.iter().find(|mount| mount.node == node);
        self.gltf.hierarchy.globals(&self.fitting.locals, |node| {
            mounted(node).map(|mount| pose_of(mount.bone).to_homogeneous() * mount.offset)
        })
    }

    /// Through a clip, with every bone's turn relative to its parent's.
    pub fn poses(&self, clip: &Clip, parent_of: impl Fn(usize) -> Option<usize>) -> Vec<Key> {
        let count = (clip.duration * POSES.0).ceil().min(POSES.1);
        let pose = |index: u32| {
            let time = clip.duration * f64::from(index) / count.max(1.0);
            let globals = self.gltf.hierarchy.globals(&clip.pose(time, time, self.gltf.hierarchy.locals()), |_| None);
            let turn = |mount: &Mount| {
                Placement::of(&globals[mount.node]).rotation * Placement::of(&mount.offset).rotation.inverse()
            };
            let turns: Vec<Turn> = self.own_mounts().map(turn).collect();
            let relative =
                |bone: usize| parent_of(bone).map_or(turns[bone], |parent| turns[parent].inverse() * turns[bone]);
            // The body's scale is in the mounts, and not in the file.
            let moved = |mount: &Mount| {
                globals[mount.node].column(3).xyz()
                    * (mount.offset.column(0).norm() / globals[mount.node].column(0).norm())
            };
            let offset = self.own_mounts().next().map(moved).filter(|offset| offset.amax() < 1e9);
            (time, (0..turns.len()).map(relative).collect(), offset.unwrap_or_default())
        };
        (0..=count as u32).map(pose).collect()
    }
}
