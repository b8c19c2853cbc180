//! Islands that may touch in the coming frame, and so take it together, in the same substeps.
//! Most crowds are of one.

use rayon::prelude::*;

use super::collide::{Pairing, Tally};
use super::island::{Budget, Energy, Needs, Outcome, Pace, Prepared, Repeatable, Report, Trial};
use super::links::Method;
use super::{Collider, Crew, Island, Party, Settings, Shortfall, Substep, Surroundings, Vector};

/// With pairs, a frame takes at least this many substeps, which times a bounce to within 2 ms.
const CONTACT_SUBSTEPS: f64 = 8.0;

/// Multiplies the tolerance near a collider that gives way. Links that are stiffened while they are strained would throw it
/// back with more energy than it brought, and no budget watches it.
const STRICTNESS: f64 = 0.1;

/// Fewer than this are done before another thread could start on them.
const ISLANDS_FOR_A_THREAD: usize = 32;

struct Crowd<'a> {
    islands: &'a mut [Box<Island>],
    around: &'a Surroundings<'a>,
    /// `None` if nodes against solid colliders are all the contact that there can be.
    pairing: Option<&'a mut Pairing>,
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

/// Works out the islands' coming frame, without yet making it the present. Does nothing if they
/// are all calm, or if it was worked out for this same crowd.
pub fn prepare(islands: &mut [Box<Island>], around: &Surroundings) {
    if islands.iter().all(|island| island.is_calm()) {
        return;
    }
    let (size, mut changed) = (islands.len(), false);
    for island in islands.iter_mut() {
        changed |=
            island.system.scout(around) || island.prepared.is_none_or(|prepared| prepared.crowd_size != Some(size));
    }
    if !changed {
        return;
    }
    let paired = size > 1 || islands[0].system.claim.paired;
    let mut pairing = paired.then(|| islands[0].pairing.take().unwrap_or_default());
    Crowd::new(islands, pairing.as_deref_mut(), around).run();
    if pairing.is_some() {
        islands[0].pairing = pairing;
    }
}

/// Visits the islands, on several threads if there are many.
pub fn each(islands: &mut [Box<Island>], crew: Crew, visit: impl Fn(&mut Island) + Sync) {
    if crew.threads > 1 && islands.len() >= 2 * ISLANDS_FOR_A_THREAD {
        islands.par_iter_mut().with_min_len(ISLANDS_FOR_A_THREAD).for_each(|island| visit(island));
    } else {
        islands.iter_mut().for_each(|island| visit(island));
    }
}

impl<'a> Crowd<'a> {
    fn new(islands: &'a mut [Box<Island>], pairing: Option<&'a mut Pairing>, around: &'a Surroundings) -> Self {
        let (mut budget, mut mass) = (Budget::default(), 0.0);
        for Island { system, habits, next_habits, prepared, .. } in islands.iter_mut().map(|island| &mut **island) {
            if prepared.is_some() {
                system.survey(around.crew);
            }
            next_habits.excused.clone_from(&habits.excused);
            let energy = || Energy::of(&system.now, &system.masses, around.gravity, system.elastic_energy());
            budget = budget.and(habits.budget.unwrap_or_else(|| Budget::new(energy())));
            mass += system.mass;
        }
        islands.iter_mut().for_each(|island| island.colliders.clear());
        let mut giving = around.colliders.iter().filter(|collider| collider.mass.is_some());
        let gives = giving.any(|collider| islands.iter().any(|island| collider.may_enter(&island.system.claim.bounds)));
        Self { islands, around, pairing, gives, budget, mass, substeps_tried: 0, outcome: Outcome::default() }
    }

