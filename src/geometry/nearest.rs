//! Searches a mesh for the point that is nearest to another.

use super::{Bounds, Mesh, Tree, Vector, closest};

pub struct NearestTriangle<'a> {
    mesh: &'a Mesh,
    tree: Tree,
    leaves: Vec<Vec<u32>>,
    boxes: Vec<Bounds>,
}

/// A point of a mesh.
#[derive(Clone, Copy)]
pub struct OnMesh {
    pub triangle: usize,
    /// On each of that one's corners.
    pub weights: [f64; 3],
    pub point: Vector,
}

impl<'a> NearestTriangle<'a> {
    /// It must have a triangle.
    pub fn in_mesh(mesh: &'a Mesh) -> Self {
        let (tree, leaves) = Tree::new(&Vec::from_iter(mesh.corners().map(|corners| corners.iter().sum())), 4);
        let (mut boxes, corners) = (Vec::new(), |&triangle: &u32| mesh.triangles[triangle as usize]);
        tree.fit(&mut boxes, |leaf| {
            Bounds::around(leaves[leaf].iter().flat_map(corners).map(|corner| mesh.vertices[corner as usize]))
        });
        Self { mesh, tree, leaves, boxes }
    }

    pub fn to(&self, target: Vector) -> OnMesh {
        let on = |triangle: u32| {
            let corners = self.mesh.triangles[triangle as usize].map(|corner| self.mesh.vertices[corner as usize]);
            let weights = closest::on_triangle(target, corners);
            OnMesh { triangle: triangle as usize, weights, point: (0..3).map(|own| corners[own] * weights[own]).sum() }
        };
        let nearest = self.tree.with(&self.boxes).nearest(target, &self.leaves, |own| (on(own).point - target).norm());
        on(nearest)
    }
}
