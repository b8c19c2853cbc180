//! The bending of a sheet of any triangles, as a thin plate that has no Poisson's ratio: its energy is ½ D |∇²x|² for each m².
//!
//! A spring at each edge cannot give that, since its stiffness then depends on how the edges run. So each triangle has a whole
//! tensor of curvature, which [`Patch`] finds from its nodes and the three beyond its edges. Like [`Bends`](super::Bends), plates are
//! plain forces while a substep can follow them, and are otherwise solved together by the backward Euler method.

use super::patch::{ARMS, CORNERS, NORMAL, Patch};
use super::skyline::Skyline;
use super::stencils::Stencil;
use super::{IMPLICIT_RATE, MOST_EXPLICIT_RATE, STABLE, is_too_long, viscosity};
use crate::engine::colouring::{Colouring, RunNodes};
use crate::engine::constraints::stride::Stride;
use crate::engine::constraints::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::nodes::Nodes;
use crate::engine::simd::{Column, Kernel, Lanes, MANY_FACES, MAX_WIDTH, Places, Quad, Triple, in_lane, prefetch};
use crate::engine::{Executor, SolverState, StepContext, Substep, Vector};

const PATCHES_IN_A_RUN: usize = 1024;

/// A strain is as the chord of its angle, `c = 2 sin(θ/2)`, which alone would make a sharp fold cheap, and so would gather each
/// crease into a zigzag of edges. Since `θ² = c² + c⁴/12 + …`, the moment is raised by `c²/6`, up to this share at 120°.
pub const MOST_HARDENING: f32 = 0.5;

/// An implicit substep takes as long as this many explicit ones, and one more for each so many entries of the matrix to a patch.
const IMPLICIT_COST: f64 = 2.0;
const ENTRIES_PER_PATCH: f64 = 20.0;

/// One sheet's.
#[derive(Clone, Debug)]
pub struct Plate {
    pub faces: Vec<[u32; 3]>,
    /// The flexural rigidity of each, in N·m.
    pub rigidities: Vec<f64>,
}

/// Patches side by side in vector lanes. Lanes that hold none have no weights.
#[derive(Clone)]
#[repr(C, align(64))]
struct Block {
    /// As in a [`Patch`].
    weights: [[Column; ARMS + 1]; 3],
    /// From the first node to each of the others at the start of the frame, in m.
    arms: [[Column; 3]; ARMS],
    /// In the last kick.
    strains: [[Column; 3]; 3],
    /// `c²/6` over the sum of the strains' squares, which is ½ D c², in 1/J.
    hardening: Column,
    inverse_masses: [Column; CORNERS],
}

/// Of a patch.
struct Strain<L> {
    /// In √J, and the square of each.
    parts: [Triple<L>; 3],
    squares: [L; 3],
    /// `c²/6`.
    sharpness: L,
    /// Its moments over its strains.
    hardness: L,
}

impl<L: Lanes> Strain<L> {
    /// In J.
    #[inline(always)]
    fn energy(&self, cpu: L::Cpu) -> L {
        let (half, hardening) = (L::splat(cpu, 0.5), self.hardness - L::splat(cpu, 1.0));
        // The mean of the hardness on the way here.
        let mean = self.hardness - half * hardening * hardening / self.sharpness.larger(L::splat(cpu, 1e-6));
        half * mean * (self.squares[0] + self.squares[1] + self.squares[2])
    }
}

#[derive(Clone)]
struct Run {
    blocks: Vec<Block>,
    count: usize,
    /// In J, at the last measurement.
    energy: f64,
}

#[derive(Clone)]
pub struct Plates {
    runs: Colouring<Run, CORNERS>,
    count: usize,
    /// A bound on the angular frequency of any mode, in 1/s.
    pub(super) rate: f64,
    stride: Stride,
    /// `None` if they are too many to solve together.
    pub(super) matrix: Option<Skyline>,
    /// What that is made of, by the nodes' places.
    pub(super) patches: Vec<Patch>,
}

impl Block {
    fn new(patches: &[Patch], masses: &[f64]) -> Self {
        let column = |part: &dyn Fn(&Patch) -> f64| -> Column {
            std::array::from_fn(|lane| patches.get(lane).map_or(0.0, |patch| part(patch) as f32))
        };
        let inverse_mass = |node: u32| if masses[node as usize] > 0.0 { masses[node as usize].recip() } else { 0.0 };
        Self {
            weights: [0, 1, 2].map(|part| std::array::from_fn(|arm| column(&|patch| patch.weights[part][arm].into()))),
            arms: Default::default(),
            strains: Default::default(),
            hardening: column(&Patch::hardening),
            inverse_masses: std::array::from_fn(|corner| column(&|patch| inverse_mass(patch.nodes[corner]))),
        }
    }

