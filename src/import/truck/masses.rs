//! Spreads a truck's mass over its nodes, as the game does.

use super::Truck;
use super::rows::Row;

/// In kg, unless the file says otherwise.
const MINIMASS: f64 = 50.0;

/// What is given to a node that the game would leave with none, in kg.
const LEAST_MASS: f64 = 1.0;

/// The length that an idle hook counts for, in m.
const HOOK: f64 = 0.4;

/// All that a node's mass depends on. Masses are in kg.
#[derive(Clone, Copy, Default)]
pub struct Weighing {
    /// Of a tyre's node, which takes no part in the rest.
    pub tyre: Option<f64>,
    /// What it carries, or whether that is a share of the file's load.
    pub load: Option<f64>,
    pub shares_load: bool,
    /// Of all the links that end at it, in m.
    pub length: f64,
    pub hooked: bool,
    /// In place of its load and its share of the dry mass.
    pub own_mass: Option<f64>,
    pub minimass: Option<f64>,
}

impl Truck {
    /// A link of this length, in m, that waits between a node and the first, and so takes dry mass.
    pub(super) fn add_idle_link(&mut self, node: usize, length: f64) {
        for end in [node, usize::from(node == 0)] {
            self.weighings.get_mut(end).into_iter().for_each(|weighing| weighing.length += length);
        }
    }

    pub(super) fn weigh(&mut self, globals: Option<&Row>, minimass: Option<&Row>) {
        for node in 0..self.weighings.len() {
            self.add_idle_link(node, if self.weighings[node].hooked { HOOK } else { 0.0 });
        }
        let notes = &mut self.vehicle.notes;
        let [dry, load] = globals.map_or([0.0; 2], |row| row.numbers(0, notes));
        let least = minimass.and_then(|row| row.optional(0, notes)).unwrap_or(MINIMASS);
        let spares_loaded = minimass.is_some_and(|row| row.text(1).contains('l'));
        let ordinary = || self.weighings.iter().filter(|weighing| weighing.tyre.is_none());
        let (length, bearers) =
            (ordinary().map(|node| node.length).sum::<f64>(), ordinary().filter(|node| node.shares_load).count());
        if let Some(row) = globals.filter(|_| load > 0.0 && bearers == 0) {
            notes
                .add(row.line, "the load is left out, as in the game, since no node has the option `l` without a mass");
        }
        let mut massless = Vec::new();
        for (node, weighing) in self.vehicle.body.nodes.iter_mut().zip(&self.weighings) {
            let carried = weighing.load.or(weighing.shares_load.then(|| load / bearers as f64));
            let share = if length > 0.0 { dry * weighing.length / length } else { 0.0 };
            let floor = if spares_loaded && carried.is_some() { 0.0 } else { weighing.minimass.unwrap_or(least) };
            node.mass = weighing.tyre.unwrap_or(weighing.own_mass.unwrap_or(carried.unwrap_or(0.0) + share).max(floor));
            if !(1e-9..1e12).contains(&node.mass) {
                node.mass = LEAST_MASS;
                massless.extend(node.name.clone());
            }
        }
        if let Some(row) = minimass.or(globals) {
            massless.iter().for_each(|name| notes.about(row.line, name, "a node with no usable mass is given 1 kg"));
        }
    }
}
