//! Whether an island is coming to rest.

use super::Island;

/// A velocity below this, in m/s, may be no more than a tremor within the frame.
const TREMOR: f64 = 1e-2;

/// So may one below this many times what a kind says that its nodes tremble by from frame to frame.
const TREMOR_SPEEDS: f64 = 10.0;

impl Island<'_> {
    /// The whole island is only as calm as its fastest node.
    pub(super) fn note_rest(&mut self) {
        let settings = self.context.settings;
        let may_rest = settings.sleep
            && !self.outcome.driven
            && !self.components.iter().any(|component| component.system.is_powered());
        let squares = self.components.iter().map(|component| component.system.nodes.next_sums().top_speed_squared);
        let mut speed = may_rest.then(|| squares.fold(0.0, f64::max).sqrt());
        // Friction between bodies can leave a node with a slight velocity that takes it nowhere, so it is how far they went that counts.
        let may_tremble = self.contact_solver.is_some() || self.outcome.tremor > 0.0;
        if may_tremble && speed.is_some_and(|speed| speed < TREMOR.max(TREMOR_SPEEDS * self.outcome.tremor)) {
            let steps = self.components.iter().map(|component| component.system.nodes.longest_step());
            speed = Some((steps.fold(0.0, f64::max) / settings.seconds - self.outcome.tremor).max(0.0));
        }
        for component in self.components.iter_mut() {
            component.next_warm_start.rest =
                component.warm_start.rest.after(speed, self.outcome.held, settings.seconds);
        }
    }
}
