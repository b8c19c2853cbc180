//! What a world is filled with.

use std::f64::consts::TAU;

use crate::engine::Vector;
use crate::geometry::Rng;

/// Gusts are a sum of waves of these multiples of their frequency, which never come round together.
const WAVES: [f64; 4] = [0.43, 1.0, 1.91, 3.77];

/// They blow across the wind at this share of their speed along it.
const CROSSWIND: f64 = 0.5;

#[derive(Clone, Copy, Debug, Default)]
pub struct Medium {
    /// The mean, in m/s.
    pub wind: Vector,
    pub gusts: Option<Gusts>,
    /// In kg/m³; zero for a vacuum.
    pub air_density: f64,
    pub water: Option<Water>,
}

#[derive(Clone, Copy, Debug)]
pub struct Water {
    /// The height of its surface, in m.
    pub level: f64,
    /// In kg/m³.
    pub density: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Gusts {
    /// Along the wind and then across it: each wave's amplitude in m/s, its rate in rad/s and its phase.
    waves: [[(Vector, f64, f64); WAVES.len()]; 3],
}

impl Gusts {
    /// `speed` is their RMS along the wind, in m/s, and `period` is in s.
    pub fn new(wind: Vector, speed: f64, period: f64, seed: u64) -> Self {
        let (mut rng, axes) = (Rng::new(seed, 0), crate::geometry::axes_toward(wind, Vector::y()));
        let amplitude = speed * (2.0 / WAVES.len() as f64).sqrt();
        let waves = [0, 1, 2].map(|axis| {
            let way = axes * Vector::ith(axis, if axis == 0 { amplitude } else { CROSSWIND * amplitude });
            WAVES.map(|multiple| (way, TAU / period * multiple * rng.between([0.85, 1.15]), rng.between([0.0, TAU])))
        });
        Self { waves }
    }
}

impl Medium {
    /// At the world's time in s, in m/s.
    pub fn wind_at(&self, time: f64) -> Vector {
        let waves = self.gusts.iter().flat_map(|gusts| gusts.waves.as_flattened());
        waves.fold(self.wind, |wind, &(amplitude, rate, phase)| wind + amplitude * libm::sin(rate * time + phase))
    }

    pub fn is_windy(&self) -> bool {
        self.wind != Vector::zeros() || self.gusts.is_some()
    }
}
