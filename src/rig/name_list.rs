use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One name, or a list of them.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name in quotes, or a list of them")]
pub enum NameList {
    One(String),
    Many(Vec<String>),
}

impl NameList {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }

    pub fn as_mut_slice(&mut self) -> &mut [String] {
        match self {
            Self::One(name) => std::slice::from_mut(name),
            Self::Many(names) => names,
        }
    }
}
