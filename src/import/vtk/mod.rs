//! VTK's unstructured grids, in the legacy format of `.vtk` and the XML of `.vtu`.

mod array;
mod cells;
mod legacy;
mod outline;
mod xml;

use super::model::Model;
use super::scanner::normalised;
use crate::error::{Checked, Fault};

/// Goes by what is in the file, since people give either format the other's name.
pub fn parse(bytes: &[u8]) -> Checked<Model> {
    let file = normalised(bytes)?;
    match file.trim_ascii_start().first() {
        Some(b'#') => legacy::parse(&file),
        Some(b'<') => xml::parse(&file),
        _ => Err(Fault::new("", "it starts with neither `# vtk DataFile` nor `<VTKFile>`; it is empty, or is not VTK")),
    }
}
