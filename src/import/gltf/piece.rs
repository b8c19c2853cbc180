//! A primitive of a mesh, and how its vertices follow the nodes.

use std::collections::BTreeMap;
use std::sync::Arc;

use nalgebra::Matrix4;
use serde::{Deserialize, Serialize};

use super::accessor::Reader;
use super::schema::{LARGEST, MorphTarget, Primitive, item};
use crate::appearance::{Appearance, Library, Rgba, srgb};
use crate::error::{Checked, Fault};
use crate::geometry::{Mesh, Vector, in_order};

/// glTF's numbers for what a primitive's indices make.
const LINES: u32 = 1;
const LINE_LOOP: u32 = 2;
const LINE_STRIP: u32 = 3;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

#[derive(Clone, Debug, Default)]
pub struct Piece {
    pub place: Place,
    /// As the file has it, with its morph targets at their weights, before any node moves it.
    pub mesh: Mesh,
    pub lines: Vec<[u32; 2]>,
    /// The vertices that its indices name, in order.
    pub used: Vec<u32>,
    /// Each node that it follows, with the matrix that takes a vertex into that node's space.
    pub anchors: Vec<(usize, Matrix4<f64>)>,
    /// Of each vertex: places among the anchors, with weights that add up to 1. Empty if it has no skin.
    weights: Vec<Vec<(u32, f64)>>,
    pub appearance: Appearance,
    /// Of each vertex, in sRGB; or empty.
    pub paint: Vec<[f64; 3]>,
    /// Those of one number a vertex that the file's author added, such as `_PIN`.
    pub attributes: BTreeMap<String, Vec<f64>>,
    /// Empty unless an animation changes their weights.
    pub morphs: Vec<Morph>,
}

/// A morph target.
#[derive(Clone, Debug)]
pub struct Morph {
    /// Among its mesh's.
    pub index: usize,
    /// What it has in the piece's own vertices.
    pub weight: f64,
    /// The vertices that it moves, and how far at a weight of 1.
    pub moves: Vec<(u32, Vector)>,
}

impl Morph {
    /// Moves vertices from where its own weight has them, to where one of these does. With none for it, they stay.
    pub fn apply(&self, weights: &[f64], vertices: &mut [Vector]) {
        if let Some(change) = weights.get(self.index).map(|weight| weight - self.weight).filter(|&own| own != 0.0) {
            self.moves.iter().for_each(|&(vertex, movement)| vertices[vertex as usize] += movement * change);
        }
    }
}

/// Which of the scene's pieces one is. This is part of the snapshot format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub node: usize,
    pub instance: usize,
    pub primitive: usize,
}

/// What a node brings to each primitive of its mesh.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub library: &'a Arc<Library>,
    pub morph_weights: &'a [f64],
    pub is_morphing: bool,
    /// How many its skin has, if it has one.
    pub joints: Option<usize>,
}

impl Piece {
    /// It has no place or anchors yet.
    pub(super) fn read(reader: Reader, primitive: &Primitive, setting: Setting) -> Checked<Self> {
        let Some(&positions) = primitive.attributes.get("POSITION") else { return Ok(Self::default()) };
        let mut vertices: Vec<Vector> = reader.read::<3>(positions)?.into_iter().map(Vector::from).collect();
        let morphs = morph(reader, primitive, setting, &mut vertices)?;
        let count = vertices.len();
        let corners = corners(reader, primitive, count)?;
        let mode = primitive.mode.unwrap_or(TRIANGLES);
        let triangles = triangles(mode, &corners);
        let colors = colors(reader, primitive, count)?;
        let material =
            primitive.material.map(|index| item(&setting.library.materials, index, "material").map(|_| index as u32));
        let appearance = Appearance {
            library: setting.library.clone(),
            materials: material.transpose()?.map_or_else(Vec::new, |index| vec![Some(index); triangles.len()]),
            uv_sets: uv_sets(reader, primitive, count)?.iter().map(|uvs| of_corners(&triangles, uvs)).collect(),
            colors: if colors.is_empty() { Vec::new() } else { of_corners(&triangles, &colors) },
        };
        Ok(Self {
            mesh: Mesh { vertices, triangles },
            lines: lines(mode, &corners),
            used: in_order(corners),
            weights: setting.joints.map_or(Ok(Vec::new()), |joints| weights(reader, primitive, count, joints))?,
            appearance,
            paint: colors.into_iter().map(srgb::from_rgba).collect(),
            attributes: own_attributes(reader, primitive, count),
            morphs,
            ..Self::default()
        })
    }

