//! All the components and colliders, and the step that takes them through a frame.

mod accelerator;
mod broad_phase;
mod depenetration;
mod displacement;
#[cfg(feature = "gpu")]
mod gpu;
mod island;
mod pressing;
mod rearrange;

pub use accelerator::Accelerator;
use broad_phase::BroadPhase;
pub use depenetration::InitialOverlap;
#[cfg(feature = "gpu")]
pub use gpu::GpuSolver;
use rayon::prelude::*;

use super::collision::ColliderTree;
use super::component::{Lookahead, Pass};
use super::{Collider, Component, Executor, Medium, Settings, StepContext, Vector};

/// Below this many substeps of a link or node, about 0.3 ms, waking threads costs what they save.
const WORK_WORTH_SHARING: usize = 150_000;

/// A team has a thread for each this much of a substep's work, in links or nodes: about 20 µs, in some ten loops.
const COST_FOR_A_THREAD: usize = 5000;

/// Why a frame was not taken.
pub enum Stop {
    /// No finite result was found for this body.
    Diverged(u32),
    /// The accelerator failed.
    Device(String),
}

#[derive(Clone)]
pub struct Simulation {
    /// Boxed, because a step sorts them into islands and back.
    #[allow(clippy::vec_box)]
    pub components: Vec<Box<Component>>,
    pub colliders: Vec<Collider>,
    collider_tree: ColliderTree,
    overlaps: Vec<InitialOverlap>,
    broad_phase: BroadPhase,
}

impl Simulation {
    pub fn new(components: impl Iterator<Item = Component>, colliders: Vec<Collider>) -> Self {
        Self {
            components: components.map(Box::new).collect(),
            colliders,
            collider_tree: ColliderTree::default(),
            overlaps: Vec::new(),
            broad_phase: BroadPhase::default(),
        }
    }

    /// Whether the coming step is long enough to gain from threads.
    pub fn is_worth_sharing(&self) -> bool {
        work(&self.components) >= WORK_WORTH_SHARING
    }

    /// Takes a frame, in this gravity and medium and from this time. If it cannot, it moves nothing.
    pub fn step(
        &mut self,
        settings: &Settings,
        (gravity, medium, time): (Vector, &Medium, f64),
        executor: Executor,
        accelerator: Option<&dyn Accelerator>,
    ) -> Result<(), Stop> {
        self.colliders.iter_mut().for_each(|collider| collider.plan(settings.seconds));
        self.collider_tree.fit(&self.colliders);
        let (colliders, collider_tree) = (&self.colliders[..], &self.collider_tree);
        let context = &StepContext { settings, gravity, medium, time, colliders, collider_tree, executor };
        depenetration::begin(&mut self.overlaps, &mut self.components, context);
        depenetration::ease(&mut self.overlaps, &mut self.components, context);

        let moving = context.movers().any(Collider::moves);
        if !moving && self.components.iter().all(|component| component.dormant) {
            return Ok(());
        }
        executor.with_team(cost(&self.components) / COST_FOR_A_THREAD, |executor| {
            let context = &StepContext { executor, ..*context };
            island::each(&mut self.components, Pass::SweptBounds, executor, |component| {
                if !component.dormant {
                    component.system.sweep_bounds(context);
                }
                component.heed_colliders(context);
            });
        });
        self.broad_phase.start(&self.components, &self.colliders);
        let mut again = true;
        while again {
            prepare_islands(&mut self.components, &mut self.broad_phase, accelerator, context);
            let failure = accelerator.and_then(Accelerator::failure).map(Stop::Device);
            let lost_body = self.components.iter().find_map(|component| component.lost_body());
            if let Some(stop) = failure.or(lost_body.map(Stop::Diverged)) {
                self.components.iter_mut().for_each(|component| component.abandon(executor));
                self.colliders.iter_mut().for_each(|collider| collider.place(collider.pose));
                return Err(stop);
            }
            // A component that went further than it expected may have met something unforeseen.
            again = false;
            for (index, component) in self.components.iter_mut().enumerate() {
                let Some(prepared) = component.prepared.as_mut().filter(|prepared| prepared.overran) else { continue };
                prepared.overran = false;
                // What it may now reach may hinder an accelerator.
                again |= prepared.report.is_accelerated;
                again |= self.broad_phase.widen(index, component.system.swept.bounds);
                if component.system.find_colliders(context) {
                    (prepared.island_size, again) = (None, true);
                }
            }
        }
        for component in &mut self.components {
            component.commit(settings.seconds);
            for (collider, deflected) in self.colliders.iter_mut().zip(component.colliders.drain(..)) {
                if deflected.velocity != collider.velocity {
                    collider.target = deflected.target;
                }
            }
        }
        self.colliders.iter_mut().for_each(Collider::commit);
        Ok(())
    }

