//! A numbered file for each frame, which together replace those of an earlier run.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::batch::Batch;
use super::seam::Seam;

pub struct Sequence {
    /// What the frames are named after.
    pattern: PathBuf,
    pub batch: Batch,
    seam: Option<Seam>,
    /// The frames that stay from the run that it continues, in ascending order.
    pub kept: Vec<u64>,
}

/// `x.obj` becomes `x_00012.obj` in frame 12.
pub fn name_of(pattern: &Path, frame: u64) -> OsString {
    let mut name = pattern.file_stem().unwrap_or_default().to_owned();
    name.push(format!("_{frame:05}."));
    name.push(pattern.extension().unwrap_or_default());
    name
}

/// The inverse of [`name_of`].
pub fn frame_of(pattern: &Path, name: &OsStr) -> Option<u64> {
    let frame = Path::new(name).file_stem()?.to_string_lossy().rsplit('_').next()?.parse().ok()?;
    (name_of(pattern, frame) == name).then_some(frame)
}

impl Sequence {
    pub fn create(pattern: &Path, seam: Option<Seam>) -> io::Result<Self> {
        let mut own = Self { pattern: pattern.to_owned(), batch: Batch::beside(pattern)?, seam, kept: Vec::new() };
        let found = own.found()?;
        found.iter().try_for_each(|&frame| own.batch.check_may_replace(&own.name(frame)))?;
        if let Some(seam) = seam {
            seam.check_is_reached(&found)?;
            let stays = |&frame: &u64| frame < seam.frame || frame == seam.frame && !seam.is_written();
            own.kept = found.into_iter().filter(stays).collect();
        }
        Ok(own)
    }

    pub fn name(&self, frame: u64) -> OsString {
        name_of(&self.pattern, frame)
    }

    /// The frames that are in its folder now, in ascending order.
    fn found(&self) -> io::Result<Vec<u64>> {
        let mut frames =
            Vec::from_iter(self.batch.neighbours()?.iter().filter_map(|name| frame_of(&self.pattern, name)));
        frames.sort_unstable();
        Ok(frames)
    }

    pub fn add(&mut self, frame: u64, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let name = self.name(frame);
        self.batch.add(&name, write)?;
        let earlier = self.batch.place(&name);
        match self.seam.filter(|seam| seam.frame == frame && earlier.exists()) {
            Some(seam) if fs::read(earlier)? != fs::read(self.batch.staged(&name))? => Err(seam.mismatch()),
            _ => Ok(()),
        }
    }

    /// Removes the earlier run's frames, and the `stale` files that went with them.
    pub fn commit(self, mut stale: Vec<OsString>) -> io::Result<()> {
        let dropped = self.found()?.into_iter().filter(|frame| self.kept.binary_search(frame).is_err());
        stale.extend(dropped.map(|frame| self.name(frame)));
        self.batch.commit(stale)
    }
}
