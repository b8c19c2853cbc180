//! Components that may touch in the coming frame, and so take it together, in the same substeps.
//! Most islands are of one.

mod colliders;
mod governor;
mod rest;

use super::accelerator::{Accelerator, CONTACT_FAILED, IN_COMPANY, Plan};
use super::pressing;
use crate::engine::collision::Tally;
use crate::engine::component::{Lookahead, Pass, Prepared, Report};
use crate::engine::constraints::Outcome;
use crate::engine::contact::ContactSolver;
use crate::engine::energy::Budget;
use crate::engine::liquid::LiquidSolver;
use crate::engine::step_control::{ErrorEstimate, Repeatable, StepBounds, StepController};
use crate::engine::{
    Chunks, Component, Executor, Hindrance, Method, NODES_IN_A_RUN, Party, Settings, Shortfall, StepContext, Substep,
};

/// No jam strains a body by this much, as an RMS.
const BURST_STRAIN: f64 = 10.0;

/// Where a body may hit another, or a collider between its nodes, a frame takes at least this many substeps, which times a bounce to within 2 ms.
const CONTACT_SUBSTEPS: f64 = 8.0;

/// Multiplies the tolerance near a collider that gives way. Links that are stiffened while they are strained would throw it
/// back with more energy than it brought, and no budget watches it.
const STRICTNESS: f64 = 0.1;

/// A thread takes this many components at a time, if there are many.
const COMPONENTS_IN_A_RUN: usize = 4;

struct Island<'a> {
    components: &'a mut [Box<Component>],
    context: &'a StepContext<'a>,
    /// `None` if nodes against solid colliders are all the contact that there can be.
    contact_solver: Option<&'a mut ContactSolver>,
    liquid_solver: Option<&'a mut LiquidSolver>,
    /// What takes the substeps in place of the CPU, until it is hindered.
    accelerator: Option<&'a dyn Accelerator>,
    /// Why it does not, for the components that have no reason of their own.
    hindrance: Option<Hindrance>,
    /// Whether a collider that gives way is within reach.
    gives: bool,
    budget: Budget,
    /// In kg.
    mass: f64,
    /// In all attempts so far.
    substeps_tried: u32,
    /// Of the last attempt.
    outcome: Outcome,
}

/// Works out the components' coming frame, without yet making it the present. Does nothing if they
/// are all calm, or if it was worked out for this same island.
pub fn prepare(components: &mut [Box<Component>], accelerator: Option<&dyn Accelerator>, context: &StepContext) {
    if components.iter().all(|component| component.is_calm()) {
        return;
    }
    let (size, mut changed) = (components.len(), false);
    for component in components.iter_mut() {
        changed |= component.system.find_colliders(context)
            || component.prepared.is_none_or(|prepared| prepared.island_size != Some(size));
        component.hindrance = accelerator.and_then(|own| own.hindrance(component, size > 1, context));
    }
    let is_hindered = components.iter().any(|component| component.hindrance.is_some());
    let was_accelerated = components[0].prepared.is_some_and(|prepared| prepared.report.is_accelerated);
    if !(changed || is_hindered && was_accelerated) {
        return;
    }
    components.iter_mut().for_each(|component| component.system.spare_self_collision());
    let mut substeps_tried = 0;
    loop {
        work_out(components, accelerator, substeps_tried, context);
        let mut has_folded = false;
        for component in components.iter_mut() {
            has_folded |= component.system.restore_self_collision();
        }
        if !has_folded {
            return;
        }
        substeps_tried = components[0].prepared.map_or(0, |prepared| prepared.report.substeps_tried);
    }
}

/// Prepares the frame, on which so many substeps have been spent in vain.
fn work_out(
    components: &mut [Box<Component>],
    accelerator: Option<&dyn Accelerator>,
    substeps_tried: u32,
    context: &StepContext,
) {
    let is_hindered = components.iter().any(|component| component.hindrance.is_some());
    let bodies = || components.iter().flat_map(|component| &component.system.bodies);
    let needs_contacts = may_meet_others(components) || bodies().any(|body| body.may_touch_itself());
    let has_liquids = bodies().any(|body| body.liquid.is_some());
    let mut contact_solver = needs_contacts.then(|| components[0].contact_solver.take().unwrap_or_default());
    let mut liquid_solver = has_liquids.then(|| components[0].liquid_solver.take().unwrap_or_default());
    let island = Island::new(components, contact_solver.as_deref_mut(), liquid_solver.as_deref_mut(), context);
    Island {
        accelerator: accelerator.filter(|_| !is_hindered),
        hindrance: is_hindered.then_some(IN_COMPANY),
        substeps_tried,
        ..island
    }
    .run();
    if contact_solver.is_some() {
        components[0].contact_solver = contact_solver;
    }
    if liquid_solver.is_some() {
        components[0].liquid_solver = liquid_solver;
    }
}

