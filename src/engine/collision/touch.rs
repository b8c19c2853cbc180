//! What contact did in a frame, added up for each two things that touched.

use serde::{Deserialize, Serialize};

use crate::engine::{Party, Vector};

/// A running sum of the impulses on a body from one other thing.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub body: u32,
    pub other: Party,
    /// In N·s, and about the world's origin in N·m·s.
    pub impulse: Vector,
    pub(super) moment: Vector,
    /// The sum of the impulses' sizes, and of their points and normals weighted by those.
    weight: f64,
    points: Vector,
    normals: Vector,
}

/// The contact between a body and one other thing over a frame.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Touch {
    pub body: u32,
    pub other: Party,
    /// The centre of pressure, in m.
    pub point: Vector,
    /// The mean normal, toward the body.
    pub normal: Vector,
    /// The mean force on the body, friction included, in N.
    pub force: Vector,
    /// The mean torque on it about that point, in N·m.
    pub torque: Vector,
    /// Whether they did not touch in the frame before.
    pub began: bool,
}

impl Tally {
    pub fn new(body: u32, other: Party) -> Self {
        let [impulse, moment, points, normals] = [Vector::zeros(); 4];
        Self { body, other, impulse, moment, weight: 0.0, points, normals }
    }

    #[inline]
    pub fn add(&mut self, impulse: Vector, weight: f64, point: Vector, normal: Vector) {
        self.impulse += impulse;
        self.moment += point.cross(&impulse);
        self.weight += weight;
        self.points += point * weight;
        self.normals += normal * weight;
    }

    /// Moves its point onto a surface, whose signed distance and normal are given, and takes that normal.
    pub fn settle_on(&mut self, surface: impl Fn(Vector) -> Option<(f64, Vector)>) {
        if let Some((distance, normal)) = (!self.is_empty()).then(|| surface(self.points / self.weight)).flatten() {
            self.normals = normal * self.weight;
            self.points -= self.normals * distance;
        }
    }

    /// The sum of the normals, each times the size of its impulse, in N·s.
    pub fn push(&self) -> Vector {
        self.normals
    }

    pub fn is_empty(&self) -> bool {
        self.weight == 0.0
    }

    /// Adds up the tallies of a frame of `seconds`, in order of body and then of what it touched.
    /// `before` is the same for the frame before.
    pub fn total(tallies: &mut [Self], seconds: f64, before: &[Touch], touches: &mut Vec<Touch>) {
        tallies.sort_unstable_by_key(|tally| (tally.body, tally.other));
        touches.clear();
        for same in tallies.chunk_by(|a, b| (a.body, a.other) == (b.body, b.other)) {
            let Self { body, other, .. } = same[0];
            let sum = |part: fn(&Self) -> Vector| same.iter().map(part).sum::<Vector>();
            let point = sum(|tally| tally.points) / same.iter().map(|tally| tally.weight).sum::<f64>();
            let impulse = sum(|tally| tally.impulse);
            touches.push(Touch {
                body,
                other,
                point,
                normal: sum(|tally| tally.normals).try_normalize(0.0).unwrap_or(Vector::y()),
                force: impulse / seconds,
                torque: (sum(|tally| tally.moment) - point.cross(&impulse)) / seconds,
                began: before.binary_search_by_key(&(body, other), |touch| (touch.body, touch.other)).is_err(),
            });
        }
    }
}
