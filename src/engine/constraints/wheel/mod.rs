//! Wheels, with their brakes and whatever drives them.
//!
//! A kick measures how each wheel turns, has each drivetrain find the angular impulses between its wheels, and then lets each
//! wheel add those of its own motor and brake.

mod drivetrain;
mod rotor;

pub use drivetrain::{Differential, Driveline, Drivetrain, Engine, Pedals, Share};
pub use rotor::{Rotor, Wheel};

use super::{Constraint, Kick, Outcome, Site};
use crate::engine::StepContext;
use crate::engine::nodes::Nodes;

#[derive(Default)]
pub struct Description {
    pub wheels: Vec<Wheel>,
    pub drivetrains: Vec<Drivetrain>,
}

#[derive(Clone)]
pub struct Wheels {
    pub rotors: Vec<Rotor>,
    pub drivelines: Vec<Driveline>,
}

impl Constraint for Wheels {
    type Description = Description;

    fn build(Description { wheels, drivetrains }: Description, site: &Site) -> Self {
        let mut sharing = vec![0.0; if wheels.is_empty() { 0 } else { site.nodes.len() }];
        wheels.iter().flat_map(Wheel::nodes).for_each(|node| sharing[node as usize] += 1.0);
        let mut rotors: Vec<Rotor> = wheels.iter().map(|wheel| Rotor::new(wheel, &sharing, site)).collect();
        drivetrains.iter().flat_map(|own| &own.shaft).for_each(|share| rotors[share.wheel].is_geared = true);
        Self { rotors, drivelines: drivetrains.into_iter().map(Driveline::new).collect() }
    }

    fn is_empty(&self) -> bool {
        self.rotors.is_empty()
    }

    fn cost(&self) -> usize {
        self.rotors.iter().map(Rotor::cost).sum()
    }

    fn is_powered(&self) -> bool {
        self.rotors.iter().any(|rotor| rotor.drive != 0.0) || self.drivelines.iter().any(Driveline::is_powered)
    }

    fn prepare(&mut self, _: &mut Nodes, _: f64, _: &StepContext, _: &mut Outcome) {
        self.rotors.iter_mut().for_each(Rotor::prepare);
        self.drivelines.iter_mut().for_each(Driveline::prepare);
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        let (Nodes { now, state, .. }, substep) = (&mut *kick.nodes, kick.substep);
        let mut work = 0.0;
        self.rotors.iter_mut().for_each(|rotor| rotor.measure(&now.positions, state));
        self.drivelines.iter_mut().for_each(|line| work += line.transmit(&mut self.rotors, substep, kick.time));
        self.rotors.iter_mut().for_each(|rotor| work += rotor.turn(state, substep));
        kick.outcome.work += work * f64::from(substep.counted);
    }

    fn commit(&mut self, _: &Nodes) {
        self.rotors.iter_mut().for_each(Rotor::commit);
        self.drivelines.iter_mut().for_each(Driveline::commit);
    }

    fn warm_start(&self) -> Vec<f32> {
        self.rotors.iter().map(|rotor| rotor.slip).collect()
    }

    fn set_warm_start(&mut self, slips: &[f32]) {
        self.rotors.iter_mut().zip(slips).for_each(|(rotor, &slip)| rotor.slip = slip);
    }
}
