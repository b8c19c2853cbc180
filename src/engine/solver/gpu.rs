//! Takes an island's substeps on a GPU. An attempt at its frame is one submission.
//!
//! What never changes stays on the card. The nodes go there as the frame starts and come back as it ends, and the CPU measures them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::accelerator::{Accelerator, CONTACT_FAILED, Hindrance, Plan};
use crate::engine::collision::gpu::{DriftOnGpu, Ledger, MOST_OBSTACLES};
use crate::engine::collision::{Body, SUSPECT};
use crate::engine::component::System;
use crate::engine::constraints::gpu::{
    AirOnGpu, BendsOnGpu, CellsOnGpu, LinksOnGpu, NodesOnGpu, PlatesOnGpu, SkinsOnGpu, SolidsOnGpu, Store,
    TethersOnGpu, WeavesOnGpu,
};
use crate::engine::constraints::{Constraint, Constraints, Outcome};
use crate::engine::contact::gpu::ContactsOnGpu;
use crate::engine::gpu::{Attempt, Card, Moment, Placed, Results, Submission, Traffic};
use crate::engine::liquid::gpu::LiquidsOnGpu;
use crate::engine::{Collider, Component, Round, StepContext};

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

/// A node may have stepped into a solid collider so far that it would come out on the wrong side.
const TOO_FAST: Hindrance = "is so fast that it must be swept";

/// An island, as the card has them.
struct Model {
    /// Of each: its [`System::identity`], and the place of its first node among all.
    identities: Vec<Arc<()>>,
    first_nodes: Vec<u32>,
    nodes: NodesOnGpu,
    air: AirOnGpu,
    cells: CellsOnGpu,
    solids: SolidsOnGpu,
    bends: BendsOnGpu,
    weaves: WeavesOnGpu,
    plates: PlatesOnGpu,
    links: LinksOnGpu,
    tethers: TethersOnGpu,
    skins: SkinsOnGpu,
    liquids: LiquidsOnGpu,
    contacts: Option<ContactsOnGpu>,
    drift: DriftOnGpu,
    ledger: Ledger,
}

type Components = [Box<Component>];

fn systems(components: &Components) -> impl Iterator<Item = &System> {
    components.iter().map(|component| &component.system)
}

fn systems_mut(components: &mut Components) -> impl Iterator<Item = &mut System> {
    components.iter_mut().map(|component| &mut component.system)
}

fn constraints_mut(components: &mut Components) -> impl Iterator<Item = &mut Constraints> {
    systems_mut(components).map(|system| &mut system.constraints)
}

fn placed<'a, T>(components: &'a Components, first_nodes: &[u32], part: impl Fn(&'a System) -> T) -> Vec<Placed<T>> {
    systems(components).zip(first_nodes).map(|(system, &first)| Placed { first, own: part(system) }).collect()
}

impl Model {
    fn new(components: &Components, submission: &mut Submission) -> Self {
        let (mut first_nodes, mut node_count) = (Vec::new(), 0);
        for system in systems(components) {
            first_nodes.push(node_count as u32);
            node_count += system.nodes.count;
        }
        Self {
            identities: systems(components).map(|system| system.identity.clone()).collect(),
            nodes: NodesOnGpu::default(),
            air: AirOnGpu::new(&placed(components, &first_nodes, |own| &own.constraints.aero), submission),
            cells: CellsOnGpu::new(
                &placed(components, &first_nodes, |own| &own.constraints.cells),
                node_count,
                submission,
            ),
            solids: SolidsOnGpu::new(&placed(components, &first_nodes, |own| &own.constraints.solids), submission),
            bends: BendsOnGpu::new(&placed(components, &first_nodes, |own| &own.constraints.bends), submission),
            weaves: WeavesOnGpu::new(
                &placed(components, &first_nodes, |own| &own.constraints.weaves),
                node_count,
                submission,
            ),
            plates: PlatesOnGpu::new(&placed(components, &first_nodes, |own| &own.constraints.plates), submission),
            links: LinksOnGpu::new(&placed(components, &first_nodes, |own| &own.constraints.links), submission),
            tethers: TethersOnGpu::default(),
            skins: SkinsOnGpu::new(&placed(components, &first_nodes, |own| &own.constraints.skin_contacts), submission),
            liquids: LiquidsOnGpu::default(),
            contacts: None,
            drift: DriftOnGpu::default(),
            ledger: Ledger::new(components, &first_nodes, submission),
            first_nodes,
        }
    }

