//! A row for each node, for each link or for the whole, in each frame.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use super::pending::PendingFile;
use super::{Frame, Writer};
use crate::geometry::Vector;
use crate::{Body, Node};

#[derive(Clone, Copy)]
pub enum Table {
    Nodes,
    Links,
    Totals,
}

pub struct CsvFile {
    table: Table,
    writer: csv::Writer<PendingFile>,
}

impl CsvFile {
    pub fn create(path: &Path, table: Table) -> io::Result<Self> {
        let header = match table {
            Table::Nodes => "frame,time,body,node,x,y,z,vx,vy,vz",
            Table::Links => "frame,time,body,a,b,length,rest_length,tension,broken",
            Table::Totals => {
                "frame,time,energy,kinetic_energy,momentum_x,momentum_y,momentum_z,center_x,center_y,center_z,strain_rms,substeps"
            }
        };
        let mut writer = csv::Writer::from_writer(PendingFile::create(path)?);
        writer.write_record(header.split(','))?;
        Ok(Self { table, writer })
    }
}

impl Writer for CsvFile {
    fn record(&mut self, frame: Frame) -> io::Result<()> {
        let (world, nodes) = (frame.world, || frame.bodies().flat_map(Body::nodes));
        let when = (world.frame(), world.time());
        let written = match self.table {
            Table::Nodes => nodes().try_for_each(|node| {
                let (position, velocity) = (node.position().coords.data.0, node.velocity().data.0);
                self.writer.serialize((when, text(node.body().name()), text(node.label()), position, velocity))
            }),
            Table::Links => frame.links().try_for_each(|link| {
                let end = |node: Node| text(if link.body.is_some() { node.label().into_owned() } else { node.path() });
                let body = text(link.body.map_or("", |body| body.name()));
                self.writer.serialize((
                    when,
                    body,
                    link.ends.map(end),
                    link.length,
                    link.rest_length,
                    link.tension,
                    u8::from(link.broken),
                ))
            }),
            Table::Totals => {
                let (free, stats) = (|| world.nodes().filter(|node| !node.is_pinned()), world.stats());
                let kinetic = free().fold(0.0, |sum, node| sum + 0.5 * node.mass() * node.velocity().norm_squared());
                let momentum: Vector = free().map(|node| node.velocity() * node.mass()).sum();
                let mass: f64 = world.nodes().map(Node::mass).sum();
                let center: Vector = world.nodes().map(|node| node.position().coords * (node.mass() / mass)).sum();
                self.writer.serialize((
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

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)?.finish()
    }
}

/// Puts an apostrophe before a name that a spreadsheet would run as a formula.
fn text<'a>(name: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
    let name = name.into();
    let runs = name.starts_with(['\t', '\r']) || name.trim_start().starts_with(['=', '+', '-', '@']);
    if runs { format!("'{name}").into() } else { name }
}
