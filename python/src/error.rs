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

pub trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

impl<T> Raise<T> for sinew::Result<T> {
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| {
            let message = error.to_string();
            match error {
                Error::Input { .. } | Error::Argument(_) | Error::Stale { .. } => {
                    exception::InputError::new_err(message)
                }
                Error::File { .. } => exception::FileError::new_err(message),
                Error::Diverged { .. } => exception::DivergedError::new_err(message),
                Error::Graphics(_) | Error::Gpu(_) => exception::GraphicsError::new_err(message),
                _ => exception::Error::new_err(message),
            }
        })
    }
}

/// Of an argument that cannot be used.
pub fn refuse<T>(cause: String) -> PyResult<T> {
    Err(Error::Argument(cause)).raise()
}