    pub fn is_skinned(&self) -> bool {
        !self.weights.is_empty()
    }

    pub fn weights(&self, vertex: usize) -> &[(u32, f64)] {
        self.weights.get(vertex).map_or(&[(0, 1.0)], Vec::as_slice)
    }

    /// Where its vertices are when the nodes have these transforms.
    pub fn vertices(&self, globals: &[Matrix4<f64>]) -> Vec<Vector> {
        self.morphed_vertices(globals, &[])
    }

    /// The same, when each node's morph targets also have these weights.
    pub fn morphed_vertices(&self, globals: &[Matrix4<f64>], weights: &[Vec<f64>]) -> Vec<Vector> {
        let (mut vertices, weights) = (self.mesh.vertices.clone(), weights.get(self.place.node));
        self.morphs.iter().for_each(|morph| morph.apply(weights.map_or(&[], Vec::as_slice), &mut vertices));
        let moves: Vec<Matrix4<f64>> = self.anchors.iter().map(|(node, into)| globals[*node] * into).collect();
        for (index, vertex) in vertices.iter_mut().enumerate() {
            let shares = self.weights(index).iter();
            *vertex = shares.map(|&(anchor, weight)| (moves[anchor as usize] * vertex.push(1.0)).xyz() * weight).sum();
        }
        vertices
    }

    /// Winds its triangles the other way if these transforms mirror it, so that they still face outward.
    pub(super) fn face_outward(&mut self, globals: &[Matrix4<f64>]) {
        let (node, into) = self.anchors[self.weights(0)[0].0 as usize];
        if (globals[node] * into).determinant() < 0.0 {
            self.mesh.triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
            self.appearance.uv_sets.iter_mut().flatten().for_each(|corners| corners.swap(1, 2));
            self.appearance.colors.iter_mut().for_each(|corners| corners.swap(1, 2));
        }
    }
}

fn of_corners<T: Copy>(triangles: &[[u32; 3]], of_vertices: &[T]) -> Vec<[T; 3]> {
    triangles.iter().map(|triangle| triangle.map(|corner| of_vertices[corner as usize])).collect()
}

/// Gives the vertices their morph targets' default weights, and returns the targets if those are animated.
fn morph(reader: Reader, primitive: &Primitive, setting: Setting, vertices: &mut [Vector]) -> Checked<Vec<Morph>> {
    let mut morphs = Vec::new();
    for MorphTarget { index, moves, weight } in primitive.morphs(setting.morph_weights, setting.is_morphing) {
        let moves = reader.read::<3>(moves)?;
        if moves.len() != vertices.len() || weight.abs() > LARGEST {
            return Err(Fault::new(
                "targets",
                "one does not have an item for each vertex, or has a weight beyond ±1e9",
            ));
        }
        let moves = (0..).zip(moves.into_iter().map(Vector::from)).filter(|own| own.1 != Vector::zeros()).collect();
        let morph = Morph { index, weight, moves };
        morph.moves.iter().for_each(|&(vertex, movement)| vertices[vertex as usize] += movement * weight);
        morphs.extend(setting.is_morphing.then_some(morph));
    }
    Ok(morphs)
}

/// glTF has their names start with an underscore. Those of any other type than one number are of no use here.
fn own_attributes(reader: Reader, primitive: &Primitive, count: usize) -> BTreeMap<String, Vec<f64>> {
    let read = |name: &String| Some((name.clone(), attribute::<1>(reader, primitive, name, count).ok()??.concat()));
    primitive.attributes.keys().filter(|name| name.starts_with('_')).filter_map(read).collect()
}

/// Of each vertex, in each set.
fn uv_sets(reader: Reader, primitive: &Primitive, count: usize) -> Checked<Vec<Vec<[f32; 2]>>> {
    let set = |index: usize| attribute::<2>(reader, primitive, &format!("TEXCOORD_{index}"), count);
    // Programs leave all manner of things in the later sets, which are seldom used.
    let later = (1..).map_while(|index| set(index).ok().flatten());
    let sets = set(0)?.map_or_else(Vec::new, |first| [first].into_iter().chain(later).collect());
    Ok(sets.iter().map(|uvs| uvs.iter().map(|uv| uv.map(|part| part as f32)).collect()).collect())
}

