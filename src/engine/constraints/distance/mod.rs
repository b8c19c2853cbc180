//! The links of a component: how they are arranged, solved and measured.

mod arrangement;
mod batch;
mod excess;
mod fuse;
#[cfg(feature = "gpu")]
pub mod gpu;
mod graph;
mod mass_scaling;
mod measure;
mod packing;
mod project;
mod resident;
mod ropes;
mod rows;
mod set;
mod spin;
mod springs;
mod strands;
mod strength;
mod swivel;
mod table;
mod weights;
mod winch;

pub use arrangement::Strands;
use batch::{APPLIED, Batch, EDGE, EXCESS, NO_LINK, SIGN, STRENGTH, occupied};
use excess::Excess;
use fuse::Fuse;
use graph::{ColouredGraph, Seat};
use measure::Measure;
use project::Projection;
use set::Sets;
use spin::SpinKeeper;
pub use springs::Purpose;
use springs::{Damping, Elasticity, Viscoelasticity};
use strength::{Snap, is_firm};
use weights::{Reading, Weights};
use winch::Winch;

use super::failure::{Failure, Strength};
use super::stability::SpringRates;
use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::nodes::Nodes;
use crate::engine::simd::{Triple, prefetch};
use crate::engine::step_control::Loading;
use crate::engine::{Executor, Method, Round, SetReading, StepContext, Substep, Sweep, Vector};

/// The strain of some rigid links.
#[derive(Clone, Copy, Debug, Default)]
pub struct Strain {
    pub links: usize,
    pub sum_of_squares: f64,
    /// The largest magnitude.
    pub peak: f64,
}

impl Strain {
    fn add(&mut self, magnitude: f64) {
        self.links += 1;
        self.sum_of_squares += magnitude * magnitude;
        self.peak = self.peak.max(magnitude);
    }

    pub fn rms(self) -> f64 {
        (self.sum_of_squares / self.links.max(1) as f64).sqrt()
    }
}

/// The site has the links themselves.
#[derive(Default)]
pub struct Description {
    /// The springs that can snap, in order, each with its place among the links.
    pub strengths: Vec<(usize, Strength)>,
    /// That of all its springs together.
    pub purpose: Purpose,
    /// Whether it has a sheet that can tear.
    pub tears: bool,
}

#[derive(Clone)]
pub struct Links {
    rigid: ColouredGraph,
    springs: ColouredGraph,
    damped: bool,
    /// Whether the springs are always projected, and the tolerance bounds their stretch beyond what their tension gives.
    is_stiff: bool,
    pub excess: Excess,
    /// Of a substep in the present attempt, in s.
    duration: f64,
    /// Whether any rigid link has a strength.
    breakable: bool,
    tears: bool,
    /// How many are solved here.
    solved: usize,
    spin: SpinKeeper,
    /// Of the rigid ones or else of stiff springs, if either take any.
    sets: Option<Sets>,
    weights: Weights,
    /// In order of link.
    winches: Vec<Winch>,
    fuses: Vec<Fuse>,
    rates: SpringRates,
    /// The group of each link.
    groups: Vec<u32>,
    /// Of each group, at the last measurement.
    pub strains: Vec<Strain>,
    /// The largest magnitude of strain in a rigid link, at the last measurement.
    pub peak_strain: f64,
    /// In J, at the last measurement.
    elastic_energy: f64,
}

impl Links {
    pub fn count(&self) -> usize {
        self.groups.len()
    }

    pub fn has_rigid(&self) -> bool {
        self.rigid.colour_count() > 0
    }

    /// Whether what may break is projected. `are_threads_stiff` is of the weaves that its links gauge.
    pub fn may_break_by_error(&self, are_threads_stiff: bool) -> bool {
        self.breakable || self.tears && (self.is_stiff || are_threads_stiff)
    }

    /// Whether a weight hangs on a light rope of them.
    pub fn have_loaded_rope(&self) -> bool {
        !self.weights.is_empty()
    }

    /// Whether any are projected at every length of substep.
    pub fn are_projected(&self) -> bool {
        self.has_rigid() || self.is_stiff
    }

