//! Liquids: a block, a ball, or what a jet pours, as particles on a lattice.

use std::f64::consts::PI;

use super::assembly::Assembly;
use super::body::Body;
use crate::engine::constraints::liquid::Pouring;
use crate::engine::{self, CLEARANCE};
use crate::error::{Checked, Fault};
use crate::geometry::{Vector, axes_toward, cube, rotation};
use crate::rig::{self, BodyKind, Jet, OneOrMany};

/// In m.
const USUAL_SPACING: f64 = 0.02;

/// Water's, in kg/m³, Pa·s and N/m.
const WATER_DENSITY: f64 = 1000.0;
const WATER_VISCOSITY: f64 = 0.001;
const WATER_TENSION: f64 = 0.072;

/// Liquids that meet share one kernel, which suits spacings that differ by up to this factor.
const MOST_UNLIKE: f64 = 1.5;

/// How a liquid is cut into particles, before it is scaled.
pub struct Division {
    /// Each has one cube of this side, in m.
    spacing: f64,
    pub count: f64,
}

impl Division {
    /// The spacing is as near to that which is stated as a whole number of particles allows.
    pub fn of(body: &rig::Body) -> Checked<Self> {
        let stated = body.spacing.unwrap_or(USUAL_SPACING);
        let check = |width: f64, what: &str| {
            let cause = || format!("is {stated} m, which is more than {what}, {width} m; lower it");
            (stated <= width * (1.0 + 1e-9)).then_some(()).ok_or_else(|| Fault::new("spacing", cause()))
        };
        let whole = |volume: f64, count: f64| Self { spacing: libm::cbrt(volume / count), count };
        let filling = |volume: f64| whole(volume, (volume / cube(stated)).round().max(1.0));
        if !body.nodes.is_empty() {
            Ok(Self { spacing: stated, count: 0.0 })
        } else if let Some(jet) = body.emitter {
            check(2.0 * jet.radius, "the width of the emitter")?;
            check(libm::cbrt(jet.volume), "the side of a cube of the emitter's `volume`")?;
            Ok(filling(jet.volume))
        } else if let Some(radius) = body.radius {
            check(2.0 * radius, "the width of the ball")?;
            Ok(filling(4.0 / 3.0 * PI * cube(radius)))
        } else {
            let size = block_size(body)?;
            check(size.min(), "the block's shortest side")?;
            Ok(whole(size.product(), block_counts(body, size).product()))
        }
    }
}

fn block_size(body: &rig::Body) -> Checked<Vector> {
    OneOrMany::per_axis::<3>(body.size.as_ref(), "size", 1.0).map(Vector::from)
}

fn block_counts(body: &rig::Body, size: Vector) -> Vector {
    (size / body.spacing.unwrap_or(USUAL_SPACING)).map(f64::round)
}

/// The centres of a block's cells, from the bottom up.
fn cells(size: Vector, counts: Vector) -> impl Iterator<Item = Vector> {
    let [across, high, deep] = counts.data.0[0].map(|count| count as usize);
    (0..across * high * deep).map(move |index| {
        let cell =
            Vector::new((index % across) as f64, (index / (across * deep)) as f64, (index / across % deep) as f64);
        (cell.add_scalar(0.5).component_div(&counts).add_scalar(-0.5)).component_mul(&size)
    })
}

/// The `count` sites that are nearest the middle of a lattice of unit spacing, which has this many along each axis.
fn innermost(count: usize, counts: Vector) -> Vec<Vector> {
    let mut sites = Vec::from_iter(cells(counts, counts).map(|site| (site * 2.0).map(f64::round) * 0.5));
    // Opposite sites stay together, so that an outer shell that is not whole is still balanced.
    let upper = |site: &Vector| {
        let own = site.data.0[0];
        if own > [0.0; 3] { own } else { own.map(|part| -part) }
    };
    let key = |site: &Vector| (site.norm_squared(), upper(site));
    sites.sort_by(|a, b| key(a).partial_cmp(&key(b)).expect("sites are finite"));
    sites.truncate(count);
    sites
}

/// Enough particles to fill its mouth.
fn layer_size(jet: Jet, spacing: f64) -> usize {
    (PI * (jet.radius / spacing).powi(2)).ceil() as usize
}

