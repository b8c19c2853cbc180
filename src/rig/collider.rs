use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::node::check_name;
use super::range::{FRACTION, MASS, NOT_NEGATIVE, POSITIVE, SIGNED};
use super::{Motion, OneOrMany, Triple, check_keys_fit_kind, is_default};
use crate::error::{Checked, Fault, try_each};

/// An obstacle, which goes only where it is told to.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a collider: an object with a \"type\"")]
pub struct Collider {
    /// What a script calls it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub kind: ColliderKind,

    /// For a plane: points out of its solid side; up by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub normal: Option<Triple>,
    /// For a plane, whose points p have normal · p = offset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<f64>,
    /// For a sphere or box, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub center: Option<Triple>,
    /// For a sphere or capsule, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<f64>,
    /// For a capsule, the centre of one end, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Triple>,
    /// For a capsule, the centre of the other end, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Triple>,
    /// For a box, along X, Y and Z; for a heightfield, along X and Z. In m; 1 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<OneOrMany<f64>>,
    /// For a mesh or heightfield, where its own origin goes, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Triple>,
    /// For a box, mesh or heightfield, in degrees about the fixed X, Y and Z axes, in that order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<Triple>,
    /// For a mesh: multiplies its lengths.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<f64>,
    /// For a mesh: an OBJ, STL, PLY, OFF, glTF, MSH, VTK or VTU file, relative to the rig.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// For a mesh with no file, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vertices: Option<Vec<Triple>>,
    /// For a mesh with no file: triangles, as indices of vertices from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub faces: Option<Vec<[u32; 3]>>,
    /// For a mesh from a glTF file: the animation that deforms it, by name or number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clip: Option<String>,
    /// For a mesh: a .pc2 or .mdd point cache that deforms it, relative to the rig.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache: Option<String>,
    /// For a mesh with no file: all its vertices in each frame of a deformation, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames: Option<Vec<Vec<Triple>>>,
    /// Of `cache` or `frames`, in frames a second; by default an .mdd file's own, or 60.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_rate: Option<f64>,
    /// Whether a deformation starts again at its end; by default only a `clip` does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<bool>,
    /// For a heightfield: rows from −Z to +Z, each of heights from −X to +X, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heights: Option<Vec<Vec<f64>>>,

    /// Coulomb's coefficient; 0.5 by default. A contact uses the geometric mean of its two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub friction: Option<f64>,
    /// Rebound speed over impact speed. A contact uses the larger of its two.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restitution: f64,
    /// The groups that it is in; ["default"] by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<String>>,
    /// The groups that it collides with; all by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mask: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub motion: Option<Motion>,
    /// Of the program's own rigid body that it stands for, in kg. It then gives way within a frame as that would.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mass: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColliderKind {
    /// Endless, and solid behind its normal.
    #[default]
    Plane,
    Sphere,
    Box,
    /// A cylinder with round ends.
    Capsule,
    /// Triangles, with two sides and no inside.
    Mesh,
    /// A mesh over a level grid that is centred on its origin.
    Heightfield,
}

impl Collider {
    pub fn ground() -> Self {
        Self::default()
    }

    pub(crate) fn deforms(&self) -> bool {
        self.clip.is_some() || self.cache.is_some() || self.frames.is_some()
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &String> {
        self.file.iter().chain(&self.cache)
    }

    pub(crate) fn files_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.file.iter_mut().chain(&mut self.cache)
    }

    pub fn validate(&self) -> Checked {
        self.check_keys()?;
        check_name(self.name.as_deref())?;
        MASS.check("mass", self.mass)?;
        let vectors = [
            ("normal", self.normal),
            ("center", self.center),
            ("from", self.from),
            ("to", self.to),
            ("position", self.position),
            ("rotation", self.rotation),
        ];
        vectors.into_iter().try_for_each(|(key, vector)| SIGNED.check_all(key, &vector.unwrap_or_default()))?;
        if self.normal.is_some_and(|normal| normal.iter().all(|part| part.abs() < POSITIVE.0)) {
            return Err(Fault::new("normal", "has no direction; for a floor, use [0, 1, 0]"));
        }
        SIGNED.check("offset", self.offset)?;
        POSITIVE.check("radius", self.radius)?;
        POSITIVE.check("scale", self.scale)?;
        POSITIVE.check_all("size", self.size.as_ref().map_or(&[], OneOrMany::as_slice))?;
        NOT_NEGATIVE.check("friction", self.friction)?;
        FRACTION.check("restitution", self.restitution)?;
        self.check_triangles()?;
        self.check_deformation()?;
        self.heights.as_deref().map_or(Ok(()), check_heights)?;
        self.motion.iter().try_for_each(|motion| motion.validate().map_err(|fault| fault.under("motion")))
    }

