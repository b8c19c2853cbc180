//! Springs on an angle: torsion bars, sprung hinges and turntables.
//!
//! Each is taken by the backward Euler method, one at a time, so that it is stable at any stiffness and asks for no substeps of
//! its own. With twist θ, its rate ω, and an inverse inertia w, a kick of time t before a drift of h gives the angular impulse
//!
//!   λ = −t (k (θ + h ω) + c ω) / (1 + t w (k h + c)).

use std::f64::consts::TAU;

use nalgebra::Matrix3;
use serde::{Deserialize, Serialize};

use super::angle::{self, Arm, Measured};
use super::{Constraint, Demands, Kick, Outcome, Site, stability};
use crate::engine::nodes::Nodes;
use crate::engine::{StepContext, Vector};

/// Holds the angle between two arms as it is in the blueprint.
#[derive(Clone, Copy, Debug)]
pub struct Spring {
    /// As those of an [`angle::Limit`].
    pub arms: [Arm; 2],
    pub axis: Option<Arm>,
    /// In N·m per radian, and N·m·s per radian.
    pub stiffness: f64,
    pub damping: f64,
    /// Added to that angle, in radians.
    pub preload: f64,
    /// In N·m; each may be infinite.
    pub yield_torque: f64,
    pub strength: f64,
}

/// What has happened to a spring. This is part of the snapshot format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// What yielding has added to its unloaded angle, and what its servo has, in radians.
    pub set: f64,
    pub extension: f64,
    pub is_broken: bool,
}

#[derive(Clone)]
pub struct Springs(pub Vec<Torsion>);

#[derive(Clone)]
pub struct Torsion {
    spring: Spring,
    /// The two arms and the axis, by their nodes' final places. A missing axis has no length.
    arms: [Arm; 3],
    mobility: Matrix3<f64>,
    /// Unloaded, before anything had happened to it, in radians.
    rest_angle: f64,
    /// Its angular frequency alone, as it was built, in 1/s.
    frequency: f64,
    /// At the start of the frame, and at the last kick.
    pub history: History,
    tried: History,
    /// What its servo is to add in the coming frame, in radians.
    pub advance: f64,
}

impl Torsion {
    fn new(spring: Spring, site: &Site) -> Self {
        let arms = [spring.arms[0], spring.arms[1], spring.axis.unwrap_or([spring.arms[0][0]; 2])];
        let mut own = Self {
            spring,
            arms,
            mobility: angle::mobility(arms, site.nodes),
            rest_angle: 0.0,
            frequency: 0.0,
            history: History::default(),
            tried: History::default(),
            advance: 0.0,
        };
        if let Some((angle, gradient)) = own.measure(|node| site.nodes[node].position) {
            own.rest_angle = angle + spring.preload;
            own.frequency = (spring.stiffness * own.inverse_inertia(&gradient)).sqrt();
        }
        Self { arms: arms.map(|arm| arm.map(|node| site.number[node as usize])), ..own }
    }

    fn measure(&self, position: impl Fn(usize) -> Vector) -> Measured {
        let arms = self.arms.map(|[root, tip]| position(tip as usize) - position(root as usize));
        if self.spring.axis.is_some() { angle::turn(arms, 0.0) } else { angle::spread(arms) }
    }

    /// In 1/(kg·m²).
    fn inverse_inertia(&self, gradient: &[Vector; 3]) -> f64 {
        Matrix3::from_fn(|i, j| gradient[i].dot(&gradient[j])).dot(&self.mobility)
    }

    /// From its unloaded angle, in radians. A servo may have turned that through any number of whole turns.
    fn twist(&self, angle: f64, history: History) -> f64 {
        let twist = angle - self.rest_angle - history.set - history.extension;
        twist - TAU * (twist / TAU).round()
    }

    /// In J.
    fn energy(&self, positions: &[Vector], history: History) -> f64 {
        let measured = self.measure(|node| positions[node]).filter(|_| !history.is_broken);
        measured.map_or(0.0, |(angle, _)| 0.5 * self.spring.stiffness * self.twist(angle, history).powi(2))
    }

