//! The pieces of the scene that a file shows.

use std::sync::Arc;

use nalgebra::{Matrix4, Quaternion};

use super::accessor::Reader;
use super::hierarchy::Hierarchy;
use super::piece::{Piece, Place, Setting};
use super::schema::{self, INSTANCING, item};
use crate::appearance::Library;
use crate::error::{Checked, Fault, try_each};
use crate::geometry::{Placement, Turn};

/// Those of each node, after its parent's.
pub fn pieces(reader: Reader, hierarchy: &Hierarchy, library: &Arc<Library>) -> Checked<Vec<Piece>> {
    let (root, shown) = (reader.root, shown(reader.root, hierarchy)?);
    let globals = hierarchy.globals(&hierarchy.locals(), |_| None);
    let (mut pieces, morphing) = (Vec::new(), root.morphing());
    for &index in hierarchy.order.iter().filter(|&&index| shown[index]) {
        let node = &root.nodes[index];
        let Some(mesh_index) = node.mesh else { continue };
        let here = |fault: Fault| fault.under(&format!("nodes[{index}]"));
        let mesh = item(&root.meshes, mesh_index, "mesh").map_err(here)?;
        let joints = anchors(reader, index).map_err(here)?;
        let setting = Setting {
            library,
            morph_weights: node.morph_weights(mesh),
            is_morphing: morphing[index],
            joints: node.skin.map(|_| joints.len()),
        };
        let key = format!("meshes[{mesh_index}].primitives");
        let parts = try_each(&key, &mesh.primitives, |primitive| Piece::read(reader, primitive, setting))?;
        let instances = instances(reader, node).map_err(here)?;
        for (instance, (matrix, parts)) in instances.iter().zip(std::iter::repeat_n(parts, instances.len())).enumerate()
        {
            for (primitive, mut piece) in parts.into_iter().enumerate() {
                piece.place = Place { node: index, instance, primitive };
                piece.anchors = if piece.is_skinned() { joints.clone() } else { vec![(index, *matrix)] };
                piece.face_outward(&globals);
                pieces.push(piece);
            }
        }
    }
    Ok(pieces)
}

/// Of each node.
fn shown(root: &schema::Root, hierarchy: &Hierarchy) -> Checked<Vec<bool>> {
    let nodes = &hierarchy.nodes;
    let mut in_scene = vec![root.scenes.is_empty(); nodes.len()];
    if !root.scenes.is_empty() {
        let scene = item(&root.scenes, root.scene.unwrap_or(0), "scene").map_err(|fault| fault.under("scene"))?;
        try_each("scene.nodes", &scene.nodes, |&node| item(nodes, node, "node").map(|_| in_scene[node] = true))?;
    }
    let mut hidden = vec![false; nodes.len()];
    for &index in &hierarchy.order {
        let parent = nodes[index].parent;
        in_scene[index] |= parent.is_some_and(|parent| in_scene[parent]);
        hidden[index] = root.nodes[index].is_hidden() || parent.is_some_and(|parent| hidden[parent]);
    }
    Ok(in_scene.into_iter().zip(hidden).map(|(in_scene, hidden)| in_scene && !hidden).collect())
}

/// Where each copy of a node's mesh is within the node, by `EXT_mesh_gpu_instancing`.
fn instances(reader: Reader, node: &schema::Node) -> Checked<Vec<Matrix4<f64>>> {
    let [moves, turns, scales] = INSTANCING.map(|attribute| node.instancing(attribute));
    let moves = moves.map(|accessor| reader.read::<3>(accessor)).transpose()?;
    let turns = turns.map(|accessor| reader.read::<4>(accessor)).transpose()?;
    let scales = scales.map(|accessor| reader.read::<3>(accessor)).transpose()?;
    let counts = [moves.as_ref().map(Vec::len), turns.as_ref().map(Vec::len), scales.as_ref().map(Vec::len)];
    let Some(count) = counts.into_iter().flatten().next() else { return Ok(vec![Matrix4::identity()]) };
    if counts.into_iter().flatten().any(|other| other != count) {
        return Err(Fault::new("", "its instances' translations, rotations and scales are not as many as each other"));
    }
    let instance = |index: usize| {
        let rotation = turns.as_ref().map_or(Quaternion::identity(), |turns| turns[index].into());
        let placement = Placement {
            translation: moves.as_ref().map_or([0.0; 3], |moves| moves[index]).into(),
            rotation: Turn::try_new(rotation, 1e-9)
                .ok_or_else(|| Fault::new("", "an instance's rotation is all zeros"))?,
            scale: scales.as_ref().map_or([1.0; 3], |scales| scales[index]).into(),
        };
        Ok(placement.matrix())
    };
    (0..count).map(instance).collect()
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
