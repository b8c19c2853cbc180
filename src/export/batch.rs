//! Files of one folder that take their names together, or not at all.
//!
//! The user did not name these files, so one that is in their way may be anybody's. Each therefore ends in a seal, a comment that
//! holds the checksum of the rest, and only a file whose seal is whole is ever replaced or removed.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::pending::without_temporary_name;
use crate::paths::{folder_of, has_extension};

pub struct Batch {
    folder: PathBuf,
    /// In that folder, so that a file is moved from it by renaming.
    stage: TempDir,
    /// In the order that they will take their places.
    names: Vec<OsString>,
}

/// Under the stage: the new files, and those that they displace.
const NEW: &str = "new";
const OLD: &str = "old";

impl Batch {
    pub fn beside(path: &Path) -> io::Result<Self> {
        let folder = folder_of(path).to_owned();
        let stage = tempfile::Builder::new().prefix(".sinew-").suffix(".part").tempdir_in(&folder);
        let stage = stage.map_err(without_temporary_name)?;
        [NEW, OLD].into_iter().try_for_each(|part| fs::create_dir(stage.path().join(part)))?;
        Ok(Self { folder, stage, names: Vec::new() })
    }

    /// Where the file of this name will be.
    pub fn place(&self, name: &OsStr) -> PathBuf {
        self.folder.join(name)
    }

    /// Where it is until then.
    pub fn staged(&self, name: &OsStr) -> PathBuf {
        self.stage.path().join(NEW).join(name)
    }

    /// Of all that is in the folder now.
    pub fn neighbours(&self) -> io::Result<Vec<OsString>> {
        fs::read_dir(&self.folder)?.map(|entry| Ok(entry?.file_name())).collect()
    }

    /// Adds a file, and seals it.
    pub fn add(&mut self, name: &OsStr, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let mut out = BufWriter::new(Summed::new(self.create(name)?));
        write(&mut out)?;
        let Summed { inner: mut file, sum } = out.into_inner()?;
        file.write_all(seal(name.as_ref(), sum.finalize()).as_bytes())?;
        file.sync_all()
    }

    /// Adds a file that can hold no comment. Its name must have its [`checksum`] in place of a seal.
    pub fn add_unsealed(&mut self, name: &OsStr, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.create(name)?;
        file.write_all(bytes)?;
        file.sync_all()
    }

    fn create(&mut self, name: &OsStr) -> io::Result<File> {
        let staged = self.staged(name);
        if !staged.exists() {
            self.names.push(name.to_owned());
        }
        File::create(staged)
    }

    /// Refuses a name that is taken by anything but a file as Sinew wrote it.
    pub fn check_may_replace(&self, name: &OsStr) -> io::Result<()> {
        let path = self.place(name);
        let Ok(found) = path.symlink_metadata() else { return Ok(()) };
        if found.is_file() && is_as_written(&path, found.len()).unwrap_or(false) {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "{} is in the way, and Sinew cannot tell that it wrote that; move it, or choose another name",
            name.display()
        )))
    }

    /// Puts its files in their places, and removes the `stale` ones.
    pub fn commit(mut self, stale: Vec<OsString>) -> io::Result<()> {
        let mut displaced: Vec<&OsString> = self.names.iter().rev().collect();
        displaced.extend(stale.iter().filter(|name| !self.staged(name).exists()));
        displaced.retain(|name| self.place(name).symlink_metadata().is_ok());
        displaced.iter().try_for_each(|name| self.check_may_replace(name))?;

        // All the old go before any new comes, so that not even a power cut leaves two runs mixed.
        let old = self.stage.path().join(OLD);
        let out = displaced.into_iter().map(|name| Move { from: self.place(name), to: old.join(name) });
        let into = self.names.iter().map(|name| Move { from: self.staged(name), to: self.place(name) });
        let moves: Vec<Move> = out.chain(into).collect();
        for (done, step) in moves.iter().enumerate() {
            let Err(error) = fs::rename(&step.from, &step.to) else { continue };
            if moves[..done].iter().rev().try_for_each(|step| fs::rename(&step.to, &step.from)).is_ok() {
                return Err(error);
            }
            self.stage.disable_cleanup(true);
            return Err(io::Error::new(error.kind(), format!("{error}; the earlier files are in {}", old.display())));
        }
        Ok(())
    }
}

struct Move {
    from: PathBuf,
    to: PathBuf,
}

pub fn checksum(bytes: &[u8]) -> String {
    format!("{:08x}", crc32fast::hash(bytes))
}

/// All those of one kind of file are the same length.
fn seal(path: &Path, sum: u32) -> String {
    let words = format!("Written by Sinew, CRC-32 {sum:08x}");
    if has_extension(path, &["vtu", "pvd"]) { format!("<!-- {words} -->\n") } else { format!("# {words}\n") }
}

/// `length` is the file's, in bytes.
fn is_as_written(path: &Path, length: u64) -> io::Result<bool> {
    let (mut file, mut content, mut end) = (File::open(path)?, Summed::new(io::sink()), Vec::new());
    io::copy(&mut (&mut file).take(length.saturating_sub(seal(path, 0).len() as u64)), &mut content)?;
    file.read_to_end(&mut end)?;
    if end == seal(path, content.sum.clone().finalize()).as_bytes() {
        return Ok(true);
    }
    content.write_all(&end)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    Ok(length > 0 && stem.ends_with(&format!("_{:08x}", content.sum.finalize())))
}

/// Keeps the checksum of what is written through it.
struct Summed<W> {
    inner: W,
    sum: crc32fast::Hasher,
}

impl<W> Summed<W> {
    fn new(inner: W) -> Self {
        Self { inner, sum: crc32fast::Hasher::new() }
    }
}

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.inner.write(bytes)?;
        self.sum.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
