//! Simulates a rig's preroll: the steps before frame 0, whose times are negative.

use super::World;
use super::clock::Span;
use super::event_buffer::EventBuffer;
use super::muscles::EASING;
use crate::engine::constraints::stitch::SEWING_TIME;
use crate::error::Result;
use crate::geometry::Vector;

/// A kinematic body comes to its first frame in this share of the preroll, which leaves its clothes the rest to settle in.
const POSING_SHARE: f64 = 0.6;

impl World {
    pub(super) fn preroll(&mut self) -> Result<()> {
        let (rate, gravity) = (self.solver.rate, self.gravity);
        let steps = (self.scene.setting.preroll * rate).round();
        if steps == 0.0 {
            return Ok(());
        }
        // Panels would fall off their wearer before they met.
        let has_seams = self.scene.bodies.iter().any(|body| !body.assembly.gear.stitches.is_empty());
        let weightless = if has_seams { (SEWING_TIME * rate).ceil().min((0.5 * steps).floor()) } else { 0.0 };
        let seconds = (steps - weightless) / rate;
        for body in 0..self.scene.bodies.len() {
            self.fade_in(body, -seconds, (POSING_SHARE * seconds).max(EASING).min(seconds));
        }
        for step in (0..steps as u64).map(|step| step as f64) {
            let span = Span { start: (step - steps) / rate, end: (step + 1.0 - steps) / rate, seconds: 1.0 / rate };
            let wanted = if step < weightless { Vector::zeros() } else { gravity };
            if self.gravity != wanted {
                self.set_gravity(wanted)?;
            }
            self.event_buffer.open_call();
            self.event_buffer.open_step();
            self.work_muscles(span);
            self.move_through(span)?;
            self.take_damage(span);
        }
        self.event_buffer = EventBuffer::default();
        Ok(())
    }
}
