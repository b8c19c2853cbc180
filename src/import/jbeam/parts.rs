//! Finds the parts that make up a vehicle: the root, and those in its slots.

use std::collections::HashSet;

use super::library::Library;
use super::syntax::{Item, Value};
use crate::error::{Checked, Fault, suggestion};
use crate::import::notes::{Line, Notes};

/// Far deeper than any real vehicle's slots.
const DEEPEST: usize = 64;

const MOST_PARTS: usize = 10_000;

/// Of the dictionaries that reach a part from its slots. Each of its rows looks through them all.
const MOST_HANDED_DOWN: usize = 128;

pub struct Part<'a> {
    pub file: &'a str,
    pub name: &'a str,
    pub item: &'a Item,
    /// The dictionary of each slot that it is in, the outermost first, with the file that has it.
    pub handed_down: Vec<(&'a str, &'a Item)>,
}

struct Gatherer<'a, 'n> {
    library: &'a Library<'a>,
    parts: Vec<Part<'a>>,
    names: HashSet<&'a str>,
    notes: &'n mut Notes,
}

/// Each before those in its slots. The root is `variant`, or else the main part, or else the first.
pub fn gather<'a>(library: &'a Library<'a>, variant: Option<&str>, notes: &mut Notes) -> Checked<Vec<Part<'a>>> {
    let (file, all) = (library.own.0, library.own.1.entries());
    let is_main = |item: &Item| {
        item.get("slotType").is_some_and(|kinds| kinds.one_or_many().iter().any(|kind| kind.text() == Some("main")))
    };
    let wanted = all.iter().find(|(name, item)| variant.map_or_else(|| is_main(item), |variant| variant == name));
    if let Some(variant) = variant.filter(|_| wanted.is_none()) {
        return Err(Fault::new(
            "",
            format!("it has no part `{variant}`{}", suggestion(variant, all.iter().map(|part| &*part.0))),
        ));
    }
    let (name, item) = wanted
        .or(all.iter().find(|part| !part.1.entries().is_empty()))
        .ok_or_else(|| Fault::new("", "it has no parts"))?;
    if wanted.is_none() {
        notes.about(Line { file, number: item.line }, name, "no part has the slotType `main`, so the first is loaded");
    }
    let mut gatherer = Gatherer { library, parts: Vec::new(), names: HashSet::new(), notes };
    gatherer.add(Part { file, name, item, handed_down: Vec::new() }, 0)?;
    let parts = gatherer.parts;
    let loaded: HashSet<_> = parts.iter().map(|part| std::ptr::from_ref(part.item)).collect();
    for (name, item) in all.iter().filter(|(_, item)| !loaded.contains(&std::ptr::from_ref(item))) {
        notes.about(
            Line { file, number: item.line },
            name,
            "a part that no slot asks for is left out; choose it with `variant`",
        );
    }
    Ok(parts)
}

impl<'a> Gatherer<'a, '_> {
    fn add(&mut self, part: Part<'a>, depth: usize) -> Checked {
        let (file, item, handed_down) = (part.file, part.item, part.handed_down.clone());
        let refuse = |item: &Item, cause| Err(Fault::new(Line { file, number: item.line }.to_string(), cause));
        if self.parts.len() == MOST_PARTS {
            return refuse(item, format!("the vehicle has more than {MOST_PARTS} parts"));
        }
        self.names.insert(part.name);
        self.parts.push(part);
        for table in ["slots", "slots2"].into_iter().filter_map(|section| item.get(section)) {
            let (mut column, mut modifiers) = (None, Vec::<&Item>::new());
            for row in table.items() {
                if handed_down.len() + modifiers.len() >= MOST_HANDED_DOWN {
                    return refuse(row, format!("slots hand down {MOST_HANDED_DOWN} modifiers or more to one part"));
                } else if matches!(row.value, Value::Map(_)) {
                    // A later modifier replaces an earlier one of the same keys.
                    modifiers.retain(|earlier| !row.has_keys_of(earlier));
                    modifiers.push(row);
                } else if let Some(column) = column {
                    let name = row.items().get(column).and_then(Item::text).filter(|name| !name.is_empty());
                    let Some(name) = name else { continue };
                    let own = modifiers.iter().copied().chain(row.items().last()).map(|keys| (file, keys));
                    self.fill(Line { file, number: row.line }, name, handed_down.iter().copied().chain(own), depth)?;
                } else {
                    column = row.items().iter().position(|cell| cell.text() == Some("default")).or(Some(1));
                }
            }
        }
        Ok(())
    }

    /// Puts the part of this name in the slot on this line.
    fn fill(
        &mut self,
        slot: Line,
        name: &'a str,
        handed_down: impl Iterator<Item = (&'a str, &'a Item)>,
        depth: usize,
    ) -> Checked {
        let why = match self.library.find(name, slot, self.notes)? {
            None => "is in no file of this folder",
            Some(_) if depth >= DEEPEST || self.names.contains(name) => "is already loaded or is nested too deep",
            Some((file, item)) => {
                return self.add(Part { file, name, item, handed_down: handed_down.collect() }, depth + 1);
            }
        };
        self.notes.about(slot, name, format!("a slot is left empty, since its part {why}"));
        Ok(())
    }
}
