//! The stiffness of a sheet in its own plane: triangles of constant strain, woven of a warp and a weft.
//!
//! In each triangle, a thread of unit length at rest is now a vector `f`, which is a fixed weighted sum of two edges (Baraff and
//! Witkin 1998). Its strain is `|f| − 1`, and the shear is the cosine between the warp and the weft. None of the three stiffnesses
//! adds to another, and none depends on which way the edges run.
//!
//! Triangles that kept their size could not bend but along their edges, since they have more constraints than freedoms. So a
//! thread is softer when it is pushed, as it would be once it had buckled between the nodes (Choi and Ko 2002).
//!
//! What a substep can follow is a plain force, whose stiffness is exact. What is stiffer is projected as in XPBD (Macklin et al.
//! 2016), and the tolerance bounds its strain beyond what the material gives.

mod block;
#[cfg(feature = "gpu")]
pub mod gpu;
mod kernels;
mod threads;

use block::{Block, Element, LaneLoads, SHEAR, THREADS};
use kernels::{Measure, Solve, Tally, Totals};
use threads::Edge;
pub use threads::Face;

use super::distance::Strain;
use super::stability::Resolution;
use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::colouring::{Colouring, Palette};
use crate::engine::nodes::Nodes;
use crate::engine::simd::{Kernel, MANY_FACES, MAX_WIDTH, Places, Quad};
use crate::engine::{Executor, Round, SetReading, StepContext, Sweep, Vector};

/// More than is stable beside springs, since the bound on a triangle's frequency is at least a fifth too high.
const STABLE: Resolution = Resolution { radians: 1.5 };

/// A stiffness that would need more substeps a second than this is projected.
const MOST_EXPLICIT_RATE: f64 = 4800.0;

/// So is a triangle whose frequency is more than this times the median, so that a few slivers do not set the substeps. Threads
/// are in series, and each that is projected adds to a sheet's stretch. Its shear is shared with neighbours.
const THREAD_OUTLIER: f64 = 2.0;
const SHEAR_OUTLIER: f64 = 1.25;

/// The fewest substeps a second, if much is projected. In fewer, a sheet's first snatch is far past the tolerance, and throws it.
const LEAST_PROJECTED_RATE: f64 = 720.0;

const FACES_IN_A_RUN: usize = 2048;

/// One sheet's. Stiffnesses are force per width per strain, in N/m.
#[derive(Clone, Debug)]
pub struct Weave {
    pub faces: Vec<Face>,
    /// Along the warp and the weft; infinite if they are rigid, and zero if links are the threads.
    pub stretch: [f64; 2],
    /// What either has at most when it is pushed.
    pub compression: f64,
    pub shear: f64,
    /// The damping ratio of a triangle's own vibration.
    pub damping: f64,
    pub role: Role,
    /// The one that its error counts toward.
    pub group: u32,
}

/// What keeps a sheet taut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// Its wearer, who forces its stretch on it whatever its stiffness. So that is left to the tolerance.
    Worn,
    /// A gas, all over and for ever. A sweep in one direction would feed its vibration.
    Inflated,
}

/// Some of one weave's triangles.
#[derive(Clone)]
struct Run {
    blocks: Vec<Block>,
    group: u32,
    role: Role,
    /// Whether the weave has a stiffness that is projected in most of its triangles.
    is_stiff: bool,
    /// In m².
    area: f64,
    /// At the last measurement.
    totals: Totals,
}

#[derive(Clone)]
pub struct Weaves {
    runs: Colouring<Run, 3>,
    count: usize,
    /// A bound on the angular frequency of what is meant to be a plain force, in 1/s.
    frequency: f64,
    /// The velocities before a sweep, if it is a balloon that nothing holds and that has projected threads; otherwise empty. Under the
    /// steady load, a sliver can be in a [sharp turn](kernels::SHARP_TURN) for ever, so the torque of that is taken back.
    earlier: Vec<Quad>,
    /// Whether it has pins, and a plain weave whose threads are projected.
    takes_set: bool,
    edges: Vec<Edge>,
    /// Of each group, at the last measurement: the RMS strain beyond what its material gives.
    errors: Vec<f64>,
}

