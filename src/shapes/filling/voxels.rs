//! The cells of a grid that stand for a mesh. Lengths are in cells.

use std::collections::{BTreeMap, BTreeSet};

use crate::geometry::{Cell, DisjointSets, Mesh, Moments, Vector, Winding, area_normal, cube, unordered};

/// A cell is sampled at this many points along each side.
const SAMPLES: i32 = 3;

/// A cell that is less full than the first of these is left out if it is beside one that is fuller than the second, whose nodes
/// are then drawn out over it.
const FULL_ENOUGH: f64 = 0.4;
const NEARLY_WHOLE: f64 = 0.85;

/// A vertex that is this far beyond the cell of its place is seated in a neighbour, if that suits it better.
const WELL_BEYOND: f64 = 0.25;

/// In the grid: a cell's place, which is also that of its lowest corner.
pub type Place = [i32; 3];

fn offset(place: Place, corner: usize) -> Place {
    [0, 1, 2].map(|axis| place[axis] + (corner >> axis & 1) as i32)
}

/// The places that are within one of this along every axis.
fn around([x, y, z]: Place) -> impl Iterator<Item = Place> {
    (x - 1..=x + 1).flat_map(move |x| (y - 1..=y + 1).flat_map(move |y| (z - 1..=z + 1).map(move |z| [x, y, z])))
}

/// The place that is through one of the [`Mesh::CUBOID_SIDES`].
fn beyond(mut place: Place, side: usize) -> Place {
    place[side / 2] += if side.is_multiple_of(2) { -1 } else { 1 };
    place
}

fn point(place: Place) -> Vector {
    Vector::from(place.map(f64::from))
}

/// In a grid that has these `counts` of cells.
pub fn place_of(point: Vector, counts: Vector) -> Place {
    point.zip_map(&counts, |part, count| part.floor().clamp(0.0, count - 1.0) as i32).into()
}

pub struct Lattice {
    /// Each cell's, with its index.
    places: BTreeMap<Place, u32>,
    pub cells: Vec<[u32; 8]>,
    pub nodes: Vec<Vector>,
    /// Each anticlockwise from outside.
    pub squares: Vec<[u32; 4]>,
    /// Of the samples that are inside.
    pub moments: Moments,
    /// The volume that the mesh counts more than once, where its pieces pass through each other.
    pub overlap: f64,
}

impl Lattice {
    pub fn inside(surface: &Mesh, winding: &Winding, counts: Vector) -> Self {
        let step = f64::from(SAMPLES).recip();
        let samples = surface.grid_inside(Vector::repeat(0.5 * step), step);
        let crossed = Crossed::by(surface, counts);
        let mut shares: BTreeMap<Place, f64> = crossed.cells.iter().map(|&place| (place, 0.0)).collect();
        for sample in samples.keys() {
            *shares.entry(sample.map(|index| index.div_euclid(SAMPLES))).or_default() += cube(step);
        }
        // All the cells of a thin part are kept, with whatever joins it to the rest, so that they meet face to face.
        let is_whole = |place: Place| shares.get(&place).is_some_and(|&share| share > NEARLY_WHOLE);
        let thin: BTreeSet<Place> = shares.keys().copied().filter(|&place| !around(place).any(is_whole)).collect();
        let joins_thin = |place: Place| around(place).any(|other| thin.contains(&other));
        let kept = shares.iter().filter(|&(&place, &share)| share > FULL_ENOUGH || joins_thin(place));
        let kept: BTreeSet<Place> = kept.map(|(&place, _)| place).collect();

        // Cells share nodes only through faces that the material crosses, so an ear is not welded to the back that it is near.
        let is_joined = |place: Place, side: usize| {
            let other = beyond(place, side);
            let middle = (point(place) + point(other)).add_scalar(1.0) * 0.5;
            let is_crossed = || crossed.faces.contains(&unordered([place, other])) || winding.at(middle).abs() > 0.5;
            kept.contains(&other) && (is_whole(place) && is_whole(other) || is_crossed())
        };
        let holds_any = |place: &Place| shares[place] > 0.0 || (0..6).any(|side| is_joined(*place, side));
        let places: BTreeMap<Place, u32> = kept.iter().copied().filter(holds_any).zip(0..).collect();
        let (mut shared, mut squares) = (DisjointSets::default(), Vec::new());
        shared.reset(8 * places.len());
        for (&place, &cell) in &places {
            for (side, square) in Mesh::CUBOID_SIDES.into_iter().enumerate() {
                if is_joined(place, side) {
                    let other = places[&beyond(place, side)];
                    square
                        .into_iter()
                        .for_each(|corner| _ = shared.join(8 * cell + corner, 8 * other + (corner ^ 1 << (side / 2))));
                } else {
                    squares.push((cell as usize, square));
                }
            }
        }
        let mut corners_of = |(&place, &cell): (&Place, &u32)| -> [(Place, u32); 8] {
            std::array::from_fn(|corner| (offset(place, corner), shared.first(8 * cell + corner as u32)))
        };
        let cells: Vec<_> = places.iter().map(&mut corners_of).collect();
        let numbers: BTreeMap<_, u32> =
            BTreeSet::from_iter(cells.as_flattened()).into_iter().copied().zip(0..).collect();
        let cells: Vec<[u32; 8]> = cells.iter().map(|cell| cell.map(|corner| numbers[&corner])).collect();
        let squares =
            squares.into_iter().map(|(cell, square)| square.map(|corner| cells[cell][corner as usize])).collect();
        Self {
            places,
            cells,
            nodes: numbers.keys().map(|&(place, _)| point(place)).collect(),
            squares,
            moments: Moments::of_points(samples.keys().map(|&own| (point(own).add_scalar(0.5) * step, cube(step)))),
            overlap: samples.values().map(|pieces| f64::from(pieces - 1)).sum::<f64>() * cube(step),
        }
    }