    fn solve(&mut self, kick: &mut Kick) {
        let Nodes { now, state, .. } = kick.nodes;
        let Some((angle, gradient)) = self.measure(|node| now.positions[node] + state.displacement_of(node)) else {
            return;
        };
        let Spring { stiffness, damping, yield_torque, strength, .. } = self.spring;
        let (h, time) = (f64::from(kick.substep.duration), f64::from(kick.substep.kick_time()));
        let servo_rate = self.advance / kick.context.settings.seconds;
        self.tried.extension = self.history.extension + servo_rate * kick.time;

        let whole_twist = self.twist(angle, self.tried);
        let most_twist = if stiffness > 0.0 { yield_torque / stiffness } else { f64::INFINITY };
        let twist = whole_twist.clamp(-most_twist, most_twist);
        self.tried.set += whole_twist - twist;

        let across = |[root, tip]: Arm| state.velocity_of(tip as usize) - state.velocity_of(root as usize);
        let rate = (0..3).map(|i| gradient[i].dot(&across(self.arms[i]))).sum::<f64>() - servo_rate;
        let response = time * self.inverse_inertia(&gradient);
        let implicit = |steady: f64, resistance: f64| (steady + resistance * rate) / (1.0 + response * resistance);
        let mut torque = implicit(stiffness * twist, stiffness * h + damping);

        // Return mapping: if the drift would end past the yield, the spring bears only that.
        let of_spring = stiffness * (twist + h * (rate - response * torque));
        if of_spring.abs() > yield_torque {
            torque = implicit(yield_torque.copysign(of_spring), damping);
        }
        let unyielding = stiffness * (twist + self.tried.set);
        if torque.abs().max(unyielding.abs()) > strength {
            self.tried.is_broken = true;
            return;
        }
        for ([root, tip], gradient) in self.arms.into_iter().zip(gradient).filter(|([root, tip], _)| root != tip) {
            state.push(tip as usize, gradient * (-torque * time));
            state.push(root as usize, gradient * (torque * time));
        }
        kick.outcome.work += (-torque * servo_rate).max(0.0) * time * f64::from(kick.substep.counted);
    }
}

impl Constraint for Springs {
    type Description = Vec<Spring>;

    fn build(springs: Vec<Spring>, site: &Site) -> Self {
        Self(springs.into_iter().map(|spring| Torsion::new(spring, site)).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        20 * self.0.len()
    }

    fn is_powered(&self) -> bool {
        self.0.iter().any(|torsion| torsion.advance != 0.0)
    }

    /// The method damps a swing that it does not resolve.
    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut Demands) {
        let fastest = self.0.iter().map(|torsion| torsion.frequency).fold(0.0, f64::max);
        demands.at_least(stability::substeps_to_watch(fastest, usual.settings.seconds));
    }

    fn prepare(&mut self, _: &mut Nodes, _: f64, _: &StepContext, _: &mut Outcome) {
        self.0.iter_mut().for_each(|torsion| torsion.tried = torsion.history);
    }

    fn solve_implicitly(&mut self, kick: &mut Kick) {
        self.0.iter_mut().filter(|torsion| !torsion.tried.is_broken).for_each(|torsion| torsion.solve(kick));
    }

    fn conclude(&self, nodes: &Nodes, outcome: &mut Outcome, _: &mut [f64]) {
        let energy = |torsion: &Torsion| torsion.energy(&nodes.next.positions, torsion.tried);
        outcome.energy.elastic += self.0.iter().map(energy).sum::<f64>();
    }

    fn commit(&mut self, _: &Nodes) {
        for torsion in &mut self.0 {
            let extension = torsion.history.extension + std::mem::take(&mut torsion.advance);
            torsion.history = History { extension, ..torsion.tried };
        }
    }

    fn elastic_energy(&self, positions: &[Vector]) -> f64 {
        self.0.iter().map(|torsion| torsion.energy(positions, torsion.history)).sum()
    }
}
