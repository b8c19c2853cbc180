//! Takes an island's substeps on a GPU, if it can. An attempt at its frame is one submission.
//!
//! What never changes stays on the card. The nodes go there as the frame starts and come back as it ends, and the CPU measures them.

mod model;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use model::{Model, TOO_FAST, systems_mut};

use super::accelerator::{Accelerator, CONTACT_FAILED, Plan};
use crate::engine::collision::gpu::MOST_OBSTACLES;
use crate::engine::collision::{Body, Carrier, SUSPECT};
use crate::engine::component::System;
use crate::engine::constraints::Constraint;
use crate::engine::gpu::{Attempt, Card, Results, Submission, Traffic, first_that_holds};
use crate::engine::{Collider, Component, Hindrance, StepContext};

/// What would need more substeps a second than this is quicker on the CPU, which can solve implicitly and sweep.
const MOST_RATE: f64 = 12_000.0;

/// A node must take this many substeps to get halfway through a solid collider, since it is not swept.
const SUBSTEPS_TO_PIERCE: f64 = 2.0;

pub struct GpuSolver {
    pub card: Arc<Card>,
    /// Islands share it, from their own threads.
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    /// Of the islands of this frame so far, and the rest of the last frame's, by their first component's identity.
    models: HashMap<usize, Model>,
    idle_models: HashMap<usize, Model>,
    traffic: Traffic,
    failure: Option<String>,
}

impl GpuSolver {
    pub fn new(card: Arc<Card>) -> Self {
        Self { card, kept: Mutex::default() }
    }

    pub fn traffic(&self) -> Traffic {
        self.kept().traffic
    }

    /// Frees the tables of islands that the last frame did not have.
    pub fn begin_frame(&mut self) {
        let kept = &mut *self.kept();
        (kept.idle_models, kept.failure) = (std::mem::take(&mut kept.models), None);
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the substeps. First, if clothes may be tangled, it finds where.
    fn attempt(&self, mut kept: Option<Model>, plan: &mut Plan, attempt: &Attempt) -> Result<(Model, Results), String> {
        let may_be_tangled = plan.components.iter().any(|own| own.is_disturbed() || is_suspect(&own.system));
        if may_be_tangled && plan.contact_solver.is_some() && plan.components.iter().any(Carrier::is_worn) {
            let (model, results) = self.submit(kept, plan, attempt, Model::survey)?;
            if let Some((contacts, solver)) = model.contacts.as_ref().zip(plan.contact_solver.as_deref_mut()) {
                contacts.unload_survey(solver, plan.components, &results);
            }
            kept = Some(model);
        }
        self.submit(kept, plan, attempt, Model::take_substeps)
    }

    /// Submits what `encode` asks for, and again if its contacts had too little room.
    fn submit(
        &self,
        mut model: Option<Model>,
        plan: &mut Plan,
        attempt: &Attempt,
        encode: fn(&mut Model, &Plan, &Attempt, &mut Submission),
    ) -> Result<(Model, Results), String> {
        loop {
            let (mut submission, components) =
                (Submission::new(&self.card, attempt.context.executor), &*plan.components);
            let mut own = model.unwrap_or_else(|| Model::new(components, &mut submission));
            own.load(plan, attempt, &mut submission);
            encode(&mut own, plan, attempt, &mut submission);
            let results = submission.finish()?;
            self.kept().traffic.add(results.traffic);
            if own.contacts.as_mut().is_none_or(|contacts| contacts.had_room(&results)) {
                return Ok((own, results));
            }
            model = Some(own);
        }
    }
}

impl Kept {
    fn take_model(&mut self, key: usize) -> Option<Model> {
        self.models.remove(&key).or_else(|| self.idle_models.remove(&key))
    }
}

/// Whether its faces may have been forced through any.
fn is_suspect(system: &System) -> bool {
    system.bodies.iter().flat_map(|body| &body.cached_contacts).any(|cached| cached.0.kinds == SUSPECT)
}

/// The colliders that it may reach in the coming frame.
fn within_reach<'a>(system: &'a System, context: &StepContext<'a>) -> impl Iterator<Item = &'a Collider> {
    context.colliders.iter().filter(|collider| collider.may_enter(&system.swept.bounds))
}

impl Accelerator for GpuSolver {
    fn hindrance(&self, component: &Component, has_company: bool, context: &StepContext) -> Option<Hindrance> {
        let (system @ System { bodies, nearby, constraints, .. }, settings) = (&component.system, context.settings);
        let most_rate = MOST_RATE.min(f64::from(settings.most_substeps()) * settings.share / settings.seconds);
        // Only nodes bounce here, and only from solid colliders.
        let meets_features = |collider: &Collider| {
            let mut meshes = bodies.iter().filter_map(|body| body.mesh.as_deref());
            meshes.any(|mesh| !collider.is_solid() || collider.can_come_between(mesh, &system.swept.bounds))
        };
        let has_contacts = has_company
            || bodies.len() > 1
            || bodies[0].self_collision
            || within_reach(system, context).any(meets_features);
        let bounces = has_contacts && bodies.iter().any(|body| body.surface.restitution > 0.0)
            || within_reach(system, context).any(|own| own.surface.restitution > 0.0 && meets_features(own));
        let has_walls = has_company || bodies.len() > 1 || within_reach(system, context).any(|own| !own.is_solid());
        let hindrances = [
            (has_walls && !constraints.liquids.is_empty(), "is a liquid that may touch a body or a mesh"),
            (bodies.iter().any(Body::is_sunk), "is crushed"),
            (is_suspect(system) && constraints.skin_contacts.is_empty(), CONTACT_FAILED),
            (bounces, "may bounce on its links or faces"),
            (
                within_reach(system, context).any(|collider| collider.mass.is_some()),
                "is near a collider that has a `mass`",
            ),
            (nearby.colliders.len() > MOST_OBSTACLES, "is near more than 32 solid colliders"),
            (constraints.explicit_rate() > most_rate, "is so stiff that it must be solved implicitly"),
            (self.least_rate(component, context) > most_rate, TOO_FAST),
        ];
        constraints.hindrance(context.medium).or(first_that_holds(hindrances))
    }

