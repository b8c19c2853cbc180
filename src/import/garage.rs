//! Opens a vehicle from any of the things that people have: a file, a configuration, a folder or a mod's `.zip`.

use std::path::Path;

use super::files::read_text;
use super::vehicle::{LARGEST_VEHICLE, MOST_FILES, Vehicle};
use super::{Location, archive, jbeam, truck};
use crate::error::{Checked, Fault, Result, suggestion};
use crate::paths::has_extension;
use crate::rig::Body;

const TRUCKS: &[&str] = &["truck", "car", "load", "trailer", "fixed", "boat", "airplane", "train", "machine"];
const OF_JBEAM: &[&str] = &["jbeam", "pc"];
const ARCHIVES: &[&str] = &["zip"];

/// Whether it is one of those.
pub fn is_vehicle(location: &Location) -> bool {
    [TRUCKS, OF_JBEAM, ARCHIVES].iter().any(|kinds| has_extension(&location.path, kinds)) || location.is_folder()
}

/// Whether a vehicle may be made from it.
fn is_vehicle_file(path: &Path) -> bool {
    [TRUCKS, OF_JBEAM, &["afl"]].iter().any(|kinds| has_extension(path, kinds)) || path.ends_with(jbeam::INFO)
}

/// A body of nodes that stands on y = 0, and what was skipped or assumed. `variant` is what to load of several: a file's section
/// or part, or a folder's vehicle or configuration.
pub fn read_vehicle(location: &Location, variant: Option<&str>) -> Result<(Body, Vec<String>)> {
    if location.is_folder() {
        return read_one_of(location, location, variant);
    }
    if has_extension(&location.path, ARCHIVES) {
        return read_one_of(&archive::open(location, is_vehicle_file)?, location, variant);
    }
    Ok(read_file(location, variant)?.finish())
}

fn read_file(location: &Location, variant: Option<&str>) -> Result<Vehicle> {
    let text = || read_text(location, LARGEST_VEHICLE);
    let vehicle = if has_extension(&location.path, TRUCKS) {
        truck::parse(&text()?, location, variant)
    } else if has_extension(&location.path, &["jbeam"]) {
        jbeam::parse(&text()?, location, variant)
    } else if has_extension(&location.path, &["pc"]) && variant.is_none() {
        jbeam::parse_configuration(&text()?, location)
    } else if has_extension(&location.path, &["pc"]) {
        Err(Fault::new("", "a configuration has no variants; leave out `variant`"))
    } else {
        let trucks = TRUCKS.join(", .");
        Err(Fault::new(
            "",
            format!("a vehicle is a folder, a .zip, a .jbeam, a .pc, or one of Rigs of Rods' .{trucks}"),
        ))
    };
    vehicle.map_err(|fault| fault.in_file(location))
}

/// Something in a folder that can be loaded.
struct Choice {
    /// What `variant` calls it. A configuration also goes by its own name alone.
    name: String,
    location: Location,
    is_configuration: bool,
}

/// `opened` is what the user named: the folder, or its archive.
fn read_one_of(folder: &Location, opened: &Location, variant: Option<&str>) -> Result<(Body, Vec<String>)> {
    let choices = choices(folder).map_err(|fault| fault.in_file(opened))?;
    let chosen = choose(&choices, variant).map_err(|fault| fault.in_file(opened))?;
    let in_archive = |error| Fault::new("", format!("{error}")).in_file(opened);
    let vehicle = if chosen.location.is_file() {
        read_file(&chosen.location, None)
    } else if let Some(configuration) = jbeam::default_configuration(&chosen.location) {
        read_file(&configuration, None)
    } else {
        let named = if chosen.location.path.as_os_str().is_empty() { opened } else { &chosen.location };
        jbeam::parse_folder(&chosen.location).map_err(|fault| fault.in_file(named))
    };
    let vehicle = if opened.is_folder() { vehicle? } else { vehicle.map_err(in_archive)? };
    let (body, mut warnings) = vehicle.finish();
    let others = choices.iter().filter(|other| !other.is_configuration && other.name != chosen.name);
    let others = Vec::from_iter(others.map(|other| format!("`{}`", other.name)));
    if variant.is_none() && !others.is_empty() {
        warnings.push(format!(
            "`{}` is loaded; choose another vehicle with `variant` ({})",
            chosen.name,
            others.join(", ")
        ));
    }
    Ok((body, warnings))
}

/// The vehicles come first, and of those the ones that can be driven.
fn choices(folder: &Location) -> Checked<Vec<Choice>> {
    let files = folder.files_below(MOST_FILES).ok_or_else(|| {
        Fault::new("", format!("this folder has more than {MOST_FILES} files and folders; open a vehicle's own"))
    })?;
    let mut choices = Vec::new();
    let mut homes = Vec::<Location>::new();
    for file in files {
        let stem = file.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if has_extension(&file.path, TRUCKS) {
            choices.push(Choice { name: file.name(), location: file, is_configuration: false });
        } else if let Some(home) = jbeam::home_within(folder, &file).filter(|_| has_extension(&file.path, OF_JBEAM)) {
            let name = home.identity().file_name().unwrap_or_default().to_string_lossy().into_owned();
            if has_extension(&file.path, &["pc"]) {
                choices.push(Choice { name: format!("{name}/{stem}"), location: file, is_configuration: true });
            } else if homes.iter().all(|other| other.path != home.path) {
                homes.push(home.clone());
                choices.push(Choice { name, location: home, is_configuration: false });
            }
        }
    }
    // A mod may add parts to the game's own vehicles, which it does not hold.
    if choices.iter().filter(|choice| !choice.is_configuration).count() > 1 {
        let is_whole = |own: &Choice| own.location.is_file() || jbeam::has_main_part(&own.location);
        if choices.iter().any(|choice| !choice.is_configuration && is_whole(choice)) {
            choices.retain(is_whole);
        }
    }
    let is_towed = |own: &Choice| has_extension(&own.location.path, &["load", "trailer", "fixed"]);
    choices.sort_by_cached_key(|own| (own.is_configuration, is_towed(own), own.name.clone()));
    Ok(choices)
}

fn choose<'a>(choices: &'a [Choice], variant: Option<&str>) -> Checked<&'a Choice> {
    let first = choices.first().ok_or_else(|| Fault::new("", "it holds no vehicle: no .jbeam, .truck or the like"))?;
    let Some(variant) = variant else { return Ok(first) };
    let short = |choice: &'a Choice| choice.name.rsplit('/').next().unwrap_or_default();
    let found = choices.iter().find(|choice| choice.name == variant);
    found.or_else(|| choices.iter().find(|choice| short(choice) == variant)).ok_or_else(|| {
        let advice = suggestion(variant, choices.iter().map(short));
        Fault::new("", format!("it has no vehicle or configuration `{variant}`{advice}"))
    })
}

/// The other files that it may draw on.
pub fn companions(location: &Location) -> Vec<Location> {
    let mut files = if location.is_folder() {
        let mut own = location.files_below(MOST_FILES).unwrap_or_default();
        own.extend(jbeam::files_for(location));
        own
    } else if has_extension(&location.path, OF_JBEAM) {
        jbeam::files_for(&location.folder())
    } else if has_extension(&location.path, TRUCKS) {
        read_text(location, LARGEST_VEHICLE).map_or(Vec::new(), |text| truck::airfoils(&text, &location.folder()))
    } else {
        Vec::new()
    };
    files.retain(|file| is_vehicle_file(&file.path) && file.path != location.path);
    files
}
