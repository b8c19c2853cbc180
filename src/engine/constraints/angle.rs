//! Limits: the angle between two arms, kept within a range.
//!
//! A correction follows the gradient of the angle with respect to every node that defines it, the
//! axis included. The angle does not change when all of them move or turn together, so the
//! correction keeps both linear and angular momentum.

use std::f64::consts::{PI, TAU};

use nalgebra::Matrix3;

use super::{Constraint, Demands, Kick, Site};
use crate::engine::nodes::Nodes;
use crate::engine::{Node, Round, SolverState, StepContext, Substep, Sweep, Vector};

/// The share of an overshoot that one substep takes back. The speed that does so is not taken
/// away again as it is by a rod, so a limit that took back all of it would bounce.
pub const BAUMGARTE: f64 = 0.5;

/// The direction from one node to another.
pub type Arm = [u32; 2];

/// Keeps the angle between two arms within a range.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub arms: [Arm; 2],
    /// With an axis, the angle is the right-handed turn about it from the first arm to the
    /// second, from −π to π. Without, it is unsigned, from 0 to π.
    pub axis: Option<Arm>,
    /// In radians.
    pub min: f64,
    /// In radians.
    pub max: f64,
    /// Torque against the angle's rate of change, in N·m·s per radian.
    pub damping: f64,
    /// The torque that it takes to turn it at all, in N·m.
    pub friction: f64,
}

impl Limit {
    pub fn renumbered(self, number: impl Fn(u32) -> u32) -> Self {
        Self { arms: self.arms.map(|arm| arm.map(&number)), axis: self.axis.map(|arm| arm.map(&number)), ..self }
    }
}

#[derive(Clone)]
pub struct Angles(Vec<Angle>);

#[derive(Clone)]
struct Angle {
    limit: Limit,
    /// The two arms and the axis. A missing axis has no length.
    arms: [Arm; 3],
    /// How an impulse across one arm changes the velocity across another, in 1/kg.
    mobility: Matrix3<f64>,
    group: u32,
    /// What friction bears between frames, and in the one being tried, in N·m.
    torque: f32,
    next_torque: f32,
    /// At the last kick, in radians.
    last_angle: f64,
}

impl Angle {
    /// `nodes` is in the order that `limit` uses, and `number` gives each one's final place.
    fn new(limit: Limit, group: u32, nodes: &[Node], number: &[u32]) -> Self {
        let arms_of = |limit: Limit| [limit.arms[0], limit.arms[1], limit.axis.unwrap_or([limit.arms[0][0]; 2])];
        let arms = arms_of(limit);
        let mobility = mobility(arms, nodes);
        let limit = limit.renumbered(|node| number[node as usize]);
        Self { limit, arms: arms_of(limit), mobility, group, torque: 0.0, next_torque: 0.0, last_angle: 0.0 }
    }

    /// The rate after friction, which holds through a stiff spring so that the angle does not creep.
    fn brake(&mut self, angle: f64, rate: f64, inverse_inertia: f64, substep: Substep) -> f64 {
        let (h, to_rate) = (f64::from(substep.duration), f64::from(substep.kick_time()) * inverse_inertia);
        let turned = libm::remainder(angle - std::mem::replace(&mut self.last_angle, angle), TAU);
        let held = if substep.opens() {
            self.torque.into()
        } else {
            f64::from(self.next_torque) - BAUMGARTE * turned / (inverse_inertia * h * h)
        };
        let wanted = held - rate / to_rate;
        let share = (self.limit.friction / wanted.abs()).min(1.0);
        self.next_torque = (held * share) as f32;
        rate + wanted * share * to_rate
    }

    /// Changes velocities so that the drift ends within the range. If it is to `resist`, damping
    /// and friction act too.
    /// Returns how far out of range the substep starts, in radians.
    fn project(&mut self, start: &[Vector], state: &mut SolverState, substep: Substep, resists: bool) -> f64 {
        let arms = self.arms.map(|arm| {
            let [root, tip] = arm.map(|node| node as usize);
            (start[tip] - start[root]) + (state.displacement_of(tip) - state.displacement_of(root))
        });
        let Limit { min, max, damping, friction, axis, .. } = self.limit;
        let measured = if axis.is_some() { turn(arms, 0.5 * (min + max)) } else { spread(arms) };
        let Some((angle, gradient)) = measured else { return 0.0 };
        let across = |[root, tip]: Arm| state.velocity_of(tip as usize) - state.velocity_of(root as usize);
        let rate: f64 = (0..3).map(|i| gradient[i].dot(&across(self.arms[i]))).sum();
        let inverse_inertia = Matrix3::from_fn(|i, j| gradient[i].dot(&gradient[j])).dot(&self.mobility);
        if inverse_inertia <= 0.0 {
            return 0.0;
        }

        let rate_to_use = |room: f64| {
            room * if room < 0.0 { BAUMGARTE * f64::from(substep.kick) } else { 1.0 } / f64::from(substep.duration)
        };
        let mut wanted = rate;
        if resists {
            wanted /= 1.0 + damping * f64::from(substep.kick_time()) * inverse_inertia;
            if friction > 0.0 {
                wanted = self.brake(angle, wanted, inverse_inertia, substep);
            }
        }
        // An angle passes freely through the ends of its scale.
        let (has_min, has_max) =
            if axis.is_some() { (max - min < TAU, max - min < TAU) } else { (min > 0.0, max < PI) };
        if has_min {
            wanted = wanted.max(-rate_to_use(angle - min));
        }
        if has_max {
            wanted = wanted.min(rate_to_use(max - angle));
        }
        if wanted != rate {
            let angular_impulse = (wanted - rate) / inverse_inertia;
            for ([root, tip], gradient) in self.arms.into_iter().zip(gradient) {
                state.push(tip as usize, gradient * angular_impulse);
                state.push(root as usize, gradient * -angular_impulse);
            }
        }
        (min - angle).max(angle - max).max(0.0)
    }
}

