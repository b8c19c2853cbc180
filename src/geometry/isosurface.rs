//! The surface around a cloud of particles.
//!
//! It is where a point is one radius from the mean of the particles near it (Zhu and Bridson 2005). That is sampled on a grid, a tile
//! at a time and only where there are particles, and meshed by surface nets (Gibson 1998).

use std::collections::HashMap;

use super::{Mesh, Ray, Vector};

/// In spacings: the radius of a ball that has a particle's volume, how far a particle counts toward the mean, and a cell's side.
const RADIUS: f64 = 0.62;
const REACH: f64 = 2.0;
const CELL: f64 = 2.0 / 3.0;

/// It stops short of a wall by this many spacings, so that the triangles between its vertices do too.
const WALL_GAP: f64 = 0.1;

/// A tile has the edges that start at this many points along each axis. It samples one more point on each side.
const TILE: i64 = 12;
const SAMPLES: i64 = TILE + 2;

/// A point of the grid, or the cell that starts at it.
type Place = nalgebra::Vector3<i64>;

/// Closed, and wound anticlockwise from outside. `spacing` is the side of a particle's cube. Each vertex is kept on its nearest
/// particle's side of any `wall`, which gives how far a ray goes before it meets one, if that is within a reach.
pub fn isosurface(particles: &[Vector], spacing: f64, wall: impl Fn(Ray, f64) -> Option<f64>) -> Mesh {
    let (side, reach) = (CELL * spacing, REACH / CELL);
    let in_cells = |particle: usize| (particles[particle] / side).map(|part| part.clamp(-1e15, 1e15));
    let tile_of = |point: Vector| point.map(|part| (part.floor() as i64).div_euclid(TILE));
    let mut members = Vec::<([i64; 3], usize)>::new();
    for particle in 0..particles.len() {
        let [low, high] = [-1.0, 1.0].map(|way| tile_of(in_cells(particle).add_scalar(way * (reach + 1.0))));
        members.extend(places(low, high).map(|tile| (tile.into(), particle)));
    }
    members.sort_unstable();

    let (mut net, mut tile) = (Net::default(), Tile::default());
    for members in members.chunk_by(|a, b| a.0 == b.0) {
        tile.sample(Place::from(members[0].0) * TILE, members.iter().map(|member| in_cells(member.1)));
        net.add(&tile);
    }
    for (vertex, particle) in net.mesh.vertices.iter_mut().zip(net.particles) {
        let (way, gap) = ((*vertex - particle) * side, WALL_GAP * spacing);
        let ray = way.try_normalize(0.0).map(|direction| Ray { origin: particle * side, direction });
        let stop = ray.and_then(|ray| Some(ray.at((wall(ray, way.norm() + gap)? - gap).max(0.0))));
        *vertex = stop.unwrap_or(*vertex * side);
    }
    net.mesh
}

/// From one corner of a box to the other, both included.
fn places(low: Place, high: Place) -> impl Iterator<Item = Place> {
    (low.z..=high.z)
        .flat_map(move |z| (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| Place::new(x, y, z))))
}

/// Of the particles' weights, and of the ways to them times those.
#[derive(Clone, Copy, Default)]
struct Sum {
    weight: f64,
    way: Vector,
    /// The particle that has the most weight, and that weight.
    nearest: Vector,
    most_weight: f64,
}

/// Lengths are in cells.
#[derive(Default)]
struct Tile {
    /// Its first point, which is one beyond its first sample.
    first: Place,
    /// At each sample.
    sums: Vec<Sum>,
    /// How far outside the surface each is.
    heights: Vec<f64>,
}

impl Tile {
    fn index(&self, point: Place) -> usize {
        let own = (point - self.first).add_scalar(1);
        (own.x + SAMPLES * (own.y + SAMPLES * own.z)) as usize
    }

    fn height(&self, point: Place) -> f64 {
        self.heights[self.index(point)]
    }

