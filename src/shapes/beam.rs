//! What a link may have besides its spring; and a body's wheels and slides.

use super::assembly::{Assembly, Link, Spring};
use super::names::{Names, distinct};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::ring_point;
use crate::rig::{self, Actuator, NodeRef, OneOrMany, Shock, Slide, Tyre, Wheel};

/// The keys of a [`rig::Link`] that most links do without.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    pub name: Option<Box<str>>,
    pub source: Option<Box<str>>,
    pub yield_force: Option<f32>,
    pub yield_min_length: Option<f32>,
    pub yield_max_length: Option<f32>,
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
            speed: pair(&written.speed),
            ..written.clone()
        };
        let own = Self {
            name: link.name.clone(),
            source: link.source.clone(),
            yield_force: link.yield_force,
            yield_min_length: length(link.yield_min_length),
            yield_max_length: length(link.yield_max_length),
            break_length: length(link.break_length),
            break_groups: link.break_groups.clone(),
            breaks_alone: link.breaks_alone,
            shock: link.shock.as_deref().map(|shock| Shock { travel: pair(&shock.travel), ..shock.clone() }.into()),
            actuator: link.actuator.as_deref().map(|written| actuator(written).into()),
        };
        (own.needs_a_beam() || own.name.is_some() || own.source.is_some() || !own.break_groups.is_empty())
            .then(|| own.into())
    }

    pub fn spelled_out(self, link: rig::Link) -> rig::Link {
        let Self {
            name,
            source,
            yield_force,
            yield_min_length,
            yield_max_length,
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
            break_length,
            break_groups,
            breaks_alone,
            shock,
            actuator,
            ..link
        }
    }

    fn needs_a_beam(&self) -> bool {
        self.yield_force.is_some() || self.break_length.is_some() || self.shock.is_some() || self.actuator.is_some()
    }
}

impl<N> Link<N> {
    /// Whether it has a key that only a beam can heed.
    fn needs_a_beam(&self) -> bool {
        self.extras.as_deref().is_some_and(Extras::needs_a_beam)
    }

    fn is_a_spring_that_breaks(&self) -> bool {
        self.spring.stiffness.is_finite() && self.strength.is_finite()
    }

    /// Whether it is simulated as a beam, in a body that is or is not of `beams`; `None` is for a link between bodies.
    pub fn is_beam(&self, beams: Option<bool>) -> bool {
        self.needs_a_beam()
            || beams.map_or(self.is_a_spring_that_breaks(), |beams| beams && self.spring.stiffness.is_finite())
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
        let snaps = |link: &Link| !link.broken && link.is_a_spring_that_breaks();
        !self.wheels.is_empty() || self.links.iter().any(|link| link.needs_a_beam() || snaps(link))
    }
}

/// Adds a body's slides and wheels. The nodes of tyres follow all others.
pub fn add_written(assembly: &mut Assembly, body: &rig::Body, names: &mut Names) -> Checked {
    try_each("wheels", &body.wheels, |wheel| {
        let find = |reference: &NodeRef| names.node(reference);
        distinct("axle", &wheel.axle, find).and(distinct("nodes", &wheel.nodes, find))?;
        find(&wheel.arm).map_err(|fault| fault.under("arm"))?;
        let mut wheel = wheel.map(|reference| find(reference).unwrap_or_default());
        let [a, b, arm] = [wheel.axle[0], wheel.axle[1], wheel.arm].map(|node| assembly.nodes[node as usize].position);
        let axis = (b - a)
            .try_normalize(1e-9)
            .ok_or_else(|| Fault::new("axle", "has no length; its nodes set the wheel's width"))?;
        if axis.cross(&(arm - a)).norm() < 1e-6 {
            return Err(Fault::new(
                "arm",
                "is in line with the axle, where it cannot take a torque; choose another node",
            ));
        }
        if let Some(tyre) = wheel.tyre.take() {
            add_tyre(assembly, &mut wheel, Tyre { radius: tyre.radius * body.scale(), ..tyre });
            wheel.nodes.iter().for_each(|_| names.add_unnamed());
        }
        assembly.wheels.push(wheel);
        Ok(())
    })?;
    let find = |reference: &NodeRef| names.node(reference);
    try_each("slides", &body.slides, |slide| {
        let (node, rail) =
            (find(&slide.node).map_err(|fault| fault.under("node"))?, try_each("rail", &slide.rail, find)?);
        if rail.contains(&node) {
            return Err(Fault::new("rail", "holds the node that is to slide on it; leave that out"));
        }
        assembly.slides.push(Slide { node, rail, play: slide.play * body.scale(), ..slide.map(|_| 0) });
        Ok(())
    })
    .map(drop)
}

/// The nodes zigzag from side to side, and each has a spoke to both ends of the axle.
fn add_tyre(assembly: &mut Assembly, wheel: &mut Wheel<u32>, tyre: Tyre) {
    let (sides, count) = (wheel.axle.map(|node| assembly.nodes[node as usize].position), 2 * tyre.rays);
    let point = |step: u32| {
        ring_point(sides[step as usize % 2], (sides[1] - sides[0]).normalize(), tyre.radius, tyre.rays, step)
    };
    wheel.nodes = (0..count).map(|step| assembly.node(point(step), tyre.mass / f64::from(count))).collect();
    let spring = Spring { stiffness: tyre.stiffness, damping: tyre.damping };
    for (index, &node) in wheel.nodes.iter().enumerate() {
        let ahead = [1, 2].map(|steps| wheel.nodes[(index + steps) % wheel.nodes.len()]);
        let beams = wheel
            .axle
            .into_iter()
            .chain(ahead)
            .map(|other| Link { collides: false, ..Link::rod([node, other], spring) });
        assembly.links.extend(beams);
    }
}
