//! Finds the parts that make up a vehicle: the root, and those in its slots.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::expression::Variables;
use super::library::{Entry, Library};
use super::syntax::{Item, Value};
use crate::error::{Checked, Fault};
use crate::import::notes::{Line, Notes, Rank};

/// Far deeper than any real vehicle's slots.
const DEEPEST: usize = 64;

/// A part may fill many slots, so a short file could ask for a vast vehicle.
const MOST_PARTS: usize = 10_000;
const MOST_ROWS: usize = 2_000_000;

/// Of the keys that reach a part from its slots.
const MOST_HANDED_DOWN: usize = 128;

/// By key: a value, with the name of its file.
pub type Options<'a> = BTreeMap<&'a str, (&'a str, &'a Item)>;

pub struct Part<'a> {
    pub file: &'a str,
    pub name: &'a str,
    pub item: &'a Item,
    /// The place of the part whose slot it is in.
    pub parent: Option<usize>,
    /// That slot's name; empty for the root.
    pub slot: &'a str,
    /// Those of each slot that it is in. An inner one's replace an outer one's.
    pub options: Options<'a>,
    /// The `variables` of its own slot, with the name of their file.
    pub declared: Option<(&'a str, &'a Item)>,
    /// Those of all its slots, once they have been worked out.
    pub variables: OnceCell<Rc<Variables>>,
}

struct Gatherer<'a, 'n> {
    library: &'a Library,
    /// A configuration's: for each slot, the part that it chooses.
    choices: Option<&'a Item>,
    parts: Vec<Part<'a>>,
    rows: usize,
    notes: &'n mut Notes,
}

/// A row of `slots` or `slots2`.
struct Slot<'a> {
    line: Line<'a>,
    name: &'a str,
    default: &'a str,
    /// The place of the part that has it.
    owner: usize,
    options: Options<'a>,
}

/// Whether a part's name leaves its slot empty.
pub fn is_nothing(name: &str) -> bool {
    ["", "none"].contains(&name)
}

/// Each before those in its slots.
pub fn gather<'a>(
    library: &'a Library,
    root: Entry<'a>,
    choices: Option<&'a Item>,
    notes: &mut Notes,
) -> Checked<Vec<Part<'a>>> {
    let mut gatherer = Gatherer { library, choices, parts: Vec::new(), rows: 0, notes };
    gatherer.add(root, None, "", Options::new())?;
    Ok(gatherer.parts)
}

impl<'a> Gatherer<'a, '_> {
    fn add(
        &mut self,
        Entry { file, name, item }: Entry<'a>,
        parent: Option<usize>,
        slot: &'a str,
        mut options: Options<'a>,
    ) -> Checked {
        let line = |item: &Item| Line { file, number: item.line };
        let refuse = |item: &Item, cause: String| Err(Fault::new(line(item).to_string(), cause));
        let sizes = item.entries().iter().map(|(_, section)| 1 + section.items().len() + section.entries().len());
        self.rows += sizes.sum::<usize>();
        if self.parts.len() == MOST_PARTS || self.rows > MOST_ROWS {
            return refuse(item, format!("the vehicle has more than {MOST_PARTS} parts, or {MOST_ROWS} rows"));
        }
        let (owner, declared) = (self.parts.len(), options.remove("variables"));
        self.parts.push(Part {
            file,
            name,
            item,
            parent,
            slot,
            options: options.clone(),
            declared,
            variables: OnceCell::new(),
        });

        for table in ["slots", "slots2"].into_iter().filter_map(|section| item.get(section)) {
            let (mut default_column, mut modified) = (None, options.clone());
            for row in table.items() {
                let keys = |item: &'a Item| item.entries().iter().map(move |(key, value)| (&**key, (file, value)));
                let own = row.items().last().unwrap_or(row);
                if modified.len() + own.entries().len() > MOST_HANDED_DOWN {
                    return refuse(row, format!("slots hand down {MOST_HANDED_DOWN} modifiers or more to one part"));
                } else if matches!(row.value, Value::Map(_)) {
                    modified.extend(keys(row));
                } else if let Some(column) = default_column {
                    let [name, default] =
                        [0, column].map(|cell| row.items().get(cell).and_then(Item::text).unwrap_or(""));
                    let options = modified.clone().into_iter().chain(keys(own)).collect();
                    self.fill(Slot { line: line(row), name, default, owner, options })?;
                } else {
                    default_column = row.items().iter().position(|cell| cell.text() == Some("default")).or(Some(1));
                }
            }
        }
        Ok(())
    }

    /// As in the game, the default stands in for a part that is chosen and is not found.
    fn fill(&mut self, slot: Slot<'a>) -> Checked {
        let chosen = self.choices.and_then(|choices| choices.get(slot.name)?.text());
        for name in chosen.into_iter().chain([slot.default]).take_while(|name| !is_nothing(name)) {
            let Some(entry) = self.library.find(name, slot.line, self.notes)? else {
                let message = "parts are missing: they are in no file of the vehicle's folder or of `common`";
                self.notes.list(Rank::First, slot.line, name, message);
                continue;
            };
            let mut outer = std::iter::successors(Some(slot.owner), |&part| self.parts[part].parent);
            if outer.clone().count() > DEEPEST || outer.any(|part| self.parts[part].name == name) {
                let message = "a slot is left empty, since its part is already loaded around it, or is nested too deep";
                self.notes.about(slot.line, name, message);
                return Ok(());
            }
            return self.add(entry, Some(slot.owner), slot.name, slot.options);
        }
        Ok(())
    }
}
