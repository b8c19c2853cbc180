//! Skeletons: the human, bones that a rig describes, as rigid trusses with joints.

pub mod human;
mod intent;
mod pose;
mod range;
mod segment;
mod truss;

use std::collections::HashSet;

pub use intent::{Intent, Key, Routine, self_contained};
pub use pose::{move_bones, strike};
pub use range::Range;
pub use segment::{DENSITY, Segment};

use super::assembly::Assembly;
use super::names::{Names, distinct, unique};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::{Pose, Turn, Vector, area_normal, axes_toward};
use crate::rig::{self, Limit};

/// Three nodes that links keep rigid: its start, its end, and one beside it.
#[derive(Clone, Debug)]
pub struct Bone {
    pub name: String,
    /// An earlier one.
    pub parent: Option<usize>,
    pub nodes: [u32; 3],
    /// As in [`rig::Bone::rest`].
    pub rest: [f64; 4],
}

impl Bone {
    /// Takes X along the bone at rest, and Y toward its third node.
    pub fn rest(&self) -> Turn {
        Turn::new_normalize(self.rest.into())
    }

    /// Its start and its turn from rest, given where its nodes are.
    pub fn pose(&self, position: impl Fn(u32) -> Vector) -> Pose {
        let [start, end, beside] = self.nodes.map(position);
        Pose::from_parts(start.into(), axes_toward(end - start, beside - start) * self.rest().inverse())
    }

    /// As it would be written, with these references to its nodes.
    pub fn spelled_out(&self, nodes: [rig::NodeRef; 3], bones: &[Self]) -> rig::Bone {
        let parent = self.parent.map(|parent| bones[parent].name.clone());
        rig::Bone { name: self.name.clone(), parent, nodes: Some(nodes), rest: Some(self.rest), ..rig::Bone::default() }
    }
}

/// A body's bones, each with the joint to its parent if it has one.
#[derive(Clone, Debug, Default)]
pub struct Skeleton {
    pub bones: Vec<Bone>,
    pub joints: Vec<Option<(Range, rig::Joint)>>,
    /// For each of the body's nodes, a bone that moves it. Empty if there are none.
    pub carriers: Vec<usize>,
    /// Other names that bones answer to.
    pub aliases: Vec<(String, usize)>,
}

impl Skeleton {
    pub fn of(assembly: &Assembly) -> Self {
        let bones = assembly.bones.clone();
        let mut joints = vec![None; bones.len()];
        for limit in &assembly.limits {
            let Limit::Joint(joint) = limit else { continue };
            if let Some(index) = bones.iter().position(|bone| Some(&bone.name) == joint.bone.as_ref()) {
                joints[index] = Some((Range::new(joint, bones[index].rest() * Vector::x()), (**joint).clone()));
            }
        }
        let has_child = |bone: usize| bones.iter().any(|other| other.parent == Some(bone));
        let aliases = assembly.costume.iter().flat_map(|costume| costume.aliases(has_child)).collect();
        let mut skeleton = Self { bones, joints, carriers: Vec::new(), aliases };
        // A node that is none of a bone's three is carried as the first one that it is linked to is.
        let mut owners = skeleton.bone_of_each(assembly.nodes.len());
        for [a, b] in assembly
            .links
            .iter()
            .take(if owners.is_empty() { 0 } else { usize::MAX })
            .map(|link| link.ends.map(|end| end as usize))
        {
            (owners[a], owners[b]) = (owners[a].or(owners[b]), owners[b].or(owners[a]));
        }
        skeleton.carriers = owners.into_iter().map(Option::unwrap_or_default).collect();
        skeleton
    }

    pub fn named(&self, name: &str) -> Option<usize> {
        let alias = || self.aliases.iter().find(|alias| alias.0 == name).map(|alias| alias.1);
        self.bones.iter().position(|bone| bone.name == name).or_else(alias)
    }

    pub fn find(&self, name: &str) -> Checked<usize> {
        let names = self.bones.iter().map(|bone| &*bone.name).chain(self.aliases.iter().map(|alias| &*alias.0));
        self.named(name)
            .ok_or_else(|| Fault::new("", format!("no bone is named `{name}`{}", crate::error::inventory(name, names))))
    }

