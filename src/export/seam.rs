//! Where a resumed run takes over from the files of the run before it.

use std::io;
use std::path::Path;

#[derive(Clone, Copy)]
pub struct Seam {
    /// The snapshot's.
    pub frame: u64,
    /// The frames that are written are the multiples of this.
    pub every: u64,
}

impl Seam {
    /// Whether its own frame is one that is written.
    pub fn is_written(self) -> bool {
        self.frame.is_multiple_of(self.every)
    }

    /// Refuses files that have these frames, in ascending order, unless they lead up to it.
    pub fn check_is_reached(self, frames: &[u64]) -> io::Result<()> {
        let earlier = &frames[..frames.partition_point(|&frame| frame <= self.frame)];
        let (last, spacing) = match *earlier {
            [] if frames.is_empty() => return Ok(()),
            [] => {
                return Err(refusal(&format!("it starts at frame {}, after the snapshot's {}", frames[0], self.frame)));
            }
            [last] => (last, self.every),
            [.., before, last] => (last, last - before),
        };
        if self.frame - last >= spacing {
            return Err(refusal(&format!("it stops at frame {last}, and the snapshot is of frame {}", self.frame)));
        }
        Ok(())
    }

    /// For a file whose copy of its frame is not what the snapshot gives.
    pub fn mismatch(self) -> io::Error {
        refusal(&format!(
            "its frame {} is not the snapshot's, so it is of another run or has other options",
            self.frame
        ))
    }
}

pub fn refusal(cause: &str) -> io::Error {
    io::Error::other(format!("it cannot be continued: {cause}; write the rest under another name"))
}

/// Whether there is a file that has something to lose. A pipe has not.
pub fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
}