/// Whether a body that is no liquid may hit another, or a collider in a way that the nodes' own pass would miss.
fn may_meet_others(components: &[Box<Component>]) -> bool {
    let has_a_mesh = |component: &Component| component.system.bodies.iter().any(|body| body.mesh.is_some());
    components.iter().filter(|component| has_a_mesh(component)).nth(1).is_some()
        || components.iter().any(|component| component.system.swept.meets_others)
}

/// Visits the components. A large one has the whole team for its own loops, and the rest are shared out.
pub fn each(components: &mut [Box<Component>], pass: Pass, executor: Executor, visit: impl Fn(&mut Component) + Sync) {
    let is_large = |component: &Component| component.system.nodes.count >= 4 * NODES_IN_A_RUN;
    let lookahead = Lookahead::new(pass, components.len());
    if executor.team_size() == 1 {
        return lookahead.visit(components, visit);
    }
    components.iter_mut().filter(|component| is_large(component)).for_each(|component| visit(component));
    executor.for_each(Chunks(components, COMPONENTS_IN_A_RUN), |run| {
        lookahead.visit(run, |component| {
            if !is_large(component) {
                visit(component);
            }
        });
    });
}

impl<'a> Island<'a> {
    fn new(
        components: &'a mut [Box<Component>],
        contact_solver: Option<&'a mut ContactSolver>,
        liquid_solver: Option<&'a mut LiquidSolver>,
        context: &'a StepContext,
    ) -> Self {
        let (mut budget, mut mass) = (Budget::default(), 0.0);
        for Component { system, warm_start, next_warm_start, prepared, .. } in
            components.iter_mut().map(|component| &mut **component)
        {
            if prepared.is_some() {
                system.measure(context.executor);
            }
            next_warm_start.excused.clone_from(&warm_start.excused);
            let energy = || system.energy(context.gravity);
            budget = budget.and(warm_start.budget.unwrap_or_else(|| Budget::new(energy())));
            mass += system.nodes.mass;
        }
        components.iter_mut().for_each(|component| component.colliders.clear());
        let mut giving = context.movers().filter(|collider| collider.mass.is_some());
        let gives = giving
            .any(|collider| components.iter().any(|component| collider.may_enter(&component.system.swept.bounds)));
        Self {
            components,
            context,
            contact_solver,
            liquid_solver,
            accelerator: None,
            hindrance: None,
            gives,
            budget,
            mass,
            substeps_tried: 0,
            outcome: Outcome::default(),
        }
    }

    /// Attempts the frame until it is good. Returns the controller as that leaves it, the substeps, and what fell short.
    fn search(&mut self) -> (StepController, u32, Option<Shortfall>) {
        let settings = self.context.settings;
        let rates = self
            .accelerator
            .iter()
            .flat_map(|own| self.components.iter().map(|component| own.least_rate(component, self.context)));
        let has_company = may_meet_others(self.components);
        let for_contact = if has_company { CONTACT_SUBSTEPS } else { 0.0 };
        let accurate = rates.map(|rate| rate * settings.seconds / settings.share).fold(for_contact, f64::max);
        let is_pressed = pressing::in_last_frame(self.components);
        let least = StepBounds { accurate, is_pressed, ..StepBounds::default() };
        let bounds = self
            .components
            .iter()
            .map(|component| component.step_bounds(has_company, self.context))
            .fold(least, StepBounds::and);
        let mut controller = self
            .components
            .iter()
            .map(|component| component.warm_start.controller)
            .reduce(StepController::and)
            .unwrap_or_default();
        let tolerance = settings.tolerance * if self.gives { STRICTNESS } else { 1.0 };
        let loosest = self.components.iter().map(|component| component.loosest_tolerance(settings.tolerance));
        let tolerance = loosest.fold(tolerance, f64::min);
        let (substeps, shortfall) = controller.run(self, bounds, &Settings { tolerance, ..*settings });
        if self.accelerator.is_some() && self.contact_solver.as_ref().is_some_and(|solver| solver.summary.forced) {
            self.leave_to_cpu(CONTACT_FAILED);
            for component in self.components.iter_mut() {
                component.next_warm_start.excused.clone_from(&component.warm_start.excused);
            }
            return self.search();
        }
        (controller, substeps, shortfall)
    }

