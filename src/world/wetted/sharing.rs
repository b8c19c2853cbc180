//! What each node has of the links that fluids act on.

use std::f64::consts::PI;

use crate::shapes::Assembly;

/// A link, and its radius in m.
pub type Rod = ([u32; 2], f64);

/// How rods are shared among their nodes. Each end has half, but for a *tip*: the end of a rope that is as heavy as the node before
/// it. That has a whole one, or it would fall faster than the rest.
pub struct Sharing {
    /// Of each node.
    pub shares: Vec<Share>,
    pub tips: Vec<u32>,
    /// Multiplies all of them, so that together they are still no more than the rods.
    pub scale: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Share {
    /// How many halves of a rod it has, and their volume in m³.
    halves: u32,
    pub volume: f64,
    /// Of the thickest, in m.
    radius: f64,
}

impl Sharing {
    pub fn of(rods: &[Rod], Assembly { nodes, .. }: &Assembly) -> Self {
        let mut shares = vec![Share::default(); nodes.len()];
        for &(ends, radius) in rods {
            let length = (nodes[ends[1] as usize].position - nodes[ends[0] as usize].position).norm();
            ends.iter().for_each(|&end| shares[end as usize].add_half(radius, length));
        }
        let is_tip = |&[end, before]: &[u32; 2]| {
            let [end, before] = [end as usize, before as usize];
            shares[end].halves == 1 && shares[before].halves == 2 && nodes[end].mass == nodes[before].mass
        };
        let both_ways = rods.iter().flat_map(|&([a, b], _)| [[a, b], [b, a]]);
        let tips: Vec<u32> = both_ways.filter(is_tip).map(|[end, _]| end).collect();

        let total = |shares: &[Share]| shares.iter().map(|share| share.volume).sum::<f64>();
        let true_volume = total(&shares);
        for &tip in &tips {
            let share = &mut shares[tip as usize];
            (share.halves, share.volume) = (2, 2.0 * share.volume);
        }
        Self { scale: if true_volume > 0.0 { true_volume / total(&shares) } else { 1.0 }, shares, tips }
    }
}

impl Share {
    /// Of a rod of this size, in m.
    fn add_half(&mut self, radius: f64, length: f64) {
        self.halves += 1;
        self.volume += 0.5 * PI * radius * radius * length;
        self.radius = self.radius.max(radius);
    }

    /// How much of its node's own ball, of this radius in m, is outside its rods.
    pub fn bare_part(self, radius: f64) -> f64 {
        // A link's radius is stored as an `f32`.
        if radius as f32 > self.radius as f32 { 1.0 } else { (1.0 - 0.5 * f64::from(self.halves)).max(0.0) }
    }
}