    /// One of its character's animations.
    pub fn clip(&self, name: &str, assembly: &Assembly) -> Checked<Vec<Key>> {
        let plain = || Fault::new("", "only a character (a ragdoll with a `file`) has clips; use `keyframes`");
        let costume = assembly.costume.as_ref().ok_or_else(plain)?;
        let mut keys = costume.poses(costume.gltf.clip(name)?, |bone| self.bones[bone].parent);
        keys.iter_mut().for_each(|key| key.1.resize(self.bones.len(), Turn::identity()));
        Ok(keys)
    }

    /// For each of the body's nodes, the bone that starts at it, or else one that has it. Empty if there are no bones.
    pub fn bone_of_each(&self, nodes: usize) -> Vec<Option<usize>> {
        let mut owners = vec![None; if self.bones.is_empty() { 0 } else { nodes }];
        for corner in [2, 1, 0] {
            self.bones.iter().enumerate().for_each(|(index, bone)| owners[bone.nodes[corner] as usize] = Some(index));
        }
        owners
    }

    pub fn range(&self, bone: usize) -> Option<&Range> {
        self.joints[bone].as_ref().map(|joint| &joint.0)
    }
}

impl Assembly {
    /// Has the node at which each of a character's bones starts answer to the file's names for that bone.
    pub fn add_node_aliases(&self, names: &mut Names) {
        if self.costume.is_some() {
            Skeleton::of(self)
                .aliases
                .iter()
                .for_each(|(name, bone)| names.add_alias(name, self.bones[*bone].nodes[0]));
        }
    }
}

/// Has these limbs touch nothing. The node where each joins the rest still does.
pub fn make_intangible(limbs: &[String], assembly: &mut Assembly) -> Checked {
    if limbs.is_empty() {
        return Ok(());
    }
    let skeleton = Skeleton::of(assembly);
    let bones = try_each("intangible", limbs, |name| skeleton.limb(name))?.concat();
    let kept = skeleton.bones.iter().enumerate().filter(|(bone, _)| !bones.contains(bone));
    let kept: HashSet<u32> = kept.flat_map(|(_, bone)| bone.nodes).collect();
    let joints = skeleton.bones.iter().filter(|bone| bone.parent.is_some_and(|parent| !bones.contains(&parent)));
    let kept: HashSet<u32> = joints.map(|bone| bone.nodes[0]).chain(kept).collect();
    for ((node, bone), index) in assembly.nodes.iter_mut().zip(&skeleton.carriers).zip(0..) {
        node.collides &= kept.contains(&index) || !bones.contains(bone);
    }
    for link in &mut assembly.links {
        link.collides &= link.ends.iter().all(|&end| assembly.nodes[end as usize].collides);
    }
    Ok(())
}

/// Adds segments at rest to an empty assembly, with this mass in all, in kg. Returns the nodes of each.
pub fn build(mut segments: Vec<Segment>, mass: Option<f64>, assembly: &mut Assembly) -> Vec<Vec<u32>> {
    segment::weigh(&mut segments, mass);
    let (members, mut taken) = (truss::build(&segments, assembly), HashSet::new());
    // A bone may have the name that another's scaffolding gets.
    for name in assembly.nodes.iter_mut().filter_map(|node| node.name.as_mut()) {
        *name = unique(name.to_string(), &mut taken).into();
    }
    members
}

/// A ragdoll that has no file: the human, or the body's own bones.
pub fn generate(body: &rig::Body) -> Checked<Assembly> {
    let mut assembly = Assembly::new(body, 0.0);
    let described = &body.bones[..body.bones.iter().rposition(|bone| bone.length.is_some()).map_or(0, |last| last + 1)];
    let mut segments = Vec::new();
    if described.is_empty() {
        let size = body.height.unwrap_or(human::HEIGHT) / human::HEIGHT;
        segments = human::segments(size * human::HEIGHT * body.scale(), body.mass.unwrap_or(human::MASS * size * size));
    } else if body.height.is_some() {
        return Err(Fault::new("height", "is for the human or a character; for your own `bones`, use `scale`"));
    }
    let mut names = Names::default();
    try_each("bones", described, |bone| {
        segments.push(Segment::described(bone, &segments, &names, body.scale())?);
        names.add(Some(&bone.name))
    })?;
    let members = build(segments, body.mass, &mut assembly);
    if let Some(pose) = &body.pose {
        pose::strike(pose, &members, described.is_empty(), &mut assembly)?;
    }
    Ok(assembly)
}

