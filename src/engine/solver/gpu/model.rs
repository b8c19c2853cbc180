//! An island as a GPU has it, and the stages of its substep there.

use std::sync::Arc;

use crate::engine::collision::gpu::{DriftOnGpu, Ledger};
use crate::engine::component::System;
use crate::engine::constraints::gpu::{
    AirOnGpu, BendsOnGpu, CellsOnGpu, LinksOnGpu, NodesOnGpu, PlatesOnGpu, SkinsOnGpu, SolidsOnGpu, Store,
    TethersOnGpu, WeavesOnGpu,
};
use crate::engine::constraints::{Constraints, Outcome};
use crate::engine::contact::gpu::ContactsOnGpu;
use crate::engine::gpu::{Attempt, Moment, Placed, Results, Submission, first_that_holds};
use crate::engine::liquid::gpu::LiquidsOnGpu;
use crate::engine::solver::accelerator::{CONTACT_FAILED, Plan};
use crate::engine::{Component, Hindrance, Round};

/// A node may have stepped into a solid collider so far that it would come out on the wrong side.
pub const TOO_FAST: Hindrance = "is so fast that it must be swept";

/// Its tables last from frame to frame.
pub struct Model {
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
    pub contacts: Option<ContactsOnGpu>,
    drift: DriftOnGpu,
    ledger: Ledger,
}

type Components = [Box<Component>];

fn systems(components: &Components) -> impl Iterator<Item = &System> {
    components.iter().map(|component| &component.system)
}

pub fn systems_mut(components: &mut Components) -> impl Iterator<Item = &mut System> {
    components.iter_mut().map(|component| &mut component.system)
}

fn constraints_mut(components: &mut Components) -> impl Iterator<Item = &mut Constraints> {
    systems_mut(components).map(|system| &mut system.constraints)
}

fn placed<'a, T>(components: &'a Components, first_nodes: &[u32], part: impl Fn(&'a System) -> T) -> Vec<Placed<T>> {
    systems(components).zip(first_nodes).map(|(system, &first)| Placed { first, own: part(system) }).collect()
}

impl Model {
    pub fn new(components: &Components, submission: &mut Submission) -> Self {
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

    pub fn is_of(&self, components: &Components) -> bool {
        self.identities.iter().map(Arc::as_ptr).eq(systems(components).map(|system| Arc::as_ptr(&system.identity)))
    }

    pub fn load(&mut self, plan: &mut Plan, attempt: &Attempt, submission: &mut Submission) {
        let Plan { components, contact_solver, liquid_solver, .. } = plan;
        let stores =
            systems_mut(components).zip(&self.first_nodes).map(|(System { nodes, constraints, .. }, &first)| {
                let may_lead = attempt.method.lead > 0.0 && !constraints.links.must_not_lead(nodes, attempt.duration());
                Placed { first, own: Store { nodes, constraints, may_lead } }
            });
        self.nodes.load(&Vec::from_iter(stores), attempt, submission);
        self.solids.load(constraints_mut(components).map(|own| &mut own.solids), attempt, submission);
        self.weaves.load(systems(components).map(|own| &own.constraints.weaves), attempt, submission);
        self.cells.load(submission);
        self.links.load(constraints_mut(components).map(|own| &mut own.links), attempt.method, submission);
        self.tethers
            .load(&placed(components, &self.first_nodes, |own| (&own.constraints.skin, &own.nodes)), submission);
        self.skins.load(systems(components).map(|own| &own.constraints.skin_contacts), submission);
        self.drift.load(components, attempt, submission);
        self.ledger.open((components, &self.first_nodes), &self.drift, attempt, submission);
        liquid_solver.iter().for_each(|solver| self.liquids.load(solver, components, &self.first_nodes, submission));
        let (kept, island) = (self.contacts.take(), (&**components, &self.first_nodes[..]));
        // Nothing comes of a contact among pins, which is all that a kinematic character has.
        let can_move = systems(components).any(|own| own.nodes.mass > 0.0);
        self.contacts = contact_solver
            .as_deref()
            .filter(|_| can_move)
            .and_then(|solver| ContactsOnGpu::load(kept, solver, island, attempt, submission));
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

    /// Only looks for faces that are crossed.
    pub fn survey(&mut self, _: &Plan, attempt: &Attempt, submission: &mut Submission) {
        let opening = attempt.moment(0);
        submission.begin_kick(attempt, opening);
        self.contacts.iter().for_each(|contacts| contacts.survey(&self.drift, attempt, opening, submission));
    }

    pub fn take_substeps(&mut self, plan: &Plan, attempt: &Attempt, submission: &mut Submission) {
        attempt.moments().for_each(|now| self.substep(plan, attempt, now, submission));
        self.nodes.close(submission);
        self.links.close(submission);
        self.ledger.close(&self.drift, submission);
    }

    /// What shows that an attempt needs the CPU after all.
    pub fn hindrance(&self, results: &Results) -> Option<Hindrance> {
        let is_tangled = self.contacts.as_ref().is_some_and(|contacts| contacts.is_tangled(results));
        let hindrances = [
            (is_tangled, CONTACT_FAILED),
            (self.ledger.was_outrun(results), TOO_FAST),
            (self.liquids.are_crowded(results), "is squeezed"),
        ];
        first_that_holds(hindrances)
    }

    pub fn unload(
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
