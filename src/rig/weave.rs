//! The material of a sheet's triangles, written out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::{FACTOR, NOT_NEGATIVE, SIGNED, STIFFNESS};
use super::{NodeRef, is_default};
use crate::error::{Checked, Fault};

/// Triangles of one fabric, at rest as their nodes are placed. Their stiffness does not depend on how their edges run.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a weave, such as {\"faces\": [[0, 1, 2]], \"shear\": 10}")]
#[schemars(rename = "Weave")]
pub struct Weave<N = NodeRef> {
    pub faces: Vec<[N; 3]>,
    /// For each face: the angle from its first edge to the weft, turning toward its third node, in degrees. By default, 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub grain: Vec<f64>,
    /// For each face: what multiplies all its stiffnesses. By default, 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub firmness: Vec<f64>,
    /// Along the warp and the weft: force per width per strain, in N/m. Without it, they are rigid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stretch: Option<[f64; 2]>,
    /// The most of that which they have when they are pushed, in N/m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compression: Option<f64>,
    /// In N/m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shear: f64,
    /// Flexural rigidity, in N·m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bending: f64,
    /// The damping ratio of a face's own vibration in its plane.
    #[serde(default, skip_serializing_if = "is_default")]
    pub damping_ratio: f64,
}

impl<N> Weave<N> {
    /// The same material, on these faces.
    pub fn on<M>(&self, faces: Vec<[M; 3]>) -> Weave<M> {
        let Self { stretch, compression, shear, bending, damping_ratio, .. } = *self;
        let (grain, firmness) = (self.grain.clone(), self.firmness.clone());
        Weave { faces, grain, firmness, stretch, compression, shear, bending, damping_ratio }
    }

    pub fn validate(&self) -> Checked {
        for (key, noun, count) in
            [("grain", "an angle", self.grain.len()), ("firmness", "a factor", self.firmness.len())]
        {
            let faces = self.faces.len();
            if count != 0 && count != faces {
                return Err(Fault::new(key, format!("needs {noun} for each of the {faces} faces, but has {count}")));
            }
        }
        FACTOR.check_all("firmness", &self.firmness)?;
        SIGNED.check_all("grain", &self.grain)?;
        STIFFNESS.check_all("stretch", &self.stretch.unwrap_or_default())?;
        STIFFNESS.check("compression", self.compression)?;
        STIFFNESS.check("shear", self.shear)?;
        STIFFNESS.check("bending", self.bending)?;
        NOT_NEGATIVE.check("damping_ratio", self.damping_ratio)
    }
}
