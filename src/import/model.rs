//! A mesh as its file has it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use nalgebra::Matrix4;
use serde::{Deserialize, Serialize};

use super::polygons::{FARTHEST, Triangulation, triangulate};
use crate::appearance::{Appearance, Rgba, srgb};
use crate::error::{Checked, Fault, inventory};
use crate::geometry::{Bounds, Mesh, in_order};
use crate::rig::Stitch;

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
    /// Other numbers that vertices are painted with, by name. Vertices past the end of a list have 0.
    pub attributes: BTreeMap<String, Vec<f64>>,
    pub groups: Vec<Group>,
    /// Runs of triangles, each with the name of its object, group or material.
    pub parts: Vec<(String, Range<usize>)>,
    pub stitches: Vec<Stitch<u32>>,
    pub skinning: Option<Skinning>,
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

/// How vertices, or the nodes made of them, follow the joints of their file. This is part of the snapshot format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skinning {
    /// The name of each of the file's nodes.
    pub joints: Vec<String>,
    /// Of each vertex: places among those, with weights.
    pub shares: Vec<Vec<(u32, f32)>>,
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

/// Those of a file's `parts` that have one of these names, each of which must be some part's.
pub fn choose_parts<T>(names: &[String], parts: Vec<(&str, T)>) -> Checked<Vec<T>> {
    let mut known: Vec<&str> = parts.iter().map(|part| part.0).filter(|name| !name.is_empty()).collect();
    known.sort_unstable();
    known.dedup();
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        let advice = inventory(name, known);
        return Err(Fault::new("", format!("the file has no object, mesh or material named `{name}`{advice}")));
    }
    Ok(parts.into_iter().filter(|part| names.iter().any(|name| name == part.0)).map(|part| part.1).collect())
}

impl Model {
    /// Leaves only the triangles of the parts that have these names.
    pub fn keep_parts(&mut self, names: &[String]) -> Checked {
        let runs = choose_parts(names, self.parts.iter().map(|(name, run)| (&**name, run.clone())).collect())?;
        let kept = in_order(runs.into_iter().flatten().map(|triangle| triangle as u32).collect());
        self.mesh.triangles = picked(&self.mesh.triangles, &kept);
        let Appearance { materials, uv_sets, colors, .. } = &mut self.appearance;
        (*materials, *colors) = (picked(materials, &kept), picked(colors, &kept));
        uv_sets.iter_mut().for_each(|uvs| *uvs = picked(uvs, &kept));
        self.drop_unused_vertices();
        Ok(())
    }

    /// Those of no triangle, with the lines and stitches that need them.
    pub fn drop_unused_vertices(&mut self) {
        let used = in_order(self.mesh.triangles.as_flattened().to_vec());
        let new = |vertex: &u32| used.binary_search(vertex).ok().map(|place| place as u32);
        if !self.lines.is_empty() {
            // In glTF, the ends of a loose edge are vertices of their own, at the same points as the faces'.
            let first = self.mesh.first_of_each();
            let twins: HashMap<u32, u32> = used.iter().map(|&vertex| (first[vertex as usize], vertex)).collect();
            let twin = |&end: &u32| twins.get(&first[end as usize]).copied();
            self.lines = self.lines.iter().filter_map(|[a, b]| Some([twin(a)?, twin(b)?])).collect();
        }
        self.mesh.triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner = new(corner).unwrap_or(0));
        self.mesh.vertices = picked(&self.mesh.vertices, &used);
        self.paint = picked(&self.paint, &used);
        self.attributes.values_mut().for_each(|values| *values = picked(values, &used));
        self.skinning.iter_mut().for_each(|own| own.shares = picked(&own.shares, &used));
        self.lines = self.lines.iter().filter_map(|[a, b]| Some([new(a)?, new(b)?])).collect();
        self.stitches = self.stitches.iter().filter_map(|stitch| stitch.renumbered(new)).collect();
        let objects = self.objects.iter_mut().map(|object| &mut object.vertices);
        for vertices in objects.chain(self.groups.iter_mut().map(|group| &mut group.vertices)) {
            *vertices = vertices.iter().filter_map(new).collect();
        }
        self.objects.retain(|object| !object.vertices.is_empty());
        self.groups.retain(|group| !group.vertices.is_empty());
    }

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

    pub fn checked(self) -> Checked<Self> {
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
        Ok(self)
    }

    /// For a use of its faces that has none for its lines.
    pub fn warning_of_lines(&self) -> Option<String> {
        let advice = "only a file with no faces becomes ropes, and a sheet's are seams if it says `sew`";
        (!self.is_lines() && !self.lines.is_empty())
            .then(|| format!("{} lines are left out; {advice}", self.lines.len()))
    }
}

/// The items at these places, which are in order, as far as the list goes.
fn picked<T: Clone>(items: &[T], places: &[u32]) -> Vec<T> {
    places.iter().map_while(|&place| items.get(place as usize).cloned()).collect()
}
