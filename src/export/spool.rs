//! Bytes that wait on disk for a header which cannot be written until a run ends.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use crate::paths::folder_of;

/// Its file has no name, so nothing is left of it however the process ends.
pub struct Spool {
    file: BufWriter<File>,
    /// In bytes.
    pub length: u64,
}

impl Spool {
    /// On the disk that `output` is on, since the system's temporary folder may be in memory.
    pub fn beside(output: &Path) -> io::Result<Self> {
        let file = tempfile::tempfile_in(folder_of(output)).or_else(|_| tempfile::tempfile())?;
        Ok(Self { file: BufWriter::new(file), length: 0 })
    }

    pub fn add(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.length += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    /// Little-endian.
    pub fn add_floats(&mut self, numbers: impl IntoIterator<Item = f32>) -> io::Result<()> {
        numbers.into_iter().try_for_each(|number| self.add(&number.to_le_bytes()))
    }

    /// From its start. Nothing more may be added.
    pub fn read(&mut self) -> io::Result<impl Read> {
        self.file.rewind()?;
        Ok(BufReader::new(self.file.get_ref()))
    }

    pub fn copy_part(&mut self, part: &Range<u64>, out: &mut dyn Write) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(part.start))?;
        io::copy(&mut self.file.get_ref().take(part.end - part.start), out).map(drop)
    }

    pub fn copy_to(&mut self, out: &mut impl Write) -> io::Result<()> {
        io::copy(&mut self.read()?, out).map(drop)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
