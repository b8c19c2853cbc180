//! The other way to cut a lattice's surface into triangles.

use std::collections::HashSet;

use crate::geometry::sides;
use crate::shapes::{Assembly, Element};

/// A closed surface, with each square of its lattice cut along its other diagonal. Empty if it has no cells, or they are tetrahedra.
pub fn recut(faces: &[[u32; 3]], assembly: &Assembly) -> Vec<[u32; 3]> {
    let cells = assembly.cells.iter().map(|&corners| Element::whole(corners));
    let cells: Vec<Element> = cells.chain(assembly.elements.iter().cloned()).collect();
    if cells.iter().all(|cell| cell.nodes.len() == 4) {
        return Vec::new();
    }
    let edges: HashSet<[u32; 2]> = cells.iter().flat_map(Element::edges).collect();
    let (mut recut, mut is_recut) = (faces.to_vec(), vec![false; faces.len()]);
    for around in sides(faces).chunk_by(|a, b| a.0 == b.0) {
        let &[(diagonal, _, first), (_, _, second)] = around else { continue };
        let both = [first as usize, second as usize];
        if edges.contains(&diagonal) || both.iter().any(|&face| is_recut[face]) {
            continue;
        }
        // Each gives up one end of the diagonal for the other's far corner, which keeps its winding.
        for ((own, other), end) in [(both[0], both[1]), (both[1], both[0])].into_iter().zip(diagonal) {
            let far_corner = faces[other].into_iter().find(|corner| !diagonal.contains(corner)).unwrap_or(end);
            recut[own] = faces[own].map(|corner| if corner == end { far_corner } else { corner });
            is_recut[own] = true;
        }
    }
    recut
}