    fn sample(&mut self, first: Place, particles: impl Iterator<Item = Vector>) {
        let reach = REACH / CELL;
        self.first = first;
        self.sums.clear();
        self.sums.resize(SAMPLES.pow(3) as usize, Default::default());
        for particle in particles {
            let low = particle.map(|part| (part - reach).ceil() as i64).sup(&first.add_scalar(-1));
            let high = particle.map(|part| (part + reach).floor() as i64).inf(&first.add_scalar(TILE));
            places(low, high).for_each(|point| {
                let way = particle - point.cast();
                let weight = super::cube((1.0 - way.norm_squared() / (reach * reach)).max(0.0));
                let index = self.index(point);
                let sum = &mut self.sums[index];
                sum.weight += weight;
                sum.way += way * weight;
                if weight > sum.most_weight {
                    (sum.nearest, sum.most_weight) = (particle, weight);
                }
            });
        }
        let height =
            |&Sum { weight, way, .. }: &Sum| (if weight > 0.0 { way.norm() / weight } else { reach }) - RADIUS / CELL;
        self.heights.clear();
        self.heights.extend(self.sums.iter().map(height));
    }

    /// How far along the edge from a point the surface crosses it, if it does.
    fn crossing(&self, point: Place, axis: usize) -> Option<f64> {
        let (here, there) = (self.height(point), self.height(point + Place::ith(axis, 1)));
        ((here < 0.0) != (there < 0.0)).then(|| here / (here - there))
    }

    /// The mean of where the surface crosses a cell's edges, of which there must be some.
    fn vertex(&self, cell: Place) -> Vector {
        let (mut sum, mut count) = (Vector::zeros(), 0.0);
        for axis in 0..3 {
            for point in places(cell, cell.add_scalar(1) - Place::ith(axis, 1)) {
                if let Some(along) = self.crossing(point, axis) {
                    sum += point.cast() + Vector::ith(axis, along);
                    count += 1.0;
                }
            }
        }
        sum / count
    }

    /// The nearest to a point of a cell, of the particles that are nearest to its corners.
    fn nearest_particle(&self, cell: Place, point: Vector) -> Vector {
        let sums = places(cell, cell.add_scalar(1)).map(|corner| &self.sums[self.index(corner)]);
        let particles = sums.filter(|sum| sum.most_weight > 0.0).map(|sum| sum.nearest);
        particles.min_by(|a, b| (a - point).norm_squared().total_cmp(&(b - point).norm_squared())).unwrap_or(point)
    }
}

#[derive(Default)]
struct Net {
    mesh: Mesh,
    /// The nearest to each of its vertices.
    particles: Vec<Vector>,
    /// Of each cell that has one.
    vertices: HashMap<Place, u32>,
}

impl Net {
    /// Each edge that the surface crosses gives a quadrilateral, between the four cells around it.
    fn add(&mut self, tile: &Tile) {
        places(tile.first, tile.first.add_scalar(TILE - 1)).for_each(|point| {
            for axis in (0..3).filter(|&axis| tile.crossing(point, axis).is_some()) {
                let [u, v] = [1, 2].map(|next| Place::ith((axis + next) % 3, 1));
                let [a, b, c, d] = [point - u - v, point - v, point, point - u].map(|cell| self.vertex(tile, cell));
                let faces_along = tile.height(point) < 0.0;
                self.mesh.triangles.extend(if faces_along { [[a, b, c], [a, c, d]] } else { [[a, c, b], [a, d, c]] });
            }
        });
    }

    fn vertex(&mut self, tile: &Tile, cell: Place) -> u32 {
        *self.vertices.entry(cell).or_insert_with(|| {
            let vertex = tile.vertex(cell);
            self.particles.push(tile.nearest_particle(cell, vertex));
            self.mesh.vertices.push(vertex);
            self.mesh.vertices.len() as u32 - 1
        })
    }
}
