//! Draws a lattice's outer nodes to the surface that it stands for, as far as its cells allow. Lengths are in cells.

use nalgebra::Matrix3;

use super::voxels::Lattice;
use crate::geometry::{Bounds, Cell, Mesh, Rng, Tree, Vector, Winding, area_normal, closest, nearest_of};

/// Nodes go in short steps, so that the two sides of a thin wall share out the room.
const ROUNDS: usize = 24;
const LONGEST_STEP: f64 = 0.15;

/// A node is not drawn to a point that is further than this, or that faces away from it by more than this cosine.
const FURTHEST_DRAW: f64 = 1.5;
const FACING_AWAY: f64 = -0.3;

/// The least that a cell is left with: of its volume; of an edge's length; and of a corner's volume, which may be nearly flat.
const LEAST_VOLUME: f64 = 0.15;
const LEAST_EDGE: f64 = 0.2;
const LEAST_CORNER: f64 = 0.01;

/// The nodes of a cell that has less room than this above those also move toward their neighbours, by this share of the way.
const CRAMPED: f64 = 0.08;
const SMOOTHING: f64 = 0.3;

/// A node is drawn to a corner of the mesh that stands this far out from it, and is no further away than the next.
const PROUD: f64 = 0.05;
const FURTHEST_CORNER: f64 = 0.9;

/// The lattice is made to reach as far as the mesh in about this many directions, judged by about this many vertices; but for this.
const DIRECTIONS: usize = 300;
const JUDGING_VERTICES: usize = 20_000;
const ALLOWED_OVERHANG: f64 = 0.1;

/// Nodes whose heights are within this of each other stand on the same ground.
const LEVEL: f64 = 0.02;

/// `edges` are a cell's, along the file's own axes.
pub fn draw(lattice: &mut Lattice, surface: &Mesh, winding: &Winding, edges: Matrix3<f64>) {
    let mut drawing = Drawing::new(lattice, Surface::new(surface));
    drawing.draw_to_faces();
    drawing.split_the_bulge(winding);
    drawing.draw_to_corners(&surface.vertices);
    drawing.cover_the_hull(&surface.vertices);
    for up in edges.row_iter().map(|row| row.transpose().normalize()) {
        [up, -up].into_iter().for_each(|direction| drawing.level(&surface.vertices, direction));
    }
}

struct Drawing<'a> {
    lattice: &'a mut Lattice,
    surface: Surface,
    /// Of each node.
    cells: Vec<Vec<u32>>,
    squares: Vec<Vec<u32>>,
}

impl<'a> Drawing<'a> {
    fn new(lattice: &'a mut Lattice, surface: Surface) -> Self {
        let count = lattice.nodes.len();
        Self { cells: incident(&lattice.cells, count), squares: incident(&lattice.squares, count), lattice, surface }
    }

    fn draw_to_faces(&mut self) {
        let normals = self.normals();
        let mut is_settled = vec![false; normals.len()];
        for _ in 0..ROUNDS {
            for (node, &normal) in normals.iter().enumerate() {
                if std::mem::replace(&mut is_settled[node], true) {
                    continue;
                }
                let start = self.lattice.nodes[node];
                let eased = if self.room_at(node) < CRAMPED {
                    start.lerp(&self.among_neighbours(node), SMOOTHING)
                } else {
                    start
                };
                let on_surface =
                    (!self.squares[node].is_empty()).then(|| self.surface.nearest(eased, normal)).flatten();
                let step = (on_surface.unwrap_or(eased) - start).cap_magnitude(LONGEST_STEP);
                if step.norm() > 1e-6 && self.shift(node, step) {
                    let around = self.cells[node].iter().flat_map(|&cell| self.lattice.cells[cell as usize]);
                    around.for_each(|other| is_settled[other as usize] = false);
                }
            }
        }
    }

