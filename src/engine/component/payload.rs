//! Whether a component's pinned bodies hold up a weight, which the error of their links would throw back but for a [set](crate::engine::Hysteresis).

use crate::engine::{Body, Node};

/// A structure's own sweeps damp the bounce of what is under this many times the mean mass of its nodes.
const LIGHT: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    None,
    /// It has pinned sheets, and the weight is heavier than they are.
    OnSheets,
    /// It has no sheet, and the weight is much heavier than the nodes that hold it up.
    OnStructure,
}

impl Payload {
    pub fn new(nodes: &[Node], bodies: &[Body], has_sheet: bool) -> Self {
        let (mut of_weights, mut of_supports, mut support_nodes) = (0.0, 0.0, 0);
        for body in bodies {
            let own = &nodes[body.nodes.clone()];
            let mass: f64 = own.iter().map(|node| node.mass).sum();
            if !own.iter().any(|node| node.pinned) {
                of_weights += mass;
            } else if body.is_sheet || !has_sheet {
                // One of its own nodes may be the weight.
                let heaviest = own.iter().filter(|node| !node.pinned).map(|node| node.mass).fold(0.0, f64::max);
                of_weights += heaviest;
                of_supports += mass - heaviest;
                support_nodes += own.len() - 1;
            }
        }
        match has_sheet {
            _ if of_supports == 0.0 => Self::None,
            true if of_weights > of_supports => Self::OnSheets,
            false if of_weights > LIGHT * of_supports / support_nodes as f64 => Self::OnStructure,
            _ => Self::None,
        }
    }
}
