//! A component's liquids, as the step controller sees them, and the jets that pour them. They are solved an
//! [island](crate::engine::liquid) at a time.

use std::ops::Range;

use super::distance::Strain;
use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::collision::Nearby;
use crate::engine::liquid::{Compression, SOUND_SPEED};
use crate::engine::nodes::{Nodes, narrow};
use crate::engine::{Liquid, StepContext, Substep, Vector};
use crate::geometry::{Bounds, Pose};

/// Of a particle's substep, where a link's is 1.
const PARTICLE_COST: usize = 50;

/// An RMS compression that no splash or jet gives.
const SQUEEZED: f64 = 0.2;

/// One liquid body.
pub struct Description {
    /// Its place in the component, which is its group too.
    pub body: usize,
    pub nodes: Range<usize>,
    pub liquid: Liquid,
    pub pouring: Option<Pouring>,
}

/// Particles leave in layers, in their nodes' order. Each starts where it was placed, at the velocity that it was given.
#[derive(Clone, Copy, Debug)]
pub struct Pouring {
    /// In all, and in a layer.
    pub particles: usize,
    pub layer_size: usize,
    /// When the first layer leaves, and the time from each to the next, in s.
    pub start: f64,
    pub interval: f64,
    /// Whether the first follows the last again, from wherever it is.
    pub repeats: bool,
}

impl Pouring {
    fn layer_count(&self) -> u64 {
        self.particles.div_ceil(self.layer_size) as u64
    }

    /// How many layers have left before this age, in s.
    pub fn due(&self, age: f64) -> u64 {
        let due = ((age - self.start) / self.interval).ceil() as u64;
        if self.repeats { due } else { due.min(self.layer_count()) }
    }

    /// How many particles have left with this many layers.
    pub fn particles_in(&self, layers: u64) -> usize {
        self.particles.min(layers.min(self.layer_count()) as usize * self.layer_size)
    }
}

/// What a jet is told before each frame.
#[derive(Clone, Copy, Default)]
pub struct JetClock {
    /// Its age at the start of the frame and at its end, in s.
    pub start: f64,
    pub end: f64,
    /// What has been done to its mouth since it was placed.
    pub moved: Pose,
}

#[derive(Clone)]
pub struct Jet {
    pouring: Pouring,
    /// The final place of each particle.
    nodes: Vec<usize>,
    inverse_mass: f32,
    /// Where those of a layer start, in m, and how fast, in m/s.
    mouth: Vec<Vector>,
    velocity: Vector,
    pub clock: JetClock,
    /// How many layers have left, so far in the attempt.
    poured: u64,
}

impl Jet {
    /// The first of its particles that has yet to leave.
    fn first_waiting(&self) -> usize {
        self.pouring.particles_in(self.poured)
    }

    /// Keeps those still, and gives them no inverse mass, by which all else knows to leave them alone.
    fn hold_back(&self, nodes: &mut Nodes) {
        let still = narrow(-nodes.observer_velocity(), 0.0);
        self.nodes[self.first_waiting()..].iter().for_each(|&node| nodes.state.velocity[node] = still);
    }

    /// Lets out what is due by `age`, after a drift that ended at `time` in the frame. Both are in s.
    fn pour(&mut self, age: f64, time: f64, nodes: &mut Nodes) {
        let Pouring { layer_size, start, interval, .. } = self.pouring;
        let (velocity, due) = (self.clock.moved * self.velocity, self.pouring.due(age));
        let layers = self.pouring.layer_count();
        for layer in self.poured.max(due.saturating_sub(layers))..due {
            let flown = velocity * (age - start - layer as f64 * interval);
            let first = (layer % layers) as usize * layer_size;
            for (&node, place) in self.nodes[first..].iter().zip(&self.mouth) {
                let position = self.clock.moved.transform_point(&(*place).into()).coords + flown;
                let displacement = position - nodes.now.positions[node] - nodes.observer.displacement(time);
                nodes.state.displacement[node] = narrow(displacement, 0.0);
                nodes.state.velocity[node] = narrow(velocity - nodes.observer_velocity(), self.inverse_mass);
            }
        }
        self.poured = due;
    }
}

/// Of a liquid's compression.
#[derive(Clone, Copy, Default)]
struct Figures {
    rms: f32,
    peak: f32,
}

#[derive(Clone)]
pub struct Watched {
    pub body: usize,
    nodes: Range<usize>,
    liquid: Liquid,
    pub jet: Option<Jet>,
    /// After the last attempt.
    pub tried: Compression,
    /// After the last frame, if there has been one.
    figures: Option<Figures>,
}

impl Watched {
    /// Those at which it would bear its own weight to half the tolerance. If its first frames took too few, it would sink, and be
    /// thrown up again when more stiffened it.
    fn substeps_to_stand(&self, nodes: &Nodes, usual: &StepContext) -> f64 {
        let positions = nodes.number[self.nodes.clone()].iter().map(|&node| nodes.now.positions[node as usize]);
        // At the bottom, in Pa for each kg/m³. Its RMS is 1/√3 of that.
        let pressure = Bounds::around(positions).size().dot(&usual.gravity.abs());
        let sound_speed = (pressure / (3_f64.sqrt() * 0.5 * usual.settings.tolerance)).sqrt();
        usual.settings.seconds * sound_speed / (SOUND_SPEED * self.liquid.spacing)
    }
}

#[derive(Clone)]
pub struct Liquids(Vec<Watched>);

impl Liquids {
    /// The one at this place among its component's bodies.
    pub fn of_body(&mut self, body: usize) -> Option<&mut Watched> {
        self.0.iter_mut().find(|own| own.body == body)
    }

