//! Writing frames to files.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;

use crate::error::{Raise, refuse};
use crate::stepping::repeat;
use crate::world::World;

/// Writes frames to a file, in the format that its name ends in. Nothing is there until it is finished.
#[pyclass(module = "sinew")]
pub struct Recorder(Mutex<Option<sinew::Recorder>>);

impl Recorder {
    /// `None` once it has been finished. The lock is only there so that any thread may hold it.
    fn own(&mut self) -> &mut Option<sinew::Recorder> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn open(&mut self) -> PyResult<&mut sinew::Recorder> {
        self.own().as_mut().map_or_else(|| refuse("the recorder has been finished".into()), Ok)
    }
}

#[pymethods]
impl Recorder {
    #[new]
    #[pyo3(signature = (path, *, body = None, every = NonZeroU64::MIN, colliders = false, particles = false))]
    fn new(path: PathBuf, body: Option<&str>, every: NonZeroU64, colliders: bool, particles: bool) -> PyResult<Self> {
        let recorder =
            body.into_iter().fold(sinew::Recorder::create(path).raise()?.every(every), sinew::Recorder::only);
        let recorder = if colliders { recorder.with_colliders() } else { recorder };
        Ok(Self(Some(if particles { recorder.with_particles() } else { recorder }).into()))
    }

    /// Adds the world's present frame.
    fn record(&mut self, world: &World) -> PyResult<()> {
        self.open()?.record(&world.0).raise()
    }

    /// Completes its files, and returns what a reader of them should know.
    fn finish(&mut self) -> PyResult<Vec<String>> {
        let warnings = self.open()?.warnings();
        self.own().take().map_or(Ok(()), sinew::Recorder::finish).raise().map(|()| warnings)
    }

    /// Drops what it has so far, and leaves any earlier file as it was.
    fn discard(&mut self) {
        *self.own() = None;
    }

    fn __enter__(own: PyRef<Self>) -> PyRef<Self> {
        own
    }

    /// It is finished, or after an exception discarded.
    fn __exit__(&mut self, kind: Option<Bound<PyAny>>, _value: Bound<PyAny>, _traceback: Bound<PyAny>) -> PyResult<()> {
        self.own().take().filter(|_| kind.is_none()).map_or(Ok(()), sinew::Recorder::finish).raise()
    }
}

#[pymethods]
impl World {
    /// Writes the present frame to a file, and then steps and writes this many more. Takes a `Recorder`'s keywords, and returns
    /// its warnings.
    #[pyo3(signature = (path, frames = 0, *, body = None, every = NonZeroU64::MIN, colliders = false, particles = false))]
    #[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn export(
        &mut self,
        py: Python,
        path: PathBuf,
        frames: u64,
        body: Option<&str>,
        every: NonZeroU64,
        colliders: bool,
        particles: bool,
    ) -> PyResult<Vec<String>> {
        let mut recorder = Recorder::new(path, body, every, colliders, particles)?;
        recorder.record(self)?;
        for _ in 0..frames {
            repeat(py, 1, || self.0.step())?;
            recorder.record(self)?;
        }
        recorder.finish()
    }
}
