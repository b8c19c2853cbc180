//! Everything about a component that changes, in the blueprint's order, for snapshots.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::sleep::SleepTimer;
use super::{Arrival, Component, rods};
use crate::engine::collision::{ContactCache, Key};
use crate::engine::constraints::Constraint;
use crate::engine::constraints::beam::History;
use crate::engine::constraints::rod::RodState;
use crate::engine::energy::Budget;
use crate::engine::step_control::StepController;
use crate::engine::{Executor, Party, Touch, Vector};
use crate::geometry::Pose;

/// What a node or a link goes on from: one of several components, and a place in that.
pub type Source = Option<(usize, usize)>;

/// The physical state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ComponentState {
    pub positions: Vec<Vector>,
    pub velocities: Vec<Vector>,
    pub arrival: Arrival,
    pub grabs: Vec<(usize, Vector)>,
    /// Of the last frame that was stepped: its length in s, and each link's impulse in N·s.
    pub seconds: f64,
    pub impulses: Vec<f64>,
    /// Of each link; empty if none is a beam, can snap or has been winched.
    pub histories: Vec<History>,
    pub rods: Vec<RodState>,
}

/// What the solver has learnt of a component. It can go on without, though not to the same bits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WarmStart<Kinds = ByKind, Cache = ContactCache, Controller = StepController> {
    pub(in crate::engine) controller: Controller,
    /// For each group, the error that no number of substeps removes, or zero.
    pub(in crate::engine) excused: Vec<f64>,
    /// `None` until a frame has started it.
    pub(in crate::engine) budget: Option<Budget>,
    pub(in crate::engine) rest: SleepTimer,
    pub(in crate::engine) touches: Vec<Touch>,
    /// Of each body, and of each kind of constraint. They are kept here only in a snapshot.
    pub(super) cached_contacts: Vec<Vec<(Key, Cache)>>,
    pub(super) kinds: Kinds,
}