    /// A curved surface bulges out between nodes that are on it, and would sink into the ground. So they go halfway to the bulge.
    fn split_the_bulge(&mut self, winding: &Winding) {
        let bulge = |&square: &[u32; 4]| {
            let middle = square.iter().map(|&node| self.lattice.nodes[node as usize]).sum::<Vector>() / 4.0;
            let nearest = self.surface.nearest(middle, self.area_normal(square).normalize());
            nearest.filter(|_| winding.at(middle).abs() > 0.5).map_or(0.0, |point| (point - middle).norm())
        };
        let bulges: Vec<f64> = self.lattice.squares.iter().map(bulge).collect();
        for (node, normal) in self.normals().into_iter().enumerate() {
            let mut around: Vec<f64> = self.squares[node].iter().map(|&square| bulges[square as usize]).collect();
            around.sort_by(f64::total_cmp);
            // The lower median, so that the rim of a flat base stays where it is.
            if let Some(bulge) = around.get(around.len().saturating_sub(1) / 2).filter(|&&bulge| bulge > 1e-6) {
                self.shift(node, normal * (0.5 * bulge));
            }
        }
    }

    /// Hooves, ears and sharp edges are what a body rests on, so each takes the nearest node.
    fn draw_to_corners(&mut self, vertices: &[Vector]) {
        let outer: Vec<usize> = (0..self.squares.len()).filter(|&node| !self.squares[node].is_empty()).collect();
        let points: Vec<Vector> = outer.iter().map(|&node| self.lattice.nodes[node]).collect();
        let (nearest, normals, mut ways) = (nearest_of(&points), self.normals(), vec![Vector::zeros(); outer.len()]);
        for &vertex in vertices {
            let own = nearest(vertex) as usize;
            let (way, normal) = (vertex - points[own], normals[outer[own]]);
            // A vertex that is merely beside the node would seem to stand out wherever its normal is a little askew.
            if way.dot(&normal) > ways[own].dot(&normal).max(PROUD).max(0.25 * way.norm())
                && way.norm() < FURTHEST_CORNER
            {
                ways[own] = way;
            }
        }
        outer.into_iter().zip(ways).for_each(|(node, way)| _ = self.shift(node, way));
    }

    /// However it lies on the ground, nothing of the mesh is to stick far into that.
    fn cover_the_hull(&mut self, vertices: &[Vector]) {
        let (mut rng, stride) = (Rng::new(0, 0), vertices.len().div_ceil(JUDGING_VERTICES));
        for _ in 0..DIRECTIONS {
            let direction = rng.direction(-1.0);
            let height = |point: &Vector| point.dot(&direction);
            let Some(top) = vertices.iter().step_by(stride).max_by(|a, b| height(a).total_cmp(&height(b))) else {
                return;
            };
            let (nodes, wanted) = (&self.lattice.nodes, height(top) - ALLOWED_OVERHANG);
            let nearest = (0..nodes.len()).min_by(|&a, &b| (nodes[a] - top).norm().total_cmp(&(nodes[b] - top).norm()));
            if let Some(node) = nearest.filter(|_| nodes.iter().all(|node| height(node) < wanted)) {
                let way = top - nodes[node];
                // Along the surface, it would only uncover the vertex's neighbours.
                let is_a_tip = height(&way) > 0.5 * way.norm();
                self.shift(node, if is_a_tip { way } else { direction * (wanted - height(&nodes[node])) });
            }
        }
    }

    /// Has the lattice reach just as far as the mesh does along a unit direction. Most things are made to stand on such a side.
    fn level(&mut self, vertices: &[Vector], direction: Vector) {
        let reach = |points: &[Vector]| points.iter().map(|point| point.dot(&direction)).fold(f64::MIN, f64::max);
        let (wanted, present) = (reach(vertices), reach(&self.lattice.nodes));
        for node in 0..self.lattice.nodes.len() {
            let height = self.lattice.nodes[node].dot(&direction);
            if height > wanted.min(present - LEVEL) {
                self.shift(node, direction * (wanted - height));
            }
        }
    }

    /// Moves a node by as much of a step as leaves its cells room. Returns whether it moved.
    fn shift(&mut self, node: usize, step: Vector) -> bool {
        let (start, least_room) = (self.lattice.nodes[node], self.room_at(node).min(0.0));
        for share in [1.0, 0.5, 0.25] {
            self.lattice.nodes[node] = start + step * share;
            if self.room_at(node) >= least_room {
                return true;
            }
        }
        self.lattice.nodes[node] = start;
        false
    }

