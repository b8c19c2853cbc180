//! Air and water passing the nodes, side by side in vector lanes.

use std::f64::consts::PI;

use nalgebra::Vector3;

use crate::engine::simd::{Column, Kernel, Lanes, MAX_WIDTH, Quad, Symmetric, Triple};

/// Coefficients of drag: a flat plate's; that of a sphere's faces, which give it its 0.47; that of
/// friction along a face or a link; and a cylinder's.
pub const PLATE: f64 = 1.2;
const SPHERE: f64 = 0.35;
pub const SKIN: f64 = 0.02;
const CYLINDER: f64 = 1.2;

/// The part of a cylinder's that is not friction; and the friction, as a share of that.
pub const CROSS_FLOW: f64 = CYLINDER - PI * SKIN;
pub const LINK_FRICTION: f64 = PI * SKIN / CROSS_FLOW;

/// The coefficient of drag of a closed surface's faces. A flat box's two sides are one plate, and a cube comes to its 1.05.
pub fn of_closed_face(roundness: f64) -> f64 {
    roundness * SPHERE + (1.0 - roundness) * 0.5 * PLATE
}

/// What a block of consecutive nodes turn to a flow.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Block {
    /// Each one's tensor of areas, in m².
    pub areas: [[Column; 3]; 2],
    /// What its links add to that across themselves, in m².
    pub broadside: Column,
    /// The share of it that is under water.
    pub wet: Column,
    /// Its own area times a ball's coefficient of drag, which counts only there, in m².
    pub ball: Column,
    /// The share of its bobbing that waves carry off in this kick.
    pub waves: Column,
}

/// The fluids in one kick.
#[derive(Clone, Copy)]
pub struct Flow {
    /// In kg/m³.
    pub air_density: f32,
    pub water_density: f32,
    /// As the observer sees them, in m/s.
    pub air_velocity: Vector3<f32>,
    pub water_velocity: Vector3<f32>,
    /// How long they act for, in s.
    pub time: f32,
}

/// What a node feels of them. Its drag is `resistance × mass_per_area`, in N·s.
pub struct Passage<L> {
    /// In m³/s.
    pub resistance: Triple<L>,
    /// Half the fluid that passes, in kg/m².
    pub mass_per_area: L,
    /// A bound on the area that it turns to any flow, in m².
    area: L,
}

impl Flow {
    /// Of the nodes from `lane` on, which have these velocities as the observer sees them, in m/s.
    #[inline(always)]
    pub fn passage<L: Lanes>(&self, cpu: L::Cpu, block: &Block, lane: usize, velocity: Triple<L>) -> Passage<L> {
        let (zero, wet) = (L::splat(cpu, 0.0), L::load(cpu, &block.wet[lane..]));
        let is_wet = zero.less(wet);
        let fluid_velocity =
            Triple::select(is_wet, Triple::splat(cpu, self.water_velocity), Triple::splat(cpu, self.air_velocity));
        let density = L::select(is_wet, wet * L::splat(cpu, self.water_density), L::splat(cpu, self.air_density));
        let ball = L::select(is_wet, L::load(cpu, &block.ball[lane..]), zero);

        let (areas, relative) = (Symmetric::load(cpu, &block.areas, lane), velocity - fluid_velocity);
        let (directed, speed_squared) = (areas.times(relative), relative.dot(relative));
        // The sine of the angle between the flow and the node's links. It comes to 1 where there are only faces.
        let broadside = L::load(cpu, &block.broadside[lane..]);
        let if_across = (broadside * speed_squared).larger(L::splat(cpu, f32::MIN_POSITIVE));
        let sine = (directed.dot(relative).larger(zero).smaller(if_across) / if_across).sqrt();

        let all_round = ball + broadside * L::splat(cpu, LINK_FRICTION as f32);
        Passage {
            resistance: directed * sine + relative * all_round,
            mass_per_area: density * speed_squared.sqrt() * L::splat(cpu, 0.5 * self.time),
            area: areas.trace() + all_round,
        }
    }
}

/// Slows a run of nodes.
pub struct Drag<'a> {
    pub flow: &'a Flow,
    pub blocks: &'a [Block],
    /// Of all their lanes.
    pub velocities: &'a mut [Quad],
}

impl Kernel for Drag<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { flow, blocks, velocities } = self;
        let (zero, one) = (L::splat(cpu, 0.0), L::splat(cpu, 1.0));
        for (block, quads) in blocks.iter().zip(velocities.chunks_exact_mut(MAX_WIDTH)) {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let (velocity, inverse_mass) = Triple::<L>::zip(cpu, &quads[lane..]);
                let Passage { resistance, mass_per_area, area } = flow.passage(cpu, block, lane, velocity);
                // However strong, drag can only stop the node.
                let loss = (mass_per_area * inverse_mass).smaller(one / area.larger(L::splat(cpu, f32::MIN_POSITIVE)));
                let slowed = velocity - resistance * loss;

                let waves = L::select(zero.less(inverse_mass), L::load(cpu, &block.waves[lane..]), zero);
                let bobbing = (slowed.1 - L::splat(cpu, flow.water_velocity.y)) * waves;
                (slowed - Triple(zero, bobbing, zero)).unzip_with(inverse_mass, &mut quads[lane..]);
            }
        }
    }
}