    fn run(mut self) {
        let settings = self.around.settings;
        let least = Needs { accurate: if self.pairing.is_some() { CONTACT_SUBSTEPS } else { 0.0 }, ..Needs::default() };
        let needs = self.islands.iter().map(|island| island.needs(self.around)).fold(least, Needs::and);
        let mut pace = self.islands.iter().map(|island| island.habits.pace).reduce(Pace::and).unwrap_or_default();
        let tolerance = settings.tolerance * if self.gives { STRICTNESS } else { 1.0 };
        let (substeps, shortfall) = pace.run(&mut self, needs, &Settings { tolerance, ..*settings });
        self.keep_within_budget();
        self.budget.settle(self.outcome.energy, (!self.outcome.driven).then_some(self.outcome.work), settings.seconds);
        self.note_touches();
        self.note_rest();

        let size = self.islands.len();
        for island in self.islands {
            let share = if self.mass > 0.0 { island.system.mass / self.mass } else { 0.0 };
            island.next_habits.budget = Some(self.budget.part(island.system.frame.outcome.energy, share));
            island.next_habits.pace = pace;
            let softened = f64::from(substeps) < island.system.substeps_to_follow(settings.seconds);
            let stretched = shortfall.filter(|_| island.worst_group().1 > settings.tolerance);
            let shortfall = softened.then_some(Shortfall::Softened).or(stretched);
            let report = Report { substeps, substeps_tried: self.substeps_tried, shortfall };
            island.prepared = Some(Prepared { report, crowd_size: Some(size), overran: island.system.widen_claim() });
        }
    }

    /// Has each collider that has a mass move as if it had set out with all that the crowd gives it in the frame. That is the
    /// backward Euler method, so its owner can integrate it to the same place. For the `time_left`, in s, the last frame's force is
    /// expected, so that one at rest stays still.
    fn push_back(&self, colliders: &mut [Collider], time_left: f64) {
        let seconds = self.around.settings.seconds;
        for ((collider, planned), index) in colliders.iter_mut().zip(self.around.colliders).zip(0..) {
            let (Some(mass), party) = (collider.mass, Party::Collider(index)) else { continue };
            let on_nodes =
                self.islands.iter().map(|island| island.system.nearby.impulse_of(index, &island.system.masses));
            let tallies = self.pairing.iter().flat_map(|pairing| pairing.tallies()).map(|(_, tally)| tally);
            let given: Vector = on_nodes.chain(tallies.filter(|own| own.other == party).map(|own| own.impulse)).sum();
            let touches = self.islands.iter().flat_map(|island| island.touches()).filter(|touch| touch.other == party);
            let expected = touches
                .map(|touch| touch.force)
                .sum::<Vector>()
                .cap_magnitude(mass * planned.velocity.norm() / seconds);
            collider.deflect(planned.velocity - (given + expected * time_left) / mass, seconds);
        }
    }

    /// Ends an attempt, and measures it.
    fn conclude(&mut self) -> Trial {
        let (settings, mut peak_strain, mut overlap) = (self.around.settings, 0.0_f64, 0.0);
        self.outcome = Outcome::default();
        if let Some(pairing) = &mut self.pairing {
            pairing.close(self.islands);
            pairing.tallies().for_each(|(island, tally)| self.islands[island].tallies.push(tally));
            let summary = pairing.summary;
            self.outcome =
                Outcome { work: summary.work, held: summary.touched, driven: summary.driven, ..self.outcome };
            overlap = summary.excess;
        }
        for system in self.islands.iter_mut().map(|island| &mut island.system) {
            system.close(self.around);
            if f64::from(settings.most_substeps()) < system.substeps_to_follow(settings.seconds) {
                // Springs that are too stiff to follow do not hold the energy that their stretch suggests.
                system.frame.outcome.energy.elastic = 0.0;
            }
            self.outcome = self.outcome.and(system.frame.outcome);
            peak_strain = peak_strain.max(system.links.peak_strain);
        }
        let load = self.outcome.load;
        let gain =
            if self.outcome.is_finite() { self.overdraft().unwrap_or(f64::from(load) - 1.0) } else { f64::INFINITY };
        Trial { gain, load, peak_strain, overlap }
    }

    /// In J. It is not known when a moving pin or collider has done work.
    fn overdraft(&self) -> Option<f64> {
        let Outcome { energy, work, driven, .. } = self.outcome;
        (!driven).then(|| self.budget.overdraft(energy, work, self.mass, self.around))
    }

