use std::collections::BTreeMap;

use super::crossing::Crossing;
use super::{Bounds, Incidence, Vector, Winding};

/// Along the normal of a triangle that winds anticlockwise, and as long as twice its area.
#[inline]
pub fn area_normal([a, b, c]: [Vector; 3]) -> Vector {
    (b - a).cross(&(c - a))
}

/// The ends of an edge, the same whichever way it runs.
#[inline]
pub fn unordered<T: Ord + Copy>([a, b]: [T; 2]) -> [T; 2] {
    [a.min(b), a.max(b)]
}

/// Each of them once, in ascending order.
pub fn in_order<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items.shrink_to_fit();
    items
}

/// One triangle's use of an edge: the edge's ends in order, whether the triangle runs that way, and the triangle.
pub type Side = ([u32; 2], bool, u32);

/// In order, so that those of one edge are together.
pub fn sides(triangles: &[[u32; 3]]) -> Vec<Side> {
    let of_one = |(&[a, b, c], index): (&[u32; 3], u32)| {
        [[a, b], [b, c], [c, a]].map(|[from, to]| (unordered([from, to]), from < to, index))
    };
    let vertex_count = triangles.as_flattened().iter().max().map_or(0, |&last| last as usize + 1);
    let by_first_end = triangles.iter().zip(0..).flat_map(of_one).map(|side| (side.0[0], side));
    Incidence::new(vertex_count, by_first_end).sorted().items
}

#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// In m.
    pub vertices: Vec<Vector>,
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// The corners of a box's low and high side along each axis, anticlockwise from outside.
    pub const CUBOID_SIDES: [[u32; 4]; 6] =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

    /// A box around the origin, wound anticlockwise from outside.
    pub fn cuboid(size: Vector) -> Self {
        let corner = |bits: u32| Vector::from_fn(|axis, _| (f64::from(bits >> axis & 1) - 0.5) * size[axis]);
        let triangles = Self::CUBOID_SIDES.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
        Self { vertices: (0..8).map(corner).collect(), triangles }
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.vertices.iter().copied())
    }

    pub fn corners(&self) -> impl Iterator<Item = [Vector; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|corner| self.vertices[corner as usize]))
    }

    /// Of each triangle, in m².
    pub fn areas(&self) -> impl Iterator<Item = f64> {
        self.corners().map(|corners| 0.5 * area_normal(corners).norm())
    }

    /// In m².
    pub fn area(&self) -> f64 {
        self.areas().sum()
    }

    /// Without the triangles whose corners are in line, to within rounding.
    pub fn without_slivers(&self) -> Self {
        let has_area = |corners @ [a, b, c]: [Vector; 3]| {
            area_normal(corners).norm() > 1e-9 * (b - a).norm_squared().max((c - a).norm_squared())
        };
        let kept = self.triangles.iter().zip(self.corners()).filter(|&(_, corners)| has_area(corners));
        Self { vertices: self.vertices.clone(), triangles: kept.map(|(&triangle, _)| triangle).collect() }
    }

    /// Of all the triangles up to each, in m².
    pub fn running_areas(&self) -> impl Iterator<Item = f64> {
        self.areas().scan(0.0, |total, area| {
            *total += area;
            Some(*total)
        })
    }

    /// The volume of a closed mesh whose triangles all wind the same way, in m³.
    pub fn volume(&self) -> f64 {
        self.signed_volume().abs()
    }

    /// Negative if it is inside out.
    pub(super) fn signed_volume(&self) -> f64 {
        let apex = self.vertices.first().copied().unwrap_or_default();
        self.corners().map(|[a, b, c]| (a - apex).dot(&(b - apex).cross(&(c - apex))) / 6.0).sum()
    }

    /// The points inside, of the cubic grid that starts at `corner`, by their places in the grid, each with how many pieces
    /// it is in. In a mesh that has holes, and along a row whose faces are not wound alike, that is 1.
    pub fn grid_inside(&self, corner: Vector, spacing: f64) -> BTreeMap<[i32; 3], u32> {
        if self.open_edges() > 0 {
            let inside = Winding::of(self).grid_inside(corner, Vector::repeat(spacing));
            return inside.into_iter().map(|place| (place, 1)).collect();
        }
        let mut inside = BTreeMap::new();
        for ([y, z], row) in Crossing::of_rows(self.corners(), corner, Vector::repeat(spacing)) {
            let (wound_alike, mut depth) = (row.iter().map(|crossing| crossing.entry).sum::<i32>() == 0, 0);
            for span in row.windows(2) {
                depth = if wound_alike { depth + span[0].entry } else { 1 - depth };
                let within = (span[0].x.ceil() as i32..=span[1].x.floor() as i32).filter(|_| depth != 0);
                inside.extend(within.map(|x| ([x, y, z], depth.unsigned_abs())));
            }
        }
        inside
    }
}

/// Of each vertex: the mean of its faces', weighted by their areas. It is of unit length, or zero.
pub fn vertex_normals(faces: &[[u32; 3]], vertices: &[Vector]) -> Vec<Vector> {
    let mut sums = vec![Vector::zeros(); vertices.len()];
    for face in faces {
        let normal = area_normal(face.map(|vertex| vertices[vertex as usize]));
        face.iter().for_each(|&vertex| sums[vertex as usize] += normal);
    }
    sums.iter().map(|sum| sum.try_normalize(0.0).unwrap_or_default()).collect()
}
