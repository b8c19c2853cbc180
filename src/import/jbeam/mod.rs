//! BeamNG's JBeam files, and the configurations that choose among their parts.

mod beams;
mod builder;
mod expression;
mod hydros;
mod keys;
mod library;
mod nodes;
mod parts;
mod powertrain;
mod reader;
mod surfaces;
mod syntax;
mod table;
mod wheels;

use std::collections::HashSet;

use builder::Builder;
use library::{Entry, Library};
pub use library::{files_for, home_within};
use reader::Reader;
use syntax::Item;

use super::Location;
use super::files::{beside, read_text};
use super::notes::{Line, Notes};
use super::vehicle::{LARGEST_VEHICLE, Vehicle};
use crate::error::{Checked, Fault, suggestion};

/// The file in a vehicle's folder that names its default configuration.
pub const INFO: &str = "info.json";

/// What stands for a line, in a message about a whole folder.
const FOLDER: Line = Line { file: "its folder", number: 1 };

/// The keys of a configuration: those that are used, and then those that change only looks.
const CONFIGURATION: [&str; 10] = [
    "parts",
    "vars",
    "mainPartName",
    "format",
    "model",
    "paints",
    "colors",
    "licenseName",
    "partConfigFilename",
    "name",
];

/// A `.jbeam` file. The root is its part `variant`, or else its main part, or else its first.
pub fn parse(text: &str, location: &Location, variant: Option<&str>) -> Checked<Vehicle> {
    let (file, mut notes) = (location.name(), Notes::default());
    let library = Library::of_file(location, document(text, &file, &mut notes)?);
    let all = library.own.iter().flat_map(library::File::entries);
    let line = |entry: Entry| Line { file: &file, number: entry.item.line };
    let wanted = all.clone().find(|entry| variant.map_or_else(|| entry.is_main(), |variant| variant == entry.name));
    if let Some(variant) = variant.filter(|_| wanted.is_none()) {
        let advice = suggestion(variant, all.map(|entry| entry.name));
        return Err(Fault::new("", format!("it has no part `{variant}`{advice}")));
    }
    let first = all.clone().find(|entry| !entry.item.entries().is_empty());
    let root = wanted.or(first).ok_or_else(|| Fault::new("", "it has no parts"))?;
    if wanted.is_none() {
        notes.about(line(root), root.name, "no part has the slotType `main`, so the first is loaded");
    }
    let parts = parts::gather(&library, root, None, &mut notes)?;
    let loaded: HashSet<_> = parts.iter().map(|part| std::ptr::from_ref(part.item)).collect();
    for entry in all.filter(|entry| !loaded.contains(&std::ptr::from_ref(entry.item))) {
        notes.about(line(entry), entry.name, "a part that no slot asks for is left out; choose it with `variant`");
    }
    build(&parts, None, notes)
}

/// A `.pc` file, which chooses a part for each slot and tunes the variables.
pub fn parse_configuration(text: &str, location: &Location) -> Checked<Vehicle> {
    let (file, mut notes) = (location.name(), Notes::default());
    let whole = document(text, &file, &mut notes)?;
    let line = |item: &Item| Line { file: &file, number: item.line };
    // The oldest have nothing but their slots.
    let choices = whole.get("parts").or(whole.get("format").is_none().then_some(&whole));
    let others = whole.entries().iter().filter(|_| choices.is_none_or(|choices| !std::ptr::eq(choices, &whole)));
    for (key, item) in others.filter(|(key, _)| !CONFIGURATION.contains(&&**key)) {
        notes.unused(line(item), key, "keys of a configuration");
    }
    let library = Library::of_folder(&location.folder());
    let root = match whole.get("mainPartName").and_then(Item::text) {
        Some(name) => library.find(name, line(&whole), &mut notes)?.ok_or_else(|| {
            Fault::new(
                "",
                format!("its main part `{name}` is in no JBeam file of its folder; add that vehicle's own files"),
            )
        })?,
        None => main_part(&library, line(&whole), &mut notes)?,
    };
    let parts = parts::gather(&library, root, choices, &mut notes)?;
    let filled = HashSet::<_>::from_iter(parts.iter().map(|part| part.slot));
    let is_chosen = |item: &Item| item.text().is_some_and(|part| !parts::is_nothing(part) && part != root.name);
    let unheeded = choices.into_iter().flat_map(Item::entries).filter(|(slot, _)| !filled.contains(&**slot));
    for (slot, item) in unheeded.filter(|(_, item)| is_chosen(item)) {
        notes.about(line(item), slot, "a slot that it fills is in no loaded part, or is left empty");
    }
    let mut vehicle = build(&parts, whole.get("vars"), notes)?;
    let tables = parts.iter().filter_map(|part| part.item.get("variables"));
    let declared = HashSet::<_>::from_iter(tables.flat_map(Item::items).flat_map(Item::items).filter_map(Item::text));
    for (name, item) in whole.get("vars").into_iter().flat_map(Item::entries) {
        if !declared.contains(&**name) {
            vehicle.notes.about(line(item), name, "a variable that it sets is in no loaded part");
        }
    }
    Ok(vehicle)
}

