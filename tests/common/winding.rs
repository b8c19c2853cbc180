//! Whether a point is inside a body's visible surface, by nothing of Sinew's own contact.

use std::f64::consts::TAU;

use sinew::Body;
use sinew::nalgebra::Point3;

pub fn triangles(body: Body) -> Vec<[Point3<f64>; 3]> {
    let of_skin = |skin: sinew::Skin| {
        Vec::from_iter(skin.triangles.iter().map(|own| own.map(|corner| skin.vertices[corner as usize])))
    };
    body.skins().into_iter().flat_map(of_skin).collect()
}

/// By the triangles' solid angles (Van Oosterom and Strackee 1983).
pub fn is_inside(point: Point3<f64>, triangles: &[[Point3<f64>; 3]]) -> bool {
    let half_angle = |corners: &[Point3<f64>; 3]| {
        let [a, b, c] = corners.map(|corner| (corner - point).normalize());
        a.dot(&b.cross(&c)).atan2(1.0 + a.dot(&b) + b.dot(&c) + c.dot(&a))
    };
    triangles.iter().map(half_angle).sum::<f64>() / TAU > 0.5
}
