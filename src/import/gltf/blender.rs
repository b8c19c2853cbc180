//! The objects that Blender makes of a glTF file: one for each node or instance, with the vertices that each of its primitives
//! uses, in its own space and with Z up. `tests/readers` checks this against Blender itself.

use std::collections::HashSet;

use nalgebra::Matrix4;

use super::hierarchy::Hierarchy;
use super::piece::Piece;
use super::schema::{Root, Skin};
use crate::import::model::Object;

#[rustfmt::skip]
const TO_Z_UP: Matrix4<f64> = Matrix4::new(
    1.0, 0.0, 0.0, 0.0,
    0.0, 0.0, -1.0, 0.0,
    0.0, 1.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 1.0,
);

/// What Blender does with a node's mesh.
#[derive(Debug)]
pub struct Home {
    name: String,
    /// If the mesh has a skin: the node that becomes its armature, whose space it takes. `None` is the scene's own.
    armature: Option<usize>,
    is_animated: bool,
}

pub fn homes(root: &Root, hierarchy: &Hierarchy) -> Vec<Home> {
    let armatures: Vec<Option<usize>> = root.skins.iter().map(|skin| armature(skin, hierarchy)).collect();
    let targets = root.animations.iter().flat_map(|animation| &animation.channels).map(|channel| &channel.target);
    let animated: HashSet<usize> =
        targets.filter(|target| target.path != "weights").filter_map(|target| target.node).collect();
    let home = |(index, node): (usize, &super::schema::Node)| {
        let of_mesh = node
            .mesh
            .map(|mesh| root.meshes.get(mesh).and_then(|own| own.name.clone()).unwrap_or(format!("Mesh_{mesh}")));
        let name = if node.name.is_empty() { of_mesh.unwrap_or_default() } else { node.name.clone() };
        let armature = node.skin.and_then(|skin| *armatures.get(skin)?);
        let space = if node.skin.is_some() { armature } else { Some(index) };
        let mut above = space.filter(|_| node.mesh.is_some()).into_iter().flat_map(|space| hierarchy.lineage(space));
        Home { name, armature, is_animated: above.any(|node| animated.contains(&node)) }
    };
    root.nodes.iter().enumerate().map(home).collect()
}

/// The deepest node that is above all its joints, and above every joint of another skin that it hangs from.
fn armature(skin: &Skin, hierarchy: &Hierarchy) -> Option<usize> {
    let mut members = skin.joints.iter().copied().chain(skin.skeleton.filter(|&node| node < hierarchy.nodes.len()));
    let mut common: Vec<usize> = hierarchy.lineage(members.next()?).collect();
    for member in members {
        let meeting = hierarchy.lineage(member).find_map(|node| common.iter().position(|&own| own == node))?;
        common.drain(..meeting);
    }
    let above_joints = common.iter().rposition(|&node| hierarchy.nodes[node].is_joint).map_or(0, |joint| joint + 1);
    common.get(above_joints).copied()
}

pub fn objects<'a>(pieces: impl Iterator<Item = &'a Piece>, homes: &[Home], hierarchy: &Hierarchy) -> Vec<Object> {
    let mut count = 0;
    let number = |piece: &'a Piece| {
        count += piece.mesh.vertices.len() as u32;
        (piece, count - piece.mesh.vertices.len() as u32)
    };
    let mut numbered: Vec<(&Piece, u32)> = pieces.map(number).filter(|(piece, _)| !piece.used.is_empty()).collect();
    numbered.sort_by_key(|(piece, _)| piece.place);
    let globals = hierarchy.globals(&hierarchy.locals(), |_| None);
    let object = |parts: &[(&Piece, u32)]| {
        let (piece, _) = parts[0];
        let (home, (node, instance)) = (&homes[piece.place.node], piece.anchors[0]);
        let space = match piece.is_skinned() {
            true => home.armature.map_or(Matrix4::identity(), |armature| globals[armature]),
            false => globals[node] * instance,
        };
        Object {
            name: home.name.clone(),
            vertices: parts.iter().flat_map(|(piece, first)| piece.used.iter().map(move |own| first + own)).collect(),
            // A node of no size shows nothing, wherever its vertices are.
            to_local: TO_Z_UP * space.try_inverse().unwrap_or_else(Matrix4::identity),
            is_animated: home.is_animated,
        }
    };
    let owner = |piece: &Piece| (piece.place.node, piece.place.instance);
    numbered.chunk_by(|a, b| owner(a.0) == owner(b.0)).map(object).collect()
}
