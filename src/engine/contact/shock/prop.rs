//! One contact in a stack, and what a light point stands on.

use super::base::{Base, Deflections};
use super::corner::{Corner, mean, nearest};
use crate::engine::Vector;
use crate::engine::contact::points::Points;
use crate::engine::contact::row::{Row, SLIGHT_WEIGHT};
use crate::engine::friction::is_at_limit;

/// What a light point lies on.
#[derive(Clone, Copy)]
pub struct Footing {
    /// The direction in which that pushes it.
    pub normal: Vector,
    /// A place among the props.
    pub prop: usize,
    /// How much further down it could end the drift, if all under it were pressed flat, in m. Infinite until its layer is solved.
    pub slack: f64,
}

#[derive(Clone, Copy)]
pub enum Source {
    Row(usize),
    Support(usize),
}

/// A row that is solved again along its normal, with its lower feature held still on what that stands on. Moments are impulses times the substep, in kg·m.
#[derive(Clone, Copy)]
pub struct Prop {
    pub row: Row,
    pub source: Source,
    /// The sign of the upper feature's weights.
    pub(super) upper: f64,
    /// Whether that feature is heavy.
    pub(super) is_topmost: bool,
    /// That feature's, in 1/kg.
    pub(super) inverse_mass: f64,
    /// What is at the bottom of its stack, unless that is fixed.
    pub(super) base: Option<Base>,
    /// Whether that is its own lower feature.
    pub(super) is_on_base: bool,
    /// How far the bottom of its stack is about to move, in m.
    pub(super) ground_step: Vector,
    /// How much of the base's giving way its row has allowed for, in m.
    pub(super) deflection: f64,
    /// What has been passed down to it.
    pub(super) load: Vector,
    /// The coefficient of the row that it is of.
    pub(super) friction: f64,
    /// Of the columns that go through it: their friction on its upper feature, and the most that they could give.
    pub(super) traction: Vector,
    pub(super) grip: f64,
}

impl Prop {
    pub(super) fn new(row: Row, source: Source, upper: f64, is_topmost: bool) -> Self {
        Self {
            row: Row { friction: 0.0, ..row },
            source,
            upper,
            is_topmost,
            inverse_mass: 1.0 / row.mass,
            base: None,
            is_on_base: false,
            ground_step: Vector::zeros(),
            deflection: 0.0,
            load: Vector::zeros(),
            friction: row.friction,
            traction: Vector::zeros(),
            grip: 0.0,
        }
    }

    /// The same, in a stack that has this at its bottom.
    pub(super) fn over(self, base: Option<Base>) -> Self {
        let Some(Base { inverse_mass, .. }) = base else { return self };
        Self { row: self.row.in_series_with(inverse_mass), base, ..self }
    }

    /// How far its lower feature is about to move, in m.
    pub(super) fn lower_step(&self, steps: &[Vector]) -> Vector {
        mean(self.lower_corners(), |point| steps[point]) - self.row.offset * self.upper
    }

    /// Once the props of the layers `below` have been solved.
    pub(super) fn find_ground(&mut self, below: &[Self], footings: &[Option<Footing>], steps: &[Vector]) {
        let footing = nearest(self.lower_corners()).and_then(|point| footings[point]).filter(|_| !self.is_on_base);
        let under = footing.and_then(|footing| below.get(footing.prop));
        self.ground_step = under.map_or_else(|| self.lower_step(steps), |under| under.ground_step);
    }

    /// Lifts its upper feature off the ground of its stack by no more than `most_rise`, in m. Nothing resists a jolt or an overlap of
    /// the lower one, which is held still.
    pub(super) fn limit_rise(&mut self, most_rise: f64, steps: &[Vector]) {
        let rise = (self.lower_step(steps) - self.ground_step).dot(&self.row.normal) * self.upper;
        if !self.row.rebounds {
            self.row.least_parting = self.row.least_parting.min(most_rise - rise);
        }
    }

    /// One iteration. Its upper feature and its base part as if they touched each other.
    #[inline(always)]
    pub(super) fn solve(&mut self, points: &mut Points, deflections: &mut Deflections) {
        let Some(base) = &self.base else {
            self.row.solve(&mut points.steps);
            return;
        };
        let down = self.row.normal * -self.upper;
        let deflection = deflections.of(base).dot(&down);
        self.row.least_parting -= deflection - std::mem::replace(&mut self.deflection, deflection);

        let lift_before = self.row.lift;
        self.row.solve(&mut points.steps);
        deflections.load(base, down * ((self.row.lift - lift_before) * self.row.mass), points);
    }

    /// By which its features would miss each other after these steps, in m.
    pub(super) fn gap(&self, steps: &[Vector]) -> f64 {
        (-self.row.residual(steps)).max(0.0)
    }

    /// All that it has given its row's first feature, for itself and for what is above.
    pub fn moment(&self) -> Vector {
        self.row.moment() + (self.traction - self.load) * self.upper
    }

    /// Whether it has pushed, or had the grip of a weight.
    pub fn has_acted(&self) -> bool {
        self.row.has_acted || self.grip > 0.0
    }

    /// Whether that grip is doing all that it can.
    pub fn is_sliding(&self) -> bool {
        self.grip > 0.0 && is_at_limit(self.traction, self.grip)
    }

    pub(super) fn upper_corners(&self) -> impl Iterator<Item = Corner> + use<> {
        self.corners(self.upper)
    }

    /// A support has none.
    pub(super) fn lower_corners(&self) -> impl Iterator<Item = Corner> + use<> {
        self.corners(-self.upper)
    }

    /// Those of the latter that share a load.
    pub(super) fn bearers(&self) -> impl Iterator<Item = Corner> + use<> {
        let bears = |corner: &Corner| corner.weight > SLIGHT_WEIGHT;
        let all: f64 = self.lower_corners().filter(bears).map(|corner| corner.weight).sum();
        self.lower_corners().filter(bears).map(move |corner| Corner { weight: corner.weight / all, ..corner })
    }

    fn corners(&self, sign: f64) -> impl Iterator<Item = Corner> + use<> {
        let corner = move |(point, weight): (u32, f64)| Corner { point: point as usize, weight: weight * sign };
        self.row.points.into_iter().zip(self.row.weights).map(corner).filter(|corner| corner.weight > 0.0)
    }
}
