//! Measures of a body's visible surface.

use sinew::nalgebra::Point3;
use sinew::{Body, World};

use super::winding::{is_inside, triangles};

pub fn vertices(body: Body) -> Vec<Point3<f64>> {
    body.skins().into_iter().flat_map(|skin| skin.vertices).collect()
}

/// Of the free nodes of one body, in another.
pub fn share_inside(world: &World, garment: &str, wearer: &str) -> f64 {
    let skin = triangles(super::body(world, wearer));
    let free = Vec::from_iter(super::body(world, garment).nodes().filter(|node| !node.is_pinned()));
    free.iter().filter(|node| is_inside(node.position(), &skin)).count() as f64 / free.len() as f64
}

/// The RMS of how much longer than at rest a body's links are. One that is shorter counts as not stretched.
pub fn rms_stretch(body: Body) -> f64 {
    (body.links().map(|link| link.strain().max(0.0).powi(2)).sum::<f64>() / body.links().len() as f64).sqrt()
}
