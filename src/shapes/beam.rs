//! What a link may have besides its spring, and what of that makes it a beam.

use super::assembly::{Assembly, Link};
use crate::rig::{self, Actuator, OneOrMany, Shock};

/// The keys of a [`rig::Link`] that most links do without.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    pub name: Option<Box<str>>,
    pub source: Option<Box<str>>,
    pub yield_force: Option<f32>,
    pub yield_min_length: Option<f32>,
    pub yield_max_length: Option<f32>,
    pub hardens: bool,
    pub break_length: Option<f32>,
    pub break_groups: Box<[String]>,
    pub breaks_alone: bool,
    pub shock: Option<Box<Shock>>,
    pub actuator: Option<Box<Actuator>>,
}

impl Extras {
    /// `scale` multiplies its lengths. `None` if it has none of them.
    pub fn of(link: &rig::Link, scale: f64) -> Option<Box<Self>> {
        let length = |length: Option<f32>| length.map(|length| length * scale as f32);
        let pair = |pair: &Option<OneOrMany<f64>>| pair.as_ref().map(|pair| pair.map(|length| length * scale));
        let actuator = |written: &Actuator| Actuator {
            lengths: written.lengths.map(|length| length * scale),
            center: written.center.map(|length| length * scale),
            speed: pair(&written.speed),
            ..written.clone()
        };
        let shock = |written: &Shock| Shock {
            travel: pair(&written.travel),
            stop_zone: written.stop_zone.map(|length| length * scale),
            ..written.clone()
        };
        let own = Self {
            name: link.name.clone(),
            source: link.source.clone(),
            yield_force: link.yield_force,
            yield_min_length: length(link.yield_min_length),
            yield_max_length: length(link.yield_max_length),
            hardens: link.hardens,
            break_length: length(link.break_length),
            break_groups: link.break_groups.clone(),
            breaks_alone: link.breaks_alone,
            shock: link.shock.as_deref().map(|written| shock(written).into()),
            actuator: link.actuator.as_deref().map(|written| actuator(written).into()),
        };
        (own.needs_a_beam()
            || own.break_length.is_some()
            || own.name.is_some()
            || own.source.is_some()
            || !own.break_groups.is_empty())
        .then(|| own.into())
    }

    pub fn spelled_out(self, link: rig::Link) -> rig::Link {
        let Self {
            name,
            source,
            yield_force,
            yield_min_length,
            yield_max_length,
            hardens,
            break_length,
            break_groups,
            breaks_alone,
            shock,
            actuator,
        } = self;
        rig::Link {
            name,
            source,
            yield_force,
            yield_min_length,
            yield_max_length,
            hardens,
            break_length,
            break_groups,
            breaks_alone,
            shock,
            actuator,
            ..link
        }
    }

    fn needs_a_beam(&self) -> bool {
        self.yield_force.is_some() || self.shock.is_some() || self.actuator.is_some()
    }
}

/// How a link is simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkModel {
    /// If it has a strength, a rigid one gives and breaks within a frame; and a spring, which is then in a sheet that tears,
    /// is judged by its mean force over the frame.
    Plain,
    /// A plain spring until it breaks, which it does within a substep.
    Snaps,
    Beam,
}

impl<N> Link<N> {
    /// Whether it has a key that only a beam can heed.
    fn needs_a_beam(&self) -> bool {
        self.extras.as_deref().is_some_and(Extras::needs_a_beam)
    }

    /// `body` has the settings of the one that it is in, and is `None` for a link between bodies.
    pub fn model(&self, body: Option<&rig::Body>) -> LinkModel {
        let has_break_length = self.extras.as_ref().is_some_and(|extras| extras.break_length.is_some());
        let (beams, tears) = body.map_or((false, false), |body| (body.beams, body.tears));
        let is_spring = self.spring.stiffness.is_finite();
        if self.needs_a_beam() || if is_spring { beams } else { has_break_length } {
            LinkModel::Beam
        } else if is_spring && (has_break_length || self.strength.is_finite() && !tears) {
            LinkModel::Snaps
        } else {
            LinkModel::Plain
        }
    }

    pub fn name(&self) -> Option<&str> {
        self.extras.as_ref()?.name.as_deref()
    }

    pub fn actuator(&self) -> Option<&Actuator> {
        self.extras.as_ref()?.actuator.as_deref()
    }

    pub fn break_groups(&self) -> &[String] {
        self.extras.as_ref().map_or(&[], |extras| &extras.break_groups)
    }
}

impl Assembly {
    /// Whether its springs must be beams, though its body does not say so.
    pub fn calls_for_beams(&self) -> bool {
        !self.gear.wheels.is_empty() || self.links.iter().any(Link::needs_a_beam)
    }
}
