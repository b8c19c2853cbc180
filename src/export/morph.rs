//! Any bodies as a glTF animation, with a morph target for each frame after the first.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use nalgebra::Vector3;
use serde_json::{Value, json};

use super::glb::{Clock, FLOAT, Glb, UNSIGNED_INT};
use super::{Frame, Writer, another_world, surfaces};
use crate::geometry::{Bounds, Vector, area_normal};
use crate::import::gltf::{Lists, media_type};
use crate::rig::GAMMA;
use crate::{Body, Skin};

/// Some engines take no more.
const MOST_TARGETS: usize = 64;

/// A surface is shaded flat if more than this share of its corners lean from their vertex's normal past this cosine.
const CREASED: (f64, f64) = (0.2, 0.8);

/// The weights of more could not be numbered in 32 bits.
const MOST_FRAMES: usize = 65_536;

const ATTRIBUTES: [&str; 2] = ["POSITION", "NORMAL"];

/// What a view's numbers are for.
const VERTICES: u32 = 34962;
const INDICES: u32 = 34963;

pub struct MorphFile {
    glb: Glb,
    name: String,
    clock: Clock,
    /// Of each body.
    meshes: Vec<Vec<Primitive>>,
    /// How many links were drawn as lines at the start, and whether one has broken since.
    lines: usize,
    snapped: bool,
    /// The world's first and last that it has.
    frames: [u64; 2],
}

struct Primitive {
    /// Without its targets.
    json: Value,
    /// The surface's vertex that each of its own is, since one on a seam of the UVs is several.
    sources: Vec<u32>,
    vertex_count: usize,
    /// Its positions in the first frame, and then its normals if it has any.
    base: Vec<Vec<Vector>>,
    /// Of each target: where its numbers start, and the range of its positions'.
    targets: Vec<(u64, [[f32; 3]; 2])>,
}

fn normals(skin: &Skin) -> Vec<Vector> {
    let mut sums = vec![Vector::zeros(); skin.vertices.len()];
    for triangle in skin.triangles {
        let normal = area_normal(triangle.map(|corner| skin.vertices[corner as usize].coords));
        triangle.iter().for_each(|&corner| sums[corner as usize] += normal);
    }
    sums.iter().map(|sum| sum.try_normalize(1e-30).unwrap_or(Vector::y())).collect()
}

fn is_smooth(skin: &Skin) -> bool {
    let normals = normals(skin);
    let creased = |triangle: &[u32; 3]| {
        let own = area_normal(triangle.map(|corner| skin.vertices[corner as usize].coords));
        triangle.iter().filter(|&&corner| normals[corner as usize].dot(&own) < CREASED.1 * own.norm()).count()
    };
    (skin.triangles.iter().map(creased).sum::<usize>() as f64) < CREASED.0 * 3.0 * skin.triangles.len() as f64
}

fn floats(vectors: &[Vector]) -> impl Iterator<Item = f32> {
    vectors.iter().flatten().map(|&part| part as f32)
}

fn range(vectors: &[Vector]) -> [[f32; 3]; 2] {
    let Bounds { low, high } = Bounds::around(vectors.iter().copied());
    [low, high].map(|corner| Vector3::cast::<f32>(corner).into())
}

impl Primitive {
    /// `lines` are drawn if the surface has no triangles, and its vertices if there are none of those either.
    fn new(glb: &mut Glb, skin: &Skin, lines: &[u32], material: usize) -> io::Result<Self> {
        let (mut sources, mut uvs) = (Vec::from_iter(0..skin.vertices.len() as u32), Vec::new());
        let mut indices = if skin.triangles.is_empty() { lines } else { skin.triangles.as_flattened() }.to_vec();
        if !skin.uvs.is_empty() {
            // Vertices keep their order, which is that of the other exports, and a seam's copies come after them.
            let (mut made, mut own) = (HashMap::new(), vec![None; sources.len()]);
            for (index, &uv) in indices.iter_mut().zip(skin.uvs.as_flattened()) {
                *index = *made.entry((*index, uv.map(f32::to_bits))).or_insert_with(|| {
                    if own[*index as usize].is_none() {
                        own[*index as usize] = Some(uv);
                        return *index;
                    }
                    sources.push(*index);
                    own.push(Some(uv));
                    sources.len() as u32 - 1
                });
            }
            uvs.extend(own.into_iter().flat_map(Option::unwrap_or_default));
        }
        let mode = if skin.triangles.is_empty() { u8::from(!lines.is_empty()) } else { 4 };
        let json = json!({ "mode": mode, "material": material, "attributes": {} });
        let mut own = Self { json, sources, vertex_count: skin.vertices.len(), base: Vec::new(), targets: Vec::new() };
        own.base = own.attributes(skin, is_smooth(skin));

        let (count, first_view) = (own.sources.len(), glb.list("bufferViews").len());
        for (name, vectors) in ATTRIBUTES.into_iter().zip(&own.base) {
            let (accessor, [least, most]) =
                (glb.floats("VEC3", count, |buffer| buffer.add_floats(floats(vectors)))?, range(vectors));
            glb.set_range(accessor, [&least, &most]);
            own.json["attributes"][name] = accessor.into();
        }
        if !uvs.is_empty() {
            own.json["attributes"]["TEXCOORD_0"] = glb.floats("VEC2", count, |buffer| buffer.add_floats(uvs))?.into();
        }
        glb.list("bufferViews")[first_view..].iter_mut().for_each(|view| view["target"] = VERTICES.into());
        if !indices.is_empty() {
            let view = glb.view(|buffer| indices.iter().try_for_each(|index| buffer.add(&index.to_le_bytes())))?;
            glb.list("bufferViews")[view]["target"] = INDICES.into();
            let accessor =
                json!({ "bufferView": view, "componentType": UNSIGNED_INT, "count": indices.len(), "type": "SCALAR" });
            own.json["indices"] = glb.add("accessors", accessor).into();
        }
        Ok(own)
    }

