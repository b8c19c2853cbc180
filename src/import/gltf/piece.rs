//! A primitive of a mesh, and how its vertices follow the nodes.

use std::ops::Range;

use nalgebra::Matrix4;

use super::Node;
use super::accessor::Reader;
use super::schema::{Primitive, item};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::{Mesh, Vector};

#[derive(Debug, Default)]
pub struct Piece {
    /// Its node's.
    pub name: String,
    /// As the file has it, before any node moves it.
    pub mesh: Mesh,
    /// Each node that it follows, with the matrix that takes a vertex into that node's space.
    pub anchors: Vec<(usize, Matrix4<f64>)>,
    /// Of each vertex: places among the anchors, with weights that add up to 1. Empty if it has no skin.
    weights: Vec<Vec<(u32, f64)>>,
    /// Linear red, green and blue.
    pub color: [f64; 3],
    /// Of each vertex, in sRGB; or empty.
    pub colors: Vec<[f64; 3]>,
    /// Of each triangle's corners, or empty.
    pub uvs: Vec<[[f32; 2]; 3]>,
    /// Where the picture that colours it is in the package's buffer.
    pub texture: Option<Range<usize>>,
}

impl Piece {
    pub fn is_skinned(&self) -> bool {
        !self.weights.is_empty()
    }

    pub fn weights(&self, vertex: usize) -> &[(u32, f64)] {
        self.weights.get(vertex).map_or(&[(0, 1.0)], Vec::as_slice)
    }

    /// Where its vertices are when the nodes have these transforms.
    pub fn vertices(&self, globals: &[Matrix4<f64>]) -> Vec<Vector> {
        let moves: Vec<Matrix4<f64>> = self.anchors.iter().map(|(node, into)| globals[*node] * into).collect();
        let moved = |(index, vertex): (usize, &Vector)| {
            let shares = self.weights(index).iter();
            shares.map(|&(anchor, weight)| (moves[anchor as usize] * vertex.push(1.0)).xyz() * weight).sum()
        };
        self.mesh.vertices.iter().enumerate().map(moved).collect()
    }
}

/// The pieces of the scene that the file shows. `order` has each node after its parent.
pub fn read_all(reader: Reader, nodes: &[Node], order: &[usize], warnings: &mut Vec<String>) -> Checked<Vec<Piece>> {
    let root = reader.root;
    let mut shown = vec![root.scenes.is_empty(); nodes.len()];
    if !root.scenes.is_empty() {
        let scene = item(&root.scenes, root.scene.unwrap_or(0), "scene").map_err(|fault| fault.under("scene"))?;
        try_each("scene.nodes", &scene.nodes, |&node| item(nodes, node, "node").map(|_| shown[node] = true))?;
    }
    let mut pieces = Vec::new();
    for &index in order {
        shown[index] |= nodes[index].parent.is_some_and(|parent| shown[parent]);
        let Some(mesh) = root.nodes[index].mesh.filter(|_| shown[index]) else { continue };
        let here = |fault: Fault| fault.under(&format!("nodes[{index}]"));
        let (primitives, anchors) =
            (&item(&root.meshes, mesh, "mesh").map_err(here)?.primitives, anchors(reader, index).map_err(here)?);
        let skinned = root.nodes[index].skin.is_some();
        for piece in try_each(&format!("meshes[{mesh}].primitives"), primitives, |primitive| {
            read(reader, primitive, skinned.then_some(anchors.len()))
        })? {
            let piece = Piece { name: nodes[index].name.clone(), ..piece };
            if piece.mesh.triangles.is_empty() {
                warnings.push(format!("a part of mesh {mesh} has no triangles, and is left out"));
            } else if skinned && piece.is_skinned() {
                pieces.push(Piece { anchors: anchors.clone(), ..piece });
            } else {
                pieces.push(Piece { anchors: vec![(index, Matrix4::identity())], ..piece });
            }
        }
    }
    Ok(pieces)
}

