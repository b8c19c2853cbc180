//! The one table of a truck file's sections, directives and options. Whatever is not used or inert is named in a warning.

use crate::import::notes::{Line, Notes};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Section(&'static str),
    /// Does not interrupt a section.
    Directive(&'static str),
    Closes,
    /// Opens free text.
    Text,
    Config,
    Module,
    EndModule,
}

/// A section whose rows are passed over.
pub const UNREAD: &str = "";

/// The sections that are used, each with the fewest fields that a row can have.
#[rustfmt::skip]
const READ: &[(&str, usize)] = &[
    ("globals", 2), ("minimass", 1), ("nodes", 4), ("nodes2", 4), ("fixes", 1), ("cinecam", 11), ("cab", 3),
    ("beams", 2), ("ropes", 2), ("shocks", 7), ("shocks2", 13), ("shocks3", 15), ("hydros", 3), ("commands", 7),
    ("commands2", 8), ("animators", 4), ("triggers", 6), ("slidenodes", 2), ("railgroups", 3),
    ("wheels", 12), ("meshwheels", 13), ("meshwheels2", 13), ("wheels2", 15), ("flexbodywheels", 15),
    ("engine", 7), ("engoption", 1), ("torquecurve", 1), ("brakes", 1), ("axles", 4), ("interaxles", 3),
    ("rotators", 13), ("rotators2", 15), ("hooks", 1), ("ties", 5), ("ropables", 1), ("lockgroups", 2),
    ("wings", 16), ("screwprops", 4), ("turbojets", 6), ("turboprops", 7), ("turboprops2", 8), ("pistonprops", 8),
];

/// Those that affect motion, and are not used.
const LACKING: &str = "airbrakes engturbo fusedrag scripts transfercase wheeldetachers";

/// Those that change only looks and sounds. Every node collides here, so `contacters` adds nothing.
const INERT: &str = "camerarail cameras collisionboxes contacters exhausts flares flares2 flares3 flaregroups_no_import \
    flexbodies materialflarebindings particles props set_shadows soundsources soundsources2 texcoords videocamera";
const INERT_AND_WORDY: &str = "assetpacks customdashboardinputs guisettings help managedmaterials";

/// Those whose rows may be one word that is not a node's name.
const WORDY: &str = "assetpacks help scripts torquecurve";

/// The directives, in the same three kinds. A command's control is of every body here, so none has to be forwarded.
const HEEDED_DIRECTIVES: &str = "set_beam_defaults set_beam_defaults_scale set_node_defaults set_default_minimass \
    detacher_group enable_advanced_deformation lockgroup_default_nolock";
const LACKING_DIRECTIVES: &str = "antilockbrakes tractioncontrol speedlimiter set_inertia_defaults set_collision_range \
    submesh_groundmodel slidenode_connect_instantly";
const INERT_DIRECTIVES: &str = "author fileinfo guid default_skin add_animation cruisecontrol extcamera forvert \
    prop_camera_mode flexbody_camera_mode set_managedmaterials_options set_skeleton_settings backmesh rollon rescuer \
    forwardcommands importcommands hideinchooser disabledefaultsounds";

/// The sections that have letters for options: the field that they are in, and those that are used or are inert.
#[rustfmt::skip]
const OPTIONS: &[(&str, usize, &str)] = &[
    ("nodes", 4, "lchnmfxyepL"), ("nodes2", 4, "lchnmfxyepL"), ("beams", 2, "rsivn"), ("hydros", 3, "areuvxyghijn"),
    ("shocks", 7, "min"), ("shocks2", 13, "mMin"), ("shocks3", 15, "mMin"), ("commands", 7, "rcifn"),
    ("commands2", 8, "rcifn"), ("triggers", 6, "cxbBAhHtEin"), ("ties", 5, "sin"),
];

/// The sections whose rows may slow their own start and stop, each with the first of the two fields that do.
const DELAYS: &[(&str, usize)] =
    &[("hydros", 4), ("commands", 9), ("commands2", 10), ("rotators", 13), ("rotators2", 16)];

fn words(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.split_whitespace()
}

/// `alone` is whether the word is all that its line holds.
pub fn find(word: &str, alone: bool) -> Option<Keyword> {
    if !word.starts_with(char::is_alphabetic) {
        return None;
    }
    let word = word.to_ascii_lowercase();
    let sections = READ.iter().map(|read| read.0).chain([LACKING, INERT, INERT_AND_WORDY].into_iter().flat_map(words));
    let mut directives = [HEEDED_DIRECTIVES, LACKING_DIRECTIVES, INERT_DIRECTIVES].into_iter().flat_map(words);
    match &*word {
        "fileformatversion" | "slopebrake" => Some(Keyword::Closes),
        "submesh" | "end" | "end_description" | "end_comment" if alone => Some(Keyword::Closes),
        "description" | "comment" if alone => Some(Keyword::Text),
        "sectionconfig" => Some(Keyword::Config),
        "section" => Some(Keyword::Module),
        "end_section" => Some(Keyword::EndModule),
        _ if word.starts_with("forset") => Some(Keyword::Directive("forset")),
        _ => (directives.find(|name| *name == word).map(Keyword::Directive))
            .or_else(|| sections.filter(|_| alone).find(|name| *name == word).map(Keyword::Section)),
    }
}

pub fn ends_text(word: &str) -> bool {
    ["end_description", "end_comment"].iter().any(|end| word.eq_ignore_ascii_case(end))
}

pub fn takes_words(section: &str) -> bool {
    words(WORDY).any(|name| name == section)
}

/// `None` for a section that is not read.
pub fn fewest_fields(section: &str) -> Option<usize> {
    READ.iter().find(|read| read.0 == section).map(|read| read.1)
}

/// Warns if a directive is one that is not used.
pub fn audit_directive(name: &str, line: Line, notes: &mut Notes) {
    if words(LACKING_DIRECTIVES).any(|lacking| lacking == name) {
        notes.unused(line, name, "directives");
    }
}

/// Warns of what a row has that is not used. `starts_with_a_node` is whether its first field may be one.
pub fn audit_row(section: &str, fields: &[&str], starts_with_a_node: bool, line: Line, notes: &mut Notes) {
    if words(LACKING).any(|lacking| lacking == section) {
        notes.unused(line, section, "sections");
    }
    if !starts_with_a_node && words(INERT).any(|inert| inert == section) {
        notes.about(line, fields[0], "a directive that is unknown or obsolete is skipped");
    }
    for &(_, field, known) in OPTIONS.iter().filter(|options| options.0 == section) {
        let letters = fields.get(field).into_iter().flat_map(|letters| letters.matches(char::is_alphabetic));
        for letter in letters.filter(|letter| !known.contains(letter)) {
            notes.unused(line, letter, &format!("options of `{section}`"));
        }
    }
    let delays =
        DELAYS.iter().filter(|delays| delays.0 == section).flat_map(|&(_, first)| fields.iter().skip(first).take(2));
    if delays.filter_map(|delay| delay.parse::<f64>().ok()).any(|delay| delay > 0.0) {
        notes.unused(line, section, "sections' delays in starting and stopping");
    }
}
