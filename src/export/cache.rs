//! Point caches: the vertices of one mesh in each frame, for Blender's Mesh Cache modifier.
//!
//! The modifier replaces an object's own coordinates, so a cache has the vertices that Blender's importer gives that object, in
//! their order and space. Of a file that becomes several objects, each has a cache of its own beside the whole mesh's.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::Writer;
use super::batch::Batch;
use super::frame::{Frame, Surface, another_world, refuse_tearing};
use super::pending::PendingFile;
use super::seam::{self, Seam};
use super::spool::Spool;
use crate::Body;
use crate::geometry::Vector;
use crate::import::Object;

/// In bytes.
const NUMBER: u64 = 4;
const POINT: u64 = 3 * NUMBER;

/// File systems take 255 bytes in a name, and a letter may be 4.
const LONGEST_NAME: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cache {
    /// Little-endian.
    Pc2,
    /// Big-endian, with each frame's time.
    Mdd,
}

impl Cache {
    fn bytes(self, number: f64) -> [u8; 4] {
        if self == Self::Mdd { (number as f32).to_be_bytes() } else { (number as f32).to_le_bytes() }
    }

    /// Up to the times, if it has those.
    fn header(self, frames: u64, points: usize) -> io::Result<Vec<u8>> {
        let count =
            |count: u64| i32::try_from(count).map_err(|_| io::Error::other("it has too many frames; write fewer"));
        let (frames, points) = (count(frames)?, count(points as u64)?);
        if self == Self::Mdd {
            return Ok([frames.to_be_bytes(), points.to_be_bytes()].concat());
        }
        let (version, first_frame, frames_apart) = (1_i32.to_le_bytes(), self.bytes(0.0), self.bytes(1.0));
        Ok([&b"POINTCACHE2\0"[..], &version, &points.to_le_bytes(), &first_frame, &frames_apart, &frames.to_le_bytes()]
            .concat())
    }

    /// The count of frames that a header states.
    fn frames(self, header: &[u8]) -> u64 {
        match self {
            Self::Mdd => header.first_chunk().map_or(0, |&bytes| u32::from_be_bytes(bytes)).into(),
            Self::Pc2 => header.last_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes)).into(),
        }
    }

    /// The bytes that this many frames' times take.
    fn times_length(self, frames: u64) -> u64 {
        if self == Self::Mdd { NUMBER * frames } else { 0 }
    }

    fn points(self, object: &Object, vertices: &[Vector]) -> Vec<u8> {
        let local = |&vertex: &u32| object.to_local.transform_point(&vertices[vertex as usize].into());
        object.vertices.iter().map(local).flat_map(<[f64; 3]>::from).flat_map(|number| self.bytes(number)).collect()
    }
}

/// One file's part of each frame.
struct Track {
    path: PathBuf,
    object: Object,
}

impl Track {
    /// In bytes.
    fn frame_length(&self) -> u64 {
        POINT * self.object.vertices.len() as u64
    }

    fn name(&self) -> OsString {
        self.path.file_name().unwrap_or_default().to_owned()
    }
}

/// The file of the run that is continued.
struct Earlier {
    file: BufReader<File>,
    frames: u64,
    /// Where its times and its points start, in bytes.
    times: u64,
    points: u64,
}

impl Earlier {
    fn open(kind: Cache, track: &Track) -> io::Result<Self> {
        let foreign = || seam::refusal(&format!("{} is not a cache of this mesh", track.name().display()));
        let mut file = BufReader::new(File::open(&track.path).map_err(|_| foreign())?);
        let mut header = kind.header(0, 0)?;
        file.read_exact(&mut header).map_err(|_| foreign())?;
        let (frames, times) = (kind.frames(&header), header.len() as u64);
        let points = times + kind.times_length(frames);
        let is_whole = file.get_ref().metadata()?.len() >= points + frames * track.frame_length();
        let is_its_own = is_whole && header == kind.header(frames, track.object.vertices.len())?;
        is_its_own.then_some(Self { file, frames, times, points }).ok_or_else(foreign)
    }

