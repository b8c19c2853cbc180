//! A connected piece of a solid: how it is to be stepped, and its kick.

use super::element::Element;
use super::filter::{Filter, Linearisation};
use super::lanes::Elements;
use super::law::Moduli;
use super::matrix::{FreeNode, Matrix};
use super::stress::Response;
use super::{Filled, Solid, rates};
use crate::engine::constraints::stability::Resolution;
use crate::engine::constraints::{Kick, Site};
use crate::engine::nodes::Nodes;
use crate::engine::simd::Quad;
use crate::engine::{EARTH_GRAVITY, Executor, Method, Node, Settings, Vector};
use crate::geometry::{Bounds, Cell};

/// Of the 4 in h²K + 2hC < 4M, this is what [`Resolution::ELEMENT`] leaves for hC.
const DAMPING_ROOM: f64 = 0.5;

/// The substeps a second of a filtered solid.
const IMPLICIT_RATE: f64 = 480.0;

/// Those of one that is *inert*: it shows no vibration and does not roll, so the filter's damping takes nothing from it.
const INERT_RATE: f64 = 240.0;

/// The filter ends any mode that is faster than this within a tenth of a second, in rad/s.
const SLOWEST_INERT_MODE: f64 = 100.0;

/// A solid whose slowest mode has the angular frequency ω sags by about g/ω². It stands rigidly if that is under this, in m.
const SLIGHT_SAG: f64 = 1e-3;

/// A solid that spins faster may be rolling, in rad/s.
const FASTEST_INERT_SPIN: f64 = 1.0;

/// Any other solid has no filter if it needs no more substeps a second than this without one...
const CHEAP_RATE: f64 = 2400.0;
/// ...or if it would not be this many times as fast with one.
const WORTHWHILE_SAVING: f64 = 2.0;

/// The most substeps a second that are asked for a solid that is too large to filter.
const MOST_EXPLICIT_RATE: f64 = 9600.0;

/// The matrix is at least this many times as stiff as the backward Euler method's, which leaves room for it to be inexact.
const OVERSTIFFENING: f64 = 1.3;

/// No element's period is made shorter than would turn it by this many radians in a substep, where rounding would take over.
const MOST_RADIANS: f64 = 3e4;

/// The Poisson's ratio of steel.
const METALLIC: f64 = 0.3;

/// The share of what an element resists a motion with that a misfit of the matrix may add.
const MISFIT: f64 = 0.15;

/// In m/s. The filter removes each error of rounding within a substep, and that is the speed of it.
const TREMOR: f64 = 5e-4;

/// Past this RMS error in strain, the filter is no guide.
const LOST: f64 = 0.1;

/// Contact may dent a filtered solid by this share of an element in a substep. The tolerance is of a mean, and would let one be crushed.
const DEEPEST_DENT: f64 = 0.1;

/// The time that each takes, where a link's substep takes 1: an element's stress; and a multiplication, in solving and in factoring.
const ELEMENT_COST: f64 = 25.0;
const ENTRY_COST: f64 = 0.05;
const FACTORING_COST: f64 = 0.04;

/// τ² goes in steps of this factor, so that few changes of substep need another matrix.
const LADDER: f64 = 2.0;

/// What a piece is built in.
pub struct Setting<'a> {
    pub site: &'a Site<'a>,
    /// See [`are_tied`](super::ties::are_tied).
    pub is_tied: &'a [bool],
    /// Of the component, in kg.
    pub whole_mass: f64,
}

#[derive(Clone)]
pub struct Piece {
    pub group: u32,
    pub elements: Elements,
    /// Its damping over its stiffness, in s.
    viscosity: f64,
    /// The substeps a second at which it needs no filter.
    pub explicit_rate: f64,
    /// About that of its slowest mode, in rad/s.
    slowest_frequency: f64,
    /// The mean of its elements' least sides, in m.
    thickness: f64,
    /// That over the speed of a pressure wave, in s.
    crossing_time: f64,
    /// About its slowest mode's stiffness as a share of its shear modulus, which goes as its thickness over its length, squared.
    stoutness: f64,
    /// `None` if it is too large for one.
    pub filter: Option<Filter>,
    /// Whether it was too bent for its matrix at rest, when it was last measured.
    is_deformed: bool,
    /// The share of the measured energy that is the material's, and not the solver's error, after the last frame.
    real_share: f32,
    /// Its [`error`](Self::error) then.
    pub last_error: f32,
    /// Of the present attempt.
    pub response: Response,
}

