//! An engine that turns wheels through a clutch, a gear and differentials.
//!
//! The engine is a flywheel. The clutch and each differential are friction on one weighted sum of speeds, solved by sequential
//! impulses (Catto 2005). An open differential needs no more than the weights: it shares the torque, and adds up the speeds.

use super::Rotor;
use crate::engine::Substep;
use crate::geometry::interpolate;

/// The clutch is centrifugal: it starts to bite at idle, and is fully in at this many times that.
const FULLY_ENGAGED: f64 = 1.5;

#[derive(Clone, Debug)]
pub struct Drivetrain {
    pub engine: Engine,
    /// The gearbox's output turns at this sum.
    pub shaft: Vec<Share>,
    pub differentials: Vec<Differential>,
}

/// Speeds are in radians a second, and torques in N·m.
#[derive(Clone, Debug)]
pub struct Engine {
    /// [Speed, torque] pairs at full throttle, in order.
    pub curve: Vec<[f64; 2]>,
    pub idle: f64,
    pub redline: f64,
    /// In kg·m².
    pub inertia: f64,
    /// Its drag at the redline, with the throttle shut.
    pub braking: f64,
    /// The most that the clutch bears.
    pub clutch: f64,
}

/// One wheel's term in a sum of speeds, which is also its share of a torque on that sum.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// By its place in the component.
    pub wheel: usize,
    pub weight: f64,
}

#[derive(Clone, Debug)]
pub struct Differential {
    /// How much faster one side turns than the other.
    pub slip: Vec<Share>,
    /// The torque that it takes to slip: this many N·m, which may be infinite, and this share of the shaft's.
    pub preload: f64,
    pub locking: f64,
    /// In N·m·s per radian.
    pub damping: f64,
}

/// What the driver and the gearbox have chosen for the coming frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pedals {
    /// From 0 to 1.
    pub throttle: f64,
    /// The engine's speed over the shaft's; negative in reverse.
    pub ratio: f64,
    /// Until then the clutch is out, in s from the start of the frame.
    pub engages_at: f64,
    /// Whether every differential is.
    pub is_locked: bool,
}

/// A drivetrain as it runs.
#[derive(Clone)]
pub struct Driveline {
    parts: Drivetrain,
    pub pedals: Pedals,
    /// Between frames, in radians a second.
    pub engine_speed: f64,
    pub shaft_speed: f64,
    /// The same, in the frame being tried.
    tried_engine_speed: f64,
    tried_shaft_speed: f64,
}

/// An engine's speed after a kick, in radians a second, and what it gave its clutch, in N·m·s.
struct Kicked {
    speed: f64,
    clutch_impulse: f64,
}

impl Engine {
    /// A kick of `time`, in s, from this speed. The clutch's other side turns at `geared`, and has this `mobility` in 1/(kg·m²).
    fn kick(&self, speed: f64, throttle: f64, geared: f64, mobility: f64, time: f64) -> Kicked {
        // Its drag is taken implicitly, and its idle jet keeps it from stalling.
        let dragged = speed / (1.0 + (1.0 - throttle) * self.braking * time / (self.redline * self.inertia));
        let coasting = if self.idle > 0.0 { dragged.max(self.idle) } else { dragged };
        let torque = throttle * interpolate(&self.curve, speed.abs());
        let driven = coasting + torque * time / self.inertia;

        let grip = self.grip(speed.max(geared)) * time;
        let clutch_from = |free: f64| ((free - geared) / (self.inertia.recip() + mobility)).clamp(-grip, grip);
        // The limiter cuts the fuel that would take the wheels past the redline, but adds no drag.
        let to_redline = (self.redline - geared) / mobility;
        let limited = clutch_from(driven).min(to_redline);
        let clutch_impulse = limited.max(clutch_from(coasting));

        let slowing = clutch_impulse / self.inertia;
        let with_fuel = (driven - slowing).min(self.redline);
        let without_fuel = coasting - slowing;
        Kicked { speed: with_fuel.max(without_fuel), clutch_impulse }
    }

    /// The most that the clutch bears when its faster side turns at this speed.
    fn grip(&self, speed: f64) -> f64 {
        let engagement = if self.idle > 0.0 { (speed / self.idle - 1.0) / (FULLY_ENGAGED - 1.0) } else { 1.0 };
        self.clutch * engagement.clamp(0.0, 1.0)
    }
}

fn speed_of(sum: &[Share], rotors: &[Rotor]) -> f64 {
    sum.iter().map(|share| share.weight * rotors[share.wheel].spin.rate).sum()
}

/// In 1/(kg·m²).
fn mobility_of(sum: &[Share], rotors: &[Rotor]) -> f64 {
    sum.iter().map(|share| share.weight * share.weight * rotors[share.wheel].spin.mobility).sum()
}

/// In N·m·s.
fn add_impulse(sum: &[Share], rotors: &mut [Rotor], impulse: f64) {
    sum.iter().for_each(|share| rotors[share.wheel].spin.add_impulse(share.weight * impulse));
}

impl Differential {
    /// `shaft_impulse` is in N·m·s, over a kick of `time`, in s.
    fn resist(&self, rotors: &mut [Rotor], is_locked: bool, shaft_impulse: f64, time: f64) {
        let mobility = mobility_of(&self.slip, rotors);
        if mobility > 0.0 {
            let stopping = -speed_of(&self.slip, rotors) / mobility;
            let decay = self.damping * time * mobility;
            let viscous = stopping.abs() * decay / (1.0 + decay);
            let dry = if is_locked { f64::INFINITY } else { self.preload * time + self.locking * shaft_impulse.abs() };
            add_impulse(&self.slip, rotors, stopping.abs().min(dry + viscous).copysign(stopping));
        }
    }
}

impl Driveline {
    pub(super) fn new(parts: Drivetrain) -> Self {
        let (pedals, idle) = (Pedals::default(), parts.engine.idle);
        Self { parts, pedals, engine_speed: idle, shaft_speed: 0.0, tried_engine_speed: idle, tried_shaft_speed: 0.0 }
    }

    pub(super) fn is_powered(&self) -> bool {
        self.pedals.throttle > 0.0
    }

    pub(super) fn prepare(&mut self) {
        self.tried_engine_speed = self.engine_speed;
    }

    pub(super) fn commit(&mut self) {
        self.engine_speed = self.tried_engine_speed;
        self.shaft_speed = self.tried_shaft_speed;
    }

    /// Gives its wheels the impulses of the kick at `now`, in s from the start of the frame. Returns a bound on their work, in J.
    pub(super) fn transmit(&mut self, rotors: &mut [Rotor], substep: Substep, now: f64) -> f64 {
        let (Drivetrain { engine, shaft, differentials }, pedals) = (&self.parts, self.pedals);
        let time = f64::from(substep.kick_time());
        let mut shaft_impulse = 0.0;
        if now >= pedals.engages_at {
            let before = self.tried_engine_speed;
            let geared = pedals.ratio * speed_of(shaft, rotors);
            let mobility = pedals.ratio * pedals.ratio * mobility_of(shaft, rotors);
            let kicked = engine.kick(before, pedals.throttle, geared, mobility, time);
            self.tried_engine_speed = before + (kicked.speed - before) * f64::from(substep.counted);
            shaft_impulse = pedals.ratio * kicked.clutch_impulse;
            add_impulse(shaft, rotors, shaft_impulse);
        }
        differentials.iter().for_each(|own| own.resist(rotors, pedals.is_locked, shaft_impulse, time));
        self.tried_shaft_speed = speed_of(shaft, rotors);
        (shaft_impulse * self.tried_shaft_speed).max(0.0)
    }
}
