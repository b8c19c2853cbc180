//! Ropes and hairs that twist: discrete elastic rods (Bergou et al. 2008), with frames that are transported in time (Bergou et al. 2010).
//!
//! Links keep a rod's length, and this adds a material frame to each. At a joint whose curvature is κ, which is n at rest and
//! turns with the frames, and whose twist is θ, the energy is
//!
//!   ½ k |κ − n|² + ½ c θ²  =  ½ k |κ|²  +  k (½ |n|² − κ·n)  +  ½ c θ².
//!
//! The first term has all that is stiff, and its force is that of [bends](super::bending). The other two are plain forces. The energy
//! is taken whole, since in a curl those terms nearly cancel.

mod batch;
mod frame;
mod kernels;
mod strand;

use std::collections::BTreeMap;

pub use batch::{Batch, End};
use kernels::{Balance, Measure};
pub use strand::{Rod, RodState, Strand};

use super::bending::Bends;
use super::stability::Resolution;
use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::nodes::Nodes;
use crate::engine::simd::{MAX_WIDTH, in_lane};
use crate::engine::{Executor, SolverState, StepContext, Vector};

#[derive(Clone)]
pub struct Rods {
    pub strands: Vec<Strand>,
    pub batches: Vec<Batch>,
    bends: Bends,
    /// The most of any one's [`Strand::curling_rate`], in 1/s.
    curling_rate: f64,
}

impl Rods {
    pub fn states(&self) -> impl Iterator<Item = RodState> {
        self.strands.iter().map(|strand| strand.state(&self.batches[strand.batch]))
    }

    /// Each must [fit](RodState::fits).
    pub fn recall(&mut self, states: Vec<RodState>) {
        self.strands
            .iter()
            .zip(states)
            .for_each(|(strand, state)| strand.recall(&mut self.batches[strand.batch], state));
    }

    fn active(&self) -> impl Iterator<Item = &Batch> {
        self.batches.iter().filter(|batch| !batch.is_passive)
    }
}

impl Batch {
    /// The lanes that are worth running it in.
    fn width(&self) -> usize {
        self.count.next_power_of_two()
    }

    /// Gives the nodes the impulses that were last found.
    fn push(&self, state: &mut SolverState) {
        for (material, work) in self.materials.iter().zip(&self.work) {
            for (lane, impulse) in work.impulses[..self.count].iter().enumerate() {
                for (end, sign) in [(&material.from, -1.0), (&material.to, 1.0)] {
                    let velocity = &mut state.velocity[end.node(lane) as usize];
                    let response = sign * velocity[3];
                    *velocity = std::array::from_fn(|part| velocity[part] + impulse[part] * response);
                }
            }
        }
    }

    /// Has its pins bear all that they were given in the frame, in a kick of which this share counts.
    fn load_pins(&self, state: &mut SolverState, counted: f32) {
        for (material, work) in self.materials.iter().zip(&self.work) {
            for lane in 0..self.count {
                for (end, sign) in [(&material.from, -1.0), (&material.to, 1.0)] {
                    let node = end.node(lane) as usize;
                    if state.inverse_mass_of(node) == 0.0 {
                        state.load_pin(node, in_lane(&work.borne, lane) * (sign / f64::from(counted)));
                    }
                }
            }
        }
    }
}

impl Constraint for Rods {
    type Description = Vec<Rod>;

    fn build(rods: Vec<Rod>, site: &Site) -> Self {
        let bends = rods.iter().flat_map(|rod| rod.bends(|node| site.nodes[node as usize].position)).collect();
        // The last batch of each size and kind.
        let (mut batches, mut latest) = (Vec::<Batch>::new(), BTreeMap::new());
        let strands = Vec::from_iter(rods.iter().map(|rod| {
            let layout = rod.lay_out(site);
            let place = latest.entry((layout.row_count(), layout.is_passive)).or_insert(batches.len());
            if batches.get(*place).is_none_or(|batch| batch.count == MAX_WIDTH) {
                *place = batches.len();
                batches.push(Batch::new(layout.row_count(), layout.is_passive));
            }
            Strand::new(rod, layout, *place, &mut batches[*place], site)
        }));
        let curling_rate = strands.iter().map(|strand| strand.curling_rate).fold(0.0, f64::max);
        Self { strands, batches, bends: Bends::build(bends, site), curling_rate }
    }

