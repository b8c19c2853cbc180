//! Where the points of a [patch](super::patches) are before the coming drift, and what that adds.

use arrayvec::ArrayVec;

use super::Now;
use super::member::Shapes;
use super::mesh::{LEAF_CAPACITY, Leaf};
use crate::engine::Vector;
use crate::engine::nodes::{Nodes, narrow};
use crate::engine::simd::{Lanes, Quad};
use crate::geometry::RoughBounds;

/// A patch's copy of a point. The fourth numbers are zero.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub struct Slot {
    /// Before the coming drift, from the patches' origin, in m.
    pub position: Quad,
    /// What that drift adds.
    pub step: Quad,
}

/// Boxes around a patch's points, their coming steps, and how they have moved since they were last copied.
pub struct Spread {
    pub positions: RoughBounds,
    pub steps: RoughBounds,
    pub moves: RoughBounds,
}

/// `Q` is a [`Lanes::InQuad`].
pub trait Motion {
    /// The position and the step that the slot at a `place` should have, from this `axis` on.
    fn of_slot<Q: Lanes>(&self, cpu: Q::Cpu, place: usize, axis: usize) -> [Q; 2];

    /// Whether the start or the end of any slot's step may be out by more than `leeway`, in m.
    #[inline(always)]
    fn has_strayed<Q: Lanes>(&self, cpu: Q::Cpu, slots: &[Slot], leeway: f32) -> bool {
        let along_an_axis = Q::splat(cpu, leeway / 3.0_f32.sqrt());
        for axis in (0..4).step_by(Q::WIDTH) {
            for (place, slot) in slots.iter().enumerate() {
                let [position, step] = self.of_slot::<Q>(cpu, place, axis);
                let at_start = position - Q::load(cpu, &slot.position[axis..]);
                let at_end = at_start + (step - Q::load(cpu, &slot.step[axis..]));
                if Q::any(along_an_axis.less(at_start.abs().larger(at_end.abs()))) {
                    return true;
                }
            }
        }
        false
    }

    /// Copies it to the slots.
    #[inline(always)]
    fn update<Q: Lanes>(&self, cpu: Q::Cpu, slots: &mut [Slot]) -> Spread {
        // The least and the greatest of each of the three.
        let mut boxes = [[Quad::default(); 2]; 3];
        for axis in (0..4).step_by(Q::WIDTH) {
            let mut ranges = [[Q::splat(cpu, f32::MAX), Q::splat(cpu, f32::MIN)]; 3];
            for (place, slot) in slots.iter_mut().enumerate() {
                let [position, step] = self.of_slot::<Q>(cpu, place, axis);
                let moved = position - Q::load(cpu, &slot.position[axis..]);
                for ([low, high], new) in ranges.iter_mut().zip([position, step, moved]) {
                    (*low, *high) = (low.smaller(new), high.larger(new));
                }
                position.store(&mut slot.position[axis..]);
                step.store(&mut slot.step[axis..]);
            }
            for (end, corner) in ranges.as_flattened().iter().zip(boxes.as_flattened_mut()) {
                end.store(&mut corner[axis..]);
            }
        }
        let around = |[low, high]: [Quad; 2]| RoughBounds::between(low, high);
        Spread { positions: around(boxes[0]), steps: around(boxes[1]), moves: around(boxes[2]) }
    }
}

/// Where a body's point is read from.
#[derive(Clone, Copy)]
pub struct Source {
    /// Its position at the start of the frame, as in a [`Slot`].
    pub start: Quad,
    /// Its node's place in the store.
    pub node: u32,
}

pub struct NodeMotion<'a> {
    sources: &'a [Source],
    displacements: &'a [Quad],
    velocities: &'a [Quad],
    /// The displacement and the velocity of the observer that those are relative to.
    fallen: Quad,
    falling: Quad,
    /// That of the drift for each axis, in s; and a zero, which drops the inverse mass.
    durations: Quad,
}

impl<'a> NodeMotion<'a> {
    /// In a drift of `h` seconds.
    #[inline(always)]
    pub fn new(sources: &'a [Source], nodes: &'a Nodes, h: f32) -> Self {
        Self {
            sources,
            displacements: &nodes.state.displacement,
            velocities: &nodes.state.velocity,
            fallen: narrow(nodes.observer_displacement(), 0.0),
            falling: narrow(nodes.observer_velocity(), 0.0),
            durations: [h, h, h, 0.0],
        }
    }
}

impl Motion for NodeMotion<'_> {
    #[inline(always)]
    fn of_slot<Q: Lanes>(&self, cpu: Q::Cpu, place: usize, axis: usize) -> [Q; 2] {
        let Source { start, node } = &self.sources[place];
        let displacement =
            Q::load(cpu, &self.displacements[*node as usize][axis..]) + Q::load(cpu, &self.fallen[axis..]);
        let velocity = Q::load(cpu, &self.velocities[*node as usize][axis..]) + Q::load(cpu, &self.falling[axis..]);
        [Q::load(cpu, &start[axis..]) + displacement, velocity * Q::load(cpu, &self.durations[axis..])]
    }
}

pub struct ColliderMotion(ArrayVec<[Quad; 2], LEAF_CAPACITY>);

impl ColliderMotion {
    /// Of a leaf of this `shape`, with positions from `origin`.
    #[inline(always)]
    pub fn new(shape: u32, leaf: &Leaf, shapes: &Shapes, origin: Vector, now: Now) -> Self {
        let motion = |&point: &u32| {
            let [position, step] = shapes.collider_motion(shape, point, now);
            [narrow(position - origin, 0.0), narrow(step, 0.0)]
        };
        Self(leaf.points.iter().map(motion).collect())
    }
}

impl Motion for ColliderMotion {
    #[inline(always)]
    fn of_slot<Q: Lanes>(&self, cpu: Q::Cpu, place: usize, axis: usize) -> [Q; 2] {
        let [position, step] = &self.0[place];
        [Q::load(cpu, &position[axis..]), Q::load(cpu, &step[axis..])]
    }
}