    /// One of the three strains, from the arms and the normal; or its rate, from theirs.
    #[inline(always)]
    fn weigh<L: Lanes>(&self, cpu: L::Cpu, part: usize, arms: &[Triple<L>; ARMS + 1], lane: usize) -> Triple<L> {
        let mut sum = Triple::zero(cpu);
        for (index, &arm) in arms.iter().enumerate() {
            sum = sum + arm * L::load(cpu, &self.weights[part][index][lane..]);
        }
        sum
    }

    /// The transpose of that: what these moments do to one arm, or to the normal.
    #[inline(always)]
    fn on_arm<L: Lanes>(&self, cpu: L::Cpu, arm: usize, [a, b, c]: &[Triple<L>; 3], lane: usize) -> Triple<L> {
        let [first, second, third] = &self.weights;
        *a * L::load(cpu, &first[arm][lane..])
            + *b * L::load(cpu, &second[arm][lane..])
            + *c * L::load(cpu, &third[arm][lane..])
    }

    #[inline(always)]
    fn strain<L: Lanes>(&self, cpu: L::Cpu, arms: &[Triple<L>; ARMS + 1], lane: usize) -> Strain<L> {
        let parts = [self.weigh(cpu, 0, arms, lane), self.weigh(cpu, 1, arms, lane), self.weigh(cpu, 2, arms, lane)];
        let squares = [parts[0].dot(parts[0]), parts[1].dot(parts[1]), parts[2].dot(parts[2])];
        let sharpness = (squares[0] + squares[1] + squares[2]) * L::load(cpu, &self.hardening[lane..]);
        let hardening = sharpness.smaller(L::splat(cpu, MOST_HARDENING));
        Strain { parts, squares, sharpness, hardness: L::splat(cpu, 1.0) + hardening }
    }

    /// The arms and the normal, once the nodes have been displaced so, if they have.
    #[inline(always)]
    fn arms<L: Lanes>(
        &self,
        cpu: L::Cpu,
        moves: Option<(&[Places; CORNERS], &[Quad])>,
        lane: usize,
    ) -> [Triple<L>; ARMS + 1] {
        let mut arms = [Triple::zero(cpu); ARMS + 1];
        for (arm, start) in arms.iter_mut().zip(&self.arms) {
            *arm = Triple::load(cpu, start, lane);
        }
        if let Some((nodes, displacement)) = moves {
            let (origin, _) = nodes[0].read::<L>(cpu, displacement, lane);
            for (arm, ends) in arms.iter_mut().zip(&nodes[1..]) {
                *arm = *arm + (ends.read(cpu, displacement, lane).0 - origin);
            }
        }
        arms[NORMAL] = arms[0].cross(arms[1]);
        arms
    }

    /// What these moments do to each node of one patch, whose first two arms are `edges`. This is in `f64`, so that the forces
    /// of a very stiff one still cancel.
    fn spread(&self, moments: [Vector; 3], edges: [Vector; 2], lane: usize) -> [Vector; CORNERS] {
        let on = |arm: usize| -> Vector {
            moments.iter().zip(&self.weights).map(|(moment, weights)| moment * f64::from(weights[arm][lane])).sum()
        };
        let turn = on(NORMAL);
        let mut forces =
            [Vector::zeros(), on(0) + edges[1].cross(&turn), on(1) + turn.cross(&edges[0]), on(2), on(3), on(4)];
        forces[0] = -forces.iter().sum::<Vector>();
        forces
    }

    /// One patch's impulse on each of its nodes, by its strain and by the rate of that times `squared_time`.
    fn impulses(
        &self,
        nodes: &[Places; CORNERS],
        lane: usize,
        state: &SolverState,
        time: f64,
        squared_time: f64,
    ) -> [Vector; CORNERS] {
        let arms = self.arms::<f32>((), Some((nodes, &state.displacement)), lane);
        let mut rates = [Triple::zero(()); ARMS + 1];
        for arm in 0..ARMS {
            rates[arm] = nodes[arm + 1].less((), &nodes[0], &state.velocity, lane);
        }
        rates[NORMAL] = rates[0].cross(arms[1]) + arms[0].cross(rates[1]);
        let Strain { parts, hardness, .. } = self.strain((), &arms, lane);
        let moments = [0, 1, 2].map(|part| {
            let rate = self.weigh((), part, &rates, lane).widened();
            -((parts[part] * hardness).widened() * time + rate * squared_time)
        });
        self.spread(moments, [arms[0].widened(), arms[1].widened()], lane)
    }
}

/// Each patch, by its block, the nodes of that, and its lane.
fn lanes(runs: &Colouring<Run, CORNERS>) -> impl Iterator<Item = (&Block, &[Places; CORNERS], usize)> {
    runs.runs().flat_map(|(run, nodes)| {
        (0..run.count).map(|index| (&run.blocks[index / MAX_WIDTH], &nodes[index / MAX_WIDTH], index % MAX_WIDTH))
    })
}

