//! One contact in a stack, and what a light point stands on.

use crate::engine::Vector;
use crate::engine::contact::row::{Row, SLIGHT_WEIGHT, is_at_limit};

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

/// A row that is solved again along its normal, with its lower feature held still. Moments are impulses times the substep, in kg·m.
#[derive(Clone, Copy)]
pub struct Prop {
    pub row: Row,
    pub source: Source,
    /// The sign of the upper feature's weights.
    pub(super) upper: f64,
    /// Whether that feature is heavy.
    pub(super) is_topmost: bool,
    /// What has been passed down to it.
    pub(super) load: Vector,
    /// The coefficient of the row that it is of.
    pub(super) friction: f64,
    /// Of the columns that go through it: their friction on its upper feature, and the most that they could give.
    pub(super) traction: Vector,
    pub(super) grip: f64,
}

/// One of a feature's points, and its part in that, from 0 to 1.
pub struct Corner {
    pub point: usize,
    pub weight: f64,
}

impl Prop {
    pub(super) fn new(row: Row, source: Source, upper: f64, is_topmost: bool) -> Self {
        Self {
            row: Row { friction: 0.0, ..row },
            source,
            upper,
            is_topmost,
            load: Vector::zeros(),
            friction: row.friction,
            traction: Vector::zeros(),
            grip: 0.0,
        }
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
