//! A face, a link or a ball during one drift, against a block of particles.

use super::probe::{Probe, Wall};
use crate::engine::Vector;
use crate::engine::collision::Feature;
use crate::engine::simd::{Column, MAX_WIDTH, Triple, set_lane};
use crate::geometry::{Bounds, area_normal, closest};

/// A rough test reaches this many times as far as the exact one, to allow for rounding.
const ROUNDING: f64 = 1.01;

/// Up to a block of probes, laid out for a rough test of them all at once. All is in m.
pub struct Cluster {
    /// The first one's position and step.
    origin: Vector,
    step: Vector,
    /// Of each, from that origin.
    offsets: [Column; 3],
    /// The most of any one's reach, with how far its step is from the first's.
    reach: f64,
    /// Around all that they may touch.
    pub bounds: Bounds,
}

impl Cluster {
    pub fn new(probes: &[Probe]) -> Self {
        let Probe { position: origin, step, .. } = probes[0];
        let mut offsets = [[f32::NAN; MAX_WIDTH]; 3];
        probes.iter().enumerate().for_each(|(lane, probe)| set_lane(&mut offsets, lane, probe.position - origin));
        let reach = probes.iter().map(|probe| probe.reach + (probe.step - step).norm()).fold(0.0, f64::max);
        Self {
            origin,
            step,
            offsets,
            reach,
            bounds: probes.iter().map(Probe::bounds).fold(Bounds::EMPTY, Bounds::union),
        }
    }
}

pub struct Facet<'a> {
    pub shape: u32,
    pub feature: &'a Feature,
    /// In m.
    pub radius: f64,
    /// Where its points are before the drift, and what that adds, in m.
    pub corners: [Vector; 3],
    pub steps: [Vector; 3],
}

impl Facet<'_> {
    /// A bit for each probe that may reach it. Those are near both its plane and the ball that holds it.
    pub fn near(&self, cluster: &Cluster) -> u32 {
        let longest = |arms: [Vector; 3]| arms.map(|arm| arm.norm_squared()).into_iter().fold(0.0, f64::max).sqrt();
        let center = (self.corners[0] + self.corners[1] + self.corners[2]) / 3.0;
        let closing = longest(self.steps.map(|step| step - cluster.step));
        let depth = ROUNDING * (cluster.reach + closing + self.radius);
        let radius = depth + ROUNDING * longest(self.corners.map(|corner| corner - center));
        let normal = area_normal(self.corners).try_normalize(0.0).unwrap_or_default();
        let [center, normal] = [center - cluster.origin, normal].map(|own| Triple::<f32>::splat((), own.cast()));
        (0..MAX_WIDTH).fold(0, |near, lane| {
            let arm = Triple::<f32>::load((), &cluster.offsets, lane) - center;
            let is_near = (arm.dot(arm) < (radius * radius) as f32) & (arm.dot(normal).abs() < depth as f32);
            near | u32::from(is_near) << lane
        })
    }

    /// `None` if it is out of reach.
    pub fn wall(&self, probe: &Probe) -> Option<Wall> {
        let weights = if self.feature.loose {
            let along = closest::on_segment(probe.position, [self.corners[0], self.corners[1]]);
            [1.0 - along, along, 0.0]
        } else {
            closest::on_triangle(probe.position, self.corners)
        };
        let arm = probe.position - closest::blend(self.corners, weights);
        let distance = Some(arm.norm()).filter(|&distance| distance > 0.0)?;
        let gap = distance - self.radius;
        let wall = probe.wall(self.shape, gap, arm / distance, closest::blend(self.steps, weights))?;
        Some(Wall { corners: self.feature.points, weights, ..wall })
    }
}