    /// Whether the dampers can be plain forces beside their springs. They would take a winch's work for stretching.
    fn are_damped_in_one_pass(&self, kick: &Kick) -> bool {
        let are_forces = !kick.method.project_springs && !self.is_stiff;
        self.damped && are_forces && !self.are_winding() && self.rates.can_follow_dampers(kick.substep.duration.into())
    }

    /// Whether the rigid ones have a set, in the present attempt.
    fn have_set(&self) -> bool {
        self.sets.as_ref().is_some_and(|sets| sets.hysteresis.is_some() && !sets.are_springs)
    }

    /// With the links that they are of.
    fn sets_mut(&mut self) -> Option<(&mut Sets, &mut ColouredGraph)> {
        let sets = self.sets.as_mut()?;
        let graph = if sets.are_springs { &mut self.springs } else { &mut self.rigid };
        Some((sets, graph))
    }

    /// As in a [`SetReading`], at the last measurement.
    fn settable_error(&self) -> f64 {
        let of = |sets: &Sets| worst_rms(if sets.are_springs { &self.excess.strains } else { &self.strains });
        self.sets.as_ref().map_or(0.0, of)
    }

    /// Where other kinds have the masses of its ropes built in.
    pub fn keep_true_masses(&mut self) {
        self.weights.keep_true_masses();
    }

    /// Whether a sweep back differs from a sweep forward.
    pub fn order_matters(&self) -> bool {
        self.rigid.colour_count() > 1 || self.is_stiff && self.springs.colour_count() > 1
    }

    /// Visits each of its links with its impulse over the last frame, in N·s, in no set order.
    pub fn visit_impulses(&self, mut visit: impl FnMut(usize, f64)) {
        for (graph, elastic) in [(&self.rigid, false), (&self.springs, true)] {
            for batch in graph.batches() {
                for (slot, link) in occupied(batch) {
                    visit(link, f64::from(batch.last_impulses[slot]) * impulse_unit(batch, slot, elastic));
                }
            }
        }
    }

    /// The inverse of [`Links::visit_impulses`].
    pub fn restore_impulses(&mut self, impulse: impl Fn(usize) -> f64) {
        for (graph, elastic) in [(&mut self.rigid, false), (&mut self.springs, true)] {
            for batch in graph.batches_mut() {
                for slot in 0..batch.links.len() {
                    let unit = impulse_unit(batch, slot, elastic);
                    if batch.links[slot] != NO_LINK && unit > 0.0 {
                        batch.last_impulses[slot] = (impulse(batch.links[slot] as usize) / unit) as f32;
                    }
                }
            }
        }
    }
}

impl Constraint for Links {
    type Description = Description;

    fn build(Description { strengths, purpose, tears }: Description, site: &Site) -> Self {
        let Site { nodes, number, links, link_groups, strands, width, .. } = *site;
        let mut strains = vec![Strain::default(); site.group_count];
        for &link in &strands.rigid.links {
            strains[link_groups[link as usize] as usize].links += 1;
        }
        let springs = || strands.springs.links.iter().map(|&link| &links[link as usize]);
        let mut rigid = ColouredGraph::new(&strands.rigid.colours, links, link_groups, number, width);
        let mut spring_graph = ColouredGraph::new(&strands.springs.colours, links, link_groups, number, width);
        let rates = SpringRates::new(nodes, springs());
        let is_stiff = rates.substeps_to_follow(1.0) > purpose.most_explicit_rate();
        // A lone colour is solved exactly, and only pins hold a weight up.
        let takes_set = |graph: &ColouredGraph| graph.colour_count() > 1 && site.has_pins();
        let sets = if takes_set(&rigid) {
            Some(Sets::new(&mut rigid, false, site))
        } else {
            // A weight soon brings the substeps near to those that would follow a softer spring. A sheet that tears is held too
            // strictly for its error to throw anything.
            let is_very_stiff = rates.substeps_to_follow(1.0) > Purpose::Material.most_explicit_rate();
            (is_stiff && is_very_stiff && !tears && takes_set(&spring_graph))
                .then(|| Sets::new(&mut spring_graph, true, site))
        };
        Self {
            sets,
            is_stiff,
            tears,
            excess: Excess::new(if is_stiff { site.group_count } else { 0 }),
            duration: 0.0,
            rigid,
            fuses: fuse::fit(&spring_graph, &strengths),
            springs: spring_graph,
            damped: springs().any(|link| link.damping > 0.0),
            breakable: links.iter().any(|link| link.strength.is_finite()),
            solved: strands.rigid.links.len() + strands.springs.links.len(),
            spin: SpinKeeper::new(site),
            weights: Weights::new(site),
            winches: Vec::new(),
            rates,
            groups: link_groups.to_vec(),
            strains,
            peak_strain: 0.0,
            elastic_energy: 0.0,
        }
    }

    fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    fn cost(&self) -> usize {
        self.solved + self.fuses.len()
    }

    fn reach(&self) -> usize {
        self.rigid.reach().max(self.springs.reach())
    }

    fn prefetch(&self) {
        self.rigid.prefetch();
        self.springs.prefetch();
        prefetch(&self.strains[..]);
    }

    fn measure(&mut self, positions: &[Vector], progress: f64, executor: Executor) {
        self.set_rest_lengths(progress);
        if progress == 0.0 {
            self.mend_fuses();
            self.rigid.batches_mut().for_each(Batch::mend);
        }
        for (graph, elastic) in [(&mut self.rigid, false), (&mut self.springs, true)] {
            graph.for_each(executor, |batch, nodes| {
                batch.totals = executor.vectors.run(batch.width, Measure { batch, nodes, positions, elastic });
            });
        }
        self.elastic_energy = 0.5 * self.springs.batches().fold(0.0, add_squares);
        self.strains.iter_mut().for_each(|strain| *strain = Strain { links: strain.links, ..Strain::default() });
        for batch in self.rigid.batches() {
            if let Some(group) = batch.group {
                let all = &mut self.strains[group as usize];
                all.sum_of_squares = add_squares(all.sum_of_squares, batch);
                all.peak = all.peak.max(batch.totals.peak_strain.into());
                continue;
            }
            for (slot, link) in occupied(batch) {
                let (all, strain) = (&mut self.strains[self.groups[link] as usize], f64::from(strain_in(batch, slot)));
                let is_error = !batch.breakable || is_firm(batch.law.get(slot, APPLIED), batch.law.get(slot, STRENGTH));
                all.sum_of_squares += if is_error { strain * strain } else { 0.0 };
                all.peak = all.peak.max(strain.abs());
            }
        }
        self.weights.measure(self.rigid.batches().flat_map(readings_in), progress > 0.0);
        if self.is_stiff && progress > 0.0 {
            self.excess.measure(&self.springs, &self.groups, self.duration);
        }
        self.peak_strain = self.strains.iter().map(|strain| strain.peak).fold(0.0, f64::max);
    }

