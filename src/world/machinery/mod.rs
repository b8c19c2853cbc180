//! Controls, and the machines that heed them.
//!
//! Before a frame each machine is told what to do, and after it what the machines did is read back. So what lasts is kept here,
//! and the engine's component may be built anew at any time.

mod actuators;
mod controls;
mod couplers;
mod gauges;
mod gearbox;

use actuators::Stroke;
pub use controls::Lever;
pub use gauges::Gauges;
use gearbox::Gearbox;
use serde::{Deserialize, Serialize};

use super::clock::Span;
use super::plan::LinkAddress;
use super::{Event, World};
use crate::engine::constraints::wheel::Pedals;
use crate::engine::constraints::{thruster, torsion};
use crate::rig::{BRAKE, LOCK, PARKING_BRAKE, THROTTLE, Thruster, ThrusterKind};
use crate::shapes::{Assembly, Body, Scene, wheels};

/// Past this share of full throttle, a jet's afterburner lights.
const AFTERBURNER: f64 = 0.95;

/// What in a scene has to be worked.
#[derive(Debug, Default)]
pub struct Machinery {
    /// The bodies that have wheels or equipment.
    bodies: Vec<usize>,
    actuators: Vec<LinkAddress>,
}

/// What a body's machines carry from frame to frame. This is part of the snapshot format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mechanism {
    gearbox: Option<Gearbox>,
    /// Of each torsion spring.
    twists: Vec<torsion::History>,
}

impl Machinery {
    pub fn new(scene: &Scene) -> Self {
        let bodies = scene.bodies.iter().enumerate();
        let own = bodies
            .clone()
            .flat_map(|(index, body)| body.census().actuators.iter().map(move |&link| (Some(index), link)));
        let between = (0..scene.ties.len()).filter(|&tie| scene.ties[tie].actuator().is_some());
        let is_machine = |body: &Body| !body.assembly.gear.wheels.is_empty() || !body.assembly.equipment.is_empty();
        Self {
            bodies: bodies.filter(|(_, body)| is_machine(body)).map(|(index, _)| index).collect(),
            actuators: own.chain(between.map(|tie| (None, tie))).collect(),
        }
    }
}

impl Mechanism {
    /// As a body starts; `None` if it has nothing to carry.
    pub fn of(body: &Body) -> Option<Self> {
        let Assembly { nodes, gear, equipment, .. } = &body.assembly;
        let gearbox = equipment.drivetrain.as_deref().map(|drivetrain| {
            let spins = drivetrain.wheels.iter().map(|&wheel| wheels::spin(&gear.wheels[wheel as usize], nodes));
            Gearbox::new(drivetrain, spins.zip(&drivetrain.shares).map(|(spin, share)| spin * share).sum())
        });
        let twists = vec![torsion::History::default(); equipment.torsion_springs.len()];
        (gearbox.is_some() || !twists.is_empty()).then_some(Self { gearbox, twists })
    }

    /// Whether a body could have this one, or none.
    pub fn fits(own: Option<&Self>, body: &Body) -> bool {
        let equipment = &body.assembly.equipment;
        let (gearbox, twists) = own.map_or((None, &[][..]), |own| (own.gearbox, &own.twists));
        let gearbox_fits = match (gearbox, &equipment.drivetrain) {
            (Some(gearbox), Some(drivetrain)) => gearbox.fits(drivetrain),
            (gearbox, drivetrain) => gearbox.is_none() && drivetrain.is_none(),
        };
        let is_finite = |twist: &torsion::History| (twist.set + twist.extension).is_finite();
        gearbox_fits && twists.len() == equipment.torsion_springs.len() && twists.iter().all(is_finite)
    }
}

/// A propeller's power in W or another's thrust in N, at a setting from −1 to 1.
fn effort(thruster: &Thruster<u32>, setting: f64) -> f64 {
    let reverses = thruster.reverses.unwrap_or(thruster.kind == ThrusterKind::Screw);
    match thruster.afterburner {
        Some(thrust) if setting > AFTERBURNER => thrust,
        _ if setting < 0.0 && !reverses => 0.0,
        _ => setting * thruster.thrust.or(thruster.power).unwrap_or(0.0),
    }
}

impl World {
    /// Sets the machines for the coming frame, by the controls in the middle of it.
    pub(super) fn work_machinery(&mut self, Span { start, seconds, .. }: Span) {
        self.move_levers(start + 0.5 * seconds);
        // Coupling makes a new plan.
        self.plan.clone().machinery.bodies.iter().for_each(|&body| self.work_couplers(body));
        let plan = self.plan.clone();
        plan.machinery.actuators.iter().for_each(|&link| self.work_actuator(link, seconds));
        for &body in &plan.machinery.bodies {
            self.work_wheels(body, seconds);
            self.work_servos(body, seconds);
            self.work_thrusters_and_flaps(body);
        }
    }