    fn copy(&mut self, start: u64, length: u64, out: &mut dyn Write) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(start))?;
        io::copy(&mut (&mut self.file).take(length), out).map(drop)
    }
}

/// The frames so far.
struct Reel {
    kind: Cache,
    /// How many frames stay from the run that is continued.
    kept: u64,
    times: Spool,
    /// Frame by frame, and in each track by track.
    points: Spool,
}

pub struct CacheFiles {
    body: String,
    vertex_count: usize,
    /// The world's time at the first frame, in s.
    epoch: f64,
    /// The first is written to `file`, and any others to `batch`.
    tracks: Vec<Track>,
    file: PendingFile,
    batch: Option<Batch>,
    reel: Reel,
}

/// The only body, or else the only one that is from a file, or else the only one that has faces.
fn choose(frame: Frame<'_>) -> io::Result<Body<'_>> {
    let tests: [fn(&Body) -> bool; 3] = [|_| true, |body| body.is_from_a_file(), |body| !body.faces().is_empty()];
    let only = |test| if let [body] = frame.bodies().filter(test).collect::<Vec<_>>()[..] { Some(body) } else { None };
    let names: Vec<String> = frame.bodies().take(8).map(|body| format!("`{}`", body.name())).collect();
    tests.into_iter().find_map(only).ok_or_else(|| {
        io::Error::other(format!("a point cache is of one body; choose it with --body, such as {}", names.join(", ")))
    })
}

fn tracks(path: &Path, body: Body, vertex_count: usize) -> Vec<Track> {
    let track = |object: Object| Track { path: path.to_owned(), object };
    let objects = body.objects();
    if let [only] = &objects[..] {
        return vec![track(only.clone())];
    }
    // The whole is what an .obj export has, which leaves out any meshes of a character's file that it does not wear.
    let worn = || Surface::of_body(body).iter().map(|surface| surface.vertices.len()).sum();
    let whole = Object::new("", 0..if body.dressed().is_some() { worn() } else { vertex_count } as u32);
    let mut taken = HashSet::new();
    let beside = |object: Object| {
        let is_safe = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
        let own = object.name.chars().take(LONGEST_NAME).map(|letter| if is_safe(letter) { letter } else { '_' });
        let own = String::from_iter(own);
        // Blender numbers objects of one name in this way.
        let mut choices = [own.clone()].into_iter().chain((1..).map(|number| format!("{own}.{number:03}")));
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("_{}.", choices.find(|choice| taken.insert(choice.to_lowercase())).unwrap_or_default()));
        name.push(path.extension().unwrap_or_default());
        Track { path: path.with_file_name(name), object }
    };
    [track(whole)].into_iter().chain(objects.into_iter().map(beside)).collect()
}

/// Refuses a track's file unless it runs from frame 0 to the seam, where the body has these vertices.
fn check_is_continued(kind: Cache, track: &Track, seam: Seam, vertices: &[Vector]) -> io::Result<()> {
    let (mut earlier, due) = (Earlier::open(kind, track)?, seam.frame / seam.every + 1);
    // A cache does not number its frames, so only a match at the seam shows that later ones are of this run.
    if earlier.frames < due || earlier.frames > due && !seam.is_written() {
        return Err(seam::refusal(&format!(
            "it has {} frames, and a run up to the snapshot has {due}",
            earlier.frames
        )));
    }
    let mut last = Vec::new();
    earlier.copy(earlier.points + (due - 1) * track.frame_length(), track.frame_length(), &mut last)?;
    if seam.is_written() && last != kind.points(&track.object, vertices) { Err(seam.mismatch()) } else { Ok(()) }
}

impl CacheFiles {
    /// Whether an object's cache beside `path` could have this name.
    pub fn may_write(path: &Path, name: &OsStr) -> bool {
        let [own, other] = [path, Path::new(name)].map(|path| path.file_stem().unwrap_or_default().to_string_lossy());
        path.extension() == Path::new(name).extension() && other.starts_with(&format!("{own}_"))
    }

