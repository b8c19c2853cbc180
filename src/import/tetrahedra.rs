//! Makes a file's tetrahedra fit to simulate, and finds their boundary.

use std::collections::HashSet;

use super::model::Model;
use crate::error::{Checked, Fault};
use crate::geometry::{DisjointSets, Vector, area_normal, cube, in_order};

/// The corners of each face of a tetrahedron of positive volume, anticlockwise from outside.
const FACES: [[usize; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];

/// A tetrahedron is flat if its volume is under this share of the cube of its longest edge. A regular one has 0.118.
const FLAT: f64 = 1e-10;

struct Tetrahedron {
    corners: [u32; 4],
    is_flat: bool,
}

/// One tetrahedron's use of a face. Sorting brings those of a face together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Face {
    /// In ascending order.
    corners: [u32; 3],
    owner: u32,
    /// A place in `FACES`.
    side: u8,
}

/// Has its tetrahedra and groups use only the first of the vertices that are at one point, and returns that first for
/// each vertex. Files that are in pieces, and those of solvers that give each cell its own points, would otherwise fall apart.
pub fn weld(model: &mut Model) -> Vec<u32> {
    let first = model.mesh.first_of_each();
    let corners = model.tetrahedra.as_flattened_mut();
    let moved = corners.iter().copied().filter(|&corner| first[corner as usize] != corner);
    let merged = in_order(moved.collect()).len();
    if merged > 0 {
        model.warnings.push(format!("{merged} vertices were merged with others at the same point"));
    }
    let grouped = model.groups.iter_mut().flat_map(|group| &mut group.vertices);
    corners.iter_mut().chain(grouped).for_each(|vertex| *vertex = first[*vertex as usize]);
    first
}

