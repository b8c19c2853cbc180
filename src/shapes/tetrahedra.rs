//! A solid whose file has divided it into tetrahedra already.

use super::assembly::{Assembly, Element};
use super::material::Material;
use super::size::Size;
use crate::error::Checked;
use crate::geometry::{Cell, Mesh, Moments, in_order};
use crate::rig::Body;

/// Also returns the node of each vertex that has one. The mesh is the surface, in m and scaled.
pub fn generate(body: &Body, surface: &Mesh, tetrahedra: &[[u32; 4]]) -> Checked<(Assembly, Vec<Option<u32>>)> {
    let used = in_order(tetrahedra.as_flattened().to_vec());
    Size::of_tetrahedra(used.len() as f64, tetrahedra.len() as f64).checked("")?.affordable("")?;
    let (mut solid, mut nodes) = (Assembly::new(body, 0.0), vec![None; surface.vertices.len()]);
    for vertex in used.into_iter().map(|vertex| vertex as usize) {
        nodes[vertex] = Some(solid.node(surface.vertices[vertex], 0.0));
    }
    let node_of = |vertex: u32| nodes[vertex as usize].unwrap_or_default();
    solid.faces = surface.triangles.iter().map(|face| face.map(node_of)).collect();

    let cell = |corners: &[u32; 4]| Cell::new(corners.map(|vertex| surface.vertices[vertex as usize]));
    let moments = Moments::of_points(tetrahedra.iter().flat_map(|corners| Vec::from_iter(cell(corners).points())));
    let material = Material::new(body, moments, libm::cbrt(moments.volume / solid.nodes.len() as f64));
    let cells: Vec<Element> = tetrahedra.iter().map(|corners| Element::whole(corners.map(node_of))).collect();
    let edges = in_order(cells.iter().flat_map(Element::edges).collect());
    edges.into_iter().for_each(|[a, b]| solid.link(a, b, material.spring()));
    material.fill(&mut solid, cells);
    Ok((solid, nodes))
}
