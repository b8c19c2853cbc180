//! Where the controls stand: as the caller holds them, as the rig schedules them, or as triggers set them.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::rig::range::SETTING;
use crate::rig::{Condition, Gauge, Input, Trigger};
use crate::world::{Body, World, argument};

/// Where one control stands.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Lever {
    /// During the last step.
    pub value: f64,
    /// What it has been set to, in place of the rig's schedule.
    pub held: Option<f64>,
}

impl Lever {
    pub fn is_valid(&self) -> bool {
        self.held.iter().chain([&self.value]).all(|&value| SETTING.check("", value).is_ok())
    }
}

impl World {
    /// Each control, as `"body.control"`, with its value during the last step.
    pub fn controls(&self) -> impl ExactSizeIterator<Item = (&str, f64)> {
        self.scene.controls.iter().zip(&self.levers).map(|(control, lever)| (&*control.path, lever.value))
    }

    /// Sets a control from −1 to 1, from the next step on and in place of the rig's `controls`. The
    /// name is `"body.control"`, or `"control"` for that of every body.
    ///
    /// ```
    /// let mut world = sinew::World::new(&sinew::Rig::model("buggy")?)?;
    /// world.set_control("throttle", 1.0)?;
    /// world.set_control("buggy.steer", -0.5)?;
    /// world.step()?;
    /// assert!(world.controls().any(|control| control == ("buggy.throttle", 1.0)));
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn set_control(&mut self, name: &str, value: f64) -> Result<()> {
        SETTING.check("", value).map_err(|fault| Error::Argument(format!("control `{name}` {}", fault.cause)))?;
        let found = self.scene.find_controls(name).map_err(argument)?;
        found.for_each(|control| self.levers[control].held = Some(value));
        Ok(())
    }

    /// Sets each control to its value at this time, in s.
    pub(super) fn move_levers(&mut self, time: f64) {
        for index in 0..self.levers.len() {
            let (control, lever) = (&self.scene.controls[index], self.levers[index]);
            let mut value = lever.held.or(control.schedule.as_ref().map(|schedule| schedule.at(time))).unwrap_or(0.0);
            if let Some(body) = control.body.map(|body| self.body_at(body)) {
                let triggers = body.part().assembly.equipment.triggers.iter();
                let pulls = triggers.filter(|own| own.control == control.name).map(|own| pull(own, body));
                value = pulls.fold(value, |value, pull| if pull.abs() > value.abs() { pull } else { value });
            }
            if let Some(body) = control.body.filter(|_| value != lever.value) {
                self.simulation.components[self.plan.berths[body as usize].component].wake();
            }
            self.levers[index].value = value;
        }
    }

    /// Of a body, or with `None` of the links between bodies. It is 0 if there is no such control.
    pub(super) fn lever(&self, body: Option<u32>, name: &str) -> f64 {
        self.scene.control(body, name).map_or(0.0, |control| self.levers[control].value)
    }

    /// From −1 to 1.
    pub(super) fn setting(&self, body: Option<u32>, input: &Input) -> f64 {
        let reading = |name: &str| match Gauge::named(name).zip(body) {
            Some((gauge, body)) => self.body_at(body).reading(gauge),
            None => self.lever(body, name),
        };
        input.terms().map(|(name, weight)| weight * reading(name)).sum::<f64>().clamp(-1.0, 1.0)
    }
}

/// What a trigger would set its control to.
fn pull(trigger: &Trigger<u32>, body: Body) -> f64 {
    let distance = |condition: &Condition<u32>| {
        let [a, b] = condition.nodes.map(|node| body.node(node).position());
        (b - a).norm()
    };
    let holds = |condition: &Condition<u32>| {
        let range = condition.min.unwrap_or(0.0)..=condition.max.unwrap_or(f64::INFINITY);
        range.contains(&distance(condition)) != condition.outside
    };
    let share = |(index, condition): (usize, &Condition<u32>)| match condition.min.zip(condition.max) {
        Some((min, max)) if trigger.gradual && index == 0 => {
            ((distance(condition) - min) / (max - min)).clamp(0.0, 1.0)
        }
        _ => f64::from(holds(condition)),
    };
    trigger.value * trigger.when.iter().enumerate().map(share).product::<f64>()
}
