//! The links of a component: how they are arranged, solved and measured.

mod batch;
mod graph;
mod measure;
mod packing;
mod project;
mod springs;
mod stiffness;
mod strands;
mod table;
mod winch;

use batch::{APPLIED, Batch, EDGE, EXCESS, NO_LINK, SIGN};
use graph::ColouredGraph;
pub use graph::Sweep;
use measure::Measure;
use packing::Layout;
use project::Projection;
use springs::{Damping, Elasticity};
pub use stiffness::SpringRates;
use winch::Winch;

use crate::engine::simd::Triple;
use crate::engine::{Executor, Link, Node, SolverState, Substep, Vector};

/// How a pass of projection is made.
#[derive(Clone, Copy, Debug, Default)]
pub struct Method {
    pub sweep: Sweep,
    /// See [`Projection::lead`].
    pub lead: f32,
    /// See [`Projection::regularisation`].
    pub regularisation: f32,
    /// See [`Projection::anchored_regularisation`].
    pub anchored_regularisation: f32,
    /// Whether springs are projected too, because the substep is too long to follow them.
    pub project_springs: bool,
}

/// The strain of some rigid links.
#[derive(Clone, Copy, Debug, Default)]
pub struct Strain {
    pub links: usize,
    pub sum_of_squares: f64,
    /// The largest magnitude.
    pub peak: f64,
}

impl Strain {
    pub fn rms(self) -> f64 {
        (self.sum_of_squares / self.links.max(1) as f64).sqrt()
    }
}

#[derive(Clone)]
pub struct Links {
    rigid: ColouredGraph,
    springs: ColouredGraph,
    damped: bool,
    /// In order of link.
    winches: Vec<Winch>,
    pub rates: SpringRates,
    /// The group of each link.
    pub groups: Vec<u32>,
    /// Of each group, at the last measurement.
    pub strains: Vec<Strain>,
    /// The largest magnitude of strain in a rigid link, at the last measurement.
    pub peak_strain: f64,
    /// In J, at the last measurement.
    pub elastic_energy: f64,
}

impl Links {
    /// Arranges the links, and returns a new number for each node that keeps neighbouring lanes
    /// close in memory. Beams and links between two pins are left out. `width` is that of the vectors.
    pub fn new(nodes: &[Node], links: &[Link], groups: Vec<u32>, group_count: usize, width: usize) -> (Self, Vec<u32>) {
        let movable = |&link: &u32| links[link as usize].ends.iter().any(|&end| !nodes[end as usize].pinned);
        let own = |link: &u32| !links[*link as usize].beam && movable(link);
        let (rigid, springs): (Vec<u32>, Vec<u32>) =
            (0..links.len() as u32).filter(own).partition(|&link| links[link as usize].is_rigid());
        let mut strains = vec![Strain::default(); group_count];
        for &link in &rigid {
            strains[groups[link as usize] as usize].links += 1;
        }
        let spring_links = || springs.iter().map(|&link| &links[link as usize]);
        let layouts = [&rigid, &springs].map(|chosen| -> Vec<Vec<Layout>> {
            strands::coloured_strands(nodes, links, chosen)
                .into_iter()
                .map(|strands| packing::pack(strands, links))
                .collect()
        });
        let number = number_nodes(nodes.len(), layouts.iter().flat_map(|colours| colours.iter().rev().flatten()));
        let arranged = Self {
            rigid: ColouredGraph::new(&layouts[0], links, &groups, &number, width),
            springs: ColouredGraph::new(&layouts[1], links, &groups, &number, width),
            damped: spring_links().any(|link| link.damping > 0.0),
            winches: Vec::new(),
            rates: SpringRates::new(nodes, spring_links()),
            groups,
            strains,
            peak_strain: 0.0,
            elastic_energy: 0.0,
        };
        (arranged, number)
    }

    pub fn count(&self) -> usize {
        self.groups.len()
    }

    /// How many nodes, spares included, the passes need.
    pub fn reach(&self) -> usize {
        self.rigid.reach().max(self.springs.reach())
    }

    /// Whether any of its passes is long enough to spread over threads.
    pub fn shares_work(&self) -> bool {
        self.rigid.shares_work() || self.springs.shares_work()
    }

    pub fn has_rigid(&self) -> bool {
        self.rigid.colour_count() > 0
    }

    /// Whether a sweep back differs from a sweep forward.
    pub fn order_matters(&self) -> bool {
        self.rigid.colour_count() > 1
    }

    pub fn damp(&mut self, executor: Executor, state: &mut SolverState, substep: Substep) {
        if self.damped {
            self.springs.sweep(executor, Sweep::Forward, state, Damping(substep));
        }
    }

    /// Applies the springs' forces, or readies them to be projected.
    pub fn spring(&mut self, executor: Executor, state: &mut SolverState, substep: Substep, method: Method) {
        if method.project_springs {
            self.springs.for_each(executor, |batch, _| batch.law.clear(APPLIED));
        } else {
            self.springs.sweep(executor, Sweep::Forward, state, Elasticity(substep));
        }
    }