    fn least_rate(&self, component: &Component, context: &StepContext) -> f64 {
        let system = &component.system;
        let solids = system.nearby.colliders.iter().map(|&index| &context.colliders[index as usize]);
        let piercing = solids.map(|collider| SUBSTEPS_TO_PIERCE / collider.time_to_pierce(system.swept.top_speed()));
        piercing.fold(system.constraints.explicit_rate(), f64::max)
    }

    fn run(&self, mut plan: Plan, context: &StepContext) -> Result<(), Hindrance> {
        let Plan { substeps, method, last_duration, .. } = plan;
        let System { nodes, identity, .. } = &plan.components[0].system;
        let (observer, origin) = (nodes.observer, nodes.origin());
        let attempt = &Attempt { substeps, last_duration, method, observer, origin, context };
        let key = Arc::as_ptr(identity).addr();
        let must_not_lead = |own: &mut System| own.constraints.links.must_not_lead(&own.nodes, attempt.duration());
        if method.is_last_resort && systems_mut(plan.components).any(must_not_lead) {
            // It is the lead that makes that safe.
            return Err("spins freely under a heavy load");
        }

        let kept = self.kept().take_model(key).filter(|model| model.is_of(plan.components));
        let (model, results) = self.attempt(kept, &mut plan, attempt).map_err(|failure| {
            self.kept().failure = Some(failure);
            "lost its device"
        })?;
        let hindrance = model.hindrance(&results);
        if hindrance.is_none() {
            model.unload(plan, attempt, &results);
        }
        self.kept().models.insert(key, model);
        hindrance.map_or(Ok(()), Err)
    }

    fn failure(&self) -> Option<String> {
        self.kept().failure.clone()
    }
}
