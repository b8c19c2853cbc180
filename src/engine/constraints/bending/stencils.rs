//! Bends of three or four nodes, side by side in vector lanes.

use super::Bend;
use super::strips::Strips;
use crate::engine::colouring::{Colouring, RunNodes};
use crate::engine::nodes::narrow;
use crate::engine::simd::{Column, Kernel, Lanes, MAX_WIDTH, Places, Quad, Triple, in_lane, prefetch};
use crate::engine::{Executor, Node, SolverState, Substep, Vector};

const BENDS_IN_A_RUN: usize = 1024;

/// Memory takes about as long to come as a strip does over this many blocks.
const BLOCKS_AHEAD: usize = 3;

/// Lanes that hold no bend have no weights and no stiffness.
#[derive(Clone)]
#[repr(C, align(64))]
struct Block<const CORNERS: usize> {
    /// In 1/m. The first is what makes their sum zero.
    weights: [Column; CORNERS],
    stiffness: Column,
    /// At the start of the frame.
    curvature: [Column; 3],
    /// How far that had changed by the last kick.
    change: [Column; 3],
    /// Negative for faces that fold away from their normals.
    rest: Column,
    /// Which way a fold between faces is at rest, at the start of the frame; zero for any other bend.
    side: [Column; 3],
}

#[derive(Clone)]
struct Run<const CORNERS: usize> {
    blocks: Vec<Block<CORNERS>>,
    count: usize,
    /// Whether it is one of the [`Strips`].
    is_strip: bool,
    /// In J, at the last measurement.
    energy: f64,
}

#[derive(Clone)]
pub struct Stencils<const CORNERS: usize> {
    runs: Colouring<Run<CORNERS>, CORNERS>,
    /// Whether any is bent at rest.
    pub curved: bool,
    pub count: usize,
}

/// One bend, for the implicit solve. Of three nodes, the first is repeated with no weight.
#[derive(Clone, Copy)]
pub struct Stencil<const NODES: usize = 4> {
    pub nodes: [u32; NODES],
    pub weights: [f64; NODES],
    pub stiffness: f64,
}

/// Where one bend is kept.
pub struct Lane<'a, const CORNERS: usize> {
    block: &'a Block<CORNERS>,
    nodes: &'a [Places; CORNERS],
    lane: usize,
    curved: bool,
}

/// How bends act as forces in one kick.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    /// The velocities as the frame opens, before any force.
    pub earlier: &'a [Quad],
    pub substep: Substep,
    /// For how long they act, and their damping over their stiffness, in s.
    pub time: f32,
    pub viscosity: f32,
}

impl<'a> Pass<'a> {
    /// What it reads of the nodes: their velocities as the frame opens, and after that their displacement.
    #[inline(always)]
    fn source(self, displacement: &'a [Quad]) -> &'a [Quad] {
        if self.substep.opens() { self.earlier } else { displacement }
    }
}

impl<const CORNERS: usize> Stencils<CORNERS> {
    /// Takes those of the bends that have its number of corners. `number` gives each node's final place.
    pub fn new(bends: &[Bend], nodes: &[Node], number: &[u32]) -> Self {
        let places = |bend: &Bend| std::array::from_fn(|corner| number[bend.nodes[corner] as usize]);
        let own: Vec<&Bend> = bends.iter().filter(|bend| bend.corners() == CORNERS).collect();
        let Strips { mut full, mut loose } = if CORNERS == 3 {
            Strips::new(&own, nodes.len())
        } else {
            Strips { loose: own.clone(), ..Strips::default() }
        };
        // Then a run's nodes are close in memory, and few other runs have any of them.
        let least_place = |bend: &Bend| places(bend).into_iter().min();
        full.sort_by_key(|strip| least_place(strip[0]));
        loose.sort_by_cached_key(|bend| least_place(bend));
        let run = |bends: &[&Bend], is_strip: bool| {
            let blocks = bends.chunks(MAX_WIDTH).map(Block::new).collect();
            let lanes = bends.chunks(MAX_WIDTH).map(|bends| bends.iter().copied().map(places).collect()).collect();
            (Run { blocks, count: bends.len(), is_strip, energy: 0.0 }, lanes)
        };
        let (strips, rest) = (full.iter(), loose.chunks(BENDS_IN_A_RUN));
        let runs = strips.map(|strip| run(strip, true)).chain(rest.map(|bends| run(bends, false)));
        Self {
            runs: Colouring::new(runs, nodes.len()),
            curved: own.iter().any(|bend| bend.rest != 0.0),
            count: own.len(),
        }
    }