impl Piece {
    pub fn new(solid: &Solid, &Setting { site, is_tied, whole_mass }: &Setting) -> Self {
        let Site { nodes, number, .. } = *site;
        let element = |filled: &Filled| {
            let cell = Cell::new(filled.nodes.iter().map(|&node| nodes[node as usize].position));
            Element::new(&cell, &filled.nodes, filled.fill)
        };
        let mut all: Vec<Element> = solid.elements.iter().map(element).collect();
        // Then a run's nodes are close in memory, and few other runs have any of them.
        all.sort_by_cached_key(|element| element.nodes.map(|node| number[node as usize]).into_iter().min());

        let moduli = within_rounding(solid, &all, nodes);
        let rates = rates::of(&all, moduli, nodes);

        let mut own: Vec<usize> = all.iter().flat_map(|element| element.nodes).map(|node| node as usize).collect();
        own.sort_unstable_by_key(|&node| number[node]);
        own.dedup();
        let mass: f64 = own.iter().map(|&node| nodes[node].mass).sum();
        let length = Bounds::around(own.iter().map(|&node| nodes[node].position)).size().norm();
        let spans = rates::spans(own.iter().map(|&node| &nodes[node]));
        let free = own.into_iter().filter(|&node| !nodes[node].pinned);
        let free: Vec<FreeNode> = free
            .map(|node| FreeNode { place: number[node], position: nodes[node].position, mass: nodes[node].mass })
            .collect();

        let elements = Elements::new(all, moduli, &rates, nodes, number);
        let thickness =
            elements.all.iter().map(|own| own.volume * 2.0 / own.inverse_halves.max()).sum::<f64>() / elements.volume;
        let wave_speed = (f64::from(moduli.lame + 2.0 * moduli.shear) * elements.volume / mass).sqrt();
        let breadth = 4.0 * elements.volume / elements.area();
        // As a cantilever's, which might have to carry the whole component.
        let bar_speed = (solid.youngs_modulus * elements.volume / whole_mass).sqrt();
        Self {
            group: solid.group,
            viscosity: solid.viscosity,
            explicit_rate: Resolution::ELEMENT.substeps(rates::frequency(&rates, moduli), 1.0),
            slowest_frequency: bar_speed * breadth.min(spans.min()) / spans.max().powi(2),
            thickness,
            crossing_time: thickness / wave_speed,
            stoutness: (breadth / length).powi(2),
            filter: Matrix::new(&elements.all, &free)
                .map(|matrix| Filter::new(matrix, free.iter().map(|node| node.mass).sum(), is_tied)),
            elements,
            is_deformed: false,
            real_share: 1.0,
            last_error: 0.0,
            response: Response::unsoftened(moduli, 0.0),
        }
    }

    /// Of elements.
    pub fn count(&self) -> usize {
        self.elements.all.len()
    }

    pub fn cost(&self) -> usize {
        ELEMENT_COST as usize * self.count()
    }

    pub fn reach(&self) -> usize {
        self.elements.reach()
    }

    pub fn measure(&mut self, positions: &[Vector], executor: Executor) {
        self.elements.measure(positions, executor);
        let slack = self.linearised(IMPLICIT_RATE.recip()).slack;
        self.is_deformed = self.filter.is_some() && self.elements.align(slack, executor).is_none();
    }

    /// The substeps a second that it asks for. `has_company` is as in [`Demands`](crate::engine::constraints::Demands).
    pub fn wanted_rate(&self, nodes: &Nodes, has_company: bool, settings: &Settings) -> f64 {
        let Some(filter) = &self.filter else { return self.explicit_rate.min(MOST_EXPLICIT_RATE) };
        let spin = nodes.spin_of(filter.matrix.free_nodes()).norm();
        // Only a blow from a solid collider is foreseen.
        let is_inert = !has_company && self.slowest_frequency > SLOWEST_INERT_MODE && spin < FASTEST_INERT_SPIN;
        let most = f64::from(settings.most_substeps()) / settings.seconds;
        // Contact foresees a node on its tangent, which strays from the solid by the square of the turn.
        let for_spin = (spin / settings.tolerance.sqrt()).min(self.explicit_rate);
        self.cheapest_rate(filter, is_inert, most).max(for_spin)
    }

    /// Whether it has so many free nodes, is filtered in the present attempt, and hardly sags under a `load` of this many times its
    /// own weight.
    pub fn stands_rigidly(&self, node_count: usize, load: f64) -> bool {
        let is_whole = self.filter.as_ref().is_some_and(|filter| filter.matrix.nodes.len() == node_count);
        let sag = load * EARTH_GRAVITY / self.slowest_frequency.powi(2);
        is_whole && self.is_filtered() && sag < SLIGHT_SAG
    }

    /// In the present attempt.
    fn is_filtered(&self) -> bool {
        self.response.is_filtered
    }

