//! Finds the files that a rig names, and reads them within a limit.

use std::io::{self, Read};
use std::path::{Component, PathBuf};

use crate::appearance::Picture;
use crate::error::{Error, Fault, Result};
use crate::import::Location;
use crate::rig::encoding;

/// In bytes.
pub const MIB: u64 = 1 << 20;
pub const LARGEST_FILE: u64 = 1024 * MIB;

/// Less for a pipe or a device, which has to be held before its size is known.
const LONGEST_STREAM: u64 = 256 * MIB;

/// The file that a rig in `folder` means by this name. If there is none exactly so, it is sought as Windows would:
/// a backslash parts folders, and letter case does not count, so long as that leaves only one.
pub fn beside(folder: &Location, file: &str) -> Location {
    let exact = folder.join(file);
    if exact.exists() {
        return exact;
    }
    let file = PathBuf::from(file.replace('\\', "/"));
    let step = |so_far: Location, part: Component| {
        Some(so_far.join(part)).filter(Location::exists).or_else(|| in_any_case(&so_far.join(part)))
    };
    file.components().try_fold(folder.clone(), step).unwrap_or_else(|| folder.join(file))
}

/// The only file in its folder that has this name but for letter case.
fn in_any_case(file: &Location) -> Option<Location> {
    let lowered = |file: &Location| Some(file.path.file_name()?.to_str()?.to_lowercase());
    let wanted = Some(lowered(file)?);
    let mut matches = file.folder().children().into_iter().filter(|other| lowered(other) == wanted);
    matches.next().filter(|_| matches.next().is_none())
}

pub fn read_file(location: &Location) -> Result<Vec<u8>> {
    read_at_most(location, LARGEST_FILE)
}

/// `most` is in bytes.
pub fn read_text(location: &Location, most: u64) -> Result<String> {
    encoding::decode(&read_at_most(location, most)?).map_err(|fault| fault.in_file(location))
}

fn read_at_most(location: &Location, most: u64) -> Result<Vec<u8>> {
    let (reader, size) = (location.open()?, location.size());
    let (most, kind) = match size {
        Some(_) => (most, "a file of this kind"),
        None => (most.min(LONGEST_STREAM), "a pipe or a device"),
    };
    let too_large = || {
        let cause = format!("it is larger than {} MiB, which is the most that Sinew reads from {kind}", most / MIB);
        Err(Fault::new("", cause).in_file(location))
    };
    if size > Some(most) {
        return too_large();
    }
    let mut bytes = Vec::new();
    let room = bytes.try_reserve_exact(size.unwrap_or(0) as usize).map_err(io::Error::from);
    room.and_then(|()| reader.take(most + 1).read_to_end(&mut bytes)).map_err(Error::reading(&location.path))?;
    if bytes.len() as u64 > most { too_large() } else { Ok(bytes) }
}

/// Reads the files that a mesh's file names, such as its materials and their pictures.
pub struct Shelf {
    /// How many more bytes may be read from them.
    room: u64,
}

impl Shelf {
    pub fn new() -> Self {
        Self { room: LARGEST_FILE }
    }

    /// A mesh is still worth having without one, so one that cannot be read is only a warning.
    pub fn picture(&mut self, location: &Location, warnings: &mut Vec<String>) -> Option<Picture> {
        let picture = self.read(location).and_then(|file| Picture::portable(&file));
        let name = location.path.file_name().unwrap_or_default().display();
        picture.map_err(|cause| warnings.push(format!("texture {name} is left out: {cause}"))).ok()
    }

    /// The error is why it cannot.
    pub fn read(&mut self, location: &Location) -> std::result::Result<Vec<u8>, String> {
        let size = location.size().ok_or_else(|| format!("there is no file {location}"))?;
        self.room = self.room.checked_sub(size).ok_or_else(|| {
            format!("with {location}, the files that it names come to more than {} MiB", LARGEST_FILE / MIB)
        })?;
        read_file(location).map_err(|error| error.to_string())
    }
}

pub fn is_absolute(name: &str) -> bool {
    name.contains(':') || name.starts_with(['/', '\\'])
}

/// The file that an OBJ, MTL or PLY file in `folder` means by this name. Programs often write a path that held only on their
/// own machine, so one that is absolute, or that leads nowhere, stands for the file of that name in the folder.
pub fn companion(folder: &Location, name: &str) -> Location {
    let stated = (!is_absolute(name)).then(|| beside(folder, name));
    let bare = beside(folder, name.rsplit(['/', '\\', ':']).next().unwrap_or(name));
    stated.filter(|location| location.exists() || !bare.exists()).unwrap_or(bare)
}

/// Each file that the name may mean to any program, whether it is there or not.
pub fn meanings(folder: &Location, name: &str) -> [Location; 2] {
    [companion(folder, name), beside(folder, name)]
}