    pub fn reach(&self) -> usize {
        self.runs.reach()
    }

    /// Visits each bend.
    #[inline(always)]
    pub fn visit(&self, mut visit: impl FnMut(Lane<CORNERS>)) {
        for (run, nodes) in self.runs.runs() {
            for index in 0..run.count {
                let (block, lane) = (index / MAX_WIDTH, index % MAX_WIDTH);
                visit(Lane { block: &run.blocks[block], nodes: &nodes[block], lane, curved: self.curved });
            }
        }
    }

    /// Measures them at these positions, and returns their energy in J.
    pub fn measure(&mut self, positions: &[Vector], executor: Executor) -> f64 {
        let curved = self.curved;
        self.runs.for_each(executor, |run, nodes| {
            run.energy = executor.vectors.run(MAX_WIDTH, Measure { blocks: &mut run.blocks, nodes, positions, curved });
        });
        self.runs.runs().map(|(run, _)| run.energy).sum()
    }

    /// Applies them as forces.
    pub fn push(&mut self, state: &mut SolverState, pass: Pass, executor: Executor) {
        let curved = self.curved;
        self.runs.sweep(executor, state, |run, nodes| {
            let push = Push { blocks: &mut run.blocks, nodes, pass, curved };
            if CORNERS == 3 && run.is_strip {
                executor.vectors.run(MAX_WIDTH, PushStrip(push));
            } else {
                executor.vectors.run(MAX_WIDTH, push);
            }
        });
    }
}

impl<const CORNERS: usize> Lane<'_, CORNERS> {
    #[inline(always)]
    pub fn stencil(&self) -> Stencil {
        let Self { block, lane, .. } = *self;
        let (mut nodes, mut weights) = ([self.nodes[0].node(lane); 4], [0.0; 4]);
        for corner in 1..CORNERS {
            (nodes[corner], weights[corner]) = (self.nodes[corner].node(lane), block.weights[corner][lane].into());
            weights[0] -= weights[corner];
        }
        Stencil { nodes, weights, stiffness: block.stiffness[lane].into() }
    }

    /// As in a [`Bend`].
    #[cfg(feature = "gpu")]
    pub fn rest(&self) -> f32 {
        self.block.rest[self.lane]
    }

    /// The part of its curvature that is away from rest, after this change since the frame began.
    #[inline(always)]
    pub fn strain(&self, change: Vector) -> Vector {
        let Self { block, lane, curved, .. } = *self;
        let curvature = in_lane(&block.curvature, lane) + change;
        let share = if curved { block.strained::<f32>((), Triple::splat((), curvature.cast()), lane) } else { 1.0 };
        curvature * f64::from(share)
    }
}

impl<const CORNERS: usize> Block<CORNERS> {
    fn new(bends: &[&Bend]) -> Self {
        let column =
            |part: &dyn Fn(&Bend) -> f32| std::array::from_fn(|lane| bends.get(lane).map_or(0.0, |bend| part(bend)));
        Self {
            weights: std::array::from_fn(|corner| column(&|bend| bend.weights[corner])),
            stiffness: column(&|bend| bend.stiffness),
            rest: column(&|bend| bend.rest),
            curvature: Default::default(),
            side: Default::default(),
            change: Default::default(),
        }
    }

