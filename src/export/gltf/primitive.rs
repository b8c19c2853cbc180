//! A surface as glTF's primitives, one for each material, with a morph target for each later frame.

use std::collections::HashMap;
use std::io;

use nalgebra::Vector3;
use serde_json::{Value, json};

use super::glb::Glb;
use super::materials::Materials;
use crate::appearance::{Appearance, Patch};
use crate::export::frame::{Surface, another_world};
use crate::geometry::{Bounds, Vector, area_normal, in_order};
use crate::import::gltf::lists::{FLOAT, Lists, VERTICES};

/// A corner is creased if the cosine between its triangle's normal and its vertex's is under this.
const CREASE: f64 = 0.8;

/// A surface is shaded flat if this share of its corners are creased.
const MOSTLY_CREASED: f64 = 0.2;

/// What moves, in the order of a [`Motion`].
const ATTRIBUTES: [&str; 2] = ["POSITION", "NORMAL"];

/// glTF's modes.
pub const POINTS: u8 = 0;
const LINES: u8 = 1;
const TRIANGLES: u8 = 4;

/// Each vertex's position, and then its normal if the surface is smooth.
type Motion = Vec<Vec<Vector>>;

/// The primitives of one surface.
pub struct Primitives {
    vertex_count: usize,
    is_smooth: bool,
    parts: Vec<Primitive>,
}

struct Primitive {
    /// Without its targets.
    json: Value,
    /// The surface's vertex that each of its own is, since one on a seam of the UVs or the colours is several.
    sources: Vec<u32>,
    /// In the first frame.
    base: Motion,
    targets: Vec<Target>,
}

struct Target {
    /// Where its numbers start in the buffer, in bytes.
    start: u64,
    /// The least and the most of its positions'.
    range: [[f32; 3]; 2],
}

/// How many views and accessors a file has, once a run of items stands for many in their lists.
pub struct Counts {
    views: usize,
    accessors: usize,
}

impl Counts {
    pub fn of(glb: &mut Glb) -> Self {
        Self { views: glb.list("bufferViews").len(), accessors: glb.list("accessors").len() }
    }
}

fn normals(surface: &Surface) -> Vec<Vector> {
    let mut sums = vec![Vector::zeros(); surface.vertices.len()];
    for triangle in surface.triangles.iter() {
        let normal = area_normal(triangle.map(|corner| surface.vertices[corner as usize]));
        triangle.iter().for_each(|&corner| sums[corner as usize] += normal);
    }
    sums.iter().map(|sum| sum.try_normalize(1e-30).unwrap_or(Vector::y())).collect()
}

fn is_smooth(surface: &Surface) -> bool {
    let normals = normals(surface);
    let creased = |triangle: &[u32; 3]| {
        let own = area_normal(triangle.map(|corner| surface.vertices[corner as usize]));
        triangle.iter().filter(|&&corner| normals[corner as usize].dot(&own) < CREASE * own.norm()).count()
    };
    let corners = 3 * surface.triangles.len();
    (surface.triangles.iter().map(creased).sum::<usize>() as f64) < MOSTLY_CREASED * corners as f64
}

fn floats(vectors: &[Vector]) -> impl Iterator<Item = f32> {
    vectors.iter().flatten().map(|&part| part as f32)
}

fn range(vectors: &[Vector]) -> [[f32; 3]; 2] {
    let Bounds { low, high } = Bounds::around(vectors.iter().copied());
    [low, high].map(|corner| Vector3::cast::<f32>(corner).into())
}

/// Adds an attribute of vectors with their range, and returns its accessor's index.
pub fn add_vectors(glb: &mut Glb, vectors: &[Vector]) -> io::Result<usize> {
    let (accessor, [least, most]) = (glb.attribute("VEC3", vectors.len(), floats(vectors))?, range(vectors));
    glb.set_range(accessor, [&least, &most]);
    Ok(accessor)
}

