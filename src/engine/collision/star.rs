//! A quick proof that a closed surface does not cross itself. A stout solid that starts and ends a frame so is spared the search.
//!
//! If every face turns its back on one point, each ray from there leaves the surface once: it is *star-shaped*. Schvartzman et al.
//! 2010 do the like for the contours of sheets.

use super::mesh::{CollisionMesh, FACE};
use crate::geometry::{Vector, area_normal};

/// No face may lean from those rays by more than this angle: cos 75°. That leaves out what is slender or deeply dented, which may
/// be about to touch itself. A cube has 55°.
const SQUARELY: f64 = 0.26;

/// About the mean of its points. `position` gives that of each of its body's nodes, in m.
pub fn is_star_shaped(mesh: &CollisionMesh, position: impl Fn(u32) -> Vector) -> bool {
    if !mesh.closed || mesh.leaves.iter().any(|leaf| leaf.loose != 0) {
        return false;
    }
    let center = mesh.nodes.iter().map(|&node| position(node)).sum::<Vector>() / mesh.nodes.len() as f64;
    // The faces may all be wound inward.
    let mut hand = None;
    mesh.features[FACE].iter().all(|face| {
        let ray = |corner: usize| position(mesh.nodes[face.points[corner] as usize]) - center;
        let rays @ [a, b, c] = [ray(0), ray(1), ray(2)];
        let normal = area_normal(rays);
        let height = normal.dot(&a);
        let longest_square = a.norm_squared().max(b.norm_squared()).max(c.norm_squared());
        let is_square = height * height > SQUARELY * SQUARELY * normal.norm_squared() * longest_square;
        is_square && *hand.get_or_insert(height > 0.0) == (height > 0.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Outline;

    /// An octahedron about the origin, whose corners are on the axes.
    fn octahedron(is_inside_out: bool) -> (CollisionMesh, Vec<Vector>) {
        let positions = Vec::from_iter((0..6).map(|node| Vector::ith(node % 3, if node < 3 { 1.0 } else { -1.0 })));
        let face = |octant: u32| {
            let [a, b, c] = [0, 1, 2].map(|axis| axis + 3 * (octant >> axis & 1));
            if octant.count_ones().is_multiple_of(2) == is_inside_out { [a, c, b] } else { [a, b, c] }
        };
        let faces = (0..8).map(face).collect();
        let outline = Outline { positions: positions.clone(), radii: vec![0.0; 6], faces, ..Outline::default() };
        (CollisionMesh::new(&outline), positions)
    }

    #[test]
    fn a_stout_shape_has_it_until_it_is_flattened_drawn_out_or_dented_through() {
        for (mesh, rest) in [false, true].map(octahedron) {
            let scaled = |by: Vector| is_star_shaped(&mesh, |node| rest[node as usize].component_mul(&by));
            assert!(scaled(Vector::repeat(1.0)) && scaled(Vector::new(0.01, 0.02, 0.01)));
            assert!(!scaled(Vector::new(1.0, 0.2, 1.0)) && !scaled(Vector::new(5.0, 1.0, 1.0)));

            let with_top_at =
                |y: f64| is_star_shaped(&mesh, |node| rest[node as usize] * if node == 1 { y } else { 1.0 });
            assert!(with_top_at(0.5));
            assert!(!with_top_at(-0.5) && !with_top_at(-2.0));
        }
    }
}
