//! How much thicker a skeleton is to a liquid than its bones, so that it floats as a body of flesh would.

use crate::engine::Vector;
use crate::engine::collision::CollisionMesh;
use crate::geometry::{Bounds, closest, cube};

/// The box around it is sampled at about this many points.
const SAMPLES: f64 = 50_000.0;

/// What must be added to each radius for it to fill `volume`, in m and m³. It is no more than the largest of those.
pub fn padding(mesh: &CollisionMesh, volume: f64) -> f64 {
    let bounds = Bounds::around(mesh.rest.iter().copied()).padded(2.0 * mesh.radius);
    let side = libm::cbrt(bounds.size().product() / SAMPLES).max(bounds.size().max() / SAMPLES);
    let [across, high, deep] = bounds.size().data.0[0].map(|length| (length / side).ceil() as usize);
    let distance = |index: usize| {
        let cell =
            Vector::new((index % across) as f64, (index / across % high) as f64, (index / (across * high)) as f64);
        let point = bounds.low + cell.add_scalar(0.5) * side;
        let gaps = mesh.surfaces().map(|feature| {
            let corners = feature.points.map(|point| mesh.rest[point as usize]);
            closest::distance_to_triangle(point, corners) - f64::from(feature.radius)
        });
        gaps.fold(mesh.radius, f64::min)
    };
    let mut distances = Vec::from_iter((0..across * high * deep).map(distance));
    distances.sort_unstable_by(f64::total_cmp);
    distances.get((volume / cube(side)) as usize).map_or(mesh.radius, |distance| distance.max(0.0))
}
