//! A rig's file, and noticing when it or one that it names is saved.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::{Result, Rig, World};

/// Files are looked at this often, and are read once they have stayed the same from one look to the next.
const PERIOD: Duration = Duration::from_millis(150);

/// Each file, with its time and length if it is there.
type Stamps = Vec<(PathBuf, Option<(SystemTime, u64)>)>;

pub struct Source<'a> {
    pub path: PathBuf,
    /// As it was last prepared.
    pub rig: Option<Rig>,
    prepare: &'a dyn Fn(&mut Rig) -> Result<World>,
    /// Its own, and those that it named when it was last a rig.
    files: Vec<PathBuf>,
    /// As they were when they were last read, and at the last look.
    read: Stamps,
    seen: (Instant, Stamps),
}

fn stamps(files: &[PathBuf]) -> Stamps {
    let stamp = |path: &Path| path.metadata().and_then(|found| Ok((found.modified()?, found.len()))).ok();
    files.iter().map(|path| (path.clone(), stamp(path))).collect()
}

impl<'a> Source<'a> {
    pub fn new(path: &Path, prepare: &'a dyn Fn(&mut Rig) -> Result<World>) -> Self {
        Self {
            path: path.into(),
            rig: None,
            prepare,
            files: vec![path.into()],
            read: Vec::new(),
            seen: (Instant::now(), Vec::new()),
        }
    }

    pub fn load(&mut self) -> Result<World> {
        // Before the reading, so that a save during it is noticed.
        let before = stamps(&self.files);
        let world = Rig::open(&self.path).and_then(|mut rig| {
            let world = (self.prepare)(&mut rig);
            self.files = [vec![self.path.clone()], rig.files()].concat();
            self.rig = Some(rig);
            world
        });
        let earlier = |own: (PathBuf, _)| before.iter().find(|other| other.0 == own.0).cloned().unwrap_or(own);
        self.read = stamps(&self.files).into_iter().map(earlier).collect();
        world
    }

    /// Whether it should be loaded again.
    pub fn has_changed(&mut self) -> bool {
        if self.seen.0.elapsed() < PERIOD {
            return false;
        }
        let (_, last) = std::mem::replace(&mut self.seen, (Instant::now(), stamps(&self.files)));
        self.seen.1 == last && last != self.read
    }
}
