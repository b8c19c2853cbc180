//! What holds for a whole world.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use sinew::Device;

use super::World;
use crate::arrays::{Column, record, vector};
use crate::error::{Raise, refuse};

#[pymethods]
impl World {
    /// In m/s².
    #[getter]
    fn gravity<'py>(&self, py: Python<'py>) -> Column<'py> {
        vector(py, self.0.gravity())
    }

    #[setter]
    fn set_gravity(&mut self, gravity: [f64; 3]) -> PyResult<()> {
        self.0.set_gravity(gravity).raise()
    }

    /// The mean, in m/s. The rig must have `air`.
    #[getter]
    fn wind<'py>(&self, py: Python<'py>) -> Column<'py> {
        vector(py, self.0.wind())
    }

    #[setter]
    fn set_wind(&mut self, wind: [f64; 3]) -> PyResult<()> {
        self.0.set_wind(wind).raise()
    }

    #[getter]
    fn solver<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let own = self.0.solver();
        let device = if own.device == Device::Gpu { "gpu" } else { "cpu" };
        record(
            py,
            "Solver",
            (own.rate, own.tolerance, own.max_substeps, own.substeps, own.iterations, own.sleep, device),
        )
    }

    /// Changes the keys of the rig's `solver` that are given.
    #[pyo3(signature = (**keys))]
    fn set_solver(&mut self, keys: Option<&Bound<PyDict>>) -> PyResult<()> {
        let mut solver = self.0.solver();
        for (key, value) in keys.into_iter().flatten() {
            match key.extract::<String>()?.as_str() {
                "rate" => solver.rate = value.extract()?,
                "tolerance" => solver.tolerance = value.extract()?,
                "max_substeps" => solver.max_substeps = value.extract()?,
                "substeps" => solver.substeps = value.extract()?,
                "iterations" => solver.iterations = value.extract()?,
                "sleep" => solver.sleep = value.extract()?,
                "device" => match value.extract::<String>()?.as_str() {
                    "cpu" => solver.device = Device::Cpu,
                    "gpu" => solver.device = Device::Gpu,
                    other => return refuse(format!("there is no device `{other}`; use cpu or gpu")),
                },
                other => {
                    let known = "rate, tolerance, max_substeps, substeps, iterations, sleep or device";
                    return refuse(format!("the solver has no `{other}`; use {known}"));
                }
            }
        }
        self.0.set_solver(solver).raise()
    }

    /// Lets a step use up to this many. The result is the same for any number.
    fn set_threads(&mut self, threads: usize) -> PyResult<()> {
        self.0.set_threads(threads).raise()
    }

    /// Multiplies the time that is given to `advance`.
    fn set_time_scale(&mut self, scale: f64) -> PyResult<()> {
        self.0.set_time_scale(scale).raise()
    }

    /// Each control's name and value.
    #[getter]
    fn controls<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        pyo3::types::IntoPyDict::into_py_dict(self.0.controls(), py)
    }

    fn set_control(&mut self, name: &str, value: f64) -> PyResult<()> {
        self.0.set_control(name, value).raise()
    }
}
