use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{FRACTION, NOT_NEGATIVE, POSITIVE, Range, SIGNED, check_direction};
use super::{Collider, ColliderKind, OneOrMany, Triple};
use crate::error::{Checked, Fault, try_each};

/// The most particles that a world may have alive.
const MOST_PARTICLES: f64 = 1e7;

/// One number, or [least, most] for each particle to draw its own from.
pub type Span = OneOrMany<f64>;

/// A source of particles, which fall, drift in the wind and hit colliders, but push nothing.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "an emitter, such as {\"rate\": 100}")]
pub struct Emitter {
    /// The point that they start at, or what the shape is moved by, in m.
    pub position: Triple,
    /// A sphere, box or mesh that they start in, written as a collider is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<Collider>,
    pub from: Origin,
    /// Particles a second.
    pub rate: f64,
    pub bursts: Vec<Burst>,
    /// Each gives other random numbers.
    pub seed: u64,
    /// Which way they leave; by default up, or out of a surface.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub direction: Option<Triple>,
    /// The most that they leave it by, in degrees.
    pub spread: f64,
    /// In m/s: one number, or [least, most].
    pub speed: Span,
    /// In s: one number, or [least, most].
    pub lifetime: Span,
    /// In m: one number, or [least, most].
    pub size: Span,
    /// Multiples of the size, evenly spaced over a life.
    pub growth: Vec<f64>,
    /// At birth, in degrees: one number, or [least, most].
    pub rotation: Span,
    /// In degrees a second: one number, or [least, most].
    pub spin: Span,
    /// Each red, green, blue and opacity from 0 to 1, evenly spaced over a life.
    pub colors: Vec<[f64; 4]>,
    /// Multiplies gravity.
    pub weight: f64,
    /// Accelerates each by −drag × (velocity − wind), in 1/s.
    pub drag: f64,
    pub friction: f64,
    pub restitution: f64,
    /// Whether they hit colliders.
    pub collides: bool,
    /// Has them ride on air that their heat stirs, in place of falling.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub smoke: Option<Smoke>,
}

/// The box of air that an emitter's smoke is simulated in. Beyond it, particles drift on the wind.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "smoke, such as {\"heat\": 100}")]
pub struct Smoke {
    /// How much warmer than the air it starts, in K. Below zero, it sinks.
    pub heat: f64,
    /// The rate at which that decays, in 1/s.
    pub cooling: f64,
    /// How fast its eddies are spun up, in 1/s.
    pub swirl: f64,
    /// Of the box, in m.
    pub size: Triple,
    /// Of the box, from the emitter's `position`, in m. By default, the emitter is an eighth of the way up its middle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub center: Option<Triple>,
    /// Cells along its longest side.
    pub resolution: u32,
}

impl Default for Smoke {
    fn default() -> Self {
        Self { heat: 100.0, cooling: 0.5, swirl: 2.0, size: [1.5, 2.5, 1.5], center: None, resolution: 40 }
    }
}

impl Smoke {
    pub fn center(&self) -> Triple {
        self.center.unwrap_or([0.0, 0.375 * self.size[1], 0.0])
    }

