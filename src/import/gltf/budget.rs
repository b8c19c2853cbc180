//! Refuses a file that asks for too much, before any of it is read.
//!
//! Nodes may share a mesh, and meshes and channels an accessor, so a small file can stand for a vast scene.

use super::accessor::MOST_ZEROS;
use super::hierarchy::Hierarchy;
use super::schema::{self, INSTANCING, Primitive, Root};
use crate::error::{Checked, Fault};
use crate::memory;

/// Of accessors, each counted as often as it is used.
pub const MOST_ITEMS: u64 = 50_000_000;

/// How many items take about as much memory as a piece with nothing in it, and as a joint of its skin.
const PIECE: u64 = 100;
const JOINT: u64 = 8;

/// About what each takes while a file is read, in bytes.
const ITEM: f64 = 60.0;

const DEEPEST: usize = 1024;

fn total(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

pub fn check(root: &Root, Hierarchy { nodes, order, .. }: &Hierarchy) -> Checked {
    let mut depths = vec![0; nodes.len()];
    for &node in order {
        depths[node] = 1 + nodes[node].parent.map_or(0, |parent| depths[parent]);
        if depths[node] > DEEPEST {
            return Err(Fault::new(format!("nodes[{node}]"), format!("nodes are nested more than {DEEPEST} deep")));
        }
    }
    let items = items(root);
    if items > MOST_ITEMS {
        let cause = format!(
            "its meshes and animations have more than {MOST_ITEMS} items, counting each use; export less of the scene"
        );
        return Err(Fault::new("", cause));
    }
    memory::check(ITEM * items as f64).map_err(|cause| Fault::new("", cause))
}

/// What does not exist or does not fit its buffer view counts for little here, and is refused when it is read.
fn items(root: &Root) -> u64 {
    let room = |view: usize| root.buffer_views.get(view).map_or(0, |view| view.byte_length);
    let count = |index: &usize| {
        let Some(own) = root.accessors.get(*index) else { return 0 };
        let sparse = own.sparse.as_ref().map_or(0, |sparse| sparse.count.min(room(sparse.values.buffer_view)));
        own.count.min(own.buffer_view.map_or(MOST_ZEROS, room)).max(sparse) as u64
    };
    let of_primitive = |own: &Primitive| total(own.attributes.values().chain(&own.indices).map(count));
    let meshes: Vec<(u64, u64)> = (root.meshes.iter())
        .map(|mesh| (mesh.primitives.len() as u64, total(mesh.primitives.iter().map(of_primitive))))
        .collect();
    let morphs = |node: &schema::Node, are_animated: bool| {
        let Some(mesh) = node.mesh.and_then(|mesh| root.meshes.get(mesh)) else { return 0 };
        let targets = mesh.primitives.iter().flat_map(|own| own.morphs(node.morph_weights(mesh), are_animated));
        total(targets.map(|target| count(&target.moves)))
    };
    let shown = root.nodes.iter().zip(root.morphing()).filter_map(|(node, is_morphing)| {
        let (&(pieces, items), skin) = (meshes.get(node.mesh?)?, node.skin.and_then(|skin| root.skins.get(skin)));
        let joints = skin
            .map_or(0, |skin| skin.inverse_bind_matrices.iter().map(count).fold(skin.joints.len() as u64, u64::max));
        let each = total([PIECE, node.name.len() as u64, joints.saturating_mul(JOINT)]);
        let instances =
            INSTANCING.iter().filter_map(|name| node.instancing(name)).map(|own| count(&own)).fold(1, u64::max);
        Some(total([items, morphs(node, is_morphing), each.saturating_mul(pieces.max(1))]).saturating_mul(instances))
    });
    let samplers =
        root.animations.iter().flat_map(|clip| clip.channels.iter().filter_map(|own| clip.samplers.get(own.sampler)));
    total(shown.chain(samplers.flat_map(|sampler| [&sampler.input, &sampler.output]).map(count)))
}
