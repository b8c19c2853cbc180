//! A mod's `.zip`, as files in memory. Nothing is unpacked to the disk.

use std::io::{Cursor, Read};
use std::path::{Component, Path};

use zip::ZipArchive;

use super::files::{MIB, read_file};
use super::vehicle::LARGEST_VEHICLE;
use super::{Files, Location};
use crate::error::{Checked, Fault, Result};

const MOST_ENTRIES: usize = 50_000;

/// In bytes: an entry's path, and all that is unpacked.
const LONGEST_PATH: usize = 1024;
const MOST_UNPACKED: u64 = 256 * MIB;

/// The top of the archive, in which are only those of its files that are `wanted`.
pub fn open(location: &Location, wanted: impl Fn(&Path) -> bool) -> Result<Location> {
    let files = unpack(&read_file(location)?, wanted).map_err(|fault| fault.in_file(location))?;
    Ok(Location::new("", Some(files)))
}

fn unpack(bytes: &[u8], wanted: impl Fn(&Path) -> bool) -> Checked<Files> {
    let damaged = |error| Fault::new("", format!("it cannot be read as a zip archive: {error}"));
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.len() > MOST_ENTRIES {
        return Err(Fault::new("", format!("it has more than {MOST_ENTRIES} entries")));
    }
    let (mut files, mut room) = (Files::new(), MOST_UNPACKED);
    for index in 0..archive.len() {
        // Archives that are made on Windows may part folders with a backslash.
        let name = archive.by_index_raw(index).map_err(damaged)?.name().map_err(damaged)?.replace('\\', "/");
        let refuse = |cause: String| Fault::new(&*name, cause);
        if name.len() > LONGEST_PATH {
            return Err(refuse(format!("its path is longer than {LONGEST_PATH} bytes")));
        }
        if !Path::new(&name).components().all(|step| matches!(step, Component::Normal(_) | Component::CurDir)) {
            return Err(refuse("its path leads out of the archive".into()));
        }
        if name.ends_with('/') || !wanted(Path::new(&name)) {
            continue;
        }
        // The size that an entry states is not to be trusted.
        let (most, mut unpacked) = (room.min(LARGEST_VEHICLE), Vec::new());
        let entry = archive.by_index(index).map_err(|error| refuse(format!("it cannot be unpacked: {error}")))?;
        entry.take(most + 1).read_to_end(&mut unpacked).map_err(|error| refuse(format!("it is damaged: {error}")))?;
        if unpacked.len() as u64 > most {
            let [each, all] = [LARGEST_VEHICLE, MOST_UNPACKED].map(|bytes| bytes / MIB);
            return Err(refuse(format!(
                "it unpacks to too much: a vehicle's file may be {each} MiB, and all {all} MiB"
            )));
        }
        room -= unpacked.len() as u64;
        files.insert(&name, unpacked);
    }
    Ok(files)
}
