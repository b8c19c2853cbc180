//! What Python passes: names and indices for handles, and dicts for what a rig would write.

use std::path::PathBuf;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sinew::nalgebra::{Isometry3, UnitQuaternion};
use sinew::{BodyId, ColliderId, LinkId, NodeId, Rig, Target, World};

use crate::error::{Raise, refuse};

/// A name, or an index into the world's arrays, which counts from the end if it is negative.
#[derive(FromPyObject)]
pub enum Key {
    #[pyo3(annotation = "str")]
    Name(String),
    #[pyo3(annotation = "int")]
    Index(#[pyo3(from_py_with = index)] isize),
}

/// Python counts `True` as 1, which nobody means here.
fn index(value: &Bound<PyAny>) -> PyResult<isize> {
    if value.extract::<bool>().is_ok() { Err(PyTypeError::new_err("a bool is no index")) } else { value.extract() }
}

/// One key, any array of them, or a mask over all `count` things.
pub fn keys(value: &Bound<PyAny>, count: usize) -> PyResult<Vec<Key>> {
    value.py().import("sinew._rigs")?.call_method1("to_keys", (value, count))?.extract()
}

/// Of `count` things of this kind.
fn place(index: isize, count: usize, kind: &str) -> PyResult<usize> {
    let place = if index < 0 { count.checked_add_signed(index) } else { Some(index as usize) };
    let missing = || refuse(format!("there is no {kind} {index}, since the world has {count}"));
    place.filter(|&place| place < count).map_or_else(missing, Ok)
}

fn nth<T>(mut all: impl Iterator<Item = T>, place: usize) -> T {
    all.nth(place).expect("the place is within the count")
}

pub fn node_count(world: &World) -> usize {
    world.bodies().map(|body| body.nodes().len()).sum()
}

impl Key {
    pub fn body(&self, world: &World) -> PyResult<BodyId> {
        match *self {
            Self::Name(ref name) => world.find_body(name).raise(),
            Self::Index(index) => Ok(nth(world.bodies(), place(index, world.bodies().len(), "body")?).id()),
        }
    }

    pub fn node(&self, world: &World) -> PyResult<NodeId> {
        match *self {
            Self::Name(ref path) => world.find(path).raise(),
            Self::Index(index) => Ok(nth(world.nodes(), place(index, node_count(world), "node")?).id()),
        }
    }

    pub fn link(&self, world: &World) -> PyResult<LinkId> {
        match *self {
            Self::Name(ref name) => world.find_link(name).raise(),
            Self::Index(index) => Ok(nth(world.links(), place(index, world.links().count(), "link")?).id),
        }
    }

    pub fn collider(&self, world: &World) -> PyResult<ColliderId> {
        match *self {
            Self::Name(ref name) => world.find_collider(name).raise(),
            Self::Index(index) => Ok(nth(world.colliders(), place(index, world.colliders().len(), "collider")?).id()),
        }
    }

    /// A shorter way, for many indices among the same handles. `None` if it is not one of those.
    pub fn among<T: Copy>(&self, all: &[T]) -> Option<T> {
        let &Self::Index(index) = self else { return None };
        all.get(usize::try_from(index).ok()?).copied()
    }

    /// A body's name, or else a node.
    pub fn target(&self, world: &World) -> PyResult<Target> {
        match self {
            Self::Name(name) if !name.contains('.') || world.find_body(name).is_ok() => {
                self.body(world).map(Into::into)
            }
            _ => self.node(world).map(Into::into),
        }
    }
}

/// From a place in m, and degrees about the fixed X, Y and Z axes in that order.
pub fn pose(position: [f64; 3], rotation: [f64; 3]) -> Isometry3<f64> {
    let [x, y, z] = rotation.map(f64::to_radians);
    Isometry3::from_parts(position.into(), UnitQuaternion::from_euler_angles(x, y, z))
}

/// Of anything that JSON can hold, or NumPy.
pub fn json(value: &Bound<PyAny>) -> PyResult<String> {
    value.py().import("sinew._rigs")?.call_method1("to_json", (value,))?.extract()
}

/// Has `read` take a `"rig"`, a `"body"` or a `"collider"` as JSON, while any meshes that it holds as arrays are files.
pub fn staged<T>(kind: &str, value: &Bound<PyAny>, read: impl FnOnce(&str) -> PyResult<T>) -> PyResult<T> {
    let staging = value.py().import("sinew._rigs")?.call_method0("Staging")?;
    let result = staging.call_method1(kind, (value,)).and_then(|staged| read(&json(&staged)?));
    staging.call_method0("close")?;
    result
}

/// Has `make` use the rig that a dict is, or that a path or a model's name stands for.
pub fn as_rig<T>(source: &Bound<PyAny>, make: impl FnOnce(Rig) -> PyResult<T>) -> PyResult<T> {
    if source.is_instance_of::<PyDict>() {
        return staged("rig", source, |json| make(Rig::from_json(json).raise()?));
    }
    let Ok(path) = source.extract::<PathBuf>() else {
        return refuse(format!("a rig is a dict, a path or a model's name, and not a {}", source.get_type().name()?));
    };
    make(source.py().detach(|| Rig::open(path)).raise()?)
}
