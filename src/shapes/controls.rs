//! The controls that a scene's actuators and wheels heed, and what the rig sets them to.

use std::collections::BTreeSet;

use super::{Link, Scene};
use crate::error::{Checked, Fault, suggestion};
use crate::rig::Script;

/// What wheels heed.
pub const THROTTLE: &str = "throttle";
pub const BRAKE: &str = "brake";

#[derive(Clone, Debug)]
pub struct Control {
    /// `None` for one of the links between bodies.
    pub body: Option<u32>,
    pub name: String,
    /// With its body's name and a dot before it.
    pub path: String,
    pub script: Option<Script>,
}

fn heeded<N>(links: &[Link<N>]) -> impl Iterator<Item = &str> {
    links.iter().filter_map(Link::actuator).flat_map(|actuator| actuator.controls())
}

impl Scene {
    /// In order of body, and then of name.
    pub(super) fn list_controls(&mut self) -> Checked {
        let mut all: BTreeSet<(Option<u32>, &str)> = heeded(&self.ties).map(|name| (None, name)).collect();
        for (body, index) in self.bodies.iter().zip(0..) {
            let pedals = [THROTTLE, BRAKE].into_iter().filter(|_| !body.assembly.wheels.is_empty());
            all.extend(heeded(&body.assembly.links).chain(pedals).map(|name| (Some(index), name)));
        }
        let control = |(body, name): (Option<u32>, &str)| {
            let path = body.map_or(name.to_owned(), |body| format!("{}.{name}", self.bodies[body as usize].name));
            Control { body, name: name.to_owned(), path, script: None }
        };
        self.controls = all.into_iter().map(control).collect();
        // One body's own script overrides that for all.
        let (own, common): (Vec<_>, Vec<_>) = self.setting.controls.iter().partition(|(name, _)| name.contains('.'));
        for (name, script) in common.into_iter().chain(own) {
            let chosen: Vec<usize> = self.find_controls(name).map_err(|fault| fault.under("controls"))?.collect();
            chosen.into_iter().for_each(|control| self.controls[control].script = Some(script.clone()));
        }
        Ok(())
    }

    /// Finds "body.control", or "control" in every body that has it.
    pub fn find_controls<'a>(&'a self, name: &'a str) -> Checked<impl Iterator<Item = usize>> {
        let found = (0..self.controls.len())
            .filter(move |&index| self.controls[index].name == name || self.controls[index].path == name);
        if found.clone().next().is_some() {
            return Ok(found);
        }
        let names: BTreeSet<&str> = self
            .controls
            .iter()
            .map(|control| if name.contains('.') { &*control.path } else { &*control.name })
            .collect();
        let advice = if names.is_empty() {
            "; nothing here has wheels or an actuator".to_owned()
        } else {
            suggestion(name, names.iter().copied())
        };
        Err(Fault::new("", format!("there is no control `{name}`{advice}")))
    }

    /// The place of one that is known to exist.
    pub fn control(&self, body: Option<u32>, name: &str) -> usize {
        self.controls.partition_point(|control| (control.body, &*control.name) < (body, name))
    }
}