impl Plates {
    /// Whether a substep of this length has them solved together.
    fn are_implicit(&self, substep: Substep) -> bool {
        is_too_long(substep, self.rate) && self.matrix.is_some()
    }
}

impl Constraint for Plates {
    type Description = Vec<Plate>;

    fn build(plates: Vec<Plate>, &Site { nodes, number, .. }: &Site) -> Self {
        let mut patches: Vec<Patch> = plates.iter().flat_map(|plate| Patch::all_of(plate, nodes)).collect();
        patches.iter_mut().for_each(|patch| patch.nodes = patch.nodes.map(|node| number[node as usize]));
        // Then a run's nodes are close in memory, and few other runs have any of them.
        patches.sort_by_key(|patch| patch.nodes.into_iter().min());

        let mut masses = vec![0.0; if patches.is_empty() { 0 } else { nodes.len() }];
        for (node, &place) in nodes.iter().zip(number).take(masses.len()).filter(|(node, _)| !node.pinned) {
            masses[place as usize] = node.mass;
        }
        let rows = Patch::stiffness_bounds(&patches, masses.len());
        let squared_rates = rows.iter().zip(&masses).filter(|(_, mass)| **mass > 0.0).map(|(row, mass)| row / mass);
        let run = |patches: &[Patch]| {
            let blocks = patches.chunks(MAX_WIDTH).map(|patches| Block::new(patches, &masses)).collect();
            let lanes = patches.chunks(MAX_WIDTH).map(|patches| patches.iter().map(|patch| patch.nodes).collect());
            (Run { blocks, count: patches.len(), energy: 0.0 }, lanes.collect())
        };
        Self {
            runs: Colouring::new(patches.chunks(PATCHES_IN_A_RUN).map(run), nodes.len()),
            count: patches.len(),
            rate: squared_rates.fold(0.0, f64::max).sqrt(),
            stride: Stride::default(),
            matrix: Skyline::new(&Vec::from_iter(patches.iter().map(|patch| patch.nodes)), masses),
            patches,
        }
    }

    fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn cost(&self) -> usize {
        4 * self.count
    }

    fn reach(&self) -> usize {
        self.runs.reach()
    }

    fn measure(&mut self, positions: &[Vector], _: f64, executor: Executor) {
        self.runs.for_each(executor, |run, nodes| {
            run.energy = executor.vectors.run(MAX_WIDTH, Measure { blocks: &mut run.blocks, nodes, positions });
        });
    }

    fn stable_substeps(&self, seconds: f64) -> f64 {
        if self.matrix.is_some() { 0.0 } else { STABLE.substeps(self.rate, seconds) }
    }

    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut Demands) {
        let rate = STABLE.substeps(self.rate, 1.0);
        // The sheet's other parts take substeps anyway, and each of those would be dearer.
        let anyway = (demands.substeps() / usual.settings.seconds).max(MOST_EXPLICIT_RATE / IMPLICIT_COST);
        let cost =
            |matrix: &Skyline| IMPLICIT_COST + matrix.entry_count() as f64 / (ENTRIES_PER_PATCH * self.count as f64);
        let is_implicit = self.matrix.as_ref().is_some_and(|matrix| rate > anyway * cost(matrix));
        demands.at_least(usual.settings.seconds * if is_implicit { IMPLICIT_RATE } else { rate });
    }

    fn prepare(&mut self, nodes: &mut Nodes, _: f64, _: &StepContext, _: &mut Outcome) {
        self.stride = Stride::new(nodes);
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        if self.are_implicit(kick.substep) {
            return;
        }
        let Some(substep) = self.stride.substep(kick, STABLE.substeps(self.rate, 1.0)) else { return };
        let executor = kick.context.executor;
        let radians = self.rate * f64::from(substep.duration);
        let time = substep.kick_time() * (STABLE.radians / radians).min(1.0).powi(2) as f32;
        let viscosity = viscosity(self.rate, radians);
        let damping = (!substep.opens()).then_some(viscosity / substep.duration);
        let are_many = self.count >= MANY_FACES;
        self.runs.sweep(executor, &mut kick.nodes.state, |run, nodes| {
            executor.vectors.run(MAX_WIDTH, Push { blocks: &mut run.blocks, nodes, time, damping, are_many });
        });
    }

    fn solve_implicitly(&mut self, kick: &mut Kick) {
        let (state, substep) = (&mut kick.nodes.state, kick.substep);
        if !self.are_implicit(substep) {
            return;
        }
        let Self { runs, patches, matrix: Some(matrix), .. } = self else { return };
        // A longer time only damps more. Rounded up to a power of two, it seldom changes, and so seldom needs new factors.
        let squared_time = libm::scalbn(1.0, libm::frexp(f64::from(substep.duration).powi(2)).1);
        matrix.prepare(squared_time, |add: &mut dyn FnMut(Stencil<CORNERS>)| {
            patches.iter().flat_map(Patch::stencils).for_each(add);
        });
        for (block, nodes, lane) in lanes(runs) {
            let impulses = block.impulses(nodes, lane, state, substep.kick_time().into(), squared_time);
            nodes.iter().zip(impulses).for_each(|(node, impulse)| matrix.add(node.node(lane), impulse));
        }
        matrix.solve(|node, change| state.set_velocity(node, state.velocity_of(node) + change));
    }

    fn elastic_energy(&self, _: &[Vector]) -> f64 {
        self.runs.runs().map(|(run, _)| run.energy).sum()
    }

    /// From their elastic force at the frame's end.
    fn add_reactions(&self, _: &Nodes, seconds: f64, impulses: &mut [Vector]) {
        for (block, nodes, lane) in lanes(&self.runs) {
            let Strain { parts, hardness, .. } = block.strain((), &block.arms::<f32>((), None, lane), lane);
            let moments = parts.map(|part| (part * hardness).widened() * -seconds);
            let edges = [0, 1].map(|arm| in_lane(&block.arms[arm], lane));
            for (node, impulse) in nodes.iter().zip(block.spread(moments, edges, lane)) {
                impulses[node.node(lane) as usize] += impulse;
            }
        }
    }
}

