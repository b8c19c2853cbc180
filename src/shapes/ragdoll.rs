//! A human figure of rigidly linked nodes.
//!
//! Neighbouring bones share their joint's node, so a joint cannot open. Each knee and elbow has a
//! second node beside it that both bones are linked to: the pair is the hinge's axis, which is
//! what lets a limit tell forwards from backwards.

use super::assembly::{Assembly, Link, Spring};
use crate::geometry::Vector;
use crate::rig::{Body, Limit};

/// The figure that the tables describe, in m and kg.
const HEIGHT: f64 = 1.8;
const MASS: f64 = 70.0;

/// A node's name, position in m, mass in kg and radius in m.
type Point = (&'static str, [f64; 3], f64, f64);

const MIDDLE: [Point; 7] = [
    ("pelvis", [0.0, 0.99, -0.04], 5.0, 0.095),
    ("waist", [0.0, 1.12, 0.0], 7.0, 0.105),
    ("chest", [0.0, 1.34, 0.045], 7.0, 0.095),
    ("neck", [0.0, 1.5, -0.02], 3.0, 0.05),
    ("head", [0.0, 1.695, 0.0], 5.0, 0.105),
    ("belly", [0.0, 1.0, 0.06], 2.0, 0.06),
    ("back", [0.0, 1.35, -0.06], 3.0, 0.07),
];

/// The left side. The right is its mirror image.
const SIDE: [Point; 9] = [
    ("shoulder", [0.185, 1.44, 0.0], 3.0, 0.06),
    ("elbow", [0.225, 1.14, -0.01], 1.0, 0.042),
    ("elbow_axis", [0.285, 1.148, -0.01], 0.6, 0.0),
    ("wrist", [0.259, 0.885, 0.04], 1.1, 0.036),
    ("hip", [0.09, 0.94, 0.0], 6.0, 0.085),
    ("knee", [0.1, 0.51, 0.015], 3.0, 0.058),
    ("knee_axis", [0.18, 0.512, 0.015], 1.8, 0.0),
    ("ankle", [0.11, 0.05, -0.01], 2.0, 0.05),
    ("toe", [0.11, 0.035, 0.16], 0.5, 0.035),
];

/// Each bone's nodes are all linked to each other.
const TRUNK_BONES: [&[&str]; 3] = [
    &["pelvis", "waist", "belly", "left_hip", "right_hip"],
    &["waist", "chest", "back", "neck", "left_shoulder", "right_shoulder"],
    &["neck", "head"],
];

const LIMB_BONES: [&[&str]; 5] = [
    &["shoulder", "elbow", "elbow_axis"],
    &["elbow", "elbow_axis", "wrist"],
    &["hip", "knee", "knee_axis"],
    &["knee", "knee_axis", "ankle"],
    &["ankle", "toe"],
];

/// From the right to the left, across the hips and across the shoulders.
const HIPS: [&str; 2] = ["right_hip", "left_hip"];
const SHOULDERS: [&str; 2] = ["right_shoulder", "left_shoulder"];

/// Dampings are in N·m·s per radian.
const TRUNK_JOINTS: [Limit<&str>; 5] = [
    Limit::Hinge { nodes: ["pelvis", "waist", "neck"], axis: HIPS, min: -40.0, max: 35.0, damping: 6.0 },
    Limit::Cone { nodes: SHOULDERS, axis: HIPS, max: 30.0, damping: 4.0 },
    Limit::Cone { nodes: ["neck", "head"], axis: ["waist", "neck"], max: 45.0, damping: 0.8 },
    Limit::Hinge { nodes: ["waist", "neck", "head"], axis: SHOULDERS, min: -35.0, max: 50.0, damping: 0.5 },
    Limit::Hinge { nodes: ["waist", "neck", "head"], axis: ["back", "chest"], min: -30.0, max: 30.0, damping: 0.5 },
];

/// For the left side, with every axis pointing left: a positive turn takes a hanging limb back.
const LIMB_JOINTS: [Limit<&str>; 9] = [
    Limit::Hinge { nodes: ["waist", "hip", "knee"], axis: HIPS, min: -115.0, max: 15.0, damping: 2.5 },
    Limit::Cone { nodes: ["knee", "knee_axis"], axis: HIPS, max: 35.0, damping: 1.0 },
    Limit::Hinge { nodes: ["hip", "knee", "ankle"], axis: ["knee", "knee_axis"], min: 3.0, max: 140.0, damping: 1.0 },
    Limit::Hinge {
        nodes: ["knee", "ankle", "toe"],
        axis: ["knee", "knee_axis"],
        min: -110.0,
        max: -50.0,
        damping: 0.2,
    },
    Limit::Cone { nodes: ["ankle", "toe"], axis: ["knee", "knee_axis"], max: 100.0, damping: 0.1 },
    Limit::Cone { nodes: ["ankle", "toe"], axis: ["knee_axis", "knee"], max: 105.0, damping: 0.0 },
    Limit::Cone { nodes: ["elbow", "elbow_axis"], axis: SHOULDERS, max: 80.0, damping: 0.15 },
    Limit::Angle { nodes: ["back", "shoulder", "elbow"], min: 60.0, max: 180.0, damping: 0.4 },
    Limit::Hinge {
        nodes: ["shoulder", "elbow", "wrist"],
        axis: ["elbow", "elbow_axis"],
        min: -140.0,
        max: -3.0,
        damping: 0.2,
    },
];

pub fn generate(body: &Body) -> Assembly {
    let size = body.height.unwrap_or(HEIGHT) / HEIGHT;
    let heft = body.mass.map_or(size * size, |mass| mass / MASS);
    let mut figure = Figure { assembly: Assembly::new(body, 0.0), body, size: size * body.scale(), heft };
    MIDDLE.into_iter().for_each(|point| figure.add_point(point, ""));
    for side in ["left_", "right_"] {
        SIDE.into_iter().for_each(|point| figure.add_point(point, side));
    }
    for (side, bones, joints) in [
        ("", &TRUNK_BONES[..], &TRUNK_JOINTS[..]),
        ("left_", &LIMB_BONES, &LIMB_JOINTS),
        ("right_", &LIMB_BONES, &LIMB_JOINTS),
    ] {
        bones.iter().for_each(|bone| figure.add_bone(bone, side));
        joints.iter().for_each(|joint| figure.add_joint(joint, side));
    }
    figure.assembly
}

struct Figure<'a> {
    assembly: Assembly,
    body: &'a Body,
    /// Lengths and masses, relative to the tables'.
    size: f64,
    heft: f64,
}