    /// The substeps a second at which it is cheapest, as it now lies, if it may have up to `most`.
    fn cheapest_rate(&self, filter: &Filter, is_inert: bool, most: f64) -> f64 {
        // A substep solves up to four times; and while it is deformed, about one in four factors it.
        let solving = 4.0 * ENTRY_COST * filter.matrix.skyline.entries() as f64;
        let factoring =
            if self.is_deformed { 0.25 * FACTORING_COST * filter.matrix.skyline.work_to_factor() } else { 0.0 };
        // Contact makes a substep about half as dear again.
        let unfiltered = 1.5 * self.cost() as f64;
        let saving_at = |rate: f64| unfiltered * self.explicit_rate / ((unfiltered + solving + factoring) * rate);

        let is_unaffordable = self.explicit_rate > most.max(CHEAP_RATE);
        let is_worthwhile = self.explicit_rate > CHEAP_RATE && saving_at(IMPLICIT_RATE) > WORTHWHILE_SAVING;
        if (is_unaffordable || saving_at(INERT_RATE) > 1.0) && is_inert {
            INERT_RATE
        } else if is_unaffordable || is_worthwhile {
            IMPLICIT_RATE
        } else {
            self.explicit_rate
        }
    }

    /// For substeps of `h` seconds.
    fn linearised(&self, h: f64) -> Linearisation {
        let least = |h: f64| OVERSTIFFENING * h * self.viscosity.max(h);
        let usual = least(IMPLICIT_RATE.recip());
        let rungs = (libm::log(least(h) / usual) / libm::log(LADDER) - 1e-4).ceil();
        let squared_time = usual * libm::pow(LADDER, rungs);
        // An element that has turned by θ since it was factored swells in what the matrix takes for a mere bend or shear, with θ² of
        // its bulk modulus. Against that there is its shear modulus; and a plate's bending stiffness and mass, at the worst wavelength.
        let Moduli { shear, lame, .. } = self.elements.moduli;
        let of_shear = f64::from(shear / (lame + 2.0 * shear));
        let of_bending = (self.crossing_time / squared_time.sqrt()).max(of_shear * self.stoutness);
        let resistance = of_shear.min(of_bending);
        let slack = (MISFIT * resistance).sqrt();
        let give = (1.0 + squared_time * self.slowest_frequency.powi(2)).recip();
        Linearisation { squared_time, slack, give }
    }

    /// Starts an attempt at a frame of `seconds`, in substeps of `h`.
    pub fn prepare(&mut self, h: f64, seconds: f64, method: Method) {
        // Softened elements are stable whatever their state, which a filter is not.
        let is_filtered = self.filter.is_some() && self.explicit_rate * h > 1.001 && !method.forgoes_filters;
        let moduli = self.elements.moduli;
        self.response = if is_filtered {
            Response { is_filtered, ..Response::unsoftened(moduli, self.viscosity.max(h)) }
        } else {
            // A bulk modulus that was softened less in each short frame would toss the solid.
            let h = h.max(method.usual_duration.min(self.explicit_rate.recip()));
            Response {
                fastest: (Resolution::ELEMENT.radians / h).powi(2) as f32,
                bulk_viscosity: 0.0,
                most_damping: (DAMPING_ROOM / h) as f32,
                ..Response::unsoftened(moduli, self.viscosity)
            }
        };
        let linearisation = is_filtered.then(|| self.linearised(h));
        self.filter.iter_mut().for_each(|filter| filter.prepare(linearisation, seconds));
    }

    /// Applies its stress, after the other forces. `earlier` has the velocities from before any of them.
    pub fn kick(&mut self, kick: &mut Kick, earlier: &mut [Quad]) {
        let (substep, executor) = (kick.substep, kick.context.executor);
        if substep.opens() {
            self.prepare(substep.duration.into(), kick.context.settings.seconds, kick.method);
        }
        match &mut self.filter {
            Some(filter) if self.response.is_filtered => {
                self.elements.follow(&kick.nodes.state.displacement, executor);
                filter.kick(&mut self.elements, kick, earlier, self.response);
            }
            _ => {
                let times = [substep.kick_time(), substep.kick_time() * substep.counted];
                self.elements.push(&mut kick.nodes.state, earlier, self.response, times, executor);
            }
        }
    }

    /// Follows that, once links have been projected.
    pub fn end_projection(&mut self, kick: &mut Kick, earlier: &mut [Quad]) {
        if let Some(filter) = self.filter.as_mut().filter(|_| self.response.is_filtered) {
            filter.take_pulls(&self.elements, kick, earlier);
        }
        if !kick.method.has_contact {
            self.end_kick(kick, earlier);
        }
    }

