//! The rows that make one link each, and cameras.

use super::Truck;
use super::defaults::Steel;
use super::masses::Weighing;
use super::rows::{Row, numeric_prefix};
use crate::error::Checked;
use crate::import::vehicle::{ductile, reachable, spring};
use crate::rig::{Actuator, Link, LinkKind, OneOrMany, Shock};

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
        Link { yield_min_length: link.yield_force.map(|_| SHORTEST_SET.min(length) as f32), ..link }
    }

    /// One that can only break.
    pub fn brittle(self) -> Link {
        Link { strength: reachable(self.breaks()), ..spring(self.spring, self.damp) }
    }

    /// The same, which stiffens toward `stop`, in N/m, past its `travel`, in m.
    pub fn bounded(self, travel: [f64; 2], stop: f64) -> Link {
        let stiffness = travel.map(|travel| self.spring + (stop - self.spring).max(0.0) * (travel + OVERSHOOT));
        let shock = Shock { travel: Some(pair(travel)), stop_stiffness: Some(pair(stiffness)), ..Shock::default() };
        Link { shock: Some(shock.into()), ..self.brittle() }
    }
}

fn pair(values: [f64; 2]) -> OneOrMany<f64> {
    OneOrMany::Many(values.into())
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
            "animators" => |truck, row, _| {
                truck.vehicle.notes.add(row.line, "an animator is kept as a beam that does not move");
                row.defaults.scaled().brittle()
            },
            "triggers" => |truck, row, _| {
                truck.vehicle.notes.add(row.line, "a trigger is kept as a beam of no stiffness, and sets nothing off");
                spring(0.0, 0.0)
            },
            _ => return,
        };
        let Some(ends) = self.nodes(row, 0) else { return };
        let link = make(self, row, self.vehicle.distance(ends));
        self.add_link(row, ends, link, false);
        if row.section == "ropes" {
            self.weighings[ends[1] as usize].own_mass = Some(ROPE_END);
        }
    }

    fn shock(&mut self, row: &Row, distance: f64) -> Link {
        let (notes, default) = (&mut self.vehicle.notes, row.defaults.unscaled());
        let bounds = match row.section {
            "shocks" => 4,
            "shocks2" => 10,
            _ => 12,
        };
        let ([short, long, precompression], options) = (row.numbers(bounds, notes), row.text(bounds + 3));
        let length = precompression * distance;
        let travel = match (options.contains('m'), options.contains('M') && row.section != "shocks") {
            (_, true) => [distance - short, long - distance].map(|metres| metres * precompression),
            (true, _) => [short, long].map(|metres| metres * precompression),
            _ => [short, long].map(|share| share * length),
        };
        let ([stiffness, damping], travel) = (row.numbers(2, notes), travel.map(|travel| travel.max(0.0)));
        let steel = Steel { spring: stiffness, damp: damping, strength: 4.0 * default.strength, ..default };
        let mut link = Link { length: Some(length), ..steel.bounded(travel, default.spring) };
        let (simple, shock) = (link.shock.as_deref().cloned().unwrap_or_default(), &mut link.shock);
        let exact = if row.section == "shocks2" {
            let [progress_in, _, stiffness_out, rebound, progress_out, _] = row.numbers(4, notes);
            let [stop_stiffness, stop_damping] = [default.spring, default.damp].map(|stop| Some(OneOrMany::One(stop)));
            *shock = Some(Shock { stop_stiffness, stop_damping, rebound_damping: Some(rebound), ..simple }.into());
            let [damping_in, damping_out] = [5, 9].map(|index| row.optional(index, notes).unwrap_or(0.0));
            stiffness_out == stiffness
                && [progress_in, progress_out, damping_in, damping_out] == [0.0; 4]
                && !options.contains('s')
        } else if row.section == "shocks3" {
            let [slow_in, _, fast_in, stiffness_out, rebound, slow_out, _, fast_out] = row.numbers(4, notes);
            *shock = Some(Shock { rebound_damping: Some(rebound * slow_out), ..simple }.into());
            link.damping *= slow_in;
            stiffness_out == stiffness && [slow_in, slow_out] == [fast_in, fast_out]
        } else {
            !options.contains(['L', 'R'])
        };
        if !exact {
            notes.add(row.line, "a shock is made linear: it keeps its stops, its stiffness in compression, and its slow damping each way");
        }
        link
    }

    fn hydro(&mut self, row: &Row, length: f64) -> Link {
        let ([factor], options) = (row.numbers(2, &mut self.vehicle.notes), row.text(3));
        let flight = [('a', "aileron"), ('r', "rudder"), ('e', "elevator")]
            .into_iter()
            .find(|control| options.contains(control.0));
        if options.contains(['u', 'v', 'x', 'y', 'g', 'h']) {
            self.vehicle.notes.add(row.line, "a hydro that mixes flight controls is kept as a beam that does not move");
            return row.defaults.scaled().brittle();
        }
        let lengths = [1.0 + factor, 1.0 - factor].map(|share| share.max(0.0) * length);
        let control = flight.map_or("steer", |control| control.1).into();
        let actuator = Actuator { control, reverse: None, lengths, speed: None, holds: false };
        Link { actuator: Some(actuator.into()), ..row.defaults.scaled().brittle() }
    }

    fn command(&mut self, row: &Row, length: f64) -> Link {
        let (notes, last_rate) = (&mut self.vehicle.notes, if row.section == "commands" { 2 } else { 3 });
        let speeds = [2, last_rate].map(|index| row.optional(index, notes).unwrap_or(0.0).abs());
        let ([least, most, shorten, lengthen], options) = (row.numbers(last_rate + 1, notes), row.text(last_rate + 5));
        let [reverse, control] = [shorten, lengthen].map(|key| format!("command{}", key as u32));
        let lengths = [least.clamp(0.0, 1.0) * length, most.max(1.0) * length];
        let actuator = Actuator {
            control,
            reverse: Some(reverse),
            lengths,
            speed: Some(pair(speeds)),
            holds: !options.contains('c'),
        };
        let kind = if options.contains('r') { LinkKind::Rope } else { LinkKind::Rod };
        Link { kind, actuator: Some(actuator.into()), ..row.defaults.scaled().brittle() }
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
