//! Bends of three or four nodes, side by side in vector lanes.

use super::Bend;
use crate::engine::nodes::narrow;
use crate::engine::simd::{Column, Kernel, Lanes, MAX_WIDTH, Places, Quad, Triple, in_lane};
use crate::engine::{Node, SolverState, Substep, Vector};

/// Lanes that hold no bend have no weights and no stiffness.
#[derive(Clone)]
#[repr(C, align(64))]
struct Block<const CORNERS: usize> {
    /// In 1/m. The first is what makes their sum zero.
    weights: [Column; CORNERS],
    /// Each weight times its node's inverse mass.
    mobilities: [Column; CORNERS],
    stiffness: Column,
    /// Negative for faces that fold away from their normals.
    rest: Column,
    /// At the start of the frame.
    curvature: [Column; 3],
    /// Which way a fold between faces is at rest, at the start of the frame; zero for any other bend.
    side: [Column; 3],
    /// How far the curvature had changed by the last kick.
    change: [Column; 3],
    nodes: [Places; CORNERS],
}

#[derive(Clone, Default)]
pub struct Stencils<const CORNERS: usize> {
    blocks: Vec<Block<CORNERS>>,
    /// Whether any is bent at rest.
    curved: bool,
    pub count: usize,
}

/// One bend, for the implicit solve. Of three nodes, the first is repeated with no weight.
pub struct Stencil {
    pub nodes: [u32; 4],
    pub weights: [f64; 4],
    pub stiffness: f64,
}

impl<const CORNERS: usize> Stencils<CORNERS> {
    /// Takes those of the bends that have its number of corners. `number` gives each node's final place.
    pub fn new(bends: &[Bend], nodes: &[Node], number: &[u32]) -> Self {
        let own = || bends.iter().filter(|bend| bend.corners() == CORNERS);
        let (count, zero) = (own().count(), [0.0; MAX_WIDTH]);
        let empty = Block {
            nodes: [Places::default(); CORNERS],
            weights: [zero; CORNERS],
            mobilities: [zero; CORNERS],
            stiffness: zero,
            rest: zero,
            curvature: [zero; 3],
            side: [zero; 3],
            change: [zero; 3],
        };
        let mut blocks = vec![empty; count.div_ceil(MAX_WIDTH)];
        for (index, bend) in own().enumerate() {
            let (block, lane) = (&mut blocks[index / MAX_WIDTH], index % MAX_WIDTH);
            for corner in 0..CORNERS {
                let node = bend.nodes[corner] as usize;
                block.nodes[corner].set(lane, number[node]);
                block.mobilities[corner][lane] = bend.weights[corner] * nodes[node].inverse_mass() as f32;
                block.weights[corner][lane] = bend.weights[corner];
            }
            (block.stiffness[lane], block.rest[lane]) = (bend.stiffness, bend.rest);
        }
        Self { blocks, curved: own().any(|bend| bend.rest != 0.0), count }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Stencil {
        let (block, lane) = (&self.blocks[index / MAX_WIDTH], index % MAX_WIDTH);
        let (mut nodes, mut weights) = ([block.nodes[0].node(lane); 4], [0.0; 4]);
        for corner in 1..CORNERS {
            (nodes[corner], weights[corner]) = (block.nodes[corner].node(lane), block.weights[corner][lane].into());
            weights[0] -= weights[corner];
        }
        Stencil { nodes, weights, stiffness: block.stiffness[lane].into() }
    }

    /// The part of one's curvature that is away from rest, after this change since the frame began.
    #[inline(always)]
    pub fn strain(&self, index: usize, change: Vector) -> Vector {
        let (block, lane) = (&self.blocks[index / MAX_WIDTH], index % MAX_WIDTH);
        let curvature = in_lane(&block.curvature, lane) + change;
        let share =
            if self.curved { block.strained::<f32>((), Triple::splat((), curvature.cast()), lane) } else { 1.0 };
        curvature * f64::from(share)
    }
}

impl<const CORNERS: usize> Block<CORNERS> {
    /// The weighted sum of the nodes' vectors.
    #[inline(always)]
    fn weigh<L: Lanes>(&self, cpu: L::Cpu, quads: &[Quad], lane: usize) -> Triple<L> {
        let mut sum = Triple::zero(cpu);
        for corner in 1..CORNERS {
            let arm = self.nodes[corner].less(cpu, &self.nodes[0], quads, lane);
            sum = sum + arm * L::load(cpu, &self.weights[corner][lane..]);
        }
        sum
    }