/// A primitive's own vertices, each of which has one colour and one UV in each set.
#[derive(Default)]
struct Layout {
    /// As in [`Primitive`].
    sources: Vec<u32>,
    /// Of each: a triangle's corner that is at it, counted through the whole surface.
    corners: Vec<Option<usize>>,
    indices: Vec<u32>,
}

impl Layout {
    /// `sources` are the vertices that it starts with, in ascending order. A seam's copies come after them.
    fn new(surface: &Surface, patch: &Patch, sources: Vec<u32>) -> Self {
        let (count, mut copies) = (sources.len(), HashMap::<u32, Vec<usize>>::new());
        let mut layout = Self { corners: vec![None; count], sources, indices: Vec::new() };
        for corner in patch.triangles.iter().flat_map(|triangle| 3 * triangle..3 * triangle + 3) {
            let source = surface.triangles.as_flattened()[corner];
            let first = layout.sources[..count].partition_point(|&other| other < source);
            let fits =
                |&own: &usize| layout.corners[own].is_none_or(|other| look_alike(&surface.appearance, corner, other));
            let found = [first].into_iter().chain(copies.get(&source).into_iter().flatten().copied()).find(fits);
            let own = found.unwrap_or_else(|| {
                copies.entry(source).or_default().push(layout.sources.len());
                layout.sources.push(source);
                layout.corners.push(None);
                layout.sources.len() - 1
            });
            layout.corners[own] = Some(corner);
            layout.indices.push(own as u32);
        }
        layout
    }

    /// Each vertex's numbers, from those of every corner.
    fn gather<const SIZE: usize>(&self, of_corners: &[[[f32; SIZE]; 3]]) -> impl Iterator<Item = f32> {
        self.corners.iter().flat_map(|corner| corner.map_or([0.0; SIZE], |corner| of_corners.as_flattened()[corner]))
    }
}

fn look_alike(appearance: &Appearance, corner: usize, other: usize) -> bool {
    let colors = appearance.colors.as_flattened();
    colors.get(corner) == colors.get(other)
        && appearance.uv_sets.iter().all(|set| set.as_flattened()[corner] == set.as_flattened()[other])
}

impl Primitives {
    /// `lines` are drawn if the surface has no triangles, and its vertices if there are none of those either. `name` is for a
    /// material that has none.
    pub fn new(
        glb: &mut Glb,
        materials: &mut Materials,
        surface: &Surface,
        lines: &[[u32; 2]],
        name: &str,
    ) -> io::Result<Self> {
        let mut own = Self { vertex_count: surface.vertices.len(), is_smooth: is_smooth(surface), parts: Vec::new() };
        let (appearance, motion) = (&*surface.appearance, own.motion(surface));
        let patches = appearance.patches(surface.triangles.len());
        for patch in &patches {
            // A surface of one material keeps all its vertices in their order, which is that of the other exports.
            let sources = match patches.len() {
                1 => Vec::from_iter(0..surface.vertices.len() as u32),
                _ => in_order(patch.triangles.iter().flat_map(|&triangle| surface.triangles[triangle]).collect()),
            };
            let mut material = surface.material(patch.material);
            if material.name().is_none() {
                material.json.0["name"] = name.into();
            }
            let mut part = Primitive::new(glb, Layout::new(surface, patch, sources), lines, appearance, &motion)?;
            part.json["material"] = materials.add(glb, material, &appearance.library, appearance.uv_sets.len())?.into();
            own.parts.push(part);
        }
        Ok(own)
    }

    fn motion(&self, surface: &Surface) -> Motion {
        [surface.vertices.clone()].into_iter().chain(self.is_smooth.then(|| normals(surface))).collect()
    }

    pub fn add_target(&mut self, glb: &mut Glb, surface: &Surface) -> io::Result<()> {
        (surface.vertices.len() == self.vertex_count).then_some(()).ok_or_else(another_world)?;
        let motion = self.motion(surface);
        self.parts.iter_mut().try_for_each(|part| part.add_target(glb, &motion))
    }

