//! Writes results to files.

mod csv;
mod pending;

use std::path::Path;

pub use pending::write_whole;

use self::csv::{CsvFile, Table};
use crate::{Error, Result, World};

/// Streams frames into a file, whose format is chosen by its name.
///
/// | Name | Holds |
/// |---|---|
/// | `x.csv` | the position and velocity of each node |
/// | `x.links.csv` | the length and tension of each link |
///
/// The file takes its name only in [`Recorder::finish`], so one that exists is never replaced by
/// an incomplete one.
pub struct Recorder(CsvFile);

impl Recorder {
    /// Starts a file that will be at `path`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.to_string_lossy().to_lowercase();
        let formats = [(".links.csv", Table::Links), (".csv", Table::Nodes)];
        let (_, table) = formats.into_iter().find(|(ending, _)| name.ends_with(ending)).ok_or_else(|| {
            Error::Argument(format!(
                "cannot tell what to write to {}: end its name in .csv or .links.csv",
                path.display()
            ))
        })?;
        CsvFile::create(path, table).map(Self)
    }

    /// Adds the world's present frame.
    pub fn record(&mut self, world: &World) -> Result<()> {
        self.0.record(world)
    }

    /// Completes the file and gives it its name.
    pub fn finish(self) -> Result<()> {
        self.0.finish()
    }
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}