    /// The same of wide positions. A sum that all but cancels is narrowed only once it has.
    #[inline(always)]
    fn measure<L: Lanes>(&self, cpu: L::Cpu, positions: &[Vector], first: usize) -> Triple<L> {
        let sums = L::gather(
            cpu,
            #[inline(always)]
            |lane| {
                let at = |corner: usize| positions[self.nodes[corner].node(first + lane) as usize];
                let mut sum = Vector::zeros();
                for corner in 1..CORNERS {
                    sum += (at(corner) - at(0)) * f64::from(self.weights[corner][first + lane]);
                }
                narrow(sum, 0.0)
            },
        );
        Triple::split(sums).0
    }

    /// The share of this curvature that is away from rest.
    #[inline(always)]
    fn strained<L: Lanes>(&self, cpu: L::Cpu, curvature: Triple<L>, lane: usize) -> L {
        let rest = L::load(cpu, &self.rest[lane..]).abs();
        let reversed = curvature.dot(Triple::load(cpu, &self.side, lane)).less(L::splat(cpu, 0.0));
        L::splat(cpu, 1.0) - L::select(reversed, -rest, rest) / (curvature.norm() + L::splat(cpu, 1e-10))
    }
}

/// Measures the bends at these positions, and returns their energy in J.
pub struct Measure<'a, const CORNERS: usize>(pub &'a mut Stencils<CORNERS>, pub &'a [Vector]);

impl<const CORNERS: usize> Kernel for Measure<'_, CORNERS> {
    type Output = f64;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> f64 {
        let (Self(stencils, positions), tiny) = (self, L::splat(cpu, 1e-30));
        let (mut sums, mut energies) = ([0.0; MAX_WIDTH], [0.0; MAX_WIDTH]);
        for block in &mut stencils.blocks {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let curvature = block.measure::<L>(cpu, positions, lane);
                curvature.store(&mut block.curvature, lane);
                if CORNERS == 4 && stencils.curved {
                    let edge = block.nodes[1].edges::<L>(cpu, &block.nodes[0], positions, lane);
                    let first = edge.cross(block.nodes[2].edges(cpu, &block.nodes[0], positions, lane));
                    let second = block.nodes[CORNERS - 1].edges(cpu, &block.nodes[0], positions, lane).cross(edge);
                    let side = first * (second.norm() + tiny) + second * (first.norm() + tiny);
                    let sense = L::load(cpu, &block.rest[lane..]) / (side.norm() + tiny);
                    (side * sense).store(&mut block.side, lane);
                }
                let strain = curvature * block.strained(cpu, curvature, lane);
                (strain.dot(strain) * L::load(cpu, &block.stiffness[lane..])).store(&mut energies[lane..]);
            }
            sums.iter_mut().zip(energies).for_each(|(sum, energy)| *sum += f64::from(energy));
        }
        0.5 * sums.iter().sum::<f64>()
    }
}

/// Applies the bends as forces.
pub struct Push<'a, const CORNERS: usize> {
    pub stencils: &'a mut Stencils<CORNERS>,
    pub state: &'a mut SolverState,
    /// The velocities as the frame opens, before any force.
    pub earlier: &'a [Quad],
    pub substep: Substep,
    /// For how long they act, and their damping over their stiffness, in s.
    pub time: f32,
    pub viscosity: f32,
}

impl<const CORNERS: usize> Kernel for Push<'_, CORNERS> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { stencils, state: SolverState { displacement, velocity, .. }, earlier, substep, time, viscosity } =
            self;
        let mut impulses = [Quad::default(); MAX_WIDTH];
        for block in &mut stencils.blocks {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let (change, rate) = if substep.opens() {
                    (Triple::zero(cpu), block.weigh(cpu, earlier, lane))
                } else {
                    let change = block.weigh(cpu, displacement, lane);
                    (
                        change,
                        (change - Triple::load(cpu, &block.change, lane)) * L::splat(cpu, substep.duration.recip()),
                    )
                };
                change.store(&mut block.change, lane);
                let curvature = Triple::load(cpu, &block.curvature, lane) + change;
                // Only a change in the angle is damped, and not a turn of the whole.
                let growth = rate.dot(curvature) / (curvature.dot(curvature) + L::splat(cpu, 1e-20));
                let strained = if stencils.curved { block.strained(cpu, curvature, lane) } else { L::splat(cpu, 1.0) };
                let stiffness = L::load(cpu, &block.stiffness[lane..]) * L::splat(cpu, -time);
                (curvature * (stiffness * (strained + growth * L::splat(cpu, viscosity))))
                    .unzip(cpu, &mut impulses[lane..]);
            }
            for (nodes, mobilities) in block.nodes.iter().zip(&block.mobilities) {
                nodes.add(velocity, &impulses, mobilities);
            }
        }
    }
}
