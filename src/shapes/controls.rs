//! The controls that a scene's machinery heeds, and what the rig sets them to.

use std::collections::BTreeSet;

use super::{Link, Scene};
use crate::error::{Checked, Fault, suggestion};
use crate::rig::Schedule;

#[derive(Clone, Debug)]
pub struct Control {
    /// `None` for one of the links between bodies.
    pub body: Option<u32>,
    pub name: String,
    /// With its body's name and a dot before it.
    pub path: String,
    pub schedule: Option<Schedule>,
}

impl Control {
    /// Whether it is meant by "body.control", by "control", or by "prefix/control" for an included rig's.
    fn answers_to(&self, name: &str) -> bool {
        let within = |prefix: &str| prefix.is_empty() || prefix.ends_with('/') && self.path.starts_with(prefix);
        self.path == name || name.strip_suffix(&self.name).is_some_and(within)
    }
}

fn heeded<'a, N: 'a>(links: impl IntoIterator<Item = &'a Link<N>>) -> impl Iterator<Item = &'a str> {
    links.into_iter().filter_map(Link::actuator).flat_map(|actuator| actuator.controls())
}

impl Scene {
    /// In order of body, and then of name.
    pub fn list_controls(&mut self) {
        let mut all: BTreeSet<(Option<u32>, &str)> = heeded(&self.ties).map(|name| (None, name)).collect();
        for (body, index) in self.bodies.iter().zip(0..) {
            let others =
                body.assembly.equipment.controls().chain(body.assembly.gear.controls().map(|name| name as &str));
            let actuators = body.census().actuators.iter().map(|&link| &body.assembly.links[link]);
            all.extend(heeded(actuators).chain(others).map(|name| (Some(index), name)));
        }
        let control = |(body, name): (Option<u32>, &str)| {
            let path = body.map_or(name.to_owned(), |body| format!("{}.{name}", self.bodies[body as usize].name));
            Control { body, name: name.to_owned(), path, schedule: None }
        };
        self.controls = all.into_iter().map(control).collect();
        for control in &mut self.controls {
            // The longest name is the most particular.
            let meant = self.setting.controls.iter().filter(|(name, _)| control.answers_to(name));
            control.schedule = meant.max_by_key(|(name, _)| name.len()).map(|(_, schedule)| schedule.clone());
        }
    }

    /// Finds "body.control", or "control" in every body that has it.
    pub fn find_controls<'a>(&'a self, name: &'a str) -> Checked<impl Iterator<Item = usize>> {
        let found = (0..self.controls.len()).filter(move |&index| self.controls[index].answers_to(name));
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

    /// The place of a body's, or with `None` of one of the links between bodies.
    pub fn control(&self, body: Option<u32>, name: &str) -> Option<usize> {
        self.controls.binary_search_by(|control| (control.body, &*control.name).cmp(&(body, name))).ok()
    }
}