impl Constraint for Angles {
    /// Each with its group.
    type Description = Vec<(Limit, u32)>;

    fn build(limits: Self::Description, site: &Site) -> Self {
        Self(limits.into_iter().map(|(limit, group)| Angle::new(limit, group, site.nodes, site.number)).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        30 * self.0.len()
    }

    fn demand(&self, _: &Nodes, _: &StepContext, demands: &mut Demands) {
        demands.sequential += self.0.len();
    }

    fn project(&mut self, kick: &mut Kick, round: Round) {
        let Nodes { now, state, .. } = kick.nodes;
        for angle in &mut self.0 {
            let error = &mut kick.errors[angle.group as usize];
            *error = error.max(angle.project(&now.positions, state, kick.substep, round == Round::First));
        }
        if kick.method.sweep == Sweep::Symmetric {
            for angle in self.0.iter_mut().rev().skip(1) {
                angle.project(&now.positions, state, kick.substep, false);
            }
        }
    }

    fn commit(&mut self, _: &Nodes) {
        self.0.iter_mut().for_each(|angle| angle.torque = angle.next_torque);
    }

    fn warm_start(&self) -> Vec<f32> {
        self.0.iter().map(|angle| angle.torque).collect()
    }

    fn set_warm_start(&mut self, torques: &[f32]) {
        self.0.iter_mut().zip(torques).for_each(|(angle, &torque)| angle.torque = torque);
    }
}

/// How an impulse across one of these arms changes the velocity across another, in 1/kg.
pub(super) fn mobility(arms: [Arm; 3], nodes: &[Node]) -> Matrix3<f64> {
    let shared = |a: u32, b: u32| if a == b { nodes[a as usize].inverse_mass() } else { 0.0 };
    Matrix3::from_fn(|i, j| {
        let ([root_i, tip_i], [root_j, tip_j]) = (arms[i], arms[j]);
        shared(tip_i, tip_j) + shared(root_i, root_j) - shared(tip_i, root_j) - shared(root_i, tip_j)
    })
}

/// An angle, and its gradient with respect to the two arms and the axis.
pub(super) type Measured = Option<(f64, [Vector; 3])>;

/// An arm with a squared length below this has no direction, in m².
const VANISHED: f64 = 1e-18;

/// The unsigned angle between the arms.
pub(super) fn spread([u, v, _]: [Vector; 3]) -> Measured {
    let (u_squared, v_squared) = (u.norm_squared(), v.norm_squared());
    if u_squared.min(v_squared) < VANISHED {
        return None;
    }
    let cross = u.cross(&v);
    // Arms in line can open in any plane.
    let any_normal = || u.cross(&Vector::ith(u.iamin(), 1.0)).normalize();
    let normal = cross.try_normalize(1e-12 * (u_squared * v_squared).sqrt()).unwrap_or_else(any_normal);
    let gradient = [u.cross(&normal) / u_squared, normal.cross(&v) / v_squared, Vector::zeros()];
    Some((libm::atan2(cross.norm(), u.dot(&v)), gradient))
}

/// The turn about the axis from the first arm to the second, within half a turn of `middle`.
/// The gradient is that of a dihedral angle.
pub(super) fn turn([u, v, axis]: [Vector; 3], middle: f64) -> Measured {
    let axis_length = axis.norm();
    let n = axis.try_normalize(VANISHED.sqrt())?;
    let (u_turned, v_turned) = (n.cross(&u), n.cross(&v));
    let (u_squared, v_squared) = (u_turned.norm_squared(), v_turned.norm_squared());
    if u_squared.min(v_squared) < VANISHED {
        return None;
    }
    let angle = libm::atan2(u_turned.dot(&v), u_turned.dot(&v_turned));
    let (by_u, by_v) = (u_turned / -u_squared, v_turned / v_squared);
    let by_axis = (by_u * u.dot(&n) + by_v * v.dot(&n)) / -axis_length;
    Some((angle - TAU * ((angle - middle) / TAU).round(), [by_u, by_v, by_axis]))
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn gradients_match_finite_differences() {
        let arms = [Vector::new(0.3, -1.0, 0.2), Vector::new(-0.4, -0.5, 0.9), Vector::new(1.1, 0.2, 0.1)];
        for measure in [spread, |arms| turn(arms, 0.0)] {
            let (angle, gradient) = measure(arms).unwrap();
            for (arm, axis) in (0..3).flat_map(|arm| (0..3).map(move |axis| (arm, axis))) {
                let mut nudged = arms;
                nudged[arm][axis] += 1e-7;
                assert_abs_diff_eq!((measure(nudged).unwrap().0 - angle) / 1e-7, gradient[arm][axis], epsilon = 1e-5);
            }
        }
    }

    #[test]
    fn a_turn_is_right_handed() {
        let (angle, _) = turn([Vector::x(), Vector::y(), Vector::z()], 0.0).unwrap();
        assert_abs_diff_eq!(angle, PI / 2.0);
    }
}
