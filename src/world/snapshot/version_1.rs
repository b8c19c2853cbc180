//! Where version 1 of the format differs from the present one. These types never change.

use std::sync::Arc;

use serde::Deserialize;

use crate::appearance::{Appearance, Picture};
use crate::import::Object;
use crate::shapes::{self, Seats};

#[derive(Deserialize)]
pub struct Cover {
    seats: Seats,
    triangles: Vec<[u32; 3]>,
    uvs: Vec<[[f32; 2]; 3]>,
    texture: Option<Vec<u8>>,
    unit: f64,
    z_up: bool,
    /// For a file whose faces share no vertices: the first at each place. Otherwise empty.
    distinct: Vec<u32>,
}

impl From<Cover> for shapes::Cover {
    fn from(Cover { seats, triangles, uvs, texture, unit, z_up, distinct }: Cover) -> Self {
        let mut appearance = Appearance::of_uvs(uvs);
        if let Some(picture) = texture.as_deref().and_then(Picture::new) {
            appearance.cover_with(picture, triangles.len());
        }
        let objects = (!distinct.is_empty()).then(|| Object::new("", distinct)).into_iter().collect();
        Self { seats, triangles, appearance: Arc::new(appearance), unit, z_up, objects }
    }
}