/// Marks what is to be projected at any substep, and returns the highest angular frequency of the rest, in 1/s.
fn mark_stiff(elements: &mut [Element], role: Role) -> f64 {
    let mut highest = 0.0_f64;
    for (parts, outlier) in [(&[SHEAR][..], SHEAR_OUTLIER), (&THREADS, THREAD_OUTLIER)] {
        let fastest = |element: &Element| parts.iter().map(|&part| element.frequencies[part]).fold(0.0, f64::max);
        let mut frequencies: Vec<f64> = elements.iter().map(fastest).collect();
        let median = *frequencies.select_nth_unstable_by(elements.len() / 2, f64::total_cmp).1;
        let affordable = MOST_EXPLICIT_RATE * STABLE.radians;
        let is_followed = median <= affordable && !(role == Role::Worn && parts == THREADS);
        let limit = if is_followed { (outlier * median).min(affordable) } else { highest };
        for element in elements.iter_mut() {
            for &part in parts {
                match &mut element.frequencies[part] {
                    frequency if *frequency > limit => *frequency = f64::INFINITY,
                    frequency => highest = highest.max(*frequency),
                }
            }
        }
    }
    highest
}

impl Run {
    /// Also returns the nodes of its blocks. Those of a block are of one colour, and so share no node.
    fn new(elements: &mut [Element], weave: &Weave, is_stiff: bool) -> (Self, Vec<Vec<[u32; 3]>>) {
        elements.sort_by_key(|element| element.colour);
        let blocks = || elements.chunk_by(|a, b| a.colour == b.colour).flat_map(|colour| colour.chunks(MAX_WIDTH));
        let run = Self {
            blocks: blocks().map(|elements| Block::new(elements, weave)).collect(),
            group: weave.group,
            role: weave.role,
            is_stiff,
            area: elements.iter().map(|element| element.shape.area).sum(),
            totals: Totals::default(),
        };
        (run, blocks().map(|elements| elements.iter().map(|element| element.places).collect()).collect())
    }
}

impl Weaves {
    /// Whether any has a stiffness that is projected in most of its triangles.
    pub fn are_stiff(&self) -> bool {
        self.runs.runs().any(|(run, _)| run.is_stiff)
    }

    /// Each triangle, by its block, the nodes of that, and its lane.
    fn lanes(&self) -> impl Iterator<Item = (&Block, &[Places; 3], usize)> {
        let blocks = self.runs.runs().flat_map(|(run, nodes)| run.blocks.iter().zip(nodes));
        blocks.flat_map(|(block, nodes)| (0..block.count).map(move |lane| (block, nodes, lane)))
    }

    /// Visits each link that has no stiffness and is an edge of threaded triangles, with its share of their pull along it in the
    /// last frame, of `seconds`, in N. That is their mean stress in its direction, times their mean height above it.
    pub fn visit_tensions(&self, seconds: f64, mut visit: impl FnMut(usize, f64)) {
        for sides in self.edges.chunk_by(|a, b| a.link == b.link) {
            let impulse = |side: &Edge| {
                let block = &self.runs.run(side.run as usize).blocks[side.block as usize];
                let parts = side.weights.iter().zip(&block.committed.impulses);
                parts.map(|(&weight, impulses)| f64::from(weight * impulses[usize::from(side.lane)])).sum::<f64>()
            };
            visit(sides[0].link as usize, sides.iter().map(impulse).sum::<f64>() / seconds);
        }
    }

    /// Of the stiff weaves, beyond what their material gives. Each face counts as a link.
    pub fn strain(&self) -> Strain {
        let mut all = Strain::default();
        for (run, _) in self.runs.runs().filter(|(run, _)| run.is_stiff) {
            let faces: usize = run.blocks.iter().map(|block| block.count).sum();
            all.links += faces;
            all.sum_of_squares += faces as f64 * run.totals.squared_error / run.area;
            all.peak = all.peak.max(run.totals.peak_error);
        }
        all
    }

    /// Of any group, at the last measurement.
    fn worst_error(&self) -> f64 {
        self.errors.iter().copied().fold(0.0, f64::max)
    }

