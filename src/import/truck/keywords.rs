//! The words that open and close a truck file's sections.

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

/// The sections that are read, each with the fewest fields that a row can have.
#[rustfmt::skip]
const READ: &[(&str, usize)] = &[
    ("globals", 2), ("minimass", 1), ("nodes", 4), ("nodes2", 4), ("fixes", 1), ("cinecam", 11), ("cab", 3),
    ("beams", 2), ("ropes", 2), ("shocks", 7), ("shocks2", 13), ("shocks3", 15), ("hydros", 3), ("commands", 7),
    ("commands2", 8), ("animators", 4), ("triggers", 6), ("ties", 2), ("slidenodes", 2), ("railgroups", 3),
    ("wheels", 12), ("meshwheels", 13), ("meshwheels2", 13), ("wheels2", 15), ("flexbodywheels", 15),
    ("rotators", 1), ("rotators2", 1), ("hooks", 1),
];

/// Those that bear no load...
const SKIPPED: &str = "airbrakes axles brakes camerarail cameras collisionboxes contacters lockgroups ropables \
    customdashboardinputs engine engoption engturbo \
    exhausts flares flares2 flares3 flaregroups_no_import flexbodies fusedrag guisettings interaxles managedmaterials \
    materialflarebindings particles pistonprops props screwprops set_shadows soundsources soundsources2 texcoords \
    transfercase turbojets turboprops turboprops2 videocamera wheeldetachers wings";

/// ...and those of them whose rows may be one word that is not a node's name.
const WORDY: &str = "assetpacks help scripts torquecurve";

const DIRECTIVES: &str = "set_beam_defaults set_beam_defaults_scale set_node_defaults set_default_minimass \
    detacher_group enable_advanced_deformation set_collision_range submesh_groundmodel author fileinfo guid \
    default_skin add_animation antilockbrakes tractioncontrol cruisecontrol speedlimiter extcamera forvert \
    prop_camera_mode flexbody_camera_mode set_inertia_defaults set_managedmaterials_options set_skeleton_settings \
    backmesh rollon rescuer forwardcommands importcommands hideinchooser disabledefaultsounds \
    lockgroup_default_nolock slidenode_connect_instantly";

/// `alone` is whether the word is all that its line holds.
pub fn find(word: &str, alone: bool) -> Option<Keyword> {
    if !word.starts_with(char::is_alphabetic) {
        return None;
    }
    let word = word.to_ascii_lowercase();
    let sections = READ.iter().map(|read| read.0).chain(SKIPPED.split(' ')).chain(WORDY.split(' '));
    match &*word {
        "fileformatversion" | "slopebrake" => Some(Keyword::Closes),
        "submesh" | "end" | "end_description" | "end_comment" if alone => Some(Keyword::Closes),
        "description" | "comment" if alone => Some(Keyword::Text),
        "sectionconfig" => Some(Keyword::Config),
        "section" => Some(Keyword::Module),
        "end_section" => Some(Keyword::EndModule),
        _ if word.starts_with("forset") => Some(Keyword::Directive("forset")),
        _ => (DIRECTIVES.split(' ').find(|name| *name == word).map(Keyword::Directive))
            .or_else(|| sections.filter(|_| alone).find(|name| *name == word).map(Keyword::Section)),
    }
}

pub fn ends_text(word: &str) -> bool {
    ["end_description", "end_comment"].iter().any(|end| word.eq_ignore_ascii_case(end))
}

pub fn takes_words(section: &str) -> bool {
    WORDY.split(' ').any(|name| name == section)
}

/// `None` for a section that is not read.
pub fn fewest_fields(section: &str) -> Option<usize> {
    READ.iter().find(|read| read.0 == section).map(|read| read.1)
}
