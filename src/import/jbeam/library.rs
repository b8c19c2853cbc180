//! The file that was asked for, and the others in its folder.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::syntax::{self, Item};
use crate::error::{Checked, Fault};
use crate::import::JBEAM;
use crate::import::Location;
use crate::import::files::{MIB, read_text};
use crate::import::notes::{Line, Notes};
use crate::import::vehicle::LARGEST_VEHICLE;
use crate::paths::has_extension;

pub struct Library<'a> {
    location: &'a Location,
    /// Its name, and its parts.
    pub own: (&'a str, Item),
    /// Read only if a slot needs them.
    others: OnceCell<Others>,
}

#[derive(Default)]
struct Others {
    files: Vec<(String, Item)>,
    /// For each part's name, the first of the files that has it.
    by_part: HashMap<String, usize>,
}

/// The other JBeam files in this one's folder, in order.
pub fn siblings(location: &Location) -> Vec<Location> {
    let is_sibling = |other: &Location| {
        has_extension(&other.path, JBEAM) && other.is_file() && other.path.file_name() != location.path.file_name()
    };
    location.neighbours().into_iter().filter(is_sibling).collect()
}

impl<'a> Library<'a> {
    pub fn new(location: &'a Location, file: &'a str, own: Item) -> Self {
        Self { location, own: (file, own), others: OnceCell::new() }
    }

    /// A part, with the name of its file.
    pub fn find(&self, name: &str, asking: Line, notes: &mut Notes) -> Checked<Option<(&str, &Item)>> {
        if let Some(item) = self.own.1.get(name) {
            return Ok(Some((self.own.0, item)));
        }
        let others = match self.others.get() {
            Some(others) => others,
            None => self.read_others(asking, notes).map(|others| self.others.get_or_init(|| others))?,
        };
        let file = others.by_part.get(name).map(|&file| &others.files[file]);
        Ok(file.and_then(|(file, parts)| Some((&**file, parts.get(name)?))))
    }

    fn read_others(&self, asking: Line, notes: &mut Notes) -> Checked<Others> {
        let paths = siblings(self.location);
        let sizes = paths.iter().filter_map(Location::size);
        if sizes.fold(0, u64::saturating_add) > LARGEST_VEHICLE {
            let cause = format!(
                "a slot's part is sought in the other JBeam files of this folder, which come to more than {} MiB; \
                give this vehicle a folder of its own",
                LARGEST_VEHICLE / MIB
            );
            return Err(Fault::new(asking.to_string(), cause));
        }
        let mut others = Others::default();
        for location in paths {
            let name = location.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let Some((parts, _)) =
                read_text(&location, LARGEST_VEHICLE).ok().and_then(|text| syntax::parse(&text).ok())
            else {
                notes.about(asking, &name, "a file that was searched for a part cannot be read; check it on its own");
                continue;
            };
            for (part, _) in parts.entries() {
                others.by_part.entry(part.clone()).or_insert(others.files.len());
            }
            others.files.push((name, parts));
        }
        Ok(others)
    }
}