    /// In fewer, springs are projected.
    fn stable_substeps(&self, seconds: f64) -> f64 {
        if self.is_stiff { 0.0 } else { self.rates.substeps_to_follow(seconds) }
    }

    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut Demands) {
        if !self.is_stiff {
            demands.at_least(self.rates.substeps_to_show(usual.settings.seconds));
        }
        demands.peak_strain = demands.peak_strain.max(self.peak_strain);
        if self.have_loaded_rope() {
            demands.expect(Loading::Returning);
        }
    }

    fn read_set(&self) -> Option<SetReading> {
        self.sets.as_ref().map(Sets::read)
    }

    fn prepare(&mut self, nodes: &mut Nodes, duration: f64, context: &StepContext, outcome: &mut Outcome) {
        self.duration = duration;
        self.weights.prepare(nodes, duration, context);
        self.spin.prepare(self.order_matters(), context.gravity);
        self.sets.iter_mut().for_each(|sets| sets.hysteresis = None);
        outcome.driven |= self.are_winding();
    }

    fn damp(&mut self, kick: &mut Kick) {
        if !self.winches.is_empty() {
            self.wind(kick.substep, kick.time, kick.context.settings.seconds);
        }
        self.arm_fuses();
        // Like a winch, a set changes their excess before they are projected, so they cannot have both.
        let hysteresis = kick.method.hysteresis.filter(|_| !self.are_winding());
        if let Some(((sets, graph), hysteresis)) = self.sets_mut().zip(hysteresis) {
            sets.take(graph, hysteresis, kick);
        }
        if self.breakable {
            let kernel = Snap { time: kick.time, have_set: self.have_set() };
            self.rigid.sweep(kick.context.executor, Sweep::Forward, &mut kick.nodes.state, kernel);
        }
        if self.damped && (kick.substep.opens() || !self.are_damped_in_one_pass(kick)) {
            self.springs.sweep(kick.context.executor, Sweep::Forward, &mut kick.nodes.state, Damping(kick.substep));
        }
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        if kick.method.project_springs || self.is_stiff {
            self.springs.for_each(kick.context.executor, |batch, _| batch.law.clear(APPLIED));
            self.note_dampers(kick);
        } else {
            let (is_one_pass, executor, state) =
                (self.are_damped_in_one_pass(kick), kick.context.executor, &mut kick.nodes.state);
            if is_one_pass {
                self.springs.sweep(executor, Sweep::Forward, state, Viscoelasticity(kick.substep));
            } else {
                self.springs.sweep(executor, Sweep::Forward, state, Elasticity(kick.substep));
            }
            self.blow_fuses(kick);
        }
    }

    fn project(&mut self, kick: &mut Kick, round: Round) {
        let Method { sweep, lead, regularisation, anchored_regularisation, project_springs, .. } = kick.method;
        let (executor, substep) = (kick.context.executor, kick.substep);
        let (vectors, is_loading) = (executor.vectors, round != Round::Relaxing);
        if project_springs || self.is_stiff && is_loading {
            let sweep = if self.is_stiff { sweep } else { Sweep::Symmetric };
            // Springs have compliance, and need regularising only where that is asked for to be safe.
            let regularisation = regularisation * regularisation;
            let kernel =
                Projection::<true> { substep, vectors, lead, regularisation, anchored_regularisation, is_loading };
            loop {
                let load = self.springs.sweep(executor, sweep, &mut kick.nodes.state, kernel);
                if !self.blow_worst_fuse(kick) {
                    kick.outcome.load = kick.outcome.load.max(load);
                    break;
                }
            }
        }
        // What is forgiven is then in the set.
        let substep = if self.have_set() { Substep { forgiven: 0.0, ..substep } } else { substep };
        let kernel =
            Projection::<false> { substep, vectors, lead, regularisation, anchored_regularisation, is_loading };
        let leads = lead > 0.0 && is_loading && self.has_rigid();
        let mut project = |nodes: &mut Nodes| self.rigid.sweep(executor, sweep, &mut nodes.state, kernel);
        let load = if leads { self.spin.around(kick.nodes, substep.duration, project) } else { project(kick.nodes) };
        kick.outcome.load = kick.outcome.load.max(load);
    }

    fn conclude(&self, nodes: &Nodes, outcome: &mut Outcome, errors: &mut [f64]) {
        outcome.energy.elastic += self.elastic_energy(&[]);
        outcome.hazard = outcome.hazard.max(self.weights.hazard(nodes));
        outcome.settable_error = outcome.settable_error.max(self.settable_error());
        for (error, strain) in errors.iter_mut().zip(&self.excess.strains) {
            *error = error.max(strain.rms());
        }
        errors.iter_mut().zip(&self.strains).for_each(|(error, strain)| *error = error.max(strain.rms()));
    }

    fn commit(&mut self, _: &Nodes) {
        self.stop_winding(true);
        self.commit_fuses();
        self.weights.commit();
        let (duration, error) = (self.duration, self.settable_error());
        self.sets_mut().into_iter().for_each(|(sets, graph)| sets.commit(graph, duration, error));
    }

    fn take_failures(&mut self, tell: &mut dyn FnMut(Failure)) {
        let broken = self.rigid.batches().flat_map(|batch| &batch.broken).map(|broken| Failure::Broke(broken.1));
        self.blown().chain(broken).for_each(tell);
    }

    fn abandon(&mut self, _: &Nodes) {
        self.stop_winding(false);
        self.weights.abandon();
    }

    fn elastic_energy(&self, _: &[Vector]) -> f64 {
        if self.is_stiff { self.excess.energy } else { self.elastic_energy }
    }

    fn warm_start(&self) -> Vec<f32> {
        let energy = self.is_stiff.then_some(self.excess.energy as f32);
        let graph = |sets: &Sets| if sets.are_springs { &self.springs } else { &self.rigid };
        let sets = self.sets.iter().flat_map(|sets| sets.save(graph(sets), self.count()));
        energy.into_iter().chain(self.weights.warm_start()).chain(sets).collect()
    }

    fn set_warm_start(&mut self, numbers: &[f32]) {
        let (energy, rest) = numbers.split_at(numbers.len().min(self.is_stiff.into()));
        self.excess.energy = energy.first().map_or(0.0, |&energy| energy.into());
        let (of_weights, of_sets) = rest.split_at(rest.len().min(self.weights.warm_start().count()));
        self.weights.set_warm_start(of_weights);
        let count = self.count();
        self.sets_mut().into_iter().for_each(|(sets, graph)| sets.restore(graph, count, of_sets));
    }

    fn add_reactions(&self, nodes: &Nodes, seconds: f64, impulses: &mut [Vector]) {
        for (graph, elastic) in [(&self.rigid, false), (&self.springs, true)] {
            graph.visit_seats(|_, Seat { slot, .. }, batch, ends| {
                let impulse = f64::from(batch.last_impulses[slot]) * impulse_unit(batch, slot, elastic);
                add_pull(ends, impulse, nodes, seconds, impulses);
            });
        }
    }
}

