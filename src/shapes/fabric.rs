//! What a sheet is made of, in units that do not depend on how finely it is divided.

use super::assembly::{Link, Spring};
use crate::error::Checked;
use crate::geometry::cube;
use crate::rig::range::STIFFNESS;
use crate::rig::{Body, GRAVITY, Material, OneOrMany, Weave};

/// Of a sheet that states none, in kg/m².
const MASS_PER_AREA: f64 = 0.2;

/// By default, a shear wave runs at this many m/s, and the sheet droops over this length, in m. As
/// a speed and a length, they give the same drape at any mass.
const SHEAR_WAVE_SPEED: f64 = 3.0;
const BENDING_LENGTH: f64 = 0.03;

/// The default bending is made no stiffer than gives a fine sheet this fastest mode, in rad/s.
const FASTEST_FOLD: f64 = 500.0;

/// Clothing that states no stretch gives as if a wave ran along it at this many m/s, since the
/// places that it is held near do not keep their distances.
const WORN_WAVE_SPEED: f64 = 60.0;

/// Of a face's own vibration in its plane. A whole sheet's slower motions are damped much less.
const DAMPING_RATIO: f64 = 0.6;

const RIGID: f64 = f64::INFINITY;

#[derive(Clone, Copy)]
pub struct Fabric {
    /// In kg/m².
    pub mass_per_area: f64,
    /// Along the warp (Z) and the weft (X), and in shear: force per width per strain, in N/m.
    pub stretch: [f64; 2],
    pub shear: f64,
    /// In N·m.
    pub bending: f64,
    /// Force per width, in N/m.
    pub tear: f64,
}

/// Typical figures: the mass per area, the stretch, the shear and the bending. The bending of silk, cotton and denim is such that
/// each drapes in Cusick's test as that fabric usually does.
fn preset(material: Material) -> (f64, [f64; 2], f64, f64) {
    match material {
        Material::Silk => (0.05, [RIGID; 2], 1.5, 1e-6),
        Material::Cotton => (0.15, [RIGID; 2], 12.0, 1.8e-5),
        Material::Jersey => (0.18, [200.0, 80.0], 8.0, 3e-6),
        Material::Wool => (0.28, [RIGID; 2], 15.0, 3e-5),
        Material::Denim => (0.42, [RIGID; 2], 60.0, 1e-4),
        Material::Canvas => (0.5, [RIGID; 2], 120.0, 5e-4),
        Material::Rubber => (0.28, [450.0; 2], 150.0, 4e-6),
        Material::Leather => (1.0, [RIGID; 2], 600.0, 2e-3),
        Material::Paper => (0.08, [RIGID; 2], RIGID, 4e-4),
    }
}

impl Fabric {
    /// Of a sheet of this area, in m² once it is scaled, whose nodes are about `spacing` m apart.
    pub fn of(body: &Body, area: f64, spacing: f64) -> Checked<Self> {
        let preset = body.material.map(preset);
        let stated = body.mass.map(|mass| mass / area).or(body.mass_per_area).or(preset.map(|preset| preset.0));
        let mass_per_area = stated.unwrap_or(MASS_PER_AREA / (body.scale() * body.scale()));
        let fold = (GRAVITY * cube(BENDING_LENGTH)).min((FASTEST_FOLD * spacing * spacing / 6.0).powi(2));
        let by_mass = |factor: f64| (mass_per_area * factor).min(STIFFNESS.1);
        let plain = (mass_per_area, [RIGID; 2], by_mass(SHEAR_WAVE_SPEED.powi(2)), by_mass(fold));
        let (_, mut stretch, shear, bending) = preset.unwrap_or(plain);
        if body.stretch.is_some() {
            stretch = OneOrMany::per_axis(body.stretch.as_ref(), "stretch", RIGID)?;
        } else if body.worn.is_some() {
            stretch = stretch.map(|stretch| stretch.min(by_mass(WORN_WAVE_SPEED.powi(2))));
        }
        let shear = body.shear.unwrap_or(shear.min(stretch[0]).min(stretch[1]));
        Ok(Self {
            mass_per_area,
            stretch,
            shear,
            bending: body.bending.unwrap_or(bending),
            tear: body.tear.unwrap_or(RIGID),
        })
    }

    /// A weave of these faces that has none of its stiffness yet. Where the body states a `damping`, links have that instead.
    pub fn bare_weave(faces: Vec<[u32; 3]>, body: &Body) -> Weave<u32> {
        Weave {
            faces,
            grain: Vec::new(),
            firmness: Vec::new(),
            stretch: Some([0.0; 2]),
            compression: None,
            shear: 0.0,
            bending: 0.0,
            damping_ratio: if body.damping.is_some() { 0.0 } else { DAMPING_RATIO },
        }
    }

    /// A link that stands for a strip of this length and width, in m, which has this `stretch`.
    pub fn thread(&self, ends: [u32; 2], stretch: f64, [length, width]: [f64; 2], body: &Body) -> Link {
        let spring = Spring::damped(
            body.stiffness.unwrap_or(stretch * width / length),
            self.mass_per_area * length * width,
            body,
        );
        Link { strength: (self.tear * width) as f32, ..Link::rod(ends, spring) }
    }
}