/// A vehicle's folder that has no default configuration, with the default part in every slot.
pub fn parse_folder(folder: &Location) -> Checked<Vehicle> {
    let (library, mut notes) = (Library::of_folder(folder), Notes::default());
    if folder.join(INFO).is_file() && information(folder).is_none() {
        notes.add(Line { file: INFO, number: 1 }, "it cannot be read, so each slot has its own default");
    }
    if let Some((name, number)) = default_name(folder) {
        notes.about(
            Line { file: INFO, number },
            &name,
            "the default configuration is missing, so each slot has its own default",
        );
    }
    let root = main_part(&library, FOLDER, &mut notes)?;
    build(&parts::gather(&library, root, None, &mut notes)?, None, notes)
}

/// Whether a folder holds a vehicle, and not only parts for one.
pub fn has_main_part(folder: &Location) -> bool {
    !matches!(Library::of_folder(folder).main(FOLDER, &mut Notes::default()), Ok(None))
}

/// The one that a vehicle's folder names, if it has that.
pub fn default_configuration(folder: &Location) -> Option<Location> {
    let (name, _) = default_name(folder).filter(|(name, _)| !name.contains(['/', '\\']))?;
    Some(beside(folder, &format!("{name}.pc"))).filter(Location::is_file)
}

/// The name of that one, and the line that gives it.
fn default_name(folder: &Location) -> Option<(String, usize)> {
    let info = information(folder)?;
    let item = info.get("default_pc")?;
    Some((item.text().filter(|name| !name.is_empty())?.to_owned(), item.line))
}

fn information(folder: &Location) -> Option<Item> {
    let (info, _) = syntax::parse(&read_text(&folder.join(INFO), LARGEST_VEHICLE).ok()?).ok()?;
    Some(info)
}

fn document(text: &str, file: &str, notes: &mut Notes) -> Checked<Item> {
    let (whole, surplus) = syntax::parse(text)?;
    if let Some(number) = surplus {
        notes.add(Line { file, number }, "what follows the last closing bracket is skipped");
    }
    Ok(whole)
}

fn main_part<'a>(library: &'a Library, asking: Line, notes: &mut Notes) -> Checked<Entry<'a>> {
    library.main(asking, notes)?.ok_or_else(|| {
        let causes: String = notes.warnings().iter().map(|warning| format!("; {warning}")).collect();
        Fault::new("", format!("no part of this vehicle has the slotType `main`{causes}"))
    })
}

/// `tuning` is a configuration's `vars`.
fn build<'a>(parts: &'a [parts::Part<'a>], tuning: Option<&Item>, mut notes: Notes) -> Checked<Vehicle> {
    keys::audit(parts, &mut notes);
    let mut builder = Builder::new(parts, Reader::default());
    builder.reader.vehicle.notes = notes;
    builder.rows("variables").iter().for_each(|row| builder.reader.declare(row, tuning));
    builder.reader.scope_variables(parts)?;
    builder.add_nodes()?;
    if builder.names.is_empty() {
        let missing: String = builder.reader.vehicle.notes.foremost().map(|warning| warning + "; so ").collect();
        let cause = format!("{missing}part `{}` has no nodes, and nor has any that its slots lead to", parts[0].name);
        return Err(Fault::new("", cause));
    }
    builder.add_fuel();
    builder.add_beams();
    builder.add_hydros();
    builder.add_torsion_bars();
    builder.add_thrusters();
    builder.add_latches();
    builder.add_faces();
    builder.add_slides()?;
    builder.add_cameras()?;
    let wheels = builder.add_wheels()?;
    builder.add_powertrain(wheels)?;
    Ok(builder.reader.vehicle)
}
