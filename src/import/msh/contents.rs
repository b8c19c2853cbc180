//! What every version of a Gmsh file comes to: nodes that are known by tags, elements, and physical groups.

use std::collections::{BTreeMap, HashMap};

use super::element::ElementType;
use crate::error::Checked;
use crate::geometry::Vector;
use crate::import::grid::{Grid, Shape};
use crate::import::model::{Group, Model};
use crate::import::scalar::Scalar;
use crate::import::scanner::Scanner;

/// Names an entity or a physical group. Each dimension has its own tags.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub dimension: usize,
    pub tag: usize,
}

#[derive(Default)]
pub struct Contents {
    pub grid: Grid,
    /// Of physical groups.
    pub names: HashMap<Key, String>,
    /// The tags of the physical groups that each entity is in.
    pub groups_of_entity: HashMap<Key, Vec<usize>>,
    /// The vertex that each node's tag stands for.
    vertex_of_tag: HashMap<usize, u32>,
    /// The vertices of each physical group.
    members: BTreeMap<Key, Vec<u32>>,
}

impl Contents {
    /// Reads the tag of the next node. Its position is given to `add_position` afterwards, in the same order.
    pub fn read_tag(&mut self, scanner: &mut Scanner, scalar: Scalar) -> Checked {
        let tag = scanner.natural(scalar, "a node's tag")?;
        match self.vertex_of_tag.insert(tag, self.vertex_of_tag.len() as u32) {
            Some(_) => Err(scanner.fault(format!("there are two nodes with the tag {tag}"))),
            None => Ok(()),
        }
    }

    pub fn add_position(&mut self, position: Vector) {
        self.grid.model.mesh.vertices.push(position);
    }

    /// Reads the tags of an element's nodes, and returns their vertices.
    pub fn read_nodes(&self, scanner: &mut Scanner, scalar: Scalar, kind: ElementType) -> Checked<Vec<u32>> {
        let mut vertex = || {
            let tag = scanner.natural(scalar, "the tag of an element's node")?;
            let vertex = self.vertex_of_tag.get(&tag).copied();
            vertex.ok_or_else(|| scanner.fault(format!("an element uses node {tag}, which is not among the nodes")))
        };
        (0..kind.node_count).map(|_| vertex()).collect()
    }

    /// Puts an element's corners in the physical group of this tag. A tag of 0 is no group.
    pub fn add_to_group(&mut self, tag: usize, shape: Shape, nodes: &[u32]) {
        if tag != 0 && shape.corner_count() > 0 {
            let members = self.members.entry(Key { dimension: shape.dimension(), tag }).or_default();
            members.extend(&nodes[..shape.corner_count()]);
        }
    }

    pub fn finish(mut self) -> Checked<Model> {
        for (key, vertices) in self.members {
            let by_tag = || format!("{} {}", ["point", "curve", "surface", "volume"][key.dimension], key.tag);
            let name = self.names.remove(&key).filter(|name| !name.is_empty()).unwrap_or_else(by_tag);
            self.grid.model.groups.push(Group { name, vertices });
        }
        self.grid.finish()
    }
}

/// The tag of a physical group. A minus sign only says that the entity is in it backwards.
pub fn read_group(scanner: &mut Scanner) -> Checked<usize> {
    Ok(scanner.number(Scalar::INT, "a group's tag")?.abs() as usize)
}