    /// Each one's compression, with a particle for a link.
    pub fn strains(&self) -> impl Iterator<Item = Strain> {
        self.0.iter().map(|own| {
            let (Figures { rms, peak }, links) = (own.figures.unwrap_or_default(), own.nodes.len());
            Strain { links, sum_of_squares: links as f64 * f64::from(rms).powi(2), peak: peak.into() }
        })
    }

    /// Whether the last attempt left any far more compressed than substeps would mend.
    pub fn are_squeezed(&self) -> bool {
        self.0.iter().any(|Watched { tried, .. }| {
            tried.sum_of_squares - tried.mendable > SQUEEZED.powi(2) * tried.particles as f64
        })
    }

    /// How many particles of the one at this place have left its jet by the start of the coming frame, or all if it has none.
    pub fn poured(&self, body: usize) -> usize {
        let of_jet = |jet: &Jet| jet.pouring.particles_in(jet.pouring.due(jet.clock.start));
        let own = self.0.iter().find(|own| own.body == body);
        own.map_or(0, |own| own.jet.as_ref().map_or(own.nodes.len(), of_jet))
    }

    #[cfg(feature = "gpu")]
    pub fn has_jets(&self) -> bool {
        self.0.iter().any(|own| own.jet.is_some())
    }

    fn jets(&mut self) -> impl Iterator<Item = &mut Jet> {
        self.0.iter_mut().filter_map(|own| own.jet.as_mut())
    }
}

impl Constraint for Liquids {
    type Description = Vec<Description>;

    fn build(descriptions: Vec<Description>, site: &Site) -> Self {
        let own = |Description { body, nodes, liquid, pouring }: Description| {
            let own = &site.nodes[nodes.clone()];
            let jet = pouring.map(|pouring: Pouring| Jet {
                pouring,
                nodes: site.number[nodes.clone()].iter().map(|&place| place as usize).collect(),
                inverse_mass: own[0].inverse_mass() as f32,
                mouth: own.iter().take(pouring.layer_size).map(|node| node.position).collect(),
                velocity: own[0].velocity,
                clock: JetClock::default(),
                poured: 0,
            });
            Watched { body, nodes, liquid, jet, tried: Compression::default(), figures: None }
        };
        Self(descriptions.into_iter().map(own).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        self.0.iter().map(|own| PARTICLE_COST * own.nodes.len()).sum()
    }

    fn is_powered(&self) -> bool {
        let mut jets = self.0.iter().filter_map(|own| own.jet.as_ref());
        jets.any(|jet| jet.pouring.repeats || jet.pouring.due(jet.clock.start) < jet.pouring.layer_count())
    }

    fn stable_substeps(&self, seconds: f64) -> f64 {
        let rates = self.0.iter().map(|own| own.liquid.viscous_rate().max(own.liquid.capillary_rate()));
        seconds * rates.fold(0.0, f64::max)
    }

    fn demand(&self, nodes: &Nodes, usual: &StepContext, demands: &mut Demands) {
        demands.at_least(self.stable_substeps(usual.settings.seconds));
        for own in &self.0 {
            match own.figures {
                Some(Figures { rms, .. }) => demands.peak_strain = demands.peak_strain.max(rms.into()),
                None => demands.at_least(own.substeps_to_stand(nodes, usual)),
            }
        }
    }

    fn prepare(&mut self, nodes: &mut Nodes, _: f64, _: &StepContext, outcome: &mut Outcome) {
        for jet in self.jets() {
            jet.poured = jet.pouring.due(jet.clock.start);
            jet.nodes.iter().for_each(|&node| nodes.state.velocity[node][3] = jet.inverse_mass);
            jet.hold_back(nodes);
            outcome.driven |= jet.first_waiting() < jet.nodes.len() || jet.pouring.repeats;
        }
    }

    fn end_kick(&mut self, kick: &mut Kick) {
        self.jets().for_each(|jet| jet.hold_back(kick.nodes));
    }

    fn end_drift(&mut self, nodes: &mut Nodes, _: &mut Nearby, substep: Substep, time: f64, context: &StepContext) {
        // The last drift must end on the very age that the next frame starts from.
        let is_last = time > context.settings.seconds - 0.5 * f64::from(substep.duration);
        for jet in self.jets().filter(|_| !substep.closes()) {
            jet.pour(if is_last { jet.clock.end } else { jet.clock.start + time }, time, nodes);
        }
    }

    fn conclude(&self, _: &Nodes, _: &mut Outcome, errors: &mut [f64]) {
        for Watched { body, tried, .. } in &self.0 {
            let rms = (tried.mendable / tried.particles.max(1) as f64).sqrt();
            errors[*body] = errors[*body].max(rms);
        }
    }

    fn commit(&mut self, _: &Nodes) {
        for Watched { tried, figures, .. } in &mut self.0 {
            let rms = (tried.sum_of_squares / tried.particles.max(1) as f64).sqrt();
            *figures = Some(Figures { rms: rms as f32, peak: tried.peak as f32 });
        }
    }

    fn warm_start(&self) -> Vec<f32> {
        self.0.iter().filter_map(|own| own.figures).flat_map(|own| [own.rms, own.peak]).collect()
    }

    fn set_warm_start(&mut self, numbers: &[f32]) {
        self.0
            .iter_mut()
            .zip(numbers.as_chunks().0)
            .for_each(|(own, &[rms, peak])| own.figures = Some(Figures { rms, peak }));
    }
}
