//! Finds the nodes that a body's `pins` mean.

use super::assembly::Assembly;
use super::names::Names;
use crate::error::{Checked, Fault};
use crate::geometry::Vector;
use crate::rig::{Anchor, NodeRef, Pin};

/// A vertex has a colour if its red, green and blue are each within this of it.
const SAME_COLOR: f64 = 0.25;

/// A vertex that is painted with more than this is wholly pinned. Colours have only so many shades.
const WHOLLY: f64 = 0.99;

/// Of a soft pin whose paint is nearly 1, in Hz.
const FIRMEST_PAINT: f64 = 10.0;

/// The assembly is scaled by `scale`, and not yet placed.
pub fn add(assembly: &mut Assembly, names: &Names, pin: &Pin, scale: f64) -> Checked {
    let anchor = |node: u32, frequency: f64| Anchor { node, frequency, distance: None, backstop: None };
    for node in find(assembly, names, pin, scale)? {
        match pin {
            Pin::Soft { frequency, .. } => assembly.gear.anchors.push(anchor(node, *frequency)),
            Pin::Weighted { .. } => {}
            _ => assembly.nodes[node as usize].pinned = true,
        }
    }
    if let Pin::Weighted { paint, frequency } = pin {
        for (weight, node) in assembly.painted(paint)?.into_iter().zip(0..).filter(|own| own.0 > 0.0) {
            assembly.nodes[node as usize].pinned |= weight > WHOLLY;
            assembly.gear.anchors.push(anchor(node, frequency.unwrap_or(FIRMEST_PAINT) * weight * weight));
        }
    }
    Ok(())
}

/// The nodes that a pin holds at all.
fn find(assembly: &Assembly, names: &Names, pin: &Pin, scale: f64) -> Checked<Vec<u32>> {
    let nodes: Vec<u32> = match pin {
        Pin::Soft { soft, .. } => find(assembly, names, soft, scale).map_err(|fault| fault.under("soft"))?,
        Pin::Weighted { paint, .. } => {
            assembly.painted(paint)?.into_iter().zip(0..).filter(|own| own.0 > 0.0).map(|own| own.1).collect()
        }
        Pin::Named(NodeRef::Name(name)) if names.named(name).is_none() && name.parse::<u32>().is_err() => {
            let sides: Vec<&str> = assembly.sides.iter().map(|side| &*side.0).collect();
            if !sides.contains(&&**name) {
                return Err(Fault::new(
                    "",
                    format!("no node or side is named `{name}`{}", names.suggest(name, &sides)),
                ));
            }
            assembly.sides.iter().filter(|side| side.0 == *name).flat_map(|side| side.1.clone()).collect()
        }
        Pin::Named(node) => vec![names.node(node)?],
        Pin::Region(region) => {
            let inside =
                assembly.nodes.iter().zip(0..).filter(|(node, _)| region.holds((node.position / scale).into()));
            inside.map(|(_, index)| index).collect()
        }
        Pin::Painted { .. } if assembly.paint.colors.is_empty() => {
            return Err(Fault::new("color", "needs a mesh whose vertices are painted, and this has none"));
        }
        Pin::Painted { color } => {
            let alike = assembly
                .paint
                .colors
                .iter()
                .filter(|own| (Vector::from(own.1) - Vector::from(*color)).amax() <= SAME_COLOR);
            alike.map(|own| own.0).collect()
        }
    };
    if nodes.is_empty() {
        let advice = match pin {
            Pin::Region(_) => "a region is along the body's own axes, before it is scaled or placed",
            _ => "no vertex is painted so",
        };
        return Err(Fault::new("", format!("takes in no node; {advice}")));
    }
    Ok(nodes)
}
