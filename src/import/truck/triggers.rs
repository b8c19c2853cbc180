//! Triggers, which work commands, hooks and pedals by their own lengths, and which may block each other.

use super::Truck;
use super::couplers::control_of_hooks;
use super::hydraulics::command;
use super::rows::Row;
use crate::error::{Checked, Fault};
use crate::import::vehicle::by_index;
use crate::rig::{BRAKE, Condition, THROTTLE, Trigger};

/// Each may block all the rest.
const MOST_TRIGGERS: usize = 500;

struct Switch<'a> {
    row: &'a Row<'a>,
    options: &'a str,
    /// It holds between the two bounds.
    within: Condition<u32>,
    /// What each bound does: a key's number, a hook group, or how many triggers it blocks.
    actions: [f64; 2],
}

impl Switch<'_> {
    fn has(&self, options: &str) -> bool {
        self.options.contains(|option| options.contains(option))
    }

    fn beyond(&self) -> Condition<u32> {
        Condition { outside: true, ..self.within.clone() }
    }

    /// Whether all that it does is to block the key of its first action, while it is within its bounds.
    fn blocks_a_key(&self) -> bool {
        self.actions[1] == -1.0 && !self.has("BAhHE")
    }

    /// When the trigger that is this many rows after it may act, if it blocks that one.
    fn allows(&self, rows_after: usize) -> Option<Condition<u32>> {
        let reaches = rows_after as f64 <= self.actions[0].max(self.actions[1]);
        (reaches && self.has("BA")).then(|| if self.has("A") { self.beyond() } else { self.within.clone() })
    }

    /// What it would do if nothing blocked it; `None` if that is something that Sinew lacks.
    fn triggers(&self) -> Option<Vec<Trigger<u32>>> {
        if self.has("BA") || self.blocks_a_key() {
            return Some(Vec::new());
        }
        let controls = match self.actions {
            _ if self.has("s") => return None,
            groups if self.has("hH") => groups.map(control_of_hooks),
            [_, 1.0] if self.has("E") => [BRAKE, BRAKE].map(String::from),
            [_, 2.0] if self.has("E") => [THROTTLE, THROTTLE].map(String::from),
            _ if self.has("E") => return None,
            keys => keys.map(command),
        };
        let value = if self.has("h") { -1.0 } else { 1.0 };
        let trigger = |control, condition| Trigger { control, value, when: vec![condition], gradual: self.has("t") };
        let [shorter, longer] = controls;
        if self.has("t") {
            return Some(vec![trigger(shorter, self.within.clone())]);
        }
        let outside = self.beyond();
        let short = trigger(shorter, Condition { max: None, ..outside.clone() });
        Some(vec![short, trigger(longer, Condition { min: None, ..outside })])
    }
}

impl Truck {
    pub(super) fn add_triggers(&mut self, rows: &[&Row]) -> Checked {
        if let Some(row) = rows.get(MOST_TRIGGERS) {
            let cause = format!("a vehicle may have up to {MOST_TRIGGERS} triggers");
            return Err(Fault::new(format!("line {}", row.line.number), cause));
        }
        let switches = Vec::from_iter(rows.iter().filter_map(|row| self.switch(row)));
        for (index, switch) in switches.iter().enumerate() {
            let Some(triggers) = switch.triggers() else {
                let message = "a trigger that swaps keys, or works a clutch or a gearbox, sets nothing off";
                self.vehicle.notes.add(switch.row.line, message);
                continue;
            };
            let blockers =
                switches[..index].iter().rev().zip(1..).filter_map(|(other, rows_after)| other.allows(rows_after));
            let blockers = Vec::from_iter(blockers);
            if switch.has("x") && blockers.is_empty() {
                self.vehicle.notes.add(switch.row.line, "a trigger starts disabled, and no blocker can let it go");
                continue;
            }
            for mut trigger in triggers {
                let of_its_key = switches
                    .iter()
                    .filter(|other| other.blocks_a_key() && command(other.actions[0]) == trigger.control);
                trigger.when.extend(blockers.iter().cloned().chain(of_its_key.map(Switch::beyond)));
                if self.vehicle.accepts("a trigger", trigger.validate(), switch.row.line) {
                    self.vehicle.body.triggers.push(trigger.map(by_index));
                }
            }
        }
        Ok(())
    }

    fn switch<'a>(&mut self, row: &'a Row<'a>) -> Option<Switch<'a>> {
        let (nodes, options) = (self.nodes(row, 0)?, row.text(6));
        let [short, long, actions @ ..] = row.numbers::<4>(2, &mut self.vehicle.notes);
        // Its bounds are shares of its length, as a command's are; or else changes in that, as a shock's are.
        let shares = if options.contains('c') { [1.0 - (short - 1.0).abs(), long] } else { [1.0 - short, 1.0 + long] };
        let [min, max] = shares.map(|share| Some(share.max(0.0) * self.vehicle.distance(nodes)));
        Some(Switch { row, options, within: Condition { nodes, min, max, outside: false }, actions })
    }
}