    /// At the last measurement.
    fn rms_set(&self) -> f64 {
        let sum = |part: fn(&Run) -> f64| self.runs.runs().map(|(run, _)| part(run)).sum::<f64>();
        (sum(|run| run.totals.squared_set) / sum(|run| run.area)).sqrt()
    }

    /// Finds the groups' errors from the runs' totals.
    fn add_up(&mut self) {
        for (group, error) in self.errors.iter_mut().enumerate() {
            let own = || self.runs.runs().map(|(run, _)| run).filter(|run| run.group as usize == group);
            let area: f64 = own().map(|run| run.area).sum();
            let squares: f64 = own().map(|run| run.totals.squared_error).sum();
            *error = if area > 0.0 { (squares / area).sqrt() } else { 0.0 };
        }
    }
}

impl Constraint for Weaves {
    type Description = Vec<Weave>;

    fn build(weaves: Vec<Weave>, site: &Site) -> Self {
        let node_count = if weaves.is_empty() { 0 } else { site.nodes.len() };
        let mut valences = vec![0; node_count];
        let corners = weaves.iter().flat_map(|weave| &weave.faces).flat_map(|face| face.nodes);
        corners.for_each(|node| valences[node as usize] += 1);

        let (mut runs, mut palette) = (Vec::new(), Palette::new(node_count));
        let (mut count, mut frequency) = (0, 0.0_f64);
        for weave in &weaves {
            let element = |(face, index)| Element::new(face, count + index, weave, &valences, site);
            let mut elements: Vec<Element> = weave.faces.iter().zip(0..).filter_map(element).collect();
            count += weave.faces.len() as u32;
            if elements.is_empty() {
                continue;
            }
            frequency = frequency.max(mark_stiff(&mut elements, weave.role));
            let stiff = elements.iter().filter(|element| element.frequencies.contains(&f64::INFINITY));
            let is_stiff = 2 * stiff.count() > elements.len();
            // Then a run's nodes are close in memory, and few other runs have any of them.
            elements.sort_by_key(|element| element.places.into_iter().min());
            for element in &mut elements {
                element.colour = palette.colour(element.places.into_iter().map(|place| place as usize));
            }
            runs.extend(elements.chunks_mut(FACES_IN_A_RUN).map(|elements| Run::new(elements, weave, is_stiff)));
        }
        let runs = Colouring::new(runs.into_iter(), site.nodes.len());
        let has_stiff_threads = |block: &Block| THREADS.iter().any(|&thread| block.shortest_times[thread] == 0.0);
        let has_stiff =
            |role: Role| runs.runs().any(|(run, _)| run.role == role && run.blocks.iter().any(has_stiff_threads));
        let has_pins = site.has_pins();
        let may_spin_up = !has_pins && has_stiff(Role::Inflated);
        Self {
            takes_set: has_pins && has_stiff(Role::Plain),
            edges: Edge::find(&weaves, runs.runs().map(|(run, _)| &run.blocks[..]), site),
            runs,
            count: count as usize,
            frequency,
            earlier: vec![Quad::default(); if may_spin_up { node_count } else { 0 }],
            errors: vec![0.0; if weaves.is_empty() { 0 } else { site.group_count }],
        }
    }

    fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn cost(&self) -> usize {
        2 * self.count
    }

    fn reach(&self) -> usize {
        self.runs.reach()
    }

    fn measure(&mut self, positions: &[Vector], progress: f64, executor: Executor) {
        self.runs.for_each(executor, |Run { blocks, totals, .. }, nodes| {
            executor.vectors.run(MAX_WIDTH, Measure { blocks, nodes, positions });
            *totals = executor.vectors.run(MAX_WIDTH, Tally { blocks, is_attempt: progress > 0.0 });
        });
        self.add_up();
    }