/// Those of a node's skin, if it has one.
fn anchors(reader: Reader, node: usize) -> Checked<Vec<(usize, Matrix4<f64>)>> {
    let Some(skin) = reader.root.nodes[node].skin else { return Ok(Vec::new()) };
    let skin = item(&reader.root.skins, skin, "skin")?;
    let matrices = match skin.inverse_bind_matrices {
        Some(accessor) => {
            reader.read::<16>(accessor)?.iter().map(|matrix| Matrix4::from_column_slice(matrix)).collect()
        }
        None => vec![Matrix4::identity(); skin.joints.len()],
    };
    if matrices.len() < skin.joints.len() {
        return Err(Fault::new("skin", "has fewer inverse bind matrices than joints"));
    }
    Ok(skin.joints.iter().copied().zip(matrices).collect())
}

/// `joints` is how many its skin has, if it has one.
fn read(reader: Reader, primitive: &Primitive, joints: Option<usize>) -> Checked<Piece> {
    let Some(&positions) = primitive.attributes.get("POSITION") else { return Ok(Piece::default()) };
    let vertices: Vec<Vector> = reader.read::<3>(positions)?.into_iter().map(Vector::from).collect();
    let count = vertices.len();
    let mut piece = Piece {
        mesh: Mesh { triangles: triangles(reader, primitive, count)?, vertices },
        weights: joints.map_or(Ok(Vec::new()), |joints| weights(reader, primitive, count, joints))?,
        color: [1.0; 3],
        ..Piece::default()
    };
    let material = primitive.material.map(|index| item(&reader.root.materials, index, "material")).transpose()?;
    let finish = material.and_then(|material| material.pbr_metallic_roughness.as_ref());
    if let Some([red, green, blue, _]) = finish.and_then(|finish| finish.base_color_factor) {
        piece.color = [red, green, blue].map(|part| part.clamp(0.0, 1.0));
    }
    let texture = finish.and_then(|finish| finish.base_color_texture.as_ref());
    let uvs =
        attribute::<2>(reader, primitive, &format!("TEXCOORD_{}", texture.map_or(0, |used| used.tex_coord)), count)?;
    let uv = |corner: u32| uvs.as_ref().map_or([0.0; 2], |uvs| uvs[corner as usize].map(|part| part as f32));
    piece.uvs = piece.mesh.triangles.iter().filter(|_| uvs.is_some()).map(|triangle| triangle.map(uv)).collect();
    let opaque = || {
        attribute::<4>(reader, primitive, "COLOR_0", count).map(|colors| {
            colors.map(|colors| colors.into_iter().map(|[red, green, blue, _]| [red, green, blue]).collect())
        })
    };
    let colors = attribute::<3>(reader, primitive, "COLOR_0", count).or_else(|_| opaque())?;
    piece.colors = colors
        .into_iter()
        .flatten()
        .map(|color| color.map(|part| libm::pow(part.max(0.0), crate::rig::GAMMA.recip())))
        .collect();
    if let Some(used) = texture
        && let Some(image) = item(&reader.root.textures, used.index, "texture")?.source
        && let Some(view) = item(&reader.root.images, image, "image")?.buffer_view
    {
        let view = item(&reader.root.buffer_views, view, "buffer view")?;
        piece.texture = Some(view.byte_offset..view.byte_offset + view.byte_length);
    }
    Ok(piece)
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

fn triangles(reader: Reader, primitive: &Primitive, count: usize) -> Checked<Vec<[u32; 3]>> {
    let corners: Vec<u32> = match primitive.indices {
        Some(accessor) => reader.read::<1>(accessor)?.into_iter().map(|[index]| index as u32).collect(),
        None => (0..count as u32).collect(),
    };
    if let Some(corner) = corners.iter().find(|&&corner| corner as usize >= count) {
        return Err(Fault::new("indices", format!("refers to vertex {corner}, but there are {count}")));
    }
    let runs = corners.windows(3);
    Ok(match primitive.mode.unwrap_or(4) {
        4 => corners.as_chunks().0.to_vec(),
        5 => runs.enumerate().map(|(place, run)| [run[0], run[1 + place % 2], run[2 - place % 2]]).collect(),
        6 => runs.map(|run| [corners[0], run[1], run[2]]).collect(),
        _ => Vec::new(),
    })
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
