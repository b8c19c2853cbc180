//! A contact for one substep, as one row of a linear complementarity problem, and projected Gauss–Seidel over such rows.
//!
//! Each row keeps the sum of its pushes and clamps that, so a push can be taken back (Catto 2005, "Iterative dynamics with temporal
//! coherence"). All is in m of a drift: an impulse is `mass` times that, over the substep.

use crate::engine::Vector;
use crate::engine::collision::Four;
use crate::engine::friction::{is_at_limit, within_grip};
use crate::geometry::extremes::{larger, smaller};

/// The place of a stand-in for colliders' points, which never moves.
pub const FIXED: u32 = 0;

/// Close to a pin, the free points' leverage is limited, or they would be flung: none counts as having less weight than this.
pub const LEAST_LEVERAGE: f64 = 0.05;

/// A point with less than this weight in a row has next to no part in it.
pub const SLIGHT_WEIGHT: f64 = 0.05;

#[derive(Clone, Copy)]
pub struct Row {
    /// Places in [`Points`](super::points::Points). With `weights`, their steps and `offset` add up to the step of the first feature
    /// relative to the second.
    pub points: Four<u32>,
    pub weights: Four<f64>,
    pub offset: Vector,
    /// From the second feature to the first.
    pub normal: Vector,
    /// The least that the relative step may have along that.
    pub least_parting: f64,
    /// What friction is to take back of earlier sliding.
    pub slip: Vector,
    pub friction: f64,
    /// The most that it can lift by.
    pub most_lift: f64,
    /// The effective mass in kg, and the share of a change in the relative step that each point takes.
    pub mass: f64,
    pub responses: Four<f64>,
    /// What it has added to the relative step, along the normal and across it.
    pub lift: f64,
    pub braking: Vector,
    /// Whether it has pushed, even if it then took that back.
    pub has_acted: bool,
    /// Whether its parting is a rebound, and not the mending of an overlap.
    pub rebounds: bool,
    /// Whether it bears a load that is not changing, and so asks for no more iterations on its own account.
    pub is_steady: bool,
    /// A change of more than this is worth another iteration.
    pub tolerance: f64,
}

impl Row {
    /// One that has done nothing, and that nothing responds to yet.
    #[inline(always)]
    pub fn new(points: Four<u32>, weights: Four<f64>, normal: Vector) -> Self {
        Self {
            points,
            weights,
            offset: Vector::zeros(),
            normal,
            least_parting: 0.0,
            slip: Vector::zeros(),
            friction: 0.0,
            most_lift: f64::INFINITY,
            mass: 0.0,
            responses: [0.0; 4],
            lift: 0.0,
            braking: Vector::zeros(),
            has_acted: false,
            rebounds: false,
            is_steady: true,
            tolerance: 0.0,
        }
    }

    /// The same, having done nothing.
    pub fn anew(&self) -> Self {
        Self { lift: 0.0, braking: Vector::zeros(), has_acted: false, ..*self }
    }

    /// Gives its points these inverse masses, in 1/kg. Returns `None` if none can move.
    #[inline(always)]
    pub fn with_inverse_masses(mut self, inverse_masses: Four<f64>) -> Option<Self> {
        let mut mobility = 0.0;
        for (weight, inverse_mass) in self.weights.iter().zip(inverse_masses) {
            let leverage = larger(weight.abs(), LEAST_LEVERAGE);
            mobility += weight.abs() * leverage * inverse_mass;
        }
        self.mass = (mobility > 0.0).then(|| 1.0 / mobility)?;
        self.responses = std::array::from_fn(|index| self.mass * self.weights[index] * inverse_masses[index]);
        Some(self)
    }

    /// Lets something else give way too, which has this inverse mass in 1/kg. Its share of each change is left to the caller.
    pub fn in_series_with(self, inverse_mass: f64) -> Self {
        let own_share = 1.0 / (1.0 + self.mass * inverse_mass);
        Self { mass: self.mass * own_share, responses: self.responses.map(|response| response * own_share), ..self }
    }

    #[inline(always)]
    pub fn relative_step(&self, steps: &[Vector]) -> Vector {
        let part = |index: usize| steps[self.points[index] as usize] * self.weights[index];
        (part(0) + part(1)) + (part(2) + part(3)) + self.offset
    }

    /// The places of the points that have a part in its first feature, if `sign` is 1, or in its second, if that is −1.
    #[inline]
    pub fn side(&self, sign: f64) -> impl Iterator<Item = usize> {
        (0..4).filter(move |&index| self.weights[index] * sign > SLIGHT_WEIGHT).map(|index| self.points[index] as usize)
    }

    /// How far its features approach along the normal.
    pub fn closing(&self, steps: &[Vector]) -> f64 {
        -self.relative_step(steps).dot(&self.normal)
    }

    /// How much more it must part.
    #[inline(always)]
    pub fn residual(&self, steps: &[Vector]) -> f64 {
        self.least_parting - self.relative_step(steps).dot(&self.normal)
    }

    /// Whether friction is doing all that it can.
    #[inline(always)]
    pub fn is_sliding(&self) -> bool {
        is_at_limit(self.braking, self.friction * self.lift)
    }

    /// What it has given the first feature: an impulse times the substep, in kg·m.
    #[inline(always)]
    pub fn moment(&self) -> Vector {
        (self.normal * self.lift + self.braking) * self.mass
    }

    #[inline(always)]
    pub fn apply(&self, change: Vector, steps: &mut [Vector]) {
        for (&point, response) in self.points.iter().zip(self.responses) {
            // Every row against a collider would otherwise wait for the last to add nothing to the same stand-in.
            if point != FIXED {
                steps[point as usize] += change * response;
            }
        }
    }

    /// One iteration. Returns by how much its lift changed.
    #[inline(always)]
    pub fn solve(&mut self, steps: &mut [Vector]) -> f64 {
        let step = self.relative_step(steps);
        let parting = step.dot(&self.normal);
        let wanted = self.lift + self.least_parting - parting;
        let lift = smaller(larger(wanted, 0.0), self.most_lift);
        if lift + self.lift == 0.0 {
            return 0.0;
        }

        let sticking = self.braking - (step - self.normal * parting + self.slip);
        let braking = within_grip(sticking, self.friction * lift);

        let extra_lift = lift - self.lift;
        self.apply(self.normal * extra_lift + (braking - self.braking), steps);
        (self.lift, self.braking) = (lift, braking);
        self.has_acted = true;
        extra_lift.abs()
    }
}
