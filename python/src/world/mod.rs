//! A world: making it, stepping it and keeping it.

mod editing;
mod reading;
mod settings;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::arguments::{as_rig, json, node_count};
use crate::arrays::{record, table, triangles};
use crate::error::Raise;
use crate::stepping::repeat;

/// A running simulation, of a rig that is a dict, a file's path or a built-in model's name. `set` changes the rig's keys first, as
/// the command's `--set` does.
#[pyclass(module = "sinew")]
pub struct World(pub sinew::World);

#[pymethods]
impl World {
    #[new]
    #[pyo3(signature = (rig = None, *, set = None, threads = 1))]
    fn new(py: Python, rig: Option<&Bound<PyAny>>, set: Option<&Bound<PyDict>>, threads: usize) -> PyResult<Self> {
        let world = as_rig(rig.unwrap_or(PyDict::new(py).as_any()), |mut rig| {
            for (path, value) in set.into_iter().flatten() {
                rig.set(&path.extract::<String>()?, &json(&value)?).raise()?;
            }
            py.detach(|| sinew::World::with_threads(&rig, threads)).raise()
        })?;
        Ok(Self(world))
    }

    /// Takes this many frames. Other threads run meanwhile, and Ctrl+C stops it between two frames.
    #[pyo3(signature = (frames = 1))]
    fn step(&mut self, py: Python, frames: u64) -> PyResult<()> {
        repeat(py, frames, || self.0.step())
    }

    /// Takes one frame of this length, in place of 1 / rate.
    fn step_by(&mut self, py: Python, seconds: f64) -> PyResult<()> {
        repeat(py, 1, || self.0.step_by(seconds))
    }

    /// For a game's loop: takes the frames that are due after this many seconds, and returns each body's mesh as it is to be drawn.
    fn advance<'py>(&mut self, py: Python<'py>, elapsed: f64) -> PyResult<Bound<'py, PyDict>> {
        repeat(py, 1, || self.0.advance(elapsed).map(drop))?;
        let meshes = PyDict::new(py);
        for mesh in self.0.drawing().meshes() {
            let wide = |rows: &[[f32; 3]]| table(py, rows.iter().map(|row| row.map(f64::from)));
            let fields = (wide(mesh.positions())?, triangles(py, mesh.indices().as_chunks().0)?, wide(mesh.normals())?);
            meshes.set_item(self.0.body(mesh.body()).raise()?.name(), record(py, "Mesh", fields)?)?;
        }
        Ok(meshes)
    }

    /// All that it needs to go on to the same bits. The command's `--resume` reads the same bytes.
    fn snapshot(&self) -> Vec<u8> {
        self.0.snapshot()
    }

    #[staticmethod]
    fn from_snapshot(py: Python, snapshot: &[u8]) -> PyResult<Self> {
        py.detach(|| sinew::World::from_snapshot(snapshot)).raise().map(Self)
    }

    /// Goes back to a snapshot, and keeps its threads.
    fn restore(&mut self, py: Python, snapshot: &[u8]) -> PyResult<()> {
        py.detach(|| self.0.restore(snapshot)).raise()
    }

    /// A copy that goes on by itself, which costs less than a step.
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    fn __copy__(&self) -> Self {
        self.clone()
    }

    fn __deepcopy__(&self, _memo: &Bound<PyAny>) -> Self {
        self.clone()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>().getattr("from_snapshot")?, (PyBytes::new(py, &self.0.snapshot()),)))
    }

    fn __repr__(&self) -> String {
        let (bodies, nodes) = (self.0.bodies().len(), node_count(&self.0));
        format!("<sinew.World at frame {}: {bodies} bodies, {nodes} nodes>", self.0.frame())
    }
}
