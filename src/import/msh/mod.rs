//! Gmsh's files: versions 2 and 4.1 as text or binary, and version 1, in which many of SOFA's meshes still are.

mod contents;
mod element;
mod v2;
mod v4;

use contents::{Contents, Key};

use super::model::Model;
use super::scalar::{ByteOrder, Class, Scalar};
use super::scanner::{Scanner, normalised, parse_number, quoted};
use crate::error::{Checked, Fault};
use crate::rig::encoding;

#[derive(Clone, Copy)]
enum Version {
    /// With the type of its coordinates.
    Two(Scalar),
    /// With the type of its counts, and of the tags of its nodes and elements.
    Four(Scalar),
}

pub fn parse(bytes: &[u8]) -> Checked<Model> {
    let bytes = normalised(bytes)?;
    if !bytes.trim_ascii_start().starts_with(b"$") {
        return Err(Fault::new("", "it does not start with `$MeshFormat`; it is empty, or is not a mesh of Gmsh's"));
    }
    let scanner = &mut Scanner::new(&bytes);
    let mut contents = Contents::default();
    let mut version = None;
    while let Some(heading) = scanner.word() {
        let Some(name) = heading.strip_prefix(b"$") else {
            return Err(scanner.fault(format!("{} is not the start of a section, such as `$Nodes`", quoted(heading))));
        };
        let end = [b"$End", name].concat();
        scanner.line();
        match (name, version) {
            (b"MeshFormat", _) => version = Some(format(scanner)?),
            (b"PhysicalNames", _) => names(scanner, &mut contents)?,
            (b"NOD", None) => v2::nodes(scanner, Scalar::DOUBLE, &mut contents)?,
            (b"ELM", None) => v2::elements_of_version_1(scanner, &mut contents)?,
            (b"Nodes" | b"Elements", None) => return Err(scanner.fault("there is no `$MeshFormat` before this")),
            (b"Nodes", Some(Version::Two(real))) => v2::nodes(scanner, real, &mut contents)?,
            (b"ParametricNodes", Some(Version::Two(real))) => v2::parametric_nodes(scanner, real, &mut contents)?,
            (b"Elements", Some(Version::Two(_))) => v2::elements(scanner, &mut contents)?,
            (b"Entities", Some(Version::Four(size))) => v4::entities(scanner, size, &mut contents)?,
            (b"PartitionedEntities", Some(Version::Four(size))) => v4::partitions(scanner, size, &mut contents)?,
            (b"Nodes", Some(Version::Four(size))) => v4::nodes(scanner, size, &mut contents)?,
            (b"Elements", Some(Version::Four(size))) => v4::elements(scanner, size, &mut contents)?,
            _ => {
                skip_section(scanner, &end)?;
                continue;
            }
        }
        let word = scanner.required_word(&quoted(&end))?;
        if !word.eq_ignore_ascii_case(&end) {
            let cause = format!("{} is where {} should be; a count may be too low", quoted(word), quoted(&end));
            return Err(scanner.fault(cause));
        }
    }
    contents.finish()
}

/// Of results, comments or another program's own data, up to and with its `end`.
fn skip_section(scanner: &mut Scanner, end: &[u8]) -> Checked {
    let what = quoted(end);
    // Some programs put no line break between binary data and the end.
    while !scanner.required_word(&what)?.ends_with(end) {}
    Ok(())
}

/// Also sets how the scanner reads numbers from here on.
fn format(scanner: &mut Scanner) -> Checked<Version> {
    scanner.binary = None;
    let word = scanner.required_word("a version")?;
    let (class, version): (_, fn(Scalar) -> Version) = match parse_number(word) {
        Ok(2.0..3.0) => (Class::Float, Version::Two),
        Ok(4.1) => (Class::Unsigned, Version::Four),
        _ => {
            let cause = format!("Sinew reads versions 1, 2 and 4.1, not {}; save it again with Gmsh", quoted(word));
            return Err(scanner.fault(cause));
        }
    };
    let is_binary = scanner.text_count("0 for text or 1 for binary")? != 0;
    let size = scanner.text_count("a size of numbers")?;
    if is_binary {
        if size != 4 && size != 8 {
            return Err(scanner.fault(format!("its numbers should be of 4 or 8 bytes, not {size}")));
        }
        scanner.line();
        scanner.binary = Some(match scanner.bytes(4) {
            Some([1, 0, 0, 0]) => ByteOrder::Little,
            Some([0, 0, 0, 1]) => ByteOrder::Big,
            _ => return Err(scanner.fault("a binary file has a binary 1 here; this is damaged, or is text")),
        });
    }
    Ok(version(Scalar { class, size }))
}

/// These are text even in a binary file.
fn names(scanner: &mut Scanner, contents: &mut Contents) -> Checked {
    for _ in 0..scanner.text_count("a count of names")? {
        let key = Key { dimension: scanner.text_count("a dimension")?, tag: scanner.text_count("a group's tag")? };
        let name = encoding::decode(scanner.line()).map_err(|fault| scanner.fault(fault.cause))?;
        contents.names.insert(key, name.trim_matches('"').to_owned());
    }
    Ok(())
}
