//! Moves a kinematic skeleton, whose nodes are all pins, exactly through its poses.

use super::Aim;
use crate::engine::Component;
use crate::geometry::{Pose, blend};
use crate::shapes::{self, Routine};

/// It takes this long, in s, to go from the pose that it starts in to those that it is given.
const EASING: f64 = 0.3;

/// Has the body's nodes travel to where they belong at its own `time` in s, having been `moved` by teleports.
/// `poses` is working space.
pub fn pose(
    body: &shapes::Body,
    routine: &Routine,
    aims: &[Aim],
    (component, first_node): (&mut Component, usize),
    (time, moved): (f64, Pose),
    poses: &mut Vec<Pose>,
) {
    let (skeleton, nodes) = (&body.skeleton, &body.assembly.nodes);
    let home = |bone: usize| skeleton.bones[bone].pose(|node| nodes[node as usize].position);
    poses.clear();
    for (index, (bone, aim)) in skeleton.bones.iter().zip(aims).enumerate() {
        poses.push(match bone.parent {
            Some(parent) => {
                let start = home(parent).inv_mul(&home(index));
                poses[parent]
                    * Pose::from_parts(start.translation, blend(start.rotation, aim.turn, (time / EASING).min(1.0)))
            }
            None => home(0) * routine.root_at(0.0).inv_mul(&routine.root_at(time)) * home(0).inv_mul(&home(index)),
        });
    }
    poses.iter_mut().enumerate().for_each(|(bone, pose)| *pose = moved * *pose * home(bone).inverse());
    for (node, (own, &bone)) in nodes.iter().zip(&skeleton.carriers).enumerate() {
        component.move_pin(first_node + node, poses[bone].transform_point(&own.position.into()).coords);
    }
}
