//! Where a vehicle's parts are found: in the file that was opened, and then further and further from it.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::INFO;
use super::syntax::{self, Item};
use crate::error::{Checked, Fault};
use crate::import::Location;
use crate::import::files::{MIB, read_text};
use crate::import::notes::{Line, Notes};
use crate::import::vehicle::{LARGEST_VEHICLE, MOST_FILES};
use crate::paths::has_extension;

/// The game keeps each vehicle in a folder of this one, and the parts that they share in that one.
const VEHICLES: &str = "vehicles";
const COMMON: &str = "common";

pub struct Library {
    /// The file that was opened, if it has parts.
    pub own: Option<File>,
    /// Each is read only if a part is not on an earlier one.
    shelves: Vec<(Shelf, OnceCell<Stock>)>,
    read: RefCell<Tally>,
}

pub struct File {
    pub name: String,
    pub parts: Item,
}

/// A part as it is written.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub file: &'a str,
    pub name: &'a str,
    pub item: &'a Item,
}

struct Shelf {
    folder: Location,
    has_subfolders: bool,
}

#[derive(Default)]
struct Stock {
    files: Vec<File>,
    /// For each part's name, the first of the files that has it, and its place in that.
    by_part: HashMap<String, (usize, usize)>,
}

/// The files that have been read, and their bytes.
#[derive(Default)]
struct Tally {
    files: HashSet<PathBuf>,
    bytes: u64,
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
}

/// The folder of the vehicle that a file below `top` is of; `None` if it is common to all.
pub fn home_within(top: &Location, file: &Location) -> Option<Location> {
    let is_below = |folder: &&Path| folder.starts_with(&top.path) && *folder != top.path;
    let is_home = |folder: &&Path| match folder.parent() {
        Some(parent) if parent == top.path => is_named(&top.identity(), VEHICLES),
        parent => parent.is_some_and(|parent| is_named(parent, VEHICLES)),
    };
    // Outside the game's layout, a vehicle's folder is known by its own file of information.
    let has_info = |folder: &Path| top.at(folder).join(INFO).is_file();
    let stands_alone = |folder: &&Path| !has_info(&top.path) && (has_info(folder) || is_named(folder, COMMON));
    let mut folders = file.path.ancestors().skip(1).take_while(is_below);
    match folders.clone().find(is_home).or_else(|| folders.find(stands_alone)) {
        Some(home) => (!is_named(home, COMMON)).then(|| top.at(home)),
        None => Some(top.clone()),
    }
}

/// For a file in this folder, the nearest first.
fn shelves(folder: &Location) -> Vec<Shelf> {
    let identity = folder.identity();
    let is_home = |own: &Path| own.parent().is_some_and(|parent| is_named(parent, VEHICLES));
    let depth = identity.ancestors().position(is_home).unwrap_or(0);
    let home = (0..depth).fold(folder.clone(), |below, _| below.join(".."));
    let deep = [Some(folder.clone()), (depth > 0).then(|| home.clone()), Some(home.join("..").join(COMMON))];
    let deep = deep.into_iter().flatten().map(|folder| Shelf { folder, has_subfolders: true });
    [Shelf { folder: folder.clone(), has_subfolders: false }].into_iter().chain(deep).collect()
}

impl Shelf {
    /// Its JBeam files, in order; `None` if it has too many others to search.
    fn files(&self) -> Option<Vec<Location>> {
        let mut files = if self.has_subfolders { self.folder.files_below(MOST_FILES)? } else { self.folder.children() };
        files.retain(|file| has_extension(&file.path, &["jbeam"]) && file.is_file() && !file.name().starts_with('.'));
        Some(files)
    }
}

/// Every JBeam file in which a vehicle of this folder may find a part. Some come twice.
pub fn files_for(folder: &Location) -> Vec<Location> {
    shelves(folder).iter().filter_map(Shelf::files).flatten().collect()
}

impl File {
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> + Clone {
        self.parts.entries().iter().map(|(name, item)| Entry { file: &self.name, name, item })
    }
}

