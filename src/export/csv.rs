//! A row for each node, for each link, for each particle or for the whole, in each frame.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use csv::StringRecord;

use super::Writer;
use super::frame::Frame;
use super::pending::PendingFile;
use super::seam::{self, Seam};
use crate::geometry::Vector;
use crate::{Body, Node, Particle};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Nodes,
    Links,
    Particles,
    Totals,
}

pub struct CsvFile {
    table: Table,
    writer: csv::Writer<PendingFile>,
    /// The last frame that it has from the run that it continues.
    last_kept: Option<u64>,
}

impl CsvFile {
    pub fn create(path: &Path, table: Table, frame: Frame, seam: Option<Seam>) -> io::Result<Self> {
        let mut own = Self { table, writer: csv::Writer::from_writer(PendingFile::create(path)?), last_kept: None };
        own.writer.write_record(table.columns())?;
        if let Some(seam) = seam.filter(|_| seam::has_content(path)) {
            own.keep_earlier_rows(path, frame, seam)?;
        }
        Ok(own)
    }

    /// `frame` is the seam's.
    fn keep_earlier_rows(&mut self, path: &Path, frame: Frame, seam: Seam) -> io::Result<()> {
        let foreign = || seam::refusal("it is not a table of this kind as Sinew wrote it");
        let mut reader = csv::Reader::from_path(path)?;
        if !reader.headers().is_ok_and(|header| header.iter().eq(self.table.columns())) {
            return Err(foreign());
        }
        let (mut frames, mut at_seam) = (Vec::new(), Vec::new());
        // Of the last frame that is kept.
        let mut first_row = None;
        for row in reader.records() {
            let row = row.map_err(|_| foreign())?;
            let number: u64 = row[0].parse().map_err(|_| foreign())?;
            match frames.last() {
                Some(&last) if last > number => return Err(foreign()),
                Some(&last) if last == number => {}
                _ => {
                    frames.push(number);
                    first_row = if number <= seam.frame { Some(row.clone()) } else { first_row };
                }
            }
            if number <= seam.frame {
                self.writer.write_record(&row)?;
                self.last_kept = Some(number);
            }
            if number == seam.frame {
                at_seam.push(self.table.state_in(&row));
            }
        }
        let present = self.table.state_of(frame)?;
        if !at_seam.is_empty() && at_seam != present {
            return Err(seam.mismatch());
        }
        if first_row.zip(present.first()).is_some_and(|(own, other)| !self.table.are_of_one_thing(&own, other)) {
            return Err(seam::refusal("it is of other bodies"));
        }
        // A frame that has nothing to list has no rows, and particles come and go.
        let may_lack_frames = present.is_empty() || self.table == Table::Particles;
        match frames.last() {
            Some(&last) if may_lack_frames && last > seam.frame && at_seam.is_empty() => Err(seam.mismatch()),
            Some(_) if may_lack_frames && seam.is_written() && at_seam != present => Err(seam.mismatch()),
            _ if may_lack_frames => Ok(()),
            _ => seam.check_is_reached(&frames),
        }
    }
}

impl Writer for CsvFile {
    fn record(&mut self, frame: Frame) -> io::Result<()> {
        if self.last_kept == Some(frame.world.frame()) {
            return Ok(());
        }
        self.table.write_rows(frame, &mut self.writer)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)?.finish()
    }
}

impl Table {
    fn columns(self) -> impl Iterator<Item = &'static str> {
        let header = match self {
            Self::Nodes => "frame,time,body,node,x,y,z,vx,vy,vz",
            Self::Links => "frame,time,body,a,b,length,rest_length,tension,broken",
            Self::Particles => "frame,time,emitter,x,y,z,vx,vy,vz,age,size,rotation,red,green,blue,opacity",
            Self::Totals => {
                "frame,time,energy,kinetic_energy,momentum_x,momentum_y,momentum_z,center_x,center_y,center_z,strain_rms,substeps"
            }
        };
        header.split(',')
    }

    fn are_of_one_thing(self, row: &StringRecord, other: &StringRecord) -> bool {
        let mut cells = self.columns().zip(row.iter().zip(other));
        cells.all(|(column, (own, other))| !["body", "node"].contains(&column) || own == other)
    }

    /// The cells of a row that a snapshot gives too. It has no record of the solver's work.
    fn state_in(self, row: &StringRecord) -> StringRecord {
        let of_state = self.columns().zip(row).filter(|(column, _)| !["strain_rms", "substeps"].contains(column));
        of_state.map(|(_, cell)| cell).collect()
    }

    /// The same of each row of a frame.
    fn state_of(self, frame: Frame) -> io::Result<Vec<StringRecord>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        self.write_rows(frame, &mut writer)?;
        writer.flush()?;
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(&writer.get_ref()[..]);
        reader.records().map(|row| Ok(self.state_in(&row?))).collect()
    }

    fn write_rows(self, frame: Frame, writer: &mut csv::Writer<impl Write>) -> io::Result<()> {
        let (world, nodes) = (frame.world, || frame.bodies().flat_map(Body::nodes));
        let when = (world.frame(), world.time());
        let written = match self {
            Self::Nodes => nodes().try_for_each(|node| {
                let (position, velocity) = (node.position().coords.data.0, node.velocity().data.0);
                writer.serialize((when, text(node.body().name()), text(node.label()), position, velocity))
            }),
            Self::Links => frame.links().try_for_each(|link| {
                let end = |node: Node| text(if link.body.is_some() { node.label().into_owned() } else { node.path() });
                let body = text(link.body.map_or("", |body| body.name()));
                writer.serialize((
                    when,
                    body,
                    link.ends.map(end),
                    link.length,
                    link.rest_length,
                    link.tension,
                    u8::from(link.broken),
                ))
            }),
            Self::Particles => world.particles().try_for_each(|particle| {
                let Particle { emitter, position, velocity, age, size, rotation, color } = particle;
                writer.serialize((when, emitter, position.coords.data.0, velocity.data.0, age, size, rotation, color))
            }),
            Self::Totals => {
                let (free, stats) = (|| world.nodes().filter(|node| !node.is_pinned()), world.stats());
                let kinetic = free().fold(0.0, |sum, node| sum + 0.5 * node.mass() * node.velocity().norm_squared());
                let momentum: Vector = free().map(|node| node.velocity() * node.mass()).sum();
                let mass: f64 = world.nodes().map(Node::mass).sum();
                let center: Vector = world.nodes().map(|node| node.position().coords * (node.mass() / mass)).sum();
                writer.serialize((
                    when,
                    world.energy(),
                    kinetic,
                    momentum.data.0,
                    center.data.0,
                    stats.strain_rms,
                    stats.substeps,
                ))
            }
        };
        // The kind of a failed write is kept, so that a closed pipe can be told from a full disk.
        written.map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })
    }
}

/// Puts an apostrophe before a name that a spreadsheet would run as a formula.
fn text<'a>(name: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
    let name = name.into();
    let runs = name.starts_with(['\t', '\r']) || name.trim_start().starts_with(['=', '+', '-', '@']);
    if runs { format!("'{name}").into() } else { name }
}