    fn leave_to_cpu(&mut self, hindrance: Hindrance) {
        if self.accelerator.take().is_some() {
            self.hindrance = Some(hindrance);
        }
    }

    fn run(mut self) {
        let settings = self.context.settings;
        let (controller, substeps, shortfall) = self.search();
        let governed_energy = self.govern();
        self.budget.settle(self.outcome.energy, (!self.outcome.driven).then_some(self.outcome.work), settings.seconds);
        self.note_touches();
        self.note_rest();

        let size = self.components.len();
        for component in self.components {
            let share = if self.mass > 0.0 { component.system.nodes.mass / self.mass } else { 0.0 };
            component.next_warm_start.budget = Some(self.budget.part(component.system.outcome.energy, share));
            component.next_warm_start.controller = controller;
            let softened = component.system.outcome.is_softened
                || f64::from(substeps) < component.system.stable_substeps(settings.seconds);
            let stretched = shortfall
                .filter(|&cause| cause == Shortfall::Crushed || component.worst_group().1 > settings.tolerance);
            let squeezed = component.system.constraints.liquids.are_squeezed().then_some(Shortfall::Squeezed);
            let shortfall = softened.then_some(Shortfall::Softened).or(squeezed).or(stretched);
            let report = Report {
                substeps,
                substeps_tried: self.substeps_tried,
                shortfall,
                governed_energy: governed_energy * share,
                is_accelerated: self.accelerator.is_some(),
                hindrance: component.hindrance.or(self.hindrance),
            };
            component.prepared = Some(Prepared {
                report,
                island_size: Some(size),
                overran: component.system.widen_bounds(self.context.executor),
            });
        }
    }

    /// Starts an attempt.
    fn open(&mut self, substeps: u32, method: Method) {
        let (context, duration) = (self.context, self.context.settings.seconds / f64::from(substeps));
        let (is_retry, is_accelerated) = (self.substeps_tried > 0, self.accelerator.is_some());
        each(self.components, Pass::Frame, context.executor, |component| {
            if is_retry {
                component.system.measure(context.executor);
            }
            component.system.open(method, duration, context);
            if !is_accelerated {
                component.system.open_accounts(context);
            }
            component.tallies.clear();
        });
        self.substeps_tried += substeps;
        if let Some(contact_solver) = &mut self.contact_solver {
            contact_solver.open(self.components, context);
        }
        if let Some(liquid_solver) = &mut self.liquid_solver {
            liquid_solver.open(self.components, duration, context);
        }
    }

    /// Ends an attempt, and measures it.
    fn conclude(&mut self) -> ErrorEstimate {
        let (settings, mut peak_strain, mut overlap) = (self.context.settings, 0.0_f64, 0.0);
        let (mut is_forced, mut is_tangled) = (false, false);
        self.outcome = Outcome::default();
        if let Some(contact_solver) = &mut self.contact_solver {
            contact_solver.close(self.components);
            contact_solver.tallies().for_each(|(component, tally)| self.components[component].tallies.push(tally));
            let summary = contact_solver.summary;
            self.outcome = Outcome {
                work: summary.work,
                held: summary.touched,
                driven: summary.driven,
                pushed: summary.driven,
                ..self.outcome
            };
            overlap = summary.excess;
            (is_forced, is_tangled) = (summary.forced, summary.tangled);
        }
        self.conclude_liquids();
        each(self.components, Pass::Frame, self.context.executor, |component| component.system.close(self.context));
        for system in self.components.iter_mut().map(|component| &mut component.system) {
            if system.outcome.is_softened
                || f64::from(settings.most_substeps()) < system.stable_substeps(settings.seconds)
            {
                // Springs that are too stiff to follow do not hold the energy that their stretch suggests.
                system.outcome.energy.elastic = 0.0;
            }
            self.outcome = self.outcome.and(system.outcome);
            peak_strain = peak_strain.max(system.constraints.links.peak_strain);
        }
        let load = self.outcome.load;
        let gain =
            if self.outcome.is_finite() { self.overdraft().unwrap_or(f64::from(load) - 1.0) } else { f64::INFINITY };
        let is_troubled = is_forced || self.excess(settings.tolerance).max(overlap).max(load.into()) > 1.0;
        let is_clamped = is_troubled && self.outcome.pushed && self.is_clamped();
        let Outcome { is_filter_lost, hazard, settable_error, .. } = self.outcome;
        let is_pressed = pressing::in_attempt(self.components, settings.seconds);
        ErrorEstimate {
            gain,
            has_burst: gain > 0.0 && self.excess(BURST_STRAIN) > 1.0,
            is_filter_lost,
            load,
            hazard,
            peak_strain,
            overlap,
            is_forced,
            is_tangled,
            is_clamped,
            is_pressed,
            settable_error,
        }
    }