    /// How far the cells at a node are from the least that they may be left with.
    fn room_at(&self, node: usize) -> f64 {
        let room = |&cell: &u32| {
            let corners = self.lattice.corners(self.lattice.cells[cell as usize]);
            let (mut room, mut mean_corner) = (f64::INFINITY, 0.0);
            for corner in 0..8 {
                let edges = [1, 2, 4].map(|axis| corners[corner | axis] - corners[corner & !axis]);
                let volume = Matrix3::from_columns(&edges).determinant();
                room =
                    edges.iter().fold(room.min(volume - LEAST_CORNER), |room, edge| room.min(edge.norm() - LEAST_EDGE));
                mean_corner += volume / 8.0;
            }
            room.min(mean_corner.min(Cell::new(corners).mean_edges().determinant()) - LEAST_VOLUME)
        };
        self.cells[node].iter().map(room).fold(f64::INFINITY, f64::min)
    }

    /// The mean of the corners of its squares or, if it is an inner node, of its cells.
    fn among_neighbours(&self, node: usize) -> Vector {
        let Lattice { nodes, cells, squares, .. } = &*self.lattice;
        let mut others: Vec<u32> = self.squares[node].iter().flat_map(|&own| squares[own as usize]).collect();
        if others.is_empty() {
            others.extend(self.cells[node].iter().flat_map(|&own| cells[own as usize]));
        }
        others.iter().map(|&other| nodes[other as usize]).sum::<Vector>() / others.len() as f64
    }

    fn area_normal(&self, square: [u32; 4]) -> Vector {
        let [a, b, c, d] = square.map(|node| self.lattice.nodes[node as usize]);
        (c - a).cross(&(d - b))
    }

    /// Of each node; zero for an inner one.
    fn normals(&self) -> Vec<Vector> {
        let sum = |own: &[u32]| {
            own.iter().map(|&square| self.area_normal(self.lattice.squares[square as usize])).sum::<Vector>()
        };
        self.squares.iter().map(|own| sum(own).try_normalize(1e-9).unwrap_or_default()).collect()
    }
}

/// For each node, the groups that it is in.
fn incident<const N: usize>(groups: &[[u32; N]], node_count: usize) -> Vec<Vec<u32>> {
    let mut lists = vec![Vec::new(); node_count];
    for (nodes, index) in groups.iter().zip(0..) {
        nodes.iter().for_each(|&node| lists[node as usize].push(index));
    }
    lists
}

/// A mesh's triangles, in a tree.
struct Surface {
    tree: Tree,
    boxes: Vec<Bounds>,
    leaves: Vec<Vec<[Vector; 3]>>,
}

impl Surface {
    fn new(mesh: &Mesh) -> Self {
        let triangles: Vec<[Vector; 3]> = mesh.corners().collect();
        let (tree, leaves) = Tree::new(&triangles.iter().map(|corners| corners.iter().sum()).collect::<Vec<_>>(), 8);
        let leaves: Vec<Vec<_>> =
            leaves.iter().map(|leaf| leaf.iter().map(|&own| triangles[own as usize]).collect()).collect();
        let mut boxes = Vec::new();
        tree.fit(&mut boxes, |leaf| Bounds::around(leaves[leaf].iter().flatten().copied()));
        Self { tree, boxes, leaves }
    }

    /// Its nearest point that does not face away from this normal. So the two sides of a wall each draw their own nodes.
    fn nearest(&self, point: Vector, normal: Vector) -> Option<Vector> {
        // Most nodes are very near, and a short reach rules out most of the tree.
        [0.1, 0.5, FURTHEST_DRAW].into_iter().find_map(|furthest| {
            let best = std::cell::Cell::new(None::<Vector>);
            let reach = || best.get().map_or(furthest, |best| (best - point).norm());
            let is_within = |bounds: &Bounds| bounds.distance_to(point) < reach();
            self.tree.with(&self.boxes).leaves(&is_within, &mut |leaf| {
                for &corners in &self.leaves[leaf] {
                    let (facing, weights) = (area_normal(corners), closest::on_triangle(point, corners));
                    let nearest = Matrix3::from_columns(&corners) * Vector::from(weights);
                    if (nearest - point).norm() < reach() && facing.dot(&normal) >= FACING_AWAY * facing.norm() {
                        best.set(Some(nearest));
                    }
                }
            });
            best.get()
        })
    }
}
