//! The material frame of one edge of a rod, and the twist between two.

use nalgebra::Complex;
use serde::{Deserialize, Serialize};

use crate::engine::Vector;
use crate::geometry::{Turn, axes_toward};

/// An angle as a point on the unit circle, so that angles add by multiplying.
pub type Phase = Complex<f64>;

/// Under this many radians, three terms of a series are as exact as the functions, and far faster.
const SMALL_ANGLE: f64 = 0.01;

/// Transport has no meaning between opposite tangents. This is the least that 1 + their cosine counts as.
const LEAST_ALIGNMENT: f64 = 1e-9;

/// Two unit vectors at right angles. This is part of the snapshot format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Frame {
    /// Along the edge.
    pub tangent: Vector,
    /// Across it, and fixed in its material.
    pub director: Vector,
}

/// `angle` is in radians.
pub fn phase_of(angle: f64) -> Phase {
    if angle.abs() > SMALL_ANGLE {
        let (sin, cos) = libm::sincos(angle);
        return Phase::new(cos, sin);
    }
    let square = angle * angle;
    Phase::new(1.0 - square * (0.5 - square / 24.0), angle * (1.0 - square * (1.0 / 6.0 - square / 120.0)))
}

/// From −π to π.
pub fn angle_of(phase: Phase) -> f64 {
    if phase.im.abs() >= SMALL_ANGLE * phase.re {
        return libm::atan2(phase.im, phase.re);
    }
    let slope = phase.im / phase.re;
    let square = slope * slope;
    slope * (1.0 - square * (1.0 / 3.0 - square / 5.0))
}

impl Frame {
    /// With its director as near to `toward` as it can be.
    pub fn along(tangent: Vector, toward: Vector) -> Self {
        let axes = axes_toward(tangent, toward);
        Self { tangent: axes * Vector::x(), director: axes * Vector::y() }
    }

    /// X is its tangent, and Y its director.
    pub fn axes(self) -> Turn {
        axes_toward(self.tangent, self.director)
    }

    pub fn is_valid(self) -> bool {
        let errors = [self.tangent.norm() - 1.0, self.director.norm() - 1.0, self.tangent.dot(&self.director)];
        errors.iter().all(|error| error.abs() < 1e-3)
    }

    fn binormal(self) -> Vector {
        self.tangent.cross(&self.director)
    }

    pub fn to_material(self, vector: Vector) -> Vector {
        Vector::new(self.tangent.dot(&vector), self.director.dot(&vector), self.binormal().dot(&vector))
    }

    pub fn to_world(self, vector: Vector) -> Vector {
        self.tangent * vector.x + self.director * vector.y + self.binormal() * vector.z
    }

    /// Its director, after the shortest turn to this unit tangent.
    fn director_at(self, tangent: Vector) -> Vector {
        let alignment = (1.0 + self.tangent.dot(&tangent)).max(LEAST_ALIGNMENT);
        self.director - (self.tangent + tangent) * (self.director.dot(&tangent) / alignment)
    }

    /// Parallel transport: that turn, which adds no twist.
    pub fn transported(self, tangent: Vector) -> Self {
        let director = self.director_at(tangent);
        let director = director - tangent * director.dot(&tangent);
        match director.norm_squared() {
            // One step of Newton's method keeps rounding from adding up.
            square if (square - 1.0).abs() < 1e-6 => Self { tangent, director: director * (1.5 - 0.5 * square) },
            _ => Self::along(tangent, director),
        }
    }

    /// Turned right-handedly about its tangent.
    pub fn spun(self, by: Phase) -> Self {
        Self { director: self.director * by.re + self.binormal() * by.im, ..self }
    }

    pub fn turned(self, turn: Turn) -> Self {
        Self { tangent: turn * self.tangent, director: turn * self.director }
    }

    /// How far the next one is spun from this one, once that is transported to it.
    pub fn twist_to(self, next: Self) -> Phase {
        let director = self.director_at(next.tangent);
        Phase::new(director.dot(&next.director), -director.dot(&next.binormal()))
    }
}
