//! An open surface that keeps water out, as a boat does, until that comes over its rim.

use super::mean_depths;
use crate::engine::Vector;
use crate::geometry::area_normal;

/// Of a sharp-crested weir: the flow over each m of it is this × √gravity × depth^1.5.
const WEIR: f64 = 0.58;

/// Nodes are known by their place in the component's arrays, and `positions` are theirs, in m.
pub struct Hull<'a> {
    /// Wound alike, either way.
    pub faces: &'a [[u32; 3]],
    pub rim: &'a [[u32; 2]],
    pub positions: &'a [Vector],
}

impl Hull<'_> {
    /// The height up to which it keeps out water of this level, in m.
    pub fn dry_level(&self, level: f64) -> f64 {
        self.rim.as_flattened().iter().map(|&node| self.positions[node as usize].y).fold(level, f64::min)
    }

    /// What it holds below that level, in m³; negative if its faces are wound toward its inside.
    pub fn capacity(&self, dry_level: f64) -> f64 {
        let under = |face: &[u32; 3]| {
            let corners = face.map(|node| self.positions[node as usize]);
            Some(-0.5 * area_normal(corners).y * mean_depths(corners.map(|corner| dry_level - corner.y))?.sum())
        };
        self.faces.iter().filter_map(under).sum()
    }

    /// Over its rim, from water of this level, in m³/s.
    pub fn inflow(&self, level: f64, gravity: f64) -> f64 {
        let over = |edge: &[u32; 2]| {
            let [a, b] = edge.map(|node| self.positions[node as usize]);
            let [first, second] = [a, b].map(|end| (level - end.y).max(0.0));
            (b - a).norm() * 0.5 * (first * first.sqrt() + second * second.sqrt())
        };
        WEIR * gravity.sqrt() * self.rim.iter().map(over).sum::<f64>()
    }
}