pub fn generate(body: &rig::Body) -> Checked<Assembly> {
    let Division { spacing, count } = Division::of(body)?;
    let (mut liquid, count) = (Assembly::new(body, CLEARANCE * spacing), count as usize);
    // An even number of sites that reaches beyond this radius, in m.
    let across = |radius: f64| 2.0 * (radius / spacing + 1.0).ceil();
    let sites = if count == 0 {
        Vec::new()
    } else if let Some(jet) = body.emitter {
        let way = rotation(body.rotation).transpose() * Vector::from(body.velocity);
        let (axes, width) =
            (axes_toward(way, Vector::zeros()), across(jet.radius.min(spacing * (count as f64).sqrt())));
        let layer = innermost(layer_size(jet, spacing), Vector::new(1.0, width, width));
        layer.iter().cycle().take(count).map(|site| axes * site * spacing).collect()
    } else if let Some(radius) = body.radius {
        innermost(count, Vector::repeat(across(radius))).iter().map(|site| site * spacing).collect()
    } else {
        let size = block_size(body)?;
        cells(size, block_counts(body, size)).collect()
    };
    let mass = body.density.unwrap_or(WATER_DENSITY) * cube(spacing * body.scale());
    sites.into_iter().for_each(|site| _ = liquid.node(site * body.scale(), mass));
    Ok(liquid)
}

/// Adds the keys that it keeps to `settings`, once its particles are placed.
pub fn keep(settings: &mut rig::Body, body: &rig::Body, assembly: &Assembly) -> Checked {
    let (first, scale) = (&assembly.nodes[0], body.scale());
    if let Some(odd) = assembly.nodes.iter().position(|node| node.pinned || node.mass != first.mass) {
        return Err(Fault::new(format!("nodes[{odd}]"), "is a particle, so it must be free and of the others' mass"));
    }
    if body.emitter.is_some() && first.velocity == Vector::zeros() {
        return Err(Fault::new("emitter", "needs the body's `velocity`, which is how fast it pours and which way"));
    }
    if body.density.is_some() && !body.nodes.is_empty() {
        return Err(Fault::new("density", "follows from the mass of its `nodes`; leave it out"));
    }
    settings.kind = BodyKind::Liquid;
    settings.spacing = Some(Division::of(body)?.spacing * scale);
    settings.surface_tension = body.surface_tension;
    settings.emitter =
        body.emitter.map(|jet| Jet { radius: jet.radius * scale, volume: jet.volume * cube(scale), ..jet });
    let scaled = |fault: Fault| Fault::new("scale", format!("leaves a `{}` that {}", fault.place, fault.cause));
    rig::SPACING
        .check("spacing", settings.spacing)
        .and(settings.emitter.iter().try_for_each(Jet::validate))
        .map_err(scaled)
}

impl Body {
    /// `None` unless it is one.
    pub fn liquid(&self) -> Option<engine::Liquid> {
        let spacing = self.settings.spacing?;
        Some(engine::Liquid {
            spacing,
            density: self.assembly.nodes[0].mass / cube(spacing),
            viscosity: self.settings.viscosity.unwrap_or(WATER_VISCOSITY),
            surface_tension: self.settings.surface_tension.unwrap_or(WATER_TENSION),
        })
    }

    /// `None` unless it has an emitter.
    pub fn pouring(&self) -> Option<Pouring> {
        let (jet, spacing) = self.settings.emitter.zip(self.settings.spacing)?;
        let layer_size = layer_size(jet, spacing).min(self.assembly.nodes.len());
        let flow = PI * jet.radius * jet.radius * self.assembly.nodes[0].velocity.norm();
        let interval = layer_size as f64 * cube(spacing) / flow;
        Some(Pouring {
            particles: self.assembly.nodes.len(),
            layer_size,
            start: jet.start,
            interval,
            repeats: jet.repeats,
        })
    }

    /// Refuses a liquid that could not share a kernel with one of these bodies.
    pub(super) fn check_spacing<'a>(&self, others: impl Iterator<Item = &'a Self>) -> Checked {
        let Some(own) = self.settings.spacing else { return Ok(()) };
        let mut liquids = others.filter_map(|other| Some((&other.name, other.settings.spacing?)));
        liquids.find(|&(_, theirs)| own.max(theirs) > MOST_UNLIKE * own.min(theirs)).map_or(Ok(()), |(name, theirs)| {
            let cause = format!(
                "comes to {own:.4} m, and that of `{name}` to {theirs:.4} m; a world's liquids must be within {MOST_UNLIKE} times each other"
            );
            Err(Fault::new("spacing", cause))
        })
    }
}
