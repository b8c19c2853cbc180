//! Point caches: the vertices of one mesh in each frame, for Blender's Mesh Cache modifier.

use std::io::{self, Write};
use std::path::Path;

use nalgebra::Point3;

use super::pending::PendingFile;
use super::spool::Spool;
use super::{Frame, Writer, another_world, surfaces};
use crate::Body;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cache {
    /// Little-endian.
    Pc2,
    /// Big-endian, with each frame's time.
    Mdd,
}

pub struct CacheFile {
    kind: Cache,
    file: PendingFile,
    body: String,
    /// The world's time at the first frame, in s.
    epoch: f64,
    vertex_count: usize,
    times: Spool,
    points: Spool,
}

/// The only body, or else the only one that is from a file, or else the only one that has faces.
fn choose(frame: Frame<'_>) -> io::Result<Body<'_>> {
    let tests: [fn(&Body) -> bool; 3] = [|_| true, |body| !body.skins().is_empty(), |body| !body.faces().is_empty()];
    let only = |test| if let [body] = frame.bodies().filter(test).collect::<Vec<_>>()[..] { Some(body) } else { None };
    let names: Vec<String> = frame.bodies().take(8).map(|body| format!("`{}`", body.name())).collect();
    tests.into_iter().find_map(only).ok_or_else(|| {
        io::Error::other(format!("a point cache is of one body; choose it with --body, such as {}", names.join(", ")))
    })
}

fn vertices(body: Body) -> Vec<Point3<f64>> {
    body.vertices_as_imported().unwrap_or_else(|| surfaces(body).into_iter().flat_map(|skin| skin.vertices).collect())
}

impl CacheFile {
    pub fn create(path: &Path, kind: Cache, frame: Frame) -> io::Result<Self> {
        let body = choose(frame)?;
        Frame { only: Some(body.name()), ..frame }.refuse_tearing()?;
        Ok(Self {
            kind,
            file: PendingFile::create(path)?,
            body: body.name().into(),
            epoch: frame.world.time(),
            vertex_count: vertices(body).len(),
            times: Spool::beside(path)?,
            points: Spool::beside(path)?,
        })
    }
}

impl Writer for CacheFile {
    fn record(&mut self, frame: Frame) -> io::Result<()> {
        let body = frame.bodies().find(|body| body.name() == self.body).ok_or_else(another_world)?;
        let vertices = vertices(body);
        (vertices.len() == self.vertex_count).then_some(()).ok_or_else(another_world)?;
        let bytes = if self.kind == Cache::Mdd { f32::to_be_bytes } else { f32::to_le_bytes };
        self.times.add(&bytes((frame.world.time() - self.epoch) as f32))?;
        let numbers = vertices.into_iter().flat_map(<[f64; 3]>::from);
        numbers.into_iter().try_for_each(|number| self.points.add(&bytes(number as f32)))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        let count =
            |count: u64| i32::try_from(count).map_err(|_| io::Error::other("it has too many frames; write fewer"));
        let (frames, vertices) = (count(self.times.length / 4)?, count(self.vertex_count as u64)?);
        if self.kind == Cache::Mdd {
            self.file.write_all([frames, vertices].map(i32::to_be_bytes).as_flattened())?;
            self.times.copy_to(&mut self.file)?;
        } else {
            let (version, first_frame, frames_apart) = (1_i32, 0_f32, 1_f32);
            let head = [
                version.to_le_bytes(),
                vertices.to_le_bytes(),
                first_frame.to_le_bytes(),
                frames_apart.to_le_bytes(),
                frames.to_le_bytes(),
            ];
            self.file.write_all(&[b"POINTCACHE2\0", head.as_flattened()].concat())?;
        }
        self.points.copy_to(&mut self.file)?;
        self.file.finish()
    }
}
