//! Swings spring bones about a posture.
//!
//! Each is a weight at its tip, on a rod from its joint. It is drawn toward where the posture has it, once the springs above it have
//! swung, and does not pull those back. That is VRM's model, here in continuous time, by the semi-implicit Euler method.

use nalgebra::Matrix4;
use serde::{Deserialize, Serialize};

use crate::geometry::{Pose, Vector, closest, inverse, turn_between};
use crate::shapes::{Armature, SpringBone};

/// Substeps a second. The usual rates all divide it, and so give the same motion.
pub const RATE: f64 = 240.0;

/// The weight of one. This is part of the snapshot format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tip {
    /// In m, and in m/s.
    place: Vector,
    velocity: Vector,
    /// Where it was drawn to, in m.
    goal: Vector,
}

fn transformed(matrix: &Matrix4<f64>, point: Vector) -> Vector {
    (matrix * point.push(1.0)).xyz()
}

/// At rest on these joints.
pub fn tips(armature: &Armature, joints: &[Matrix4<f64>]) -> Vec<Tip> {
    let places = armature.springs.iter().map(|spring| transformed(&joints[spring.joint], spring.tip));
    places.map(|place| Tip { place, velocity: Vector::zeros(), goal: place }).collect()
}

/// Takes the tips through a substep of `duration` seconds, in which the joints go from `before` to where they are, and turns the
/// joints after them. `swings` is working space.
pub fn swing(
    armature: &Armature,
    tips: &mut [Tip],
    (before, joints): (&[Matrix4<f64>], &mut [Matrix4<f64>]),
    duration: f64,
    swings: &mut Vec<Option<Pose>>,
) {
    swings.clear();
    swings.resize(joints.len(), None);
    for joint in &armature.moving {
        let mut swing = joint.parent.and_then(|parent| swings[parent]);
        if let Some(index) = joint.spring {
            let (spring, inherited) = (&armature.springs[index], swing.unwrap_or_default());
            let posed = inherited.to_homogeneous() * joints[joint.index];
            let (pivot, goal) = (posed.column(3).xyz(), transformed(&posed, spring.tip));
            if let Some(center) = spring.center {
                tips[index].carry(&(joints[center] * inverse(&before[center])));
            }
            tips[index].advance(spring, [pivot, goal], joints, duration);
            swing = Some(
                Pose::rotation_wrt_point(turn_between(goal - pivot, tips[index].place - pivot), pivot.into())
                    * inherited,
            );
        }
        swings[joint.index] = swing;
        swing.iter().for_each(|swing| joints[joint.index] = swing.to_homogeneous() * joints[joint.index]);
    }
}

impl Tip {
    pub fn carry(&mut self, movement: &Matrix4<f64>) {
        (self.place, self.goal) = (transformed(movement, self.place), transformed(movement, self.goal));
        self.velocity = movement.transform_vector(&self.velocity);
    }

    pub fn is_finite(&self) -> bool {
        (self.place + self.velocity + self.goal).sum().is_finite()
    }

    /// `pivot` and `goal` are where its joint and its place in the posture are at the end of the substep.
    fn advance(&mut self, spring: &SpringBone, [pivot, goal]: [Vector; 2], joints: &[Matrix4<f64>], duration: f64) {
        let goal_velocity = (goal - self.goal) / duration;
        let pull = (self.goal - self.place) * spring.stiffness + goal_velocity * spring.damping + spring.gravity;
        let velocity = (self.velocity + pull * duration) / (1.0 + (spring.damping + spring.drag) * duration);

        let length = (goal - pivot).norm();
        let on_rod = |place: Vector| (place - pivot).try_normalize(0.0).map_or(goal, |way| pivot + way * length);
        let mut place = on_rod(self.place + velocity * duration);
        for guard in &spring.guards {
            let ends = guard.ends.map(|end| transformed(&joints[guard.joint], end));
            let core = ends[0].lerp(&ends[1], closest::on_segment(place, ends));
            if (place - core).norm() < guard.radius {
                place = on_rod(core + (place - core).try_normalize(0.0).unwrap_or_default() * guard.radius);
            }
        }
        *self = Self { place, velocity: (place - self.place) / duration, goal };
    }
}
