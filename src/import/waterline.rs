//! How deep a hull floats, so that a boat starts at rest.

use crate::geometry::{Mesh, Vector, area_normal, cube};
use crate::rig::{Body, NodeRef};

const BISECTIONS: usize = 30;

/// The mean over a triangle of its depth under water, given that of each corner in m. What is above counts as 0.
fn mean_depth(mut depths: [f64; 3]) -> f64 {
    depths.sort_by(f64::total_cmp);
    let [least, middle, most] = depths;
    let mean = (least + middle + most) / 3.0;
    if most <= 0.0 {
        0.0
    } else if middle <= 0.0 {
        cube(most) / (3.0 * (most - middle) * (most - least))
    } else if least < 0.0 {
        mean - cube(least) / (3.0 * (middle - least) * (most - least))
    } else {
        mean
    }
}

/// By the divergence theorem, in m³.
fn volume_below(hull: &Mesh, level: f64) -> f64 {
    let column = |corners: [Vector; 3]| 0.5 * area_normal(corners).y * mean_depth(corners.map(|at| level - at.y));
    let each = hull.triangles.iter().map(|face| column(face.map(|corner| hull.vertices[corner as usize])));
    each.sum::<f64>().abs()
}

/// The height at which a vehicle's faces displace its mass of a liquid, whose density is in kg/m³. `None` if they never do.
pub fn of(vehicle: &Body, density: f64) -> Option<f64> {
    let index = |corner: &NodeRef| if let &NodeRef::Index(index) = corner { Some(index) } else { None };
    let triangle = |[a, b, c]: &[NodeRef; 3]| Some([index(a)?, index(b)?, index(c)?]);
    let vertices = Vec::from_iter(vehicle.nodes.iter().map(|node| Vector::from(node.position)));
    let top = vertices.iter().map(|vertex| vertex.y).fold(0.0, f64::max);
    let mut hull = Mesh { vertices, triangles: vehicle.faces.iter().filter_map(triangle).collect() };
    hull.orient();

    let needed = vehicle.nodes.iter().map(|node| node.mass).sum::<f64>() / density;
    let (mut sinks, mut floats) = (0.0, top);
    for _ in 0..BISECTIONS {
        let level = 0.5 * (sinks + floats);
        if volume_below(&hull, level) < needed { sinks = level } else { floats = level }
    }
    (floats < top).then_some(floats)
}