/// What each kind of constraint carries from frame to frame, under its name.
pub type ByKind = Vec<(Cow<'static, str>, Vec<f32>)>;

/// As a snapshot of version 1 has it.
pub type FirstWarmStart = WarmStart<Vec<f32>, [f64; 10], StepController<()>>;

impl FirstWarmStart {
    /// From one list of the numbers of the kinds that have these names, which `component` has. Its contacts are left out.
    pub fn split(self, names: &[&'static str], component: &Component) -> WarmStart {
        let Self { controller, excused, budget, rest, touches, kinds, .. } = self;
        let (mut numbers, own) = (kinds.into_iter(), component.warm_start().kinds);
        let count = |name: &str| own.iter().find(|kind| kind.0 == name).map_or(0, |kind| kind.1.len());
        let kinds = names.iter().map(|&name| (name.into(), numbers.by_ref().take(count(name)).collect())).collect();
        WarmStart { controller: controller.into(), excused, budget, rest, touches, cached_contacts: Vec::new(), kinds }
    }
}

impl Component {
    pub fn state(&self) -> ComponentState {
        let system = &self.system;
        let in_order = |values: &[Vector]| system.nodes.number.iter().map(|&place| values[place as usize]).collect();
        let node_at = |place: usize| system.nodes.number.iter().position(|&own| own as usize == place);
        ComponentState {
            positions: in_order(&system.nodes.now.positions),
            velocities: in_order(&system.nodes.now.velocities),
            arrival: self.arrival,
            grabs: system
                .constraints
                .grabs
                .0
                .iter()
                .filter_map(|grab| Some((node_at(grab.node)?, grab.target)))
                .collect(),
            seconds: self.seconds,
            impulses: self.impulses(),
            histories: self.histories(),
            rods: system.constraints.rods.states().collect(),
        }
    }

    pub fn warm_start(&self) -> WarmStart {
        let cached_contacts = self.system.bodies.iter().map(|body| body.cached_contacts.clone()).collect();
        let kinds = self.system.constraints.named().map(|(name, kind)| (name.into(), kind.warm_start()));
        let kinds = kinds.filter(|(_, numbers)| !numbers.is_empty()).collect();
        WarmStart { cached_contacts, kinds, ..self.warm_start.clone() }
    }

    /// Returns `None` if the warm start is not of a component like this one. Recall its state first.
    pub fn adopt(&mut self, mut warm_start: WarmStart, exists: impl Fn(Party) -> bool) -> Option<()> {
        let fits = warm_start.controller.is_valid()
            && warm_start.excused.len() == self.warm_start.excused.len()
            && warm_start.touches.iter().all(|touch| exists(Party::Body(touch.body)) && exists(touch.other));
        fits.then_some(())?;
        self.system
            .bodies
            .iter_mut()
            .zip(warm_start.cached_contacts.drain(..))
            .for_each(|(body, cached_contacts)| body.cached_contacts = cached_contacts);
        for (name, numbers) in warm_start.kinds.drain(..) {
            self.system.constraints.find(&name)?.set_warm_start(&numbers);
        }
        self.warm_start = warm_start;
        Some(())
    }

    /// Takes over from the components that its bodies were in. A node or a link that has no source stays as it was built.
    pub fn inherit(&mut self, old: &[&Self], nodes: &[Source], links: &[Source], executor: Executor) {
        let (mut theirs, mut own) = (Vec::from_iter(old.iter().map(|component| component.state())), self.state());
        for (node, (from, was)) in nodes.iter().enumerate().filter_map(|(node, &source)| Some((node, source?))) {
            (own.positions[node], own.velocities[node]) = (theirs[from].positions[was], theirs[from].velocities[was]);
            // A rip makes two nodes of one, and the hand keeps the first.
            if let Some(grab) = theirs[from].grabs.iter().position(|grab| grab.0 == was) {
                own.grabs.push((node, theirs[from].grabs.remove(grab).1));
            }
        }
        own.seconds = theirs.iter().map(|state| state.seconds).reduce(f64::min).unwrap_or(own.seconds);
        own.histories.resize(links.len(), History::default());
        for (link, (from, was)) in links.iter().enumerate().filter_map(|(link, &source)| Some((link, source?))) {
            own.impulses[link] = theirs[from].impulses[was] * (own.seconds / theirs[from].seconds);
            own.histories[link] = theirs[from].histories.get(was).copied().unwrap_or_default();
        }
        rods::inherit(&mut own.rods, theirs.iter().map(|state| &state.rods[..]), nodes);
        if nodes.iter().all(Option::is_some) {
            own.arrival = old.iter().map(|component| component.arrival).max().unwrap_or(Arrival::New);
        }
        self.recall(own, executor).expect("the state is its own");

        // The energy that the change frees is not known, and contact's features may be numbered anew.
        let is_own = |id: u32| self.system.bodies.iter().any(|body| body.id == id);
        let mut touches =
            Vec::from_iter(old.iter().flat_map(|old| old.touches()).copied().filter(|own| is_own(own.body)));
        touches.sort_by_key(|touch| (touch.body, touch.other));
        let controller =
            old.iter().map(|component| component.warm_start.controller).reduce(StepController::and).unwrap_or_default();
        let mut warm_start = WarmStart { controller, touches, ..self.warm_start.clone() };
        if let [old] = old
            && old.system.bodies.iter().map(|body| body.id).eq(self.system.bodies.iter().map(|body| body.id))
        {
            warm_start.kinds = old.warm_start().kinds;
            warm_start.excused.iter_mut().zip(&old.warm_start.excused).for_each(|(excused, old)| *excused = *old);
            self.system
                .bodies
                .iter_mut()
                .zip(&old.system.bodies)
                .for_each(|(own, old)| own.ignored.clone_from(&old.ignored));
            self.report = old.report;
        }
        self.adopt(warm_start, |_| true).expect("the warm start is its own");
    }

    /// Moves some of its bodies at once, and turns their motion with them.
    pub(in crate::engine) fn teleport(&mut self, moves: impl Fn(u32) -> bool, movement: Pose, executor: Executor) {
        let (mut state, moved) = (self.state(), |point: Vector| movement.transform_point(&point.into()).coords);
        for body in self.system.bodies.iter_mut().filter(|body| moves(body.id)) {
            for node in body.nodes.clone() {
                state.positions[node] = moved(state.positions[node]);
                state.velocities[node] = movement * state.velocities[node];
            }
            state.grabs.iter_mut().filter(|grab| body.nodes.contains(&grab.0)).for_each(|grab| grab.1 = moved(grab.1));
            state
                .rods
                .iter_mut()
                .filter(|rod| body.nodes.contains(&rod.root[0]))
                .for_each(|rod| rod.turn(movement.rotation));
            body.cached_contacts.iter_mut().for_each(|(_, cache)| cache.turn(movement.rotation));
        }
        self.recall(state, executor).expect("the state is its own");
        // A bounce does not go on in another place.
        self.system.constraints.restitution.set_warm_start(&[]);
        self.arrive(Arrival::Moved);
    }

    /// Puts the nodes from `first` on at these positions, with these velocities.
    pub fn put(&mut self, first: usize, motions: impl IntoIterator<Item = [Vector; 2]>, executor: Executor) {
        let mut state = self.state();
        for (node, [position, velocity]) in (first..).zip(motions) {
            (state.positions[node], state.velocities[node]) = (position, velocity);
        }
        self.recall(state, executor).expect("the state is its own");
    }

    /// As [`Simulation::rearrange`](crate::engine::Simulation::rearrange).
    pub(in crate::engine) fn renumber(&mut self, renumber: impl Fn(Party) -> Option<Party>) {
        let body = |id: u32| if let Some(Party::Body(id)) = renumber(Party::Body(id)) { Some(id) } else { None };
        for own in &mut self.system.bodies {
            own.id = body(own.id).unwrap_or(u32::MAX);
            own.cached_contacts.retain_mut(|(key, _)| renumber(key.other).map(|other| key.other = other).is_some());
        }
        self.warm_start.touches.retain_mut(|touch| {
            body(touch.body).zip(renumber(touch.other)).map(|both| (touch.body, touch.other) = both).is_some()
        });
    }

    /// Returns `None`, having changed nothing, if the state is not of a component like this one.
    pub fn recall(&mut self, state: ComponentState, executor: Executor) -> Option<()> {
        let (count, links) = (self.system.nodes.count, self.system.constraints.links.count());
        let vectors = state.positions.iter().chain(&state.velocities).chain(state.grabs.iter().map(|grab| &grab.1));
        let of_links =
            state.histories.iter().flat_map(|own| [own.set, own.extension]).chain(state.impulses.iter().copied());
        let rods = &self.system.constraints.rods;
        let fits = [state.positions.len(), state.velocities.len()] == [count; 2]
            && state.grabs.iter().all(|grab| grab.0 < count)
            && (1e-9..=1e9).contains(&state.seconds)
            && state.impulses.len() == links
            && [0, links].contains(&state.histories.len())
            && state.rods.len() == rods.strands.len()
            && state.rods.iter().zip(rods.states()).all(|(saved, own)| saved.fits(&own))
            && vectors.map(Vector::sum).chain(of_links).sum::<f64>().is_finite();
        fits.then_some(())?;

        let system = &mut self.system;
        for (node, &place) in system.nodes.number.iter().enumerate() {
            system.nodes.now.positions[place as usize] = state.positions[node];
            system.nodes.now.velocities[place as usize] = state.velocities[node];
        }
        system.constraints.rods.recall(state.rods);
        system.note_move();
        system.constraints.pins.hold(&system.nodes);
        for (link, history) in state.histories.iter().enumerate() {
            if history.extension != 0.0 && !system.constraints.beams.has(link) {
                system.constraints.links.restore_extension(link, history.extension);
            }
        }
        system.measure(executor);
        system.constraints.links.restore_impulses(|link| state.impulses[link]);
        system.constraints.links.restore_peaks(|link| state.histories.get(link).map_or(0.0, |own| own.peak));
        system
            .constraints
            .beams
            .recall(|link| (state.impulses[link], state.histories.get(link).copied().unwrap_or_default()));
        system.constraints.grabs.0.clear();
        state.grabs.into_iter().for_each(|(node, target)| self.grab(node, target));
        (self.seconds, self.arrival) = (state.seconds, state.arrival);
        Some(())
    }
}
