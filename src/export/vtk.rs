//! A VTK unstructured grid for each frame, and a ParaView collection that gives their times.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::pending::PendingFile;
use super::{Frame, Writer, numbered};
use crate::geometry::Vector;
use crate::{Node, NodeId};

const PROLOGUE: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;

/// VTK's numbers for cells of one, two and three points.
const CELL_TYPES: [u8; 3] = [1, 3, 5];

pub struct VtkFiles {
    /// What the frames' files are named after.
    stem: PathBuf,
    collection: BufWriter<PendingFile>,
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

impl VtkFiles {
    pub fn create(path: &Path) -> io::Result<Self> {
        let own = crate::paths::has_extension(path, &["pvd"]);
        let mut collection =
            BufWriter::new(PendingFile::create(&if own { path.into() } else { path.with_extension("pvd") })?);
        writeln!(collection, "{PROLOGUE}\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>")?;
        Ok(Self { stem: path.with_extension("vtu"), collection })
    }
}

impl Writer for VtkFiles {
    fn record(&mut self, frame: Frame) -> io::Result<()> {
        let path = numbered(&self.stem, frame.world.frame());
        let mut file = BufWriter::new(PendingFile::create(&path)?);
        Grid::of(frame).write(frame, &mut file)?;
        file.into_inner()?.finish()?;
        let name = escaped(&path.file_name().unwrap_or_default().to_string_lossy());
        writeln!(self.collection, r#"<DataSet timestep="{}" file="{name}"/>"#, frame.world.time())
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        writeln!(self.collection, "</Collection>\n</VTKFile>")?;
        self.collection.into_inner()?.finish()
    }
}

#[derive(Default)]
struct Grid<'a> {
    /// Each with its body's place in the file.
    nodes: Vec<(Node<'a>, i32)>,
    /// Of each node: the pull of all its links in N, and the strain of the largest magnitude among them.
    pulls: Vec<Vector>,
    strains: Vec<f64>,
    /// Each cell's nodes, its tension in N, and its strain.
    cells: Vec<(Vec<usize>, f64, f64)>,
}

impl<'a> Grid<'a> {
    fn of(frame: Frame<'a>) -> Self {
        let nodes: Vec<_> =
            frame.bodies().zip(0..).flat_map(|(body, index)| body.nodes().map(move |node| (node, index))).collect();
        let place: HashMap<NodeId, usize> = nodes.iter().map(|(node, _)| node.id()).zip(0..).collect();
        let mut grid = Self {
            pulls: vec![Vector::zeros(); nodes.len()],
            strains: vec![0.0; nodes.len()],
            nodes,
            ..Self::default()
        };
        let (mut edges, mut bare) = (HashMap::new(), vec![true; place.len()]);
        for link in frame.links().filter(|link| !link.broken) {
            let (ends @ [a, b], strain) = (link.ends.map(|end| place[&end.id()]), link.strain());
            let pull = (link.ends[1].position() - link.ends[0].position()).try_normalize(0.0).unwrap_or_default()
                * link.tension;
            (grid.pulls[a], grid.pulls[b]) = (grid.pulls[a] + pull, grid.pulls[b] - pull);
            ends.into_iter().for_each(|end| grid.strains[end] = further(grid.strains[end], strain));
            edges.insert([a.min(b), a.max(b)], (link.tension, strain));
            grid.cells.push((ends.into(), link.tension, strain));
        }
        for body in frame.bodies() {
            let first = body.nodes().next().map_or(0, |node| place[&node.id()]);
            for [a, b, c] in body.faces().iter().map(|face| face.map(|node| first + node as usize)) {
                let own = [[a, b], [b, c], [c, a]]
                    .map(|[a, b]| edges.get(&[a.min(b), a.max(b)]).copied().unwrap_or_default());
                let (tension, strain) =
                    own.into_iter().fold((0.0, 0.0), |all, own| (further(all.0, own.0), further(all.1, own.1)));
                grid.cells.push((vec![a, b, c], tension, strain));
            }
        }
        grid.cells.iter().flat_map(|cell| &cell.0).for_each(|&node| bare[node] = false);
        grid.cells.extend((0..bare.len()).filter(|&node| bare[node]).map(|node| (vec![node], 0.0, 0.0)));
        grid
    }

    fn write(&self, frame: Frame, out: &mut impl Write) -> io::Result<()> {
        let (nodes, cells) = (|| self.nodes.iter().map(|own| own.0), || self.cells.iter());
        writeln!(out, "{PROLOGUE}")?;
        writeln!(
            out,
            r#"<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">"#
        )?;
        writeln!(out, "<UnstructuredGrid>\n<FieldData>")?;
        for (index, body) in frame.bodies().enumerate() {
            let name = escaped(body.name());
            writeln!(
                out,
                r#"<DataArray type="Int32" Name="body {name}" NumberOfTuples="1" format="ascii">{index}</DataArray>"#
            )?;
        }
        writeln!(
            out,
            "</FieldData>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<Points>",
            self.nodes.len(),
            self.cells.len()
        )?;
        write_vectors(out, "position", nodes().map(|node| node.position().coords))?;
        writeln!(out, "</Points>\n<Cells>")?;
        write_array(
            out,
            ("Int64", "connectivity", 1),
            cells().flat_map(|cell| &cell.0).map(|&node| (node as i64).to_le_bytes()),
        )?;
        let ends = cells().scan(0, |end, cell| {
            *end += cell.0.len() as i64;
            Some(end.to_le_bytes())
        });
        write_array(out, ("Int64", "offsets", 1), ends)?;
        write_array(out, ("UInt8", "types", 1), cells().map(|cell| [CELL_TYPES[cell.0.len() - 1]]))?;
        writeln!(out, "</Cells>\n<PointData>")?;
        write_vectors(out, "velocity", nodes().map(Node::velocity))?;
        write_vectors(out, "force", self.pulls.iter().copied())?;
        write_array(out, ("Float64", "strain", 1), self.strains.iter().map(|strain| strain.to_le_bytes()))?;
        write_array(out, ("Float64", "mass", 1), nodes().map(|node| node.mass().to_le_bytes()))?;
        write_array(out, ("Int32", "body", 1), self.nodes.iter().map(|own| own.1.to_le_bytes()))?;
        writeln!(out, "</PointData>\n<CellData>")?;
        write_array(out, ("Float64", "force", 1), cells().map(|cell| cell.1.to_le_bytes()))?;
        write_array(out, ("Float64", "strain", 1), cells().map(|cell| cell.2.to_le_bytes()))?;
        writeln!(out, "</CellData>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>")
    }
}

/// Whichever is further from zero.
fn further(a: f64, b: f64) -> f64 {
    if b.abs() > a.abs() { b } else { a }
}

fn write_vectors(out: &mut impl Write, name: &str, vectors: impl Iterator<Item = Vector>) -> io::Result<()> {
    write_array(out, ("Float64", name, 3), vectors.flat_map(<[f64; 3]>::from).map(f64::to_le_bytes))
}

fn write_array<const SIZE: usize>(
    out: &mut impl Write,
    (kind, name, components): (&str, &str, u8),
    numbers: impl Iterator<Item = [u8; SIZE]>,
) -> io::Result<()> {
    let bytes: Vec<u8> = numbers.flatten().collect();
    let text = BASE64_STANDARD.encode([&(bytes.len() as u64).to_le_bytes()[..], &bytes].concat());
    let components = if components > 1 { format!(r#" NumberOfComponents="{components}""#) } else { String::new() };
    writeln!(out, r#"<DataArray type="{kind}" Name="{name}"{components} format="binary">{text}</DataArray>"#)
}