    /// As they are in the first frame.
    pub fn without_targets(self) -> Vec<Value> {
        self.parts.into_iter().map(|part| part.json).collect()
    }

    pub fn finish(self, glb: &mut Glb, counts: &mut Counts) -> io::Result<Vec<Value>> {
        self.parts.into_iter().map(|part| part.finish(glb, counts)).collect()
    }
}

fn select(motion: &Motion, sources: &[u32]) -> Motion {
    motion.iter().map(|all| sources.iter().map(|&source| all[source as usize]).collect()).collect()
}

impl Primitive {
    fn new(
        glb: &mut Glb,
        layout: Layout,
        lines: &[[u32; 2]],
        appearance: &Appearance,
        motion: &Motion,
    ) -> io::Result<Self> {
        let (mode, indices) = match (&layout.indices[..], lines.as_flattened()) {
            ([], []) => (POINTS, &[][..]),
            ([], ends) => (LINES, ends),
            (corners, _) => (TRIANGLES, corners),
        };
        let (base, count) = (select(motion, &layout.sources), layout.sources.len());
        let mut attributes = json!({});
        for (name, vectors) in ATTRIBUTES.into_iter().zip(&base) {
            attributes[name] = add_vectors(glb, vectors)?.into();
        }
        for (index, set) in appearance.uv_sets.iter().enumerate() {
            attributes[format!("TEXCOORD_{index}")] = glb.attribute("VEC2", count, layout.gather(set))?.into();
        }
        if !appearance.colors.is_empty() {
            attributes["COLOR_0"] = glb.attribute("VEC4", count, layout.gather(&appearance.colors))?.into();
        }
        let mut json = json!({ "mode": mode, "attributes": attributes });
        if !indices.is_empty() {
            json["indices"] = glb.indices(indices)?.into();
        }
        Ok(Self { json, sources: layout.sources, base, targets: Vec::new() })
    }

    fn add_target(&mut self, glb: &mut Glb, motion: &Motion) -> io::Result<()> {
        let mut changes = select(motion, &self.sources);
        changes.iter_mut().flatten().zip(self.base.iter().flatten()).for_each(|(now, base)| *now -= base);
        glb.align()?;
        self.targets.push(Target { start: glb.buffer.length, range: range(&changes[0]) });
        changes.iter().try_for_each(|vectors| glb.buffer.add_floats(floats(vectors)))
    }

    fn finish(mut self, glb: &mut Glb, counts: &mut Counts) -> io::Result<Value> {
        if self.targets.is_empty() {
            return Ok(self.json);
        }
        let (count, kinds) = (self.sources.len(), self.base.len());
        let each = || self.targets.iter().flat_map(|target| (0..kinds).map(move |kind| (target, kind)));
        let views = glb.run_of(each().map(|(target, kind)| {
            let start = target.start + (12 * count * kind) as u64;
            json!({ "buffer": 0, "byteOffset": start, "byteLength": 12 * count, "target": VERTICES })
        }))?;
        let accessors = glb.run_of(each().zip(counts.views..).map(|((target, kind), view)| {
            let mut accessor = json!({ "bufferView": view, "componentType": FLOAT, "count": count, "type": "VEC3" });
            if kind == 0 {
                [accessor["min"], accessor["max"]] = target.range.map(|corner| json!(corner));
            }
            accessor
        }))?;
        let target =
            |index: usize| ATTRIBUTES.into_iter().take(kinds).zip(counts.accessors + index * kinds..).collect();
        self.json["targets"] = json!([glb.run_of((0..self.targets.len()).map(target))?]);
        glb.add("bufferViews", views);
        glb.add("accessors", accessors);
        counts.views += kinds * self.targets.len();
        counts.accessors += kinds * self.targets.len();
        Ok(self.json)
    }
}
