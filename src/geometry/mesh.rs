use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Bounds, Vector};

/// Along the normal of a triangle that winds anticlockwise, and as long as twice its area.
#[inline]
pub fn area_normal([a, b, c]: [Vector; 3]) -> Vector {
    (b - a).cross(&(c - a))
}

#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// In m.
    pub vertices: Vec<Vector>,
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// A box around the origin, wound anticlockwise from outside.
    pub fn cuboid(size: Vector) -> Self {
        let corner = |bits: u32| Vector::from_fn(|axis, _| (f64::from(bits >> axis & 1) - 0.5) * size[axis]);
        let sides = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let triangles = sides.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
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

    /// Joins vertices at the same point, and drops unused vertices and triangles that repeat or
    /// have two corners at one point. What remains keeps its order.
    pub fn welded(&self) -> Self {
        let mut first_at = HashMap::new();
        // Adding zero makes −0 the same point as 0.
        let key = |vertex: &Vector| vertex.data.0[0].map(|part| (part + 0.0).to_bits());
        let first: Vec<u32> = self
            .vertices
            .iter()
            .zip(0..)
            .map(|(vertex, index)| *first_at.entry(key(vertex)).or_insert(index))
            .collect();

        let mut seen = HashSet::new();
        let mut triangles: Vec<[u32; 3]> =
            self.triangles.iter().map(|triangle| triangle.map(|corner| first[corner as usize])).collect();
        triangles.retain(|&(mut corners)| {
            corners.sort_unstable();
            corners[0] != corners[1] && corners[1] != corners[2] && seen.insert(corners)
        });

        let mut used = triangles.as_flattened().to_vec();
        used.sort_unstable();
        used.dedup();
        for corner in triangles.as_flattened_mut() {
            *corner = used.partition_point(|&vertex| vertex < *corner) as u32;
        }
        Self { vertices: used.iter().map(|&vertex| self.vertices[vertex as usize]).collect(), triangles }
    }

    /// Each edge, with the third corner of every triangle that has it.
    pub fn edges(&self) -> BTreeMap<[u32; 2], Vec<u32>> {
        let mut edges = BTreeMap::<_, Vec<u32>>::new();
        for &[a, b, c] in &self.triangles {
            for [from, to, opposite] in [[a, b, c], [b, c, a], [c, a, b]] {
                edges.entry([from.min(to), from.max(to)]).or_default().push(opposite);
            }
        }
        edges
    }

    /// The volume of a closed mesh whose triangles all wind the same way, in m³.
    pub fn volume(&self) -> f64 {
        let apex = self.vertices.first().copied().unwrap_or_default();
        self.corners().map(|[a, b, c]| (a - apex).dot(&(b - apex).cross(&(c - apex))) / 6.0).sum::<f64>().abs()
    }

    /// The points inside a closed mesh, of the cubic grid that starts at `corner`, with their places
    /// in the grid. Counts crossings along each row, so the winding does not matter.
    pub fn grid_inside(&self, corner: Vector, spacing: f64) -> BTreeMap<[i32; 3], Vector> {
        // Rows are cast a hair off the grid, so that they miss the edges of an aligned mesh.
        let offset = Vector::new(0.0, 3.1e-7, 7.3e-7);
        let mut crossings = BTreeMap::<[i32; 2], Vec<f64>>::new();
        for corners in self.corners() {
            let [a, b, c] = corners.map(|vertex| (vertex - corner) / spacing - offset);
            let (low, high) = (a.inf(&b).inf(&c), a.sup(&b).sup(&c));
            for y in low.y.ceil() as i32..=high.y.floor() as i32 {
                for z in low.z.ceil() as i32..=high.z.floor() as i32 {
                    let row = Vector::new(0.0, y.into(), z.into());
                    let weights = Vector::from([(b, c), (c, a), (a, b)].map(|(p, q)| (p - row).cross(&(q - row)).x));
                    if weights.min() > 0.0 || weights.max() < 0.0 {
                        crossings
                            .entry([y, z])
                            .or_default()
                            .push(weights.dot(&Vector::new(a.x, b.x, c.x)) / weights.sum());
                    }
                }
            }
        }
        let mut inside = BTreeMap::new();
        for ([y, z], mut row) in crossings {
            row.sort_by(f64::total_cmp);
            for x in row.chunks_exact(2).flat_map(|span| span[0].ceil() as i32..=span[1].floor() as i32) {
                inside.insert([x, y, z], corner + Vector::new(x.into(), y.into(), z.into()) * spacing);
            }
        }
        inside
    }
}