    /// Asks for what every kick reads.
    #[inline(always)]
    fn prefetch(&self) {
        prefetch(&self.weights);
        prefetch(&self.stiffness);
        prefetch(&self.curvature);
        prefetch(&self.change);
    }

    /// The weighted sum of the nodes' vectors.
    #[inline(always)]
    fn weigh<L: Lanes>(&self, cpu: L::Cpu, nodes: &[Places; CORNERS], quads: &[Quad], lane: usize) -> Triple<L> {
        let ((origin, _), mut sum) = (nodes[0].read::<L>(cpu, quads, lane), Triple::zero(cpu));
        for (ends, weights) in nodes[1..].iter().zip(&self.weights[1..]) {
            let arm = ends.read(cpu, quads, lane).0 - origin;
            sum = sum + arm * L::load(cpu, &weights[lane..]);
        }
        sum
    }

    /// The same of wide positions. A sum that all but cancels is narrowed only once it has.
    #[inline(always)]
    fn measure<L: Lanes>(
        &self,
        cpu: L::Cpu,
        nodes: &[Places; CORNERS],
        positions: &[Vector],
        first: usize,
    ) -> Triple<L> {
        let sums = L::gather(
            cpu,
            #[inline(always)]
            |lane| {
                let at = |corner: usize| positions[nodes[corner].node(first + lane) as usize];
                let mut sum = Vector::zeros();
                for corner in 1..CORNERS {
                    sum += (at(corner) - at(0)) * f64::from(self.weights[corner][first + lane]);
                }
                narrow(sum, 0.0)
            },
        );
        Triple::split(sums).0
    }

    /// Takes a kick, given the weighted sum of what the pass [reads](Pass::source). Returns the impulse on a node of unit weight, in N·m·s.
    #[inline(always)]
    fn kick<L: Lanes>(&mut self, cpu: L::Cpu, sum: Triple<L>, pass: Pass, curved: bool, lane: usize) -> Triple<L> {
        let Pass { substep, time, viscosity, .. } = pass;
        let (change, rate) = if substep.opens() {
            (Triple::zero(cpu), sum)
        } else {
            (sum, (sum - Triple::load(cpu, &self.change, lane)) * L::splat(cpu, substep.duration.recip()))
        };
        change.store(&mut self.change, lane);
        let curvature = Triple::load(cpu, &self.curvature, lane) + change;
        // Only a change in the angle is damped, and not a turn of the whole.
        let growth = rate.dot(curvature) / (curvature.dot(curvature) + L::splat(cpu, 1e-20));
        let strained = if curved { self.strained(cpu, curvature, lane) } else { L::splat(cpu, 1.0) };
        let stiffness = L::load(cpu, &self.stiffness[lane..]) * L::splat(cpu, -time);
        curvature * (stiffness * (strained + growth * L::splat(cpu, viscosity)))
    }

    /// The share of this curvature that is away from rest.
    #[inline(always)]
    fn strained<L: Lanes>(&self, cpu: L::Cpu, curvature: Triple<L>, lane: usize) -> L {
        let rest = L::load(cpu, &self.rest[lane..]).abs();
        let reversed = curvature.dot(Triple::load(cpu, &self.side, lane)).less(L::splat(cpu, 0.0));
        L::splat(cpu, 1.0) - L::select(reversed, -rest, rest) / (curvature.norm() + L::splat(cpu, 1e-10))
    }
}

/// Returns their energy, in J.
struct Measure<'a, const CORNERS: usize> {
    blocks: &'a mut [Block<CORNERS>],
    nodes: &'a [[Places; CORNERS]],
    positions: &'a [Vector],
    curved: bool,
}

