//! Marks the cells that colliders and bodies fill.

use super::grid::Grid;
use crate::engine::collision::{CollisionMesh, Feature};
use crate::engine::{Filter, Simulation, Vector};
use crate::geometry::{Bounds, closest};

/// A face fills the cells whose centres are within this many cells of it, which leaves no way through. A link or a ball is too
/// thin to stop the air unless it holds a centre.
const SEALING: f64 = 0.5;

/// Gives each such cell its velocity, in m/s, as they are after a frame.
pub fn mark(grid: &Grid, simulation: &Simulation, filter: Filter, cells: &mut [Option<[f32; 3]>]) {
    cells.fill(None);
    for collider in simulation.colliders.iter().filter(|collider| collider.filter.admits(filter)) {
        let velocity = |point: Vector| collider.velocity_at(&collider.pose, point);
        let bounds = collider.posed().map_or(Bounds::EVERYTHING, |posed| *posed.bvh.bounds());
        if collider.is_solid() {
            grid.each_within(&bounds, |cell, center| {
                if collider.distance(&collider.pose, center).is_some_and(|(distance, _)| distance < 0.0) {
                    cells[cell] = Some(velocity(center).cast().into());
                }
            });
        }
        // A box may be thinner than a cell.
        collider.faces_where(&|part| part.overlaps(&grid.bounds()), |corners| {
            fill(grid, corners, corners.map(velocity), SEALING * grid.side, cells);
        });
    }
    for component in &simulation.components {
        for body in component.system.bodies.iter().filter(|body| body.filter.admits(filter)) {
            let Some(mesh) = body.mesh.as_deref() else { continue };
            for feature in mesh.surfaces() {
                let nodes = nodes_of(mesh, feature).map(|node| body.nodes.start + node);
                let least = if feature.loose { 0.0 } else { SEALING * grid.side };
                let (corners, velocities) =
                    (nodes.map(|node| component.position(node)), nodes.map(|node| component.velocity(node)));
                fill(grid, corners, velocities, least.max(feature.radius.into()), cells);
            }
        }
    }
}

fn nodes_of(mesh: &CollisionMesh, feature: &Feature) -> [usize; 3] {
    feature.points.map(|point| mesh.nodes[point as usize] as usize)
}

/// Marks those within `radius` of a triangle, in m.
fn fill(grid: &Grid, corners: [Vector; 3], velocities: [Vector; 3], radius: f64, cells: &mut [Option<[f32; 3]>]) {
    grid.each_within(&Bounds::around(corners).padded(radius), |cell, center| {
        let weights = closest::on_triangle(center, corners);
        if (center - closest::blend(corners, weights)).norm() <= radius {
            cells[cell] = Some(closest::blend(velocities, weights).cast().into());
        }
    });
}
