//! What a component did to its pins in the last frame.

use super::Component;
use crate::engine::Vector;

impl Component {
    /// Each pin, with the impulse of links, beams, bends and cells on it in a frame of `seconds`, in N·s. A sleeper's
    /// forces are those of its last frame, which may have had another length.
    pub fn pin_impulses(&self, seconds: f64) -> Vec<(usize, Vector)> {
        let system = &self.system;
        if system.pins.is_empty() {
            return Vec::new();
        }
        let (now, mut impulses) = (&system.now, vec![Vector::zeros(); system.masses.len()]);
        let share = seconds / self.seconds;
        let is_pin = |place: usize| system.masses[place] == 0.0;
        let mut pull = |[a, b]: [usize; 2], impulse: f64| {
            if is_pin(a) || is_pin(b) {
                let midway = |place: usize| now.positions[place] - now.velocities[place] * (0.5 * self.seconds);
                let along = (midway(b) - midway(a)).try_normalize(0.0).unwrap_or_default();
                impulses[a] += along * impulse;
                impulses[b] -= along * impulse;
            }
        };
        system.links.visit_pulls(&mut pull);
        system.beams.visit_pulls(&mut pull);
        system.bends.visit_forces(|place, force| impulses[place] += force * self.seconds);
        system.cells.visit_impulses(|place, impulse| impulses[place] += impulse);
        let pins = (0..system.count).filter(|&node| is_pin(self.place(node)));
        pins.map(|node| (node, impulses[self.place(node)] * share)).collect()
    }
}
