//! The gearbox of a drivetrain, which shifts by itself between frames.

use serde::{Deserialize, Serialize};

use crate::rig::{Drivetrain, RPM, ShiftPoints};

pub const REVERSE: i32 = -1;

/// An engine at its redline gives no more, so it only comes near. A shift point counts as reached at this share.
const REACHED: f64 = 0.99;

/// It shifts down only if that leaves the engine under this share of the speed at which it would shift up again.
const HYSTERESIS: f64 = 0.75;

/// Under power, it shifts only once that has been called for this long, in s. So a wheel that slips or skips does not shift it.
const DECISION_TIME: f64 = 0.3;

/// This is part of the snapshot format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Gearbox {
    /// From 1, or [`REVERSE`].
    pub gear: i32,
    /// How much longer the clutch is out, in s.
    pub shifting: f64,
    /// How long another gear has been called for, in s.
    deciding: f64,
    /// In radians a second.
    pub engine_speed: f64,
    pub shaft_speed: f64,
}

/// The engine's speed over the shaft's; `None` if there is no such gear.
fn ratio(drivetrain: &Drivetrain, gear: i32) -> Option<f64> {
    let own = match gear {
        REVERSE => -drivetrain.reverse.unwrap_or(drivetrain.gears[0]),
        _ => *drivetrain.gears.get(usize::try_from(gear).ok()?.checked_sub(1)?)?,
    };
    Some(own * drivetrain.final_drive)
}

impl Gearbox {
    /// In the lowest gear that it would shift down to at this speed of its shaft, in radians a second; or in reverse, if the
    /// engine would run in that.
    pub fn new(drivetrain: &Drivetrain, shaft_speed: f64) -> Self {
        let rpm_in = |gear: i32| ratio(drivetrain, gear).unwrap_or(0.0) * shaft_speed / RPM;
        let top = drivetrain.gears.len() as i32;
        let forward = (1..top).find(|&gear| rpm_in(gear) < HYSTERESIS * drivetrain.shift_points().up).unwrap_or(top);
        let gear = if rpm_in(REVERSE) > drivetrain.idle { REVERSE } else { forward };
        let engine_speed = rpm_in(gear).clamp(drivetrain.idle, drivetrain.redline) * RPM;
        Self { gear, shifting: 0.0, deciding: 0.0, engine_speed, shaft_speed }
    }

    pub fn fits(&self, drivetrain: &Drivetrain) -> bool {
        ratio(drivetrain, self.gear).is_some()
            && (self.shifting + self.deciding + self.engine_speed + self.shaft_speed).is_finite()
    }

    pub fn ratio(&self, drivetrain: &Drivetrain) -> f64 {
        ratio(drivetrain, self.gear).unwrap_or(0.0)
    }

    /// Chooses the gear for a frame of `seconds`, at a throttle from −1 to 1. A negative one selects reverse, and the clutch slips until the wheels follow.
    pub fn shift(&mut self, drivetrain: &Drivetrain, throttle: f64, seconds: f64) {
        if throttle < 0.0 {
            self.gear = REVERSE;
        } else if throttle > 0.0 && self.gear == REVERSE {
            self.gear = 1;
        }
        if self.gear == REVERSE || self.shifting > 0.0 {
            return;
        }
        let ShiftPoints { down, up: full } = drivetrain.shift_points();
        // A lighter foot shifts sooner, but with none it stays in gear to brake.
        let up = if throttle > 0.0 { full - 0.5 * (1.0 - throttle) * (full - down) } else { full };
        let rpm_in = |gear: i32| ratio(drivetrain, gear).map(|ratio| ratio * self.shaft_speed / RPM);
        let rpm = self.ratio(drivetrain) * self.shaft_speed / RPM;
        // At one road speed, the gear that gives more power pulls harder.
        let power_at = |rpm: f64| rpm * drivetrain.torque_at(rpm);
        let pulls_harder = |higher: f64| throttle > 0.0 && higher > down && power_at(higher) > power_at(rpm);
        let (gear, rpm) = match [self.gear - 1, self.gear + 1].map(rpm_in) {
            [_, Some(higher)] if rpm >= REACHED * up || pulls_harder(higher) => (self.gear + 1, higher),
            [Some(lower), _] if rpm < down && lower < HYSTERESIS * up => (self.gear - 1, lower),
            _ => {
                self.deciding = 0.0;
                return;
            }
        };
        self.deciding += seconds;
        if throttle > 0.0 && self.deciding < DECISION_TIME {
            return;
        }
        self.deciding = 0.0;
        // The driver matches the engine's speed to the new gear.
        self.engine_speed = rpm.clamp(drivetrain.idle, drivetrain.redline) * RPM;
        self.shifting = if throttle > 0.0 { drivetrain.shift_time } else { 0.0 };
        self.gear = gear;
    }
}