    fn validate(&self) -> Checked {
        Range(-200.0, 1e4).check("heat", self.heat)?;
        NOT_NEGATIVE.check("cooling", self.cooling)?;
        Range(0.0, 20.0).check("swirl", self.swirl)?;
        POSITIVE.check_all("size", &self.size)?;
        SIGNED.check_all("center", &self.center.unwrap_or_default())?;
        Range(4.0, 256.0).check("resolution", f64::from(self.resolution))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Volume,
    Surface,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a burst, such as {\"time\": 0, \"count\": 100}")]
pub struct Burst {
    /// In s.
    #[serde(default)]
    pub time: f64,
    pub count: u32,
}

impl Default for Emitter {
    fn default() -> Self {
        Self {
            position: [0.0; 3],
            shape: None,
            from: Origin::Volume,
            rate: 0.0,
            bursts: Vec::new(),
            seed: 0,
            direction: None,
            spread: 0.0,
            speed: Span::One(0.0),
            lifetime: Span::One(2.0),
            size: Span::One(0.05),
            growth: vec![1.0],
            rotation: Span::One(0.0),
            spin: Span::One(0.0),
            colors: vec![[1.0; 4]],
            weight: 1.0,
            drag: 0.5,
            friction: super::DEFAULT_FRICTION,
            restitution: 0.0,
            collides: true,
            smoke: None,
        }
    }
}

impl Span {
    /// The least and the most, of one that is valid.
    pub fn ends(&self) -> [f64; 2] {
        [self.as_slice()[0], self.as_slice()[self.as_slice().len() - 1]]
    }
}

impl Emitter {
    pub fn validate(&self) -> Checked {
        for (key, span, range) in [
            ("speed", &self.speed, SIGNED),
            ("lifetime", &self.lifetime, POSITIVE),
            ("size", &self.size, NOT_NEGATIVE),
            ("rotation", &self.rotation, SIGNED),
            ("spin", &self.spin, SIGNED),
        ] {
            let [least, most] = Span::per_axis(Some(span), key, 0.0)?;
            range.check_all(key, &[least, most])?;
            if least > most {
                return Err(Fault::new(
                    key,
                    format!("has a least, {least}, that is above its most, {most}; swap them"),
                ));
            }
        }
        for (range, key, values) in [
            (SIGNED, "position", &self.position[..]),
            (NOT_NEGATIVE, "rate", &[self.rate]),
            (Range(0.0, 180.0), "spread", &[self.spread]),
            (NOT_NEGATIVE, "growth", &self.growth),
            (FRACTION, "colors", self.colors.as_flattened()),
            (SIGNED, "weight", &[self.weight]),
            (NOT_NEGATIVE, "drag", &[self.drag]),
            (NOT_NEGATIVE, "friction", &[self.friction]),
            (FRACTION, "restitution", &[self.restitution]),
        ] {
            if values.is_empty() {
                return Err(Fault::new(key, "is empty; give at least one, or leave the key out"));
            }
            range.check_all(key, values)?;
        }
        self.direction.iter().try_for_each(|direction| check_direction("direction", direction))?;
        try_each("bursts", &self.bursts, |burst| NOT_NEGATIVE.check("time", burst.time))?;
        self.shape.iter().try_for_each(|shape| check_shape(shape).map_err(|fault| fault.under("shape")))?;
        self.smoke.iter().try_for_each(|smoke| smoke.validate().map_err(|fault| fault.under("smoke")))?;
        if self.smoke.is_some() && self.weight != 1.0 {
            return Err(Fault::new(
                "weight",
                "does nothing to `smoke`, which rises or sinks by its `heat`; leave it out",
            ));
        }
        if self.most_alive() == 0.0 {
            return Err(Fault::new("", "gives no particles; give it a `rate` or `bursts`"));
        }
        Ok(())
    }

    pub(crate) fn most_alive(&self) -> f64 {
        self.rate * self.lifetime.ends()[1] + self.bursts.iter().map(|burst| f64::from(burst.count)).sum::<f64>()
    }
}

/// Of emitters that are each valid.
pub fn check_total(emitters: &[Emitter]) -> Checked {
    match emitters.iter().map(Emitter::most_alive).sum() {
        ..=MOST_PARTICLES => Ok(()),
        most => {
            Err(Fault::new("emitters", format!("could have {most:.0} particles alive, and may have {MOST_PARTICLES}")))
        }
    }
}

fn check_shape(shape: &Collider) -> Checked {
    if matches!(shape.kind, ColliderKind::Plane | ColliderKind::Capsule) || shape.motion.is_some() || shape.deforms() {
        return Err(Fault::new(
            "",
            "must be a sphere, a box, a mesh or a heightfield, with no `motion` or deformation",
        ));
    }
    shape.validate()
}
