//! A file that takes its name only once it is complete.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::paths::folder_of;
use crate::{Error, Result};

pub struct PendingFile {
    file: File,
    /// Where it is written, and where it goes. `None` for a pipe or a device, which is written
    /// in place, since renaming a file over it would destroy it.
    rename: Option<(TempPath, PathBuf)>,
}

impl PendingFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Ok(Self { file: File::create(path)?, rename: None });
        }
        // Through a symbolic link, it is the file behind it that is replaced.
        let destination = if existing.is_some() { fs::canonicalize(path)? } else { path.to_owned() };
        // Opened as any new file is, so that it gets the usual permissions and not a secret's.
        let temporary = tempfile::Builder::new()
            .prefix(".sinew-")
            .suffix(".part")
            .make_in(folder_of(&destination), |path| File::create_new(path));
        let (file, temporary) = temporary.map_err(without_temporary_name)?.into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok(Self { file, rename: Some((temporary, destination)) })
    }

    /// Where another program may write it. `None` for a pipe or a device.
    #[cfg(feature = "viewer")]
    pub fn temporary_path(&self) -> Option<&Path> {
        self.rename.as_ref().map(|(temporary, _)| &**temporary)
    }

    pub fn finish(self) -> io::Result<()> {
        let Some((temporary, destination)) = self.rename else { return Ok(()) };
        self.file.sync_all()?;
        Ok(temporary.persist(destination)?)
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// That would only confuse a message.
pub fn without_temporary_name(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::NotFound => io::Error::new(error.kind(), "its folder does not exist"),
        kind => kind.into(),
    }
}

/// Writes a file, such as a snapshot or a rig, so that one that exists is replaced only by the whole.
#[doc(hidden)]
pub fn write_whole(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    let path = path.as_ref();
    let write = |mut file: PendingFile| file.write_all(bytes).and_then(|()| file.finish());
    PendingFile::create(path).and_then(write).map_err(Error::writing(path))
}
