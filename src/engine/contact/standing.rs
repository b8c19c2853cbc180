//! Stiff solids that stand on colliders and on each other.
//!
//! Given to their nodes, a steady load would dent them, and they would rock and walk on the dents. So they take it as rigid bodies,
//! as they do a [blow](super::blows). Two faces that lie on each other have hundreds of contacts, over which impulses would converge
//! too slowly. The few that are needed are found by an active-set method.

use super::ContactSolver;
use super::row::Row;
use crate::engine::blow::{self, Blow};
use crate::engine::collision::{Carrier, Now};
use crate::engine::rigid::RigidBody;
use crate::geometry::unordered;

/// A round adds a foot between each two bodies, and then sweeps over the feet up to this many times.
const SWEEPS_IN_A_ROUND: usize = 16;

/// A heavy body on a light one needs about a thousand sweeps. Rounds go on until this many contacts have been looked at, but there
/// are no fewer than the next. What they leave goes to the nodes.
const MOST_WORK: usize = 60_000;
const FEWEST_ROUNDS: usize = 6;

/// The active set.
#[derive(Default)]
pub struct Footing {
    /// Of each of the blows.
    is_foot: Vec<bool>,
    /// The places of those that are, and a copy of each.
    places: Vec<usize>,
    feet: Vec<Blow>,
}

impl Footing {
    /// Finds the impulses, and gives them to the bodies.
    fn solve(&mut self, blows: &mut [Blow], bodies: &mut [RigidBody]) {
        self.is_foot.clear();
        self.is_foot.resize(blows.len(), false);
        self.places.clear();
        self.feet.clear();
        let mut work = 0;
        for round in 1.. {
            let has_grown = self.add_feet(blows, bodies);
            let has_settled = blow::sweep(&mut self.feet, bodies, SWEEPS_IN_A_ROUND);
            work += blows.len() + SWEEPS_IN_A_ROUND * self.feet.len();
            if has_settled && !has_grown || work > MOST_WORK && round >= FEWEST_ROUNDS {
                break;
            }
        }
        self.places.iter().zip(&self.feet).for_each(|(&place, &foot)| blows[place] = foot);
    }

    /// Between each two bodies, adds the contact that is furthest from being met. Returns whether there was any.
    fn add_feet(&mut self, blows: &[Blow], bodies: &[RigidBody]) -> bool {
        let (count_before, mut first) = (self.feet.len(), 0);
        for pair in blows.chunk_by(|a, b| unordered(a.bodies) == unordered(b.bodies)) {
            let idle = (first..first + pair.len()).filter(|&place| !self.is_foot[place]);
            let worst = idle.map(|place| (place, blows[place].shortfall(bodies))).max_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((place, _)) = worst.filter(|&(_, shortfall)| shortfall > blow::SETTLED) {
                self.is_foot[place] = true;
                self.places.push(place);
                self.feet.push(blows[place]);
            }
            first += pair.len();
        }
        self.feet.len() > count_before
    }
}

impl ContactSolver {
    /// Before the rows are solved. Returns whether it changed any velocity, so that they must be made again.
    pub(super) fn support_stiff_solids(&mut self, components: &mut [impl Carrier], now: Now) -> bool {
        // Any of them might have to carry all the rest.
        let load = self.mass;
        let is_stiff = |component: usize| components[component].stands_rigidly(load);
        if !(0..components.len()).any(is_stiff) {
            return false;
        }
        let mut own = std::mem::take(&mut self.blows);
        let is_support = |row: &Row| {
            let [first, second] = self.components_of(row);
            let is_steady = || row.most_lift > 0.0 && !self.is_fast(row, components, now);
            first != second && [first, second].into_iter().flatten().all(is_stiff) && is_steady()
        };
        self.list_blows(&mut own, is_support, components, now);
        let (of_rows, of_hits) = own.blows.split_at_mut(own.rows.len());
        for (blow, &row) in of_rows.iter_mut().zip(&own.rows) {
            blow.offset += self.rows[row].slip / now.duration;
            *blow = blow.aimed(self.rows[row].least_parting / now.duration);
        }
        of_hits.iter_mut().for_each(|blow| *blow = blow.aimed(blow.target_without_bounce(now.duration)));
        self.footing.solve(&mut own.blows, &mut own.bodies);

        self.give_blows(&own, components, now);
        for (&row, blow) in own.rows.iter().zip(&own.blows) {
            let Some(impulse) = blow.impulse() else { continue };
            let contact = &mut self.contacts.all[self.origins[row].contact as usize];
            contact.hold_load(blow.normal, blow.is_sliding());
            self.summary.work += contact.work(impulse.dot(&blow.normal) * now.duration, now.substep);
        }
        let is_borne = own.blows.iter().any(|blow| blow.impulse().is_some());
        self.blows = own;
        is_borne
    }
}