impl<const CORNERS: usize> Kernel for Measure<'_, CORNERS> {
    type Output = f64;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> f64 {
        let (Self { blocks, nodes, positions, curved }, tiny) = (self, L::splat(cpu, 1e-30));
        let (mut sums, mut energies) = ([0.0; MAX_WIDTH], [0.0; MAX_WIDTH]);
        for (block, nodes) in blocks.iter_mut().zip(nodes) {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let curvature = block.measure::<L>(cpu, nodes, positions, lane);
                curvature.store(&mut block.curvature, lane);
                if CORNERS == 4 && curved {
                    let edge = nodes[1].edges::<L>(cpu, &nodes[0], positions, lane);
                    let first = edge.cross(nodes[2].edges(cpu, &nodes[0], positions, lane));
                    let second = nodes[CORNERS - 1].edges(cpu, &nodes[0], positions, lane).cross(edge);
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

struct Push<'a, const CORNERS: usize> {
    blocks: &'a mut [Block<CORNERS>],
    nodes: RunNodes<'a, CORNERS>,
    pass: Pass<'a>,
    curved: bool,
}

impl<const CORNERS: usize> Kernel for Push<'_, CORNERS> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { blocks, nodes, pass, curved } = self;
        let source = pass.source(nodes.displacement());
        let mut impulses = [Quad::default(); MAX_WIDTH];
        for (block, nodes) in blocks.iter_mut().zip(nodes.blocks()) {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let sum = block.weigh::<L>(cpu, nodes.places(), source, lane);
                block.kick(cpu, sum, pass, curved, lane).unzip(cpu, &mut impulses[lane..]);
            }
            for (corner, weights) in block.weights.iter().enumerate() {
                nodes.add_impulse(corner, &impulses, weights);
            }
        }
    }
}

/// The same along one of the [`Strips`].
struct PushStrip<'a, const CORNERS: usize>(Push<'a, CORNERS>);

/// A row of a strip's nodes, from when its first bends read it until its last have pushed it.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct OpenRow {
    /// From the pass's [source](Pass::source).
    read: [Column; 3],
    /// So far, in N·s.
    impulse: [Column; 3],
}

impl<const CORNERS: usize> Kernel for PushStrip<'_, CORNERS> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Push { blocks, nodes, pass, curved } = self.0;
        let source = pass.source(nodes.displacement());
        let (mut open, mut impulses) = ([OpenRow::default(); 2], [Quad::default(); MAX_WIDTH]);
        for (row, places) in open.iter_mut().zip(nodes.block(0).places()) {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                places.read::<L>(cpu, source, lane).0.store(&mut row.read, lane);
            }
        }

        for (index, own) in nodes.blocks().enumerate() {
            if nodes.are_many()
                && let Some(later) = blocks.get(index + BLOCKS_AHEAD)
            {
                later.prefetch();
            }
            let block = &mut blocks[index];
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let (first, middle) = (Triple::load(cpu, &open[0].read, lane), Triple::load(cpu, &open[1].read, lane));
                let (last, _) = own.places()[2].read::<L>(cpu, source, lane);
                let sum = (middle - first) * L::load(cpu, &block.weights[1][lane..])
                    + (last - first) * L::load(cpu, &block.weights[2][lane..]);
                middle.store(&mut open[0].read, lane);
                last.store(&mut open[1].read, lane);

                let impulse = block.kick(cpu, sum, pass, curved, lane);
                let on_first = impulse * L::load(cpu, &block.weights[0][lane..]);
                let on_middle = impulse * L::load(cpu, &block.weights[1][lane..]);
                let on_last = impulse * L::load(cpu, &block.weights[2][lane..]);
                (Triple::load(cpu, &open[0].impulse, lane) + on_first).unzip(cpu, &mut impulses[lane..]);
                (Triple::load(cpu, &open[1].impulse, lane) + on_middle).store(&mut open[0].impulse, lane);
                on_last.store(&mut open[1].impulse, lane);
            }
            own.add_impulse(0, &impulses, &[1.0; MAX_WIDTH]);
        }

        for (row, corner) in open.iter().zip(1..) {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                Triple::<L>::load(cpu, &row.impulse, lane).unzip(cpu, &mut impulses[lane..]);
            }
            nodes.block(blocks.len() - 1).add_impulse(corner, &impulses, &[1.0; MAX_WIDTH]);
        }
    }
}
