//! The material frame of one edge of a rod, and the twist between two.

use crate::engine::Vector;
use crate::engine::simd::{Lanes, Phase, Triple};
use crate::geometry::{Turn, axes_toward};

/// Transport has no meaning between opposite tangents. This is the least that 1 + their cosine counts as.
const LEAST_ALIGNMENT: f32 = 1e-6;

/// Two unit vectors at right angles.
#[derive(Clone, Copy)]
pub struct Frame<L = f32> {
    /// Along the edge.
    pub tangent: Triple<L>,
    /// Across it, and fixed in its material.
    pub director: Triple<L>,
}

impl Frame {
    pub fn of_axes(axes: Turn) -> Self {
        let [tangent, director] = [Vector::x(), Vector::y()].map(|axis| Triple::splat((), (axes * axis).cast()));
        Self { tangent, director }
    }

    /// X is its tangent, and Y its director.
    pub fn axes(self) -> Turn {
        axes_toward(self.tangent.widened(), self.director.widened())
    }

    pub fn turned(self, turn: Turn) -> Self {
        Self::of_axes(turn * self.axes())
    }

    pub fn is_valid(self) -> bool {
        let errors = [self.tangent.norm() - 1.0, self.director.norm() - 1.0, self.tangent.dot(self.director)];
        errors.iter().all(|error| error.abs() < 1e-3)
    }

    pub fn to_material(self, vector: Vector) -> Vector {
        Vector::from([self.tangent, self.director, self.binormal()].map(|axis| axis.widened().dot(&vector)))
    }
}

impl<L: Lanes> Frame<L> {
    #[inline(always)]
    fn binormal(self) -> Triple<L> {
        self.tangent.cross(self.director)
    }

    #[inline(always)]
    pub fn to_world(self, Triple(along, across, aside): Triple<L>) -> Triple<L> {
        self.tangent * along + self.director * across + self.binormal() * aside
    }

    /// Its director, after the shortest turn to this unit tangent.
    #[inline(always)]
    fn director_at(self, cpu: L::Cpu, tangent: Triple<L>) -> Triple<L> {
        let alignment = (L::splat(cpu, 1.0) + self.tangent.dot(tangent)).larger(L::splat(cpu, LEAST_ALIGNMENT));
        self.director - (self.tangent + tangent) * (self.director.dot(tangent) / alignment)
    }

    /// Parallel transport: that turn, which adds no twist.
    #[inline(always)]
    pub fn transported(self, cpu: L::Cpu, tangent: Triple<L>) -> Self {
        let director = self.director_at(cpu, tangent);
        // This keeps rounding from adding up.
        let director = director - tangent * director.dot(tangent);
        Self { tangent, director: director * (L::splat(cpu, 1.0) / director.norm().larger(L::splat(cpu, 1e-18))) }
    }

    /// Turned right-handedly about its tangent, by any number of radians.
    #[inline(always)]
    pub fn spun(self, cpu: L::Cpu, angle: L) -> Self {
        let Phase { cos, sin } = Phase::of(cpu, angle);
        Self { director: self.director * cos + self.binormal() * sin, ..self }
    }

    /// How far the next one is spun from this one, once that is transported to it, in radians. Of the angles that are whole turns
    /// apart, it is the nearest to `earlier`.
    #[inline(always)]
    pub fn twist_to(self, cpu: L::Cpu, next: Self, earlier: L) -> L {
        let director = self.director_at(cpu, next.tangent);
        Phase { cos: director.dot(next.director), sin: -director.dot(next.binormal()) }.angle_near(cpu, earlier)
    }
}
