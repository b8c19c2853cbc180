//! Controls, and the actuators and wheels that heed them.

use serde::{Deserialize, Serialize};

use super::World;
use super::clock::Span;
use super::plan::Plan;
use crate::error::{Error, Result};
use crate::rig::OneOrMany;
use crate::rig::range::SETTING;
use crate::shapes::{BRAKE, Link, Scene, THROTTLE};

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

/// An actuator, and where it is in the engine.
#[derive(Debug)]
struct Actuator {
    component: usize,
    link: usize,
    control: usize,
    reverse: Option<usize>,
    /// What it adds to the rest length at −1 and at 1, in m.
    extensions: [f64; 2],
    /// Of shortening and of lengthening, in m/s.
    speeds: [f64; 2],
    holds: bool,
}

/// The wheels of one body.
#[derive(Debug)]
struct Pedals {
    body: usize,
    throttle: usize,
    brake: usize,
}

#[derive(Debug, Default)]
pub struct Machinery {
    actuators: Vec<Actuator>,
    pedals: Vec<Pedals>,
}

impl Actuator {
    fn new<N>(link: &Link<N>, body: Option<u32>, (component, place): (usize, usize), scene: &Scene) -> Option<Self> {
        let actuator = link.actuator().filter(|_| !link.broken)?;
        let usual = (actuator.lengths[1] - actuator.lengths[0]).abs();
        Some(Self {
            component,
            link: place,
            control: scene.control(body, &actuator.control),
            reverse: actuator.reverse.as_ref().map(|name| scene.control(body, name)),
            extensions: actuator.lengths.map(|length| length - link.rest_length),
            speeds: OneOrMany::pair(actuator.speed.as_ref(), usual),
            holds: actuator.holds,
        })
    }

    /// Its extension after `seconds` at this setting, in m.
    fn moved(&self, extension: f64, setting: f64, seconds: f64) -> f64 {
        let end = self.extensions[usize::from(setting > 0.0)];
        let (goal, time) = if self.holds { (end, seconds * setting.abs()) } else { (end * setting.abs(), seconds) };
        goal.clamp(extension - self.speeds[0] * time, extension + self.speeds[1] * time)
    }
}

impl Machinery {
    pub fn new(scene: &Scene, plan: &Plan) -> Self {
        let mut all = Self::default();
        if scene.controls.is_empty() {
            return all;
        }
        for ((body, berth), index) in scene.bodies.iter().zip(&plan.berths).zip(0..) {
            let links = body.census().actuators.iter().map(|&own| (&body.assembly.links[own], berth.first_link + own));
            all.actuators.extend(
                links.filter_map(|(link, place)| Actuator::new(link, Some(index), (berth.component, place), scene)),
            );
            if !body.assembly.gear.wheels.is_empty() {
                let [throttle, brake] = [THROTTLE, BRAKE].map(|name| scene.control(Some(index), name));
                all.pedals.push(Pedals { body: index as usize, throttle, brake });
            }
        }
        for (tie, &place) in scene.ties.iter().zip(&plan.tie_links) {
            all.actuators.extend(Actuator::new(
                tie,
                None,
                (plan.berths[tie.ends[0].0 as usize].component, place),
                scene,
            ));
        }
        all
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
        let found = self.scene.find_controls(name).map_err(super::argument)?;
        found.for_each(|control| self.levers[control].held = Some(value));
        Ok(())
    }

    /// Sets the actuators and wheels for the coming frame, by the controls in the middle of it.
    pub(super) fn work_machinery(&mut self, Span { start, seconds, .. }: Span) {
        let time = start + 0.5 * seconds;
        let Self { scene, plan, simulation, levers, .. } = self;
        for (control, lever) in scene.controls.iter().zip(levers.iter_mut()) {
            let value = lever.held.or(control.schedule.as_ref().map(|schedule| schedule.at(time))).unwrap_or(0.0);
            if let Some(body) = control.body.filter(|_| value != lever.value) {
                simulation.components[plan.berths[body as usize].component].wake();
            }
            lever.value = value;
        }
        for actuator in &plan.machinery.actuators {
            let setting = (levers[actuator.control].value - actuator.reverse.map_or(0.0, |other| levers[other].value))
                .clamp(-1.0, 1.0);
            simulation.components[actuator.component]
                .extend(actuator.link, |extension| actuator.moved(extension, setting, seconds));
        }
        for &Pedals { body, throttle, brake } in &plan.machinery.pedals {
            let berth = plan.berths[body];
            for (wheel, place) in scene.bodies[body].assembly.gear.wheels.iter().zip(berth.first_wheel..) {
                let torques =
                    [wheel.drive * levers[throttle].value, wheel.friction + wheel.brake * levers[brake].value.max(0.0)];
                simulation.components[berth.component].set_torques(place, torques);
            }
        }
    }
}
