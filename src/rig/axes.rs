use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Checked, Fault};

/// One number for every axis, or one for each.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number or a list of numbers; a resolution's are whole and positive")]
pub enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

impl<T: Copy> OneOrMany<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::Many(values) => values,
        }
    }

    pub fn map(&self, convert: impl Fn(T) -> T) -> Self {
        match self {
            &Self::One(value) => Self::One(convert(value)),
            Self::Many(values) => Self::Many(values.iter().copied().map(convert).collect()),
        }
    }

    /// Of one that has been checked to be a number or a list of two.
    pub fn pair(given: Option<&Self>, default: T) -> [T; 2] {
        Self::per_axis(given, "", default).unwrap_or([default; 2])
    }

    /// The value under `key` for each of `AXES` axes.
    pub fn per_axis<const AXES: usize>(given: Option<&Self>, key: &str, default: T) -> Checked<[T; AXES]> {
        match given {
            None => Ok([default; AXES]),
            Some(&Self::One(value)) => Ok([value; AXES]),
            Some(Self::Many(values)) => values[..].try_into().map_err(|_| {
                let list = if AXES > 1 { format!(" or a list of {AXES}") } else { String::new() };
                Fault::new(key, format!("this type needs one number{list}, but the list has {}", values.len()))
            }),
        }
    }
}
