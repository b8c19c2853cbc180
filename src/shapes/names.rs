//! Finds nodes and bodies from the way a rig refers to them.

use std::collections::{HashMap, HashSet};

use crate::error::{Checked, Fault, suggestion, try_each};
use crate::rig::NodeRef;

/// The indices of things, some of which have names.
#[derive(Clone, Debug, Default)]
pub struct Names {
    by_name: HashMap<Box<str>, u32>,
    count: u32,
}

impl Names {
    /// Adds the next thing, whose name must be new.
    pub fn add(&mut self, name: Option<&str>) -> Checked {
        if let Some(name) = name
            && self.by_name.insert(name.into(), self.count).is_some()
        {
            return Err(Fault::new("name", format!("`{name}` is already taken; give this one another")));
        }
        self.count += 1;
        Ok(())
    }

    /// Adds a node that goes by its index. If that is another's name, returns the name that it must have instead.
    pub fn add_unnamed(&mut self) -> Option<Box<str>> {
        let mut name = self.count.to_string();
        let taken = self.named(&name).is_some();
        while self.named(&name).is_some() {
            name.push('_');
        }
        let name = taken.then(|| name.into_boxed_str());
        self.by_name.extend(name.clone().map(|name| (name, self.count)));
        self.count += 1;
        name
    }

    /// Has a thing answer to another name too, unless that is taken or is a number.
    pub fn add_alias(&mut self, name: &str, index: u32) {
        if !name.is_empty() && name.parse::<u32>().is_err() {
            self.by_name.entry(name.into()).or_insert(index);
        }
    }

    pub fn named(&self, name: &str) -> Option<u32> {
        self.by_name.get(name).copied()
    }

    /// What `name` might have been meant to be, among these names and `others`.
    pub fn suggest(&self, name: &str, others: &[&str]) -> String {
        let mut names: Vec<&str> = self.by_name.keys().map(|name| &**name).chain(others.iter().copied()).collect();
        names.sort_unstable();
        suggestion(name, names)
    }

    pub fn node(&self, reference: &NodeRef) -> Checked<u32> {
        match reference {
            NodeRef::Index(index) => self.existing(*index),
            NodeRef::Name(name) => self.labelled(name),
        }
    }

    /// By its name or its index. A name is tried first, so that a node may be called "7".
    pub fn labelled(&self, label: &str) -> Checked<u32> {
        let missing = || Fault::new("", format!("no node is named `{label}`{}", self.suggest(label, &[])));
        self.existing(self.named(label).or_else(|| label.parse().ok()).ok_or_else(missing)?)
    }

    fn existing(&self, index: u32) -> Checked<u32> {
        if index >= self.count {
            return Err(Fault::new(
                "",
                format!("there is no node {index}: the body has {}, counted from 0", self.count),
            ));
        }
        Ok(index)
    }
}

/// Finds the nodes listed under `key`, which must all be different.
pub fn distinct<T: PartialEq>(
    key: &str,
    references: &[NodeRef],
    find: impl Fn(&NodeRef) -> Checked<T>,
) -> Checked<Vec<T>> {
    let nodes = try_each(key, references, find)?;
    if (0..nodes.len()).any(|index| nodes[..index].contains(&nodes[index])) {
        return Err(Fault::new(key, format!("names one node twice; it needs {} different ones", nodes.len())));
    }
    Ok(nodes)
}

/// The name, or else the name with the first number that makes it new.
pub fn unique(name: String, taken: &mut HashSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    std::iter::once(name.clone()).chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or(name)
}