/// Returns their energy, in J.
struct Measure<'a> {
    blocks: &'a mut [Block],
    nodes: &'a [[Places; CORNERS]],
    positions: &'a [Vector],
}

impl Kernel for Measure<'_> {
    type Output = f64;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> f64 {
        let mut energies = Column::default();
        for (block, nodes) in self.blocks.iter_mut().zip(self.nodes) {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                for arm in 0..ARMS {
                    nodes[arm + 1].edges::<L>(cpu, &nodes[0], self.positions, lane).store(&mut block.arms[arm], lane);
                }
                let energy = block.strain(cpu, &block.arms::<L>(cpu, None, lane), lane).energy(cpu);
                (L::load(cpu, &energies[lane..]) + energy).store(&mut energies[lane..]);
            }
        }
        energies.into_iter().map(f64::from).sum()
    }
}

/// Applies them as forces.
struct Push<'a> {
    blocks: &'a mut [Block],
    nodes: RunNodes<'a, CORNERS>,
    /// For how long they act, in s.
    time: f32,
    /// Their damping over their stiffness, in substeps; `None` in a frame's first kick, which has none before it to compare with.
    damping: Option<f32>,
    /// Whether the component's are too many for the cache, so that each block is to be asked for ahead.
    are_many: bool,
}

impl Kernel for Push<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { blocks, nodes, time, damping, are_many } = self;
        let displacement = nodes.displacement();
        let mut impulses = [[Quad::default(); MAX_WIDTH]; CORNERS];
        for (index, nodes) in nodes.blocks().enumerate() {
            if are_many && let Some(next) = blocks.get(index + 1) {
                prefetch(next);
            }
            let block = &mut blocks[index];
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let arms = block.arms::<L>(cpu, Some((nodes.places(), displacement)), lane);
                let Strain { parts, squares, hardness, .. } = block.strain(cpu, &arms, lane);
                let mut moments = parts;
                for part in 0..3 {
                    let mut share = hardness;
                    if let Some(damping) = damping {
                        // Only a change in its size is damped, and not a turn of the whole.
                        let change = parts[part] - Triple::load(cpu, &block.strains[part], lane);
                        let growth = change.dot(parts[part]) / (squares[part] + L::splat(cpu, 1e-30));
                        share = share + growth * L::splat(cpu, damping);
                    }
                    parts[part].store(&mut block.strains[part], lane);
                    moments[part] = parts[part] * (share * L::splat(cpu, -time));
                }

                let turn = block.on_arm(cpu, NORMAL, &moments, lane);
                let on_arms = [
                    block.on_arm(cpu, 0, &moments, lane) + arms[1].cross(turn),
                    block.on_arm(cpu, 1, &moments, lane) + turn.cross(arms[0]),
                    block.on_arm(cpu, 2, &moments, lane),
                    block.on_arm(cpu, 3, &moments, lane),
                    block.on_arm(cpu, 4, &moments, lane),
                ];
                let mut on_first = Triple::zero(cpu);
                for arm in 0..ARMS {
                    on_arms[arm].unzip(cpu, &mut impulses[arm + 1][lane..]);
                    on_first = on_first - on_arms[arm];
                }
                on_first.unzip(cpu, &mut impulses[0][lane..]);
            }
            for (corner, impulses) in impulses.iter().enumerate() {
                nodes.add_velocity(corner, impulses, &block.inverse_masses[corner]);
            }
        }
    }
}