    fn check_keys(&self) -> Checked {
        use ColliderKind::{Box, Capsule, Heightfield, Mesh, Plane, Sphere};
        let keys: [(&str, bool, &[ColliderKind]); 18] = [
            ("mass", self.mass.is_some(), &[Sphere, Box, Capsule, Mesh]),
            ("normal", self.normal.is_some(), &[Plane]),
            ("offset", self.offset.is_some(), &[Plane]),
            ("center", self.center.is_some(), &[Sphere, Box]),
            ("radius", self.radius.is_some(), &[Sphere, Capsule]),
            ("from", self.from.is_some(), &[Capsule]),
            ("to", self.to.is_some(), &[Capsule]),
            ("size", self.size.is_some(), &[Box, Heightfield]),
            ("position", self.position.is_some(), &[Mesh, Heightfield]),
            ("rotation", self.rotation.is_some(), &[Box, Mesh, Heightfield]),
            ("scale", self.scale.is_some(), &[Mesh]),
            ("file", self.file.is_some(), &[Mesh]),
            ("vertices", self.vertices.is_some(), &[Mesh]),
            ("faces", self.faces.is_some(), &[Mesh]),
            ("clip", self.clip.is_some(), &[Mesh]),
            ("cache", self.cache.is_some(), &[Mesh]),
            ("frames", self.frames.is_some(), &[Mesh]),
            ("heights", self.heights.is_some(), &[Heightfield]),
        ];
        check_keys_fit_kind("collider", self.kind, &keys)?;
        let needed: &[&str] = match self.kind {
            Plane | Box => &[],
            Sphere => &["radius"],
            Capsule => &["from", "to", "radius"],
            Heightfield => &["heights"],
            Mesh if self.vertices.is_none() && self.faces.is_none() => &["file"],
            Mesh if self.file.is_some() => {
                return Err(Fault::new("file", "stands in place of `vertices` and `faces`; give one or the other"));
            }
            Mesh => &["vertices", "faces"],
        };
        let missing = keys.iter().find(|(key, given, _)| !given && needed.contains(key));
        missing.map_or(Ok(()), |(key, ..)| Err(Fault::new("", format!("missing key `{key}`, which this type needs"))))
    }

    fn check_deformation(&self) -> Checked {
        POSITIVE.check("frame_rate", self.frame_rate)?;
        let sources = [self.clip.is_some(), self.cache.is_some(), self.frames.is_some()];
        let faults = [
            (sources.iter().filter(|&&given| given).count() > 1, "", "give only one of `clip`, `cache` and `frames`"),
            (self.clip.is_some() && self.file.is_none(), "clip", "needs a glTF `file`"),
            (self.frames.is_some() && self.file.is_some(), "frames", "needs `vertices` in place of `file`"),
            (self.frames.as_ref().is_some_and(Vec::is_empty), "frames", "needs at least one frame"),
            (self.frame_rate.is_some() && !sources[1] && !sources[2], "frame_rate", "needs a `cache` or `frames`"),
            (self.repeat.is_some() && !self.deforms(), "repeat", "needs a `clip`, a `cache` or `frames`"),
        ];
        if let Some(&(_, key, cause)) = faults.iter().find(|fault| fault.0) {
            return Err(Fault::new(key, cause));
        }
        let count = self.vertices.as_ref().map_or(0, Vec::len);
        let check = |frame: &Vec<Triple>| match frame.len() {
            length if length != count => {
                Err(Fault::new("", format!("has {length} points, but there are {count} vertices")))
            }
            _ => SIGNED.check_all("", frame.as_flattened()),
        };
        try_each("frames", self.frames.as_deref().unwrap_or_default(), check).map(drop)
    }

    fn check_triangles(&self) -> Checked {
        let vertices = self.vertices.as_deref().unwrap_or_default();
        try_each("vertices", vertices, |vertex| SIGNED.check_all("", vertex))?;
        let check = |face: &[u32; 3]| match face.iter().find(|&&corner| corner as usize >= vertices.len()) {
            Some(corner) => {
                Err(Fault::new("", format!("there is no vertex {corner}: there are {}, from 0", vertices.len())))
            }
            None => Ok(()),
        };
        try_each("faces", self.faces.as_deref().unwrap_or_default(), check).map(drop)
    }
}

fn check_heights(rows: &[Vec<f64>]) -> Checked {
    if rows.len() < 2 || rows[0].len() < 2 {
        return Err(Fault::new("heights", "needs at least two rows of two numbers, such as [[0, 0], [0, 1]]"));
    }
    let check = |row: &Vec<f64>| match (row.len(), rows[0].len()) {
        (length, first) if length != first => {
            Err(Fault::new("", format!("has {length} numbers, but the first row has {first}")))
        }
        _ => SIGNED.check_all("", row),
    };
    try_each("heights", rows, check).map(drop)
}
