//! Sinew's errors as the exceptions of `sinew._errors`, with the command's messages.

use pyo3::prelude::*;
use sinew::Error;

mod exception {
    pyo3::import_exception!(sinew._errors, Error);
    pyo3::import_exception!(sinew._errors, InputError);
    pyo3::import_exception!(sinew._errors, FileError);
    pyo3::import_exception!(sinew._errors, DivergedError);
    pyo3::import_exception!(sinew._errors, GraphicsError);
}

fn exception(error: &Error, message: String) -> PyErr {
    match error {
        Error::Input { .. } | Error::Argument(_) | Error::Stale { .. } => exception::InputError::new_err(message),
        Error::File { .. } => exception::FileError::new_err(message),
        Error::Diverged { .. } => exception::DivergedError::new_err(message),
        Error::Graphics(_) | Error::Gpu(_) => exception::GraphicsError::new_err(message),
        _ => exception::Error::new_err(message),
    }
}

pub trait Raise<T> {
    fn raise(self) -> PyResult<T>;

    /// Says first which of many worlds it was.
    fn raise_in(self, world: &str) -> PyResult<T>;
}

impl<T> Raise<T> for sinew::Result<T> {
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| exception(&error, error.to_string()))
    }

    fn raise_in(self, world: &str) -> PyResult<T> {
        self.map_err(|error| exception(&error, format!("in {world}: {error}")))
    }
}

/// Of an argument that cannot be used.
pub fn refuse<T>(cause: String) -> PyResult<T> {
    Err(Error::Argument(cause)).raise()
}
