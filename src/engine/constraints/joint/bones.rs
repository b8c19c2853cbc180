//! A bone is a triangle of nodes. This reads its axes and its spin from them, and turns it.
//!
//! With `u` from its first node to its second and `s` to its third, X is along `u` and Y toward
//! `s`. An angular impulse is shared out by the transpose of the map that gives the spin, so it
//! keeps linear and angular momentum, and does work only by turning the bone.

use nalgebra::Matrix3;

use crate::engine::simd::{Axes, Column, Lanes, MAX_WIDTH, Quad, Triple, set_lane};
use crate::engine::{SolverState, Vector};

/// Keeps a flattened triangle's axes finite, in m².
const VANISHED: f32 = 1e-24;

/// A block of bones. Spare lanes repeat the last.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Triangles {
    pub nodes: [[u32; MAX_WIDTH]; 3],
    /// `u` and `s` at the start of the frame, in m.
    arms: [[Column; 3]; 2],
}

/// One bone's [`Attitude`], for its joints to gather.
pub type Record = [Quad; 3];

/// A bone at the start of a substep.
#[derive(Clone, Copy)]
pub struct Attitude<L> {
    pub axes: Axes<L>,
    /// In rad/s.
    pub spin: Triple<L>,
    /// Of `u`, and of `s` from the line of `u`, in 1/m.
    inverse_length: L,
    inverse_height: L,
    /// How far `s` reaches along `u`, as a share of `u`.
    skew: L,
}

#[inline(always)]
pub fn gather<L: Lanes>(cpu: L::Cpu, quad: impl Fn(usize) -> Quad) -> (Triple<L>, L) {
    Triple::split(L::gather(cpu, quad))
}

impl Triangles {
    pub fn measure(&mut self, positions: &[Vector]) {
        for lane in 0..MAX_WIDTH {
            let corner = |corner: usize| positions[self.nodes[corner][lane] as usize];
            let arms = [corner(1) - corner(0), corner(2) - corner(0)];
            self.arms.iter_mut().zip(arms).for_each(|(columns, arm)| set_lane(columns, lane, arm));
        }
    }

    /// The differences of the second and third nodes' quads from the first's.
    #[inline(always)]
    fn differences<L: Lanes>(&self, cpu: L::Cpu, first: usize, quads: &[Quad]) -> [Triple<L>; 2] {
        macro_rules! corner {
            ($corner:literal) => {{
                let nodes = &self.nodes[$corner][first..][..L::WIDTH];
                gather::<L>(
                    cpu,
                    #[inline(always)]
                    |lane| quads[nodes[lane] as usize],
                )
                .0
            }};
        }
        let origin = corner!(0);
        [corner!(1) - origin, corner!(2) - origin]
    }

    /// Of the bones from lane `first` on.
    #[inline(always)]
    pub fn attitude<L: Lanes>(&self, cpu: L::Cpu, first: usize, state: &SolverState) -> Attitude<L> {
        let (one, vanished) = (L::splat(cpu, 1.0), L::splat(cpu, VANISHED));
        let [u, s] = self.differences::<L>(cpu, first, &state.displacement);
        let (u, s) = (Triple::load(cpu, &self.arms[0], first) + u, Triple::load(cpu, &self.arms[1], first) + s);
        let inverse_length = one / (u.dot(u) + vanished).sqrt();
        let skew = s.dot(u) * inverse_length * inverse_length;
        let height = s - u * skew;
        let inverse_height = one / (height.dot(height) + vanished).sqrt();
        let axes = Axes::new(u * inverse_length, height * inverse_height);

        let [u_rate, s_rate] = self.differences::<L>(cpu, first, &state.velocity);
        let roll = (s_rate - u_rate * skew).dot(axes.z) * inverse_height;
        let spin = axes.x * roll + axes.x.cross(u_rate) * inverse_length;
        Attitude { axes, spin, inverse_length, inverse_height, skew }
    }
}

impl<L: Lanes> Attitude<L> {
    #[inline(always)]
    pub fn write(self, records: &mut [Record]) {
        let records = &mut records[..L::WIDTH];
        L::scatter(
            self.axes.x.join(self.inverse_length),
            #[inline(always)]
            |lane, quad| records[lane][0] = quad,
        );
        L::scatter(
            self.axes.y.join(self.inverse_height),
            #[inline(always)]
            |lane, quad| records[lane][1] = quad,
        );
        L::scatter(
            self.spin.join(self.skew),
            #[inline(always)]
            |lane, quad| records[lane][2] = quad,
        );
    }

    #[inline(always)]
    pub fn read<'a>(cpu: L::Cpu, record: impl Fn(usize) -> &'a Record) -> Self {
        let (x, inverse_length) = gather(
            cpu,
            #[inline(always)]
            |lane| record(lane)[0],
        );
        let (y, inverse_height) = gather(
            cpu,
            #[inline(always)]
            |lane| record(lane)[1],
        );
        let (spin, skew) = gather(
            cpu,
            #[inline(always)]
            |lane| record(lane)[2],
        );
        Self { axes: Axes::new(x, y), spin, inverse_length, inverse_height, skew }
    }

    /// The impulses on the three nodes, in N·s, that make up an angular one, in N·m·s.
    #[inline(always)]
    pub fn share_out(self, cpu: L::Cpu, angular: Triple<L>) -> [Triple<L>; 3] {
        let third = self.axes.z * (angular.dot(self.axes.x) * self.inverse_height);
        let second = angular.cross(self.axes.x) * self.inverse_length - third * self.skew;
        [Triple::zero(cpu) - second - third, second, third]
    }
}

/// The spin that an angular impulse gives a bone, along its own axes, in 1/(kg·m²).
pub fn mobility([first, second, third]: [Vector; 3], inverse_masses: [f64; 3]) -> Matrix3<f64> {
    let (u, s) = (second - first, third - first);
    let (length, skew) = (u.norm(), s.dot(&u) / u.norm_squared());
    let rolls = Vector::new(skew - 1.0, -skew, 1.0) / (s - u * skew).norm();
    let tilts = Vector::new(1.0, -1.0, 0.0) / length;
    let product = |a: Vector, b: Vector| a.component_mul(&b).dot(&Vector::from(inverse_masses));
    let (roll, both, tilt) = (product(rolls, rolls), product(rolls, tilts), product(tilts, tilts));
    Matrix3::new(roll, both, 0.0, both, tilt, 0.0, 0.0, 0.0, tilt)
}