fn parent_of(bone: &rig::Bone, earlier: &Names) -> Checked<Option<usize>> {
    let Some(parent) = &bone.parent else { return Ok(None) };
    let missing = || {
        let cause = format!("no bone before this one is named `{parent}`{}", earlier.suggest(parent, &[]));
        Fault::new("parent", if *parent == bone.name { "a bone cannot be its own parent".to_owned() } else { cause })
    };
    earlier.named(parent).map(|index| Some(index as usize)).ok_or_else(missing)
}

/// Adds the body's bones that have `nodes`, and their joints.
pub fn add_written(assembly: &mut Assembly, body: &rig::Body, node_names: &Names) -> Checked {
    let mut names = Names::default();
    assembly.bones.iter().try_for_each(|bone| names.add(Some(&bone.name)))?;
    try_each("bones", &body.bones, |bone| {
        let Some(nodes) = &bone.nodes else { return Ok(()) };
        let nodes =
            distinct("nodes", nodes, |node| node_names.node(node)).map(|found| [found[0], found[1], found[2]])?;
        let corners @ [start, end, beside] = nodes.map(|node| assembly.nodes[node as usize].position);
        if area_normal(corners).norm() <= 1e-6 * (end - start).norm_squared().max((beside - start).norm_squared()) {
            return Err(Fault::new("nodes", "are in a line, and cannot tell how it twists; move the third aside"));
        }
        let rest = bone.rest.unwrap_or_else(|| axes_toward(end - start, beside - start).coords.into());
        assembly.bones.push(Bone { name: bone.name.clone(), parent: parent_of(bone, &names)?, nodes, rest });
        let joint = bone.joint.clone().map(|joint| rig::Joint { bone: Some(bone.name.clone()), ..joint });
        assembly.limits.extend(joint.map(|joint| Limit::Joint(Box::new(joint))));
        names.add(Some(&bone.name))
    })
    .map(drop)
}

/// Gives a bone this joint. Of one that it had, it keeps what this does not state.
pub fn set_joint(assembly: &mut Assembly, joint: &rig::Joint) -> Checked {
    let skeleton = Skeleton::of(assembly);
    let index = skeleton.find(joint.bone.as_deref().unwrap_or_default()).map_err(|fault| fault.under("bone"))?;
    let (bone, old) = (&skeleton.bones[index], skeleton.joints[index].clone().map(|old| old.1).unwrap_or_default());
    if bone.parent.is_none() {
        return Err(Fault::new("bone", format!("`{}` has no parent to be joined to", bone.name)));
    }
    let reshapes = if old.hinge.is_some() {
        joint.cone.is_some() || joint.twist.is_some() || joint.axis.is_some()
    } else {
        joint.hinge.is_some()
    };
    if old.bone.is_some() && reshapes {
        return Err(Fault::new(
            "",
            "its links fix how it turns, so a hinge stays a hinge on its axis, and a ball joint a ball",
        ));
    }
    let joint = rig::Joint {
        bone: Some(bone.name.clone()),
        axis: joint.axis.or(old.axis),
        hinge: joint.hinge.or(old.hinge),
        cone: joint.cone.or(old.cone),
        twist: joint.twist.or(old.twist),
        damping: joint.damping.or(old.damping),
        friction: joint.friction.or(old.friction),
        torque: joint.torque.or(old.torque),
    };
    assembly.limits.retain(|limit| !matches!(limit, Limit::Joint(other) if other.bone == joint.bone));
    assembly.limits.push(Limit::Joint(Box::new(joint)));
    Ok(())
}
