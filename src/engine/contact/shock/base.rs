//! The feature of a heavy body that a stack stands on. Unlike a collider, it gives way to what is passed down to it.

use super::corner::Corner;
use crate::engine::Vector;
use crate::engine::contact::points::Points;

#[derive(Clone, Copy)]
pub struct Base {
    /// Any spares have no weight.
    corners: [Corner; 3],
    /// In 1/kg.
    pub inverse_mass: f64,
}

impl Base {
    pub fn new(mut corners: impl Iterator<Item = Corner>, points: &Points) -> Self {
        let corners = [(); 3].map(|()| corners.next().unwrap_or_default());
        let mobility = |corner: &Corner| corner.weight * corner.weight * points.all[corner.point].inverse_mass;
        Self { corners, inverse_mass: corners.iter().map(mobility).sum() }
    }

    pub fn corners(&self) -> impl Iterator<Item = Corner> {
        self.corners.into_iter()
    }
}

/// How far loads have moved each point of the bases, in m. Their own steps are left alone while the layers on them are solved.
#[derive(Default)]
pub struct Deflections(Vec<Vector>);

impl Deflections {
    pub fn clear(&mut self, points: &Points) {
        self.0.clear();
        self.0.resize(points.all.len(), Vector::zeros());
    }

    pub fn of(&self, base: &Base) -> Vector {
        super::corner::mean(base.corners(), |point| self.0[point])
    }

    /// Pushes a base with a `moment`, which is an impulse times the substep, in kg·m.
    pub fn load(&mut self, base: &Base, moment: Vector, points: &Points) {
        for Corner { point, weight } in base.corners() {
            self.0[point] += moment * (weight * points.all[point].inverse_mass);
        }
    }
}