    pub fn corners(&self, cell: [u32; 8]) -> [Vector; 8] {
        cell.map(|node| self.nodes[node as usize])
    }

    /// The place of the cell that is nearest to a place.
    pub fn nearest_cell(&self, own: Place) -> Place {
        let distance = |place: &Place| (0..3).map(|axis| i64::from(place[axis] - own[axis]).pow(2)).sum::<i64>();
        let near = around(own).filter(|place| self.places.contains_key(place)).min_by_key(distance);
        near.or_else(|| self.places.keys().copied().min_by_key(distance)).unwrap_or(own)
    }

    /// The cell at or around a place that best holds a point, and the weights on its corners that give that.
    pub fn seat(&self, place: Place, target: Vector) -> (u32, [f32; 8]) {
        let mut best = self.locate(self.places[&place], target);
        if best.beyond.norm() > WELL_BEYOND {
            let others = around(place).filter_map(|other| Some(self.locate(*self.places.get(&other)?, target)));
            best = others.fold(best, |best, other| if other.beyond.norm() < best.beyond.norm() { other } else { best });
        }
        // Trilinear within the cell, and linear beyond it.
        let weight = |corner: usize| trilinear(best.within, corner) + 0.25 * best.beyond.dot(&Cell::signs(corner));
        (best.cell, std::array::from_fn(|corner| weight(corner) as f32))
    }

    /// By the chord method.
    fn locate(&self, cell: u32, target: Vector) -> Located {
        let corners = self.corners(self.cells[cell as usize]);
        let inverse = Cell::new(corners).mean_edges().try_inverse().unwrap_or_default();
        let mut own = Located { cell, within: Vector::repeat(0.5), beyond: Vector::zeros() };
        for _ in 0..5 {
            own.within = (own.within + own.beyond).map(|part| part.clamp(0.0, 1.0));
            let reached: Vector = (0..8).map(|corner| corners[corner] * trilinear(own.within, corner)).sum();
            own.beyond = inverse * (target - reached);
        }
        own
    }
}

/// A point along a cell's own axes, as the sum of one that is in it and the rest.
struct Located {
    cell: u32,
    within: Vector,
    beyond: Vector,
}

fn trilinear(within: Vector, corner: usize) -> f64 {
    within.add_scalar(-0.5).component_mul(&Cell::signs(corner)).add_scalar(0.5).product()
}

/// What is just behind the surface. A wall may be too thin to hold any samples.
#[derive(Default)]
struct Crossed {
    cells: BTreeSet<Place>,
    /// Each by its two cells, in order.
    faces: BTreeSet<[Place; 2]>,
}

impl Crossed {
    fn by(surface: &Mesh, counts: Vector) -> Self {
        let mut crossed = Self::default();
        for corners @ [a, b, c] in surface.corners() {
            let behind = area_normal(corners).try_normalize(0.0).unwrap_or_default() * -1e-3;
            // Lines from each corner, which are close enough to miss only the very corners of cells.
            for [apex, from, to] in [[a, b, c], [b, c, a], [c, a, b]] {
                let lines = (4.0 * (to - from).norm()).ceil();
                let ends = (0..lines as u32).map(|line| from.lerp(&to, (f64::from(line) + 0.5) / lines));
                ends.for_each(|end| {
                    crossed.walk([apex.lerp(&end, 1e-3) + behind, end.lerp(&apex, 1e-3) + behind], counts)
                });
            }
        }
        crossed
    }

    fn walk(&mut self, [start, end]: [Vector; 2], counts: Vector) {
        let (mut place, last) = (place_of(start, counts), place_of(end, counts));
        self.cells.insert(place);
        while place != last {
            // Through the face that the line meets first (Amanatides and Woo 1987).
            let rises = |axis: usize| last[axis] > place[axis];
            let share =
                |axis: usize| (f64::from(place[axis] + i32::from(rises(axis))) - start[axis]) / (end - start)[axis];
            let axes = (0..3).filter(|&axis| place[axis] != last[axis]);
            let Some(axis) = axes.min_by(|&a, &b| share(a).total_cmp(&share(b))) else { return };
            let next = beyond(place, 2 * axis + usize::from(rises(axis)));
            self.faces.insert(unordered([place, next]));
            self.cells.insert(next);
            place = next;
        }
    }
}
