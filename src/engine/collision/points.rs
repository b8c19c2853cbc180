//! The points of the collision meshes that are stepped together, during one substep. Lengths are in m.

use super::Now;
use super::gap::Four;
use crate::engine::Vector;

#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    /// Before the drift.
    pub position: Vector,
    /// In 1/kg.
    pub inverse_mass: f64,
    /// What the drift before added.
    pub last_step: Vector,
    /// What contact has added to this drift. Of a pin, it is what that has borne: an impulse times the substep, in kg·m.
    pub push: Vector,
    /// The latest round in which it was pushed hard.
    pub upset: u32,
    /// Its place among the [`Support`]s, if it lies on a collider.
    pub support: Option<u32>,
}

/// A collider behind a light point. Something heavy that presses the point against it is
/// stopped as if by the collider, since passed on through the point the load would crush it.
#[derive(Clone, Copy, Debug)]
pub struct Support {
    pub collider: u32,
    /// Out of the collider.
    pub normal: Vector,
    /// What it has borne in this substep: an impulse times the substep, in kg·m.
    pub borne: Vector,
}

/// The bodies' points come first, and then those of colliders that some contact uses.
#[derive(Clone, Default)]
pub struct Points {
    pub all: Vec<Point>,
    /// Where the drift will leave each. Most contacts look at nothing else.
    pub ends: Vec<Vector>,
    pub supports: Vec<Support>,
    /// Of each collider's point: the collider, and the point in its collision mesh.
    names: Vec<[u32; 2]>,
    /// Colliders' points that were lately added, by collider and point, for neighbours to share.
    recent: Vec<([u32; 2], u32)>,
}

impl Points {
    const RECENT: usize = 128;

    pub fn clear(&mut self) {
        self.all.clear();
        self.ends.clear();
        self.names.clear();
        self.recent.clear();
    }

    /// Adds one that has been moving, and will go on, by `step`.
    pub fn add(&mut self, position: Vector, step: Vector, inverse_mass: f64) -> u32 {
        self.all.push(Point { position, inverse_mass, last_step: step, ..Point::default() });
        self.ends.push(position + step);
        self.all.len() as u32 - 1
    }

    /// Finds or adds a collider's point.
    pub fn of_collider(&mut self, name @ [collider, point]: [u32; 2], now: Now) -> u32 {
        self.recent.resize(Self::RECENT, ([u32::MAX; 2], 0));
        let slot = point as usize % Self::RECENT;
        if self.recent[slot].0 != name {
            let collider = &now.context.colliders[collider as usize];
            let [position, end] =
                [now.start, now.end()].map(|time| collider.point_at(point, time / now.context.settings.seconds));
            self.recent[slot] = (name, self.add(position, end - position, 0.0));
            self.names.push(name);
        }
        self.recent[slot].1
    }

    /// Moves the colliders' points on to the next substep.
    pub fn advance_colliders(&mut self, now: Now) {
        let first = self.all.len() - self.names.len();
        for ((point, end), &[collider, own]) in
            self.all[first..].iter_mut().zip(&mut self.ends[first..]).zip(&self.names)
        {
            let collider = &now.context.colliders[collider as usize];
            if collider.moves() {
                (point.position, point.last_step) = (*end, *end - point.position);
                *end = collider.point_at(own, now.end() / now.context.settings.seconds);
            }
        }
    }

    /// Notes that a point lies on a collider, whose outward normal is given.
    pub fn add_support(&mut self, point: usize, collider: u32, normal: Vector) {
        self.all[point].support = Some(self.supports.len() as u32);
        self.supports.push(Support { collider, normal, borne: Vector::zeros() });
    }

    #[inline(always)]
    pub fn four<T>(&self, [a, b, c, d]: Four<u32>, part: impl Fn(&Point) -> T) -> Four<T> {
        let part = |point: u32| part(&self.all[point as usize]);
        [part(a), part(b), part(c), part(d)]
    }

    #[inline(always)]
    pub fn ends_of(&self, [a, b, c, d]: Four<u32>) -> Four {
        [self.ends[a as usize], self.ends[b as usize], self.ends[c as usize], self.ends[d as usize]]
    }
}
