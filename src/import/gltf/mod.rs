//! glTF 2.0 scenes: their nodes, meshes, skins and animations.
//!
//! The `gltf` crate panics on some damaged files and drops what it does not know, and a character
//! must be written out again whole. So this keeps the file's own JSON, and checks what it reads.

mod accessor;
mod budget;
mod clip;
mod lists;
mod package;
mod piece;
mod schema;

use std::path::Path;

pub use clip::Clip;
pub use lists::{Lists, media_type};
use nalgebra::Matrix4;
pub use package::Package;
pub use piece::Piece;

use super::read_file;
use crate::error::{Checked, Fault, Result, suggestion, try_each};
use crate::geometry::Placement;

#[derive(Debug)]
pub struct Gltf {
    pub package: Package,
    pub nodes: Vec<Node>,
    /// Every node, after its parent.
    pub order: Vec<usize>,
    /// Of the scene that it shows.
    pub pieces: Vec<Piece>,
    pub clips: Vec<Clip>,
    /// What was left out.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub struct Node {
    /// Empty if it has none.
    pub name: String,
    pub parent: Option<usize>,
    pub local: Placement,
    /// Whether a skin lists it.
    pub is_joint: bool,
}

impl Gltf {
    /// Reads a `.gltf` with the files that it names, or a `.glb`.
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = read_file(path)?;
        Self::parse(&bytes, path.parent()).map_err(|fault| fault.in_file(path.display()))
    }

    /// With no `folder`, it reads no other file.
    pub fn parse(bytes: &[u8], folder: Option<&Path>) -> Checked<Self> {
        let mut warnings = Vec::new();
        let package = Package::gather(bytes, folder, &mut warnings)?;
        let root = schema::read(&package.json)?;
        let (nodes, order) = hierarchy(&root)?;
        budget::check(&root, &nodes, &order)?;
        let reader = accessor::Reader { root: &root, bin: &package.bin };
        let pieces = piece::read_all(reader, &nodes, &order, &mut warnings)?;
        let clips = try_each("animations", &root.animations, |animation| Clip::read(animation, reader))?;
        Ok(Self { package, nodes, order, pieces, clips, warnings })
    }

    /// Of each node, relative to its parent, when no animation plays.
    pub fn locals(&self) -> Vec<Placement> {
        self.nodes.iter().map(|node| node.local).collect()
    }

    /// Where each node is, given its place in its parent, unless it is `fixed` somewhere.
    pub fn globals(&self, locals: &[Placement], fixed: impl Fn(usize) -> Option<Matrix4<f64>>) -> Vec<Matrix4<f64>> {
        let mut globals = vec![Matrix4::identity(); self.nodes.len()];
        for &node in &self.order {
            let parent = self.nodes[node].parent.map_or(Matrix4::identity(), |parent| globals[parent]);
            globals[node] = fixed(node).unwrap_or_else(|| parent * locals[node].matrix());
        }
        globals
    }

    /// The node itself, its parent, and so on up.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    pub fn has_skin(&self) -> bool {
        self.pieces.iter().any(Piece::is_skinned)
    }

    /// The pieces that its joints move.
    pub fn worn(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().filter(|piece| self.lineage(piece.anchors[0].0).any(|node| self.nodes[node].is_joint))
    }

    /// By name, or else by index.
    pub fn clip(&self, name: &str) -> Checked<&Clip> {
        let by_index = || self.clips.get(name.parse::<usize>().ok()?);
        self.clips.iter().find(|clip| clip.name == name).or_else(by_index).ok_or_else(|| {
            let label = |(index, clip): (usize, &Clip)| {
                if clip.name.is_empty() { index.to_string() } else { clip.name.clone() }
            };
            let labels: Vec<String> = self.clips.iter().enumerate().map(label).collect();
            let advice = if labels.is_empty() {
                "; it has none".into()
            } else {
                suggestion(name, labels.iter().map(|label| &**label))
            };
            Fault::new("", format!("the character has no animation named `{name}`{advice}"))
        })
    }
}

/// The nodes, and an order in which each comes after its parent.
fn hierarchy(root: &schema::Root) -> Checked<(Vec<Node>, Vec<usize>)> {
    let mut nodes = try_each("nodes", &root.nodes, |node| {
        Ok(Node { name: node.name.clone(), parent: None, local: node.placement()?, is_joint: false })
    })?;
    let broken = |index: usize, cause: &str| {
        let name = &root.nodes[index].name;
        Fault::new(
            format!("nodes[{index}]"),
            format!("the hierarchy is broken: node `{name}` {cause}; export it again"),
        )
    };
    for (index, node) in root.nodes.iter().enumerate() {
        for &child in &node.children {
            let missing = || broken(index, &format!("has a child, {child}, that does not exist"));
            if nodes.get_mut(child).ok_or_else(missing)?.parent.replace(index).is_some() {
                return Err(broken(child, "has two parents"));
            }
        }
    }
    let (mut order, mut waiting) =
        (Vec::new(), (0..nodes.len()).rev().filter(|&node| nodes[node].parent.is_none()).collect::<Vec<_>>());
    let mut reached = vec![false; nodes.len()];
    while let Some(node) = waiting.pop() {
        order.push(node);
        reached[node] = true;
        waiting.extend(root.nodes[node].children.iter().rev());
    }
    if let Some(lost) = reached.iter().position(|reached| !reached) {
        return Err(broken(lost, "is in, or under, a loop of parents"));
    }
    try_each("skins", &root.skins, |skin| {
        try_each("joints", &skin.joints, |&joint| {
            schema::item(&root.nodes, joint, "node").map(|_| nodes[joint].is_joint = true)
        })
    })?;
    Ok((nodes, order))
}