/// Of each vertex, or empty.
fn colors(reader: Reader, primitive: &Primitive, count: usize) -> Checked<Vec<Rgba>> {
    let colors = match attribute::<3>(reader, primitive, "COLOR_0", count) {
        Ok(opaque) => opaque.into_iter().flatten().map(|[red, green, blue]| [red, green, blue, 1.0]).collect(),
        Err(_) => attribute::<4>(reader, primitive, "COLOR_0", count)?.unwrap_or_default(),
    };
    Ok(colors.into_iter().map(|color| color.map(|part| part.clamp(0.0, 1.0) as f32)).collect())
}

fn attribute<const WIDTH: usize>(
    reader: Reader,
    primitive: &Primitive,
    name: &str,
    count: usize,
) -> Checked<Option<Vec<[f64; WIDTH]>>> {
    let Some(&accessor) = primitive.attributes.get(name) else { return Ok(None) };
    let items = reader.read(accessor)?;
    if items.len() != count {
        return Err(Fault::new(name, format!("has {} items, and there are {count} vertices", items.len())));
    }
    Ok(Some(items))
}

fn corners(reader: Reader, primitive: &Primitive, count: usize) -> Checked<Vec<u32>> {
    let corners: Vec<u32> = match primitive.indices {
        Some(accessor) => reader.read::<1>(accessor)?.into_iter().map(|[index]| index as u32).collect(),
        None => (0..count as u32).collect(),
    };
    match corners.iter().find(|&&corner| corner as usize >= count) {
        Some(corner) => Err(Fault::new("indices", format!("refers to vertex {corner}, but there are {count}"))),
        None => Ok(corners),
    }
}

fn triangles(mode: u32, corners: &[u32]) -> Vec<[u32; 3]> {
    let runs = corners.windows(3);
    match mode {
        TRIANGLES => corners.as_chunks().0.to_vec(),
        TRIANGLE_STRIP => {
            runs.enumerate().map(|(place, run)| [run[0], run[1 + place % 2], run[2 - place % 2]]).collect()
        }
        TRIANGLE_FAN => runs.map(|run| [corners[0], run[1], run[2]]).collect(),
        _ => Vec::new(),
    }
}

fn lines(mode: u32, corners: &[u32]) -> Vec<[u32; 2]> {
    let strip = corners.windows(2).map(|ends| [ends[0], ends[1]]);
    match (mode, corners) {
        (LINES, _) => corners.as_chunks().0.to_vec(),
        (LINE_LOOP, &[first, .., last]) => strip.chain([[last, first]]).collect(),
        (LINE_STRIP, _) => strip.collect(),
        _ => Vec::new(),
    }
}

fn weights(reader: Reader, primitive: &Primitive, count: usize, joint_count: usize) -> Checked<Vec<Vec<(u32, f64)>>> {
    let mut all = Vec::<Vec<(u32, f64)>>::new();
    for set in 0.. {
        let read = |name: &str| attribute::<4>(reader, primitive, &format!("{name}_{set}"), count);
        let Some((joints, weights)) = read("JOINTS")?.zip(read("WEIGHTS")?) else { break };
        all.resize(count, Vec::new());
        for (own, (joints, weights)) in all.iter_mut().zip(joints.into_iter().zip(weights)) {
            own.extend(joints.into_iter().map(|joint| joint as u32).zip(weights).filter(|&(_, weight)| weight > 0.0));
        }
    }
    for (vertex, own) in all.iter_mut().enumerate() {
        if own.iter().any(|&(joint, _)| joint as usize >= joint_count) || joint_count == 0 {
            return Err(Fault::new("", format!("vertex {vertex} follows a joint that its skin does not have")));
        }
        // Renderers give such a vertex to the first joint.
        own.extend(own.is_empty().then_some((0, 1.0)));
        let total: f64 = own.iter().map(|share| share.1).sum();
        own.iter_mut().for_each(|share| share.1 /= total);
    }
    Ok(all)
}
