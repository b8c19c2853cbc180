//! What a VRM avatar says of its human bones and its spring bones, in version 0.x (`VRM`) or 1.0 (`VRMC_vrm` and `VRMC_springBone`).

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::hierarchy::Hierarchy;
use super::schema::{self, LARGEST, item};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::Vector;

/// In all: the joints of a file's springs, each counted once for itself and once for each collider that it meets.
const MOST_SPRING_PARTS: usize = 200_000;

#[derive(Debug, Default)]
pub struct Avatar {
    /// The node that is each of VRM's bones, such as `leftUpperArm`.
    pub human_bones: BTreeMap<String, usize>,
    pub springs: Vec<SpringJoint>,
    /// How much of [`MOST_SPRING_PARTS`] those take.
    parts: usize,
}

#[derive(Clone, Debug)]
pub struct SpringJoint {
    pub node: usize,
    /// The node under it that it points at. In version 0.x, the last of a chain has none.
    pub tail: Option<usize>,
    pub law: Law,
    pub colliders: Vec<Capsule>,
    /// The node whose motion it does not feel.
    pub center: Option<usize>,
}

/// In the terms of VRM's reference implementation, where each acts once a frame.
#[derive(Clone, Copy, Debug)]
pub struct Law {
    /// Both in m/s: toward its place in the pose, and along the world's axes.
    pub stiffness: f64,
    pub gravity: Vector,
    /// The share of its speed that it loses.
    pub drag: f64,
    /// In m.
    pub radius: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Capsule {
    pub node: usize,
    /// In that node's space.
    pub ends: [Vector; 2],
    /// In m.
    pub radius: f64,
}

/// Declares the parts of an extension's JSON, any of whose keys may be left out.
macro_rules! objects {
    ($($name:ident { $($field:ident: $type:ty),* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        struct $name { $($field: $type),* }
    )*};
}

objects! {
    Secondary { bone_groups: Vec<BoneGroup>, collider_groups: Vec<BallGroup> }
    BoneGroup {
        bones: Vec<i64>, stiffiness: f64, gravity_power: f64, gravity_dir: Xyz, drag_force: f64, hit_radius: f64,
        center: Option<i64>, collider_groups: Vec<usize>
    }
    BallGroup { node: i64, colliders: Vec<Ball> }
    Ball { offset: Xyz, radius: f64 }
    Xyz { x: f64, y: f64, z: f64 }

    SpringBones { colliders: Vec<Collider>, collider_groups: Vec<ColliderGroup>, springs: Vec<Spring> }
    Collider { node: usize, shape: Shape }
    Shape { sphere: Option<Round>, capsule: Option<Round> }
    Round { offset: [f64; 3], tail: [f64; 3], radius: f64 }
    ColliderGroup { colliders: Vec<usize> }
    Spring { joints: Vec<Joint>, collider_groups: Vec<usize>, center: Option<usize> }
    Joint {
        node: usize, hit_radius: f64, stiffness: Option<f64>, gravity_power: f64, gravity_dir: Option<[f64; 3]>,
        drag_force: Option<f64>
    }
}

impl Xyz {
    /// Version 0.x keeps Unity's axes here, whose Z is glTF's −Z.
    fn in_gltf(&self) -> Vector {
        Vector::new(self.x, self.y, -self.z)
    }
}

impl Avatar {
    pub(super) fn read(json: &Value, hierarchy: &Hierarchy) -> Checked<Self> {
        let mut avatar = Self { human_bones: human_bones(&json["extensions"], hierarchy), ..Self::default() };
        // A file may have both, for older programs' sake.
        if let Some(springs) = json["extensions"].get("VRMC_springBone") {
            within("extensions.VRMC_springBone", springs, |springs| avatar.add_springs(&springs, hierarchy))?;
        } else if let Some(secondary) = json["extensions"]["VRM"].get("secondaryAnimation") {
            within("extensions.VRM.secondaryAnimation", secondary, |own| avatar.add_groups(&own, hierarchy))?;
        }
        Ok(avatar)
    }

    fn add(&mut self, joint: SpringJoint) -> Checked {
        let Law { stiffness, gravity, drag, radius } = joint.law;
        let sizes = joint.colliders.iter().flat_map(|own| [own.ends[0].amax(), own.ends[1].amax(), own.radius]);
        if sizes.chain([stiffness, gravity.amax(), drag, radius]).any(|number| number.abs() > LARGEST) {
            return Err(Fault::new("", "has a number beyond ±1e9"));
        }
        self.parts += 1 + joint.colliders.len();
        self.springs.push(joint);
        check_parts(self.parts)
    }

    /// Version 1.0: each spring lists its joints, of which the last is only the tail.
    fn add_springs(&mut self, all: &SpringBones, hierarchy: &Hierarchy) -> Checked {
        let node = |node: usize| item(&hierarchy.nodes, node, "node").map(|_| node);
        let capsules = try_each("colliders", &all.colliders, |Collider { node: own, shape }| {
            let of_sphere = shape.sphere.as_ref().map(|sphere| ([sphere.offset; 2], sphere.radius));
            let of_capsule = shape.capsule.as_ref().map(|capsule| ([capsule.offset, capsule.tail], capsule.radius));
            let (ends, radius) = of_sphere.or(of_capsule).unwrap_or_default();
            Ok(Capsule { node: node(*own)?, ends: ends.map(Vector::from), radius })
        })?;
        let groups = try_each("colliderGroups", &all.collider_groups, |group| {
            try_each("colliders", &group.colliders, |&index| item(&capsules, index, "collider").copied())
        })?;
        try_each("springs", &all.springs, |spring| {
            let (colliders, center) = (gather(&spring.collider_groups, &groups)?, spring.center.map(node).transpose()?);
            try_each("joints", &spring.joints, |joint| node(joint.node))?;
            for (joint, tail) in spring.joints.iter().zip(spring.joints.iter().skip(1)) {
                let law = Law {
                    stiffness: joint.stiffness.unwrap_or(1.0),
                    gravity: joint.gravity_dir.map_or(-Vector::y(), Vector::from) * joint.gravity_power,
                    drag: joint.drag_force.unwrap_or(0.5),
                    radius: joint.hit_radius,
                };
                let colliders = colliders.clone();
                self.add(SpringJoint { node: joint.node, tail: Some(tail.node), law, colliders, center })?;
            }
            Ok(())
        })
        .map(drop)
    }

    /// Version 0.x: each group lists roots, and all that is under those swings toward its first child. No node is written −1.
    fn add_groups(&mut self, all: &Secondary, hierarchy: &Hierarchy) -> Checked {
        let node = |node: i64| usize::try_from(node).ok().filter(|&node| node < hierarchy.nodes.len());
        let groups = Vec::from_iter(all.collider_groups.iter().map(|group| {
            let capsule = |ball: &Ball| {
                Some(Capsule { node: node(group.node)?, ends: [ball.offset.in_gltf(); 2], radius: ball.radius })
            };
            Vec::from_iter(group.colliders.iter().filter_map(capsule))
        }));
        try_each("boneGroups", &all.bone_groups, |group| {
            let (colliders, center) = (gather(&group.collider_groups, &groups)?, group.center.and_then(node));
            let law = Law {
                stiffness: group.stiffiness,
                gravity: group.gravity_dir.in_gltf() * group.gravity_power,
                drag: group.drag_force,
                radius: group.hit_radius,
            };
            for node in group.bones.iter().copied().filter_map(node).flat_map(|root| hierarchy.subtree(root)) {
                let tail = hierarchy.subtree(node).nth(1);
                self.add(SpringJoint { node, tail, law, colliders: colliders.clone(), center })?;
            }
            Ok(())
        })
        .map(drop)
    }
}

fn within<T: DeserializeOwned>(key: &str, json: &Value, add: impl FnOnce(T) -> Checked) -> Checked {
    schema::read(json).and_then(add).map_err(|fault| fault.under(key))
}

fn check_parts(parts: usize) -> Checked {
    let cause = || format!("its spring bones and their colliders come to more than {MOST_SPRING_PARTS}");
    (parts <= MOST_SPRING_PARTS).then_some(()).ok_or_else(|| Fault::new("", cause()))
}

/// The colliders of the `chosen` groups.
fn gather(chosen: &[usize], groups: &[Vec<Capsule>]) -> Checked<Vec<Capsule>> {
    let lists = try_each("colliderGroups", chosen, |&index| item(groups, index, "collider group"))?;
    check_parts(lists.iter().map(|list| list.len()).sum())?;
    Ok(lists.into_iter().flatten().copied().collect())
}

/// Entries that name no node are left out, as exporters write them for the bones that an avatar lacks.
fn human_bones(extensions: &Value, hierarchy: &Hierarchy) -> BTreeMap<String, usize> {
    let listed = extensions["VRM"]["humanoid"]["humanBones"].as_array().into_iter().flatten();
    let listed = listed.filter_map(|bone| Some((bone["bone"].as_str()?, bone)));
    let keyed = extensions["VRMC_vrm"]["humanoid"]["humanBones"].as_object().into_iter().flatten();
    let all = listed.chain(keyed.map(|(name, bone)| (name.as_str(), bone)));
    let nodes = all.filter_map(|(name, bone)| Some((name.to_owned(), bone["node"].as_u64()? as usize)));
    nodes.filter(|&(_, node)| node < hierarchy.nodes.len()).collect()
}
