//! What Python is given: NumPy arrays, and the named tuples of `sinew._records`.

use numpy::{AllowTypeChange, Element, PyArray1, PyArray2, PyArrayLikeDyn, PyArrayMethods};
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use sinew::nalgebra::{Matrix4, Vector3};

use crate::error::refuse;

pub type Column<'py, T = f64> = Bound<'py, PyArray1<T>>;
pub type Table<'py, T = f64> = Bound<'py, PyArray2<T>>;

/// Anything that NumPy can make numbers of.
pub type Numbers<'py> = PyArrayLikeDyn<'py, f64, AllowTypeChange>;

pub fn column<T: Element>(py: Python<'_>, values: impl Iterator<Item = T>) -> Column<'_, T> {
    PyArray1::from_iter(py, values)
}

pub fn table<T: Element, const N: usize>(py: Python<'_>, rows: impl Iterator<Item = [T; N]>) -> PyResult<Table<'_, T>> {
    let mut all = Vec::new();
    rows.for_each(|row| all.push(row));
    let count = all.len();
    PyArray1::from_vec(py, all.into_flattened()).reshape([count, N])
}

pub fn vectors(py: Python<'_>, vectors: impl Iterator<Item = Vector3<f64>>) -> PyResult<Table<'_>> {
    table(py, vectors.map(<[f64; 3]>::from))
}

pub fn vector(py: Python<'_>, vector: Vector3<f64>) -> Column<'_> {
    PyArray1::from_slice(py, vector.as_slice())
}

pub fn matrix(py: Python<'_>, matrix: Matrix4<f64>) -> PyResult<Table<'_>> {
    table(py, matrix.transpose().data.0.into_iter())
}

pub fn triangles<'py>(py: Python<'py>, triangles: &[[u32; 3]]) -> PyResult<Table<'py, i64>> {
    table(py, triangles.iter().map(|corners| corners.map(i64::from)))
}

/// One for each of `count` things. `what` is the argument's name.
pub fn rows_of(numbers: &Numbers, count: usize, what: &str) -> PyResult<Vec<[f64; 3]>> {
    let numbers = numbers.as_array();
    if numbers.shape() != [count, 3] {
        return refuse(format!("`{what}` must have the shape [{count}, 3], but has {:?}", numbers.shape()));
    }
    let flat = Vec::from_iter(numbers.iter().copied());
    if let Some(place) = flat.iter().position(|number| !number.is_finite()) {
        return refuse(format!("row {} of `{what}` is not finite", place / 3));
    }
    Ok(flat.as_chunks().0.to_vec())
}

/// Of the class that has this name.
pub fn record<'py>(py: Python<'py>, name: &str, fields: impl PyCallArgs<'py>) -> PyResult<Bound<'py, PyAny>> {
    py.import("sinew._records")?.getattr(name)?.call1(fields)
}
