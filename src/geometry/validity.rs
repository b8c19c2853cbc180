//! Whether some points can carry an angle or hold a gas.

use super::{Mesh, Vector};

/// A line or a lever that is shorter than this has no direction, in m.
pub const SHORTEST: f64 = 1e-6;

/// Of three points, at the second; or of four, about the line through the middle two.
pub fn has_an_angle(points: &[Vector]) -> bool {
    match *points {
        [a, b, c] => (a - b).norm().min((c - b).norm()) >= SHORTEST,
        [a, b, c, d] => (c - b)
            .try_normalize(SHORTEST)
            .is_some_and(|axis| axis.cross(&(a - b)).norm().min(axis.cross(&(d - c)).norm()) >= SHORTEST),
        _ => false,
    }
}

/// These faces, wound anticlockwise from outside. `None` unless they enclose a volume.
pub fn wound_outward(faces: &[[u32; 3]], position: impl Fn(u32) -> Vector) -> Option<Vec<[u32; 3]>> {
    let corners = super::in_order(faces.as_flattened().to_vec());
    let local = |node: u32| corners.partition_point(|&corner| corner < node) as u32;
    let triangles = faces.iter().map(|face| face.map(local)).collect();
    let mut surface = Mesh { vertices: corners.iter().map(|&node| position(node)).collect(), triangles };
    if faces.is_empty() || faces.iter().any(|&[a, b, c]| a == b || b == c || c == a) {
        return None;
    }
    surface.orient();
    let is_closed = surface.open_edges() == 0 && surface.volume() > SHORTEST.powi(3);
    is_closed.then(|| surface.triangles.iter().map(|face| face.map(|corner| corners[corner as usize])).collect())
}
