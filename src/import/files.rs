//! Finds the files that a rig names, and reads them within a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::appearance::Picture;
use crate::error::{Error, Fault, Result};
use crate::paths::folder_of;
use crate::rig::encoding;

/// In bytes.
pub const MIB: u64 = 1 << 20;
pub const LARGEST_FILE: u64 = 1024 * MIB;

/// Less for a pipe or a device, which has to be held before its size is known.
const LONGEST_STREAM: u64 = 256 * MIB;

/// The file that a rig in `folder` means by this name. If there is none exactly so, it is sought as Windows would:
/// a backslash parts folders, and letter case does not count, so long as that leaves only one.
pub fn beside(folder: &Path, file: &str) -> PathBuf {
    let exact = folder.join(file);
    if exact.exists() {
        return exact;
    }
    let file = PathBuf::from(file.replace('\\', "/"));
    let step = |path: PathBuf, part: Component| {
        Some(path.join(part)).filter(|next| next.exists()).or_else(|| in_any_case(&path.join(part)))
    };
    file.components().try_fold(folder.to_owned(), step).unwrap_or_else(|| folder.join(file))
}

/// The only file in its folder that has this name but for letter case.
fn in_any_case(path: &Path) -> Option<PathBuf> {
    let wanted = path.file_name()?.to_str()?.to_lowercase();
    let names = std::fs::read_dir(folder_of(path)).ok()?.flatten().map(|entry| entry.file_name());
    let mut matches = names.filter(|name| name.to_str().is_some_and(|name| name.to_lowercase() == wanted));
    matches.next().filter(|_| matches.next().is_none()).map(|name| path.with_file_name(name))
}

pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    read_at_most(path, LARGEST_FILE)
}

/// `most` is in bytes.
pub fn read_text(path: &Path, most: u64) -> Result<String> {
    encoding::decode(&read_at_most(path, most)?).map_err(|fault| fault.in_file(path.display()))
}

fn read_at_most(path: &Path, most: u64) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(Error::reading(path))?;
    let metadata = file.metadata().map_err(Error::reading(path))?;
    let (most, kind) = match metadata.is_file() {
        true => (most, "a file of this kind"),
        false => (most.min(LONGEST_STREAM), "a pipe or a device"),
    };
    let too_large = || {
        let cause = format!("it is larger than {} MiB, which is the most that Sinew reads from {kind}", most / MIB);
        Err(Fault::new("", cause).in_file(path.display()))
    };
    if metadata.len() > most {
        return too_large();
    }
    let mut bytes = Vec::new();
    let room = bytes.try_reserve_exact(metadata.len() as usize).map_err(io::Error::from);
    room.and_then(|()| file.take(most + 1).read_to_end(&mut bytes)).map_err(Error::reading(path))?;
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
    pub fn picture(&mut self, path: &Path, warnings: &mut Vec<String>) -> Option<Picture> {
        let picture = self.read(path).and_then(|file| Picture::portable(&file));
        let name = path.file_name().unwrap_or_default().display();
        picture.map_err(|cause| warnings.push(format!("texture {name} is left out: {cause}"))).ok()
    }

    /// The error is why it cannot.
    pub fn read(&mut self, path: &Path) -> std::result::Result<Vec<u8>, String> {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file());
        let size = metadata.ok_or_else(|| format!("there is no file {}", path.display()))?.len();
        self.room = self.room.checked_sub(size).ok_or_else(|| {
            format!("with {}, the files that it names come to more than {} MiB", path.display(), LARGEST_FILE / MIB)
        })?;
        read_file(path).map_err(|error| error.to_string())
    }
}

pub fn is_absolute(name: &str) -> bool {
    name.contains(':') || name.starts_with(['/', '\\'])
}

/// The file that an OBJ, MTL or PLY file in `folder` means by this name. Programs often write a path that held only on their
/// own machine, so one that is absolute, or that leads nowhere, stands for the file of that name in the folder.
pub fn companion(folder: &Path, name: &str) -> PathBuf {
    let stated = (!is_absolute(name)).then(|| beside(folder, name));
    let bare = beside(folder, name.rsplit(['/', '\\', ':']).next().unwrap_or(name));
    stated.filter(|path| path.exists() || !bare.exists()).unwrap_or(bare)
}

/// Each file that the name may mean to any program, whether it is there or not.
pub fn meanings(folder: &Path, name: &str) -> [PathBuf; 2] {
    [companion(folder, name), beside(folder, name)]
}
