//! The colliders that have an inside, as signed distances in vector lanes.

use nalgebra::Vector3;

use crate::engine::simd::{Lanes, Triple};

/// A box this near a plane stands on it, in m.
const STANDING: f32 = 1e-4;

/// In m, from some nearby origin.
#[derive(Clone, Copy)]
pub enum Solid {
    Plane {
        normal: Vector3<f32>,
        offset: f32,
    },
    Sphere {
        center: Vector3<f32>,
        radius: f32,
    },
    Capsule {
        center: Vector3<f32>,
        axis: Vector3<f32>,
        half_length: f32,
        radius: f32,
    },
    /// Each axis, with where the box starts and ends along it.
    Box([(Vector3<f32>, [f32; 2]); 3]),
}

impl Solid {
    /// The signed distance from the surface, in m, and the outward normal.
    #[inline(always)]
    pub fn distance<L: Lanes>(&self, cpu: L::Cpu, point: Triple<L>) -> (L, Triple<L>) {
        match *self {
            Self::Plane { normal, offset } => {
                let normal = Triple::splat(cpu, normal);
                (point.dot(normal) - L::splat(cpu, offset), normal)
            }
            Self::Sphere { center, radius } => from_core(cpu, point - Triple::splat(cpu, center), radius),
            Self::Capsule { center, axis, half_length, radius } => {
                let (arm, axis, end) =
                    (point - Triple::splat(cpu, center), Triple::splat(cpu, axis), L::splat(cpu, half_length));
                from_core(cpu, arm - axis * arm.dot(axis).smaller(end).larger(-end), radius)
            }
            Self::Box(slabs) => {
                let zero = L::splat(cpu, 0.0);
                let (mut beyond, mut nearest, mut face) =
                    (Triple::zero(cpu), L::splat(cpu, f32::MIN), Triple::zero(cpu));
                for (axis, [low, high]) in slabs {
                    let along = point.dot(Triple::splat(cpu, axis));
                    let (below, above) = (L::splat(cpu, low) - along, along - L::splat(cpu, high));
                    let outward =
                        Triple::select(above.less(below), Triple::splat(cpu, -axis), Triple::splat(cpu, axis));
                    let distance = above.larger(below);
                    beyond = beyond + outward * distance.larger(zero);
                    (face, nearest) = (Triple::select(nearest.less(distance), outward, face), distance.larger(nearest));
                }
                let (outside, (distance, normal)) = (L::splat(cpu, 1e-9).less(nearest), from_core(cpu, beyond, 0.0));
                (L::select(outside, distance, nearest), Triple::select(outside, normal, face))
            }
        }
    }

    /// If this is a box that stands on that plane, takes its base away. A node that lies on the
    /// plane would otherwise be on the base too, and slide under the box.
    pub fn stand_on(&mut self, other: &Self) {
        if let (Self::Box(slabs), &Self::Plane { normal, offset }) = (self, other) {
            for (axis, sides) in slabs {
                let cosine = axis.dot(&normal);
                let base = &mut sides[usize::from(cosine < 0.0)];
                if cosine.abs() > 1.0 - 1e-6 && *base * cosine < offset + STANDING {
                    *base = -1e9 * cosine;
                }
            }
        }
    }

    /// Whether any lane may be within its radius. No dearer than [`Solid::distance`].
    #[inline(always)]
    pub fn may_touch<L: Lanes>(&self, cpu: L::Cpu, point: Triple<L>, node_radius: L) -> bool {
        if let Self::Sphere { center, radius } = *self {
            let (arm, reach) = (point - Triple::splat(cpu, center), node_radius + L::splat(cpu, radius));
            return L::any(arm.dot(arm).less(reach * reach * L::splat(cpu, 1.001)));
        }
        L::any(self.distance(cpu, point).0.less(node_radius))
    }
}

/// `arm` leads from the nearest point of a core that is thickened by `radius`.
#[inline(always)]
fn from_core<L: Lanes>(cpu: L::Cpu, arm: Triple<L>, radius: f32) -> (L, Triple<L>) {
    // The nudge gives a node at the very centre a way out.
    let arm = Triple(arm.0, arm.1 + L::splat(cpu, 1e-15), arm.2);
    let distance = arm.norm();
    (distance - L::splat(cpu, radius), arm * (L::splat(cpu, 1.0) / distance))
}