impl Figure<'_> {
    fn add_point(&mut self, (name, [x, y, z], mass, radius): Point, side: &str) {
        let position = Vector::new(if side == "right_" { -x } else { x }, y, z) * self.size;
        let radius = self.body.node_radius.map_or(radius * self.size, |radius| radius * self.body.scale());
        let node = self.assembly.node(position, mass * self.heft);
        self.assembly.nodes[node as usize].radius = radius;
        self.assembly.name(node, &format!("{side}{name}"));
    }

    /// The node that a table for the left side, or for the trunk, means on this side.
    fn find(&self, name: &str, side: &str) -> u32 {
        let name = match (name.split_once('_'), side) {
            (Some(("left", part)), "right_") => format!("right_{part}"),
            (Some(("right", part)), "right_") => format!("left_{part}"),
            _ if SIDE.iter().any(|point| point.0 == name) => format!("{side}{name}"),
            _ => name.to_owned(),
        };
        let index = self.assembly.nodes.iter().position(|node| node.name.as_deref() == Some(&name));
        index.expect("the tables name only their own nodes") as u32
    }

    fn add_bone(&mut self, names: &[&str], side: &str) {
        for (index, name) in names.iter().enumerate() {
            for other in &names[..index] {
                let ends = [self.find(other, side), self.find(name, side)];
                if self.assembly.links.iter().all(|link| link.ends != ends) {
                    // A limb is as thick as its thinner end, and the links to a hinge's axis are not flesh.
                    let radius = ends
                        .map(|end| self.assembly.nodes[end as usize].radius as f32)
                        .into_iter()
                        .fold(f32::MAX, f32::min);
                    self.assembly.links.push(Link { radius, collides: radius > 0.0, ..Link::rod(ends, Spring::RIGID) });
                }
            }
        }
    }

    fn add_joint(&mut self, joint: &Limit<&str>, side: &str) {
        let mut joint = joint.map(|name| self.find(name, side));
        // A mirror reverses the sense of a turn.
        if let (Limit::Hinge { axis, .. }, "right_") = (&mut joint, side) {
            axis.reverse();
        }
        // A figure of any size then falls alike: torque goes as weight × size, and time as √size.
        let (Limit::Angle { damping, .. } | Limit::Hinge { damping, .. } | Limit::Cone { damping, .. }) = &mut joint;
        *damping *= self.heft * self.size * self.size.sqrt();
        self.assembly.limits.push(joint);
    }
}