    pub fn create(path: &Path, kind: Cache, frame: Frame, seam: Option<Seam>) -> io::Result<Self> {
        let body = choose(frame)?;
        refuse_tearing(body)?;
        let vertices = body.vertices_in_file_space();
        let tracks = tracks(path, body, vertices.len());
        let batch = (tracks.len() > 1).then(|| Batch::beside(path)).transpose()?;
        if let Some(batch) = &batch {
            tracks[1..].iter().try_for_each(|track| batch.check_may_replace(&track.name()))?;
        }
        let seam = seam.filter(|_| seam::has_content(path));
        if let Some(seam) = seam {
            tracks.iter().try_for_each(|track| check_is_continued(kind, track, seam, &vertices))?;
        }
        let kept = seam.map_or(0, |seam| seam.frame.div_ceil(seam.every));
        Ok(Self {
            body: body.name().into(),
            vertex_count: vertices.len(),
            epoch: if seam.is_some() { 0.0 } else { frame.world.time() },
            tracks,
            file: PendingFile::create(path)?,
            batch,
            reel: Reel { kind, kept, times: Spool::beside(path)?, points: Spool::beside(path)? },
        })
    }
}

impl Reel {
    /// Writes the file of one of the `tracks`.
    fn write(&mut self, tracks: &[Track], index: usize, out: &mut dyn Write) -> io::Result<()> {
        let (track, frames) = (&tracks[index], self.times.length / NUMBER);
        let mut earlier = (self.kept > 0).then(|| Earlier::open(self.kind, track)).transpose()?;
        out.write_all(&self.kind.header(self.kept + frames, track.object.vertices.len())?)?;
        if let Some(earlier) = &mut earlier {
            earlier.copy(earlier.times, self.kind.times_length(self.kept), out)?;
        }
        self.times.copy_part(&(0..self.kind.times_length(frames)), out)?;
        if let Some(earlier) = &mut earlier {
            earlier.copy(earlier.points, self.kept * track.frame_length(), out)?;
        }
        let [offset, stride] =
            [&tracks[..index], tracks].map(|tracks| tracks.iter().map(Track::frame_length).sum::<u64>());
        let mut starts = (0..frames).map(|frame| frame * stride + offset);
        starts.try_for_each(|start| self.points.copy_part(&(start..start + track.frame_length()), out))
    }
}

impl Writer for CacheFiles {
    fn record(&mut self, frame: Frame) -> io::Result<()> {
        let body = frame.bodies().find(|body| body.name() == self.body).ok_or_else(another_world)?;
        let vertices = body.vertices_in_file_space();
        (vertices.len() == self.vertex_count).then_some(()).ok_or_else(another_world)?;
        let Reel { kind, times, points, .. } = &mut self.reel;
        times.add(&kind.bytes(frame.world.time() - self.epoch))?;
        self.tracks.iter().try_for_each(|track| points.add(&kind.points(&track.object, &vertices)))
    }

    fn warnings(&self) -> Vec<String> {
        let of_objects = |first: &Track| {
            let (count, name) = (self.tracks.len() - 1, first.name());
            format!(
                "Blender imports this body's file as {count} objects; play on each its own cache, such as {}",
                name.display()
            )
        };
        let of_animation = |track: &Track| {
            let name = &track.object.name;
            format!(
                "the file's own animation moves `{name}`, and will move its cache too; export the file without animations"
            )
        };
        let animated = self.tracks.iter().find(|track| track.object.is_animated);
        self.tracks.get(1).map(of_objects).into_iter().chain(animated.map(of_animation)).collect()
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        let Self { tracks, file, batch, mut reel, .. } = *self;
        let mut out = BufWriter::new(file);
        reel.write(&tracks, 0, &mut out)?;
        let file = out.into_inner()?;
        if let Some(mut batch) = batch {
            (1..tracks.len())
                .try_for_each(|index| batch.add(&tracks[index].name(), |out| reel.write(&tracks, index, out)))?;
            batch.commit(Vec::new())?;
        }
        file.finish()
    }
}
