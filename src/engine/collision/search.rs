//! Finds the feature pairs of a manifold that may touch in some stretch of the frame.

use std::ops::Range;

use nalgebra::Vector3;

use super::Now;
use super::collider::Collider;
use super::detect::{Detector, FeaturePair, TOUCHING_KINDS};
use super::gap::{Four, Meeting, moved};
use super::points::Points;
use super::swept_bvh::Posed;
use crate::engine::Vector;

/// Strides that are spent on showing that a feature pair stays apart.
const STRIDES: u32 = 2;

/// A feature pair that is watched, cheaply, until it comes near enough to need a contact.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub points: Four<u32>,
    pub meeting: Meeting,
    /// A direction along which they are apart, and by how much they must be, in m.
    pub normal: Vector3<f32>,
    pub radius: f32,
    /// They cannot touch before this, in s from the start of the frame.
    pub earliest: f32,
    /// As in its [`FeaturePair`].
    pub kinds: u8,
    pub indices: [u32; 2],
    pub leaves: [u32; 2],
}

/// What the other side of a manifold is.
#[derive(Clone, Copy)]
pub enum Other<'a> {
    /// With its place in [`Points`].
    Body { first_point: u32 },
    /// Its nodes are `swept` if they could pierce it, and are otherwise left to the nodes' own pass.
    Collider { index: u32, collider: &'a Collider, swept: bool },
}

pub struct Search<'a> {
    pub meshes: [Posed<'a>; 2],
    pub other: Other<'a>,
    /// The body's place in `points`.
    pub first_point: u32,
    pub points: &'a mut Points,
    /// In s from the start of the frame.
    pub times: Range<f64>,
    pub now: Now<'a>,
}

impl Search<'_> {
    /// Replaces the candidates of each two leaves of which either is stale, or `all` of them.
    pub fn run(mut self, detector: &mut Detector, candidates: &mut Vec<Candidate>, all: bool) {
        let meshes = self.meshes;
        let stale = |[mine, theirs]: [u32; 2]| all || meshes[0].bvh.is_stale(mine) || meshes[1].bvh.is_stale(theirs);
        candidates.retain(|candidate| !stale(candidate.leaves));
        let visit = |pair: FeaturePair| candidates.extend(self.candidate(pair));
        if std::ptr::eq(meshes[0].bvh, meshes[1].bvh) {
            detector.within(meshes[0], stale, visit);
        } else {
            detector.between(meshes, &TOUCHING_KINDS, stale, visit);
        }
    }

    /// `None` if they cannot touch in this stretch.
    #[inline]
    fn candidate(&mut self, pair: FeaturePair) -> Option<Candidate> {
        let (meeting, places) = pair.arranged();
        let mut radius = pair.radius();
        if let Other::Collider { collider, swept, .. } = self.other
            && collider.is_solid()
            && pair.features[0].is_point()
        {
            // Only a backstop: at half the radius, it leaves slow nodes to their own pass.
            radius *= swept.then_some(0.5)?;
        }
        let (span, margin) = (self.times.end - self.times.start, self.meshes[0].bvh.margin + self.meshes[1].bvh.margin);
        let [mut expected, mut steps, mut positions] = [[Vector::zeros(); 4]; 3];
        for (index, (side, point)) in places.into_iter().enumerate() {
            let path = &self.meshes[side].bvh.paths[point as usize];
            (expected[index], steps[index]) = (path.at(self.times.start), path.velocity * span);
            positions[index] =
                self.body_point(side, point).map_or(expected[index], |own| self.points.all[own as usize].position);
        }
        let (share, normal) = first_approach(meeting, [&positions, &expected, &steps], radius, margin)?;

        let mut points = [0; 4];
        for (index, (side, point)) in places.into_iter().enumerate() {
            points[index] = match (self.body_point(side, point), self.other) {
                (None, Other::Collider { index: collider, .. }) => self.points.of_collider([collider, point], self.now),
                (own, _) => own?,
            };
        }
        Some(Candidate {
            points,
            meeting,
            normal: normal.cast(),
            radius: radius as f32,
            earliest: (self.times.start + share * span) as f32,
            kinds: pair.kinds as u8,
            indices: pair.indices,
            leaves: pair.leaves,
        })
    }

    /// Its place in [`Points`], unless it is a collider's.
    #[inline(always)]
    fn body_point(&self, side: usize, point: u32) -> Option<u32> {
        match (side, self.other) {
            (0, _) => Some(self.first_point + point),
            (_, Other::Body { first_point }) => Some(first_point + point),
            (_, Other::Collider { .. }) => None,
        }
    }
}

/// The share of their steps before which two features cannot touch, and a direction along which
/// they are then apart; `None` if they never do. They are at `positions`, and go on within `margin`
/// of the paths that start at `expected`.
#[inline(always)]
fn first_approach(
    meeting: Meeting,
    [positions, expected, steps]: [&Four; 3],
    radius: f64,
    margin: f64,
) -> Option<(f64, Vector)> {
    // The way between their middles is often enough, and much cheaper than the nearest points.
    let guess = meeting.between_middles(positions).try_normalize(0.0).unwrap_or_default();
    let clearance = meeting.clearance(expected, guess).min(meeting.clearance(&moved(expected, steps, 1.0), guess));
    if clearance > radius + 0.5 * margin {
        return (clearance <= radius + margin).then_some((0.0, guess));
    }
    let gap = meeting.gap(positions, Vector::zeros());
    let mut nearest = gap;
    let share = meeting.approach(expected, steps, &mut nearest, radius + margin, STRIDES)?;
    Some((share, if share > 0.0 { nearest.normal } else { gap.normal }))
}