/// Winds its tetrahedra to a positive volume, drops those that are flat or repeated, and makes its triangles their boundary.
pub fn repair(model: &mut Model) -> Checked {
    let listed = model.tetrahedra.len();
    // One that has a corner twice is flat, and unlike other flat ones has nothing to do with the boundary.
    model.tetrahedra.retain(|&corners| sorted(corners).is_sorted_by(|a, b| a < b));
    let collapsed = listed - model.tetrahedra.len();
    let mut seen = HashSet::new();
    model.tetrahedra.retain(|&corners| seen.insert(sorted(corners)));
    drop(seen);
    let repeated = listed - collapsed - model.tetrahedra.len();

    let all: Vec<Tetrahedron> =
        model.tetrahedra.iter().map(|&own| Tetrahedron::new(own, &model.mesh.vertices)).collect();
    model.tetrahedra = all.iter().filter(|own| !own.is_flat).map(|own| own.corners).collect();
    if model.tetrahedra.is_empty() {
        return Err(Fault::new("", "has no tetrahedron with any volume"));
    }
    let flat = listed - repeated - model.tetrahedra.len();

    let faces = faces(&all);
    model.mesh.triangles = boundary(&all, &faces);
    let counts = [
        (repeated, "repeated tetrahedra were dropped"),
        (flat, "degenerate tetrahedra (of no volume) were dropped"),
        (overlaps(&all, &faces), "faces have two tetrahedra on the same side, which overlap"),
    ];
    model.warnings.extend(counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")));
    Ok(())
}

fn sorted<const N: usize>(mut corners: [u32; N]) -> [u32; N] {
    corners.sort_unstable();
    corners
}

impl Tetrahedron {
    fn new(mut corners: [u32; 4], vertices: &[Vector]) -> Self {
        let [a, b, c, d] = corners.map(|corner| vertices[corner as usize]);
        let volume = area_normal([a, b, c]).dot(&(d - a)) / 6.0;
        let longest = [b - a, c - a, d - a, c - b, d - b, d - c].iter().map(Vector::norm).fold(0.0, f64::max);
        if volume < 0.0 {
            corners.swap(2, 3);
        }
        Self { corners, is_flat: volume.abs() <= FLAT * cube(longest) }
    }

    fn face(&self, side: u8) -> [u32; 3] {
        FACES[usize::from(side)].map(|place| self.corners[place])
    }
}

/// In order.
fn faces(all: &[Tetrahedron]) -> Vec<Face> {
    let mut faces = Vec::with_capacity(FACES.len() * all.len());
    for (tetrahedron, owner) in all.iter().zip(0..) {
        faces.extend((0..4).map(|side| Face { corners: sorted(tetrahedron.face(side)), owner, side }));
    }
    faces.sort_unstable();
    faces
}

/// The uses of each face.
fn shared(faces: &[Face]) -> impl Iterator<Item = &[Face]> {
    faces.chunk_by(|a, b| a.corners == b.corners)
}

/// The faces that an odd number of tetrahedra share, which is a closed surface even if some overlap.
fn boundary(all: &[Tetrahedron], faces: &[Face]) -> Vec<[u32; 3]> {
    let is_peeled = peeled(all, faces);
    let outer = |uses: &[Face]| {
        let count = uses.iter().filter(|face| !is_peeled[face.owner as usize]).count();
        uses.iter().find(|face| count % 2 == 1 && !all[face.owner as usize].is_flat).copied()
    };
    let mut boundary: Vec<Face> = shared(faces).filter_map(outer).collect();
    boundary.sort_unstable_by_key(|face| (face.owner, face.side));
    boundary.iter().map(|face| all[face.owner as usize].face(face.side)).collect()
}

/// For each, whether it is flat and reaches the outside, itself or through others that are flat. The other flat ones still hide
/// their neighbours' faces: a Delaunay mesh of a regular grid is full of them, and each would leave a crack inside the solid.
fn peeled(all: &[Tetrahedron], faces: &[Face]) -> Vec<bool> {
    let outside = all.len() as u32;
    let mut clusters = DisjointSets::default();
    clusters.reset(all.len() + 1);
    for uses in shared(faces) {
        let flat = uses.iter().map(|face| face.owner).filter(|&owner| all[owner as usize].is_flat);
        let mut members = flat.chain((uses.len() % 2 == 1).then_some(outside));
        if let Some(first) = members.next() {
            members.for_each(|other| _ = clusters.join(first, other));
        }
    }
    (0..outside).map(|own| clusters.first(own) == clusters.first(outside)).collect()
}

/// How many faces have several tetrahedra on one side. Those wind the face the same way.
fn overlaps(all: &[Tetrahedron], faces: &[Face]) -> usize {
    let is_overlap = |uses: &&[Face]| {
        let mut on_each_side = [0_usize; 2];
        for face in uses.iter().filter(|face| !all[face.owner as usize].is_flat) {
            let [a, b, c] = all[face.owner as usize].face(face.side);
            on_each_side[usize::from((a < b) ^ (b < c) ^ (c < a))] += 1;
        }
        on_each_side.iter().any(|&count| count > 1)
    };
    shared(faces).filter(is_overlap).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repaired(vertices: &[[f64; 3]], tetrahedra: &[[u32; 4]]) -> Model {
        let mut model = Model { tetrahedra: tetrahedra.into(), ..Model::default() };
        model.mesh.vertices = vertices.iter().copied().map(Vector::from).collect();
        weld(&mut model);
        repair(&mut model).unwrap();
        model
    }

    /// Its tetrahedra each have some of it, and its triangles enclose it and face outward. In m³.
    #[track_caller]
    fn assert_volume(model: &Model, expected: f64) {
        let volume = |corners: &[u32; 4]| {
            let [a, b, c, d] = corners.map(|corner| model.mesh.vertices[corner as usize]);
            (b - a).cross(&(c - a)).dot(&(d - a)) / 6.0
        };
        assert!(model.tetrahedra.iter().all(|own| volume(own) > 0.0));
        assert!((model.tetrahedra.iter().map(volume).sum::<f64>() - expected).abs() < 1e-12);
        let apex = Vector::new(0.3, -0.7, 1.9);
        let enclosed: f64 = model.mesh.corners().map(|own| area_normal(own).dot(&(own[0] - apex)) / 6.0).sum();
        assert!((enclosed - expected).abs() < 1e-12, "{enclosed}");
        assert_eq!(model.mesh.open_edges(), 0);
    }

    /// A square, and a point on each side of it.
    const OCTAHEDRON: [[f64; 3]; 6] =
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, -1.0]];

    #[test]
    fn either_winding_becomes_positive_and_repeats_are_dropped() {
        let model = repaired(&OCTAHEDRON, &[[0, 1, 2, 4], [0, 3, 2, 4], [4, 2, 1, 0], [0, 0, 1, 4]]);
        assert_volume(&model, 2.0 / 3.0);
        assert_eq!((model.tetrahedra.len(), model.mesh.triangles.len()), (2, 6));
        assert!(model.warnings[0].starts_with("1 repeated") && model.warnings[1].starts_with("1 degenerate"));
    }

    #[test]
    fn a_flat_one_leaves_no_crack_inside_and_no_hole_outside() {
        // The two halves cut the square along different diagonals, and the flat one joins them.
        let all = [[0, 1, 2, 3], [0, 1, 2, 4], [0, 2, 3, 4], [0, 1, 3, 5], [1, 2, 3, 5]];
        let whole = repaired(&OCTAHEDRON, &all);
        assert_volume(&whole, 4.0 / 3.0);
        assert_eq!((whole.tetrahedra.len(), whole.mesh.triangles.len()), (4, 8));
        assert_volume(&repaired(&OCTAHEDRON, &all[..3]), 2.0 / 3.0);
    }

    #[test]
    fn those_with_their_own_vertices_are_joined() {
        let vertices = [0, 1, 2, 4, 0, 2, 3, 4].map(|corner| OCTAHEDRON[corner]);
        let model = repaired(&vertices, &[[0, 1, 2, 3], [4, 5, 6, 7]]);
        assert_volume(&model, 2.0 / 3.0);
        assert_eq!((model.mesh.vertices.len(), model.mesh.triangles.len()), (8, 6));
    }

    #[test]
    fn an_overlap_is_reported() {
        let model = repaired(&OCTAHEDRON, &[[0, 1, 2, 4], [0, 1, 3, 4]]);
        assert_eq!(model.warnings, ["1 faces have two tetrahedra on the same side, which overlap"]);
    }
}
