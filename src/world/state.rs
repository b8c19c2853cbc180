//! Everything about a world that changes from step to step, apart from what it is made of.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::arguments::{checked_vector, is_a_pose};
use super::event_buffer::News;
use super::{Actor, Animator, Clock, CommandBuffer, EventBuffer, Lever, Mechanism, Origin, Spray, World, build};
use crate::engine::{ComponentState, FirstWarmStart, InitialOverlap, Party, WarmStart};
use crate::geometry::{Pose, Vector};
use crate::rig::Solver;

/// Raise this whenever anything in [`Learnt`] changes its form or meaning. Earlier revisions are read with today's types, so
/// a type that changes must keep its old form for `recall`.
const SOLVER_REVISION: u32 = 4;

pub const IN_MEMORY: &str = "writing to memory does not fail";

/// This is part of the snapshot format, but for what the solver has learnt: that is kept as a blob, and a solver of
/// another revision goes on without it.
#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    pub clock: Clock,
    /// As JSON, so that it can gain keys.
    pub solver: String,
    pub gravity: Vector,
    pub wind: Vector,
    pub colliders: Vec<Pose>,
    pub components: Vec<ComponentState>,
    pub commands: CommandBuffer,
    pub actors: BTreeMap<u32, Actor>,
    pub animators: BTreeMap<u32, Animator>,
    pub origins: BTreeMap<u32, Origin>,
    pub mechanisms: BTreeMap<u32, Mechanism>,
    pub sprays: Vec<Spray>,
    pub levers: Vec<Lever>,
    pub cues_started: usize,
    /// The solver's revision, and its encoded [`Learnt`].
    pub learnt: (u32, Vec<u8>),
}

/// Of each component; the overlaps; and what the last step had to tell.
type Learnt = (Vec<WarmStart>, Vec<InitialOverlap>, News);

impl World {
    pub(super) fn state(&self) -> State {
        let simulation = &self.simulation;
        let learnt: Learnt = (
            simulation.components.iter().map(|component| component.warm_start()).collect(),
            simulation.overlaps().into(),
            self.event_buffer.news(),
        );
        State {
            clock: self.clock,
            solver: serde_json::to_string(&self.solver).expect(IN_MEMORY),
            gravity: self.gravity,
            wind: self.medium.wind,
            colliders: simulation.colliders.iter().map(|collider| collider.pose).collect(),
            components: simulation.components.iter().map(|component| component.state()).collect(),
            commands: self.commands.clone(),
            actors: self.actors.clone(),
            animators: self.animators.clone(),
            origins: self.origins.clone(),
            mechanisms: self.mechanisms.clone(),
            sprays: self.sprays.clone(),
            levers: self.levers.clone(),
            cues_started: self.cues_started,
            learnt: (SOLVER_REVISION, postcard::to_stdvec(&learnt).expect(IN_MEMORY)),
        }
    }

    /// The simulation must be newly built. Returns `None` if the state is not of this scene, having changed only that.
    pub(super) fn recall(&mut self, state: State) -> Option<()> {
        let solver = serde_json::from_str::<Solver>(&state.solver).ok().filter(|solver| solver.validate().is_ok())?;
        self.fits(&state).then_some(())?;
        let (executor, simulation) = (self.executor(), &mut self.simulation);
        simulation.colliders.iter_mut().zip(state.colliders).for_each(|(collider, pose)| collider.place(pose));
        simulation
            .components
            .iter_mut()
            .zip(state.components)
            .try_for_each(|(component, own)| component.recall(own, executor))?;
        let (warm_start, overlaps, news): Learnt = match state.learnt {
            (SOLVER_REVISION, bytes) => postcard::from_bytes(&bytes).ok()?,
            // It had the numbers of all the kinds of constraint in one list, and numbered the features of contacts otherwise.
            (1, bytes) => {
                let (old, overlaps, (events, meetings)): (Vec<FirstWarmStart>, _, _) =
                    postcard::from_bytes(&bytes).ok()?;
                let each = old.into_iter().zip(&simulation.components);
                let split = each.map(|(old, component)| old.split(&["angles", "joints", "wheels", "cells"], component));
                (split.collect(), overlaps, (events, meetings, Vec::new()))
            }
            _ => Learnt::default(),
        };
        let exists = |party| match party {
            Party::Body(index) => (index as usize) < self.scene.bodies.len(),
            Party::Collider(index) => (index as usize) < self.scene.colliders.len(),
        };
        simulation
            .components
            .iter_mut()
            .zip(warm_start)
            .try_for_each(|(component, warm_start)| component.adopt(warm_start, exists))?;
        simulation.resume(overlaps)?;

        (self.clock, self.solver, self.gravity) = (state.clock, solver, state.gravity);
        (self.commands, self.actors, self.origins) = (state.commands, state.actors, state.origins);
        (self.sprays, self.levers, self.cues_started) = (state.sprays, state.levers, state.cues_started);
        self.deform_colliders(self.time(), self.time());
        self.simulation.colliders.iter_mut().for_each(|collider| collider.place(collider.pose));
        self.animators = state.animators;
        self.appoint_animators();
        self.mechanisms = state.mechanisms;
        self.remind_machines();
        self.medium = build::medium(&self.scene.setting, state.wind);
        self.event_buffer = EventBuffer::after(news);
        self.drawing.forget_all();
        Some(())
    }

    fn fits(&self, state: &State) -> bool {
        let scene = &self.scene;
        let acts = |(serial, actor): (&u32, &Actor)| {
            scene.roster.bodies.binary_search(serial).is_ok_and(|body| actor.fits(&scene.bodies[body]))
        };
        let animates = |(serial, animator): (&u32, &Animator)| {
            scene.roster.bodies.binary_search(serial).is_ok_and(|body| animator.fits(&scene.bodies[body]))
        };
        let mut bodies = scene.roster.bodies.iter().zip(&scene.bodies);
        let counts = [state.components.len(), state.colliders.len(), state.sprays.len(), state.levers.len()];
        counts == [self.plan.members.len(), scene.colliders.len(), scene.emitters.len(), scene.controls.len()]
            && state.clock.is_valid()
            && state.sprays.iter().zip(&scene.emitters).all(|(spray, own)| spray.air.fits(own.smoke().as_ref()))
            && state.cues_started <= scene.script.len()
            && state.actors.iter().all(acts)
            && state.animators.iter().all(animates)
            && [state.gravity, state.wind].into_iter().all(|vector| checked_vector("", vector).is_ok())
            && state.colliders.iter().all(is_a_pose)
            && state.origins.values().all(|origin| origin.since.is_finite() && is_a_pose(&origin.moved))
            && bodies.all(|(serial, body)| Mechanism::fits(state.mechanisms.get(serial), body))
            && state.levers.iter().all(Lever::is_valid)
            && state.commands.are_valid()
    }
}
