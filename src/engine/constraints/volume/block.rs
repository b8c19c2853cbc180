//! Cells side by side in vector lanes, and the kernels that measure and project them.

use std::ops::{Add, Mul, Sub};

use crate::engine::colouring::BlockNodes;
use crate::engine::simd::{Column, Kernel, Lanes, Places, Quad, Triple};
use crate::engine::{Substep, Vector};

/// A corner that starts with less than this share of its cell's volume is meant to be flat.
const FLAT: f64 = 0.2;

/// Cells that share no node. Its other lanes repeat a spare node, and have no volume to keep.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Block {
    /// Of each cell at rest, in 1/m³.
    pub inverse_volume: Column,
    /// The share of its volume that each is free to gain or lose.
    pub slack: Column,
    /// Of the box that each corner's edges span at rest, in 1/m³; or 0 if it is flat.
    pub corners: [Column; 8],
    /// At the start of the frame: each cell's mean edges in m, and its relative error in volume.
    pub edges: [[Column; 3]; 3],
    pub excess: Column,
    /// Along the gradient of each cell's relative volume, in J·s: over the last frame, and in the one being tried.
    pub impulse: Column,
    pub next_impulse: Column,
    pub members: Vec<Member>,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub group: u32,
    /// Its place in a warm start.
    pub index: u32,
}

/// The means of the four edges along each of a cell's axes.
#[inline(always)]
fn mean_edges<T, S: Copy>([a, b, c, d, e, f, g, h]: [T; 8], quarter: S) -> [T; 3]
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<S, Output = T>,
{
    let (front, back) = ((a + b, c + d), (e + f, g + h));
    [
        ((b + d + f + h) - (a + c + e + g)) * quarter,
        ((front.1 + back.1) - (front.0 + back.0)) * quarter,
        ((back.0 + back.1) - (front.0 + front.1)) * quarter,
    ]
}

fn spanned([a, b, c]: [Vector; 3]) -> f64 {
    a.dot(&b.cross(&c))
}

/// The gradient of the volume that three edges span with respect to each, times a factor.
#[inline(always)]
pub fn gradients<L: Lanes>([a, b, c]: [Triple<L>; 3], factor: L) -> [Triple<L>; 3] {
    [b.cross(c) * factor, c.cross(a) * factor, a.cross(b) * factor]
}

impl Block {
    pub fn add(&mut self, points: [Vector; 8], slack: f32, member: Member) {
        let (lane, whole) = (self.members.len(), spanned(mean_edges(points, 0.25)));
        for corner in 0..8 {
            let own = spanned([1, 2, 4].map(|axis| points[corner ^ axis] - points[corner]));
            let hand = if corner.count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
            self.corners[corner][lane] = if own * hand / whole > FLAT { own.recip() as f32 } else { 0.0 };
        }
        self.inverse_volume[lane] = whole.recip() as f32;
        self.slack[lane] = slack;
        self.members.push(member);
    }

    /// The narrowest vectors that hold it.
    pub fn width(&self) -> usize {
        self.members.len().next_power_of_two()
    }
}

/// Measures a block at these positions. Returns each corner's share of its volume at rest.
pub struct Measure<'a> {
    pub block: &'a mut Block,
    pub places: &'a [Places; 8],
    pub positions: &'a [Vector],
}

impl Kernel for Measure<'_> {
    type Output = [Column; 8];

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> [Column; 8] {
        let (Self { block, places, positions }, mut shares) = (self, [Column::default(); 8]);
        for lane in (0..block.members.len()).step_by(L::WIDTH) {
            let mut points = [Triple::<L>::zero(cpu); 8];
            for (point, nodes) in points.iter_mut().zip(places).skip(1) {
                *point = nodes.edges(cpu, &places[0], positions, lane);
            }
            let [x, y, z] = mean_edges(points, L::splat(cpu, 0.25));
            let share = x.dot(y.cross(z)) * L::load(cpu, &block.inverse_volume[lane..]);
            (share - L::splat(cpu, 1.0)).store(&mut block.excess[lane..]);
            for (edge, columns) in [x, y, z].into_iter().zip(&mut block.edges) {
                edge.store(columns, lane);
            }
            for (corner, &own) in points.iter().enumerate() {
                let spanned =
                    (points[corner ^ 1] - own).dot((points[corner ^ 2] - own).cross(points[corner ^ 4] - own));
                (spanned * L::load(cpu, &block.corners[corner][lane..])).store(&mut shares[corner][lane..]);
            }
        }
        shares
    }
}

pub struct Projection<'a> {
    pub block: &'a mut Block,
    pub nodes: BlockNodes<'a, 8>,
    pub displacement: &'a [Quad],
    pub substep: Substep,
}

impl Kernel for Projection<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let (Self { block, nodes, displacement, substep }, zero, quarter) =
            (self, L::splat(cpu, 0.0), L::splat(cpu, 0.25));
        for lane in (0..block.members.len()).step_by(L::WIDTH) {
            let (mut displacements, mut velocities, mut weights) =
                ([Triple::zero(cpu); 8], [Triple::zero(cpu); 8], [zero; 8]);
            for (corner, places) in nodes.places().iter().enumerate() {
                displacements[corner] = places.read(cpu, displacement, lane).0;
                (velocities[corner], weights[corner]) = nodes.velocity(cpu, corner, lane);
            }
            let (mut edges, rates) = (mean_edges(displacements, quarter), mean_edges(velocities, quarter));
            for (edge, start) in edges.iter_mut().zip(&block.edges) {
                *edge = *edge + Triple::load(cpu, start, lane);
            }
            // In units of the volume, the products stay within the range of `f32` at any size.
            let [x, y, z] = gradients(edges, L::load(cpu, &block.inverse_volume[lane..]));
            let forgiven = L::load(cpu, &block.excess[lane..]) * L::splat(cpu, substep.forgiven);
            let excess = edges[0].dot(x) - L::splat(cpu, 1.0) - forgiven;
            let rate = x.dot(rates[0]) + y.dot(rates[1]) + z.dot(rates[2]);

            // The last four corners' gradients. The corner opposite each has its negative.
            let (sum, difference, z) = ((x + y) * quarter, (x - y) * quarter, z * quarter);
            let (upper, mut mobility) = ([z - sum, z + difference, z - difference, z + sum], zero);
            for (index, &gradient) in upper.iter().enumerate() {
                mobility = mobility + gradient.dot(gradient) * (weights[4 + index] + weights[3 - index]);
            }
            let (recovery, slack) =
                (L::splat(cpu, substep.kick / substep.duration), L::load(cpu, &block.slack[lane..]));
            let overshoot = rate + excess * recovery;
            let change = overshoot.smaller(slack * recovery).larger(-slack * recovery) - overshoot;
            if !L::any(zero.less(change.abs())) {
                continue;
            }
            let impulse = L::select(zero.less(mobility), change / mobility, zero);
            let so_far = L::load(cpu, &block.next_impulse[lane..]) + impulse * L::splat(cpu, substep.counted);
            so_far.store(&mut block.next_impulse[lane..]);
            for (index, &gradient) in upper.iter().enumerate() {
                for (corner, impulse) in [(4 + index, impulse), (3 - index, -impulse)] {
                    let velocity = velocities[corner] + gradient * (impulse * weights[corner]);
                    nodes.set_velocity(corner, lane, velocity, weights[corner]);
                }
            }
        }
    }
}
