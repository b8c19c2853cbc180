//! Finds the parts that make up a vehicle: the root, and those in its slots.

use std::cell::OnceCell;
use std::path::Path;

use super::syntax::{self, Item, Value};
use crate::error::{Checked, Fault, suggestion};
use crate::import::notes::{Line, Notes};
use crate::import::{JBEAM, has_extension, read_text};

/// Far deeper than any real vehicle's slots.
const DEEPEST: usize = 64;

pub struct Part<'a> {
    pub file: &'a str,
    pub name: &'a str,
    pub item: &'a Item,
    /// The dictionary of each slot that it is in, the outermost first, with the file that has it.
    pub handed_down: Vec<(&'a str, &'a Item)>,
}

/// The file that was asked for, and the others in its folder.
pub struct Library<'a> {
    path: &'a Path,
    own: (&'a str, Item),
    /// Read only if a slot needs them.
    others: OnceCell<Vec<(String, Item)>>,
}

impl<'a> Library<'a> {
    pub fn new(path: &'a Path, file: &'a str, own: Item) -> Self {
        Self { path, own: (file, own), others: OnceCell::new() }
    }

    fn read_others(&self, asking: Line, notes: &mut Notes) -> Vec<(String, Item)> {
        let folder = self.path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<_> = paths
            .filter(|path| has_extension(path, JBEAM) && path.is_file() && path.file_name() != self.path.file_name())
            .collect();
        paths.sort();
        let mut others = Vec::new();
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            match read_text(&path).ok().and_then(|text| syntax::parse(&text).ok()) {
                Some((item, _)) => others.push((name, item)),
                None => notes.about(
                    asking,
                    &name,
                    "a file that was searched for a part cannot be read; check it on its own",
                ),
            }
        }
        others
    }

    fn find(&self, name: &str, asking: Line, notes: &mut Notes) -> Option<(&str, &Item)> {
        self.own.1.get(name).map(|item| (self.own.0, item)).or_else(|| {
            let others = self.others.get_or_init(|| self.read_others(asking, notes));
            others.iter().find_map(|(file, parts)| Some((&**file, parts.get(name)?)))
        })
    }

    /// Each before those in its slots. The root is `variant`, or else the main part, or else the first.
    pub fn parts(&self, variant: Option<&str>, notes: &mut Notes) -> Checked<Vec<Part<'_>>> {
        let (file, all) = (self.own.0, self.own.1.entries());
        let is_main = |item: &Item| {
            item.get("slotType")
                .is_some_and(|kind| kind.items().iter().chain([kind]).any(|kind| kind.text() == Some("main")))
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
            notes.about(
                Line { file, number: item.line },
                name,
                "no part has the slotType `main`, so the first is loaded",
            );
        }
        let mut parts = Vec::new();
        self.add(Part { file, name, item, handed_down: Vec::new() }, 0, &mut parts, notes);
        for (name, item) in all.iter().filter(|(_, item)| !parts.iter().any(|part| std::ptr::eq(part.item, item))) {
            notes.about(
                Line { file, number: item.line },
                name,
                "a part that no slot asks for is left out; choose it with `variant`",
            );
        }
        Ok(parts)
    }

    fn add<'b>(&'b self, part: Part<'b>, depth: usize, parts: &mut Vec<Part<'b>>, notes: &mut Notes) {
        let (file, item, handed_down) = (part.file, part.item, part.handed_down.clone());
        parts.push(part);
        for table in ["slots", "slots2"].into_iter().filter_map(|section| item.get(section)) {
            let (mut column, mut modifiers) = (None, Vec::new());
            for row in table.items() {
                if matches!(row.value, Value::Map(_)) {
                    modifiers.push(row);
                    continue;
                } else if column.is_none() {
                    column = row.items().iter().position(|cell| cell.text() == Some("default")).or(Some(1));
                    continue;
                }
                let line = Line { file, number: row.line };
                let Some(name) =
                    row.items().get(column.unwrap_or(1)).and_then(Item::text).filter(|name| !name.is_empty())
                else {
                    continue;
                };
                // A later modifier replaces an earlier one of the same keys.
                let replaced = |at: usize| {
                    modifiers[at + 1..]
                        .iter()
                        .any(|later| modifiers[at].entries().iter().all(|(key, _)| later.get(key).is_some()))
                };
                let scope = (0..modifiers.len()).filter(|&at| !replaced(at)).map(|at| modifiers[at]);
                let keys = scope.chain(row.items().last()).map(|keys| (file, keys));
                match self.find(name, line, notes) {
                    None => {
                        notes.about(line, name, "a slot is left empty, since its part is in no file of this folder")
                    }
                    Some(_) if depth >= DEEPEST || parts.iter().any(|part| part.name == name) => {
                        notes.about(
                            line,
                            name,
                            "a slot is left empty, since its part is already loaded or is nested too deep",
                        );
                    }
                    Some((file, item)) => {
                        let handed_down = handed_down.iter().copied().chain(keys).collect();
                        self.add(Part { file, name, item, handed_down }, depth + 1, parts, notes);
                    }
                }
            }
        }
    }
}