    fn conclude_liquids(&mut self) {
        let Some(solver) = &self.liquid_solver else { return };
        let mut outcome = Outcome { work: solver.summary.work, load: solver.summary.load, ..Outcome::default() };
        for (component, tally) in solver.tallies() {
            self.components[component].tallies.push(tally);
            if let Party::Collider(index) = tally.other {
                outcome.held = true;
                outcome.driven |= self.context.colliders[index as usize].moves();
            }
        }
        for (pool, &compression) in solver.compressions() {
            let liquids = &mut self.components[pool.component].system.constraints.liquids;
            liquids.of_body(pool.body).into_iter().for_each(|liquid| liquid.tried = compression);
        }
        self.outcome = self.outcome.and(outcome);
    }

    fn note_touches(&mut self) {
        for Component { system, warm_start, next_warm_start, tallies, .. } in
            self.components.iter_mut().map(|component| &mut **component)
        {
            system.nearby.tally(system.nodes.inertias(), &system.bodies, self.context.colliders, tallies);
            system.constraints.skin_contacts.tally(&system.nodes, &system.bodies, tallies);
            Tally::total(tallies, self.context.settings.seconds, &warm_start.touches, &mut next_warm_start.touches);
        }
    }
}

impl Repeatable for Island<'_> {
    fn attempt(&mut self, substeps: u32, method: Method) -> ErrorEstimate {
        let (context, seconds) = (self.context, self.context.settings.seconds);
        if method.is_crushed {
            self.leave_to_cpu(CONTACT_FAILED);
        }
        let has_contact = self.contact_solver.is_some();
        self.open(substeps, Method { has_contact, ..method });
        let last_duration =
            self.components.iter().map(|component| component.warm_start.controller.last_duration).fold(0.0, f64::max);
        if let Some(accelerator) = self.accelerator {
            let (contact_solver, liquid_solver) =
                (self.contact_solver.as_deref_mut(), self.liquid_solver.as_deref_mut());
            let plan =
                Plan { components: self.components, contact_solver, liquid_solver, substeps, method, last_duration };
            match accelerator.run(plan, context) {
                Ok(()) => return self.conclude(),
                Err(hindrance) => self.leave_to_cpu(hindrance),
            }
            each(self.components, Pass::Frame, context.executor, |component| component.system.open_accounts(context));
        }
        let mut own = std::mem::take(&mut self.components[0].colliders);
        own.clear();
        own.extend_from_slice(if self.gives { context.colliders } else { &[] });
        self.push_back(&mut own, seconds);
        for index in 0..=substeps {
            let context = &StepContext { colliders: if self.gives { &own } else { context.colliders }, ..*context };
            let time = seconds * f64::from(index) / f64::from(substeps);
            let substep = Substep::new(seconds, substeps, index, last_duration);
            each(self.components, Pass::Kick, context.executor, |component| {
                component.system.kick(substep, time, context)
            });
            if let Some(liquid_solver) = &mut self.liquid_solver {
                liquid_solver.solve(self.components, substep, time, context);
            }
            if let Some(contact_solver) = &mut self.contact_solver {
                contact_solver.solve(self.components, substep, time, context);
            }
            if let Some(liquid_solver) = &mut self.liquid_solver {
                liquid_solver.end_contact(self.components, substep, time, context);
            }
            each(self.components, Pass::Drift, context.executor, |component| {
                if has_contact {
                    component.system.end_contact(substep, time, context);
                }
                component.system.drift(substep, time, context);
            });
            // What is about to be crushed would be redone anyway, and the rest of this attempt would be very slow.
            let is_forced = self.contact_solver.as_ref().is_some_and(|solver| solver.summary.forced);
            if is_forced && method.may_give_up && self.is_clamped() {
                self.components[0].colliders = own;
                return ErrorEstimate { is_forced, is_clamped: true, ..ErrorEstimate::default() };
            }
            self.push_back(&mut own, (seconds - time - 0.5 * f64::from(substep.duration)).max(0.0));
        }
        self.components[0].colliders = own;
        self.conclude()
    }

    fn errors(&mut self) -> impl Iterator<Item = (f64, &mut f64)> {
        let components = self.components.iter_mut().map(|component| &mut **component);
        components
            .flat_map(|component| component.system.errors.iter().copied().zip(&mut component.next_warm_start.excused))
    }
}
