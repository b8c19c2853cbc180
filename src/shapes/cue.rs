//! A cue of the script, with what it adds made ready.

use std::sync::Arc;

use super::{Body, Collider, Wardrobe};
use crate::error::{Checked, try_each};
use crate::geometry::Vector;
use crate::import::Location;
use crate::rig;

#[derive(Clone, Debug)]
pub struct Cue {
    /// Without its bodies and colliders.
    pub written: rig::Cue,
    /// Its place in the rig's script.
    pub index: usize,
    pub bodies: Vec<Arc<Body>>,
    pub colliders: Vec<Arc<Collider>>,
}

impl Cue {
    /// `folder` is what its files are relative to, and `gravity` is the rig's.
    pub fn expand(
        cue: &rig::Cue,
        index: usize,
        gravity: Vector,
        folder: &Location,
        wardrobe: &mut Wardrobe,
    ) -> Checked<Self> {
        let body =
            |body: &rig::Body| Body::expand(body, body.name.clone().unwrap_or_default(), gravity, folder, wardrobe);
        Ok(Self {
            bodies: try_each("bodies", &cue.bodies, body)?.into_iter().map(Arc::new).collect(),
            colliders: try_each("colliders", &cue.colliders, |collider| {
                Collider::expand(collider, folder).map(Arc::new)
            })?,
            written: rig::Cue { bodies: Vec::new(), colliders: Vec::new(), ..cue.clone() },
            index,
        })
    }

    pub fn spelled_out(&self) -> rig::Cue {
        let colliders = self.colliders.iter().map(|collider| collider.written.clone()).collect();
        rig::Cue {
            bodies: self.bodies.iter().map(|body| body.spelled_out()).collect(),
            colliders,
            ..self.written.clone()
        }
    }
}