    /// What has yet to be eased out.
    pub fn overlaps(&self) -> &[InitialOverlap] {
        &self.overlaps
    }

    /// Takes up the overlaps of a snapshot. Returns `None` if they are not of this simulation.
    pub fn resume(&mut self, overlaps: Vec<InitialOverlap>) -> Option<()> {
        overlaps.iter().try_for_each(|overlap| overlap.restore(&mut self.components, self.colliders.len()))?;
        self.overlaps = overlaps;
        Some(())
    }
}

fn prepare_islands(
    components: &mut [Box<Component>],
    broad_phase: &mut BroadPhase,
    accelerator: Option<&dyn Accelerator>,
    context: &StepContext,
) {
    components.iter_mut().for_each(|component| component.leader = broad_phase.leader(component.home));
    let gathers = !components.is_sorted_by_key(|component| component.leader);
    if gathers {
        components.sort_unstable_by_key(|component| (component.leader, component.home));
    }
    if context.executor.threads == 1 {
        prepare_in_turn(components, accelerator, context);
    } else {
        prepare_side_by_side(components, accelerator, context);
    }
    if gathers {
        components.sort_unstable_by_key(|component| component.home);
    }
}

/// Each island's components must be next to each other.
fn prepare_in_turn(
    mut components: &mut [Box<Component>],
    accelerator: Option<&dyn Accelerator>,
    context: &StepContext,
) {
    let lookahead = Lookahead::new(Pass::Frame, components.len());
    while let Some(size) = components.chunk_by(is_together).next().map(<[_]>::len) {
        let island;
        (island, components) = components.split_at_mut(size);
        lookahead.fetch(components);
        island::prepare(island, accelerator, context);
    }
}

/// Prepares each island, with the islands shared out among the threads.
fn prepare_side_by_side(
    components: &mut [Box<Component>],
    accelerator: Option<&dyn Accelerator>,
    context: &StepContext,
) {
    // An island's team is its share of the threads, so that no helper waits on a leader while another island has yet to start.
    let (threads, whole) = (context.executor.threads, work(components).max(1));
    let team_size = |island: &[Box<Component>]| {
        let share = (threads * work(island) + whole / 2) / whole;
        share.min(cost(island) / COST_FOR_A_THREAD)
    };
    let are_several = components.chunk_by(is_together).nth(1).is_some();
    let has_teams = components.chunk_by(is_together).any(|island| team_size(island) > 1);
    let mut prepare_all = |executor: Executor| {
        components.par_chunk_by_mut(is_together).for_each(|island| {
            let size = team_size(island);
            executor.with_team(size, |executor| {
                island::prepare(island, accelerator, &StepContext { executor, ..*context })
            });
        });
    };
    // A team counts its own shared time.
    if are_several && !has_teams { context.executor.as_shared(prepare_all) } else { prepare_all(context.executor) }
}

/// Of a substep of those that are awake, where a link's is 1.
fn cost(components: &[Box<Component>]) -> usize {
    components.iter().filter(|component| !component.dormant).map(|component| component.system.cost).sum()
}

fn work(components: &[Box<Component>]) -> usize {
    components.iter().map(|component| component.expected_work()).sum()
}

#[allow(clippy::borrowed_box, reason = "it compares the items of a list of boxes")]
fn is_together(a: &Box<Component>, b: &Box<Component>) -> bool {
    a.leader == b.leader
}
