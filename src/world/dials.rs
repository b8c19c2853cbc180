//! The keys of a rig that say what a body is made of, for a user to try other values of.

use super::{Body, Rig};
use crate::rig::{self, BodyKind, DEFAULT_FRICTION};
use crate::shapes::{Assembly, Fabric};

#[derive(Clone, Debug, PartialEq)]
pub struct Dial {
    /// As [`Rig::set`] takes it, and its last part.
    pub path: String,
    pub key: &'static str,
    /// In the key's own units, whether the rig states it or not.
    pub value: f64,
    /// The values that are worth trying.
    pub range: [f64; 2],
}

impl Rig {
    /// Of a body of a world that was made from it. One that is included or was added has none.
    pub(crate) fn dials(&self, body: Body) -> Vec<Dial> {
        let written = &self.document.bodies;
        let is_unnamed =
            self.document.include.is_empty() && written.get(body.index()).is_some_and(|own| own.name.is_none());
        let named = written.iter().position(|own| own.name.as_deref() == Some(body.name()));
        let Some(index) = named.or(is_unnamed.then_some(body.index())) else { return Vec::new() };

        let (stated, made) = (&written[index], body.part());
        let fabric = fabric_of(stated, &made.assembly);
        let even_stretch = fabric.map(|own| own.stretch).filter(|[warp, weft]| warp == weft).map(|[warp, _]| warp);
        let mass = (stated.mass_per_area.is_none() && stated.density.is_none()).then(|| body.mass());
        let around = |value: Option<f64>| {
            value.filter(|&value| value > 0.0 && value.is_finite()).map(|value| (value, [value / 30.0, value * 30.0]))
        };
        let dials = [
            ("mass", around(mass)),
            ("mass_per_area", around(stated.mass_per_area)),
            ("density", around(stated.density)),
            ("stretch", around(even_stretch)),
            ("shear", around(fabric.map(|fabric| fabric.shear))),
            ("bending", around(stated.bending.or(fabric.map(|fabric| fabric.bending)))),
            ("youngs_modulus", around(stated.youngs_modulus.or(made.settings.youngs_modulus))),
            ("stiffness", around(stated.stiffness)),
            ("friction", Some((stated.friction.unwrap_or(DEFAULT_FRICTION), [0.0, 2.0]))),
        ];
        let dial = |(key, own): (&'static str, Option<(f64, [f64; 2])>)| {
            own.map(|(value, range)| Dial { path: format!("bodies.{index}.{key}"), key, value, range })
        };
        dials.into_iter().filter_map(dial).collect()
    }
}

/// If it is a sheet whose links are not stated instead.
fn fabric_of(stated: &rig::Body, made: &Assembly) -> Option<Fabric> {
    let is_woven = [BodyKind::Ball, BodyKind::Mesh].contains(&stated.kind) && made.is_woven();
    ((is_woven || stated.kind == BodyKind::Cloth) && stated.stiffness.is_none()).then_some(())?;
    let area = made.surface().area();
    Fabric::of(stated, area, (area / made.nodes.len() as f64).sqrt()).ok()
}

#[cfg(test)]
mod tests {
    use crate::{Rig, World};

    #[test]
    fn every_dial_of_every_model_can_be_set_and_then_reads_what_it_was_set_to() {
        let mut keys = std::collections::BTreeSet::new();
        for name in ["flag", "drape", "ragdoll", "dancer"] {
            let mut rig = Rig::model(name).unwrap();
            rig.set("preroll", "0").unwrap();
            let world = World::new(&rig).unwrap();
            for (body, dial) in
                world.bodies().flat_map(|body| rig.dials(body).into_iter().map(move |dial| (body, dial)))
            {
                let mut changed = rig.clone();
                changed.set(&dial.path, &(1.5 * dial.value).to_string()).unwrap();
                let dials = changed.dials(World::new(&changed).unwrap().bodies().nth(body.index()).unwrap());
                let read = dials.iter().find(|other| other.key == dial.key).unwrap().value;
                assert!((read / dial.value - 1.5).abs() < 1e-6, "{name}: {dial:?} reads {read}");
                keys.insert(dial.key);
            }
        }
        assert!(["mass", "shear", "bending", "friction"].iter().all(|key| keys.contains(key)), "{keys:?}");
    }
}
