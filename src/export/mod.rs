//! Writes results to files.

mod cache;
mod character;
mod csv;
mod glb;
mod morph;
mod obj;
pub(crate) mod pending;
mod spool;
mod vtk;

use std::io;
use std::path::{Path, PathBuf};

pub use pending::write_whole;

use self::cache::{Cache, CacheFile};
use self::character::CharacterFile;
use self::csv::{CsvFile, Table};
use self::morph::MorphFile;
use self::obj::ObjFiles;
use self::vtk::VtkFiles;
use crate::paths::folder_of;
use crate::{Body, Error, Link, Node, Result, Skin, World};

/// Streams frames into a file, whose format is chosen by its name.
///
/// | Name | Holds |
/// |---|---|
/// | `x.csv` | the position and velocity of each node |
/// | `x.links.csv` | the length and tension of each link |
/// | `x.totals.csv` | the world's energy, momentum and centre of mass |
/// | `x.obj` | every body's mesh, in `x_00000.obj` and so on for each frame |
/// | `x.vtu`, `x.pvd` | nodes, links and faces with force and strain, in `x_00000.vtu` and so on, listed in `x.pvd` |
/// | `x.glb` | an animation by morph targets, or of a lone character's skeleton |
/// | `x.pc2`, `x.mdd` | a point cache of one body's mesh |
///
/// A file takes its name only when it is complete, which for one of many frames is in
/// [`Recorder::finish`]. So one that exists is never replaced by an incomplete one.
pub struct Recorder {
    path: PathBuf,
    format: Format,
    only: Option<String>,
    /// `None` until it has seen the world.
    writer: Option<Box<dyn Writer>>,
    last_frame: Option<u64>,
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
const ENDINGS: [(&str, Format); 9] = [
    (".links.csv", Format::Csv(Table::Links)),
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
        Ok(Self { path: path.to_owned(), format, only: None, writer: None, last_frame: None })
    }

    /// Has it hold only the body of this name. Totals are still the whole world's.
    pub fn only(self, body: &str) -> Self {
        Self { only: Some(body.to_owned()), ..self }
    }

    /// Opens its file, or says why that cannot hold this world. The first [`Recorder::record`] does
    /// this if it has not been done.
    pub fn begin(&mut self, world: &World) -> Result<()> {
        if self.writer.is_some() {
            return Ok(());
        }
        let (frame, path) = (Frame { world, only: self.only.as_deref() }, &*self.path);
        frame.only.map(|name| world.find_body(name)).transpose()?;
        let open = || -> io::Result<Box<dyn Writer>> {
            let bodies: Vec<Body> = frame.bodies().collect();
            Ok(match (self.format, &bodies[..]) {
                (Format::Csv(table), _) => Box::new(CsvFile::create(path, table)?),
                (Format::Obj, _) => Box::new(ObjFiles(path.to_owned())),
                (_, []) => return Err(io::Error::other("the rig has no bodies, and particles are not exported")),
                (Format::Vtk, _) => Box::new(VtkFiles::create(path)?),
                (Format::Cache(kind), _) => Box::new(CacheFile::create(path, kind, frame)?),
                (Format::Glb, [first, others @ ..]) => match first.dressed().filter(|_| others.is_empty()) {
                    Some((costume, _)) => Box::new(CharacterFile::create(path, costume)?),
                    None => Box::new(MorphFile::create(path, frame)?),
                },
            })
        };
        self.writer = Some(open().map_err(Error::writing(path))?);
        Ok(())
    }

    /// Adds the world's present frame.
    pub fn record(&mut self, world: &World) -> Result<()> {
        self.begin(world)?;
        self.last_frame = Some(world.frame());
        let frame = Frame { world, only: self.only.as_deref() };
        let at_frame = |error: io::Error| io::Error::new(error.kind(), format!("frame {}: {error}", world.frame()));
        let recorded = self.writer.iter_mut().try_for_each(|writer| writer.record(frame));
        recorded.map_err(at_frame).map_err(Error::writing(&self.path))
    }

    /// What a reader of the frames so far should know.
    pub fn warnings(&self) -> Vec<String> {
        let own = self.writer.iter().flat_map(|writer| writer.warnings());
        let frames = match self.format {
            Format::Obj => Some(self.path.clone()),
            Format::Vtk => Some(self.path.with_extension("vtu")),
            _ => None,
        };
        let stale = frames.zip(self.last_frame).filter(|(path, last)| has_frames_after(path, *last));
        let stale =
            stale.map(|(_, last)| format!("files of an earlier run follow its last frame, {last}; remove them"));
        own.chain(stale).map(|warning| format!("{}: {warning}", self.path.display())).collect()
    }

    /// Completes the file and gives it its name.
    pub fn finish(self) -> Result<()> {
        let writer =
            self.writer.filter(|_| self.last_frame.is_some()).ok_or_else(|| io::Error::other("no frame was recorded"));
        writer.and_then(Writer::finish).map_err(Error::writing(self.path))
    }
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Recorder").field("path", &self.path).finish_non_exhaustive()
    }
}

/// What is to be written of a world.
#[derive(Clone, Copy)]
struct Frame<'a> {
    world: &'a World,
    only: Option<&'a str>,
}

impl<'a> Frame<'a> {
    fn bodies(self) -> impl Iterator<Item = Body<'a>> {
        self.world.bodies().filter(move |body| self.only.is_none_or(|name| name == body.name()))
    }

    fn links(self) -> impl Iterator<Item = Link<'a>> {
        self.world.links().filter(move |link| self.only.is_none() || link.body.map(Body::name) == self.only)
    }

    /// For a format whose vertices and faces are fixed.
    fn refuse_tearing(self) -> io::Result<()> {
        let Some(body) = self.bodies().find(|body| body.can_tear()) else { return Ok(()) };
        let advice = "write .obj or .vtu, which follow a rip, or remove its `tear`";
        Err(io::Error::other(format!("body `{}` can tear, and this format's mesh is fixed; {advice}", body.name())))
    }
}

/// Its file's own, or else its nodes and faces.
fn surfaces(body: Body<'_>) -> Vec<Skin<'_>> {
    let skins = body.skins();
    if !skins.is_empty() {
        return skins;
    }
    let vertices = body.nodes().map(|node| node.position()).collect();
    let own = Vec::from_iter(body.nodes().map(Node::uv));
    let faces = if own.iter().any(Option::is_some) { body.faces() } else { &[] };
    let uvs = faces.iter().map(|face| face.map(|node| own[node as usize].unwrap_or_default())).collect();
    vec![Skin { vertices, triangles: body.faces(), uvs, color: None, texture: None }]
}

/// `x.obj` becomes `x_00012.obj` in frame 12.
fn numbered(path: &Path, frame: u64) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("_{frame:05}."));
    name.push(path.extension().unwrap_or_default());
    path.with_file_name(name)
}

/// Whether a file is there that [`numbered`] would give for a later frame.
fn has_frames_after(path: &Path, last: u64) -> bool {
    let names = std::fs::read_dir(folder_of(path)).into_iter().flatten().flatten().map(|entry| entry.path());
    let frame = |file: &Path| file.file_stem()?.to_str()?.rsplit('_').next()?.parse::<u64>().ok();
    names.into_iter().any(|file| {
        frame(&file).is_some_and(|frame| frame > last && numbered(path, frame).file_name() == file.file_name())
    })
}

fn another_world() -> io::Error {
    io::Error::other(
        "this format's mesh is fixed, and a body has since been added, removed or parted; write .obj or .vtu, or choose one that stays with --body",
    )
}