/// If a link has a pin: adds to its ends' `impulses` its own in the last frame, of `seconds`, along its direction midway through that.
pub fn add_pull([a, b]: [usize; 2], impulse: f64, nodes: &Nodes, seconds: f64, impulses: &mut [Vector]) {
    if nodes.masses[a] == 0.0 || nodes.masses[b] == 0.0 {
        let midway = |node: usize| nodes.now.positions[node] - nodes.now.velocities[node] * (0.5 * seconds);
        let along = (midway(b) - midway(a)).try_normalize(0.0).unwrap_or_default();
        impulses[a] += along * impulse;
        impulses[b] -= along * impulse;
    }
}

fn worst_rms(strains: &[Strain]) -> f64 {
    strains.iter().map(|strain| strain.rms()).fold(0.0, f64::max)
}

fn add_squares(sum: f64, batch: &Batch) -> f64 {
    batch.totals.squares[..batch.width].iter().fold(sum, |sum, &lane| sum + f64::from(lane))
}

fn length_in(batch: &Batch, slot: usize) -> f32 {
    let part = |axis| batch.state.get(slot, EDGE + axis);
    Triple(part(0), part(1), part(2)).norm()
}

fn strain_in(batch: &Batch, slot: usize) -> f32 {
    if batch.breakable && batch.law.get(slot, STRENGTH) == 0.0 {
        return 0.0;
    }
    let rest_length = batch.rest_lengths[slot] as f32;
    let stretch = batch::stretch((), batch.state.get(slot, EXCESS), length_in(batch, slot), rest_length);
    let sign = if batch.plain_rods { 0.0 } else { batch.law.get(slot, SIGN) };
    measure::strain((), batch::one_sided((), stretch, sign), rest_length)
}

fn readings_in(batch: &Batch) -> impl Iterator<Item = Reading> {
    occupied(batch).map(move |(slot, link)| Reading {
        link,
        strain: strain_in(batch, slot).into(),
        impulse: f64::from(batch.last_impulses[slot]) * impulse_unit(batch, slot, false),
    })
}

/// N·s per unit of [`batch::IMPULSE`].
fn impulse_unit(batch: &Batch, slot: usize, elastic: bool) -> f64 {
    if elastic { 1.0 } else { length_in(batch, slot).into() }
}
