//! How a character's nodes follow the bones of its ragdoll.

use std::sync::Arc;

use nalgebra::Matrix4;
use serde::{Deserialize, Serialize};

use crate::geometry::{Placement, Pose, Turn};
use crate::import::gltf::{Clip, Gltf};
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
        let Fitting { mounts, locals } = &fitting;
        let fits = locals.len() == gltf.hierarchy.nodes.len()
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

    /// The file's name for each bone.
    pub fn aliases(&self) -> impl Iterator<Item = (String, usize)> {
        self.own_mounts()
            .map(|mount| (self.gltf.hierarchy.nodes[mount.node].name.clone(), mount.bone))
            .filter(|alias| !alias.0.is_empty())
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
