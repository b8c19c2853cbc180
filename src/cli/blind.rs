//! What stands in for `draw` in a build without the `viewer` feature.

use sinew::{Error, World};

use super::Failure;
use super::arguments::{Overrides, Render, Source};

fn left_out() -> Error {
    Error::Graphics("this Sinew was built without graphics; build it with `--features viewer`".to_owned())
}

pub fn show(_: World, _: &str) -> sinew::Result<()> {
    Err(left_out())
}

pub fn view(_: &Source, _: &Overrides) -> Result<(), Failure> {
    Err(left_out().into())
}

pub fn render(_: &Render) -> Result<(), Failure> {
    Err(left_out().into())
}
