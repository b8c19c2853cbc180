//! Which of a body's keys go together.

use super::{Body, BodyKind, check_keys_fit_kind};
use crate::error::{Checked, Fault};

/// All that a liquid takes.
const LIQUID_KEYS: [&str; 20] = [
    "name",
    "type",
    "position",
    "rotation",
    "scale",
    "velocity",
    "mass",
    "size",
    "radius",
    "emitter",
    "nodes",
    "spacing",
    "density",
    "viscosity",
    "surface_tension",
    "node_radius",
    "groups",
    "mask",
    "drag",
    "color",
];

fn first_given(keys: &[(&'static str, bool)]) -> Option<&'static str> {
    keys.iter().find(|key| key.1).map(|key| key.0)
}

impl Body {
    /// A key that it has which only a solid takes.
    pub fn solid_key(&self) -> Option<&'static str> {
        first_given(&[
            ("solid", self.solid == Some(true)),
            ("density", self.density.is_some()),
            ("youngs_modulus", self.youngs_modulus.is_some()),
            ("poissons_ratio", self.poissons_ratio.is_some()),
            ("viscosity", self.viscosity.is_some()),
            ("incompressible", self.incompressible.is_some()),
            ("resolution", self.resolution.is_some() && self.kind == BodyKind::Mesh),
        ])
    }

    /// One that only a sheet takes.
    pub fn sheet_key(&self) -> Option<&'static str> {
        first_given(&[
            ("solid", self.solid == Some(false)),
            ("pressure", self.pressure.is_some()),
            ("material", self.material.is_some()),
            ("mass_per_area", self.mass_per_area.is_some()),
            ("stretch", self.stretch.is_some()),
            ("shear", self.shear.is_some()),
            ("bending", self.bending.is_some()),
            ("tear", self.tear.is_some()),
            ("detail", self.detail.is_some()),
            ("stiffen", self.stiffen.is_some()),
            ("sew", self.sew.is_some()),
        ])
    }

    /// A liquid has one shape, and nothing that would hold or join its particles.
    fn check_liquid_keys(&self) -> Checked {
        let written = serde_json::to_value(Self { nodes: Vec::new(), ..self.clone() }).unwrap_or_default();
        let mut keys = written.as_object().into_iter().flat_map(|object| object.keys());
        if let Some(key) = keys.find(|key| !LIQUID_KEYS.contains(&key.as_str())) {
            return Err(Fault::new(key, "does not apply to a body of type `liquid`"));
        }
        let shapes = [
            ("size", self.size.is_some()),
            ("radius", self.radius.is_some()),
            (if self.nodes.is_empty() { "emitter" } else { "nodes" }, self.emitter.is_some() || !self.nodes.is_empty()),
        ];
        let mut given = shapes.iter().filter(|shape| shape.1).map(|shape| shape.0);
        match (given.next(), given.next()) {
            (None, _) => Err(Fault::new("", "is a liquid of no shape; give it a `size`, a `radius` or an `emitter`")),
            (Some(first), Some(second)) => {
                Err(Fault::new(second, format!("stands in place of `{first}`; give one or the other")))
            }
            (Some(_), None) => Ok(()),
        }
    }

    pub(super) fn check_keys(&self) -> Checked {
        use BodyKind::{Ball, Box, Cloth, Hair, Liquid, Mesh, Nodes, Ragdoll, Rope, Vehicle};
        const SOLIDS: &[BodyKind] = &[Box, Ball, Mesh];
        const MESHES: &[BodyKind] = &[Rope, Hair, Cloth, Box, Ball, Mesh];
        const SHEETS: &[BodyKind] = &[Cloth, Ball, Mesh];
        let elastic: &[BodyKind] = if self.elements.is_empty() { SOLIDS } else { &[Box, Ball, Mesh, Nodes] };
        let viscous: &[BodyKind] = if self.kind == Nodes { elastic } else { &[Box, Ball, Mesh, Liquid] };
        let keys: [(&str, bool, &[BodyKind]); 43] = [
            ("spacing", self.spacing.is_some(), &[Liquid]),
            ("surface_tension", self.surface_tension.is_some(), &[Liquid]),
            ("emitter", self.emitter.is_some(), &[Liquid]),
            ("file", self.file.is_some(), &[Mesh, Ragdoll, Hair, Vehicle]),
            ("part", self.part.is_some(), &[Mesh, Hair, Ragdoll]),
            ("detail", self.detail.is_some(), &[Mesh]),
            ("clips", self.clips.is_some(), &[Ragdoll]),
            ("stiffen", self.stiffen.is_some(), &[Mesh]),
            ("sew", self.sew.is_some(), &[Mesh]),
            ("variant", self.variant.is_some(), &[Vehicle]),
            ("units", self.units.is_some(), &[Mesh, Hair]),
            ("up", self.up.is_some(), &[Mesh, Hair]),
            ("solid", self.solid.is_some(), &[Ball, Mesh]),
            ("incompressible", self.incompressible.is_some(), elastic),
            ("poissons_ratio", self.poissons_ratio.is_some(), elastic),
            ("viscosity", self.viscosity.is_some(), viscous),
            ("elements", !self.elements.is_empty(), elastic),
            ("material", self.material.is_some(), SHEETS),
            ("mass_per_area", self.mass_per_area.is_some(), SHEETS),
            ("stretch", self.stretch.is_some(), SHEETS),
            ("shear", self.shear.is_some(), SHEETS),
            ("tear", self.tear.is_some(), SHEETS),
            ("bending", self.bending.is_some(), &[Cloth, Ball, Mesh, Rope, Hair]),
            ("pressure", self.pressure.is_some(), &[Ball, Mesh, Nodes]),
            ("strength", self.strength.is_some(), &[Rope, Hair]),
            ("curl", self.curl.is_some(), &[Rope, Hair]),
            ("twisting", self.twisting.is_some(), &[Rope, Hair]),
            ("loop", self.is_loop, &[Rope]),
            ("twist", self.twist.is_some(), &[Rope]),
            ("count", self.count.is_some(), &[Hair]),
            ("seed", self.seed.is_some(), &[Hair]),
            ("region", self.region.is_some(), &[Hair]),
            ("pose", self.pose.is_some(), &[Ragdoll]),
            ("bones", self.bones.iter().any(|bone| bone.length.is_some()), &[Ragdoll]),
            ("size", self.size.is_some(), &[Cloth, Box, Liquid]),
            ("resolution", self.resolution.is_some(), MESHES),
            ("radius", self.radius.is_some(), &[Ball, Hair, Liquid]),
            ("length", self.length.is_some(), &[Rope, Hair]),
            ("height", self.height.is_some(), &[Ragdoll]),
            ("density", self.density.is_some(), &[Box, Ball, Mesh, Ragdoll, Liquid]),
            ("youngs_modulus", self.youngs_modulus.is_some(), elastic),
            ("stiffness", self.stiffness.is_some(), MESHES),
            ("damping", self.damping.is_some(), MESHES),
        ];
        check_keys_fit_kind("body", self.kind, &keys)?;
        if self.kind == Liquid {
            self.check_liquid_keys()?;
        }
        if let Some((solid, sheet)) = self.solid_key().zip(self.sheet_key()) {
            return Err(Fault::new(
                sheet,
                format!("is for a sheet, and `{solid}` is for a solid; give one or the other"),
            ));
        }
        if [Rope, Box].contains(&self.kind) && self.damping.is_some() && !self.states_stiffness() {
            return Err(Fault::new("damping", "does nothing to rigid links; give a `stiffness` too, or use `drag`"));
        }
        for (key, other, both) in [
            ("density", "mass", self.density.and(self.mass).is_some()),
            ("youngs_modulus", "stiffness", self.youngs_modulus.and(self.stiffness).is_some()),
            ("viscosity", "damping", self.viscosity.and(self.damping).is_some()),
            ("mass_per_area", "mass", self.mass_per_area.and(self.mass).is_some()),
            ("stretch", "stiffness", self.stretch.is_some() && self.stiffness.is_some()),
            ("shear", "stiffness", self.shear.is_some() && self.stiffness.is_some() && self.kind != Cloth),
            ("file", "radius", self.file.is_some() && self.radius.is_some()),
            ("beams", "tears", self.beams && (self.tears || self.tear.is_some())),
            ("worn", "motion", self.worn.is_some() && self.motion.is_some()),
            ("detail", "tear", self.detail.is_some() && (self.tears || self.tear.is_some())),
            ("loop", "curl", self.is_loop && self.curl.is_some()),
            ("clip", "pose", self.clip.is_some() && self.pose.is_some()),
            ("file", "bones", self.file.is_some() && self.bones.iter().any(|bone| bone.length.is_some())),
        ] {
            if both {
                return Err(Fault::new(key, format!("stands in place of `{other}`; give one or the other")));
            }
        }
        let character = self.kind == Ragdoll && self.file.is_some();
        let has_bones = self.kind == Ragdoll || !self.bones.is_empty();
        let lacks_modulus = self.youngs_modulus.is_none() && (self.kind == Box || self.stiffness.is_some());
        for (key, needs, wanting) in [
            ("poissons_ratio", "a `youngs_modulus`", self.poissons_ratio.is_some() && lacks_modulus),
            ("viscosity", "a `youngs_modulus`", self.viscosity.is_some() && lacks_modulus),
            ("elements", "a `youngs_modulus`", !self.elements.is_empty() && self.youngs_modulus.is_none()),
            ("clip", "a character: a ragdoll with a `file`", self.clip.is_some() && !character),
            (
                "incompressible",
                "a `youngs_modulus` or a `stiffness`, without which a box is rigid",
                self.incompressible.is_some() && self.kind == Box && !self.states_stiffness(),
            ),
            ("clips", "a character: a ragdoll with a `file`", self.clips.is_some() && !character),
            ("part", "at least one name", self.part.as_ref().is_some_and(|part| part.as_slice().is_empty())),
            (
                "part",
                "a `file` to take it from, or to be `worn` by a character",
                self.part.is_some() && self.file.is_none() && (self.worn.is_none() || self.kind != Mesh),
            ),
            (
                "springs",
                "a character, or bones whose `muscles` are `kinematic`; on others, lower the muscles' `tone`",
                self.springs.is_some() && !character && self.kind == Ragdoll && !self.is_kinematic(),
            ),
            ("springs", "bones: a ragdoll, or `bones`", self.springs.is_some() && !has_bones),
            ("intangible", "bones: a ragdoll, or `bones`", !self.intangible.is_empty() && !has_bones),
            ("twist", "a `twisting`", self.twist.is_some() && self.twisting.is_none()),
            ("clip_time", "a `clip`", self.clip_time.is_some() && self.clip.is_none()),
            (
                "density",
                "a `file`; give this ragdoll a `mass`",
                self.density.is_some() && self.kind == Ragdoll && !character,
            ),
            ("muscles", "bones: a ragdoll, or `bones`", self.muscles.is_some() && !has_bones),
        ] {
            if wanting {
                return Err(Fault::new(key, format!("needs {needs}")));
            }
        }
        Ok(())
    }
}