    /// One pass of projection. Returns the peak load, as [`Projection`] defines it.
    pub fn project(&mut self, executor: Executor, state: &mut SolverState, substep: Substep, method: Method) -> f32 {
        let Method { sweep, lead, regularisation, anchored_regularisation, project_springs } = method;
        let mut load = 0.0;
        if project_springs {
            // Springs have compliance, and need give only where it is asked for to be safe.
            let regularisation = regularisation * regularisation;
            load = self.springs.sweep(
                executor,
                Sweep::Symmetric,
                state,
                Projection::<true> {
                    substep,
                    vectors: executor.vectors,
                    lead,
                    regularisation,
                    anchored_regularisation,
                },
            );
        }
        self.rigid
            .sweep(
                executor,
                sweep,
                state,
                Projection::<false> {
                    substep,
                    vectors: executor.vectors,
                    lead,
                    regularisation,
                    anchored_regularisation,
                },
            )
            .max(load)
    }

    /// Measures every link at these positions, which the next substeps then start from. They are those of
    /// the start of the frame if `progress` is 0, and of its end if that is 1.
    pub fn measure(&mut self, executor: Executor, positions: &[Vector], progress: f64) {
        self.set_rest_lengths(progress);
        for (graph, elastic) in [(&mut self.rigid, false), (&mut self.springs, true)] {
            graph.for_each(executor, |batch, nodes| {
                batch.totals = executor.vectors.run(batch.width, Measure { batch, nodes, positions, elastic });
            });
        }
        self.elastic_energy = 0.5 * self.springs.batches().fold(0.0, add_squares);
        self.strains.iter_mut().for_each(|strain| *strain = Strain { links: strain.links, ..Strain::default() });
        for batch in self.rigid.batches() {
            if let Some(group) = batch.group {
                let all = &mut self.strains[group as usize];
                all.sum_of_squares = add_squares(all.sum_of_squares, batch);
                all.peak = all.peak.max(batch.totals.peak_strain.into());
                continue;
            }
            for (slot, link) in occupied(batch) {
                let (all, strain) = (&mut self.strains[self.groups[link] as usize], f64::from(strain_in(batch, slot)));
                (all.sum_of_squares, all.peak) = (all.sum_of_squares + strain * strain, all.peak.max(strain.abs()));
            }
        }
        self.peak_strain = self.strains.iter().map(|strain| strain.peak).fold(0.0, f64::max);
    }

    /// Visits each of its links with its impulse over the last frame, in N·s, in no set order.
    pub fn visit_impulses(&self, mut visit: impl FnMut(usize, f64)) {
        for (graph, elastic) in [(&self.rigid, false), (&self.springs, true)] {
            for batch in graph.batches() {
                for (slot, link) in occupied(batch) {
                    visit(link, f64::from(batch.last_impulses[slot]) * impulse_unit(batch, slot, elastic));
                }
            }
        }
    }

    /// The same, with the final places of each link's ends.
    pub fn visit_pulls(&self, mut visit: impl FnMut([usize; 2], f64)) {
        for (graph, elastic) in [(&self.rigid, false), (&self.springs, true)] {
            for (batch, nodes) in graph.batches_with_nodes() {
                for (slot, _) in occupied(batch) {
                    let ends = [slot - batch.width, slot].map(|slot| nodes[slot].node());
                    visit(ends, f64::from(batch.last_impulses[slot]) * impulse_unit(batch, slot, elastic));
                }
            }
        }
    }

    /// The inverse of [`Links::visit_impulses`].
    pub fn restore_impulses(&mut self, impulse: impl Fn(usize) -> f64) {
        for (graph, elastic) in [(&mut self.rigid, false), (&mut self.springs, true)] {
            for batch in graph.batches_mut() {
                for slot in 0..batch.links.len() {
                    let unit = impulse_unit(batch, slot, elastic);
                    if batch.links[slot] != NO_LINK && unit > 0.0 {
                        batch.last_impulses[slot] = (impulse(batch.links[slot] as usize) / unit) as f32;
                    }
                }
            }
        }
    }
}

/// Numbers the nodes in the order that the layouts first visit them.
fn number_nodes<'a>(count: usize, layouts: impl Iterator<Item = &'a Layout>) -> Vec<u32> {
    let mut number = vec![u32::MAX; count];
    let mut next = 0;
    for node in layouts.flat_map(|layout| &layout.slots).filter_map(|slot| slot.node).chain(0..count as u32) {
        if number[node as usize] == u32::MAX {
            number[node as usize] = next;
            next += 1;
        }
    }
    number
}

fn add_squares(sum: f64, batch: &Batch) -> f64 {
    batch.totals.squares[..batch.width].iter().fold(sum, |sum, &lane| sum + f64::from(lane))
}

/// The slots that hold a link, each with that link, lane by lane.
fn occupied(batch: &Batch) -> impl Iterator<Item = (usize, usize)> {
    let slots = (0..batch.width).flat_map(|lane| (lane..batch.links.len()).step_by(batch.width));
    slots.filter(|&slot| batch.links[slot] != NO_LINK).map(|slot| (slot, batch.links[slot] as usize))
}

fn length_in(batch: &Batch, slot: usize) -> f32 {
    let part = |axis| batch.state.get(slot, EDGE + axis);
    Triple(part(0), part(1), part(2)).norm()
}

fn strain_in(batch: &Batch, slot: usize) -> f32 {
    let rest_length = batch.rest_lengths[slot] as f32;
    let stretch = batch::stretch((), batch.state.get(slot, EXCESS), length_in(batch, slot), rest_length);
    let sign = if batch.plain_rods { 0.0 } else { batch.law.get(slot, SIGN) };
    measure::strain((), batch::one_sided((), stretch, sign), rest_length)
}

/// N·s per unit of [`batch::IMPULSE`].
fn impulse_unit(batch: &Batch, slot: usize, elastic: bool) -> f64 {
    if elastic { 1.0 } else { length_in(batch, slot).into() }
}