    fn is_empty(&self) -> bool {
        self.strands.is_empty()
    }

    fn cost(&self) -> usize {
        self.bends.cost() + self.active().map(|batch| 3 * batch.count * batch.materials.len()).sum::<usize>()
    }

    fn reach(&self) -> usize {
        self.bends.reach()
    }

    fn measure(&mut self, positions: &[Vector], progress: f64, executor: Executor) {
        self.bends.measure(positions, progress, executor);
        executor
            .for_each(&mut self.batches[..], |batch| executor.vectors.run(batch.width(), Measure { batch, positions }));
    }

    fn stable_substeps(&self, seconds: f64) -> f64 {
        self.bends.stable_substeps(seconds).max(Resolution::CURL.substeps(self.curling_rate, seconds))
    }

    fn demand(&self, nodes: &Nodes, usual: &StepContext, demands: &mut Demands) {
        self.bends.demand(nodes, usual, demands);
        demands.at_least(self.stable_substeps(usual.settings.seconds));
        let each = self.strands.iter().map(|strand| (strand, &self.batches[strand.batch]));
        let rates = each.filter(|(_, batch)| !batch.is_passive).map(|(strand, batch)| strand.writhing_rate(batch));
        demands.at_least(Resolution::ROUGH.substeps(rates.fold(0.0, f64::max), usual.settings.seconds));
    }

    fn prepare(&mut self, _: &mut Nodes, duration: f64, context: &StepContext, _: &mut Outcome) {
        let shortfall = Resolution::CURL.substeps(self.curling_rate, duration).max(1.0);
        self.bends.softening = (shortfall * shortfall).recip();
        context.executor.for_each(&mut self.batches[..], |Batch { state, tried, work, is_passive, .. }| {
            tried.lays.copy_from_slice(&state.lays);
            tried.torques = Default::default();
            work.iter_mut().take_while(|_| !*is_passive).for_each(|work| work.borne = Default::default());
        });
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        // They must balance the curl, which acts in every kick.
        self.bends.push(kick, kick.substep);
        let (substep, executor, displacements) = (kick.substep, kick.context.executor, &kick.nodes.state.displacement);
        let (time, seconds) = (self.bends.softening as f32 * substep.kick_time(), kick.context.settings.seconds as f32);
        executor.for_each(&mut self.batches[..], |batch| {
            if substep.closes() || !batch.is_passive {
                let counted = substep.counted;
                executor.vectors.run(batch.width(), Balance { batch, displacements, time, counted, seconds });
            }
        });
        // Rods may share nodes, so one thread pushes them.
        for batch in self.active() {
            batch.push(&mut kick.nodes.state);
            if substep.closes() {
                batch.load_pins(&mut kick.nodes.state, substep.counted);
            }
        }
    }

    fn solve_implicitly(&mut self, kick: &mut Kick) {
        self.bends.solve_implicitly(kick);
    }

    fn conclude(&self, _: &Nodes, outcome: &mut Outcome, _: &mut [f64]) {
        let energies = self.batches.iter().flat_map(|batch| &batch.energies[..batch.count]);
        outcome.energy.elastic += energies.map(|&energy| f64::from(energy)).sum::<f64>();
    }

    fn commit(&mut self, _: &Nodes) {
        self.batches.iter_mut().for_each(|batch| std::mem::swap(&mut batch.state, &mut batch.tried));
    }

    fn elastic_energy(&self, _: &[Vector]) -> f64 {
        let lanes = self.batches.iter().flat_map(|batch| (0..batch.count).map(move |lane| (batch, lane)));
        lanes.map(|(batch, lane)| f64::from(kernels::energy::<f32>((), lane, batch, &batch.state))).sum()
    }

    fn add_reactions(&self, nodes: &Nodes, seconds: f64, impulses: &mut [Vector]) {
        self.bends.add_reactions(nodes, seconds, impulses);
    }
}
