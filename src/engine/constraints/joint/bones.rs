//! A bone is a triangle of nodes. This reads its axes and its spin from them, and turns it.
//!
//! With `u` from its first node to its second and `s` to its third, X is along `u` and Y toward
//! `s`. An angular impulse is shared out by the transpose of the map that gives the spin, so it
//! keeps linear and angular momentum, and does work only by turning the bone.

use nalgebra::Matrix3;

use crate::engine::resident::Picks;
use crate::engine::simd::{Axes, Column, Lanes, MAX_WIDTH, Places, Quad, Triple, set_lane};
use crate::engine::{SolverState, Vector};

/// Keeps a flattened triangle's axes finite, in m².
const VANISHED: f32 = 1e-24;

/// A block of bones. Spare lanes repeat the last.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Triangles {
    pub nodes: [Places; 3],
    /// `u` and `s` at the start of the frame, in m.
    arms: [[Column; 3]; 2],
}

/// Each bone's [`Attitude`] as three quads, for its children to gather.
pub type Records = [Vec<Quad>; 3];

/// The same of a block of bones, for themselves: X, Y and the spin, each with the number that its record has.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Attitudes {
    vectors: [[Column; 3]; 3],
    numbers: [Column; 3],
}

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

impl Triangles {
    pub fn measure(&mut self, positions: &[Vector]) {
        for lane in 0..MAX_WIDTH {
            let corner = |corner: usize| positions[self.nodes[corner].node(lane) as usize];
            let arms = [corner(1) - corner(0), corner(2) - corner(0)];
            self.arms.iter_mut().zip(arms).for_each(|(columns, arm)| set_lane(columns, lane, arm));
        }
    }

    /// The differences of the second and third nodes' quads from the first's.
    #[inline(always)]
    fn differences<L: Lanes>(&self, cpu: L::Cpu, first: usize, quads: &[Quad]) -> [Triple<L>; 2] {
        let [origin, second, third] = &self.nodes;
        [second.less(cpu, origin, quads, first), third.less(cpu, origin, quads, first)]
    }

    /// Of the bones from lane `first` on.
    #[inline(always)]
    pub fn attitude<L: Lanes>(&self, cpu: L::Cpu, first: usize, state: &SolverState) -> Attitude<L> {
        let moves = self.differences::<L>(cpu, first, &state.displacement);
        self.attitude_after(cpu, first, moves, self.differences(cpu, first, &state.velocity))
    }

    /// The same, from how `u` and `s` have changed since the frame began, in m, and how they are changing, in m/s.
    #[inline(always)]
    pub fn attitude_after<L: Lanes>(
        &self,
        cpu: L::Cpu,
        first: usize,
        [u, s]: [Triple<L>; 2],
        [u_rate, s_rate]: [Triple<L>; 2],
    ) -> Attitude<L> {
        let (one, vanished) = (L::splat(cpu, 1.0), L::splat(cpu, VANISHED));
        let (u, s) = (Triple::load(cpu, &self.arms[0], first) + u, Triple::load(cpu, &self.arms[1], first) + s);
        let inverse_length = one / (u.dot(u) + vanished).sqrt();
        let skew = s.dot(u) * inverse_length * inverse_length;
        let height = s - u * skew;
        let inverse_height = one / (height.dot(height) + vanished).sqrt();
        let axes = Axes::new(u * inverse_length, height * inverse_height);

        let roll = (s_rate - u_rate * skew).dot(axes.z) * inverse_height;
        let spin = axes.x * roll + axes.x.cross(u_rate) * inverse_length;
        Attitude { axes, spin, inverse_length, inverse_height, skew }
    }
}

impl<L: Lanes> Attitude<L> {
    #[inline(always)]
    pub fn store(
        self,
        Attitudes { vectors: [x, y, spin], numbers: [length, height, skew] }: &mut Attitudes,
        lane: usize,
    ) {
        self.axes.x.store(x, lane);
        self.axes.y.store(y, lane);
        self.spin.store(spin, lane);
        self.inverse_length.store(&mut length[lane..]);
        self.inverse_height.store(&mut height[lane..]);
        self.skew.store(&mut skew[lane..]);
    }

    #[inline(always)]
    pub fn load(
        cpu: L::Cpu,
        Attitudes { vectors: [x, y, spin], numbers: [length, height, skew] }: &Attitudes,
        lane: usize,
    ) -> Self {
        Self {
            axes: Axes::new(Triple::load(cpu, x, lane), Triple::load(cpu, y, lane)),
            spin: Triple::load(cpu, spin, lane),
            inverse_length: L::load(cpu, &length[lane..]),
            inverse_height: L::load(cpu, &height[lane..]),
            skew: L::load(cpu, &skew[lane..]),
        }
    }

    /// From the bone at `first` on.
    #[inline(always)]
    pub fn write(self, [x, y, spin]: &mut Records, first: usize) {
        self.axes.x.unzip_with(self.inverse_length, &mut x[first..]);
        self.axes.y.unzip_with(self.inverse_height, &mut y[first..]);
        self.spin.unzip_with(self.skew, &mut spin[first..]);
    }

    /// Of the bones that the lanes from `first` on have the `places` of.
    #[inline(always)]
    pub fn read(cpu: L::Cpu, [x, y, spin]: &Records, places: &Places, first: usize) -> Self {
        let (x, inverse_length) = places.read(cpu, x, first);
        let (y, inverse_height) = places.read(cpu, y, first);
        let (spin, skew) = places.read(cpu, spin, first);
        Self { axes: Axes::new(x, y), spin, inverse_length, inverse_height, skew }
    }

    /// Of the bone in the lane that each picks.
    #[inline(always)]
    pub fn pick(self, cpu: L::Cpu, lanes: &Picks) -> Self {
        Self {
            axes: Axes::new(
                Triple::permute(cpu, [self.axes.x; 2], lanes),
                Triple::permute(cpu, [self.axes.y; 2], lanes),
            ),
            spin: Triple::permute(cpu, [self.spin; 2], lanes),
            inverse_length: L::permute(cpu, [self.inverse_length; 2], lanes),
            inverse_height: L::permute(cpu, [self.inverse_height; 2], lanes),
            skew: L::permute(cpu, [self.skew; 2], lanes),
        }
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
