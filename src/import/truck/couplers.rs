//! Hooks and ties, and the nodes that they take.

use super::Truck;
use super::rows::{Row, numeric_prefix};
use crate::import::notes::Line;
use crate::import::vehicle::reachable;
use crate::rig::{COUPLE, Coupler, Input, LinkKind, NO_HITCH};

/// The control of ties, and the tag of the nodes that they take.
const TIE: &str = "tie";
const ROPABLE: &str = "ropable";

/// Unless the file says otherwise, in N.
const HOOK_FORCE: f64 = 1e7;
const TIE_FORCE: f64 = 1e5;

/// The lock group of nodes that no hook takes.
const NO_LOCK: f64 = 9999.0;

fn lock_group(number: f64) -> String {
    if number == NO_LOCK { NO_HITCH.into() } else { format!("lockgroup {number}") }
}

/// Only triggers work the hooks of a group under −2, so those have a control of their own.
pub fn control_of_hooks(group: f64) -> String {
    if group < -2.0 { format!("{COUPLE}{}", -group as u32) } else { COUPLE.into() }
}

/// That of a node which has the option `h`.
pub fn hook(row: &Row, node: u32) -> Coupler<u32> {
    let steel = row.defaults.scaled();
    Coupler {
        force: Some(HOOK_FORCE),
        kind: LinkKind::Rope,
        stiffness: Some(steel.spring),
        damping: Some(0.1 * steel.damp),
        strength: reachable(100.0 * steel.strength).map(f64::from),
        ..Coupler::at(node)
    }
}

impl Truck {
    /// `rows` are those of `hooks`, which change the hooks that nodes have.
    pub(super) fn add_hooks(&mut self, rows: &[&Row], file: &str) {
        for row in rows {
            let Some([node]) = self.nodes(row, 0) else { continue };
            let notes = &mut self.vehicle.notes;
            let Ok(place) = self.hooks.binary_search_by_key(&node, |(hook, _)| hook.node) else {
                notes.add(row.line, "a row of `hooks` is skipped, since its node lacks the option `h`");
                continue;
            };
            let (hook, mut words) = (&mut self.hooks[place].0, row.fields[1..].iter().copied());
            while let Some(word) = words.next() {
                let mut value = || words.next().and_then(numeric_prefix);
                match &*word.replace(['-', '_'], "") {
                    "hookrange" => hook.reach = value().unwrap_or(hook.reach),
                    "speedcoef" => hook.speed *= value().unwrap_or(1.0),
                    "maxforce" => hook.force = value(),
                    "shortlimit" => hook.length = value().unwrap_or(0.0),
                    "hookgroup" | "hgroup" => hook.control = Input::Control(control_of_hooks(value().unwrap_or(-1.0))),
                    "lockgroup" | "lgroup" => hook.tag = value().filter(|&group| group != -1.0).map(lock_group),
                    // It would otherwise start by taking the nearest of its own nodes.
                    "selflock" => (hook.own_body, hook.start_reach) = (true, Some(0.0)),
                    "autolock" => hook.automatic = true,
                    "norope" => hook.kind = LinkKind::Rod,
                    "nodisable" | "visible" | "vis" => {}
                    _ if numeric_prefix(word).is_some() => {}
                    _ => notes.unused(row.line, word, "options of `hooks`"),
                }
            }
        }
        for (hook, number) in std::mem::take(&mut self.hooks) {
            self.vehicle.add_coupler(&hook, Line { file, number });
        }
    }

    pub(super) fn add_tie(&mut self, row: &Row) {
        let Some([node]) = self.nodes(row, 0) else { return };
        let ([reach, speed, shortest], steel) = (row.numbers(1, &mut self.vehicle.notes), row.defaults.scaled());
        self.add_idle_link(node as usize, reach.max(0.0));
        let tie = Coupler {
            tag: Some(ROPABLE.into()),
            reach,
            start_reach: Some(0.0),
            own_body: !row.text(5).contains('s'),
            control: TIE.into(),
            length: shortest * reach,
            speed,
            force: row.optional(6, &mut self.vehicle.notes).or(Some(TIE_FORCE)),
            kind: LinkKind::Rope,
            stiffness: Some(steel.spring),
            damping: Some(steel.damp),
            strength: reachable(steel.strength).map(f64::from),
            ..Coupler::at(node)
        };
        self.vehicle.add_coupler(&tie, row.line);
    }

    /// `rows` are those of `ropables` and `lockgroups`. If it `shuns_hooks`, they take no node that is in no lock group.
    pub(super) fn add_hitches(&mut self, rows: &[&Row], shuns_hooks: bool) {
        let mut is_grouped = vec![false; self.weighings.len()];
        for row in rows {
            let (tag, fields) = match row.section {
                "ropables" => (ROPABLE.into(), 0..1),
                _ => (lock_group(row.numbers::<1>(0, &mut self.vehicle.notes)[0]), 1..row.fields.len()),
            };
            for node in Vec::from_iter(fields.filter_map(|field| self.node(row, field))) {
                self.vehicle.add_hitch(&tag, node);
                is_grouped[node as usize] |= tag != ROPABLE;
            }
        }
        let shunned = (0..is_grouped.len()).filter(|&node| shuns_hooks && !is_grouped[node]);
        shunned.for_each(|node| self.vehicle.add_hitch(NO_HITCH, node as u32));
    }
}
