//! The rows that make one link each, and cameras.

use super::Truck;
use super::defaults::Steel;
use super::masses::Weighing;
use super::rows::{Row, numeric_prefix};
use crate::error::Checked;
use crate::import::vehicle::{ductile, pair, reachable, spring};
use crate::rig::{Link, LinkKind, Shock};

/// The game's stops stiffen steadily, and Sinew's at once. They agree this far past a stop, in m.
const OVERSHOOT: f64 = 0.02;

/// No beam is crushed to less than this, in m.
const SHORTEST_SET: f64 = 0.1;

/// A support snaps when it is stretched by this many of its lengths, unless its row says otherwise.
const SUPPORT_LIMIT: f64 = 4.0;

/// In kg.
const ROPE_END: f64 = 100.0;

impl Steel {
    /// The game looks for breakage only once `deform` is reached.
    fn breaks(self) -> f64 {
        self.strength.max(self.deform)
    }

    /// One that yields, of this length in m.
    pub fn beam(self, length: f64) -> Link {
        let link = ductile(spring(self.spring, self.damp), length, [self.deform, self.breaks()]);
        let yield_min_length = link.yield_force.map(|_| SHORTEST_SET.min(length) as f32);
        Link { yield_min_length, hardens: link.yield_force.is_some(), ..link }
    }

    /// One that can only break.
    pub fn brittle(self) -> Link {
        Link { strength: reachable(self.breaks()), ..spring(self.spring, self.damp) }
    }

    /// The same, which stiffens toward `stop`, in N/m, past its `travel`, in m.
    pub fn bounded(self, travel: [f64; 2], stop: f64) -> Link {
        let stiffness = travel.map(|travel| self.spring + (stop - self.spring).max(0.0) * (travel + OVERSHOOT));
        let shock = Shock { travel: pair(travel), stop_stiffness: pair(stiffness), ..Shock::default() };
        Link { shock: Some(shock.into()), ..self.brittle() }
    }
}

impl Truck {
    /// Does nothing with a row of any other section.
    pub(super) fn add_link_row(&mut self, row: &Row) {
        let make: fn(&mut Self, &Row, f64) -> Link = match row.section {
            "beams" => |_, row, length| beam(row, length),
            "ropes" => |_, row, _| Link { kind: LinkKind::Rope, ..row.defaults.scaled().brittle() },
            "shocks" | "shocks2" | "shocks3" => Self::shock,
            "hydros" => Self::hydro,
            "commands" | "commands2" => Self::command,
            "animators" => Self::animator,
            // It bears nothing, but takes its share of the dry mass.
            "triggers" => |_, _, _| spring(0.0, 0.0),
            _ => return,
        };
        let Some(ends) = self.nodes(row, 0) else { return };
        let link = make(self, row, self.vehicle.distance(ends));
        self.add_link(row, ends, link, false);
        if row.section == "ropes" {
            self.weighings[ends[1] as usize].own_mass = Some(ROPE_END);
        }
    }

    /// `number` is the game's for its node.
    pub(super) fn add_camera(&mut self, row: &Row, number: usize) -> Checked {
        let notes = &mut self.vehicle.notes;
        let position = row.numbers::<3>(0, notes).into();
        let mass = numeric_prefix(row.text(13)).unwrap_or(20.0);
        let node =
            self.add_node(row, (None, number), position, Weighing { own_mass: Some(mass), ..Weighing::default() })?;
        self.vehicle.body.nodes[node as usize].collides = Some(false);
        Ok(())
    }

    pub(super) fn add_camera_beams(&mut self, row: &Row, number: usize) {
        let [spring, damp] =
            [(11, 8000.0), (12, 800.0)].map(|(index, usual)| numeric_prefix(row.text(index)).unwrap_or(usual));
        let node = self.numbers[&number];
        for ends in self.nodes::<8>(row, 3).into_iter().flatten().map(|anchor| [node, anchor]) {
            self.add_link(
                row,
                ends,
                Steel { spring, damp, ..row.defaults.unscaled() }.beam(self.vehicle.distance(ends)),
                false,
            );
        }
    }
}

fn beam(row: &Row, length: f64) -> Link {
    let (link, options) = (row.defaults.scaled().beam(length), row.text(2));
    if options.contains('s') {
        let limit = numeric_prefix(row.text(3)).map(f64::trunc).filter(|&limit| limit > 0.0).unwrap_or(SUPPORT_LIMIT);
        Link { kind: LinkKind::Strut, break_length: Some((length * (1.0 + limit)) as f32), ..link }
    } else {
        Link { kind: if options.contains('r') { LinkKind::Rope } else { LinkKind::Rod }, ..link }
    }
}