    fn is_of(&self, components: &Components) -> bool {
        self.identities.iter().map(Arc::as_ptr).eq(systems(components).map(|system| Arc::as_ptr(&system.identity)))
    }

    fn load(&mut self, plan: &mut Plan, attempt: &Attempt, submission: &mut Submission) {
        let Plan { components, contact_solver, liquid_solver, .. } = plan;
        let forgives = attempt.moments().any(|now| now.substep.forgiven > 0.0);
        let stores =
            systems_mut(components).zip(&self.first_nodes).map(|(System { nodes, constraints, .. }, &first)| {
                let may_lead = attempt.method.lead > 0.0 && !constraints.links.must_not_lead(nodes, attempt.duration());
                Placed { first, own: Store { nodes, constraints, may_lead } }
            });
        self.nodes.load(&Vec::from_iter(stores), attempt, submission);
        self.solids.load(constraints_mut(components).map(|own| &mut own.solids), attempt, submission);
        self.weaves.load(systems(components).map(|own| &own.constraints.weaves), forgives, submission);
        self.cells.load(submission);
        self.links.load(submission);
        self.tethers
            .load(&placed(components, &self.first_nodes, |own| (&own.constraints.skin, &own.nodes)), submission);
        self.skins.load(systems(components).map(|own| &own.constraints.skin_contacts), submission);
        self.drift.load(components, attempt, submission);
        self.ledger.open((components, &self.first_nodes), &self.drift, attempt, submission);
        liquid_solver.iter().for_each(|solver| self.liquids.load(solver, components, &self.first_nodes, submission));
        let (kept, island) = (self.contacts.take(), (&**components, &self.first_nodes[..]));
        self.contacts =
            contact_solver.as_deref().and_then(|solver| ContactsOnGpu::load(kept, solver, island, attempt, submission));
    }

    /// The stages of [`System::kick`], then liquids and contact, and then the drift.
    fn substep(&mut self, plan: &Plan, attempt: &Attempt, now: Moment, submission: &mut Submission) {
        let Attempt { method, context, .. } = *attempt;
        submission.begin_kick(attempt, now);
        self.links.damp(submission);

        self.air.apply_forces(now, context.medium.air_density, submission);
        self.nodes.apply_forces(submission);
        self.bends.apply_forces(submission);
        self.plates.apply_forces(submission);
        self.links.apply_forces(method, submission);
        self.tethers.apply_forces(submission);
        self.solids.apply_forces(submission);

        for iteration in 0..context.settings.iterations {
            self.cells.project(submission);
            self.weaves.project(if iteration == 0 { Round::First } else { Round::Later }, method.lead, submission);
            self.links.project(method, submission);
        }
        self.nodes.end_kick(now, submission);
        self.skins.end_kick(
            systems(plan.components).map(|own| &own.constraints.skin_contacts),
            attempt,
            now,
            submission,
        );

        plan.liquid_solver.iter().for_each(|solver| self.liquids.solve(solver, &self.drift, attempt, submission));
        self.contacts.iter().for_each(|contacts| contacts.solve(&self.drift, attempt, now, submission));
        self.drift.drift(self.nodes.count(), attempt, submission);
        self.tethers.end_drift(submission);
    }

    /// After the closing kick.
    fn close(&mut self, submission: &mut Submission) {
        self.nodes.close(submission);
        self.links.close(submission);
        self.ledger.close(&self.drift, submission);
    }

