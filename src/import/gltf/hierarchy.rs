//! A glTF file's tree of nodes.

use nalgebra::Matrix4;

use super::schema;
use crate::error::{Checked, Fault, try_each};
use crate::geometry::Placement;

#[derive(Debug)]
pub struct Hierarchy {
    pub nodes: Vec<Node>,
    /// Every node, depth first, and each one's place in that.
    pub order: Vec<usize>,
    ranks: Vec<usize>,
}

#[derive(Debug)]
pub struct Node {
    /// Empty if it has none.
    pub name: String,
    pub parent: Option<usize>,
    pub local: Placement,
    /// Whether a skin lists it, or it is a spring bone.
    pub is_joint: bool,
}

impl Hierarchy {
    pub(super) fn read(root: &schema::Root) -> Checked<Self> {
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
        let mut ranks = vec![0; nodes.len()];
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        Ok(Self { nodes, order, ranks })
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

    /// The node itself, and then all that is under it, depth first.
    pub fn subtree(&self, node: usize) -> impl Iterator<Item = usize> {
        let rank = self.ranks[node];
        let is_under = move |&other: &usize| self.nodes[other].parent.is_some_and(|parent| self.ranks[parent] >= rank);
        std::iter::once(node).chain(self.order[rank + 1..].iter().copied().take_while(is_under))
    }

    /// The highest joint that is, or carries, a node.
    pub fn top_joint(&self, node: usize) -> Option<usize> {
        self.lineage(node).filter(|&above| self.nodes[above].is_joint).last()
    }

    /// The node itself, its parent, and so on up.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }
}
