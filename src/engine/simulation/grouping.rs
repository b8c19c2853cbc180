//! Sorts islands into crowds: those whose claims overlap, directly or through others.

use crate::engine::{Collider, Filter, Island};
use crate::geometry::{Bounds, DisjointSets};

#[derive(Clone, Copy)]
struct Entry {
    bounds: Bounds,
    filter: Filter,
    island: u32,
}

#[derive(Clone, Default)]
pub struct Grouping {
    /// In the islands' order.
    entries: Vec<Entry>,
    /// The same, in order along one axis.
    sorted: Vec<Entry>,
    crowds: DisjointSets,
}

impl Grouping {
    pub fn start(&mut self, islands: &[Box<Island>], colliders: &[Collider]) {
        self.crowds.reset(islands.len());
        let mut crowds = std::mem::take(&mut self.crowds);
        self.overlaps(islands, |a, b| _ = crowds.join(a, b));
        // All that push on one collider share its momentum.
        for collider in colliders.iter().filter(|collider| collider.mass.is_some()) {
            let near = islands.iter().filter(|island| collider.may_enter(&island.system.claim.bounds));
            near.reduce(|first, other| {
                crowds.join(first.home, other.home);
                first
            });
        }
        self.crowds = crowds;
    }

    /// Visits each two islands whose claims overlap, and whose filters let them touch.
    pub fn overlaps(&mut self, islands: &[Box<Island>], mut visit: impl FnMut(u32, u32)) {
        self.entries.clear();
        self.entries.extend(islands.iter().map(|island| Entry {
            bounds: island.system.claim.bounds,
            filter: island.system.claim.filter,
            island: island.home,
        }));
        self.sorted.clear();
        self.sorted.extend(self.entries.iter().filter(|entry| entry.filter.mask != 0));
        // Along the axis on which they are most spread out for their size, the fewest overlap.
        let spread = Bounds::around(self.sorted.iter().map(|entry| entry.bounds.center())).size();
        let axis = spread.component_div(&self.sorted.iter().map(|entry| entry.bounds.size()).sum()).imax();
        self.sorted.sort_unstable_by(|a, b| a.bounds.low[axis].total_cmp(&b.bounds.low[axis]));
        for (place, entry) in self.sorted.iter().enumerate() {
            let later = self.sorted[place + 1..].iter();
            for other in later.take_while(|other| other.bounds.low[axis] <= entry.bounds.high[axis]) {
                if entry.meets(other) {
                    visit(entry.island, other.island);
                }
            }
        }
    }

    /// Gives an island a wider claim. Returns whether that joins two crowds.
    pub fn widen(&mut self, island: usize, bounds: Bounds) -> bool {
        self.entries[island].bounds = bounds;
        let entry = self.entries[island];
        let met = self.entries.iter().filter(|other| entry.meets(other));
        met.fold(false, |joined, other| self.crowds.join(entry.island, other.island) | joined)
    }

    /// The first island in this one's crowd.
    pub fn leader(&mut self, island: u32) -> u32 {
        self.crowds.first(island)
    }
}

impl Entry {
    #[inline]
    fn meets(&self, other: &Self) -> bool {
        self.bounds.overlaps(&other.bounds) && self.filter.admits(other.filter)
    }
}
