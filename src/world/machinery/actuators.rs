//! Links and torsion springs whose rest lengths and angles follow controls.

use crate::rig::{OneOrMany, Servo};
use crate::shapes::{Address, Link};
use crate::world::World;
use crate::world::plan::LinkAddress;

/// What an actuator or a servo adds to a rest length or angle: in m, or in radians.
pub(super) struct Stroke {
    /// At −1 and at 1, and at 0.
    pub ends: [f64; 2],
    pub center: f64,
    /// Down and up, in a second.
    pub speeds: [f64; 2],
    /// Whether the setting is of its speed toward those ends.
    pub holds: bool,
}

impl Stroke {
    pub fn of_servo(servo: &Servo) -> Self {
        Self {
            ends: servo.angles.map_or([f64::MIN, f64::MAX], |angles| angles.map(f64::to_radians)),
            center: servo.center.to_radians(),
            speeds: [servo.speed.to_radians(); 2],
            holds: servo.angles.is_none(),
        }
    }

    /// What that becomes after `seconds` at this setting.
    pub fn moved(&self, extension: f64, setting: f64, seconds: f64) -> f64 {
        let end = self.ends[usize::from(setting > 0.0)];
        let (goal, time) = if self.holds {
            (end, seconds * setting.abs())
        } else {
            (self.center + (end - self.center) * setting.abs(), seconds)
        };
        goal.clamp(extension - self.speeds[0] * time, extension + self.speeds[1] * time)
    }
}

impl World {
    /// Moves the actuator of a link for a frame of `seconds`.
    pub(super) fn work_actuator(&mut self, address @ (body, own): LinkAddress, seconds: f64) {
        let scene = self.scene.clone();
        match body {
            Some(body) => {
                let link = &scene.bodies[body].assembly.links[own];
                self.actuate(link, address, link.ends.map(|end| (body as u32, end)), seconds);
            }
            None => self.actuate(&scene.ties[own], address, scene.ties[own].ends, seconds),
        }
    }

    fn actuate<N>(&mut self, link: &Link<N>, address: LinkAddress, ends: [Address; 2], seconds: f64) {
        let Some(actuator) = link.actuator().filter(|_| !link.broken) else { return };
        let body = address.0.map(|body| body as u32);
        let reverse = actuator.reverse.as_ref().map_or(0.0, |name| self.lever(body, name));
        let setting = (self.setting(body, &actuator.control) - reverse).clamp(-1.0, 1.0);
        let stroke = Stroke {
            ends: actuator.lengths.map(|length| length - link.rest_length),
            center: actuator.center.map_or(0.0, |length| length - link.rest_length),
            speeds: OneOrMany::pair(actuator.speed.as_ref(), (actuator.lengths[1] - actuator.lengths[0]).abs()),
            holds: actuator.holds,
        };

        // It stalls where its rest length would be further from its length than its force can hold.
        let (component, place) = self.plan.place_of(&self.scene, address);
        let [a, b] = ends.map(|(body, node)| self.body_at(body).node(node).position());
        let component = &mut self.simulation.components[component];
        let unloaded = (b - a).norm() - link.rest_length - component.set_of(place);
        let give = actuator.force.map_or(f64::INFINITY, |force| force / link.spring.stiffness);
        component.extend(place, |extension| {
            let moved = stroke.moved(extension, setting, seconds);
            moved.max((unloaded - give).min(extension)).min((unloaded + give).max(extension))
        });
    }
}