    /// Follows that, if contacts are solved.
    pub fn end_contact(&mut self, kick: &mut Kick, earlier: &mut [Quad]) {
        if let Some(filter) = self.filter.as_mut().filter(|_| self.response.is_filtered) {
            let dent = filter.take_pushes(&self.elements, kick, earlier);
            kick.outcome.hazard = kick.outcome.hazard.max(dent / (DEEPEST_DENT * self.thickness));
        }
        self.end_kick(kick, earlier);
    }

    fn end_kick(&mut self, kick: &mut Kick, earlier: &[Quad]) {
        if let Some(filter) = self.filter.as_mut().filter(|_| self.response.is_filtered) {
            filter.end_kick(&mut self.elements, kick, earlier, self.response);
        }
        if kick.substep.closes() {
            self.load_pins(kick);
        }
    }

    /// Gives the pins what they have borne in the frame.
    fn load_pins(&self, kick: &mut Kick) {
        let loads = self.elements.pin_loads();
        // A filtered solid's stress is known only at the frame's end, but the sum of its reactions is known exactly.
        let correction = self.filter.as_ref().filter(|_| self.is_filtered()).map_or(Vector::zeros(), |filter| {
            (filter.borne - loads.clone().map(|(_, impulse)| impulse).sum::<Vector>()) / loads.clone().count() as f64
        });
        for (node, impulse) in loads {
            kick.nodes.state.load_pin(node, (impulse + correction) / f64::from(kick.substep.counted));
        }
    }

    /// In J. A strain that is the solver's error holds none.
    pub fn energy_after_attempt(&self) -> f64 {
        let Elements { measured, stressed, .. } = &self.elements;
        let is_exact = !self.is_filtered() && stressed.excess_strain == 0.0;
        if is_exact || stressed.energy >= measured.energy {
            return measured.energy;
        }
        // Where the filter has cancelled nearly all of the stress, what is left is its own error.
        let credible = if self.is_filtered() { (2.0 * stressed.energy / measured.energy).min(1.0) } else { 1.0 };
        stressed.energy * credible * credible
    }

    /// Between frames, in J.
    pub fn energy(&self) -> f64 {
        self.elements.measured.energy * f64::from(self.real_share)
    }

    /// The RMS strain beyond what its material gives, after an attempt.
    pub fn error(&self) -> f64 {
        let Elements { measured, stressed, volume, .. } = &self.elements;
        let rms = |sum: f64| (sum / volume).sqrt();
        if self.is_filtered() {
            (rms(measured.strain) - rms(stressed.strain)).max(0.0)
        } else {
            rms(stressed.excess_strain)
        }
    }

    /// The speed that rounding may leave in its nodes, in m/s.
    pub fn tremor(&self) -> f64 {
        if self.is_filtered() { TREMOR } else { 0.0 }
    }

    pub fn is_filter_lost(&self) -> bool {
        let Elements { measured, stressed, .. } = &self.elements;
        self.is_filtered() && (self.error() > LOST || !(measured.energy + stressed.energy).is_finite())
    }

    pub fn commit(&mut self) {
        let measured = self.elements.measured.energy;
        self.real_share = if measured > 0.0 { (self.energy_after_attempt() / measured) as f32 } else { 1.0 };
        self.last_error = self.error() as f32;
        self.filter.iter_mut().for_each(Filter::commit);
    }

    /// What it carries from frame to frame.
    pub fn warm_start(&self) -> impl Iterator<Item = f32> {
        self.filter.iter().flat_map(Filter::warm_start).chain([self.real_share, self.last_error])
    }

    pub fn warm_start_mut(&mut self) -> impl Iterator<Item = &mut f32> {
        self.filter.iter_mut().flat_map(Filter::warm_start_mut).chain([&mut self.real_share, &mut self.last_error])
    }
}

/// The solid's own moduli, unless its elements would be too fast for `f32`. It then gives up its bulk modulus first.
fn within_rounding(solid: &Solid, elements: &[Element], nodes: &[Node]) -> Moduli {
    let room =
        |moduli: Moduli| MOST_RADIANS * IMPLICIT_RATE / rates::frequency(&rates::of(elements, moduli, nodes), moduli);
    let stated = Moduli::new(solid.youngs_modulus, solid.poissons_ratio);
    if room(stated) >= 1.0 {
        return stated;
    }
    let poissons_ratio = solid.poissons_ratio.min(METALLIC);
    let share = room(Moduli::new(solid.youngs_modulus, poissons_ratio)).min(1.0).powi(2);
    Moduli::new(solid.youngs_modulus * share, poissons_ratio)
}
