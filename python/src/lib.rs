//! Sinew from Python. The types of all that is here are in `sinew/_sinew.pyi`.

mod arguments;
mod arrays;
mod error;
mod picture;
mod recorder;
mod stepping;
mod world;

use pyo3::prelude::*;

/// The names of the built-in models.
#[pyfunction]
fn model_names() -> Vec<&'static str> {
    sinew::Rig::model_names().collect()
}

/// The JSON Schema of a rig.
#[pyfunction]
fn schema() -> String {
    sinew::Rig::schema()
}

#[pymodule]
mod _sinew {
    #[pymodule_export]
    use super::{model_names, recorder::Recorder, schema, stepping::step_all, stepping::sweep, world::World};
}
