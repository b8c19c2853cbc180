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
        let [Some(last), before] = [1, 2].map(|back| earlier.len().checked_sub(back).map(|index| earlier[index]))
        else {
            let starts_late =
                |first| refusal(&format!("it starts at frame {first}, after the snapshot's {}", self.frame));
            return frames.first().map(starts_late).map_or(Ok(()), Err);
        };
        if let Some(spacing) = before.map(|before| last - before).filter(|&spacing| spacing != self.every) {
            return Err(refusal(&format!("it was written with --every {spacing}")));
        }
        if self.frame - last >= self.every {
            return Err(refusal(&format!("it stops at frame {last}, and the snapshot is of frame {}", self.frame)));
        }
        // Only a match at the snapshot's own frame shows that later ones are of this run, and so may be replaced.
        if last != self.frame && earlier.len() < frames.len() {
            return Err(refusal(&format!(
                "it goes on past the snapshot's frame, {}, and does not have that",
                self.frame
            )));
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
