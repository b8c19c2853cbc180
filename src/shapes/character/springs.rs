//! Finds a character's spring bones: those that its rig lists, and a VRM file's own.

use nalgebra::{Matrix4, Point3};

use super::anatomy::Anatomy;
use super::humanoid::Humanoid;
use crate::error::{Checked, Fault, inventory, try_each};
use crate::geometry::{Vector, inverse};
use crate::import::gltf::vrm;
use crate::rig::{Body, Spring};
use crate::shapes::armature::{Guard, SpringBone};

/// VRM's figures act once a frame, and so mean something only at some rate. Its authors tune them at this many frames a second.
const VRM_RATE: f64 = 60.0;

/// In VRM 0.x, the last joint of a chain has a tail this long, in m.
const VRM_LAST_TAIL: f64 = 0.07;

/// A joint that lost all its speed in a frame would have an endless rate of drag.
const MOST_VRM_DRAG: f64 = 0.99;

/// Those that the body lists come first. The anatomy is at these `globals`, which are `scale` times the file's size.
pub fn find(
    body: &Body,
    (anatomy, humanoid): (&Anatomy, Option<&Humanoid>),
    globals: &[Matrix4<f64>],
    scale: f64,
) -> Checked<Vec<SpringBone>> {
    let listed = body.springs.as_deref().unwrap_or_default();
    let roots = try_each("springs", listed, |spring| {
        joint_named(&spring.bone, anatomy, humanoid).map_err(|fault| fault.under("bone"))
    })?;
    let hierarchy = &anatomy.gltf.hierarchy;
    let mut springs = Vec::new();
    for &joint in &anatomy.joints {
        // A spring that starts further out has the last word.
        let nearest = hierarchy.lineage(joint).find_map(|above| roots.iter().position(|&root| root == above));
        let in_own_space = |tip: Vector| inverse(&globals[joint]).transform_point(&Point3::from(tip)).coords;
        springs.extend(nearest.map(|own| SpringBone::new(joint, in_own_space(tip(joint, anatomy)), &listed[own])));
    }
    if body.springs.as_ref().is_none_or(|listed| !listed.is_empty()) {
        let avatars = anatomy.gltf.avatar.springs.iter();
        springs.extend(avatars.filter_map(|spring| of_vrm(spring, anatomy, globals, scale)));
    }
    Ok(springs)
}

/// By the file's name for it, or the human's.
fn joint_named(name: &str, anatomy: &Anatomy, humanoid: Option<&Humanoid>) -> Checked<usize> {
    let in_file = anatomy.joints.iter().map(|&joint| (anatomy.gltf.hierarchy.nodes[joint].name.clone(), joint));
    let roles = humanoid.iter().flat_map(|humanoid| &humanoid.roles);
    let all = Vec::from_iter(in_file.chain(roles.map(|role| (role.part.names(role.side.0).0, role.node))));
    all.iter().find(|own| own.0 == name).map(|own| own.1).ok_or_else(|| {
        Fault::new("", format!("no bone is named `{name}`{}", inventory(name, all.iter().map(|own| &*own.0))))
    })
}

/// Where a joint's weight is taken to be: amid its children, or if they are no way off, at the far side of its flesh.
fn tip(joint: usize, anatomy: &Anatomy) -> Vector {
    let start = anatomy.places[joint];
    let children = anatomy.joints.iter().filter(|&&own| anatomy.gltf.hierarchy.nodes[own].parent == Some(joint));
    let ways = Vec::from_iter(children.map(|&child| anatomy.places[child] - start));
    let to_children = ways.iter().sum::<Vector>() / ways.len().max(1) as f64;
    let is_apart = to_children.norm() > 0.1 * anatomy.shortest_bone();
    start + if is_apart { to_children } else { (anatomy.patch_under(joint).center() - start) * 2.0 }
}

/// The law in continuous time that, at [`VRM_RATE`], loses speed as fast as VRM's and has the same drift under a steady push.
fn of_vrm(spring: &vrm::SpringJoint, anatomy: &Anatomy, globals: &[Matrix4<f64>], scale: f64) -> Option<SpringBone> {
    let (joint, law, start) = (spring.node, spring.law, anatomy.places[spring.node]);
    let onward = || {
        let parent = anatomy.gltf.hierarchy.nodes[joint].parent?;
        Some((start - anatomy.places[parent]).try_normalize(0.0)? * (VRM_LAST_TAIL * scale))
    };
    let span = spring.tail.map(|tail| anatomy.places[tail] - start).or_else(onward).filter(|span| span.norm() > 0.0)?;
    let loss = law.drag.clamp(1e-6, MOST_VRM_DRAG);
    let drag = -VRM_RATE * libm::log1p(-loss);
    let acceleration_per_speed = drag / loss * scale;
    let guard =
        |own: &vrm::Capsule| Guard { joint: own.node, ends: own.ends, radius: (own.radius + law.radius) * scale };
    let highest = std::f64::consts::TAU * Spring::HIGHEST_FREQUENCY;
    Some(SpringBone {
        joint,
        tip: inverse(&globals[joint]).transform_vector(&span),
        stiffness: (law.stiffness * acceleration_per_speed / span.norm()).clamp(0.0, highest * highest),
        damping: 0.0,
        drag,
        gravity: law.gravity * acceleration_per_speed,
        center: spring.center,
        guards: spring.colliders.iter().map(guard).collect(),
    })
}