    /// The last resort, when even the safest method gained energy: slows the nodes relative to
    /// their centre of mass, or to the ground if something holds them.
    fn keep_within_budget(&mut self) {
        let Some(overdraft) = self.overdraft().filter(|&overdraft| overdraft > 0.0) else { return };
        let momentum: Vector = self.islands.iter().map(|island| island.system.momentum(&island.system.next)).sum();
        let common = if self.outcome.held { Vector::zeros() } else { momentum / self.mass };
        let available = self.outcome.energy.kinetic - 0.5 * self.mass * common.norm_squared();
        if available > 0.0 {
            let taken = overdraft.min(available);
            let factor = (1.0 - taken / available).sqrt();
            for system in self.islands.iter_mut().map(|island| &mut island.system) {
                for velocity in &mut system.next.velocities[..system.count] {
                    *velocity = common + (*velocity - common) * factor;
                }
                let energy = &mut system.frame.outcome.energy;
                *energy = Energy::of(&system.next, &system.masses, self.around.gravity, energy.elastic);
            }
            self.outcome.energy.kinetic -= taken;
        }
    }

    fn note_touches(&mut self) {
        for Island { system, habits, next_habits, tallies, .. } in self.islands.iter_mut().map(|island| &mut **island) {
            system.nearby.tally(&system.masses, &system.bodies, self.around.colliders, tallies);
            Tally::total(tallies, self.around.settings.seconds, &habits.touches, &mut next_habits.touches);
        }
    }

    /// The whole crowd is only as calm as its fastest node.
    fn note_rest(&mut self) {
        let settings = self.around.settings;
        let may_rest =
            settings.sleep && !self.outcome.driven && !self.islands.iter().any(|island| island.system.is_pushed());
        let velocities = self.islands.iter().flat_map(|island| &island.system.next.velocities);
        let speed = may_rest.then(|| velocities.map(Vector::norm_squared).fold(0.0, f64::max).sqrt());
        let crowded = self.islands.len() > 1;
        for island in self.islands.iter_mut() {
            island.next_habits.rest = island.habits.rest.after(speed, self.outcome.held, crowded, settings.seconds);
        }
    }
}

impl Repeatable for Crowd<'_> {
    fn attempt(&mut self, substeps: u32, method: Method) -> Trial {
        let (around, seconds) = (self.around, self.around.settings.seconds);
        for island in self.islands.iter_mut() {
            if self.substeps_tried > 0 {
                island.system.survey(around.crew);
            }
            island.system.open(method, seconds / f64::from(substeps), around);
            island.tallies.clear();
        }
        self.substeps_tried += substeps;
        let longest = self.islands.iter().map(|island| island.habits.pace.last_duration).fold(0.0, f64::max);
        if let Some(pairing) = &mut self.pairing {
            pairing.open(self.islands, seconds / f64::from(substeps));
        }
        let mut own = std::mem::take(&mut self.islands[0].colliders);
        own.clear();
        own.extend_from_slice(if self.gives { around.colliders } else { &[] });
        self.push_back(&mut own, seconds);
        for index in 0..=substeps {
            let around = &Surroundings { colliders: if self.gives { &own } else { around.colliders }, ..*around };
            let time = seconds * f64::from(index) / f64::from(substeps);
            let substep = Substep::new(seconds, substeps, index, longest);
            each(self.islands, around.crew, |island| island.system.kick(substep, time, around));
            if let Some(pairing) = &mut self.pairing {
                pairing.solve(self.islands, substep, time, around);
            }
            each(self.islands, around.crew, |island| _ = island.system.drift(substep, time, around));
            self.push_back(&mut own, (seconds - time - 0.5 * f64::from(substep.duration)).max(0.0));
        }
        self.islands[0].colliders = own;
        self.conclude()
    }

    fn errors(&mut self) -> impl Iterator<Item = (f64, &mut f64)> {
        let islands = self.islands.iter_mut().map(|island| &mut **island);
        islands.flat_map(|island| island.system.errors.iter().copied().zip(&mut island.next_habits.excused))
    }
}
