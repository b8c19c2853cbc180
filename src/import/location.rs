//! Where a file is: on the disk, or among those that a host has supplied.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::paths::or_current;

/// The bytes of some files, for a host that keeps its assets in an archive or has no disk. A rig that is
/// [given them](crate::Rig::with_files) reads no other file, and finds each as it would in folders.
///
/// ```
/// use sinew::{Files, Rig, World};
///
/// let mut files = Files::new();
/// files.insert("rigs/sail.json", r#"{"bodies": [{"type": "mesh", "file": "../meshes/sail.obj"}]}"#);
/// files.insert("meshes/sail.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
/// let world = World::new(&Rig::open_in(&files, "rigs/sail.json")?)?;
/// assert_eq!(world.nodes().count(), 3);
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Files(Arc<BTreeMap<PathBuf, Arc<[u8]>>>);

impl Files {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, or replaces the one of that path. Rigs that already have these files keep them as they were.
    pub fn insert(&mut self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) {
        Arc::make_mut(&mut self.0).insert(normal(path.as_ref()), bytes.into().into());
    }

    fn get(&self, path: &Path) -> Option<&[u8]> {
        self.0.get(&normal(path)).map(|bytes| &**bytes)
    }

    /// The first step from this folder toward each file that is in or below it.
    fn steps_from(&self, folder: &Path) -> impl Iterator<Item = &Path> {
        let folder = normal(folder);
        let below = self.0.range(folder.clone()..).map_while(move |(path, _)| path.strip_prefix(&folder).ok());
        below.filter_map(|rest| rest.iter().next()).map(Path::new)
    }
}

impl std::fmt::Debug for Files {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// With no `.`, and no `..` that can be taken back.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(part),
        }
    }
    normal
}

/// A file or a folder, which may not be there. By default, the current folder. Only this asks anything of the disk.
#[derive(Clone, Debug, Default)]
pub struct Location {
    pub path: PathBuf,
    /// `None` is the disk.
    files: Option<Files>,
}

impl Location {
    pub fn new(path: impl Into<PathBuf>, files: Option<Files>) -> Self {
        Self { path: path.into(), files }
    }

    /// Another path in the same place.
    pub fn at(&self, path: impl Into<PathBuf>) -> Self {
        Self::new(path, self.files.clone())
    }

    pub fn join(&self, name: impl AsRef<Path>) -> Self {
        self.at(self.path.join(name))
    }

    /// The one that it is in.
    pub fn folder(&self) -> Self {
        self.at(self.path.parent().unwrap_or(&self.path))
    }

    /// In bytes, if it is a plain file.
    pub fn size(&self) -> Option<u64> {
        match &self.files {
            Some(files) => files.get(&self.path).map(|bytes| bytes.len() as u64),
            None => self.path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len()),
        }
    }

    pub fn is_file(&self) -> bool {
        self.size().is_some()
    }

    pub fn is_folder(&self) -> bool {
        match &self.files {
            Some(files) => files.steps_from(&self.path).next().is_some(),
            None => self.path.is_dir(),
        }
    }

    pub fn exists(&self) -> bool {
        match &self.files {
            Some(_) => self.is_file() || self.is_folder(),
            None => self.path.exists(),
        }
    }

    /// The same for any spelling of its path.
    pub fn identity(&self) -> PathBuf {
        match &self.files {
            Some(_) => normal(&self.path),
            None => or_current(&self.path).canonicalize().unwrap_or_else(|_| self.path.clone()),
        }
    }

    /// The last step of its path, as text.
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// All that is in this folder, in order.
    pub fn children(&self) -> Vec<Self> {
        let folder = or_current(&self.path);
        let mut names: Vec<PathBuf> = match &self.files {
            Some(files) => files.steps_from(folder).map(Into::into).collect(),
            None => {
                std::fs::read_dir(folder).into_iter().flatten().flatten().map(|own| own.file_name().into()).collect()
            }
        };
        names.sort();
        names.dedup();
        names.into_iter().map(|name| self.join(name)).collect()
    }

    /// The files in this folder and below it, the nearest first, but for those that are hidden. `None` if it has more than `most`
    /// files and folders.
    pub fn files_below(&self, most: usize) -> Option<Vec<Self>> {
        let (mut files, mut count) = (Vec::new(), 0);
        let (mut folders, mut seen) = (VecDeque::from([self.clone()]), HashSet::from([self.identity()]));
        while let Some(folder) = folders.pop_front() {
            for child in folder.children().into_iter().filter(|child| !child.name().starts_with('.')) {
                count = Some(count + 1).filter(|&count| count <= most)?;
                if child.is_file() {
                    files.push(child);
                } else if child.is_folder() && seen.insert(child.identity()) {
                    folders.push_back(child);
                }
            }
        }
        Some(files)
    }

    pub fn open(&self) -> Result<Box<dyn Read + '_>> {
        let opened: io::Result<Box<dyn Read>> = match &self.files {
            Some(files) => match files.get(&self.path) {
                Some(bytes) => Ok(Box::new(bytes)),
                None => Err(io::Error::new(io::ErrorKind::NotFound, "it is not among the files that were supplied")),
            },
            None => File::open(&self.path).map(|file| Box::new(file) as _),
        };
        opened.map_err(Error::reading(&self.path))
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.path.display().fmt(f)
    }
}
