//! What the wheels of both kinds of vehicle file need: a limit on their number, and an arm that can take their torque.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use super::notes::Line;
use super::vehicle::{Vehicle, by_index};
use crate::error::{Checked, Fault};
use crate::rig::{NodeRef, Wheel};

/// Of one wheel.
pub const RAYS: RangeInclusive<f64> = 3.0..=1000.0;

/// Of all the wheels together. A ray makes up to 30 beams, so a short file could ask for millions.
const MOST_RAYS: u32 = 20_000;
const MOST_WHEELS: usize = 1000;

/// An arm that is nearer to its axle than this share of the wheel's radius would be torn off.
const SHORTEST_ARM: f64 = 0.2;

/// Refuses too many wheels before any is built. Each comes with its number of rays.
pub fn check_count<'a>(wheels: impl Iterator<Item = (Line<'a>, u32)>) -> Checked {
    let mut all_rays = 0;
    for (earlier, (line, rays)) in wheels.enumerate() {
        all_rays += rays;
        if earlier == MOST_WHEELS || all_rays > MOST_RAYS {
            let cause = format!("a vehicle may have up to {MOST_WHEELS} wheels, with {MOST_RAYS} rays in all");
            return Err(Fault::new(format!("line {}", line.number), cause));
        }
    }
    Ok(())
}

/// A wheel whose nodes and beams are in the vehicle, and whose arm is yet to be checked.
pub struct Unmounted<'a> {
    pub line: Line<'a>,
    pub wheel: Wheel<u32>,
    /// In m.
    pub radius: f64,
    /// Those that were made for it.
    pub nodes: Range<u32>,
}

impl Vehicle {
    /// Returns each one's place among the body's wheels, unless it is left to turn freely.
    pub fn mount(&mut self, wheels: &[Unmounted]) -> Vec<Option<u32>> {
        let beside = self.beside_axles(wheels);
        let mount = |own: &Unmounted| {
            let Some(arm) = self.arm(own, own.wheel.axle.iter().flat_map(|node| &beside[node])) else {
                let message = "a wheel gets no drive or brake, since nothing beside its axle can take the torque";
                self.notes.add(own.line, message);
                return None;
            };
            self.accepts("a wheel's brake", own.wheel.validate(), own.line).then(|| {
                self.body.wheels.push(Wheel { arm: by_index(&arm), ..own.wheel.map(by_index) });
                self.body.wheels.len() as u32 - 1
            })
        };
        wheels.iter().map(mount).collect()
    }

    /// For each node of an axle: the nodes that have a beam to it and are in no wheel, each after that beam's index.
    fn beside_axles(&self, wheels: &[Unmounted]) -> HashMap<u32, Vec<(usize, u32)>> {
        let mut in_wheel = vec![false; self.body.nodes.len()];
        let turning = wheels.iter().flat_map(|own| own.nodes.clone().chain(own.wheel.nodes.iter().copied()));
        turning.for_each(|node| in_wheel[node as usize] = true);
        let mut beside: HashMap<_, _> =
            wheels.iter().flat_map(|own| own.wheel.axle).map(|node| (node, Vec::new())).collect();
        for (index, link) in self.body.links.iter().enumerate() {
            let [NodeRef::Index(a), NodeRef::Index(b)] = link.nodes else { continue };
            for (near, far) in [(a, b), (b, a)].into_iter().filter(|&(_, far)| !in_wheel[far as usize]) {
                beside.entry(near).and_modify(|own| own.push((index, far)));
            }
        }
        beside
    }

    /// The wheel's own if that is far enough from the axle, and otherwise the furthest of those `beside` it.
    fn arm<'a>(&mut self, own: &Unmounted, beside: impl Iterator<Item = &'a (usize, u32)>) -> Option<u32> {
        let ([a, b], shortest) =
            (own.wheel.axle.map(|node| self.position(node)), (SHORTEST_ARM * own.radius).max(1e-3));
        let lever = |node: u32| (b - a).normalize().cross(&(self.position(node) - a)).norm();
        if lever(own.wheel.arm) >= shortest {
            return Some(own.wheel.arm);
        }
        let levers = beside.map(|&(link, node)| (lever(node), link, node));
        let (_, _, arm) =
            levers.max_by(|p, q| p.0.total_cmp(&q.0).then(p.1.cmp(&q.1))).filter(|arm| arm.0 >= shortest)?;
        let name = self.body.nodes[arm as usize].name.clone().unwrap_or_default();
        let message = "a wheel's arm node is missing or in line with its axle, so another takes its torque";
        self.notes.about(own.line, &name, message);
        Some(arm)
    }
}
