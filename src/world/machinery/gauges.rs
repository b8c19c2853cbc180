//! What a driver would read.

use crate::rig::{Gauge, RPM};
use crate::world::Body;

/// What a body that has a drivetrain shows its driver.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Gauges {
    /// Of its centre of mass, in m/s.
    pub speed: f64,
    /// From 1, or −1 for reverse.
    pub gear: i32,
    /// The engine's revolutions a minute.
    pub rpm: f64,
}

impl std::fmt::Display for Gauges {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let gear = if self.gear < 0 { "reverse".to_owned() } else { format!("gear {}", self.gear) };
        write!(f, "{:.0} km/h, {gear}, {:.0} rpm", 3.6 * self.speed, self.rpm)
    }
}

impl Body<'_> {
    /// `None` unless it has a drivetrain.
    pub fn gauges(self) -> Option<Gauges> {
        let gearbox = self.world.mechanisms.get(&self.id().0)?.gearbox?;
        Some(Gauges { speed: self.velocity().norm(), gear: gearbox.gear, rpm: gearbox.engine_speed.abs() / RPM })
    }

    pub(super) fn reading(self, gauge: Gauge) -> f64 {
        match gauge {
            Gauge::Speed => self.velocity().norm(),
            Gauge::Climb => self.velocity().y,
            Gauge::Height => self.center_of_mass().y,
            Gauge::Rpm => self.gauges().map_or(0.0, |gauges| gauges.rpm),
            Gauge::Gear => self.gauges().map_or(0.0, |gauges| gauges.gear.into()),
        }
    }
}
