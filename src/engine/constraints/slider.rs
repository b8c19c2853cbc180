//! Keeps a node on a rail of other nodes, along which it is free.

use super::failure::Failure;
use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::nodes::Nodes;
use crate::engine::{Link, Round, SolverState, StepContext, Substep, Vector};
use crate::geometry::closest;

/// A node that is kept on the line through others.
#[derive(Clone, Debug)]
pub struct Slide {
    pub node: u32,
    pub rail: Vec<u32>,
    /// In N/m and in N; each may be infinite.
    pub stiffness: f64,
    pub strength: f64,
    /// How far from the rail it is free, in m.
    pub play: f64,
}

#[derive(Clone)]
pub struct Sliders(Vec<Slider>);

#[derive(Clone)]
struct Slider {
    slide: Slide,
    group: u32,
    /// On the rail, over this kick's rounds so far, in N·s.
    impulse: Vector,
    /// The most force that it has borne in the frame last tried, in N.
    peak: f64,
}

/// The nearest point of a rail.
struct Seat {
    /// The segment's nodes, and how far along it is, from 0 to 1.
    ends: [usize; 2],
    along: f64,
    /// From there to the node, less the play, in m.
    gap: Vector,
}

impl Slider {
    fn seat(&self, at: impl Fn(usize) -> Vector) -> Seat {
        let point = at(self.slide.node as usize);
        let seats = self.slide.rail.windows(2).map(|pair| {
            let ends = [pair[0] as usize, pair[1] as usize];
            let (from, to) = (at(ends[0]), at(ends[1]));
            let along = closest::on_segment(point, [from, to]);
            Seat { ends, along, gap: point - from.lerp(&to, along) }
        });
        let seat =
            seats.min_by(|a, b| a.gap.norm_squared().total_cmp(&b.gap.norm_squared())).expect("a rail has a segment");
        Seat { gap: seat.gap - seat.gap.cap_magnitude(self.slide.play), ..seat }
    }

    /// At these positions, in J.
    fn energy(&self, positions: &[Vector]) -> f64 {
        let stiffness = if self.slide.stiffness.is_finite() { self.slide.stiffness } else { 0.0 };
        0.5 * stiffness * self.seat(|node| positions[node]).gap.norm_squared()
    }

    /// Changes velocities by the force that it will have after the drift, which is stable at any
    /// stiffness. A spring acts only if `springs`. Returns a rigid one's gap over its segment's length.
    fn project(&mut self, positions: &[Vector], state: &mut SolverState, substep: Substep, springs: bool) -> f64 {
        let (rigid, node) = (self.slide.stiffness.is_infinite(), self.slide.node as usize);
        let (h, time) = (f64::from(substep.duration), f64::from(substep.kick_time()));
        let before = |node: usize| positions[node] + state.displacement_of(node);
        let Seat { ends: [a, b], along, gap } = self.seat(|node| before(node) + state.velocity_of(node) * h);
        let shares = [(node, -1.0), (a, 1.0 - along), (b, along)];
        let mobility: f64 = shares.iter().map(|&(node, share)| share * share * state.inverse_mass_of(node)).sum();
        if mobility == 0.0 || !(rigid || springs) {
            return 0.0;
        }
        let error = if rigid {
            self.seat(before).gap.norm() / (before(b) - before(a)).norm().max(Link::SHORTEST_GAUGE)
        } else {
            0.0
        };
        let impulse = gap / (mobility * h + 1.0 / (self.slide.stiffness * time));
        shares.into_iter().for_each(|(node, share)| state.push(node, impulse * share));
        self.impulse += impulse;
        error
    }
}

impl Constraint for Sliders {
    /// Each with its group.
    type Description = Vec<(Slide, u32)>;

    fn build(slides: Self::Description, site: &Site) -> Self {
        let place = |(mut slide, group): (Slide, u32)| {
            slide.rail.iter_mut().chain([&mut slide.node]).for_each(|node| *node = site.number[*node as usize]);
            Slider { slide, group, impulse: Vector::zeros(), peak: 0.0 }
        };
        Self(slides.into_iter().map(place).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        self.0.iter().map(|slider| 5 * slider.slide.rail.len()).sum()
    }

    fn demand(&self, _: &Nodes, _: &StepContext, demands: &mut Demands) {
        demands.sequential += self.0.len();
    }

    fn prepare(&mut self, _: &mut Nodes, _: f64, _: &StepContext, _: &mut Outcome) {
        for slider in &mut self.0 {
            slider.impulse = Vector::zeros();
            slider.peak = 0.0;
        }
    }

    fn project(&mut self, kick: &mut Kick, round: Round) {
        let Nodes { now, state, .. } = kick.nodes;
        for slider in &mut self.0 {
            let error = &mut kick.errors[slider.group as usize];
            *error = error.max(slider.project(&now.positions, state, kick.substep, round == Round::First));
        }
    }

    fn end_kick(&mut self, kick: &mut Kick) {
        for slider in &mut self.0 {
            let force = std::mem::take(&mut slider.impulse).norm() / f64::from(kick.substep.kick_time());
            slider.peak = slider.peak.max(force);
        }
    }

    fn take_failures(&mut self, tell: &mut dyn FnMut(Failure)) {
        for (slide, slider) in self.0.iter().enumerate() {
            if slider.peak > slider.slide.strength {
                tell(Failure::Derailed { slide });
            }
        }
    }

    fn elastic_energy(&self, positions: &[Vector]) -> f64 {
        self.0.iter().map(|slider| slider.energy(positions)).sum()
    }
}
