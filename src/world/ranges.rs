//! The ranges of joints and limits, as lines to draw.

use std::f64::consts::TAU;

use super::{Body, World};
use crate::geometry::{Turn, Vector, axes_toward};
use crate::rig::Limit;

/// The points on each arc.
const STEPS: u32 = 24;

/// Where a limit is, and which ways it lets something point.
pub struct Range {
    /// In m.
    pub apex: Vector,
    /// From there, in m: the way that it does point, and the edge of the ways that it may.
    pub needle: Vector,
    pub rim: Vec<Vector>,
}

/// `start`, turned about `axis` from one angle to the other, in degrees.
fn arc(start: Vector, axis: Vector, [from, to]: [f64; 2]) -> Vec<Vector> {
    let angle = |step: u32| (from + (to - from) * f64::from(step) / f64::from(STEPS)).to_radians();
    (0..=STEPS).map(|step| Turn::new(axis.try_normalize(0.0).unwrap_or_default() * angle(step)) * start).collect()
}

impl World {
    pub(crate) fn ranges(&self) -> impl Iterator<Item = Range> {
        self.bodies().flat_map(|body| {
            let joints = (0..body.part().skeleton.bones.len()).filter_map(move |bone| of_joint(body, bone));
            body.part().assembly.limits.iter().filter_map(move |limit| of_limit(body, limit)).chain(joints)
        })
    }
}

fn of_limit(body: Body, limit: &Limit<u32>) -> Option<Range> {
    let at = |node: u32| body.node(node).position().coords;
    let (arm, law) = (|[from, to]: [u32; 2]| at(to) - at(from), limit.law());
    let across = |vector: Vector, axis: Vector| vector - axis * (vector.dot(&axis) / axis.norm_squared());
    let (apex, needle, zero, axis) = match *limit {
        Limit::Angle { nodes: [a, b, c], .. } => {
            (b, arm([b, c]), arm([b, a]), axes_toward(arm([b, a]), arm([b, c])) * Vector::z())
        }
        Limit::Hinge { nodes: [a, b, c], axis, .. } => (b, arm([b, c]), across(arm([a, b]), arm(axis)), arm(axis)),
        Limit::Twist { nodes: [a, b, c, d], .. } => {
            (c, across(arm([c, d]), arm([b, c])), across(arm([b, a]), arm([b, c])), arm([b, c]))
        }
        Limit::Cone { nodes, axis, .. } => {
            let (sin, cos) = law.max.to_radians().sin_cos();
            let edge = axes_toward(arm(axis), Vector::zeros()) * Vector::new(cos, sin, 0.0) * (0.5 * arm(nodes).norm());
            return Some(Range {
                apex: at(nodes[0]),
                needle: 0.5 * arm(nodes),
                rim: arc(edge, arm(axis), [0.0, 360.0]),
            });
        }
        Limit::Joint(_) => return None,
    };
    let start = zero.try_normalize(0.0)? * (0.5 * needle.norm());
    Some(Range { apex: at(apex), needle: 0.5 * needle, rim: arc(start, axis, [law.min, law.max]) })
}

fn of_joint(body: Body, index: usize) -> Option<Range> {
    let (skeleton, at) = (&body.part().skeleton, |node: u32| body.node(node).position().coords);
    let (bone, (range, _)) = (&skeleton.bones[index], skeleton.joints[index].as_ref()?);
    let [parent, child] =
        [(bone.parent?, 0), (index, 1)].map(|(bone, side)| skeleton.bones[bone].pose(at).rotation * range.axes[side]);
    let needle = 0.5 * (at(bone.nodes[1]) - at(bone.nodes[0]));
    let own = child.inverse() * needle;
    let rim = match range.cone {
        None => arc(own, Vector::x(), [-range.twist, range.twist]),
        Some([y, z]) => {
            let swing =
                |(sin, cos): (f64, f64)| Turn::new(Vector::new(0.0, y.to_radians() * cos, z.to_radians() * sin));
            (0..=STEPS).map(|step| swing((TAU * f64::from(step) / f64::from(STEPS)).sin_cos()) * own).collect()
        }
    };
    Some(Range { apex: at(bone.nodes[0]), needle, rim: rim.into_iter().map(|way| parent * way).collect() })
}
