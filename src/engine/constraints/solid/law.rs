//! The stress in an element, along its own turning axes.
//!
//! The law is the fixed corotated one (Stomakhin et al. 2012), whose energy in a unit of volume is `μ |F − R|² + ½ λ (det F − 1)²`
//! for a deformation gradient `F` whose rotation is `R`. It is Hooke's law at small strains, and rights an element that is inside out.

use crate::engine::simd::{Axes, Lanes, Triple};

/// Of an isotropic material. All but the ratio are in Pa.
#[derive(Clone, Copy, Debug)]
pub struct Moduli {
    /// Lamé's μ and λ.
    pub shear: f32,
    pub lame: f32,
    pub youngs: f32,
    /// Of a plate that is kept from narrowing.
    pub plate: f32,
    pub poissons_ratio: f32,
}

impl Moduli {
    pub fn new(youngs: f64, poissons_ratio: f64) -> Self {
        let shear = youngs / (2.0 * (1.0 + poissons_ratio));
        Self {
            shear: shear as f32,
            lame: (2.0 * shear * poissons_ratio / (1.0 - 2.0 * poissons_ratio)) as f32,
            youngs: youngs as f32,
            plate: (youngs / (1.0 - poissons_ratio * poissons_ratio)) as f32,
            poissons_ratio: poissons_ratio as f32,
        }
    }
}

/// Keeps a division finite where an element has collapsed.
const TINY: f32 = 1e-12;

/// The axes that have the first vector, and as near the second as they then can.
#[inline(always)]
pub fn orthonormal<L: Lanes>(cpu: L::Cpu, first: Triple<L>, second: Triple<L>) -> Axes<L> {
    let (one, tiny) = (L::splat(cpu, 1.0), L::splat(cpu, TINY));
    let x = first * (one / (first.norm() + tiny));
    let across = second - x * second.dot(x);
    Axes::new(x, across * (one / (across.norm() + tiny)))
}

/// The small turn that gives a gradient's columns a unit of twist: about 1 / (trace × I − stretch), but never too much.
#[inline(always)]
pub fn turn_per_twist<L: Lanes>(cpu: L::Cpu, [a, b, c]: [Triple<L>; 3]) -> L {
    (L::splat(cpu, 0.75) / (a.dot(a) + b.dot(b) + c.dot(c) + L::splat(cpu, TINY))).sqrt()
}

/// One step from these axes toward the rotation of a gradient, by the torque that it exerts on them (Müller et al. 2016).
#[inline(always)]
pub fn follow<L: Lanes>(cpu: L::Cpu, Axes { x, y, z }: Axes<L>, gradient @ [a, b, c]: [Triple<L>; 3]) -> Axes<L> {
    let turn = (x.cross(a) + y.cross(b) + z.cross(c)) * turn_per_twist(cpu, gradient);
    let half = turn * L::splat(cpu, 0.5);
    orthonormal(cpu, x + turn.cross(x + half.cross(x)), y + turn.cross(y + half.cross(y)))
}

/// The sum of the products of two matrices' entries.
#[inline(always)]
pub fn contract<L: Lanes>(first: [Triple<L>; 3], second: [Triple<L>; 3]) -> L {
    first[0].dot(second[0]) + first[1].dot(second[1]) + first[2].dot(second[2])
}

/// The gradient of the determinant.
#[inline(always)]
pub fn cofactor<L: Lanes>([a, b, c]: [Triple<L>; 3]) -> [Triple<L>; 3] {
    [b.cross(c), c.cross(a), a.cross(b)]
}

/// The symmetric part of a gradient, less the identity.
#[inline(always)]
pub fn strain<L: Lanes>(cpu: L::Cpu, [a, b, c]: [Triple<L>; 3]) -> [Triple<L>; 3] {
    let (one, half) = (L::splat(cpu, 1.0), L::splat(cpu, 0.5));
    let (yz, zx, xy) = ((b.2 + c.1) * half, (c.0 + a.2) * half, (a.1 + b.0) * half);
    [Triple(a.0 - one, xy, zx), Triple(xy, b.1 - one, yz), Triple(zx, yz, c.2 - one)]
}

/// The stress in each hourglass mode, in Pa/m, by assumed strains (Belytschko and Bindeman 1993).
///
/// Along each axis, the strain across it varies as in a thin plate. The shear and the swelling that a trilinear element would add are
/// left out, since they would lock it. So one layer of elements bends as a beam or a plate should.
#[inline(always)]
pub fn bend<L: Lanes>(cpu: L::Cpu, modes: [Triple<L>; 4], inverse_halves: Triple<L>, moduli: Moduli) -> [Triple<L>; 4] {
    let ([yz, zx, xy, xyz], Triple(per_x, per_y, per_z)) = (modes, inverse_halves);
    let [xy_y, zx_z, zx_y, xy_z] = plate(cpu, [xy.1, zx.2, zx.1, xy.2], [per_y, per_z], moduli);
    let [yz_z, xy_x, xy_z2, yz_x] = plate(cpu, [yz.2, xy.0, xy.2, yz.0], [per_z, per_x], moduli);
    let [zx_x, yz_y, yz_x2, zx_y2] = plate(cpu, [zx.0, yz.1, yz.0, zx.1], [per_x, per_y], moduli);
    // The mean square of the product of two coordinates is 1/9.
    let fibres = Triple(xyz.0 * per_x * per_x, xyz.1 * per_y * per_y, xyz.2 * per_z * per_z);
    [
        Triple(yz_x + yz_x2, yz_y, yz_z),
        Triple(zx_x, zx_y + zx_y2, zx_z),
        Triple(xy_x, xy_y, xy_z + xy_z2),
        fibres * L::splat(cpu, moduli.youngs / 9.0),
    ]
}

/// Of a plate along two axes: from the modes that bend it along each, and that twist it along each, to their stresses.
#[inline(always)]
fn plate<L: Lanes>(
    cpu: L::Cpu,
    [bend_u, bend_v, twist_u, twist_v]: [L; 4],
    [per_u, per_v]: [L; 2],
    moduli: Moduli,
) -> [L; 4] {
    // The mean square of the coordinate through it is 1/3.
    let (stiffness, ratio) = (L::splat(cpu, moduli.plate / 3.0), L::splat(cpu, moduli.poissons_ratio));
    let (along_u, along_v) = (bend_u * per_u, bend_v * per_v);
    let shear = (twist_u * per_v + twist_v * per_u) * L::splat(cpu, moduli.shear / 3.0);
    [
        (along_u + ratio * along_v) * stiffness * per_u,
        (along_v + ratio * along_u) * stiffness * per_v,
        shear * per_v,
        shear * per_u,
    ]
}
