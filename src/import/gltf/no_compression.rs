//! Stands in for `compression.rs` in a build without the `codecs` feature.

use serde_json::Value;

use super::package::Package;
use super::schema::{Draco, Meshopt};
use crate::error::{Checked, Fault};

fn missing(codec: &str) -> Fault {
    Fault::new(
        "",
        format!("it needs {codec}, and Sinew was built without its `codecs` feature; export it without compression"),
    )
}

pub fn meshopt(_: &Meshopt, _: &[u8]) -> Checked<Vec<u8>> {
    Err(missing("meshopt"))
}

pub fn draco(_: &mut Package, _: &mut Value, _: &Draco, _: &[u8]) -> Checked {
    Err(missing("Draco"))
}
