//! A run as a GIF, or as an MP4 by way of ffmpeg.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use image::RgbImage;

use super::Renderer;
use crate::export::pending::PendingFile;
use crate::{Error, Result, World};

/// Pictures a second. A GIF's delays are whole hundredths.
const GIF_RATE: u16 = 25;
const MP4_RATE: u16 = 30;

/// A palette is fitted to one pixel in this many.
const SAMPLING: i32 = 10;

/// Streams a run into a `.gif` or an `.mp4`, in real time. The file takes its name only when it is complete.
pub struct Film {
    path: PathBuf,
    renderer: Renderer,
    reel: Reel,
    /// The world's time at the first picture, in s, and how many have been taken.
    epoch: Option<f64>,
    count: u64,
}

enum Reel {
    Gif(Box<gif::Encoder<BufWriter<PendingFile>>>),
    Mp4(Ffmpeg, PendingFile),
}

/// Is ended if it is dropped unfinished.
struct Ffmpeg(Child);

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        // It has already ended, unless something else has failed, and that is the error to report.
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Ffmpeg {
    fn start(file: &PendingFile, [width, height]: [u32; 2]) -> io::Result<Self> {
        let target = file
            .temporary_path()
            .ok_or_else(|| io::Error::other("an MP4 must go to a file, and not a pipe or device"))?;
        // With this before it, no name is taken for an option or a protocol.
        let mut address = std::ffi::OsString::from("file:");
        address.push(target);
        let input = format!("-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {MP4_RATE} -i -");
        let output = "-vf crop=trunc(iw/2)*2:trunc(ih/2)*2 -pix_fmt yuv420p -movflags +faststart -f mp4 -y";
        let mut command = Command::new("ffmpeg");
        command.args(["-loglevel", "error"]).args(input.split(' ')).args(output.split(' ')).arg(address);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().map(Self).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::other(
                "an MP4 needs the program `ffmpeg`, which is not on the PATH; install it, or write a .gif",
            ),
            _ => error,
        })
    }

    fn add(&mut self, picture: &RgbImage) -> io::Result<()> {
        let sent = self.0.stdin.iter_mut().try_for_each(|pipe| pipe.write_all(picture));
        sent.or_else(|error| self.finish().and(Err(error)))
    }

    fn finish(&mut self) -> io::Result<()> {
        let status = self.0.wait()?;
        status.success().then_some(()).ok_or_else(|| io::Error::other(format!("ffmpeg failed ({status})")))
    }
}

impl Reel {
    fn gif(path: &Path, [width, height]: [u32; 2]) -> io::Result<Self> {
        let encoder = gif::Encoder::new(BufWriter::new(PendingFile::create(path)?), width as u16, height as u16, &[]);
        let mut encoder = encoder.map_err(io::Error::other)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
        Ok(Self::Gif(encoder.into()))
    }

    fn add(&mut self, picture: &RgbImage) -> io::Result<()> {
        match self {
            Self::Mp4(ffmpeg, _) => ffmpeg.add(picture),
            Self::Gif(encoder) => {
                let frame =
                    gif::Frame::from_rgb_speed(picture.width() as u16, picture.height() as u16, picture, SAMPLING);
                encoder.write_frame(&gif::Frame { delay: 100 / GIF_RATE, ..frame }).map_err(io::Error::other)
            }
        }
    }
}

impl Film {
    /// Starts a file that will be at `path`.
    pub fn create(path: impl AsRef<Path>, renderer: Renderer) -> Result<Self> {
        let (path, size) = (path.as_ref(), renderer.shot.size);
        let reel = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("gif") => Reel::gif(path, size),
            Some("mp4") => PendingFile::create(path).and_then(|file| Ok(Reel::Mp4(Ffmpeg::start(&file, size)?, file))),
            _ => {
                return Err(Error::Argument(format!(
                    "cannot film to {}: end its name in .gif or .mp4",
                    path.display()
                )));
            }
        };
        Ok(Self { reel: reel.map_err(Error::writing(path))?, path: path.to_owned(), renderer, epoch: None, count: 0 })
    }

    /// Widens the framing to hold the world as it is now, unless that has run far away. Show it a
    /// rehearsal of the run before recording any; otherwise it frames the first picture.
    pub fn cover(&mut self, world: &World) {
        self.renderer.cover(world);
    }

    /// Takes the pictures that are due by the world's present frame. Show it every frame.
    pub fn record(&mut self, world: &World) -> Result<()> {
        let rate = if matches!(self.reel, Reel::Gif(_)) { GIF_RATE } else { MP4_RATE };
        let elapsed = world.time() - *self.epoch.get_or_insert(world.time()) + 0.499 / world.solver().rate;
        let due = (elapsed * f64::from(rate)) as u64 + 1;
        if due > self.count {
            let picture = self.renderer.picture(world)?;
            (self.count..due).try_for_each(|_| self.reel.add(&picture)).map_err(Error::writing(&self.path))?;
            self.count = due;
        }
        Ok(())
    }

    /// Completes the file and gives it its name.
    pub fn finish(self) -> Result<()> {
        let file = match self.reel {
            _ if self.count == 0 => Err(io::Error::other("no frame was recorded")),
            Reel::Gif(encoder) => {
                encoder.into_inner().map_err(io::Error::other).and_then(|file| Ok(file.into_inner()?))
            }
            Reel::Mp4(mut ffmpeg, file) => ffmpeg.finish().map(|()| file),
        };
        file.and_then(PendingFile::finish).map_err(Error::writing(self.path))
    }
}

impl std::fmt::Debug for Film {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Film").field("path", &self.path).finish_non_exhaustive()
    }
}
