//! A VTK unstructured grid for each frame, and a ParaView collection that gives their times.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Writer;
use super::frame::{Frame, Surface, name_of};
use super::seam::{self, Seam};
use super::sequence::{self, Sequence};
use super::spool::Spool;
use crate::NodeId;
use crate::geometry::{Vector, unordered};
use crate::paths::has_extension;

const PROLOGUE: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;

/// VTK's numbers for cells of one, two and three points.
const CELL_TYPES: [u8; 3] = [1, 3, 5];

pub struct VtkFiles {
    sequence: Sequence,
    collection: OsString,
    /// The collection's line for each frame.
    entries: Spool,
}

/// For an attribute's value. XML has no way to write most control characters.
fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '&' | '<' | '>' | '"' | '\'' | '\t' | '\n' | '\r' => format!("&#{};", u32::from(letter)),
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => "\u{fffd}".into(),
        _ => letter.into(),
    };
    text.chars().map(escape).collect()
}

fn collection_name(path: &Path) -> OsString {
    let path = if has_extension(path, &["pvd"]) { path.to_owned() } else { path.with_extension("pvd") };
    path.file_name().unwrap_or_default().to_owned()
}

/// How the collection's line for a file ends.
fn entry_end(name: &OsStr) -> String {
    format!(r#"file="{}"/>"#, escaped(&name.to_string_lossy()))
}

impl VtkFiles {
    pub fn owns(path: &Path, name: &OsStr) -> bool {
        sequence::frame_of(&path.with_extension("vtu"), name).is_some() || name == collection_name(path)
    }

    pub fn create(path: &Path, seam: Option<Seam>) -> io::Result<Self> {
        let (sequence, collection) = (Sequence::create(&path.with_extension("vtu"), seam)?, collection_name(path));
        sequence.batch.check_may_replace(&collection)?;
        let mut entries = Spool::beside(path)?;
        if !sequence.kept.is_empty() {
            let unlisted = || seam::refusal(&format!("{} does not list all its frames", collection.display()));
            let earlier = std::fs::read_to_string(sequence.batch.place(&collection)).map_err(|_| unlisted())?;
            let mut lines = earlier.lines();
            for end in sequence.kept.iter().map(|&frame| entry_end(&sequence.name(frame))) {
                writeln!(entries, "{}", lines.find(|line| line.ends_with(&end)).ok_or_else(unlisted)?)?;
            }
        }
        Ok(Self { sequence, collection, entries })
    }
}

impl Writer for VtkFiles {
    fn record(&mut self, frame: Frame) -> io::Result<()> {
        let number = frame.world.frame();
        self.sequence.add(number, |file| Grid::of(frame).write(file))?;
        writeln!(
            self.entries,
            r#"<DataSet timestep="{}" {}"#,
            frame.world.time(),
            entry_end(&self.sequence.name(number))
        )
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        let Self { mut sequence, collection, mut entries } = *self;
        sequence.batch.add(&collection, |mut file| {
            writeln!(file, "{PROLOGUE}\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>")?;
            entries.copy_to(&mut file)?;
            writeln!(file, "</Collection>\n</VTKFile>")
        })?;
        sequence.commit(Vec::new())
    }
}

#[derive(Default)]
struct Grid {
    /// The names of the bodies, colliders and emitters that its points are of.
    owners: Vec<String>,
    points: Vec<Point>,
    cells: Vec<Cell>,
}

/// A node, a collider's vertex or a particle, in SI units.
#[derive(Default)]
struct Point {
    /// A place among the grid's owners.
    owner: usize,
    position: Vector,
    velocity: Vector,
    mass: f64,
    /// Of all its links.
    pull: Vector,
    /// That of the largest magnitude among its links.
    strain: f64,
}

struct Cell {
    points: Vec<usize>,
    load: Load,
}

#[derive(Clone, Copy, Default)]
struct Load {
    /// In N.
    tension: f64,
    strain: f64,
}

impl Grid {
    fn of(frame: Frame) -> Self {
        let mut grid = Self::default();
        grid.add_bodies(frame);
        for collider in frame.colliders() {
            let (surface, first, owner) = (Surface::of_placed_collider(collider), grid.points.len(), grid.owners.len());
            grid.owners.push(format!("collider {}", name_of(collider)));
            grid.points.extend(surface.vertices.iter().map(|&position| Point { owner, position, ..Point::default() }));
            let corners = surface.triangles.iter().map(|triangle| triangle.map(|corner| first + corner as usize));
            grid.cells.extend(corners.map(|points| Cell { points: points.into(), load: Load::default() }));
        }
        let first_emitter = grid.owners.len();
        for particle in frame.particles() {
            let owner = first_emitter + particle.emitter;
            grid.owners.extend((grid.owners.len()..=owner).map(|owner| format!("emitter {}", owner - first_emitter)));
            let (position, velocity) = (particle.position.coords, particle.velocity);
            grid.points.push(Point { owner, position, velocity, ..Point::default() });
        }
        let mut is_bare = vec![true; grid.points.len()];
        grid.cells.iter().flat_map(|cell| &cell.points).for_each(|&point| is_bare[point] = false);
        let bare = (0..is_bare.len()).filter(|&point| is_bare[point]);
        grid.cells.extend(bare.map(|point| Cell { points: vec![point], load: Load::default() }));
        grid
    }

    fn add_bodies(&mut self, frame: Frame) {
        let mut place = HashMap::<NodeId, usize>::new();
        for (owner, body) in frame.bodies().enumerate() {
            self.owners.push(format!("body {}", body.name()));
            for node in body.nodes() {
                place.insert(node.id(), self.points.len());
                let (position, velocity) = (node.position().coords, node.velocity());
                self.points.push(Point { owner, position, velocity, mass: node.mass(), ..Point::default() });
            }
        }
        let mut edges = HashMap::new();
        for link in frame.links().filter(|link| !link.broken) {
            let ends @ [a, b] = link.ends.map(|end| place[&end.id()]);
            let load = Load { tension: link.tension, strain: link.strain() };
            let direction = (self.points[b].position - self.points[a].position).try_normalize(0.0).unwrap_or_default();
            self.points[a].pull += direction * load.tension;
            self.points[b].pull -= direction * load.tension;
            ends.into_iter().for_each(|end| self.points[end].strain = further(self.points[end].strain, load.strain));
            edges.insert(unordered(ends), load);
            self.cells.push(Cell { points: ends.into(), load });
        }
        for body in frame.bodies() {
            let first = body.nodes().next().map_or(0, |node| place[&node.id()]);
            for [a, b, c] in body.faces().iter().map(|face| face.map(|node| first + node as usize)) {
                let loads = [[a, b], [b, c], [c, a]].into_iter().filter_map(|ends| edges.get(&unordered(ends)));
                let load = loads.fold(Load::default(), |most, own| Load {
                    tension: further(most.tension, own.tension),
                    strain: further(most.strain, own.strain),
                });
                self.cells.push(Cell { points: vec![a, b, c], load });
            }
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (points, cells) = (|| self.points.iter(), || self.cells.iter());
        writeln!(out, "{PROLOGUE}")?;
        writeln!(
            out,
            r#"<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">"#
        )?;
        writeln!(out, "<UnstructuredGrid>\n<FieldData>")?;
        for (index, name) in self.owners.iter().map(|name| escaped(name)).enumerate() {
            writeln!(
                out,
                r#"<DataArray type="Int32" Name="{name}" NumberOfTuples="1" format="ascii">{index}</DataArray>"#
            )?;
        }
        writeln!(
            out,
            "</FieldData>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<Points>",
            self.points.len(),
            self.cells.len()
        )?;
        write_vectors(out, "position", points().map(|point| point.position))?;
        writeln!(out, "</Points>\n<Cells>")?;
        let connectivity = cells().flat_map(|cell| &cell.points).map(|&point| (point as i64).to_le_bytes());
        write_array(out, ("Int64", "connectivity", 1), connectivity)?;
        let ends = cells().scan(0, |end, cell| {
            *end += cell.points.len() as i64;
            Some(end.to_le_bytes())
        });
        write_array(out, ("Int64", "offsets", 1), ends)?;
        write_array(out, ("UInt8", "types", 1), cells().map(|cell| [CELL_TYPES[cell.points.len() - 1]]))?;
        writeln!(out, "</Cells>\n<PointData>")?;
        write_vectors(out, "velocity", points().map(|point| point.velocity))?;
        write_vectors(out, "force", points().map(|point| point.pull))?;
        write_array(out, ("Float64", "strain", 1), points().map(|point| point.strain.to_le_bytes()))?;
        write_array(out, ("Float64", "mass", 1), points().map(|point| point.mass.to_le_bytes()))?;
        write_array(out, ("Int32", "body", 1), points().map(|point| (point.owner as i32).to_le_bytes()))?;
        writeln!(out, "</PointData>\n<CellData>")?;
        write_array(out, ("Float64", "force", 1), cells().map(|cell| cell.load.tension.to_le_bytes()))?;
        write_array(out, ("Float64", "strain", 1), cells().map(|cell| cell.load.strain.to_le_bytes()))?;
        writeln!(out, "</CellData>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>")
    }
}

/// Whichever is further from zero.
fn further(a: f64, b: f64) -> f64 {
    if b.abs() > a.abs() { b } else { a }
}

fn write_vectors(out: &mut dyn Write, name: &str, vectors: impl Iterator<Item = Vector>) -> io::Result<()> {
    write_array(out, ("Float64", name, 3), vectors.flat_map(<[f64; 3]>::from).map(f64::to_le_bytes))
}

fn write_array<const SIZE: usize>(
    out: &mut dyn Write,
    (kind, name, components): (&str, &str, u8),
    numbers: impl Iterator<Item = [u8; SIZE]>,
) -> io::Result<()> {
    let bytes: Vec<u8> = numbers.flatten().collect();
    let text = BASE64_STANDARD.encode([&(bytes.len() as u64).to_le_bytes()[..], &bytes].concat());
    let components = if components > 1 { format!(r#" NumberOfComponents="{components}""#) } else { String::new() };
    writeln!(out, r#"<DataArray type="{kind}" Name="{name}"{components} format="binary">{text}</DataArray>"#)
}
