//! What a component did to its pins in the last frame.

use super::Component;
use crate::engine::Vector;

impl Component {
    /// Each pin, with the impulse of all that acts on it in a frame of `seconds`, in N·s. A sleeper's
    /// forces are those of its last frame, which may have had another length.
    pub fn pin_impulses(&self, seconds: f64) -> Vec<(usize, Vector)> {
        if !self.system.has_pins() {
            return Vec::new();
        }
        let nodes = &self.system.nodes;
        let mut impulses = vec![Vector::zeros(); nodes.masses.len()];
        self.system.constraints.each(|kind| kind.add_reactions(nodes, self.seconds, &mut impulses));
        let pins = (0..nodes.count).filter(|&node| nodes.masses[self.place(node)] == 0.0);
        pins.map(|node| (node, impulses[self.place(node)] * (seconds / self.seconds))).collect()
    }
}
