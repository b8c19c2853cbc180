//! What is inside a mesh that has holes, by the generalised winding number (Jacobson, Kavan and Sorkine-Hornung 2013).
//!
//! That is the share of all directions from a point in which the mesh is seen, counting its back against its front. It is 1
//! inside a closed mesh and 0 outside, and passes smoothly through ½ across a hole.

use std::f64::consts::PI;

use super::crossing::{Crossing, ROW_OFFSET};
use super::{Bounds, Mesh, Tree, Vector, area_normal};

/// Triangles that are this many times their own reach away count as one dipole (Barill et al. 2018, whose β it is).
const FAR: f64 = 2.0;

const LEAF_SIZE: usize = 8;

/// Along a row of a grid, the number is worked out at every so many points. Between those it is interpolated, unless its smooth part
/// changes by more than this.
const STRIDE: usize = 16;
const GENTLE: f64 = 0.15;

/// A volume is found from this many points along each side of its box.
const VOLUME_SAMPLES: f64 = 64.0;

pub struct Winding {
    tree: Tree,
    leaves: Vec<Vec<[Vector; 3]>>,
    /// Of each part of the tree.
    clusters: Vec<Cluster>,
}

/// Some triangles, as they look from afar.
#[derive(Clone, Copy, Default)]
struct Cluster {
    bounds: Bounds,
    area: f64,
    /// The sum of each one's area times its normal, and times its middle.
    vector_area: Vector,
    moment: Vector,
    /// Their centroid, and the square of how far they reach from it.
    center: Vector,
    reach_squared: f64,
}

impl Cluster {
    fn of(corners: [Vector; 3]) -> Self {
        let vector_area = 0.5 * area_normal(corners);
        let (area, middle) = (vector_area.norm(), corners.iter().sum::<Vector>() / 3.0);
        Self { bounds: Bounds::around(corners), area, vector_area, moment: middle * area, ..Self::default() }
    }

    fn join(self, other: Self) -> Self {
        let (bounds, area, moment) =
            (self.bounds.union(other.bounds), self.area + other.area, self.moment + other.moment);
        let center = if area > 0.0 { moment / area } else { bounds.center() };
        let reach_squared = (bounds.high - center).sup(&(center - bounds.low)).norm_squared();
        Self { bounds, area, vector_area: self.vector_area + other.vector_area, moment, center, reach_squared }
    }
}

/// That a triangle fills, seen from the origin, in steradians; negative from its front (Van Oosterom and Strackee 1983).
pub fn solid_angle([a, b, c]: [Vector; 3]) -> f64 {
    let [to_a, to_b, to_c] = [a, b, c].map(|corner| corner.norm());
    let across = to_a * to_b * to_c + a.dot(&b) * to_c + b.dot(&c) * to_a + c.dot(&a) * to_b;
    2.0 * libm::atan2(a.dot(&b.cross(&c)), across)
}

impl Winding {
    pub fn of(mesh: &Mesh) -> Self {
        let triangles: Vec<[Vector; 3]> = mesh.corners().collect();
        let centers: Vec<Vector> = triangles.iter().map(|corners| corners.iter().sum()).collect();
        let (tree, leaves) = Tree::new(&centers, LEAF_SIZE);
        let leaves: Vec<Vec<_>> =
            leaves.iter().map(|leaf| leaf.iter().map(|&own| triangles[own as usize]).collect()).collect();
        let mut clusters = Vec::new();
        let of_leaf =
            |leaf: usize| leaves[leaf].iter().copied().map(Cluster::of).fold(Cluster::default(), Cluster::join);
        tree.summarize(&mut clusters, of_leaf, Cluster::join);
        Self { tree, leaves, clusters }
    }

