//! Sorts components into islands: those whose swept bounds overlap, directly or through others.

use crate::engine::{Collider, Component, Filter};
use crate::geometry::{Bounds, DisjointSets, sweep_and_prune};

#[derive(Clone, Copy)]
struct Entry {
    bounds: Bounds,
    filter: Filter,
    component: u32,
}

#[derive(Clone, Default)]
pub struct BroadPhase {
    /// In the components' order.
    entries: Vec<Entry>,
    /// The same, in order along one axis.
    sorted: Vec<Entry>,
    islands: DisjointSets,
}

impl BroadPhase {
    pub fn start(&mut self, components: &[Box<Component>], colliders: &[Collider]) {
        self.islands.reset(components.len());
        let mut islands = std::mem::take(&mut self.islands);
        self.overlaps(components, |a, b| _ = islands.join(a, b));
        // All that push on one collider share its momentum.
        for collider in colliders.iter().filter(|collider| collider.mass.is_some()) {
            let near = components.iter().filter(|component| collider.may_enter(&component.system.swept.bounds));
            near.reduce(|first, other| {
                islands.join(first.home, other.home);
                first
            });
        }
        self.islands = islands;
    }

    /// Visits each two components whose swept bounds overlap, and whose filters let them touch.
    pub fn overlaps(&mut self, components: &[Box<Component>], mut visit: impl FnMut(u32, u32)) {
        self.entries.clear();
        self.entries.extend(components.iter().map(|component| Entry {
            bounds: component.system.swept.bounds,
            filter: component.system.swept.filter,
            component: component.home,
        }));
        self.sorted.clear();
        self.sorted.extend(self.entries.iter().filter(|entry| entry.filter.mask != 0));
        let admit = |a: &Entry, b: &Entry| {
            if a.filter.admits(b.filter) {
                visit(a.component, b.component);
            }
        };
        sweep_and_prune(&mut self.sorted, |entry| &entry.bounds, admit);
    }

    /// Gives a component wider bounds. Returns whether that joins two islands.
    pub fn widen(&mut self, component: usize, bounds: Bounds) -> bool {
        self.entries[component].bounds = bounds;
        let entry = self.entries[component];
        let met = self.entries.iter().filter(|other| entry.meets(other));
        met.fold(false, |joined, other| self.islands.join(entry.component, other.component) | joined)
    }

    /// The first component in this one's island.
    pub fn leader(&mut self, component: u32) -> u32 {
        self.islands.first(component)
    }
}

impl Entry {
    #[inline]
    fn meets(&self, other: &Self) -> bool {
        self.bounds.overlaps(&other.bounds) && self.filter.admits(other.filter)
    }
}