    /// In fewer, it is projected.
    fn stable_substeps(&self, seconds: f64) -> f64 {
        STABLE.substeps(self.frequency, seconds)
    }

    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut Demands) {
        demands.at_least(self.stable_substeps(usual.settings.seconds));
        if self.are_stiff() {
            demands.at_least(LEAST_PROJECTED_RATE * usual.settings.seconds);
        }
        demands.peak_strain = demands.peak_strain.max(self.worst_error());
    }

    fn read_set(&self) -> Option<SetReading> {
        self.takes_set.then(|| SetReading { set: self.rms_set(), error: self.worst_error(), snatch_time: 0.0 })
    }

    fn prepare(&mut self, _: &mut Nodes, _: f64, context: &StepContext, _: &mut Outcome) {
        let open = |block: &mut Block| block.attempt = block.committed.carried_over();
        self.runs.for_each(context.executor, |run, _| run.blocks.iter_mut().for_each(open));
    }

    fn project(&mut self, kick: &mut Kick, round: Round) {
        let (substep, lead, executor) = (kick.substep, kick.method.lead, kick.context.executor);
        let hysteresis = kick.method.hysteresis.filter(|_| self.takes_set).map(|own| own.until(substep));
        let are_many = self.count >= MANY_FACES;
        let mut project = |nodes: &mut Nodes| {
            self.runs.sweep(executor, &mut nodes.state, |run, nodes| {
                let sweep = if run.is_stiff && run.role == Role::Inflated { Sweep::Symmetric } else { Sweep::Forward };
                executor.vectors.run(
                    MAX_WIDTH,
                    Solve { blocks: &mut run.blocks, nodes, substep, round, sweep, lead, hysteresis, are_many },
                );
            });
        };
        if self.earlier.is_empty() {
            project(kick.nodes)
        } else {
            kick.nodes.conserving_momentum(&mut self.earlier, project)
        }
    }

    fn conclude(&self, nodes: &Nodes, outcome: &mut Outcome, errors: &mut [f64]) {
        outcome.energy.elastic += self.elastic_energy(&nodes.next.positions);
        if self.takes_set {
            outcome.settable_error = outcome.settable_error.max(self.worst_error());
        }
        errors.iter_mut().zip(&self.errors).for_each(|(error, &own)| *error = error.max(own));
    }

    fn commit(&mut self, _: &Nodes) {
        self.runs.runs_mut().flat_map(|run| &mut run.blocks).for_each(|block| block.committed = block.attempt);
    }

    fn elastic_energy(&self, _: &[Vector]) -> f64 {
        self.runs.runs().map(|(run, _)| run.totals.energy).sum()
    }

    /// Along the threads as they lie at the frame's end.
    fn add_reactions(&self, _: &Nodes, _: f64, impulses: &mut [Vector]) {
        for (block, places, lane) in self.lanes() {
            for (nodes, impulse) in places.iter().zip(block.reactions(lane)) {
                impulses[nodes.node(lane) as usize] += impulse;
            }
        }
    }

    /// Each face's loads and then, if any has one, each face's sets.
    fn warm_start(&self) -> Vec<f32> {
        let mut loads = vec![LaneLoads::default(); self.count];
        let mut sets = vec![[0.0; 2]; if self.rms_set() > 0.0 { self.count } else { 0 }];
        for (block, _, lane) in self.lanes() {
            let face = block.faces[lane] as usize;
            loads[face] = block.committed.in_lane(lane);
            if let Some(own) = sets.get_mut(face) {
                *own = block.committed.sets.map(|column| column[lane]);
            }
        }
        [loads.as_flattened().as_flattened(), sets.as_flattened()].concat()
    }

    fn set_warm_start(&mut self, numbers: &[f32]) {
        let Some((loads, sets)) = numbers.split_at_checked(self.count * size_of::<LaneLoads>() / size_of::<f32>())
        else {
            return;
        };
        // With a face more or less, they would be another's.
        if ![0, 2 * self.count].contains(&sets.len()) {
            return;
        }
        let (loads, (sets, _)) = (bytemuck::cast_slice::<f32, LaneLoads>(loads), sets.as_chunks::<2>());
        for Run { blocks, totals, .. } in self.runs.runs_mut() {
            for block in blocks.iter_mut() {
                for (lane, face) in block.faces[..block.count].iter().map(|&face| face as usize).enumerate() {
                    block.committed.set_lane(lane, loads[face]);
                    let own = sets.get(face).copied().unwrap_or_default();
                    block.committed.sets.iter_mut().zip(own).for_each(|(column, set)| column[lane] = set);
                }
            }
            *totals = Tally { blocks, is_attempt: false }.run::<f32>(());
        }
        self.add_up();
    }
}
