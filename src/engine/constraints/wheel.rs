//! Drive and brake torque between a ring of nodes and the chassis.
//!
//! Both act along the gradient of one angle: the ring's turn about the axle, less the arm's. The
//! axle's nodes take the rest of that gradient, so neither changes linear or angular momentum.

use super::{Constraint, Kick, Outcome, Site};
use crate::engine::nodes::Nodes;
use crate::engine::{Node, SolverState, StepContext, Substep, Vector};

/// A brake that holds takes back this share of its slip in a substep.
const BAUMGARTE: f64 = 0.2;

/// An arm or a ring is taken to be no nearer to its axle than this, in m.
const LEAST_RADIUS: f64 = 0.01;

/// A ring of nodes that a torque turns about an axle, against an arm.
#[derive(Clone, Debug)]
pub struct Wheel {
    pub axle: [u32; 2],
    pub arm: u32,
    pub ring: Vec<u32>,
    /// Past which it is not driven, in radians a second.
    pub top_speed: f64,
}

#[derive(Clone)]
pub struct WheelMotors(pub Vec<WheelMotor>);

#[derive(Clone)]
pub struct WheelMotor {
    /// The axle's two, the arm, and then the ring's: each with its mass in kg.
    nodes: Vec<(usize, f64)>,
    /// Of the angle at each, in 1/m.
    gradients: Vec<Vector>,
    /// In radians a second.
    top_speed: f64,
    /// For the coming frame, in N·m.
    pub drive: f64,
    pub brake: f64,
    /// How far it has turned while the brake held, in radians: at the start of the frame, and by the last kick.
    slip: f32,
    tried_slip: f64,
    /// That slip, less the turn since the start of the frame.
    datum: f64,
}

impl WheelMotor {
    /// `number` gives each node's final place.
    fn new(wheel: &Wheel, nodes: &[Node], number: &[u32]) -> Self {
        let all = wheel.axle.iter().chain([&wheel.arm]).chain(&wheel.ring);
        let nodes: Vec<_> = all.map(|&node| (number[node as usize] as usize, nodes[node as usize].mass)).collect();
        let (gradients, top_speed) = (vec![Vector::zeros(); nodes.len()], wheel.top_speed);
        Self { nodes, gradients, top_speed, drive: 0.0, brake: 0.0, slip: 0.0, tried_slip: 0.0, datum: 0.0 }
    }

    fn measure(&mut self, positions: &[Vector], state: &SolverState) {
        let at = |index: usize| positions[self.nodes[index].0] + state.displacement_of(self.nodes[index].0);
        let (origin, axle) = (at(0), at(1) - at(0));
        let inverse_length = 1.0 / axle.norm().max(1e-9);
        let (axis, mut inertia) = (axle * inverse_length, 0.0);
        for (index, &(_, mass)) in self.nodes.iter().enumerate().skip(2) {
            let tangent = axis.cross(&(at(index) - origin));
            let squared_radius = tangent.norm_squared().max(LEAST_RADIUS * LEAST_RADIUS);
            if index == 2 {
                self.gradients[index] = tangent / -squared_radius;
            } else {
                (self.gradients[index], inertia) = (tangent * mass, inertia + mass * squared_radius);
            }
        }
        let (mut sum, mut moment, share) = (Vector::zeros(), Vector::zeros(), inertia.recip());
        for index in 2..self.nodes.len() {
            self.gradients[index] *= if index == 2 { 1.0 } else { share };
            sum += self.gradients[index];
            moment += self.gradients[index] * (axis.dot(&(at(index) - origin)) * inverse_length);
        }
        (self.gradients[0], self.gradients[1]) = (moment - sum, -moment);
    }

    /// Applies the torques, after the forces that a brake must hold. Returns the drive's work, in J.
    fn turn(&mut self, positions: &[Vector], state: &mut SolverState, substep: Substep) -> f64 {
        if self.drive == 0.0 && self.brake == 0.0 {
            return 0.0;
        }
        self.measure(positions, state);
        let (mut turned, mut rate, mut mobility) = (0.0, 0.0, 0.0);
        for (&(node, _), gradient) in self.nodes.iter().zip(&self.gradients) {
            (turned, rate) =
                (turned + gradient.dot(&state.displacement_of(node)), rate + gradient.dot(&state.velocity_of(node)));
            mobility += gradient.norm_squared() * state.inverse_mass_of(node);
        }
        if mobility == 0.0 {
            return 0.0;
        }
        let (time, sense) = (f64::from(substep.kick_time()), self.drive.signum());
        let drive = sense * ((self.top_speed - sense * rate) / mobility).clamp(0.0, self.drive.abs() * time);
        rate += drive * mobility;

        // Friction from the ground comes after this, so a brake that only stopped the turning would creep.
        let recovery = BAUMGARTE * (self.datum + turned) * f64::from(substep.kick / substep.duration);
        let wanted = -(rate + recovery) / mobility;
        let brake = wanted.clamp(-self.brake * time, self.brake * time);
        self.datum = if brake == wanted { self.datum } else { -turned };
        self.tried_slip = self.datum + turned;
        self.nodes
            .iter()
            .zip(&self.gradients)
            .for_each(|(&(node, _), gradient)| state.push(node, gradient * (drive + brake)));
        (drive * (rate + brake * mobility)).max(0.0) * f64::from(substep.counted)
    }
}

impl Constraint for WheelMotors {
    type Description = Vec<Wheel>;

    fn build(wheels: Vec<Wheel>, site: &Site) -> Self {
        Self(wheels.iter().map(|wheel| WheelMotor::new(wheel, site.nodes, site.number)).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        self.0.iter().map(|motor| 3 * motor.nodes.len()).sum()
    }

    fn is_powered(&self) -> bool {
        self.0.iter().any(|motor| motor.drive != 0.0)
    }

    fn prepare(&mut self, _: &mut Nodes, _: f64, _: &StepContext, _: &mut Outcome) {
        for motor in &mut self.0 {
            motor.datum = motor.slip.into();
            motor.tried_slip = 0.0;
        }
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        for motor in &mut self.0 {
            kick.outcome.work += motor.turn(&kick.nodes.now.positions, &mut kick.nodes.state, kick.substep);
        }
    }

    fn commit(&mut self, _: &Nodes) {
        self.0.iter_mut().for_each(|motor| motor.slip = motor.tried_slip as f32);
    }

    fn warm_start(&self) -> Vec<f32> {
        self.0.iter().map(|motor| motor.slip).collect()
    }

    fn set_warm_start(&mut self, slips: &[f32]) {
        self.0.iter_mut().zip(slips).for_each(|(motor, &slip)| motor.slip = slip);
    }
}
