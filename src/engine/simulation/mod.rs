//! All the islands and colliders, and the step that takes them through a frame.

mod grouping;
mod rearrange;
mod tangle;

use grouping::Grouping;
use rayon::prelude::*;
pub use tangle::Tangle;

use super::{Collider, Crew, Island, Medium, Settings, Surroundings, Vector, crowd};

/// Below this many substeps of a link or node, about 0.3 ms, waking threads costs what they save.
const WORK_WORTH_SHARING: usize = 150_000;

#[derive(Clone)]
pub struct Simulation {
    /// Boxed, because a step sorts them into crowds and back.
    #[allow(clippy::vec_box)]
    pub islands: Vec<Box<Island>>,
    pub colliders: Vec<Collider>,
    tangles: Vec<Tangle>,
    grouping: Grouping,
}

impl Simulation {
    pub fn new(islands: impl Iterator<Item = Island>, colliders: Vec<Collider>) -> Self {
        Self { islands: islands.map(Box::new).collect(), colliders, tangles: Vec::new(), grouping: Grouping::default() }
    }

    /// Whether the coming step is long enough to gain from threads.
    pub fn is_worth_sharing(&self) -> bool {
        let works = self.islands.iter().map(|island| island.expected_work());
        let (total, largest) = works.fold((0, 0), |(total, largest), work| (total + work, work.max(largest)));
        let divisible = || self.islands.iter().any(|island| island.system.links.shares_work());
        total - largest >= WORK_WORTH_SHARING / 2 || total >= WORK_WORTH_SHARING && divisible()
    }

    /// Takes a frame, in this gravity and medium and from this time. If no finite result is found, moves nothing and returns a body that was lost.
    pub fn step(
        &mut self,
        settings: &Settings,
        (gravity, medium, time): (Vector, &Medium, f64),
        crew: Crew,
    ) -> Result<(), u32> {
        self.colliders.iter_mut().for_each(|collider| collider.plan(settings.seconds));
        let around = &Surroundings { settings, gravity, medium, time, colliders: &self.colliders, crew };
        tangle::begin(&mut self.tangles, &mut self.islands, around);
        tangle::ease(&mut self.tangles, &mut self.islands, around);

        let moving = self.colliders.iter().any(Collider::moves);
        if !moving && self.islands.iter().all(|island| island.dormant) {
            return Ok(());
        }
        crowd::each(&mut self.islands, crew, |island| {
            if !island.dormant {
                island.system.stake_claim(around);
            }
            island.heed_colliders(around);
        });
        self.grouping.start(&self.islands, &self.colliders);
        let mut again = true;
        while again {
            prepare_crowds(&mut self.islands, &mut self.grouping, around);
            if let Some(body) = self.islands.iter().find_map(|island| island.lost_body()) {
                self.islands.iter_mut().for_each(|island| island.abandon(crew));
                self.colliders.iter_mut().for_each(|collider| collider.place(collider.pose));
                return Err(body);
            }
            // An island that went further than it claimed may have met something unforeseen.
            again = false;
            for (index, island) in self.islands.iter_mut().enumerate() {
                let Some(prepared) = island.prepared.as_mut().filter(|prepared| prepared.overran) else { continue };
                prepared.overran = false;
                again |= self.grouping.widen(index, island.system.claim.bounds);
                if island.system.scout(around) {
                    (prepared.crowd_size, again) = (None, true);
                }
            }
        }
        for island in &mut self.islands {
            island.commit(settings.seconds);
            for (collider, deflected) in self.colliders.iter_mut().zip(island.colliders.drain(..)) {
                if deflected.velocity != collider.velocity {
                    collider.target = deflected.target;
                }
            }
        }
        self.colliders.iter_mut().for_each(|collider| collider.pose = collider.target);
        Ok(())
    }

    /// What has yet to be eased out.
    pub fn tangles(&self) -> &[Tangle] {
        &self.tangles
    }

    /// Takes up the tangles of a snapshot. Returns `None` if they are not of this simulation.
    pub fn resume(&mut self, tangles: Vec<Tangle>) -> Option<()> {
        tangles.iter().try_for_each(|tangle| tangle.restore(&mut self.islands, self.colliders.len()))?;
        self.tangles = tangles;
        Some(())
    }
}

fn prepare_crowds(islands: &mut [Box<Island>], grouping: &mut Grouping, around: &Surroundings) {
    islands.iter_mut().for_each(|island| island.leader = grouping.leader(island.home));
    let gathers = !islands.is_sorted_by_key(|island| island.leader);
    if gathers {
        islands.sort_unstable_by_key(|island| (island.leader, island.home));
    }
    let prepare = |crowd: &mut [Box<Island>]| crowd::prepare(crowd, around);
    if around.crew.threads > 1 {
        islands.par_chunk_by_mut(|a, b| a.leader == b.leader).for_each(prepare);
    } else {
        islands.chunk_by_mut(|a, b| a.leader == b.leader).for_each(prepare);
    }
    if gathers {
        islands.sort_unstable_by_key(|island| island.home);
    }
}
