//! Reading a component's rods and turning their ends, between frames.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::{Component, Source};
use crate::engine::Vector;
use crate::engine::constraints::rod::{Batch, End, RodState, Rods, Strand};
use crate::geometry::{Pose, Turn};

/// Each end that a pin holds, with that pin.
fn held_ends(rod: &Strand) -> impl Iterator<Item = (End, usize)> + use<> {
    [End::First, End::Last].into_iter().zip(rod.pins).filter_map(|(end, pin)| Some((end, pin?)))
}

/// Gives each rod the state that it had in one of several components. `nodes` has what each node goes on from.
pub(super) fn inherit<'a>(own: &mut [RodState], theirs: impl Iterator<Item = &'a [RodState]>, nodes: &[Source]) {
    let each = theirs.enumerate().flat_map(|(from, rods)| rods.iter().map(move |rod| (from, rod)));
    // Branches may start from the same two nodes, and keep their order.
    let mut by_root = BTreeMap::<[Source; 2], VecDeque<&RodState>>::new();
    each.for_each(|(from, rod)| by_root.entry(rod.root.map(|node| Some((from, node)))).or_default().push_back(rod));
    for rod in own {
        let before = by_root.get_mut(&rod.root.map(|node| nodes[node])).and_then(VecDeque::pop_front);
        if let Some(before) = before.filter(|before| before.frames.len() == rod.frames.len()) {
            let root = std::mem::replace(rod, before.clone()).root;
            rod.root = root;
        }
    }
}

impl Component {
    /// At the middle of each edge of the rods that start among these nodes.
    pub fn rod_frames(&self, nodes: Range<usize>) -> impl Iterator<Item = Pose> {
        let (Rods { strands, batches, .. }, positions) =
            (&self.system.constraints.rods, &self.system.nodes.now.positions);
        let own = strands.iter().filter(move |rod| nodes.contains(&rod.root[0]));
        let frames = own.flat_map(|rod| rod.frames(&batches[rod.batch]));
        frames.map(|(axes, [a, b])| Pose::from_parts(positions[a].lerp(&positions[b], 0.5).into(), axes))
    }

    /// Each pin that holds a rod, with the torque that this put on it in the last frame, in N·m.
    pub fn rod_torques(&self) -> impl Iterator<Item = (usize, Vector)> {
        let Rods { strands, batches, .. } = &self.system.constraints.rods;
        strands.iter().flat_map(|rod| held_ends(rod).map(|(end, pin)| (pin, rod.torque(&batches[rod.batch], end))))
    }

    /// Spins a pin about each rod that it holds, by this many radians. Returns whether there was one.
    pub fn spin_rod_pin(&mut self, node: usize, angle: f64) -> bool {
        self.act_on_rod_pins(|rod, batch, end, pin| (pin == node).then(|| rod.spin_pin(batch, end, angle)))
    }

    /// Turns each pin that holds a rod, if it is given a turn.
    pub fn turn_rod_pins(&mut self, turn_of: impl Fn(usize) -> Option<Turn>) {
        self.act_on_rod_pins(|rod, batch, end, pin| turn_of(pin).map(|turn| rod.turn_pin(batch, end, turn)));
    }

    /// Returns whether anything was done.
    fn act_on_rod_pins(&mut self, act: impl Fn(&Strand, &mut Batch, End, usize) -> Option<()>) -> bool {
        let (Rods { strands, batches, .. }, mut has_acted) = (&mut self.system.constraints.rods, false);
        for rod in &*strands {
            held_ends(rod).for_each(|(end, pin)| has_acted |= act(rod, &mut batches[rod.batch], end, pin).is_some());
        }
        if has_acted {
            self.disturb();
        }
        has_acted
    }
}
