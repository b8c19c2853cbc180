//! Where an emitter's particles start, and how each looks through its life.

use super::{Collider, openings};
use crate::engine::Filter;
use crate::engine::smoke::{Grid, Smoke};
use crate::error::{Checked, Fault};
use crate::geometry::{Bounds, Mesh, Pose, Rng, Shape, Vector, area_normal, axes_toward};
use crate::import::Location;
use crate::rig::{self, Origin};

/// A mesh's inside is found at this many points along its longest side.
const GRAINS: f64 = 48.0;

#[derive(Clone, Debug)]
pub struct Emitter {
    /// As it would be written with no other file.
    pub written: rig::Emitter,
    source: Source,
    pose: Pose,
    /// What was repaired.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
enum Source {
    /// Of this radius, in m.
    Sphere(f64),
    /// With the running total of its triangles' areas.
    Surface(Mesh, Vec<f64>),
    /// The centres of boxes of this size.
    Grains(Vec<Vector>, Vector),
}

/// How a particle starts: in m, m/s and s.
pub struct Birth {
    pub position: Vector,
    pub velocity: Vector,
    pub lifetime: f64,
}

impl Emitter {
    /// `folder` is what its shape's file is relative to.
    pub fn expand(emitter: &rig::Emitter, folder: &Location) -> Checked<Self> {
        let (written, moved) = (emitter.clone(), Pose::from(emitter.position));
        let Some(shape) = &emitter.shape else {
            return Ok(Self { written, source: Source::Sphere(0.0), pose: moved, warnings: Vec::new() });
        };
        let collider = Collider::expand(shape, folder).map_err(|fault| fault.under("shape"))?;
        let surface = |mesh: Mesh| Source::Surface(mesh.clone(), mesh.running_areas().collect());
        let source = match (collider.shape, emitter.from) {
            (Shape::Box { size }, Origin::Volume) => Source::Grains(vec![Vector::zeros()], size),
            (Shape::Box { size }, Origin::Surface) => surface(Mesh::cuboid(size)),
            (Shape::Mesh(mesh), Origin::Surface) => surface((*mesh).clone()),
            (Shape::Mesh(mesh), Origin::Volume) => {
                let spacing = mesh.bounds().size().max() / GRAINS;
                let corner = mesh.bounds().low.add_scalar(0.5 * spacing);
                let grain = |place: [i32; 3]| corner + Vector::from(place.map(f64::from)) * spacing;
                let grains: Vec<Vector> = mesh.grid_inside(corner, spacing).into_keys().map(grain).collect();
                if mesh.open_edges() > 0 && openings::volume_if_solid(&mesh).is_none() || grains.is_empty() {
                    return Err(Fault::new(
                        "from",
                        "is \"volume\", and the mesh has large holes or no inside; close it, or use \"surface\"",
                    ));
                }
                Source::Grains(grains, Vector::repeat(spacing))
            }
            _ => Source::Sphere(shape.radius.unwrap_or(0.0)),
        };
        let written = rig::Emitter { shape: Some(collider.written), ..written };
        Ok(Self { written, source, pose: moved * collider.pose, warnings: collider.warnings })
    }

    /// They are in the default group.
    pub fn filter(&self) -> Filter {
        Filter { groups: 1, mask: if self.written.collides { u64::MAX } else { 0 }, outfit: None }
    }

    pub fn smoke(&self) -> Option<Smoke> {
        let smoke @ rig::Smoke { heat, cooling, swirl, size, resolution, .. } = self.written.smoke?;
        let half = Vector::from(size) * 0.5;
        let center = Vector::from(self.written.position) + Vector::from(smoke.center());
        let grid = Grid::new(Bounds { low: center - half, high: center + half }, resolution);
        Some(Smoke { grid, heat, cooling, swirl, filter: self.filter() })
    }

    /// Of the particle that has this many before it.
    pub fn birth(&self, serial: u64) -> Birth {
        let (own, mut rng) = (&self.written, Rng::new(self.written.seed, 2 * serial));
        let (point, outward) = match &self.source {
            Source::Sphere(radius) => {
                let (way, depth) = (rng.direction(-1.0), libm::cbrt(rng.share()));
                (way * (radius * if own.from == Origin::Surface { 1.0 } else { depth }), way)
            }
            Source::Surface(mesh, areas) => {
                let corners = mesh.triangles[rng.pick(areas)].map(|corner| mesh.vertices[corner as usize]);
                (rng.in_triangle(corners), area_normal(corners))
            }
            Source::Grains(centers, size) => {
                let center = centers[(rng.share() * centers.len() as f64) as usize];
                (center + size.map(|side| side * (rng.share() - 0.5)), Vector::y())
            }
        };
        let usual = if own.from == Origin::Surface { self.pose * outward } else { Vector::y() };
        let way = axes_toward(own.direction.map_or(usual, Vector::from), Vector::zeros())
            * rng.direction(libm::cos(own.spread.to_radians()));
        let position = self.pose.transform_point(&point.into()).coords;
        Birth { position, velocity: way * rng.between(own.speed.ends()), lifetime: rng.between(own.lifetime.ends()) }
    }

    /// A particle's size in m, its rotation in degrees and its colour, at an age in s and a share of its life.
    pub fn look(&self, serial: u64, age: f64, lived: f64) -> (f64, f64, [f64; 4]) {
        let (own, mut rng) = (&self.written, Rng::new(self.written.seed, 2 * serial + 1));
        let over_life = |count: usize, value: &dyn Fn(usize) -> f64| {
            let place = lived.clamp(0.0, 1.0) * (count - 1) as f64;
            value(place as usize) * (1.0 - place.fract()) + value(place.ceil() as usize) * place.fract()
        };
        let size = rng.between(own.size.ends()) * over_life(own.growth.len(), &|index| own.growth[index]);
        let rotation = rng.between(own.rotation.ends()) + rng.between(own.spin.ends()) * age;
        (size, rotation, [0, 1, 2, 3].map(|part| over_life(own.colors.len(), &|index| own.colors[index][part])))
    }
}
