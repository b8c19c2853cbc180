//! A vehicle being put together from its parts' rows.

use std::collections::HashMap;
use std::rc::Rc;

use super::parts::Part;
use super::reader::Reader;
use super::table::{self, Keys, Row};
use crate::geometry::in_order;

pub struct Builder<'a> {
    pub parts: &'a [Part<'a>],
    defaults: Rc<Keys<'a>>,
    pub reader: Reader,
    /// The index of each node.
    pub names: HashMap<String, u32>,
    /// By key and then by name: the nodes in each `group`, `rotatorGroup` and `engineGroup`, in order.
    pub groups: HashMap<(&'static str, String), Vec<u32>>,
}

impl<'a> Builder<'a> {
    pub fn new(parts: &'a [Part<'a>], reader: Reader) -> Self {
        Self { parts, defaults: table::defaults(parts).into(), reader, names: HashMap::new(), groups: HashMap::new() }
    }

    /// Those that are not disabled.
    pub fn rows(&mut self, section: &'a str) -> Vec<Row<'a>> {
        let mut rows = table::rows(self.parts, section, &self.defaults, &mut self.reader.vehicle.notes);
        rows.retain(|row| !self.reader.has(row, "disable"));
        rows
    }

    /// If there is no such node, warns that the row is skipped, unless that is `optional`.
    pub fn node(&mut self, row: &Row, name: &str) -> Option<u32> {
        let node = self.names.get(name).copied();
        if node.is_none() && !self.reader.has(row, "optional") {
            let message = format!("a row of `{}` is skipped, since it names a node that there is not", row.section);
            self.reader.vehicle.notes.about(row.line, name, message);
        }
        node
    }

    /// The same, of those under these keys.
    pub fn nodes<const COUNT: usize>(&mut self, row: &Row, keys: [&str; COUNT]) -> Option<[u32; COUNT]> {
        let names = keys.map(|key| self.reader.text(row, key).unwrap_or_default());
        names.iter().map(|name| self.node(row, name)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// One that the row can do without.
    pub fn any_node(&mut self, row: &Row, key: &str) -> Option<u32> {
        let name = self.reader.text(row, key)?;
        self.names.get(&name).copied()
    }

    /// The nodes that have any of these names under this key, in order.
    pub fn members(&self, key: &'static str, names: Vec<String>) -> Vec<u32> {
        let lists = names.into_iter().filter_map(|name| self.groups.get(&(key, name)));
        in_order(lists.flatten().copied().collect())
    }
}

/// What a control is called here, given the name of one of the game's inputs.
pub fn control(source: &str) -> String {
    if source.starts_with("steering") { crate::rig::STEER.into() } else { source.replace('.', "_") }
}
