//! Takes a component through one attempt at a frame: [`System::open`], a kick and a drift for each
//! substep, and [`System::close`].

use super::system::System;
use crate::engine::collision::Depths;
use crate::engine::constraints::{Constraint, Constraints, Kick, Outcome};
use crate::engine::energy::Energy;
use crate::engine::nodes::FreeFall;
use crate::engine::{Method, Round, StepContext, Substep, Vector};

/// In a body that has bones, no one link may be strained by more than this times the tolerance;
/// or by more than the tolerance itself, if nothing holds the body.
const WORST_BONE: f64 = 2.8;

/// Runs one stage of every kind.
macro_rules! stage {
    ($constraints:expr, $stage:ident($($argument:expr),*)) => {
        $constraints.each_mut(#[inline(always)] |kind: &mut dyn Constraint| kind.$stage($($argument),*))
    };
}

impl System {
    /// Starts an attempt at the coming frame, in substeps of `duration` seconds. It must have been measured at its start.
    pub fn open(&mut self, method: Method, duration: f64, context: &StepContext) {
        if !self.constraints.liquids.is_empty() {
            // Any one particle may be spilt and fall for ever, which would leave the rest with few digits.
            self.nodes.anchor = self.nodes.slowest();
        }
        let start_velocity = self.nodes.now.velocities[self.nodes.anchor];
        self.start(method, FreeFall { start_velocity, gravity: context.gravity }, duration, context);
    }

    /// Follows that, if the substeps are to be taken here and not by an accelerator.
    pub fn open_accounts(&mut self, context: &StepContext) {
        self.nearby.open_accounts(&self.nodes, &self.bodies, context);
    }

    /// The kick at `time`, in s from the start of the frame.
    pub fn kick(&mut self, substep: Substep, time: f64, context: &StepContext) {
        self.nodes.begin_kick(substep, time);
        self.nearby.place_obstacles((substep, time + f64::from(substep.duration)), &self.nodes.observer, context);
        if substep.closes() {
            self.nodes.store_positions(context.settings.seconds, context.executor);
        }
        if substep.opens() || self.keeps_earlier(substep) {
            self.nodes.keep_velocities(context.executor);
        }
        let (constraints, kick) = &mut self.parts_for_kick(substep, time, context);
        stage!(constraints, damp(kick));
        stage!(constraints, apply_forces(kick));
        stage!(constraints, solve_implicitly(kick));
        for iteration in 0..context.settings.iterations {
            kick.errors.fill(0.0);
            stage!(constraints, project(kick, if iteration == 0 { Round::First } else { Round::Later }));
        }
        stage!(constraints, end_projection(kick));
        stage!(constraints, end_kick(kick));
    }

    /// One more pass of projection, after contact has changed what a kick left.
    pub fn project_again(&mut self, substep: Substep, time: f64, context: &StepContext) {
        let (constraints, kick) = &mut self.parts_for_kick(substep, time, context);
        stage!(constraints, project(kick, Round::Later));
    }

    /// Once contact has been solved, and before the drift.
    pub fn end_contact(&mut self, substep: Substep, time: f64, context: &StepContext) {
        let (constraints, kick) = &mut self.parts_for_kick(substep, time, context);
        stage!(constraints, end_contact(kick));
    }

    /// Moves the nodes on from `time`, and out of the colliders. Returns the greatest depth, in m.
    pub fn drift(&mut self, substep: Substep, time: f64, context: &StepContext) -> f32 {
        let until = time + f64::from(substep.duration);
        stage!(self.constraints, begin_drift(&self.nodes, &self.nearby, substep, context));
        let earlier = self.keeps_earlier(substep).then_some(&self.nodes.earlier[..]);
        let Depths { still, moving } = self.nearby.drift(&mut self.nodes.state, earlier, substep, context.executor);
        stage!(self.constraints, end_drift(&mut self.nodes, &mut self.nearby, substep, until, context));
        if still.max(moving) > 0.0 {
            self.outcome.note_hold(moving > 0.0);
        }
        still.max(moving)
    }

    /// Ends the attempt, and leaves the constraints measured at its end.
    pub fn close(&mut self, context: &StepContext) {
        let Self { nodes, constraints, outcome, errors, .. } = self;
        self.nearby.close(nodes, &mut self.bodies, context.colliders);
        outcome.driven |= self.method.is_crushed;
        nodes.store_velocities(context.settings.seconds, context.executor);
        constraints.pins.arrive(nodes, context);
        stage!(constraints, measure(&nodes.next.positions, 1.0, context.executor));
        nodes.sum_next(context.executor);
        outcome.energy = Energy::of(nodes.next_sums(), context.gravity, 0.0);
        stage!(constraints, conclude(nodes, outcome, errors));
        if let Some(settling) = constraints.restitution.settling() {
            settling.conclude(nodes, constraints.links.peak_strain, context, outcome);
        }

        let worst_bone = if outcome.held { WORST_BONE } else { 1.0 };
        for group in constraints.joints.groups().iter().map(|&group| group as usize) {
            errors[group] = errors[group].max(constraints.links.strains[group].peak / worst_bone);
        }
        self.outcome.work +=
            self.reserve_energy(&self.nodes.now.positions) - self.reserve_energy(&self.nodes.next.positions);
    }

    pub(super) fn start(&mut self, method: Method, observer: FreeFall, duration: f64, context: &StepContext) {
        self.method = method;
        self.stable_share = self.stable_substeps(duration);
        self.outcome = Outcome { driven: context.medium.is_windy() && self.feels_wind(), ..Outcome::default() };
        self.nodes.open(observer, context.executor);
        self.nearby.open(&self.nodes, &self.bodies, method.is_crushed, context);
        self.bodies.iter_mut().for_each(|body| body.next_cached_contacts.clear());
        self.constraints.shape_matches.give_way_to(self.constraints.links.winched());
        stage!(self.constraints, prepare(&mut self.nodes, duration, context, &mut self.outcome));
    }

    #[inline(always)]
    pub(super) fn parts_for_kick<'a>(
        &'a mut self,
        substep: Substep,
        time: f64,
        context: &'a StepContext,
    ) -> (&'a mut Constraints, Kick<'a>) {
        let is_blown = context.medium.is_windy() && self.feels_wind();
        let wind = if is_blown { context.medium.wind_at(context.time + time) } else { Vector::zeros() };
        let Self { nodes, bodies, nearby, constraints, outcome, errors, .. } = self;
        let (method, stable_share) = (self.method, self.stable_share);
        let kick = Kick { nodes, bodies, nearby, substep, time, wind, method, stable_share, context, outcome, errors };
        (constraints, kick)
    }

    fn keeps_earlier(&self, substep: Substep) -> bool {
        self.nearby.bouncy || substep.closes()
    }
}