    /// Negative inside a mesh that is wound inward.
    pub fn at(&self, point: Vector) -> f64 {
        let (mut of_far, mut of_near) = (0.0, 0.0);
        let mut is_near = |part: usize| {
            let cluster = &self.clusters[part];
            let way = cluster.center - point;
            let distance_squared = way.norm_squared();
            let is_far = distance_squared > FAR * FAR * cluster.reach_squared;
            if is_far {
                of_far += cluster.vector_area.dot(&way) / (distance_squared * distance_squared.sqrt());
            }
            !is_far
        };
        self.tree.descend(&mut is_near, &mut |leaf| {
            of_near += self.leaves[leaf].iter().map(|corners| solid_angle(corners.map(|own| own - point))).sum::<f64>();
        });
        (of_far + of_near) / (4.0 * PI)
    }

    /// The points inside, of the grid that starts at `corner` and has this spacing along each axis, by their places in the grid.
    ///
    /// Along a row, the number steps by 1 at each triangle, and is otherwise smooth. The steps are found exactly, and cheaply, so
    /// only the smooth part has to be sampled.
    pub fn grid_inside(&self, corner: Vector, spacing: Vector) -> Vec<[i32; 3]> {
        let counts =
            (self.clusters[0].bounds.high - corner).component_div(&spacing).map(|last| (last as i32 + 1).max(1));
        let crossings = Crossing::of_rows(self.leaves.iter().flatten().copied(), corner, spacing);
        let mut inside = Vec::new();
        for [y, z] in (0..counts.y).flat_map(|y| (0..counts.z).map(move |z| [y, z])) {
            let row = crossings.get(&[y, z]).map_or(&[][..], Vec::as_slice);
            let steps =
                |x: usize| f64::from(row.iter().filter(|own| own.x < x as f64).map(|own| own.entry).sum::<i32>());
            let point =
                |x: usize| corner + (Vector::new(x as f64, y.into(), z.into()) + ROW_OFFSET).component_mul(&spacing);
            let smooth = sample(counts.x as usize, |x| self.at(point(x)) - steps(x));
            let within = (0..smooth.len()).filter(|&x| (steps(x) + smooth[x]).abs() > 0.5);
            inside.extend(within.map(|x| [x as i32, y, z]));
        }
        inside
    }

    /// In m³.
    pub fn volume(&self) -> f64 {
        let bounds = self.clusters[0].bounds;
        let spacing = bounds.size() / VOLUME_SAMPLES;
        if spacing.product() == 0.0 {
            return 0.0;
        }
        self.grid_inside(bounds.low + 0.5 * spacing, spacing).len() as f64 * spacing.product()
    }
}

/// A function at each of `count` points, by bisection wherever it is not gentle.
fn sample(count: usize, function: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut values = vec![function(0); count];
    let mut spans =
        Vec::from_iter((0..count - 1).step_by(STRIDE).map(|first| [first, (first + STRIDE).min(count - 1)]));
    spans.iter().for_each(|&[_, last]| values[last] = function(last));
    while let Some([first, last]) = spans.pop() {
        let (start, change) = (values[first], values[last] - values[first]);
        if change.abs() < GENTLE {
            (first + 1..last).for_each(|x| values[x] = start + change * (x - first) as f64 / (last - first) as f64);
        } else if last - first > 1 {
            let middle = first.midpoint(last);
            values[middle] = function(middle);
            spans.extend([[first, middle], [middle, last]]);
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn a_box_with_no_lid_is_seen_in_five_sixths_of_the_directions_from_its_middle() {
        let mut mesh = Mesh::cuboid(Vector::repeat(2.0));
        mesh.triangles.truncate(10);
        let winding = Winding::of(&mesh);
        assert_abs_diff_eq!(winding.at(Vector::zeros()), 5.0 / 6.0, epsilon = 1e-12);
        assert_abs_diff_eq!(winding.at(Vector::new(0.3, -0.2, 1.0)), 0.5, epsilon = 1e-12);
        assert_abs_diff_eq!(winding.volume(), 8.0, epsilon = 1e-12);
    }
}
