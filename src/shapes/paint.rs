//! What a mesh's vertices are painted with, as numbers at its nodes.

use std::collections::BTreeMap;

use super::assembly::Assembly;
use crate::error::{Checked, Fault, suggestion};
use crate::import::Model;
use crate::rig::{self, Amount, Anchor, Painted};

const CHANNELS: [&str; 3] = ["red", "green", "blue"];

/// Each list has the nodes that painted vertices became, with what those had.
#[derive(Clone, Debug, Default)]
pub struct Paint {
    pub colors: Vec<(u32, [f64; 3])>,
    attributes: BTreeMap<String, Vec<(u32, f64)>>,
}

impl Paint {
    pub fn of(model: &Model, node_of: impl Fn(usize) -> Option<u32>) -> Self {
        fn at_nodes<T: Copy>(values: &[T], node_of: impl Fn(usize) -> Option<u32>) -> Vec<(u32, T)> {
            values.iter().enumerate().filter_map(|(vertex, &value)| Some((node_of(vertex)?, value))).collect()
        }
        let attributes = model.attributes.iter().map(|(name, values)| (name.clone(), at_nodes(values, &node_of)));
        Self { colors: at_nodes(&model.paint, &node_of), attributes: attributes.collect() }
    }
}

impl Assembly {
    /// Of each node, from 0 to 1: the mean of its vertices' paint in a colour's channel or an attribute, or 1 in a group.
    pub fn painted(&self, name: &str) -> Checked<Vec<f64>> {
        let Paint { colors, attributes } = &self.paint;
        let channels = &CHANNELS[..if colors.is_empty() { 0 } else { 3 }];
        // glTF puts an underscore before an attribute's name, and Blender's exporter writes it in capitals.
        let is_meant = |own: &str| own.trim_start_matches('_').eq_ignore_ascii_case(name.trim_start_matches('_'));
        let values: Vec<(u32, f64)> = if let Some(channel) = channels.iter().position(|&own| own == name) {
            colors.iter().map(|&(node, color)| (node, color[channel])).collect()
        } else if let Some((_, values)) = attributes.iter().find(|own| is_meant(own.0)) {
            values.clone()
        } else if self.sides.iter().any(|side| side.0 == name) {
            self.sides.iter().filter(|side| side.0 == name).flat_map(|side| &side.1).map(|&node| (node, 1.0)).collect()
        } else {
            let names = attributes.keys().chain(self.sides.iter().map(|side| &side.0)).map(String::as_str);
            let known = Vec::from_iter(channels.iter().copied().chain(names));
            let advice = if known.is_empty() { "; it has no paint at all".into() } else { suggestion(name, known) };
            return Err(Fault::new("paint", format!("the body is not painted with `{name}`{advice}")));
        };
        let (mut sums, mut counts) = (vec![0.0; self.nodes.len()], vec![0.0; self.nodes.len()]);
        for (node, value) in values.into_iter().filter(|own| !own.1.is_nan()) {
            sums[node as usize] += value.clamp(0.0, 1.0);
            counts[node as usize] += 1.0;
        }
        Ok(sums.into_iter().zip(counts).map(|(sum, count)| sum / f64::max(count, 1.0)).collect())
    }

    /// Of each node. `unpainted` is its value where there is no paint, if it states none.
    fn amounts(&self, painted: &Painted, unpainted: f64) -> Checked<Vec<f64>> {
        let from = painted.from.unwrap_or(unpainted);
        Ok(self.painted(&painted.paint)?.into_iter().map(|share| from + (painted.to - from) * share).collect())
    }

    /// Takes up the body's painted `stiffen`, and its wearer's painted `distance` and `backstop`.
    pub fn apply_paint(&mut self, body: &rig::Body) -> Checked {
        if let Some(painted) = &body.stiffen {
            self.stiffen(&self.amounts(painted, 1.0).map_err(|fault| fault.under("stiffen"))?);
        }
        let Some(worn) = &body.worn else { return Ok(()) };
        let [distances, backstops] =
            [("worn.distance", &worn.distance), ("worn.backstop", &worn.backstop)].map(|(key, own)| {
                let Some(Amount::Painted(painted)) = own else { return Ok(Vec::new()) };
                self.amounts(painted, 0.0).map_err(|fault| fault.under(key))
            });
        let (distances, backstops) = (distances?, backstops?);
        for node in 0..distances.len().max(backstops.len()) {
            let (distance, backstop) = (distances.get(node).copied(), backstops.get(node).copied());
            // One that may not stray at all is pinned, which is exact and costs less.
            self.nodes[node].pinned |= distance == Some(0.0);
            self.gear.anchors.push(Anchor { node: node as u32, frequency: 0.0, distance, backstop });
        }
        Ok(())
    }

    /// By a factor at each node.
    fn stiffen(&mut self, factors: &[f64]) {
        let mean = |nodes: &[u32]| nodes.iter().map(|&node| factors[node as usize]).sum::<f64>() / nodes.len() as f64;
        for weave in &mut self.gear.weaves {
            weave.firmness = weave.faces.iter().map(|face| mean(face)).collect();
        }
        self.links.iter_mut().for_each(|link| link.spring.stiffness *= mean(&link.ends));
    }
}