    fn attributes(&self, skin: &Skin, with_normals: bool) -> Vec<Vec<Vector>> {
        let positions = skin.vertices.iter().map(|vertex| vertex.coords).collect();
        let own = |all: Vec<Vector>| self.sources.iter().map(|&source| all[source as usize]).collect();
        [positions].into_iter().chain(with_normals.then(|| normals(skin))).map(own).collect()
    }

    fn add_target(&mut self, glb: &mut Glb, skin: &Skin) -> io::Result<()> {
        let mut changes = self.attributes(skin, self.base.len() > 1);
        changes.iter_mut().flatten().zip(self.base.iter().flatten()).for_each(|(now, base)| *now -= base);
        glb.align()?;
        self.targets.push((glb.buffer.length, range(&changes[0])));
        changes.iter().try_for_each(|vectors| glb.buffer.add_floats(floats(vectors)))
    }

    /// `counts` are of the views and the accessors so far, which are no longer the lengths of their lists.
    fn finish(mut self, glb: &mut Glb, counts: &mut [usize; 2]) -> io::Result<Value> {
        if self.targets.is_empty() {
            return Ok(self.json);
        }
        let (count, kinds, [first_view, first_accessor]) = (self.sources.len(), self.base.len(), *counts);
        let each = || self.targets.iter().flat_map(|target| (0..kinds).map(move |kind| (target, kind)));
        let views = glb.run_of(each().map(|((start, _), kind)| {
            json!({ "buffer": 0, "byteOffset": start + (12 * count * kind) as u64, "byteLength": 12 * count, "target": VERTICES })
        }))?;
        let accessors = glb.run_of(each().zip(first_view..).map(|(((_, [least, most]), kind), view)| {
            let mut accessor = json!({ "bufferView": view, "componentType": FLOAT, "count": count, "type": "VEC3" });
            if kind == 0 {
                (accessor["min"], accessor["max"]) = (json!(least), json!(most));
            }
            accessor
        }))?;
        let target = |index: usize| ATTRIBUTES.into_iter().take(kinds).zip(first_accessor + index * kinds..).collect();
        self.json["targets"] = json!([glb.run_of((0..self.targets.len()).map(target))?]);
        glb.add("bufferViews", views);
        glb.add("accessors", accessors);
        *counts = counts.map(|count| count + kinds * self.targets.len());
        Ok(self.json)
    }
}

fn add_material(glb: &mut Glb, body: Body, skin: &Skin) -> io::Result<usize> {
    let [red, green, blue] =
        body.color().map(|srgb| srgb.map(|part| libm::pow(part, GAMMA))).or(skin.color).unwrap_or([0.6; 3]);
    let mut surface = json!({ "baseColorFactor": [red, green, blue, 1], "metallicFactor": 0, "roughnessFactor": 0.7 });
    let picture = skin.texture.filter(|_| !skin.uvs.is_empty());
    // Any other kind would need an extension.
    if let Some((picture, kind @ ("image/png" | "image/jpeg"))) = picture.zip(picture.and_then(media_type)) {
        let view = glb.view(|buffer| buffer.add(picture))?;
        let image = glb.add("images", json!({ "bufferView": view, "mimeType": kind }));
        surface["baseColorTexture"] = json!({ "index": glb.add("textures", json!({ "source": image })) });
    }
    Ok(glb.add("materials", json!({ "name": body.name(), "pbrMetallicRoughness": surface, "doubleSided": true })))
}

/// The whole links of the bodies that have no surface.
fn count_lines(frame: Frame) -> usize {
    let bare = frame.bodies().filter(|&body| body.faces().is_empty() && body.skins().is_empty());
    bare.flat_map(Body::links).filter(|link| !link.broken).count()
}

