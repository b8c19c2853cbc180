//! Writes results to files.

mod batch;
mod cache;
mod csv;
mod frame;
mod gltf;
mod obj;
pub(crate) mod pending;
mod seam;
mod sequence;
mod spool;
mod vtk;

use std::ffi::OsStr;
use std::io;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

pub use pending::write_whole;

use self::cache::{Cache, CacheFiles};
use self::csv::{CsvFile, Table};
use self::frame::{Choice, Frame};
use self::obj::ObjFiles;
use self::seam::Seam;
use self::vtk::VtkFiles;
use crate::{Error, Result, World};

/// Streams frames into a file, whose format is chosen by its name.
///
/// | Name | Holds |
/// |---|---|
/// | `x.csv` | the position and velocity of each node |
/// | `x.links.csv` | the length and tension of each link |
/// | `x.particles.csv` | the position, velocity and look of each particle |
/// | `x.totals.csv` | the world's energy, momentum and centre of mass |
/// | `x.obj` | every body's mesh, in `x_00000.obj` and so on for each frame |
/// | `x.vtu`, `x.pvd` | nodes, links and faces with force and strain, in `x_00000.vtu` and so on, listed in `x.pvd` |
/// | `x.glb` | an animation by morph targets, or of a lone character's skeleton |
/// | `x.pc2`, `x.mdd` | a point cache of one body's mesh |
///
/// Nothing that exists is changed until [`Recorder::finish`], which replaces a file, or all the files of a sequence, whole.
/// If a sequence would replace a file that Sinew did not write, it is refused.
pub struct Recorder {
    path: PathBuf,
    format: Format,
    choice: Choice,
    every: NonZeroU64,
    is_continuing: bool,
    /// `None` until it has seen the world.
    writer: Option<Box<dyn Writer>>,
    has_frames: bool,
}

#[derive(Clone, Copy)]
enum Format {
    Csv(Table),
    Cache(Cache),
    Glb,
    Obj,
    Vtk,
}

/// One that ends another comes after it.
const ENDINGS: [(&str, Format); 10] = [
    (".links.csv", Format::Csv(Table::Links)),
    (".particles.csv", Format::Csv(Table::Particles)),
    (".totals.csv", Format::Csv(Table::Totals)),
    (".csv", Format::Csv(Table::Nodes)),
    (".obj", Format::Obj),
    (".glb", Format::Glb),
    (".pc2", Format::Cache(Cache::Pc2)),
    (".mdd", Format::Cache(Cache::Mdd)),
    (".vtu", Format::Vtk),
    (".pvd", Format::Vtk),
];

trait Writer: Send {
    fn record(&mut self, frame: Frame) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}

impl Recorder {
    /// Starts a file that will be at `path`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let (path, name) = (path.as_ref(), path.as_ref().to_string_lossy().to_lowercase());
        let (_, format) = ENDINGS.into_iter().find(|ending| name.ends_with(ending.0)).ok_or_else(|| {
            let endings = ENDINGS.map(|ending| ending.0).join(", ");
            Error::Argument(format!(
                "cannot tell what to write to {}: end its name in one of {endings}",
                path.display()
            ))
        })?;
        Ok(Self {
            path: path.to_owned(),
            format,
            choice: Choice::default(),
            every: NonZeroU64::MIN,
            is_continuing: false,
            writer: None,
            has_frames: false,
        })
    }

    /// Has it hold only the body of this name. Totals are still the whole world's.
    pub fn only(mut self, body: &str) -> Self {
        self.choice.only = Some(body.to_owned());
        self
    }

    /// Has a `.glb`, `.obj` or `.vtu` hold the colliders too.
    pub fn with_colliders(mut self) -> Self {
        self.choice.colliders = true;
        self
    }

    /// Has a `.glb`, `.obj` or `.vtu` hold the particles too.
    pub fn with_particles(mut self) -> Self {
        self.choice.particles = true;
        self
    }

    /// Has it pass over the frames whose numbers are not multiples of this.
    pub fn every(self, frames: NonZeroU64) -> Self {
        Self { every: frames, ..self }
    }

    /// For a world from a snapshot: keeps the earlier frames that its file has already. If that file is not of the run that led
    /// to the snapshot, or is a `.glb`, it is refused.
    pub fn continuing(self) -> Self {
        Self { is_continuing: true, ..self }
    }

    /// Whether a file of this name, in its folder, is one of those that it names for itself.
    #[doc(hidden)]
    pub fn owns(&self, name: &OsStr) -> bool {
        match self.format {
            Format::Obj => ObjFiles::owns(&self.path, name),
            Format::Vtk => VtkFiles::owns(&self.path, name),
            Format::Cache(_) => CacheFiles::may_write(&self.path, name),
            Format::Csv(_) | Format::Glb => false,
        }
    }

    /// Opens its file, or says why that cannot hold this world. The first [`Recorder::record`] does
    /// this if it has not been done.
    pub fn begin(&mut self, world: &World) -> Result<()> {
        if self.writer.is_none() {
            self.choice.only.as_deref().map(|name| world.find_body(name)).transpose()?;
            self.writer = Some(self.open(world).map_err(Error::writing(&self.path))?);
        }
        Ok(())
    }

    fn open(&self, world: &World) -> io::Result<Box<dyn Writer>> {
        let (frame, path) = (self.choice.of(world), &*self.path);
        let seam = self.is_continuing.then_some(Seam { frame: world.frame(), every: self.every.get() });
        Ok(match self.format {
            Format::Csv(table) => Box::new(CsvFile::create(path, table, frame, seam)?),
            Format::Obj => Box::new(ObjFiles::create(path, seam)?),
            _ if frame.is_empty() => {
                return Err(io::Error::other(
                    "the rig has no bodies; --with particles writes those to .glb, .obj or .vtu",
                ));
            }
            Format::Vtk => Box::new(VtkFiles::create(path, seam)?),
            Format::Cache(kind) => Box::new(CacheFiles::create(path, kind, frame, seam)?),
            Format::Glb => gltf::create(path, frame, seam)?,
        })
    }

    /// Adds the world's present frame.
    pub fn record(&mut self, world: &World) -> Result<()> {
        self.begin(world)?;
        if world.frame() % self.every != 0 {
            return Ok(());
        }
        self.has_frames = true;
        let at_frame = |error: io::Error| io::Error::new(error.kind(), format!("frame {}: {error}", world.frame()));
        let recorded = self.writer.iter_mut().try_for_each(|writer| writer.record(self.choice.of(world)));
        recorded.map_err(at_frame).map_err(Error::writing(&self.path))
    }

    /// What a reader of the frames so far should know.
    pub fn warnings(&self) -> Vec<String> {
        let own = self.writer.iter().flat_map(|writer| writer.warnings());
        let lacks = matches!(self.format, Format::Cache(_)) && (self.choice.colliders || self.choice.particles);
        let lacking = lacks.then(|| "a point cache holds no colliders or particles; .glb, .obj and .vtu do".to_owned());
        let idle =
            (self.is_continuing && !self.has_frames).then(|| "no frame was due, so nothing was written".to_owned());
        own.chain(lacking).chain(idle).map(|warning| format!("{}: {warning}", self.path.display())).collect()
    }

    /// Completes its files and gives them their names.
    pub fn finish(self) -> Result<()> {
        match self.writer {
            Some(writer) if self.has_frames => writer.finish(),
            Some(_) if self.is_continuing => Ok(()),
            _ => Err(io::Error::other("no frame was recorded")),
        }
        .map_err(Error::writing(self.path))
    }
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Recorder").field("path", &self.path).finish_non_exhaustive()
    }
}