impl Entry<'_> {
    pub fn is_main(self) -> bool {
        let kinds = self.item.get("slotType").map_or(&[][..], Item::one_or_many);
        kinds.iter().any(|kind| kind.text() == Some("main"))
    }
}

impl Library {
    pub fn of_folder(folder: &Location) -> Self {
        let shelves = shelves(folder).into_iter().map(|shelf| (shelf, OnceCell::new())).collect();
        Self { own: None, shelves, read: RefCell::default() }
    }

    /// Of a file that has these parts.
    pub fn of_file(location: &Location, parts: Item) -> Self {
        let read = RefCell::new(Tally { files: HashSet::from([location.identity()]), bytes: 0 });
        Self { own: Some(File { name: location.name(), parts }), read, ..Self::of_folder(&location.folder()) }
    }

    pub fn find<'a>(&'a self, name: &'a str, asking: Line, notes: &mut Notes) -> Checked<Option<Entry<'a>>> {
        if let Some((file, item)) = self.own.as_ref().and_then(|file| Some((&*file.name, file.parts.get(name)?))) {
            return Ok(Some(Entry { file, name, item }));
        }
        self.search(asking, notes, |stock| {
            let &(file, place) = stock.by_part.get(name)?;
            let (file, (name, item)) = (&stock.files[file], &stock.files[file].parts.entries()[place]);
            Some(Entry { file: &file.name, name, item })
        })
    }

    /// The nearest part whose `slotType` is `main`.
    pub fn main(&self, asking: Line, notes: &mut Notes) -> Checked<Option<Entry<'_>>> {
        let mains = self.search(asking, notes, |stock| {
            let mut mains = stock.files.iter().flat_map(File::entries).filter(|entry| entry.is_main());
            Some((mains.next()?, mains))
        })?;
        let Some((first, others)) = mains else { return Ok(None) };
        for other in others.filter(|other| other.name != first.name) {
            let message = format!("the main part `{}` is loaded; for another, open its file", first.name);
            notes.about(Line { file: other.file, number: other.item.line }, other.name, message);
        }
        Ok(Some(first))
    }

    fn search<'a, Found>(
        &'a self,
        asking: Line,
        notes: &mut Notes,
        look: impl Fn(&'a Stock) -> Option<Found>,
    ) -> Checked<Option<Found>> {
        for (shelf, stock) in &self.shelves {
            let stock = match stock.get() {
                Some(stock) => stock,
                None => self.take_stock(shelf, asking, notes).map(|new| stock.get_or_init(|| new))?,
            };
            if let Some(found) = look(stock) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn take_stock(&self, shelf: &Shelf, asking: Line, notes: &mut Notes) -> Checked<Stock> {
        let (mut stock, read) = (Stock::default(), &mut *self.read.borrow_mut());
        let Some(mut files) = shelf.files() else {
            notes.add(asking, format!("a folder of more than {MOST_FILES} files is not searched for parts"));
            return Ok(stock);
        };
        files.retain(|file| read.files.insert(file.identity()));
        read.bytes = files.iter().filter_map(Location::size).fold(read.bytes, u64::saturating_add);
        if read.bytes > LARGEST_VEHICLE {
            let cause = format!(
                "a part is sought in other JBeam files, which come to more than {} MiB; give this vehicle a folder of its own",
                LARGEST_VEHICLE / MIB
            );
            return Err(Fault::new(asking.to_string(), cause));
        }
        for location in files {
            let name = location.name();
            let Some((parts, _)) =
                read_text(&location, LARGEST_VEHICLE).ok().and_then(|text| syntax::parse(&text).ok())
            else {
                notes.about(asking, &name, "a file that was searched for a part cannot be read; check it on its own");
                continue;
            };
            // Of two in one file the last counts, as for any key.
            for (place, (part, _)) in parts.entries().iter().enumerate().rev() {
                stock.by_part.entry(part.clone()).or_insert((stock.files.len(), place));
            }
            stock.files.push(File { name, parts });
        }
        Ok(stock)
    }
}