    /// What shows that an attempt needs the CPU after all.
    fn hindrance(&self, results: &Results) -> Option<Hindrance> {
        let is_tangled = self.contacts.as_ref().is_some_and(|contacts| contacts.is_tangled(results));
        let hindrances = [
            (is_tangled, CONTACT_FAILED),
            (self.ledger.was_outrun(results), TOO_FAST),
            (self.liquids.are_crowded(results), "is squeezed"),
        ];
        first_that_holds(hindrances)
    }

    fn unload(
        &self,
        Plan { components, contact_solver, liquid_solver, .. }: Plan,
        attempt: &Attempt,
        results: &Results,
    ) {
        self.nodes.unload(systems_mut(components).map(|own| &mut own.nodes), attempt, results);
        self.solids.unload(constraints_mut(components).map(|own| &mut own.solids), results);
        self.weaves.unload(constraints_mut(components).map(|own| &mut own.weaves), results);
        let load =
            self.links.unload(constraints_mut(components).map(|own| &mut own.links), results, attempt.context.executor);
        let uncrushing = self.cells.unload(constraints_mut(components).map(|own| &mut own.cells), results);
        let outcome = Outcome { load, work: uncrushing + self.tethers.work(results), ..Outcome::default() }
            .and(self.skins.unload(constraints_mut(components).map(|own| &mut own.skin_contacts), results))
            .and(self.ledger.unload(components, attempt, results));
        liquid_solver.into_iter().for_each(|solver| self.liquids.unload(solver, attempt, results));
        if let Some((contacts, solver)) = self.contacts.as_ref().zip(contact_solver) {
            contacts.unload(solver, components, attempt, results);
        }
        systems_mut(components).for_each(|own| own.errors.fill(0.0));
        // An island's outcome is that of all its components together.
        components[0].system.outcome = components[0].system.outcome.and(outcome);
    }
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

    /// Submits an attempt, and again if its contacts had too little room.
    fn submit(&self, mut model: Option<Model>, plan: &mut Plan, attempt: &Attempt) -> Result<(Model, Results), String> {
        loop {
            let (mut submission, components) =
                (Submission::new(&self.card, attempt.context.executor), &*plan.components);
            let mut own = model.unwrap_or_else(|| Model::new(components, &mut submission));
            own.load(plan, attempt, &mut submission);
            attempt.moments().for_each(|now| own.substep(plan, attempt, now, &mut submission));
            own.close(&mut submission);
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

fn first_that_holds<const N: usize>(hindrances: [(bool, Hindrance); N]) -> Option<Hindrance> {
    hindrances.into_iter().find_map(|(holds, hindrance)| holds.then_some(hindrance))
}

/// The colliders that it may reach in the coming frame.
fn within_reach<'a>(system: &'a System, context: &StepContext<'a>) -> impl Iterator<Item = &'a Collider> {
    context.colliders.iter().filter(|collider| collider.may_enter(&system.swept.bounds))
}

impl Accelerator for GpuSolver {
    fn hindrance(&self, component: &Component, has_company: bool, context: &StepContext) -> Option<Hindrance> {
        let (system @ System { bodies, nearby, constraints, .. }, settings) = (&component.system, context.settings);
        let most_rate = MOST_RATE.min(f64::from(settings.most_substeps()) * settings.share / settings.seconds);
        let is_suspect = |body: &Body| body.cached_contacts.iter().any(|cached| cached.0.kinds == SUSPECT);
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
            (bodies.iter().any(is_suspect), CONTACT_FAILED),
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
        let (observer, origin) = (nodes.observer, nodes.now.positions[nodes.anchor].map(f64::round));
        let attempt = &Attempt { substeps, last_duration, method, observer, origin, context };
        let key = Arc::as_ptr(identity).addr();
        let must_not_lead = |own: &mut System| own.constraints.links.must_not_lead(&own.nodes, attempt.duration());
        if method.is_last_resort && systems_mut(plan.components).any(must_not_lead) {
            // It is the lead that makes that safe.
            return Err("spins freely under a heavy load");
        }

        let kept = self.kept().take_model(key).filter(|model| model.is_of(plan.components));
        let (model, results) = self.submit(kept, &mut plan, attempt).map_err(|failure| {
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
