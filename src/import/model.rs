//! A mesh as its file has it.

use std::collections::HashSet;

use nalgebra::Matrix4;
use serde::{Deserialize, Serialize};

use super::polygons::{FARTHEST, Triangulation, triangulate};
use crate::appearance::{Appearance, Rgba, srgb};
use crate::error::{Checked, Fault};
use crate::geometry::{Bounds, Mesh};

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub mesh: Mesh,
    /// Each has a positive volume: its first three corners are anticlockwise as seen from the fourth. If there are any,
    /// the mesh's triangles are their boundary, anticlockwise from outside.
    pub tetrahedra: Vec<[u32; 4]>,
    /// Edges of no face.
    pub lines: Vec<[u32; 2]>,
    pub appearance: Appearance,
    /// The sRGB of each vertex, from 0 to 1, by which pins are painted; or empty.
    pub paint: Vec<[f64; 3]>,
    pub groups: Vec<Group>,
    /// Empty if Blender takes the file as it is.
    pub objects: Vec<Object>,
    /// What was left out or split.
    pub warnings: Vec<String>,
}

/// Vertices that can be pinned together by name.
#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub vertices: Vec<u32>,
}

/// One of the objects that Blender makes of a file, which a point cache has to fit. This is part of the snapshot format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Object {
    pub name: String,
    /// The file's, in the order that the object has them.
    pub vertices: Vec<u32>,
    /// From the file's space to the object's own.
    pub to_local: Matrix4<f64>,
    /// Whether an animation of the file moves that space, and so would move a cache that plays in it.
    pub is_animated: bool,
}

impl Object {
    /// One that keeps the file's coordinates.
    pub fn new(name: &str, vertices: impl IntoIterator<Item = u32>) -> Self {
        Self {
            name: name.to_owned(),
            vertices: vertices.into_iter().collect(),
            to_local: Matrix4::identity(),
            is_animated: false,
        }
    }

    /// Of a file whose faces share no vertices. Blender welds those that are the same in single precision.
    pub fn welded(mesh: &Mesh) -> Self {
        let mut seen = HashSet::new();
        let is_first = |&vertex: &u32| seen.insert(mesh.vertices[vertex as usize].map(|part| (part as f32).to_bits()));
        Self::new("", (0..mesh.vertices.len() as u32).filter(is_first))
    }
}

/// Each of them once, in ascending order.
pub fn in_order(mut vertices: Vec<u32>) -> Vec<u32> {
    vertices.sort_unstable();
    vertices.dedup();
    vertices.shrink_to_fit();
    vertices
}

impl Model {
    /// Sets its triangles, from polygons whose corners must exist.
    pub fn set_polygons(&mut self, polygons: &[Vec<u32>]) -> Triangulation {
        let triangulation = triangulate(polygons, &self.mesh.vertices);
        self.mesh.triangles = triangulation.of_corners(|polygon, place| polygons[polygon][place]);
        self.warnings.extend(triangulation.warnings());
        triangulation
    }

    /// Colours its triangles' corners, and its paint, from the sRGB and opacity of every vertex.
    pub fn color_vertices(&mut self, colors: &[[f64; 4]]) {
        let linear: Vec<Rgba> = colors.iter().copied().map(srgb::to_rgba).collect();
        let of_corners = |triangle: &[u32; 3]| triangle.map(|corner| linear[corner as usize]);
        self.appearance.colors = self.mesh.triangles.iter().map(of_corners).collect();
        self.paint = colors.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    }

    /// Of its faces, or else of its lines.
    pub fn bounds(&self) -> Bounds {
        let used = if self.is_lines() { self.lines.as_flattened() } else { self.mesh.triangles.as_flattened() };
        Bounds::around(used.iter().map(|&vertex| self.mesh.vertices[vertex as usize]))
    }

    /// Whether it has lines and no faces.
    pub fn is_lines(&self) -> bool {
        self.mesh.triangles.is_empty() && !self.lines.is_empty()
    }

    pub fn checked(mut self) -> Checked<Self> {
        if !self.mesh.vertices.iter().flatten().all(|part| part.abs() <= FARTHEST) {
            return Err(Fault::new("", "has a coordinate that is not a number, or is beyond ±1e9"));
        }
        if self.is_lines() {
            return Ok(self);
        }
        if self.mesh.triangles.is_empty() {
            return Err(Fault::new("", "has no faces; export it as a polygon mesh"));
        }
        if self.mesh.area() == 0.0 {
            return Err(Fault::new("", "has no face with any area"));
        }
        if !self.lines.is_empty() {
            self.warnings
                .push(format!("{} lines are left out; only a file with no faces becomes ropes", self.lines.len()));
        }
        Ok(self)
    }
}