impl MorphFile {
    pub fn create(path: &Path, frame: Frame) -> io::Result<Self> {
        frame.refuse_tearing()?;
        let (mut glb, mut meshes, mut links) = (Glb::create(path)?, Vec::new(), frame.links().peekable());
        for body in frame.bodies() {
            let own = std::iter::from_fn(|| links.next_if(|link| link.body == Some(body))).filter(|link| !link.broken);
            let lines: Vec<u32> = own.flat_map(|link| link.ends.map(|end| end.id().index() as u32)).collect();
            let mut primitives = Vec::new();
            for skin in surfaces(body) {
                let material = add_material(&mut glb, body, &skin)?;
                primitives.push(Primitive::new(&mut glb, &skin, &lines, material)?);
            }
            glb.add("nodes", json!({ "name": body.name(), "mesh": meshes.len() }));
            meshes.push(primitives);
        }
        (glb.json["scene"], glb.json["scenes"]) = (0.into(), json!([{ "nodes": Vec::from_iter(0..meshes.len()) }]));
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            glb,
            name,
            clock: Clock::beside(path)?,
            meshes,
            lines: count_lines(frame),
            snapped: false,
            frames: [0; 2],
        })
    }

    /// Each key has one target whole and no other. Written out, that would be as large as their square.
    fn add_weights(&mut self) -> io::Result<usize> {
        let targets = self.clock.count - 1;
        let mut places = (0..targets).map(|target| ((target + 1) * targets + target) as u32);
        let places = self.glb.view(|buffer| places.try_for_each(|place| buffer.add(&place.to_le_bytes())))?;
        let ones = self.glb.view(|buffer| buffer.add_floats(std::iter::repeat_n(1.0, targets)))?;
        let sparse = json!({ "count": targets, "indices": { "bufferView": places, "componentType": UNSIGNED_INT }, "values": { "bufferView": ones } });
        Ok(self.glb.add(
            "accessors",
            json!({ "componentType": FLOAT, "count": (targets + 1) * targets, "type": "SCALAR", "sparse": sparse }),
        ))
    }
}

impl Writer for MorphFile {
    fn record(&mut self, frame: Frame) -> io::Result<()> {
        self.clock.tick(frame.world.time())?;
        self.frames = [if self.clock.count == 1 { frame.world.frame() } else { self.frames[0] }, frame.world.frame()];
        if self.clock.count == 1 {
            return Ok(());
        } else if self.clock.count > MOST_FRAMES {
            return Err(io::Error::other(format!("a .glb holds {MOST_FRAMES} frames; write fewer with --every")));
        }
        self.snapped = self.snapped || frame.world.stats().broken_links > 0 && count_lines(frame) < self.lines;
        (frame.bodies().count() == self.meshes.len()).then_some(()).ok_or_else(another_world)?;
        for (body, primitives) in frame.bodies().zip(&mut self.meshes) {
            let skins = surfaces(body);
            let same = skins.iter().map(|skin| skin.vertices.len()).eq(primitives.iter().map(|own| own.vertex_count));
            same.then_some(()).ok_or_else(another_world)?;
            primitives
                .iter_mut()
                .zip(&skins)
                .try_for_each(|(primitive, skin)| primitive.add_target(&mut self.glb, skin))?;
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<String> {
        let targets = self.clock.count.saturating_sub(1);
        let every = self.frames[1].saturating_sub(self.frames[0]).div_ceil(MOST_TARGETS as u64);
        let many = (targets > MOST_TARGETS).then(|| {
            format!("it has {targets} morph targets, and some engines stop at {MOST_TARGETS}; thin them with --every {every}")
        });
        many.into_iter()
            .chain(self.snapped.then(|| "links that break stay in it as lines; .obj and .vtu drop them".into()))
            .collect()
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if self.clock.count > 1 {
            let sampler = json!({ "input": self.clock.write(&mut self.glb)?, "output": self.add_weights()? });
            let channel = |node: usize| json!({ "sampler": 0, "target": { "node": node, "path": "weights" } });
            let channels: Vec<Value> = (0..self.meshes.len()).map(channel).collect();
            self.glb.add("animations", json!({ "name": self.name, "samplers": [sampler], "channels": channels }));
        }
        let mut counts = ["bufferViews", "accessors"].map(|key| self.glb.list(key).len());
        for (index, primitives) in self.meshes.into_iter().enumerate() {
            let finished = primitives.into_iter().map(|primitive| primitive.finish(&mut self.glb, &mut counts));
            let primitives = finished.collect::<io::Result<Vec<_>>>()?;
            let mesh = json!({ "name": self.glb.json["nodes"][index]["name"], "primitives": primitives });
            self.glb.add("meshes", mesh);
        }
        self.glb.finish()
    }
}