    fn work_wheels(&mut self, body: usize, seconds: f64) {
        let [throttle, brake, parking_brake, lock] =
            [THROTTLE, BRAKE, PARKING_BRAKE, LOCK].map(|name| self.lever(Some(body as u32), name));
        let (assembly, berth) = (&self.scene.bodies[body].assembly, self.plan.berths[body]);
        let machines = self.simulation.components[berth.component].machines();
        for (wheel, rotor) in assembly.gear.wheels.iter().zip(&mut machines.rotors[berth.first_wheel..]) {
            rotor.drive = wheel.drive * throttle;
            rotor.brake = wheel.friction + (wheel.brake * brake).max(wheel.parking_brake * parking_brake).max(0.0);
        }
        let gearbox = self.mechanisms.get_mut(&self.scene.roster.bodies[body]).and_then(|own| own.gearbox.as_mut());
        if let Some((gearbox, drivetrain)) = gearbox.zip(assembly.equipment.drivetrain.as_deref()) {
            gearbox.shift(drivetrain, throttle, seconds);
            let driveline = &mut machines.drivelines[berth.first_driveline];
            driveline.engine_speed = gearbox.engine_speed;
            driveline.pedals = Pedals {
                throttle: throttle.abs(),
                ratio: gearbox.ratio(drivetrain),
                engages_at: gearbox.shifting,
                is_locked: lock > 0.0,
            };
        }
    }

    fn work_servos(&mut self, body: usize, seconds: f64) {
        let (part, berth) = (self.scene.bodies[body].clone(), self.plan.berths[body]);
        for (spring, place) in part.assembly.equipment.torsion_springs.iter().zip(berth.first_torsion_spring..) {
            let Some(servo) = &spring.servo else { continue };
            let setting = self.setting(Some(body as u32), &servo.control);
            let component = &mut self.simulation.components[berth.component];
            let torsion = &mut component.machines().torsion_springs[place];
            let extension = torsion.history.extension;
            torsion.advance = Stroke::of_servo(servo).moved(extension, setting, seconds) - extension;
            if torsion.advance.abs() > 1e-12 {
                component.wake();
            } else {
                torsion.advance = 0.0;
            }
        }
    }

    fn work_thrusters_and_flaps(&mut self, body: usize) {
        let (part, berth, owner) = (self.scene.bodies[body].clone(), self.plan.berths[body], Some(body as u32));
        for (own, place) in part.assembly.equipment.thrusters.iter().zip(berth.first_thruster..) {
            let rudder = own.rudder.as_ref().map_or(0.0, |rudder| rudder.angle * self.setting(owner, &rudder.control));
            let setting = thruster::Setting {
                effort: effort(own, self.setting(owner, &own.control)),
                rudder: rudder.to_radians(),
            };
            self.simulation.components[berth.component].machines().thrusters[place] = setting;
        }
        for (wing, place) in part.assembly.equipment.wings.iter().zip(berth.first_wing..) {
            let Some(flap) = &wing.flap else { continue };
            let setting = self.setting(owner, &flap.control);
            let angle = flap.angles[usize::from(setting > 0.0)] * setting.abs();
            self.simulation.components[berth.component].machines().flaps[place] = angle.to_radians();
        }
    }

    /// Keeps what the machines did in the frame that has just been taken.
    pub(super) fn read_machines(&mut self, span: Span) {
        for &body in &self.plan.machinery.bodies {
            let Some(mechanism) = self.mechanisms.get_mut(&self.scene.roster.bodies[body]) else { continue };
            let berth = self.plan.berths[body];
            let machines = self.simulation.components[berth.component].machines();
            if let Some(gearbox) = &mut mechanism.gearbox {
                let driveline = &machines.drivelines[berth.first_driveline];
                gearbox.engine_speed = driveline.engine_speed;
                gearbox.shaft_speed = driveline.shaft_speed;
                gearbox.shifting = (gearbox.shifting - span.seconds).max(0.0);
            }
            let torsions = &machines.torsion_springs[berth.first_torsion_spring..];
            let springs = &self.scene.bodies[body].assembly.equipment.torsion_springs;
            for ((twist, torsion), spring) in mechanism.twists.iter_mut().zip(torsions).zip(springs) {
                if torsion.history.is_broken && !twist.is_broken {
                    let node = self.scene.node_id((body as u32, spring.nodes[1]));
                    self.event_buffer.events.items.push(Event::TwistedOff { node, time: span.end });
                }
                *twist = torsion.history;
            }
        }
    }

    /// The inverse of that, for components that have been built anew.
    pub(super) fn remind_machines(&mut self) {
        for &body in &self.plan.machinery.bodies {
            let Some(mechanism) = self.mechanisms.get(&self.scene.roster.bodies[body]) else { continue };
            let berth = self.plan.berths[body];
            let machines = self.simulation.components[berth.component].machines();
            if let Some(gearbox) = mechanism.gearbox {
                let driveline = &mut machines.drivelines[berth.first_driveline];
                driveline.engine_speed = gearbox.engine_speed;
                driveline.shaft_speed = gearbox.shaft_speed;
            }
            let torsions = &mut machines.torsion_springs[berth.first_torsion_spring..];
            torsions.iter_mut().zip(&mechanism.twists).for_each(|(torsion, &twist)| torsion.history = twist);
        }
    }
}
